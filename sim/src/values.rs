//! The Rust types that each form of `#[field]` takes.

use std::ops::RangeInclusive;
use std::sync::Arc;

use tickwire_proto::{EntityId, Field, Schema, Seat, Tick, Value};

/// A type for `#[field(LOW..=HIGH)]`.
#[diagnostic::on_unimplemented(
    message = "a field with a range and no step holds a whole number, and `{Self}` is none",
    note = "for an `f32`, add a step: `#[field(-10.0..=10.0, step = 0.01)]`"
)]
pub trait IntegerValue: Copy + Into<i64> + TryFrom<i64> {
    /// The same range in the type of the wire.
    fn widen(range: RangeInclusive<Self>) -> RangeInclusive<i64> {
        (*range.start()).into()..=(*range.end()).into()
    }

    /// As it is published.
    fn to_value(&self) -> Value {
        Value::Integer((*self).into())
    }

    /// `None` if the value is hidden, or of another type.
    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Integer(integer) = value { Self::try_from(*integer).ok() } else { None }
    }
}

impl IntegerValue for u8 {}
impl IntegerValue for u16 {}
impl IntegerValue for u32 {}
impl IntegerValue for i8 {}
impl IntegerValue for i16 {}
impl IntegerValue for i32 {}
impl IntegerValue for i64 {}

/// A type for `#[field(LOW..=HIGH, step = STEP)]` and `#[field(angle)]`.
#[diagnostic::on_unimplemented(
    message = "a field with a step, or an angle, holds an `f32`, not `{Self}`",
    note = "a whole number takes only its range: `#[field(0..=100)]`"
)]
pub trait NumberValue: Sized {
    /// As it is published.
    fn to_value(&self) -> Value;
    /// `None` if the value is hidden, or of another type.
    fn from_value(value: &Value) -> Option<Self>;
}

impl NumberValue for f32 {
    fn to_value(&self) -> Value {
        Value::Number(*self)
    }

    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Number(number) = value { Some(*number) } else { None }
    }
}

/// A type for `#[field(max_bytes = N)]`.
#[diagnostic::on_unimplemented(
    message = "a field with `max_bytes` holds an `Arc<str>` or a `String`, not `{Self}`"
)]
pub trait TextValue: Sized {
    /// As it is published.
    fn to_value(&self) -> Value;
    /// `None` if the value is hidden, or of another type.
    fn from_value(value: &Value) -> Option<Self>;
}

impl TextValue for Arc<str> {
    fn to_value(&self) -> Value {
        Value::Text(self.clone())
    }

    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Text(text) = value { Some(text.clone()) } else { None }
    }
}

impl TextValue for String {
    fn to_value(&self) -> Value {
        self.as_str().into()
    }

    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Text(text) = value { Some(text.to_string()) } else { None }
    }
}

/// A type for a bare `#[field]`, whose range follows from the type.
#[diagnostic::on_unimplemented(
    message = "a `#[field]` without a range holds a `bool`, a `Seat`, a `Tick` or an `Option<EntityId>`, not `{Self}`",
    note = "a whole number needs `#[field(0..=100)]`, an `f32` `#[field(0.0..=1.0, step = 0.01)]`, and text `#[field(max_bytes = 32)]`",
    note = "for any other serde type, use `#[predict]`: the prediction gets it, and pages do not"
)]
pub trait PlainValue: Sized {
    /// Its description.
    fn field(name: &str) -> Field;
    /// As it is published.
    fn to_value(&self) -> Value;
    /// `None` if the value is hidden, or of another type.
    fn from_value(value: &Value) -> Option<Self>;
}

impl PlainValue for bool {
    fn field(name: &str) -> Field {
        Field::flag(name)
    }

    fn to_value(&self) -> Value {
        Value::Flag(*self)
    }

    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Flag(flag) = value { Some(*flag) } else { None }
    }
}

impl PlainValue for Option<EntityId> {
    fn field(name: &str) -> Field {
        Field::entity(name)
    }

    fn to_value(&self) -> Value {
        Value::Entity(*self)
    }

    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Entity(id) = value { Some(*id) } else { None }
    }
}

impl PlainValue for Seat {
    fn field(name: &str) -> Field {
        Field::integer(name, 0..=i64::from(Schema::MAX_SEATS) - 1)
    }

    fn to_value(&self) -> Value {
        self.0.into()
    }

    fn from_value(value: &Value) -> Option<Self> {
        IntegerValue::from_value(value).map(Self)
    }
}

impl PlainValue for Tick {
    fn field(name: &str) -> Field {
        Field::integer(name, 0..=Self::MAX.0 as i64)
    }

    fn to_value(&self) -> Value {
        Value::Integer(self.0 as i64)
    }

    fn from_value(value: &Value) -> Option<Self> {
        <i64 as IntegerValue>::from_value(value)?.try_into().ok().map(Self)
    }
}

/// A type for `#[field(vector = MAX, step = STEP)]`.
#[diagnostic::on_unimplemented(message = "a vector field holds a 3D `Vector` or an `[f32; 3]`, not `{Self}`")]
pub trait VectorValue: Copy + Into<[f32; 3]> + From<[f32; 3]> {
    /// As it is published.
    fn to_value(&self) -> Value {
        Value::Vector((*self).into())
    }

    /// `None` if the value is hidden, or of another type.
    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Vector(vector) = value { Some((*vector).into()) } else { None }
    }
}

impl VectorValue for [f32; 3] {}

/// A type for `#[field(rotation)]`.
#[diagnostic::on_unimplemented(
    message = "a rotation field holds a 3D `Rotation`, not `{Self}`",
    note = "an angle in the plane is an `f32` with `#[field(angle)]`"
)]
pub trait RotationValue: Sized {
    /// As it is published.
    fn to_value(&self) -> Value;
    /// `None` if the value is hidden, or of another type.
    fn from_value(value: &Value) -> Option<Self>;
}
