//! How a command's outcome becomes an exit code and at most one line on stderr.

use std::fmt;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::error::ErrorKind;

use crate::output::ReaderGone;

pub const FAILED: u8 = 1;
const WRONG_CALL: u8 = 2;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct WrongCall(String);

/// An error that exits with 2: the call must change before it can work. Any other exits with 1.
pub fn wrong_call(what: impl fmt::Display) -> anyhow::Error {
    WrongCall(what.to_string()).into()
}

pub fn after_command(outcome: anyhow::Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<ReaderGone>() => ExitCode::SUCCESS,
        // Each error's own line already names its cause.
        Err(error) if error.is::<WrongCall>() => print_error(&error.to_string(), WRONG_CALL),
        Err(error) => print_error(&error.to_string(), FAILED),
    }
}

/// Prints the help or the version that was asked for, or else clap's error on one line.
pub fn after_parsing(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() {
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    if error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        let _ = error.print();
        return ExitCode::from(WRONG_CALL);
    }
    let text = error.to_string();
    let is_boilerplate =
        |paragraph: &str| paragraph.starts_with("Usage:") || paragraph.starts_with("For more");
    let paragraphs = text.trim_start_matches("error: ").split("\n\n").map(str::trim);
    let mut parts: Vec<_> = paragraphs.take_while(|paragraph| !is_boilerplate(paragraph)).collect();
    parts.push("see --help");
    print_error(&parts.join("; "), WRONG_CALL)
}

fn print_error(text: &str, code: u8) -> ExitCode {
    // The text may quote a server, which must not get to steer the terminal.
    let parts: Vec<_> = text.split(char::is_control).map(str::trim).filter(|part| !part.is_empty()).collect();
    let _ = writeln!(io::stderr(), "error: {}", parts.join(" "));
    ExitCode::from(code)
}
