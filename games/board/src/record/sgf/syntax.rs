//! SGF's brackets and escapes. The main line is all that stands before the first `)`, so nothing recurses.

use encoding_rs::Encoding;

use crate::record::RecordError;

/// Bounds the memory that a file of tiny values takes.
const MAX_VALUES: usize = 200_000;

/// A property's name, and one of its values.
pub(super) type Property = (String, String);

/// The nodes of a game's main line.
pub(super) type Line = Vec<Vec<Property>>;

/// Where the first game opens. Mail headers and the like may stand before it.
pub(super) fn start(bytes: &[u8]) -> Option<usize> {
    let opens = |rest: &[u8]| match skip_space(rest) {
        [b';', rest @ ..] => matches!(skip_space(rest), [b';' | b'(' | b')', ..]) || is_property(rest),
        // Some old programs leave the first semicolon out.
        rest => [b"GM[", b"FF[", b"SZ[", b"CA[", b"EV[", b"TE["].iter().any(|name| rest.starts_with(*name)),
    };
    (0..bytes.len()).find(|&at| bytes[at] == b'(' && opens(&bytes[at + 1..]))
}

/// Fox's server writes its line breaks as the letters `\r\n`, and DOS ended a file with a control character.
fn skip_space(mut bytes: &[u8]) -> &[u8] {
    while let [..=b' ', rest @ ..] | [b'\\', b'r' | b'n', rest @ ..] = bytes {
        bytes = rest;
    }
    bytes
}

fn split_name(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(
        bytes.iter().take(64).take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count(),
    )
}

fn is_property(bytes: &[u8]) -> bool {
    let (name, rest) = split_name(skip_space(bytes));
    !name.is_empty() && skip_space(rest).starts_with(b"[")
}

/// Before FF[4], `AddBlack` was a way to write `AB`.
fn short_name(name: &[u8]) -> String {
    let capitals: String =
        name.iter().filter(|byte| !byte.is_ascii_lowercase()).map(|&byte| char::from(byte)).collect();
    if capitals.is_empty() { String::from_utf8_lossy(name).to_uppercase() } else { capitals }
}

/// The place of the first `]` that is not escaped.
fn closing(bytes: &[u8]) -> Option<usize> {
    let mut escaped = false;
    bytes.iter().position(|&byte| {
        let closes = byte == b']' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    })
}

/// Where a text ends whose writer may not have escaped a `]`, as in `C[ada [3k]: hello]`. It never takes in
/// a move.
fn text_closing(bytes: &[u8]) -> Option<usize> {
    let mut end = closing(bytes)?;
    loop {
        let rest = &bytes[end + 1..];
        let goes_on = matches!(skip_space(rest), [] | [b'[' | b';' | b'(' | b')', ..]) || is_property(rest);
        let has_move = |more: &usize| rest[..*more].windows(3).any(|text| text == b";B[" || text == b";W[");
        match (!goes_on).then(|| closing(rest)).flatten().filter(|more| !has_move(more)) {
            Some(more) => end += 1 + more,
            None => return Some(end),
        }
    }
}

fn unescape(bytes: &[u8], encoding: &'static Encoding) -> String {
    let (mut plain, mut rest) = (Vec::new(), bytes);
    loop {
        let (byte, after) = match rest {
            [b'\\', b'\r', b'\n', after @ ..] | [b'\\', b'\r' | b'\n', after @ ..] => (None, after),
            [b'\r', b'\n', after @ ..] | [b'\r', after @ ..] => (Some(b'\n'), after),
            [b'\\', byte, after @ ..] | [byte, after @ ..] => (Some(*byte), after),
            [] => return encoding.decode_without_bom_handling(&plain).0.into_owned(),
        };
        plain.extend(byte);
        rest = after;
    }
}

/// Reads from a game's opening parenthesis on. The values are in `encoding`.
pub(super) fn parse(bytes: &[u8], encoding: &'static Encoding) -> Result<Line, RecordError> {
    let (mut nodes, mut node, mut name) = (Vec::new(), Vec::new(), String::new());
    let (mut rest, mut moves, mut values) = (bytes, 0, 0);
    let fail = |moves, cause: &str| match moves {
        0 => RecordError::new(format!("before the first move: {cause}")),
        _ => RecordError::at(moves, cause),
    };
    loop {
        rest = skip_space(rest);
        match rest {
            [] => return Err(fail(moves, "the file is cut off here, before the game's closing parenthesis")),
            [mark @ (b';' | b'(' | b')'), after @ ..] => {
                nodes.extend((!node.is_empty()).then(|| std::mem::take(&mut node)));
                name.clear();
                if *mark == b')' {
                    return Ok(nodes);
                }
                rest = after;
            }
            [b'[', after @ ..] if !name.is_empty() => {
                moves += usize::from(name == "B" || name == "W");
                values += 1;
                let is_text = ["C", "GC", "GN", "EV", "PB", "PW", "PC", "N"].contains(&&*name);
                let end = if is_text { text_closing(after) } else { closing(after) };
                let end = end.ok_or_else(|| fail(moves, &format!("the file is cut off inside {name}[")))?;
                if values > MAX_VALUES {
                    return Err(fail(moves, &format!("the main line has over {MAX_VALUES} values")));
                }
                node.push((name.clone(), unescape(&after[..end], encoding)));
                rest = &after[end + 1..];
            }
            _ if is_property(rest) => {
                let (long, after) = split_name(rest);
                (name, rest) = (short_name(long), after);
            }
            _ => {
                let found = encoding.decode_without_bom_handling(&rest[..rest.len().min(16)]).0;
                return Err(fail(moves, &format!("{found:?} stands where a property such as B[dd] should")));
            }
        }
    }
}

/// The bytes from each game's opening parenthesis on.
pub(super) fn games(bytes: &[u8]) -> Vec<&[u8]> {
    let mut rest = &bytes[start(bytes).unwrap_or(bytes.len())..];
    let (mut games, mut depth) = (Vec::new(), 0usize);
    while let [byte, after @ ..] = rest {
        let here = std::mem::replace(&mut rest, after);
        match byte {
            b'[' if depth > 0 => rest = &after[text_closing(after).unwrap_or(after.len())..],
            b')' => depth = depth.saturating_sub(1),
            b'(' if depth > 0 => depth += 1,
            b'(' if games.is_empty() || skip_space(after).starts_with(b";") => {
                games.push(here);
                depth = 1;
            }
            _ => {}
        }
    }
    games
}

/// One game with no variations.
pub(super) fn write(nodes: &[Vec<Property>]) -> String {
    const LINE: usize = 72;
    let (mut text, mut line_start) = (String::from("("), 0);
    for node in nodes {
        if text.len() - line_start > LINE {
            text.push('\n');
            line_start = text.len();
        }
        text.push(';');
        let mut previous = "";
        for (name, value) in node {
            if name != previous {
                text += name;
            }
            previous = name;
            text += &format!("[{}]", value.replace('\\', r"\\").replace(']', r"\]"));
        }
    }
    text + ")\n"
}
