//! The wire layout that follows from a schema, and the checks that a schema must pass.

use std::ops::Range;
use std::sync::Arc;

use super::trajectory::{FieldLayout, ONE, Rate};
use crate::bits::bits_for;
use crate::field::{FieldType, nearest};
use crate::{BitReader, BitWriter, Field, Kind, ProtocolError, Seat, TickRate, Visibility};

/// One bit each in a byte.
const MAX_GROUPS: usize = 8;
const MAX_KINDS: usize = 256;
const MAX_FIELDS: usize = 128;
/// An entity with its ids and ages, and the packet's header, must fit one datagram.
const MAX_ENTITY_BYTES: usize = 900;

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

#[derive(Debug)]
pub(crate) struct GroupLayout {
    pub public: bool,
    pub range: Range<usize>,
    pub fields: Vec<FieldLayout>,
    /// Whether any field has a rate, so that a version needs its age.
    pub moves: bool,
}

#[derive(Debug)]
pub(crate) struct KindLayout {
    /// The spawn record's tag. The groups' update tags follow it.
    pub tag: u64,
    pub groups: Vec<GroupLayout>,
    /// The indices of `x` and `y`, if interest goes by them.
    pub position: Option<[usize; 2]>,
}

#[derive(Debug)]
pub(crate) struct Layout {
    pub kinds: Vec<KindLayout>,
    pub tags: Vec<Tag>,
    pub tag_bits: u32,
    pub seats: u16,
}

impl Layout {
    pub fn new(kinds: &[Arc<Kind>], rate: TickRate, seats: u16) -> Result<Self, String> {
        if kinds.len() > MAX_KINDS {
            return Err(format!("a schema has at most {MAX_KINDS} kinds, not {}", kinds.len()));
        }
        let mut layout = Self { kinds: Vec::new(), tags: vec![Tag::End, Tag::Despawn], tag_bits: 0, seats };
        for (index, kind) in kinds.iter().enumerate() {
            if kinds[..index].iter().any(|other| other.name == kind.name) {
                return Err(format!("two kinds are named {:?}", kind.name));
            }
            let tag = layout.tags.len() as u64;
            layout
                .kinds
                .push(lay_out_kind(kind, tag, rate).map_err(|what| format!("kind {:?}: {what}", kind.name))?);
            layout.tags.push(Tag::Spawn { kind: index });
            layout.tags.extend((0..kind.groups.len()).map(|group| Tag::Update { kind: index, group }));
        }
        layout.tag_bits = bits_for(layout.tags.len() as u64 - 1);
        Ok(layout)
    }

    pub fn write_seat(&self, seat: Seat, writer: &mut BitWriter) {
        writer.bits(seat.0.into(), bits_for(u64::from(self.seats) - 1));
    }

    pub fn read_seat(&self, reader: &mut BitReader<'_>) -> Result<Seat, ProtocolError> {
        match reader.bits(bits_for(u64::from(self.seats) - 1))? as u16 {
            seat if seat < self.seats => Ok(Seat(seat)),
            seat => Err(ProtocolError::new(format!("seat {seat} is not one of the room's {}", self.seats))),
        }
    }
}

fn lay_out_kind(kind: &Kind, tag: u64, rate: TickRate) -> Result<KindLayout, String> {
    if !(1..=MAX_GROUPS).contains(&kind.groups.len()) || kind.fields.len() > MAX_FIELDS {
        return Err(format!("it needs 1 to {MAX_GROUPS} groups and at most {MAX_FIELDS} fields"));
    }
    for (index, field) in kind.fields.iter().enumerate() {
        if ["id", "kind", "seat"].contains(&field.name()) || kind.field_index(&field.name) != Some(index) {
            return Err(format!("the field name {:?} is reserved or used twice", field.name));
        }
    }
    let mut groups: Vec<GroupLayout> = Vec::new();
    for group in &kind.groups {
        let follows = group.fields.start == groups.last().map_or(0, |last| last.range.end);
        let fields = kind.fields.get(group.fields.clone()).filter(|_| follows).ok_or("its groups overlap")?;
        let lay_out = |field: &Field| {
            lay_out_field(field, fields, rate).map_err(|what| format!("field {:?}: {what}", field.name))
        };
        groups.push(GroupLayout {
            public: group.visibility == Visibility::Everyone,
            range: group.fields.clone(),
            fields: fields.iter().map(lay_out).collect::<Result<_, _>>()?,
            moves: fields.iter().any(Field::moves),
        });
    }
    if groups.last().is_some_and(|last| last.range.end != kind.fields.len()) {
        return Err("a field is in no group".to_owned());
    }
    let bytes = groups.iter().flat_map(|group| &group.fields).map(FieldLayout::max_bits).sum::<usize>() / 8;
    if bytes > MAX_ENTITY_BYTES {
        return Err(format!("it can take {bytes} bytes, above the limit of {MAX_ENTITY_BYTES}; split it"));
    }
    // Going by a private position would tell a client roughly where the entity is.
    let is_public = |at: &usize| groups.iter().any(|group| group.public && group.range.contains(at));
    let is_number = |at: &usize| matches!(kind.fields[*at].ty, FieldType::Number { .. });
    let axis = |name| kind.field_index(name).filter(is_number).filter(is_public);
    let position = axis("x").zip(axis("y")).map(<[usize; 2]>::from).filter(|_| !kind.always);
    Ok(KindLayout { tag, groups, position })
}

fn lay_out_field(field: &Field, group: &[Field], tick_rate: TickRate) -> Result<FieldLayout, String> {
    let steps = field.steps()?;
    let real = matches!(field.ty, FieldType::Number { .. } | FieldType::Angle { .. });
    if !real && (field.rate.is_some() || field.tolerance.is_some()) {
        return Err("only a number or an angle can have a rate or a tolerance".to_owned());
    }
    let hz = f64::from(tick_rate.0);
    let rate_of = |of: &Field, divisor: f64| -> Result<Option<Rate>, String> {
        let Some(name) = &of.rate else { return Ok(None) };
        let is_it = |other: &Field| {
            other.name == *name && other != of && matches!(other.ty, FieldType::Number { .. })
        };
        let index = group
            .iter()
            .position(is_it)
            .ok_or(format!("its rate {name:?} is not another number in its group"))?;
        match nearest(group[index].steps()?.size / steps.size / divisor * ONE as f64) {
            scale @ 1..=Rate::MAX_SCALE => Ok(Some(Rate { index, scale })),
            _ => Err(format!("the step of its rate {name:?} is out of all proportion to its own")),
        }
    };
    let slope = rate_of(field, hz)?;
    let curve = slope.map(|slope| rate_of(&group[slope.index], 2.0 * hz * hz)).transpose()?.flatten();
    let is_rate = group.iter().any(|other| other.rate.as_ref() == Some(&field.name));
    let tolerance = match field.tolerance.map(|tolerance| tolerance * steps.per_unit) {
        Some(steps) if steps >= 0.5 => nearest(steps * ONE as f64),
        Some(_) => return Err("its tolerance is less than half its step".to_owned()),
        None if is_rate => i64::MAX,
        None => ONE,
    };
    Ok(FieldLayout { ty: field.ty.clone(), steps, tolerance, slope, curve })
}
