//! The connection, as a resource.

#[cfg(target_arch = "wasm32")]
mod browser;
#[cfg(not(target_arch = "wasm32"))]
mod native;

use std::ops::DerefMut;

use bevy_ecs::prelude::*;
use serde::Serialize;
use tickwire_client_core::{Client, ClientError};
use tickwire_sim::{Seat, Timestamp};

#[cfg(target_arch = "wasm32")]
use self::browser as platform;
#[cfg(not(target_arch = "wasm32"))]
use self::native as platform;
pub use self::platform::ConnectError;
use self::platform::{Link, SendableTransport};

/// A client in a room, or on its way there. Removing or replacing the resource leaves the room.
#[derive(Resource)]
pub struct Room {
    link: Link,
    now: Timestamp,
    seat: Option<Seat>,
    /// Whether the entities on screen are still another room's.
    pub(crate) is_new: bool,
}

impl Room {
    /// Starts to join. `server` is `HOST:PORT`, or in a browser the server's URL. How that ends comes as
    /// [messages](crate::RoomMessage). For a key pin or timeouts, open the connection yourself, and use [`Self::over`].
    pub fn join(server: &str, client: Client) -> Result<Self, ConnectError> {
        Link::open(server, client).map(Self::new)
    }

    /// A room behind any transport, such as a `quic::Connection` or an `Offline`.
    pub fn over(transport: impl SendableTransport) -> Self {
        Self::new(Link::over(transport))
    }

    fn new(link: Link) -> Self {
        Self { link, now: Timestamp::ZERO, seat: None, is_new: true }
    }

    /// The client, for its roster, stats, chat and the rest. Leave its events and its scene to the plugin.
    pub fn client(&mut self) -> impl DerefMut<Target = Client> {
        self.link.client()
    }

    /// This frame's time, for the client's methods that ask for it.
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// The client's first seat; `None` for a spectator, and before the join.
    pub fn seat(&self) -> Option<Seat> {
        self.seat
    }

    /// Gives one of the game's commands from that seat. The number comes back in `Event::Accepted` or `Event::Refused`.
    pub fn command(&mut self, command: &impl Serialize) -> Result<u64, ClientError> {
        let seat = self.seat.ok_or(ClientError::NoSeat)?;
        self.link.client().command(self.now, seat, command)
    }
}

pub(crate) fn update(mut room: ResMut<Room>) {
    let room = &mut *room;
    room.now = room.link.update();
    room.seat = room.link.client().seat();
}
