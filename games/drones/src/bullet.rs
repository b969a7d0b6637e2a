//! Bullets. They are not bodies: each is swept along its path, so none can pass through anything.

use serde::{Deserialize, Serialize};
use tickwire_sim::rapier2d::prelude::{QueryFilter, Ray, Vector};
use tickwire_sim::{EntityId, Grid, Physics, Replicate, Seat, Tick};

use crate::drone::direction;
use crate::{Config, TICK_RATE, entities};

/// How much faster than its top speed a collision may carry a drone for a moment.
const JOLT: f32 = 1.5;

/// Nothing of it changes in flight, so it is sent to its shooter's prediction only once.
#[derive(Clone, Serialize, Deserialize, Replicate)]
#[replicate(by_hand)]
pub(crate) struct Bullet {
    #[predict]
    pub start: Vector,
    #[predict]
    pub velocity: Vector,
    #[predict]
    pub fired: Tick,
    /// The ticks of flight before a wall or old age.
    #[predict]
    pub range: f32,
    /// How many ticks in the past its shooter saw the targets. It keeps this for its whole flight.
    #[server]
    pub rewind: f32,
}

/// The whole ticks for which a bullet with this range is there.
pub(crate) fn flight_ticks(range: f32) -> u64 {
    u64::from(range.ceil() as u32).max(1)
}

impl Bullet {
    /// Walls never move, so one ray at the start finds the bullet's end.
    pub fn fire(config: &Config, physics: &Physics, from: Vector, heading: f32, tick: Tick) -> Self {
        let direction = direction(heading);
        let per_tick = config.bullet_speed * TICK_RATE.dt();
        let life = TICK_RATE.ticks_near(config.bullet_seconds) as f32;
        let wall = physics.cast_ray(
            &Ray::new(from, direction),
            config.radius + life * per_tick,
            true,
            QueryFilter::only_fixed(),
        );
        let distance = wall.map_or(f32::MAX, |(_, distance)| distance);
        Self {
            start: from + direction * config.radius.min(distance),
            velocity: direction * config.bullet_speed,
            fired: tick,
            range: ((distance - config.radius) / per_tick).clamp(0.0, life),
            rewind: 0.0,
        }
    }

    /// The tick on which it is gone.
    pub fn expires(&self) -> Tick {
        self.fired + flight_ticks(self.range)
    }

    pub fn position(&self, tick: Tick) -> Vector {
        self.start + self.velocity * (tick.since(self.fired) as f32 * TICK_RATE.dt())
    }

    /// The first drone in its way during the step to `tick`, as its shooter saw them.
    pub fn first_hit(
        &self,
        shooter: Seat,
        tick: Tick,
        config: &Config,
        targets: &Grid,
        physics: &Physics,
    ) -> Option<Seat> {
        let before = tick.back(1);
        let from = self.position(before);
        let path = self.velocity * TICK_RATE.dt();
        let share = (self.range - before.since(self.fired) as f32).min(1.0);
        let drift = (self.rewind + 2.0) * config.max_speed * JOLT * TICK_RATE.dt();
        let reach = config.radius + config.bullet_speed * TICK_RATE.dt() + drift;
        let mut first: Option<(f32, Seat)> = None;
        targets.within(from.to_array(), reach, |id, _| {
            let id = EntityId(id);
            let seat = entities::seat_of_drone(id);
            if seat == shooter {
                return;
            }
            let position_ago = |ticks| Some(physics.ticks_ago(ticks).pose_of(id)?.translation);
            let Some(end) = position_ago(self.rewind) else { return };
            let start = position_ago(self.rewind + 1.0).unwrap_or(end);
            let contact = first_contact(from - start, path - (end - start), config.radius)
                .filter(|&when| when <= share);
            if let Some(when) = contact
                && first.is_none_or(|first| (when, seat) < first)
            {
                first = Some((when, seat));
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
