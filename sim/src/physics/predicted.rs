//! A physics world whose entities clients can predict.

use tickwire_proto::{Entity, EntityId, Seat};
use xxhash_rust::xxh3::xxh3_64;

use super::cold_start::ColdStart;
use super::dimension;
use super::meshes::mesh_hash;
use super::rapier::parry::query;
use super::rapier::prelude::{
    Collider, GenericJoint, ImpulseJointHandle, RigidBody, RigidBodyBuilder, RigidBodyHandle, Vector,
};
use super::tracking::{BodyPresence, Reach, Tracking, solid_shapes};
use super::world::Physics;
use crate::panic::blame_game;

/// 0.4 s at the usual tick rate: a round trip of 300 ms, and the interpolation delay.
const DEFAULT_REWIND_TICKS: u16 = 24;
/// Without a warm start, a stack needs this many to stand.
const SOLVER_ITERATIONS: usize = 8;

fn not_predicted() -> ! {
    blame_game(format_args!(
        "this needs a world that was made by `Physics::predicted`, not by `Physics::new`"
    ))
}

impl Physics {
    /// An empty world for a game whose state derives [`State`](macro@crate::State). Each step takes `dt` seconds.
    ///
    /// It remembers where its entities were, for [`Self::rewound`]. And its solver carries nothing from one step to
    /// the next, so that a client which knows only places and speeds steps as the server does.
    pub fn predicted(gravity: Vector, dt: f32) -> Self {
        let mut physics = Self::new(gravity, dt);
        let solver = &mut physics.integration_parameters;
        // Both of these would keep contacts of their own from step to step.
        solver.contact_recycling = false;
        solver.contact_clustering = false;
        solver.num_solver_iterations = SOLVER_ITERATIONS;
        physics.narrow_phase.set_query_dispatcher(ColdStart::default());
        let ground = physics.insert_body(RigidBodyBuilder::fixed());
        physics.tracking = Some(Box::new(Tracking {
            reach: Reach::default(),
            max_rewind: DEFAULT_REWIND_TICKS,
            ground,
            bodies: Default::default(),
            ids_taken: Default::default(),
            first_count: 0,
        }));
        physics
    }

    /// Sets how much of the world a client predicts.
    pub fn with_reach(mut self, reach: Reach) -> Self {
        self.tracking_mut().reach = reach;
        self
    }

    /// Sets the most ticks that [`Self::rewound`] goes back, whatever a client claims. The default is 24.
    pub fn with_max_rewind(mut self, ticks: u16) -> Self {
        self.tracking_mut().max_rewind = ticks;
        self
    }

    /// The body of an entity, if it has one here.
    pub fn body_of(&self, id: EntityId) -> Option<RigidBodyHandle> {
        self.tracking().bodies.get(&id)?.handle()
    }

    /// Joins a body to the level. The joint's first anchor is a place in the world, and its second is on the body.
    pub fn pin(&mut self, body: RigidBodyHandle, joint: impl Into<GenericJoint>) -> ImpulseJointHandle {
        let ground = self.tracking().ground;
        self.insert_impulse_joint(ground, body, joint)
    }

    /// Removes every impulse joint of a body. A handle means nothing on a client, so a game keeps none.
    pub fn detach(&mut self, body: RigidBodyHandle) {
        let joints: Vec<_> = self.impulse_joints_with(body).map(|(_, _, joint, _)| joint).collect();
        for joint in joints {
            self.remove_impulse_joint(joint);
        }
    }

    pub(super) fn tracking(&self) -> &Tracking {
        self.tracking.as_ref().unwrap_or_else(|| not_predicted())
    }

    pub(super) fn tracking_mut(&mut self) -> &mut Tracking {
        self.tracking.as_mut().unwrap_or_else(|| not_predicted())
    }

    pub(crate) fn next_id(&mut self, owner: Option<Seat>) -> EntityId {
        self.tracking_mut().next_id(owner)
    }

    pub(crate) fn add_tracked(
        &mut self,
        id: EntityId,
        owner: Option<Seat>,
        body: RigidBody,
        collider: Collider,
    ) -> RigidBodyHandle {
        let handle = self.spawn(id, body, collider);
        self.tracking_mut().insert(id, owner, handle);
        handle
    }

    pub(crate) fn remove_tracked(&mut self, id: EntityId, handle: RigidBodyHandle) {
        let Some(body) = self.bodies.get(handle) else { return };
        let shapes =
            solid_shapes(body, &self.colliders).map(|(place, shape)| (place, shape.clone())).collect();
        if let Some(tracked) = self.tracking_mut().bodies.get_mut(&id) {
            tracked.presence = BodyPresence::Removed { ticks_ago: 0, shapes };
        }
        self.remove_body(handle);
    }

    pub(crate) fn record_history(&mut self) {
        let Self { world, tracking, .. } = self;
        tracking.as_mut().unwrap_or_else(|| not_predicted()).record(&world.bodies);
    }

    pub(crate) fn ids_taken_by(&self, seat: Seat) -> u32 {
        self.tracking().ids_taken.get(&Some(seat)).copied().unwrap_or(0)
    }

    pub(crate) fn set_ids_taken_by(&mut self, seat: Seat, count: u32) {
        self.tracking_mut().ids_taken.insert(Some(seat), count);
    }

    /// Leaves only the level.
    pub(crate) fn remove_entities(&mut self) {
        let tracking = self.tracking_mut();
        tracking.ids_taken.clear();
        tracking.first_count = Tracking::MAX_COUNT / 2;
        for tracked in std::mem::take(&mut tracking.bodies).into_values() {
            if let Some(handle) = tracked.handle() {
                self.remove_body(handle);
            }
        }
        // Until its first step, Rapier lets a body that is put to sleep fall through the floor.
        self.step();
    }

    /// Lets queries find the bodies that a set has added, before the first step. Call it last in a hand-written
    /// [`read_set`](crate::PartialWorld::read_set).
    pub fn prepare_queries(&mut self) {
        // `detect_collisions` would use up the news of the added bodies without telling the solver's islands.
        let dt = std::mem::replace(&mut self.integration_parameters.dt, 0.0);
        self.step();
        self.integration_parameters.dt = dt;
    }

    pub(crate) fn gap_between(&self, first: &Entity, second: &Entity) -> Option<f32> {
        const FAR_APART: f32 = 3.0;
        let shape_of = |entity: &Entity| {
            let body = self.bodies.get(self.body_of(entity.id())?)?;
            let (place, shape) = solid_shapes(body, &self.colliders).next()?;
            Some((dimension::pose_in(entity) * place, shape))
        };
        let (first_pose, first_shape) = shape_of(first)?;
        let (second_pose, second_shape) = shape_of(second)?;
        let contact = query::contact(&first_pose, &**first_shape, &second_pose, &**second_shape, FAR_APART);
        Some(contact.ok()??.dist)
    }

    /// A hash of the place and the size of each collider, and of each mesh, in whatever order they were added.
    pub fn geometry_hash(&self) -> u64 {
        let mut sum = 0_u64;
        for (_, collider) in self.colliders.iter() {
            let bounds = collider.compute_aabb();
            let corners = [bounds.mins, bounds.maxs].map(|corner| corner.to_array().map(f32::to_le_bytes));
            let mesh = mesh_hash(collider.shape()).unwrap_or(0);
            sum = sum.wrapping_add(xxh3_64(corners.as_flattened().as_flattened()) ^ mesh);
        }
        sum
    }

    /// A hash of each body's pose and velocity, which is a hundredth of the work of saving them.
    pub(super) fn motion_hash(&self) -> u64 {
        let mut bytes = Vec::with_capacity(64 * self.bodies.len());
        for count in [self.colliders.len(), self.impulse_joints.len()] {
            bytes.extend((count as u64).to_le_bytes());
        }
        for (_, body) in self.bodies.iter() {
            bytes.push(body.is_sleeping().into());
            bytes.extend(dimension::motion_numbers(body).map(f32::to_le_bytes).as_flattened());
        }
        xxh3_64(&bytes)
    }

    /// Whether gravity was all that moved an entity's body up or down on the last tick, or nearly.
    pub(crate) fn is_falling(&self, id: EntityId) -> bool {
        let Some(tracked) = self.tracking().bodies.get(&id) else { return false };
        let heights = [1, 2, 3].map(|ticks| Some(tracked.pose_ago(&self.bodies, ticks)?.translation.y));
        let [Some(now), Some(before), Some(earlier)] = heights else { return false };
        let dt = self.integration_parameters.dt;
        let free_fall = self.gravity.y * dt * dt;
        (now - 2.0 * before + earlier - free_fall).abs() < free_fall.abs() / 2.0
    }
}
