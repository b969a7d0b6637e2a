//! What a client knows of its link's health.
//!
//! After a loss or late inputs, the clocks leave room for more. While nothing is amiss the link is *clean*, and
//! both sides send only what they must. Any doubt ends that at once.

use std::time::Duration;

use tickwire_proto::datagram::{Ack, Header};
use tickwire_sim::Timestamp;

#[derive(Default)]
pub(super) struct LinkMonitor {
    /// The recent share of the server's datagrams that were lost.
    loss: f32,
    /// Datagrams before the first that arrived may have overtaken the start of the match, and are not lost.
    first_seq: u64,
    lossy_until: Timestamp,
    /// When the last burst of late inputs began.
    late_at: Option<Timestamp>,
    late_until: Timestamp,
    doubted_until: Timestamp,
    heard_at: Timestamp,
}

impl LinkMonitor {
    /// For how long a loss, or a second burst of late inputs, makes the clocks leave room.
    const CAUTION: Duration = Duration::from_secs(10);
    /// For how long anything less keeps the link from being clean. The clocks get enough samples in this time.
    const DOUBT: Duration = Duration::from_secs(1);
    /// Even a room with nothing to say is never silent for this long.
    const SILENCE: Duration = Duration::from_millis(300);
    /// Late inputs this close together are one burst.
    const BURST: Duration = Duration::from_millis(500);
    /// A datagram counts as lost, and not as overtaken, once this many later ones have come.
    const REORDERING: u64 = 4;
    /// How many datagrams before the latest an ack knows of.
    const ACK_DEPTH: u64 = 32;
    /// The loss is a moving average over about this many datagrams.
    const AVERAGED_OVER: f32 = 128.0;
    /// From these shares on, two and three packets in a row are lost too often to ignore.
    const HEAVY_LOSS: f32 = 0.09;
    const SEVERE_LOSS: f32 = 0.16;

    pub fn observe(&mut self, now: Timestamp, header: &Header, before: Option<Ack>, after: Ack) {
        self.heard_at = now;
        match before {
            None => self.first_seq = header.seq,
            Some(before) if header.seq != before.latest + 1 => self.doubt(now),
            Some(_) => {}
        }
        let first_undecided = |ack: Ack| (ack.latest + 1).saturating_sub(Self::REORDERING);
        let oldest_known = after.latest.saturating_sub(Self::ACK_DEPTH).max(self.first_seq);
        let first = before.map_or(0, first_undecided).max(oldest_known);
        for seq in first..first_undecided(after) {
            let is_lost = !after.covers(seq);
            let sample = if is_lost { 1.0 } else { 0.0 };
            self.loss += (sample - self.loss) / Self::AVERAGED_OVER;
            if is_lost {
                self.lossy_until = now + Self::CAUTION;
            }
        }
        if header.input_was_late {
            self.note_late_input(now);
        }
    }

    fn note_late_input(&mut self, now: Timestamp) {
        self.doubt(now);
        if let Some(last_burst) = self.late_at {
            if now - last_burst <= Self::BURST {
                return;
            }
            if now - last_burst < Self::CAUTION {
                self.late_until = now + Self::CAUTION;
            }
        }
        self.late_at = Some(now);
    }

    /// Something has come out of its time, or not at all.
    pub fn doubt(&mut self, now: Timestamp) {
        self.doubted_until = now + Self::DOUBT;
    }

    pub fn loss(&self) -> f32 {
        self.loss
    }

    pub fn is_lossy(&self, now: Timestamp) -> bool {
        now < self.lossy_until
    }

    pub fn is_clean(&self, now: Timestamp) -> bool {
        now >= self.doubted_until && now - self.heard_at < Self::SILENCE && self.spare_packets(now) == 0.0
    }

    /// How many input packets in a row may be lost without an input being late.
    pub fn spare_packets(&self, now: Timestamp) -> f64 {
        match self.loss {
            Self::SEVERE_LOSS.. => 3.0,
            Self::HEAVY_LOSS.. => 2.0,
            _ if self.is_lossy(now) || now < self.late_until => 1.0,
            _ => 0.0,
        }
    }
}
