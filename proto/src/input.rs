//! A seat's held input: its description, its packed form, and the counting of button presses.

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::bits::{BitReader, BitWriter};
use crate::field::{Field, FieldType, Steps};
use crate::reason::ProtocolError;
use crate::schema_error::SchemaError;
use crate::value::Value;

/// The order of the Golomb code of a view delay: up to 8 ticks take 8 bits.
const VIEW_DELAY_ORDER: u32 = 7;
/// A button remembers this many presses that have not been played. More are dropped.
const MAX_OWED_PRESSES: usize = 4;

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

    /// In a game with predicted sets, the lowest bit of [`Held::view_delay`] says whether the player's client draws
    /// the bodies near it at its own time. The server sets it.
    pub fn with_near_bodies_ahead(self, is_ahead: bool) -> Self {
        Self { view_delay: self.view_delay & !1 | u16::from(is_ahead), ..self }
    }

    /// See [`Self::with_near_bodies_ahead`].
    pub fn has_near_bodies_ahead(self) -> bool {
        self.view_delay & 1 == 1
    }

    /// Writes the parts that differ from `previous`.
    pub(crate) fn write(self, previous: Option<Self>, schema: &InputSchema, writer: &mut BitWriter) {
        let input_changed = previous.is_none_or(|previous| previous.input != self.input);
        writer.flag(input_changed);
        if input_changed {
            writer.bits(self.input.0, schema.bits);
        }
        let delay_changed = previous.unwrap_or_default().view_delay != self.view_delay;
        writer.flag(delay_changed);
        if delay_changed {
            writer.golomb(self.view_delay.into(), VIEW_DELAY_ORDER);
        }
    }

    pub(crate) fn read(
        previous: Option<Self>,
        schema: &InputSchema,
        reader: &mut BitReader<'_>,
    ) -> Result<Self, ProtocolError> {
        let mut held = previous.unwrap_or_default();
        if reader.flag()? {
            held.input = PackedInput(reader.bits(schema.bits)?);
        }
        if reader.flag()? {
            held.view_delay = reader.bounded(VIEW_DELAY_ORDER, u16::MAX.into(), "the view delay")? as u16;
        }
        Ok(held)
    }
}

/// Where one field lies in a [`PackedInput`].
#[derive(Clone, Copy, Debug, PartialEq)]
struct BitField {
    steps: Steps,
    /// The position of its lowest bit.
    shift: u32,
}

impl BitField {
    fn mask(&self) -> u64 {
        u64::MAX.unbounded_shr(u64::BITS - self.steps.bits).unbounded_shl(self.shift)
    }

    fn get(&self, input: PackedInput) -> i64 {
        self.steps.unpack((input.0 & self.mask()).unbounded_shr(self.shift))
    }

    fn set(&self, input: PackedInput, steps: i64) -> PackedInput {
        let others = input.0 & !self.mask();
        PackedInput(others | self.steps.pack(steps).unbounded_shl(self.shift))
    }
}

/// The fields of a game's held input. Its flags are buttons: each press counts exactly once.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct InputSchema {
    fields: Vec<Field>,
    neutral: PackedInput,
    #[serde(skip)]
    bit_fields: Vec<BitField>,
    /// The width of all the fields together.
    #[serde(skip)]
    bits: u32,
    /// The bits that are buttons.
    #[serde(skip)]
    buttons: u64,
}

impl InputSchema {
    /// Describes an input by its fields, each with the value that it has when nothing is touched.
    pub fn new(fields: Vec<(Field, Value)>) -> Result<Self, SchemaError> {
        let (fields, values): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        let mut schema = Self::lay_out(fields, PackedInput(0))?;
        for (index, value) in values.iter().enumerate() {
            schema.neutral = schema.set(schema.neutral, index, value);
        }
        Ok(schema)
    }

    fn lay_out(fields: Vec<Field>, neutral: PackedInput) -> Result<Self, SchemaError> {
        let mut schema = Self { neutral, ..Self::default() };
        for field in &fields {
            schema.place(field).map_err(|error| error.within("input field", &field.name))?;
        }
        schema.fields = fields;
        Ok(schema)
    }

    /// Gives a field the next free bits.
    fn place(&mut self, field: &Field) -> Result<(), SchemaError> {
        let steps = field.steps()?;
        if self.bits + steps.bits > u64::BITS {
            return Err(SchemaError::new("an input has at most 64 bits; send the rest as commands"));
        }
        match field.ty {
            FieldType::Flag => self.buttons |= 1 << self.bits,
            FieldType::Number { .. } | FieldType::Angle { .. } | FieldType::Integer { .. } => {}
            _ => return Err(SchemaError::new("only numbers, angles, integers and flags can be held")),
        }
        self.bit_fields.push(BitField { steps, shift: self.bits });
        self.bits += steps.bits;
        Ok(())
    }

    /// The fields, in the order by which [`Self::get`] and [`Self::set`] count them.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// Whether the game has no held input, only commands.
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    /// The input of a player who touches nothing.
    pub fn neutral(&self) -> PackedInput {
        self.neutral
    }

    /// The value of the field at `index`; [`Value::Hidden`] if there is none.
    pub fn get(&self, input: PackedInput, index: usize) -> Value {
        let Some(bit_field) = self.bit_fields.get(index) else { return Value::Hidden };
        let count = bit_field.get(input);
        match self.fields[index].ty {
            FieldType::Flag => Value::Flag(count != 0),
            FieldType::Integer { .. } => Value::Integer(count),
            _ => Value::Number(bit_field.steps.real(count)),
        }
    }

    /// `input` with the field at `index` set to `value`, clamped to its range. NaN counts as 0.
    pub fn set(&self, input: PackedInput, index: usize, value: &Value) -> PackedInput {
        let Some(bit_field) = self.bit_fields.get(index) else { return input };
        let steps = &bit_field.steps;
        let count = match *value {
            Value::Number(angle) if self.fields[index].is_angle() => steps.quantise_wrapping(angle),
            Value::Number(number) => steps.quantise(number),
            Value::Integer(integer) => integer.clamp(steps.min, steps.max),
            Value::Flag(flag) => i64::from(flag).clamp(steps.min, steps.max),
            _ => return input,
        };
        bit_field.set(input, count)
    }

    /// `input` with its first field that is no button moved a step up or down, within its range.
    #[doc(hidden)]
    pub fn nudged(&self, input: PackedInput, is_up: bool) -> PackedInput {
        let is_axis = |bit_field: &&BitField| bit_field.mask() & !self.buttons != 0;
        let Some(axis) = self.bit_fields.iter().find(is_axis) else { return input };
        let count = axis.get(input).saturating_add(if is_up { 1 } else { -1 });
        axis.set(input, count.clamp(axis.steps.min, axis.steps.max))
    }

    /// Packs a JSON object. Fields that it leaves out are neutral.
    pub fn pack_json(&self, json: &serde_json::Value) -> Result<PackedInput, SchemaError> {
        let Some(object) = json.as_object() else {
            return Err(SchemaError::new(format!("an input is an object, not {json}")));
        };
        let mut input = self.neutral;
        for (name, json) in object {
            let Some(index) = self.fields.iter().position(|field| field.name == *name) else {
                let known: Vec<_> = self.fields.iter().map(Field::name).collect();
                return Err(SchemaError::new(format!(
                    "the input has no field {name:?}; its fields are {known:?}"
                )));
            };
            input = self.set(input, index, &value_from_json(&self.fields[index], json)?);
        }
        Ok(input)
    }
}

fn value_from_json(field: &Field, json: &serde_json::Value) -> Result<Value, SchemaError> {
    let value = match field.ty {
        FieldType::Flag => json.as_bool().map(Value::Flag).ok_or("true or false"),
        FieldType::Integer { .. } => json.as_i64().map(Value::Integer).ok_or("a whole number"),
        _ => json.as_f64().map(|number| Value::Number(number as f32)).ok_or("a number"),
    };
    value.map_err(|expected| SchemaError::new(format!("input {:?} is {expected}, not {json}", field.name)))
}

/// An input schema from the network or a file passes the same checks as a game's own.
impl<'de> Deserialize<'de> for InputSchema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct InputSchemaData {
            fields: Vec<Field>,
            neutral: PackedInput,
        }

        let InputSchemaData { fields, neutral } = InputSchemaData::deserialize(deserializer)?;
        Self::lay_out(fields, neutral).map_err(de::Error::custom)
    }
}

/// Turns input that changes at any moment into one input per tick without losing or doubling a
/// button press. A press that falls between ticks, or arrives late, is played on the next tick that
/// can show it as a press. Input that changes on time passes through unchanged.
#[derive(Clone, Debug)]
pub struct Latch {
    /// The bits that are buttons.
    buttons: u64,
    /// The input that was last fed.
    latest: u64,
    /// The input that was last taken.
    emitted: u64,
    /// Bit b of entry n is set while button b is owed more than n presses.
    owed: [u64; MAX_OWED_PRESSES],
}

impl Latch {
    /// A latch that holds the neutral input.
    pub fn new(schema: &InputSchema) -> Self {
        Self {
            buttons: schema.buttons,
            latest: schema.neutral.0,
            emitted: schema.neutral.0,
            owed: [0; MAX_OWED_PRESSES],
        }
    }

    /// Notes the player's newest input.
    pub fn feed(&mut self, input: PackedInput) {
        let mut pressed = input.0 & !self.latest & self.buttons;
        // Each press sets its button's bit in the first entry that lacks it.
        for owed in &mut self.owed {
            let carried = *owed & pressed;
            *owed |= pressed;
            pressed = carried;
        }
        self.latest = input.0;
    }

    /// Forgets presses that have not been played.
    pub fn forget_presses(&mut self) {
        self.owed = [0; MAX_OWED_PRESSES];
        self.emitted = self.latest;
    }

    /// The input that [`Self::take`] would give now.
    pub fn peek(&self) -> PackedInput {
        // A button that is down and is owed another press must first come up for a tick.
        let still_down = self.latest & self.emitted & !self.owed[0];
        let buttons = (self.playable_presses() | still_down) & self.buttons;
        let axes = self.latest & !self.buttons;
        PackedInput(axes | buttons)
    }

    /// The buttons that are owed a press, and were up on the last tick.
    fn playable_presses(&self) -> u64 {
        self.owed[0] & !self.emitted
    }

    /// The input for the next tick.
    pub fn take(&mut self) -> PackedInput {
        let input = self.peek();
        let mut played = self.playable_presses();
        // Each press that is played clears its button's bit in the last entry that has it.
        for owed in self.owed.iter_mut().rev() {
            let paid = *owed & played;
            *owed &= !paid;
            played &= !paid;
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
