//! Plays a seat with a game's synthetic player.

use std::sync::Arc;

use tickwire_proto::input::PackedInput;
use tickwire_proto::{Entities, Seat, Tick};

use crate::rng::{Rng, Seed};
use crate::rules::Rules;
use crate::state::BotMemory;

/// Runs a game's [`Game::bot`](crate::Game::bot) for one seat, and keeps what that remembers between ticks.
#[derive(Clone, Debug)]
pub struct BotDriver(BotMemory);

impl BotDriver {
    /// A bot whose choices follow from `seed`.
    pub fn new(seed: Seed) -> Self {
        let mut rng = Rng::new(seed);
        let phase = rng.below(1 << 32);
        Self(BotMemory { rng, phase, input: None })
    }

    /// The input, and perhaps a command as JSON, for `tick`. The bot is in seat 0, and sees nothing.
    pub fn play(&mut self, rules: &Rules, tick: Tick) -> (PackedInput, Option<Arc<str>>) {
        self.play_seat(rules, tick, Seat(0), &|| Entities::new(rules.schema()))
    }

    /// The same for a bot that may `look` at what its seat sees.
    pub fn play_seat(
        &mut self,
        rules: &Rules,
        tick: Tick,
        seat: Seat,
        look: &dyn Fn() -> Entities,
    ) -> (PackedInput, Option<Arc<str>>) {
        rules.config().run_bot(rules.schema().input(), &mut self.0, tick, seat, look)
    }
}
