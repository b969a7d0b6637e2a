//! A room's entities in numbered slots, with the current version of each group encoded once for all clients.

use super::id_map::IdMap;
use super::interest::InterestIndex;
use super::slots::{FreeSlots, SlotSet, has_bit, set_bits, slots_in_word};
use super::table_slot::TableSlot;
use crate::bits::{BitWriter, bits_for};
use crate::dead_reckoning::{ENTITY_ID_ORDER, WrongType};
use crate::entities::Entities;
use crate::entity::Entity;
use crate::ids::{EntityId, Seat};
use crate::layout::{DESPAWN_TAG, KindLayout};
use crate::prefetch::{LOOK_AHEAD, prefetch};
use crate::schema::Schema;
use crate::time::Tick;
use crate::value::Value;
use crate::viewer::Viewer;

/// The most entities that a game may publish at once.
pub const MAX_ENTITIES: usize = 1 << 15;
/// For this long an id is kept out of a slot that it has left. A client that hears nothing for so long has
/// lost its connection.
const SLOT_REUSE_SECONDS: u64 = 10;

/// A published entity that does not fit the game's schema.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{kind} {id} {mistake}")]
pub struct PublishError {
    kind: String,
    id: EntityId,
    mistake: PublishMistake,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
enum PublishMistake {
    #[error("has {values} values for {fields} fields")]
    ValueCount { values: usize, fields: usize },
    #[error("shares its id with another entity")]
    DuplicateId,
    #[error("has {value:?}, a value of the wrong type, in {field:?}")]
    WrongType { value: Value, field: String },
    #[error("is owned by seat {0}, which does not exist")]
    NoSuchSeat(Seat),
    #[error("is one more than the limit of {MAX_ENTITIES} entities")]
    TooMany,
}

/// What to tell a client about a slot. A mask has a bit for each group to include.
#[derive(Clone, Copy, Debug)]
pub(super) enum SlotMessage {
    Despawn,
    Spawn(u8),
    Update {
        groups: u8,
        /// The groups whose previous version the client has. `None` if it reads no deltas.
        has_previous: Option<u8>,
    },
}

/// The published entities of one room, in numbered slots.
///
/// A slot stays empty for at least one update between two entities. Every sender observes every update,
/// so it sees the one leave before the other enters.
#[derive(Debug)]
pub struct Table {
    schema: Schema,
    tick: Tick,
    previous_tick: Tick,
    /// Counts the passes over a tick's entities: the updates, and the ticks noted between them.
    pass: u64,
    slots: Vec<TableSlot>,
    by_id: IdMap<u16>,
    /// Each entity's slot before an update. Looked up in one loop, their cache misses overlap.
    expected_slots: Vec<Option<u16>>,
    free: FreeSlots,
    /// The slots whose groups got a new version in the last update, and for each of those slots, which groups.
    changed: SlotSet,
    changed_groups: Vec<u8>,
    /// The slots that have a group which is extrapolated.
    moving: SlotSet,
    /// The slots that have no public group.
    private: Vec<u16>,
    interest: InterestIndex,
}

impl Table {
    /// A table with no entities.
    pub fn new(schema: &Schema) -> Self {
        Self {
            schema: schema.clone(),
            tick: Tick(0),
            previous_tick: Tick(0),
            pass: 0,
            slots: Vec::new(),
            by_id: IdMap::default(),
            expected_slots: Vec::new(),
            free: FreeSlots::default(),
            changed: SlotSet::default(),
            changed_groups: Vec::new(),
            moving: SlotSet::default(),
            private: Vec::new(),
            interest: InterestIndex::new(schema.seats()),
        }
    }

    /// The tick of the last update.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Takes the entities of a tick that has no update. An id that is missing from them, or is on another
    /// entity, is new at the next update whatever holds it then.
    pub fn note_between(&mut self, entities: &Entities) {
        self.pass += 1;
        for entity in entities.iter() {
            let Some(&index) = self.by_id.get(&entity.id) else { continue };
            let slot = &mut self.slots[usize::from(index)];
            if slot.still_holds(entity, self.pass) {
                slot.seen = self.pass;
            }
        }
    }

    /// Takes the truth at `tick`, which is later than the last, and makes a new version of each group
    /// that has left its tolerance. Pass `focused` if any viewer has a focus. After an error the
    /// table must not be used.
    pub fn update(&mut self, tick: Tick, entities: &Entities, focused: bool) -> Result<(), PublishError> {
        self.previous_tick = std::mem::replace(&mut self.tick, tick);
        self.pass += 1;
        let reuse_ticks = SLOT_REUSE_SECONDS * u64::from(self.schema.tick_rate().0);
        self.free.forget_despawns_before(tick.back(reuse_ticks));
        self.changed.clear();
        self.moving.clear();
        self.private.clear();
        self.interest.clear_owners();

        self.publish_all(entities)?;
        self.free_unseen_slots();

        if focused {
            let numbered = self.slots.iter().zip(0..);
            self.interest.set_positions(numbered.filter_map(|(slot, index)| Some((slot.position?, index))));
        } else {
            self.interest.clear_positions();
        }
        Ok(())
    }

    fn publish_all(&mut self, entities: &Entities) -> Result<(), PublishError> {
        prefetch(&self.slots[..]);
        self.expected_slots.clear();
        self.expected_slots.extend(entities.iter().map(|entity| self.by_id.get(&entity.id).copied()));
        let schema = self.schema.clone();
        for (index, entity) in entities.iter().enumerate() {
            if let Some(&Some(coming)) = self.expected_slots.get(index + LOOK_AHEAD) {
                self.slots[usize::from(coming)].prefetch();
            }
            if let Err(mistake) = self.publish(entity, &schema.layout().kinds[entity.kind_index]) {
                return Err(PublishError { kind: entity.kind.name.clone(), id: entity.id, mistake });
            }
        }
        Ok(())
    }

    fn publish(&mut self, entity: &Entity, layout: &KindLayout) -> Result<(), PublishMistake> {
        let values = entity.values.len();
        let fields = entity.kind.fields.len();
        if values != fields {
            return Err(PublishMistake::ValueCount { values, fields });
        }
        let existing = self.existing_slot(entity)?;
        let index = match existing {
            Some(index) => index,
            None => self.occupy(entity)?,
        };

        let slot = &mut self.slots[index];
        slot.seen = self.pass;
        let changed_groups = match existing {
            Some(_) => slot.follow(layout, self.previous_tick, self.tick, entity),
            // A new entity is no change: a sender finds it when it enters a client's interest.
            None => slot.begin(layout, self.tick, entity).map(|()| 0),
        };
        let changed_groups = changed_groups.map_err(|WrongType { field }| PublishMistake::WrongType {
            value: entity.values[field].clone(),
            field: entity.kind.fields[field].name.clone(),
        })?;
        let number =
            |field: usize| if let Value::Number(number) = entity.values[field] { number } else { 0.0 };
        slot.position = layout.position.map(|[x, y]| [number(x), number(y)]);

        self.changed.insert_if(index, changed_groups != 0);
        self.changed_groups[index] = changed_groups;
        self.moving.insert_if(index, slot.moving_groups != 0);
        if let Some(owner) = entity.owner {
            let Some(owned) = self.interest.owned_by(owner) else {
                return Err(PublishMistake::NoSuchSeat(owner));
            };
            owned.push(index as u16);
        }
        if !layout.groups.iter().any(|group| group.public) {
            self.private.push(index as u16);
        }
        Ok(())
    }

    /// The slot of an entity that the last pass had too.
    #[inline]
    fn existing_slot(&self, entity: &Entity) -> Result<Option<usize>, PublishMistake> {
        let Some(&index) = self.by_id.get(&entity.id) else { return Ok(None) };
        let index = usize::from(index);
        let slot = &self.slots[index];
        if slot.seen == self.pass {
            return Err(PublishMistake::DuplicateId);
        }
        Ok(slot.still_holds(entity, self.pass).then_some(index))
    }

    /// Gives a new entity a slot.
    fn occupy(&mut self, entity: &Entity) -> Result<usize, PublishMistake> {
        let index = self.allocate_slot(entity.id)?;
        let layout = self.schema.layout();
        let slot = &mut self.slots[index];
        slot.id = entity.id;
        slot.kind = entity.kind_index;
        slot.owner = entity.owner;
        slot.team = entity.team;
        slot.spawn_header.clear();
        slot.spawn_header.golomb(entity.id.0.into(), ENTITY_ID_ORDER);
        slot.spawn_header.option(entity.owner, |writer, owner| layout.write_seat(owner, writer));
        debug_assert!(slot.position.is_none(), "a free slot is in no grid");
        self.by_id.insert(entity.id, index as u16);
        let is_placed =
            layout.kinds[slot.kind].position.is_some() && !entity.kind.flags.is_always_of_interest;
        self.interest.insert(index, is_placed);
        Ok(index)
    }

    fn allocate_slot(&mut self, id: EntityId) -> Result<usize, PublishMistake> {
        if let Some(index) = self.free.take_for(id) {
            return Ok(index.into());
        }
        if self.slots.len() == MAX_ENTITIES {
            // A slot that the id has lately left is better than none.
            return self.free.take_any().map(usize::from).ok_or(PublishMistake::TooMany);
        }
        self.slots.push(TableSlot::default());
        self.changed_groups.push(0);
        self.changed.grow(self.slots.len());
        self.moving.grow(self.slots.len());
        Ok(self.slots.len() - 1)
    }

    /// Empties the slots whose entity this pass did not find.
    fn free_unseen_slots(&mut self) {
        for word in 0..self.interest.live().words().len() {
            for index in slots_in_word(word, self.interest.live().words()[word]) {
                let slot = &mut self.slots[index];
                if slot.seen == self.pass {
                    continue;
                }
                // The id may already be on a new entity, in another slot.
                if self.by_id.get(&slot.id) == Some(&(index as u16)) {
                    self.by_id.remove(&slot.id);
                }
                slot.position = None;
                self.interest.remove(index);
                self.free.release(self.tick, slot.id, index as u16);
            }
        }
    }
}

/// What a sender reads.
impl Table {
    pub(super) fn schema(&self) -> &Schema {
        &self.schema
    }

    #[inline]
    pub(super) fn slots(&self) -> &[TableSlot] {
        &self.slots
    }

    /// The slots that kept their entity in the last update, and got a new version of any group.
    #[inline]
    pub(super) fn changed(&self) -> &SlotSet {
        &self.changed
    }

    /// A bit for each group of a [changed](Self::changed) slot that got a new version.
    #[inline]
    pub(super) fn changed_groups(&self, index: usize) -> u8 {
        self.changed_groups[index]
    }

    /// Whether `viewer` extrapolates any of `slots`.
    pub(super) fn moves_for(&self, viewer: &Viewer, slots: &SlotSet) -> bool {
        let words = slots.words().iter().zip(self.moving.words()).enumerate();
        let mut moving = words.flat_map(|(word, (wanted, moving))| slots_in_word(word, wanted & moving));
        moving.any(|index| self.visible_groups(index, viewer) & self.slots[index].moving_groups != 0)
    }

    pub(super) fn visible_groups(&self, index: usize, viewer: &Viewer) -> u8 {
        let slot = &self.slots[index];
        viewer.visible_groups(self.schema.kind_at(slot.kind), slot.owner, slot.team)
    }

    /// Fills `wanted` with the slots of interest to a viewer whose interest so far is `current`.
    pub(super) fn select_interest(&self, viewer: &Viewer, current: &SlotSet, wanted: &mut SlotSet) {
        self.interest.select(viewer, current, wanted);
        // A client must not even learn that an entity exists, if it may see none of its groups.
        for &slot in &self.private {
            if self.visible_groups(slot.into(), viewer) == 0 {
                wanted.remove(slot.into());
            }
        }
    }

    /// Takes out of `wanted` the slots of others' entities that the game hides.
    pub(super) fn remove_unseen(
        &self,
        viewer: &Viewer,
        sees: &dyn Fn(EntityId) -> bool,
        wanted: &mut SlotSet,
    ) {
        for word in 0..wanted.words().len() {
            for index in slots_in_word(word, wanted.words()[word]) {
                let slot = &self.slots[index];
                if !viewer.owns(slot.owner) && !sees(slot.id) {
                    wanted.remove(index);
                }
            }
        }
    }

    /// The width of a slot's number.
    pub(super) fn slot_bits(&self) -> u32 {
        bits_for(self.slots.len().saturating_sub(1) as u64)
    }

    /// The size in bits of what [`Self::write`] writes, or a few bits more.
    #[inline]
    pub(super) fn size(&self, index: usize, message: SlotMessage) -> usize {
        let record_header = (self.schema.layout().tag_bits + self.slot_bits()) as usize;
        let slot = &self.slots[index];
        match message {
            SlotMessage::Despawn => record_header,
            SlotMessage::Spawn(groups) => {
                let visibility_flags = slot.versions.len();
                let versions = set_bits(groups).map(|group| slot.versions[group].size(self.tick, false));
                record_header + slot.spawn_header.bit_len() + visibility_flags + versions.sum::<usize>()
            }
            SlotMessage::Update { groups, has_previous } => {
                let delta_flag = usize::from(has_previous.is_some());
                let version = |group: usize| {
                    let has_previous = has_previous.is_some_and(|mask| has_bit(mask, group));
                    slot.versions[group].size(self.tick, has_previous)
                };
                set_bits(groups).map(|group| record_header + delta_flag + version(group)).sum()
            }
        }
    }

    /// Writes one record for a despawn or a spawn, and one for each group of an update.
    #[inline]
    pub(super) fn write(&self, index: usize, message: SlotMessage, writer: &mut BitWriter) {
        let slot = &self.slots[index];
        let kind = &self.schema.layout().kinds[slot.kind];
        match message {
            SlotMessage::Despawn => self.write_record_header(DESPAWN_TAG, index, writer),
            SlotMessage::Spawn(groups) => {
                self.write_record_header(kind.spawn_tag, index, writer);
                writer.append(&slot.spawn_header);
                for (bit, (group, version)) in kind.groups.iter().zip(&slot.versions).enumerate() {
                    let visible = has_bit(groups, bit);
                    if !group.public {
                        writer.flag(visible);
                    }
                    if visible {
                        version.write(group, self.tick, writer);
                    }
                }
            }
            SlotMessage::Update { groups, has_previous } => {
                for bit in set_bits(groups) {
                    let (group, version) = (&kind.groups[bit], &slot.versions[bit]);
                    self.write_record_header(kind.update_tag(bit), index, writer);
                    match has_previous {
                        Some(mask) if group.moves => {
                            version.write_or_delta(self.tick, has_bit(mask, bit), writer)
                        }
                        _ => version.write(group, self.tick, writer),
                    }
                }
            }
        }
    }

    /// The tag and then the slot, in one write.
    #[inline]
    fn write_record_header(&self, tag: u64, index: usize, writer: &mut BitWriter) {
        let tag_bits = self.schema.layout().tag_bits;
        writer.bits(tag | ((index as u64) << tag_bits), tag_bits + self.slot_bits());
    }
}
