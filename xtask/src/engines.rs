//! `cargo xtask engines`: lints the clients for C and C#, packs them, and has them and Bevy play on real servers.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{build_release, build_workspace, finish, is_linux_for, target_folder, workspace};
use crate::python::Python;
use crate::{files, header, sdk, setup};

const TESTS: &str = "engines/tests";
/// It has a workspace of its own, since all of Bevy takes long to build.
const WINDOW_EXAMPLE: &str = "examples/bevy-cubes/src/main.rs";

pub fn engines(pytest_args: &[OsString]) -> Result<(), String> {
    build_workspace()?;
    check(pytest_args)
}

/// The workspace must have been built.
pub fn check(pytest_args: &[OsString]) -> Result<(), String> {
    header::check()?;
    if !is_linux_for("the tests of C, C# and Bevy")? {
        return Ok(());
    }
    let python = tools()?;
    python.lint(TESTS)?;
    // The analysers run in each build.
    finish(&mut sdk::dotnet("format whitespace engines --folder --verify-no-changes")?)?;
    let mut cppcheck = Command::new("cppcheck");
    cppcheck.args([
        "--quiet",
        "--error-exitcode=1",
        "--enable=warning,portability",
        "-I",
        "engines/c/include",
    ]);
    finish(cppcheck.args(["examples/c-drones", "engines/tests/c"]).current_dir(workspace()))?;
    finish(
        Command::new("rustfmt").args(["--check", "--edition=2024", WINDOW_EXAMPLE]).current_dir(workspace()),
    )?;
    finish(in_tests(&python, "pytest -rP", &pack("debug")?)?.args(pytest_args))
}

/// Builds programs from an unpacked archive, and has them join drones.
pub fn try_release(root: &Path) -> Result<(), String> {
    if !is_linux_for("the trials of the archive's packages for engines")? {
        return Ok(());
    }
    let mut pytest = in_tests(&tools()?, "pytest -k", root)?;
    finish(pytest.arg("example or manual or unity").env("ENGINES_BUILT", root))
}

pub fn bench() -> Result<(), String> {
    let python = tools()?;
    build_workspace()?;
    build_release("--lib --example frames")?;
    finish(&mut in_tests(&python, "frames", &pack("release")?)?)
}

fn tools() -> Result<Python, String> {
    setup::programs(&[
        ("cmake", "cmake"),
        ("make", "make"),
        ("c++", "g++"),
        ("cppcheck", "cppcheck"),
        ("valgrind", "valgrind"),
    ])?;
    // Only this package has Mono's side of .NET Standard.
    setup::files(&[("/usr/lib/mono/4.5/Facades/netstandard.dll", "mono-devel")])?;
    Python::install()
}

/// Packs the libraries of a profile as a release does, and returns the folder.
fn pack(profile: &str) -> Result<PathBuf, String> {
    let folder = target_folder()?.join("sdk");
    files::empty(&folder)?;
    sdk::pack(&target_folder()?.join(profile), &folder)?;
    Ok(folder)
}

fn in_tests(python: &Python, args: &str, sdk: &Path) -> Result<Command, String> {
    let mut command = python.module(TESTS, args);
    command.env("ENGINES_BUILT", target_folder()?.join("debug")).env("ENGINES_SDK", sdk);
    command.env("ENGINES_DOTNET", setup::dotnet()?).envs(sdk::DOTNET_ENV).env("PYTHONDONTWRITEBYTECODE", "1");
    Ok(command)
}
