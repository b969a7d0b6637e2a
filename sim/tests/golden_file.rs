//! The match file against recorded bytes, in both directions. A failure here needs a new format version.

use tickwire_proto::frame::{Entry, Frame, Span};
use tickwire_proto::input::InputSchema;
use tickwire_proto::{Field, Kind, Schema, Seat, Tick, TickRate};
use tickwire_sim::log::{Block, Ending, Header, Reader, Tail, TrackPlayer, ViewRecorder, Writer};
use tickwire_sim::{MatchResult, Seed};

const MAGIC: &str = "8954574d0d0a1a0a";
const HEADER: &str = "00520000000527\
    0464656d6f03027b7d000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f\
    3c020103646f7401036c697403000001000001000000000000010000a0400000000364656eac020402\
    ad1c3538";
/// A spawn of the dot 7, lit.
const TRACK: [u8; 3] = [0xe0, 0x03, 0x19];

fn header() -> Header {
    let dot = Kind::new("dot").group([Field::flag("lit")]);
    Header {
        game: "demo".into(),
        rules_version: 3,
        config: "{}".into(),
        seed: Seed(std::array::from_fn(|at| at as u8)),
        schema: Schema::new(TickRate(60), 2, vec![dot], InputSchema::default()).unwrap(),
        turn_based: false,
        room: "den".into(),
        room_id: 300,
        match_number: 4,
        part: 2,
    }
}

fn blocks() -> [(Block, &'static str); 8] {
    let span = Span {
        after: Tick(900),
        through: Tick(910),
        frames: vec![Frame { tick: Tick(903), entries: vec![Entry::Leave(Seat(1))] }],
        checksums: vec![(Tick(910), 0x0123_4567_89ab_cdef)],
    };
    let result = MatchResult { winners: vec![Seat(1)], reason: "mate".into() };
    [
        (Block::Keyframe(Tick(900), vec![1, 0, 0, 0, 0x10, 7]), "0108000000325f8407010000001007f4645a76"),
        (Block::Frames(span), "020e000000624f8e074acf8a7a6f5e4d3c2b1a09003f804ab7"),
        (Block::Track(Tick(910), TRACK.into()), "0305000000c0f38e07e00319173b22d9"),
        (Block::End(Ending::Result(result)), "04080000008f7e000101046d6174653d3306ad"),
        (Block::End(Ending::Abandoned), "04010000001f1501ebce86eb"),
        (Block::End(Ending::Continued), "04010000001f1502ffdf939e"),
        (Block::End(Ending::Shutdown), "04010000001f1503edef6d15"),
        (Block::End(Ending::Fault("oops".into())), "04060000007c2604046f6f7073eb84c7be"),
    ]
}

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

/// A real-time file of this format version, with one block after its header.
fn file(version: u32, block: &str) -> Vec<u8> {
    [bytes(MAGIC), version.to_le_bytes().into(), bytes(HEADER), bytes(block)].concat()
}

#[test]
fn every_block_has_its_recorded_bytes() {
    for (block, hex) in blocks() {
        let mut written = Vec::new();
        Writer::begin(&header(), &mut written).block(&block, &mut written);
        assert_eq!(written, file(2, hex), "{block:?}");

        for version in [1, 2] {
            let recorded = file(version, hex);
            let mut reader = Reader::open(&recorded[..]).unwrap();
            assert_eq!((reader.format_version(), reader.header()), (version, &header()));
            assert_eq!(reader.next_block().unwrap().as_ref(), Some(&block));
            assert_eq!(reader.next_block().unwrap(), None);
            assert_eq!(reader.tail() == Tail::Whole, matches!(block, Block::End(_)), "{block:?}");
        }
    }
}

#[test]
fn a_view_and_a_delta_have_their_recorded_bytes() {
    let views = [
        (Tick(5), r#"{"moves":["a1"],"ply":1,"turn":1,"waiting_for":0}"#),
        (Tick(9), r#"{"moves":["a1","b2"],"ply":2,"turn":0,"waiting_for":0}"#),
    ];
    let whole = "0332000000d612057b226d6f766573223a5b226131225d2c22706c79223a312c\
        227475726e223a312c2277616974696e675f666f72223a307df907f4dc";
    let delta = "051300000070150900000e042c2262320d09013217080130201158c3833d";

    let mut written = Vec::new();
    let writer = Writer::begin(&Header { turn_based: true, ..header() }, &mut written);
    let recorded = [written.clone(), bytes(whole), bytes(delta)].concat();
    let mut recorder = ViewRecorder::default();
    let mut reader = Reader::open(&recorded[..]).unwrap();
    for (tick, view) in views {
        writer.block(&recorder.block(tick, view).unwrap(), &mut written);
        assert_eq!(reader.next_block().unwrap(), Some(Block::Track(tick, view.into())));
    }
    assert_eq!(written, recorded);
}

#[test]
fn a_track_is_a_snapshot_without_a_header() {
    let mut player = TrackPlayer::new(&header().schema);
    let seen = serde_json::json!(player.play(Tick(910), &TRACK).unwrap());
    assert_eq!(seen, serde_json::json!([{"id": 7, "kind": "dot", "lit": true}]));
}

/// No `match` out here can be exhaustive over blocks or endings, so the next number of each is tried.
#[test]
fn the_recorded_blocks_are_all_that_there_are() {
    for (version, next_type, block) in
        [(1, 5, "0501000000130300dbec4e07"), (2, 6, "06010000002aa700dbec4e07")]
    {
        let error = Reader::open(&file(version, block)[..]).unwrap().next_block().unwrap_err();
        assert!(error.to_string().contains(&format!("unknown type {next_type}")), "{error}");
    }
    let is_ending = |number| postcard::take_from_bytes::<Ending>(&[number, 0, 0, 0, 0, 0, 0, 0]).is_ok();
    assert_eq!([4, 5].map(is_ending), [true, false]);
}
