//! `cargo xtask web`: the wasm modules, the npm package and the page.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use crate::process::{cargo, finish, target_folder, works, workspace};
use crate::setup;
use crate::toolchain::{Toolchain, WASM};

/// Each module's crate and file. They are built one by one: together, cargo would give all of them the physics.
pub const MODULES: [(&str, &str); 4] = [
    ("tickwire-web", "web/package/src/wasm/tickwire.js"),
    ("tickwire-web-games", "web/page/src/generated/games.js"),
    ("tickwire-web-cubes", "web/page/src/generated/cubes.js"),
    ("tickwire-web-records", "web/page/src/generated/records.js"),
];

/// Cargo's flags for the crates of all the modules.
pub fn packages() -> String {
    MODULES.map(|(package, _)| format!("-p {package}")).join(" ")
}

/// The target folder of every wasm build. It has a lock of its own, and one build of Rapier.
pub fn wasm_folder() -> Result<PathBuf, String> {
    Ok(target_folder()?.join("wasm"))
}

/// A cargo command on `tickwire-wasm`, which is outside the workspace.
pub fn wasm_tool(args: &str) -> Result<Command, String> {
    let mut command = cargo(args);
    command.current_dir(workspace().join("web/wasm-tool"));
    command.env("CARGO_TARGET_DIR", target_folder()?.join("wasm-tool"));
    Ok(command)
}

/// npm in the web folder, with `args` split at spaces.
pub fn npm(args: &str) -> Command {
    let mut command = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    command.args(args.split(' ')).current_dir(workspace().join("web"));
    command
}

/// Installs the npm packages, unless those of the present lock file are there.
pub fn npm_packages() -> Result<(), String> {
    let changed = |file| fs::metadata(workspace().join(file)).and_then(|file| file.modified()).ok();
    if changed("web/node_modules/.package-lock.json") >= changed("web/package-lock.json") {
        return Ok(());
    }
    finish(&mut npm("ci --no-audit --no-fund"))
}

/// Finds or installs all that [`build`] needs.
pub fn tools() -> Result<Toolchain, String> {
    if !works(&mut npm("--version")) {
        return Err("there is no `npm`; install Node.js 20.19 or later".to_owned());
    }
    let toolchain = Toolchain::with(&[WASM])?;
    npm_packages()?;
    Ok(toolchain)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    /// Small and fast, and held to the page's budgets.
    Tuned,
    Quick,
}

/// Builds everything. The page goes to `folder`, or else to where the server's build embeds it from.
pub fn build(toolchain: &Toolchain, folder: Option<&Path>) -> Result<(), String> {
    build_page(toolchain, Profile::Tuned, folder)?;
    finish(&mut npm("run --silent package"))
}

/// The same without the npm package.
pub fn build_page(toolchain: &Toolchain, profile: Profile, folder: Option<&Path>) -> Result<(), String> {
    finish(&mut wasm_tool("build --locked")?)?;
    for (package, file) in MODULES {
        build_module(toolchain, profile, package, file)?;
    }
    let flags = if profile == Profile::Quick { &["--no-budgets"][..] } else { &[] };
    finish(npm("run --silent page --").args(flags).args(folder))
}

/// Builds a crate to the ES module `file`. [`build`] has built the tool for that.
pub fn build_module(
    toolchain: &Toolchain,
    profile: Profile,
    package: &str,
    file: &str,
) -> Result<(), String> {
    let mut tool = Command::new(target_folder()?.join(format!("wasm-tool/debug/tickwire-wasm{EXE_SUFFIX}")));
    tool.current_dir(workspace()).args([file, "--package", package]);
    tool.args(if profile == Profile::Quick {
        &["--profile=quick", "--quiet"][..]
    } else {
        &["--profile=wasm"]
    });
    finish(toolchain.lend(tool.arg("--target-dir").arg(wasm_folder()?)))
}

pub fn web(folder: Option<&OsString>) -> Result<(), String> {
    setup::c_compiler()?;
    let folder =
        folder.map(path::absolute).transpose().map_err(|error| format!("the page's folder: {error}"))?;
    build(&tools()?, folder.as_deref())
}
