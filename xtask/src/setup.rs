//! The tools that the tasks need besides cargo.

use std::env;
use std::process::Command;

use crate::process::{cargo, finish, works};

/// Makes sure that `cargo <subcommand>` exists, adding the toolchain's component `name` if not.
pub fn component(name: &str, subcommand: &str) -> Result<(), String> {
    if works(cargo(subcommand).arg("--version")) {
        return Ok(());
    }
    finish(Command::new("rustup").args(["component", "add", name]))
        .map_err(|why| format!("{name} is missing and {why}; install it the way you installed Rust"))
}

/// `ring` has C in it. Without this check the build fails late, deep in a build script's output.
pub fn c_compiler() -> Result<(), String> {
    // MSVC is not on the path; the build finds it through the registry.
    if cfg!(windows) || env::var_os("CC").is_some() || works(Command::new("cc").arg("--version")) {
        return Ok(());
    }
    Err("there is no C compiler (`cc`); install one, such as Debian's build-essential or Xcode's command \
         line tools, or name yours in CC"
        .to_owned())
}
