//! `tickwire board`: tools for the bundled board games.

pub mod record;
mod score;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand};
use tickwire_board::record::Record;

use crate::bundled::BOARD_GAMES;
use crate::exit::wrong_call;
use crate::output::{self, Style};

#[derive(Args)]
pub struct BoardFlags {
    #[command(subcommand)]
    command: BoardCommand,
}

#[derive(Subcommand)]
enum BoardCommand {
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
    /// Read an SGF or PGN record, and describe the end of its main line
    Show {
        /// A record of Go, gomoku or xiangqi
        file: PathBuf,
        /// Which of the file's games to read
        #[arg(long, default_value_t = 1)]
        number: usize,
        /// The record's game. `gomoku` reads an SGF that claims to be Go as gomoku
        #[arg(long)]
        game: Option<String>,
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
    },
    /// Score a mahjong hand
    #[command(subcommand)]
    Score(score::MahjongRules),
}

pub fn run(flags: BoardFlags) -> Result<()> {
    match flags.command {
        BoardCommand::Perft { game, depth, fen } => count(&game, depth, fen.as_deref()),
        BoardCommand::Score(rules) => score::run(rules),
        BoardCommand::Show { file, number, game, json } => {
            show(&record::read(&file, number, game.as_deref())?, &file, Style::from_json_flag(json))
        }
    }
}

fn show(record: &Record, file: &Path, style: Style) -> Result<()> {
    let mut summary = record.summary();
    summary["file"] = file.file_name().unwrap_or_default().to_string_lossy().into();
    let members = summary.as_object().into_iter().flatten();
    output::rows(members.map(|(key, value)| (key.as_str(), value.clone())), style)
}

fn count(name: &str, depth: u8, fen: Option<&str>) -> Result<()> {
    let Some(game) = BOARD_GAMES.into_iter().find(|game| game.name == name) else {
        let known = BOARD_GAMES.map(|game| game.name).join(", ");
        return Err(wrong_call(format!("there is no board game {name:?}; the board games are {known}")));
    };
    let sequences = (game.perft)(fen, depth).map_err(|what| wrong_call(format!("--fen: {what}")))?;
    output::line(sequences)
}
