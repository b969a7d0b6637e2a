//! A Rust compiler for other platforms: the usual one where rustup can add targets, or else conda-forge's.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{finish, output, target_folder, works};

pub const WASM: &str = "wasm32-unknown-unknown";
pub const ARM: &str = "aarch64-unknown-linux-gnu";
/// The newest Rust for which conda-forge has both targets.
const CONDA_RUST: &str = "1.94.0";

pub struct Toolchain {
    /// The folder of its programs; `None` for the usual ones.
    bin: Option<PathBuf>,
}

impl Toolchain {
    /// Finds or installs a compiler that has `targets`.
    pub fn with(targets: &[&str]) -> Result<Self, String> {
        let has = |target: &&str| {
            output(Command::new("rustc").args(["--print", "target-libdir", "--target", target]))
                .is_ok_and(|path| Path::new(&path).exists())
        };
        let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
        let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
        let prefix = cache.unwrap_or(target_folder()?).join(format!("tickwire/rust-{CONDA_RUST}"));
        let is_installed = [WASM, ARM].iter().all(|target| prefix.join("lib/rustlib").join(target).exists());
        if targets.iter().all(has)
            || !is_installed && works(Command::new("rustup").args(["target", "add"]).args(targets))
        {
            return Ok(Self { bin: None });
        }
        if !is_installed {
            let packages = ["rust".to_owned(), format!("rust-std-{WASM}"), format!("rust-std-{ARM}")]
                .map(|name| format!("{name}={CONDA_RUST}"));
            let mut create = Command::new("micromamba");
            create.args(["create", "-y", "-q", "-c", "conda-forge", "-p"]).arg(&prefix).args(packages);
            finish(&mut create).map_err(|why| {
                let targets = targets.join(" and ");
                format!("rustup cannot add {targets}, and {why}; add that yourself, or install micromamba")
            })?;
        }
        Ok(Self { bin: Some(prefix.join("bin")) })
    }

    /// Makes the cargo that `command` is, or starts, use this compiler.
    pub fn lend<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.envs(self.bin.as_ref().map(|bin| ("RUSTC", bin.join("rustc"))))
    }

    /// `cargo clippy` with `args` split at spaces. Clippy is a compiler too, so it must be this one's own.
    pub fn clippy(&self, args: &str) -> Command {
        let Some(bin) = &self.bin else { return crate::process::cargo(&format!("clippy {args}")) };
        let mut command = Command::new(bin.join("cargo-clippy"));
        self.lend(&mut command).arg("clippy").args(args.split(' '));
        command
    }
}
