//! The player's input, from a resource.

use std::ops::{Deref, DerefMut};

use bevy_ecs::prelude::*;
use tickwire_sim::Input;

use crate::room::Room;

/// What the player holds. It is sent on every frame, until you change it.
#[derive(Resource, Default)]
pub struct Held<I: Input + Sync>(pub I);

impl<I: Input + Sync> Deref for Held<I> {
    type Target = I;

    fn deref(&self) -> &I {
        &self.0
    }
}

impl<I: Input + Sync> DerefMut for Held<I> {
    fn deref_mut(&mut self) -> &mut I {
        &mut self.0
    }
}

pub(crate) fn send<I: Input + Sync>(mut room: ResMut<Room>, held: Res<Held<I>>) -> Result {
    if let Some(seat) = room.seat() {
        room.client().set_input(seat, &held.0)?;
    }
    Ok(())
}
