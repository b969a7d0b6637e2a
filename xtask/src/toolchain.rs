//! A Rust compiler for other platforms: the usual one where rustup can add targets, or else conda-forge's.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{output, works};
use crate::setup;

pub const WASM: &str = "wasm32-unknown-unknown";
pub const ARM: &str = "aarch64-unknown-linux-gnu";
/// The newest Rust for which conda-forge has every target. It is also the oldest that Tickwire builds with.
const CONDA_RUST: &str = "1.94.0";
/// One that has wasm, and is new enough for Bevy.
const CONDA_RUST_FOR_BEVY: &str = "1.96.0";

/// The platform that the usual compiler builds for.
pub fn host() -> Result<String, String> {
    output(Command::new("rustc").args(["--print", "host-tuple"]))
}

pub struct Toolchain {
    /// The folder of its programs; `None` for the usual ones.
    bin: Option<PathBuf>,
}

impl Toolchain {
    /// Finds or installs a compiler that has `targets`.
    pub fn with(targets: &[&str]) -> Result<Self, String> {
        Self::find(targets, CONDA_RUST)
    }

    /// The same for Bevy on wasm.
    pub fn for_bevy() -> Result<Self, String> {
        Self::find(&[WASM], CONDA_RUST_FOR_BEVY)
    }

    fn find(targets: &[&str], conda_version: &str) -> Result<Self, String> {
        let has = |target: &&str| {
            output(Command::new("rustc").args(["--print", "target-libdir", "--target", target]))
                .is_ok_and(|path| Path::new(&path).exists())
        };
        let prefix = setup::tool_folder(&format!("rust-{conda_version}"))?;
        let is_installed = targets.iter().all(|target| prefix.join("lib/rustlib").join(target).exists());
        if targets.iter().all(has)
            || !is_installed && works(Command::new("rustup").args(["target", "add"]).args(targets))
        {
            return Ok(Self { bin: None });
        }
        if !is_installed {
            let mut packages = vec![format!("rust={conda_version}")];
            packages.extend(targets.iter().map(|target| format!("rust-std-{target}={conda_version}")));
            setup::from_conda(&prefix, &packages).map_err(|why| {
                let targets = targets.join(" and ");
                format!("rustup cannot add {targets}, and {why}; add that yourself, or install micromamba")
            })?;
        }
        Ok(Self { bin: Some(prefix.join("bin")) })
    }

    /// Makes the cargo that `command` is, or starts, use this compiler.
    pub fn lend<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let programs = |bin: &PathBuf| [("RUSTC", bin.join("rustc")), ("RUSTDOC", bin.join("rustdoc"))];
        command.envs(self.bin.iter().flat_map(programs))
    }

    /// Clippy as a compiler, for cargo to run in the place of this one.
    pub fn clippy_driver(&self) -> PathBuf {
        self.bin.clone().unwrap_or_default().join("clippy-driver")
    }

    /// `cargo clippy` with `args` split at spaces. Clippy is a compiler too, so it must be this one's own.
    pub fn clippy(&self, args: &str) -> Command {
        let Some(bin) = &self.bin else { return crate::process::cargo(&format!("clippy {args}")) };
        let mut command = Command::new(bin.join("cargo-clippy"));
        self.lend(&mut command).arg("clippy").args(args.split(' '));
        command
    }
}
