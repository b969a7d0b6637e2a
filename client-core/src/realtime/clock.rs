//! Clock synchronisation: a client's two clocks, both in the server's ticks.
//!
//! The *input clock* runs ahead of the server, so that an input arrives just before the tick that it is for, as
//! in Overwatch (Timothy Ford, "Overwatch Gameplay Architecture and Netcode", GDC 2017). The *interpolation
//! clock* runs behind the snapshots, so that there is always one to draw towards.
//!
//! Each datagram gives a sample of the offset between local time and the server's on the way down, and its echo
//! of an input packet gives one for the way up. As in NTP, the two add up to the round trip, and a clock is
//! slewed towards its target unless it is far off. A target covers the 95th percentile of its samples, and so
//! includes the jitter. The clocks follow these measurements, and not feedback on lateness, so they cannot
//! oscillate.
//!
//! Every `f64` here is in ticks, unless its name ends in `ms`.

use std::collections::VecDeque;
use std::time::Duration;

use tickwire_proto::datagram::{Ack, Header};
use tickwire_sim::{Tick, TickRate, Timestamp};

use super::link::LinkMonitor;
use crate::stats::Stats;

/// However rare snapshots or ticks are, each side sends a datagram about this often, unless the link is clean.
pub(super) const HEARTBEAT: Duration = Duration::from_millis(100);

/// An echo older than this says nothing about the path: it waited in a buffer.
const MAX_RTT: Duration = Duration::from_secs(3);
/// A join that took longer than this was more likely held up than on so slow a path.
const MAX_FIRST_RTT: Duration = Duration::from_millis(300);
/// How far below the 95th percentile a run of samples has to be to show a change: of the path's offsets, and
/// of how late input packets leave.
const FASTER_PATH_MS: f64 = 40.0;
const EARLIER_SENDING_MS: f64 = 20.0;
/// A sample this far from the usual ones may mean that the path has changed, which takes more samples to tell.
const SURPRISE_MS: f64 = 30.0;
/// The input clock is steady once it has this many echoes.
const SETTLING_ECHOES: usize = 12;
/// A packet that leaves more than an interval and this late was held up by a hitch, and counts as only so late.
const MAX_SEND_DELAY_MS: f64 = 100.0;
/// What each clock keeps in hand beyond what the samples ask for.
const INPUT_MARGIN_MS: f64 = 3.0;
const INTERPOLATION_MARGIN_MS: f64 = 1.0;
/// By how much an offset has to be too large before it falls. The view delay is kept steadier, because a shot is
/// judged with the delay that it was fired with.
const LEAD_HYSTERESIS_MS: f64 = 10.0;
const VIEW_DELAY_HYSTERESIS_MS: f64 = 24.0;
/// While the server is silent, each clock runs on for this long past its newest tick. The input clock also gets
/// the round trip, up to a limit.
const INPUT_OVERRUN_MS: f64 = 600.0;
const MAX_RTT_OVERRUN_MS: f64 = 1000.0;
const INTERPOLATION_OVERRUN_MS: f64 = 250.0;

/// The latest samples of one quantity, with their median and 95th percentile.
#[derive(Default)]
struct SampleWindow {
    samples: VecDeque<f64>,
    median: f64,
    p95: f64,
    /// The samples that have come since the percentiles were found.
    unranked: usize,
}

impl SampleWindow {
    const LEN: usize = 64;
    /// The percentiles are found anew when one sample in this many is new.
    const RANK_EVERY: usize = 16;
    /// This many low samples in a row are no chance, and the older ones are dropped.
    const LOW_RUN: usize = 10;

    fn is_empty(&self) -> bool {
        self.samples.is_empty()
    }

    /// Whether `sample` is more than `margin` outside the usual ones.
    fn is_surprised_by(&self, sample: f64, margin: f64) -> bool {
        !self.is_empty() && !(self.median - margin..=self.p95 + margin).contains(&sample)
    }

    /// A sample counts as low if it is `low_by` below the 95th percentile.
    fn push(&mut self, sample: f64, low_by: f64) {
        if self.samples.len() == Self::LEN {
            self.samples.pop_front();
        }
        self.samples.push_back(sample);
        self.unranked += 1;
        if self.unranked < self.samples.len() / Self::RANK_EVERY {
            return;
        }
        let older = self.samples.len().saturating_sub(Self::LOW_RUN);
        if older > 0 && self.samples.range(older..).all(|&sample| sample < self.p95 - low_by) {
            self.samples.drain(..older);
        }
        self.rank();
    }

    fn rank(&mut self) {
        let len = self.samples.len();
        let mut buffer = [0.0; Self::LEN];
        let ranked = &mut buffer[..len];
        for (place, sample) in ranked.iter_mut().zip(&self.samples) {
            *place = *sample;
        }
        let mut nth_lowest = |index| *ranked.select_nth_unstable_by(index, f64::total_cmp).1;
        self.p95 = nth_lowest(len - 1 - len / 20);
        self.median = nth_lowest(len / 2);
        self.unranked = 0;
    }
}

/// An offset that moves to its target by a share of the passing time, so that the game never jerks.
#[derive(Clone, Copy)]
struct SlewedOffset {
    value: f64,
    target: f64,
}

impl SlewedOffset {
    /// Below this error, the clock's speed changes too little to be noticed.
    const SMALL_ERROR_MS: f64 = 60.0;
    const GENTLE_SLEW: f64 = 0.05;
    const FAST_SLEW: f64 = 0.25;
    /// From this error on, slewing would take too long, and the clock jumps.
    const JUMP_ERROR_MS: f64 = 250.0;

    fn at(value: f64) -> Self {
        Self { value, target: value }
    }

    /// The target rises at once but falls only by more than `hysteresis`, so that it is mostly constant.
    fn aim(&mut self, needed: f64, hysteresis: f64) {
        if needed > self.target || needed < self.target - hysteresis {
            self.target = needed + hysteresis / 4.0;
        }
    }

    fn slew(&mut self, elapsed: f64, ticks_per_ms: f64) {
        let error = self.target - self.value;
        let limit = match error.abs() / ticks_per_ms {
            ..Self::SMALL_ERROR_MS => elapsed * Self::GENTLE_SLEW,
            ..Self::JUMP_ERROR_MS => elapsed * Self::FAST_SLEW,
            _ => f64::INFINITY,
        };
        self.value += error.clamp(-limit, limit);
    }
}

#[derive(Clone, Copy)]
struct ClockOffsets {
    /// From local time to the input clock.
    lead: SlewedOffset,
    /// From the input clock back to the interpolation clock.
    view_delay: SlewedOffset,
}

pub(super) struct ClockSync {
    ticks_per_ms: f64,
    /// The most ticks between the server's updates.
    down_interval: f64,
    /// The most ticks between input packets; 0 without held input.
    up_interval: f64,
    /// Local time at a datagram's arrival, less its tick.
    down: SampleWindow,
    /// Server time at an input packet's arrival, less local time at its sending.
    up: SampleWindow,
    /// How long after its deadline, by the input clock, an input packet leaves.
    send_delay: SampleWindow,
    /// Stands in for the round trip until the first echo.
    first_rtt: Duration,
    pub link: LinkMonitor,
    /// `None` until the first sample.
    offsets: Option<ClockOffsets>,
    slewed_at: Timestamp,
    /// The last reading of the interpolation clock.
    interpolation_time: f64,
    /// The newest tick that the server has named.
    newest: Tick,
}

impl ClockSync {
    pub fn new(rate: TickRate, down_interval: u16, up_interval: u16, first_rtt: Duration) -> Self {
        Self {
            ticks_per_ms: f64::from(rate.0) / 1000.0,
            down_interval: down_interval.into(),
            up_interval: up_interval.into(),
            down: SampleWindow::default(),
            up: SampleWindow::default(),
            // Until it is measured, a packet is taken to leave a whole interval late.
            send_delay: SampleWindow { p95: up_interval.into(), ..SampleWindow::default() },
            first_rtt: first_rtt.min(MAX_FIRST_RTT),
            link: LinkMonitor::default(),
            offsets: None,
            slewed_at: Timestamp::ZERO,
            interpolation_time: 0.0,
            newest: Tick(0),
        }
    }

    fn ticks(&self, ms: f64) -> f64 {
        ms * self.ticks_per_ms
    }

    fn local_time(&self, time: Timestamp) -> f64 {
        self.ticks(time.as_micros() as f64 / 1000.0)
    }

    /// Zero for a negative number of ticks.
    pub fn duration(&self, ticks: f64) -> Duration {
        Duration::try_from_secs_f64(ticks / self.ticks_per_ms / 1000.0).unwrap_or_default()
    }

    fn heartbeat(&self) -> f64 {
        self.ticks(HEARTBEAT.as_millis() as f64)
    }

    fn rtt(&self) -> f64 {
        if self.up.is_empty() {
            self.ticks(self.first_rtt.as_secs_f64() * 1000.0)
        } else {
            (self.up.median + self.down.median).max(0.0)
        }
    }

    /// Forgets the offsets, because the server's clock or this one has jumped.
    pub fn restart(&mut self) {
        self.first_rtt = self.duration(self.rtt()).min(MAX_RTT);
        self.down = SampleWindow::default();
        self.up = SampleWindow::default();
        self.offsets = None;
    }

    /// Takes a datagram's header. `before` and `after` are the client's ack without and with it.
    pub fn observe(&mut self, now: Timestamp, header: &Header, before: Option<Ack>, after: Ack) {
        self.slew(now);
        self.link.observe(now, header, before, after);

        // A heartbeat names the tick of the last update, which says nothing of how long it was on its way.
        let is_heartbeat = self.down_interval > self.heartbeat() && header.tick <= self.newest;
        self.newest = self.newest.max(header.tick);
        if is_heartbeat && self.down.is_empty() {
            return;
        }
        let tick = header.tick.0 as f64;
        if !is_heartbeat {
            let sample = self.local_time(now) - tick;
            if self.down.is_surprised_by(sample, self.ticks(SURPRISE_MS)) {
                self.link.doubt(now);
            }
            self.down.push(sample, self.ticks(FASTER_PATH_MS));
        }
        let mut is_first_echo = false;
        if let Some(echo) = header.echo {
            let sent_at = echo.stamp.before(now);
            if now - sent_at < MAX_RTT {
                is_first_echo = self.up.is_empty();
                let arrived = tick - self.ticks(echo.slack_ms.into());
                let sample = arrived - self.local_time(sent_at);
                if self.up.is_surprised_by(sample, self.ticks(SURPRISE_MS)) {
                    self.link.doubt(now);
                }
                self.up.push(sample, self.ticks(FASTER_PATH_MS));
            }
        }

        let lead = self.needed_lead(now);
        let lag = self.needed_lag(now);
        let mut offsets = self.offsets.unwrap_or(ClockOffsets {
            lead: SlewedOffset::at(lead),
            view_delay: SlewedOffset::at(lead + lag),
        });
        if is_first_echo {
            // The lead was only an estimate so far. It jumps, and the interpolation clock stays where it is.
            offsets.view_delay = SlewedOffset::at(offsets.view_delay.value + lead - offsets.lead.value);
            offsets.lead = SlewedOffset::at(lead);
        }
        offsets.lead.aim(lead, self.ticks(LEAD_HYSTERESIS_MS));
        offsets.view_delay.aim(offsets.lead.target + lag, self.ticks(VIEW_DELAY_HYSTERESIS_MS));
        self.offsets = Some(offsets);
    }

    /// Whether the link is clean, and the clocks need few samples. Delays that vary much may be a queue that fills.
    pub fn is_steady(&self, now: Timestamp) -> bool {
        let is_even = self.down.p95 - self.down.median < self.ticks(SURPRISE_MS);
        is_even && self.up.samples.len() >= SETTLING_ECHOES && self.link.is_clean(now)
    }

    /// A datagram that comes this long after a packet has left is sent by a server that should have the packet.
    pub fn longest_round_trip(&self) -> Duration {
        self.duration(self.up.p95 + self.down.p95 + self.ticks(SURPRISE_MS))
    }

    /// How far the input clock has to be ahead of local time.
    fn needed_lead(&self, now: Timestamp) -> f64 {
        let way_up = if self.up.is_empty() { self.rtt() - self.down.median } else { self.up.p95 };
        let room_for_loss = self.link.spare_packets(now) * self.up_interval.min(self.heartbeat());
        way_up + self.send_delay.p95 + room_for_loss + self.ticks(INPUT_MARGIN_MS)
    }

    /// How far the interpolation clock has to be behind local time.
    fn needed_lag(&self, now: Timestamp) -> f64 {
        // A loss is made good by the next update, or sooner by the heartbeat that follows its report.
        let repair_time = self.down_interval.min(self.rtt() + 2.0 * self.heartbeat());
        let room_for_loss = if self.link.is_lossy(now) { repair_time } else { 0.0 };
        self.down.p95 + self.down_interval + room_for_loss + self.ticks(INTERPOLATION_MARGIN_MS)
    }

    /// Notes that an input packet leaves now, which the server needs by the tick `deadline`.
    pub fn note_sending(&mut self, now: Timestamp, deadline: Tick) {
        if self.up_interval > 0.0
            && let Some(input_time) = self.input_time(now)
        {
            let longest = self.up_interval + self.ticks(MAX_SEND_DELAY_MS);
            let delay = (input_time - deadline.0 as f64).clamp(0.0, longest);
            self.send_delay.push(delay, self.ticks(EARLIER_SENDING_MS));
        }
    }

    /// Moves the offsets towards their targets, by what the time since the last call allows.
    pub fn slew(&mut self, now: Timestamp) {
        let elapsed = (self.local_time(now) - self.local_time(self.slewed_at)).max(0.0);
        self.slewed_at = now;
        if let Some(offsets) = &mut self.offsets {
            offsets.lead.slew(elapsed, self.ticks_per_ms);
            offsets.view_delay.slew(elapsed, self.ticks_per_ms);
        }
    }

    /// The tick that inputs made now are for. It stops if the server has been silent for long.
    pub fn input_time(&self, now: Timestamp) -> Option<f64> {
        let lead = self.offsets?.lead.value;
        let beyond_heartbeat = |interval: f64| (interval - self.heartbeat()).max(0.0);
        let overrun = self.ticks(INPUT_OVERRUN_MS)
            + beyond_heartbeat(self.down_interval)
            + beyond_heartbeat(self.up_interval);
        let limit = self.newest.0 as f64 + self.rtt().min(self.ticks(MAX_RTT_OVERRUN_MS)) + overrun;
        Some((self.local_time(now) + lead).clamp(0.0, limit))
    }

    /// The tick at which the others are drawn. It never goes back, and stops soon after the newest snapshot.
    pub fn interpolation_time(&mut self, now: Timestamp) -> f64 {
        if let Some(ClockOffsets { lead, view_delay }) = self.offsets {
            let time = self.local_time(now) + lead.value - view_delay.value;
            let limit = self.newest.0 as f64 + self.ticks(INTERPOLATION_OVERRUN_MS);
            self.interpolation_time = self.interpolation_time.max(time.min(limit));
        }
        self.interpolation_time
    }

    /// The ticks from the interpolation clock to the input clock.
    pub fn view_delay(&self) -> f64 {
        self.offsets.map_or(0.0, |offsets| offsets.view_delay.value)
    }

    pub fn report(&self, stats: &mut Stats) {
        let behind_arrival = match self.offsets {
            Some(ClockOffsets { lead, view_delay }) => view_delay.value - lead.value - self.down.median,
            None => 0.0,
        };
        stats.rtt = self.duration(self.rtt());
        stats.loss = self.link.loss();
        stats.interpolation_delay = self.duration(behind_arrival);
    }
}
