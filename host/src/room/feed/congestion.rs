//! Congestion control for one client's datagrams, judged from its acks.
//!
//! Loss alone says nothing about a full link, least of all on Wi-Fi, but a rising round trip does. So this
//! controller goes by delay, as TCP Vegas and LEDBAT (RFC 6817) do. When a queue shows, it cuts its rate to
//! below the rate of delivery, which it samples as BBR does. While none shows, the rate grows. A token bucket
//! paces the datagrams. Sending also pauses while acks are overdue, which keeps a queue short before any ack
//! can tell of it.

use std::collections::VecDeque;
use std::time::Duration;

use tickwire_proto::Timestamp;
use tickwire_proto::datagram::{Ack, CLEAN_LINK_PAUSE, MAX_DATAGRAM};

use crate::metrics::HostMetrics;
use crate::token_bucket::TokenBucket;

/// What QUIC, UDP and IP add to a datagram.
const OVERHEAD: usize = 60;
/// A snapshot is not worth its overhead with fewer bytes than this.
const MIN_USEFUL: f32 = 200.0;
/// In bytes a second.
const MIN_RATE: f32 = 1000.0;
/// The most datagrams in one snapshot.
const BURST: usize = 4;
/// A round trip this far above the best one is a queue.
const QUEUE_DELAY: Duration = Duration::from_millis(70);
/// The share of the delivery rate that is left after a cut, so that the queue drains.
const DECREASE: f32 = 0.75;
/// How fast the rate grows on a clear link, in multiples of itself a second.
const GROWTH: f32 = 3.0;
/// A longer pause between two acks earns no more growth than this one.
const MAX_GROWTH_STEP: Duration = Duration::from_millis(250);
/// The round trip that is assumed before the first ack.
const INITIAL_RTT: Duration = Duration::from_millis(500);
/// A client acknowledges at least ten times a second.
const ACK_PATIENCE: Duration = Duration::from_millis(180);
/// On a clean link they are rarer, and one may be lost.
const CLEAN_ACK_PATIENCE: Duration = Duration::from_millis(2 * CLEAN_LINK_PAUSE.as_millis() as u64 + 50);
/// While acks are overdue, one datagram this often finds out when the link is back.
const PROBE: Duration = Duration::from_millis(250);
/// The most datagrams that wait for their ack, for each 30 that are sent in a second.
const MAX_TRACKED: usize = 128;
/// A datagram counts as lost once this many later ones were acknowledged.
const REORDERING: u64 = 6;
/// One round trip in this many goes into the metrics.
const RTT_SAMPLING: u64 = 32;

/// The share of datagrams that are lost, as a moving average.
struct LossRate {
    average: f32,
    samples: u32,
    is_high: bool,
}

impl LossRate {
    /// A link starts as if it had delivered this many, so that one early loss means little.
    const INITIAL_SAMPLES: u32 = 32;
    const MAX_SAMPLES: u32 = 400;
    /// Loss is high from the first of these on, until it falls to the second.
    const HIGH: f32 = 0.035;
    const LOW: f32 = 0.025;

    fn note(&mut self, is_lost: bool) {
        self.samples = (self.samples + 1).min(Self::MAX_SAMPLES);
        self.average += (f32::from(is_lost) - self.average) / self.samples as f32;
        self.is_high = self.average > if self.is_high { Self::LOW } else { Self::HIGH };
    }
}

struct SentDatagram {
    at: Timestamp,
    bytes: usize,
    /// The bytes that had been delivered when it left.
    delivered_before: u64,
    is_acked: bool,
}

/// The last cut of the rate.
#[derive(Clone, Copy)]
struct RateCut {
    at: Timestamp,
    rtt: Duration,
    /// The longest round trip since.
    peak: Duration,
}

impl RateCut {
    /// Whether sending less has left the round trip as it was. A queue that has grown and is now draining passes
    /// through its old length too.
    fn changed_nothing(self, rtt: Duration) -> bool {
        rtt.abs_diff(self.rtt) < QUEUE_DELAY / 3 && self.peak < rtt + QUEUE_DELAY / 2
    }
}

pub(super) struct CongestionControl {
    /// In bytes a second.
    rate: f32,
    max_rate: f32,
    pacer: TokenBucket,
    /// The datagrams from the sequence number `first` on.
    sent: VecDeque<SentDatagram>,
    first: u64,
    max_tracked: usize,
    /// One past the highest sequence number acknowledged.
    acked: u64,
    delivered_bytes: u64,
    sent_at: Timestamp,
    acked_at: Timestamp,
    last_rtt: Duration,
    best_rtt: Option<Duration>,
    /// `None` once the queue has gone.
    cut: Option<RateCut>,
    loss: LossRate,
    /// As the client last said.
    pub link_is_clean: bool,
}

impl CongestionControl {
    pub fn new(now: Timestamp, max_rate: f32, datagrams_per_second: u16) -> Self {
        Self {
            rate: max_rate.max(MIN_RATE),
            max_rate: max_rate.max(MIN_RATE),
            pacer: TokenBucket::default(),
            sent: VecDeque::new(),
            first: 0,
            max_tracked: MAX_TRACKED * usize::from(datagrams_per_second.div_ceil(30)),
            acked: 0,
            delivered_bytes: 0,
            sent_at: now,
            acked_at: now,
            last_rtt: Duration::ZERO,
            best_rtt: None,
            cut: None,
            loss: LossRate { average: 0.0, samples: LossRate::INITIAL_SAMPLES, is_high: false },
            link_is_clean: false,
        }
    }

    pub fn prefetch(&self) {
        let (front, back) = self.sent.as_slices();
        tickwire_proto::prefetch(front);
        tickwire_proto::prefetch(back);
    }

    /// The next datagram's sequence number.
    pub fn next_seq(&self) -> u64 {
        self.first + self.sent.len() as u64
    }

    /// The round trip of the path itself, without queues.
    pub fn path_rtt(&self) -> Duration {
        self.best_rtt.unwrap_or_default()
    }

    /// Whether loss is high enough that sending each record twice is worth its bytes.
    pub fn is_lossy(&self) -> bool {
        self.loss.is_high
    }

    /// The most bytes for the next datagram; `None` to send nothing now.
    pub fn window(&mut self, now: Timestamp) -> Option<usize> {
        let largest_burst = (BURST * (MAX_DATAGRAM + OVERHEAD)) as f32;
        let burst = (self.rate / 10.0).clamp(2.0 * MIN_USEFUL, largest_burst);
        let left = self.pacer.left(now, self.rate, burst);
        let is_probe_due = now - self.sent_at >= PROBE;
        if left < MIN_USEFUL || (self.is_ack_overdue(now) && !is_probe_due) {
            return None;
        }
        Some((left as usize - OVERHEAD).min(MAX_DATAGRAM))
    }

    fn is_ack_overdue(&self, now: Timestamp) -> bool {
        let oldest_unacked = self.sent.get(self.acked.saturating_sub(self.first) as usize);
        let between_acks = if self.link_is_clean { CLEAN_ACK_PATIENCE } else { ACK_PATIENCE };
        let patience = self.best_rtt.unwrap_or(INITIAL_RTT) + between_acks;
        oldest_unacked.is_some_and(|oldest| now - oldest.at > patience)
    }

    pub fn note_sent(&mut self, now: Timestamp, payload: usize, metrics: &HostMetrics) {
        if self.sent.len() == self.max_tracked {
            self.judge_oldest(metrics);
        }
        let bytes = payload + OVERHEAD;
        self.pacer.spend(bytes as f32);
        let delivered_before = self.delivered_bytes;
        self.sent.push_back(SentDatagram { at: now, bytes, delivered_before, is_acked: false });
        self.sent_at = now;
    }

    fn judge_oldest(&mut self, metrics: &HostMetrics) {
        let Some(oldest) = self.sent.pop_front() else { return };
        self.first += 1;
        self.loss.note(!oldest.is_acked);
        if !oldest.is_acked {
            metrics.lost_datagrams.increment(1);
        }
    }

    /// Takes an ack that the client held for `held`. Returns whether it told of a newer datagram.
    pub fn handle_ack(&mut self, now: Timestamp, ack: Ack, held: Duration, metrics: &HostMetrics) -> bool {
        if ack.latest >= self.next_seq() {
            return false;
        }
        for (sent, seq) in self.sent.iter_mut().zip(self.first..=ack.latest) {
            if !sent.is_acked && ack.covers(seq) {
                sent.is_acked = true;
                self.delivered_bytes += sent.bytes as u64;
            }
        }
        if ack.latest < self.acked {
            return false;
        }
        if let Some(at) = ack.latest.checked_sub(self.first) {
            let latest = &self.sent[at as usize];
            let elapsed = now - latest.at;
            let rtt = elapsed.saturating_sub(held);
            let delivered = self.delivered_bytes - latest.delivered_before;
            let delivery_rate = delivered as f32 / elapsed.as_secs_f32().max(0.001);
            if ack.latest / RTT_SAMPLING != self.acked / RTT_SAMPLING
                || self.acked.is_multiple_of(RTT_SAMPLING)
            {
                metrics.rtt_seconds.record(rtt);
            }
            self.adapt(now, rtt, delivery_rate);
        }
        self.acked = ack.latest + 1;
        self.acked_at = now;
        while self.first + REORDERING <= ack.latest {
            self.judge_oldest(metrics);
        }
        true
    }

    fn adapt(&mut self, now: Timestamp, sample: Duration, delivery_rate: f32) {
        let best = self.best_rtt.map_or(sample, |best| best.min(sample));
        self.best_rtt = Some(best);
        // The lesser of two samples, so that one delayed packet is not a queue.
        let rtt = sample.min(self.last_rtt);
        self.last_rtt = sample;
        if rtt < best + QUEUE_DELAY {
            self.cut = None;
            if rtt < best + QUEUE_DELAY / 2 {
                let step = (now - self.acked_at).min(MAX_GROWTH_STEP);
                self.rate = (self.rate * (1.0 + GROWTH * step.as_secs_f32())).min(self.max_rate);
            }
            return;
        }
        if let Some(cut) = &mut self.cut {
            cut.peak = cut.peak.max(rtt);
        }
        match self.cut {
            // The last cut has had no time to show.
            Some(cut) if now - cut.at < 2 * rtt => {}
            // The path itself has become longer.
            Some(cut) if cut.changed_nothing(rtt) => {
                self.best_rtt = Some(rtt);
                self.cut = None;
            }
            _ => {
                self.rate = (self.rate.min(delivery_rate) * DECREASE).max(MIN_RATE);
                self.cut = Some(RateCut { at: now, rtt, peak: rtt });
            }
        }
    }
}
