//! Tickwire's rooms, joins and matchmaking, without I/O.
//!
//! A [`Host`] takes bytes and the time, and gives bytes back. It opens no socket and no file, reads no clock
//! and starts no thread, so real sockets, a virtual network and a browser can all drive it.

mod account;
mod activity;
mod address;
mod auth;
mod average;
mod backend;
mod backend_calls;
mod budget;
mod clock;
mod cluster;
mod directory;
mod dispatch;
mod effect;
mod environment;
mod gate;
mod host;
mod ids;
mod inspection;
pub mod instruments;
mod keys;
mod lobby;
mod matchmaking;
mod meter;
mod metrics;
mod names;
mod opening;
mod peers;
mod persistence;
mod probation;
mod readiness;
mod record;
mod registry;
mod resume_token;
mod room;
mod runner;
mod search;
mod settings;
mod storage;
mod token_bucket;
mod usage;

pub use self::activity::{Activity, Progress, Suspect, SuspectGuard};
pub use self::address::address_group;
pub use self::auth::{Credentials, Grant, TokenVerifier, account_in};
pub use self::backend::{
    Applicant, CreatedRoom, MatchReport, Participant, Reservation, ReservedSeat, RoomInfo, RoomPlan, Welcome,
};
pub use self::budget::LoadReport;
pub use self::cluster::Cluster;
pub use self::directory::{
    LISTING_AGE, Location, Lookup, MAX_LOOKUPS, Query, RoomLoad, RoomLocation, Successor, room_gone,
    room_moving, shortlist, store_unavailable,
};
pub use self::host::Host;
pub use self::ids::{PeerId, Ticket};
pub use self::inspection::{DesyncReport, Inspection, Playback, TickTimes};
pub use self::meter::Meter;
pub use self::metrics::HostMetrics;
pub use self::persistence::Persistence;
pub use self::readiness::{NotReady, Shortage};
pub use self::record::{MatchId, Record, ResultRecord, result_key};
pub use self::resume_token::ResumeKey;
pub use self::room::{RecoveredRoom, RecoveryError};
pub use self::search::{Search, SearchResult};
pub use self::settings::{
    ComputerConfig, ConfigError, GameConfig, Limits, RecordingConfig, RoomConfig, Seconds, Settings,
};
pub use self::storage::{
    Batch, Change, ClosedRooms, Label, OwnerId, RefusedWrite, Write, Written, removed_rooms,
};
pub use self::token_bucket::TokenBucket;
pub use self::usage::RoomCost;
