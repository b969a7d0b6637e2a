//! Admission control: whether a shard has the time and the memory for a newcomer.
//!
//! The load is measured, and so lags. A crowd could all get in before the first of them shows in it. So each
//! newcomer also counts, by an estimate, until it has been measured. Nobody is refused on an estimate at once:
//! the join waits a moment for the measurement.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::net::IpAddr;
use std::time::Duration;

use tickwire_proto::{Code, Reason, Timestamp};

use super::load::{ShardLoad, WINDOW};
use crate::environment::Environment;
use crate::keys::RoomKey;
use crate::readiness::Shortage;
use crate::registry::RoomRegistry;
use crate::room::Room;

/// How long it takes for a newcomer to show in the load.
const UNMEASURED: Duration = WINDOW.saturating_mul(3);
/// The part of a core that a real-time client's packets and snapshots are taken to need.
const CLIENT_DEMAND: f32 = 0.0007;
/// What a room is taken to need if none of its game has been measured.
const UNKNOWN_ROOM_DEMAND: f32 = 0.05;
/// The part of its memory limit at which a process takes no newcomers. The rest is for the rooms to grow in.
const MEMORY_FULL: f32 = 0.8;
/// Above this it takes none, whatever its rooms have freed.
const MEMORY_EXHAUSTED: f32 = 0.95;
/// A shard that was full takes newcomers again once its rooms have shrunk to this part.
const MEMORY_FREED: f64 = 0.9;

/// Someone who has no seat yet.
#[derive(Clone, Copy)]
pub(crate) struct Newcomer {
    /// The room that it names, if that is open. Otherwise it may open one.
    pub room: Option<RoomKey>,
    /// What the limits for one address count it under.
    pub address: Option<IpAddr>,
}

pub(crate) enum Verdict {
    Fits,
    /// It may fit once the last newcomers are measured. If it cannot wait for that, this is the refusal.
    Unsure(Reason),
    Refused(Reason),
}

/// A real-time client that has not been measured yet.
struct Arrival {
    at: Timestamp,
    /// The game, if it has opened a room.
    opened: Option<&'static str>,
}

#[derive(Default)]
pub(crate) struct Admission {
    arrivals: VecDeque<Arrival>,
    /// How many of those have opened a room, by game.
    rooms_opened: BTreeMap<&'static str, u32>,
    /// What the rooms took when the memory became full. An allocator may keep what they free, to use it again,
    /// so the process's own figure need not fall.
    full_at_bytes: Cell<Option<u64>>,
}

impl Admission {
    /// Counts a client that has entered a real-time room, and has `opened` it if that names its game.
    pub fn note_arrival(&mut self, now: Timestamp, opened: Option<&'static str>) {
        self.forget_measured(now);
        self.arrivals.push_back(Arrival { at: now, opened });
        if let Some(game) = opened {
            *self.rooms_opened.entry(game).or_default() += 1;
        }
    }

    fn forget_measured(&mut self, now: Timestamp) {
        while let Some(arrival) = self.arrivals.pop_front_if(|arrival| now - arrival.at >= UNMEASURED) {
            if let Some(game) = arrival.opened {
                self.rooms_opened.entry(game).and_modify(|count| *count -= 1);
            }
        }
    }

    /// What keeps the shard from opening a room, as far as it has been measured.
    pub fn shortage(&self, env: &Environment, load: &ShardLoad, rooms: &RoomRegistry) -> Option<Shortage> {
        if self.is_memory_full(env, rooms) {
            return Some(Shortage::Memory);
        }
        (load.load() >= cpu_limit(env)).then_some(Shortage::Cpu)
    }

    fn is_memory_full(&self, env: &Environment, rooms: &RoomRegistry) -> bool {
        let used = env.meter.as_ref().map_or(0.0, |meter| meter.memory_used());
        if used < MEMORY_FULL {
            self.full_at_bytes.set(None);
            return false;
        }
        let bytes = rooms.iter().map(Room::memory_bytes).sum();
        let full_at = self.full_at_bytes.get().unwrap_or(bytes);
        self.full_at_bytes.set(Some(full_at));
        used >= MEMORY_EXHAUSTED || bytes as f64 >= MEMORY_FREED * full_at as f64
    }

    pub fn judge(
        &mut self,
        env: &Environment,
        load: &ShardLoad,
        rooms: &RoomRegistry,
        newcomer: Newcomer,
    ) -> Verdict {
        // A room that has the shard to itself can crowd out nobody else, and may fill up.
        let is_alone = newcomer.room.is_some_and(|key| load.is_alone(key));
        match self.shortage(env, load, rooms) {
            Some(Shortage::Cpu) if is_alone => {}
            Some(shortage) => return Verdict::Refused(shortage.into()),
            None => {}
        }
        if newcomer.room.is_none()
            && let Some(address) = newcomer.address
        {
            let verdict = judge_address(env, load, rooms, address);
            if !matches!(verdict, Verdict::Fits) {
                return verdict;
            }
        }
        if !is_alone && load.load() + self.unmeasured_load(env, load) >= cpu_limit(env) {
            return Verdict::Unsure(Shortage::Cpu.into());
        }
        Verdict::Fits
    }

    fn unmeasured_load(&mut self, env: &Environment, load: &ShardLoad) -> f32 {
        let Some(meter) = &env.meter else { return 0.0 };
        self.forget_measured(env.now());
        let mut demand = CLIENT_DEMAND * self.arrivals.len() as f32;
        for (game, &count) in &self.rooms_opened {
            demand += count as f32 * new_room_demand(load, game);
        }
        demand / meter.cores()
    }
}

fn cpu_limit(env: &Environment) -> f32 {
    env.settings.limits.cpu_percent.get() as f32 / 100.0
}

fn new_room_demand(load: &ShardLoad, game: &str) -> f32 {
    load.typical_demand(game).unwrap_or(UNKNOWN_ROOM_DEMAND)
}

/// Whether an address may open one more room, by what its open rooms cost.
fn judge_address(env: &Environment, load: &ShardLoad, rooms: &RoomRegistry, address: IpAddr) -> Verdict {
    let mut bytes = 0;
    let mut measured = 0.0;
    let mut estimated = 0.0;
    for room in rooms.opened_by(address) {
        bytes += room.memory_bytes();
        match room.usage.demand() {
            Some(demand) => measured += demand,
            None if room.is_ticking() && env.meter.is_some() => {
                estimated += new_room_demand(load, room.spec.game())
            }
            None => {}
        }
    }

    let limits = &env.settings.limits;
    let refusal = |limit: String| {
        let why = format!("the rooms made from this address take their limit of {limit}");
        Code::RATE_LIMITED.because(format!("{why}; join a room by its code, or try again later"))
    };
    if bytes >= u64::from(limits.megabytes_per_address.get()) << 20 {
        return Verdict::Refused(refusal(format!("{} MB", limits.megabytes_per_address)));
    }
    let cores = limits.cpu_percent_per_address.get() as f32 / 100.0;
    if measured + estimated < cores {
        return Verdict::Fits;
    }
    let reason = refusal(format!("{}% of a core", limits.cpu_percent_per_address));
    if measured >= cores { Verdict::Refused(reason) } else { Verdict::Unsure(reason) }
}
