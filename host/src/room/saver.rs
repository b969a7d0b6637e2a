//! How far a room's log in the store has come.

use std::time::Duration;

use tickwire_proto::frame::Span;
use tickwire_proto::{Tick, Timestamp};

use crate::storage::Change;

/// While the store is away, a room stops keeping frames or checksums for it at this many, and will write a checkpoint.
const MAX_UNSAVED_FRAMES: usize = 1024;

/// A room whose checkpoints would take more than this writes them less often.
const CHECKPOINT_BYTES_PER_SECOND: f64 = 160e3;
/// But not once it has worked for this long since the last, most of which a recovery would have to do again.
const MAX_UNSAVED_WORK: Duration = Duration::from_millis(1500);

/// When a real-time room's next checkpoint is due. So what they cost follows how busy the room is, and not how large.
#[derive(Clone, Copy)]
pub(super) struct CheckpointSchedule {
    last: Timestamp,
    least_wait: Duration,
    longest_wait: Duration,
}

impl CheckpointSchedule {
    /// After a checkpoint of `len` bytes.
    pub fn after(now: Timestamp, usual_wait: Duration, len: usize) -> Self {
        let by_size = Duration::from_secs_f64(len as f64 / CHECKPOINT_BYTES_PER_SECOND);
        Self { last: now, least_wait: usual_wait, longest_wait: by_size.max(usual_wait) }
    }

    /// Rooms that open or resume together would otherwise hold up their shard together, at every checkpoint.
    pub fn out_of_step(self, room_id: u64) -> Self {
        let phase = xxhash_rust::xxh3::xxh3_64(&room_id.to_le_bytes()) as f64 / u64::MAX as f64;
        Self { longest_wait: self.longest_wait.mul_f64(phase), ..self }
    }

    /// `demand` is the part of a core that the room takes, if that is known.
    pub fn is_due(self, now: Timestamp, demand: Option<f32>) -> bool {
        let waited = now - self.last;
        let work = waited.as_secs_f32() * demand.unwrap_or(0.0);
        waited >= self.longest_wait || (waited >= self.least_wait && work >= MAX_UNSAVED_WORK.as_secs_f32())
    }
}

/// The end of a log that can be added to.
pub(super) struct LogTail {
    /// How many entries the log has.
    pub entries: u32,
    pub frames_through: Tick,
    pub notices_through: u64,
    /// The number of the match file that it names.
    pub part: u32,
    pub schedule: CheckpointSchedule,
    /// A checkpoint that replaces the log one batch late. The match file has its frames by then, so that a
    /// crash leaves no gap between that file and the next.
    pub deferred_checkpoint: Option<Change>,
}

pub(super) struct Saver {
    /// The fencing token of the room's writes. It grows whenever the room changes hands.
    pub term: u32,
    /// Whether the store may know the room.
    pub is_stored: bool,
    /// `None` if the next write must be a checkpoint.
    pub tail: Option<LogTail>,
}

impl Saver {
    pub fn for_new_room() -> Self {
        Self { term: 1, is_stored: false, tail: None }
    }

    pub fn for_resumed_room(term: u32) -> Self {
        Self { term, is_stored: true, tail: None }
    }

    pub fn require_checkpoint(&mut self) {
        self.tail = None;
    }

    /// The tick after which the match must keep its frames for the next write, if that needs any.
    pub fn frames_needed_after(&mut self, frames: &Span) -> Option<Tick> {
        let saved_through = self.tail.as_ref()?.frames_through;
        let saved_frames = frames.frames.partition_point(|frame| frame.tick <= saved_through);
        let saved_checksums = frames.checksums.partition_point(|(tick, _)| *tick <= saved_through);
        let unsaved = (frames.frames.len() - saved_frames).max(frames.checksums.len() - saved_checksums);
        if unsaved > MAX_UNSAVED_FRAMES {
            self.require_checkpoint();
            return None;
        }
        Some(saved_through)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const USUAL: Duration = Duration::from_secs(2);

    fn wait_in_tenths(schedule: CheckpointSchedule, demand: f32) -> u64 {
        let is_due = |tenths: &u64| schedule.is_due(Duration::from_millis(100 * tenths).into(), Some(demand));
        (0..).find(is_due).unwrap()
    }

    #[test]
    fn a_large_room_waits_longer_unless_it_is_busy() {
        let wait =
            |len, demand| wait_in_tenths(CheckpointSchedule::after(Timestamp::ZERO, USUAL, len), demand);
        assert_eq!([wait(50_000, 0.0), wait(50_000, 1.0)], [20, 20]);
        assert_eq!([wait(3_200_000, 0.0), wait(3_200_000, 0.25), wait(3_200_000, 1.0)], [200, 60, 20]);
    }

    #[test]
    fn rooms_that_open_together_take_their_checkpoints_apart() {
        let mut rooms_by_tenth = [0; 21];
        for room in 0..200 {
            let schedule = CheckpointSchedule::after(Timestamp::ZERO, USUAL, 1000).out_of_step(room);
            rooms_by_tenth[wait_in_tenths(schedule, 0.0) as usize] += 1;
        }
        assert!(rooms_by_tenth.iter().all(|&rooms| rooms <= 25), "{rooms_by_tenth:?}");
    }
}
