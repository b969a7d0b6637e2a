//! A world's colliders and joints as lines, for a tool that draws any game.
//!
//! Only a game knows where its state keeps a `Physics`. But saving the state visits each one, so a sketch is a save
//! in which each `Physics` describes itself in place of writing its bytes.

use std::cell::RefCell;
use std::sync::Arc;

use tickwire_proto::EntityId;

use crate::save::{self, Purpose};
use crate::world::World;

/// From one point to another. In 2D each z is 0.
pub type Line = [[f32; 3]; 2];

/// A collider's shape, in the frame of its body.
pub trait Outline: Send + Sync {
    /// Two outlines that both exist and have the same key have the same lines.
    fn key(&self) -> u64;

    /// It takes time in proportion to the shape's detail, so keep them by their key.
    fn lines(&self) -> Vec<Line>;
}

/// How a collider moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Motion {
    /// Its body is fixed, or it has none.
    Fixed,
    /// Its body is dynamic or kinematic, and is simulated.
    Awake,
    /// Its body has come to rest.
    Asleep,
}

/// One collider that is enabled.
#[derive(Clone)]
#[non_exhaustive]
pub struct SketchedCollider {
    /// The entity that its body stands for, if any.
    pub entity: Option<EntityId>,
    /// Its shape.
    pub outline: Arc<dyn Outline>,
    /// Its body's, or without one its own.
    pub position: [f32; 3],
    /// The same, as a unit quaternion `[x, y, z, w]`.
    pub rotation: [f32; 4],
    /// How it moves.
    pub motion: Motion,
    /// Whether it only senses.
    pub is_sensor: bool,
}

/// The physics in a state.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Sketch {
    /// Whether any of it is in 3D.
    pub is_3d: bool,
    /// The colliders.
    pub colliders: Vec<SketchedCollider>,
    /// Three for each joint: from one body to its anchor, on to the other anchor, and on to that one's body.
    pub joints: Vec<Line>,
}

thread_local!(pub(crate) static SKETCH: RefCell<Sketch> = RefCell::default());

impl World {
    /// The colliders and joints of every `Physics` in the state.
    pub fn sketch(&self) -> Sketch {
        // A game's panic may have left a part of one.
        SKETCH.take();
        save::with_purpose(Purpose::Sketch, || self.save());
        SKETCH.take()
    }
}
