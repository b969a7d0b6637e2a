//! `cargo xtask bench`: the benchmarks, on the tuned build. The baselines are plain release builds.

use std::ffi::OsString;

use crate::process::{build_release, hand_over, release_binary};
use crate::{setup, tuned};

pub fn bench(args: &[OsString]) -> Result<(), String> {
    setup::c_compiler()?;
    setup::valkey()?;
    build_release("--bin tickwire-bench")?;
    tuned::build()?;
    hand_over(release_binary("tickwire-bench")?.args(args))
}
