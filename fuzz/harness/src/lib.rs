//! The fuzz targets as plain functions, which both libFuzzer and an ordinary test can run.

mod faults;
mod games;
mod keyframes;
mod levels;
mod match_files;
mod pieces;
mod recordings;
mod records;
mod script;
mod sessions;
mod specimen;
mod webtransport;

use std::fs;
use std::path::PathBuf;

/// Input packets into a server, and snapshots and frames into a client, in a running match.
pub const DATAGRAMS: Target =
    Target { name: "datagrams", body: sessions::datagrams, seeds: sessions::datagram_seeds };
/// A whole connection from its first byte, in either direction.
pub const STREAMS: Target =
    Target { name: "streams", body: sessions::streams, seeds: sessions::stream_seeds };
/// A browser's request, capsules and stream header.
pub const WEBTRANSPORT: Target =
    Target { name: "webtransport", body: webtransport::run, seeds: webtransport::seeds };
/// The saved state of every game.
pub const KEYFRAMES: Target = Target { name: "keyframes", body: keyframes::run, seeds: keyframes::seeds };
/// Match files, into all that reads them.
pub const MATCH_FILES: Target =
    Target { name: "match_files", body: match_files::run, seeds: match_files::seeds };
/// Records of Go and gomoku.
pub const SGF: Target = Target { name: "sgf", body: records::sgf, seeds: records::sgf_seeds };
/// Records of xiangqi.
pub const PGN: Target = Target { name: "pgn", body: records::pgn, seeds: records::pgn_seeds };
/// Collision meshes of 3D levels.
pub const GLTF: Target = Target { name: "gltf", body: levels::run, seeds: levels::seeds };
/// Every target.
pub const TARGETS: [Target; 8] = [DATAGRAMS, STREAMS, WEBTRANSPORT, KEYFRAMES, MATCH_FILES, SGF, PGN, GLTF];

/// One family of parsers, and valid inputs for it.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Its name for `cargo fuzz`.
    pub name: &'static str,
    body: fn(&[u8]) -> Option<()>,
    seeds: fn() -> Vec<Vec<u8>>,
}

impl Target {
    /// Returns whether the input was accepted whole. A fault panics, or aborts if it is one of memory.
    pub fn run(&self, input: &[u8]) -> bool {
        faults::watch(|| (self.body)(input)).is_some()
    }

    /// Valid inputs, made by the project's own writers.
    pub fn seeds(&self) -> Vec<Vec<u8>> {
        (self.seeds)()
    }

    /// This target's folder under `fuzz/corpus` or `fuzz/regressions`.
    pub fn folder(&self, parent: &str) -> PathBuf {
        [env!("CARGO_MANIFEST_DIR"), "..", parent, self.name].iter().collect()
    }

    /// Puts the seeds where `cargo fuzz run` looks for them.
    pub fn write_corpus(&self) {
        let folder = self.folder("corpus");
        fs::create_dir_all(&folder).expect("the corpus folder can be made");
        for (number, seed) in self.seeds().iter().enumerate() {
            fs::write(folder.join(format!("seed-{number}")), seed).expect("a seed can be written");
        }
    }
}
