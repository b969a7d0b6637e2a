//! `tickwire replay`: describes, verifies and exports match files.

mod export;
mod info;
mod watchdog;

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use clap::{Args, Subcommand};
use serde_json::json;
use tickwire_sim::Games;
use tickwire_sim::log::{Reader, Replay, Tail};

use self::watchdog::Watchdog;
use crate::output::{self, ReaderGone, Row, Style};
use crate::progress::Progress;

#[derive(Args)]
pub struct ReplayFlags {
    #[command(subcommand)]
    command: ReplayCommand,
}

#[derive(Subcommand)]
enum ReplayCommand {
    /// Say what a match file holds
    Info(FileFlags),
    /// Simulate a match again and check every checksum
    Verify(FileFlags),
    /// Write what a spectator saw, as JSON lines
    Export {
        #[command(flatten)]
        source: FileFlags,
        /// Write a game record instead: sgf for Go and gomoku, pgn for xiangqi
        #[cfg(feature = "games")]
        #[arg(long, value_parser = ["sgf", "pgn"], conflicts_with = "json")]
        format: Option<String>,
    },
}

#[derive(Args)]
struct FileFlags {
    /// A match file (.twm)
    file: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl ReplayCommand {
    fn source(&self) -> &FileFlags {
        match self {
            Self::Info(source) | Self::Verify(source) | Self::Export { source, .. } => source,
        }
    }
}

pub fn run(games: &Games, flags: ReplayFlags) -> Result<()> {
    match run_on_file(games, &flags.command) {
        Err(error) if !error.is::<ReaderGone>() => {
            Err(anyhow!("{}: {error}", flags.command.source().file.display()))
        }
        outcome => outcome,
    }
}

fn run_on_file(games: &Games, command: &ReplayCommand) -> Result<()> {
    let source = command.source();
    let file = File::open(&source.file)?;
    let mut reader = Reader::open(BufReader::new(&file))?;
    let summary = match command {
        ReplayCommand::Info(_) => Some(info::info(&mut reader)?),
        ReplayCommand::Verify(_) => Some(verify(games, &mut reader, &file)?),
        #[cfg(feature = "games")]
        ReplayCommand::Export { format: Some(format), .. } => {
            output::line(crate::board::record::export(&mut reader, format)?.trim_end())?;
            None
        }
        ReplayCommand::Export { .. } => {
            export::export(&mut reader)?;
            None
        }
    };
    if let Tail::Torn { whole_bytes } = reader.tail() {
        tracing::warn!(
            "the file is cut short; it was read up to its last whole block, which ends at byte {whole_bytes}"
        );
    }
    if let Some(mut rows) = summary {
        rows.push(("cut_short", json!(reader.tail() != Tail::Whole)));
        output::rows(rows, Style::from_json_flag(source.json))?;
    }
    Ok(())
}

/// `reader` reads from `file`, whose position gives the progress.
fn verify(games: &Games, reader: &mut Reader<impl Read>, mut file: &File) -> Result<Vec<Row<'static>>> {
    let mut replay = Replay::new(&reader.header().rules(games)?);
    let watchdog = Watchdog::start()?;
    let len = file.metadata()?.len().max(1);
    let mut progress = Progress::start("verifying");
    while let Some(block) = reader.next_block()? {
        // A pipe has no position.
        progress.set(file.stream_position().unwrap_or(0) as f64 / len as f64);
        // A file may hold the very frame that made its game panic.
        let usual_hook = std::panic::take_hook();
        std::panic::set_hook(Box::new(|panic| tracing::debug!("{panic}")));
        let played = watchdog.play(replay, block);
        std::panic::set_hook(usual_hook);
        replay = played?;
    }
    let Some(world) = replay.world() else {
        bail!("it is cut short before its first keyframe, so there is nothing to verify")
    };
    Ok(vec![
        ("ticks", json!(watchdog.ticks())),
        ("last_tick", json!(world.tick())),
        ("checksum", json!(format!("{:016x}", world.checksum()))),
        ("checksums_checked", json!(replay.checksums_checked())),
    ])
}
