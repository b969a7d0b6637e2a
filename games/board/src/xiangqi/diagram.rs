//! The pieces on the board and how they move, without the game's past.

use super::piece::{BLACK, Cell, Kind, Move, RED, Square, UP, rival};
use crate::Side;
use crate::search::feature_key;

const LINES: [i8; 4] = [UP, -UP, 1, -1];
const DIAGONALS: [i8; 4] = [UP + 1, UP - 1, -UP + 1, -UP - 1];

fn forward(side: Side) -> i8 {
    if side == RED { UP } else { -UP }
}

/// The pieces and the side to move.
#[derive(Clone, Debug)]
pub(crate) struct Diagram {
    cells: [Cell; 256],
    generals: [Square; 2],
    turn: Side,
    key: u64,
}

impl Diagram {
    /// A board that needs its generals before it is used.
    pub(super) fn empty(turn: Side) -> Self {
        let mut cells = [Cell::WALL; 256];
        Square::all().for_each(|square| cells[square.index()] = Cell::EMPTY);
        Self { cells, generals: [Square::new(4, 0), Square::new(4, 9)], turn, key: 0 }
    }

    pub(super) fn at(&self, square: Square) -> Cell {
        self.cells[square.index()]
    }

    pub(super) fn put(&mut self, square: Square, cell: Cell) {
        let key = |cell: Cell| feature_key((square.index() as u64) << 8 | u64::from(cell.0));
        self.key ^= key(self.at(square)) ^ key(cell);
        self.cells[square.index()] = cell;
        if cell.kind() == Some(Kind::General) {
            self.generals[cell.side().index()] = square;
        }
    }

    pub(super) fn pieces(&self) -> impl Iterator<Item = (Square, Side, Kind)> {
        Square::all().filter_map(|square| Some((square, self.at(square).side(), self.at(square).kind()?)))
    }

    pub(super) fn general(&self, side: Side) -> Square {
        self.generals[side.index()]
    }

    pub fn turn(&self) -> Side {
        self.turn
    }

    pub(super) fn key(&self) -> u64 {
        self.key ^ u64::from(self.turn.0)
    }

    /// Moves a piece, and gives what stood in its new place.
    pub(super) fn make(&mut self, Move { from, to }: Move) -> Cell {
        let taken = self.at(to);
        self.put(to, self.at(from));
        self.put(from, Cell::EMPTY);
        self.turn = rival(self.turn);
        taken
    }

    pub(super) fn unmake(&mut self, Move { from, to }: Move, taken: Cell) {
        self.put(from, self.at(to));
        self.put(to, taken);
        self.turn = rival(self.turn);
    }

    /// Gives the turn to the other side, to see what it threatens.
    pub(super) fn pass(&mut self) {
        self.turn = rival(self.turn);
    }

    /// The first piece or wall beyond `from`.
    fn first_beyond(&self, from: Square, line: i8) -> Square {
        let mut square = from.step(line);
        while self.at(square) == Cell::EMPTY {
            square = square.step(line);
        }
        square
    }

    /// A piece that attacks a side's general; the other general does so across an open file.
    pub(super) fn checker(&self, side: Side) -> Option<Square> {
        let general = self.general(side);
        let holds = |square, kind| self.at(square) == Cell::piece(rival(side), kind);
        for line in LINES {
            let first = self.first_beyond(general, line);
            let by_soldier =
                holds(first, Kind::Soldier) && first == general.step(line) && line != -forward(side);
            if by_soldier || holds(first, Kind::Chariot) || holds(first, Kind::General) {
                return Some(first);
            }
            if self.at(first) != Cell::WALL {
                let second = self.first_beyond(first, line);
                if holds(second, Kind::Cannon) {
                    return Some(second);
                }
            }
        }
        for (up, right) in [(UP, 1), (UP, -1), (-UP, 1), (-UP, -1)] {
            let leg = general.step(up + right);
            for horse in [leg.step(up), leg.step(right)] {
                if holds(horse, Kind::Horse) && self.at(leg) == Cell::EMPTY {
                    return Some(horse);
                }
            }
        }
        None
    }

    pub(super) fn in_check(&self) -> bool {
        self.checker(self.turn).is_some()
    }

    /// Visits the squares that the piece on `from` can reach, whatever becomes of its general.
    pub(super) fn reach(&self, from: Square, mut visit: impl FnMut(Square)) {
        let Some(kind) = self.at(from).kind() else { return };
        let side = self.at(from).side();
        let mut land = |to: Square| {
            if !self.at(to).bars(side) {
                visit(to);
            }
        };
        let is_empty = |square| self.at(square) == Cell::EMPTY;
        match kind {
            Kind::General | Kind::Advisor => {
                for step in if kind == Kind::General { LINES } else { DIAGONALS } {
                    if from.step(step).in_palace(side) {
                        land(from.step(step));
                    }
                }
            }
            Kind::Elephant => {
                for step in DIAGONALS {
                    if is_empty(from.step(step)) && !from.step(2 * step).across_river(side) {
                        land(from.step(2 * step));
                    }
                }
            }
            Kind::Horse => {
                for (line, aside) in [(UP, 1), (-UP, 1), (1, UP), (-1, UP)] {
                    if is_empty(from.step(line)) {
                        land(from.step(2 * line + aside));
                        land(from.step(2 * line - aside));
                    }
                }
            }
            Kind::Chariot | Kind::Cannon => {
                for line in LINES {
                    let mut to = from.step(line);
                    while is_empty(to) {
                        land(to);
                        to = to.step(line);
                    }
                    let jumps = kind == Kind::Cannon && self.at(to) != Cell::WALL;
                    land(if jumps { self.first_beyond(to, line) } else { to });
                }
            }
            Kind::Soldier => {
                land(from.step(forward(side)));
                if from.across_river(side) {
                    land(from.step(1));
                    land(from.step(-1));
                }
            }
        }
    }

    /// Visits the moves of the side to move, even those that leave its general in check.
    pub(super) fn each_attempt(&self, mut visit: impl FnMut(Move)) {
        for rank in 0..10 {
            for file in 0..9 {
                let from = Square::new(file, rank);
                if self.at(from).bars(self.turn) {
                    self.reach(from, |to| visit(Move { from, to }));
                }
            }
        }
    }

    /// Visits the legal moves.
    pub(super) fn each_move(&self, mut visit: impl FnMut(Move)) {
        let (side, in_check, mut scratch) = (self.turn, self.in_check(), self.clone());
        // Only a change on the general's lines, or on a horse's leg beside it, can bring a check.
        let matters =
            |square: Square| matches!(square.distance(self.general(side)), (0, _) | (_, 0) | (1, 1));
        self.each_attempt(|attempt| {
            let doubtful = in_check || matters(attempt.from) || matters(attempt.to);
            if !doubtful || scratch.checker_after(attempt).is_none() {
                visit(attempt);
            }
        });
    }

    /// The piece that would attack the mover's general. The diagram is left as it was.
    pub(super) fn checker_after(&mut self, attempt: Move) -> Option<Square> {
        let side = self.turn;
        let taken = self.make(attempt);
        let checker = self.checker(side);
        self.unmake(attempt, taken);
        checker
    }

    pub(super) fn move_count(&self) -> u64 {
        let mut count = 0;
        self.each_move(|_| count += 1);
        count
    }

    pub(super) fn perft(&self, depth: u8) -> u64 {
        if depth <= 1 {
            return if depth == 0 { 1 } else { self.move_count() };
        }
        let (mut count, mut next) = (0, self.clone());
        self.each_move(|legal| {
            let taken = next.make(legal);
            count += next.perft(depth - 1);
            next.unmake(legal, taken);
        });
        count
    }

    pub(super) fn generals_face(&self) -> bool {
        self.first_beyond(self.general(RED), UP) == self.general(BLACK)
    }
}
