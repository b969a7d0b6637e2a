//! A real-time game for two that does as it is told.

use serde::{Deserialize, Serialize};
use tickwire_client_core::{Client, Event, Join};
use tickwire_sim::{Audience, Frame, Game, Games, Outcome, Seed, Setup};

use crate::harness::Harness;

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Emits the number to everyone.
    Say(u32),
    /// Emits a text of this many bytes to everyone.
    Shout(usize),
    Panic,
}

/// The parameters make other builds of the same game.
#[derive(Clone, Serialize, Deserialize)]
pub struct Parrot<const VERSION: u32 = 1, const SEATS: u16 = 2>;

impl<const VERSION: u32, const SEATS: u16> Game for Parrot<VERSION, SEATS> {
    const NAME: &'static str = "parrot";
    const RULES_VERSION: u32 = VERSION;

    type Config = ();
    type Input = ();
    type Command = Order;
    type Event = String;

    fn setup(_: &()) -> Result<Setup, String> {
        Ok(Setup::real_time(SEATS, []))
    }

    fn new(_: &(), _: Seed) -> Self {
        Self
    }

    fn step(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        for issued in frame.commands() {
            match issued.command {
                Order::Say(number) => out.emit(Audience::Everyone, &number.to_string()),
                Order::Shout(bytes) => out.emit(Audience::Everyone, &"a".repeat(bytes)),
                Order::Panic => panic!("ordered to panic"),
            }
        }
    }
}

pub fn games() -> Games {
    Games::new().with::<Parrot>()
}

pub fn join(name: &str, room: &str) -> Join {
    Join::new(<Parrot>::NAME, name).in_room(room)
}

pub fn player(name: &str, room: &str) -> Client {
    Client::new(join(name, room))
}

/// What a client has heard the game emit.
pub fn heard(harness: &Harness, client: usize) -> Vec<String> {
    let text = |event: &Event| if let Event::Game(event) = event { event.parse().ok() } else { None };
    harness.events(client).iter().filter_map(text).collect()
}
