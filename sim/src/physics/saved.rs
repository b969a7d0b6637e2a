//! The saved form of [`Physics`]: Rapier's own, and the joint edits that it leaves out.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, DeserializeSeed, SeqAccess, Visitor};
use serde::ser::{self, SerializeStruct};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::cold_start::ColdStart;
use super::meshes::{LevelMeshes, SavedMeshes};
use super::overlay::Overlay;
use super::pending::PendingEdits;
use super::rapier::prelude::{
    BroadPhaseBvh, ColliderSet, ImpulseJointSet, IntegrationParameters, IslandManager, MultibodyJointSet,
    NarrowPhase, PhysicsWorld, RigidBodySet, SoftBodySet, Vector,
};
use super::tracking::Tracking;
use super::world::Physics;
use crate::save::{self, PHYSICS_STRUCT, Purpose};

/// Stands in the place of gravity's x to say that the true gravity and pending edits follow. So a 2D world
/// with nothing pending has exactly the bytes that Rapier gives it.
const ESCAPE: f32 = f32::MIN;
/// The same for a predicted world, whose tracking follows too.
const ESCAPE_TRACKED: f32 = f32::MAX;
/// The same for one whose level has meshes, which follow after that.
const ESCAPE_MESHES: f32 = f32::MAX.next_down();

const SOFT_BODY: &str = "it holds a soft body, and Rapier saves only a part of a soft body's state; \
                         build it from rigid bodies and joints";

/// What is saved in the place of Rapier's first field.
struct GravityAndEdits<'a> {
    gravity: Vector,
    pending: PendingEdits,
    tracking: Option<Cow<'a, Tracking>>,
    meshes: Option<SavedMeshes>,
}

impl Serialize for GravityAndEdits<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(tracking) = &self.tracking {
            let tracked = (self.gravity, &self.pending, tracking);
            return match &self.meshes {
                Some(meshes) => (ESCAPE_MESHES, tracked, meshes).serialize(serializer),
                None => (ESCAPE_TRACKED, tracked).serialize(serializer),
            };
        }
        if let [x, y] = self.gravity.to_array()[..]
            && self.pending.is_empty()
            && ![ESCAPE, ESCAPE_TRACKED, ESCAPE_MESHES].contains(&x)
        {
            return (x, y).serialize(serializer);
        }
        (ESCAPE, (self.gravity, &self.pending)).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for GravityAndEdits<'static> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_tuple(3, GravityVisitor)
    }
}

struct GravityVisitor;

impl<'de> Visitor<'de> for GravityVisitor {
    type Value = GravityAndEdits<'static>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("gravity")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Self::Value, A::Error> {
        let missing = || de::Error::missing_field("gravity");
        let x: f32 = parts.next_element()?.ok_or_else(missing)?;
        if x == ESCAPE {
            let (gravity, pending) = parts.next_element()?.ok_or_else(missing)?;
            return Ok(GravityAndEdits { gravity, pending, tracking: None, meshes: None });
        }
        if x == ESCAPE_TRACKED || x == ESCAPE_MESHES {
            let (gravity, pending, tracking) = parts.next_element()?.ok_or_else(missing)?;
            let meshes = if x == ESCAPE_MESHES { parts.next_element()? } else { None };
            return Ok(GravityAndEdits { gravity, pending, tracking: Some(Cow::Owned(tracking)), meshes });
        }
        let y = parts.next_element()?.ok_or_else(missing)?;
        let gravity = Vector::from_slice(&[x, y, 0.0]);
        Ok(GravityAndEdits { gravity, pending: PendingEdits::default(), tracking: None, meshes: None })
    }
}

impl Serialize for Physics {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[cfg(not(target_family = "wasm"))]
        if save::purpose() == Purpose::Sketch {
            crate::sketch::SKETCH.with_borrow_mut(|sketch| self.add_to(sketch));
            return serializer.serialize_unit();
        }
        if save::purpose() == Purpose::Checksum && self.tracking.is_some() {
            return serializer.serialize_u64(self.motion_hash());
        }
        // Edits that differ show after the next step.
        let pending = if save::purpose() != Purpose::Loading {
            PendingEdits::default()
        } else if self.soft_bodies.is_empty() {
            PendingEdits::of(self).map_err(ser::Error::custom)?
        } else {
            return Err(ser::Error::custom(SOFT_BODY));
        };
        let mut world = serializer.serialize_struct(PHYSICS_STRUCT, 10)?;
        let tracking = self.tracking.as_deref().map(Cow::Borrowed);
        let (colliders, meshes) = self.colliders_to_save();
        world.serialize_field(
            "gravity",
            &GravityAndEdits { gravity: self.gravity, pending, tracking, meshes },
        )?;
        world.serialize_field("integration_parameters", &self.integration_parameters)?;
        world.serialize_field("islands", &self.islands)?;
        world.serialize_field("broad_phase", &self.broad_phase)?;
        world.serialize_field("narrow_phase", &self.narrow_phase)?;
        world.serialize_field("bodies", &self.bodies)?;
        world.serialize_field("colliders", &*colliders)?;
        world.serialize_field("impulse_joints", &self.impulse_joints)?;
        world.serialize_field("multibody_joints", &self.multibody_joints)?;
        world.serialize_field("soft_bodies", &self.soft_bodies)?;
        world.end()
    }
}

#[derive(Deserialize)]
#[serde(rename = "PhysicsWorld")]
struct SavedWorld {
    gravity: GravityAndEdits<'static>,
    integration_parameters: IntegrationParameters,
    islands: IslandManager,
    broad_phase: BroadPhaseBvh,
    narrow_phase: NarrowPhase,
    #[serde(deserialize_with = "load_bodies")]
    bodies: RigidBodySet,
    colliders: ColliderSet,
    impulse_joints: ImpulseJointSet,
    multibody_joints: MultibodyJointSet,
    soft_bodies: SoftBodySet,
}

/// The set has an unsaved fixed body, which a multibody meets in a collider without a parent. Rapier's
/// own loading puts a dynamic one there.
fn load_bodies<'de, D: Deserializer<'de>>(deserializer: D) -> Result<RigidBodySet, D::Error> {
    let mut bodies = RigidBodySet::new();
    Overlay(&mut bodies).deserialize(deserializer)?;
    Ok(bodies)
}

impl<'de> Deserialize<'de> for Physics {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = SavedWorld::deserialize(deserializer)?;
        let GravityAndEdits { gravity, pending, tracking, meshes } = saved.gravity;
        let mut world = PhysicsWorld {
            gravity,
            integration_parameters: saved.integration_parameters,
            islands: saved.islands,
            broad_phase: saved.broad_phase,
            narrow_phase: saved.narrow_phase,
            bodies: saved.bodies,
            colliders: saved.colliders,
            impulse_joints: saved.impulse_joints,
            multibody_joints: saved.multibody_joints,
            soft_bodies: saved.soft_bodies,
            physics_pipeline: Default::default(),
            collision_pipeline: Default::default(),
            ccd_solver: Default::default(),
        };
        if !pending.is_empty() {
            pending.restore(&mut world).map_err(de::Error::custom)?;
        }
        if tracking.is_some() {
            world.narrow_phase.set_query_dispatcher(ColdStart::default());
        }
        let tracking = tracking.map(|tracking| Box::new(tracking.into_owned()));
        Ok(Self { world, tracking, meshes: meshes.map_or(LevelMeshes::None, LevelMeshes::LeftOut) })
    }
}
