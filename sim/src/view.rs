//! Typed reading of entities.

use tickwire_proto::{Entities, Entity, EntityId};

/// A kind of entity that a client can read as a struct. `#[derive(Replicate)]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kind of entity; add `#[derive(Replicate)]` to it"
)]
pub trait Viewed {
    /// The struct: for `Hero` it is `HeroView`.
    type View;

    /// `None` for an entity of another kind or shape.
    fn view(entity: &Entity) -> Option<Self::View>;
}

/// Typed reading of a list of entities.
pub trait TypedEntities {
    /// The entities of one kind.
    fn all<T: Viewed>(&self) -> impl Iterator<Item = T::View>;

    /// The entity with this id, if it is of this kind.
    fn find<T: Viewed>(&self, id: EntityId) -> Option<T::View>;
}

impl TypedEntities for Entities {
    fn all<T: Viewed>(&self) -> impl Iterator<Item = T::View> {
        self.iter().filter_map(T::view)
    }

    fn find<T: Viewed>(&self, id: EntityId) -> Option<T::View> {
        T::view(self.by_id(id)?)
    }
}
