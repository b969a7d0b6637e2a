//! `cargo xtask templates`: each game that `tickwire new` writes, outside the checkout and with Tickwire from git.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use crate::process::{cargo, finish, output, target_folder, workspace};
use crate::toolchain::Toolchain;
use crate::{files, web};

/// `dev` is tried on the last, which it edits.
const TEMPLATES: [&str; 3] = ["turns", "3d", "2d"];
const CLIENTS: u64 = 4;

pub fn templates(tickwire: &Path) -> Result<(), String> {
    let trial = Trial { tickwire, toolchain: web::tools()?, target: target_folder()?.join("templates") };
    let url = format!("file://{}", commit_working_tree(&trial.target.join("tickwire.git"))?.display());
    let folder = env::temp_dir().join(format!("tickwire-templates-{}", std::process::id()));
    files::at(&folder, fs::create_dir(&folder))?;
    let mut game = PathBuf::new();
    for template in TEMPLATES {
        let name = format!("new-{template}");
        let mut new = Command::new(tickwire);
        finish(new.args(["new", &name, "--template", template, "--git", &url]).current_dir(&folder))?;
        game = folder.join(&name);
        trial.check(&game, &name).map_err(|why| format!("{why}; the game is in {}", game.display()))?;
    }
    let mut play = web::npm("test --silent -- --config tests/templates");
    finish(trial.lend(&mut play).env("TICKWIRE_BIN", tickwire).env("TICKWIRE_GAME", game))?;
    files::at(&folder, fs::remove_dir_all(&folder))
}

/// Makes a repository of the checkout's files as they are now. The same files give the same commit, so that cargo
/// keeps what it has built.
fn commit_working_tree(repository: &Path) -> Result<&Path, String> {
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(workspace()).env("GIT_DIR", repository);
        for role in ["AUTHOR", "COMMITTER"] {
            for (key, value) in [("NAME", "Tickwire"), ("EMAIL", ""), ("DATE", "2000-01-01T00:00Z")] {
                git.env(format!("GIT_{role}_{key}"), value);
            }
        }
        output(git.args(args))
    };
    files::empty(repository)?;
    git(&["init", "--quiet", "--bare"])?;
    git(&["--work-tree=.", "add", "--all"])?;
    let commit = git(&["commit-tree", "--no-gpg-sign", "-m", "The working tree", &git(&["write-tree"])?])?;
    git(&["update-ref", "HEAD", &commit])?;
    Ok(repository)
}

struct Trial<'a> {
    tickwire: &'a Path,
    toolchain: Toolchain,
    /// The games share it.
    target: PathBuf,
}

impl Trial<'_> {
    fn lend<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        self.toolchain.lend(command).env("CARGO_TARGET_DIR", &self.target)
    }

    fn check(&self, game: &Path, name: &str) -> Result<(), String> {
        finish(cargo("fmt --check").current_dir(game))?;
        // Clippy then lints as it builds, and the libraries need no check of their own.
        let mut test = cargo("test");
        test.env("RUSTC_WORKSPACE_WRAPPER", self.toolchain.clippy_driver()).env("CLIPPY_ARGS", "-Dwarnings");
        finish(self.lend(&mut test).current_dir(game))?;
        load_test(&self.target.join(format!("debug/{name}{EXE_SUFFIX}")))?;
        finish(self.lend(Command::new(self.tickwire).args(["page", "--debug"])).current_dir(game))?;
        finish(web::npm("run --silent check").current_dir(game.join("page")))
    }
}

/// An unoptimised generator on a busy machine may be late, which fails the command and says nothing of the game.
fn load_test(binary: &Path) -> Result<(), String> {
    let mut command = Command::new(binary);
    let ran =
        command.args(["loadtest", "--clients", &CLIENTS.to_string(), "--seconds", "3", "--json"]).output();
    let ran = files::at(binary, ran)?;
    let report: Value = serde_json::from_slice(&ran.stdout).unwrap_or_default();
    let counts =
        ["clients_joined", "clients_dropped", "decode_errors", "desyncs"].map(|count| report[count].as_u64());
    if counts == [CLIENTS, 0, 0, 0].map(Some) && report["snapshots_per_second"].as_f64() > Some(0.0) {
        return Ok(());
    }
    Err(format!("the load test failed: {report} {}", String::from_utf8_lossy(&ran.stderr)))
}
