//! Type-checks for the systems that no test runs on.

use crate::crates::{each, metadata, text};
use crate::process::{cargo, finish, is_linux_for, niced, target_folder};
use crate::toolchain::{Toolchain, WASM};

const DESKTOPS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];
const PHONES: [&str; 2] = ["aarch64-apple-ios", "x86_64-linux-android"];
/// The client, offline rooms and the C API.
const CLIENT: &str = "-p tickwire-native";
/// The server and the commands, without the games, which have no code for any one system.
const SERVER: &str = "-p tickwire --no-default-features";

pub struct Toolchains {
    systems: Toolchain,
    bevy: Toolchain,
}

/// `None` where the check is not run.
pub fn tools() -> Result<Option<Toolchains>, String> {
    if !is_linux_for("the type checks for other systems")? {
        return Ok(None);
    }
    Ok(Some(Toolchains {
        systems: Toolchain::with(&[DESKTOPS, PHONES].concat())?,
        bevy: Toolchain::for_bevy()?,
    }))
}

/// Runs at the lowest priority, so that tests can run meanwhile.
pub fn check(toolchains: &Option<Toolchains>) -> Result<(), String> {
    let Some(Toolchains { systems, bevy }) = toolchains else { return Ok(()) };
    let ring = ring_library()?;
    for (targets, packages) in [(DESKTOPS, format!("{CLIENT} {SERVER}")), (PHONES, CLIENT.to_owned())] {
        let mut check = cargo(&format!("check --locked --lib {packages}"));
        for target in targets {
            // This stands in for ring's build script, which would compile C for the target.
            check.args(["--target", target, "--config"]).arg(format!("target.{target}.{ring}.rustc-cfg=[]"));
        }
        check.arg("--target-dir").arg(target_folder()?.join("platforms"));
        finish(&mut niced(systems.lend(&mut check)))?;
    }
    let mut clippy =
        bevy.clippy(&format!("--locked --no-deps -p tickwire-bevy --target {WASM} -- -D warnings"));
    finish(&mut niced(clippy.env("CARGO_TARGET_DIR", target_folder()?.join("platforms/bevy"))))
}

/// The name by which cargo's config replaces ring's build script. It has ring's version in it.
fn ring_library() -> Result<String, String> {
    let metadata = metadata(&format!("--filter-platform {}", DESKTOPS[0]))?;
    let ring = each(&metadata["packages"]).find(|package| package["name"] == "ring");
    Ok(text(&ring.ok_or("ring is no longer a dependency")?["links"]))
}
