//! Chooses the bodies that a player predicts, and how far ahead each is drawn.
//!
//! A body's **lead** is 1 if it is drawn at the player's own time, and 0 if it is interpolated. It follows from
//! the state alone, and changes smoothly with distance. So the server can work out how a shooter saw each body
//! without being told, and a body on the border does not flicker.

use std::collections::{BTreeMap, VecDeque};

use tickwire_proto::{EntityId, Seat};

use super::rapier::prelude::{Aabb, QueryFilter, RigidBodyHandle, Vector};
use super::world::Physics;

/// A body that moves towards the player counts as this many seconds nearer.
const LOOK_AHEAD_SECONDS: f32 = 0.25;

struct Candidate {
    /// From the nearest of the player's own bodies to its bounds.
    distance: f32,
    /// The lower, the sooner it is chosen.
    rank: f32,
    /// Whether a chain of contacts and joints leads to it from one of the player's own.
    is_linked: bool,
}

impl Physics {
    /// The most bodies beside a player's own.
    pub(crate) fn max_near_bodies(&self) -> usize {
        self.tracking().reach.max_bodies.into()
    }

    /// The bodies that the holder of `seats` predicts beside its own, each with its lead, by id.
    pub(crate) fn leads(&self, seats: &[Seat]) -> Vec<(EntityId, f32)> {
        let own = self.tracking().bodies.values().filter(|tracked| tracked.is_owned_by(seats));
        let own: Vec<_> = own.filter_map(|tracked| tracked.handle()).collect();
        self.near(seats, &own, &|_| true, self.max_near_bodies())
    }

    /// Up to `max` bodies around `own`, which are those of `seats`. Each has its lead, and they are by id.
    pub(crate) fn near(
        &self,
        seats: &[Seat],
        own: &[RigidBodyHandle],
        sees: &dyn Fn(EntityId) -> bool,
        max: usize,
    ) -> Vec<(EntityId, f32)> {
        let tracking = self.tracking();
        let is_other =
            |id| tracking.bodies.get(&id).is_some_and(|tracked| !tracked.is_owned_by(seats)) && sees(id);

        let mut candidates = BTreeMap::new();
        for &handle in own {
            self.add_within_reach(handle, &is_other, &mut candidates);
        }
        self.add_linked(own, &is_other, max, &mut candidates);

        let mut chosen: Vec<_> = candidates.into_iter().collect();
        chosen.sort_unstable_by(|(a_id, a), (b_id, b)| a.rank.total_cmp(&b.rank).then(a_id.cmp(b_id)));
        chosen.truncate(max);
        chosen.sort_unstable_by_key(|(id, _)| *id);
        let draw = tracking.reach.draw;
        let lead = |candidate: &Candidate| match candidate {
            _ if draw <= 0.0 => 0.0,
            Candidate { is_linked: true, .. } => 1.0,
            Candidate { distance, .. } => (2.0 * (1.0 - distance / draw)).clamp(0.0, 1.0),
        };
        chosen.iter().map(|(id, candidate)| (*id, lead(candidate))).collect()
    }

    fn add_within_reach(
        &self,
        own: RigidBodyHandle,
        is_other: &dyn Fn(EntityId) -> bool,
        candidates: &mut BTreeMap<EntityId, Candidate>,
    ) {
        let Some(own) = self.bodies.get(own) else { return };
        let reach = self.tracking().reach.simulate;
        let centre = own.translation();
        let area = Aabb::new(centre - Vector::splat(reach), centre + Vector::splat(reach));
        for (_, collider) in self.intersect_aabb_conservative(area, QueryFilter::new()) {
            let Some(id) = Self::entity_of(collider) else { continue };
            let Some(body) = collider.parent().and_then(|parent| self.bodies.get(parent)) else { continue };
            let bounds = collider.compute_aabb();
            let way = centre.max(bounds.mins).min(bounds.maxs) - centre;
            let distance = way.length();
            if distance > reach || !is_other(id) {
                continue;
            }
            let closing_speed = (own.linvel() - body.linvel()).dot(way.normalize_or_zero());
            let rank = distance - LOOK_AHEAD_SECONDS * closing_speed.max(0.0);
            let candidate = candidates.entry(id).or_insert(Candidate { distance, rank, is_linked: false });
            candidate.distance = candidate.distance.min(distance);
            candidate.rank = candidate.rank.min(rank);
        }
    }

    /// A set that is cut off inside a clump is as bad as none, so what the player touches goes before what is
    /// only near.
    fn add_linked(
        &self,
        own: &[RigidBodyHandle],
        is_other: &dyn Fn(EntityId) -> bool,
        max: usize,
        candidates: &mut BTreeMap<EntityId, Candidate>,
    ) {
        let reach = self.tracking().reach.simulate;
        let mut queue: VecDeque<_> = own.iter().copied().collect();
        let mut linked = 0;
        while let Some(handle) = queue.pop_front() {
            for (other, is_joint) in self.links_of(handle) {
                let Some(id) = self.entity_in_body(other) else { continue };
                if linked >= max || candidates.get(&id).is_some_and(|known| known.is_linked) || !is_other(id)
                {
                    continue;
                }
                let far = Candidate { distance: reach, rank: reach, is_linked: true };
                let candidate = candidates.entry(id).or_insert(far);
                candidate.is_linked = true;
                candidate.rank =
                    if is_joint { f32::MIN } else { candidate.rank.min(candidate.distance / 2.0) };
                linked += 1;
                if !self.bodies[other].is_fixed() {
                    queue.push_back(other);
                }
            }
        }
    }

    /// For the bodies of a set that sleep on the server, which finding their contacts has woken. One that an
    /// awake body has just reached stays awake, as it will be after the server's next step. Otherwise Rapier would
    /// stop that body too.
    pub(crate) fn put_back_to_sleep(&mut self, mut sleepers: Vec<RigidBodyHandle>) {
        let handles = self.tracking().bodies.values().filter_map(|tracked| tracked.handle());
        let mut awake: Vec<_> =
            handles.filter(|handle| !sleepers.contains(handle) && !self.bodies[*handle].is_fixed()).collect();
        while let Some(handle) = awake.pop() {
            for (other, _) in self.links_of(handle) {
                if let Some(index) = sleepers.iter().position(|&sleeper| sleeper == other) {
                    awake.push(sleepers.swap_remove(index));
                }
            }
        }
        for handle in sleepers {
            self.bodies[handle].sleep();
        }
    }

    /// The bodies that one is jointed to or touches, each with whether it is by a joint.
    fn links_of(&self, handle: RigidBodyHandle) -> Vec<(RigidBodyHandle, bool)> {
        let mut links = Vec::new();
        for (first, second, ..) in self.impulse_joints_with(handle) {
            links.push((if first == handle { second } else { first }, true));
        }
        let colliders = self.bodies.get(handle).map_or(&[][..], |body| body.colliders());
        for &collider in colliders {
            for pair in self.contact_pairs_with(collider).filter(|pair| pair.has_any_active_contact()) {
                let other = if pair.collider1 == collider { pair.collider2 } else { pair.collider1 };
                if let Some(parent) = self.colliders.get(other).and_then(|other| other.parent()) {
                    links.push((parent, false));
                }
            }
        }
        links
    }
}
