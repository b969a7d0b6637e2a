//! What one room costs, and how much of the shard it gets.

use std::time::Duration;

use serde::Serialize;
use tickwire_proto::Timestamp;
use tickwire_proto::frame::{Entry, Span};
use tickwire_sim::log::Block;

use crate::account::Charge;
use crate::average::{MovingRate, RunningMedian};
use crate::effect::{Effect, Effects};
use crate::record::Record;
use crate::storage::Change;

/// A state in memory, with its checkpoint on the way to the store, takes about this many times its saved size.
pub(crate) const STATE_OVERHEAD: usize = 6;
/// A room stops catching up after this long, and lets the others run first.
const SLICE: Duration = Duration::from_millis(20);
const SLOWED_SLICE: Duration = Duration::from_millis(2);
/// A stall of the machine is charged to whichever room was running. This bounds what that room loses by it.
const MAX_REST: Duration = Duration::from_secs(5);
/// What a new match is charged as: its file, its result, their flushes and a webhook cost more than their bytes.
const MATCH_BYTES: u64 = 32 << 10;
/// About what an entry or a checksum takes in a match file, beside a command's text.
const ENTRY_BYTES: usize = 8;

/// What a room costs its server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RoomCost {
    /// The part of a core that it has taken over the last few seconds, without its clients' packets.
    pub cores: f32,
    /// The same in all, since it came to this server.
    pub cpu_seconds: f64,
    /// An estimate, from the size of its saved state, its seats, its clients and the messages that it keeps.
    pub memory_bytes: u64,
    /// What it has written to the store and to match files over the last few seconds.
    pub written_bytes_per_second: f32,
    /// The same in all, since it came to this server.
    pub written_bytes: u64,
    /// Whether it is slowed for taking more than its share.
    pub slowed: bool,
}

/// The time since a room's demand was last sampled.
#[derive(Default)]
struct Window {
    spent: Duration,
    /// The game time of the real-time ticks that were stepped.
    played: Duration,
}

#[derive(Default)]
pub(crate) struct Usage {
    /// The size of the match's state at its last checkpoint.
    pub state_bytes: usize,
    /// The part of a core that it is held to, while it is slowed.
    share: Option<f32>,
    /// All of its time, and those of its bytes that clients bring about.
    total: Charge,
    written_bytes: u64,
    cores: MovingRate,
    write_rate: MovingRate,
    window: Window,
    demand: RunningMedian,
    rests_until: Timestamp,
}

impl Usage {
    /// Notes a call on the room, which began at `now`.
    pub fn note_call(&mut self, now: Timestamp, time: Duration, effects: &Effects) {
        let written = BytesWritten::by(effects);
        self.total = self.total + Charge { time, bytes: written.charged };
        self.written_bytes += written.all;
        self.cores.add(now, time.as_secs_f32());
        self.write_rate.add(now, written.all as f32);
        self.window.spent += time;
        // Even a room that is not slowed goes behind those that fell due while it ran.
        self.rests_until = match self.share {
            Some(share) => (self.rests_until.max(now) + time.div_f32(share)).min(now + MAX_REST),
            None => self.rests_until.max(now + time),
        };
    }

    pub fn note_played(&mut self, game_time: Duration) {
        self.window.played += game_time;
    }

    /// Ends a window of `length`. A room that `is_ticking` and has stepped no tick in it keeps the window open.
    pub fn sample_demand(&mut self, length: Duration, is_ticking: bool) {
        let Window { spent, played } = self.window;
        if is_ticking && played.is_zero() {
            return;
        }
        let span = if is_ticking { played } else { length.mul_f32(self.share.unwrap_or(1.0)) };
        self.demand.push(spent.div_duration_f32(span));
        self.window = Window::default();
    }

    /// The part of a core that it would take at full speed; `None` for its first moments.
    pub fn demand(&self) -> Option<f32> {
        self.demand.is_known().then(|| self.demand.get())
    }

    pub fn is_slowed(&self) -> bool {
        self.share.is_some()
    }

    /// Holds it to a part of a core, or with `None` lets it run freely from `now` on.
    pub fn set_share(&mut self, now: Timestamp, share: Option<f32>) {
        if self.is_slowed() && share.is_none() {
            self.rests_until = now;
        }
        self.share = share;
    }

    pub fn total(&self) -> Charge {
        self.total
    }

    /// It takes no step of its own accord before this time.
    pub fn rests_until(&self) -> Timestamp {
        self.rests_until
    }

    /// Whether it is slowed, and must not step yet.
    pub fn is_resting(&self, now: Timestamp) -> bool {
        self.is_slowed() && now < self.rests_until
    }

    /// How long it may step at a time.
    pub fn slice(&self) -> Duration {
        if self.is_slowed() { SLOWED_SLICE } else { SLICE }
    }

    pub fn cost(&self, now: Timestamp, memory_bytes: u64) -> RoomCost {
        RoomCost {
            cores: self.cores.per_second(now),
            cpu_seconds: self.total.time.as_secs_f64(),
            memory_bytes,
            written_bytes_per_second: self.write_rate.per_second(now),
            written_bytes: self.written_bytes,
            slowed: self.is_slowed(),
        }
    }
}

#[derive(Default)]
struct BytesWritten {
    all: u64,
    /// What stays on the disk and grows with requests. The store's logs are replaced, and a keyframe's size is
    /// the game's doing.
    charged: u64,
}

impl BytesWritten {
    fn by(effects: &Effects) -> Self {
        let mut written = Self::default();
        for effect in effects.iter() {
            match effect {
                Effect::Persist(
                    Change::Replace(_, entry) | Change::Append(_, entry) | Change::Result(_, entry),
                ) => written.all += entry.len() as u64,
                Effect::Record(Record::Begin(..)) => written.charged += MATCH_BYTES,
                Effect::Record(Record::Block(_, Block::Keyframe(_, state))) => {
                    written.all += state.len() as u64
                }
                Effect::Record(Record::Block(_, Block::Track(_, track) | Block::ViewDelta(_, track))) => {
                    written.add_charged(track.len())
                }
                Effect::Record(Record::Block(_, Block::Frames(span))) => {
                    written.add_charged(span_bytes(span))
                }
                _ => {}
            }
        }
        written
    }

    fn add_charged(&mut self, bytes: usize) {
        self.all += bytes as u64;
        self.charged += bytes as u64;
    }
}

fn span_bytes(span: &Span) -> usize {
    let mut bytes = ENTRY_BYTES * span.checksums.len();
    for entry in span.frames.iter().flat_map(|frame| &frame.entries) {
        bytes += ENTRY_BYTES;
        if let Entry::Command(command) = entry {
            bytes += command.json.len();
        }
    }
    bytes
}
