//! What a client's requests have cost, against what it may spend.
//!
//! A limit on messages cannot tell a chat line from an undo that replays a whole game. So each request is paid
//! for afterwards, by what it really took, out of two token buckets: the shard's time, and bytes of match files.

use std::ops::{Add, Sub};
use std::time::Duration;

use tickwire_proto::Timestamp;

use crate::token_bucket::TokenBucket;

/// One request is charged at most this much. More is the game's doing, or a stall of the machine.
const MAX_CHARGE: Charge = Charge { time: Duration::from_millis(150), bytes: 64 << 10 };

/// What a client has made a room spend.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Charge {
    pub time: Duration,
    pub bytes: u64,
}

impl Add for Charge {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { time: self.time + other.time, bytes: self.bytes + other.bytes }
    }
}

impl Sub for Charge {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self { time: self.time - earlier.time, bytes: self.bytes - earlier.bytes }
    }
}

/// The rates at which an account fills, and what it holds when it is full.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub cores: f32,
    pub burst_seconds: f32,
    pub bytes_per_second: f32,
    pub burst_bytes: f32,
}

#[derive(Default)]
pub(crate) struct Account {
    seconds: TokenBucket,
    bytes: TokenBucket,
}

impl Account {
    pub fn charge(&mut self, now: Timestamp, budget: Budget, charge: Charge) {
        self.refill(now, budget);
        self.seconds.spend(charge.time.min(MAX_CHARGE.time).as_secs_f32());
        self.bytes.spend(charge.bytes.min(MAX_CHARGE.bytes) as f32);
    }

    /// How long it takes to pay off its debt; zero if it has none.
    pub fn time_in_debt(&mut self, now: Timestamp, budget: Budget) -> Duration {
        let (seconds, bytes) = self.refill(now, budget);
        Duration::from_secs_f32((-seconds / budget.cores).max(-bytes / budget.bytes_per_second).max(0.0))
    }

    /// Whether it is as good as new.
    pub fn is_full(&mut self, now: Timestamp, budget: Budget) -> bool {
        self.refill(now, budget) == (budget.burst_seconds, budget.burst_bytes)
    }

    /// Returns the seconds and the bytes that it has left.
    fn refill(&mut self, now: Timestamp, budget: Budget) -> (f32, f32) {
        let seconds = self.seconds.left(now, budget.cores, budget.burst_seconds);
        let bytes = self.bytes.left(now, budget.bytes_per_second, budget.burst_bytes);
        (seconds, bytes)
    }
}
