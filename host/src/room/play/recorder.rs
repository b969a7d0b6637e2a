//! Turns a running match into the blocks of its match file.

use tickwire_proto::Tick;
use tickwire_proto::frame::Span;
use tickwire_proto::snapshot::Table;
use tickwire_sim::World;
use tickwire_sim::log::{Block, Ending, Header, TrackRecorder, ViewRecorder, Writer};

use crate::backend::MatchReport;
use crate::effect::Effects;
use crate::record::{MatchId, Record, ResultRecord};
use crate::settings::{RecordingConfig, Seconds};

/// A turn-based file has at least this many steps between two keyframes.
const MIN_TURNS_PER_KEYFRAME: u64 = 256;
/// A turn-based state often grows with its moves. So the larger a keyframe is, the longer the next one waits.
const KEYFRAME_BYTES_PER_TURN: u64 = 4;
/// A real-time file's keyframes wait until they take no more than this.
const KEYFRAME_BYTES_PER_SECOND: u64 = 50_000;
const TURNS_PER_PART: u64 = 25_600;
/// Frames leave for the file about this often a second.
const FLUSHES_PER_SECOND: u16 = 10;

/// The ticks in a configured time; at least one.
pub(super) fn ticks_in(world: &World, time: Seconds) -> u64 {
    world.rules().schema().tick_rate().ticks_in(time.0).max(1)
}

fn public_view(world: &World) -> String {
    world.view(None).to_string()
}

pub(in crate::room) struct Recorder {
    /// That of the current part.
    header: Header,
    /// The match's frames are in the file up to this tick.
    written_through: Tick,
    track: TrackRecorder,
    next_track: Tick,
    views: ViewRecorder,
    /// Steps since the part began.
    steps: u64,
    steps_since_keyframe: u64,
    last_keyframe_len: u64,
}

impl Recorder {
    /// Begins a file with blocks that lead to `world`.
    pub fn begin(effects: &mut Effects, header: Header, blocks: Vec<Block>, world: &World) -> Self {
        let mut recorder = Self {
            header,
            written_through: world.tick(),
            track: TrackRecorder::default(),
            next_track: Tick(0),
            views: ViewRecorder::default(),
            steps: 0,
            steps_since_keyframe: 0,
            last_keyframe_len: 0,
        };
        effects.record(Record::Begin(recorder.id(), Box::new(recorder.header.clone())));
        for block in blocks {
            recorder.write(effects, block);
        }
        recorder
    }

    fn id(&self) -> MatchId {
        MatchId { room: self.header.room_id, number: self.header.match_number }
    }

    fn next_header(&self) -> Header {
        Header { part: self.header.part + 1, ..self.header.clone() }
    }

    fn write(&mut self, effects: &mut Effects, block: Block) {
        if let Block::Keyframe(_, keyframe) = &block {
            self.steps_since_keyframe = 0;
            self.last_keyframe_len = keyframe.len() as u64;
        }
        effects.record(Record::Block(self.id(), block));
    }

    pub fn part(&self) -> u32 {
        self.header.part
    }

    pub(super) fn written_through(&self) -> Tick {
        self.written_through
    }

    /// Writes those of the match's frames that the file lacks.
    pub fn flush(&mut self, effects: &mut Effects, frames: &Span) {
        let after = self.written_through;
        debug_assert!(frames.after <= after, "frames are kept until they are in the file");
        if frames.through <= after {
            return;
        }
        let first_frame = frames.frames.partition_point(|frame| frame.tick <= after);
        let first_checksum = frames.checksums.partition_point(|(tick, _)| *tick <= after);
        let unwritten = Span {
            after,
            through: frames.through,
            frames: frames.frames[first_frame..].to_vec(),
            checksums: frames.checksums[first_checksum..].to_vec(),
        };
        self.write(effects, Block::Frames(unwritten));
        self.written_through = frames.through;
    }

    /// Writes what is due after a step.
    pub(super) fn note_step(
        &mut self,
        effects: &mut Effects,
        config: &RecordingConfig,
        world: &World,
        frames: &Span,
    ) {
        self.steps += 1;
        self.steps_since_keyframe += 1;
        let has_checksum = frames.checksums.last().is_some_and(|(tick, _)| *tick == world.tick());
        let has_frames = frames.frames.last().is_some_and(|frame| frame.tick > self.written_through);
        let flush_ticks = u64::from(self.header.schema.tick_rate().0 / FLUSHES_PER_SECOND);
        if has_checksum || (has_frames && world.tick().since(self.written_through) >= flush_ticks) {
            self.flush(effects, frames);
        }
        let by_size =
            self.last_keyframe_len * u64::from(self.header.schema.tick_rate().0) / KEYFRAME_BYTES_PER_SECOND;
        let mut keyframe_steps = ticks_in(world, config.keyframe_seconds).max(by_size);
        let mut part_steps = ticks_in(world, config.part_seconds);
        if self.header.turn_based {
            keyframe_steps = MIN_TURNS_PER_KEYFRAME.max(self.last_keyframe_len / KEYFRAME_BYTES_PER_TURN);
            part_steps = TURNS_PER_PART;
            if let Some(block) = self.views.block(world.tick(), &public_view(world)) {
                self.write(effects, block);
            }
        }
        if self.steps >= part_steps && world.result().is_none() {
            self.flush(effects, frames);
            self.write(effects, Block::End(Ending::Continued));
            *self = Self::begin(effects, self.next_header(), vec![Block::keyframe(world)], world);
        } else if self.steps_since_keyframe >= keyframe_steps {
            self.flush(effects, frames);
            self.write(effects, Block::keyframe(world));
        }
    }

    /// Whether the spectator track is due a snapshot.
    pub fn wants_track(&self, world: &World) -> bool {
        world.tick() >= self.next_track || world.result().is_some()
    }

    /// Call it after every update of the table.
    pub fn note_table(
        &mut self,
        effects: &mut Effects,
        config: &RecordingConfig,
        world: &World,
        table: &Table,
    ) {
        self.track.observe(table);
        if self.wants_track(world) {
            self.next_track = world.tick() + ticks_in(world, config.track_seconds);
            let block = self.track.block(table);
            self.write(effects, block);
        }
    }

    /// Asks that the current part be spared when old files are deleted.
    pub fn keep(&self, effects: &mut Effects) {
        effects.record(Record::Keep(self.id()));
    }

    /// For a world that has its result.
    pub fn result_record(&self, world: &World, report: &MatchReport) -> ResultRecord {
        let header = self.next_header();
        let mut file = Vec::new();
        let writer = Writer::begin(&header, &mut file);
        writer.block(&Block::keyframe(world), &mut file);
        if header.turn_based {
            writer.block(&Block::Track(world.tick(), public_view(world).into_bytes()), &mut file);
        }
        if let Some(result) = world.result() {
            writer.block(&Block::End(Ending::Result(result.clone())), &mut file);
        }
        let report = serde_json::to_string(report).unwrap_or_default();
        ResultRecord { id: self.id(), file, part: header.part, report }
    }

    pub fn end(mut self, effects: &mut Effects, frames: &Span, ending: Ending) {
        self.flush(effects, frames);
        self.write(effects, Block::End(ending));
    }
}
