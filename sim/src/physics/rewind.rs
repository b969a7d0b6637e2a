//! Lag compensation: queries against the world as a player saw it.
//!
//! A player aims at a picture that is a round trip and the interpolation delay old by the time that the shot
//! arrives. So the server judges the shot against that picture, as Yahn Bernier describes for Half-Life. Nothing is
//! moved back: bodies that stood still are found through Rapier's own tree, and each of the others is tested at
//! its old pose.

use tickwire_proto::{EntityId, Seat};

use super::dimension::rotation_between;
use super::rapier::parry::query::{self, ShapeCastOptions};
use super::rapier::prelude::{Collider, ColliderHandle, Pose, QueryFilter, Ray, Shape, SharedShape, Vector};
use super::tracking::{BodyPresence, TrackedBody, solid_shapes};
use super::world::Physics;
use crate::game::{Frame, Game};

/// The first thing in the way of a ray or a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// What was hit; `None` for the level. It may have been removed since.
    pub entity: Option<EntityId>,
    /// How far the ray or the shape went, in lengths of its direction.
    pub distance: f32,
}

/// A world as it was, or as a player saw it. Sensors are left out.
pub struct Rewound<'a> {
    physics: &'a Physics,
    ticks: f32,
    /// This seat's own bodies are in the way of nothing.
    viewer: Option<Seat>,
    /// The bodies that the viewer drew nearer to the present, by id.
    leads: Vec<(EntityId, f32)>,
}

impl Physics {
    /// The world as a seat saw it when it chose this frame's input, without the seat's own bodies. Each body is at
    /// the time at which that client drew it. In a prediction, and for a bot, this is the present.
    pub fn rewound<G: Game>(&self, frame: &Frame<'_, G>, seat: Seat) -> Rewound<'_> {
        let ticks = frame.view_delay(seat);
        let mut leads = Vec::new();
        if frame.draws_near_bodies_ahead(seat) {
            leads = self.leads(&[seat]);
        }
        Rewound { viewer: Some(seat), leads, ..self.ticks_ago(ticks.min(self.tracking().max_rewind.into())) }
    }

    /// The world `ticks` before the tick that is being stepped, as far back as its history goes.
    pub fn ticks_ago(&self, ticks: f32) -> Rewound<'_> {
        let oldest = f32::from(self.tracking().history_len() - 1);
        Rewound { physics: self, ticks: ticks.clamp(0.0, oldest), viewer: None, leads: Vec::new() }
    }
}

fn between(from: Pose, to: Pose, share: f32) -> Pose {
    if share == 0.0 || from == to {
        return from;
    }
    let translation = from.translation + (to.translation - from.translation) * share;
    if from.rotation == to.rotation {
        return Pose::from_parts(translation, from.rotation);
    }
    Pose::from_parts(translation, rotation_between(from.rotation, to.rotation, share))
}

impl Rewound<'_> {
    /// Where an entity's body was; `None` if it had none then.
    pub fn pose_of(&self, id: EntityId) -> Option<Pose> {
        self.pose(id, self.physics.tracking().bodies.get(&id)?)
    }

    fn pose(&self, id: EntityId, tracked: &TrackedBody) -> Option<Pose> {
        let ago = |ticks: usize| tracked.pose_ago(&self.physics.bodies, ticks);
        let whole = self.ticks as usize;
        let past = match (ago(whole), ago(whole + 1)) {
            (Some(newer), Some(older)) => Some(between(newer, older, self.ticks - whole as f32)),
            (None, older) if self.ticks > whole as f32 => older,
            (newer, _) => newer,
        };
        let lead =
            self.leads.binary_search_by_key(&id, |(id, _)| *id).map_or(0.0, |index| self.leads[index].1);
        if lead == 0.0 {
            return past;
        }
        let present = ago(0)?;
        Some(between(past.unwrap_or(present), present, lead))
    }

    /// The first thing that a ray meets within `max_distance` lengths of its direction.
    pub fn cast_ray(&self, ray: &Ray, max_distance: f32) -> Option<Hit> {
        self.cast(
            |filter| self.physics.cast_ray(ray, max_distance, true, filter),
            |pose, shape| shape.cast_ray(pose, ray, max_distance, true),
        )
    }

    /// The first thing that a shape meets on its way from `start`, within `max_distance` lengths of `direction`.
    pub fn cast_shape(
        &self,
        shape: &dyn Shape,
        start: &Pose,
        direction: Vector,
        max_distance: f32,
    ) -> Option<Hit> {
        let options = ShapeCastOptions::with_max_time_of_impact(max_distance);
        self.cast(
            |filter| {
                let (collider, hit) = self.physics.cast_shape(start, direction, shape, options, filter)?;
                Some((collider, hit.time_of_impact))
            },
            |pose, target| {
                let hit = query::cast_shapes(start, direction, shape, pose, Vector::ZERO, &**target, options);
                Some(hit.ok()??.time_of_impact)
            },
        )
    }

    fn cast(
        &self,
        among_still: impl FnOnce(QueryFilter<'_>) -> Option<(ColliderHandle, f32)>,
        against: impl Fn(&Pose, &SharedShape) -> Option<f32>,
    ) -> Option<Hit> {
        let physics = self.physics;
        let tracking = physics.tracking();
        let is_own = |tracked: &TrackedBody| self.viewer.is_some() && tracked.owner == self.viewer;
        let is_still = |tracked: &TrackedBody| tracked.is_still(&physics.bodies, tracking.history_len());

        let is_as_it_was = |_, collider: &Collider| {
            let tracked = Physics::entity_of(collider).and_then(|id| tracking.bodies.get(&id));
            tracked.is_none_or(|tracked| is_still(tracked) && !is_own(tracked))
        };
        let mut first = among_still(QueryFilter::new().exclude_sensors().predicate(&is_as_it_was)).map(
            |(collider, distance)| Hit { entity: Physics::entity_of(&physics.colliders[collider]), distance },
        );

        for (&id, tracked) in &tracking.bodies {
            if is_own(tracked) || is_still(tracked) {
                continue;
            }
            let Some(pose) = self.pose(id, tracked) else { continue };
            let mut test = |place: Pose, shape: &SharedShape| {
                if let Some(distance) = against(&(pose * place), shape)
                    && first.is_none_or(|first| distance < first.distance)
                {
                    first = Some(Hit { entity: Some(id), distance });
                }
            };
            match &tracked.presence {
                BodyPresence::Alive(handle) => {
                    let Some(body) = physics.bodies.get(*handle) else { continue };
                    for (place, shape) in solid_shapes(body, &physics.colliders) {
                        test(place, shape);
                    }
                }
                BodyPresence::Removed { shapes, .. } => {
                    for (place, shape) in shapes {
                        test(*place, shape);
                    }
                }
            }
        }
        first
    }
}
