//! Games that are costly or faulty on purpose, and the server that has them.

use std::time::Duration;

use anyhow::Result;
use cpu_time::ThreadTime;
use serde::{Deserialize, Serialize};
use tickwire_sim::{Entities, EntityId, Field, Frame, Game, Games, Kind, Outcome, Seed, Setup};

use crate::server::{Launch, Log, Server};

/// The bundled games and the test games.
pub fn games() -> Games {
    tickwire::bundled_games().with::<Burner>().with::<Hanger>().with::<Ballast>()
}

/// A server of [`games`] with default settings.
pub fn start_server() -> Result<Server> {
    Server::new("", Launch { has_test_games: true, log: Log::Kept, ..Launch::default() })
}

/// A real-time game for one, each of whose steps takes a set CPU time.
#[derive(Clone, Serialize, Deserialize)]
pub struct Burner {
    step_time: Duration,
    /// Published, since a room in which nothing changes sends few snapshots.
    steps: u8,
}

#[derive(Serialize, Deserialize)]
pub struct BurnerConfig {
    pub step_micros: u64,
}

impl Burner {
    /// What a room takes by default.
    pub const CORES: f64 = 0.05;
    const TICKS_PER_SECOND: f64 = 60.0;
}

impl Default for BurnerConfig {
    fn default() -> Self {
        Self { step_micros: (Burner::CORES / Burner::TICKS_PER_SECOND * 1e6) as u64 }
    }
}

impl Game for Burner {
    const NAME: &'static str = "burner";

    type Config = BurnerConfig;
    type Input = ();
    type Command = ();
    type Event = ();

    fn setup(_: &BurnerConfig) -> Result<Setup, String> {
        Ok(Setup::real_time(1, [Kind::new("counter").group([Field::integer("steps", 0..=255)])]))
    }

    fn new(config: &BurnerConfig, _: Seed) -> Self {
        Self { step_time: Duration::from_micros(config.step_micros), steps: 0 }
    }

    fn step(&mut self, _: &Frame<'_, Self>, _: &mut Outcome<'_, Self>) {
        self.steps = self.steps.wrapping_add(1);
        // The thread's own clock stops while it is kept off a core, as real work would.
        let began = ThreadTime::now();
        while began.elapsed() < self.step_time {
            std::hint::spin_loop();
        }
    }

    fn publish(&self, entities: &mut Entities) {
        entities.add("counter", EntityId(0)).with(self.steps);
    }
}

/// A real-time game for one, whose step never returns from a command.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hanger;

#[derive(Serialize, Deserialize)]
pub enum HangerCommand {
    Hang,
}

impl Game for Hanger {
    const NAME: &'static str = "hanger";

    type Config = ();
    type Input = ();
    type Command = HangerCommand;
    type Event = ();

    fn setup(_: &()) -> Result<Setup, String> {
        Ok(Setup::real_time(1, []))
    }

    fn new(_: &(), _: Seed) -> Self {
        Self
    }

    fn step(&mut self, frame: &Frame<'_, Self>, _: &mut Outcome<'_, Self>) {
        if !frame.commands().is_empty() {
            loop {
                std::hint::spin_loop();
            }
        }
    }
}

/// A turn-based game for one, whose state is large in memory and small once compressed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ballast(String);

impl Ballast {
    pub const MEGABYTES: usize = 4;
}

impl Game for Ballast {
    const NAME: &'static str = "ballast";

    type Config = ();
    type Input = ();
    type Command = ();
    type Event = ();

    fn setup(_: &()) -> Result<Setup, String> {
        Ok(Setup::turn_based(1))
    }

    fn new(_: &(), _: Seed) -> Self {
        Self("x".repeat(Self::MEGABYTES * 1_000_000))
    }

    fn step(&mut self, _: &Frame<'_, Self>, _: &mut Outcome<'_, Self>) {}
}
