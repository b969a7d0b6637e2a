//! In `snapshots` sync: the server's entities, drawn a little in the past.
//!
//! Snapshots come less often than frames are drawn, unevenly, and some not at all. So the client draws the
//! others' entities at the interpolation clock, which runs far enough behind the snapshots that there is nearly
//! always a newer state to move towards. The price is that the others are seen late. The player's own entities
//! cannot be late, and are [predicted](super::prediction) instead. This is entity interpolation as in Valve's
//! Source engine ("Source Multiplayer Networking"). The [`Replica`] keeps the states and blends them.

use tickwire_proto::datagram::{Ack, Header};
use tickwire_proto::message::Start;
use tickwire_proto::snapshot::Replica;
use tickwire_proto::{BitReader, ProtocolError};
use tickwire_sim::{Entities, Entity, Level, Rules, Seat, Tick, Timestamp};

use super::inputs::LocalInputs;
use super::local_world::LocalWorld;
use super::prediction::{MotionModel, Prediction};
use super::tuning::Tuning;
use crate::event_queue::EventQueue;
use crate::events::Event;
use crate::scene::{Canvas, Scene};
use crate::stats::Sample;

/// What a client may have missed before a datagram.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Losses {
    None,
    /// Only datagrams that are older than its ack goes back.
    Earlier,
    Recent,
}

impl Losses {
    /// `ack` includes the datagram.
    pub fn of(header: &Header, ack: Ack, is_lossy: bool) -> Self {
        if ack.latest != header.seq || ack.earlier != u32::MAX {
            Self::Recent
        } else if is_lossy {
            Self::Earlier
        } else {
            Self::None
        }
    }
}

pub(super) struct Interpolation {
    replica: Replica,
    has_snapshot: bool,
    /// By a game's `predict`, or a page's.
    prediction: Option<Box<Prediction>>,
    /// By the game's own `step`. A client has at most one of the two.
    pub local_world: Option<Box<LocalWorld>>,
}

impl Interpolation {
    pub fn new(start: &Start, rules: Option<&Rules>, level: Option<Level>, tuning: &Tuning) -> Self {
        let schema = &start.schema;
        let local_world = level.map(|level| Box::new(LocalWorld::new(level, start, tuning.stopwatch)));
        if !tuning.draws {
            let replica = Replica::without_history(schema).with_deltas();
            return Self { replica, has_snapshot: false, prediction: None, local_world };
        }
        let model = match (rules, &tuning.predictor) {
            _ if local_world.is_some() => None,
            (Some(rules), _) => Some(MotionModel::of_game(rules)),
            (None, Some(predictor)) => Some(MotionModel::Custom(schema.clone(), predictor.clone())),
            (None, None) => None,
        };
        Self {
            replica: Replica::new(schema, start.send_interval).with_deltas(),
            has_snapshot: false,
            prediction: model.map(|model| Box::new(Prediction::new(model))),
            local_world,
        }
    }

    /// Reads the rest of a datagram of `tick`. Returns whether it brought a newer tick.
    pub fn read_snapshot(
        &mut self,
        tick: Tick,
        losses: Losses,
        reader: &mut BitReader<'_>,
        seats: &[Seat],
        inputs: &LocalInputs,
        events: &mut EventQueue,
    ) -> Result<bool, ProtocolError> {
        let is_news = !self.has_snapshot || tick > self.replica.tick();
        let applied = match events {
            #[cfg(not(target_family = "wasm"))]
            EventQueue { bits: Some(bits), .. } => {
                self.replica.apply_counting(tick, reader, &mut bits.snapshots)?
            }
            _ => self.replica.apply(tick, reader)?,
        };
        self.has_snapshot = true;
        if is_news {
            events.push(Event::State(tick));
        }
        if applied.complete && losses != Losses::Recent {
            events.push_sample(Sample::InStep(tick));
        }
        let is_exact = applied.predicted_exact || (applied.complete && losses == Losses::None);
        if is_news
            && is_exact
            && let Some(prediction) = &mut self.prediction
            && let Some(moved) = prediction.reconcile(&self.replica, seats, inputs)
        {
            events.push_sample(Sample::Correction(moved));
        }
        Ok(is_news)
    }

    pub fn advance(
        &mut self,
        now: Timestamp,
        interpolation_time: f64,
        seats: &[Seat],
        inputs: &mut LocalInputs,
        events: &mut EventQueue,
    ) -> Result<(), ProtocolError> {
        self.replica.play_to(interpolation_time);
        if let Some(local_world) = &mut self.local_world {
            return local_world.advance(now, seats, inputs, events);
        }
        // Only a world can predict commands.
        inputs.retain_commands(|_| false);
        if let Some(prediction) = &mut self.prediction {
            prediction.advance(now, inputs);
        }
        Ok(())
    }

    /// The tick after which the inputs may still have to be replayed.
    pub fn replays_after(&self) -> Tick {
        if let Some(local_world) = &self.local_world {
            return local_world.replays_after();
        }
        self.prediction.as_ref().map_or(Tick::MAX, |prediction| prediction.snapshot_tick())
    }

    pub fn restart_prediction(&mut self) {
        if let Some(prediction) = &mut self.prediction {
            prediction.restart();
        }
        if let Some(local_world) = &mut self.local_world {
            local_world.restart();
        }
    }

    /// Draws the predicted entities at `input_time`, and the others at `interpolation_time`.
    pub fn draw(
        &mut self,
        interpolation_time: f64,
        input_time: f64,
        seats: &[Seat],
        inputs: &LocalInputs,
        mut canvas: Canvas<'_>,
    ) {
        let mut predicted_seats: &[Seat] = &[];
        if let Some(prediction) = &mut self.prediction {
            prediction.draw(input_time, inputs, &mut canvas);
            predicted_seats = seats;
        }
        let predicted = canvas.entities.len();
        self.replica.sample(interpolation_time, predicted_seats, canvas.entities);
        canvas.lives.extend(self.replica.generations(interpolation_time, predicted_seats));
        if predicted > 0 {
            remove_shadowed(canvas.entities, predicted);
        }
        if let Some(local_world) = &mut self.local_world {
            local_world.draw(input_time, seats, inputs, &self.replica, canvas);
        }
    }

    /// Call it after each draw.
    pub fn forget_ended(&mut self, scene: &Scene) {
        if let Some(prediction) = &mut self.prediction {
            prediction.forget_ended(scene);
        }
    }

    /// Adds the newest state to `out`, and returns its tick.
    pub fn newest(&self, out: &mut Entities) -> Option<Tick> {
        self.replica.newest(out);
        self.has_snapshot.then(|| self.replica.tick())
    }
}

/// Removes the entities that have the id of one of the first `predicted`. The server may still have a
/// predicted id on an entity that is not this client's.
fn remove_shadowed(entities: &mut Entities, predicted: usize) {
    let predicted_ids: Vec<_> = entities[..predicted].iter().map(Entity::id).collect();
    let mut index = 0;
    entities.retain(|entity| {
        let is_predicted = index < predicted;
        index += 1;
        is_predicted || !predicted_ids.contains(&entity.id())
    });
}
