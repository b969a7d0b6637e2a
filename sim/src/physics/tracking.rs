//! What a [predicted](super::Physics::predicted) world knows of its entities: whose they are, and where they were.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};
use tickwire_proto::{EntityId, Schema, Seat};

use super::rapier::prelude::{ColliderSet, Pose, RigidBody, RigidBodyHandle, RigidBodySet, SharedShape};

/// How much of the world a client predicts. Distances are in metres, from the player's own bodies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    /// Bodies within this distance are sent to the client to be simulated, and so are those that touch the
    /// player's or are jointed to them. It should cover what can hit the player within a round trip.
    pub simulate: f32,
    /// Bodies within half of this distance are drawn at the player's own time, and those beyond all of it are
    /// interpolated. With 0, only the player's own are drawn ahead.
    pub draw: f32,
    /// The most bodies beside the player's own.
    pub max_bodies: u16,
}

impl Default for Reach {
    fn default() -> Self {
        Self { simulate: 8.0, draw: 7.0, max_bodies: 32 }
    }
}

/// The body of one entity.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct TrackedBody {
    pub owner: Option<Seat>,
    pub presence: BodyPresence,
    /// Its pose after each recent tick, newest first. Before the last of these it stood still.
    trail: VecDeque<Pose>,
    /// For how many ticks it has had a pose, up to the length of the history.
    age: u16,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum BodyPresence {
    Alive(RigidBodyHandle),
    /// Players who see the past can still hit it.
    Removed {
        ticks_ago: u16,
        shapes: Vec<(Pose, SharedShape)>,
    },
}

impl TrackedBody {
    pub fn handle(&self) -> Option<RigidBodyHandle> {
        match self.presence {
            BodyPresence::Alive(handle) => Some(handle),
            BodyPresence::Removed { .. } => None,
        }
    }

    pub fn is_owned_by(&self, seats: &[Seat]) -> bool {
        self.owner.is_some_and(|owner| seats.contains(&owner))
    }

    /// Its pose `ticks` before the step that is running, if it was there. 0 is its pose as it is now.
    pub fn pose_ago(&self, bodies: &RigidBodySet, ticks: usize) -> Option<Pose> {
        let unrecorded = match self.presence {
            BodyPresence::Alive(handle) if ticks == 0 => return Some(*bodies.get(handle)?.position()),
            BodyPresence::Alive(_) => 1,
            BodyPresence::Removed { ticks_ago, .. } => usize::from(ticks_ago) + 1,
        };
        let index = ticks.checked_sub(unrecorded).filter(|&index| index < self.age.into())?;
        self.trail.get(index).or(self.trail.back()).copied()
    }

    /// Whether it is where it has been for as long as the history goes back.
    pub fn is_still(&self, bodies: &RigidBodySet, history_len: u16) -> bool {
        self.age >= history_len && self.trail.len() == 1 && self.pose_ago(bodies, 0) == Some(self.trail[0])
    }

    fn record(&mut self, pose: Pose, history_len: u16) {
        self.age = history_len.min(self.age.saturating_add(1));
        if self.trail.len() == 1 && self.trail[0] == pose {
            return;
        }
        self.trail.truncate(usize::from(history_len).saturating_sub(1));
        self.trail.push_front(pose);
        while self.trail.len() > 1 && self.trail[self.trail.len() - 2] == self.trail[self.trail.len() - 1] {
            self.trail.pop_back();
        }
    }
}

/// A body's solid shapes, each with its place on the body.
pub(super) fn solid_shapes<'a>(
    body: &'a RigidBody,
    colliders: &'a ColliderSet,
) -> impl Iterator<Item = (Pose, &'a SharedShape)> {
    let colliders = body.colliders().iter().filter_map(|&handle| colliders.get(handle));
    colliders.filter(|collider| !collider.is_sensor()).map(|collider| {
        (collider.position_wrt_parent().copied().unwrap_or(Pose::IDENTITY), collider.shared_shape())
    })
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Tracking {
    pub reach: Reach,
    /// The most ticks that a query may go back.
    pub max_rewind: u16,
    /// A fixed body at the origin, for joints to the level.
    pub ground: RigidBodyHandle,
    pub bodies: BTreeMap<EntityId, TrackedBody>,
    /// How many ids each seat, and the game itself, has taken.
    pub ids_taken: BTreeMap<Option<Seat>, u32>,
    /// Where a count that is not in `ids_taken` begins. A client does not know the others' counts, and keeps
    /// clear of them.
    pub first_count: u32,
}

impl Tracking {
    /// The counts wrap here, so that a seat's ids fit in 32 bits.
    pub const MAX_COUNT: u32 = u32::MAX / 2 / Schema::MAX_SEATS as u32;

    /// A query between two ticks needs the older one too, and a swept one the tick before that.
    pub fn history_len(&self) -> u16 {
        self.max_rewind.saturating_add(2)
    }

    /// An id that depends on nothing that another seat does. A client therefore gives an entity that it predicts
    /// the id that the server will.
    pub fn next_id(&mut self, owner: Option<Seat>) -> EntityId {
        let taken = self.ids_taken.entry(owner).or_insert(self.first_count);
        let count = *taken % Self::MAX_COUNT;
        *taken = count + 1;
        EntityId(match owner {
            Some(seat) => 2 * (count * u32::from(Schema::MAX_SEATS) + u32::from(seat.0)) + 1,
            None => 2 * count,
        })
    }

    pub fn insert(&mut self, id: EntityId, owner: Option<Seat>, handle: RigidBodyHandle) {
        let presence = BodyPresence::Alive(handle);
        self.bodies.insert(id, TrackedBody { owner, presence, trail: VecDeque::new(), age: 0 });
    }

    /// Notes where every body is after a tick.
    pub fn record(&mut self, bodies: &RigidBodySet) {
        let history_len = self.history_len();
        self.bodies.retain(|_, tracked| match &mut tracked.presence {
            BodyPresence::Alive(handle) => {
                let Some(body) = bodies.get(*handle) else { return false };
                tracked.record(*body.position(), history_len);
                true
            }
            BodyPresence::Removed { ticks_ago, .. } => {
                *ticks_ago += 1;
                *ticks_ago < history_len
            }
        });
    }
}
