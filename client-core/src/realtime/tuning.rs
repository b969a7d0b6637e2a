//! The choices that a game and its transport make about real-time play.

use std::sync::Arc;

use tickwire_proto::input::PackedInput;
use tickwire_sim::{Entity, Schema};

use super::shedding::Stopwatch;

/// In either sync mode, a client predicts at most this many seconds past what the server has told it.
pub(super) const MAX_PREDICTION_SECONDS: u64 = 2;

/// Moves one of a seat's own entities on by a tick.
pub(super) type Predictor = Arc<dyn Fn(&mut Entity, &Schema, PackedInput) + Send + Sync>;

pub(crate) struct Tuning {
    /// False for a headless client, which neither predicts nor interpolates.
    pub draws: bool,
    /// Input packets a second.
    pub input_rate: u16,
    /// In ticks.
    pub input_delay: u16,
    /// For a client without the game's rules.
    pub predictor: Option<Predictor>,
    /// Whether an input packet waits for the server's next datagram, so that the transport's
    /// acknowledgement of that leaves in the same UDP packet.
    pub replies: bool,
    /// Without one, no bodies are shed.
    pub stopwatch: Option<Stopwatch>,
}

impl Tuning {
    /// Heartbeats leave at this rate anyway.
    pub const MIN_INPUT_RATE: u16 = 10;
}

impl Default for Tuning {
    fn default() -> Self {
        Self { draws: true, input_rate: 30, input_delay: 0, predictor: None, replies: false, stopwatch: None }
    }
}
