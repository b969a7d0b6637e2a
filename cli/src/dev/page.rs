//! Builds a game's page, for `tickwire dev` and as `tickwire page`.
//!
//! The page imports Tickwire's client from its folder `tickwire`. That gets the npm package's source, from the very
//! Tickwire that the crate depends on, with the game's own wasm module in the place of the package's.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::Args;
use walkdir::WalkDir;

use super::build::{self, Echo, Profile, cargo, run};
use super::project::Project;
use super::status::{OVERLAY_TAG, SITE, replace};
use crate::exit::wrong_call;
use crate::output;

const CLIENT: &str = "tickwire";
const TYPES: &str = "schema.ts";
const BUNDLE: &str = "site";
/// What is written to the page's folder.
pub const GENERATED: [&str; 3] = [CLIENT, TYPES, BUNDLE];

#[derive(Args)]
pub struct PageFlags {
    /// Build the rules with the dev profile, which is quicker, and makes a larger and slower page
    #[arg(long)]
    debug: bool,
}

pub fn run_command(flags: PageFlags) -> Result<()> {
    let project = Project::find()?;
    let bundled = folder_of(&project)?.join(BUNDLE);
    let _only_one = project.lock()?;
    let binary = build::server(&project)?;
    build_client(&project, if flags.debug { Profile::Dev } else { Profile::Release }, Echo::Live)?;
    bundle(&project, &binary, Echo::Live)?;
    output::line(format!("the page is in {}", bundled.display()))
}

fn folder_of(project: &Project) -> Result<&Path> {
    let why = "Cargo.toml names no page; add `page = \"FOLDER\"` under `[package.metadata.tickwire]`";
    project.page.as_deref().ok_or_else(|| wrong_call(why))
}

fn npm(page: &Path, args: &[&str], echo: Echo) -> Result<()> {
    let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    run(npm.args(args).current_dir(page), echo).map(drop)
}

/// Installs the wasm tool that goes with the crate's Tickwire, once.
fn wasm_tool(project: &Project, web_crate: &Path, echo: Echo) -> Result<PathBuf> {
    // The folder's path differs for each version and each git commit.
    let version = BuildHasherDefault::<DefaultHasher>::new().hash_one(web_crate);
    let root = project.target.join(format!("tickwire-wasm-{version:016x}"));
    let tool = root.join(format!("bin/tickwire-wasm{EXE_SUFFIX}"));
    if !tool.exists() {
        let mut install = cargo();
        install.args(["install", "--locked", "--debug", "--root"]).arg(&root);
        install.arg("--target-dir").arg(project.target.join("wasm-tool"));
        let source = web_crate.join("wasm-tool");
        if source.is_dir() {
            install.arg("--path").arg(source);
        } else {
            install.arg(concat!("tickwire-wasm@", env!("CARGO_PKG_VERSION")));
        }
        run(&mut install, echo)?;
    }
    Ok(tool)
}

/// Builds the rules to wasm, and puts the client around them.
pub fn build_client(project: &Project, profile: Profile, echo: Echo) -> Result<()> {
    let page = folder_of(project)?;
    let web_crate = project.web_crate.as_deref().context("a page needs the dependency `tickwire-web`")?;
    let changed = |file| fs::metadata(page.join(file)).and_then(|file| file.modified()).ok();
    if changed("node_modules/.package-lock.json") < changed("package.json") {
        npm(page, &["install", "--no-audit", "--no-fund"], echo)?;
    }
    copy_files(&web_crate.join("package/src"), &page.join(CLIENT))?;
    let mut build = Command::new(wasm_tool(project, web_crate, echo)?);
    build::leave_own_package(&mut build).arg(page.join(CLIENT).join("wasm/tickwire.js"));
    build.arg(match profile {
        Profile::Dev => "--profile=dev",
        Profile::Release => "--profile=release",
    });
    // With a target folder of its own, it need not wait for the server's build.
    build.arg("--target-dir").arg(project.target.join("wasm"));
    run(build.current_dir(&project.folder), echo).map(drop)
}

/// Writes the types that `server` has, and runs the page's own build.
pub fn bundle(project: &Project, server: &Path, echo: Echo) -> Result<()> {
    let page = folder_of(project)?;
    replace(&page.join(TYPES), run(Command::new(server).arg("types"), echo)?)?;
    npm(page, &["run", "--silent", "build"], echo)
}

/// Copies the bundle to where `dev` serves it from.
pub fn publish(project: &Project) -> Result<()> {
    let site = project.work(SITE);
    copy_files(&folder_of(project)?.join(BUNDLE), &site)?;
    let index = site.join("index.html");
    replace(&index, fs::read_to_string(&index)? + OVERLAY_TAG)
}

fn copy_files(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        if entry.file_type().is_file() {
            replace(&to.join(entry.path().strip_prefix(from)?), fs::read(entry.path())?)?;
        }
    }
    Ok(())
}
