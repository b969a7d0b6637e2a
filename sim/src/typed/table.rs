//! The entities of one kind, in a game's state.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};
use tickwire_proto::{Entities, EntityId, ProtocolError, Seat, Team, Visibility};

use super::dimension::publish_motion;
use super::physics::Physics;
use super::rapier::prelude::{RigidBody, RigidBodyHandle, Vector};
use super::replicate::Replicate;
use crate::panic::blame_game;
use crate::partial::{MemberReader, MemberWriter};

/// One entity: its id, its owner and its body. It dereferences to the game's own struct.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row<T> {
    id: EntityId,
    owner: Option<Seat>,
    body: Option<RigidBodyHandle>,
    fields: T,
}

impl<T: Replicate> Row<T> {
    /// Its id.
    pub fn id(&self) -> EntityId {
        self.id
    }

    /// The seat that predicts it, and receives its private fields.
    pub fn owner(&self) -> Option<Seat> {
        self.owner
    }

    /// The handle of its body, for `physics.bodies[…]`.
    ///
    /// # Panics
    /// If it has none.
    pub fn body(&self) -> RigidBodyHandle {
        self.body.unwrap_or_else(|| blame_game(format_args!("{} {} has no body", T::KIND, self.id)))
    }

    /// Whether it has a body now.
    pub fn has_body(&self) -> bool {
        self.body.is_some()
    }

    /// Gives it a new body at `position`, in place of any other.
    ///
    /// # Panics
    /// If its kind has no body.
    pub fn add_body(&mut self, physics: &mut Physics, position: Vector) -> &mut Self {
        self.remove_body(physics);
        if !self.build_body(physics, |body| body.set_translation(position, false)) {
            blame_game(format_args!("a {} has no body; give it `#[replicate(body(…))]`", T::KIND));
        }
        self
    }

    /// Takes its body out of the world, with its joints. An entity whose kind has a body is not drawn without one.
    pub fn remove_body(&mut self, physics: &mut Physics) {
        if let Some(handle) = self.body.take() {
            physics.remove_tracked(self.id, handle);
        }
    }

    fn head(&self) -> RowHead {
        RowHead { id: self.id, owner: self.owner, body: self.body }
    }

    /// Says whether its kind has a body.
    fn build_body(&mut self, physics: &mut Physics, place: impl FnOnce(&mut RigidBody)) -> bool {
        let Some((body, collider)) = self.fields.build_body() else { return false };
        let mut body = body.build();
        place(&mut body);
        self.body = Some(physics.add_tracked(self.id, self.owner, body, collider.build()));
        true
    }
}

impl<T> Deref for Row<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.fields
    }
}

impl<T> DerefMut for Row<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.fields
    }
}

/// The entities of one kind, in the order of their ids. In a prediction it has only those near the player.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Table<T>(Vec<Row<T>>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Replicate> Table<T> {
    /// A table with no entities.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an entity with its body at `position`. `owner` is a seat, or `None`.
    pub fn spawn(
        &mut self,
        physics: &mut Physics,
        owner: impl Into<Option<Seat>>,
        position: Vector,
        fields: T,
    ) -> &mut Row<T> {
        self.add(physics, owner, fields).add_body(physics, position)
    }

    /// Adds an entity without a body. If a client predicts this for its own seat, it finds the same id.
    pub fn add(&mut self, physics: &mut Physics, owner: impl Into<Option<Seat>>, fields: T) -> &mut Row<T> {
        let owner = owner.into();
        loop {
            // Once the ids have gone round, some are still in use.
            let id = physics.next_id(owner);
            if self.get(id).is_none() && physics.body_of(id).is_none() {
                return self.insert(id, owner, fields);
            }
        }
    }

    /// Adds an entity without a body, under an id that the game has chosen. A game that does so chooses all its ids.
    ///
    /// # Panics
    /// If the table has that id.
    pub fn insert(&mut self, id: EntityId, owner: impl Into<Option<Seat>>, fields: T) -> &mut Row<T> {
        let Err(index) = self.search(id) else {
            blame_game(format_args!("there is already a {} {id}", T::KIND))
        };
        self.0.insert(index, Row { id, owner: owner.into(), body: None, fields });
        &mut self.0[index]
    }

    /// Removes an entity and its body.
    pub fn despawn(&mut self, physics: &mut Physics, id: EntityId) -> Option<T> {
        let mut row = self.0.remove(self.search(id).ok()?);
        row.remove_body(physics);
        Some(row.fields)
    }

    /// Removes the entities for which `keep` is false, and their bodies.
    pub fn retain(&mut self, physics: &mut Physics, mut keep: impl FnMut(&mut Row<T>, &mut Physics) -> bool) {
        self.0.retain_mut(|row| {
            let is_kept = keep(row, physics);
            if !is_kept {
                row.remove_body(physics);
            }
            is_kept
        });
    }

    /// The entity with this id. In a prediction it is `None` for one that is far away or hidden.
    pub fn get(&self, id: EntityId) -> Option<&Row<T>> {
        Some(&self.0[self.search(id).ok()?])
    }

    /// The same, to change it.
    pub fn get_mut(&mut self, id: EntityId) -> Option<&mut Row<T>> {
        let index = self.search(id).ok()?;
        Some(&mut self.0[index])
    }

    /// The first entity that a seat owns.
    pub fn owned_by(&self, seat: Seat) -> Option<&Row<T>> {
        self.0.iter().find(|row| row.owner == Some(seat))
    }

    /// The same, to change it.
    pub fn owned_by_mut(&mut self, seat: Seat) -> Option<&mut Row<T>> {
        self.0.iter_mut().find(|row| row.owner == Some(seat))
    }

    /// Every entity.
    pub fn iter(&self) -> std::slice::Iter<'_, Row<T>> {
        self.0.iter()
    }

    /// Every entity, to change it.
    pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, Row<T>> {
        self.0.iter_mut()
    }

    /// The number of entities.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn search(&self, id: EntityId) -> Result<usize, usize> {
        self.0.binary_search_by_key(&id, |row| row.id)
    }
}

/// The one entity of its kind, such as a round's timer and score. Every client is sent it, and predicts it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Global<T>(Row<T>);

impl<T: Replicate> Global<T> {
    /// Takes an id from `physics`.
    pub fn new(physics: &mut Physics, fields: T) -> Self {
        Self(Row { id: physics.next_id(None), owner: None, body: None, fields })
    }
}

impl<T> Deref for Global<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.fields
    }
}

impl<T> DerefMut for Global<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0.fields
    }
}

/// What the rest of Tickwire knows of a [`Row`].
#[derive(Clone, Copy)]
pub struct RowHead {
    pub id: EntityId,
    pub owner: Option<Seat>,
    pub body: Option<RigidBodyHandle>,
}

/// A [`Table`] or a [`Global`] of any kind. Only Tickwire calls its methods.
#[expect(missing_docs)]
pub trait AnyTable {
    fn is_global(&self) -> bool;
    fn heads(&self) -> Vec<RowHead>;
    /// The row with this id, and its index.
    fn find(&self, id: EntityId) -> Option<(usize, RowHead)>;
    fn publish(
        &self,
        physics: &Physics,
        team: &dyn Fn(Seat) -> Option<Team>,
        needs_values: bool,
        entities: &mut Entities,
    );
    fn write_row(&self, index: usize, audience: Visibility, member: &mut MemberWriter<'_>);
    /// The rows come in the order of their ids.
    fn read_row(
        &mut self,
        head: RowHead,
        audience: Visibility,
        member: &mut MemberReader<'_>,
        physics: &mut Physics,
    ) -> Result<Option<RigidBodyHandle>, ProtocolError>;
    /// Forgets the rows, but not their bodies.
    fn clear(&mut self);
    fn unsent_count(&self) -> usize;
    fn forget(&mut self, field: usize);
}

/// What a table and a global differ in.
pub trait Rows {
    type Fields: Replicate;
    const IS_GLOBAL: bool;
    fn rows(&self) -> &[Row<Self::Fields>];
    fn rows_mut(&mut self) -> &mut [Row<Self::Fields>];
    fn put(&mut self, row: Row<Self::Fields>);
    fn remove_all(&mut self);
}

impl<T: Replicate> Rows for Table<T> {
    type Fields = T;
    const IS_GLOBAL: bool = false;

    fn rows(&self) -> &[Row<T>] {
        &self.0
    }

    fn rows_mut(&mut self) -> &mut [Row<T>] {
        &mut self.0
    }

    fn put(&mut self, row: Row<T>) {
        self.0.push(row);
    }

    fn remove_all(&mut self) {
        self.0 = Vec::new();
    }
}

impl<T: Replicate> Rows for Global<T> {
    type Fields = T;
    const IS_GLOBAL: bool = true;

    fn rows(&self) -> &[Row<T>] {
        std::slice::from_ref(&self.0)
    }

    fn rows_mut(&mut self) -> &mut [Row<T>] {
        std::slice::from_mut(&mut self.0)
    }

    fn put(&mut self, row: Row<T>) {
        self.0 = row;
    }

    fn remove_all(&mut self) {}
}

impl<R: Rows> AnyTable for R {
    fn is_global(&self) -> bool {
        R::IS_GLOBAL
    }

    fn heads(&self) -> Vec<RowHead> {
        self.rows().iter().map(Row::head).collect()
    }

    fn find(&self, id: EntityId) -> Option<(usize, RowHead)> {
        let index = self.rows().binary_search_by_key(&id, |row| row.id).ok()?;
        Some((index, self.rows()[index].head()))
    }

    fn publish(
        &self,
        physics: &Physics,
        team: &dyn Fn(Seat) -> Option<Team>,
        needs_values: bool,
        entities: &mut Entities,
    ) {
        if R::Fields::IS_PUBLISHED_BY_HAND {
            return;
        }
        for row in self.rows() {
            let body = row.body.and_then(|handle| physics.bodies.get(handle));
            if R::Fields::MOTION.is_some() && body.is_none() {
                continue;
            }
            let entity = entities.add(R::Fields::KIND, row.id);
            if let Some(owner) = row.owner {
                entity.owned_by(owner);
                if let Some(team) = team(owner) {
                    entity.in_team(team);
                }
            }
            if !needs_values {
                continue;
            }
            if let (Some(body), Some(motion)) = (body, R::Fields::MOTION) {
                publish_motion(body, motion.turns, entity);
                if let Some(gravity) = motion.gravity {
                    let falls = !body.is_sleeping() && physics.is_falling(row.id);
                    entity.with(if falls { -gravity } else { 0.0 });
                }
            }
            row.fields.publish(entity);
        }
    }

    fn write_row(&self, index: usize, audience: Visibility, member: &mut MemberWriter<'_>) {
        self.rows()[index].fields.write(audience, member);
    }

    fn read_row(
        &mut self,
        head: RowHead,
        audience: Visibility,
        member: &mut MemberReader<'_>,
        physics: &mut Physics,
    ) -> Result<Option<RigidBodyHandle>, ProtocolError> {
        let fields = R::Fields::read(audience, member)?;
        let mut row = Row { id: head.id, owner: head.owner, body: None, fields };
        if member.has_motion() {
            row.build_body(physics, |body| member.apply_motion(body));
        }
        let body = row.body;
        self.put(row);
        Ok(body)
    }

    fn clear(&mut self) {
        self.remove_all();
    }

    fn unsent_count(&self) -> usize {
        R::Fields::UNSENT.len()
    }

    fn forget(&mut self, field: usize) {
        for row in self.rows_mut() {
            row.fields.forget(field);
        }
    }
}
