//! Whether the level stands between two places.

use super::rapier::prelude::{QueryFilter, Ray, Vector};
use super::world::Physics;

/// A place that is moved towards a wall stops this far short of it.
const WALL_GAP: f32 = 0.02;

impl Physics {
    /// Whether someone at `eye` can see `target`, or could if each moved by up to `margin`. Only fixed, solid
    /// colliders are in the way.
    ///
    /// A client learns of an entity a moment after the server has let it. So that nobody pops into view, make
    /// `margin` a body's half height and as far as it moves in a round trip. The margin never reaches through a wall.
    pub fn line_of_sight(&self, eye: Vector, target: Vector, margin: f32) -> bool {
        if self.is_clear(eye, target) {
            return true;
        }
        let eyes = self.places_around(eye, margin);
        let targets = self.places_around(target, margin);
        eyes.iter().any(|&eye| targets.iter().any(|&target| self.is_clear(eye, target)))
    }

    /// The part of `way` that is free.
    fn free_share(&self, from: Vector, way: Vector) -> Option<f32> {
        let walls = QueryFilter::only_fixed().exclude_sensors();
        self.cast_ray(&Ray::new(from, way), 1.0, true, walls).map(|(_, share)| share)
    }

    fn is_clear(&self, from: Vector, to: Vector) -> bool {
        self.free_share(from, to - from).is_none()
    }

    /// One each way along each axis.
    fn places_around(&self, centre: Vector, margin: f32) -> Vec<Vector> {
        let place = |direction: Vector| match self.free_share(centre, direction * margin) {
            Some(share) => centre + direction * (share * margin - WALL_GAP).max(0.0),
            None => centre + direction * margin,
        };
        Vector::AXES.into_iter().flat_map(|axis| [place(axis), place(-axis)]).collect()
    }
}
