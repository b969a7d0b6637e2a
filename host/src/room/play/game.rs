//! A match: its world, and the one log of frames that steps it.
//!
//! The match file, the room's log in the store and the clients that simulate all read that log, each from
//! its own place. A frame is forgotten once none of them needs it.

use std::sync::Arc;
use std::time::Duration;

use tickwire_proto::frame::{Entry, Frame, Span};
use tickwire_proto::message::{LevelInfo, MatchResult, SyncMode};
use tickwire_proto::{Audience, Epoch, Reason, Tick};
use tickwire_sim::log::Header;
use tickwire_sim::{Level, StepReport, TickClock, World};

use super::attendance::Attendance;
use super::pending::{Pending, ScheduledCommand};
use super::real_time::{RealTimePace, seat_reset_by};
use super::recorder::{Recorder, ticks_in};
use super::schedule::TickSchedule;
use super::watch::Watch;
use crate::environment::Environment;
use crate::inspection::{DesyncReport, TickTimes};
use crate::room::context::RoomContext;
use crate::room::fault::RoomFault;
use crate::room::feed::Moment;
use crate::room::roster::Roster;

/// In `inputs` sync, frames are kept for this many seconds. A client that is further behind gets a keyframe.
const HISTORY_SECONDS: u64 = 10;

pub(in crate::room) enum Pace {
    /// It steps when something arrives, or a deadline passes.
    Turns,
    RealTime(Box<RealTimePace>),
}

/// What one step has made.
pub(in crate::room) struct SteppedFrame {
    /// The game's events, as JSON.
    pub events: Vec<(Audience, Arc<str>)>,
    /// The frame's commands, each with the game's answer.
    pub answers: Vec<(ScheduledCommand, Result<(), Reason>)>,
    /// Set by the step that ends the match.
    pub result: Option<MatchResult>,
}

pub(in crate::room) struct Match {
    pub header: Header,
    pub world: World,
    pub clock: TickClock,
    pub pace: Pace,
    /// Whether it is a real-time match that stands still, because nobody is connected.
    pub is_paused: bool,
    pub pending: Pending,
    pub attendance: Attendance,
    /// The recent frames and checksums. A turn-based match has a frame for every step, even an empty one.
    pub frames: Span,
    /// `None` if nothing is recorded, and once the match is over.
    pub recorder: Option<Recorder>,
    /// `None` unless an inspector looks at it.
    pub watch: Option<Box<Watch>>,
    /// Worked out for the first client that predicts.
    level: Option<LevelInfo>,
}

impl Match {
    pub fn new(
        env: &Environment,
        header: Header,
        world: World,
        clock: TickClock,
        sync: Option<SyncMode>,
    ) -> Self {
        let pace = match sync {
            Some(mode) => Pace::RealTime(Box::new(RealTimePace::new(env, world.rules(), mode))),
            None => Pace::Turns,
        };
        Self {
            header,
            clock,
            pace,
            is_paused: false,
            pending: Pending::default(),
            attendance: Attendance::new(world.tick()),
            frames: Span::after(world.tick()),
            recorder: None,
            watch: None,
            level: None,
            world,
        }
    }

    /// Its number in the room, as clients name it.
    pub fn epoch(&self) -> Epoch {
        Epoch(self.header.match_number)
    }

    pub fn is_over(&self) -> bool {
        self.world.result().is_some()
    }

    pub fn is_turn_based(&self) -> bool {
        matches!(self.pace, Pace::Turns)
    }

    /// Whether clients are sent its frames.
    pub fn shares_frames(&self) -> bool {
        matches!(&self.pace, Pace::RealTime(real_time) if real_time.input_sync.is_some())
    }

    /// Whether an inspector holds it still.
    pub fn is_held(&self) -> bool {
        self.watch.as_ref().is_some_and(|watch| watch.is_paused)
    }

    pub fn desyncs(&self) -> &[DesyncReport] {
        let Pace::RealTime(real_time) = &self.pace else { return &[] };
        real_time.input_sync.as_ref().map_or(&[], |input_sync| &input_sync.reports)
    }

    /// For an inspector: the parts that are timed begin now.
    pub fn start_timing(&mut self, env: &Environment) {
        if let Some(watch) = &mut self.watch {
            watch.lap(env);
        }
    }

    /// Adds the time since the last part to this one.
    pub fn time_part(&mut self, env: &Environment, part: fn(&mut TickTimes) -> &mut Duration) {
        if let Some(watch) = &mut self.watch {
            let time = watch.lap(env);
            *part(&mut watch.times) += time;
        }
    }

    pub fn schedule(&self) -> TickSchedule {
        match &self.pace {
            Pace::RealTime(real_time) => real_time.schedule,
            Pace::Turns => TickSchedule::new(self.world.rules()),
        }
    }

    /// What a client builds the level from; `None` if the game is not predicted. Runs the game's code.
    pub fn level(&mut self) -> Option<LevelInfo> {
        if self.level.is_none() {
            let seed = self.header.seed;
            let hash = Level::new(self.world.rules(), seed)?.hash();
            self.level = Some(LevelInfo { seed: seed.level_number(), hash });
        }
        self.level
    }

    /// The number of its current file.
    pub fn part(&self) -> u32 {
        self.recorder.as_ref().map_or(self.header.part, Recorder::part)
    }

    pub fn moment(&self, tick: Tick) -> Moment {
        Moment { epoch: self.epoch(), tick, time: self.clock.time_of(tick) }
    }

    /// Puts a change of the roster into the next frame.
    pub fn enter(&mut self, entry: Entry) {
        if let Pace::RealTime(real_time) = &mut self.pace
            && let Some(seat) = seat_reset_by(&entry)
        {
            real_time.reset_input(seat, self.world.rules().schema());
        }
        self.pending.enter(entry);
    }

    /// Makes the frame of `tick` from all that waits for it, logs it, and steps the world.
    pub fn step(&mut self, cx: &mut RoomContext<'_>, roster: &mut Roster, tick: Tick) -> SteppedFrame {
        let mut entries = self.pending.take_entries();
        let mut commands = self.pending.take_commands_due(tick);
        if let Pace::RealTime(real_time) = &mut self.pace {
            real_time.gather(&self.world, roster, tick, &mut entries, &mut commands);
        }
        entries.extend(commands.iter().map(|scheduled| Entry::Command(scheduled.command.clone())));

        // It is logged first, so that the frame that makes a game fail is in the match file.
        self.frames.through = tick;
        if !entries.is_empty() || self.is_turn_based() {
            self.frames.frames.push(Frame { tick, entries });
        }
        self.time_part(cx.env, |times| &mut times.inputs);
        let StepReport { events, mut refusals, result, .. } =
            self.world.step(tick, self.frames.entries(tick));
        self.time_part(cx.env, |times| &mut times.step);

        self.log_checksum_if_due(cx.env, result.is_some());
        if let Some(recorder) = &mut self.recorder {
            recorder.note_step(cx.effects, &cx.env.settings.recording, &self.world, &self.frames);
        }
        self.time_part(cx.env, |times| &mut times.record);
        let has_private_event = events.iter().any(|(audience, _)| *audience != Audience::Everyone);
        if has_private_event && self.shares_frames() && !self.world.rules().has_no_secrets() {
            cx.fault = Some(RoomFault::PrivateEvent);
        }

        let mut answers = Vec::with_capacity(commands.len());
        for scheduled in commands {
            let command = &scheduled.command;
            let refused =
                refusals.iter().position(|(seat, seq, _)| *seat == command.seat && *seq == command.seq);
            let answer = match refused {
                Some(at) => Err(refusals.swap_remove(at).2),
                None => Ok(()),
            };
            answers.push((scheduled, answer));
        }
        SteppedFrame { events, answers, result }
    }

    fn log_checksum_if_due(&mut self, env: &Environment, has_just_ended: bool) {
        let tick = self.world.tick();
        let interval = ticks_in(&self.world, env.settings.rooms.checksum_seconds);
        let is_due = self.is_turn_based() || has_just_ended || tick.0.is_multiple_of(interval);
        let has_reader = self.shares_frames() || self.recorder.is_some();
        if !is_due || !has_reader {
            return;
        }
        self.frames.checksums.push((tick, self.world.checksum()));
        if let Pace::RealTime(real_time) = &mut self.pace
            && let Some(input_sync) = &mut real_time.input_sync
        {
            input_sync.note_checksum(&self.world);
        }
    }

    /// Forgets the frames that no reader needs. The store has them up to `saved_through`, if it needs any.
    pub fn forget_old_frames(&mut self, saved_through: Option<Tick>) {
        let mut through = self.frames.through;
        if self.shares_frames() {
            through = through.back(HISTORY_SECONDS * u64::from(self.world.rules().schema().tick_rate().0));
        }
        if let Some(recorder) = &self.recorder {
            through = through.min(recorder.written_through());
        }
        if let Some(saved_through) = saved_through {
            through = through.min(saved_through);
        }
        self.frames.forget_through(through);
    }
}
