//! A game's typed entities, as components.

use std::ops::Deref;

use bevy_ecs::prelude::*;
use tickwire_sim::Viewed;

use crate::mirror::Mirror;

/// An entity of the kind `T` as this client sees it. For `Hero` it dereferences to `HeroView`.
#[derive(Component)]
pub struct View<T: Viewed<View: Send + Sync> + 'static>(T::View);

impl<T: Viewed<View: Send + Sync>> Deref for View<T> {
    type Target = T::View;

    fn deref(&self) -> &T::View {
        &self.0
    }
}

pub(crate) fn update<T: Viewed<View: PartialEq + Send + Sync> + 'static>(
    mirror: Res<Mirror>,
    mut views: Query<&mut View<T>>,
    mut commands: Commands,
) {
    for entity in mirror.drawn() {
        let Some(view) = T::view(entity) else { continue };
        let Some(target) = mirror.entity(entity.id()) else { continue };
        if let Ok(old) = views.get_mut(target) {
            old.map_unchanged(|old| &mut old.0).set_if_neq(view);
        } else {
            commands.entity(target).try_insert(View::<T>(view));
        }
    }
}
