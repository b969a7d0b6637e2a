//! A physics world's part of a [`Sketch`]. Rapier's debug renderer draws the lines.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::dimension::quaternion;
use super::rapier::math::DIM;
use super::rapier::pipeline::{DebugColor, DebugRenderBackend, DebugRenderObject, DebugRenderPipeline};
use super::rapier::prelude::{
    Collider, ColliderBuilder, ColliderSet, Pose, RigidBodySet, SharedShape, Vector,
};
use super::world::Physics;
use crate::sketch::{Line, Motion, Outline, Sketch, SketchedCollider};

fn in_space(point: Vector) -> [f32; 3] {
    let mut padded = [0.0; 3];
    padded[..DIM].copy_from_slice(&point.to_array());
    padded
}

struct Pen<'a>(&'a mut Vec<Line>);

impl DebugRenderBackend for Pen<'_> {
    fn draw_line(&mut self, _: DebugRenderObject<'_>, from: Vector, to: Vector, _: DebugColor) {
        self.0.push([in_space(from), in_space(to)]);
    }
}

struct PlacedShape {
    shape: SharedShape,
    on_body: Pose,
}

impl Outline for PlacedShape {
    fn key(&self) -> u64 {
        let numbers = in_space(self.on_body.translation).into_iter().chain(quaternion(self.on_body.rotation));
        let bytes: Vec<_> = numbers.flat_map(f32::to_le_bytes).collect();
        // A shared shape cannot change, and its address is not used again while this holds it.
        xxh3_64_with_seed(&bytes, Arc::as_ptr(&self.shape.0).addr() as u64)
    }

    fn lines(&self) -> Vec<Line> {
        let mut alone = ColliderSet::new();
        alone.insert(ColliderBuilder::new(self.shape.clone()).position(self.on_body));
        let mut lines = Vec::new();
        DebugRenderPipeline::default().render_colliders(&mut Pen(&mut lines), &RigidBodySet::new(), &alone);
        lines
    }
}

impl Physics {
    pub(super) fn add_to(&self, sketch: &mut Sketch) {
        sketch.is_3d |= DIM == 3;
        for (_, collider) in self.colliders.iter_enabled() {
            sketch.colliders.push(self.sketch_collider(collider));
        }
        DebugRenderPipeline::default().render_joints(
            &mut Pen(&mut sketch.joints),
            &self.bodies,
            &self.impulse_joints,
            &self.multibody_joints,
        );
    }

    fn sketch_collider(&self, collider: &Collider) -> SketchedCollider {
        let body = collider.parent().and_then(|body| self.bodies.get(body));
        let pose = body.map_or(collider.position(), |body| body.position());
        let on_body = collider.position_wrt_parent().copied().unwrap_or(Pose::IDENTITY);
        SketchedCollider {
            entity: collider.parent().and_then(|body| self.entity_in_body(body)),
            outline: Arc::new(PlacedShape { shape: collider.shared_shape().clone(), on_body }),
            position: in_space(pose.translation),
            rotation: quaternion(pose.rotation),
            motion: match body.filter(|body| !body.is_fixed()) {
                None => Motion::Fixed,
                Some(body) if body.is_sleeping() => Motion::Asleep,
                Some(_) => Motion::Awake,
            },
            is_sensor: collider.is_sensor(),
        }
    }
}
