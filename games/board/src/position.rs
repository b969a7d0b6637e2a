//! The trait that holds one game's rules.

use std::fmt::Display;
use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tickwire_sim::{Rng, Thinker};

/// One of a game's parties, counted from 0. Rules know only sides; the engine gives each to a seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Side(pub u8);

impl Side {
    /// The side as an index into a per-side list.
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// How the rules ended a game.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ending {
    /// Who won; nobody in a draw.
    pub winners: Vec<Side>,
    /// Why, in a `snake_case` word.
    pub reason: &'static str,
}

impl Ending {
    /// A win for these sides.
    pub fn win(winners: impl IntoIterator<Item = Side>, reason: &'static str) -> Self {
        Self { winners: winners.into_iter().collect(), reason }
    }

    /// A draw.
    pub fn draw(reason: &'static str) -> Self {
        Self::win([], reason)
    }
}

/// A game's rules, as the methods of its position. It needs no room, so a search can clone it and play
/// on. It holds whatever its rules must remember, such as earlier positions' hashes for repetition.
pub trait Position: Clone + Serialize + DeserializeOwned + Send + 'static {
    /// The name that clients ask for.
    const NAME: &'static str;
    /// Raise it whenever the same moves would give another position.
    const RULES_VERSION: u16 = 1;
    /// The oldest rules version whose positions this build plays on exactly as that version did. See
    /// [`Game::REPLAYS_FROM`](tickwire_sim::Game::REPLAYS_FROM).
    const REPLAYS_FROM: u16 = Self::RULES_VERSION;
    /// The default of the option `increment_seconds`.
    const INCREMENT_SECONDS: f32 = 0.0;
    /// A game that gets this long is drawn, which bounds its memory and its views.
    const MAX_PLIES: usize = 2000;

    /// A struct whose fields are the game's own options, or `()`. A seat count is called `seats`.
    type Options: Default + Serialize + DeserializeOwned + Send + Sync + 'static;
    /// A move. Its text is public once it is played, and must not be the name of an action. Parsing gets
    /// the text in lower case without spaces, and its error tells the player what a move looks like.
    type Move: Copy + Eq + Display + FromStr<Err = String> + Serialize + DeserializeOwned + Send;

    /// Checks the options, and gives the number of sides: two or more.
    fn sides(_options: &Self::Options) -> Result<u8, String> {
        Ok(2)
    }

    /// The first position, for options that [`Self::sides`] accepted.
    fn start(options: &Self::Options, rng: &mut Rng) -> Self;

    /// The position that a line of the game's FEN describes.
    fn from_fen(_fen: &str) -> Result<Self, String> {
        Err(format!("{} has no FEN", Self::NAME))
    }

    /// The side of the player who entered the room after `earlier` others. Each side must come up once.
    fn side_for(earlier: u8) -> Side {
        Side(earlier)
    }

    /// What players call a side.
    fn side_name(&self, side: Side) -> &'static str;

    /// The side to move. It may be the same for several moves in a row.
    fn turn(&self) -> Side;

    /// Adds the legal moves to `moves`: none if the game has ended, and otherwise at least one.
    fn moves(&self, moves: &mut Vec<Self::Move>);

    /// The game's own count for [`perft`](crate::perft), where the published figures leave out rules that
    /// [`Self::moves`] applies, such as repetition.
    fn perft(&self, _depth: u8) -> Option<u64> {
        None
    }

    /// Whether [`Self::moves`] lists a move. A game with hundreds of them can answer faster.
    fn is_legal(&self, chosen: Self::Move) -> bool {
        legal_moves(self).contains(&chosen)
    }

    /// Why a move is not among the legal ones, in words that give away no secret.
    fn objection(&self, illegal: Self::Move) -> String;

    /// If a legal move rolls, draws or turns something over, the move with its outcome: `roll` becomes
    /// `roll 4`. That is what gets played and listed, and no undo goes back across it.
    fn reveal(&self, _chosen: Self::Move, _rng: &mut Rng) -> Option<Self::Move> {
        None
    }

    /// Plays a legal move, or what [`Self::reveal`] made of it.
    fn play(&mut self, played: Self::Move);

    /// Takes a side out while two or more play on; it must never be to move again. Every game of more
    /// than two sides needs this.
    fn retire(&mut self, _side: Side) {}

    /// How the game has ended, if it has.
    fn ending(&self) -> Option<Ending>;

    /// The reason for a draw that any player may claim now. The command `draw` then needs no consent.
    fn claimable_draw(&self) -> Option<&'static str> {
        None
    }

    /// A computer player's move for the side to move, in a game that has not ended. It must not look at
    /// any secret that the position holds. By default it is a random one.
    fn think(&self, thinker: &mut Thinker<'_>) -> Self::Move {
        let moves = legal_moves(self);
        moves[thinker.rng().below(moves.len() as u64) as usize]
    }

    /// The game's own fields of a view, as a JSON object: all that a side (or, for `None`, a spectator)
    /// may know. No field may be called `type`, or as one of the engine's.
    fn view(&self, viewer: Option<Side>) -> Value;
}

pub(crate) fn legal_moves<P: Position>(position: &P) -> Vec<P::Move> {
    let mut moves = Vec::new();
    position.moves(&mut moves);
    moves
}
