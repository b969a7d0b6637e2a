//! The figures of a prediction test, and how each is taken.

use std::time::Duration;

use serde::Serialize;
use tickwire_client_core::{Sample, Scene};
use tickwire_sim::{Entity, Seat};

use super::truth::Truth;

/// Two bodies count as touching, for the overlap, if they are at most this many metres apart.
const TOUCHING: f32 = 0.05;

/// One frame of one client, with what was really there.
#[non_exhaustive]
pub struct Picture<'a> {
    /// The client's number.
    pub client: usize,
    /// Its first seat.
    pub seat: Seat,
    /// What it drew.
    pub scene: &'a Scene,
    /// What it drew on the frame before.
    pub before: &'a Scene,
    /// The server's states, from before the scene's `tick` to after its `own_tick`.
    pub truth: &'a Truth,
}

/// The median and the 99th percentile of some measurements.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Spread {
    /// Half are at most this.
    pub p50: f32,
    /// 99 in 100 are at most this.
    pub p99: f32,
}

impl Spread {
    /// `None` if there are no figures.
    pub fn of(mut figures: Vec<f32>) -> Option<Self> {
        figures.sort_unstable_by(f32::total_cmp);
        let last = figures.len().checked_sub(1)?;
        Some(Self { p50: figures[last / 2], p99: figures[(last * 99).div_ceil(100)] })
    }
}

/// How well a game is predicted. Lengths are in the game's units. A figure is `None` if nothing gave rise to it, and
/// teleports count in none.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PredictionReport {
    /// How far from its true place each of a player's own entities is drawn.
    pub own_error_m: Option<Spread>,
    /// How far a snapshot moves the own entity that it moves most.
    pub correction_m: Option<Spread>,
    /// The error of the other entities that are drawn at the player's time, while they move.
    pub near_error_m: Option<Spread>,
    /// How far a snapshot moves the one of those that it moves most.
    pub near_correction_m: Option<Spread>,
    /// How much deeper an own body is drawn in another than it is on the server, while they touch in either.
    pub overlap_m: Option<Spread>,
    /// How much farther an entity goes in a frame than its own speed explains, while its lead changes.
    pub border_jump_m: Option<Spread>,
    /// A client's time for one frame, by the wall clock: its packets, its prediction and its scene.
    pub frame_ms: Option<Spread>,
    /// UDP payload for one client.
    pub bytes_down_per_second: f64,
    /// The `#[server]` fields that were seen to change what `step` does within a quarter of a second.
    pub unsent_state: Vec<String>,
}

#[derive(Default)]
pub(super) struct Measurements {
    own_errors: Vec<f32>,
    corrections: Vec<f32>,
    near_errors: Vec<f32>,
    near_corrections: Vec<f32>,
    overlaps: Vec<f32>,
    border_jumps: Vec<f32>,
    frames: Vec<f32>,
}

impl Picture<'_> {
    /// How far an entity is drawn from its true place at the player's time.
    pub fn error(&self, drawn: &Entity) -> Option<f32> {
        let error = self.truth.at(self.scene.own_tick, drawn.id())?.distance_to(drawn);
        (error <= drawn.kind().snap_distance()).then_some(error)
    }

    /// How much deeper two entities are drawn in each other than they are at the player's time. `None` unless both
    /// have bodies, which touch in the picture or in truth.
    pub fn overlap(&self, first: &Entity, second: &Entity) -> Option<f32> {
        let world = self.truth.world()?;
        let drawn = world.gap_between(first, second)?;
        let [first, second] = [first, second].map(|entity| self.truth.at(self.scene.own_tick, entity.id()));
        let real = world.gap_between(&first?, &second?)?;
        (drawn.min(real) <= TOUCHING).then(|| (real.min(0.0) - drawn.min(0.0)).max(0.0))
    }

    /// How much farther an entity has gone since the last frame than its speed at either time explains.
    fn jump(&self, drawn: &Entity) -> Option<f32> {
        let way = self.before.entities.by_id(drawn.id())?.distance_to(drawn);
        let own_motion =
            self.moved(drawn, |scene| scene.tick)?.max(self.moved(drawn, |scene| scene.own_tick)?);
        (way <= drawn.kind().snap_distance()).then_some((way - own_motion).max(0.0))
    }

    /// How far an entity has really moved between the last frame and this one, at one of their two times.
    fn moved(&self, entity: &Entity, time: fn(&Scene) -> f64) -> Option<f32> {
        let [before, now] = [self.before, self.scene].map(|scene| self.truth.at(time(scene), entity.id()));
        Some(before?.distance_to(&now?))
    }
}

impl Measurements {
    pub fn note_frame(&mut self, time: Duration) {
        self.frames.push(time.as_secs_f32() * 1e3);
    }

    pub fn note_samples(&mut self, samples: Vec<Sample>) {
        for sample in samples {
            match sample {
                Sample::Correction(moved) => self.corrections.push(moved),
                Sample::NearCorrection(moved) => self.near_corrections.push(moved),
                _ => {}
            }
        }
    }

    pub fn note_picture(&mut self, picture: &Picture<'_>) {
        let Picture { scene, before, seat, .. } = picture;
        let placed = || scene.entities.iter().filter(|entity| entity.kind().field("x").is_some());
        for entity in placed() {
            let id = entity.id();
            let is_own = entity.owner() == Some(*seat);
            if is_own && scene.is_predicted(id) {
                self.own_errors.extend(picture.error(entity));
                for other in placed().filter(|other| other.owner() != Some(*seat)) {
                    self.overlaps.extend(picture.overlap(entity, other));
                }
            } else if scene.is_predicted(id) && picture.moved(entity, |scene| scene.own_tick) > Some(0.0) {
                self.near_errors.extend(picture.error(entity));
            }
            if !is_own && scene.lead(id) != before.lead(id) {
                self.border_jumps.extend(picture.jump(entity));
            }
        }
    }

    pub fn into_report(self, bytes_down_per_second: f64, unsent_state: Vec<String>) -> PredictionReport {
        PredictionReport {
            own_error_m: Spread::of(self.own_errors),
            correction_m: Spread::of(self.corrections),
            near_error_m: Spread::of(self.near_errors),
            near_correction_m: Spread::of(self.near_corrections),
            overlap_m: Spread::of(self.overlaps),
            border_jump_m: Spread::of(self.border_jumps),
            frame_ms: Spread::of(self.frames),
            bytes_down_per_second,
            unsent_state,
        }
    }
}
