//! In `inputs` sync: rollback.
//!
//! The server sends only frames, which are the inputs and commands of each tick, and the client runs the game
//! itself. It keeps two worlds. The *confirmed* one has stepped the server's frames, and so lies in the past. The
//! *predicted* one runs ahead of it to the player's own time, on the guess that nobody else does anything new.
//! When a frame differs from its guess, the predicted world is copied anew from the confirmed one and stepped
//! to the present again. The idea is GGPO's; here a server decides each frame, in place of the peers.
//!
//! This needs a deterministic game. Checksums in the frames show when the confirmed world has left the server's,
//! and the client then asks for a keyframe, which is the whole state.

use std::collections::VecDeque;
use std::sync::Arc;

use tickwire_proto::frame::{Entry, Span};
use tickwire_proto::message::ClientMessage;
use tickwire_proto::snapshot::GenerationTracker;
use tickwire_proto::{BitReader, Epoch, ProtocolError};
use tickwire_sim::{Entities, Rules, Seat, StepReport, Tick, Timestamp, World};

use super::catch_up::CatchUp;
use super::guess::{guess_frame, is_unplayed, publish_visible, visible_events};
use super::inputs::LocalInputs;
use super::smoothing::{Smoother, progress_after};
use super::tuning::{MAX_PREDICTION_SECONDS, Tuning};
use crate::event_queue::EventQueue;
use crate::events::Event;
use crate::log;
use crate::scene::{Canvas, Scene};
use crate::stats::Sample;

/// The largest state that a client uploads for a desync report.
const MAX_UPLOAD: usize = 240 << 10;
const MAX_SKIPPED_EVENTS: usize = 1 << 14;

/// Shows `lives` the entities of the tick that `world` has just reached.
fn observe(lives: &mut GenerationTracker, world: &World, scratch: &mut Entities) {
    world.publish(scratch);
    lives.observe(scratch.iter());
}

/// A tick that has been stepped on a guess. A guess that proves right need not be stepped again.
struct GuessedStep {
    entries: Vec<Entry>,
    report: StepReport,
    /// The state after it, where keeping that costs no copy.
    world: Option<World>,
}

struct PredictedWorld {
    world: World,
    lives: GenerationTracker,
    /// One for each tick after the confirmed one.
    steps: VecDeque<GuessedStep>,
    /// Whether it no longer follows from the confirmed world, and has to be rolled back.
    is_wrong: bool,
}

impl PredictedWorld {
    fn mark_wrong(&mut self) {
        self.is_wrong = true;
        self.steps.clear();
    }

    /// The server has confirmed the next tick with `entries`. Returns its step, if that was guessed right.
    fn take_step(&mut self, entries: &[Entry]) -> Option<GuessedStep> {
        let step = self.steps.pop_front_if(|step| step.entries == entries);
        if step.is_none() {
            self.mark_wrong();
        }
        step
    }

    /// Steps on guesses up to `through`. `preview` saves the first step if it was made on the same guess.
    fn run(
        &mut self,
        through: Tick,
        mut preview: Option<GuessedStep>,
        seats: &[Seat],
        inputs: &LocalInputs,
        scratch: &mut Entities,
        events: &mut EventQueue,
    ) {
        debug_assert!(!self.is_wrong, "a wrong prediction is rolled back before it goes on");
        while self.world.tick() < through {
            let tick = self.world.tick() + 1;
            let entries = guess_frame(&self.world, seats, inputs);
            let report = match preview.take() {
                Some(GuessedStep { entries: previewed, report, world: Some(stepped) })
                    if previewed == entries =>
                {
                    let before = std::mem::replace(&mut self.world, stepped);
                    if let Some(last) = self.steps.back_mut() {
                        last.world = Some(before);
                    }
                    report
                }
                _ => self.world.step(tick, &entries),
            };
            observe(&mut self.lives, &self.world, scratch);
            for json in visible_events(report.clone(), &self.world, seats) {
                events.predict(tick, json);
            }
            self.steps.push_back(GuessedStep { entries, report, world: None });
        }
    }
}

/// The tick after the predicted one, stepped early so that there is something to draw towards.
struct NextTickPreview {
    /// `None` while `from` and `to` are out of date.
    step: Option<GuessedStep>,
    /// What the player sees before and after the step.
    from: Entities,
    to: Entities,
}

impl NextTickPreview {
    /// Steps a copy of `world` with `entries`, unless that has been done.
    fn update(&mut self, world: &World, entries: Vec<Entry>, seats: &[Seat]) {
        if self.step.as_ref().is_some_and(|step| step.entries == entries) {
            return;
        }
        let mut next = world.clone();
        let report = next.step(world.tick() + 1, &entries);
        publish_visible(world, seats, &mut self.from);
        publish_visible(&next, seats, &mut self.to);
        self.step = Some(GuessedStep { entries, report, world: Some(next) });
    }
}

pub(crate) struct Rollback {
    rules: Rules,
    epoch: Epoch,
    /// False for a headless client, which keeps only the confirmed world.
    predicts: bool,

    /// `None` until the first keyframe.
    confirmed: Option<World>,
    confirmed_lives: GenerationTracker,
    /// The frames that have come and are not yet stepped; `None` while a keyframe is awaited.
    received: Option<Span>,
    catch_up: CatchUp,
    keyframe_request: Option<ClientMessage>,
    events_through: Tick,
    /// The events of the ticks that the awaited keyframe skips.
    skipped_events: Vec<(Tick, Arc<str>)>,

    predicted: Option<PredictedWorld>,
    preview: NextTickPreview,
    smoother: Smoother,
    scratch: Entities,
}

impl Rollback {
    pub(super) fn new(rules: &Rules, epoch: Epoch, tuning: &Tuning, events_through: Tick) -> Self {
        let schema = rules.schema();
        Self {
            rules: rules.clone(),
            epoch,
            predicts: tuning.draws,
            confirmed: None,
            confirmed_lives: GenerationTracker::default(),
            received: None,
            catch_up: CatchUp::new(schema.tick_rate()),
            keyframe_request: None,
            events_through,
            skipped_events: Vec::new(),
            predicted: None,
            preview: NextTickPreview { step: None, from: Entities::new(schema), to: Entities::new(schema) },
            smoother: Smoother::default(),
            scratch: Entities::new(schema),
        }
    }

    pub fn confirmed(&self) -> Option<&World> {
        self.confirmed.as_ref()
    }

    pub fn predicted(&self) -> Option<&World> {
        self.predicted.as_ref().map(|predicted| &predicted.world).or(self.confirmed())
    }

    /// The last tick whose events have been confirmed.
    pub fn events_through(&self) -> Tick {
        self.events_through
    }

    /// The last tick whose frame has come.
    pub(super) fn received_through(&self) -> Option<Tick> {
        self.received.as_ref().map(|span| span.through)
    }

    /// Whether it waits for the stream: for a keyframe, or for the frames that queued behind one.
    pub(super) fn is_downloading(&self) -> bool {
        self.received.is_none() || self.catch_up.is_catching_up()
    }

    pub(super) fn take_keyframe_request(&mut self) -> Option<ClientMessage> {
        self.keyframe_request.take()
    }

    #[cfg(feature = "test-hooks")]
    pub fn inject_fault(&mut self) -> bool {
        if let Some(predicted) = &mut self.predicted {
            predicted.mark_wrong();
        }
        self.confirmed.as_mut().is_some_and(World::inject_fault)
    }

    fn ticks_per_second(&self) -> u64 {
        self.rules.schema().tick_rate().0.into()
    }

    fn half_second(&self) -> u64 {
        self.ticks_per_second().div_ceil(2)
    }

    fn max_predicted_ticks(&self) -> u64 {
        MAX_PREDICTION_SECONDS * self.ticks_per_second()
    }

    /// Keeps an event that the client will never step to, until the keyframe that skips it has come.
    pub fn note_skipped_event(&mut self, tick: Tick, json: Arc<str>) {
        if tick > self.events_through && self.skipped_events.len() < MAX_SKIPPED_EVENTS {
            self.skipped_events.push((tick, json));
        }
    }

    pub fn load_keyframe(&mut self, keyframe: &[u8], events: &mut EventQueue) -> Result<(), ProtocolError> {
        let world =
            World::load(&self.rules, keyframe).map_err(|error| ProtocolError::new(error.to_string()))?;
        let tick = world.tick();
        log::debug!(tick = tick.0, bytes = keyframe.len(), "the client has loaded a keyframe");
        events.set_tolerance(self.half_second());
        for (tick, json) in self.skipped_events.drain(..) {
            events.confirm(tick, json);
        }
        events.stats.keyframes += 1;
        events.push(Event::State(tick));

        self.catch_up.note_keyframe();
        self.events_through = tick;
        self.received = Some(Span::after(tick));
        if self.predicts {
            observe(&mut self.confirmed_lives, &world, &mut self.scratch);
        }
        self.confirmed = Some(world);
        if let Some(predicted) = &mut self.predicted {
            predicted.mark_wrong();
        }
        Ok(())
    }

    /// After a desync, `mismatch` is the client's own state, for the server to compare.
    fn ask_for_keyframe(&mut self, mismatch: Option<Vec<u8>>) {
        self.received = None;
        self.keyframe_request =
            Some(ClientMessage::NeedKeyframe { epoch: self.epoch, confirmed: self.events_through, mismatch });
    }

    /// Takes frames that were too large for a datagram.
    pub fn handle_stream_frames(&mut self, through: Tick, bits: &[u8]) -> Result<(), ProtocolError> {
        self.read_frames(through.min(Tick::MAX), &mut BitReader::new(bits))?;
        Ok(())
    }

    /// Reads frames that may overlap those received, or lie ahead of them. Returns whether any was new.
    pub(super) fn read_frames(
        &mut self,
        through: Tick,
        reader: &mut BitReader<'_>,
    ) -> Result<bool, ProtocolError> {
        let mut span = Span::read(through, self.rules.schema(), reader)?;
        self.catch_up.note_server_tick(span.through);
        let Some(received) = &mut self.received else { return Ok(false) };
        let backlog = span.through.since(received.after);
        if backlog > self.catch_up.max_backlog() {
            log::debug!(backlog, "the client is too many ticks behind, and asks for a keyframe");
            self.ask_for_keyframe(None);
            return Ok(false);
        }
        // A span that leaves a gap has overtaken one on the stream. The server sends it again.
        let leaves_gap = span.after > received.through;
        if leaves_gap || span.through <= received.through {
            return Ok(false);
        }
        span.forget_through(received.through);
        received.through = span.through;
        received.frames.append(&mut span.frames);
        received.checksums.append(&mut span.checksums);
        Ok(true)
    }

    /// Brings both worlds as near to `target` as frames and guesses allow.
    pub(super) fn advance(
        &mut self,
        now: Timestamp,
        target: Tick,
        seats: &[Seat],
        inputs: &mut LocalInputs,
        events: &mut EventQueue,
    ) {
        self.smoother.fade(now);
        if let Some(confirmed) = &self.confirmed {
            // A backlog is spread over several calls, so that no frame of the game takes long.
            self.confirm(target.min(confirmed.tick() + self.half_second()), seats, events);
        }
        match &self.received {
            Some(received) => self.catch_up.note_confirmed(received.after),
            None => self.catch_up.note_waiting(now),
        }
        let Some(confirmed) = &self.confirmed else { return };
        inputs.retain_commands(|command| {
            let Some(seat) = command.seat else { return false };
            // The seat's own join may not be confirmed yet.
            confirmed.player(seat).is_none() || is_unplayed(command, confirmed)
        });
        if self.predicts {
            // Guessing ticks whose frames are already here would only slow the catching up.
            let has_backlog = self.received_through().is_some_and(|tick| tick.min(target) > confirmed.tick());
            let max_ticks = if has_backlog { 0 } else { self.max_predicted_ticks() };
            self.predict(target.min(confirmed.tick() + max_ticks), seats, inputs, events);
        }
    }

    /// Steps the frames that have come, up to `target`.
    pub(super) fn confirm(&mut self, target: Tick, seats: &[Seat], events: &mut EventQueue) {
        let Some(world) = &mut self.confirmed else { return };
        let Some(received) = &mut self.received else { return };
        let through = received.through.min(target);
        if through <= world.tick() {
            return;
        }
        for tick in (world.tick().0 + 1..=through.0).map(Tick) {
            let entries = received.entries(tick);
            let guessed = self.predicted.as_mut().and_then(|predicted| predicted.take_step(entries));
            let report = match guessed {
                Some(GuessedStep { report, world: Some(stepped), .. }) => {
                    *world = stepped;
                    report
                }
                _ => world.step(tick, entries),
            };
            if self.predicts {
                observe(&mut self.confirmed_lives, world, &mut self.scratch);
            }
            for json in visible_events(report, world, seats) {
                events.confirm(tick, json);
            }
            self.events_through = tick;

            let Some(checksum) = received.checksum(tick) else { continue };
            events.stats.checksums += 1;
            if checksum != world.checksum() {
                let state = world.keyframe();
                return self.report_desync(tick, state, events);
            }
        }
        received.forget_through(through);
        events.push(Event::State(through));
    }

    fn report_desync(&mut self, tick: Tick, state: Vec<u8>, events: &mut EventQueue) {
        log::warning!(tick = tick.0, "the client's state differs from the server's; it asks for a keyframe");
        events.stats.desyncs += 1;
        events.push(Event::Desync(tick));
        let upload = if state.len() <= MAX_UPLOAD { state } else { Vec::new() };
        self.ask_for_keyframe(Some(upload));
    }

    fn predict(&mut self, target: Tick, seats: &[Seat], inputs: &LocalInputs, events: &mut EventQueue) {
        if self.predicted.as_ref().is_none_or(|predicted| predicted.is_wrong) {
            self.roll_back(seats, inputs, events);
        }
        if let Some(predicted) = &mut self.predicted
            && predicted.world.tick() < target
        {
            predicted.run(target, self.preview.step.take(), seats, inputs, &mut self.scratch, events);
        }
        events.cancel_doubted();
    }

    /// Starts the prediction again from the confirmed world, and steps it as far as the old one had got.
    fn roll_back(&mut self, seats: &[Seat], inputs: &LocalInputs, events: &mut EventQueue) {
        debug_assert!(self.confirmed.is_some(), "nothing is predicted before the first keyframe");
        let Some(confirmed) = &self.confirmed else { return };
        self.preview.step = None;
        events.doubt_predictions();
        let mut new = PredictedWorld {
            world: confirmed.clone(),
            lives: self.confirmed_lives.clone(),
            steps: VecDeque::new(),
            is_wrong: false,
        };
        if let Some(old) = self.predicted.take() {
            let depth = old.world.tick().since(confirmed.tick());
            if (1..=self.max_predicted_ticks()).contains(&depth) {
                events.stats.rollbacks += 1;
                events.push_sample(Sample::Rollback(depth));
                new.run(old.world.tick(), None, seats, inputs, &mut self.scratch, events);
                // The preview is out of date, so its buffers are free.
                let NextTickPreview { from, to, .. } = &mut self.preview;
                old.world.publish(from);
                new.world.publish(to);
                self.smoother.correct(from, &old.lives, to, &new.lives);
            }
        }
        self.predicted = Some(new);
    }

    /// Draws the world at `time`, on its way to a next tick that holds what the player does now.
    pub(super) fn draw(&mut self, time: f64, seats: &[Seat], inputs: &LocalInputs, mut canvas: Canvas<'_>) {
        let Some(PredictedWorld { world, lives, .. }) = &self.predicted else {
            return self.draw_confirmed(seats, canvas);
        };
        let tick = world.tick() + 1;
        let entries = match &self.received {
            Some(received) if received.after < tick && tick <= received.through => {
                received.entries(tick).to_vec()
            }
            _ => guess_frame(world, seats, inputs),
        };
        self.preview.update(world, entries, seats);
        let progress = progress_after(world.tick(), time);
        self.smoother.draw(lives, &self.preview.from, &self.preview.to, progress, &mut canvas);
    }

    fn draw_confirmed(&self, seats: &[Seat], canvas: Canvas<'_>) {
        let Some(world) = &self.confirmed else { return };
        publish_visible(world, seats, canvas.entities);
        for entity in canvas.entities.iter() {
            canvas.lives.push((entity.id(), self.confirmed_lives.of(entity)));
        }
    }

    /// Call it after each draw.
    pub(super) fn forget_ended(&mut self, scene: &Scene) {
        if let Some(predicted) = &mut self.predicted {
            self.confirmed_lives.forget_ended(&mut predicted.lives, |id| scene.shows(id));
        }
    }

    /// Replaces `out` with what `seats` may see of the confirmed world, and returns its tick.
    pub(super) fn newest(&self, seats: &[Seat], out: &mut Entities) -> Option<Tick> {
        let world = self.confirmed.as_ref()?;
        publish_visible(world, seats, out);
        Some(world.tick())
    }
}
