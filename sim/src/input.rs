//! A game's typed input, and its conversion to and from the packed form.

use std::ops::RangeInclusive;

use tickwire_proto::input::{InputSchema, PackedInput};
use tickwire_proto::{Field, SchemaError, Value};

use crate::panic::call_game;
use crate::values::IntegerValue;

/// What a player holds from tick to tick. The default value is a player who touches nothing.
///
/// ```
/// use tickwire_sim::{Fields, Input};
///
/// #[derive(Clone, Default)]
/// struct Controls { steer: f32, jump: bool }
///
/// impl Input for Controls {
///     fn fields(&mut self, fields: &mut Fields<'_>) {
///         fields.number("steer", &mut self.steer, -1.0..=1.0, 0.01);
///         fields.button("jump", &mut self.jump);
///     }
/// }
/// ```
pub trait Input: Clone + Default + Send + 'static {
    /// Names each field, always in the same order. Together they may take 64 bits.
    fn fields(&mut self, fields: &mut Fields<'_>);

    /// What the clients that predict this player are told of the input. By default that is all of it.
    fn public(&self) -> Self {
        self.clone()
    }
}

impl Input for () {
    fn fields(&mut self, _: &mut Fields<'_>) {}
}

/// What a visit of an input's fields is for. The game's one list of fields serves all three.
enum Pass<'a> {
    Describe(&'a mut Vec<(Field, Value)>),
    Pack(&'a InputSchema, &'a mut PackedInput),
    Unpack(&'a InputSchema, PackedInput),
}

/// Receives an [`Input`]'s fields. Whatever a client sends, a game sees only values in range.
pub struct Fields<'a> {
    pass: Pass<'a>,
    next_index: usize,
}

impl Fields<'_> {
    /// Returns the value to store, when unpacking.
    fn visit(&mut self, field: impl FnOnce() -> Field, value: Value) -> Option<Value> {
        let index = self.next_index;
        self.next_index += 1;
        match &mut self.pass {
            Pass::Describe(fields) => fields.push((field(), value)),
            Pass::Pack(schema, packed) => **packed = schema.set(**packed, index, &value),
            Pass::Unpack(schema, packed) => return Some(schema.get(*packed, index)),
        }
        None
    }

    /// A real number, in whole multiples of `step`.
    pub fn number(&mut self, name: &str, value: &mut f32, range: RangeInclusive<f32>, step: f64) {
        if let Some(Value::Number(number)) = self.visit(|| Field::number(name, range, step), (*value).into())
        {
            *value = number;
        }
    }

    /// An angle in radians, in `bits` bits.
    pub fn angle(&mut self, name: &str, value: &mut f32, bits: u8) {
        if let Some(Value::Number(angle)) = self.visit(|| Field::angle(name, bits), (*value).into()) {
            *value = angle;
        }
    }

    /// A whole number.
    pub fn integer(&mut self, name: &str, value: &mut i64, range: RangeInclusive<i64>) {
        if let Some(Value::Integer(integer)) = self.visit(|| Field::integer(name, range), (*value).into()) {
            *value = integer;
        }
    }

    /// The same for a narrower type.
    pub fn whole_number<T: IntegerValue>(&mut self, name: &str, value: &mut T, range: RangeInclusive<T>) {
        let visited = self.visit(|| Field::integer(name, T::widen(range)), value.to_value());
        if let Some(integer) = visited.as_ref().and_then(T::from_value) {
            *value = integer;
        }
    }

    /// A button. Each press reaches the game exactly once, however short it was and even if late.
    pub fn button(&mut self, name: &str, value: &mut bool) {
        if let Some(Value::Flag(down)) = self.visit(|| Field::flag(name), (*value).into()) {
            *value = down;
        }
    }
}

pub(crate) fn describe_input<I: Input>() -> Result<InputSchema, SchemaError> {
    let mut described = Vec::new();
    let mut fields = Fields { pass: Pass::Describe(&mut described), next_index: 0 };
    call_game(|| I::default().fields(&mut fields));
    InputSchema::new(described)
}

/// The packed form of an input, clamped and rounded as the server will see it. `schema` is that of the
/// game whose input `I` is.
pub fn pack_input<I: Input>(schema: &InputSchema, input: &I) -> PackedInput {
    let mut packed = schema.neutral();
    let mut fields = Fields { pass: Pass::Pack(schema, &mut packed), next_index: 0 };
    call_game(|| input.clone().fields(&mut fields));
    packed
}

pub(crate) fn unpack_input<I: Input>(schema: &InputSchema, packed: PackedInput) -> I {
    call_game(|| {
        let mut input = I::default();
        input.fields(&mut Fields { pass: Pass::Unpack(schema, packed), next_index: 0 });
        input
    })
}
