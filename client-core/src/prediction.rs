//! In `snapshots` sync: the client's own entities, run ahead of the server and reconciled with it.

use std::sync::Arc;

use tickwire_proto::Schema;
use tickwire_proto::input::PackedInput;
use tickwire_proto::snapshot::Replica;
use tickwire_sim::{Entities, Entity, Rules, Seat, Seed, Tick, Timestamp, World};

use crate::inputs::OwnInputs;
use crate::smoothing::Smoother;

/// In either sync mode, a client guesses at most this many seconds past what the server has told it.
pub(crate) const MAX_GUESS: u64 = 2;

/// Moves one own entity on by a tick.
pub(crate) type Predictor = Arc<dyn Fn(&mut Entity, &Schema, PackedInput) + Send + Sync>;

/// What knows how the own entities move.
pub(crate) enum Model {
    Game(Box<World>),
    Custom(Schema, Predictor),
}

impl Model {
    pub fn of_game(rules: &Rules) -> Self {
        Self::Game(Box::new(World::new(rules, Seed::default())))
    }

    fn schema(&self) -> &Schema {
        match self {
            Self::Game(scenery) => scenery.rules().schema(),
            Self::Custom(schema, _) => schema,
        }
    }

    fn run(&self, own: &mut Entities, seat: Seat, after: Tick, through: Tick, inputs: &OwnInputs) {
        // No link makes a client guess this far; a server's tick numbers must not either.
        let reach = MAX_GUESS * u64::from(self.schema().tick_rate().0);
        for tick in (after.max(through.back(reach)).0 + 1..=through.0).map(Tick) {
            let input = inputs.held(seat, tick).input;
            match self {
                Self::Game(scenery) => scenery.predict(own, seat, tick, input),
                Self::Custom(schema, step) => own
                    .iter_mut()
                    .filter(|entity| entity.owner() == Some(seat))
                    .for_each(|entity| step(entity, schema, input)),
            }
        }
    }
}

pub(crate) struct Prediction {
    model: Model,
    /// The tick of the snapshot that the guess starts from.
    pub base: Tick,
    tick: Tick,
    own: Vec<(Seat, Entities)>,
    scratch: Entities,
    smoother: Smoother,
}

impl Prediction {
    pub fn new(model: Model) -> Self {
        Self {
            base: Tick(0),
            tick: Tick(0),
            own: Vec::new(),
            scratch: Entities::new(model.schema()),
            smoother: Smoother::default(),
            model,
        }
    }

    /// Forgets the guess, until the next snapshot.
    pub fn restart(&mut self) {
        (self.base, self.tick, self.own, self.smoother) = Default::default();
    }

    pub fn advance(&mut self, now: Timestamp, inputs: &OwnInputs) {
        self.smoother.fade(now);
        for (seat, own) in &mut self.own {
            self.model.run(own, *seat, self.tick, inputs.closed, inputs);
        }
        self.tick = self.tick.max(inputs.closed);
    }

    /// Starts again from the replica's newest tick and replays the inputs since. Returns the correction.
    pub fn reconcile(&mut self, replica: &Replica, seats: &[Seat], inputs: &OwnInputs) -> Option<f32> {
        self.base = replica.tick();
        let comparable = self.tick >= self.base;
        self.tick = inputs.closed.max(self.base);
        let mut correction = None;
        for (index, &seat) in seats.iter().enumerate() {
            if self.own.get(index).is_none_or(|own| own.0 != seat) {
                self.own.truncate(index);
                self.own.push((seat, Entities::new(self.model.schema())));
            }
            let own = &mut self.own[index].1;
            std::mem::swap(own, &mut self.scratch);
            own.clear();
            self.scratch.retain(|entity| entity.owner() == Some(seat));
            replica.predicted_by(seat, own);
            replica.add_neighbours(seat, own);
            self.model.run(own, seat, self.base, self.tick, inputs);
            if comparable && let Some(moved) = self.smoother.correct(&self.scratch, own) {
                correction = Some(moved.max(correction.unwrap_or(0.0)));
            }
        }
        correction
    }

    /// Draws the own entities at `time`, on their way to a next tick made with the input held now.
    /// That is why they answer on the very frame of an input, at any frame rate.
    pub fn draw(&mut self, time: f64, inputs: &OwnInputs, out: &mut Entities) {
        let share = (time - self.tick.0 as f64).clamp(0.0, 1.0) as f32;
        for (seat, own) in &self.own {
            self.scratch.clear();
            for entity in own.iter() {
                self.scratch.push(entity);
            }
            self.model.run(&mut self.scratch, *seat, self.tick, self.tick + 1, inputs);
            self.scratch.retain(|entity| entity.owner() == Some(*seat));
            self.smoother.draw(own, &self.scratch, share, out);
        }
    }
}
