//! The project's own commands, run as `cargo xtask <task>`.

mod bench;
mod platforms;
mod process;
mod run;
mod setup;
mod test;

use std::ffi::OsString;
use std::process::ExitCode;

const USAGE: &str = "usage: cargo xtask <task>

  run [args…]    build the server and start it with 12 bots; args go to `tickwire serve`
  test           check formatting, lints and docs, then run every test
  platforms      only the last of those: verify recorded matches on x86-64, wasm32 and aarch64
  bench [args…]  build for release and run the benchmarks; args go to `tickwire-bench`";

fn main() -> ExitCode {
    let mut args = std::env::args_os().skip(1);
    let task = args.next().unwrap_or_default();
    let args: Vec<OsString> = args.collect();
    let outcome = match task.to_str() {
        Some("run") => run::run(&args),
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
