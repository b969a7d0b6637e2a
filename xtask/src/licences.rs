//! Other people's licences: the check that each is allowed, and the notices that go with a binary.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::path::PathBuf;
use std::process::Command;

use crate::crates::{WORKSPACES, each, metadata, text};
use crate::process::{finish, workspace};
use crate::toolchain::{WASM, host};
use crate::{files, setup, web};

/// Advisories are left out: they need a database from the network, and change with no commit.
pub fn check() -> Result<(), String> {
    let deny = setup::cargo_deny()?;
    WORKSPACES.iter().try_for_each(|manifest| {
        let mut command = Command::new(&deny);
        command.current_dir(workspace()).args(["--locked", "--manifest-path", manifest]);
        command.args(["check", "--config", "deny.toml", "licenses", "sources", "bans"]);
        // The list of licences is the main workspace's, which has more.
        if *manifest != WORKSPACES[0] {
            command.args(["--allow", "license-not-encountered"]);
        }
        finish(&mut command)
    })
}

/// Every crate that the binary and the wasm modules can hold, and then each distinct licence file of theirs.
pub fn notices() -> Result<String, String> {
    let mut list = BTreeSet::new();
    let mut texts = BTreeMap::<String, BTreeSet<String>>::new();
    for (platform, roots) in [
        (host()?, vec!["tickwire", "tickwire-native"]),
        (WASM.to_owned(), web::MODULES.map(|(name, _)| name).into()),
    ] {
        let metadata = metadata(&format!("--filter-platform {platform}"))?;
        let packages = || each(&metadata["packages"]);
        let roots = packages().filter(|package| roots.iter().any(|root| package["name"] == *root));
        let mut used: Vec<_> = roots.map(|package| &package["id"]).collect();
        let mut next = 0;
        while let Some(&id) = used.get(next) {
            let node = each(&metadata["resolve"]["nodes"]).filter(|node| node["id"] == *id);
            for on in node.flat_map(|node| each(&node["deps"])) {
                if each(&on["dep_kinds"]).any(|kind| kind["kind"].is_null()) && !used.contains(&&on["pkg"]) {
                    used.push(&on["pkg"]);
                }
            }
            next += 1;
        }
        for package in
            packages().filter(|package| used.contains(&&package["id"]) && package["source"].is_string())
        {
            let name = format!("{} {}", text(&package["name"]), text(&package["version"]));
            let folder = PathBuf::from(text(&package["manifest_path"])).with_file_name("");
            let found: Vec<_> = files::below(&folder)?.into_iter().filter(|file| is_notice(file)).collect();
            for file in &found {
                let notice = files::read(&folder.join(file))?.replace('\r', "");
                texts.entry(notice.trim().to_owned()).or_default().insert(format!("{name} ({file})"));
            }
            let mut line = format!("{name}: {}  {}", text(&package["license"]), text(&package["repository"]));
            if found.is_empty() {
                let authors: Vec<_> = each(&package["authors"]).map(text).collect();
                let by = if authors.is_empty() { "its contributors".to_owned() } else { authors.join(", ") };
                let _ = write!(
                    line,
                    "\n    By {by}. Its package has no licence file: the standard text applies."
                );
            }
            list.insert(line);
        }
    }
    // The one library in the page that is no crate.
    web::npm_packages()?;
    let three = files::read(&workspace().join("web/node_modules/three/LICENSE"))?;
    texts.entry(three.trim().to_owned()).or_default().insert("three.js (LICENSE)".to_owned());
    let mut notices =
        "Tickwire's binary, page, libraries and npm package are built from Rust's standard library\n\
                       (MIT OR Apache-2.0), three.js (MIT) and these crates. Their licence files follow the list.\n\n"
            .to_owned();
    notices += &Vec::from_iter(list).join("\n");
    for (notice, users) in texts {
        let (rule, users) = ("=".repeat(80), Vec::from_iter(users).join("\n"));
        let _ = write!(notices, "\n\n{rule}\n{users}\n{rule}\n\n{notice}");
    }
    Ok(notices + "\n")
}

fn is_notice(file: &str) -> bool {
    let name = file.rsplit('/').next().unwrap_or(file).to_uppercase();
    let starts = ["LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE"];
    starts.iter().any(|start| name.starts_with(start)) && !name.ends_with(".RS")
}
