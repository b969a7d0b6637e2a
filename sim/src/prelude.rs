//! All that most games need, Rapier's own prelude included, for `use tickwire_sim::prelude::*`.

#[cfg(feature = "physics")]
#[doc(no_inline)]
pub use rapier2d::prelude::*;

#[doc(no_inline)]
pub use crate::{
    Audience, Bot, Entities, Entity, EntityId, Field, Fields, Frame, Game, Input, Kind, Outcome, Rng, Seat,
    Seed, Setup, SyncMode, Tick, TickRate, Visibility, maths,
};
#[cfg(feature = "physics")]
#[doc(no_inline)]
pub use crate::{Body, Global, Physics, Reach, Replicate, Row, State, Table, TypedEntities};
