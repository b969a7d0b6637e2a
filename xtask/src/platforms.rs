//! `cargo xtask platforms`: the same recorded matches must verify natively, on wasm32 and on aarch64.

use std::env;
use std::fs::{self, File};
use std::process::Command;

use crate::process::{build_workspace, cargo, finish, niced, output, target_folder};
use crate::setup;
use crate::toolchain::{ARM, Toolchain, WASM};
use crate::web::wasm_folder;

/// Hands stdin to the wasm module named by the first argument, and prints its report.
const NODE_HOST: &str = "const fs = require('fs');
const wasm = new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync(process.argv[1]))).exports;
for (const byte of fs.readFileSync(0)) wasm.push_file_byte(byte);
console.log(Buffer.from(Array.from({ length: wasm.verify_file() }, (_, at) => wasm.report_byte(at))).toString());";

const IS_POSSIBLE: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

pub fn platforms() -> Result<(), String> {
    build(&tools()?)?;
    crate::cross::check(&crate::cross::tools()?)?;
    build_workspace()?;
    verify()
}

/// Installs what [`build`] and [`verify`] need. `None` where the check cannot run.
pub fn tools() -> Result<Option<Toolchain>, String> {
    if !IS_POSSIBLE {
        let why = "the platform check needs x86-64 Linux, for qemu-user";
        eprintln!("skipped: {why}");
        return if env::var_os("CI").is_some() { Err("CI skips nothing".to_owned()) } else { Ok(None) };
    }
    setup::programs(&[
        ("node", "nodejs"),
        ("qemu-aarch64", "qemu-user"),
        ("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu libc6-dev-arm64-cross"),
    ])?;
    Toolchain::with(&[WASM, ARM]).map(Some)
}

/// Builds the verifiers, at the lowest priority, so that tests can run meanwhile.
pub fn build(toolchain: &Option<Toolchain>) -> Result<(), String> {
    let Some(toolchain) = toolchain else { return Ok(()) };
    // With the page's crate for its features, so that this checks the very Rapier that browsers run.
    let mut wasm = cargo(&format!(
        "build --locked --lib -p tickwire-verify -p tickwire-web-games --profile wasm --target {WASM}"
    ));
    finish(&mut niced(toolchain.lend(wasm.arg("--target-dir").arg(wasm_folder()?))))?;
    let mut arm = cargo(&format!("build --locked -p tickwire-verify -p tickwire-client-core --target {ARM}"));
    arm.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    finish(&mut niced(toolchain.lend(arm.arg("--target-dir").arg(target_folder()?.join("platforms")))))
}

pub fn verify() -> Result<(), String> {
    if !IS_POSSIBLE {
        return Ok(());
    }
    let (native, cross) = (target_folder()?.join("debug"), target_folder()?.join("platforms"));
    fs::create_dir_all(&cross).map_err(|error| format!("{}: {error}", cross.display()))?;
    // Emulated, a tick of cubes takes far longer than one of the others.
    let games = [("drones", "seats=8", "6000"), ("fruit", "seats=2", "6000"), ("cubes", "cubes=100", "2400")];
    for (game, options, ticks) in games {
        let file = cross.join(format!("{game}.twm"));
        finish(
            Command::new(native.join("tickwire"))
                .args(["determinism", "--ticks", ticks, "--game", game, "--option", options, "--record"])
                .arg(&file),
        )?;
        let (mut node, mut qemu) = (Command::new("node"), Command::new("qemu-aarch64"));
        node.args(["-e", NODE_HOST]).arg(wasm_folder()?.join(WASM).join("wasm/verifier.wasm"));
        qemu.args(["-L", "/usr/aarch64-linux-gnu"]).arg(cross.join(ARM).join("debug/tickwire-verify"));
        let mut first_report = None;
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
            if *first_report.get_or_insert(report.clone()) != report {
                return Err(format!("the physics fingerprint on {platform} is not that of x86-64"));
            }
        }
    }
    Ok(())
}
