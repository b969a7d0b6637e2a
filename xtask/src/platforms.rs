//! `cargo xtask platforms`: the same recorded matches must verify natively, on wasm32 and on aarch64.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{cargo, finish, output, target_folder, works};
use crate::setup;

const WASM: &str = "wasm32-unknown-unknown";
const ARM: &str = "aarch64-unknown-linux-gnu";
/// The newest Rust for which conda-forge has both targets.
const CONDA_RUST: &str = "1.94.0";

/// Hands stdin to the wasm module named by the first argument, and prints its report.
const NODE_HOST: &str = "const fs = require('fs');
const wasm = new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync(process.argv[1]))).exports;
for (const byte of fs.readFileSync(0)) wasm.push_file_byte(byte);
console.log(Buffer.from(Array.from({ length: wasm.verify_file() }, (_, at) => wasm.report_byte(at))).toString());";

/// A compiler that has both targets, if the usual one cannot get them.
fn cross_compiler() -> Result<Option<PathBuf>, String> {
    let has = |target| {
        output(Command::new("rustc").args(["--print", "target-libdir", "--target", target]))
            .is_ok_and(|path| Path::new(&path).exists())
    };
    let cache =
        env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    let prefix = cache.unwrap_or(target_folder()?).join(format!("tickwire/rust-{CONDA_RUST}"));
    let is_installed = [WASM, ARM].iter().all(|target| prefix.join("lib/rustlib").join(target).exists());
    if has(WASM) && has(ARM)
        || !is_installed && works(Command::new("rustup").args(["target", "add", WASM, ARM]))
    {
        return Ok(None);
    }
    if !is_installed {
        let packages = ["rust".to_owned(), format!("rust-std-{WASM}"), format!("rust-std-{ARM}")]
            .map(|name| format!("{name}={CONDA_RUST}"));
        finish(
            Command::new("micromamba")
                .args(["create", "-y", "-q", "-c", "conda-forge", "-p"])
                .arg(&prefix)
                .args(packages),
        )
        .map_err(|why| {
            format!("rustup cannot add {WASM} and {ARM}, and {why}; add those targets, or install micromamba")
        })?;
    }
    Ok(Some(prefix.join("bin/rustc")))
}

pub fn platforms() -> Result<(), String> {
    if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        let why = "the platform check needs x86-64 Linux, for qemu-user";
        eprintln!("skipped: {why}");
        return if env::var_os("CI").is_some() { Err("CI skips nothing".to_owned()) } else { Ok(()) };
    }
    setup::programs(&[
        ("node", "nodejs"),
        ("qemu-aarch64", "qemu-user"),
        ("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu libc6-dev-arm64-cross"),
    ])?;
    let (rustc, native) = (cross_compiler()?, target_folder()?.join("debug"));
    let cross = target_folder()?.join("platforms");
    let mut build = cargo(&format!(
        "build --locked -p tickwire-verify -p tickwire-client-core --target {WASM} --target {ARM}"
    ));
    build
        .arg("--target-dir")
        .arg(&cross)
        .env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    finish(build.envs(rustc.map(|rustc| ("RUSTC", rustc))))?;
    finish(&mut cargo("build --workspace --exclude xtask --locked"))?;

    fs::create_dir_all(&cross).map_err(|error| format!("{}: {error}", cross.display()))?;
    for (game, options) in [("drones", "seats=8"), ("fruit", "seats=2")] {
        let file = cross.join(format!("{game}.twm"));
        finish(
            Command::new(native.join("tickwire"))
                .args(["determinism", "--ticks", "6000", "--game", game, "--option", options, "--record"])
                .arg(&file),
        )?;
        let (mut node, mut qemu) = (Command::new("node"), Command::new("qemu-aarch64"));
        node.args(["-e", NODE_HOST]).arg(cross.join(WASM).join("debug/verifier.wasm"));
        qemu.args(["-L", "/usr/aarch64-linux-gnu"]).arg(cross.join(ARM).join("debug/tickwire-verify"));
        for (platform, mut verifier) in
            [("x86-64", Command::new(native.join("tickwire-verify"))), ("wasm32", node), ("aarch64", qemu)]
        {
            let report = output(
                verifier.stdin(File::open(&file).map_err(|error| format!("{}: {error}", file.display()))?),
            )?;
            println!("{game} on {platform}: {report}");
            if !report.starts_with("ok") {
                return Err(format!("{game} does not replay on {platform}"));
            }
        }
    }
    Ok(())
}
