//! `cargo xtask templates`: each game that `tickwire new` writes, outside the checkout and with Tickwire from git.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use crate::process::{cargo, finish, niced, output, target_folder, workspace};
use crate::toolchain::Toolchain;
use crate::{files, web};

const TEMPLATES: [&str; 3] = ["turns", "3d", DEVELOPED];
/// `dev` is tried on this one.
const DEVELOPED: &str = "2d";
const CLIENTS: u64 = 4;

pub fn templates(tickwire: &Path) -> Result<(), String> {
    let templates = Templates::write(tickwire)?;
    templates.check()?;
    templates.develop()
}

/// A new game of each template.
pub struct Templates<'a> {
    tickwire: &'a Path,
    toolchain: Toolchain,
    /// The games share it.
    target: PathBuf,
    /// It holds the games, and stays if one of them fails.
    folder: PathBuf,
}

impl<'a> Templates<'a> {
    pub fn write(tickwire: &'a Path) -> Result<Self, String> {
        let target = target_folder()?.join("templates");
        let url = format!("file://{}", commit_working_tree(&target.join("tickwire.git"))?.display());
        let folder = env::temp_dir().join(format!("tickwire-templates-{}", std::process::id()));
        files::at(&folder, fs::create_dir(&folder))?;
        for template in TEMPLATES {
            let mut new = Command::new(tickwire);
            new.args(["new", &game_name(template), "--template", template, "--git", &url]);
            finish(new.current_dir(&folder))?;
        }
        Ok(Self { tickwire, toolchain: web::tools()?, target, folder })
    }

    /// Builds what [`Self::check`] would, at the lowest priority, so that other tests can run meanwhile.
    pub fn build(&self) -> Result<(), String> {
        self.each(|game, _| {
            finish(&mut niced(self.cargo_test(game).arg("--no-run")))?;
            finish(&mut niced(&self.build_page(game)))
        })
    }

    /// Lints and tests each game, and plays on its server.
    pub fn check(&self) -> Result<(), String> {
        self.each(|game, name| {
            finish(cargo("fmt --check").current_dir(game))?;
            finish(&mut self.cargo_test(game))?;
            load_test(&self.target.join(format!("debug/{name}{EXE_SUFFIX}")))?;
            finish(&mut self.build_page(game))?;
            finish(web::npm("run --silent check").current_dir(game.join("page")))
        })
    }

    /// Edits a game under `tickwire dev`, with its page open. Then it removes the games.
    pub fn develop(self) -> Result<(), String> {
        let mut play = web::npm("test --silent -- --config tests/templates");
        self.lend(&mut play).env("TICKWIRE_BIN", self.tickwire);
        finish(play.env("TICKWIRE_GAME", self.folder.join(game_name(DEVELOPED))))?;
        files::at(&self.folder, fs::remove_dir_all(&self.folder))
    }

    fn each(&self, job: impl Fn(&Path, &str) -> Result<(), String>) -> Result<(), String> {
        TEMPLATES.map(game_name).iter().try_for_each(|name| {
            let game = self.folder.join(name);
            job(&game, name).map_err(|why| format!("{why}; the game is in {}", game.display()))
        })
    }

    fn lend<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        self.toolchain.lend(command).env("CARGO_TARGET_DIR", &self.target)
    }

    fn cargo_test(&self, game: &Path) -> Command {
        let mut test = cargo("test");
        // Clippy then lints as it builds, and the libraries need no check of their own.
        test.env("RUSTC_WORKSPACE_WRAPPER", self.toolchain.clippy_driver()).env("CLIPPY_ARGS", "-Dwarnings");
        self.lend(&mut test).current_dir(game);
        test
    }

    fn build_page(&self, game: &Path) -> Command {
        let mut page = Command::new(self.tickwire);
        self.lend(page.args(["page", "--debug"])).current_dir(game);
        page
    }
}

fn game_name(template: &str) -> String {
    format!("new-{template}")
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
