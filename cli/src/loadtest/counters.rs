//! What the players count.

use std::collections::BTreeMap;
use std::time::Duration;

use hdrhistogram::Histogram;
use tickwire_sim::Reason;

/// Longer samples count as this long.
const LONGEST_SAMPLE: Duration = Duration::from_secs(3600);
/// A quantile is then at most 0.1% too high.
const SIGNIFICANT_DIGITS: u8 = 3;

/// Quantiles of any number of durations, in bounded memory.
pub struct DurationHistogram {
    micros: Histogram<u64>,
}

impl Default for DurationHistogram {
    fn default() -> Self {
        let micros = Histogram::new_with_max(LONGEST_SAMPLE.as_micros() as u64, SIGNIFICANT_DIGITS);
        Self { micros: micros.expect("the bounds are valid constants") }
    }
}

impl DurationHistogram {
    pub fn record(&mut self, sample: Duration) {
        self.micros.saturating_record(sample.as_micros() as u64);
    }

    pub fn longest(&self) -> Duration {
        Duration::from_micros(self.micros.max())
    }

    /// The duration that this share of the samples does not exceed; `None` without samples.
    pub fn quantile(&self, share: f64) -> Option<Duration> {
        if self.micros.is_empty() {
            return None;
        }
        Some(Duration::from_micros(self.micros.value_at_quantile(share)))
    }
}

/// Who came and went, over the whole run.
#[derive(Default)]
pub struct ClientCounts {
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
    pub snapshot_bits: u64,
    pub bits_by_kind: BTreeMap<String, u64>,
    pub input_latency: DurationHistogram,
    pub interpolation_delay: DurationHistogram,
    /// How long after its time each of the generator's timers fired.
    pub lateness: DurationHistogram,
}

#[derive(Default)]
pub struct RunCounters {
    pub clients: ClientCounts,
    pub traffic: Traffic,
}

/// The measured time.
pub struct Measurement {
    pub traffic: Traffic,
    pub elapsed: Duration,
    pub generator_cpu: Duration,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quantile_is_never_too_low_and_at_most_a_thousandth_too_high() {
        let mut histogram = DurationHistogram::default();
        assert_eq!(histogram.quantile(0.5), None);
        for millis in 1..100 {
            histogram.record(Duration::from_millis(millis));
        }
        histogram.record(LONGEST_SAMPLE);
        for (share, exact) in [(0.5, Duration::from_millis(50)), (1.0, LONGEST_SAMPLE)] {
            let quantile = histogram.quantile(share).unwrap();
            assert!((exact..=exact.mul_f64(1.001)).contains(&quantile), "{quantile:?}");
        }
    }
}
