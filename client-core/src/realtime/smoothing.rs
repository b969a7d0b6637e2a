//! Draws predicted entities between two ticks, and lets a correction fade out instead of jumping.
//!
//! A correction takes effect in the simulation at once, since any state in between is one that the server never
//! had. Only the drawing is smoothed: the jump is kept as an offset, which is added to what is drawn and decays
//! exponentially. Glenn Fiedler describes this as visual smoothing, in "State Synchronization". An entity that
//! moves farther than its kind's snap distance has teleported, and is not smoothed.

use std::collections::BTreeMap;

use tickwire_proto::snapshot::{Gap, Generation, GenerationTracker, blend};
use tickwire_sim::{Entity, EntityId, Tick, Timestamp, maths};

use crate::scene::Canvas;

/// The seconds in which an offset falls to about a third.
const TIME_CONSTANT: f32 = 0.08;
/// An offset below this cannot be seen, and is forgotten.
const NEGLIGIBLE: f32 = 1e-4;
/// A search starts this many places early, in case entities before the one sought have spawned.
const SEARCH_MARGIN: usize = 2;

/// How far `time` is on the way from `tick` to the next, from 0 to 1.
pub(super) fn progress_after(tick: Tick, time: f64) -> f32 {
    (time - tick.0 as f64).clamp(0.0, 1.0) as f32
}

/// Finds `entity` in `list`, unless it has teleported. The lists of two ticks have nearly the same order, so
/// the search starts near the entity's `index` in its own.
fn counterpart<'a>(list: &'a [Entity], index: usize, entity: &Entity) -> Option<&'a Entity> {
    let (before, after) = list.split_at(index.saturating_sub(SEARCH_MARGIN).min(list.len()));
    let found = after.iter().chain(before).find(|other| other.id() == entity.id())?;
    (found.distance_to(entity) <= entity.kind().snap_distance()).then_some(found)
}

/// What is added to each field of one entity when it is drawn.
struct VisualOffset {
    /// Another entity that takes the id over does not inherit the offset.
    life: Generation,
    fields: Vec<Gap>,
}

impl VisualOffset {
    /// Adds what it takes for `new` to be drawn where `old` was.
    fn add_jump(&mut self, old: &Entity, new: &Entity) {
        self.fields.resize(new.values().len(), Gap::default());
        let offsets = self.fields.iter_mut().zip(new.kind().fields());
        let values = old.values().iter().zip(new.values());
        for ((offset, field), (old, new)) in offsets.zip(values) {
            if field.moves() || field.is_angle() || field.is_rotation() {
                let mut drawn = old.clone();
                offset.add_to(&mut drawn, field.is_angle());
                *offset = Gap::between(new, &drawn, field.is_angle()).unwrap_or_default();
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Smoother {
    offsets: BTreeMap<EntityId, VisualOffset>,
    faded_at: Timestamp,
}

impl Smoother {
    /// Takes two predictions of the same tick, and returns the farthest that an entity moved between them.
    pub fn correct(
        &mut self,
        old: &[Entity],
        old_lives: &GenerationTracker,
        new: &[Entity],
        new_lives: &GenerationTracker,
    ) -> Option<f32> {
        let mut farthest = None;
        for (index, entity) in new.iter().enumerate() {
            let life = new_lives.of(entity);
            let Some(old) = counterpart(old, index, entity).filter(|old| old_lives.of(old) == life) else {
                self.offsets.remove(&entity.id());
                continue;
            };
            farthest = Some(old.distance_to(entity).max(farthest.unwrap_or(0.0)));
            if old.values() == entity.values() {
                continue;
            }
            let offset = self.offsets.entry(entity.id()).or_insert(VisualOffset { life, fields: Vec::new() });
            if offset.life != life {
                offset.life = life;
                offset.fields.clear();
            }
            offset.add_jump(old, entity);
        }
        farthest
    }

    pub fn fade(&mut self, now: Timestamp) {
        let remaining = maths::exp(-(now - self.faded_at).as_secs_f32() / TIME_CONSTANT);
        self.faded_at = now;
        self.offsets.retain(|_, offset| {
            for field in &mut offset.fields {
                *field = field.times(remaining);
            }
            offset.fields.iter().any(|field| field.length() > NEGLIGIBLE)
        });
    }

    /// Draws the entities of `next`, placed `progress` of the way there from `current`, which is the
    /// last tick that `lives` has observed.
    pub fn draw(
        &self,
        lives: &GenerationTracker,
        current: &[Entity],
        next: &[Entity],
        progress: f32,
        canvas: &mut Canvas<'_>,
    ) {
        for (index, entity) in next.iter().enumerate() {
            let life = lives.of(entity);
            let from = counterpart(current, index, entity).filter(|from| lives.of(from) == life);
            let from_values = from.map_or(&[][..], Entity::values);
            let offsets = match self.offsets.get(&entity.id()) {
                Some(offset) if offset.life == life => &offset.fields[..],
                _ => &[],
            };
            canvas.lives.push((entity.id(), life));
            canvas.leads.push((entity.id(), 1.0));
            let values = canvas.entities.push(entity).values_mut();
            for (place, (value, field)) in values.iter_mut().zip(entity.kind().fields()).enumerate() {
                if let Some(from) = from_values.get(place)
                    && let Some(blended) = blend(from, value, progress, field.is_angle())
                {
                    *value = blended;
                }
                if let Some(offset) = offsets.get(place) {
                    offset.add_to(value, field.is_angle());
                }
            }
        }
    }
}
