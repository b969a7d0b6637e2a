//! The profile-guided build of `tickwire`, as `tickwire tune` makes one of a user's server.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{finish, release_build, target_folder};
use crate::toolchain::host;
use crate::{files, setup};

/// Builds it, and puts it beside the plain release builds. It trains only if the code has changed.
pub fn build() -> Result<PathBuf, String> {
    setup::llvm_tools()?;
    let counts = target_folder()?.join("tuned");
    let profile = counts.join("profile.profdata");
    let counting = build_with("profile-generate", &counts)?;
    let changed = |file: &Path| fs::metadata(file).and_then(|file| file.modified()).ok();
    if changed(&profile) < changed(&counting) {
        finish(Command::new(counting).arg("train").arg(&counts))?;
    }
    let tuned = build_with("profile-use", &profile)?;

    let place = target_folder()?.join(format!("release/tickwire{EXE_SUFFIX}"));
    // It may be a hard link to cargo's own copy of a plain build.
    let _ = fs::remove_file(&place);
    files::copy(&tuned, &place)?;
    Ok(place)
}

fn build_with(option: &str, path: &Path) -> Result<PathBuf, String> {
    let host = host()?;
    let flags = format!("build.rustflags=[{:?}]", format!("-C{option}={}", path.display()));
    finish(release_build("--bin tickwire").args(["--target", &host, "--config", &flags]))?;
    Ok(target_folder()?.join(format!("{host}/release/tickwire{EXE_SUFFIX}")))
}
