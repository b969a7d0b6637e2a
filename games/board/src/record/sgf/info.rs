//! What a record says of its game as a whole: players, result, board size, komi and the like.

use serde_json::{Value, json};

use super::syntax::Property;
use super::turns::letter;
use crate::go::Colour;
use crate::go::options::{MAX_KOMI, SIZES};
use crate::record::{Match, RecordError};

/// A property of this program's own, since `RU` names no rule set with area scoring and simple ko.
pub(super) const KO_RULE: &str = "XK";

/// The game-info properties, in the order in which they are written.
const KEPT: [&str; 24] = [
    "RU", "KM", "HA", "PB", "BR", "BT", "PW", "WR", "WT", "RE", "DT", "EV", "RO", "PC", "GN", "GC", "TM",
    "OT", "ON", "AN", "SO", "US", "CP", KO_RULE,
];

/// The Nihon Ki-in's names for the komi, the event and the date.
const OTHER_NAMES: [(&str, &str); 3] = [("KM", "KO"), ("EV", "TE"), ("DT", "RD")];

/// The first value of each property that matters.
pub(super) struct Info(Vec<Property>);

impl Info {
    /// These properties belong in the root, but are found in later nodes too.
    pub fn read(nodes: &[Vec<Property>]) -> Self {
        let first = |name: &str| {
            let (_, value) =
                nodes.iter().flatten().find(|(own, value)| own == name && !value.trim().is_empty())?;
            Some((name.to_owned(), value.trim().to_owned()))
        };
        let mut info = Self(KEPT.into_iter().chain(["GM", "SZ"]).filter_map(first).collect());
        for (name, other) in OTHER_NAMES {
            // In a later node, the standard's `TE[1]` praises a move.
            let in_root = nodes.first().is_some_and(|root| root.iter().any(|(own, _)| own == other));
            if in_root && info.get(name).is_none() {
                info.set(name, first(other).map(|(_, value)| value));
            }
        }
        let from_fox = nodes.iter().flatten().any(|(name, value)| name == "AP" && value.starts_with("foxwq"));
        info.set("KM", info.get("KM").and_then(|text| read_komi(text, from_fox)));
        info
    }

    /// The players and the result. `margin` is the winner's, if it was counted.
    pub fn of_match(played: &Match<'_>, margin: Option<f64>) -> Self {
        let mut info = Self(Vec::new());
        for (property, name) in ["PB", "PW"].into_iter().zip(&played.names) {
            info.set(property, Some(name.replace(char::is_control, " ")).filter(|name| !name.is_empty()));
        }
        let result = played.result.map(|(winners, reason)| {
            let winner = Colour::BOTH.into_iter().find(|colour| winners == [colour.side()]).map(letter);
            match (winner, reason) {
                (None, "abandoned") => "Void".to_owned(),
                (None, _) => "0".to_owned(),
                (Some(winner), "resignation") => format!("{winner}+R"),
                (Some(winner), "timeout") => format!("{winner}+T"),
                (Some(winner), "abandoned") => format!("{winner}+F"),
                (Some(winner), _) => {
                    format!("{winner}+{}", margin.map(|by| by.to_string()).unwrap_or_default())
                }
            }
        });
        info.set("RE", result);
        info
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, value)| &**value)
    }

    pub fn set(&mut self, name: &str, value: Option<impl ToString>) {
        self.0.retain(|(own, _)| own != name);
        self.0.extend(value.map(|value| (name.to_owned(), value.to_string())));
    }

    pub fn size(&self, default: u8) -> Result<u8, RecordError> {
        let Some(text) = self.get("SZ") else { return Ok(default) };
        let (columns, rows) = text.split_once([':', 'x', 'X']).unwrap_or((text, text));
        let size =
            columns.trim().parse().ok().filter(|size| SIZES.contains(size) && rows.trim() == columns.trim());
        size.ok_or_else(|| {
            let (text, least, most) = (super::excerpt(text), SIZES.start(), SIZES.end());
            RecordError::new(format!("the board SZ[{text}] is not a square of {least} to {most} lines"))
        })
    }

    pub fn root(&self, game: &str, size: u8) -> Vec<Property> {
        let (size, program) = (size.to_string(), concat!("Tickwire:", env!("CARGO_PKG_VERSION")));
        let fixed = [("FF", "4"), ("GM", game), ("CA", "UTF-8"), ("AP", program), ("SZ", &size)];
        let kept = KEPT.into_iter().filter_map(|name| Some((name, self.get(name)?)));
        fixed.into_iter().chain(kept).map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }

    pub fn summary(&self) -> Value {
        json!({
            "players": {"black": self.get("PB"), "white": self.get("PW")},
            "ranks": {"black": self.get("BR"), "white": self.get("WR")},
            "result": self.get("RE"),
            "rules": self.get("RU"),
            "date": self.get("DT"),
            "event": self.get("EV"),
        })
    }
}

/// In points. Fox writes hundredths, and Chinese records count stones, each worth two points: 375 and
/// 3.75 both mean 7.5. Japanese records write `黒6目半` for 6.5, and name white if it gives the komi.
fn read_komi(text: &str, from_fox: bool) -> Option<f32> {
    let narrow = |letter| {
        ('０'..='９').zip('0'..='9').find(|(wide, _)| *wide == letter).map_or(letter, |(_, digit)| digit)
    };
    let text: String = text.replace(',', ".").chars().map(narrow).collect();
    if ["なし", "無し"].iter().any(|none| text.ends_with(none)) {
        return Some(0.0);
    }
    let number = text.trim_start_matches(['黒', '白', '逆', 'コ', 'ミ', ' ']);
    let digits = number.find(|letter: char| !"+-.0123456789".contains(letter)).unwrap_or(number.len());
    let mut komi: f32 = number[..digits].parse().ok()?;
    if number[digits..].starts_with("目半") {
        komi += 0.5;
    }
    if text.starts_with(['白', '逆']) {
        komi = -komi;
    }
    if (from_fox && komi.abs() >= 25.0) || komi.abs() > MAX_KOMI {
        komi /= 100.0;
    }
    if (komi * 2.0).fract().abs() == 0.5 {
        komi *= 2.0;
    }
    Some((komi * 2.0).round() / 2.0).filter(|komi| komi.abs() <= MAX_KOMI)
}
