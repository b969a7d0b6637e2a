//! The hidden command with which a build that has counters plays all of its games, and merges the counts.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde_json::Map;
use tickwire_sim::{GameType, Games, Rules};

use crate::dev::build::{self, Echo};
use crate::loadtest::has_axis;

/// The name of the merged counts.
pub const PROFILE: &str = "profile.profdata";
/// Counters make the server and its players slow, and both must keep up.
const MAX_CLIENTS: u16 = 128;
/// Of turn-based players, who cost little.
const TURN_BASED_CLIENTS: u16 = 48;

#[derive(Args)]
pub struct TrainFlags {
    /// The folder that was given to `-C profile-generate`
    counts: PathBuf,
}

pub fn run_command(games: &Games, TrainFlags { counts }: TrainFlags) -> Result<()> {
    let merger = llvm_profdata()?;
    fs::create_dir_all(&counts).with_context(|| format!("cannot make {}", counts.display()))?;
    raw_counts(&counts)?.iter().try_for_each(fs::remove_file)?;
    for game in games.iter() {
        for exercise in exercises(game)? {
            play(game, &exercise)?;
            ensure!(
                !raw_counts(&counts)?.is_empty(),
                "this build has written no counts to {}; RUSTFLAGS or a target's `rustflags` would hide \
                 Tickwire's own flags, so move them to `build.rustflags`",
                counts.display()
            );
        }
    }
    // Without --sparse, code that no exercise has reached would be built for size.
    let mut merge = Command::new(merger);
    merge.args(["merge", "--sparse", "--output"]).arg(counts.join(PROFILE)).args(raw_counts(&counts)?);
    build::run(&mut merge, Echo::Live).map(drop)
}

/// The one that reads this compiler's counts.
pub fn llvm_profdata() -> Result<PathBuf> {
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    let libraries = build::run(rustc.args(["--print", "target-libdir"]), Echo::Live)?;
    let program =
        Path::new(libraries.trim()).with_file_name("bin").join(format!("llvm-profdata{EXE_SUFFIX}"));
    if !program.exists() {
        bail!("a tuned build needs llvm-profdata; run `rustup component add llvm-tools`");
    }
    Ok(program)
}

fn raw_counts(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "profraw") {
            files.push(path);
        }
    }
    Ok(files)
}

/// Commands of this program that do what a game's server mostly does.
fn exercises(game: GameType) -> Result<Vec<String>> {
    let rules = Rules::for_room(game, Map::new(), None)?;
    if rules.is_turn_based() {
        return Ok(vec![format!("loadtest --clients {TURN_BASED_CLIENTS} --seconds 2")]);
    }
    let clients = rules.schema().seats().saturating_mul(2).min(MAX_CLIENTS);
    let mouse = if has_axis(&rules) { " --mouse" } else { "" };
    Ok(vec![
        format!("loadtest --clients {clients} --seconds 6"),
        format!("loadtest --clients {clients} --seconds 2 --rtt-ms 100 --loss 0.02{mouse}"),
        // A load test's players ask for no predicted sets.
        "prediction --seconds 3".to_owned(),
    ])
}

fn play(game: GameType, exercise: &str) -> Result<()> {
    tracing::info!("training on {}: {exercise}", game.name());
    let mut command = Command::new(std::env::current_exe()?);
    command.args(exercise.split(' ')).args(["--game", game.name(), "--log-level", "warn"]);
    // What it has run is counted even if it has missed its own limits.
    if let Err(error) = build::run(&mut command, Echo::Live) {
        tracing::warn!("{error}, so {} may be tuned less well", game.name());
    }
    Ok(())
}
