//! A seat's held input: its description, its packed form, and the counting of button presses.

use serde::{Deserialize, Serialize};

use crate::field::{FieldType, Steps, nearest};
use crate::{BitReader, BitWriter, Field, ProtocolError, SchemaError, Value};

/// An input's fields in at most 64 bits. Every bit pattern stands for values within their ranges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackedInput(pub u64);

/// What a seat holds on one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Held {
    /// The controls.
    pub input: PackedInput,
    /// How far in the past the player sees the others, in parts of a tick ([`Held::PARTS_PER_TICK`]).
    pub view_delay: u16,
}

impl Held {
    /// The resolution of [`Held::view_delay`].
    pub const PARTS_PER_TICK: u16 = 16;

    /// Writes the parts that differ from `previous`.
    pub(crate) fn write(self, previous: Option<Self>, schema: &InputSchema, writer: &mut BitWriter) {
        let input = Some(self.input).filter(|&input| previous.is_none_or(|old| old.input != input));
        writer.option(input, |writer, input| writer.bits(input.0, schema.bits));
        let delay = Some(self.view_delay).filter(|&delay| previous.unwrap_or_default().view_delay != delay);
        writer.option(delay, |writer, delay| writer.golomb(delay.into(), 7));
    }

    pub(crate) fn read(
        previous: Option<Self>,
        schema: &InputSchema,
        reader: &mut BitReader<'_>,
    ) -> Result<Self, ProtocolError> {
        let previous = previous.unwrap_or_default();
        let input = reader.option(|reader| reader.bits(schema.bits))?.map_or(previous.input, PackedInput);
        let delay = reader.option(|reader| reader.bounded(7, u16::MAX.into(), "the view delay"))?;
        Ok(Self { input, view_delay: delay.map_or(previous.view_delay, |delay| delay as u16) })
    }
}

#[derive(Serialize, Deserialize)]
struct Description {
    fields: Vec<Field>,
    neutral: PackedInput,
}

/// The fields of a game's held input. Its flags are buttons: each press counts exactly once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Description", into = "Description")]
pub struct InputSchema {
    fields: Vec<Field>,
    /// Each field's integers and the position of its lowest bit.
    places: Vec<(Steps, u32)>,
    bits: u32,
    buttons: u64,
    neutral: PackedInput,
}

impl InputSchema {
    /// Describes an input by its fields, each with the value that it has when nothing is touched.
    pub fn new(fields: Vec<(Field, Value)>) -> Result<Self, SchemaError> {
        let (fields, values): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        let mut schema = Self::try_from(Description { fields, neutral: PackedInput(0) })?;
        for (index, value) in values.iter().enumerate() {
            schema.neutral = schema.set(schema.neutral, index, value);
        }
        Ok(schema)
    }

    /// Whether the game has no held input, only commands.
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    /// The input of a player who touches nothing.
    pub fn neutral(&self) -> PackedInput {
        self.neutral
    }

    fn mask(&self, index: usize) -> u64 {
        let (steps, shift) = self.places[index];
        u64::MAX.unbounded_shr(64 - steps.bits).unbounded_shl(shift)
    }

    /// The value of the field at `index`; [`Value::Hidden`] if there is none.
    pub fn get(&self, input: PackedInput, index: usize) -> Value {
        let Some(&(steps, shift)) = self.places.get(index) else { return Value::Hidden };
        let count = steps.unpack((input.0 & self.mask(index)).unbounded_shr(shift));
        match self.fields[index].ty {
            FieldType::Flag => Value::Flag(count != 0),
            FieldType::Integer { .. } => Value::Integer(count),
            _ => Value::Number(steps.real(count)),
        }
    }

    /// `input` with the field at `index` set to `value`, clamped to its range. NaN counts as 0.
    pub fn set(&self, input: PackedInput, index: usize, value: &Value) -> PackedInput {
        let Some(&(steps, shift)) = self.places.get(index) else { return input };
        let count = match *value {
            Value::Number(angle) if self.fields[index].is_angle() => {
                let turn = steps.max - steps.min + 1;
                nearest(f64::from(angle) * steps.per_unit).wrapping_sub(steps.min).rem_euclid(turn)
                    + steps.min
            }
            Value::Number(number) => steps.quantise(number),
            Value::Integer(integer) => integer.clamp(steps.min, steps.max),
            Value::Flag(flag) => i64::from(flag).clamp(steps.min, steps.max),
            _ => return input,
        };
        PackedInput(input.0 & !self.mask(index) | steps.pack(count).unbounded_shl(shift))
    }

    /// Packs a JSON object. Fields that it leaves out are neutral.
    pub fn pack_json(&self, json: &serde_json::Value) -> Result<PackedInput, SchemaError> {
        let object =
            json.as_object().ok_or_else(|| SchemaError(format!("an input is an object, not {json}")))?;
        object.iter().try_fold(self.neutral, |input, (name, json)| {
            let Some(index) = self.fields.iter().position(|field| field.name == *name) else {
                let known: Vec<_> = self.fields.iter().map(Field::name).collect();
                return Err(SchemaError(format!(
                    "the input has no field {name:?}; its fields are {known:?}"
                )));
            };
            let (value, expected) = match self.fields[index].ty {
                FieldType::Flag => (json.as_bool().map(Value::Flag), "true or false"),
                FieldType::Integer { .. } => (json.as_i64().map(Value::Integer), "a whole number"),
                _ => (json.as_f64().map(|number| Value::Number(number as f32)), "a number"),
            };
            let value =
                value.ok_or_else(|| SchemaError(format!("input {name:?} is {expected}, not {json}")))?;
            Ok(self.set(input, index, &value))
        })
    }
}

impl TryFrom<Description> for InputSchema {
    type Error = SchemaError;

    fn try_from(Description { fields, neutral }: Description) -> Result<Self, SchemaError> {
        let (mut places, mut bits, mut buttons) = (Vec::new(), 0, 0);
        for field in &fields {
            let fault = |what: &str| SchemaError(format!("input field {:?}: {what}", field.name));
            let steps = field.steps().map_err(|what| fault(&what))?;
            if bits + steps.bits > 64 {
                return Err(fault("an input has at most 64 bits; send the rest as commands"));
            }
            match field.ty {
                FieldType::Flag => buttons |= 1 << bits,
                FieldType::Number { .. } | FieldType::Angle { .. } | FieldType::Integer { .. } => {}
                _ => return Err(fault("only numbers, angles, integers and flags can be held")),
            }
            places.push((steps, bits));
            bits += steps.bits;
        }
        Ok(Self { fields, places, bits, buttons, neutral })
    }
}

impl From<InputSchema> for Description {
    fn from(schema: InputSchema) -> Self {
        Self { fields: schema.fields, neutral: schema.neutral }
    }
}

/// Turns input that changes at any moment into one input per tick without losing or doubling a
/// button press. A press that falls between ticks, or arrives late, is played on the next tick that
/// can show it as a press. Input that changes on time passes through unchanged.
#[derive(Clone, Debug)]
pub struct Latch {
    buttons: u64,
    latest: u64,
    emitted: u64,
    /// Bit b of entry n is set while button b is owed more than n presses.
    owed: [u64; 4],
}

impl Latch {
    /// A latch that holds the neutral input.
    pub fn new(schema: &InputSchema) -> Self {
        Self { buttons: schema.buttons, latest: schema.neutral.0, emitted: schema.neutral.0, owed: [0; 4] }
    }

    /// Notes the player's newest input.
    pub fn feed(&mut self, input: PackedInput) {
        let mut pressed = input.0 & !self.latest & self.buttons;
        for owed in &mut self.owed {
            (*owed, pressed) = (*owed | pressed, *owed & pressed);
        }
        self.latest = input.0;
    }

    /// Forgets presses that have not been played.
    pub fn forget_presses(&mut self) {
        self.owed = [0; 4];
        self.emitted = self.latest;
    }

    /// The input that [`Self::take`] would give now.
    pub fn peek(&self) -> PackedInput {
        let press = self.owed[0] & !self.emitted;
        let keep = self.latest & self.emitted & !self.owed[0];
        PackedInput(self.latest & !self.buttons | (press | keep) & self.buttons)
    }

    /// The input for the next tick.
    pub fn take(&mut self) -> PackedInput {
        let input = self.peek();
        let mut played = self.owed[0] & !self.emitted;
        for owed in self.owed.iter_mut().rev() {
            (*owed, played) = (*owed & !played, played & !*owed);
        }
        self.emitted = input.0;
        input
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn schema() -> InputSchema {
        let turn = (Field::number("turn", -1.0..=1.0, 0.01), 0.0.into());
        InputSchema::new(vec![(Field::flag("fire"), false.into()), turn]).unwrap()
    }

    #[test]
    fn every_bit_pattern_and_every_number_lands_in_range() {
        let schema = schema();
        assert_eq!(schema.get(PackedInput(u64::MAX), 1), Value::Number(1.0));
        for (given, held) in [(f32::NAN, 0.0), (f32::INFINITY, 1.0), (-7.0, -1.0), (0.25, 0.25)] {
            assert_eq!(schema.get(schema.set(schema.neutral(), 1, &given.into()), 1), Value::Number(held));
        }
    }

    #[test]
    fn json_errors_name_the_field() {
        let error = |json| schema().pack_json(&json).unwrap_err().to_string();
        assert_eq!(error(json!({"fire": 1})), r#"input "fire" is true or false, not 1"#);
        assert!(error(json!({"trun": 1})).contains(r#"no field "trun"; its fields are ["fire", "turn"]"#));
    }

    #[test]
    fn presses_between_ticks_are_each_played_once() {
        let mut latch = Latch::new(&schema());
        for level in [1, 0, 1, 0, 1] {
            latch.feed(PackedInput(level));
        }
        let played: Vec<_> = (0..7).map(|_| latch.take().0).collect();
        assert_eq!(played, [1, 0, 1, 0, 1, 1, 1]);
    }

    #[test]
    fn input_on_time_passes_through() {
        let mut latch = Latch::new(&schema());
        for input in [0, 1, 7, 6, 1, 0, 0, 9, 8].map(PackedInput) {
            latch.feed(input);
            assert_eq!(latch.take(), input);
        }
    }
}
