//! Tickwire's authoritative server, as a library. It knows no game: give it [`Games`](tickwire_sim::Games).
//!
//! [`serve`] and [`Server`] run it on real sockets, and [`Offline`] inside a client's own process.
//!
//! ```
//! use tickwire_client_core::quic::{Connection, Trust};
//! use tickwire_client_core::{Client, Join};
//! use tickwire_server::{Config, Server};
//! use tickwire_sim::Games;
//!
//! let folder = tempfile::tempdir()?;
//! let mut config = Config::default();
//! config.listen = "127.0.0.1:0".parse()?;
//! config.admin = "127.0.0.1:0".parse()?;
//! config.data = folder.path().to_owned();
//! let server = Server::start(Games::new().with::<tickwire_board::TicTacToe>(), config)?;
//!
//! let client = Client::new(Join::new("tictactoe", "ada").in_room("den"));
//! let mut ada = Connection::open(&server.address().to_string(), Trust::Pin(server.pin()), client)?;
//! while !ada.is_in_room() && ada.closed().is_none() {
//!     ada.update();
//!     ada.wait(std::time::Duration::from_millis(16))?;
//! }
//! assert_eq!(ada.room(), Some("den"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Imports run one way: a module uses only those of its own group and the groups below. The rooms themselves
// are lower still, in the crate `tickwire-host`.

// Threads, start and stop. It wires the rest together.
mod runtime;
#[cfg(feature = "test-hooks")]
pub mod test_hooks;

// What faces players, operators and the studio's backend. None of it knows of the store.
mod admin;
mod backend;
mod http;
mod offline;
mod transport;
mod validation;

// What faces the disk and Valkey. It knows of no socket, and of nothing in the group above.
mod persistence;

// What the groups above share.
mod config;
mod error;
mod files;
mod health;
mod jobs;
mod log_queue;
mod machine;
mod metrics;
mod results;
mod secret;
mod shard_handle;
mod system;

pub use backend::{Backend, Claims, Hooks};
pub use config::{
    AuthConfig, BackendConfig, ClusterConfig, Config, HostPort, Origin, Password, RedisUrl, Subnet,
    TlsConfig, Url, WebConfig,
};
pub use error::ServerError;
pub use log_queue::LogQueue;
pub use offline::Offline;
pub use runtime::{Server, Service, dialable, serve};
pub use tickwire_host::{
    Applicant, ComputerConfig, ConfigError, CreatedRoom, GameConfig, Limits, MatchReport, Participant,
    RecordingConfig, Reservation, ReservedSeat, RoomConfig, RoomCost, RoomInfo, RoomPlan, Seconds, Welcome,
};
pub use transport::Page;
