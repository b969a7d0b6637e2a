//! The start of a log: which match it is, and under which rules.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tickwire_proto::{Reason, Schema};

use super::error::ReplayError;
use crate::games::Games;
use crate::rng::Seed;
use crate::rules::Rules;

/// Which match a log is of, and under which rules it was played.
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
        let refused = |reason: Reason| ReplayError::Rules(reason.message);
        let Self { game: name, rules_version: recorded, .. } = self;
        let game = games.get(name).map_err(refused)?;
        let built = game.rules_version();
        if !game.replays(*recorded) {
            return Err(ReplayError::Rules(format!(
                "the match was played under version {recorded} of the rules of {name} and this build has \
                 version {built}; its track can still be exported"
            )));
        }
        let rules = game.configure_json(&self.config).map_err(refused)?;
        // Kinds may differ, since they say how a state is shown and never enter a step.
        let schema = rules.schema();
        let differences = [
            ("tick rate", schema.tick_rate() != self.schema.tick_rate()),
            ("number of seats", schema.seats() != self.schema.seats()),
            ("input", schema.input() != self.schema.input()),
            ("pace", rules.is_turn_based() != self.turn_based),
        ];
        if let Some((what, _)) = differences.into_iter().find(|&(_, differs)| differs) {
            return Err(ReplayError::Rules(format!(
                "the match has another {what} than this build of {name}; its track can still be exported"
            )));
        }
        Ok(rules)
    }
}
