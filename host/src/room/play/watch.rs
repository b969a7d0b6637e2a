//! What a match keeps while an inspector looks at it.

use std::time::Duration;

use tickwire_proto::Timestamp;

use crate::environment::Environment;
use crate::inspection::TickTimes;

/// A match is watched for this long after each look, so that no inspector can leave it paused by vanishing.
const LEASE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(in crate::room) struct Watch {
    until: Timestamp,
    pub is_paused: bool,
    /// Whether a paused match is to step once.
    pub owes_step: bool,
    pub times: TickTimes,
    /// The stopwatch at the end of the last part.
    lap_began: Duration,
}

impl Watch {
    pub fn renew(&mut self, now: Timestamp) {
        self.until = now + LEASE;
    }

    pub fn has_lapsed(&self, now: Timestamp) -> bool {
        now >= self.until
    }

    /// The time since the last call.
    pub(super) fn lap(&mut self, env: &Environment) -> Duration {
        let began = std::mem::replace(&mut self.lap_began, env.stopwatch());
        self.lap_began.saturating_sub(began)
    }
}
