//! Which pieces a move chases, by the World Xiangqi Federation's rules.

use super::diagram::Diagram;
use super::piece::{Cell, Kind, Move, Square};

/// Some of the board's squares.
#[derive(Clone, Copy)]
pub(super) struct Squares(u128);

impl Squares {
    pub const ALL: Self = Self(u128::MAX);

    fn bit(square: Square) -> u128 {
        1 << (square.rank() * 9 + square.file())
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn keep_only(&mut self, others: Self) {
        self.0 &= others.0;
    }

    /// Follows a piece back to where it came from.
    pub fn take_back(&mut self, Move { from, to }: Move) {
        let was_in = self.0 & Self::bit(to) != 0;
        self.0 &= !(Self::bit(from) | Self::bit(to));
        if was_in {
            self.0 |= Self::bit(from);
        }
    }
}

/// The pieces that a move which takes nothing threatens anew. `before` is the diagram in which it is made.
pub(super) fn victims(before: &Diagram, played: Move) -> Squares {
    let old = threats(before);
    let mut after = before.clone();
    after.make(played);
    after.pass();
    let mut victims = Squares(0);
    for Move { from, to } in threats(&after) {
        let origin = if from == played.to { played.from } else { from };
        if !old.contains(&Move { from: origin, to }) {
            victims.0 |= Squares::bit(to);
        }
    }
    victims
}

/// The captures of the side to move that would win something.
fn threats(diagram: &Diagram) -> Vec<Move> {
    let mut threats = Vec::new();
    diagram.each_move(|legal| {
        if diagram.at(legal.to) != Cell::EMPTY && is_threat(diagram, legal) {
            threats.push(legal);
        }
    });
    threats
}

fn is_threat(diagram: &Diagram, capture: Move) -> bool {
    let (attacker, victim) = (diagram.at(capture.from), diagram.at(capture.to));
    let (Some(attacker_kind), Some(victim_kind)) = (attacker.kind(), victim.kind()) else { return false };
    match (attacker_kind, victim_kind) {
        // These two may chase for ever, and a threat to the general is a check.
        (Kind::General | Kind::Soldier, _) | (_, Kind::General) => false,
        (_, Kind::Soldier) if !capture.to.across_river(victim.side()) => false,
        // A protector does not make up for the difference in worth.
        (Kind::Horse | Kind::Cannon | Kind::Advisor | Kind::Elephant, Kind::Chariot) => true,
        (Kind::Advisor | Kind::Elephant, Kind::Horse | Kind::Cannon) => true,
        _ if attacker_kind == victim_kind && can_take_first(diagram, capture) => false,
        _ => !can_take_back(diagram, capture),
    }
}

/// Whether the victim could take its attacker, which makes the attack an offer to exchange.
fn can_take_first(diagram: &Diagram, Move { from, to }: Move) -> bool {
    let mut rivals_turn = diagram.clone();
    rivals_turn.pass();
    let mut found = false;
    rivals_turn.each_move(|legal| found |= legal == Move { from: to, to: from });
    found
}

fn can_take_back(diagram: &Diagram, capture: Move) -> bool {
    let mut after = diagram.clone();
    after.make(capture);
    let mut found = false;
    after.each_move(|legal| found |= legal.to == capture.to);
    found
}
