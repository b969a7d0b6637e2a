//! `cargo xtask bench`: the benchmarks, on a release build.

use std::ffi::OsString;

use crate::process::{cargo, finish, hand_over, release_binary};
use crate::setup;

pub fn bench(args: &[OsString]) -> Result<(), String> {
    setup::c_compiler()?;
    setup::valkey()?;
    finish(&mut cargo("build --release --workspace"))?;
    hand_over(release_binary("tickwire-bench")?.args(args))
}
