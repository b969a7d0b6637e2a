//! What a Tickwire server and its clients must agree on: messages, the entity schema and replication.
//! Nothing here does I/O or reads a clock.
//!
//! | Part | What it holds |
//! |---|---|
//! | [`Schema`], [`Kind`], [`Field`], [`input`] | A game's description of its entities and its input |
//! | [`Entities`], [`Entity`], [`Value`] | What a game publishes and a client draws |
//! | [`message`], [`stream`] | The reliable stream: joining, commands, chat and events |
//! | [`datagram`] | The unreliable packets: inputs, acks and clock echoes |
//! | [`snapshot`] | Replication, for `snapshots` sync |
//! | [`predicted`] | What a client in `snapshots` sync runs the game's own `step` on |
//! | [`frame`] | Everything that enters a match, for `inputs` sync and for match files |
//! | `quic` | The QUIC connection of the server and native clients, with the feature `quic` |
//!
//! This crate is internal. Its types are promised only where another of Tickwire's crates exports them.

mod bits;
mod blend;
pub mod datagram;
mod dead_reckoning;
mod delta;
mod entities;
mod entity;
mod field;
pub mod frame;
mod grid;
mod ids;
pub mod input;
mod kind;
mod layout;
pub mod message;
pub mod predicted;
mod prefetch;
#[cfg(feature = "quic")]
pub mod quic;
mod range;
mod reason;
mod rotation;
mod schema;
mod schema_error;
mod skill;
pub mod snapshot;
pub mod stream;
mod time;
mod value;
mod viewer;

pub use bits::{BitReader, BitWriter};
pub use entities::Entities;
pub use entity::Entity;
pub use field::{Field, FieldType};
pub use grid::Grid;
pub use ids::{Audience, EntityId, Epoch, Seat, Team};
pub use kind::{FieldGroup, Kind, Visibility};
pub use prefetch::prefetch;
pub use range::OutOfRange;
pub use reason::{Code, ProtocolError, Reason};
pub use schema::Schema;
pub use schema_error::SchemaError;
pub use skill::Skill;
pub use time::{Tick, TickRate, Timestamp};
pub use value::Value;
