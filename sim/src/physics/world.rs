//! A Rapier world that can be cloned, and whose bodies can stand for entities.

use std::ops::{Deref, DerefMut};

use tickwire_proto::{Entities, Entity, EntityId};

use super::dimension::publish_motion;
use super::meshes::LevelMeshes;
use super::rapier::prelude::{
    Collider, EventHandler, PhysicsHooks, PhysicsWorld, RigidBody, RigidBodyHandle, Vector,
};
use super::tracking::Tracking;
use crate::{load, save};

/// A Rapier world with a fixed timestep that can be cloned and saved. It dereferences to
/// [`PhysicsWorld`]: call `step` once or more in each of the game's steps.
///
/// A save or a clone is exact after any edit, before or after `step`. A world with a soft body cannot
/// be saved.
pub struct Physics {
    pub(super) world: PhysicsWorld,
    /// `Some` if it was made by [`Self::predicted`].
    pub(super) tracking: Option<Box<Tracking>>,
    pub(super) meshes: LevelMeshes,
}

impl Physics {
    /// An empty world, each of whose steps takes `dt` seconds.
    pub fn new(gravity: Vector, dt: f32) -> Self {
        let mut world = PhysicsWorld { gravity, ..PhysicsWorld::default() };
        world.integration_parameters.dt = dt;
        Self { world, tracking: None, meshes: LevelMeshes::None }
    }

    /// Adds a body that stands for an entity, so that a desync report can name it. It takes the
    /// `user_data` of the body and the collider for that.
    pub fn spawn(
        &mut self,
        id: EntityId,
        body: impl Into<RigidBody>,
        collider: impl Into<Collider>,
    ) -> RigidBodyHandle {
        let mut body = body.into();
        let mut collider = collider.into();
        // Zero is what every other body has.
        body.user_data = u128::from(id.0) + 1;
        collider.user_data = body.user_data;
        let (handle, _) = self.world.insert(body, collider);
        handle
    }

    /// Advances by one timestep.
    pub fn step(&mut self) {
        self.step_with_events(&(), &());
    }

    /// Advances by one timestep, with hooks and a handler for collision events.
    pub fn step_with_events(&mut self, hooks: &dyn PhysicsHooks, events: &dyn EventHandler) {
        let world = self.deref_mut();
        world.step_with_events(hooks, events);
        // A step of no time may end while the pipeline, which is not saved, has borrowed the broad phase's
        // tree to rebalance it. The next step gives it back.
        if world.integration_parameters.dt <= 0.0 && world.query_pipeline().bvh.is_empty() {
            world.step_with_events(hooks, events);
        }
    }

    /// [`PhysicsWorld::detect_collisions`], but it leaves nothing behind that a save would lose.
    // Compiled only in a game that calls it.
    #[inline]
    pub fn detect_collisions(&mut self, hooks: &dyn PhysicsHooks, events: &dyn EventHandler) {
        self.world.detect_collisions(hooks, events);
        // It took the edits by which the next step would know that this cache is outdated.
        self.world.ccd_solver.invalidate_fixed_targets_cache();
        // It may have put off rebalancing the tree, by a flag that is private and not saved. Drop the flag.
        let saved = save::to_bytes(&self.world.broad_phase).expect("a broad phase can be saved");
        let (broad_phase, _) = load::take(&saved).expect("a saved broad phase can be loaded");
        self.world.broad_phase = broad_phase;
    }

    /// The entity of a collider made by [`Self::spawn`].
    pub fn entity_of(collider: &Collider) -> Option<EntityId> {
        entity_in(collider.user_data)
    }

    /// Publishes a body, under the id that it was spawned with, as an entity of a kind made by
    /// [`Kind::body`](crate::Kind::body), or in 3D by `typed::body_kind`. Give any further fields their values with [`Entity::with`].
    ///
    /// # Panics
    /// If the schema has no such kind, or the body was removed or not made by [`Self::spawn`].
    pub fn publish<'a>(
        &self,
        entities: &'a mut Entities,
        kind: &str,
        body: RigidBodyHandle,
    ) -> &'a mut Entity {
        let found = self.bodies.get(body).and_then(|body| Some((entity_in(body.user_data)?, body)));
        let Some((id, body)) = found else {
            panic!("the body of a {kind:?} was removed, or was not made by `Physics::spawn`")
        };
        publish_motion(body, true, entities.add(kind, id))
    }

    /// The entity of a body made by [`Self::spawn`].
    pub(super) fn entity_in_body(&self, body: RigidBodyHandle) -> Option<EntityId> {
        entity_in(self.bodies.get(body)?.user_data)
    }
}

fn entity_in(user_data: u128) -> Option<EntityId> {
    u32::try_from(user_data.checked_sub(1)?).ok().map(EntityId)
}

/// The pipelines hold only scratch space and caches, and start afresh.
impl Clone for Physics {
    fn clone(&self) -> Self {
        let world = PhysicsWorld {
            gravity: self.gravity,
            integration_parameters: self.integration_parameters,
            islands: self.islands.clone(),
            broad_phase: self.broad_phase.clone(),
            narrow_phase: self.narrow_phase.clone(),
            bodies: self.bodies.clone(),
            colliders: self.colliders.clone(),
            impulse_joints: self.impulse_joints.clone(),
            multibody_joints: self.multibody_joints.clone(),
            soft_bodies: self.soft_bodies.clone(),
            physics_pipeline: Default::default(),
            collision_pipeline: Default::default(),
            ccd_solver: Default::default(),
        };
        Self { world, tracking: self.tracking.clone(), meshes: self.meshes.clone() }
    }
}

impl Deref for Physics {
    type Target = PhysicsWorld;

    fn deref(&self) -> &PhysicsWorld {
        &self.world
    }
}

impl DerefMut for Physics {
    fn deref_mut(&mut self) -> &mut PhysicsWorld {
        // The solver keeps its joint constraints from step to step, and overlooks some edits that outdate
        // them, such as a new multibody. A copy has none to keep, and would differ. Borrowing the joints
        // of any body, even of none, makes the next step build them afresh.
        self.world.impulse_joints.map_attached_joints_mut(RigidBodyHandle::invalid(), |_, _, _, _| {});
        &mut self.world
    }
}
