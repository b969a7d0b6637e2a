//! What a game draws on one frame.

use tickwire_proto::Schema;
use tickwire_sim::{Entities, Entity, EntityId};

/// The entities to draw, and how they differ from those of the scene before.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scene {
    /// Every entity, by id: the client's own predicted, the others interpolated.
    pub entities: Entities,
    /// The moment, in ticks, at which the entities that the client does not own are drawn.
    pub tick: f64,
    /// The entities that were not in the scene before.
    pub spawned: Vec<EntityId>,
    /// The entities of the scene before that are gone.
    pub despawned: Vec<EntityId>,
    shown: Vec<EntityId>,
}

impl Scene {
    pub(crate) fn new(schema: &Schema) -> Self {
        Self {
            entities: Entities::new(schema),
            tick: 0.0,
            spawned: Vec::new(),
            despawned: Vec::new(),
            shown: Vec::new(),
        }
    }

    /// Carries on from the scene of an earlier epoch, whose entities the game still has on screen.
    pub(crate) fn follow(&mut self, earlier: Self) {
        self.shown = earlier.shown;
    }

    pub(crate) fn redraw(&mut self, draw: impl FnOnce(&mut Entities)) {
        self.entities.clear();
        draw(&mut self.entities);
        self.entities.sort_unstable_by_key(Entity::id);
        let ids = || self.entities.iter().map(Entity::id);
        self.spawned.clear();
        self.spawned.extend(ids().filter(|id| self.shown.binary_search(id).is_err()));
        self.despawned.clear();
        self.despawned.extend(
            self.shown.iter().filter(|id| self.entities.binary_search_by_key(*id, Entity::id).is_err()),
        );
        self.shown.clear();
        self.shown.extend(ids());
    }
}
