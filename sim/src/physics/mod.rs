//! Rapier as part of a game's state.
//!
//! Rollback, recovery and replays all need a copy of a world to step exactly as the original does. Rapier's
//! own serialisation nearly gives that. `saved` and `pending` add what it leaves out.
//!
//! This module and `typed` are compiled once for each dimension. Their parent gives them `rapier`, and in
//! `dimension` the little that differs.

mod cold_start;
mod joints;
mod meshes;
mod near;
mod overlay;
mod pending;
mod predicted;
mod rewind;
mod saved;
mod sight;
#[cfg(not(target_family = "wasm"))]
mod sketch;
mod tracking;
mod world;

pub(crate) use joints::SentJoint;
pub use rewind::{Hit, Rewound};
pub use tracking::Reach;
pub use world::Physics;

use super::{dimension, rapier};
