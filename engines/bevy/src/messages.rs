//! The client's events, as Bevy's messages.

use bevy_ecs::prelude::*;
use serde::de::DeserializeOwned;
use tickwire_client_core::{Event, GameEvent};

use crate::room::Room;

/// Something that happened in the room.
#[derive(Message, Clone, Debug)]
pub struct RoomMessage(pub Event);

/// One of the game's own events. One that is no `E`, as from a newer server, comes only as a [`RoomMessage`].
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct GameMessage<E: Send + Sync + 'static> {
    /// What happened.
    pub event: E,
    /// When, and how sure that is. Play its sound if [`GameEvent::is_new`].
    pub about: GameEvent,
}

pub(crate) fn forward(mut room: ResMut<Room>, mut messages: MessageWriter<RoomMessage>) {
    let mut client = room.client();
    while let Some(event) = client.poll_event() {
        messages.write(RoomMessage(event));
    }
}

pub(crate) fn parse<E: DeserializeOwned + Send + Sync + 'static>(
    mut room_messages: MessageReader<RoomMessage>,
    mut game_messages: MessageWriter<GameMessage<E>>,
) {
    for RoomMessage(event) in room_messages.read() {
        if let Event::Game(about) = event
            && let Ok(event) = about.parse()
        {
            game_messages.write(GameMessage { event, about: about.clone() });
        }
    }
}
