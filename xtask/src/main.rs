//! The project's own commands, run as `cargo xtask <task>`.

mod bench;
mod browser;
mod platforms;
mod process;
mod run;
mod setup;
mod test;
mod toolchain;
mod web;

use std::ffi::OsString;
use std::process::ExitCode;

const USAGE: &str = "usage: cargo xtask <task>

  run [args…]    build the page and the server, and start it with 12 bots; args go to `tickwire serve`
  web [DIR]      build the wasm modules, the npm package and the page; the page goes to DIR, or else
                 to web/dist, which the server's next build embeds
  test           check formatting, lints and docs, then run every test
  browser        only the browser's part of that: build, lint, and play in Chromium
  platforms      only the last part of that: verify recorded matches on x86-64, wasm32 and aarch64
  bench [args…]  build for release and run the benchmarks; args go to `tickwire-bench`";

fn main() -> ExitCode {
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
        Some("help" | "--help" | "-h") => {
            println!("{USAGE}");
            Ok(())
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("xtask: {message}");
            ExitCode::FAILURE
        }
    }
}
