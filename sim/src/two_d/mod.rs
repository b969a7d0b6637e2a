//! Physics in the plane. The crate's root exports all of it.

mod dimension;
#[path = "../physics/mod.rs"]
mod physics;
#[path = "../typed/mod.rs"]
pub mod typed;

use rapier2d as rapier;

pub use self::physics::{Hit, Physics, Reach, Rewound};
pub use self::typed::{Body, Global, Row, Table};
