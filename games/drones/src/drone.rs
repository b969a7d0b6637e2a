//! One seat's drone: its flight, its autopilot, and where it has lately been.

use std::collections::VecDeque;
use std::f32::consts::PI;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tickwire_sim::maths::{atan2, sin_cos, wrap_angle};
use tickwire_sim::rapier2d::prelude::{ColliderBuilder, RigidBodyBuilder, RigidBodyHandle, Vector};
use tickwire_sim::{EntityId, Physics, Rng, Seat, Tick};

use crate::arena::Arena;
use crate::{Config, Controls, entities};

/// The autopilot turns away from a wall that it would reach within this many seconds.
const LOOK_AHEAD: f32 = 0.8;

pub(crate) fn direction(heading: f32) -> Vector {
    let (sin, cos) = sin_cos(heading);
    Vector::new(cos, sin)
}

/// One tick's change of heading for a drone that flies aimlessly.
pub(crate) fn wander(rng: &mut Rng) -> f32 {
    if rng.chance(0.05) { rng.between(-0.1, 0.1) } else { 0.0 }
}

/// `heading` after a turn. Without a turn it keeps every bit.
pub(crate) fn turned(heading: f32, turn: f32) -> f32 {
    if turn == 0.0 { heading } else { wrap_angle(heading + turn) }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Drone {
    pub id: EntityId,
    pub seat: Seat,
    pub name: Arc<str>,
    /// `None` while the drone is down.
    body: Option<RigidBodyHandle>,
    launch_at: Tick,
    /// Where it is, or where it went down.
    pub position: Vector,
    pub heading: f32,
    pub speed: f32,
    pub velocity: Vector,
    pub hp: u16,
    pub autopilot: bool,
    pub shots: u16,
    pub next_shot: Tick,
    pub kills: u32,
    pub deaths: u32,
    /// Its position on each recent tick, newest first, for judging shots where their shooter saw it.
    trail: VecDeque<Option<Vector>>,
}

impl Drone {
    pub fn new(seat: Seat, name: Arc<str>) -> Self {
        Self {
            id: entities::drone_id(seat),
            seat,
            name,
            body: None,
            launch_at: Tick(0),
            position: Vector::ZERO,
            heading: 0.0,
            speed: 0.0,
            velocity: Vector::ZERO,
            hp: 0,
            autopilot: true,
            shots: 0,
            next_shot: Tick(0),
            kills: 0,
            deaths: 0,
            trail: VecDeque::new(),
        }
    }

    pub fn flying_at(&self) -> Option<Vector> {
        self.body.map(|_| self.position)
    }

    pub fn is_due(&self, tick: Tick) -> bool {
        self.body.is_none() && tick >= self.launch_at
    }

    pub fn launch(&mut self, place: Vector, config: &Config, physics: &mut Physics, rng: &mut Rng) {
        let body = RigidBodyBuilder::dynamic().translation(place).lock_rotations().can_sleep(false);
        self.body = Some(physics.spawn(
            self.id,
            body,
            ColliderBuilder::ball(config.radius).restitution(1.0).friction(0.0),
        ));
        (self.position, self.heading, self.hp) = (place, rng.between(-PI, PI), config.hp);
        self.trail.clear();
    }

    /// Takes the drone out of the air until `launch_at`.
    pub fn land(&mut self, physics: &mut Physics, launch_at: Tick) {
        if let Some(body) = self.body.take() {
            physics.remove_body(body);
        }
        self.launch_at = launch_at;
    }

    pub fn steer(
        &mut self,
        controls: &Controls,
        connected: bool,
        config: &Config,
        arena: &Arena,
        physics: &mut Physics,
        rng: &mut Rng,
    ) {
        self.autopilot &= !controls.steers();
        let Some(body) = self.body else { return };
        let turn = match self.autopilot || !connected {
            true => self.avoid_walls(config, arena).unwrap_or_else(|| wander(rng)),
            false => controls.turn * config.turn_per_tick(),
        };
        self.heading = turned(self.heading, turn);
        self.speed = config.speed(controls.throttle);
        self.velocity = direction(self.heading) * self.speed;
        // Rapier does extra work for each body that was touched since its last step.
        if physics.bodies[body].linvel() != self.velocity {
            physics.bodies[body].set_linvel(self.velocity, true);
        }
    }

    fn avoid_walls(&self, config: &Config, arena: &Arena) -> Option<f32> {
        let ahead = self.position + direction(self.heading) * (self.speed * LOOK_AHEAD + config.radius);
        let to_the_middle = self.position.perp_dot(ahead).signum();
        // Without the margin, a drone that flies almost along a wall would graze it.
        let limit = arena.half_side - 2.0 * config.radius;
        (ahead.abs().max_element() > limit).then(|| to_the_middle * config.turn_per_tick() / 2.0)
    }

    /// Takes over what the physics step did. After a bounce the drone heads where it was thrown.
    pub fn follow_body(&mut self, config: &Config, physics: &Physics) {
        if let Some(body) = self.body.map(|body| &physics.bodies[body]) {
            self.position = body.translation();
            let thrown = body.linvel();
            if thrown.distance_squared(self.velocity) > 1e-6 && thrown.length_squared() > 1e-6 {
                self.heading = atan2(thrown.y, thrown.x);
                self.velocity = direction(self.heading) * self.speed;
            }
        }
        self.trail.truncate(config.max_rewind_ticks() as usize + 2);
        self.trail.push_front(self.flying_at());
    }

    pub fn was_seen_lately(&self) -> bool {
        self.body.is_some() || self.trail.iter().any(Option::is_some)
    }

    /// Where the drone was `ticks` ago, if it was flying.
    pub fn position_ago(&self, ticks: f32) -> Option<Vector> {
        let at = |index: usize| self.trail.get(index).copied().flatten();
        let (newer, older) = (at(ticks as usize), at(ticks as usize + 1));
        newer.zip(older).map(|(newer, older)| newer + (older - newer) * ticks.fract()).or(newer).or(older)
    }
}
