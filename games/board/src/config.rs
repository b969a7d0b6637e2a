//! A room's options: the engine's, with the game's own beside them.

use serde::{Deserialize, Serialize};
use tickwire_sim::check_options;

use crate::{Position, Side};

/// The options of a room whose game has the options `O`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Config<O> {
    /// Each seat's time for the whole game; 0 for no clocks.
    pub clock_seconds: f32,
    /// Added to a seat's time whenever its move passes the turn on.
    pub increment_seconds: f32,
    /// The side of the first player to enter, if not the game's usual one. The others follow in turn.
    pub first_side: Option<Side>,
    /// Moves that are already played when the players sit down, parted by spaces or commas.
    pub moves: String,
    /// The game's own options.
    #[serde(flatten)]
    pub game: O,
}

impl<O: Default> Default for Config<O> {
    fn default() -> Self {
        Self {
            clock_seconds: 600.0,
            increment_seconds: 0.0,
            first_side: None,
            moves: String::new(),
            game: O::default(),
        }
    }
}

impl<O> Config<O> {
    pub(crate) fn check(&self) -> Result<(), String> {
        check_options([
            ("clock_seconds", self.clock_seconds, 0.0..=604_800.0),
            ("increment_seconds", self.increment_seconds, 0.0..=86_400.0),
        ])
    }
}

/// The options of a game that can start from any position.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FenOptions {
    /// The first position; empty for the usual one.
    pub fen: String,
}

impl FenOptions {
    pub(crate) fn position<P: Position + Default>(&self) -> Result<P, String> {
        match self.fen.trim() {
            "" => Ok(P::default()),
            fen => P::from_fen(fen).map_err(|what| format!("option \"fen\": {what}")),
        }
    }
}
