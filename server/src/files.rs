//! Writing files so that they survive a crash, and so that other users cannot read them.
//!
//! What the server writes holds keys, seeds and hidden hands. Outside Unix, files take the access rules of their folder.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// The folder, inside `matches`, of one game's match files.
pub(crate) fn match_folder(matches: &Path, game: &str) -> PathBuf {
    matches.join(game.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-"))
}

/// Options for writing. A file that they create is its owner's alone.
pub(crate) fn private_file() -> OpenOptions {
    let mut options = File::options();
    options.write(true);
    #[cfg(unix)]
    options.mode(0o600);
    options
}

/// Makes a folder, and any above it, for its owner alone.
pub(crate) fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path)
}

/// Writes a file that only its owner may read. After any crash it is there whole, or as it was.
pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = path.with_added_extension("new");
    let mut file = private_file().create(true).truncate(true).open(&draft)?;
    let written = file.write_all(bytes).and_then(|()| file.sync_all());
    drop(file);
    if let Err(error) = written.and_then(|()| fs::rename(&draft, path)) {
        // On a full disk, half a draft would keep it full.
        let _ = fs::remove_file(&draft);
        return Err(error);
    }
    sync_name(path)
}

/// Makes a file's entry in its folder last. Only Unix needs that, and allows it.
pub(crate) fn sync_name(path: &Path) -> io::Result<()> {
    match path.parent() {
        Some(folder) if cfg!(unix) => File::open(folder)?.sync_all(),
        _ => Ok(()),
    }
}

#[cfg(unix)]
fn try_restrict(path: &Path) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    let mode = metadata.permissions().mode();
    // A link to a file leads to one that the operator manages, such as a mounted key.
    if mode & 0o077 == 0 || metadata.is_file() && path.is_symlink() {
        return Ok(());
    }
    fs::set_permissions(path, fs::Permissions::from_mode(mode & !0o077))
}

#[cfg(not(unix))]
fn try_restrict(_: &Path) -> io::Result<()> {
    Ok(())
}

fn try_restrict_all(path: &Path) -> io::Result<()> {
    try_restrict(path)?;
    for entry in fs::read_dir(path).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| !kind.is_symlink()) {
            ignore_missing(try_restrict_all(&entry.path()))?;
        }
    }
    Ok(())
}

fn ignore_missing(outcome: io::Result<()>) -> io::Result<()> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// A volume may belong to another user, or have no modes. The server can still run on it.
fn report(path: &Path, outcome: io::Result<()>) {
    if let Err(error) = ignore_missing(outcome) {
        tracing::warn!(?path, %error, "other users can read this, and that cannot be changed");
    }
}

/// Takes away all that the group and others may do with a file or a folder.
pub(crate) fn restrict(path: &Path) {
    report(path, try_restrict(path));
}

/// The same, with everything in it.
pub(crate) fn restrict_all(path: &Path) {
    report(path, try_restrict_all(path));
}
