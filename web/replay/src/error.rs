//! Why a match file cannot be played.

use tickwire_proto::{ProtocolError, Tick};
use tickwire_sim::log::FileError;

/// The most track blocks, and the most roster changes. Each takes more room in memory than in a file.
pub(crate) const MAX_MOMENTS: usize = 1 << 20;
/// The most bytes in a track block. A snapshot of the most entities that a game may have is smaller.
pub(crate) const MAX_BLOCK: usize = 2 << 20;
/// The most bytes in a whole track. Views take far more room in memory than their deltas do in a file.
pub(crate) const MAX_TRACK: usize = 256 << 20;

/// Why a match file cannot be played.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// It is no match file, or a damaged one.
    #[error("{0}")]
    File(FileError),
    /// The game's config in its header cannot be read.
    #[error("its config is not JSON: {0}")]
    Config(serde_json::Error),
    /// Its first players cannot be read.
    #[error("its first keyframe has no roster that can be read")]
    Roster,
    /// What a spectator saw at this tick cannot be read.
    #[error("its track cannot be read at tick {0}: {1}")]
    Track(Tick, TrackError),
    /// It would take too much memory.
    #[error("it has more than {MAX_MOMENTS} snapshots or changes of player")]
    TooLong,
}

/// What is wrong with a block of the track.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TrackError {
    /// Its tick is before that of the block before it.
    #[error("it goes back in time")]
    OutOfOrder,
    /// It has this many bytes, which are too many.
    #[error("the block has {0} bytes, and the limit is {MAX_BLOCK}")]
    TooLarge(usize),
    /// In a turn-based game, it is not JSON.
    #[error("{0}")]
    View(serde_json::Error),
    /// In a real-time game, it is not a snapshot.
    #[error("{0}")]
    Snapshot(ProtocolError),
    /// With it the track would take too much memory.
    #[error("the track unpacks to more than 256 MiB; read it with `tickwire replay export`")]
    TooLong,
}
