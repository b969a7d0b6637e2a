//! Measures how busy a shard is, and slows the rooms that overload it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tickwire_proto::Timestamp;

use super::shares::{self, RoomDemand};
use crate::average::RunningMedian;
use crate::environment::Environment;
use crate::keys::RoomKey;
use crate::registry::RoomRegistry;
use crate::room::Room;
use crate::token_bucket::TokenBucket;
use crate::usage::RoomCost;

/// The time between two reviews.
pub(super) const WINDOW: Duration = Duration::from_millis(200);
/// Rooms are slowed above the first of these loads, and until all would fit in the second.
const OVERLOAD: f32 = 0.9;
const RELIEF: f32 = 0.8;
/// A call that takes this long is a gap that the other rooms' players see.
const LONG_CALL: Duration = Duration::from_millis(100);
/// Lines a second about slow rooms, and how many may come at once.
const REPORT_RATE: f32 = 1.0;
const REPORT_BURST: f32 = 20.0;

/// How a host is doing, for its metrics.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct LoadReport {
    /// What its rooms ask of it, where 1 is all that it has.
    pub load: f32,
    /// The rooms that are slowed.
    pub slowed_rooms: usize,
    /// The most that any of its rooms takes of a core.
    pub worst_cores: f32,
    /// The most memory that any of its rooms takes.
    pub worst_memory_bytes: u64,
    /// The most that any of its rooms writes.
    pub worst_written_bytes_per_second: f32,
}

#[derive(Default)]
pub(crate) struct ShardLoad {
    window_began: Timestamp,
    /// How long the thread has slept in this window, and how long rooms have run.
    slept: Duration,
    in_rooms: Duration,
    /// The part of a core that goes to packets, handshakes and all else outside the rooms.
    overhead: RunningMedian,
    /// The rooms that have run lately. A review costs nothing for the others.
    active: BTreeSet<RoomKey>,
    has_slowed_rooms: bool,
    load: f32,
    /// The median demand of each game's real-time rooms, when it last had any.
    typical_demand: BTreeMap<&'static str, f32>,
    reports: TokenBucket,
}

impl ShardLoad {
    /// When the last window ended, which is lately for a host that has just woken.
    pub fn reviewed_at(&self) -> Timestamp {
        self.window_began
    }

    pub fn note_sleep(&mut self, time: Duration) {
        self.slept += time;
    }

    pub fn note_call(&mut self, env: &Environment, key: RoomKey, room: &Room, time: Duration) {
        if env.meter.is_none() {
            return;
        }
        self.in_rooms += time;
        self.active.insert(key);
        if time >= LONG_CALL && !room.usage.is_slowed() && self.may_report(env.now()) {
            tracing::warn!(
                game = room.spec.game(),
                room = ?room.log_name(),
                tick = room.tick().map(|tick| tick.0),
                ms = time.as_millis() as u64,
                "a room has held up its shard"
            );
        }
    }

    pub fn forget(&mut self, key: RoomKey) {
        self.active.remove(&key);
    }

    /// What the rooms ask of the shard, where 1 is all that it has. A runaway room is left out: it is held to a
    /// small share, and must not keep everyone else from joining.
    pub fn load(&self) -> f32 {
        self.load
    }

    /// The part of a core that a real-time room of this game usually takes, if one has been measured.
    pub fn typical_demand(&self, game: &str) -> Option<f32> {
        self.typical_demand.get(game).copied()
    }

    /// Whether no other room has run lately.
    pub fn is_alone(&self, key: RoomKey) -> bool {
        self.active.iter().all(|&other| other == key)
    }

    pub fn report(&self, costs: impl Iterator<Item = RoomCost>) -> LoadReport {
        let mut report = LoadReport { load: self.load, ..LoadReport::default() };
        for cost in costs {
            report.slowed_rooms += usize::from(cost.slowed);
            report.worst_cores = report.worst_cores.max(cost.cores);
            report.worst_memory_bytes = report.worst_memory_bytes.max(cost.memory_bytes);
            report.worst_written_bytes_per_second =
                report.worst_written_bytes_per_second.max(cost.written_bytes_per_second);
        }
        report
    }

    /// Ends the window if its time is up, and gives the rooms their shares anew.
    pub fn review_if_due(&mut self, now: Timestamp, env: &Environment, rooms: &mut RoomRegistry) {
        let length = now - self.window_began;
        let Some(meter) = &env.meter else { return };
        if length < WINDOW {
            return;
        }
        let outside_rooms = length.saturating_sub(self.slept + self.in_rooms).div_duration_f32(length);
        // After a long sleep, what was measured before it is out of date.
        let windows = if self.slept >= 2 * WINDOW { 2 } else { 1 };
        for _ in 0..windows {
            self.overhead.push(outside_rooms);
        }
        self.window_began = now;
        self.slept = Duration::ZERO;
        self.in_rooms = Duration::ZERO;

        let cores = meter.cores();
        let demands = self.sample_rooms(rooms, length, cores);
        let overhead = self.overhead.get() / cores;
        let wanted = overhead + demands.iter().map(|room| room.demand).sum::<f32>();
        let sustainable = demands.iter().filter(|room| !room.is_runaway());
        self.load = overhead + sustainable.map(|room| room.demand).sum::<f32>();

        let limit = if self.has_slowed_rooms { RELIEF } else { OVERLOAD };
        let mut slowed = BTreeMap::new();
        if wanted > limit && rooms.count() > 1 {
            slowed.extend(shares::choose(&demands, wanted));
        }
        self.has_slowed_rooms = !slowed.is_empty();
        for RoomDemand { key, .. } in demands {
            let share = slowed.get(&key).map(|share| share * cores);
            self.set_share(now, &mut rooms[key], share);
        }
        self.active.retain(|&key| rooms[key].is_ticking() || rooms[key].usage.demand() != Some(0.0));
    }

    fn sample_rooms(&mut self, rooms: &mut RoomRegistry, length: Duration, cores: f32) -> Vec<RoomDemand> {
        let mut demands = Vec::with_capacity(self.active.len());
        let mut by_game: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &key in &self.active {
            let number = rooms.number(key);
            let room = &mut rooms[key];
            let is_ticking = room.is_ticking();
            room.usage.sample_demand(length, is_ticking);
            let Some(demand) = room.usage.demand() else { continue };
            let sampled = RoomDemand { key, demand: demand / cores, clients: room.peers().count(), number };
            if is_ticking && !sampled.is_runaway() {
                by_game.entry(room.spec.game()).or_default().push(demand);
            }
            demands.push(sampled);
        }
        for (game, mut of_game) in by_game {
            let middle = of_game.len() / 2;
            let (_, median, _) = of_game.select_nth_unstable_by(middle, f32::total_cmp);
            self.typical_demand.insert(game, *median);
        }
        demands
    }

    fn set_share(&mut self, now: Timestamp, room: &mut Room, share: Option<f32>) {
        if share.is_some() && !room.usage.is_slowed() && self.may_report(now) {
            tracing::warn!(
                game = room.spec.game(),
                room = ?room.log_name(),
                tick = room.tick().map(|tick| tick.0),
                wants_cpu_percent = room.usage.demand().map(|demand| (100.0 * demand) as u32),
                "a room takes more than its share of an overloaded shard, and is slowed"
            );
        }
        room.usage.set_share(now, share);
    }

    fn may_report(&mut self, now: Timestamp) -> bool {
        self.reports.take(now, REPORT_RATE, REPORT_BURST)
    }
}
