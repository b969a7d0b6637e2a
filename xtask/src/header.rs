//! `cargo xtask header`: the C header, which cbindgen writes from the Rust source.

use std::process::Command;

use crate::process::{output, workspace};
use crate::{files, setup};

pub const HEADER: &str = "engines/c/include/tickwire.h";

fn generate() -> Result<String, String> {
    let mut cbindgen = Command::new(setup::cbindgen()?);
    cbindgen.args(["--config", "cbindgen.toml", "src/lib.rs"]).current_dir(workspace().join("engines/c"));
    Ok(output(&mut cbindgen)? + "\n")
}

pub fn write() -> Result<(), String> {
    files::write(&workspace().join(HEADER), &generate()?)
}

pub fn check() -> Result<(), String> {
    if files::read(&workspace().join(HEADER))? == generate()? {
        return Ok(());
    }
    Err(format!("{HEADER} is not what the source gives; run `cargo xtask header`"))
}
