//! Synthetic players.

use std::sync::Arc;

use tickwire_proto::input::PackedInput;

use crate::{Game, Rng, Rules, Seed, Tick};

/// One tick of a synthetic player. It sees no state, so it runs the same in a client and a server.
#[non_exhaustive]
pub struct Bot<'a, G: Game> {
    /// The tick being played.
    pub tick: Tick,
    /// The room's config.
    pub config: &'a G::Config,
    /// The bot's own randomness.
    pub rng: &'a mut Rng,
    /// A number drawn once for this bot, to keep bots out of step with each other.
    pub phase: u64,
    /// The held input, as the last tick left it.
    pub input: G::Input,
    /// Set it to give a command.
    pub command: Option<G::Command>,
}

/// Runs a game's [`Game::bot`] for one seat.
#[derive(Clone, Debug)]
pub struct Pilot {
    pub(crate) rng: Rng,
    pub(crate) phase: u64,
    pub(crate) input: Option<PackedInput>,
}

impl Pilot {
    /// A pilot whose choices follow from `seed`.
    pub fn new(seed: Seed) -> Self {
        let mut rng = Rng::new(seed);
        Self { phase: rng.below(1 << 32), rng, input: None }
    }

    /// The input, and perhaps a command as JSON, for `tick`.
    pub fn play(&mut self, rules: &Rules, tick: Tick) -> (PackedInput, Option<Arc<str>>) {
        let (input, command) = rules.config().play(rules.schema().input(), self, tick);
        self.input = Some(input);
        (input, command)
    }
}
