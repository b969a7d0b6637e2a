//! The `tickwire` command as a library: pass your games to [`run`], and your binary can serve them,
//! play them and load-test them.
//!
//! Turn off the default features, which compile the bundled games. A game's rules need only `tickwire-sim`,
//! and this crate has the rest: a native client in [`client_core`], a room in the client's own process in
//! [`Offline`], and the determinism test in [`sim_tests`].

#[cfg(feature = "games")]
mod board;
#[cfg(feature = "games")]
mod bundled;
mod child_server;
mod client;
mod determinism;
mod dev;
mod exit;
mod flags;
mod lineup;
mod loadtest;
mod logging;
mod new;
mod output;
mod prediction;
mod progress;
mod replay;
mod room_options;
mod rooms;
mod serve;
mod signals;
mod token;
mod tune;
mod types;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
pub use tickwire_client_core as client_core;
pub use tickwire_server::{Config, Hooks, Offline, Page, ServerError, Service};
pub use tickwire_sim::Games;
pub use tickwire_sim_tests as sim_tests;

#[cfg(feature = "games")]
pub use self::bundled::bundled_games;

/// Authoritative real-time sync for physics games.
#[derive(Parser)]
#[command(name = "tickwire", version)]
struct CommandLine {
    #[command(subcommand)]
    command: CliCommand,
    #[command(flatten)]
    logging: logging::LogFlags,
}

#[derive(Subcommand)]
enum CliCommand {
    /// Write the crate of a new game
    New(new::NewFlags),
    /// In a game's crate: serve it with the inspector, and swap in a new build after each save
    Dev(dev::DevFlags),
    /// In a game's crate: build its page for release
    Page(dev::page::PageFlags),
    /// In a game's crate: build its server for release, optimised by a profile of its own load test
    Tune,
    #[command(hide = true)]
    Train(tune::train::TrainFlags),
    #[command(hide = true)]
    StateShape(dev::state_shape::StateShapeFlags),
    /// Run a server
    Serve(serve::ServeFlags),
    /// Join a room, and speak JSON lines on stdin and stdout
    Client(client::ClientFlags),
    /// List a server's public rooms
    Rooms(rooms::RoomsFlags),
    /// Make a join token, for testing
    Token(token::TokenFlags),
    /// Measure a server under synthetic players
    Loadtest(loadtest::LoadtestFlags),
    /// Show that two simulated peers agree with a server on every tick
    Determinism(determinism::DeterminismFlags),
    /// Measure how well a game is predicted, on a simulated network
    Prediction(prediction::PredictionFlags),
    /// Describe, verify or export a match file
    Replay(replay::ReplayFlags),
    /// Print a game's types for TypeScript or C#
    Types(types::Flags),
    /// Count moves, read game records and score mahjong hands
    #[cfg(feature = "games")]
    Board(board::BoardFlags),
}

/// Runs the command that the process's arguments name. Call it from `main`, and return its result.
pub fn run(service: impl Into<Service>) -> ExitCode {
    let service = service.into();
    let games = service.games().clone();
    let CommandLine { command, logging } = match CommandLine::try_parse() {
        Ok(command_line) => command_line,
        Err(error) => return exit::after_parsing(&error),
    };
    if !matches!(command, CliCommand::Serve(_)) {
        logging.install();
    }
    exit::after_command(match command {
        CliCommand::New(flags) => new::run(flags),
        CliCommand::Dev(flags) => dev::run(flags),
        CliCommand::Page(flags) => dev::page::run_command(flags),
        CliCommand::Tune => tune::run_command(),
        CliCommand::Train(flags) => tune::train::run_command(&games, flags),
        CliCommand::StateShape(flags) => dev::state_shape::run_command(&games, flags),
        CliCommand::Serve(flags) => serve::run(service, flags, &logging),
        CliCommand::Rooms(flags) => rooms::run(&games, flags),
        CliCommand::Token(flags) => token::run(flags),
        CliCommand::Client(flags) => client::run(&games, flags),
        CliCommand::Loadtest(flags) => loadtest::run(&games, flags),
        CliCommand::Determinism(flags) => determinism::run(&games, flags),
        CliCommand::Prediction(flags) => prediction::run(&games, flags),
        CliCommand::Replay(flags) => replay::run(&games, flags),
        CliCommand::Types(flags) => types::run(&games, flags),
        #[cfg(feature = "games")]
        CliCommand::Board(flags) => board::run(flags),
    })
}
