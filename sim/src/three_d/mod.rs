//! Physics in space, on `rapier3d`, with y up. It needs the feature `physics-3d`.
//!
//! Each item here works as its namesake in the crate's root does in 2D. A game differs by its first line,
//! `use tickwire_sim::three_d::prelude::*`, and by its vectors.

mod dimension;
mod fingerprint;
#[cfg(feature = "gltf")]
mod gltf_mesh;
#[allow(clippy::duplicate_mod, reason = "it is written once for both dimensions")]
#[path = "../physics/mod.rs"]
mod physics;
#[allow(clippy::duplicate_mod, reason = "it is written once for both dimensions")]
#[path = "../typed/mod.rs"]
pub mod typed;

pub use rapier3d;
use rapier3d as rapier;
/// Makes a struct a kind of entity in 3D. It takes the attributes of the 2D derive.
pub use tickwire_derive::Replicate3d as Replicate;
/// Describes a 3D game's state. It takes the attributes of the 2D derive.
pub use tickwire_derive::State3d as State;

#[cfg(feature = "gltf")]
pub use self::gltf_mesh::{GltfError, mesh_from_gltf};
pub use self::physics::{Hit, Physics, Reach, Rewound};
pub use self::typed::{Body, Global, Row, Table};

/// All that most 3D games need, Rapier's own prelude included.
pub mod prelude {
    #[doc(no_inline)]
    pub use rapier3d::prelude::*;

    #[doc(no_inline)]
    pub use super::{Body, Global, Physics, Reach, Replicate, Row, State, Table};
    #[doc(no_inline)]
    pub use crate::{
        Audience, Bot, Entities, Entity, EntityId, Field, Fields, Frame, Game, Input, Kind, Outcome, Rng,
        Seat, Seed, Setup, SyncMode, Tick, TickRate, TypedEntities, Visibility, maths,
    };
}
