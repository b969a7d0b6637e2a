//! What the shared physics code needs to know of the plane.

use rapier2d::prelude::{HeightField, Pose, RigidBody, Rotation, Vector};
use tickwire_proto::{Entity, Field, Kind};

use crate::maths;
use crate::partial::BodyMotion;
pub(super) use crate::physics_fingerprint;

pub(super) fn placed_kind(name: &str) -> Kind {
    Kind::new(name)
}

pub(super) fn motion_fields(reach: f32, top_speed: f32, turns: bool) -> Vec<Field> {
    let mut fields = Kind::body("", reach, top_speed).fields().to_vec();
    fields.retain(|field| turns || !["angle", "spin"].contains(&field.name()));
    fields
}

fn angle_of(body: &RigidBody) -> f32 {
    maths::atan2(body.rotation().sin(), body.rotation().cos())
}

/// Adds the values of [`motion_fields`].
pub(super) fn publish_motion<'a>(body: &RigidBody, turns: bool, entity: &'a mut Entity) -> &'a mut Entity {
    let position = body.translation();
    let velocity = body.linvel();
    entity.with(position.x).with(position.y);
    entity.with(velocity.x).with(velocity.y);
    if turns {
        entity.with(angle_of(body)).with(body.angvel());
    }
    entity
}

pub(super) fn pose_in(entity: &Entity) -> Pose {
    Pose::new(entity.position().into(), entity.number("angle"))
}

/// A body's pose and velocity, exactly.
pub(super) fn motion_numbers(body: &RigidBody) -> [f32; 7] {
    let position = body.translation();
    let velocity = body.linvel();
    [
        position.x,
        position.y,
        body.rotation().cos(),
        body.rotation().sin(),
        velocity.x,
        velocity.y,
        body.angvel(),
    ]
}

/// For rotations that are a tick apart.
pub(super) fn rotation_between(from: Rotation, to: Rotation, share: f32) -> Rotation {
    let [from, to] = [from, to].map(|rotation| Vector::new(rotation.cos(), rotation.sin()));
    let facing = (from + (to - from) * share).try_normalize().unwrap_or(from);
    Rotation::from_cos_sin_unchecked(facing.x, facing.y)
}

/// The turn about z, as `[x, y, z, w]`.
#[cfg(not(target_family = "wasm"))]
pub(super) fn quaternion(rotation: Rotation) -> [f32; 4] {
    let (sin, cos) = maths::sin_cos(maths::atan2(rotation.sin(), rotation.cos()) / 2.0);
    [0.0, 0.0, sin, cos]
}

pub(super) fn heights(field: &HeightField) -> &[f32] {
    field.heights()
}

impl BodyMotion for RigidBody {
    fn axes(&self) -> impl Iterator<Item = [f32; 2]> + Clone {
        let position = self.translation();
        let velocity = self.linvel();
        [[position.x, velocity.x], [position.y, velocity.y], [angle_of(self), self.angvel()]].into_iter()
    }

    fn set_axes(&mut self, axes: &[[f32; 2]]) {
        let &[[x, vx], [y, vy], [angle, spin]] = axes else { return };
        let (sin, cos) = maths::sin_cos(angle);
        self.set_position(
            Pose::from_parts(Vector::new(x, y), Rotation::from_cos_sin_unchecked(cos, sin)),
            false,
        );
        self.set_linvel(Vector::new(vx, vy), false);
        self.set_angvel(spin, false);
    }
}
