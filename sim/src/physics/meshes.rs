//! Keeps a level's meshes and height fields out of a saved world.
//!
//! The game's `new` can build them again from the public seed. So a save has that seed, and a small stand-in for each
//! such collider that is still as `new` built it. One that the game has changed since is saved whole.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::dimension::heights;
use super::rapier::prelude::{Collider, ColliderHandle, ColliderSet, Shape, SharedShape, Vector};
use super::world::Physics;
use crate::save;

#[derive(Clone)]
pub(super) enum LevelMeshes {
    None,
    /// The world has just been loaded, and has stand-ins.
    LeftOut(SavedMeshes),
    Attached {
        seed: u64,
        meshes: Arc<[LevelMesh]>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SavedMeshes {
    seed: u64,
    /// The colliders that are stand-ins, each with its mesh's hash.
    left_out: Vec<(ColliderHandle, u64)>,
}

/// A collider as the game's `new` built it, once Rapier has taken note of it.
pub(super) struct LevelMesh {
    handle: ColliderHandle,
    hash: u64,
    collider: Collider,
}

/// `None` for a shape that is no mesh, line of segments or height field.
pub(super) fn mesh_hash(shape: &dyn Shape) -> Option<u64> {
    let mut bytes = Vec::new();
    let mut add = |points: &[Vector], indices: &[u32]| {
        bytes.extend(points.iter().flat_map(Vector::to_array).flat_map(f32::to_le_bytes));
        bytes.extend(indices.iter().copied().flat_map(u32::to_le_bytes));
    };
    if let Some(mesh) = shape.as_trimesh() {
        add(mesh.vertices(), mesh.indices().as_flattened());
        add(&[], &[mesh.flags().bits().into()]);
    } else if let Some(line) = shape.as_polyline() {
        add(line.vertices(), line.indices().as_flattened());
    } else {
        let field = shape.as_heightfield()?;
        add(&[field.scale()], &[]);
        bytes.extend(heights(field).iter().copied().flat_map(f32::to_le_bytes));
    }
    Some(xxh3_64(&bytes))
}

fn stand_in(collider: &Collider) -> Collider {
    let mut stand_in = collider.clone();
    stand_in.set_shape(SharedShape::ball(1.0));
    stand_in
}

impl LevelMesh {
    fn is_unchanged_in(&self, colliders: &ColliderSet) -> bool {
        let Some(now) = colliders.get(self.handle) else { return false };
        let all_but_shape = |collider| save::to_bytes(&stand_in(collider)).ok();
        let has_its_shape = Arc::ptr_eq(&now.shared_shape().0, &self.collider.shared_shape().0)
            || mesh_hash(now.shape()) == Some(self.hash);
        has_its_shape && all_but_shape(now) == all_but_shape(&self.collider)
    }
}

/// Replaces the colliders of `meshes` without Rapier's taking that for an edit, which would wake what rests on them.
fn swap_in(colliders: &mut ColliderSet, meshes: &[&LevelMesh], replacement: fn(&Collider) -> Collider) {
    let Some(first) = meshes.first() else { return };
    let edited = colliders.take_modified();
    for mesh in meshes {
        if let Some(collider) = colliders.get_mut(mesh.handle) {
            *collider = replacement(&mesh.collider);
        }
    }
    colliders.take_modified();
    // Borrowing a collider lists it as edited, but only if it is not marked as that. So one without the mark takes
    // its place for a moment.
    for &handle in edited.iter() {
        if let Some(collider) = colliders.get_mut(handle) {
            let marked = std::mem::replace(collider, first.collider.clone());
            colliders[handle] = marked;
        }
    }
}

impl Physics {
    /// The seed of the level that [`Self::take_meshes`] needs, if any. `new_match` is that of a world that is new.
    pub(crate) fn wanted_level(&self, new_match: Option<u64>) -> Option<u64> {
        match &self.meshes {
            LevelMeshes::LeftOut(saved) => Some(saved.seed),
            _ => new_match.filter(|_| !self.level_meshes().is_empty()),
        }
    }

    fn level_meshes(&self) -> Vec<LevelMesh> {
        let level = self.colliders.iter().filter(|(_, collider)| Self::entity_of(collider).is_none());
        let mesh = |(handle, collider): (_, &Collider)| {
            Some(LevelMesh { handle, hash: mesh_hash(collider.shape())?, collider: collider.clone() })
        };
        level.filter_map(mesh).collect()
    }

    /// Shares the meshes of `level`, which the game has just built from `seed`. It is false if this world was
    /// saved without one that `level` lacks.
    pub(crate) fn take_meshes(&mut self, seed: u64, level: &mut Self) -> bool {
        level.prepare_queries();
        let meshes = level.level_meshes();
        let shared: Vec<_> = if let LevelMeshes::LeftOut(saved) = &self.meshes {
            let is_left_out = |mesh: &&LevelMesh| saved.left_out.contains(&(mesh.handle, mesh.hash));
            let found: Vec<_> = meshes.iter().filter(is_left_out).collect();
            if found.len() < saved.left_out.len() {
                return false;
            }
            found
        } else {
            self.prepare_queries();
            meshes.iter().filter(|mesh| mesh.is_unchanged_in(&self.colliders)).collect()
        };
        swap_in(&mut self.world.colliders, &shared, Collider::clone);
        self.meshes = LevelMeshes::Attached { seed, meshes: meshes.into() };
        true
    }

    /// The colliders with their stand-ins, and what a load needs to undo that.
    pub(super) fn colliders_to_save(&self) -> (Cow<'_, ColliderSet>, Option<SavedMeshes>) {
        let mut colliders = Cow::Borrowed(&self.colliders);
        let saved = match &self.meshes {
            LevelMeshes::None => None,
            LevelMeshes::LeftOut(saved) => Some(saved.clone()),
            LevelMeshes::Attached { seed, meshes } => {
                let unchanged: Vec<_> =
                    meshes.iter().filter(|mesh| mesh.is_unchanged_in(&colliders)).collect();
                swap_in(colliders.to_mut(), &unchanged, stand_in);
                let left_out = unchanged.iter().map(|mesh| (mesh.handle, mesh.hash)).collect();
                Some(SavedMeshes { seed: *seed, left_out })
            }
        };
        (colliders, saved)
    }
}
