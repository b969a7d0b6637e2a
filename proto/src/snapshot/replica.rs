//! A client's copy of the entities, built from snapshots that may come late, twice or not at all.

use std::cmp::Reverse;
use std::collections::VecDeque;

use super::bits_by_kind::SnapshotBits;
use super::generation::{Generation, GenerationTracker};
use super::history::{EntityHistory, Playback};
use super::id_map::IdMap;
use super::record::{RecordMeter, SlotChange, SlotRecord, SpawnRecord, read_records};
use crate::bits::BitReader;
use crate::entities::Entities;
use crate::ids::{EntityId, Seat};
use crate::prefetch::prefetch;
use crate::reason::ProtocolError;
use crate::schema::Schema;
use crate::time::Tick;

/// The most despawned entities kept until the drawn time reaches their end.
const MAX_DESPAWNED: usize = 4096;
/// A group keeps this many versions, or those of a quarter of a second if they are more.
const MIN_VERSIONS: usize = 32;
/// An error that is smoothed away in less time than this looks like a jump.
const MIN_SMOOTHING_SECONDS: f64 = 0.15;

#[derive(Clone, Debug, Default)]
struct ReplicaSlot {
    /// The tick of the newest spawn or despawn. Anything older is about an earlier state of the slot.
    last_turnover: Tick,
    entity: Option<EntityHistory>,
    /// The kind of its last spawn, which a repeated despawn is about.
    last_kind: Option<u8>,
}

/// An entity that the server no longer has, but that is still drawn, since a client draws in the past.
#[derive(Clone, Debug)]
struct Despawned {
    end: Tick,
    entity: EntityHistory,
}

impl Despawned {
    fn is_gone_at(&self, time: f64) -> bool {
        self.end.0 as f64 <= time
    }
}

/// What a packet says about its snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Applied {
    /// The client's predicted entities are now exact at the snapshot's tick, whatever was lost before.
    pub predicted_exact: bool,
    /// The server held nothing back for lack of budget.
    pub complete: bool,
}

/// The client's side of the snapshots.
#[derive(Clone, Debug)]
pub struct Replica {
    schema: Schema,
    tick: Tick,
    slots: Vec<ReplicaSlot>,
    by_id: IdMap<u16>,
    despawned: VecDeque<Despawned>,
    playback: Playback,
    has_deltas: bool,
}

impl Replica {
    /// An empty replica for snapshots that come at most `interval` ticks apart.
    pub fn new(schema: &Schema, interval: u16) -> Self {
        let tick_rate = schema.tick_rate().0;
        let interval = interval.max(1);
        let snapshots_per_second = usize::from(tick_rate / interval);
        let playback = Playback {
            drawn: 0.0,
            interval: interval.into(),
            min_smoothing: f64::from(interval).max(f64::from(tick_rate) * MIN_SMOOTHING_SECONDS),
            max_versions: MIN_VERSIONS.max(snapshots_per_second / 4),
            keeps_history: true,
        };
        Self {
            schema: schema.clone(),
            tick: Tick(0),
            slots: Vec::new(),
            by_id: IdMap::default(),
            despawned: VecDeque::new(),
            playback,
            has_deltas: false,
        }
    }

    /// An empty replica that keeps only the newest state, for a reader that draws nothing.
    pub fn without_history(schema: &Schema) -> Self {
        let mut replica = Self::new(schema, 1);
        replica.playback.keeps_history = false;
        replica
    }

    /// Reads updates that may be deltas, as those of a server from protocol 2 on are.
    pub fn with_deltas(mut self) -> Self {
        self.has_deltas = true;
        self
    }

    /// The tick of the newest snapshot.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// How many slots it has, taken or not. A clone costs in proportion to that.
    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }

    /// Applies one packet of the snapshot of `tick`. A malformed packet changes nothing.
    pub fn apply(&mut self, tick: Tick, reader: &mut BitReader<'_>) -> Result<Applied, ProtocolError> {
        self.apply_with(tick, reader, &mut ())
    }

    /// The same, and adds the packet's bits to `bits`.
    pub fn apply_counting(
        &mut self,
        tick: Tick,
        reader: &mut BitReader<'_>,
        bits: &mut SnapshotBits,
    ) -> Result<Applied, ProtocolError> {
        bits.fit(&self.schema);
        bits.all += reader.left() as u64;
        self.apply_with(tick, reader, bits)
    }

    fn apply_with(
        &mut self,
        tick: Tick,
        reader: &mut BitReader<'_>,
        meter: &mut impl RecordMeter,
    ) -> Result<Applied, ProtocolError> {
        let prefetch_slot = |slot| {
            if let Some(slot) = self.slots.get::<usize>(slot) {
                prefetch(slot);
            }
        };
        let kind_in = |slot: usize| self.slots.get(slot)?.last_kind.map(usize::from);
        let records =
            read_records(&self.schema, self.has_deltas, tick, reader, prefetch_slot, kind_in, meter)?;
        let predicted_exact = reader.flag()?;
        let complete = reader.flag()?;
        reader.finish()?;

        self.tick = self.tick.max(tick);
        for record in &records {
            self.prefetch_history(record);
        }
        for record in records {
            self.apply_record(record, tick);
        }
        Ok(Applied { predicted_exact, complete })
    }

    fn prefetch_history(&self, record: &SlotRecord) {
        let Some(entity) = self.entity_in(record.slot) else { return };
        match record.change {
            SlotChange::Update { group, .. } | SlotChange::Delta { group, .. } => {
                entity.prefetch_group(group)
            }
            SlotChange::Spawn(_) | SlotChange::Despawn => entity.prefetch(),
        }
    }

    fn apply_record(&mut self, record: SlotRecord, tick: Tick) {
        let SlotRecord { slot, change } = record;
        if slot >= self.slots.len() {
            self.slots.resize_with(slot + 1, ReplicaSlot::default);
        }
        if tick < self.slots[slot].last_turnover {
            return;
        }
        match change {
            SlotChange::Despawn => self.despawn(slot, tick),
            SlotChange::Spawn(spawn) => self.spawn(slot, spawn, tick),
            SlotChange::Update { kind, group, version } => {
                if let Some(entity) = &mut self.slots[slot].entity
                    && entity.kind == kind
                {
                    entity.update(group, Some(version), tick, &self.schema, self.playback);
                }
            }
            SlotChange::Delta { kind, group, start, delta } => {
                if let Some(entity) = &mut self.slots[slot].entity
                    && entity.kind == kind
                    && let Some(version) = entity.version_after(group, start, delta, &self.schema)
                {
                    entity.update(group, Some(version), tick, &self.schema, self.playback);
                }
            }
        }
    }

    /// The server repeats a spawn until it is acknowledged, so the slot may hold this very entity already.
    fn spawn(&mut self, slot: usize, spawn: SpawnRecord, tick: Tick) {
        let SpawnRecord { id, kind, owner, groups } = spawn;
        let is_repeat = self
            .entity_in(slot)
            .is_some_and(|held| held.id == id && held.kind == kind && held.owner == owner);
        if !is_repeat {
            self.despawn(slot, tick);
            // An id lives in one slot at a time, so of two claims the older has ended.
            if let Some(&other) = self.by_id.get(&id) {
                let other = usize::from(other);
                if self.slots[other].last_turnover > tick {
                    return;
                }
                // This says nothing of that slot's next entity, whose spawn may yet arrive.
                self.remove_entity(other, tick);
            }
            self.by_id.insert(id, slot as u16);
        }
        let slot = &mut self.slots[slot];
        slot.last_turnover = tick;
        slot.last_kind = kind.try_into().ok();
        let entity =
            slot.entity.get_or_insert_with(|| EntityHistory::new(id, kind, owner, tick, &self.schema));
        for (group, version) in groups.into_iter().enumerate() {
            entity.update(group, version, tick, &self.schema, self.playback);
        }
    }

    fn despawn(&mut self, slot: usize, tick: Tick) {
        self.slots[slot].last_turnover = tick;
        self.remove_entity(slot, tick);
    }

    fn remove_entity(&mut self, slot: usize, end: Tick) {
        let Some(entity) = self.slots[slot].entity.take() else { return };
        let indexed = self.by_id.remove(&entity.id);
        debug_assert_eq!(indexed, Some(slot as u16), "an id is in one slot at a time");
        if self.playback.keeps_history {
            if self.despawned.len() == MAX_DESPAWNED {
                self.despawned.pop_front();
            }
            self.despawned.push_back(Despawned { end, entity });
        }
    }

    fn entity_in(&self, slot: usize) -> Option<&EntityHistory> {
        self.slots.get(slot)?.entity.as_ref()
    }

    fn entities(&self) -> impl Iterator<Item = &EntityHistory> {
        self.slots.iter().filter_map(|slot| slot.entity.as_ref())
    }

    /// Adds every entity as of the newest snapshot.
    pub fn newest(&self, out: &mut Entities) {
        for entity in self.entities() {
            entity.add_newest(self.tick, &self.schema, out);
        }
    }

    /// The generation of the entity that has this id in the newest snapshot, if one has.
    pub fn newest_generation(&self, id: EntityId) -> Option<Generation> {
        self.entity_in(usize::from(*self.by_id.get(&id)?)).map(Generation::of_replicated)
    }

    fn is_predicted(&self, entity: &EntityHistory, seats: &[Seat]) -> bool {
        self.schema.kind_at(entity.kind).is_predicted()
            && entity.owner.is_some_and(|owner| seats.contains(&owner))
    }

    fn predicted(&self, seat: Seat) -> impl Iterator<Item = &EntityHistory> {
        self.entities().filter(move |entity| self.is_predicted(entity, &[seat]))
    }

    /// Adds the entities that `seat` predicts, as of the newest snapshot.
    pub fn predicted_by(&self, seat: Seat, out: &mut Entities) {
        for entity in self.predicted(seat) {
            entity.add_newest(self.tick, &self.schema, out);
        }
    }

    /// Lets `tracker` observe the entities that `seat` predicts.
    pub fn note_predicted_by(&self, seat: Seat, tracker: &mut GenerationTracker) {
        tracker.observe_replicated(self.predicted(seat));
    }

    /// Adds to the entities that `seat` predicts their [neighbours](crate::Kind::with_neighbours).
    pub fn add_neighbours(&self, seat: Seat, own: &mut Entities) {
        let own_count = own.len();
        for entity in self.entities() {
            let reach = self.schema.kind_at(entity.kind).neighbourhood;
            let may_be_neighbour = reach > 0.0 && entity.owner != Some(seat);
            if !may_be_neighbour {
                continue;
            }
            // Its position is known only once it has been decoded, so it is added on trial.
            entity.add_newest(self.tick, &self.schema, own);
            let other = &own[own.len() - 1];
            let is_near = own[..own_count]
                .iter()
                .any(|own| own.kind_index == entity.kind && own.distance_to(other) <= reach);
            if !is_near {
                own.pop();
            }
        }
    }

    /// Says that the client has drawn up to `time`, in ticks. What lies before it is forgotten, and a
    /// record that comes too late for it is smoothed in from there.
    pub fn play_to(&mut self, time: f64) {
        self.playback.drawn = time;
        while self.despawned.front().is_some_and(|despawned| despawned.is_gone_at(time)) {
            self.despawned.pop_front();
        }
    }

    /// Adds the entities as they are drawn at `time`, in ticks, without those that `predicting` predict.
    pub fn sample(&self, time: f64, predicting: &[Seat], out: &mut Entities) {
        for entity in self.drawn(time, predicting) {
            entity.add_sample(time, &self.schema, out);
        }
    }

    /// The id and generation of each entity that [`Self::sample`] adds.
    pub fn generations(
        &self,
        time: f64,
        predicting: &[Seat],
    ) -> impl Iterator<Item = (EntityId, Generation)> {
        self.drawn(time, predicting).map(|entity| (entity.id, Generation::of_replicated(entity)))
    }

    fn drawn(&self, time: f64, predicting: &[Seat]) -> impl Iterator<Item = &EntityHistory> {
        let present = self.entities().filter(move |entity| entity.has_spawned_by(time));
        let all = self.despawned_but_drawn(time).into_iter().chain(present);
        all.filter(move |entity| !self.is_predicted(entity, predicting))
    }

    fn despawned_but_drawn(&self, time: f64) -> Vec<&EntityHistory> {
        let is_replaced = |id: EntityId| {
            let successor = self.by_id.get(&id).and_then(|&slot| self.entity_in(slot.into()));
            successor.is_some_and(|successor| successor.has_spawned_by(time))
        };
        let mut drawn = Vec::new();
        for despawned in &self.despawned {
            let entity = &despawned.entity;
            if !despawned.is_gone_at(time) && entity.has_spawned_by(time) && !is_replaced(entity.id) {
                drawn.push(entity);
            }
        }
        // A despawn that came late can make two generations of one id overlap. The later one is drawn.
        drawn.sort_unstable_by_key(|entity| (entity.id, Reverse(entity.spawned)));
        drawn.dedup_by_key(|entity| entity.id);
        drawn
    }
}
