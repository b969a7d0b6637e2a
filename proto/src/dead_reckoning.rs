//! A field group's values as integers, and their extrapolation.
//!
//! A field may name another as its rate, and that one a third: position, velocity and acceleration. A
//! client extrapolates the last values that it was sent. The server runs the same extrapolation, and sends
//! new values only when the truth has left the field's tolerance. That is dead reckoning with an error
//! threshold, as in the Distributed Interactive Simulation standard (IEEE 1278.1).
//!
//! Both sides use this code, and it computes in fixed point, so the server knows to the bit what a client
//! believes.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::bits::{BitReader, BitWriter};
use crate::field::{FieldType, Steps, nearest};
use crate::ids::EntityId;
use crate::reason::ProtocolError;
use crate::rotation::{self, SmallestThree};
use crate::value::Value;

/// One step, in the fixed-point form that extrapolation uses.
pub(crate) const ONE: i64 = 1 << 24;
/// Ages are counted in these parts of a tick, since a client draws between ticks.
pub(crate) const PARTS_PER_TICK: i64 = 256;
/// Under a step, so that a change by one step is sent, however a float has rounded it.
pub(crate) const DEFAULT_TOLERANCE: i64 = ONE - ONE / 8;
/// The tolerance of a field that is only judged by the field whose rate it is.
pub(crate) const NO_TOLERANCE: i64 = i64::MAX;
/// The order of the Golomb code of an entity's id: ids below 256 take 9 bits.
pub(crate) const ENTITY_ID_ORDER: u32 = 8;
const LIST_LEN_ORDER: u32 = 2;
/// These say which component of a rotation is left out.
const LARGEST_BITS: u32 = 2;
/// Enough for the Golomb-coded length of any text or list.
const MAX_LEN_BITS: usize = 32;
/// Extrapolation stops here, which keeps its products in range. The server then sends a new version.
const MAX_AGE: i64 = PARTS_PER_TICK << 19;

#[inline]
fn in_parts(ticks: u64) -> i64 {
    (ticks as i64).saturating_mul(PARTS_PER_TICK)
}

/// How one field drives another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate {
    /// The driving field's place in the group.
    pub index: usize,
    /// The fixed-point change per tick (or squared tick) for each step of the driving field.
    pub scale: i64,
}

impl Rate {
    /// With [`MAX_AGE`], this keeps the products of extrapolation within 128 bits.
    pub const MAX_SCALE: i64 = 1 << 36;

    #[inline]
    fn per_tick(self, group: &[Quantised], axis: usize) -> i128 {
        i128::from(group[self.index].steps(axis)) * i128::from(self.scale)
    }
}

/// A field's value as it is sent.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Quantised {
    Steps(i64),
    // Boxed, so that the common variant takes 16 bytes.
    Text(Box<Arc<str>>),
    List(Box<Arc<[i32]>>),
    Vector([i32; 3]),
    Rotation(SmallestThree),
}

/// A group's values as they are sent. A position with its velocity and an angle fit inline.
pub(crate) type QuantisedGroup = SmallVec<[Quantised; 5]>;

impl Quantised {
    /// A number has only the axis 0.
    #[inline]
    fn steps(&self, axis: usize) -> i64 {
        match self {
            Self::Steps(steps) => *steps,
            Self::Vector(parts) => parts[axis].into(),
            _ => 0,
        }
    }
}

/// How one field is quantised, encoded and extrapolated.
#[derive(Debug)]
pub(crate) struct FieldLayout {
    pub ty: FieldType,
    pub steps: Steps,
    /// In fixed point: of a step, or for a rotation of a radian.
    pub tolerance: i64,
    pub velocity: Option<Rate>,
    pub acceleration: Option<Rate>,
}

impl FieldLayout {
    pub fn max_bits(&self) -> usize {
        match self.ty {
            FieldType::Text { max_bytes } => MAX_LEN_BITS + usize::from(max_bytes) * 8,
            FieldType::List { max_len, .. } => {
                MAX_LEN_BITS + usize::from(max_len) * self.element_bits() as usize
            }
            FieldType::Entity => 64,
            FieldType::Vector { .. } => 1 + 3 * self.steps.bits as usize,
            FieldType::Rotation { .. } => (LARGEST_BITS + 3 * self.steps.bits) as usize,
            _ => self.steps.bits as usize,
        }
    }

    /// Whether the field is a number with a velocity, such as one axis of a position.
    pub fn is_moving_number(&self) -> bool {
        matches!(self.ty, FieldType::Number { .. }) && self.velocity.is_some()
    }

    pub fn is_only_a_rate(&self) -> bool {
        self.tolerance == NO_TOLERANCE
    }

    /// What a rate is when it is left out.
    fn no_rate(&self) -> Quantised {
        match self.ty {
            FieldType::Vector { .. } => Quantised::Vector([0; 3]),
            _ => Quantised::Steps(0.clamp(self.steps.min, self.steps.max)),
        }
    }

    /// An element takes at least one bit, so that a short packet cannot hold a long list.
    fn element_bits(&self) -> u32 {
        self.steps.bits.max(1)
    }

    /// Brings a fixed-point value into the field's range: an angle wraps, a number stops at its ends.
    #[inline]
    fn confine(&self, fixed: i128) -> i64 {
        if let FieldType::Angle { .. } = self.ty {
            let spare_bits = 64 - ONE.trailing_zeros() - self.steps.bits;
            ((fixed as i64) << spare_bits) >> spare_bits
        } else {
            fixed.clamp((self.steps.min * ONE).into(), (self.steps.max * ONE).into()) as i64
        }
    }

    #[inline]
    fn to_fixed(&self, number: f32) -> i64 {
        let fixed = (f64::from(number) * self.steps.per_unit * ONE as f64) as i64;
        self.confine(fixed.into())
    }

    /// The fixed-point value of this field on one axis, `age` parts of a tick after it was `sent` in `group`.
    #[inline]
    fn extrapolate(&self, sent: &Quantised, axis: usize, group: &[Quantised], age: i64) -> i64 {
        const PART_BITS: u32 = PARTS_PER_TICK.ilog2();
        let steps = sent.steps(axis);
        let Some(velocity) = self.velocity else { return steps * ONE };
        let age = i128::from(age.clamp(-MAX_AGE, MAX_AGE));
        let linear = (velocity.per_tick(group, axis) * age) >> PART_BITS;
        let quadratic = match self.acceleration {
            Some(acceleration) => (acceleration.per_tick(group, axis) * age * age) >> (2 * PART_BITS),
            None => 0,
        };
        self.confine(i128::from(steps * ONE) + linear + quadratic)
    }

    /// The same for a rotation, which turns steadily about one axis.
    #[inline]
    fn extrapolate_rotation(&self, sent: SmallestThree, group: &[Quantised], age: i64) -> [f32; 4] {
        let start = sent.rotation(&self.steps);
        let Some(spin) = self.velocity else { return start };
        let ticks = age.clamp(-MAX_AGE, MAX_AGE) as f64 / PARTS_PER_TICK as f64;
        let per_tick = |axis| group[spin.index].steps(axis) as f64 * spin.scale as f64 / ONE as f64;
        rotation::turned(start, [0, 1, 2].map(|axis| per_tick(axis) * ticks * self.steps.size))
    }

    fn to_real(&self, fixed: i64) -> f32 {
        (fixed as f64 / ONE as f64 * self.steps.size) as f32
    }

    /// Whether a client that was sent `sent` in `group`, `age` parts of a tick ago, is near enough to `truth`.
    #[inline]
    fn is_within_tolerance(&self, sent: &Quantised, group: &[Quantised], age: i64, truth: &Value) -> bool {
        let error = |axis, number| self.extrapolate(sent, axis, group, age) - self.to_fixed(number);
        match (&self.ty, sent, truth) {
            (FieldType::Number { .. }, _, Value::Number(number)) => {
                self.is_only_a_rate() || error(0, *number).abs() <= self.tolerance
            }
            (FieldType::Angle { .. }, _, Value::Number(number)) => {
                self.confine(error(0, *number).into()).abs() <= self.tolerance
            }
            (FieldType::Vector { .. }, _, Value::Vector(vector)) => {
                self.is_only_a_rate() || (0..3).all(|axis| error(axis, vector[axis]).abs() <= self.tolerance)
            }
            (_, Quantised::Rotation(sent), Value::Rotation(truth)) => {
                let believed = self.extrapolate_rotation(*sent, group, age);
                rotation::is_within(
                    believed,
                    rotation::normalised(*truth),
                    self.tolerance as f64 / ONE as f64,
                )
            }
            // These two only spare the general case its work.
            (FieldType::Integer { .. }, Quantised::Steps(old), Value::Integer(new)) if old == new => true,
            (_, Quantised::Text(old), Value::Text(new)) if Arc::ptr_eq(old, new) => true,
            _ => self.quantise(truth).as_ref() == Some(sent),
        }
    }

    /// `None` if the value is of another type than the field.
    #[inline]
    fn quantise(&self, value: &Value) -> Option<Quantised> {
        let Steps { min, max, .. } = self.steps;
        Some(match (&self.ty, value) {
            (FieldType::Number { .. } | FieldType::Angle { .. }, Value::Number(number)) => {
                let steps = nearest(self.to_fixed(*number) as f64 / ONE as f64);
                // Only an angle can round past its range: from just below π to −π.
                Quantised::Steps(if steps > max { min } else { steps })
            }
            (FieldType::Integer { .. }, Value::Integer(integer)) => {
                Quantised::Steps((*integer).clamp(min, max))
            }
            (FieldType::Flag, Value::Flag(flag)) => Quantised::Steps((*flag).into()),
            (FieldType::Entity, Value::Entity(id)) => {
                Quantised::Steps(id.map_or(0, |id| i64::from(id.0) + 1))
            }
            (&FieldType::Text { max_bytes }, Value::Text(text)) => {
                let len = text.floor_char_boundary(max_bytes.into());
                let kept = if len == text.len() { text.clone() } else { text[..len].into() };
                Quantised::Text(Box::new(kept))
            }
            (&FieldType::List { max_len, min, max }, Value::List(list)) => {
                let kept = list.iter().take(max_len.into()).map(|&element| element.clamp(min, max));
                Quantised::List(Box::new(kept.collect()))
            }
            (FieldType::Vector { .. }, Value::Vector(vector)) => {
                Quantised::Vector(vector.map(|part| self.steps.quantise(part) as i32))
            }
            (FieldType::Rotation { .. }, Value::Rotation(rotation)) => {
                Quantised::Rotation(SmallestThree::new(*rotation, &self.steps))
            }
            _ => return None,
        })
    }

    pub fn write(&self, value: &Quantised, writer: &mut BitWriter) {
        match value {
            Quantised::Steps(id) if self.ty == FieldType::Entity => {
                writer.golomb(*id as u64, ENTITY_ID_ORDER)
            }
            Quantised::Steps(steps) => writer.bits(self.steps.pack(*steps), self.steps.bits),
            Quantised::Text(text) => writer.text(text),
            Quantised::List(list) => {
                writer.golomb(list.len() as u64, LIST_LEN_ORDER);
                for &element in list.iter() {
                    writer.bits(self.steps.pack(element.into()), self.element_bits());
                }
            }
            Quantised::Vector(parts) => {
                writer.option((*parts != [0; 3]).then_some(*parts), |writer, parts| {
                    self.write_three(parts, writer)
                });
            }
            Quantised::Rotation(SmallestThree { largest, rest }) => {
                writer.bits((*largest).into(), LARGEST_BITS);
                self.write_three(*rest, writer);
            }
        }
    }

    fn write_three(&self, parts: [i32; 3], writer: &mut BitWriter) {
        for part in parts {
            writer.bits(self.steps.pack(part.into()), self.steps.bits);
        }
    }

    fn read_three(&self, reader: &mut BitReader<'_>) -> Result<[i32; 3], ProtocolError> {
        let mut parts = [0; 3];
        for part in &mut parts {
            *part = self.steps.unpack(reader.bits(self.steps.bits)?) as i32;
        }
        Ok(parts)
    }

    pub fn read(&self, reader: &mut BitReader<'_>) -> Result<Quantised, ProtocolError> {
        Ok(match self.ty {
            FieldType::Entity => {
                Quantised::Steps(reader.bounded(ENTITY_ID_ORDER, 1 << 32, "an entity id")? as i64)
            }
            FieldType::Text { max_bytes } => Quantised::Text(Box::new(reader.text(max_bytes.into())?.into())),
            FieldType::List { max_len, .. } => {
                let len = reader.bounded(LIST_LEN_ORDER, max_len.into(), "the length of a list")?;
                let mut list = Vec::new();
                for _ in 0..len {
                    list.push(self.steps.unpack(reader.bits(self.element_bits())?) as i32);
                }
                Quantised::List(Box::new(list.into()))
            }
            FieldType::Vector { .. } => {
                Quantised::Vector(reader.option(|reader| self.read_three(reader))?.unwrap_or_default())
            }
            FieldType::Rotation { .. } => {
                let largest = reader.bits(LARGEST_BITS)? as u8;
                Quantised::Rotation(SmallestThree { largest, rest: self.read_three(reader)? })
            }
            _ => Quantised::Steps(self.steps.unpack(reader.bits(self.steps.bits)?)),
        })
    }
}

/// A published value of another type than its field.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WrongType {
    /// The field's index in its kind.
    pub field: usize,
}

/// The fields of one group, which are sent together.
#[derive(Debug)]
pub(crate) struct GroupLayout {
    pub public: bool,
    /// Where the group's fields are among its kind's.
    pub range: Range<usize>,
    pub fields: Vec<FieldLayout>,
    /// Whether any field has a rate, so that a version needs its age.
    pub moves: bool,
    /// Whether a version says if it has the fields that are only rates.
    pub has_optional_rates: bool,
}

impl GroupLayout {
    /// Whether a client that extrapolates `sent` for `age` ticks is still within tolerance of `truth`.
    #[inline]
    pub fn is_within_tolerance(&self, sent: &[Quantised], age: u64, truth: &[Value]) -> bool {
        let age = in_parts(age);
        let mut fields = self.fields.iter().zip(sent).zip(truth);
        fields.all(|((field, value), truth)| field.is_within_tolerance(value, sent, age, truth))
    }

    /// Replaces the contents of `values`.
    #[inline]
    pub fn quantise(&self, truth: &[Value], values: &mut QuantisedGroup) -> Result<(), WrongType> {
        values.clear();
        for (index, (field, value)) in self.fields.iter().zip(truth).enumerate() {
            values.push(field.quantise(value).ok_or(WrongType { field: self.range.start + index })?);
        }
        Ok(())
    }

    /// Whether these values are the same at any age.
    #[inline]
    pub fn stands_still(&self, values: &[Quantised]) -> bool {
        let mut rates = self.fields.iter().filter_map(|field| field.velocity);
        rates.all(|rate| matches!(values[rate.index], Quantised::Steps(0) | Quantised::Vector([0, 0, 0])))
    }

    pub fn drop_rates(&self, values: &mut [Quantised]) {
        for (field, value) in self.fields.iter().zip(values).filter(|(field, _)| field.is_only_a_rate()) {
            *value = field.no_rate();
        }
    }

    /// Replaces the contents of `writer`.
    #[inline]
    pub fn encode(&self, values: &[Quantised], writer: &mut BitWriter) {
        self.encode_with(values, writer, |index, field, writer| field.write(&values[index], writer));
    }

    /// The same, with `write` for each field that is not left out.
    #[inline]
    pub fn encode_with(
        &self,
        values: &[Quantised],
        writer: &mut BitWriter,
        write: impl Fn(usize, &FieldLayout, &mut BitWriter),
    ) {
        writer.clear();
        let mut has_rates = true;
        if self.has_optional_rates {
            let mut fields = self.fields.iter().zip(values);
            has_rates = fields.any(|(field, value)| field.is_only_a_rate() && *value != field.no_rate());
            writer.flag(has_rates);
        }
        for (index, field) in self.fields.iter().enumerate() {
            if has_rates || !field.is_only_a_rate() {
                write(index, field, writer);
            }
        }
    }

    /// `on_field` gets each field's index in its kind, and the bits that it took.
    pub fn decode(
        &self,
        reader: &mut BitReader<'_>,
        on_field: impl FnMut(usize, usize),
    ) -> Result<QuantisedGroup, ProtocolError> {
        self.decode_with(reader, on_field, FieldLayout::read)
    }

    /// The same, with `read` for each field that is not left out.
    pub fn decode_with<T: From<Quantised>>(
        &self,
        reader: &mut BitReader<'_>,
        mut on_field: impl FnMut(usize, usize),
        read: impl Fn(&FieldLayout, &mut BitReader<'_>) -> Result<T, ProtocolError>,
    ) -> Result<SmallVec<[T; 5]>, ProtocolError> {
        let has_rates = !self.has_optional_rates || reader.flag()?;
        let mut values = SmallVec::with_capacity(self.fields.len());
        for (index, field) in self.range.clone().zip(&self.fields) {
            let left = reader.left();
            let is_sent = has_rates || !field.is_only_a_rate();
            values.push(if is_sent { read(field, reader)? } else { field.no_rate().into() });
            on_field(index, left - reader.left());
        }
        Ok(values)
    }

    /// The whole steps that the number or angle at `index` has come to, `age` ticks after the version with `values`.
    #[inline]
    pub fn expected_steps(&self, index: usize, values: &[Quantised], age: u64) -> i64 {
        let fixed = self.fields[index].extrapolate(&values[index], 0, values, in_parts(age));
        (fixed + ONE / 2).div_euclid(ONE)
    }

    /// The value of the field at `index`, `age` parts of a tick after the version with `values` began.
    pub fn value(&self, index: usize, values: &[Quantised], age: i64) -> Value {
        let field = &self.fields[index];
        match (&values[index], &field.ty) {
            (Quantised::Text(text), _) => Value::Text(Arc::clone(text)),
            (Quantised::List(list), _) => Value::List(Arc::clone(list)),
            (Quantised::Steps(steps), FieldType::Integer { .. }) => Value::Integer(*steps),
            (Quantised::Steps(steps), FieldType::Flag) => Value::Flag(*steps != 0),
            (Quantised::Steps(steps), FieldType::Entity) => {
                Value::Entity(u32::try_from(steps - 1).ok().map(EntityId))
            }
            (sent @ Quantised::Steps(_), _) => {
                Value::Number(field.to_real(field.extrapolate(sent, 0, values, age)))
            }
            (sent @ Quantised::Vector(_), _) => {
                Value::Vector([0, 1, 2].map(|axis| field.to_real(field.extrapolate(sent, axis, values, age))))
            }
            (Quantised::Rotation(sent), _) => Value::Rotation(field.extrapolate_rotation(*sent, values, age)),
        }
    }
}
