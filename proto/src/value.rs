//! The value of one field of an entity or an input.

use std::sync::Arc;

use crate::ids::EntityId;

/// The value of one field.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Value {
    /// A field that this viewer does not receive.
    #[default]
    Hidden,
    /// A number or an angle.
    Number(f32),
    /// A whole number.
    Integer(i64),
    /// True or false.
    Flag(bool),
    /// Another entity, or none.
    Entity(Option<EntityId>),
    /// Text.
    Text(Arc<str>),
    /// Whole numbers.
    List(Arc<[i32]>),
    /// `[x, y, z]`.
    Vector([f32; 3]),
    /// A unit quaternion, `[x, y, z, w]`.
    Rotation([f32; 4]),
}

impl Value {
    /// The real numbers in it: one for a number or an angle, three for a vector, four for a rotation, or none.
    pub fn numbers(&self) -> &[f32] {
        match self {
            Self::Number(number) => std::slice::from_ref(number),
            Self::Vector(vector) => vector,
            Self::Rotation(rotation) => rotation,
            _ => &[],
        }
    }
}

macro_rules! value_from {
    ($($variant:ident: $($source:ty),*;)*) => {$($(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

value_from! {
    Number: f32;
    Integer: i64, i32, u32, u16, u8;
    Flag: bool;
    Entity: EntityId, Option<EntityId>;
    Text: &str, Arc<str>;
    List: &[i32], Arc<[i32]>;
    Vector: [f32; 3];
    Rotation: [f32; 4];
}
