//! The project's own commands, run as `cargo xtask <task>`.

mod api;
mod bench;
mod browser;
mod crates;
mod cross;
mod dist;
mod engines;
mod files;
mod header;
mod licences;
mod packages;
mod platforms;
mod process;
mod python;
mod run;
mod sdk;
mod setup;
mod templates;
mod test;
mod toolchain;
mod trial;
mod tuned;
mod web;

use std::ffi::OsString;
use std::process::ExitCode;

const USAGE: &str = "usage: cargo xtask <task>

  run [args…]    build the page and the server quickly, and start it with 12 bots; args go to `tickwire serve`
  web [DIR]      build the wasm modules, the npm package and the page; the page goes to DIR, or else
                 to web/dist, which the server's next build embeds
  test           check formatting, licences, lints, docs, packages and the API, then run every test
  browser        only the browser's part of that: build, lint, and play in Chromium, Firefox and WebKit
  python         only the Python client's part of that: lint it, and let it play
  engines [args…]
                 only the part for C, C# and Bevy: lint, pack, and play from the packages; args go to pytest
  engines --bench
                 time a frame from C# beside one from Rust, on release builds
  templates      only the part for `tickwire new` and `dev`: build each template outside the checkout, and play one
  header         write the C header anew
  platforms      only the part for other systems: type-check for them, and verify recorded matches on
                 x86-64, wasm32 and aarch64
  bench [args…]  make the tuned build and run the benchmarks; args go to `tickwire-bench`
  licences       only check the licences and sources of the dependencies
  crates         only package the crates, with the page that was last built, and check their files
  api [--record [--break]]
                 compare the Rust libraries with the last release, and the npm package and the commands
                 with api/; --record writes additions there, and with --break it accepts breaks too
  dist [--binary FILE]
                 build the page and the tuned binary, and write an archive to target/dist; with --binary,
                 build nothing and pack FILE
  packages [git] [crates] [archive | FILE]
                 outside the checkout, install from git, from the packaged crates and from a fresh archive
                 or FILE, and run the main job with each; all three by default

`python`, `templates` and `api` use the binary named in TICKWIRE_BIN, if there is one, in place of a debug build.";

fn main() -> ExitCode {
    if let Some(exit) = api::rustdoc::run_if_wrapper() {
        return exit;
    }
    let mut args = std::env::args_os().skip(1);
    let task = args.next().unwrap_or_default();
    let args: Vec<OsString> = args.collect();
    let outcome = match task.to_str() {
        Some("run") => run::run(&args),
        Some("web") if args.len() <= 1 => web::web(args.first()),
        Some("browser") if args.is_empty() => browser::browser(),
        Some("test") if args.is_empty() => test::test(),
        Some("platforms") if args.is_empty() => platforms::platforms(),
        Some("bench") => bench::bench(&args),
        Some("python") if args.is_empty() => {
            process::tested_binary().and_then(|binary| python::python(&binary))
        }
        Some("templates") if args.is_empty() => {
            process::tested_binary().and_then(|binary| templates::templates(&binary))
        }
        Some("engines") if args == ["--bench"] => engines::bench(),
        Some("engines") => engines::engines(&args),
        Some("header") if args.is_empty() => header::write(),
        Some("crates") if args.is_empty() => crates::package().map(drop),
        Some("licences") if args.is_empty() => licences::check(),
        Some("api") => match api::Mode::parse(&args) {
            Some(mode) => api::api(mode),
            None => return misused(),
        },
        Some("dist") if args.is_empty() => dist::dist().map(drop),
        Some("dist") if args.len() == 2 && args[0] == "--binary" => dist::pack(args[1].as_ref()).map(drop),
        Some("packages") => packages::packages(&args),
        Some("help" | "--help" | "-h") => {
            println!("{USAGE}");
            Ok(())
        }
        _ => return misused(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("xtask: {message}");
            ExitCode::FAILURE
        }
    }
}

fn misused() -> ExitCode {
    eprintln!("{USAGE}");
    ExitCode::from(2)
}
