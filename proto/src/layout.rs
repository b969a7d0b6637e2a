//! The wire layout that follows from a schema, and the checks that a schema must pass.

use std::sync::Arc;

use crate::bits::{BitReader, BitWriter, bits_for};
use crate::dead_reckoning::{DEFAULT_TOLERANCE, FieldLayout, GroupLayout, NO_TOLERANCE, ONE, Rate};
use crate::field::{Field, FieldType, ROTATION_ERROR_STEPS, nearest};
use crate::ids::Seat;
use crate::kind::{Kind, Visibility};
use crate::reason::ProtocolError;
use crate::schema_error::SchemaError;
use crate::time::TickRate;

/// Sets of groups are bytes, with one bit for each.
const MAX_GROUPS: usize = 8;
const MAX_KINDS: usize = 256;
const MAX_FIELDS: usize = 128;
/// An entity with its ids and ages, and the packet's header, must fit one datagram.
pub(crate) const MAX_ENTITY_BYTES: usize = 900;
/// An entity's JSON has these keys beside its fields.
const RESERVED_NAMES: [&str; 3] = ["id", "kind", "seat"];

/// What a record says. On the wire it is its index in [`Layout::tags`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Tag {
    End,
    Despawn,
    Spawn { kind: usize },
    Update { kind: usize, group: usize },
}

pub(crate) const END_TAG: u64 = 0;
pub(crate) const DESPAWN_TAG: u64 = 1;

/// A snapshot's packet begins with the width of its slot numbers, in this many bits.
pub(crate) const SLOT_WIDTH_BITS: u32 = 4;
/// The order of the Golomb code of a version's age in ticks. Most versions are sent on their own tick.
pub(crate) const AGE_ORDER: u32 = 0;

#[derive(Debug)]
pub(crate) struct KindLayout {
    pub spawn_tag: u64,
    pub groups: Vec<GroupLayout>,
    /// The indices of the fields that place it on the map, if it has them.
    pub position: Option<[usize; 2]>,
}

impl KindLayout {
    /// The groups' update tags follow the spawn tag.
    #[inline]
    pub fn update_tag(&self, group: usize) -> u64 {
        self.spawn_tag + 1 + group as u64
    }
}

#[derive(Debug)]
pub(crate) struct Layout {
    pub kinds: Vec<KindLayout>,
    pub tags: Vec<Tag>,
    pub tag_bits: u32,
    /// The most bytes that one entity's values take.
    pub max_entity_bytes: usize,
    seats: u16,
}

impl Layout {
    pub fn new(kinds: &[Arc<Kind>], tick_rate: TickRate, seats: u16) -> Result<Self, SchemaError> {
        let count = kinds.len();
        if count > MAX_KINDS {
            return Err(SchemaError::new(format!("a schema has at most {MAX_KINDS} kinds, not {count}")));
        }
        let mut layouts = Vec::new();
        let mut tags = vec![Tag::End, Tag::Despawn];
        for (index, kind) in kinds.iter().enumerate() {
            if kinds[..index].iter().any(|other| other.name == kind.name) {
                return Err(SchemaError::new(format!("two kinds are named {:?}", kind.name)));
            }
            let layout = lay_out_kind(kind, tags.len() as u64, tick_rate);
            layouts.push(layout.map_err(|error| error.within("kind", &kind.name))?);
            tags.push(Tag::Spawn { kind: index });
            for group in 0..kind.groups.len() {
                tags.push(Tag::Update { kind: index, group });
            }
        }
        let tag_bits = bits_for(tags.len() as u64 - 1);
        let max_entity_bytes = layouts.iter().map(|kind| max_bytes(&kind.groups)).max().unwrap_or(0);
        Ok(Self { kinds: layouts, tags, tag_bits, max_entity_bytes, seats })
    }

    fn seat_bits(&self) -> u32 {
        bits_for(u64::from(self.seats) - 1)
    }

    pub fn write_seat(&self, seat: Seat, writer: &mut BitWriter) {
        writer.bits(seat.0.into(), self.seat_bits());
    }

    pub fn read_seat(&self, reader: &mut BitReader<'_>) -> Result<Seat, ProtocolError> {
        let seat = reader.bits(self.seat_bits())? as u16;
        if seat >= self.seats {
            return Err(ProtocolError::new(format!("seat {seat} is not one of the room's {}", self.seats)));
        }
        Ok(Seat(seat))
    }
}

fn lay_out_kind(kind: &Kind, spawn_tag: u64, tick_rate: TickRate) -> Result<KindLayout, SchemaError> {
    if !(1..=MAX_GROUPS).contains(&kind.groups.len()) || kind.fields.len() > MAX_FIELDS {
        return Err(SchemaError::new(format!(
            "it needs 1 to {MAX_GROUPS} groups and at most {MAX_FIELDS} fields"
        )));
    }
    for (index, field) in kind.fields.iter().enumerate() {
        let name = field.name();
        if RESERVED_NAMES.contains(&name) || kind.field_index(name) != Some(index) {
            return Err(SchemaError::new(format!("the field name {name:?} is reserved or used twice")));
        }
    }
    let groups = lay_out_groups(kind, tick_rate)?;
    let bytes = max_bytes(&groups);
    if bytes > MAX_ENTITY_BYTES {
        return Err(SchemaError::new(format!(
            "it can take {bytes} bytes, above the limit of {MAX_ENTITY_BYTES}; split it"
        )));
    }
    let position = position_fields(kind, &groups);
    Ok(KindLayout { spawn_tag, groups, position })
}

fn max_bytes(groups: &[GroupLayout]) -> usize {
    groups.iter().flat_map(|group| &group.fields).map(FieldLayout::max_bits).sum::<usize>() / 8
}

/// A kind from the network or a file may have any ranges, so this checks that they cover its fields in turn.
fn lay_out_groups(kind: &Kind, tick_rate: TickRate) -> Result<Vec<GroupLayout>, SchemaError> {
    let mut groups = Vec::new();
    let mut next_field = 0;
    for group in &kind.groups {
        let fields = match kind.fields.get(group.fields.clone()) {
            Some(fields) if group.fields.start == next_field => fields,
            _ => return Err(SchemaError::new("its groups overlap")),
        };
        let mut layouts = Vec::with_capacity(fields.len());
        for field in fields {
            let layout = lay_out_field(field, fields, tick_rate);
            layouts.push(layout.map_err(|error| error.within("field", &field.name))?);
        }
        groups.push(GroupLayout {
            has_optional_rates: kind.flags.has_optional_rates
                && layouts.iter().any(FieldLayout::is_only_a_rate),
            public: group.visibility == Visibility::Everyone,
            range: group.fields.clone(),
            fields: layouts,
            moves: fields.iter().any(Field::moves),
        });
        next_field = group.fields.end;
    }
    if next_field != kind.fields.len() {
        return Err(SchemaError::new("a field is in no group"));
    }
    Ok(groups)
}

fn position_fields(kind: &Kind, groups: &[GroupLayout]) -> Option<[usize; 2]> {
    let axis = |name| {
        let index = kind.field_index(name)?;
        let is_number = matches!(kind.fields[index].ty, FieldType::Number { .. });
        // Going by a private position would tell a client roughly where the entity is.
        let is_public = groups.iter().any(|group| group.public && group.range.contains(&index));
        (is_number && is_public).then_some(index)
    };
    let [across, along] = kind.map_axes();
    Some([axis(across)?, axis(along)?])
}

fn is_spatial(field: &Field) -> bool {
    matches!(field.ty, FieldType::Vector { .. } | FieldType::Rotation { .. })
}

fn lay_out_field(field: &Field, group: &[Field], tick_rate: TickRate) -> Result<FieldLayout, SchemaError> {
    let steps = field.steps()?;
    let is_real = matches!(field.ty, FieldType::Number { .. } | FieldType::Angle { .. }) || is_spatial(field);
    if !is_real && (field.rate.is_some() || field.tolerance.is_some()) {
        return Err(SchemaError::new(
            "only a number, an angle, a vector or a rotation can have a rate or a tolerance",
        ));
    }

    // After t ticks the value has changed by velocity · t / hz + acceleration · t² / (2 · hz²).
    let hz = f64::from(tick_rate.0);
    let velocity = rate_of(field, group, steps.size, hz)?;
    if field.is_rotation() {
        if field.max_error() < ROTATION_ERROR_STEPS * steps.size || field.max_error().is_nan() {
            return Err(SchemaError::new("its tolerance is less than its bits can keep"));
        }
        let tolerance = nearest(field.max_error() * ONE as f64);
        return Ok(FieldLayout { ty: field.ty.clone(), steps, tolerance, velocity, acceleration: None });
    }
    let acceleration = match velocity {
        Some(velocity) => rate_of(&group[velocity.index], group, steps.size, 2.0 * hz * hz)?,
        None => None,
    };

    let is_rate = group.iter().any(|other| other.rate.as_ref() == Some(&field.name));
    let tolerance = match field.tolerance.map(|tolerance| tolerance * steps.per_unit) {
        Some(steps) if steps >= 0.5 => nearest(steps * ONE as f64),
        Some(_) => return Err(SchemaError::new("its tolerance is less than half its step")),
        None if is_rate => NO_TOLERANCE,
        None => DEFAULT_TOLERANCE,
    };
    Ok(FieldLayout { ty: field.ty.clone(), steps, tolerance, velocity, acceleration })
}

/// The rate that `field` names, if any, scaled to drive a value whose steps are `step_size` long.
fn rate_of(
    field: &Field,
    group: &[Field],
    step_size: f64,
    divisor: f64,
) -> Result<Option<Rate>, SchemaError> {
    let Some(name) = &field.rate else { return Ok(None) };
    let is_the_rate = |other: &Field| {
        let is_of_its_type = match other.ty {
            FieldType::Number { .. } => !is_spatial(field),
            FieldType::Vector { .. } => is_spatial(field),
            _ => false,
        };
        other.name == *name && other != field && is_of_its_type
    };
    let Some(index) = group.iter().position(is_the_rate) else {
        let wanted = if is_spatial(field) { "vector" } else { "number" };
        return Err(SchemaError::new(format!("its rate {name:?} is not another {wanted} in its group")));
    };
    let scale = nearest(group[index].steps()?.size / step_size / divisor * ONE as f64);
    if !(1..=Rate::MAX_SCALE).contains(&scale) {
        return Err(SchemaError::new(format!(
            "the step of its rate {name:?} is out of all proportion to its own"
        )));
    }
    Ok(Some(Rate { index, scale }))
}
