//! Two ways to smooth what is measured.

use std::time::Duration;

use tickwire_proto::Timestamp;

/// Long enough to take in a room's checkpoints.
const RATE_WINDOW: Duration = Duration::from_secs(2);

/// An exponentially weighted moving average of an amount per second.
#[derive(Clone, Copy, Default)]
pub(crate) struct MovingRate {
    per_second: f32,
    updated_at: Timestamp,
}

impl MovingRate {
    pub fn add(&mut self, now: Timestamp, amount: f32) {
        self.per_second = self.per_second(now) + amount / RATE_WINDOW.as_secs_f32();
        self.updated_at = now;
    }

    pub fn per_second(&self, now: Timestamp) -> f32 {
        self.per_second * (-(now - self.updated_at).div_duration_f32(RATE_WINDOW)).exp()
    }
}

/// The median of the last three samples. It follows a lasting change after two, and ignores a single stall.
#[derive(Clone, Copy, Default)]
pub(crate) struct RunningMedian {
    samples: [f32; 3],
    count: u8,
}

impl RunningMedian {
    pub fn push(&mut self, sample: f32) {
        self.samples.rotate_left(1);
        self.samples[2] = sample;
        self.count = self.count.saturating_add(1);
    }

    /// It is 0 until [`Self::is_known`].
    pub fn get(&self) -> f32 {
        let mut sorted = self.samples;
        sorted.sort_unstable_by(f32::total_cmp);
        sorted[1]
    }

    pub fn is_known(&self) -> bool {
        self.count >= 2
    }
}
