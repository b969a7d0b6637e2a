//! What a game draws on one frame.

use tickwire_proto::Schema;
use tickwire_proto::snapshot::Generation;
use tickwire_sim::{Entities, Entity, EntityId, Viewed};

/// The entities to draw, and how they differ from those of the scene before.
///
/// An id that has passed to another entity is in both lists, so handle `despawned` before `spawned`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scene {
    /// Every entity, by id: the client's own and those near them predicted, the others interpolated.
    pub entities: Entities,
    /// The moment, in ticks, at which the interpolated entities are drawn.
    pub tick: f64,
    /// The moment, in ticks, at which the predicted entities are drawn.
    pub own_tick: f64,
    /// The entities that were not in the scene before.
    pub spawned: Vec<EntityId>,
    /// The entities of the scene before that are gone.
    pub despawned: Vec<EntityId>,
    /// See [`Self::lead`]. It is by id, and leaves out the zeros.
    leads: Vec<(EntityId, f32)>,
    /// Which entities this scene has, and which the one before had. Both are by id.
    lives: Vec<(EntityId, Generation)>,
    lives_before: Vec<(EntityId, Generation)>,
    /// Whether the scene before is from before the last `Start`, so that none of its entities is known to live on.
    is_inherited: bool,
}

/// A scene while it is being drawn.
pub(crate) struct Canvas<'a> {
    pub entities: &'a mut Entities,
    /// The life of each entity. Of two for one id the first counts.
    pub lives: &'a mut Vec<(EntityId, Generation)>,
    pub leads: &'a mut Vec<(EntityId, f32)>,
}

fn find(lives: &[(EntityId, Generation)], id: EntityId) -> Option<Generation> {
    let index = lives.binary_search_by_key(&id, |(id, _)| *id).ok()?;
    Some(lives[index].1)
}

impl Scene {
    pub(crate) fn new(schema: &Schema) -> Self {
        Self {
            entities: Entities::new(schema),
            tick: 0.0,
            own_tick: 0.0,
            leads: Vec::new(),
            spawned: Vec::new(),
            despawned: Vec::new(),
            lives: Vec::new(),
            lives_before: Vec::new(),
            is_inherited: false,
        }
    }

    /// The entities of one kind, as its struct's view.
    pub fn all<T: Viewed>(&self) -> impl Iterator<Item = T::View> {
        self.entities.iter().filter_map(T::view)
    }

    /// How far an entity is drawn on the way from [`Self::tick`] to [`Self::own_tick`], from 0 to 1.
    pub fn lead(&self, id: EntityId) -> f32 {
        self.leads.binary_search_by_key(&id, |(id, _)| *id).map_or(0.0, |index| self.leads[index].1)
    }

    /// Whether an entity is drawn at [`Self::own_tick`].
    pub fn is_predicted(&self, id: EntityId) -> bool {
        self.lead(id) == 1.0
    }

    /// Carries on from a scene from before the last `Start`, whose entities the game still has on screen.
    pub(crate) fn inherit(&mut self, earlier: Self) {
        self.lives = earlier.lives;
        self.is_inherited = true;
    }

    pub(crate) fn shows(&self, id: EntityId) -> bool {
        find(&self.lives, id).is_some()
    }

    /// Empties the scene, to be drawn anew at `tick`. Follow it with [`Self::finish`].
    pub(crate) fn begin(&mut self, tick: f64, own_tick: f64) -> Canvas<'_> {
        self.tick = tick;
        self.own_tick = own_tick;
        self.leads.clear();
        std::mem::swap(&mut self.lives, &mut self.lives_before);
        self.lives.clear();
        self.entities.clear();
        Canvas { entities: &mut self.entities, lives: &mut self.lives, leads: &mut self.leads }
    }

    /// Sorts what has been drawn, and compares it with the scene before.
    pub(crate) fn finish(&mut self) {
        self.entities.sort_unstable_by_key(Entity::id);
        self.leads.sort_unstable_by_key(|(id, _)| *id);
        self.lives.sort_by_key(|(id, _)| *id);
        self.lives.dedup_by_key(|(id, _)| *id);

        self.spawned.clear();
        for &(id, life) in &self.lives {
            let was_there = find(&self.lives_before, id).is_some_and(|before| life.continues(before));
            if self.is_inherited || !was_there {
                self.spawned.push(id);
            }
        }
        self.despawned.clear();
        for &(id, before) in &self.lives_before {
            let lives_on = find(&self.lives, id).is_some_and(|life| life.continues(before));
            if self.is_inherited || !lives_on {
                self.despawned.push(id);
            }
        }
        self.is_inherited = false;
    }
}
