//! Runs cargo and the other tools, and keeps what they say for the page.

use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow};
use serde_json::Value;

use super::project::Project;

#[derive(Clone, Copy)]
pub enum Profile {
    Dev,
    Release,
}

/// When a tool's stderr is passed on.
#[derive(Clone, Copy, PartialEq)]
pub enum Echo {
    Live,
    /// Never: its error has it.
    Quiet,
}

#[derive(Debug, thiserror::Error)]
#[error("`{program}` failed")]
pub struct ToolFailed {
    program: String,
    /// Its stderr, without colours, from its first error on.
    pub report: String,
}

/// Under `cargo run`, some variables describe this program. Build scripts watch them, and would run again.
pub fn leave_own_package(command: &mut Command) -> &mut Command {
    for (name, _) in std::env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
            command.env_remove(name);
        }
    }
    command
}

pub fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    leave_own_package(&mut command);
    if io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none() {
        command.env("CARGO_TERM_COLOR", "always");
    }
    command
}

/// Runs a tool to its end, and returns its stdout.
pub fn run(command: &mut Command, echo: Echo) -> Result<String> {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.map_err(|error| anyhow!("`{program}` did not start: {error}"))?;
    let stderr = child.stderr.take().context("a child has no stderr")?;
    let (output, mut lines) = std::thread::scope(|scope| {
        let output = scope.spawn(|| child.wait_with_output());
        let mut lines = Vec::new();
        for line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
            let line = String::from_utf8_lossy(&line);
            if echo == Echo::Live {
                let _ = writeln!(io::stderr(), "{line}");
            }
            lines.push(anstream::adapter::strip_str(&line).to_string());
        }
        (output.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), lines)
    });
    let output = output?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    lines.drain(..lines.iter().position(|line| line.starts_with("error")).unwrap_or(0));
    Err(ToolFailed { program, report: lines.join("\n") }.into())
}

/// Builds the server with the dev profile, and returns its file.
pub fn server(project: &Project) -> Result<PathBuf> {
    server_with(project, cargo().arg("build"))
}

/// The same with a `cargo build` that has flags of its own.
pub fn server_with(project: &Project, build: &mut Command) -> Result<PathBuf> {
    build.args(["--message-format=json-render-diagnostics", "--bin", &project.binary]);
    let messages = run(build.current_dir(&project.folder), Echo::Live)?;
    let executable = |line| Some(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?.into());
    messages.lines().rev().find_map(executable).context("cargo built no binary")
}
