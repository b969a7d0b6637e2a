//! Bullets. They are not bodies: each is swept along its path, so none can pass through anything.

use serde::{Deserialize, Serialize};
use tickwire_sim::rapier2d::prelude::{QueryFilter, Ray, Vector};
use tickwire_sim::{EntityId, Grid, Physics, Seat, Tick};

use crate::drone::{Drone, direction};
use crate::{Config, TICK_RATE, entities};

/// How much faster than its top speed a collision may carry a drone for a moment.
const JOLT: f32 = 1.5;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Bullet {
    pub id: EntityId,
    pub owner: Seat,
    pub position: Vector,
    pub velocity: Vector,
    /// The tick on which it is gone.
    pub expires: Tick,
    /// The ticks of flight left before a wall or old age.
    range: f32,
    /// How many ticks in the past its shooter saw the targets. It keeps this for its whole flight.
    pub rewind: f32,
}

impl Bullet {
    /// Walls never move, so one ray at the start finds the bullet's end.
    pub fn fire(
        config: &Config,
        physics: &Physics,
        owner: Seat,
        from: Vector,
        heading: f32,
        tick: Tick,
        shots: u16,
    ) -> Self {
        let (direction, per_tick) = (direction(heading), config.bullet_speed * TICK_RATE.dt());
        let life = TICK_RATE.ticks_near(config.bullet_seconds) as f32;
        let wall = physics.cast_ray(
            &Ray::new(from, direction),
            config.radius + life * per_tick,
            true,
            QueryFilter::only_fixed(),
        );
        let distance = wall.map_or(f32::MAX, |(_, distance)| distance);
        let range = ((distance - config.radius) / per_tick).clamp(0.0, life);
        Self {
            id: entities::bullet_id(config, owner, shots),
            owner,
            position: from + direction * config.radius.min(distance),
            velocity: direction * config.bullet_speed,
            expires: tick + (range.ceil() as u64).max(1),
            range,
            rewind: 0.0,
        }
    }

    /// Flies for one tick, and returns the first drone in the way.
    pub fn fly(&mut self, config: &Config, targets: &Grid, drones: &[Option<Drone>]) -> Option<Seat> {
        let (from, path, share) = (self.position, self.velocity * TICK_RATE.dt(), self.range.min(1.0));
        self.position += path;
        self.range -= share;
        let drift = (self.rewind + 2.0) * config.max_speed * JOLT * TICK_RATE.dt();
        let reach = config.radius + config.bullet_speed * TICK_RATE.dt() + drift;
        let mut first: Option<(f32, Seat)> = None;
        targets.within(from.to_array(), reach, |seat, _| {
            let Some(drone) = drones[seat as usize].as_ref().filter(|drone| drone.seat != self.owner) else {
                return;
            };
            let Some(end) = drone.position_ago(self.rewind) else { return };
            let start = drone.position_ago(self.rewind + 1.0).unwrap_or(end);
            let contact = first_contact(from - start, path - (end - start), config.radius)
                .filter(|&when| when <= share);
            if let Some(when) = contact
                && first.is_none_or(|first| (when, drone.seat) < first)
            {
                first = Some((when, drone.seat));
            }
        });
        first.map(|(_, seat)| seat)
    }
}

/// The share of `motion` after which a point at `offset` from a circle's centre first touches it.
fn first_contact(offset: Vector, motion: Vector, radius: f32) -> Option<f32> {
    let (gap, approach) = (offset.length_squared() - radius * radius, -offset.dot(motion));
    if gap <= 0.0 {
        return Some(0.0);
    }
    let discriminant = approach * approach - motion.length_squared() * gap;
    (approach > 0.0 && discriminant >= 0.0).then(|| gap / (approach + discriminant.sqrt()))
}
