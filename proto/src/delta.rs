//! A moving group's version, as its difference from where the version before it would have led.
//!
//! A drone that turns a little is nearly where a client expects it, at nearly the speed. So this takes about half the
//! bits of the version itself. It is the same for every client that has the version before, and is encoded once.

use smallvec::SmallVec;

use crate::bits::{BitReader, BitWriter};
use crate::dead_reckoning::{FieldLayout, GroupLayout, Quantised, QuantisedGroup};
use crate::field::FieldType;
use crate::reason::ProtocolError;

/// One field of a delta.
#[derive(Clone, Debug)]
enum Part {
    /// A number's or an angle's steps beyond those that are expected.
    Difference(i64),
    Whole(Quantised),
}

impl From<Quantised> for Part {
    fn from(value: Quantised) -> Self {
        Self::Whole(value)
    }
}

/// The order of the Golomb code of a field's difference, or `None` if its type is always sent whole.
fn order(field: &FieldLayout) -> Option<u32> {
    let has_steps = matches!(field.ty, FieldType::Number { .. } | FieldType::Angle { .. });
    // A rate changes at a stroke, while a position has only just left its tolerance.
    has_steps.then(|| field.steps.bits / if field.is_only_a_rate() { 2 } else { 4 })
}

/// Angles that are a whole turn apart are the same.
fn wrap(field: &FieldLayout, steps: i64) -> i64 {
    if let FieldType::Angle { .. } = field.ty { field.steps.wrap(steps) } else { steps }
}

/// A version as a client reads it, before it has looked at the one before.
#[derive(Clone, Debug)]
pub(crate) struct Delta(SmallVec<[Part; 5]>);

impl Delta {
    /// Replaces the contents of `writer` with the delta to `values` from `previous`, which began `age` ticks earlier.
    pub fn encode(
        group: &GroupLayout,
        previous: &[Quantised],
        age: u64,
        values: &[Quantised],
        writer: &mut BitWriter,
    ) {
        group.encode_with(values, writer, |index, field, writer| match (order(field), &values[index]) {
            (Some(order), Quantised::Steps(steps)) => {
                writer.signed(wrap(field, steps - group.expected_steps(index, previous, age)), order);
            }
            (_, value) => field.write(value, writer),
        });
    }

    /// `on_field` is as for [`GroupLayout::decode`].
    pub fn decode(
        group: &GroupLayout,
        reader: &mut BitReader<'_>,
        on_field: impl FnMut(usize, usize),
    ) -> Result<Self, ProtocolError> {
        let parts = group.decode_with(reader, on_field, |field, reader| match order(field) {
            Some(order) => reader.signed(order).map(Part::Difference),
            None => field.read(reader).map(Part::Whole),
        });
        parts.map(Self)
    }

    pub fn field_count(&self) -> usize {
        self.0.len()
    }

    /// The values that it stands for, after `previous`, which began `age` ticks earlier.
    pub fn after(self, group: &GroupLayout, previous: &[Quantised], age: u64) -> QuantisedGroup {
        let mut values = QuantisedGroup::new();
        for (index, (part, field)) in self.0.into_iter().zip(&group.fields).enumerate() {
            values.push(match part {
                Part::Whole(value) => value,
                Part::Difference(difference) => {
                    let steps = group.expected_steps(index, previous, age).saturating_add(difference);
                    Quantised::Steps(wrap(field, steps).clamp(field.steps.min, field.steps.max))
                }
            });
        }
        values
    }
}
