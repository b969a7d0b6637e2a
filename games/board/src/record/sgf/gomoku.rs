//! Gomoku in SGF.

use serde_json::{Map, Value, json};

use super::info::Info;
use super::syntax::Line;
use super::turns::{self, Turn};
use super::{Replay, describe_stones, history};
use crate::go::{Colour, Vertex};
use crate::gomoku::Board;
use crate::record::{Match, RecordError};
use crate::{Point, Position};

const SIZE: u8 = 15;

pub(super) struct Gomoku {
    board: Board,
    /// The last setup, and the moves since.
    fen: Option<String>,
    moves: Vec<String>,
}

/// The line with GomokuQuest's opening as plain moves. `QPR` lists the first stones, and `QSLB` or `QSLW` has the
/// one that was chosen next. Any other property of its kind that names points is refused, since it may place stones.
pub(super) fn with_openings(line: Line) -> Result<Line, RecordError> {
    let is_point = |text: &str| text.len() == 2 && text.bytes().all(|letter| letter.is_ascii_lowercase());
    let as_move = |colour, point: &str| (turns::letter(colour).to_owned(), point.trim().to_owned());
    let mut plain = Line::new();
    for node in line {
        let mut properties = Vec::new();
        for (name, value) in node {
            match name.as_str() {
                "QPR" => {
                    let stones = Colour::BOTH.into_iter().cycle().zip(value.split(','));
                    properties.extend(stones.map(|(colour, point)| as_move(colour, point)));
                }
                "QSLB" => properties.push(as_move(Colour::Black, &value)),
                "QSLW" => properties.push(as_move(Colour::White, &value)),
                _ if name.starts_with('Q') && value.split(',').all(is_point) => {
                    let (name, value) = (super::excerpt(&name), super::excerpt(&value));
                    return Err(RecordError::new(format!(
                        "{name}[{value}] may place stones, and is not known"
                    )));
                }
                _ => properties.push((name, value)),
            }
        }
        plain.push(properties);
    }
    Ok(plain)
}

/// By row from the top and by column.
fn cells(board: &Board) -> Vec<Vec<u8>> {
    let view = board.view(None);
    let rows = view["board"].as_array().into_iter().flatten();
    rows.map(|row| row.as_str().unwrap_or_default().into()).collect()
}

fn letter(stone: Option<Colour>) -> u8 {
    stone.map_or(b'.', |colour| b"bw"[colour.index()])
}

fn stones(board: &Board, colour: Colour) -> impl Iterator<Item = Point> + use<> {
    let cells = cells(board);
    let points = (0..SIZE).flat_map(|column| (0..SIZE).map(move |row| Point { column, row }));
    points.filter(move |at| {
        cells[usize::from(SIZE - 1 - at.row)][usize::from(at.column)] == letter(Some(colour))
    })
}

impl Replay for Gomoku {
    const GAME: (&'static str, &'static str) = ("gomoku", "4");
    const DEFAULT_SIZE: u8 = SIZE;

    fn transcribe(played: &Match<'_>) -> Result<(Info, Vec<Turn>, u8), RecordError> {
        let fen = played.config.get("fen").and_then(Value::as_str).filter(|fen| !fen.trim().is_empty());
        let start = fen.map_or(Ok(Board::default()), Board::from_fen).map_err(RecordError::new)?;
        let vertex = |Point { column, row }| Vertex { column, row };
        let edits = |colour| stones(&start, colour).map(move |point| (vertex(point), Some(colour)));
        let edits = Colour::BOTH.into_iter().flat_map(edits).collect();
        let mut turns =
            vec![Turn { edits, next: Some(Colour::BOTH[start.turn().index()]), ..Turn::default() }];
        for &(side, point) in history(start, played)?.moves() {
            turns.push(Turn::playing(Colour::BOTH[side.index()], Some(vertex(point))));
        }
        Ok((Info::of_match(played, None), turns, SIZE))
    }

    fn new(_info: &Info, size: u8) -> Result<Self, String> {
        if size != SIZE {
            return Err(format!("gomoku is played on {SIZE} × {SIZE}, and the record has SZ[{size}]"));
        }
        Ok(Self { board: Board::default(), fen: None, moves: Vec::new() })
    }

    fn play(&mut self, mover: Colour, stone: Option<Vertex>) -> Result<String, String> {
        let Vertex { column, row } = stone.ok_or("pass is no move in gomoku")?;
        let (point, mut legal) = (Point { column, row }, Vec::new());
        self.board.moves(&mut legal);
        if legal.is_empty() {
            return Err(format!("{point} comes after the end of the game"));
        } else if self.board.turn() != mover.side() {
            return Err(format!("{point} is out of turn"));
        } else if !legal.contains(&point) {
            return Err(self.board.objection(point));
        }
        self.board.play(point);
        self.moves.push(point.to_string());
        Ok(point.to_string())
    }

    fn arrange(&mut self, turn: &Turn, _is_last: bool) -> Result<(), String> {
        if !turn.edits.is_empty() {
            let mut cells = cells(&self.board);
            for &(at, stone) in &turn.edits {
                cells[usize::from(SIZE - 1 - at.row)][usize::from(at.column)] = letter(stone);
            }
            let fen = String::from_utf8_lossy(&cells.join(&b'/')).into_owned();
            *self = Self { board: Board::from_fen(&fen)?, fen: Some(fen), moves: Vec::new() };
        }
        Ok(())
    }

    fn view(&self) -> Value {
        self.board.view(None)
    }

    fn to_move(&self) -> Option<Colour> {
        self.board.ending().is_none().then(|| Colour::BOTH[self.board.turn().index()])
    }

    fn options(&self) -> Map<String, Value> {
        let fen = self.fen.iter().map(|fen| ("fen".to_owned(), json!(fen)));
        fen.chain([("moves".to_owned(), json!(self.moves.join(" ")))]).collect()
    }

    fn describe(&self, summary: &mut Value) {
        for colour in Colour::BOTH {
            describe_stones(summary, colour, stones(&self.board, colour));
        }
    }
}
