//! The game's crate, as cargo describes it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::Value;

use super::build::{Echo, cargo, run};
use crate::exit::wrong_call;

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    resolve: Resolve,
    target_directory: PathBuf,
}

#[derive(Deserialize)]
struct Resolve {
    root: Option<String>,
}

#[derive(Deserialize)]
struct Package {
    id: String,
    name: String,
    /// `None` for one in a local folder.
    source: Option<String>,
    manifest_path: PathBuf,
    default_run: Option<String>,
    targets: Vec<Target>,
    metadata: Value,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

impl Package {
    fn folder(&self) -> PathBuf {
        self.manifest_path.with_file_name("")
    }

    /// The one that `cargo run` takes, or else the one with the package's name.
    fn binary(&self) -> Option<&str> {
        let binaries = self.targets.iter().filter(|target| target.kind.iter().any(|kind| kind == "bin"));
        let names: Vec<_> = binaries.map(|target| target.name.as_str()).collect();
        let wanted = self.default_run.as_ref().unwrap_or(&self.name);
        if names.len() == 1 { Some(names[0]) } else { names.into_iter().find(|name| name == wanted) }
    }
}

pub struct Project {
    pub folder: PathBuf,
    /// The server's.
    pub binary: String,
    pub page: Option<PathBuf>,
    /// The source of `tickwire-web`, which has that of the npm package in it.
    pub web_crate: Option<PathBuf>,
    /// The folders of the local crates that it is built from, but for Tickwire's own.
    pub sources: Vec<PathBuf>,
    /// Cargo's target folder.
    pub target: PathBuf,
}

impl Project {
    /// The crate that the current folder is in.
    pub fn find() -> Result<Self> {
        if !std::env::current_dir()?.ancestors().any(|folder| folder.join("Cargo.toml").is_file()) {
            return Err(wrong_call(
                "there is no Cargo.toml here; go to your game's crate, or make one with `new`",
            ));
        }
        let json = run(cargo().args(["metadata", "--format-version", "1"]), Echo::Live)?;
        let Metadata { packages, resolve, target_directory } = serde_json::from_str(&json)?;
        let own = packages.iter().find(|package| Some(&package.id) == resolve.root.as_ref());
        let Some((own, binary)) = own.and_then(|own| Some((own, own.binary()?))) else {
            return Err(wrong_call(
                "go to the crate of your server; if it has several binaries, set `default-run`",
            ));
        };
        let named = |name: &str| packages.iter().find(|package| package.name == name);
        if named("tickwire").is_none() {
            return Err(wrong_call(format!("{} does not depend on `tickwire`", own.name)));
        }
        let is_local = |package: &&Package| package.source.is_none() && !package.name.starts_with("tickwire");
        Ok(Self {
            folder: own.folder(),
            binary: binary.to_owned(),
            page: own.metadata["tickwire"]["page"].as_str().map(|page| own.folder().join(page)),
            web_crate: named("tickwire-web").map(Package::folder),
            sources: packages.iter().filter(is_local).chain([own]).map(Package::folder).collect(),
            target: target_directory,
        })
    }

    /// A path in the folder that `dev` has for this crate.
    pub fn work(&self, name: impl AsRef<Path>) -> PathBuf {
        self.target.join("tickwire-dev").join(&self.binary).join(name)
    }

    /// Makes that folder, and keeps it to this process until the file is closed.
    pub fn lock(&self) -> Result<File> {
        let path = self.work("lock");
        let file = fs::create_dir_all(self.work("")).and_then(|()| File::create(&path));
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        if file.try_lock().is_err() {
            bail!("`dev` or `page` is already running for {}; stop that one first", self.binary);
        }
        Ok(file)
    }
}
