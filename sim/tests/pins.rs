//! Every crate that can change a simulation's result has an exact version, so that `cargo update` in a
//! game's project cannot change its checksums.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

/// What Rapier is built from but computes no result with: containers with a documented order, macros and
/// traits, and number types that it does not use.
const NO_ARITHMETIC: &str = "allocator-api2 arrayvec bitflags bytemuck byteorder downcast-rs either equivalent \
    foldhash hash32 hashbrown heapless indexmap log num-complex num-integer num-rational ordered-float profiling \
    rawpointer serde serde_arrays serde_core slab smallvec stable_deref_trait static_assertions thiserror typenum";

fn cargo(arguments: &str) -> String {
    let mut command = Command::new(env!("CARGO"));
    command
        .args(arguments.split(' '))
        .arg("--frozen")
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The version requirement of each of this crate's dependencies.
fn requirements() -> BTreeMap<String, String> {
    let metadata: serde_json::Value =
        serde_json::from_str(&cargo("metadata --format-version 1 --no-deps")).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    let sim = packages.iter().find(|package| package["name"] == env!("CARGO_PKG_NAME")).unwrap();
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let dependencies = sim["dependencies"].as_array().unwrap().iter();
    dependencies
        .filter(|dependency| dependency["kind"].is_null())
        .map(|dependency| (text(&dependency["name"]), text(&dependency["req"])))
        .collect()
}

#[test]
fn every_crate_that_rapier_computes_with_is_pinned_to_its_locked_version() {
    let tree = cargo(
        "tree --package rapier2d --package rapier3d --edges normal,no-proc-macro --prefix none --color never",
    );
    let locked: BTreeSet<_> = tree
        .lines()
        .filter_map(|line| line.split_once(" v"))
        .map(|(name, rest)| (name, rest.trim_end_matches(" (*)")))
        .filter(|(name, _)| !NO_ARITHMETIC.split_whitespace().any(|harmless| harmless == *name))
        .collect();
    for parry in ["parry2d", "parry3d"] {
        assert!(locked.iter().any(|(name, _)| *name == parry), "{tree}");
    }

    let requirements = requirements();
    let loose: Vec<_> = locked
        .iter()
        .filter(|(name, version)| requirements.get(*name) != Some(&format!("={version}")))
        .collect();
    assert!(loose.is_empty(), "pin these in sim/Cargo.toml, or list them in NO_ARITHMETIC: {loose:?}");
}

#[test]
fn a_game_compiles_only_the_rapier_of_its_own_dimension() {
    for (game, own, other) in [("air-hockey", "rapier2d", "rapier3d"), ("walker", "rapier3d", "rapier2d")] {
        let tree = cargo(&format!("tree --package {game} --edges normal --prefix none"));
        assert!(tree.contains(own) && !tree.contains(other), "{game}: {tree}");
    }
}
