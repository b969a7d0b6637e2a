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

/// Interpolates a track of snapshots as a live client would. Each snapshot builds on those before it, so to go
/// back it starts again from the first.
pub(crate) struct SnapshotCursor {
    schema: Schema,
    interval: u16,
    replica: Replica,
    /// How many blocks the replica has taken.
    applied: usize,
    entities: Entities,
}

impl SnapshotCursor {
    pub fn new(schema: &Schema, track: &TrackBlocks) -> Self {
        let interval = track.usual_interval();
        Self {
            schema: schema.clone(),
            interval,
            replica: Replica::new(schema, interval),
            applied: 0,
            entities: Entities::new(schema),
        }
    }

    /// The entities of the last seek, by id.
    pub fn entities(&self) -> &Entities {
        &self.entities
    }

    pub fn seek(&mut self, track: &TrackBlocks, time: f64) {
        // A record may be an interval older than its block, and it fades in over the interval before that.
        let lead = 2.0 * f64::from(self.interval);
        let wanted = track.count_through(time + lead);
        if wanted < self.applied {
            self.replica = Replica::new(&self.schema, self.interval);
            self.applied = 0;
        }
        for TrackBlock { tick, place } in &track.blocks[self.applied..wanted] {
            self.replica.play_to(tick.0 as f64 - lead);
            // Every block was read once when the file was opened.
            let _ = self.replica.apply(*tick, &mut BitReader::new(&track.bytes[place.clone()]));
        }
        self.applied = wanted;
        self.entities.clear();
        self.replica.sample(time, &[], &mut self.entities);
        self.entities.sort_unstable_by_key(Entity::id);
    }
}
