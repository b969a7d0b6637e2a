//! Bodies and joints as members of a predicted set.

use rapier2d::prelude::{GenericJoint, Pose, RigidBody, RigidBodyHandle, Rotation, Vector};
use serde::{Deserialize, Serialize};
use tickwire_proto::EntityId;
use tickwire_proto::predicted::SetMember;

use super::world::{Physics, angle_of};
use crate::maths;
use crate::partial::{MemberReader, MemberWriter};

/// Keeps a client's bodies within what Rapier's arithmetic bears, whatever a server sends.
const MAX_STEPS: f32 = 1e9;

fn rate_scale(dt: f32) -> f32 {
    SetMember::STEPS_PER_UNIT * SetMember::RATE_TICKS as f32 * dt
}

fn quantise(value: f32) -> i32 {
    libm::roundf(value).clamp(-MAX_STEPS, MAX_STEPS) as i32
}

impl MemberWriter<'_> {
    /// Gives the member a body's pose and velocity, to a quarter of a millimetre.
    pub fn put_motion(&mut self, body: &RigidBody) -> &mut Self {
        let places = [body.translation().x, body.translation().y, angle_of(body)];
        let rates = [body.linvel().x, body.linvel().y, body.angvel()];
        let motion = &mut self.member.motion;
        motion.clear();
        motion.extend(places.map(|place| quantise(place * SetMember::STEPS_PER_UNIT)));
        motion.extend(rates.map(|rate| quantise(rate * rate_scale(self.dt))));
        self
    }
}

impl MemberReader<'_> {
    /// Whether the member was given a body's motion.
    pub fn has_motion(&self) -> bool {
        !self.motion.is_empty()
    }

    /// Gives a body the member's pose and velocity, if it has them.
    pub fn apply_motion(&self, body: &mut RigidBody) {
        let &[x, y, angle, vx, vy, spin] = self.motion else { return };
        let place = |steps: i32| steps as f32 / SetMember::STEPS_PER_UNIT;
        let rate = |steps: i32| steps as f32 / rate_scale(self.dt);
        let (sin, cos) = maths::sin_cos(place(angle));
        let rotation = Rotation::from_cos_sin_unchecked(cos, sin);
        body.set_position(Pose::from_parts(Vector::new(place(x), place(y)), rotation), false);
        body.set_linvel(Vector::new(rate(vx), rate(vy)), false);
        body.set_angvel(rate(spin), false);
    }
}

/// A joint of one member, with its ends by name. `None` is the level.
#[derive(Serialize, Deserialize)]
pub(crate) struct SentJoint {
    ends: [Option<EntityId>; 2],
    joint: GenericJoint,
}

impl Physics {
    /// The joints that go with a body. One between two entities goes with the first, if both are in the set.
    pub(crate) fn joints_to_send(
        &self,
        body: RigidBodyHandle,
        is_in_set: impl Fn(EntityId) -> bool,
    ) -> Vec<SentJoint> {
        let mut joints = Vec::new();
        for (first, second, _, joint) in self.impulse_joints_with(body) {
            let ends = [first, second].map(|end| self.entity_in_body(end));
            if (first != body && ends[0].is_some()) || !ends.iter().flatten().all(|&id| is_in_set(id)) {
                continue;
            }
            let mut joint = joint.data;
            // The client's end is its ground, which is at the origin.
            if ends[0].is_none() {
                joint.local_frame1 = *self.bodies[first].position() * joint.local_frame1;
            }
            if ends[1].is_none() {
                joint.local_frame2 = *self.bodies[second].position() * joint.local_frame2;
            }
            // These change on every tick, and no step reads them.
            for limit in &mut joint.limits {
                limit.impulse = 0.0;
            }
            for motor in &mut joint.motors {
                motor.impulse = 0.0;
            }
            joints.push(SentJoint { ends, joint });
        }
        joints
    }

    pub(crate) fn restore_joint(&mut self, sent: &SentJoint) {
        let ground = self.tracking().ground;
        if let [Some(first), Some(second)] =
            sent.ends.map(|end| end.map_or(Some(ground), |id| self.body_of(id)))
            && first != second
        {
            self.insert_impulse_joint(first, second, sent.joint);
        }
    }
}
