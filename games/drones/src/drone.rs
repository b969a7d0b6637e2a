//! One seat's drone: its flight and its autopilot.

use std::f32::consts::PI;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tickwire_sim::maths::{atan2, sin_cos, wrap_angle};
use tickwire_sim::rapier2d::prelude::{ColliderBuilder, RigidBody, RigidBodyBuilder, Vector};
use tickwire_sim::{Body, Physics, Replicate, Rng, Row, Tick};

use crate::arena::Arena;
use crate::{Config, Controls};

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

/// It has a body unless it is down.
#[derive(Clone, Default, Serialize, Deserialize, Replicate)]
#[replicate(by_hand, body)]
pub(crate) struct Drone {
    #[predict]
    pub radius: f32,
    #[predict]
    pub heading: f32,
    #[predict]
    pub autopilot: bool,
    #[predict(owner)]
    pub name: Arc<str>,
    #[predict(owner)]
    pub speed: f32,
    #[predict(owner)]
    pub hp: u16,
    #[predict(owner)]
    pub shots: u16,
    #[predict(owner)]
    pub next_shot: Tick,
    #[server]
    pub launch_at: Tick,
    /// Where it last went down.
    #[server]
    pub wreck: Vector,
    #[server]
    pub kills: u32,
    #[server]
    pub deaths: u32,
}

impl Body for Drone {
    fn build(&self) -> (RigidBodyBuilder, ColliderBuilder) {
        (
            RigidBodyBuilder::dynamic().lock_rotations().can_sleep(false),
            ColliderBuilder::ball(self.radius).restitution(1.0).friction(0.0),
        )
    }
}

/// Where a drone is, or where it went down.
pub(crate) fn position(drone: &Row<Drone>, physics: &Physics) -> Vector {
    if drone.has_body() { physics.bodies[drone.body()].translation() } else { drone.wreck }
}

pub(crate) fn launch(
    drone: &mut Row<Drone>,
    place: Vector,
    config: &Config,
    physics: &mut Physics,
    rng: &mut Rng,
) {
    drone.add_body(physics, place);
    drone.heading = rng.between(-PI, PI);
    drone.hp = config.hp;
}

/// Takes a drone out of the air until `launch_at`.
pub(crate) fn land(drone: &mut Row<Drone>, physics: &mut Physics, launch_at: Tick) {
    drone.wreck = position(drone, physics);
    drone.launch_at = launch_at;
    drone.remove_body(physics);
}

impl Drone {
    pub fn new(name: Arc<str>, config: &Config) -> Self {
        Self { name, radius: config.radius, autopilot: true, ..Self::default() }
    }

    pub fn velocity(&self) -> Vector {
        direction(self.heading) * self.speed
    }

    pub fn take_controls(&mut self, controls: &Controls, config: &Config) {
        self.autopilot &= !controls.steers();
        self.speed = config.speed(controls.throttle);
    }

    /// Without a turn the heading keeps every bit, and so costs no bytes.
    pub fn turn(&mut self, angle: f32) {
        if angle != 0.0 {
            self.heading = wrap_angle(self.heading + angle);
        }
    }

    /// The autopilot's turn, if a wall is ahead.
    pub fn avoid_walls(&self, position: Vector, config: &Config, arena: &Arena) -> Option<f32> {
        let ahead = position + direction(self.heading) * (self.speed * LOOK_AHEAD + config.radius);
        let to_the_middle = position.perp_dot(ahead).signum();
        // Without the margin, a drone that flies almost along a wall would graze it.
        let limit = arena.half_side - 2.0 * config.radius;
        (ahead.abs().max_element() > limit).then(|| to_the_middle * config.turn_per_tick() / 2.0)
    }

    /// After a bounce the drone heads where it was thrown, at its own speed.
    pub fn bounce(&mut self, body: &mut RigidBody) {
        let thrown = body.linvel();
        if thrown.length_squared() > 1e-6 {
            self.heading = atan2(thrown.y, thrown.x);
        }
        body.set_linvel(self.velocity(), true);
    }
}
