//! What a spectator saw: snapshots in a real-time game, and views in a turn-based one.

use std::ops::Range;

use tickwire_proto::snapshot::Replica;
use tickwire_proto::{BitReader, Entities, Entity, Schema, Tick};

use crate::error::{MAX_BLOCK, MAX_TRACK, TrackError};

struct TrackBlock {
    tick: Tick,
    /// Its place in the track's bytes.
    place: Range<usize>,
}

/// The blocks of a track, by tick.
#[derive(Default)]
pub(crate) struct TrackBlocks {
    blocks: Vec<TrackBlock>,
    bytes: Vec<u8>,
}

impl TrackBlocks {
    pub fn push(&mut self, tick: Tick, block: &[u8]) -> Result<(), TrackError> {
        if tick < self.last_tick() {
            return Err(TrackError::OutOfOrder);
        }
        if block.len() > MAX_BLOCK {
            return Err(TrackError::TooLarge(block.len()));
        }
        let start = self.bytes.len();
        if start + block.len() > MAX_TRACK {
            return Err(TrackError::TooLong);
        }
        self.bytes.extend_from_slice(block);
        self.blocks.push(TrackBlock { tick, place: start..self.bytes.len() });
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.blocks.len()
    }

    pub fn first_tick(&self) -> Tick {
        self.blocks.first().map_or(Tick(0), |block| block.tick)
    }

    pub fn last_tick(&self) -> Tick {
        self.blocks.last().map_or(Tick(0), |block| block.tick)
    }

    pub fn get(&self, index: usize) -> Option<&[u8]> {
        Some(&self.bytes[self.blocks.get(index)?.place.clone()])
    }

    /// How many blocks there are up to `time`.
    pub fn count_through(&self, time: f64) -> usize {
        self.blocks.partition_point(|block| block.tick.0 as f64 <= time)
    }

    /// The median number of ticks between blocks.
    fn usual_interval(&self) -> u16 {
        let mut gaps: Vec<_> = self.blocks.windows(2).map(|pair| pair[1].tick.since(pair[0].tick)).collect();
        gaps.sort_unstable();
        gaps.get(gaps.len() / 2).map_or(1, |&gap| gap.try_into().unwrap_or(u16::MAX))
    }
}

/// A track has at most this many keyframes after its first.
const MAX_KEYFRAMES: usize = 64;
/// Between two keyframes lie at least this many bytes for each slot, so that they take memory in proportion to the file.
const MIN_BYTES_PER_SLOT: usize = 16;

/// A replica that has taken the first blocks of a track.
#[derive(Clone)]
struct Position {
    replica: Replica,
    applied: usize,
}

impl Position {
    fn advance(&mut self, track: &TrackBlocks, through: usize, lead: f64) {
        for TrackBlock { tick, place } in &track.blocks[self.applied..through] {
            self.replica.play_to(tick.0 as f64 - lead);
            // Every block was read once when the file was opened.
            let _ = self.replica.apply(*tick, &mut BitReader::new(&track.bytes[place.clone()]));
        }
        self.applied = through;
    }
}

/// Interpolates a track of snapshots as a live client would. Each snapshot builds on those before it, and the file's
/// own keyframes need the game's rules. So it keeps copies of its replica as keyframes, and seeks from the nearest.
pub(crate) struct SnapshotCursor {
    /// How far past a time its blocks must have been taken.
    lead: f64,
    /// In order. The first has taken no block.
    keyframes: Vec<Position>,
    position: Position,
    entities: Entities,
}

impl SnapshotCursor {
    pub fn new(schema: &Schema, track: &TrackBlocks) -> Self {
        let interval = track.usual_interval();
        // A record may be an interval older than its block, and it fades in over the interval before that.
        let lead = 2.0 * f64::from(interval);
        let mut position = Position { replica: Replica::new(schema, interval), applied: 0 };
        let mut keyframes = vec![position.clone()];
        let mut bytes_since = 0;
        for block in &track.blocks {
            position.advance(track, position.applied + 1, lead);
            bytes_since += block.place.len();
            let least = MIN_BYTES_PER_SLOT * position.replica.slot_count();
            if bytes_since > least.max(track.bytes.len() / MAX_KEYFRAMES) {
                keyframes.push(position.clone());
                bytes_since = 0;
            }
        }
        Self { lead, keyframes, position, entities: Entities::new(schema) }
    }

    /// The entities of the last seek, by id.
    pub fn entities(&self) -> &Entities {
        &self.entities
    }

    /// Returns how many blocks it had to take.
    pub fn seek(&mut self, track: &TrackBlocks, time: f64) -> usize {
        let wanted = track.count_through(time + self.lead);
        let nearest = &self.keyframes[self.keyframes.partition_point(|each| each.applied <= wanted) - 1];
        if !(nearest.applied..=wanted).contains(&self.position.applied) {
            self.position = nearest.clone();
        }
        let taken = wanted - self.position.applied;
        self.position.advance(track, wanted, self.lead);
        self.entities.clear();
        self.position.replica.sample(time, &[], &mut self.entities);
        self.entities.sort_unstable_by_key(Entity::id);
        taken
    }
}
