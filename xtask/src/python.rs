//! `cargo xtask python`: lints the Python client, and has it play on a real server.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{finish, target_folder, works, workspace};
use crate::setup;

const CLIENT: &str = "examples/python";

/// A virtual environment with the client's libraries, pytest and the linters.
pub struct Python(PathBuf);

impl Python {
    pub fn install() -> Result<Self, String> {
        let venv = target_folder()?.join("python");
        let python = Self(venv.join(if cfg!(windows) { "Scripts/python" } else { "bin/python" }));
        let system = if cfg!(windows) { "python" } else { "python3" };
        if !works(&mut python.module(CLIENT, "pip --version")) {
            // Debian's Python has `venv` without this, which it needs.
            if !works(Command::new(system).args(["-c", "import ensurepip"])) {
                setup::debian(&["python3-venv"])?;
            }
            finish(Command::new(system).args(["-m", "venv", "--clear"]).arg(&venv))?;
        }
        let install = "pip install --quiet --disable-pip-version-check --no-compile -r requirements.txt";
        finish(&mut python.module(CLIENT, install))?;
        Ok(python)
    }

    /// Runs a module in a folder of the checkout, with `args` split at spaces.
    pub fn module(&self, folder: &str, args: &str) -> Command {
        let mut command = Command::new(&self.0);
        command.arg("-m").args(args.split(' ')).current_dir(workspace().join(folder));
        command
    }

    pub fn lint(&self, folder: &str) -> Result<(), String> {
        finish(&mut self.module(folder, "ruff format --check"))?;
        finish(&mut self.module(folder, "ruff check"))
    }
}

pub fn python(server: &Path) -> Result<(), String> {
    let python = Python::install()?;
    python.lint(CLIENT)?;
    finish(&mut python.module(CLIENT, "mypy --strict"))?;
    finish(python.module(CLIENT, "pytest").env("TICKWIRE_BIN", server))
}
