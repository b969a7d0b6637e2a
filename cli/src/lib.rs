//! The `tickwire` command as a library: pass your games to [`run`], and your binary can serve them,
//! play them and load-test them.

mod client;
mod determinism;
mod exit;
mod flags;
mod loadtest;
mod logging;
mod output;
mod replay;
mod serve;
mod signals;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tickwire_sim::Games;

/// Authoritative real-time sync for physics games.
#[derive(Parser)]
#[command(name = "tickwire", version)]
struct Call {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    logging: logging::Flags,
}

#[derive(Subcommand)]
enum Command {
    /// Run a server
    Serve(serve::Flags),
    /// Join a room, and speak JSON lines on stdin and stdout
    Client(client::Flags),
    /// Measure a server under synthetic players
    Loadtest(loadtest::Flags),
    /// Show that two simulated peers agree with a server on every tick
    Determinism(determinism::Flags),
    /// Describe, verify or export a match file
    Replay(replay::Flags),
}

/// Runs the command that the process's arguments name. Call it from `main`, and return its result.
pub fn run(games: Games) -> ExitCode {
    let Call { command, logging } = match Call::try_parse() {
        Ok(call) => call,
        Err(error) => return exit::after_parsing(&error),
    };
    logging.install();
    exit::after_command(match command {
        Command::Serve(flags) => serve::run(games, flags),
        Command::Client(flags) => client::run(&games, flags),
        Command::Loadtest(flags) => loadtest::run(&games, flags),
        Command::Determinism(flags) => determinism::run(&games, flags),
        Command::Replay(flags) => replay::run(&games, flags),
    })
}
