//! `tickwire board`: tools for the bundled board games.

use anyhow::Result;
use clap::{Args, Subcommand};
use tickwire_board::{Position, gomoku, perft, tictactoe};

use crate::exit::wrong_call;
use crate::output;

type Perft = fn(Option<&str>, u8) -> Result<u64, String>;

const GAMES: [(&str, Perft); 2] = [game::<tictactoe::Board>(), game::<gomoku::Board>()];

const fn game<P: Position>() -> (&'static str, Perft) {
    (P::NAME, perft::<P>)
}

#[derive(Args)]
pub struct Flags {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Count the sequences of legal moves of one length
    Perft {
        /// A board game
        game: String,
        /// The number of moves in a sequence
        #[arg(long)]
        depth: u8,
        /// The position to count from, in place of the game's first
        #[arg(long)]
        fen: Option<String>,
    },
}

pub fn run(flags: Flags) -> Result<()> {
    let Action::Perft { game, depth, fen } = flags.action;
    let (_, perft) = GAMES.into_iter().find(|(name, _)| *name == game).ok_or_else(|| {
        let known = GAMES.map(|(name, _)| name).join(", ");
        wrong_call(format!("there is no board game {game:?}; the board games are {known}"))
    })?;
    output::line(perft(fen.as_deref(), depth).map_err(|what| wrong_call(format!("--fen: {what}")))?)
}
