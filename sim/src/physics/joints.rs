//! Joints in a predicted set.

use serde::{Deserialize, Serialize};
use tickwire_proto::EntityId;

use super::rapier::prelude::{GenericJoint, RigidBodyHandle};
use super::world::Physics;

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
