//! Starting cargo and the programs that it builds.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

/// The cargo that started this task, with `args` split at spaces.
pub fn cargo(args: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(args.split(' '));
    // Build scripts watch these, so leaking this crate's own would rebuild what a plain cargo has built.
    for (name, _) in env::vars_os() {
        if name
            .to_str()
            .is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
        {
            command.env_remove(name);
        }
    }
    command
}

/// Builds the programs and the native libraries. With the tests' features, so that no library is built a second time.
pub fn build_workspace() -> Result<(), String> {
    finish(&mut cargo("build --workspace --exclude xtask --lib --bins --examples --tests --locked"))
}

/// Builds `targets` for release. The packages are always the same, so that the benchmarks and the archive share
/// their libraries.
pub fn build_release(targets: &str) -> Result<(), String> {
    finish(&mut release_build(targets))
}

pub fn release_build(targets: &str) -> Command {
    cargo(&format!("build --release -p tickwire -p tickwire-bench -p tickwire-native {targets}"))
}

/// The `tickwire` that [`build_workspace`] builds.
pub fn debug_binary() -> Result<PathBuf, String> {
    Ok(target_folder()?.join(format!("debug/tickwire{}", env::consts::EXE_SUFFIX)))
}

/// The binary named in `TICKWIRE_BIN`, or else a fresh debug build.
pub fn tested_binary() -> Result<PathBuf, String> {
    match env::var_os("TICKWIRE_BIN") {
        Some(binary) => std::path::absolute(binary).map_err(|error| format!("TICKWIRE_BIN: {error}")),
        None => build_workspace().and_then(|()| debug_binary()),
    }
}

/// The root of the checkout.
pub fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("")
}

/// Cargo's target folder.
pub fn target_folder() -> Result<PathBuf, String> {
    // This task runs from `<target>/debug`, wherever `CARGO_TARGET_DIR` or a config file has put that.
    let own = env::current_exe().map_err(|error| format!("the target folder cannot be found: {error}"))?;
    Ok(own.ancestors().nth(2).unwrap_or(&own).to_owned())
}

/// A program from the release folder.
pub fn release_binary(name: &str) -> Result<Command, String> {
    Ok(Command::new(target_folder()?.join(format!("release/{name}{}", env::consts::EXE_SUFFIX))))
}

/// What `command` prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String, String> {
    let program = command.get_program().to_string_lossy().into_owned();
    match command.stderr(Stdio::inherit()).output() {
        Ok(ran) if ran.status.success() => Ok(String::from_utf8_lossy(&ran.stdout).trim().to_owned()),
        Ok(ran) => Err(format!("`{program}` failed ({})", ran.status)),
        Err(error) => Err(format!("`{program}` did not start: {error}")),
    }
}

fn describe(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words = std::iter::once(program).chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

/// Runs `command` to its end.
pub fn finish(command: &mut Command) -> Result<(), String> {
    let line = describe(command);
    eprintln!("$ {line}");
    let began = Instant::now();
    match command.status() {
        Ok(status) if status.success() => {
            eprintln!("# {:.0?}", began.elapsed());
            Ok(())
        }
        Ok(status) => Err(format!("`{line}` failed ({status})")),
        Err(error) => Err(format!("`{line}` did not start: {error}")),
    }
}

/// `command` at the lowest priority.
pub fn niced(command: &Command) -> Command {
    let mut niced = Command::new("nice");
    niced.args(["-n", "19"]).arg(command.get_program()).args(command.get_args());
    if let Some(folder) = command.get_current_dir() {
        niced.current_dir(folder);
    }
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => niced.env(name, value),
            None => niced.env_remove(name),
        };
    }
    niced
}

/// Runs two jobs at once, and waits for both. One job alone often leaves a core idle.
pub fn side_by_side(
    first: impl FnOnce() -> Result<(), String>,
    second: impl FnOnce() -> Result<(), String> + Send,
) -> Result<(), String> {
    std::thread::scope(|scope| {
        let second = scope.spawn(second);
        // At once, since the other job may go on for minutes.
        let first = first().inspect_err(|why| eprintln!("xtask: {why}"));
        first.and(second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Whether this is Linux, which `part` needs. Elsewhere it is skipped with a note, though never in CI.
pub fn is_linux_for(part: &str) -> Result<bool, String> {
    if cfg!(target_os = "linux") {
        return Ok(true);
    }
    eprintln!("skipped: {part} need Linux");
    if env::var_os("CI").is_some() { Err("CI skips nothing".to_owned()) } else { Ok(false) }
}

/// Whether `command` starts and succeeds. Its output is dropped.
pub fn works(command: &mut Command) -> bool {
    command.stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}

/// Replaces this process with `command`, so that signals and the exit code are the program's own.
#[cfg(unix)]
pub fn hand_over(command: &mut Command) -> Result<(), String> {
    let error = std::os::unix::process::CommandExt::exec(command);
    Err(format!("`{}` did not start: {error}", describe(command)))
}

/// Runs `command` to its end: only Unix can replace a process.
#[cfg(not(unix))]
pub fn hand_over(command: &mut Command) -> Result<(), String> {
    finish(command)
}
