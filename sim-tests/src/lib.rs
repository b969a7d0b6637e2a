//! Tests for Tickwire games: a real server and real clients, QUIC included, on a seeded virtual
//! network and a virtual clock.
//!
//! [`check`] tests a game's determinism in one call, and [`check_prediction`] its prediction. [`Scenario`] sets up any other story.
//! For load on a real server, [`LoadClient`] puts the same simulated [`Link`] in front of real sockets.
//!
//! ```
//! use std::time::Duration;
//!
//! use tickwire_board::TicTacToe;
//! use tickwire_sim::Seat;
//! use tickwire_sim_tests::{Link, Scenario};
//!
//! let mut network = Scenario::new::<TicTacToe>().clients(2).link(Link::rtt_ms(100).loss(0.2)).start();
//! network.act(0, |client, now| client.command(now, Seat(0), &"b2"))?;
//! network.run(Duration::from_secs(5));
//! assert_eq!(network.world().view(None)["last_move"], "b2");
//! # Ok::<(), tickwire_client_core::ClientError>(())
//! ```

mod determinism;
mod device;
mod link;
mod load_client;
mod network;
mod prediction;
mod scenario;

pub use determinism::{Determinism, Divergence, Verdict, check};
pub use link::{Link, Pipe};
pub use load_client::{LoadClient, PacketBuffers};
pub use network::{Network, Turn};
pub use prediction::{Picture, Prediction, PredictionReport, Spread, Truth, check_prediction};
pub use scenario::Scenario;
