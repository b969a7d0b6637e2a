//! Quantiles of any number of durations, in bounded memory.

use std::time::Duration;

const BUCKET: Duration = Duration::from_micros(100);
/// The last bucket takes everything from 10 seconds up.
const BUCKETS: usize = 100_000;

#[derive(Default)]
pub struct Histogram {
    counts: Vec<u64>,
    longest: Duration,
}

impl Histogram {
    pub fn record(&mut self, span: Duration) {
        let bucket = (span.as_micros() / BUCKET.as_micros()).min(BUCKETS as u128 - 1) as usize;
        if bucket >= self.counts.len() {
            self.counts.resize(bucket + 1, 0);
        }
        self.counts[bucket] += 1;
        self.longest = self.longest.max(span);
    }

    pub fn longest(&self) -> Duration {
        self.longest
    }

    /// The duration that this share of the samples does not exceed; `None` without samples.
    pub fn quantile(&self, share: f64) -> Option<Duration> {
        let rank = (share * self.counts.iter().sum::<u64>() as f64).ceil() as u64;
        let mut seen = 0;
        let bucket = self.counts.iter().position(|count| {
            seen += count;
            seen >= rank
        })?;
        Some(if bucket + 1 == self.counts.len() { self.longest } else { BUCKET * (bucket as u32 + 1) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quantile_is_never_too_low_and_at_most_a_bucket_too_high() {
        let mut histogram = Histogram::default();
        assert_eq!(histogram.quantile(0.5), None);
        (1..100).for_each(|millis| histogram.record(Duration::from_millis(millis)));
        histogram.record(Duration::from_secs(3600));
        assert_eq!(histogram.quantile(0.5), Some(Duration::from_millis(50) + BUCKET));
        assert_eq!(histogram.quantile(1.0), Some(Duration::from_secs(3600)));
    }
}
