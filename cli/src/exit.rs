//! How a command's outcome becomes an exit code and at most one line on stderr.

use std::fmt;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::error::ErrorKind;

use crate::output::ReaderGone;

const FAILED: u8 = 1;
const WRONG_CALL: u8 = 2;

#[derive(Debug)]
struct WrongCall(String);

impl fmt::Display for WrongCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for WrongCall {}

/// An error that exits with 2: the call must change before it can work. Any other exits with 1.
pub fn wrong_call(what: impl fmt::Display) -> anyhow::Error {
    WrongCall(what.to_string()).into()
}

pub fn after_command(outcome: anyhow::Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<ReaderGone>() => ExitCode::SUCCESS,
        // Each error's own line already names its cause.
        Err(error) => complain(&error.to_string(), if error.is::<WrongCall>() { WRONG_CALL } else { FAILED }),
    }
}

pub fn after_parsing(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        let _ = error.print();
        return ExitCode::from(if error.use_stderr() { WRONG_CALL } else { 0 });
    }
    let text = error.to_string();
    let paragraphs = text.trim_start_matches("error: ").split("\n\n").map(str::trim);
    let said = paragraphs.take_while(|text| !text.starts_with("Usage:") && !text.starts_with("For more"));
    complain(&said.chain(["see --help"]).collect::<Vec<_>>().join("; "), WRONG_CALL)
}

fn complain(text: &str, code: u8) -> ExitCode {
    // The text may quote a server, which must not get to steer the terminal.
    let parts: Vec<_> = text.split(char::is_control).map(str::trim).filter(|part| !part.is_empty()).collect();
    let _ = writeln!(io::stderr(), "error: {}", parts.join(" "));
    ExitCode::from(code)
}
