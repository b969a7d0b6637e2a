//! What a release has for engines: the header, the native libraries, and the NuGet and Unity packages.

use std::collections::BTreeSet;
use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::crates::{LICENCES, VERSION};
use crate::header::HEADER;
use crate::process::{finish, target_folder, workspace};
use crate::{files, setup};

const CSHARP: &str = "engines/csharp/Tickwire";
const UNITY: &str = "engines/unity";

/// These keep .NET's tools off the network, and leave no server of theirs running.
pub const DOTNET_ENV: [(&str, &str); 7] = [
    ("DOTNET_CLI_TELEMETRY_OPTOUT", "1"),
    ("DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE", "1"),
    ("DOTNET_GENERATE_ASPNET_CERTIFICATE", "false"),
    ("DOTNET_NOLOGO", "1"),
    ("MSBUILDDISABLENODEREUSE", "1"),
    ("NuGetAudit", "false"),
    ("UseSharedCompilation", "false"),
];

pub fn dotnet(args: &str) -> Result<Command, String> {
    let mut command = Command::new(setup::dotnet()?);
    command.args(args.split(' ')).envs(DOTNET_ENV).current_dir(workspace());
    Ok(command)
}

fn shared_library() -> String {
    format!("{DLL_PREFIX}tickwire_native{DLL_SUFFIX}")
}

pub fn is_built_in(built: &Path) -> bool {
    built.join(shared_library()).exists()
}

/// Writes all of it into `folder`, with the libraries that cargo has left in `built`.
pub fn pack(built: &Path, folder: &Path) -> Result<(), String> {
    files::copy(&workspace().join(HEADER), &folder.join("include/tickwire.h"))?;
    let config = "TickwireConfig.cmake";
    files::copy(
        &workspace().join("engines/c").join(config),
        &folder.join("lib/cmake/Tickwire").join(config),
    )?;
    let shared = shared_library();
    let libraries: &[&str] = match OS {
        "windows" => &[&shared, "tickwire_native.dll.lib", "tickwire_native.lib"],
        _ => &[&shared, "libtickwire_native.a"],
    };
    for library in libraries {
        files::copy(&built.join(library), &folder.join("lib").join(library))?;
    }
    pack_for_nuget(&built.join(shared), folder)?;
    pack_for_unity(folder)
}

fn pack_for_nuget(library: &Path, folder: &Path) -> Result<(), String> {
    let system = match OS {
        "windows" => "win",
        "macos" => "osx",
        other => other,
    };
    let processor = if ARCH == "aarch64" { "arm64" } else { "x64" };
    let mut pack = dotnet(&format!("pack {CSHARP} --verbosity quiet -p:Version={VERSION}"))?;
    pack.arg(format!("-p:NativeRuntime={system}-{processor}")).env("NativeLibrary", library);
    // It needs no package, so any folder does as its feed.
    pack.arg("--source").arg(folder).arg("--output").arg(folder);
    finish(pack.arg("--artifacts-path").arg(target_folder()?.join("dotnet")))
}

/// It has the C# source, which Unity compiles for each platform, and no native library: a game brings its own.
fn pack_for_unity(folder: &Path) -> Result<(), String> {
    let staging = target_folder()?.join("unity");
    let package = staging.join("package");
    files::empty(&staging)?;
    for file in files::below(&workspace().join(UNITY))? {
        files::copy(&workspace().join(UNITY).join(&file), &package.join(file))?;
    }
    for file in files::below(&workspace().join(CSHARP))? {
        // An editor may have left build folders there.
        if file.ends_with(".cs") && !file.contains('/') {
            files::copy(&workspace().join(CSHARP).join(&file), &package.join("Runtime").join(file))?;
        }
    }
    for licence in LICENCES {
        files::copy(&workspace().join(licence), &package.join(licence))?;
    }
    write_meta_files(&package)?;

    let manifest: Value = serde_json::from_str(&files::read(&package.join("package.json"))?)
        .map_err(|error| format!("{UNITY}/package.json: {error}"))?;
    if manifest["version"] != VERSION {
        return Err(format!("{UNITY}/package.json has the version {}, not {VERSION}", manifest["version"]));
    }
    let archive = folder.join(format!("{}-{VERSION}.tgz", crate::crates::text(&manifest["name"])));
    finish(Command::new("tar").arg("-czf").arg(archive).arg("-C").arg(staging).arg("package"))
}

/// Unity cannot write into a package, and ignores whatever in it has no `.meta` file.
fn write_meta_files(package: &Path) -> Result<(), String> {
    let assets = files::below(package)?;
    let folders: BTreeSet<_> = assets.iter().filter_map(|file| Some(file.rsplit_once('/')?.0)).collect();
    for asset in assets.iter().map(String::as_str).chain(folders.iter().copied()) {
        let mut meta = format!("fileFormatVersion: 2\nguid: {:032x}\n", guid(asset));
        if folders.contains(asset) {
            meta += "folderAsset: yes\n";
        }
        files::write(&package.join(format!("{asset}.meta")), &meta)?;
    }
    Ok(())
}

/// Users' scenes name the component by this, so it must never change. It is the 128-bit FNV-1a of the path.
fn guid(asset: &str) -> u128 {
    const OFFSET_BASIS: u128 = 0x6c62272e07bb014262b821756295c58d;
    const PRIME: u128 = 0x0000000001000000000000000000013b;
    let path = format!("tickwire/{asset}");
    path.bytes().fold(OFFSET_BASIS, |hash, byte| (hash ^ u128::from(byte)).wrapping_mul(PRIME))
}

#[test]
fn the_components_guid_is_the_released_one() {
    assert_eq!(guid("Runtime/TickwireRoom.cs"), 0xb7be421b5cc501bc6e0ed96055736f3c);
}
