//! Rapier as part of a game's state.
//!
//! Rollback, recovery and replays all need a copy of a world to step exactly as the original does. Rapier's
//! own serialisation nearly gives that. `saved` and `pending` add what it leaves out.

mod cold_start;
mod motion;
mod near;
mod overlay;
mod pending;
mod predicted;
mod rewind;
mod saved;
mod sight;
mod tracking;
mod world;

pub(crate) use motion::SentJoint;
pub use rewind::{Hit, Rewound};
pub use tracking::Reach;
pub use world::Physics;
pub(crate) use world::publish_motion;
