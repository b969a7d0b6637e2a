//! A race with a die, secrets, an option and up to four sides, for what the real games do not reach.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tickwire_board::{Ending, Engine, Position, Side};
use tickwire_sim::Rng;

pub type Race = Engine<Track>;

#[derive(Serialize, Deserialize)]
pub struct Options {
    seats: u8,
}

impl Default for Options {
    fn default() -> Self {
        Self { seats: 3 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Move {
    Step,
    /// Goes nowhere, and keeps the turn.
    Rest,
    Roll,
    Rolled(u8),
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Step => f.write_str("step"),
            Self::Rest => f.write_str("rest"),
            Self::Roll => f.write_str("roll"),
            Self::Rolled(pips) => write!(f, "roll {pips}"),
        }
    }
}

impl FromStr for Move {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut all = [Self::Step, Self::Rest, Self::Roll].into_iter().chain((1..=6).map(Self::Rolled));
        all.find(|it| it.to_string().replace(' ', "") == text).ok_or("step, rest or roll".to_owned())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Track {
    /// `None` for a side that has retired.
    places: Vec<Option<u8>>,
    secrets: Vec<u64>,
    turn: Side,
}

impl Track {
    fn pass_turn(&mut self) {
        let mut sides = (0..self.places.len()).cycle().skip(self.turn.index() + 1);
        self.turn = Side(sides.find(|&side| self.places[side].is_some()).unwrap() as u8);
    }
}

impl Position for Track {
    const NAME: &'static str = "race";
    const MAX_PLIES: usize = 100;

    type Options = Options;
    type Move = Move;

    fn sides(options: &Options) -> Result<u8, String> {
        tickwire_sim::check_options([("seats", options.seats.into(), 2.0..=4.0)]).map(|()| options.seats)
    }

    fn start(options: &Options, rng: &mut Rng) -> Self {
        let secrets = (0..options.seats).map(|_| rng.below(1 << 50)).collect();
        Self { places: vec![Some(0); options.seats.into()], secrets, turn: Side(0) }
    }

    fn side_name(&self, side: Side) -> &'static str {
        ["red", "green", "blue", "yellow"][side.index()]
    }

    fn turn(&self) -> Side {
        self.turn
    }

    fn moves(&self, moves: &mut Vec<Move>) {
        if self.ending().is_none() {
            moves.extend([Move::Step, Move::Rest, Move::Roll]);
        }
    }

    fn objection(&self, _: Move) -> String {
        "the die decides".to_owned()
    }

    fn reveal(&self, chosen: Move, rng: &mut Rng) -> Option<Move> {
        (chosen == Move::Roll).then(|| Move::Rolled(1 + rng.below(6) as u8))
    }

    fn play(&mut self, played: Move) {
        *self.places[self.turn.index()].as_mut().unwrap() += match played {
            Move::Rest => return,
            Move::Rolled(pips) => pips,
            _ => 1,
        };
        self.pass_turn();
    }

    fn retire(&mut self, side: Side) {
        self.places[side.index()] = None;
        if self.turn == side {
            self.pass_turn();
        }
    }

    fn ending(&self) -> Option<Ending> {
        let home = self.places.iter().position(|&place| place >= Some(20))?;
        Some(Ending::win([Side(home as u8)], "home"))
    }

    fn view(&self, viewer: Option<Side>) -> Value {
        json!({"places": self.places, "secret": viewer.map(|side| self.secrets[side.index()])})
    }
}
