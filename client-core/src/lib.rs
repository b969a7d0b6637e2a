//! Tickwire's client: clock sync, prediction, interpolation and rollback.
//!
//! [`Client`] does no I/O and reads no clock. With the `quic` feature, `quic::Connection` gives it a
//! socket, for an ordinary game loop.

mod autoplay;
mod client;
mod clock;
mod events;
mod inputs;
mod play;
mod prediction;
#[cfg(feature = "quic")]
pub mod quic;
mod rollback;
mod scene;
mod smoothing;
mod stats;

pub use client::{Client, ClientError};
pub use events::{Event, GameEvent, Status};
pub use scene::Scene;
pub use stats::{Sample, Stats};
pub use tickwire_proto::message::{Join, Listing, MatchResult, Player, Resume, Start, SyncMode};
