//! Tickwire's client: clock sync, prediction, interpolation and rollback.
//!
//! [`Client`] does no I/O and reads no clock. With the `quic` feature, `quic::Connection` gives it a
//! socket, for an ordinary game loop. With the `web` feature, `web::Connection` does so in a browser.
//!
//! One frame of a game loop, for any [`Transport`]:
//!
//! ```
//! use tickwire_client_core::{Event, Transport};
//!
//! fn frame(room: &mut dyn Transport, controls: &impl tickwire_sim::Input) {
//!     let now = room.update();
//!     if let Some(seat) = room.seat() {
//!         // This fails only until the match has begun.
//!         room.set_input(seat, controls).ok();
//!     }
//!     while let Some(event) = room.poll_event() {
//!         if let Event::Ended(result) = event {
//!             println!("{:?} won", result.winners);
//!         }
//!     }
//!     for entity in room.scene(now).iter().flat_map(|scene| scene.entities.iter()) {
//!         println!("draw a {} at {:?}", entity.kind().name(), entity.position());
//!     }
//! }
//! ```
//!
//! An engine that brings its own sockets drives the client itself: see
//! [Writing a transport](Client#writing-a-transport).
//!
//! # Logs
//!
//! Outside wasm, the client logs through `tracing`: a desync as a warning, and its changes of state, its dials,
//! redirects and keyframes at the debug level. It logs no token and no room code, and nothing on each frame.

#![cfg_attr(
    not(any(feature = "quic", all(feature = "web", target_arch = "wasm32"))),
    allow(dead_code, reason = "some of the client is there only for the built-in transports")
)]

mod autoplay;
mod catch_panic;
mod client;
mod dial;
mod disconnect;
mod error;
mod event_queue;
mod events;
mod log;
mod pose;
#[cfg(feature = "quic")]
pub mod quic;
mod realtime;
mod scene;
mod stats;
mod transport;
#[cfg(all(feature = "web", target_arch = "wasm32"))]
pub mod web;

pub use client::Client;
pub use disconnect::Disconnect;
pub use error::ClientError;
pub use events::{Event, GameEvent, Status};
pub use pose::PoseFields;
pub use scene::Scene;
#[cfg(not(target_family = "wasm"))]
pub use stats::DatagramBits;
pub use stats::{Sample, Stats};
pub use tickwire_proto::Epoch;
pub use tickwire_proto::input::PackedInput;
pub use tickwire_proto::message::{
    Contact, Contestant, Join, Listing, MatchResult, Player, Resume, Start, SyncMode,
};
pub use tickwire_proto::snapshot::{KindBits, SnapshotBits};
pub use tickwire_proto::stream::Outbox;
pub use transport::Transport;
