//! This node's rooms, over all of its shards: finds the shard that has a room, and makes a call there.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Deserialize;
use serde_json::Value;
use tickwire_host::{CreatedRoom, Host, LoadReport, NotReady, RoomInfo, RoomPlan};
use tickwire_proto::message::Listing;
use tickwire_proto::{Code, Reason, Seat, Timestamp};
use tokio::sync::oneshot;

use crate::shard_handle::{NameIntent, ShardHandle};

/// Names a room.
#[derive(Clone, Deserialize)]
pub(crate) struct RoomAddress {
    game: String,
    /// Its code.
    room: String,
}

impl RoomAddress {
    pub fn new(game: &str, room: &str) -> Self {
        Self { game: game.to_owned(), room: room.to_owned() }
    }
}

/// Why a call about one room has failed.
#[derive(Debug)]
pub(crate) enum RoomCallError {
    Moved(RoomElsewhere),
    Refused(Reason),
}

/// The room is another node's.
#[derive(Debug, thiserror::Error)]
#[error("the room is on the node whose admin API is at {admin_url}")]
pub(crate) struct RoomElsewhere {
    pub admin_url: String,
}

impl From<Reason> for RoomCallError {
    fn from(reason: Reason) -> Self {
        Self::Refused(reason)
    }
}

impl From<RoomElsewhere> for Reason {
    fn from(elsewhere: RoomElsewhere) -> Self {
        Code::MOVED.because(elsewhere.to_string())
    }
}

impl From<RoomCallError> for Reason {
    fn from(error: RoomCallError) -> Self {
        match error {
            RoomCallError::Moved(elsewhere) => elsewhere.into(),
            RoomCallError::Refused(reason) => reason,
        }
    }
}

/// The shards of this process. Clones reach the same ones.
#[derive(Clone)]
pub(crate) struct LocalNode {
    /// There is at least one.
    shards: Arc<[ShardHandle]>,
    has_directory: bool,
    /// Counts the rooms that it has opened, to give each shard its turn.
    opened: Arc<AtomicUsize>,
}

impl LocalNode {
    pub(super) fn new(shards: Vec<ShardHandle>, has_directory: bool) -> Self {
        debug_assert!(!shards.is_empty());
        Self { shards: shards.into(), has_directory, opened: Arc::default() }
    }

    pub fn shard_count(&self) -> usize {
        self.shards.len()
    }

    /// Whether one shard can take players. The outer error says that it has stopped.
    pub async fn readiness(&self, shard: usize) -> Result<Result<(), NotReady>, Reason> {
        self.shards[shard].host.ask(|host, _| Ok(host.readiness())).await
    }

    pub async fn load_report(&self, shard: usize) -> Result<LoadReport, Reason> {
        self.shards[shard].host.ask(|host, now| Ok(host.load_report(now))).await
    }

    pub fn is_draining(&self) -> bool {
        self.shards.iter().any(ShardHandle::is_draining)
    }

    pub fn drain(&self) {
        for shard in self.shards.iter() {
            shard.drain();
        }
    }

    /// Has each shard save its rooms and stop.
    pub fn stop(&self) {
        for shard in self.shards.iter() {
            shard.stop();
        }
    }

    pub async fn rooms(&self) -> Result<Vec<RoomInfo>, Reason> {
        let mut rooms = Vec::new();
        for shard in self.shards.iter() {
            let of_shard: Vec<_> = shard.host.ask(|host, _| Ok(host.rooms().collect())).await?;
            rooms.extend(of_shard);
        }
        Ok(rooms)
    }

    /// A game's public rooms, on every node. Where joining needs a token, so does this.
    pub async fn public_rooms(&self, game: String, token: Option<String>) -> Result<Arc<[Listing]>, Reason> {
        let shard = &self.shards[0];
        let game =
            shard.host.ask(move |host, now| host.cluster().may_list(now, &game, token.as_deref())).await?;
        let others = if self.has_directory { shard.others_rooms(game.name()).await? } else { Vec::new() };
        shard.host.ask(move |host, _| Ok(host.cluster().merge_listing(game, others))).await
    }

    pub async fn room(&self, address: RoomAddress) -> Result<RoomInfo, RoomCallError> {
        self.at_room(address, |host, _, game, room| host.room(game, room)).await
    }

    /// Makes a call on the shard that has a room, with the room's game and code.
    pub async fn at_room<T: Send + 'static>(
        &self,
        address: RoomAddress,
        call: impl FnOnce(&mut Host, Timestamp, &str, &str) -> Result<T, Reason> + Send + 'static,
    ) -> Result<T, RoomCallError> {
        let shard = self.shard_of(&address).await?;
        Ok(shard.host.ask(move |host, now| call(host, now, &address.game, &address.room)).await?)
    }

    /// Resolves once the room is saved, so that its reservations outlive a crash.
    pub async fn create_room(&self, mut plan: RoomPlan) -> Result<CreatedRoom, RoomCallError> {
        let first = self.opened.fetch_add(1, Ordering::Relaxed) % self.shards.len();
        let name_plan = move |host: &mut Host, _| {
            let name = host.cluster().name_plan(&mut plan)?;
            Ok((plan, name))
        };
        let (plan, name) = self.shards[first].host.ask(name_plan).await?;
        let shard = self.claim_name(first, &name).await?;

        let (on_saved, saved) = later_answer();
        let create = move |host: &mut Host, now| {
            let game = plan.game.clone();
            let created = host.create_room(now, plan)?;
            host.once_saved(&game, &created.room, on_saved)?;
            Ok(created)
        };
        let created = shard.host.ask(create).await?;
        saved.await?;
        Ok(created)
    }

    pub async fn close_room(&self, address: RoomAddress, message: &str) -> Result<(), RoomCallError> {
        let message = message.to_owned();
        self.at_room(address, move |host, now, game, room| host.close_room(now, game, room, &message)).await
    }

    pub async fn kick(
        &self,
        address: RoomAddress,
        name: &str,
        message: &str,
    ) -> Result<Option<Seat>, RoomCallError> {
        let name = name.to_owned();
        let message = message.to_owned();
        self.at_room(address, move |host, now, game, room| host.kick(now, game, room, &name, &message)).await
    }

    /// Resolves once the game has taken or refused the command.
    pub async fn command(&self, address: RoomAddress, command: &Value) -> Result<(), RoomCallError> {
        let json = command.to_string();
        let (on_played, played) = later_answer();
        self.at_room(address, move |host, now, game, room| host.command(now, game, room, &json, on_played))
            .await?;
        Ok(played.await?)
    }

    /// The shard that has a room. If no node has it, this is the first shard, whose host will say so.
    async fn shard_of(&self, address: &RoomAddress) -> Result<&ShardHandle, RoomCallError> {
        let mut name = String::new();
        for shard in self.shards.iter() {
            let address = address.clone();
            let location =
                shard.host.ask(move |host, _| host.cluster().locate(&address.game, &address.room)).await?;
            if location.is_here {
                return Ok(shard);
            }
            name = location.name;
        }
        self.check_owner(&self.shards[0], name, NameIntent::Find).await?;
        Ok(&self.shards[0])
    }

    /// Finds a shard that may open a room of this name, starting with the one numbered `first`.
    ///
    /// The shard on which a room has just closed keeps its name for a moment, and only it can claim it then.
    async fn claim_name(&self, first: usize, name: &str) -> Result<&ShardHandle, RoomCallError> {
        let mut number = first;
        loop {
            let shard = &self.shards[number];
            let claimed = self.check_owner(shard, name.to_owned(), NameIntent::Claim).await;
            number = (number + 1) % self.shards.len();
            match claimed {
                Ok(()) => return Ok(shard),
                Err(error) if number == first => return Err(error),
                Err(_) => {}
            }
        }
    }

    /// Fails if the directory has a room's name with another shard than `shard`.
    async fn check_owner(
        &self,
        shard: &ShardHandle,
        name: String,
        intent: NameIntent,
    ) -> Result<(), RoomCallError> {
        if !self.has_directory {
            return Ok(());
        }
        match shard.find_owner(name, intent).await? {
            Some(owner) => Err(RoomCallError::Moved(RoomElsewhere { admin_url: owner.admin_url })),
            None => Ok(()),
        }
    }
}

/// A callback for a host to give its answer to, and the wait for that. A room that closes drops the callback.
fn later_answer()
-> (impl FnOnce(Result<(), Reason>) + Send + 'static, impl Future<Output = Result<(), Reason>>) {
    let (sender, receiver) = oneshot::channel::<Result<(), Reason>>();
    let callback = move |answer| {
        // The caller may have stopped waiting.
        let _ = sender.send(answer);
    };
    let answer = async move {
        let closed = |_| Code::ROOM_CLOSED.because("the room closed or moved before it answered");
        receiver.await.map_err(closed)?
    };
    (callback, answer)
}
