//! What the search needs to know of xiangqi: the worth of pieces, and which moves to try first.

use std::sync::LazyLock;

use super::Board;
use super::diagram::Diagram;
use super::piece::{BLACK, Cell, Kind, Move, RED, Square, rival};
use super::trail::{self, Edition, QUIET_LIMIT, Repetition, Visit};
use crate::Side;
use crate::search::{KILLER, Tree, WIN};

/// The worth of a piece, where a chariot is about 1,000. `rank` counts from its own side, and `aside` from
/// the middle file.
fn worth(kind: Kind, aside: usize, rank: usize) -> i16 {
    match kind {
        Kind::General => [0, -25, -45][rank.min(2)] - 12 * aside as i16,
        Kind::Advisor => 190 + [0, 12, -6][rank.min(2)],
        Kind::Elephant => 190 + if aside == 0 { 18 } else { [0, -12, -6][rank.min(4) / 2] },
        // A horse in the middle of its own palace smothers the general.
        Kind::Horse if (aside, rank) == (0, 1) => 390,
        Kind::Horse => 430 + [-22, -12, 4, 12, 26, 34, 48, 50, 44, 4][rank] + [8, 12, 16, 0, -18][aside],
        Kind::Chariot if (aside, rank) == (4, 0) => 945,
        Kind::Chariot => 970 + [0, 8, 6, 14, 30, 32, 38, 28, 36, 26][rank] + [10, 18, 6, 12, -6][aside],
        Kind::Cannon if aside == 0 => 460 + [8, 18, 30, 22, 26, 26, 28, -6, -10, -10][rank],
        Kind::Cannon => 460 + [0, 2, 6, 0, 2, 2, 6, 2, 4, 14][rank] + [0, 6, 4, 2, 0][aside],
        Kind::Soldier if rank < 5 => {
            50 + [32, 0, 4, 0, 0][aside] + if rank == 4 { [6, 0, 20, 0, 4][aside] } else { 0 }
        }
        // On the last rank a soldier can only shuffle sideways.
        Kind::Soldier => 110 + [10, 35, 50, 55, -40][rank - 5] + [55, 50, 30, 10, 0][aside],
    }
}

/// By cell and square.
static WORTHS: LazyLock<Vec<[i16; 256]>> = LazyLock::new(|| {
    let mut worths = vec![[0; 256]; 32];
    for (side, kind) in [RED, BLACK].into_iter().flat_map(|side| Kind::ALL.map(|kind| (side, kind))) {
        for square in Square::all() {
            worths[usize::from(Cell::piece(side, kind).0)][square.index()] =
                worth(kind, square.file().abs_diff(4).into(), square.rank_for(side).into());
        }
    }
    worths
});

/// What a side has on the board.
#[derive(Clone, Copy, Default)]
struct Army {
    worth: i32,
    counts: [i32; 7],
}

impl Army {
    /// The strength of the pieces that can attack from afar: 8 at the start.
    fn force(&self) -> i32 {
        let count = |kind| self.counts[kind as usize];
        2 * count(Kind::Chariot) + count(Kind::Horse) + count(Kind::Cannon)
    }

    /// Its worth against `rival`, whose missing guards matter as much as there is force to use the gaps.
    fn against(&self, rival: &Self) -> i32 {
        let gaps = 4 - rival.counts[Kind::Advisor as usize] - rival.counts[Kind::Elephant as usize];
        // As the board empties, horses gain room and cannons lose screens.
        let leaning = self.counts[Kind::Horse as usize] - self.counts[Kind::Cannon as usize];
        self.worth + 4 * gaps * self.force() + 2 * leaning * (16 - self.force() - rival.force())
    }
}

/// A game, and the line of play that a search has added to it.
pub(super) struct Line {
    diagram: Diagram,
    trail: Vec<Visit>,
    edition: Edition,
    /// What each move of the line took.
    taken: Vec<Cell>,
    armies: [Army; 2],
    worths: &'static [[i16; 256]],
}

impl Line {
    pub fn new(board: &Board) -> Self {
        let (diagram, trail) = (board.now.diagram.clone(), board.trail.clone());
        let mut line = Self {
            diagram,
            trail,
            edition: board.edition,
            taken: Vec::new(),
            armies: Default::default(),
            worths: &WORTHS,
        };
        Square::all().for_each(|square| line.count(line.diagram.at(square), square, 1));
        line
    }

    fn now(&self) -> Visit {
        self.trail[self.trail.len() - 1]
    }

    fn worth(&self, cell: Cell, square: Square) -> i32 {
        self.worths[usize::from(cell.0)][square.index()].into()
    }

    fn count(&mut self, cell: Cell, square: Square, sign: i32) {
        if let Some(kind) = cell.kind() {
            let worth = self.worth(cell, square);
            let army = &mut self.armies[cell.side().index()];
            army.worth += sign * worth;
            army.counts[kind as usize] += sign;
        }
    }

    /// Books a move that stands on the board, or with a `sign` of -1 strikes it out.
    fn book(&mut self, Move { from, to }: Move, taken: Cell, sign: i32) {
        let piece = self.diagram.at(to);
        self.armies[piece.side().index()].worth += sign * (self.worth(piece, to) - self.worth(piece, from));
        self.count(taken, to, -sign);
    }

    /// Captures go first, the richest by the cheapest piece; other moves by what they gain in place.
    fn promise(&self, Move { from, to }: Move) -> i32 {
        let (piece, victim) = (self.diagram.at(from), self.diagram.at(to));
        if victim == Cell::EMPTY {
            self.worth(piece, to) - self.worth(piece, from)
        } else {
            2 * KILLER + 16 * self.worth(victim, to) - self.worth(piece, from)
        }
    }

    /// How tightly `side` has closed in on the other general. It leads to mates beyond the search's depth.
    fn siege(&self, side: Side) -> i32 {
        let (own, target) = (self.diagram.general(side), self.diagram.general(rival(side)));
        let nearness = |(square, owner, kind): (Square, Side, Kind)| {
            let (files, ranks) = square.distance(target);
            match kind {
                _ if owner != side => 0,
                Kind::Horse | Kind::Soldier => 4 * (14 - i32::from((files + ranks).max(2))),
                Kind::Chariot | Kind::Cannon => 3 * (5 - i32::from(files)),
                _ => 0,
            }
        };
        let cornered = i32::from(target.file().abs_diff(4) + target.rank_for(rival(side)));
        self.diagram.pieces().map(nearness).sum::<i32>()
            + 15 * cornered
            + if own.file() == 4 { 15 } else { 0 }
    }
}

impl Tree for Line {
    type Move = Move;

    const MARGIN: i32 = 60;
    const NODES_PER_POLL: u32 = 2000;
    const TABLE_BITS: u32 = 17;

    fn key(&self) -> u64 {
        self.diagram.key()
    }

    fn verdict(&self) -> Option<i32> {
        let imagined = self.trail.len() - self.taken.len();
        match trail::repetition(&self.trail, &self.diagram, imagined, self.edition) {
            Some(Repetition::Foul { loser, .. }) if loser == self.diagram.turn() => Some(-WIN),
            Some(Repetition::Foul { .. }) => Some(WIN),
            Some(Repetition::Claimable | Repetition::Draw) => Some(0),
            None if self.now().quiet < QUIET_LIMIT => None,
            None => Some(if self.diagram.move_count() == 0 { -WIN } else { 0 }),
        }
    }

    fn evaluate(&self) -> i32 {
        let [red, black] = &self.armies;
        let lead = red.against(black) - black.against(red);
        let (leader, ahead, behind) = if lead > 0 { (RED, red, black) } else { (BLACK, black, red) };
        let mut lead = lead.abs();
        if ahead.force() + ahead.counts[Kind::Soldier as usize] == 0 {
            lead = 0;
        } else if behind.force() <= 1 && ahead.force() >= behind.force() {
            lead += self.siege(leader) * lead.min(400) / 400;
        }
        // A lead fades as the draw for want of captures nears, which makes the leader press.
        let limit = i32::from(QUIET_LIMIT);
        lead -= lead * (i32::from(self.now().quiet) - limit / 4).max(0) / (2 * limit);
        if leader == self.diagram.turn() { lead } else { -lead }
    }

    fn is_threatened(&self) -> bool {
        self.now().check
    }

    fn candidates(&self, moves: &mut Vec<(Move, i32)>) {
        self.diagram.each_attempt(|attempt| moves.push((attempt, self.promise(attempt))));
    }

    fn forcing(&self, moves: &mut Vec<(Move, i32)>) {
        self.diagram.each_attempt(|attempt| {
            let victim = self.diagram.at(attempt.to);
            // A soldier at home is not worth the nodes.
            if victim != Cell::EMPTY && self.worth(victim, attempt.to) > 100 {
                moves.push((attempt, self.promise(attempt)));
            }
        });
    }

    fn play(&mut self, candidate: Move) -> bool {
        let side = self.diagram.turn();
        let taken = self.diagram.make(candidate);
        if self.diagram.checker(side).is_some() {
            self.diagram.unmake(candidate, taken);
            return false;
        }
        self.book(candidate, taken, 1);
        let quiet = if taken == Cell::EMPTY { self.now().quiet.saturating_add(1) } else { 0 };
        self.trail.push(Visit::new(&self.diagram, Some(candidate), quiet));
        self.taken.push(taken);
        true
    }

    fn undo(&mut self, played: Move) {
        let taken = self.taken.pop().expect("a move was played");
        self.trail.pop();
        self.book(played, taken, -1);
        self.diagram.unmake(played, taken);
    }
}
