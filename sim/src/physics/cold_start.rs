//! Makes each step's solver start from nothing.
//!
//! Rapier begins a step with the contact impulses of the last one. A client that is sent only places and speeds
//! lacks those, and they would be most of its error. `warmstart_coefficient = 0` also drops the impulses between a
//! step's own substeps, and stacks then sag and never rest. So they are dropped here, once a step, as each contact
//! is found.

use super::rapier::geometry::{ContactData, ContactManifold, ContactManifoldData};
use super::rapier::parry::query::details::NormalConstraints;
use super::rapier::parry::query::{
    ClosestPoints, Contact, ContactManifoldsWorkspace, NonlinearRigidMotion, PersistentQueryDispatcher,
    QueryDispatcher, ShapeCastHit, ShapeCastOptions, ShapeDistance, ShapeIntersection, Unsupported,
};
use super::rapier::prelude::{NarrowPhase, Pose, Shape, Vector};

/// Rapier's own dispatcher in all else. A world's dispatcher is not saved, so a loaded one is given it again.
#[derive(Default)]
pub(super) struct ColdStart(NarrowPhase);

impl ColdStart {
    /// Naming the dispatcher's type instead would compile all of Parry's contact code a second time.
    fn rapiers(&self) -> &dyn PersistentQueryDispatcher<ContactManifoldData, ContactData> {
        self.0.query_dispatcher()
    }
}

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for ColdStart {
    fn contact_manifolds(
        &self,
        pose: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        prediction: f32,
        manifolds: &mut Vec<ContactManifold>,
        workspace: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        // Given the last normal, Parry would keep the old contacts for as long as they nearly fit.
        for manifold in manifolds.iter_mut() {
            manifold.local_n1 = Vector::ZERO;
        }
        self.rapiers().contact_manifolds(pose, first, second, prediction, manifolds, workspace)?;
        for point in manifolds.iter_mut().flat_map(|manifold| &mut manifold.points) {
            // The last impulse goes too: Rapier lets a contact bounce only if that is zero, as on a client's first step.
            point.data = ContactData::default();
        }
        Ok(())
    }

    fn contact_manifold_convex_convex(
        &self,
        pose: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        first_normals: Option<&dyn NormalConstraints>,
        second_normals: Option<&dyn NormalConstraints>,
        prediction: f32,
        manifold: &mut ContactManifold,
    ) -> Result<(), Unsupported> {
        self.rapiers().contact_manifold_convex_convex(
            pose,
            first,
            second,
            first_normals,
            second_normals,
            prediction,
            manifold,
        )
    }
}

/// Passes queries on unchanged.
macro_rules! forward {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $answer:ty;)*) => {$(
        fn $name(&self, $($argument: $type),*) -> Result<$answer, Unsupported> {
            self.rapiers().$name($($argument),*)
        }
    )*};
}

impl QueryDispatcher for ColdStart {
    forward! {
        fn intersection_test(pose: &Pose, first: &dyn Shape, second: &dyn Shape) -> ShapeIntersection;
        fn distance(pose: &Pose, first: &dyn Shape, second: &dyn Shape) -> ShapeDistance;
        fn contact(pose: &Pose, first: &dyn Shape, second: &dyn Shape, prediction: f32) -> Option<Contact>;
        fn closest_points(pose: &Pose, first: &dyn Shape, second: &dyn Shape, most: f32) -> ClosestPoints;
        fn cast_shapes(
            pose: &Pose, velocity: Vector, first: &dyn Shape, second: &dyn Shape, options: ShapeCastOptions
        ) -> Option<ShapeCastHit>;
        fn cast_shapes_nonlinear(
            first_motion: &NonlinearRigidMotion, first: &dyn Shape,
            second_motion: &NonlinearRigidMotion, second: &dyn Shape,
            start: f32, end: f32, stops_at_penetration: bool
        ) -> Option<ShapeCastHit>;
    }
}
