//! Games that cost what their options and commands say.

use std::cell::Cell;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickwire_sim::{Frame, Game, Games, Outcome, Seed, Setup};

thread_local! {
    /// The virtual time, which work moves on.
    pub static CLOCK: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

fn work(micros: u64) {
    CLOCK.set(CLOCK.get() + Duration::from_micros(micros));
}

pub fn games() -> Games {
    Games::new().with::<Burner<true>>().with::<Burner<false>>()
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Options {
    step_micros: u64,
    setup_micros: u64,
    kilobytes: usize,
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    Work(u64),
    /// Sets what every step costs from now on.
    Grow(u64),
    Resign,
}

#[derive(Clone, Serialize, Deserialize)]
struct Burner<const IS_REAL_TIME: bool> {
    step_micros: u64,
    ballast: Vec<u8>,
}

impl<const IS_REAL_TIME: bool> Game for Burner<IS_REAL_TIME> {
    const NAME: &'static str = if IS_REAL_TIME { "arena" } else { "board" };
    type Config = Options;
    type Input = ();
    type Command = Order;
    type Event = ();

    fn setup(options: &Options) -> Result<Setup, String> {
        work(options.setup_micros);
        Ok(if IS_REAL_TIME { Setup::real_time(64, []) } else { Setup::turn_based(1) })
    }

    fn new(options: &Options, _: Seed) -> Self {
        Self { step_micros: options.step_micros, ballast: vec![0; options.kilobytes << 10] }
    }

    fn step(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        work(self.step_micros);
        for issued in frame.commands() {
            match issued.command {
                Order::Work(micros) => work(micros),
                Order::Grow(micros) => self.step_micros = micros,
                Order::Resign => out.finish([], "resigned"),
            }
        }
    }
}
