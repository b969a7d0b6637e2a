//! The views of a turn-based file, which are stored as deltas and read whole.

use tickwire_proto::{Schema, Tick, TickRate};
use tickwire_sim::Seed;
use tickwire_sim::log::{Block, FileError, Header, Reader, ViewRecorder, Writer};

fn write(turn_based: bool, blocks: &[Block]) -> Vec<u8> {
    let header = Header {
        game: "demo".into(),
        rules_version: 1,
        config: "{}".into(),
        seed: Seed::default(),
        schema: Schema::new(TickRate(1000), 2, Vec::new(), Default::default()).unwrap(),
        turn_based,
        room: String::new(),
        room_id: 0,
        match_number: 1,
        part: 1,
    };
    let mut file = Vec::new();
    let writer = Writer::begin(&header, &mut file);
    for block in blocks {
        writer.block(block, &mut file);
    }
    file
}

fn read(file: &[u8]) -> Result<Vec<Block>, FileError> {
    let mut reader = Reader::open(file)?;
    std::iter::from_fn(|| reader.next_block().transpose()).collect()
}

fn long_view(number: u64) -> String {
    format!(r#"{{"number":{number},"padding":"{}"}}"#, "x".repeat(30_000))
}

#[test]
fn an_unchanged_view_has_no_block() {
    let mut recorder = ViewRecorder::default();
    assert_eq!(recorder.block(Tick(1), "null"), Some(Block::Track(Tick(1), b"null".into())));
    assert_eq!(recorder.block(Tick(2), "null"), None);
}

#[test]
fn a_long_view_that_hardly_changes_is_stored_whole_before_a_reader_would_refuse_it() {
    let mut recorder = ViewRecorder::default();
    let blocks: Vec<_> = (0..2000).filter_map(|tick| recorder.block(Tick(tick), &long_view(tick))).collect();
    assert_eq!(blocks.iter().filter(|block| matches!(block, Block::Track(..))).count(), 2);

    let file = write(true, &blocks);
    let mut reader = Reader::open(&file[..]).unwrap();
    for tick in 0..2000 {
        assert!(reader.next_block().unwrap() == Some(Block::Track(Tick(tick), long_view(tick).into())));
    }
}

#[test]
fn a_small_file_cannot_unpack_to_much() {
    let view = Block::Track(Tick(1), vec![b' '; 100]);
    let copy_100_bytes = [0, 0, 100];
    let copy_10_000_bytes = [0, 0, 0x90, 0x4e];
    let blocks = [
        view,
        Block::ViewDelta(Tick(2), copy_100_bytes.repeat(100)),
        Block::ViewDelta(Tick(3), copy_10_000_bytes.repeat(100)),
    ];
    assert_eq!(read(&write(true, &blocks[..2])).unwrap()[1], Block::Track(Tick(2), vec![b' '; 10_000]));
    let error = read(&write(true, &blocks)).unwrap_err().to_string();
    assert!(error.contains("is corrupt") && error.contains("unpacks to more than"), "{error}");
}

#[test]
fn a_delta_needs_a_view_before_it_and_a_turn_based_game() {
    let delta = [Block::ViewDelta(Tick(1), vec![0, 0, 9])];
    let reason = |turn_based| read(&write(turn_based, &delta)).unwrap_err().to_string();
    assert!(reason(true).contains("outside the last view"), "{}", reason(true));
    assert!(reason(false).contains("in a real-time game"), "{}", reason(false));
}
