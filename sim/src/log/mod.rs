//! The match log: a header, then keyframes, frames and a spectator track. It is both the journal and
//! the replay.

mod file;
mod replay;
mod track;

use std::sync::Arc;

pub use file::{FORMAT_VERSION, FileError, Reader, Tail, Writer};
pub use replay::{Replay, ReplayError, stepped_ticks};
use serde::{Deserialize, Serialize};
use tickwire_proto::Schema;
use tickwire_proto::frame::Span;
pub use track::{TrackPlayer, TrackRecorder};

pub use crate::keyframe::roster;
use crate::{Games, MatchResult, Rules, Seed, Tick, World};

/// What a log is a log of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The game's name.
    pub game: String,
    /// The rules under which the frames re-simulate.
    pub rules_version: u32,
    /// The game's whole config, as JSON.
    pub config: Arc<str>,
    /// The match's seed. It is a secret until the match has ended.
    pub seed: Seed,
    /// What the frames and the track are encoded with.
    pub schema: Schema,
    /// Whether the game steps only on the ticks that have a frame.
    pub turn_based: bool,
    /// The room's code.
    pub room: String,
    /// The number that the server gave the room.
    pub room_id: u64,
    /// Counts the room's matches from 1.
    pub match_number: u32,
    /// Counts the match's files from 1. Each begins with a keyframe and stands alone.
    pub part: u32,
}

impl Header {
    /// The header of the first part of a match that no room plays.
    pub fn new(rules: &Rules, seed: Seed) -> Self {
        Self {
            game: rules.game().name().to_owned(),
            rules_version: rules.game().rules_version(),
            config: rules.config_json().clone(),
            seed,
            schema: rules.schema().clone(),
            turn_based: rules.is_turn_based(),
            room: String::new(),
            room_id: 0,
            match_number: 1,
            part: 1,
        }
    }

    /// The rules that the log was made under, if `games` has them.
    pub fn rules(&self, games: &Games) -> Result<Rules, ReplayError> {
        let game = games.get(&self.game).map_err(|reason| ReplayError::Rules(reason.message))?;
        if game.rules_version() != self.rules_version {
            return Err(ReplayError::Rules(format!(
                "the match was played under version {} of the rules of {} and this build has version {}; its track can still be exported",
                self.rules_version,
                self.game,
                game.rules_version()
            )));
        }
        let rules = game.configure_json(&self.config).map_err(|reason| ReplayError::Rules(reason.message))?;
        if *rules.schema() != self.schema || rules.is_turn_based() != self.turn_based {
            return Err(ReplayError::Rules(format!(
                "the match has another schema or pace than this build of {}; its track can still be exported",
                self.game
            )));
        }
        Ok(rules)
    }
}

/// One piece of a log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Block {
    /// The whole state at a tick.
    Keyframe(Tick, Vec<u8>),
    /// The frames and checksums of the next ticks.
    Frames(Span),
    /// What a spectator saw at a tick: a snapshot, or in a turn-based game the view as JSON.
    Track(Tick, Vec<u8>),
    /// The last block of a log that was closed in good order.
    End(Ending),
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
    /// The game panicked or broke its schema. The last frame is the one that did it.
    Fault(String),
}
