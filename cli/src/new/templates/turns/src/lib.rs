//! Two players take sticks from a heap in turn. Whoever takes the last one wins.

use serde::{Deserialize, Serialize};
use tickwire_sim::prelude::*;
use tickwire_sim::{Code, Decision, Games};

// Change this while `tickwire dev` runs, and the match goes on with it.
const MOST_AT_ONCE: u8 = 3;

const STICKS: u8 = 21;

/// The whole state of a match.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sticks {
    left: u8,
    /// The seats in the order in which they were taken. The first is to move.
    queue: Vec<Seat>,
}

/// All that one seat may know.
#[derive(Serialize, Deserialize)]
pub struct TableView {
    left: u8,
    to_move: Option<Seat>,
    /// The commands that it may give now. Tests, load tests and the inspector pick from these.
    legal: Vec<String>,
}

impl Game for Sticks {
    const NAME: &'static str = "my-game";

    type Config = ();
    type Input = ();
    /// How many sticks to take.
    type Command = String;
    type Event = ();

    fn setup(_: &()) -> Result<Setup, String> {
        Ok(Setup::turn_based(2).players_to_start(2).with_computer())
    }

    fn new(_: &(), _: Seed) -> Self {
        Self {
            left: STICKS,
            queue: Vec::new(),
        }
    }

    /// It runs whenever something arrives.
    fn step(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        for (seat, newcomer) in frame.seat_changes() {
            self.queue.retain(|&seated| seated != seat);
            if self.left < STICKS {
                return out.finish(self.queue.clone(), "left");
            }
            self.queue.extend(newcomer.map(|_| seat));
        }
        for issued in frame.commands() {
            let choices = self.choices(issued.seat);
            let count = issued.command.parse().ok();
            let Some(count) = count.filter(|count| choices.contains(count)) else {
                let why = format!("you may take one of {choices:?} now");
                out.refuse(issued, Code::BAD_COMMAND.because(why));
                continue;
            };
            self.left -= count;
            self.queue.rotate_left(1);
            if self.left == 0 {
                out.finish(issued.seat, "last_stick");
            }
        }
    }

    fn view(&self, viewer: Option<Seat>) -> serde_json::Value {
        serde_json::json!(TableView {
            left: self.left,
            to_move: self.to_move(),
            legal: self.choices(viewer).iter().map(u8::to_string).collect(),
        })
    }

    /// The computer player. It thinks on a thread of its own, with only what it is given here.
    fn decision(&self, seat: Seat) -> Option<Decision<String>> {
        let (left, choices) = (self.left, self.choices(Some(seat)));
        if choices.is_empty() {
            return None;
        }
        Some(Decision::new(left, move |thinker| {
            let wins = |count| (left - count) % (MOST_AT_ONCE + 1) == 0;
            let score = |&count: &u8| (count, i32::from(wins(count)));
            let scored: Vec<_> = choices.iter().map(score).collect();
            thinker.pick(&scored, 1).unwrap_or(1).to_string()
        }))
    }
}

impl Sticks {
    fn to_move(&self) -> Option<Seat> {
        (self.queue.len() == 2 && self.left > 0).then(|| self.queue[0])
    }

    fn choices(&self, seat: Option<Seat>) -> Vec<u8> {
        if seat.is_none() || seat != self.to_move() {
            return Vec::new();
        }
        (1..=MOST_AT_ONCE.min(self.left)).collect()
    }
}

/// What the server runs.
pub fn games() -> Games {
    let games = Games::new().with::<Sticks>();
    // For the page's types.
    #[cfg(not(target_arch = "wasm32"))]
    let games = games.describe_view::<Sticks, TableView>();
    games
}

// Built to wasm, this crate is a browser's client.
tickwire_web::export_games!(Sticks);
