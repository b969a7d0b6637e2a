//! A field group's values in integers, and where they are headed. Both sides extrapolate with this
//! code, so the server knows to the bit what a client believes.

use std::sync::Arc;

use smallvec::SmallVec;

use super::layout::GroupLayout;
use crate::field::{FieldType, Steps, nearest};
use crate::{BitReader, BitWriter, EntityId, ProtocolError, Value};

/// One step, in the fixed-point form that extrapolation uses.
pub(crate) const ONE: i64 = 1 << 24;
/// Ages are counted in this many parts of a tick.
pub(crate) const PARTS: i64 = 256;
/// Extrapolation stops here, which keeps its products in range. The server then sends a new version.
const MAX_AGE: i64 = PARTS << 19;

/// How one field drives another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate {
    /// The driving field's place in the group.
    pub index: usize,
    /// The fixed-point change per tick (or squared tick) for each step of the driving field.
    pub scale: i64,
}

impl Rate {
    pub const MAX_SCALE: i64 = 1 << 36;
}

#[derive(Debug)]
pub(crate) struct FieldLayout {
    pub ty: FieldType,
    pub steps: Steps,
    /// In fixed point.
    pub tolerance: i64,
    pub slope: Option<Rate>,
    pub curve: Option<Rate>,
}

/// A field's value as it is sent.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Raw {
    Steps(i64),
    // Boxed, so that the common variant takes 16 bytes.
    Text(Box<Arc<str>>),
    List(Box<Arc<[i32]>>),
}

/// A group's values as they are sent. A position with its velocity and an angle fit inline.
pub(crate) type RawGroup = SmallVec<[Raw; 5]>;

impl Raw {
    #[inline]
    fn steps(&self) -> i64 {
        if let Self::Steps(steps) = self { *steps } else { 0 }
    }
}

fn clip(text: &str, max_bytes: u16) -> &str {
    &text[..text.floor_char_boundary(max_bytes.into())]
}

impl FieldLayout {
    pub fn max_bits(&self) -> usize {
        match self.ty {
            FieldType::Text { max_bytes } => 32 + usize::from(max_bytes) * 8,
            FieldType::List { max_len, .. } => 32 + usize::from(max_len) * self.steps.bits.max(1) as usize,
            FieldType::Entity => 64,
            _ => self.steps.bits as usize,
        }
    }

    /// Brings a fixed-point value into the field's range: an angle wraps, a number stops at its ends.
    #[inline]
    fn confine(&self, fixed: i128) -> i64 {
        if let FieldType::Angle { .. } = self.ty {
            let spare = 64 - ONE.trailing_zeros() - self.steps.bits;
            (fixed as i64) << spare >> spare
        } else {
            fixed.clamp((self.steps.min * ONE).into(), (self.steps.max * ONE).into()) as i64
        }
    }

    #[inline]
    fn fixed(&self, number: f32) -> i64 {
        self.confine(((f64::from(number) * self.steps.per_unit * ONE as f64) as i64).into())
    }

    /// The fixed-point value of this field, whose own steps are `own`, `age` parts of a tick on.
    #[inline]
    fn extrapolate(&self, own: i64, group: &[Raw], age: i64) -> i64 {
        let Some(slope) = self.slope else { return own * ONE };
        let age = i128::from(age.clamp(-MAX_AGE, MAX_AGE));
        let per_tick = |rate: Rate| i128::from(group[rate.index].steps()) * i128::from(rate.scale);
        let bend = self.curve.map_or(0, |curve| (per_tick(curve) * age * age) >> (2 * PARTS.ilog2()));
        self.confine(i128::from(own * ONE) + ((per_tick(slope) * age) >> PARTS.ilog2()) + bend)
    }

    /// `None` if the value is of another type than the field.
    #[inline]
    fn quantise(&self, value: &Value) -> Option<Raw> {
        let Steps { min, max, .. } = self.steps;
        Some(match (&self.ty, value) {
            (FieldType::Number { .. } | FieldType::Angle { .. }, Value::Number(number)) => {
                let steps = nearest(self.fixed(*number) as f64 / ONE as f64);
                Raw::Steps(if steps > max { min } else { steps })
            }
            (FieldType::Integer { .. }, Value::Integer(integer)) => Raw::Steps((*integer).clamp(min, max)),
            (FieldType::Flag, Value::Flag(flag)) => Raw::Steps((*flag).into()),
            (FieldType::Entity, Value::Entity(id)) => Raw::Steps(id.map_or(0, |id| i64::from(id.0) + 1)),
            (FieldType::Text { max_bytes }, Value::Text(text)) => match clip(text, *max_bytes) {
                kept if kept.len() == text.len() => Raw::Text(Box::new(text.clone())),
                kept => Raw::Text(Box::new(kept.into())),
            },
            (&FieldType::List { max_len, min, max }, Value::List(list)) => Raw::List(Box::new(
                list.iter().take(max_len.into()).map(|&item| item.clamp(min, max)).collect(),
            )),
            _ => return None,
        })
    }

    fn write(&self, raw: &Raw, writer: &mut BitWriter) {
        match raw {
            Raw::Steps(id) if self.ty == FieldType::Entity => writer.golomb(*id as u64, 8),
            Raw::Steps(steps) => writer.bits(self.steps.pack(*steps), self.steps.bits),
            Raw::Text(text) => writer.text(text),
            Raw::List(list) => {
                writer.golomb(list.len() as u64, 2);
                list.iter()
                    .for_each(|&item| writer.bits(self.steps.pack(item.into()), self.steps.bits.max(1)));
            }
        }
    }

    fn read(&self, reader: &mut BitReader<'_>) -> Result<Raw, ProtocolError> {
        Ok(match self.ty {
            FieldType::Entity => Raw::Steps(reader.bounded(8, 1 << 32, "an entity id")? as i64),
            FieldType::Text { max_bytes } => Raw::Text(Box::new(reader.text(max_bytes.into())?.into())),
            FieldType::List { max_len, .. } => {
                let len = reader.bounded(2, max_len.into(), "the length of a list")?;
                let item = |_| Ok(self.steps.unpack(reader.bits(self.steps.bits.max(1))?) as i32);
                Raw::List(Box::new((0..len).map(item).collect::<Result<_, ProtocolError>>()?))
            }
            _ => Raw::Steps(self.steps.unpack(reader.bits(self.steps.bits)?)),
        })
    }
}

impl GroupLayout {
    /// Whether a client that extrapolates `sent` for `age` ticks is still within tolerance of `truth`.
    #[inline]
    pub fn still_fits(&self, sent: &[Raw], age: u64, truth: &[Value]) -> bool {
        let age = (age as i64).saturating_mul(PARTS);
        self.fields.iter().zip(sent).zip(truth).all(|((field, raw), truth)| match (&field.ty, raw, truth) {
            (FieldType::Number { .. }, _, Value::Number(_)) if field.tolerance == i64::MAX => true,
            (FieldType::Number { .. }, Raw::Steps(own), Value::Number(number)) => {
                (field.extrapolate(*own, sent, age) - field.fixed(*number)).abs() <= field.tolerance
            }
            (FieldType::Angle { .. }, Raw::Steps(own), Value::Number(number)) => {
                let error = field.extrapolate(*own, sent, age) - field.fixed(*number);
                field.confine(error.into()).abs() <= field.tolerance
            }
            (FieldType::Integer { .. }, Raw::Steps(own), Value::Integer(integer)) if own == integer => true,
            (_, Raw::Text(sent), Value::Text(text)) if Arc::ptr_eq(sent, text) => true,
            _ => field.quantise(truth).as_ref() == Some(raw),
        })
    }

    /// Quantises `truth` into `raw` and encodes it. The error is the index of a value of the wrong type.
    pub fn encode(&self, truth: &[Value], raw: &mut RawGroup, writer: &mut BitWriter) -> Result<(), usize> {
        raw.clear();
        writer.clear();
        for (index, (field, value)) in self.fields.iter().zip(truth).enumerate() {
            let quantised = field.quantise(value).ok_or(self.range.start + index)?;
            field.write(&quantised, writer);
            raw.push(quantised);
        }
        Ok(())
    }

    pub fn decode(&self, reader: &mut BitReader<'_>) -> Result<RawGroup, ProtocolError> {
        let mut raw = RawGroup::with_capacity(self.fields.len());
        for field in &self.fields {
            raw.push(field.read(reader)?);
        }
        Ok(raw)
    }

    /// The value of the field at `index`, `age` parts of a tick after the version `raw` began.
    pub fn value(&self, index: usize, raw: &[Raw], age: i64) -> Value {
        let field = &self.fields[index];
        match (&raw[index], &field.ty) {
            (Raw::Text(text), _) => Value::Text(Arc::clone(text)),
            (Raw::List(list), _) => Value::List(Arc::clone(list)),
            (Raw::Steps(steps), FieldType::Integer { .. }) => Value::Integer(*steps),
            (Raw::Steps(steps), FieldType::Flag) => Value::Flag(*steps != 0),
            (Raw::Steps(steps), FieldType::Entity) => {
                Value::Entity(u32::try_from(steps - 1).ok().map(EntityId))
            }
            (Raw::Steps(steps), _) => Value::Number(
                (field.extrapolate(*steps, raw, age) as f64 / ONE as f64 * field.steps.size) as f32,
            ),
        }
    }
}
