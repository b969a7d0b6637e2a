//! Spaces a client's requests so that they stay just under a default server's message limit.

use std::time::Duration;

use tickwire_server::Config;
use tickwire_sim::Timestamp;

/// Leaves room for the client's pings.
const SHARE_OF_LIMIT: f64 = 0.95;
/// A fleet visits each client more often than this, so a client that is further behind has to send in bulk.
const OVERDUE: Duration = Duration::from_millis(100);
/// Time that is lost beyond this is not made up.
const MAX_ARREARS: Duration = Duration::from_millis(200);

pub struct Pace {
    gap: Duration,
    due: Timestamp,
}

impl Pace {
    pub fn new(now: Timestamp) -> Self {
        let limit = f64::from(Config::default().limits.messages_per_second.get());
        Self { gap: Duration::from_secs_f64(1.0 / (SHARE_OF_LIMIT * limit)), due: now }
    }

    /// Whether one request may be sent now. If so, it is counted.
    pub fn take_one(&mut self, now: Timestamp) -> bool {
        if now < self.due {
            return false;
        }
        let lost = (now - self.due).saturating_sub(MAX_ARREARS);
        self.due = self.due + lost + self.gap;
        true
    }

    /// How many requests to send now. One at a time costs the server most, since each then has a step and a
    /// flush of its own. More are sent only to keep up the rate when the answers are slow.
    pub fn take_due(&mut self, now: Timestamp) -> usize {
        let mut count = usize::from(self.take_one(now));
        while now >= self.due + OVERDUE && self.take_one(now) {
            count += 1;
        }
        count
    }
}
