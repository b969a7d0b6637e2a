//! A host among others: the directory's answers, the shared room list, and handing rooms over.

use std::sync::Arc;
use std::time::Duration;

use tickwire_proto::message::{Contact, Listing};
use tickwire_proto::{Code, Reason, Timestamp};
use tickwire_sim::GameType;
use tickwire_sim::log::Ending;

use crate::backend::RoomPlan;
use crate::directory::{Location, Lookup, RoomLoad, RoomLocation, Successor, store_unavailable};
use crate::ids::Ticket;
use crate::lobby::{Lobby, check_may_list};
use crate::matchmaking;
use crate::opening::{parse_code, unused_code};
use crate::room::{Room, code_name};
use crate::runner::RoomRunner;

/// A draining host moves about this many clients or rooms at a time.
const CLIENTS_PER_MOVE: usize = 48;
const ROOMS_PER_MOVE: usize = 128;
/// The rooms whose players are sent to ask the other nodes at a time. Each player costs every node a handshake.
const ROOMS_PER_ROUND: usize = 16;

/// What the owner of a directory calls on a [`Host`](crate::Host) that shares its games with other shards.
pub struct Cluster<'a> {
    pub(crate) runner: &'a mut RoomRunner,
    pub(crate) lobby: &'a mut Lobby,
}

impl Cluster<'_> {
    /// From now on, asks where each room is that is not here.
    pub fn use_directory(&mut self) {
        self.lobby.use_directory();
    }

    /// The questions for the directory. Each must get one [`Self::handle_location`].
    pub fn take_lookups(&mut self) -> Vec<(Ticket, Lookup)> {
        self.lobby.take_lookups()
    }

    /// The directory's answer. It is ignored if the client has gone.
    pub fn handle_location(&mut self, now: Timestamp, ticket: Ticket, location: Result<Location, Reason>) {
        self.runner.env.clock.set_now(now);
        if let Err(reason) = self.lobby.handle_location(self.runner, ticket, location) {
            self.runner.peers.refuse(&self.runner.env, ticket.peer, reason);
        }
    }

    /// Sets the servers that clients are to try if this one is lost.
    pub fn set_fallbacks(&mut self, contacts: Vec<Contact>) {
        self.runner.peers.set_fallbacks(&self.runner.env, contacts);
    }

    /// Roughly what its rooms cost, where a turn-based player is 1.
    pub fn load(&mut self) -> u64 {
        self.runner.rooms().iter().map(Room::load).sum()
    }

    /// Whether it lacks the time or the memory for a newcomer.
    pub fn is_full(&self) -> bool {
        self.runner.shortage().is_some()
    }

    /// The quick matches in which it has a seat free.
    pub fn queues(&mut self) -> Vec<String> {
        matchmaking::queues(self.runner)
    }

    /// Sends on those who wait in these queues, for which another shard that goes first has a seat free.
    pub fn yield_queues(&mut self, now: Timestamp, queues: &[String]) {
        self.runner.env.clock.set_now(now);
        matchmaking::yield_queues(self.runner, queues);
    }

    /// From now on, opens no room and begins no rematch.
    pub fn start_draining(&mut self) {
        self.runner.env.is_draining = true;
    }

    /// Gives some rooms away, each to the server that `choose` names for it. A room for which there is none
    /// is closed once its match has ended. Returns how long the clients need to reconnect, or `None` once no
    /// room is left.
    pub fn hand_over(
        &mut self,
        now: Timestamp,
        mut choose: impl FnMut(RoomLoad) -> Option<Successor>,
    ) -> Option<Duration> {
        let runner = &mut *self.runner;
        runner.env.clock.set_now(now);
        let mut moved_clients = 0;
        let mut moved_rooms = 0;
        for key in runner.rooms().keys() {
            if moved_clients >= CLIENTS_PER_MOVE || moved_rooms == ROOMS_PER_MOVE {
                break;
            }
            let room = &runner.rooms()[key];
            let game = room.spec.rules.game();
            let load = RoomLoad { game: game.name(), rules_version: game.rules_version(), load: room.load() };
            if let Some(successor) = choose(load) {
                moved_clients += room.member_count();
                moved_rooms += 1;
                runner.hand_over(key, &successor);
            } else if !room.is_playing(now) {
                let reason =
                    Code::ROOM_CLOSED.because("the server is being replaced by a newer one; join again");
                runner.close(key, &reason, Ending::Abandoned);
            }
        }
        if runner.rooms().count() == 0 {
            return None;
        }
        // Half of the rate of handshakes, so that a room's clients never queue behind the last room's.
        let handshakes_per_second = runner.env.settings.limits.handshakes_per_second.get();
        Some(Duration::from_secs(2 * moved_clients as u64) / handshakes_per_second)
    }

    /// Call it now and then while the store fails. A node that alone is cut off from the store has lost its
    /// rooms to the others, and cannot know it. So each player who waits in a turn-based room is sent, once, to
    /// ask them. If they know nothing either, the player comes back.
    pub fn send_players_elsewhere(&mut self, now: Timestamp) {
        let runner = &mut *self.runner;
        runner.env.clock.set_now(now);
        let Some(failure) = &runner.env.store_failure else { return };
        let Some(lease) = runner.env.settings.cluster_lease else { return };
        if !runner.peers.has_fallbacks() || now - failure.since < 2 * lease {
            return;
        }
        let is_waiting =
            |room: &&Room| room.spec.is_turn_based() && !failure.rooms_sent_elsewhere.contains(&room.id);
        let mut rooms = Vec::new();
        let mut peers = Vec::new();
        for room in runner.rooms().iter().filter(is_waiting).take(ROOMS_PER_ROUND) {
            rooms.push(room.id);
            peers.extend(room.peers());
        }
        for peer in peers {
            runner.peers.close(peer, store_unavailable());
        }
        if let Some(failure) = &mut runner.env.store_failure {
            failure.rooms_sent_elsewhere.extend(rooms);
        }
    }

    /// A room's name in the directory, and whether it is here.
    pub fn locate(&mut self, game: &str, room: &str) -> Result<RoomLocation, Reason> {
        let game = self.runner.env.games.get(game)?.name();
        let code = parse_code(&self.runner.env.settings, room)?;
        Ok(RoomLocation {
            name: code_name(game, &code),
            is_here: self.runner.rooms().by_code(game, &code).is_some(),
        })
    }

    /// Gives a plan a code if it has none, and returns its name in the directory.
    pub fn name_plan(&mut self, plan: &mut RoomPlan) -> Result<String, Reason> {
        let game = self.runner.env.games.get(&plan.game)?;
        let room = plan.room.get_or_insert_with(|| unused_code(self.runner, game).text.to_string());
        Ok(code_name(game.name(), &parse_code(&self.runner.env.settings, room)?))
    }

    /// The game whose rooms are asked for. Where joining needs a token, so does that.
    pub fn may_list(&mut self, now: Timestamp, game: &str, token: Option<&str>) -> Result<GameType, Reason> {
        self.runner.env.clock.set_now(now);
        check_may_list(&self.runner.env, game, token)
    }

    /// This host's public rooms of a game.
    pub fn own_listing(&mut self, game: GameType) -> Arc<[Listing]> {
        self.lobby.listings.own(self.runner, game)
    }

    /// The same, together with those of the others.
    pub fn merge_listing(&mut self, game: GameType, others: Vec<Listing>) -> Arc<[Listing]> {
        self.lobby.listings.with(self.runner, game, others)
    }
}
