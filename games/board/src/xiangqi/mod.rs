//! Xiangqi, or Chinese chess.

#[cfg(feature = "records")]
mod algebraic;
mod chase;
mod computer;
#[cfg(feature = "records")]
mod description;
mod diagram;
mod fen;
mod notation;
mod objection;
mod piece;
mod trail;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tickwire_sim::{Rng, Thinker};

#[cfg(feature = "records")]
pub(crate) use self::algebraic::Algebraic;
#[cfg(feature = "records")]
pub(crate) use self::description::Description;
pub(crate) use self::fen::Fen;
pub use self::notation::Notation;
pub use self::piece::Move;
use self::piece::{colour, rival};
use self::trail::{Edition, QUIET_LIMIT, Repetition, Visit};
use crate::{Ending, FenOptions, Position, Side, search};

/// A position, with the game that led to it. Side 0 is Red, which the first player to enter takes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Saved", try_from = "Saved")]
pub struct Board {
    first: Fen,
    moves: Vec<Move>,
    now: Fen,
    trail: Vec<Visit>,
    edition: Edition,
}

/// Follows the FEN in a saved board, unless its game began under the first edition of the rules.
const SECOND_EDITION: &str = " rules=2";

/// A board without what can be worked out again.
#[derive(Serialize, Deserialize)]
struct Saved {
    first: String,
    moves: Vec<Move>,
}

impl From<Board> for Saved {
    fn from(board: Board) -> Self {
        let edition = if board.edition == Edition::Second { SECOND_EDITION } else { "" };
        Self { first: format!("{}{edition}", board.first), moves: board.moves }
    }
}

impl TryFrom<Saved> for Board {
    type Error = String;

    fn try_from(saved: Saved) -> Result<Self, String> {
        if saved.moves.len() > Self::MAX_PLIES {
            return Err(format!("a game has {} moves at most", Self::MAX_PLIES));
        }
        let mut board = match saved.first.strip_suffix(SECOND_EDITION) {
            Some(fen) => Self::from_fen(fen)?,
            None => Self { edition: Edition::First, ..Self::from_fen(&saved.first)? },
        };
        for played in saved.moves {
            board.now.diagram.check(played)?;
            board.play(played);
        }
        Ok(board)
    }
}

impl Default for Board {
    fn default() -> Self {
        Self::new(Fen::default())
    }
}

impl Board {
    pub(crate) fn new(first: Fen) -> Self {
        let trail = vec![Visit::new(&first.diagram, None, first.quiet)];
        Self { now: first.clone(), first, moves: Vec::new(), trail, edition: Edition::Second }
    }

    /// The position as a FEN.
    pub fn fen(&self) -> String {
        self.now.to_string()
    }

    /// The moves so far.
    pub fn written_moves(&self, notation: Notation) -> Vec<String> {
        let mut diagram = self.first.diagram.clone();
        let write = |&played: &Move| {
            let text = notation.write(&diagram, played);
            diagram.make(played);
            text
        };
        self.moves.iter().map(write).collect()
    }

    fn repetition(&self) -> Option<Repetition> {
        trail::repetition(&self.trail, &self.now.diagram, self.trail.len(), self.edition)
    }

    /// How the game has ended, if it has although pieces can still move.
    fn stoppage(&self) -> Option<Ending> {
        match self.repetition() {
            Some(Repetition::Foul { loser, reason }) => Some(Ending::win([rival(loser)], reason)),
            Some(Repetition::Draw) => Some(Ending::draw("repetition")),
            Some(Repetition::Claimable) | None => {
                (self.now.quiet >= QUIET_LIMIT).then(|| Ending::draw("no_capture"))
            }
        }
    }
}

impl Fen {
    /// The fields of a view that need no past.
    pub fn view(&self) -> Value {
        let checked = self.diagram.in_check().then(|| self.diagram.general(self.diagram.turn()).to_string());
        json!({"board": self.rows(), "fen": self.to_string(), "check": checked})
    }
}

impl Position for Board {
    const NAME: &'static str = "xiangqi";
    const RULES_VERSION: u16 = 2;
    const REPLAYS_FROM: u16 = 1;

    type Options = FenOptions;
    type Move = Move;

    fn sides(options: &FenOptions) -> Result<u8, String> {
        options.position::<Self>().map(|_| 2)
    }

    fn start(options: &FenOptions, _rng: &mut Rng) -> Self {
        options.position().unwrap_or_default()
    }

    fn from_fen(fen: &str) -> Result<Self, String> {
        fen.parse().map(Self::new)
    }

    fn side_name(&self, side: Side) -> &'static str {
        colour(side)
    }

    fn turn(&self) -> Side {
        self.now.diagram.turn()
    }

    fn moves(&self, moves: &mut Vec<Move>) {
        if self.stoppage().is_none() {
            self.now.diagram.each_move(|legal| moves.push(legal));
        }
    }

    fn perft(&self, depth: u8) -> Option<u64> {
        Some(self.now.diagram.perft(depth))
    }

    fn objection(&self, illegal: Move) -> String {
        self.now.diagram.check(illegal).err().unwrap_or_else(|| "the game is over".to_owned())
    }

    fn play(&mut self, played: Move) {
        self.now.play(played);
        self.moves.push(played);
        self.trail.push(Visit::new(&self.now.diagram, Some(played), self.now.quiet));
    }

    fn ending(&self) -> Option<Ending> {
        if self.now.diagram.move_count() > 0 {
            return self.stoppage();
        }
        let reason = if self.now.diagram.in_check() { "checkmate" } else { "stalemate" };
        Some(Ending::win([rival(self.turn())], reason))
    }

    fn claimable_draw(&self) -> Option<&'static str> {
        (self.repetition() == Some(Repetition::Claimable)).then_some("repetition")
    }

    fn think(&self, thinker: &mut Thinker<'_>) -> Move {
        search::choose(computer::Line::new(self), thinker)
    }

    fn view(&self, _viewer: Option<Side>) -> Value {
        let mut view = self.now.view();
        view["may_claim_draw"] = self.claimable_draw().is_some().into();
        view["wxf"] = self.written_moves(Notation::Wxf).into();
        view["chinese"] = self.written_moves(Notation::Chinese).into();
        view
    }
}
