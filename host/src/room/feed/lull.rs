//! Which snapshots a client does without, while they have nothing to say.

use tickwire_proto::datagram::CLEAN_LINK_PAUSE;
use tickwire_proto::snapshot::Cadence;
use tickwire_proto::{Tick, TickRate};

use super::downlink::MIN_DATAGRAMS;

pub(super) struct Lull {
    /// A snapshot is sent once this many ticks have passed, so that the next is not too late. 0 if snapshots are so
    /// rare that the client's clock needs every one.
    max_ticks: u64,
    sent: Tick,
    /// Whether the last snapshot had news. One more then follows it, from which a client learns at once of its loss.
    follows_news: bool,
}

impl Lull {
    pub fn new(tick_rate: TickRate, snapshots: Cadence) -> Self {
        let pause = tick_rate.ticks_in(CLEAN_LINK_PAUSE);
        let max_ticks = match snapshots.per_second() {
            MIN_DATAGRAMS.. => (pause + 1).saturating_sub(snapshots.longest_gap().into()),
            _ => 0,
        };
        Self { max_ticks, sent: Tick(0), follows_news: true }
    }

    /// Whether the snapshot of `tick` is left out.
    pub fn skips(&mut self, tick: Tick, has_news: bool) -> bool {
        let follows_news = std::mem::replace(&mut self.follows_news, has_news);
        let is_skipped = !has_news && !follows_news && tick.since(self.sent) < self.max_ticks;
        if !is_skipped {
            self.sent = tick;
        }
        is_skipped
    }
}
