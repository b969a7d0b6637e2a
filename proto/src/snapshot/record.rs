//! Reads the records of a snapshot's packet.

use crate::bits::BitReader;
use crate::dead_reckoning::{ENTITY_ID_ORDER, GroupLayout, QuantisedGroup};
use crate::delta::Delta;
use crate::ids::{EntityId, Seat};
use crate::layout::{AGE_ORDER, SLOT_WIDTH_BITS, Tag};
use crate::reason::ProtocolError;
use crate::schema::Schema;
use crate::time::Tick;

// A record or a field may take next to no bits, so a packet's size does not bound the memory that it asks
// for. That is counted apart, in fields.
/// What a record, or a group of a spawn, costs beside its fields.
const RECORD_COST: usize = 16;
/// Each slot that a packet can name has room for a despawn and for every group of the largest kind.
const MAX_COST_PER_SLOT: usize = 320;
/// Enough for most packets.
const USUAL_RECORDS: usize = 64;

/// A group's values from some tick on.
#[derive(Clone, Debug)]
pub(super) struct GroupVersion {
    /// The tick on which the values were true. For a group that does not move, that of the snapshot.
    pub start: Tick,
    pub values: QuantisedGroup,
}

pub(super) struct SpawnRecord {
    pub id: EntityId,
    pub kind: usize,
    pub owner: Option<Seat>,
    /// `None` for a group that this client may not see.
    pub groups: Vec<Option<GroupVersion>>,
}

pub(super) enum SlotChange {
    Despawn,
    Spawn(SpawnRecord),
    Update { kind: usize, group: usize, version: GroupVersion },
    Delta { kind: usize, group: usize, start: Tick, delta: Delta },
}

impl SlotChange {
    fn kind(&self) -> Option<usize> {
        match self {
            Self::Despawn => None,
            Self::Spawn(SpawnRecord { kind, .. }) | Self::Update { kind, .. } | Self::Delta { kind, .. } => {
                Some(*kind)
            }
        }
    }

    fn cost(&self, schema: &Schema) -> usize {
        let contents = match self {
            Self::Despawn => 0,
            Self::Update { version, .. } => version.values.len(),
            Self::Delta { delta, .. } => delta.field_count(),
            Self::Spawn(spawn) => schema.kind_at(spawn.kind).fields.len() + spawn.groups.len() * RECORD_COST,
        };
        RECORD_COST + contents
    }
}

pub(super) struct SlotRecord {
    pub slot: usize,
    pub change: SlotChange,
}

/// Is told how many bits each record and each value took. `()` costs nothing.
pub(super) trait RecordMeter {
    fn note_record(&mut self, _kind: usize, _bits: usize) {}
    fn note_field(&mut self, _kind: usize, _field: usize, _bits: usize) {}
}

impl RecordMeter for () {}

/// Reads a packet of the snapshot of `tick` up to its end tag. `on_slot` gets each slot as soon as that is
/// known, so that the caller can prefetch it. `kind_in` gives the kind that a slot has, or last had.
pub(super) fn read_records(
    schema: &Schema,
    has_deltas: bool,
    tick: Tick,
    reader: &mut BitReader<'_>,
    on_slot: impl Fn(usize),
    kind_in: impl Fn(usize) -> Option<usize>,
    meter: &mut impl RecordMeter,
) -> Result<Vec<SlotRecord>, ProtocolError> {
    let layout = schema.layout();
    let slot_bits = reader.bits(SLOT_WIDTH_BITS)? as u32;
    let max_cost = MAX_COST_PER_SLOT << slot_bits;
    let mut cost = 0;
    let mut records = Vec::with_capacity(USUAL_RECORDS);
    loop {
        let left = reader.left();
        let Some(&tag) = layout.tags.get(reader.bits(layout.tag_bits)? as usize) else {
            return Err(ProtocolError::new("a record is of a type that the schema does not have"));
        };
        if let Tag::End = tag {
            return Ok(records);
        }
        let slot = reader.bits(slot_bits)? as usize;
        on_slot(slot);
        let change = match tag {
            Tag::Update { kind, group } => {
                let fields = &layout.kinds[kind].groups[group];
                if has_deltas && fields.moves && reader.flag()? {
                    let start = read_start(tick, reader)?;
                    let delta =
                        Delta::decode(fields, reader, |field, bits| meter.note_field(kind, field, bits))?;
                    SlotChange::Delta { kind, group, start, delta }
                } else {
                    SlotChange::Update {
                        kind,
                        group,
                        version: read_version(fields, kind, tick, reader, meter)?,
                    }
                }
            }
            Tag::Spawn { kind } => SlotChange::Spawn(read_spawn(schema, kind, tick, reader, meter)?),
            Tag::Despawn | Tag::End => SlotChange::Despawn,
        };
        if let Some(kind) = change.kind().or_else(|| kind_in(slot)) {
            meter.note_record(kind, left - reader.left());
        }
        cost += change.cost(schema);
        if cost > max_cost {
            return Err(ProtocolError::new("a snapshot has more records than its slots can have"));
        }
        records.push(SlotRecord { slot, change });
    }
}

fn read_spawn(
    schema: &Schema,
    kind: usize,
    tick: Tick,
    reader: &mut BitReader<'_>,
    meter: &mut impl RecordMeter,
) -> Result<SpawnRecord, ProtocolError> {
    let layout = schema.layout();
    let id = EntityId(reader.bounded(ENTITY_ID_ORDER, u32::MAX.into(), "an entity id")? as u32);
    let owner = reader.option(|reader| layout.read_seat(reader))?;
    let mut groups = Vec::with_capacity(layout.kinds[kind].groups.len());
    for group in &layout.kinds[kind].groups {
        let is_visible = group.public || reader.flag()?;
        groups.push(if is_visible { Some(read_version(group, kind, tick, reader, meter)?) } else { None });
    }
    Ok(SpawnRecord { id, kind, owner, groups })
}

#[inline]
fn read_version(
    group: &GroupLayout,
    kind: usize,
    tick: Tick,
    reader: &mut BitReader<'_>,
    meter: &mut impl RecordMeter,
) -> Result<GroupVersion, ProtocolError> {
    let start = if group.moves { read_start(tick, reader)? } else { tick };
    let values = group.decode(reader, |field, bits| meter.note_field(kind, field, bits))?;
    Ok(GroupVersion { start, values })
}

#[inline]
fn read_start(tick: Tick, reader: &mut BitReader<'_>) -> Result<Tick, ProtocolError> {
    reader.bounded(AGE_ORDER, tick.0, "the age of a record").map(|age| tick.back(age))
}
