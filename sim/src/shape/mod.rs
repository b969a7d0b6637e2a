//! The shape of a type's JSON, learnt from its serde impls, for tools that write types in other languages.
//!
//! `probe` asks a `Deserialize` impl what it expects at one place. `read` puts the answers together, with
//! samples that the type accepts. `written` has the type write those samples, and keeps only what they bear out.
//! No wasm module has any of this.

mod probe;
mod read;
mod written;

use std::any::TypeId;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::game::Game;
use crate::panic::{call_game, catch_panic};

/// The JSON values that a Rust type reads or writes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// Any JSON. The text says why no more is known.
    Unknown(&'static str),
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool,
    /// An integer or a float.
    Number,
    /// A string.
    Text,
    /// `null`, or this.
    Nullable(Box<Shape>),
    /// An array of any length.
    List(Box<Shape>),
    /// An array with one item of each shape.
    Tuple(Vec<Shape>),
    /// An object with any keys.
    Map(Box<Shape>),
    /// An object with these members.
    Object(Vec<ShapeMember>),
    /// One of these.
    Enum(Vec<ShapeVariant>),
}

/// One member of a [`Shape::Object`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShapeMember {
    /// Its key.
    pub name: String,
    /// Whether it may be left out.
    pub is_optional: bool,
    /// Its value.
    pub shape: Shape,
}

/// One variant of a [`Shape::Enum`]: `{"name": payload}`, or `"name"` if it has no payload.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShapeVariant {
    /// Its name in JSON.
    pub name: String,
    /// What it holds.
    pub payload: Option<Shape>,
}

impl Shape {
    /// The JSON that `T` reads. `T` may still refuse a value of this shape, such as a number out of range.
    pub fn read_by<T: DeserializeOwned>() -> Self {
        read::trace(probe::run::<T>).shape
    }

    /// The JSON that `T` writes, provided that it can read all that it writes. A variant with
    /// `skip_deserializing` cannot be seen.
    pub fn written_by<T: Serialize + DeserializeOwned>() -> Self {
        let traced = read::trace(probe::run::<T>);
        let mut values = Vec::new();
        for sample in traced.samples {
            let rewrite = || serde_json::to_value(T::deserialize(sample)?);
            if let Ok(Ok(value)) = catch_panic(|| call_game(rewrite)) {
                values.push(value);
            }
        }
        written::confirm(traced.shape, &Vec::from_iter(&values))
    }
}

/// How to learn the shapes of one game's JSON.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GameShapes {
    pub command: fn() -> Shape,
    pub event: Option<fn() -> Shape>,
    pub view: Option<fn() -> Shape>,
}

impl GameShapes {
    /// What the bounds of [`Game`] alone reveal.
    pub fn of<G: Game>() -> Self {
        let is_unit = TypeId::of::<G::Event>() == TypeId::of::<()>();
        let event: Option<fn() -> Shape> = if is_unit { Some(|| Shape::Null) } else { None };
        Self { command: Shape::read_by::<G::Command>, event, view: None }
    }
}
