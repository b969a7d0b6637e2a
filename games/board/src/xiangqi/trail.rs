//! The positions that a game has been through, and the rules on repeating them.

use super::chase::{self, Squares};
use super::diagram::Diagram;
use super::piece::{Cell, Move, rival};
use crate::Side;

/// The plies without a capture that draw a game.
pub(super) const QUIET_LIMIT: u16 = 120;
/// A position that comes up so often is judged: a side that forced it loses, and otherwise either may claim a draw.
const JUDGED_AT: usize = 3;
/// A position that comes up so often draws, whether or not anyone claims.
const DRAWN_AT: usize = 5;

/// The rules version by which a game's repetitions are judged. A game keeps the one that it began under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Edition {
    /// Chasing is allowed, and the third time draws at once.
    First,
    Second,
}

/// A position that has come up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Visit {
    key: u64,
    /// The move that led to it; `None` for a game's first.
    played: Option<Move>,
    /// Whether that move gave check.
    pub check: bool,
    /// The plies since the last capture, before which nothing can have been the same.
    pub quiet: u16,
}

impl Visit {
    pub fn new(diagram: &Diagram, played: Option<Move>, quiet: u16) -> Self {
        Self { key: diagram.key(), played, check: diagram.in_check(), quiet }
    }
}

/// What a repetition means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repetition {
    /// Either side may claim a draw.
    Claimable,
    Draw,
    /// One side has checked, or chased one piece, with every move.
    Foul {
        loser: Side,
        reason: &'static str,
    },
}

/// Judges the trail's last position, `now`, if that has come up often enough. From the index `imagined` on a
/// second time is enough, since what a search can repeat once it can repeat again.
pub(super) fn repetition(
    trail: &[Visit],
    now: &Diagram,
    imagined: usize,
    edition: Edition,
) -> Option<Repetition> {
    let last = trail.len().checked_sub(1)?;
    let reach = last.min(trail[last].quiet.into());
    let earlier = (2..=reach).step_by(2).map(|back| last - back);
    let mut same = earlier.filter(|&index| trail[index].key == trail[last].key).zip(2..);
    let (start, times) = same.find(|&(index, times)| times == JUDGED_AT || index >= imagined)?;
    let cycle = &trail[start + 1..];

    let foul = |offenders: [bool; 2], reason| match offenders {
        [true, false] => Some(Repetition::Foul { loser: rival(now.turn()), reason }),
        [false, true] => Some(Repetition::Foul { loser: now.turn(), reason }),
        _ => None,
    };
    let checkers = checkers(cycle);
    if edition == Edition::First {
        return foul(checkers, "perpetual_check").or(Some(Repetition::Draw));
    }
    let foul = if checkers.contains(&true) {
        foul(checkers, "perpetual_check")
    } else {
        foul(chasers(cycle, now), "perpetual_chase")
    };
    let is_drawn = times + same.count() >= DRAWN_AT;
    foul.or(Some(if is_drawn { Repetition::Draw } else { Repetition::Claimable }))
}

/// Whether the side that moved last has checked with every move, and whether the other has.
fn checkers(cycle: &[Visit]) -> [bool; 2] {
    [0, 1].map(|skipped| cycle.iter().rev().skip(skipped).step_by(2).all(|visit| visit.check))
}

/// Whether the side that moved last has chased one and the same piece with every move, and whether the other has.
fn chasers(cycle: &[Visit], now: &Diagram) -> [bool; 2] {
    let mut diagram = now.clone();
    let mut victims = [Squares::ALL; 2];
    for (back, played) in cycle.iter().rev().filter_map(|visit| visit.played).enumerate() {
        let (mover, other) = (back % 2, 1 - back % 2);
        diagram.unmake(played, Cell::EMPTY);
        if !victims[mover].is_empty() {
            victims[mover].keep_only(chase::victims(&diagram, played));
        }
        victims[other].take_back(played);
    }
    victims.map(|victims| !victims.is_empty())
}
