//! Takes over a match that version 1 of the rules saved.

use std::sync::Arc;

use serde::Deserialize;
use tickwire_sim::rapier2d::prelude::{RigidBodyHandle, Vector};
use tickwire_sim::{EntityId, Game, OldState, Physics, Rng, Seat, Seed, Tick};

use crate::arena::Arena;
use crate::bullet::{Bullet, flight_ticks};
use crate::drone::Drone;
use crate::{Config, Drones, entities};

#[derive(Deserialize)]
struct OldDrones {
    _config: Config,
    _arena: Arena,
    _physics: Physics,
    rng: Rng,
    drones: Vec<Option<OldDrone>>,
    bullets: Vec<OldBullet>,
}

#[derive(Deserialize)]
struct OldDrone {
    _id: EntityId,
    _seat: Seat,
    name: Arc<str>,
    body: Option<RigidBodyHandle>,
    launch_at: Tick,
    position: Vector,
    heading: f32,
    speed: f32,
    velocity: Vector,
    hp: u16,
    autopilot: bool,
    shots: u16,
    next_shot: Tick,
    kills: u32,
    deaths: u32,
    _trail: Vec<Option<Vector>>,
}

#[derive(Deserialize)]
struct OldBullet {
    id: EntityId,
    owner: Seat,
    position: Vector,
    velocity: Vector,
    expires: Tick,
    /// The ticks of flight that were left.
    range: f32,
    rewind: f32,
}

/// Only the drones' past positions are lost, so for a moment a rewound shot finds no target.
#[inline]
pub(crate) fn from_version_1(config: &Config, old: OldState<'_>) -> Option<Drones> {
    let old: OldDrones = old.read()?;
    let mut game = Drones { rng: old.rng, ..Drones::new(config, Seed::default()) };
    for (seat, drone) in (0..config.seats).map(Seat).zip(old.drones) {
        let Some(drone) = drone else { continue };
        let fields = Drone {
            radius: config.radius,
            heading: drone.heading,
            autopilot: drone.autopilot,
            name: drone.name,
            speed: drone.speed,
            hp: drone.hp,
            shots: drone.shots,
            next_shot: drone.next_shot,
            launch_at: drone.launch_at,
            wreck: drone.position,
            kills: drone.kills,
            deaths: drone.deaths,
        };
        let row = game.drones.insert(entities::drone_id(seat), seat, fields);
        if drone.body.is_some() {
            let body = row.add_body(&mut game.physics, drone.position).body();
            game.physics.bodies[body].set_linvel(drone.velocity, true);
        }
    }
    for OldBullet { id, owner, position, velocity, expires, range, rewind } in old.bullets {
        // Each bullet starts afresh from where it is. Until the next step, only they need the tick.
        game.tick = expires.back(flight_ticks(range));
        game.add_bullet(id, owner, Bullet { start: position, velocity, fired: game.tick, range, rewind });
    }
    Some(game)
}
