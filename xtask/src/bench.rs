//! `cargo xtask bench`: the benchmarks, on a release build.

use std::ffi::OsString;

use crate::process::{build_release, hand_over, release_binary};
use crate::setup;

pub fn bench(args: &[OsString]) -> Result<(), String> {
    setup::c_compiler()?;
    setup::valkey()?;
    build_release("--bins")?;
    hand_over(release_binary("tickwire-bench")?.args(args))
}
