//! The target `match_files`: a file is read, shown, exported and simulated again.

use std::hint::black_box;

use lz4_flex::block::{compress_prepend_size, decompress_size_prepended};
use tickwire_board::record::Record;
use tickwire_proto::stream::encode;
use tickwire_sim::log::{Block, Header, Reader, Replay, TrackPlayer, stepped_ticks};
use tickwire_sim::{Game, Tick, World};
use tickwire_web_replay::RecordedMatch;
use xxhash_rust::xxh3::xxh3_64;

use crate::games::GAMES;
use crate::pieces;
use crate::recordings::RECORDINGS;
use crate::specimen::Specimen;

/// The first byte of an input whose rest is the file itself. Any other is a list of blocks, which are given
/// their lengths and checksums.
const RAW: u8 = 0;
const START: &[u8] = b"\x89TWM\r\n\x1a\n\x02\0\0\0";
const KEYFRAME: u8 = 1;
/// A piece that becomes a keyframe block once its state is compressed.
const STATE: u8 = 0x81;
/// The most stepping that a file may ask for with each of its bytes.
const TICKS_PER_BYTE: usize = 20;
/// More would only make each run slow.
const MAX_STEPS: usize = 300;

fn forge(blocks: &[u8]) -> Vec<u8> {
    let mut file = START.to_vec();
    for (kind, bytes) in pieces::split(blocks) {
        let (kind, payload) = match postcard::take_from_bytes::<Tick>(bytes) {
            Ok((tick, state)) if kind == STATE => {
                (KEYFRAME, [encode(&tick), compress_prepend_size(state)].concat())
            }
            _ => (kind, bytes.to_vec()),
        };
        let head = [&[kind], &(payload.len() as u32).to_le_bytes()[..]].concat();
        for (part, check) in [(head, 2), (payload, 4)] {
            file.extend(&part);
            file.extend(&xxh3_64(&part).to_le_bytes()[..check]);
        }
    }
    file
}

fn unwrap(file: &[u8]) -> Vec<(u8, Vec<u8>)> {
    let (mut rest, mut blocks) = (&file[START.len()..], Vec::new());
    while let [kind, a, b, c, d, _, _, after @ ..] = rest {
        let (payload, after) = after.split_at(u32::from_le_bytes([*a, *b, *c, *d]) as usize);
        blocks.push(match postcard::take_from_bytes::<Tick>(payload) {
            Ok((tick, packed)) if *kind == KEYFRAME => {
                (STATE, [encode(&tick), decompress_size_prepended(packed).expect("it is LZ4")].concat())
            }
            _ => (*kind, payload.to_vec()),
        });
        rest = &after[4..];
    }
    blocks
}

pub fn seeds() -> Vec<Vec<u8>> {
    let seeds = |file: &[u8]| [[&[RAW], file].concat(), pieces::join(1, unwrap(file))];
    RECORDINGS.iter().flat_map(|recording| seeds(&recording.file)).collect()
}

pub fn run(input: &[u8]) -> Option<()> {
    let (&case, rest) = input.split_first()?;
    let file = if case == RAW { rest.to_vec() } else { forge(rest) };
    let mut reader = Reader::open(&file[..]).ok()?;
    let blocks: Vec<_> = std::iter::from_fn(|| reader.next_block().ok()?).collect();
    let header = reader.header();
    show(&file).and(export(header, &blocks)).and(simulate(header, &blocks, file.len()))
}

fn show(file: &[u8]) -> Option<()> {
    let mut recording = RecordedMatch::open(file).ok()?;
    let about: serde_json::Value = serde_json::from_str(&recording.about()).expect("it is JSON");
    let [first, last] = ["firstTick", "lastTick"].map(|name| about[name].as_f64().expect("a tick"));
    for time in [first, (first + last) / 2.0 + 0.3, last, first - 1.0] {
        black_box(recording.entities(time));
        black_box(recording.roster(recording.roster_version(time)));
        black_box(recording.view(recording.view_version(time)));
    }
    Some(())
}

fn export(header: &Header, blocks: &[Block]) -> Option<()> {
    let mut track = blocks.iter().filter_map(|block| match block {
        Block::Track(tick, bytes) => Some((*tick, bytes)),
        _ => None,
    });
    if header.turn_based {
        let view = serde_json::from_slice(track.next_back()?.1).ok()?;
        black_box(
            Record::from_view(&header.game, &header.config, &view, &["ada"]).map(|record| record.write()),
        )
        .ok();
        return Some(());
    }
    let mut player = TrackPlayer::new(&header.schema);
    for (tick, bytes) in track {
        black_box(serde_json::to_string(player.play(tick, bytes).ok()?).expect("entities are JSON"));
    }
    Some(())
}

fn simulate(header: &Header, blocks: &[Block], file_len: usize) -> Option<()> {
    let rules = header.rules(&GAMES).ok()?;
    let first = blocks
        .iter()
        .find_map(|block| if let Block::Keyframe(_, bytes) = block { Some(bytes) } else { None })?;
    let is_real = *first == World::new(&rules, header.seed).keyframe();
    // A game may loop on a forged state, which only the watchdog of `replay verify` can end. This one has no loop.
    if !is_real && header.game != Specimen::NAME {
        return World::load(&rules, first).ok().and(None);
    }
    let (mut replay, mut steps) = (Replay::new(&rules), 0);
    for block in blocks {
        if let Block::Frames(span) = block {
            steps += stepped_ticks(&rules, span).count();
            assert!(steps <= TICKS_PER_BYTE * file_len, "{file_len} bytes ask for {steps} steps");
        }
        (steps <= MAX_STEPS).then_some(())?;
        replay.play(block, |_, _| ()).ok()?;
    }
    (replay.checksums_checked() > 0).then_some(())
}
