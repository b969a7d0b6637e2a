//! How a hand is won, and what its end comes to.

use serde::{Deserialize, Serialize};

use super::{Deal, Source};
use crate::shape::{Finished, with};
use crate::tile::Tile;

/// A claim to a win.
#[derive(Clone, Copy)]
pub(crate) struct Win {
    pub seat: usize,
    pub tile: Tile,
    /// Whose tile it is, and where it lies; `None` for a self-draw.
    pub from: Option<(usize, Source)>,
    /// A self-draw that replaced a kan or a flower.
    pub replacement: bool,
}

impl Win {
    pub fn payer(&self) -> Option<usize> {
        self.from.map(|(seat, _)| seat)
    }

    pub fn source(&self) -> Option<Source> {
        self.from.map(|(_, source)| source)
    }

    pub fn reason(&self) -> Reason {
        if self.from.is_some() { Reason::Ron } else { Reason::Tsumo }
    }

    pub fn hand<'a>(&self, deal: &'a Deal) -> Finished<'a> {
        let player = &deal.players[self.seat];
        Finished {
            concealed: with(&player.hand_counts(), self.tile.kind()),
            melds: &player.melds,
            tile: self.tile.kind(),
            self_drawn: self.from.is_none(),
            seat_wind: deal.round.seat_wind(self.seat),
            round_wind: deal.round.wind(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reason {
    Tsumo,
    Ron,
    Flowers,
    Exhaustive,
    NagashiMangan,
    NineTerminals,
    FourWinds,
    FourRiichi,
    FourKans,
    TripleRon,
}

/// One winner's score breakdown.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Scored {
    pub seat: usize,
    pub from: Option<usize>,
    pub tile: Option<Tile>,
    pub liable: Option<usize>,
    pub patterns: Vec<(String, u32)>,
    pub fu: Option<u32>,
    pub limit: Option<String>,
    pub points: i64,
}

/// A line of a winner's score sheet: each of `payers` seats pays `count` times `each`.
pub(crate) struct Item {
    pub name: &'static str,
    pub count: i64,
    pub each: i64,
    pub payers: i64,
}

impl Item {
    /// An item that is paid as one sum.
    pub fn once(name: &'static str, count: i64, each: i64) -> Self {
        Self { name, count, each, payers: 1 }
    }

    pub fn points(&self) -> i64 {
        self.count * self.each * self.payers
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct HandEnd {
    pub reason: Reason,
    pub wins: Vec<Scored>,
    /// By seat, whether its concealed tiles are shown.
    pub shown: [bool; 4],
    pub ura_indicators: Vec<Tile>,
    pub deltas: [i64; 4],
    /// `deltas` include the sticks on the table.
    pub takes_sticks: bool,
    pub dealer_stays: bool,
    /// The counters of the next hand.
    pub honba: u32,
    pub ready: [bool; 4],
}

impl HandEnd {
    /// An end at which nothing is shown or paid, and the dealer stays.
    pub fn new(reason: Reason) -> Self {
        Self {
            reason,
            wins: Vec::new(),
            shown: [false; 4],
            ura_indicators: Vec::new(),
            deltas: [0; 4],
            takes_sticks: false,
            dealer_stays: true,
            honba: 0,
            ready: [false; 4],
        }
    }

    /// A draw, which adds a counter.
    pub fn with_counter(reason: Reason, deal: &Deal) -> Self {
        Self { honba: deal.round.honba + 1, ..Self::new(reason) }
    }

    /// Moves points from one seat to another, and returns them.
    pub fn pay(&mut self, from: usize, to: usize, points: i64) -> i64 {
        self.deltas[from] -= points;
        self.deltas[to] += points;
        points
    }
}
