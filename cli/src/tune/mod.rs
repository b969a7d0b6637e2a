//! `tickwire tune`: a profile-guided build of a game's server.
//!
//! The server is built with counters, [trains](train) itself, and is built again with what was counted.

pub mod train;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use crate::dev::build::{self, Echo, cargo, run};
use crate::dev::project::Project;
use crate::output;

pub fn run_command() -> Result<()> {
    let project = Project::find()?;
    // It is needed only after the first build, which takes minutes.
    train::llvm_profdata()?;
    let counts = project.target.join("tickwire-tune").join(&project.binary);

    tracing::info!("building the server with counters");
    let counting = build_with(&project, "profile-generate", &counts)?;
    run(Command::new(counting).arg("train").arg(&counts), Echo::Live)?;

    tracing::info!("building the server by its profile");
    let tuned = build_with(&project, "profile-use", &counts.join(train::PROFILE))?;
    output::line(format!("the tuned server is {}", tuned.display()))
}

/// Builds for release with one more codegen option, and returns the server's file.
fn build_with(project: &Project, option: &str, path: &Path) -> Result<PathBuf> {
    let flags = json!([format!("-C{option}={}", path.display())]);
    let mut build = cargo();
    // Naming the target keeps the option away from build scripts and macros.
    build.args([
        "build",
        "--release",
        "--target",
        "host-tuple",
        "--config",
        &format!("build.rustflags={flags}"),
    ]);
    build::server_with(project, &mut build)
}
