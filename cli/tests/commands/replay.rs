//! Match files: written by a server, read back by `replay`, and damaged in every way.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tickwire_proto::{Schema, TickRate};
use tickwire_sim::log::{Block, Ending, FORMAT_VERSION, FileError, Reader, Tail, Writer};
use tickwire_sim::{MatchResult, Seat};

use crate::process::{Exit, Process, Server, serve, tickwire};

fn fixture(version: u32, game: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/v{version}-{game}.twm"))
}

fn replay(args: &str, file: &Path) -> Exit {
    Process::run(tickwire(&format!("replay {args}")).arg(file))
}

fn replay_bytes(args: &str, bytes: &[u8]) -> Exit {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("match.twm"), bytes).unwrap();
    replay(args, &folder.path().join("match.twm"))
}

fn recorded(args: &str) -> (Vec<u8>, Value) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("match.twm");
    let run = Process::run(tickwire(&format!("determinism --json {args} --record")).arg(&file));
    (fs::read(file).unwrap(), run.last_json())
}

fn blocks(bytes: &[u8]) -> Result<(Vec<Block>, Tail), FileError> {
    let mut reader = Reader::open(bytes)?;
    let blocks = std::iter::from_fn(|| reader.next_block().transpose()).collect::<Result<_, _>>()?;
    Ok((blocks, reader.tail()))
}

/// The fixtures are never recorded again: a later release must open them as they are.
#[test]
fn a_file_of_every_format_version_opens_whole() {
    for (version, game, kind) in
        (1..=FORMAT_VERSION).flat_map(|version| [(version, "drones", "drone"), (version, "fruit", "fruit")])
    {
        let info = replay("info --json", &fixture(version, game)).last_json();
        let expected = json!({"format_version": version, "game": game, "ticks": 240, "checksums": 240, "cut_short": false});
        expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&info[key], value, "{key}"));
        let last = replay("export", &fixture(version, game)).last_json();
        assert!(
            last["tick"].as_u64() > Some(220)
                && last["entities"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .any(|entity| entity["kind"] == kind && entity["x"].is_number())
        );
        // If this fails because a game's rules changed, raise its rules version and expect that refusal here.
        let verified = replay("verify --json", &fixture(version, game));
        if game == "drones" {
            verified.assert_one_line(1, "version 1 of the rules of drones and this build has version 2");
        } else {
            assert_eq!(verified.last_json()["checksums_checked"], 240);
        }
    }
}

/// Both fixtures are of the same game. Version 1 has whole views, and version 2 their deltas.
#[test]
fn a_turn_based_file_of_every_format_version_verifies_and_exports_the_same() {
    let exports = [1, 2].map(|version| {
        let file = fixture(version, "go");
        assert_eq!(replay("info --json", &file).last_json()["format_version"], version);
        assert_eq!(replay("verify --json", &file).last_json()["checksums_checked"], 40);
        (replay("export", &file).last_json(), replay("export --format sgf", &file).stdout)
    });
    let (last_line, record) = &exports[0];
    assert!(last_line["view"]["ply"].as_u64() > Some(30), "{last_line}");
    assert!(format!("{record:?}").contains(";W["), "{record:?}");
    assert_eq!(exports[0], exports[1]);
}

#[test]
fn another_process_verifies_a_recorded_run_to_the_same_checksum() {
    let (file, run) = recorded("--game fruit --ticks 2000");
    let verified = replay_bytes("verify --json", &file).last_json();
    assert_eq!((&verified["ticks"], &verified["checksum"]), (&json!(2000), &run["checksum"]));
}

#[test]
fn a_file_cut_anywhere_opens_up_to_its_last_whole_block() {
    let file = fs::read(fixture(1, "fruit")).unwrap();
    let (whole, _) = blocks(&file).unwrap();
    for len in (1..file.len()).step_by(7) {
        match blocks(&file[..len]) {
            Ok((read, tail @ Tail::Torn { whole_bytes })) => {
                assert_eq!(read, whole[..read.len()]);
                assert_eq!(blocks(&file[..whole_bytes as usize]).unwrap(), (read, tail));
            }
            Ok((_, Tail::Whole)) => panic!("{len} bytes pass for the whole file"),
            Err(error) => assert!(matches!(error, FileError::NoHeader) && len < 2000, "{len}: {error}"),
        }
    }
    let torn = [&file[..file.len() * 3 / 4], &[0; 5000]].concat();
    for bytes in [&torn[..torn.len() - 5000], &torn] {
        let summary = replay_bytes("verify --json", bytes).last_json();
        assert!(
            summary["cut_short"] == true && (100..240).contains(&summary["ticks"].as_u64().unwrap()),
            "{summary}"
        );
    }
}

#[test]
fn no_flipped_bit_goes_unnoticed() {
    let mut file = fs::read(fixture(1, "fruit")).unwrap();
    for at in (0..file.len()).step_by(5) {
        file[at] ^= 1 << (at % 8);
        assert!(blocks(&file).is_err(), "byte {at}");
        file[at] ^= 1 << (at % 8);
    }
}

#[test]
fn a_corrupt_foreign_newer_or_missing_file_gets_its_cause() {
    let file = fs::read(fixture(1, "drones")).unwrap();
    let changed = |at: usize| [&file[..at], &[file[at] ^ 2], &file[at + 1..]].concat();
    replay_bytes("info", &changed(file.len() / 2)).assert_one_line(1, "is corrupt");
    replay_bytes("info", &changed(8))
        .assert_one_line(1, "format version 3, and this build reads up to version 2");
    replay_bytes("verify", b"PK\x03\x04 an archive").assert_one_line(1, "not a Tickwire match file");
    replay_bytes("export", b"").assert_one_line(1, "not a Tickwire match file");
    replay("info", Path::new("absent.twm")).assert_one_line(1, "absent.twm");
}

#[test]
fn a_changed_result_or_frame_fails_and_other_rules_still_export() {
    let (file, _) = recorded("--game fruit --ticks 300");
    let (mut header, (mut all, _)) =
        (Reader::open(&file[..]).unwrap().header().clone(), blocks(&file).unwrap());
    let rewritten = |header: &_, all: &[Block]| {
        let mut bytes = Vec::new();
        let writer = Writer::begin(header, &mut bytes);
        all.iter().for_each(|block| writer.block(block, &mut bytes));
        bytes
    };
    let won = Block::End(Ending::Result(MatchResult { winners: vec![Seat(0)], reason: "forged".to_owned() }));
    replay_bytes("verify", &rewritten(&header, &[&all[..all.len() - 1], &[won]].concat()))
        .assert_one_line(1, "the recorded result is not the one");
    let last_frame = all
        .iter_mut()
        .rev()
        .find_map(|block| if let Block::Frames(span) = block { span.frames.pop() } else { None });
    replay_bytes("verify", &rewritten(&header, &all))
        .assert_one_line(1, &format!("tick {} replays with checksum", last_frame.unwrap().tick));
    header.rules_version = 99;
    replay_bytes("verify", &rewritten(&header, &all))
        .assert_one_line(1, "version 99 of the rules of fruit and this build has version 2");
    assert!(replay_bytes("export", &rewritten(&header, &all)).last_json()["entities"].is_array());
}

#[test]
fn a_file_verifies_after_its_games_kinds_change_but_not_its_tick_rate_or_seats() {
    let (file, _) = recorded("--game fruit --ticks 300");
    let (header, (all, _)) = (Reader::open(&file[..]).unwrap().header().clone(), blocks(&file).unwrap());
    let verify_with = |tick_rate, seats| {
        let mut header = header.clone();
        header.schema = Schema::new(tick_rate, seats, Vec::new(), header.schema.input().clone()).unwrap();
        let mut bytes = Vec::new();
        let writer = Writer::begin(&header, &mut bytes);
        all.iter().for_each(|block| writer.block(block, &mut bytes));
        replay_bytes("verify --json", &bytes)
    };
    let (tick_rate, seats) = (header.schema.tick_rate(), header.schema.seats());
    let checksum = &replay_bytes("verify --json", &file).last_json()["checksum"];
    assert!(checksum.is_string());
    assert_eq!(&verify_with(tick_rate, seats).last_json()["checksum"], checksum);
    verify_with(TickRate(30), seats).assert_one_line(1, "another tick rate than this build of fruit");
    verify_with(tick_rate, seats + 1).assert_one_line(1, "another number of seats than this build of fruit");
}

#[test]
fn a_forged_state_that_hangs_its_game_is_given_up() {
    let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fuzz/regressions/match_files");
    std::thread::scope(|scope| {
        for name in ["arena-with-no-free-place", "tree-of-bodies-with-a-cycle"] {
            // The first byte is the fuzz target's own.
            let file = fs::read(kept.join(name)).unwrap().split_off(1);
            scope.spawn(move || {
                replay_bytes("verify", &file).assert_one_line(1, "its keyframe may be forged")
            });
        }
    });
}

fn match_files(data: &Path, game: &str) -> Vec<PathBuf> {
    let mut files: Vec<_> =
        fs::read_dir(data.join("matches").join(game)).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

#[test]
fn an_endless_room_rolls_over_into_parts_that_each_verify_and_old_files_are_pruned() {
    let data = tempfile::tempdir().unwrap();
    let (config, old) = (data.path().join("tickwire.toml"), data.path().join("matches/old"));
    fs::write(&config, "[recording]\npart_seconds = 0.5\nmax_megabytes = 1\n").unwrap();
    fs::create_dir_all(&old).unwrap();
    for (age, name) in [(4, "a.desync.twm"), (3, "b.twm"), (2, "c.twm"), (1, "d.twm")] {
        let file = fs::File::create(old.join(name)).unwrap();
        file.set_len(300_000).unwrap();
        file.set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(age * 1000)).unwrap();
    }
    let mut server = Server::from(serve(data.path()).arg("--config").arg(&config).args(["--bots", "3"]));
    let mut client = server.client("--game drones --name a --room ../../../escape");
    client.find("state", |state| (state["tick"].as_u64() > Some(100)).then_some(()));
    let exit = server.process.terminate();
    assert!(exit.stderr.contains("pruned the oldest match files"), "{}", exit.stderr);
    assert_eq!(
        match_files(data.path(), "old"),
        ["a.desync.twm", "c.twm", "d.twm"].map(|name| old.join(name))
    );

    let mut parts: Vec<_> = match_files(data.path(), "drones")
        .iter()
        .map(|file| (replay("info --json", file).last_json(), replay("verify --json", file).last_json()))
        .collect();
    parts.sort_by_key(|(info, _)| info["part"].as_u64());
    let (last, full) = parts.split_last().unwrap();
    assert!(full.len() >= 3 && last.0["ending"] == "shutdown" && last.0["room"] == "../../../escape");
    assert_eq!(last.0["joined"], full[0].0["joined"]);
    for ((info, verified), first_tick) in full.iter().zip((0..).step_by(30)) {
        assert_eq!(
            [&info["first_tick"], &info["ending"], &verified["ticks"], &verified["checksums_checked"]],
            [&json!(first_tick), &json!("continued"), &json!(30), &json!(1)]
        );
    }
}
