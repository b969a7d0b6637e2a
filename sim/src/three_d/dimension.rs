//! What the shared physics code needs to know of space.

use rapier3d::prelude::{HeightField, Pose, RigidBody, Rotation, Vector};
use tickwire_proto::{Entity, Field, Kind, Value};

pub(super) use super::fingerprint::physics_fingerprint;
use crate::partial::BodyMotion;
use crate::values::{RotationValue, VectorValue};

/// On each axis, which keeps a position within a centimetre.
const POSITION_TOLERANCE: f64 = 0.0057;
/// Just under 2°.
const ROTATION_TOLERANCE: f64 = 0.0348;
/// A faster spin is sent as this, in radians a second. The rotation is then only sent more often.
const MAX_SPIN: f32 = 51.0;

pub(super) fn placed_kind(name: &str) -> Kind {
    Kind::new(name).in_3d().with_optional_rates()
}

pub(super) fn motion_fields(reach: f32, top_speed: f32, turns: bool) -> Vec<Field> {
    let position =
        |name, rate| Field::number(name, -reach..=reach, 0.005).rate(rate).tolerance(POSITION_TOLERANCE);
    let velocity = |name| Field::number(name, -top_speed..=top_speed, 0.04);
    let mut fields = vec![position("x", "vx"), position("y", "vy"), position("z", "vz")];
    fields.extend(["vx", "vy", "vz"].map(velocity));
    if turns {
        fields.push(Field::rotation("rotation", 8).rate("spin").tolerance(ROTATION_TOLERANCE));
        fields.push(Field::vector("spin", MAX_SPIN, 0.2));
    }
    fields
}

/// Adds the values of [`motion_fields`].
pub(super) fn publish_motion<'a>(body: &RigidBody, turns: bool, entity: &'a mut Entity) -> &'a mut Entity {
    let position = body.translation();
    let velocity = body.linvel();
    entity.with(position.x).with(position.y).with(position.z);
    entity.with(velocity.x).with(velocity.y).with(velocity.z);
    if turns {
        let spin = body.angvel().to_array().map(|part| part.clamp(-MAX_SPIN, MAX_SPIN));
        entity.with(body.rotation().to_array()).with(spin);
    }
    entity
}

pub(super) fn pose_in(entity: &Entity) -> Pose {
    Pose::from_parts(entity.position_3d().into(), Rotation::from_array(entity.rotation("rotation")))
}

/// A body's pose and velocity, exactly.
pub(super) fn motion_numbers(body: &RigidBody) -> [f32; 13] {
    let [x, y, z] = body.translation().to_array();
    let [i, j, k, w] = body.rotation().to_array();
    let [vx, vy, vz] = body.linvel().to_array();
    let [about_x, about_y, about_z] = body.angvel().to_array();
    [x, y, z, i, j, k, w, vx, vy, vz, about_x, about_y, about_z]
}

/// For rotations that are a tick apart.
pub(super) fn rotation_between(from: Rotation, to: Rotation, share: f32) -> Rotation {
    from.lerp(to, share)
}

#[cfg(not(target_family = "wasm"))]
pub(super) fn quaternion(rotation: Rotation) -> [f32; 4] {
    rotation.to_array()
}

pub(super) fn heights(field: &HeightField) -> &[f32] {
    field.heights().data()
}

/// The map from a spin to four times the change of the Rodrigues parameters `p`. With `-p` it is its own
/// transpose, and so its inverse times (1 + p²)².
fn rodrigues_rate(p: Vector, spin: Vector) -> Vector {
    (1.0 - p.length_squared()) * spin + 2.0 * spin.cross(p) + 2.0 * p * spin.dot(p)
}

/// A rotation goes as its modified Rodrigues parameters: its axis times the tangent of a quarter of its angle. Four
/// times those are about radians. They change smoothly as a body turns, and need no trigonometry.
impl BodyMotion for RigidBody {
    fn axes(&self) -> impl Iterator<Item = [f32; 2]> + Clone {
        let rotation = if self.rotation().w < 0.0 { -*self.rotation() } else { *self.rotation() };
        let p = Vector::new(rotation.x, rotation.y, rotation.z) / (1.0 + rotation.w);
        let parts = [(self.translation(), self.linvel()), (4.0 * p, rodrigues_rate(p, self.angvel()))];
        parts.into_iter().flat_map(|(place, rate)| [[place.x, rate.x], [place.y, rate.y], [place.z, rate.z]])
    }

    fn set_axes(&mut self, axes: &[[f32; 2]]) {
        let &[[x, vx], [y, vy], [z, vz], [i, vi], [j, vj], [k, vk]] = axes else { return };
        let p = Vector::new(i, j, k) / 4.0;
        let scale = 1.0 + p.length_squared();
        let axis = 2.0 * p / scale;
        let rotation = Rotation::from_xyzw(axis.x, axis.y, axis.z, 2.0 / scale - 1.0);
        self.set_position(Pose::from_parts(Vector::new(x, y, z), rotation), false);
        self.set_linvel(Vector::new(vx, vy, vz), false);
        self.set_angvel(rodrigues_rate(-p, Vector::new(vi, vj, vk)) / (scale * scale), false);
    }
}

impl VectorValue for Vector {}

impl RotationValue for Rotation {
    fn to_value(&self) -> Value {
        Value::Rotation(self.to_array())
    }

    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Rotation(rotation) = value { Some(Self::from_array(*rotation)) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use rapier3d::prelude::RigidBodyBuilder;

    use super::*;
    use crate::Rng;

    #[test]
    fn a_bodys_axes_give_it_back_and_change_at_their_rates() {
        let mut rng = Rng::new(1.into());
        for _ in 0..1000 {
            let mut vector = |most: f32| Vector::from([(); 3].map(|()| rng.between(-most, most)));
            let turn = vector(1.7);
            let spin = vector(20.0);
            let body =
                RigidBodyBuilder::dynamic().translation(vector(30.0)).rotation(turn).angvel(spin).build();
            let axes: Vec<_> = body.axes().collect();

            let mut copy = RigidBodyBuilder::dynamic().build();
            copy.set_axes(&axes);
            assert_eq!(copy.translation(), body.translation());
            assert!(copy.rotation().dot(*body.rotation()).abs() > 1.0 - 1e-6);
            assert!(copy.angvel().distance(spin) < 1e-3);

            let dt = 1e-4;
            copy.set_rotation(Rotation::from_scaled_axis(spin * dt) * *body.rotation(), false);
            for ([later, _], [place, rate]) in copy.axes().zip(axes).skip(3) {
                assert!(((later - place) / dt - rate).abs() < 0.2, "{later}, {place}, {rate}");
            }
        }
    }
}
