//! `cargo xtask packages`: each way to get Tickwire must give a binary that works outside the checkout.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::path::{self, Path};
use std::process::{self, Command};
use std::{env, fs};

use crate::crates::{self, LICENCES, VERSION};
use crate::process::{cargo, finish, output, target_folder, workspace};
use crate::toolchain::WASM;
use crate::trial::{self, Page};
use crate::{dist, engines, files, setup, web};

pub fn packages(args: &[OsString]) -> Result<(), String> {
    setup::c_compiler()?;
    let all = ["archive", "crates", "git"].map(OsString::from);
    let ways = if args.is_empty() { &all } else { args };
    if let Some(way) = ways.iter().find(|way| !all.contains(way) && !Path::new(way).is_file()) {
        return Err(format!("{} is not `git`, `crates`, `archive` or an archive's file", way.display()));
    }
    for way in ways {
        let folder = env::temp_dir().join(format!("tickwire-packages-{}", process::id()));
        files::at(&folder, fs::create_dir(&folder))?;
        match way.to_str() {
            Some("git") => from_git(&folder),
            Some("crates") => from_crates(&folder),
            Some("archive") => from_archive(&folder, &dist::dist()?),
            _ => from_archive(&folder, &files::at(way.as_ref(), path::absolute(way))?),
        }
        .map_err(|why| format!("{}: {why}; its files are in {}", way.display(), folder.display()))?;
        files::at(&folder, fs::remove_dir_all(&folder))?;
        println!("{}: ok", way.display());
    }
    Ok(())
}

/// Cargo in `folder`, unoptimised, and with a target folder that later runs reuse.
fn quick_cargo(args: &str, folder: &Path) -> Result<Command, String> {
    let mut command = cargo(&format!("{args} --profile trial"));
    command.current_dir(folder).env("CARGO_TARGET_DIR", target_folder()?.join("packages"));
    command.env_remove("TICKWIRE_PAGE");
    // Not from `dev`, whose settings for single packages only the checkout has.
    for (key, value) in [("INHERITS", "release"), ("OPT_LEVEL", "0"), ("LTO", "off")] {
        command.env(format!("CARGO_PROFILE_TRIAL_{key}"), value);
    }
    Ok(command)
}

fn unpack(archive: &Path, folder: &Path) -> Result<(), String> {
    output(Command::new("tar").arg("-xzf").arg(archive).arg("-C").arg(folder)).map(drop)
}

/// Installs the last commit, without what is uncommitted.
fn from_git(folder: &Path) -> Result<(), String> {
    let commit = output(Command::new("git").args(["rev-parse", "HEAD"]).current_dir(workspace()))?;
    let mut install = quick_cargo(&format!("install tickwire --locked --rev {commit}"), folder)?;
    finish(install.arg("--git").arg(format!("file://{}", workspace().display())).arg("--root").arg(folder))?;
    trial::run(&folder.join(format!("bin/tickwire{EXE_SUFFIX}")), folder, Page::Note)
}

fn from_crates(folder: &Path) -> Result<(), String> {
    let toolchain = web::tools()?;
    if !workspace().join("web/dist/index.html").exists() {
        web::build(&toolchain, None)?;
    }
    // A tool has a workspace of its own.
    let (tools, libraries): (Vec<_>, Vec<_>) =
        crates::package()?.into_iter().partition(|member| member.folder.join("Cargo.lock").exists());
    for tool in tools {
        unpack(&tool.package()?, folder)?;
        finish(&mut quick_cargo("check --locked", &folder.join(tool.stem()))?)?;
    }
    // The patches stand in for the registry, and the lock file keeps the versions that were tested.
    let root = folder.join("libraries");
    let mut manifest =
        "[workspace]\nresolver = \"3\"\nmembers = [\"tickwire-*\"]\n\n[patch.crates-io]\n".to_owned();
    files::copy(&workspace().join("Cargo.lock"), &root.join("Cargo.lock"))?;
    for library in libraries {
        unpack(&library.package()?, &root)?;
        manifest += &format!("{} = {{ path = \"{}\" }}\n", library.name, library.stem());
    }
    files::write(&root.join("Cargo.toml"), &manifest)?;
    finish(&mut quick_cargo("build --workspace", &root)?)?;
    let mut wasm = quick_cargo(&format!("check -p tickwire-web --target {WASM}"), &root)?;
    finish(toolchain.lend(wasm.env("CARGO_TARGET_DIR", target_folder()?.join("packages/wasm"))))?;
    let name = format!("tickwire{EXE_SUFFIX}");
    files::copy(&target_folder()?.join("packages/trial").join(&name), &folder.join(&name))?;
    trial::run(&folder.join(name), folder, Page::Games)
}

fn from_archive(folder: &Path, archive: &Path) -> Result<(), String> {
    if files::read(&dist::checksum_file(archive))? != dist::checksum(archive)? {
        return Err("the archive does not match its checksum".to_owned());
    }
    unpack(archive, folder)?;
    let name = archive.file_name().unwrap_or_default().to_string_lossy();
    let (root, tarball) = (folder.join(name.trim_end_matches(".tar.gz")), format!("tickwire-{VERSION}.tgz"));
    let mut promised = LICENCES.into_iter().chain(["README.md", "docs/cli.md", dist::NOTICES, &tarball]);
    if let Some(file) = promised.find(|file| !root.join(file).is_file()) {
        return Err(format!("the archive lacks {file}"));
    }
    files::write(&folder.join("package.json"), "{}")?;
    finish(web::npm("install --offline --no-audit --no-fund").arg(root.join(&tarball)).current_dir(folder))?;
    let import = "import { connect, openReplay } from 'tickwire'";
    finish(Command::new("node").args(["--input-type=module", "-e", import]).current_dir(folder))?;
    if root.join("lib").exists() {
        engines::try_release(&root)?;
    }
    trial::run(&root.join(format!("tickwire{EXE_SUFFIX}")), folder, Page::Games)
}
