//! What the players count.

use std::time::Duration;

use tickwire_sim::Reason;

use super::histogram::Histogram;

/// Who came and went, over the whole run.
#[derive(Default)]
pub struct Attendance {
    pub joined: usize,
    /// Players that were refused, or lost their connection at least once.
    pub dropped: usize,
    /// Players that have neither joined nor been dropped yet.
    pub dialling: usize,
    pub first_drop: Option<Reason>,
    pub decode_errors: u64,
    pub desyncs: u64,
    /// Whether the updates are views.
    pub turn_based: bool,
}

/// Sums over all players, for one stretch of time.
#[derive(Default)]
pub struct Traffic {
    pub bytes_down: u64,
    pub bytes_up: u64,
    pub updates: u64,
    pub input_latency: Histogram,
    pub interpolation_delay: Histogram,
    /// How long after its time each of the generator's timers fired.
    pub lateness: Histogram,
}

#[derive(Default)]
pub struct Tally {
    pub attendance: Attendance,
    pub traffic: Traffic,
}

/// The measured time.
pub struct Measured {
    pub traffic: Traffic,
    pub elapsed: Duration,
    pub generator_cpu: Duration,
}
