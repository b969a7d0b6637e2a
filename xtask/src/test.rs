//! `cargo xtask test`: every check that a change must pass, quickest first.

use crate::process::{build_workspace, cargo, debug_binary, finish, side_by_side};
use crate::templates::Templates;
use crate::{api, browser, crates, cross, engines, licences, platforms, python, setup};

pub fn test() -> Result<(), String> {
    setup::c_compiler()?;
    setup::valkey()?;
    setup::nginx()?;
    setup::gnugo()?;
    setup::namespaces()?;
    setup::component("rustfmt", "fmt")?;
    setup::component("clippy", "clippy")?;
    finish(&mut cargo("fmt --all --check"))?;
    licences::check()?;

    // Most of a wasm module is built on one core. The page comes first, so that the server which embeds it is built once.
    let wasm = browser::tools()?;
    side_by_side(lint, || browser::prepare_page(&wasm))?;
    side_by_side(build_workspace, || browser::prepare_examples(&wasm))?;
    let tickwire = debug_binary()?;
    crates::package()?;
    api::check(&tickwire, api::Mode::Check)?;

    // The tests often wait, and builds at the lowest priority fill those gaps.
    let toolchain = platforms::tools()?;
    let cross_toolchains = cross::tools()?;
    let templates = Templates::write(&tickwire)?;
    let tests = || {
        finish(&mut cargo("test --workspace --locked --no-fail-fast"))?;
        python::python(&tickwire)?;
        engines::check(&[])?;
        browser::play()
    };
    side_by_side(tests, || {
        platforms::build(&toolchain)?;
        cross::check(&cross_toolchains)?;
        templates.build()
    })?;
    side_by_side(|| templates.check(), platforms::verify)?;
    templates.develop()
}

fn lint() -> Result<(), String> {
    finish(&mut cargo("clippy --workspace --all-targets --locked -- -D warnings"))?;
    finish(cargo("doc --workspace --no-deps --locked").env("RUSTDOCFLAGS", "-D warnings"))
}
