//! The joint edits that Rapier has queued for its next step, which its own serialisation leaves out.
//!
//! Making, changing or removing a joint queues an event, and the next step merges or splits islands
//! by it. A world that lost the event sleeps, wakes and solves differently, and may panic.
//!
//! The queues are private. They are read from a joint set's `Debug` text, and filled by making the same
//! edits on a stand-in set, over which the real joints are then [laid](Overlay). Both rely on the layout
//! of the pinned version of Rapier. In return a running world keeps its queues, and so steps as plain
//! Rapier does.
//!
//! The functions that save or load a set are `#[inline]` so that they are compiled in the game's crate,
//! which has that code already. A second copy would add to a browser's download.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::overlay::Overlay;
use super::rapier::data::Index;
use super::rapier::prelude::{
    GenericJoint, ImpulseJointHandle, ImpulseJointSet, JointEnabled, MultibodyJointSet, PhysicsWorld,
    RigidBodyHandle,
};
use crate::load::{self, LoadError};
use crate::save::{SaveError, to_bytes};

/// A stand-in has as many slots as its handle's index. These bound the memory and the time that the
/// events of a forged keyframe can ask for.
const MAX_JOINT_SLOTS: u32 = 1 << 20;
const MAX_MULTIBODY_SLOTS: u32 = 1 << 14;
const MAX_STAND_INS_AT_FULL_SIZE: u64 = 64;
/// Even the smallest stand-in costs about as much as this many slots.
const MIN_STAND_IN_COST: u64 = 64;
/// The bodies to wake are saved with the set, so an edit that is made again must wake none.
const WAKE_UP: bool = false;

#[derive(Debug, thiserror::Error)]
pub(super) enum PendingError {
    #[error("this build of Rapier does not show its queued joint edits")]
    NotShown,
    #[error("the queued joint edits do not fit the joints")]
    Mismatch,
    #[error("a queued joint edit names slot {slot}, above the limit of {max_slots}")]
    SlotTooHigh { slot: u32, max_slots: u32 },
    #[error("too many joint edits are queued; make them before `physics.step()`, not after it")]
    TooMany,
    #[error(transparent)]
    Save(#[from] SaveError),
    #[error(transparent)]
    Load(#[from] LoadError),
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct PendingEdits {
    joint_events: Vec<JointEvent>,
    modified_joints: Vec<Index>,
    all_joints_modified: bool,
    modified_multibodies: Vec<Index>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct JointEvent {
    joint: Index,
    /// The bodies that it now links; `None` if it no longer links any.
    bodies: Option<[Index; 2]>,
}

impl PendingEdits {
    #[inline]
    pub fn of(world: &PhysicsWorld) -> Result<Self, PendingError> {
        // Emptied first, since printing every joint would take far longer than the rest of a save.
        let mut joints = world.impulse_joints.clone();
        overlay(&mut joints, &to_bytes(&ImpulseJointSet::new())?)?;
        let mut multibodies = world.multibody_joints.clone();
        overlay(&mut multibodies, &to_bytes(&MultibodyJointSet::new())?)?;

        let mut pending =
            Self::parse(&format!("{joints:?}"), &format!("{multibodies:?}")).ok_or(PendingError::NotShown)?;
        // Rapier ignores the changes to a joint that has since been removed.
        pending.modified_joints.retain(|&joint| world.impulse_joints.contains(ImpulseJointHandle(joint)));
        Ok(pending)
    }

    fn parse(joints: &str, multibodies: &str) -> Option<Self> {
        let mut joint_events = Vec::new();
        // The handles inside an event end in `})`, and so do not split it.
        for event in debug_list(joints, "island_events")?.split_terminator(") }") {
            joint_events.push(match handles(event)[..] {
                [joint] => JointEvent { joint, bodies: None },
                [joint, first, second] => JointEvent { joint, bodies: Some([first, second]) },
                _ => return None,
            });
        }
        let (_, all_modified) = joints.split_once("all_joints_modified: ")?;
        Some(Self {
            joint_events,
            modified_joints: handles(debug_list(joints, "modified_joints")?),
            all_joints_modified: all_modified.starts_with("true"),
            modified_multibodies: handles(debug_list(multibodies, "island_chain_events")?),
        })
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Queues the edits in a world that was just loaded.
    #[inline]
    pub fn restore(&self, world: &mut PhysicsWorld) -> Result<(), PendingError> {
        let mut joints = self.queue_joint_events()?;
        overlay(&mut joints, &to_bytes(&world.impulse_joints)?)?;
        // Borrowing a joint mutably is what marks it as modified.
        for &joint in &self.modified_joints {
            joints.get_mut(ImpulseJointHandle(joint), WAKE_UP);
        }
        if self.all_joints_modified {
            let _ = joints.iter_mut();
        }
        world.impulse_joints = joints;

        let mut multibodies = self.queue_multibody_events()?;
        overlay(&mut multibodies, &to_bytes(&world.multibody_joints)?)?;
        world.multibody_joints = multibodies;

        if Self::of(world)? != *self {
            return Err(PendingError::Mismatch);
        }
        Ok(())
    }

    #[inline]
    fn queue_joint_events(&self) -> Result<ImpulseJointSet, PendingError> {
        let joints = self.joint_events.iter().map(|event| event.joint);
        let bodies = self.joint_events.iter().filter_map(|event| event.bodies).flatten();
        let mut budget = StandInBudget::new(joints.chain(bodies), MAX_JOINT_SLOTS)?;
        let mut set = ImpulseJointSet::new();
        // Joints that were made in a row share one stand-in.
        let mut next_handle = None;
        for event in &self.joint_events {
            if next_handle != Some(event.joint) {
                budget.spend()?;
                overlay(&mut set, &to_bytes(&(0_u8, EmptyArena::giving(event.joint), [0_u8; 4]))?)?;
            }
            if let Some([first, second]) = event.bodies {
                set.insert(RigidBodyHandle(first), RigidBodyHandle(second), GenericJoint::default(), WAKE_UP);
                let (index, generation) = event.joint.into_raw_parts();
                next_handle = Some(Index::from_raw_parts(index + 1, generation));
            } else {
                // Making a disabled joint queues nothing.
                let disabled = GenericJoint { enabled: JointEnabled::Disabled, ..GenericJoint::default() };
                let joint = set.insert(stand_in_body(0), stand_in_body(1), disabled, WAKE_UP);
                set.remove(joint, WAKE_UP);
                next_handle = None;
            }
        }
        Ok(set)
    }

    #[inline]
    fn queue_multibody_events(&self) -> Result<MultibodyJointSet, PendingError> {
        let mut budget = StandInBudget::new(self.modified_multibodies.iter().copied(), MAX_MULTIBODY_SLOTS)?;
        let mut set = MultibodyJointSet::new();
        for &multibody in &self.modified_multibodies {
            budget.spend()?;
            // Making a multibody queues two events, so it is made elsewhere and only removed here.
            let mut stand_in = MultibodyJointSet::new();
            overlay(&mut stand_in, &to_bytes(&(EmptyArena::giving(multibody), [0_u8; 6]))?)?;
            stand_in.insert(stand_in_body(0), stand_in_body(1), GenericJoint::default(), WAKE_UP);
            overlay(&mut set, &to_bytes(&stand_in)?)?;
            set.remove_multibody_articulations(stand_in_body(0), WAKE_UP);
        }
        Ok(set)
    }
}

/// The text between the brackets of `field: [...]`.
fn debug_list<'a>(text: &'a str, field: &str) -> Option<&'a str> {
    let (_, after_name) = text.split_once(field)?;
    let (list, _) = after_name.strip_prefix(": [")?.split_once(']')?;
    Some(list)
}

/// Each `Index { index: 3, generation: 0 }` in the text.
fn handles(text: &str) -> Vec<Index> {
    let numbers: Vec<u32> = text.split([' ', ',']).filter_map(|word| word.parse().ok()).collect();
    numbers.chunks_exact(2).map(|pair| Index::from_raw_parts(pair[0], pair[1])).collect()
}

fn stand_in_body(index: u32) -> RigidBodyHandle {
    RigidBodyHandle::from_raw_parts(index, 0)
}

fn overlay<T: DeserializeOwned>(set: &mut T, bytes: &[u8]) -> Result<(), PendingError> {
    load::take_seed(bytes, Overlay(set))?;
    Ok(())
}

/// The saved form of an empty arena. The zeros beside it in a stand-in are the set's other, empty parts.
#[derive(Serialize)]
struct EmptyArena {
    /// Each is the variant `Free`, with no next free slot.
    slots: Vec<(u8, Option<u32>)>,
    generation: u32,
    first_free: Option<u32>,
    len: usize,
}

impl EmptyArena {
    /// An arena whose next insertion gets this handle.
    fn giving(handle: Index) -> Self {
        let (index, generation) = handle.into_raw_parts();
        Self { slots: vec![(0, None); index as usize + 1], generation, first_free: Some(index), len: 0 }
    }
}

/// How many more stand-ins may be made.
struct StandInBudget(u64);

impl StandInBudget {
    fn new(handles: impl Iterator<Item = Index>, max_slots: u32) -> Result<Self, PendingError> {
        let largest = handles.map(|handle| handle.into_raw_parts().0).max().unwrap_or(0);
        if largest >= max_slots {
            return Err(PendingError::SlotTooHigh { slot: largest, max_slots });
        }
        let slots = u64::from(largest).max(MIN_STAND_IN_COST);
        Ok(Self(MAX_STAND_INS_AT_FULL_SIZE * u64::from(max_slots) / slots))
    }

    fn spend(&mut self) -> Result<(), PendingError> {
        self.0 = self.0.checked_sub(1).ok_or(PendingError::TooMany)?;
        Ok(())
    }
}
