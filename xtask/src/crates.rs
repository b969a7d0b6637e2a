//! `cargo xtask crates`: the crates that are published, and what their packages must hold.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::files;
use crate::process::{cargo, finish, output, target_folder, workspace};

/// The workspaces that have published crates.
pub const WORKSPACES: [&str; 2] = ["Cargo.toml", "web/wasm-tool/Cargo.toml"];
pub const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The most that the public registry takes.
const MAX_PACKAGE_BYTES: u64 = 10 << 20;

pub struct Crate {
    pub name: String,
    pub folder: PathBuf,
    /// The name of its library in Rust code.
    pub library: Option<String>,
    pub features: BTreeMap<String, Vec<String>>,
    /// The version that it asks for of each Tickwire crate, outside its tests.
    pub own_dependencies: BTreeMap<String, String>,
    manifest: Value,
    workspace: &'static str,
}

/// The output of `cargo metadata` with `args`.
pub fn metadata(args: &str) -> Result<Value, String> {
    metadata_in(&workspace(), args)
}

pub fn metadata_in(checkout: &Path, args: &str) -> Result<Value, String> {
    let json = output(cargo(&format!("metadata --format-version 1 --locked {args}")).current_dir(checkout))?;
    serde_json::from_str(&json).map_err(|error| format!("cargo's metadata cannot be read: {error}"))
}

pub fn each(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

pub fn text(string: &Value) -> String {
    string.as_str().unwrap_or_default().to_owned()
}

pub fn published(checkout: &Path) -> Result<Vec<Crate>, String> {
    let mut crates = Vec::new();
    for workspace in WORKSPACES {
        let metadata = metadata_in(checkout, &format!("--no-deps --manifest-path {workspace}"))?;
        crates.extend(each(&metadata["packages"]).filter(|package| package["publish"].is_null()).map(
            |package| {
                let library =
                    each(&package["targets"]).find(|target| each(&target["kind"]).any(|kind| kind == "lib"));
                let own =
                    each(&package["dependencies"]).filter(|on| on["path"].is_string() && on["kind"] != "dev");
                Crate {
                    name: text(&package["name"]),
                    folder: PathBuf::from(text(&package["manifest_path"])).with_file_name(""),
                    library: library.map(|target| text(&target["name"])),
                    features: serde_json::from_value(package["features"].clone()).unwrap_or_default(),
                    own_dependencies: own.map(|on| (text(&on["name"]), text(&on["req"]))).collect(),
                    manifest: package.clone(),
                    workspace,
                }
            },
        ));
    }
    Ok(crates)
}

/// Packages every published crate without building it, and checks the packages.
pub fn package() -> Result<Vec<Crate>, String> {
    if !workspace().join("web/dist/index.html").exists() {
        return Err("the page is not built; run `cargo xtask web`".to_owned());
    }
    let crates = published(&workspace())?;
    for manifest in WORKSPACES {
        // Git ignores the built page, which cargo counts as a change.
        let mut command = cargo("package --quiet --no-verify --locked --allow-dirty --manifest-path");
        command.arg(manifest).current_dir(workspace()).env("CARGO_TARGET_DIR", target_folder()?);
        for member in crates.iter().filter(|member| member.workspace == manifest) {
            command.args(["-p", &member.name]);
        }
        finish(&mut command)?;
    }
    for member in &crates {
        member.check().map_err(|why| format!("{} is not fit to publish: {why}", member.name))?;
    }
    Ok(crates)
}

impl Crate {
    /// The folder that its package unpacks to.
    pub fn stem(&self) -> String {
        format!("{}-{VERSION}", self.name)
    }

    pub fn package(&self) -> Result<PathBuf, String> {
        Ok(target_folder()?.join(format!("package/{}.crate", self.stem())))
    }

    fn check(&self) -> Result<(), String> {
        if self.manifest["version"] != VERSION {
            return Err(format!("its version is {}, not {VERSION}", self.manifest["version"]));
        }
        for key in ["description", "license", "readme", "rust_version", "keywords", "categories"] {
            if self.manifest[key].is_null() || self.manifest[key].as_array().is_some_and(Vec::is_empty) {
                return Err(format!("it has no `{key}`; give it one, or set `publish = false`"));
            }
        }
        if let Some((name, asked)) =
            self.own_dependencies.iter().find(|(_, asked)| **asked != format!("={VERSION}"))
        {
            return Err(format!("it asks for {name} {asked}, not ={VERSION}"));
        }
        for licence in LICENCES {
            if files::read(&self.folder.join(licence))? != files::read(&workspace().join(licence))? {
                return Err(format!("its {licence} is not the project's"));
            }
        }
        let package = self.package()?;
        let bytes = files::at(&package, fs::metadata(&package))?.len();
        if bytes > MAX_PACKAGE_BYTES {
            return Err(format!("its package has {bytes} bytes, of {MAX_PACKAGE_BYTES} allowed"));
        }
        let listing = output(Command::new("tar").arg("-tzf").arg(&package))?;
        let held: Vec<_> = listing.lines().filter_map(|line| Some(line.split_once('/')?.1)).collect();
        let needed = self.needed()?;
        if let Some(file) = needed.iter().find(|file| !held.contains(&file.as_str())) {
            return Err(format!("its package lacks {file}"));
        }
        let is_cargos = |file: &str| file.starts_with("Cargo.") || file == ".cargo_vcs_info.json";
        match held.iter().find(|file| !is_cargos(file) && !needed.iter().any(|needed| needed == *file)) {
            Some(file) => Err(format!("its package has {file}, which no build needs")),
            None => Ok(()),
        }
    }

    fn needed(&self) -> Result<Vec<String>, String> {
        let mut needed: Vec<_> = LICENCES.into_iter().chain(["README.md"]).map(str::to_owned).collect();
        needed.extend(self.folder.join("build.rs").exists().then(|| "build.rs".to_owned()));
        needed.extend(files::below(&self.folder.join("src"))?.iter().map(|file| format!("src/{file}")));
        if self.name == "tickwire" {
            needed.extend(
                files::below(&workspace().join("web/dist"))?.iter().map(|file| format!("page/{file}")),
            );
        }
        if self.name == "tickwire-web" {
            // `tickwire page` hands these to a game's page.
            let sources = files::below(&self.folder.join("package/src"))?;
            let is_source = |file: &&String| file.ends_with(".ts") && !file.contains('/');
            needed.extend(sources.iter().filter(is_source).map(|file| format!("package/src/{file}")));
        }
        Ok(needed)
    }
}
