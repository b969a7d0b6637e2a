//! A list of entities that is refilled on every tick without allocating.

use serde::ser::{Serialize, Serializer};

use crate::entity::Entity;
use crate::ids::EntityId;
use crate::prefetch::{LOOK_AHEAD, prefetch};
use crate::range::OutOfRange;
use crate::schema::Schema;

/// A list of entities of one schema. Refilling it reuses its memory.
#[derive(Clone, Debug)]
pub struct Entities {
    schema: Schema,
    /// Entries from `len` on are spares.
    pool: Vec<Entity>,
    len: usize,
}

impl Entities {
    /// An empty list for entities of `schema`.
    pub fn new(schema: &Schema) -> Self {
        Self { schema: schema.clone(), pool: Vec::new(), len: 0 }
    }

    /// The schema that its entities are of.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Adds an entity with no values yet; follow it with [`Entity::with`].
    ///
    /// # Panics
    /// If the schema has no such kind.
    #[inline]
    pub fn add(&mut self, kind: &str, id: EntityId) -> &mut Entity {
        let index = self.schema.kinds().position(|known| known.name == kind);
        match index {
            Some(index) => self.add_by_index(index, id),
            None => panic!("the schema has no kind {kind:?}"),
        }
    }

    pub(crate) fn add_by_index(&mut self, kind_index: usize, id: EntityId) -> &mut Entity {
        let kind = self.schema.kind_at(kind_index);
        if self.len == self.pool.len() {
            let values = Vec::with_capacity(kind.fields.len());
            self.pool.push(Entity { id, kind: kind.clone(), kind_index, owner: None, team: None, values });
        }
        if let Some(coming) = self.pool.get(self.len + LOOK_AHEAD) {
            prefetch(&coming.values[..]);
        }
        let entity = &mut self.pool[self.len];
        self.len += 1;
        // A spare is mostly of the right kind already, which saves two atomic operations.
        if entity.kind_index != kind_index {
            entity.kind = kind.clone();
            entity.kind_index = kind_index;
        }
        entity.id = id;
        entity.owner = None;
        entity.team = None;
        entity.values.clear();
        entity
    }

    /// Adds a copy of an entity of the same schema.
    pub fn push(&mut self, entity: &Entity) -> &mut Entity {
        let copy = self.add_by_index(entity.kind_index, entity.id);
        copy.owner = entity.owner;
        copy.team = entity.team;
        copy.values.extend_from_slice(&entity.values);
        copy
    }

    pub(crate) fn pop(&mut self) {
        debug_assert!(self.len > 0, "there is no entity to remove");
        self.len = self.len.saturating_sub(1);
    }

    /// Removes every entity.
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Keeps, in order, the entities for which `keep` is true.
    pub fn retain(&mut self, mut keep: impl FnMut(&mut Entity) -> bool) {
        let mut kept = 0;
        for index in 0..self.len {
            if keep(&mut self.pool[index]) {
                self.pool.swap(kept, index);
                kept += 1;
            }
        }
        self.len = kept;
    }

    /// Moves every entity on by one tick: each field that has a [rate](crate::Field::rate) changes by it.
    pub fn coast(&mut self) {
        let dt = self.schema.tick_rate().dt();
        for entity in self.iter_mut() {
            entity.coast(dt);
        }
    }

    /// The entity with this id.
    pub fn by_id(&self, id: EntityId) -> Option<&Entity> {
        self.iter().find(|entity| entity.id == id)
    }

    /// The entities of one kind.
    pub fn of_kind<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Entity> {
        self.iter().filter(move |entity| entity.kind.name == kind)
    }

    /// The first value that is NaN or outside its field's range. It allocates only if it finds one.
    ///
    /// A number may pass its range by as much as its tolerance, and text may be cut.
    pub fn out_of_range(&self) -> Option<OutOfRange> {
        self.iter().find_map(OutOfRange::find_in)
    }
}

impl std::ops::Deref for Entities {
    type Target = [Entity];

    fn deref(&self) -> &[Entity] {
        &self.pool[..self.len]
    }
}

impl std::ops::DerefMut for Entities {
    fn deref_mut(&mut self) -> &mut [Entity] {
        &mut self.pool[..self.len]
    }
}

impl Serialize for Entities {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

    use super::*;
    use crate::input::InputSchema;
    use crate::{Field, Kind, TickRate, Value};

    #[test]
    fn coasting_follows_rates_and_their_rates_and_wraps_angles() {
        let number = |name| Field::number(name, -100.0..=100.0, 0.01);
        let height = [number("climb").rate("pull"), number("z").rate("climb"), number("pull")];
        let kinds = vec![Kind::body("ball", 10.0, 10.0).group(height)];
        let schema = Schema::new(TickRate(2), 1, kinds, InputSchema::new(Vec::new()).unwrap()).unwrap();
        let mut entities = Entities::new(&schema);
        let ball = entities.add("ball", EntityId(0));
        ball.values.extend([1.0, 2.0, 4.0, -2.0, 3.0, 2.0, 6.0, 0.0, -8.0].map(Value::Number));
        entities.coast();
        let after = ["x", "y", "vx", "climb", "z", "pull"].map(|field| entities[0].number(field));
        assert_eq!(after, [3.0, 1.0, 4.0, 2.0, 2.0, -8.0]);
        assert!((entities[0].number("angle") - (4.0 - TAU)).abs() < 1e-5);
    }
}
