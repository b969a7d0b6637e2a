//! In `snapshots` sync: prediction by the game's own `step`, on the part of the world near the player.
//!
//! The client has the level, and the server sends it a predicted set with each snapshot: its own entities and the
//! bodies around them, all of one tick. The client builds a world of those, and steps it up to its own time with
//! its own inputs and the others' last known ones. If a set is as the client had foreseen, it just goes on.

use std::collections::VecDeque;

use tickwire_proto::datagram::Header;
use tickwire_proto::frame::Entry;
use tickwire_proto::message::{LevelInfo, Start};
use tickwire_proto::predicted::{SetPart, SetReceiver};
use tickwire_proto::snapshot::{GenerationTracker, Replica};
use tickwire_proto::{BitReader, ProtocolError};
use tickwire_sim::{
    Code, Entities, Entity, EntityId, Level, PredictedSet, Reason, Rules, Seat, Seed, Tick, Timestamp, World,
    predicted_set,
};

use super::border::{Ahead, Border};
use super::guess::{guess_frame, is_unplayed, publish_visible, visible_events};
use super::inputs::LocalInputs;
use super::shedding::{Shedding, Stopwatch};
use super::smoothing::{Smoother, progress_after};
use super::tuning::MAX_PREDICTION_SECONDS;
use crate::event_queue::EventQueue;
use crate::scene::Canvas;
use crate::stats::Sample;

/// Builds the level that the server has named, and checks it.
pub(crate) fn build_level(rules: &Rules, info: LevelInfo) -> Result<Level, Reason> {
    match Level::new(rules, Seed::with_level(info.seed)) {
        Some(level) if level.hash() == info.hash => Ok(level),
        _ => Err(Code::VERSION_MISMATCH.because(format!(
            "this client's level of {} is not the server's; build both from the same source, and make the level \
             from the config and `seed.level()` alone",
            rules.game().name()
        ))),
    }
}

/// What is drawn of a predicted world.
struct Picture {
    entities: Entities,
    /// By id.
    leads: Vec<(EntityId, f32)>,
}

impl Picture {
    fn of(level: &Level, world: &World, seats: &[Seat]) -> Self {
        let leads = level.leads(world, seats);
        let mut entities = Entities::new(world.rules().schema());
        publish_visible(world, seats, &mut entities);
        entities.retain(|entity| leads.binary_search_by_key(&entity.id(), |(id, _)| *id).is_ok());
        entities.sort_unstable_by_key(Entity::id);
        Self { entities, leads }
    }
}

/// The tick after the predicted one, stepped early so that there is something to draw towards.
struct Preview {
    entries: Vec<Entry>,
    picture: Picture,
}

struct Guess {
    /// The last set, and its tick.
    set: PredictedSet,
    after: Tick,
    world: World,
    /// Of `world`, once it has been asked for.
    picture: Option<Picture>,
    preview: Option<Preview>,
    /// What the next sets should be, by tick.
    expected: VecDeque<(Tick, PredictedSet)>,
}

pub(super) struct LocalWorld {
    level: Level,
    receiver: SetReceiver,
    /// The newest set, until the next frame takes it.
    arrived: Option<(Tick, PredictedSet)>,
    guess: Option<Guess>,
    /// Sets come on the multiples of this tick, unless the snapshots are uneven.
    set_interval: u64,
    ticks_per_second: u64,
    lives: GenerationTracker,
    smoother: Smoother,
    border: Border,
    ahead: Entities,
    stopwatch: Option<Stopwatch>,
    shedding: Shedding,
}

impl LocalWorld {
    pub fn new(level: Level, start: &Start, stopwatch: Option<Stopwatch>) -> Self {
        Self {
            level,
            receiver: SetReceiver::default(),
            arrived: None,
            guess: None,
            set_interval: start.send_interval.max(1).into(),
            ticks_per_second: start.schema.tick_rate().0.into(),
            lives: GenerationTracker::default(),
            smoother: Smoother::default(),
            border: Border::new(start.schema.tick_rate()),
            ahead: Entities::new(&start.schema),
            stopwatch,
            shedding: Shedding::default(),
        }
    }

    /// Reads the set that a datagram may have. Returns whether records follow, or `None` if it counts as lost.
    pub fn read(
        &mut self,
        header: &Header,
        reader: &mut BitReader<'_>,
    ) -> Result<Option<bool>, ProtocolError> {
        let Some(SetPart { set, has_records }) = self.receiver.read(header.seq, header.tick, reader)? else {
            return Ok(None);
        };
        let newest = self.arrived.as_ref().map_or(self.replays_after(), |(tick, _)| *tick);
        if let Some(set) = set
            && header.tick > newest
        {
            self.arrived = Some((header.tick, set));
        }
        Ok(Some(has_records))
    }

    /// The tick of the set that the prediction starts from.
    pub fn replays_after(&self) -> Tick {
        self.guess.as_ref().map_or(Tick(0), |guess| guess.after)
    }

    pub fn world(&self) -> Option<&World> {
        self.guess.as_ref().map(|guess| &guess.world)
    }

    /// Forgets the prediction, until the next set.
    pub fn restart(&mut self) {
        self.guess = None;
        self.smoother = Smoother::default();
    }

    /// Takes the newest set, and predicts the ticks that have closed.
    pub fn advance(
        &mut self,
        now: Timestamp,
        seats: &[Seat],
        inputs: &mut LocalInputs,
        events: &mut EventQueue,
    ) -> Result<(), ProtocolError> {
        self.smoother.fade(now);
        if let Some((tick, mut set)) = self.arrived.take() {
            let own =
                self.ahead.iter().filter(|entity| entity.owner().is_some_and(|owner| seats.contains(&owner)));
            let own: Vec<_> = own.map(Entity::id).collect();
            let bodies = Level::keep_nearest(&mut set, &own, self.shedding.max_bodies.unwrap_or(usize::MAX));
            let began = self.stopwatch.map(|stopwatch| stopwatch());
            events.set_tolerance(self.ticks_per_second.div_ceil(2));
            self.reconcile(tick, set, seats, inputs, events)?;
            if let (Some(stopwatch), Some(began)) = (self.stopwatch, began) {
                self.shedding.note_replay(stopwatch().saturating_sub(began), bodies);
            }
            events.cancel_unconfirmed(tick);
        }
        if let Some(mut guess) = self.guess.take() {
            self.run(&mut guess, inputs.closed(), seats, inputs, events);
            self.guess = Some(guess);
        }
        Ok(())
    }

    fn reconcile(
        &mut self,
        tick: Tick,
        set: PredictedSet,
        seats: &[Seat],
        inputs: &mut LocalInputs,
        events: &mut EventQueue,
    ) -> Result<(), ProtocolError> {
        if let Some(guess) = &mut self.guess {
            while guess.expected.pop_front_if(|(earlier, _)| *earlier < tick).is_some() {}
            if guess.expected.front().is_some_and(|(at, expected)| *at == tick && expected.is_close_to(&set))
            {
                guess.after = tick;
                guess.set = set;
                events.push_sample(Sample::Correction(0.0));
                events.push_sample(Sample::NearCorrection(0.0));
                return Ok(());
            }
        }

        let world = self.level.with_set(tick, &set)?;
        inputs.retain_commands(|command| is_unplayed(command, &world));
        let mut guess =
            Guess { set, after: tick, world, picture: None, preview: None, expected: VecDeque::new() };
        events.stats.rollbacks += 1;
        events.doubt_predictions_after(tick, &inputs.postpone_commands_through(tick));
        // A prediction that the set has overtaken is of another tick than the new one, and cannot be compared.
        let mut old = self.guess.take().filter(|old| old.world.tick() >= tick);
        if let Some(old) = &mut old {
            self.run(&mut guess, old.world.tick(), seats, inputs, events);
            events.push_sample(Sample::Rollback(old.world.tick().since(tick)));
            let before = old.picture.get_or_insert_with(|| Picture::of(&self.level, &old.world, seats));
            let after = guess.picture.insert(Picture::of(&self.level, &guess.world, seats));
            self.smoother.correct(&before.entities, &self.lives, &after.entities, &self.lives);
            report_corrections(before, after, seats, events);
        }
        self.run(&mut guess, inputs.closed(), seats, inputs, events);
        events.cancel_doubted();
        self.guess = Some(guess);
        Ok(())
    }

    fn run(
        &self,
        guess: &mut Guess,
        through: Tick,
        seats: &[Seat],
        inputs: &LocalInputs,
        events: &mut EventQueue,
    ) {
        let through = through.min(guess.after + MAX_PREDICTION_SECONDS * self.ticks_per_second);
        let world = &mut guess.world;
        while world.tick() < through {
            let tick = world.tick() + 1;
            let report = world.step(tick, &next_frame(world, seats, inputs));
            for json in visible_events(report, world, seats) {
                events.predict_unless_confirmed(tick, json);
            }
            if tick.0.is_multiple_of(self.set_interval)
                && let Some(set) = predicted_set(world, &world.viewer(seats), 0)
            {
                guess.expected.push_back((tick, set));
            }
            guess.picture = None;
            guess.preview = None;
        }
    }

    /// Lays the predicted entities, at `time`, over the interpolated ones that `canvas` has. They are on their way
    /// to a next tick made with the input held now, and so answer on the very frame of an input.
    pub fn draw(
        &mut self,
        time: f64,
        seats: &[Seat],
        inputs: &LocalInputs,
        replica: &Replica,
        canvas: Canvas<'_>,
    ) {
        let Some(guess) = &mut self.guess else { return };
        let from = guess.picture.get_or_insert_with(|| Picture::of(&self.level, &guess.world, seats));
        self.lives.observe(from.entities.iter());
        let entries = next_frame(&guess.world, seats, inputs);
        guess.preview.take_if(|preview| preview.entries != entries);
        let preview = guess.preview.get_or_insert_with(|| {
            let mut next = guess.world.clone();
            next.step(next.tick() + 1, &entries);
            Preview { picture: Picture::of(&self.level, &next, seats), entries }
        });

        self.ahead.clear();
        let mut lives = Vec::new();
        let mut ahead = Canvas { entities: &mut self.ahead, lives: &mut lives, leads: &mut Vec::new() };
        let progress = progress_after(guess.world.tick(), time);
        self.smoother.draw(&self.lives, &from.entities, &preview.picture.entities, progress, &mut ahead);
        let ahead =
            Ahead { entities: &self.ahead, lives: &lives, leads: &preview.picture.leads, set: &guess.set };
        self.border.draw(time, seats, &ahead, replica, canvas);
    }
}

/// In its own world a client sees no past, so its frames claim no delay.
fn next_frame(world: &World, seats: &[Seat], inputs: &LocalInputs) -> Vec<Entry> {
    let mut entries = guess_frame(world, seats, inputs);
    for entry in &mut entries {
        if let Entry::Input(_, held) = entry {
            held.view_delay = 0;
        }
    }
    entries
}

/// Reports how far a set has moved the own entities, and the others that are drawn ahead. Teleports do not count.
fn report_corrections(before: &Picture, after: &Picture, seats: &[Seat], events: &mut EventQueue) {
    let mut own = 0.0_f32;
    let mut near = 0.0_f32;
    for entity in after.entities.iter() {
        let Ok(index) = before.entities.binary_search_by_key(&entity.id(), Entity::id) else { continue };
        let moved = before.entities[index].distance_to(entity);
        if moved > entity.kind().snap_distance() {
            continue;
        }
        if entity.owner().is_some_and(|owner| seats.contains(&owner)) {
            own = own.max(moved);
        } else if let Ok(index) = after.leads.binary_search_by_key(&entity.id(), |(id, _)| *id) {
            near = near.max(moved * after.leads[index].1);
        }
    }
    events.push_sample(Sample::Correction(own));
    events.push_sample(Sample::NearCorrection(near));
}
