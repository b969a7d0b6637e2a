//! The tools that the tasks need besides cargo.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{cargo, finish, output, target_folder, works};

/// Exact, since the format of `deny.toml` changes between versions.
const CARGO_DENY: &str = "0.19.0";
/// Exact, since each version reads only a few formats of rustdoc's JSON. This one reads that of Rust 1.94 and 1.95.
const CARGO_SEMVER_CHECKS: &str = "0.51.0";
/// Exact, since the header that it writes is compared with the committed one.
const CBINDGEN: &str = "0.29.4";

/// Makes sure that `cargo <subcommand>` exists, adding the toolchain's component `name` if not.
pub fn component(name: &str, subcommand: &str) -> Result<(), String> {
    if works(cargo(subcommand).arg("--version")) {
        return Ok(());
    }
    finish(Command::new("rustup").args(["component", "add", name]))
        .map_err(|why| format!("{name} is missing and {why}; install it the way you installed Rust"))
}

/// For `llvm-profdata`, which must be of the compiler's own version.
pub fn llvm_tools() -> Result<(), String> {
    let libraries = output(Command::new("rustc").args(["--print", "target-libdir"]))?;
    if works(Command::new(Path::new(&libraries).with_file_name("bin").join("llvm-profdata")).arg("--version"))
    {
        return Ok(());
    }
    finish(Command::new("rustup").args(["component", "add", "llvm-tools"]))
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

/// Installs, with `apt-get`, the Debian packages of those programs that are missing.
pub fn programs(needed: &[(&str, &str)]) -> Result<(), String> {
    let missing = needed.iter().filter(|(program, _)| !works(Command::new(program).arg("--version")));
    let packages: Vec<_> = missing.flat_map(|(_, packages)| packages.split(' ')).collect();
    if packages.is_empty() { Ok(()) } else { debian(&packages) }
}

pub fn debian(packages: &[&str]) -> Result<(), String> {
    let is_root = output(Command::new("id").arg("-u")).is_ok_and(|id| id == "0");
    let apt = |args: &[&str]| {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        finish(command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get"]).args(args))
    };
    apt(&["update", "-q"])
        .and_then(|()| apt(&[&["install", "-qy", "--no-install-recommends"], packages].concat()))
        .map_err(|why| format!("{why}; install what Debian calls {}", packages.join(", ")))
}

/// The cluster's tests start either of these.
pub fn valkey() -> Result<(), String> {
    match works(Command::new("valkey-server").arg("--version")) {
        true => Ok(()),
        false => programs(&[("redis-server", "redis-server")]),
    }
}

/// The proxy's test starts it, on Linux. Debian keeps it off a user's path.
pub fn nginx() -> Result<(), String> {
    let is_there = ["nginx", "/usr/sbin/nginx"].iter().any(|program| works(Command::new(program).arg("-v")));
    if is_there || !cfg!(target_os = "linux") { Ok(()) } else { debian(&["nginx"]) }
}

/// The roaming tests make a network namespace, on Linux.
pub fn namespaces() -> Result<(), String> {
    if !cfg!(target_os = "linux") {
        return Ok(());
    }
    if !works(Command::new("ip").arg("-V")) {
        debian(&["iproute2"])?;
    }
    programs(&[("unshare", "util-linux"), ("mount", "mount")])
}

/// GNU Go reads exported Go records back. Debian keeps it off root's path.
pub fn gnugo() -> Result<(), String> {
    match works(Command::new("/usr/games/gnugo").arg("--version")) {
        true => Ok(()),
        false => programs(&[("gnugo", "gnugo")]),
    }
}

/// Where a tool is installed, for every checkout.
pub fn tool_folder(name: &str) -> Result<PathBuf, String> {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(cache.unwrap_or(target_folder()?).join("tickwire").join(name))
}

/// Adds the packages to those that `folder` has.
pub fn from_conda(folder: &Path, packages: &[String]) -> Result<(), String> {
    let action = if folder.join("conda-meta").exists() { "install" } else { "create" };
    let mut micromamba = Command::new("micromamba");
    finish(micromamba.args([action, "-y", "-q", "-c", "conda-forge", "-p"]).arg(folder).args(packages))
}

/// Finds or installs `cargo-deny`. Building it takes minutes, so conda-forge's comes first.
pub fn cargo_deny() -> Result<PathBuf, String> {
    let folder = tool_folder(&format!("cargo-deny-{CARGO_DENY}"))?;
    let own = folder.join("bin/cargo-deny");
    if let Some(program) = find_version(&own, "cargo-deny", CARGO_DENY) {
        return Ok(program);
    }
    if from_conda(&folder, &[format!("cargo-deny={CARGO_DENY}")]).is_err() {
        finish(cargo(&format!("install cargo-deny@{CARGO_DENY} --locked --root")).arg(&folder))?;
    }
    Ok(own)
}

pub fn cargo_semver_checks() -> Result<PathBuf, String> {
    from_source("cargo-semver-checks", CARGO_SEMVER_CHECKS)
}

pub fn cbindgen() -> Result<PathBuf, String> {
    from_source("cbindgen", CBINDGEN)
}

/// Finds or builds a tool that conda-forge does not have.
fn from_source(name: &str, version: &str) -> Result<PathBuf, String> {
    let folder = tool_folder(&format!("{name}-{version}"))?;
    let own = folder.join("bin").join(name);
    if let Some(program) = find_version(&own, name, version) {
        return Ok(program);
    }
    let mut install = cargo(&format!("install {name}@{version} --locked --debug"));
    // Optimising it would take many minutes, to save seconds in each check.
    for setting in [
        "debug=false",
        "incremental=false",
        r#"package."*".opt-level=0"#,
        r#"package."*".debug-assertions=false"#,
    ] {
        install.arg("--config").arg(format!("profile.dev.{setting}"));
    }
    finish(install.arg("--root").arg(&folder))?;
    Ok(own)
}

/// `own`, or else the program on the path, if it is of this version.
fn find_version(own: &Path, name: &str, version: &str) -> Option<PathBuf> {
    [own.to_owned(), name.into()].into_iter().find(|program| {
        output(Command::new(program).arg("--version")).is_ok_and(|found| found.ends_with(version))
    })
}

/// A program from the path, or else the one at `within` of a conda-forge package.
fn on_path_or_from_conda(name: &str, package: &str, within: &str) -> Result<PathBuf, String> {
    if works(Command::new(name).arg("--version")) {
        return Ok(name.into());
    }
    let folder = tool_folder(name)?;
    if !folder.join(within).exists() {
        from_conda(&folder, &[package.to_owned()])
            .map_err(|why| format!("{why}; install {package} yourself"))?;
    }
    Ok(folder.join(within))
}

/// .NET's SDK 8 has .NET Standard's assemblies with it, and so builds without a NuGet feed.
pub fn dotnet() -> Result<PathBuf, String> {
    on_path_or_from_conda("dotnet", "dotnet-sdk=8", "lib/dotnet/dotnet")
}

pub fn geckodriver() -> Result<PathBuf, String> {
    on_path_or_from_conda("geckodriver", "geckodriver", "bin/geckodriver")
}

/// Installs the Debian packages of those files that are missing, for programs that have no `--version`.
pub fn files(needed: &[(&str, &str)]) -> Result<(), String> {
    let missing = needed.iter().filter(|(file, _)| !Path::new(file).exists());
    let packages: Vec<_> = missing.map(|(_, package)| *package).collect();
    if packages.is_empty() { Ok(()) } else { debian(&packages) }
}
