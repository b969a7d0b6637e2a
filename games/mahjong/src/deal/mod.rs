//! One hand of play, from the deal to the settlement. It knows nothing of time.

mod calls;
mod end;
mod player;
mod turn;

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

pub(crate) use self::calls::{Source, Window, meld_for};
pub(crate) use self::end::{HandEnd, Item, Reason, Scored, Win};
pub(crate) use self::player::{Discard, Player};
use crate::moves::Move;
use crate::tile::{EAST, Kind, Kinds, Tile, WHITE};
use crate::variant::Variant;

/// The worth of a riichi stick.
pub(crate) const STICK: i64 = 1000;

/// All four seats in the order of play.
pub(crate) fn seats_from(first: usize) -> impl Iterator<Item = usize> {
    (first..first + 4).map(|seat| seat % 4)
}

/// The other three seats in the order of play.
pub(crate) fn seats_after(seat: usize) -> impl Iterator<Item = usize> {
    seats_from(seat).skip(1)
}

/// Where the match stands.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Round {
    pub first_dealer: usize,
    /// How often the deal has passed on.
    pub rotations: u8,
    pub repeats: u8,
    pub honba: u32,
    pub sticks: u32,
}

impl Round {
    pub fn dealer(&self) -> usize {
        (self.first_dealer + usize::from(self.rotations)) % 4
    }

    pub fn wind(&self) -> Kind {
        EAST + usize::from(self.rotations / 4)
    }

    pub fn seat_wind(&self, seat: usize) -> Kind {
        EAST + (seat + 4 - self.dealer()) % 4
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Phase {
    Turn {
        seat: usize,
        /// The drawn tile replaced a kan or a flower.
        replacement: bool,
        /// What the seat may not discard, after a call.
        barred: Kinds,
    },
    Call(Window),
    End(HandEnd),
}

/// What a seat last did in the open.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Deed {
    Discard,
    Riichi,
    Chi,
    Pon,
    Kan,
    Flower,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Deal {
    pub round: Round,
    pub players: [Player; 4],
    /// Drawn from the front, and replacements from the back.
    pub wall: VecDeque<Tile>,
    /// Pairs of a dora and an ura dora indicator.
    pub indicators: Vec<Tile>,
    /// How many of those pairs count.
    pub turned: u8,
    pub phase: Phase,
    pub last: Option<(usize, Deed, Option<Tile>)>,
}

impl Deal {
    /// Deals from `wall` to players who hold nothing, and begins the dealer's turn.
    pub fn new<V: Variant>(rules: &V, round: Round, players: [Player; 4], mut wall: Vec<Tile>) -> Self {
        let indicators = wall.split_off(wall.len() - V::INDICATORS);
        let phase = Phase::Turn { seat: round.dealer(), replacement: false, barred: Kinds::NONE };
        let mut deal = Self { round, players, wall: wall.into(), indicators, turned: 1, phase, last: None };
        for seat in seats_from(round.dealer()) {
            let player = &mut deal.players[seat];
            for mut tile in deal.wall.drain(..3 * V::SETS + 1).collect::<Vec<_>>() {
                while tile.is_flower() {
                    player.flowers.push(tile);
                    tile = deal.wall.pop_back().expect("a fresh wall has more tiles than flowers");
                }
                player.hand.push(tile);
            }
            player.hand.sort();
        }
        match rules.flower_win(&deal) {
            Some(end) => deal.end(end),
            None => deal.draw(rules, round.dealer(), false),
        }
        deal
    }

    pub fn tiles_left<V: Variant>(&self) -> usize {
        self.wall.len().saturating_sub(V::RESERVE)
    }

    pub fn dora_indicators(&self) -> impl Iterator<Item = Tile> {
        self.indicators.iter().copied().step_by(2).take(self.turned.into())
    }

    pub fn ura_indicators(&self) -> impl Iterator<Item = Tile> {
        self.indicators.iter().copied().skip(1).step_by(2).take(self.turned.into())
    }

    pub fn kans(&self) -> usize {
        self.players.iter().map(Player::kans).sum()
    }

    /// Turns an indicator for each kan so far, but for the last `held_back`.
    fn turn_indicators(&mut self, held_back: usize) {
        self.turned = (1 + self.kans() - held_back) as u8;
    }

    pub fn has_no_melds(&self) -> bool {
        self.players.iter().all(|player| player.melds.is_empty())
    }

    /// Whether the seat has yet to discard, and nobody has called.
    pub fn is_first_turn(&self, seat: usize) -> bool {
        self.players[seat].discards.is_empty() && self.has_no_melds()
    }

    /// The seats from first to last.
    pub fn ranking(&self) -> Vec<usize> {
        let mut seats: Vec<_> = seats_from(self.round.first_dealer).collect();
        seats.sort_by_key(|&seat| (self.players[seat].out, -self.players[seat].score));
        seats
    }

    pub fn legal<V: Variant>(&self, rules: &V, seat: usize) -> Vec<Move> {
        match &self.phase {
            _ if self.players[seat].out => Vec::new(),
            Phase::Turn { seat: mover, barred, .. } if *mover == seat => {
                self.turn_moves(rules, seat, *barred)
            }
            Phase::Call(window) if window.answers[seat].is_none() => window.choices[seat].clone(),
            Phase::End(end) if !end.ready[seat] => vec![Move::Next],
            _ => Vec::new(),
        }
    }

    fn draw<V: Variant>(&mut self, rules: &V, seat: usize, mut replacement: bool) {
        while self.tiles_left::<V>() > 0 {
            let tile = if replacement { self.wall.pop_back() } else { self.wall.pop_front() };
            let Some(flower) = tile.filter(|tile| tile.is_flower()) else {
                self.players[seat].drawn = tile;
                self.phase = Phase::Turn { seat, replacement, barred: Kinds::NONE };
                return;
            };
            self.players[seat].flowers.push(flower);
            self.last = Some((seat, Deed::Flower, tile));
            if let Some(end) = rules.flower_win(self) {
                return self.end(end);
            }
            replacement = true;
        }
        self.end(rules.settle_draw(self));
    }

    fn end(&mut self, end: HandEnd) {
        self.players.iter_mut().zip(end.deltas).for_each(|(player, delta)| player.score += delta);
        if end.takes_sticks {
            self.round.sticks = 0;
        }
        self.phase = Phase::End(end);
    }
}

/// The kind that an indicator makes a dora: the next in its suit, among the winds or among the dragons.
pub(crate) fn dora_of(indicator: Tile) -> Kind {
    let kind = indicator.kind();
    let (first, size) = match kind {
        ..EAST => (kind - kind % 9, 9),
        EAST..WHITE => (EAST, 4),
        _ => (WHITE, 3),
    };
    first + (kind - first + 1) % size
}
