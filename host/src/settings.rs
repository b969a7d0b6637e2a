//! What can be set about a host. A server reads most of it from the sections of its config file.

use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroU32};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tickwire_proto::message::SyncMode;
use tickwire_sim::{Games, Rules, nearest_key};

use crate::auth::TokenVerifier;

/// Everything that can be set about a [`Host`](crate::Host).
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// How rooms behave.
    pub rooms: RoomConfig,
    /// What computer players may take.
    pub computers: ComputerConfig,
    /// What is kept of each match.
    pub recording: RecordingConfig,
    /// What one client, and all together, may take.
    pub limits: Limits,
    /// Settings for single games, by name.
    pub games: BTreeMap<String, GameConfig>,
    /// The least time for which a browser's seat is held. A browser may end the connection of a hidden tab.
    pub browser_grace: Duration,
    /// In a cluster, how long a node may be silent before the others take its rooms. `None` on its own.
    pub cluster_lease: Option<Duration>,
    /// Checks join tokens. Without it, everyone may join.
    pub tokens: Option<Arc<dyn TokenVerifier>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            rooms: RoomConfig::default(),
            computers: ComputerConfig::default(),
            recording: RecordingConfig::default(),
            limits: Limits::default(),
            games: BTreeMap::new(),
            browser_grace: Duration::from_secs(90),
            cluster_lease: None,
            tokens: None,
        }
    }
}

impl Settings {
    /// Checks the settings for single games against the games themselves.
    pub fn check(&self, games: &Games) -> Result<(), ConfigError> {
        for (name, settings) in &self.games {
            check_game(games, name, settings)?;
        }
        Ok(())
    }
}

fn check_game(games: &Games, name: &str, settings: &GameConfig) -> Result<(), ConfigError> {
    let fault = |what: String| ConfigError(format!("[games.{name}]: {what}"));
    let rules = games
        .get(name)
        .and_then(|game| Rules::for_room(game, settings.options.clone(), settings.sync))
        .map_err(|reason| fault(reason.message))?;
    if settings.sync.is_some() {
        rules.sync(settings.sync).map_err(|reason| fault(reason.message))?;
    }
    let options = Rules::parse_options(rules.config_json()).unwrap_or_default();
    for key in settings.client_options.iter().flatten() {
        if !options.contains_key(key) {
            let nearest = nearest_key(key, options.keys().map(String::as_str)).unwrap_or_default();
            return Err(fault(format!(
                "client_options names {key:?}, which is no option; the nearest is {nearest:?}"
            )));
        }
    }
    Ok(())
}

/// A config that cannot be used. It reads as one line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

impl ConfigError {
    /// An error that reads as `what`.
    pub fn new(what: impl Into<String>) -> Self {
        Self(what.into())
    }
}

/// A length of time, written as a number of seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Seconds(pub Duration);

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        if !(0.01..=1e7).contains(&seconds) {
            return Err(format!("{seconds} is not a time from 0.01 to 10000000 seconds"));
        }
        Ok(Self(Duration::from_secs_f64(seconds)))
    }
}

impl From<Seconds> for f64 {
    fn from(seconds: Seconds) -> Self {
        seconds.0.as_secs_f64()
    }
}

const fn seconds(whole: u64) -> Seconds {
    Seconds(Duration::from_secs(whole))
}

const fn millis(whole: u64) -> Seconds {
    Seconds(Duration::from_millis(whole))
}

fn count(value: u32) -> NonZeroU32 {
    NonZeroU32::new(value).unwrap_or(NonZeroU32::MIN)
}

/// How rooms behave.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RoomConfig {
    /// Synthetic players in each real-time room that one person can start. They give way to people.
    pub bots: u16,
    /// How long a seat is held for a player who has lost the connection.
    pub grace_seconds: Seconds,
    /// How long a connection may be silent before it counts as lost.
    pub idle_seconds: Seconds,
    /// Whether a `snapshots` room steps the ticks between two snapshots together, when the second
    /// is due. Nobody sees those ticks, so this saves wake-ups and gives inputs longer to arrive.
    pub batch_ticks: bool,
    /// How far a room catches up after a stall. Beyond that it gives up the lost time.
    pub catch_up_seconds: Seconds,
    /// The time between a real-time room's checkpoints. Recovery simulates the time since the last.
    pub checkpoint_seconds: Seconds,
    /// The time between checksums of the whole state.
    pub checksum_seconds: Seconds,
}

impl Default for RoomConfig {
    fn default() -> Self {
        Self {
            bots: 0,
            grace_seconds: seconds(30),
            idle_seconds: seconds(10),
            batch_ticks: true,
            catch_up_seconds: millis(250),
            checkpoint_seconds: seconds(2),
            checksum_seconds: millis(500),
        }
    }
}

/// What computer players may take.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ComputerConfig {
    /// The threads on which they think. By default, the cores that the shards leave, from 1 to 8.
    pub threads: Option<NonZeroU8>,
    /// The longest search. When more wait than there are threads, they share this time.
    pub think_seconds: Seconds,
    /// How many there may be on one shard; 0 forbids them.
    pub seats: u32,
    /// How many there may be in one room.
    pub per_room: u16,
}

impl Default for ComputerConfig {
    fn default() -> Self {
        Self { threads: None, think_seconds: millis(2500), seats: 4096, per_room: 15 }
    }
}

/// What is kept of each match.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RecordingConfig {
    /// Whether to write match files.
    pub enabled: bool,
    /// Past this size in all, the oldest finished files are deleted.
    pub max_megabytes: NonZeroU32,
    /// How much of a match goes into one file before the next begins.
    pub part_seconds: Seconds,
    /// The time between keyframes.
    pub keyframe_seconds: Seconds,
    /// The time between snapshots of the spectator track.
    pub track_seconds: Seconds,
}

impl Default for RecordingConfig {
    fn default() -> Self {
        Self {
            enabled: true,
            max_megabytes: count(1024),
            part_seconds: seconds(600),
            keyframe_seconds: seconds(30),
            track_seconds: millis(200),
        }
    }
}

/// What one client, and all together, may take.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Limits {
    /// Connections on each shard.
    pub connections: NonZeroU32,
    /// Connections from one IPv4 address or IPv6 /64. Loopback is exempt.
    pub connections_per_address: NonZeroU32,
    /// New connections a second.
    pub handshakes_per_second: NonZeroU32,
    /// How long a connection may take to enter a room.
    pub join_seconds: Seconds,
    /// Rooms on each shard.
    pub rooms: NonZeroU32,
    /// Open rooms that clients of one IPv4 address or IPv6 /64 have made. Loopback is exempt.
    pub rooms_per_address: NonZeroU32,
    /// The seats that a client may ask for in a new room.
    pub seats: NonZeroU32,
    /// The size, when saved, of the first state of a room whose options a client has set. Twice that of a
    /// room with the server's own options is always allowed.
    pub state_kilobytes: NonZeroU32,
    /// The load at which a shard refuses newcomers, in percent of its core or of its part of the cgroup's quota.
    pub cpu_percent: NonZeroU32,
    /// The memory of the whole process. By default, the least that its cgroup, its limits and the machine allow.
    pub megabytes: Option<NonZeroU32>,
    /// The percent of a core that one address's rooms on a shard may take before it can open no more.
    /// Loopback is exempt.
    pub cpu_percent_per_address: NonZeroU32,
    /// The same for their memory.
    pub megabytes_per_address: NonZeroU32,
    /// How long a game's code may run without returning, before its room is set aside and the server restarts.
    pub hang_seconds: Seconds,
    /// Spectators in one room.
    pub spectators: u32,
    /// Seats on one connection.
    pub seats_per_connection: NonZeroU32,
    /// The size of a message from a client.
    pub message_bytes: NonZeroU32,
    /// The size of a command's JSON.
    pub command_bytes: NonZeroU32,
    /// The size of the JSON that the backend vouches for about one player.
    pub data_bytes: NonZeroU32,
    /// Datagrams and messages a second from one client.
    pub messages_per_second: NonZeroU32,
    /// Chat lines a minute from one client.
    pub chat_per_minute: NonZeroU32,
    /// The length of a name or a room code, in characters.
    pub name_length: NonZeroU32,
    /// The length of a chat line, in characters.
    pub chat_length: NonZeroU32,
    /// Stream bytes that may wait for one client.
    pub queued_bytes: NonZeroU32,
    /// Snapshot bytes a second for one client, on a link that can carry them.
    pub snapshot_bytes_per_second: NonZeroU32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: count(20_000),
            connections_per_address: count(256),
            handshakes_per_second: count(500),
            join_seconds: seconds(10),
            rooms: count(20_000),
            rooms_per_address: count(256),
            seats: count(1024),
            state_kilobytes: count(256),
            cpu_percent: count(70),
            megabytes: None,
            cpu_percent_per_address: count(25),
            megabytes_per_address: count(128),
            hang_seconds: seconds(2),
            spectators: 1000,
            seats_per_connection: count(4),
            message_bytes: count(16 << 10),
            command_bytes: count(1 << 10),
            data_bytes: count(2 << 10),
            messages_per_second: count(240),
            chat_per_minute: count(120),
            name_length: count(32),
            chat_length: count(500),
            queued_bytes: count(2 << 20),
            snapshot_bytes_per_second: count(128_000),
        }
    }
}

/// Settings for one game.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct GameConfig {
    /// The options that a client may set for a new room; all of them if this is left out.
    pub client_options: Option<Vec<String>>,
    /// The sync mode of the rooms that clients open; theirs to choose if this is left out.
    pub sync: Option<SyncMode>,
    /// The server's own defaults for the game's options.
    pub options: Map<String, Value>,
}
