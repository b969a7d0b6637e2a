//! The words that are commands in every game, and the codes that refuse one.

use serde::{Deserialize, Serialize};
use tickwire_sim::Code;

/// The rules forbid the move, or the action cannot be taken now.
pub const ILLEGAL_MOVE: Code = Code::new("illegal_move");
/// Another seat is to move, the game waits for players, or the seat is out of the game.
pub const NOT_YOUR_TURN: Code = Code::new("not_your_turn");

/// What needs everyone's consent.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Proposal {
    Undo,
    Draw,
}

#[derive(Clone, Copy)]
pub(crate) enum Action {
    Resign,
    Offer(Proposal),
    Accept,
    Decline,
}

impl Action {
    pub const ALL: [Self; 5] =
        [Self::Resign, Self::Offer(Proposal::Undo), Self::Offer(Proposal::Draw), Self::Accept, Self::Decline];

    pub fn named(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|action| action.name() == word)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Resign => "resign",
            Self::Offer(Proposal::Undo) => "undo",
            Self::Offer(Proposal::Draw) => "draw",
            Self::Accept => "accept",
            Self::Decline => "decline",
        }
    }
}

/// A command in lower case without spaces; `None` if it is too long to be one, or to quote in a refusal.
pub(crate) fn normalise(command: &str) -> Option<String> {
    const MAX_CHARS: usize = 128;
    let letters = || command.chars().filter(|letter| !letter.is_whitespace());
    letters().nth(MAX_CHARS).is_none().then(|| letters().flat_map(char::to_lowercase).collect())
}
