//! The walls and obstacles. They follow from the config alone, so a client can predict against them.

use serde::{Deserialize, Serialize};
use tickwire_sim::rapier2d::prelude::{ColliderBuilder, Vector};
use tickwire_sim::{Physics, Rng, Seed};

use crate::Config;

pub(crate) const WALL_THICKNESS: f32 = 8.0;
/// The side of the squares that each hold one obstacle.
const PLOT: f32 = 60.0;

/// An upright rectangle.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Wall {
    pub centre: Vector,
    pub half: Vector,
}

impl Wall {
    /// The shortest way from the rectangle to `point`; zero inside it.
    pub fn offset_to(&self, point: Vector) -> Vector {
        point - point.clamp(self.centre - self.half, self.centre + self.half)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Arena {
    pub half_side: f32,
    pub walls: Vec<Wall>,
}

impl Arena {
    pub fn build(config: &Config, physics: &mut Physics) -> Self {
        let half_side = config.half_side();
        let (middle, half) =
            (half_side + WALL_THICKNESS / 2.0, Vector::new(WALL_THICKNESS / 2.0, half_side + WALL_THICKNESS));
        let mut walls = Vec::new();
        for side in [-middle, middle] {
            walls.push(Wall { centre: Vector::new(side, 0.0), half });
            walls.push(Wall { centre: Vector::new(0.0, side), half: Vector::new(half.y, half.x) });
        }
        let plots = if config.map == 0 { 0 } else { (2.0 * half_side / PLOT) as u32 };
        let mut rng = Rng::new(Seed::from(u64::from(config.map)));
        for plot in 0..plots * plots {
            let mut whole = |low, high| rng.between(low, high).round();
            let middle = |line: u32| (line as f32 + 0.5) * 2.0 * half_side / plots as f32 - half_side;
            let centre = Vector::new(
                middle(plot % plots).round() + whole(-12.0, 12.0),
                middle(plot / plots).round() + whole(-12.0, 12.0),
            );
            let (long, short) = (whole(3.0, 8.0), whole(1.0, 4.0) / 2.0);
            walls.push(Wall {
                centre,
                half: if rng.chance(0.5) { Vector::new(long, short) } else { Vector::new(short, long) },
            });
        }
        for wall in &walls {
            let collider = ColliderBuilder::cuboid(wall.half.x, wall.half.y).translation(wall.centre);
            physics.insert_collider(collider.restitution(1.0).friction(0.0), None);
        }
        // Queries see a collider only after a step.
        physics.step();
        Self { half_side, walls }
    }

    /// A place at least `clearance` from every wall and, if one turns up soon, from `others` too.
    pub fn free_place(
        &self,
        rng: &mut Rng,
        clearance: f32,
        others: impl Iterator<Item = Vector> + Clone,
    ) -> Vector {
        let (reach, mut patience) = (self.half_side - clearance, 32_u32);
        let is_clear = |offset: Vector| offset.length_squared() >= clearance * clearance;
        loop {
            let place = Vector::new(rng.between(-reach, reach), rng.between(-reach, reach));
            patience = patience.saturating_sub(1);
            if self.walls.iter().all(|wall| is_clear(wall.offset_to(place)))
                && (patience == 0 || others.clone().all(|other| is_clear(other - place)))
            {
                return place;
            }
        }
    }
}
