//! Joins the two times of a picture: the player's own for what is near, and the interpolated one for the rest.
//!
//! The two are a round trip and the interpolation delay apart, which is over a metre for someone who runs. So each
//! entity is drawn part of the way from one to the other, by its *lead*. The game's state says what each lead should
//! be, and the drawn one follows that slowly enough that nothing seems to jump.

use std::collections::{BTreeMap, BTreeSet};

use tickwire_proto::snapshot::{Generation, Replica};
use tickwire_sim::{Entities, Entity, EntityId, Level, PredictedSet, Seat, TickRate};

use super::lead::{Blend, MOSTLY_AHEAD, speed};
use crate::scene::Canvas;

/// What the prediction has drawn at the player's time. Each list is by id.
pub(super) struct Ahead<'a> {
    pub entities: &'a Entities,
    pub lives: &'a [(EntityId, Generation)],
    /// The leads that are wanted.
    pub leads: &'a [(EntityId, f32)],
    /// The server's last set.
    pub set: &'a PredictedSet,
}

impl Ahead<'_> {
    /// An entity that the server has sent, with its wanted lead. What the client only guesses that others have
    /// spawned is not drawn.
    fn confirmed(&self, id: EntityId) -> Option<(&Entity, f32)> {
        let entity = &self.entities[self.entities.binary_search_by_key(&id, Entity::id).ok()?];
        let lead = self.leads[self.leads.binary_search_by_key(&id, |(id, _)| *id).ok()?].1;
        Level::is_in(self.set, id).then_some((entity, lead))
    }
}

pub(super) struct Border {
    tick_rate: TickRate,
    drawn_at: f64,
    blends: BTreeMap<EntityId, Blend>,
    /// The kinds of the player's own entities that have been predicted. Those are never interpolated.
    own_kinds: BTreeSet<usize>,
}

impl Border {
    pub fn new(tick_rate: TickRate) -> Self {
        Self { tick_rate, drawn_at: 0.0, blends: BTreeMap::new(), own_kinds: BTreeSet::new() }
    }

    /// `canvas` has the interpolated entities, and `time` is the player's own.
    pub fn draw(
        &mut self,
        time: f64,
        seats: &[Seat],
        ahead: &Ahead<'_>,
        replica: &Replica,
        canvas: Canvas<'_>,
    ) {
        let seconds = (time - self.drawn_at).max(0.0) as f32 * self.tick_rate.dt();
        self.drawn_at = time;
        let is_own = |entity: &Entity| entity.owner().is_some_and(|owner| seats.contains(&owner));
        let own: Vec<_> =
            ahead.entities.iter().zip(ahead.lives).filter(|(entity, _)| is_own(entity)).collect();
        self.own_kinds.extend(own.iter().map(|(entity, _)| entity.kind_index()));
        // A set with nothing but the player's seats predicts nothing, so even the own entities are interpolated.
        if ahead.set.members().len() <= seats.len() {
            self.own_kinds.clear();
        }

        let mut earlier = std::mem::take(&mut self.blends);
        let mut removed = Vec::new();
        let mut interpolated = Vec::with_capacity(canvas.entities.len());
        canvas.entities.retain(|entity| {
            let id = entity.id();
            interpolated.push(id);
            let is_replaced = (is_own(entity) && self.own_kinds.contains(&entity.kind_index()))
                || own.iter().any(|(own, _)| own.id() == id);
            let is_drawn = !is_replaced
                && self.blend(entity, earlier.remove(&id), seconds, ahead, replica, canvas.leads);
            if !is_drawn {
                removed.push(id);
            }
            is_drawn
        });
        canvas.lives.retain(|(id, _)| !removed.contains(id));

        for (entity, &life) in own {
            canvas.entities.push(entity);
            canvas.lives.push(life);
            canvas.leads.push((entity.id(), 1.0));
        }
        // These have spawned or come into sight, and the interpolated time has not reached that yet.
        interpolated.sort_unstable();
        for entity in ahead.entities.iter().filter(|entity| !is_own(entity)) {
            let id = entity.id();
            if interpolated.binary_search(&id).is_err()
                && ahead
                    .confirmed(id)
                    .is_some_and(|(_, lead)| lead > MOSTLY_AHEAD || earlier.contains_key(&id))
                && let Some(life) = replica.newest_generation(id)
            {
                canvas.entities.push(entity);
                canvas.lives.push((id, life));
                canvas.leads.push((id, 1.0));
                self.blends.insert(id, Blend::wholly_ahead());
            }
        }
    }

    /// Moves an interpolated entity ahead by its lead. Says whether it is still to be drawn.
    fn blend(
        &mut self,
        entity: &mut Entity,
        earlier: Option<Blend>,
        seconds: f32,
        ahead: &Ahead<'_>,
        replica: &Replica,
        leads: &mut Vec<(EntityId, f32)>,
    ) -> bool {
        let id = entity.id();
        let predicted =
            ahead.confirmed(id).filter(|(predicted, _)| predicted.kind_index() == entity.kind_index());
        let wanted = predicted.map_or(0.0, |(_, lead)| lead);
        if earlier.is_none() && wanted == 0.0 {
            return true;
        }
        let mut blend = earlier.unwrap_or_default();
        match predicted {
            Some((predicted, _)) => blend.measure(entity, predicted),
            // It has gone at the player's time, and not merely left the set.
            None if blend.lead > MOSTLY_AHEAD
                && (Level::is_in(ahead.set, id) || replica.newest_generation(id).is_none()) =>
            {
                self.blends.insert(id, blend);
                return false;
            }
            None => {}
        }
        if predicted.is_some() && blend.is_teleport(entity) {
            blend.lead = wanted.round();
        } else {
            blend.move_towards(wanted, seconds);
        }
        let interpolated = entity.position_3d();
        let predicted = predicted.map(|(predicted, _)| predicted);
        blend.apply(entity, predicted);
        // A rival who was held back would be drawn where no shot finds them.
        if let Some(own_speed) = speed(entity).filter(|_| entity.owner().is_none()) {
            blend.limit_step(entity, interpolated, own_speed, seconds);
        }
        if blend.lead > 0.0 {
            leads.push((id, blend.lead));
        }
        if blend.lead > 0.0 || blend.is_held_back {
            self.blends.insert(id, blend);
        }
        true
    }
}
