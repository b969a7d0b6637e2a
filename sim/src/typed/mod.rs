//! Typed entities: a struct for each kind, from which its schema, its publishing, its place in a predicted set
//! and its reading on a client all follow. The derives write the traits here; a game seldom names them.

mod replicate;
mod state;
mod table;

pub use self::replicate::{Body, Describe, Motion, Replicate, body_kind};
pub use self::state::{State, TypedWorld};
pub use self::table::{AnyTable, Global, Row, Table};
use super::{dimension, physics, rapier};
