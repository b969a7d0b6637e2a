//! Starting cargo and the programs that it builds.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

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

/// A program from the release folder.
pub fn release_binary(name: &str) -> Result<Command, String> {
    // This task runs from `<target>/debug`, wherever `CARGO_TARGET_DIR` or a config file has put that.
    let own = env::current_exe().map_err(|error| format!("the target folder cannot be found: {error}"))?;
    let release = own.parent().unwrap_or(&own).with_file_name("release");
    Ok(Command::new(release.join(format!("{name}{}", env::consts::EXE_SUFFIX))))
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
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("`{line}` failed ({status})")),
        Err(error) => Err(format!("`{line}` did not start: {error}")),
    }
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
