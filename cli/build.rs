//! Compresses the built page into the list of files that `main.rs` includes. With no page the list is empty.

use std::error::Error;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use flate2::Compression;
use flate2::write::GzEncoder;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=TICKWIRE_PAGE");
    if is_packaged() {
        println!("cargo::rustc-env=TICKWIRE_PACKAGED=1");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo set no OUT_DIR")?);
    let mut list = String::from("&[");
    for (index, (name, file)) in page()?.into_iter().enumerate() {
        let mut packed = GzEncoder::new(Vec::new(), Compression::best());
        packed.write_all(&fs::read(&file).map_err(|error| format!("{}: {error}", file.display()))?)?;
        fs::write(out.join(format!("{index}.gz")), packed.finish()?)?;
        write!(list, r#"({name:?}, include_bytes!(concat!(env!("OUT_DIR"), "/{index}.gz"))),"#)?;
    }
    Ok(fs::write(out.join("page.rs"), list + "]")?)
}

/// `cargo package` leaves this file, and a copy of the page.
fn is_packaged() -> bool {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("Cargo.toml.orig").exists()
}

/// The page's files, each under the path that it is served at.
fn page() -> Result<Vec<(String, PathBuf)>, String> {
    // Only the binary has the page, and it needs the games.
    if env::var_os("CARGO_FEATURE_GAMES").is_none() {
        return Ok(Vec::new());
    }
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let is_packaged = is_packaged();
    let root = if is_packaged { package.to_owned() } else { package.with_file_name("") };
    let usual = if is_packaged { "page" } else { "web/dist" };
    let named = env::var_os("TICKWIRE_PAGE").filter(|folder| !folder.is_empty());
    let folder = root.join(named.as_deref().unwrap_or(usual.as_ref()));
    if named.is_some() && !folder.join("index.html").is_file() {
        return Err(format!("TICKWIRE_PAGE names {}, which has no index.html", folder.display()));
    }
    let mut files = Vec::new();
    // Watching a path that is not there would run this at every build, so git keeps the empty folder.
    if folder.is_dir() {
        println!("cargo::rerun-if-changed={}", folder.display());
        collect(&folder, "", &mut files).map_err(|error| format!("{}: {error}", folder.display()))?;
    }
    files.sort();
    Ok(files)
}

fn collect(folder: &Path, prefix: &str, files: &mut Vec<(String, PathBuf)>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') {
            continue;
        }
        if entry.path().is_dir() {
            collect(&entry.path(), &format!("{prefix}{name}/"), files)?;
        } else {
            files.push((format!("{prefix}{name}"), entry.path()));
        }
    }
    Ok(())
}
