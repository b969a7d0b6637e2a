//! The pieces of a log that follow its header.

use serde::{Deserialize, Serialize};
use tickwire_proto::Tick;
use tickwire_proto::frame::Span;
use tickwire_proto::message::MatchResult;

use crate::world::World;

/// One piece of a log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Block {
    /// The whole state at a tick, for [`World::load`].
    Keyframe(Tick, Vec<u8>),
    /// The frames and checksums of the next ticks.
    Frames(Span),
    /// What a spectator saw at a tick: a snapshot, or in a turn-based game the view as JSON.
    Track(Tick, Vec<u8>),
    /// The last block of a log that was closed in good order.
    End(Ending),
    /// A view as its difference from the last, from a [`ViewRecorder`](super::ViewRecorder). It is only written:
    /// a [`Reader`](super::Reader) gives the whole view, as a [`Self::Track`].
    ViewDelta(Tick, Vec<u8>),
}

impl Block {
    /// A keyframe of `world`.
    pub fn keyframe(world: &World) -> Self {
        Self::Keyframe(world.tick(), world.keyframe())
    }
}

/// Why a log ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// The game reached a result.
    Result(MatchResult),
    /// The room closed first.
    Abandoned,
    /// The match goes on in the next part.
    Continued,
    /// The server stopped. If it resumed the match, that is the next part.
    Shutdown,
    /// The game panicked or broke its schema, or Tickwire had an internal error; the text says which. The last
    /// frame is the one that did it.
    Fault(String),
}
