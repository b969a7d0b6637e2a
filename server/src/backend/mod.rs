//! The studio's backend: what it can ask of a server, and what a server asks and tells it.

mod courier;
mod hooks;
mod messages;
mod webhook;

use serde_json::Value;
use tickwire_proto::{Code, Reason, Seat};
use tokio::sync::oneshot;

pub(crate) use self::courier::{Courier, Postbox};
pub use self::hooks::Hooks;
pub use self::messages::{
    Applicant, CreatedRoom, MatchReport, Participant, Reservation, ReservedSeat, RoomPlan, Welcome,
};
use crate::RoomInfo;
use crate::shard::Remote;

/// A running server's rooms, for the program that embeds it. Its futures run on any executor.
#[derive(Clone)]
pub struct Backend {
    pub(crate) shard: Remote,
}

impl Backend {
    /// Every room.
    pub async fn rooms(&self) -> Result<Vec<RoomInfo>, Reason> {
        self.shard.ask(|host, _| Ok(host.rooms().collect())).await
    }

    /// One room.
    pub async fn room(&self, game: &str, room: &str) -> Result<RoomInfo, Reason> {
        let (game, room) = (game.to_owned(), room.to_owned());
        self.shard.ask(move |host, _| host.room(&game, &room)).await
    }

    /// Opens a room, and holds seats in it for players who are on their way.
    pub async fn create_room(&self, plan: RoomPlan) -> Result<CreatedRoom, Reason> {
        self.shard.ask(move |host, now| host.create_room(now, plan)).await
    }

    /// Ends a room and its match, and tells its clients `message`.
    pub async fn close_room(&self, game: &str, room: &str, message: &str) -> Result<(), Reason> {
        let (game, room, message) = (game.to_owned(), room.to_owned(), message.to_owned());
        self.shard.ask(move |host, now| host.close_room(now, &game, &room, &message)).await
    }

    /// Removes the player or the spectators with this name, and tells them `message`. Returns the seat
    /// that it freed. To keep someone out, refuse their next join.
    pub async fn kick(
        &self,
        game: &str,
        room: &str,
        name: &str,
        message: &str,
    ) -> Result<Option<Seat>, Reason> {
        let [game, room, name, message] = [game, room, name, message].map(str::to_owned);
        self.shard.ask(move |host, now| host.kick(now, &game, &room, &name, &message)).await
    }

    /// Plays one of the game's commands, from no seat. Resolves once the game has taken or refused it.
    pub async fn command(&self, game: &str, room: &str, command: &Value) -> Result<(), Reason> {
        let (game, room, json) = (game.to_owned(), room.to_owned(), command.to_string());
        let (reply, replied) = oneshot::channel();
        let reply = move |outcome| drop(reply.send(outcome));
        self.shard.ask(move |host, now| host.command(now, &game, &room, &json, reply)).await?;
        replied.await.unwrap_or_else(|_| Err(Code::ROOM_CLOSED.because("the room closed before it answered")))
    }
}
