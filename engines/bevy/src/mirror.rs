//! Spawns, moves and despawns one of Bevy's entities for each of the room's.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_math::Quat;
use bevy_transform::components::Transform;
use tickwire_client_core::{PoseFields, Scene};
use tickwire_sim::{Entities, Entity as RoomEntity, EntityId, Seat};

use crate::room::Room;

/// Marks an entity that mirrors one of the room's. The plugin despawns it, with its children, when that is gone.
#[derive(Component, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Synced {
    /// Its id in the room.
    pub id: EntityId,
    /// The name of its kind.
    pub kind: Arc<str>,
    /// The seat that owns it.
    pub owner: Option<Seat>,
    /// Whether it is drawn at the player's own time.
    pub is_predicted: bool,
}

/// Marks an entity that one of this client's seats owns.
#[derive(Component, Clone, Copy, Debug)]
pub struct Own;

/// The room's entities as they are drawn on this frame, and which of Bevy's mirrors each.
#[derive(Resource, Default)]
pub struct Mirror {
    /// By id.
    drawn: Option<Entities>,
    mirrors: BTreeMap<EntityId, Entity>,
}

impl Mirror {
    /// Bevy's entity for one of the room's, such as one that an event names.
    pub fn entity(&self, id: EntityId) -> Option<Entity> {
        self.mirrors.get(&id).copied()
    }

    /// An entity with all its fields, for a game whose kinds have no types.
    pub fn fields(&self, id: EntityId) -> Option<&RoomEntity> {
        let drawn = self.drawn();
        drawn.binary_search_by_key(&id, RoomEntity::id).ok().map(|index| &drawn[index])
    }

    pub(crate) fn drawn(&self) -> &[RoomEntity] {
        self.drawn.as_deref().unwrap_or_default()
    }

    fn keep(&mut self, entities: &Entities) {
        let drawn = match &mut self.drawn {
            Some(drawn) if drawn.schema() == entities.schema() => drawn,
            other => other.insert(Entities::new(entities.schema())),
        };
        drawn.clear();
        for entity in entities.iter() {
            drawn.push(entity);
        }
    }

    fn despawn_all(&mut self, commands: &mut Commands) {
        self.drawn = None;
        for mirror in std::mem::take(&mut self.mirrors).into_values() {
            commands.entity(mirror).try_despawn();
        }
    }
}

type Mirrored<'a> = (&'a mut Synced, Option<&'a mut Transform>, Has<Own>);

pub(crate) fn mirror(
    room: Option<ResMut<Room>>,
    mut mirror: ResMut<Mirror>,
    mut mirrored: Query<Mirrored>,
    mut commands: Commands,
) {
    let Some(mut room) = room else { return mirror.despawn_all(&mut commands) };
    if std::mem::take(&mut room.is_new) {
        mirror.despawn_all(&mut commands);
    }
    let now = room.now();
    let mut client = room.client();
    let seats = client.seats().to_vec();
    let Some(scene) = client.scene(now) else { return mirror.despawn_all(&mut commands) };

    mirror.keep(&scene.entities);
    for gone in scene.despawned.iter().filter_map(|id| mirror.mirrors.remove(id)) {
        commands.entity(gone).try_despawn();
    }
    let poses: Vec<_> = scene.entities.schema().kinds().map(PoseFields::of).collect();
    for entity in scene.entities.iter() {
        let is_own = entity.owner().is_some_and(|seat| seats.contains(&seat));
        let drawn = Drawn { scene, entity, pose: poses[entity.kind_index()], is_own };
        let Some(target) = mirror.entity(entity.id()) else {
            mirror.mirrors.insert(entity.id(), drawn.spawn(&mut commands));
            continue;
        };
        // One that the game has despawned stays away.
        let Ok((synced, transform, was_own)) = mirrored.get_mut(target) else { continue };
        drawn.update(synced, transform);
        if is_own && !was_own {
            commands.entity(target).try_insert(Own);
        } else if was_own && !is_own {
            commands.entity(target).try_remove::<Own>();
        }
    }
}

/// One entity of this frame's scene.
struct Drawn<'a> {
    scene: &'a Scene,
    entity: &'a RoomEntity,
    pose: PoseFields,
    is_own: bool,
}

impl Drawn<'_> {
    fn spawn(&self, commands: &mut Commands) -> Entity {
        let mut mirror = commands.spawn_empty();
        if self.pose.has_position() {
            mirror.insert(self.placed(Transform::IDENTITY));
        }
        if self.is_own {
            mirror.insert(Own);
        }
        // Last, so that an observer of it finds the others.
        mirror.insert(Synced {
            id: self.entity.id(),
            kind: self.entity.kind().name().into(),
            owner: self.entity.owner(),
            is_predicted: self.scene.is_predicted(self.entity.id()),
        });
        mirror.id()
    }

    /// Writes only what has changed, for Bevy's change detection.
    fn update(&self, mut synced: Mut<Synced>, transform: Option<Mut<Transform>>) {
        let is_predicted = self.scene.is_predicted(self.entity.id());
        synced.reborrow().map_unchanged(|synced| &mut synced.owner).set_if_neq(self.entity.owner());
        synced.map_unchanged(|synced| &mut synced.is_predicted).set_if_neq(is_predicted);
        if let Some(mut transform) = transform {
            transform.set_if_neq(self.placed(*transform));
        }
    }

    /// What the kind does not have stays the game's to set: the scale, a flat kind's depth, an upright one's turn.
    fn placed(&self, mut transform: Transform) -> Transform {
        if self.pose.has_position() {
            let position = self.pose.position(self.entity);
            let axes = self.entity.kind().axes().len();
            transform.translation.as_mut()[..axes].copy_from_slice(&position[..axes]);
        }
        if self.pose.has_rotation() {
            transform.rotation = Quat::from_array(self.pose.rotation(self.entity));
        }
        transform
    }
}
