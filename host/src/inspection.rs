//! What an inspector sees of a room, and how it holds one still.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use tickwire_proto::Tick;
use tickwire_sim::{Difference, World};

use crate::record::MatchId;

/// A room's match at one moment. It holds the game's secrets.
#[derive(Debug)]
#[non_exhaustive]
pub struct Inspection {
    /// Names the match, and so its files.
    pub id: MatchId,
    /// A copy of its state.
    pub world: World,
    /// Whether an inspector holds it still.
    pub is_paused: bool,
    /// Counted while it is inspected.
    pub times: TickTimes,
    /// The latest, oldest first.
    pub desyncs: Vec<DesyncReport>,
}

/// What an inspector can do to a real-time match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Playback {
    /// Holds it still, for as long as it is inspected.
    Pause,
    /// The same, one tick later.
    Step,
    /// Lets it go on.
    Resume,
}

/// The time that a match has taken, by part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TickTimes {
    /// How many ticks it has stepped in that time.
    pub ticks: u64,
    /// Making frames of the inputs, which runs the server's bots.
    pub inputs: Duration,
    /// The game's `step`.
    pub step: Duration,
    /// Checksums, and the match file.
    pub record: Duration,
    /// Events, snapshots, predicted sets and frames, up to where the transport takes them.
    pub send: Duration,
    /// Writing the room out for the store.
    pub save: Duration,
}

/// How a client's state differed from the server's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DesyncReport {
    /// The tick of the checksum that differed.
    pub tick: Tick,
    /// The client's name.
    pub player: Arc<str>,
    /// The first values that differ, with the server's on the left.
    pub differences: Vec<Difference>,
    /// Why there are none, if the states could not be compared.
    pub unknown: Option<String>,
}
