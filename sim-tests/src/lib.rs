//! Tests for Tickwire games: a real server and real clients, QUIC included, on a seeded virtual
//! network and a virtual clock.
//!
//! [`check`] tests a game's determinism in one call. [`Scenario`] sets up any other story.

mod determinism;
mod follower;
mod link;
mod network;
mod scenario;

pub use determinism::{Determinism, Divergence, Verdict, check};
pub use link::{Link, Pipe};
pub use network::{Network, Turn};
pub use scenario::Scenario;
