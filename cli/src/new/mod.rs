//! `tickwire new`: writes the crate of a small game, to start from.

mod name;
mod templates;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::Args;

use self::templates::Template;
use crate::exit::wrong_call;
use crate::output;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Args)]
pub struct NewFlags {
    /// The name of the folder, the crate, the binary and the game
    #[arg(value_parser = name::parse)]
    name: String,
    /// The kind of game
    #[arg(long, default_value = "2d")]
    template: Template,
    /// Depend on Tickwire at this git URL, in place of the source that this program was built from
    #[arg(long, value_name = "URL", value_parser = git_url)]
    git: Option<String>,
}

fn git_url(url: &str) -> Result<String, &'static str> {
    let is_url = url.split_once("://").is_some_and(|(scheme, rest)| !scheme.is_empty() && !rest.is_empty());
    if is_url { Ok(url.to_owned()) } else { Err("give a URL that begins with https://, ssh:// or file://") }
}

/// Where the new crate gets Tickwire from.
enum Source {
    Git(String),
    Checkout(PathBuf),
    Registry,
}

/// The checkout that this program was built from, if it is still there.
fn own_checkout() -> Option<PathBuf> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent()?;
    checkout.join("sim/Cargo.toml").is_file().then(|| checkout.to_owned())
}

impl Source {
    fn choose(git: Option<String>) -> Result<Self> {
        if let Some(url) = git {
            Ok(Self::Git(url))
        } else if option_env!("TICKWIRE_PACKAGED").is_some() {
            Ok(Self::Registry)
        } else {
            let why =
                "the source that this program was built from is not here; give Tickwire's URL with --git";
            own_checkout().map(Self::Checkout).ok_or_else(|| wrong_call(why))
        }
    }

    /// Replaces a manifest line's `@FOLDER@`, if it has one.
    fn fill_in(&self, line: &str) -> String {
        match line.split('@').collect::<Vec<_>>()[..] {
            [before, folder, after] => [before, &self.keys(folder), after].concat(),
            _ => line.to_owned(),
        }
    }

    /// A dependency's keys in `Cargo.toml`, for the crate in this folder of the checkout.
    fn keys(&self, folder: &str) -> String {
        let quoted = |text: &str| toml::Value::from(text).to_string();
        match self {
            Self::Git(url) => format!("git = {}, version = \"={VERSION}\"", quoted(url)),
            Self::Checkout(checkout) => {
                format!("path = {}", quoted(&checkout.join(folder).to_string_lossy()))
            }
            Self::Registry => format!("version = \"={VERSION}\""),
        }
    }
}

pub fn run(flags: NewFlags) -> Result<()> {
    let NewFlags { name, template, git } = flags;
    let source = Source::choose(git)?;
    let folder = Path::new(&name);
    let is_empty_folder = fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
    if folder.symlink_metadata().is_ok() && !is_empty_folder {
        return Err(wrong_call(format!("./{name} is in use; pick another name, or move it away")));
    }
    for (file, text) in template.files() {
        let mut text = text.replace("my-game", &name).replace("my_game", &name.replace('-', "_"));
        if file == "Cargo.toml" {
            text = text.lines().map(|line| source.fill_in(line) + "\n").collect();
        }
        write(&folder.join(file), text.as_bytes())?;
    }
    // Cargo keeps the versions in it that Tickwire was tested with, and drops the rest.
    if let Some(lock) = own_checkout().and_then(|checkout| fs::read(checkout.join("Cargo.lock")).ok()) {
        write(&folder.join("Cargo.lock"), &lock)?;
    }
    output::line(format!(
        "Wrote ./{name}. Its rules are in src/lib.rs. To play it:\n\n  cd {name}\n  tickwire dev"
    ))
}

fn write(file: &Path, bytes: &[u8]) -> Result<()> {
    let written = fs::create_dir_all(file.with_file_name("")).and_then(|()| fs::write(file, bytes));
    written.map_err(|error| anyhow!("cannot write {}: {error}", file.display()))
}
