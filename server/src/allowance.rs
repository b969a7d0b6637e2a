//! A token bucket.

use tickwire_proto::Timestamp;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Allowance {
    /// What has been spent and not yet earned back.
    debt: f32,
    at: Timestamp,
}

impl Allowance {
    /// What may be spent now, where `rate` is earned a second and at most `burst` is saved up.
    pub fn left(&mut self, now: Timestamp, rate: f32, burst: f32) -> f32 {
        self.debt = (self.debt - rate * (now - self.at).as_secs_f32()).max(0.0);
        self.at = now;
        burst - self.debt
    }

    pub fn spend(&mut self, amount: f32) {
        self.debt += amount;
    }

    /// Spends one, if there is one left.
    pub fn take(&mut self, now: Timestamp, rate: f32, burst: f32) -> bool {
        let granted = self.left(now, rate, burst) >= 1.0;
        self.spend(f32::from(u8::from(granted)));
        granted
    }
}
