//! SGF: reads FF[1] to FF[4], and writes FF[4].

mod go;
mod gomoku;
mod info;
mod syntax;
mod turns;

use encoding_rs::{Encoding, UTF_8};
use serde_json::{Map, Value, json};

use self::info::Info;
use self::syntax::Line;
use self::turns::Turn;
use super::{Choice, Content, Format, Match, Place, Ply, RecordError};
use crate::Position;
use crate::go::{Colour, Vertex};
use crate::history::History;

/// A game's rules, following a record.
trait Replay: Sized + 'static {
    /// The game's name, and its number in `GM`.
    const GAME: (&'static str, &'static str);
    const DEFAULT_SIZE: u8;

    /// Puts into a record that was read what its writer took for granted.
    fn complete(_info: &mut Info, _turns: &mut [Turn], _size: u8) {}
    /// The record of a match, and its board's size.
    fn transcribe(played: &Match<'_>) -> Result<(Info, Vec<Turn>, u8), RecordError>;
    /// An empty board.
    fn new(info: &Info, size: u8) -> Result<Self, String>;
    /// Plays a turn's move, and gives it in the game's own notation.
    fn play(&mut self, mover: Colour, stone: Option<Vertex>) -> Result<String, String>;
    /// Applies what follows a turn's move.
    fn arrange(&mut self, turn: &Turn, is_last: bool) -> Result<(), String>;
    fn view(&self) -> Value;
    /// Who is to move in a room that starts here; `None` if that room would be over.
    fn to_move(&self) -> Option<Colour>;
    /// The options of a room that starts here.
    fn options(&self) -> Map<String, Value>;
    /// Adds the position to a summary.
    fn describe(&self, summary: &mut Value);
}

struct Sgf<R> {
    info: Info,
    turns: Vec<Turn>,
    size: u8,
    place: Place,
    rules: std::marker::PhantomData<fn() -> R>,
}

/// The encoding that a file's `CA` names.
pub(super) fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let label = &bytes[bytes.windows(3).position(|text| text == b"CA[")? + 3..];
    Encoding::for_label(&label[..label.iter().take(32).position(|&byte| byte == b']')?])
        .filter(|encoding| encoding.is_ascii_compatible())
}

/// Whether a game opens in the text. PGN's comments may hold anything, so its tags have precedence.
pub(super) fn is_in(text: &str) -> bool {
    let is_tag = |line: &str| line.trim().starts_with('[') && line.trim().ends_with("\"]");
    syntax::start(text.as_bytes()).is_some_and(|start| !text[..start].lines().any(is_tag))
}

pub(super) fn count_games(text: &str) -> usize {
    syntax::games(text.as_bytes()).len()
}

/// `text` is what `bytes` say in `encoding`.
pub(super) fn read(
    bytes: &[u8],
    text: &str,
    encoding: &'static Encoding,
    choice: Choice,
) -> Result<Box<dyn Content>, RecordError> {
    let parse = |bytes, encoding| {
        let games = syntax::games(bytes);
        let place = Place { number: choice.number, games: games.len() };
        Ok((syntax::parse(choice.among(&games)?, encoding)?, place))
    };
    let mut line = parse(text.as_bytes(), UTF_8);
    // In Shift_JIS, Big5 and GBK a character's second byte may look like `\` or `]`. Some writers escape such
    // a byte and others do not. The wrong reading loses a closing bracket, and with it a property.
    if encoding != UTF_8 && encoding.is_ascii_compatible() {
        let bytewise = parse(bytes, encoding);
        let values = |line: &Result<(Line, Place), RecordError>| {
            line.as_ref().ok().map(|(line, _)| line.iter().flatten().count())
        };
        let looks_escaped = bytes.windows(3).any(|text| matches!(text, [0x80..=0xff, b'\\', b'\\' | b']']));
        if values(&bytewise) > values(&line) || (looks_escaped && values(&bytewise) == values(&line)) {
            line = bytewise;
        }
    }
    let (line, place) = line?;
    let info = Info::read(&line);
    let has_stones = line.iter().flatten().any(|(name, _)| ["B", "W", "AB", "AW"].contains(&name.as_str()));
    let as_gomoku = |info, line| Sgf::<gomoku::Gomoku>::read(info, &gomoku::with_openings(line)?, place);
    match info.get("GM") {
        None | Some("1") if choice.as_gomoku => as_gomoku(info, line),
        None | Some("1") => Sgf::<go::Go>::read(info, &line, place),
        Some("4") => as_gomoku(info, line),
        // The standard gives this number to nine men's morris, but only renju programs write it.
        Some("5") if has_stones => as_gomoku(info, line),
        Some(other) => Err(RecordError::new(format!(
            "GM[{}] is neither Go, which is GM[1], nor gomoku, which is GM[4]",
            excerpt(other)
        ))),
    }
}

pub(super) fn from_go(played: &Match<'_>) -> Result<Box<dyn Content>, RecordError> {
    Sgf::<go::Go>::of_match(played)
}

pub(super) fn from_gomoku(played: &Match<'_>) -> Result<Box<dyn Content>, RecordError> {
    Sgf::<gomoku::Gomoku>::of_match(played)
}

/// A match's moves, played under the room's own rules.
fn history<P: Position>(start: P, played: &Match<'_>) -> Result<History<P>, RecordError> {
    let mut history = History::new(start);
    history.open_with(&played.moves.join(" ")).map_err(RecordError::new)?;
    Ok(history)
}

/// A value, made safe to quote in an error.
fn excerpt(value: &str) -> String {
    value.chars().take(16).flat_map(char::escape_debug).collect()
}

impl<R: Replay> Sgf<R> {
    fn read(mut info: Info, line: &Line, place: Place) -> Result<Box<dyn Content>, RecordError> {
        let size = info.size(R::DEFAULT_SIZE)?;
        let mut turns = turns::read(line, size)?;
        R::complete(&mut info, &mut turns, size);
        Self::checked((info, turns, size), place)
    }

    fn of_match(played: &Match<'_>) -> Result<Box<dyn Content>, RecordError> {
        Self::checked(R::transcribe(played)?, Place::ALONE)
    }

    fn checked(
        (info, turns, size): (Info, Vec<Turn>, u8),
        place: Place,
    ) -> Result<Box<dyn Content>, RecordError> {
        let record = Self { info, turns, size, place, rules: std::marker::PhantomData };
        record.replay(usize::MAX, |_, _, _| ())?;
        Ok(Box::new(record))
    }

    /// Follows the record for `moves` moves, and calls `visit` after each turn.
    fn replay(
        &self,
        moves: usize,
        mut visit: impl FnMut(&R, &Turn, Option<(String, &'static str)>),
    ) -> Result<R, RecordError> {
        let mut game = R::new(&self.info, self.size).map_err(RecordError::new)?;
        for (number, turn) in self.turns.iter().enumerate().take(moves.saturating_add(1)) {
            let played = turn.played.map(|(mover, stone)| match game.play(mover, stone) {
                Ok(text) => Ok((text, mover.name())),
                Err(why) => Err(RecordError::at(number, format!("{}'s {why}", mover.name()))),
            });
            let played = played.transpose()?;
            game.arrange(turn, number + 1 == self.turns.len())
                .map_err(|why| turns::setup_error(number, &why))?;
            visit(&game, turn, played);
        }
        Ok(game)
    }

    fn after(&self, moves: usize) -> R {
        self.replay(moves, |_, _, _| ()).expect("the record has been checked")
    }
}

impl<R: Replay> Content for Sgf<R> {
    fn format(&self) -> Format {
        Format::Sgf
    }

    fn game(&self) -> &'static str {
        R::GAME.0
    }

    fn write(&self) -> String {
        syntax::write(&turns::write(self.info.root(R::GAME.1, self.size), &self.turns, self.size))
    }

    fn options(&self, ply: usize) -> Map<String, Value> {
        self.after(ply).options()
    }

    fn plies(&self) -> Vec<Ply> {
        let mut plies = Vec::new();
        let note = |game: &R, turn: &Turn, played| {
            let to_move = game.to_move().map(Colour::name);
            plies.push(Ply { played, to_move, comment: turn.comment.clone(), view: game.view() });
        };
        self.replay(usize::MAX, note).expect("the record has been checked");
        plies
    }

    fn summary(&self) -> Value {
        let mut summary = self.info.summary();
        summary["games"] = json!(self.place.games);
        summary["game_number"] = json!(self.place.number);
        summary["notes"] = json!(Vec::from_iter(self.place.note()));
        summary["board_size"] = json!(self.size);
        summary["moves"] = json!(self.turns.len() - 1);
        summary["passes"] =
            json!(self.turns.iter().filter(|turn| matches!(turn.played, Some((_, None)))).count());
        self.after(usize::MAX).describe(&mut summary);
        summary
    }
}

fn describe_stones(summary: &mut Value, colour: Colour, points: impl Iterator<Item = impl ToString>) {
    let points: Vec<_> = points.map(|point| point.to_string().to_uppercase()).collect();
    summary[format!("{}_stone_count", colour.name())] = json!(points.len());
    summary[format!("{}_stones", colour.name())] = json!(points);
}
