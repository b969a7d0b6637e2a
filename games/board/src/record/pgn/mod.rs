//! Xiangqi records in PGN: what one holds, and how it is written and shown.

mod games;
mod read;
mod syntax;
mod wxf;

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::{Content, Format, Place, Ply, RecordError};
use crate::Position;
use crate::xiangqi::{Board, Fen, Move, Notation};

/// A win for Red, a win for Black, a draw, and no result.
const RESULTS: [&str; 4] = ["1-0", "0-1", "1/2-1/2", "*"];
/// The tags that are known in any case. Those before `FEN` are always written, in this order.
const TAGS: [&str; 10] =
    ["Game", "Event", "Site", "Date", "Round", "Red", "Black", "Result", "FEN", "Format"];

/// A game's main line. Its moves are legal, but may go on past a repetition or the limit on quiet plies,
/// which other rules judge differently.
pub(super) struct Pgn {
    /// Without those that follow from the other fields.
    tags: BTreeMap<String, String>,
    first: Fen,
    moves: Vec<Move>,
    /// By the number of moves before them.
    comments: BTreeMap<usize, String>,
    result: &'static str,
    place: Place,
}

pub(super) fn count_games(text: &str) -> usize {
    games::find_games(&wxf::as_pgn(text)).len()
}

fn tag(name: &str, value: &str) -> String {
    let value = value.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ");
    format!("[{name} \"{value}\"]\n")
}

/// Programs that read Chinese moves expect four characters of full width.
fn widen(written: &str) -> String {
    let wide = |digit| char::from_u32(u32::from('０') + digit);
    written.chars().map(|letter| letter.to_digit(10).and_then(wide).unwrap_or(letter)).collect()
}

impl Pgn {
    /// The first position, and the one after each move.
    fn positions(&self) -> impl Iterator<Item = Fen> {
        let mut now = self.first.clone();
        std::iter::once(now.clone()).chain(self.moves.iter().map(move |&played| {
            now.play(played);
            now.clone()
        }))
    }

    fn written(&self, notation: Notation) -> Vec<String> {
        self.positions()
            .zip(&self.moves)
            .map(|(before, &played)| notation.write(&before.diagram, played))
            .collect()
    }

    fn unusual_start(&self) -> Option<String> {
        Some(self.first.to_string()).filter(|fen| *fen != Fen::default().to_string())
    }

    /// After how many moves this crate's rules would have ended the game, if the record goes on from there.
    fn overrun(&self) -> Option<usize> {
        let mut board = Board::new(self.first.clone());
        self.moves.iter().position(|&played| {
            let over = board.ending().is_some();
            board.play(played);
            over
        })
    }

    /// Whether a room that plays on from the end would be over at once.
    fn is_played_out(&self) -> bool {
        let last = self.positions().last().unwrap_or_default();
        if self.overrun().is_some() {
            return Board::new(Fen { quiet: 0, ..last }).ending().is_some();
        }
        let mut board = Board::new(self.first.clone());
        self.moves.iter().for_each(|&played| board.play(played));
        board.ending().is_some()
    }

    fn header(&self, notation: Notation) -> String {
        let (always, mut text) = (&TAGS[..8], String::new());
        for &name in always {
            let otherwise = match name {
                "Game" => "Chinese Chess",
                "Date" => "????.??.??",
                "Result" => self.result,
                _ => "?",
            };
            text += &tag(name, self.tags.get(name).map_or(otherwise, String::as_str));
        }
        let others = self.tags.iter().filter(|(name, _)| !always.contains(&name.as_str()));
        text.extend(others.map(|(name, value)| tag(name, value)));
        text.extend(self.unusual_start().map(|fen| tag("FEN", &fen)));
        let format = match notation {
            Notation::Iccs => "ICCS",
            Notation::Wxf => "WXF",
            Notation::Chinese => "Chinese",
        };
        text + &tag("Format", format)
    }
}

impl Content for Pgn {
    fn format(&self) -> Format {
        Format::Pgn
    }

    fn game(&self) -> &'static str {
        Board::NAME
    }

    fn write(&self) -> String {
        self.write_in(Notation::default())
    }

    fn write_in(&self, notation: Notation) -> String {
        let comment = |ply| self.comments.get(&ply).map(|text| format!("{{{}}}", text.replace('}', ")")));
        let mut text = self.header(notation);
        text.extend(comment(0).map(|comment| format!("\n{comment}")));
        for (ply, (before, written)) in self.positions().zip(self.written(notation)).enumerate() {
            match (before.diagram.turn().0, ply) {
                (0, _) => text += &format!("\n{}. ", before.number),
                (_, 0) => text += &format!("\n{}. ... ", before.number),
                _ => text.push(' '),
            }
            text += &if notation == Notation::Chinese { widen(&written) } else { written };
            text.extend(comment(ply + 1).map(|comment| format!(" {comment}")));
        }
        format!("{text}\n{}\n", self.result)
    }

    fn options(&self, ply: usize) -> Map<String, Value> {
        let ply = ply.min(self.moves.len());
        let (fen, moves) = if self.overrun().is_some_and(|end| end <= ply) {
            // A room would refuse these moves, so it starts from their outcome with a clean slate.
            (self.positions().nth(ply).map(|now| Fen { quiet: 0, ..now }.to_string()), &[][..])
        } else {
            (self.unusual_start(), &self.moves[..ply])
        };
        let moves = moves.iter().map(Move::to_string).collect::<Vec<_>>().join(" ");
        let options = fen.map(|fen| ("fen", fen)).into_iter().chain([("moves", moves)]);
        options.map(|(name, value)| (name.to_owned(), value.into())).collect()
    }

    fn plies(&self) -> Vec<Ply> {
        let (wxf, chinese) = (self.written(Notation::Wxf), self.written(Notation::Chinese));
        let end = self.is_played_out().then_some(self.moves.len());
        let ply = |(ply, now): (usize, Fen)| {
            let (last, mut view) = (ply.checked_sub(1), now.view());
            // Whole move lists in every view would grow with the square of the game's length.
            view["last_wxf"] = json!(last.map(|last| &wxf[last]));
            view["last_chinese"] = json!(last.map(|last| &chinese[last]));
            let mover = ["black", "red"][now.diagram.turn().index()];
            let played = last.map(|last| (self.moves[last].to_string(), mover));
            let to_move = (end != Some(ply)).then(|| ["red", "black"][now.diagram.turn().index()]);
            Ply { played, to_move, comment: self.comments.get(&ply).cloned().unwrap_or_default(), view }
        };
        self.positions().enumerate().map(ply).collect()
    }

    fn summary(&self) -> Value {
        let mut notes = Vec::from_iter(self.place.note());
        notes.extend(self.overrun().map(|end| format!("a room would have ended this game after move {end}")));
        let last = self.positions().last().unwrap_or_default();
        let name = |side| self.tags.get(side).filter(|&name| name != "?");
        let mut summary = last.view();
        for (field, value) in [
            ("players", json!({"red": name("Red"), "black": name("Black")})),
            ("games", json!(self.place.games)),
            ("game_number", json!(self.place.number)),
            ("result", json!(self.result)),
            ("tags", json!(self.tags)),
            ("start_fen", json!(self.first.to_string())),
            ("moves", json!(self.moves.len())),
            ("iccs", self.moves.iter().map(Move::to_string).collect()),
            ("wxf", json!(self.written(Notation::Wxf))),
            ("chinese", json!(self.written(Notation::Chinese))),
            ("notes", json!(notes)),
        ] {
            summary[field] = value;
        }
        summary
    }
}
