//! A square board on which two sides take turns to place stones, until one has enough in a line.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Ending, Side};

/// A place on a board, written as a column letter and a row number: `a1` is at the bottom left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Point {
    /// From 0 at the left, up to 25.
    pub column: u8,
    /// From 0 at the bottom.
    pub row: u8,
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", ('a'..='z').nth(self.column.into()).unwrap_or('?'), u16::from(self.row) + 1)
    }
}

impl FromStr for Point {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let point = match text.as_bytes() {
            [letter @ b'a'..=b'z', b'1'..=b'9', ..] => {
                text[1..].parse::<u8>().ok().map(|number| Self { column: letter - b'a', row: number - 1 })
            }
            _ => None,
        };
        point.ok_or_else(|| "write a column letter and a row number, such as b2".to_owned())
    }
}

/// `SIZE` is at most 16, and `RUN` or more stones in a line win. Side 0 moves first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Grid<const SIZE: u8, const RUN: usize> {
    /// By side and row, a bit for each column.
    stones: [[u16; 16]; 2],
    placed: u16,
    /// The stone that made a line.
    winning: Option<Point>,
}

impl<const SIZE: u8, const RUN: usize> Grid<SIZE, RUN> {
    fn contains(point: Point) -> bool {
        point.column < SIZE && point.row < SIZE
    }

    fn points() -> impl Iterator<Item = Point> {
        (0..SIZE).flat_map(|row| (0..SIZE).map(move |column| Point { column, row }))
    }

    pub fn stone(&self, point: Point) -> Option<Side> {
        let has = |side: &Side| self.stones[side.index()][usize::from(point.row)] >> point.column & 1 == 1;
        [Side(0), Side(1)].into_iter().filter(|_| Self::contains(point)).find(has)
    }

    fn put(&mut self, side: Side, point: Point) {
        self.stones[side.index()][usize::from(point.row)] |= 1 << point.column;
        self.placed += 1;
    }

    pub fn turn(&self) -> Side {
        Side((self.placed % 2) as u8)
    }

    pub fn moves(&self, moves: &mut Vec<Point>) {
        if self.winning.is_none() {
            Self::points().filter(|&point| self.stone(point).is_none()).for_each(|point| moves.push(point));
        }
    }

    pub fn objection(&self, point: Point) -> String {
        if Self::contains(point) {
            format!("{point} is taken")
        } else {
            format!(
                "{point} is off the board, which runs from a1 to {}",
                Point { column: SIZE - 1, row: SIZE - 1 }
            )
        }
    }

    pub fn play(&mut self, point: Point) {
        self.put(self.turn(), point);
        self.winning = self.line_through(point).map(|_| point);
    }

    /// The stones beyond `from` in one direction that are of its side.
    fn ray(&self, from: Point, (right, up): (i8, i8)) -> impl Iterator<Item = Point> {
        let side = self.stone(from);
        let next = move |point: &Point| {
            let (column, row) = (point.column.checked_add_signed(right)?, point.row.checked_add_signed(up)?);
            Some(Point { column, row }).filter(|&point| side.is_some() && self.stone(point) == side)
        };
        std::iter::successors(next(&from), next)
    }

    /// A winning line through a stone, from end to end.
    fn line_through(&self, point: Point) -> Option<impl Iterator<Item = Point>> {
        [(1, 0), (0, 1), (1, 1), (1, -1)].into_iter().find_map(|(right, up)| {
            let end = self.ray(point, (-right, -up)).last().unwrap_or(point);
            let line = || std::iter::once(end).chain(self.ray(end, (right, up)));
            (line().count() >= RUN).then(line)
        })
    }

    pub fn ending(&self) -> Option<Ending> {
        match self.winning {
            Some(point) => Some(Ending::win(self.stone(point), "line")),
            None => (self.placed == u16::from(SIZE).pow(2)).then(|| Ending::draw("full_board")),
        }
    }

    /// `letters` stand for the two sides' stones.
    pub fn view(&self, letters: [char; 2]) -> Value {
        let letter = |point| self.stone(point).map_or('.', |side| letters[side.index()]);
        let row = |row| (0..SIZE).map(|column| letter(Point { column, row })).collect::<String>();
        let line = self.winning.and_then(|point| self.line_through(point)).into_iter().flatten();
        json!({
            "board": (0..SIZE).rev().map(row).collect::<Vec<_>>(),
            "line": line.map(|point| point.to_string()).collect::<Vec<_>>(),
        })
    }

    /// Reads rows from the top down, parted by `/`, of `letters`, dots and counts of empty points.
    pub fn from_fen(fen: &str, letters: [char; 2]) -> Result<Self, String> {
        let rows = fen.trim().rsplit('/');
        if rows.clone().count() != usize::from(SIZE) {
            return Err(format!("the board needs {SIZE} rows, and the FEN has {}", rows.count()));
        }
        let (mut grid, mut counts) = (Self::default(), [0; 2]);
        for (row, text) in (0..SIZE).zip(rows) {
            let sides = Self::read_row(text, letters).map_err(|what| format!("row {} {what}", row + 1))?;
            for (column, side) in (0..SIZE).zip(sides).filter_map(|(column, side)| Some((column, side?))) {
                grid.put(side, Point { column, row });
                counts[side.index()] += 1;
            }
        }
        let ([first, second], [firsts, seconds]) = (letters, counts);
        if firsts != seconds && firsts != seconds + 1 {
            return Err(format!(
                "{first} moves first, so no game has {firsts} {first} and {seconds} {second}"
            ));
        }
        let lined: Vec<_> = Self::points().filter(|&point| grid.line_through(point).is_some()).collect();
        if lined.iter().any(|&point| grid.stone(point) == Some(grid.turn())) {
            return Err(format!(
                "{} has a line, so the game ended a move earlier",
                letters[grid.turn().index()]
            ));
        }
        grid.winning = lined.first().copied();
        Ok(grid)
    }

    fn read_row(mut text: &str, letters: [char; 2]) -> Result<Vec<Option<Side>>, String> {
        let (mut sides, size) = (Vec::new(), usize::from(SIZE));
        while let Some(letter) = text.chars().next().filter(|_| sides.len() <= size) {
            let digits = text.bytes().take_while(u8::is_ascii_digit).count();
            match letters.iter().position(|known| known.eq_ignore_ascii_case(&letter)) {
                Some(side) => sides.push(Some(Side(side as u8))),
                None if letter == '.' => sides.push(None),
                None if digits > 0 => {
                    sides.extend(std::iter::repeat_n(None, text[..digits].parse().unwrap_or(u8::MAX).into()));
                }
                None => {
                    return Err(format!(
                        "has {letter:?}; use {}, {}, dots and numbers",
                        letters[0], letters[1]
                    ));
                }
            }
            text = &text[digits.max(1)..];
        }
        if sides.len() == size { Ok(sides) } else { Err(format!("must have {SIZE} points")) }
    }
}
