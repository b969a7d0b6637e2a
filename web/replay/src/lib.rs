//! A match file as a spectator saw it, at any moment. It needs the file's schema, and none of the game's code.
//!
//! Internal: `tickwire-web` needs it, and nothing in it is promised.

mod error;
mod roster;
mod track;

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tickwire_proto::snapshot::Replica;
use tickwire_proto::{BitReader, Entities, Tick};
use tickwire_sim::log::{Block, Ending, Header, Reader, Tail};

use crate::error::MAX_MOMENTS;
pub use crate::error::{OpenError, TrackError};
use crate::roster::{RecordedPlayer, RosterHistory};
use crate::track::{SnapshotCursor, TrackBlocks};

/// The track and the roster of one file. Times are in ticks.
///
/// The roster and the view change seldom. Each has a version, so that a caller fetches the JSON only when it is new.
pub struct RecordedMatch {
    header: Header,
    ending: Option<Ending>,
    /// Whether the file breaks off inside a block.
    torn: bool,
    roster: RosterHistory,
    track: TrackBlocks,
    cursor: SnapshotCursor,
}

impl RecordedMatch {
    /// Reads and checks the whole file, so that nothing can fail later.
    pub fn open(file: &[u8]) -> Result<Self, OpenError> {
        let mut reader = Reader::open(file).map_err(OpenError::File)?;
        let header = reader.header().clone();
        serde_json::from_str::<IgnoredAny>(&header.config).map_err(OpenError::Config)?;

        let mut ending = None;
        let mut roster = RosterHistory::default();
        let mut track = TrackBlocks::default();
        let mut replica = Replica::without_history(&header.schema);
        while let Some(block) = reader.next_block().map_err(OpenError::File)? {
            match block {
                Block::Keyframe(tick, keyframe) => {
                    roster.add_keyframe(tick, &keyframe, header.schema.seats())?
                }
                Block::Frames(span) => {
                    for frame in span.frames {
                        for entry in frame.entries {
                            roster.add_entry(frame.tick, entry);
                        }
                    }
                }
                Block::Track(tick, bytes) => {
                    let unreadable = |error| OpenError::Track(tick, error);
                    track.push(tick, &bytes).map_err(unreadable)?;
                    check_block(&header, &mut replica, tick, &bytes).map_err(unreadable)?;
                }
                Block::End(end) => ending = Some(end),
                _ => {}
            }
            if track.len().max(roster.latest_version()) > MAX_MOMENTS {
                return Err(OpenError::TooLong);
            }
        }
        let no_snapshots = TrackBlocks::default();
        let cursor =
            SnapshotCursor::new(&header.schema, if header.turn_based { &no_snapshots } else { &track });
        Ok(Self { header, ending, torn: reader.tail() != Tail::Whole, roster, track, cursor })
    }

    /// What holds for the whole file, as JSON.
    pub fn about(&self) -> String {
        let result = match &self.ending {
            Some(Ending::Result(result)) => Some(result),
            _ => None,
        };
        json!({
            "game": self.header.game,
            "config": self.header.config,
            "tickRate": self.header.schema.tick_rate(),
            "firstTick": self.track.first_tick(),
            "lastTick": self.track.last_tick(),
            "torn": self.torn,
            "result": result,
        })
        .to_string()
    }

    /// How many changes of the roster have happened by `time`.
    pub fn roster_version(&self, time: f64) -> usize {
        self.roster.version_at(time)
    }

    /// The players after that many changes, as JSON.
    pub fn roster(&self, version: usize) -> String {
        json!(self.roster.players(version)).to_string()
    }

    /// The last holder of each seat after that many changes, as JSON. It keeps those who have left.
    pub fn lineup(&self, version: usize) -> String {
        let contestant = |RecordedPlayer { seat, name, computer, .. }: &RecordedPlayer| json!({"seat": seat, "name": name, "computer": computer, "you": false});
        Value::Array(self.roster.last_holders(version).into_iter().map(contestant).collect()).to_string()
    }

    /// How many views a turn-based game has shown by `time`.
    pub fn view_version(&self, time: f64) -> usize {
        if self.header.turn_based { self.track.count_through(time) } else { 0 }
    }

    /// The last of that many views, as JSON.
    pub fn view(&self, version: usize) -> &str {
        let block = version.checked_sub(1).and_then(|index| self.track.get(index));
        block.and_then(|block| str::from_utf8(block).ok()).unwrap_or("null")
    }

    /// The entities at `time`, by id. They depend on nothing but `time`, however it was reached.
    pub fn entities(&mut self, time: f64) -> &Entities {
        if !self.header.turn_based {
            self.cursor.seek(&self.track, time);
        }
        self.cursor.entities()
    }
}

/// Checks that a block of the track can be read. `replica` has taken the snapshots before it.
fn check_block(header: &Header, replica: &mut Replica, tick: Tick, block: &[u8]) -> Result<(), TrackError> {
    if header.turn_based {
        serde_json::from_slice::<Value>(block).map_err(TrackError::View)?;
    } else {
        replica.apply(tick, &mut BitReader::new(block)).map_err(TrackError::Snapshot)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use tickwire_proto::Seat;
    use tickwire_proto::frame::{Entry, Frame, Identity, Span};
    use tickwire_sim::log::{TrackPlayer, Writer};
    use tickwire_sim::{GameType, Seed, World};

    use super::*;

    const DRONES: &[u8] = include_bytes!("../../../cli/tests/fixtures/v1-drones.twm");

    fn parse(json: &str) -> Value {
        serde_json::from_str(json).unwrap()
    }

    fn ticks(recording: &RecordedMatch) -> Range<u64> {
        recording.track.first_tick().0..recording.track.last_tick().0
    }

    fn write(header: &Header, blocks: &[Block]) -> Vec<u8> {
        let mut file = Vec::new();
        let writer = Writer::begin(header, &mut file);
        for block in blocks {
            writer.block(block, &mut file);
        }
        file
    }

    #[test]
    fn the_picture_passes_by_the_recorded_positions() {
        let mut recording = RecordedMatch::open(DRONES).unwrap();
        let mut reader = Reader::open(DRONES).unwrap();
        let mut compared = 0;
        let mut player = TrackPlayer::new(&reader.header().schema);
        while let Some(block) = reader.next_block().unwrap() {
            let Block::Track(tick, bytes) = block else { continue };
            let shown = recording.entities(tick.0 as f64);
            for recorded in player.play(tick, &bytes).unwrap().of_kind("drone") {
                let distance = shown.by_id(recorded.id()).unwrap().distance_to(recorded);
                assert!(distance < 1.0, "{distance} m off at tick {tick}");
                compared += 1;
            }
        }
        assert!(compared > 20);
    }

    #[test]
    fn drones_move_on_every_tick_between_snapshots() {
        let mut recording = RecordedMatch::open(DRONES).unwrap();
        let mut steps = 0;
        let mut even = 0;
        for tick in ticks(&recording) {
            let before = recording.entities(tick as f64).clone();
            for drone in recording.entities(tick as f64 + 1.0).of_kind("drone") {
                let Some(step) = before.by_id(drone.id()).map(|old| old.distance_to(drone)) else { continue };
                steps += 1;
                even += usize::from(step > 0.01 && step < 0.6);
            }
        }
        assert!(steps > 200 && even * 100 >= steps * 99, "{even} of {steps}");
    }

    #[test]
    fn seeking_shows_what_playing_shows() {
        let mut recording = RecordedMatch::open(DRONES).unwrap();
        let times: Vec<_> = ticks(&recording).map(|tick| tick as f64 + 0.4).collect();
        let played: Vec<_> = times.iter().map(|&time| recording.entities(time).to_vec()).collect();
        for index in (0..200).map(|step| step * 7919 % times.len()).chain((0..30).rev()) {
            assert_eq!(recording.entities(times[index])[..], played[index], "at tick {}", times[index]);
        }
    }

    #[test]
    fn a_seek_takes_only_the_blocks_after_the_nearest_keyframe() {
        let RecordedMatch { mut cursor, track, .. } = RecordedMatch::open(DRONES).unwrap();
        let backwards = (track.first_tick().0..track.last_tick().0).rev();
        let most = backwards.map(|tick| cursor.seek(&track, tick as f64)).max().unwrap();
        assert!(most < track.len() * 3 / 4, "{most} of {} blocks", track.len());
    }

    #[test]
    fn a_torn_file_plays_as_far_as_it_goes() {
        let whole = RecordedMatch::open(DRONES).unwrap();
        let mut torn = RecordedMatch::open(&DRONES[..DRONES.len() * 3 / 4]).unwrap();
        assert_eq!((whole.torn, torn.torn), (false, true));
        let end = ticks(&torn).end;
        assert!(0 < end && end < ticks(&whole).end);
        assert!(torn.entities(end as f64).of_kind("drone").count() > 0);
    }

    #[test]
    fn a_foreign_or_damaged_file_is_refused_with_the_reason() {
        let reason = |file: &[u8]| RecordedMatch::open(file).err().unwrap().to_string();
        assert_eq!(reason(b"<html>"), "it is not a Tickwire match file");
        let mut damaged = DRONES.to_vec();
        damaged[DRONES.len() / 2] ^= 1;
        assert!(reason(&damaged).contains("is corrupt"));
        let header = Reader::open(DRONES).unwrap().header().clone();
        let unreadable = write(&header, &[Block::Track(Tick(3), vec![0xff; 9])]);
        assert!(reason(&unreadable).starts_with("its track cannot be read at tick 3"));
    }

    #[test]
    fn a_turn_based_file_shows_the_same_views_in_both_format_versions() {
        let views = |file: &[u8]| {
            let recording = RecordedMatch::open(file).unwrap();
            let mut views: Vec<_> = (1..=recording.track.len()).map(|at| parse(recording.view(at))).collect();
            views.dedup();
            views
        };
        let whole = views(include_bytes!("../../../cli/tests/fixtures/v1-go.twm"));
        assert!(whole.len() > 30);
        assert_eq!(views(include_bytes!("../../../cli/tests/fixtures/v2-go.twm")), whole);
    }

    #[test]
    fn a_later_part_of_a_turn_based_match_has_its_views_and_all_its_players() {
        let rules = GameType::of::<tickwire_board::TicTacToe>().configure_json("").unwrap();
        let join = |seat, name: &str, member| {
            Entry::Join(Seat(seat), Identity { name: name.into(), data: "null".into(), member })
        };
        let mut world = World::new(&rules, Seed::default());
        world.step(Tick(5), &[join(1, "ada", 7)]);
        let frames = vec![Frame {
            tick: Tick(900),
            entries: vec![join(0, "bot", 0), Entry::Connected(Seat(1), false)],
        }];
        let blocks = [
            Block::keyframe(&world),
            Block::Track(Tick(5), br#"{"ply":0}"#.to_vec()),
            Block::Frames(Span { after: Tick(5), through: Tick(900), frames, checksums: Vec::new() }),
            Block::Track(Tick(900), br#"{"ply":1}"#.to_vec()),
        ];
        let recording = RecordedMatch::open(&write(&Header::new(&rules, Seed::default()), &blocks)).unwrap();
        let at = |time| {
            (
                parse(recording.view(recording.view_version(time))),
                parse(&recording.roster(recording.roster_version(time))),
            )
        };
        let ada = |connected| json!({"seat": 1, "name": "ada", "connected": connected, "computer": false});
        let bot = json!({"seat": 0, "name": "bot", "connected": true, "computer": true});
        assert_eq!(at(899.0), (json!({"ply": 0}), json!([ada(true)])));
        assert_eq!(at(900.0), (json!({"ply": 1}), json!([bot, ada(false)])));
    }
}
