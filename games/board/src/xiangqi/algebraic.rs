//! Reads a move in the algebraic notation that chess programs write for xiangqi: `Che2`, `axa3` or `h10g8`.

use super::diagram::Diagram;
use super::piece::{Kind, Move, Square, colour};

/// What a written move says. Its ranks are as written: some programs count them from 0, and others from 1.
#[derive(Clone, Copy)]
pub(crate) struct Algebraic {
    /// `None` for any piece, where the move names both of its points.
    kind: Option<Kind>,
    from_file: Option<u8>,
    from_rank: Option<u8>,
    to_file: u8,
    to_rank: u8,
}

/// Takes a file's letter off the end of a text.
fn take_file(text: &mut &str) -> Option<u8> {
    let letter = text.bytes().next_back().filter(|letter| (b'a'..=b'i').contains(letter))?;
    *text = &text[..text.len() - 1];
    Some(letter - b'a')
}

/// Takes a rank's number off the end of a text.
fn take_rank(text: &mut &str) -> Option<u8> {
    let rest = text.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let rank = text[rest.len()..].parse().ok().filter(|&rank| rank <= 10)?;
    *text = rest;
    Some(rank)
}

impl Algebraic {
    pub fn parse(mut text: &str) -> Option<Self> {
        let to_rank = take_rank(&mut text)?;
        let to_file = take_file(&mut text)?;
        text = text.strip_suffix(['x', '-']).unwrap_or(text);
        let from_rank = take_rank(&mut text);
        let from_file = take_file(&mut text);
        let kind = match text.as_bytes() {
            [] if from_file.is_some() && from_rank.is_some() => None,
            [] => Some(Kind::Soldier),
            [letter @ b'A'..=b'Z'] => Some(Kind::from_letter(char::from(*letter))?),
            _ => return None,
        };
        Some(Self { kind, from_file, from_rank, to_file, to_rank })
    }

    /// The one legal move that fits, where Red's back rank has the number `first_rank`.
    pub fn find(&self, diagram: &Diagram, first_rank: u8) -> Result<Move, String> {
        let fits = |Move { from, to }: Move| {
            let rank = |square: Square| square.rank() + first_rank;
            (to.file(), rank(to)) == (self.to_file, self.to_rank)
                && self.kind.is_none_or(|kind| diagram.at(from).kind() == Some(kind))
                && self.from_file.is_none_or(|file| file == from.file())
                && self.from_rank.is_none_or(|written| written == rank(from))
        };
        let mut found = Vec::new();
        diagram.each_move(|legal| found.extend(fits(legal).then_some(legal)));
        let piece = self.kind.map_or("piece", Kind::name);
        match found[..] {
            [legal] => Ok(legal),
            [] => Err(format!("{} has no {piece} that can make this move", colour(diagram.turn()))),
            _ => Err(format!("it fits more than one {piece}")),
        }
    }
}
