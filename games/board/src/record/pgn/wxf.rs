//! The WXF's own file format, which PlayOK writes: header lines, and the moves between `START{` and `}END`.

use std::borrow::Cow;

use super::tag;

const HEADERS: [(&str, &str); 6] = [
    ("RED", "Red"),
    ("BLACK", "Black"),
    ("RESULT", "Result"),
    ("DATE", "Date"),
    ("EVENT", "Event"),
    ("FEN", "FEN"),
];

/// The file as PGN. Any other text is given back as it is.
pub(super) fn as_pgn(text: &str) -> Cow<'_, str> {
    let is_wxf = |line: &str| line.split_whitespace().eq(["FORMAT", "WXF"]);
    if !text.split(['\n', '\r']).any(is_wxf) || !text.contains("START{") {
        return Cow::Borrowed(text);
    }
    let mut pgn = String::new();
    for (header, moves) in text.split("}END").filter_map(|game| game.split_once("START{")) {
        pgn += &tag("Format", "WXF");
        pgn.extend(header.split(['\n', '\r']).filter_map(header_as_tag));
        pgn += &format!("{moves}\n*\n");
    }
    Cow::Owned(pgn)
}

/// A rating or a time control may follow the value, after a semicolon.
fn header_as_tag(line: &str) -> Option<String> {
    let (key, values) = line.trim().split_once(char::is_whitespace)?;
    let (_, name) = HEADERS.into_iter().find(|(known, _)| *known == key)?;
    Some(tag(name, values.split(';').next()?.trim()))
}
