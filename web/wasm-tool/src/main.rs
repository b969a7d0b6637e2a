//! `tickwire-wasm`: builds a crate to wasm, and writes the ES module that loads it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs, io};

use serde_json::Value;
use wasm_bindgen_cli_support::Bindgen;

const USAGE: &str = "usage: tickwire-wasm OUT.js [cargo options…]

Builds the library crate in this folder, or the one that --package or --manifest-path names, and writes
OUT.js, OUT.d.ts and OUT_bg.wasm. The profile is release, unless --profile names another.";

fn main() -> ExitCode {
    let args: Vec<OsString> = env::args_os().skip(1).collect();
    if args.iter().any(|arg| arg == "--help" || arg == "-h") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    let out = args.first().map(Path::new).filter(|out| out.extension().is_some_and(|end| end == "js"));
    let Some((folder, name)) = out.and_then(|out| out.parent().zip(out.file_stem()?.to_str())) else {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };
    match compile(&args[1..]).and_then(|wasm| bind(&wasm, &Path::new(".").join(folder), name)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}

/// The crate type is given here, so that a game's manifest need not change for the browser's sake.
fn compile(options: &[OsString]) -> Result<PathBuf, String> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["rustc", "--lib", "--crate-type=cdylib", "--target=wasm32-unknown-unknown"]);
    cargo.arg("--message-format=json-render-diagnostics");
    let mut names = options.iter().filter_map(|option| option.to_str()?.split('=').next());
    if !names.any(|name| ["--profile", "--release", "-r"].contains(&name)) {
        cargo.arg("--release");
    }
    let ran = cargo.args(options).stderr(Stdio::inherit()).output();
    let ran = ran.map_err(|error| format!("cargo did not start: {error}"))?;
    if !ran.status.success() {
        return Err(format!("cargo failed ({})", ran.status));
    }
    let messages = String::from_utf8_lossy(&ran.stdout);
    let wasm = messages.lines().rev().find_map(|line| {
        let message: Value = serde_json::from_str(line).ok()?;
        let mut files = message["filenames"].as_array()?.iter().filter_map(Value::as_str);
        files.find(|file| file.ends_with(".wasm")).map(PathBuf::from)
    });
    wasm.ok_or_else(|| "cargo built no .wasm file".to_owned())
}

fn bind(wasm: &Path, folder: &Path, name: &str) -> Result<(), String> {
    let mut bindgen = Bindgen::new();
    bindgen.input_path(wasm).out_name(name).typescript(true).omit_default_module_path(false);
    bindgen.remove_name_section(true).remove_producers_section(true);
    let written = bindgen.web(true).and_then(|bindgen| bindgen.generate(folder));
    written.map_err(|error| format!("{}: {error:#}", wasm.display()))?;
    let module = folder.join(format!("{name}.js"));
    load_in_node_too(&module).map_err(|error| format!("{}: {error}", module.display()))
}

/// wasm-bindgen's loader fetches the binary, and Node's `fetch` reads no files. An `import` of `node:fs` would
/// trouble bundlers, which do not look at `getBuiltinModule`.
fn load_in_node_too(module: &Path) -> io::Result<()> {
    const FETCH: &str = "module_or_path = fetch(module_or_path);";
    const READ_OR_FETCH: &str = "\
        const fs = module_or_path.protocol === 'file:' && globalThis.process?.getBuiltinModule?.('node:fs/promises');
        module_or_path = fs ? fs.readFile(module_or_path) : fetch(module_or_path);";
    let source = fs::read_to_string(module)?;
    if !source.contains(FETCH) {
        return Err(io::Error::other("this version of wasm-bindgen has written a loader that is not known"));
    }
    fs::write(module, source.replace(FETCH, READ_OR_FETCH))
}
