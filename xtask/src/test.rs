//! `cargo xtask test`: every check that a change must pass, quickest first.

use crate::process::{cargo, debug_binary, finish};
use crate::{api, cross, engines, platforms, setup, templates};

pub fn test() -> Result<(), String> {
    setup::c_compiler()?;
    setup::valkey()?;
    setup::nginx()?;
    setup::gnugo()?;
    setup::namespaces()?;
    setup::component("rustfmt", "fmt")?;
    setup::component("clippy", "clippy")?;
    finish(&mut cargo("fmt --all --check"))?;
    crate::licences::check()?;
    finish(&mut cargo("clippy --workspace --all-targets --locked -- -D warnings"))?;
    finish(cargo("doc --workspace --no-deps --locked").env("RUSTDOCFLAGS", "-D warnings"))?;
    // The page comes first, so that the server which embeds it is built once.
    crate::browser::prepare()?;
    crate::crates::package()?;
    crate::process::build_workspace()?;
    api::check(&debug_binary()?, api::Mode::Check)?;
    // The tests often wait, and the other platforms' builds fill those gaps.
    let toolchain = platforms::tools()?;
    let cross_toolchains = cross::tools()?;
    std::thread::scope(|scope| {
        let builds =
            scope.spawn(|| platforms::build(&toolchain).and_then(|()| cross::check(&cross_toolchains)));
        finish(&mut cargo("test --workspace --locked"))?;
        crate::python::python(&debug_binary()?)?;
        engines::check(&[])?;
        crate::browser::play()?;
        builds.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    templates::templates(&debug_binary()?)?;
    platforms::verify()
}
