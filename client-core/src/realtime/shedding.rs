//! On a device that is too slow for its predicted sets, leaves the farthest bodies out before frames are dropped.

use std::time::Duration;

/// A steady clock that goes on while the client works.
pub(crate) type Stopwatch = fn() -> Duration;

/// Half of a frame at 60 a second.
const MAX_REPLAY: Duration = Duration::from_millis(8);
/// With fewer than these, even a single crate would be predicted badly.
const MIN_BODIES: usize = 8;
/// One slow replay may only mean that the thread was kept off its core.
const SLOW_REPLAYS: u32 = 2;

#[derive(Default)]
pub(super) struct Shedding {
    /// The most bodies beside the player's own; `None` for all that the server sends.
    pub max_bodies: Option<usize>,
    slow_in_a_row: u32,
}

impl Shedding {
    /// `offered` is the number of others' bodies that the set had, before any were left out.
    pub fn note_replay(&mut self, time: Duration, offered: usize) {
        let used = offered.min(self.max_bodies.unwrap_or(usize::MAX));
        self.slow_in_a_row = if time > MAX_REPLAY { self.slow_in_a_row + 1 } else { 0 };
        if self.slow_in_a_row >= SLOW_REPLAYS {
            self.max_bodies = Some(MIN_BODIES.max(used * 3 / 4));
        } else if time < MAX_REPLAY * 2 / 3 {
            self.max_bodies = self.max_bodies.map(|max| max + 1).filter(|&max| max < offered);
        }
    }
}
