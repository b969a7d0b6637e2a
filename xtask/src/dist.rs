//! `cargo xtask dist`: one archive with all that a release needs, and its checksum.

use std::env::consts::EXE_SUFFIX;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use crate::crates::{LICENCES, VERSION};
use crate::process::{build_release, finish, output, target_folder, works, workspace};
use crate::toolchain::host;
use crate::{files, licences, sdk, setup, tuned, web};

pub const NOTICES: &str = "THIRD-PARTY-NOTICES.txt";

pub fn dist() -> Result<PathBuf, String> {
    setup::c_compiler()?;
    web::build(&web::tools()?, None)?;
    build_release("--lib")?;
    pack(&tuned::build()?)
}

/// Writes the archive around `binary`, with the npm package as it was last built, and the native libraries that lie
/// beside it.
pub fn pack(binary: &Path) -> Result<PathBuf, String> {
    if !workspace().join("web/package/dist/index.js").exists() {
        return Err("the npm package is not built; run `cargo xtask web`".to_owned());
    }
    let (dist, name) = (target_folder()?.join("dist"), format!("tickwire-{VERSION}-{}", host()?));
    let folder = dist.join(&name);
    files::empty(&folder)?;
    files::copy(binary, &folder.join(format!("tickwire{EXE_SUFFIX}")))?;
    let mut texts: Vec<_> =
        LICENCES.into_iter().chain(["README.md", "CHANGELOG.md"]).map(str::to_owned).collect();
    for part in ["docs", "deploy"] {
        texts.extend(files::below(&workspace().join(part))?.iter().map(|file| format!("{part}/{file}")));
    }
    let examples = output(Command::new("git").args(["ls-files", "examples"]).current_dir(workspace()))?;
    texts.extend(examples.lines().map(str::to_owned));
    texts.iter().try_for_each(|file| files::copy(&workspace().join(file), &folder.join(file)))?;
    files::write(&folder.join(NOTICES), &licences::notices()?)?;
    finish(web::npm("pack --silent --workspace package --pack-destination").arg(&folder))?;
    let libraries = path::absolute(binary).map_err(|error| error.to_string())?.with_file_name("");
    if sdk::is_built_in(&libraries) {
        sdk::pack(&libraries, &folder)?;
    } else {
        eprintln!(
            "note: {} has no native libraries, so the archive has nothing for engines",
            libraries.display()
        );
    }

    let archive = dist.join(format!("{name}.tar.gz"));
    finish(Command::new("tar").arg("-czf").arg(&archive).arg("-C").arg(&dist).arg(&name))?;
    files::write(&checksum_file(&archive), &checksum(&archive)?)?;
    println!("{}", archive.display());
    Ok(archive)
}

pub fn checksum_file(archive: &Path) -> PathBuf {
    archive.with_added_extension("sha256")
}

/// The line that `sha256sum --check` takes, beside the archive.
pub fn checksum(archive: &Path) -> Result<String, String> {
    let mut command = Command::new("sha256sum");
    if !works(Command::new("sha256sum").arg("--version")) {
        command = Command::new("shasum");
        command.args(["-a", "256"]);
    }
    Ok(output(command.current_dir(archive.with_file_name("")).args(archive.file_name()))? + "\n")
}
