//! Game records: SGF for Go and gomoku, and PGN for xiangqi.

mod pgn;
mod sgf;
mod text;

use std::fmt;

use serde_json::{Map, Value, json};

use self::text::Hint;
use crate::Side;
use crate::xiangqi::Notation;

/// The size of the largest file that [`Record::read`] takes.
pub const MAX_BYTES: usize = 4 << 20;

/// A file format for records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Smart Game Format, for Go and gomoku.
    Sgf,
    /// Portable Game Notation, for xiangqi.
    Pgn,
}

impl Format {
    /// The name in lower case, which is also the files' extension.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sgf => "sgf",
            Self::Pgn => "pgn",
        }
    }
}

/// Which game of a file to read, and as what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Choice {
    /// The game's place in the file, from 1.
    pub number: usize,
    /// Reads an SGF as gomoku although it says that it is Go, as many gomoku programs' files do.
    pub as_gomoku: bool,
}

impl Default for Choice {
    fn default() -> Self {
        Self { number: 1, as_gomoku: false }
    }
}

impl Choice {
    /// The chosen one of a file's games.
    fn among<T: Copy>(self, games: &[T]) -> Result<T, RecordError> {
        let chosen = self.number.checked_sub(1).and_then(|index| games.get(index));
        chosen.copied().ok_or_else(|| {
            RecordError::new(format!("there is no game {}: the file has {}", self.number, games.len()))
        })
    }
}

/// A record's place in its file.
#[derive(Clone, Copy)]
struct Place {
    number: usize,
    games: usize,
}

impl Place {
    const ALONE: Self = Self { number: 1, games: 1 };

    fn note(self) -> Option<String> {
        (self.games > 1)
            .then(|| format!("the file has {} games, and this is game {}", self.games, self.number))
    }
}

/// Why a record cannot be read or made. Its text names the move, if one is at fault, and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordError {
    move_number: Option<usize>,
    cause: String,
}

impl RecordError {
    fn new(cause: impl Into<String>) -> Self {
        Self { move_number: None, cause: cause.into() }
    }

    fn at(move_number: usize, cause: impl Into<String>) -> Self {
        Self { move_number: Some(move_number), cause: cause.into() }
    }

    /// The move at fault. Each side's moves count, from 1.
    pub fn move_number(&self) -> Option<usize> {
        self.move_number
    }
}

impl fmt::Display for RecordError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.move_number {
            Some(number) => write!(f, "move {number}: {}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

impl std::error::Error for RecordError {}

/// A match as a room knows it.
struct Match<'a> {
    /// The room's options, where a missing one has its default.
    config: Map<String, Value>,
    /// Every move, with those of the option `moves`.
    moves: Vec<&'a str>,
    /// By side; there may be fewer than sides.
    names: Vec<&'a str>,
    /// The winners and the reason.
    result: Option<(&'a [Side], &'a str)>,
}

/// A position of a record, and how it came about.
struct Ply {
    /// The move in the game's own notation, and the name of its side; `None` at the start.
    played: Option<(String, &'static str)>,
    /// The name of the side to move; `None` where a room would have ended the game.
    to_move: Option<&'static str>,
    comment: String,
    /// What [`Position::view`](crate::Position::view) gives a spectator.
    view: Value,
}

/// A game in one format. Every move has been checked, so nothing here can fail.
trait Content: Send + Sync {
    fn format(&self) -> Format;
    fn game(&self) -> &'static str;
    fn write(&self) -> String;
    fn write_in(&self, _notation: Notation) -> String {
        self.write()
    }
    /// The options of a room that starts after `ply` moves, or at the end if there are fewer.
    fn options(&self, ply: usize) -> Map<String, Value>;
    /// The start, and then one for each move.
    fn plies(&self) -> Vec<Ply>;
    /// A JSON object, to which `format` and `game` are added.
    fn summary(&self) -> Value;
}

/// The main line of one game, with its players, comments and result.
pub struct Record(Box<dyn Content>);

impl Record {
    /// Reads the first game of a file of up to [`MAX_BYTES`], and finds its format and encoding by itself.
    pub fn read(bytes: &[u8]) -> Result<Self, RecordError> {
        Self::read_with(bytes, Choice::default())
    }

    /// The same for any of the file's games.
    pub fn read_with(bytes: &[u8], choice: Choice) -> Result<Self, RecordError> {
        if bytes.len() > MAX_BYTES {
            return Err(RecordError::new(format!("a record may have {} MiB at most", MAX_BYTES >> 20)));
        }
        let (text, encoding) = text::decode(bytes, Hint::Declared(sgf::declared_encoding(bytes)));
        if text.trim().is_empty() {
            return Err(RecordError::new("the file is empty"));
        }
        if sgf::is_in(&text) {
            return sgf::read(bytes, &text, encoding, choice).map(Self);
        }
        if choice.as_gomoku {
            return Err(RecordError::new("this is no record of gomoku: SGF starts with \"(;\""));
        }
        Ok(Self(Box::new(pgn::Pgn::read(&text::decode(bytes, Hint::Chinese).0, choice)?)))
    }

    /// How many games a file holds, whether or not each can be read.
    pub fn count_games(bytes: &[u8]) -> usize {
        if bytes.len() > MAX_BYTES {
            return 0;
        }
        let (text, _) = text::decode(bytes, Hint::Declared(sgf::declared_encoding(bytes)));
        if sgf::is_in(&text) { sgf::count_games(&text) } else { pgn::count_games(&text) }
    }

    /// The record of a match, finished or not. `config_json` has the room's options and `moves` is its
    /// view's. `result` has the winning sides and the reason.
    pub fn from_match(
        game: &str,
        config_json: &str,
        moves: &[impl AsRef<str>],
        names_by_side: &[impl AsRef<str>],
        result: Option<(&[Side], &str)>,
    ) -> Result<Self, RecordError> {
        let config = serde_json::from_str(if config_json.trim().is_empty() { "{}" } else { config_json })
            .map_err(|error| RecordError::new(format!("the options are not a JSON object: {error}")))?;
        let played = Match {
            config,
            moves: moves.iter().map(AsRef::as_ref).collect(),
            names: names_by_side.iter().map(AsRef::as_ref).collect(),
            result,
        };
        match game {
            "xiangqi" => Ok(Self(Box::new(pgn::Pgn::from_match(&played)?))),
            "go" => sgf::from_go(&played).map(Self),
            "gomoku" => sgf::from_gomoku(&played).map(Self),
            _ => Err(RecordError::new(format!("{game} has no record format; go, gomoku and xiangqi have"))),
        }
    }

    /// The same from any view of the match, with the players' names by seat.
    pub fn from_view(
        game: &str,
        config_json: &str,
        view: &Value,
        names_by_seat: &[impl AsRef<str>],
    ) -> Result<Self, RecordError> {
        fn list(value: &Value) -> impl Iterator<Item = &Value> {
            value.as_array().into_iter().flatten()
        }
        let order = if game == "xiangqi" { ["red", "black"] } else { ["black", "white"] };
        let seats = order.map(|name| list(&view["sides"]).position(|side| side == name));
        let names = seats.map(|seat| seat.and_then(|seat| names_by_seat.get(seat)).map_or("", AsRef::as_ref));
        let has_won = |seat| list(&view["result"]["winners"]).any(|winner| *winner == seat);
        let winners: Vec<_> = (0..)
            .zip(seats)
            .filter(|(_, seat)| seat.is_some_and(has_won))
            .map(|(side, _)| Side(side))
            .collect();
        let moves: Vec<_> = list(&view["moves"]).filter_map(Value::as_str).collect();
        let result = view["result"]["reason"].as_str().map(|reason| (&winners[..], reason));
        Self::from_match(game, config_json, &moves, &names, result)
    }

    /// The file's text, to be saved as UTF-8.
    pub fn write(&self) -> String {
        self.0.write()
    }

    /// As [`Self::write`], with a xiangqi game's moves in this notation. Other games have only one.
    pub fn write_in(&self, notation: Notation) -> String {
        self.0.write_in(notation)
    }

    /// The format that it was read from, and is written in.
    pub fn format(&self) -> Format {
        self.0.format()
    }

    /// The game's name, as clients ask for it.
    pub fn game(&self) -> &'static str {
        self.0.game()
    }

    /// The options of a room that plays on from the record's end.
    pub fn options(&self) -> Map<String, Value> {
        self.options_at(usize::MAX)
    }

    /// The options of a room that plays on after `ply` moves, or from the end if there are fewer.
    pub fn options_at(&self, ply: usize) -> Map<String, Value> {
        self.0.options(ply)
    }

    /// For review, the game's own view fields at the start and after each move. Each also has `ply`,
    /// `last_move` and `mover` (its side's name; both null at the start), `comment`, and `to_move` (a side's name,
    /// or null where the game is over and no room could play on).
    pub fn views(&self) -> Vec<Value> {
        let view = |(number, Ply { played, to_move, comment, mut view })| {
            let (last_move, mover) = played.unzip();
            view["ply"] = json!(number);
            view["last_move"] = json!(last_move);
            view["mover"] = json!(mover);
            view["to_move"] = json!(to_move);
            view["comment"] = json!(comment);
            view
        };
        self.0.plies().into_iter().enumerate().map(view).collect()
    }

    /// A JSON object with the `format`, the `game`, the players, the result and the last position.
    pub fn summary(&self) -> Value {
        let mut summary = self.0.summary();
        summary["format"] = json!(self.format().name());
        summary["game"] = json!(self.game());
        summary
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Record").field(&self.write()).finish()
    }
}
