//! The face of the crate. Each method notes the time, and passes the call to the part that it is for.

use std::net::IpAddr;
use std::time::Duration;

use tickwire_proto::stream::Outbox;
use tickwire_proto::{Code, Reason, Seat, Timestamp};
use tickwire_sim::log::Ending;
use tickwire_sim::{Games, Seed, World};

use crate::activity::Activity;
use crate::backend::{Applicant, CreatedRoom, RoomInfo, RoomPlan, Welcome};
use crate::budget::LoadReport;
use crate::clock::HostClock;
use crate::cluster::Cluster;
use crate::environment::Environment;
use crate::gate::Batcher;
use crate::ids::{PeerId, Ticket};
use crate::inspection::{Inspection, Playback};
use crate::lobby::Lobby;
use crate::meter::Meter;
use crate::metrics::HostMetrics;
use crate::peers::{Peer, PeerState};
use crate::persistence::Persistence;
use crate::readiness::NotReady;
use crate::record::Record;
use crate::resume_token::ResumeKey;
use crate::room::flow;
use crate::runner::RoomRunner;
use crate::search::{Search, SearchResult};
use crate::settings::Settings;
use crate::{backend_calls, dispatch, matchmaking};

/// A server's rooms and connections. It does no I/O and reads no clock.
///
/// A transport feeds it with the `handle_*` methods, calls [`Self::advance`] by [`Self::next_wake`] until that
/// returns `None`, and then sends what the peers from [`Self::poll_ready`] have in their [`Self::outbox`].
/// Whoever drives it also empties [`Self::take_searches`], and either [`Self::take_records`] or the batches of
/// [`Self::persistence`].
pub struct Host {
    runner: RoomRunner,
    lobby: Lobby,
}

impl Host {
    /// A host with no rooms. Every match's seed follows from `seed`, so keep that unguessable.
    pub fn new(games: Games, settings: Settings, resume_key: ResumeKey, seed: Seed) -> Self {
        let env = Environment {
            games,
            settings,
            metrics: HostMetrics::register(),
            resume_key,
            clock: HostClock::default(),
            meter: None,
            activity: Activity::default(),
            store_failure: None,
            is_draining: false,
        };
        Self { runner: RoomRunner::new(env, seed), lobby: Lobby::default() }
    }

    /// Its settings.
    pub fn settings(&self) -> &Settings {
        &self.runner.env.settings
    }

    /// What it counts.
    pub fn metrics(&self) -> &HostMetrics {
        &self.runner.env.metrics
    }

    /// Says that `now` is `date` after 1970, for the expiry of tokens. Until then, timestamps are dates.
    pub fn set_date(&mut self, now: Timestamp, date: Duration) {
        self.runner.env.clock.set_date(now, date);
    }

    /// Numbers each new match's first state `tick`, to test what happens in a very old room.
    #[cfg(feature = "test-hooks")]
    pub fn start_matches_at(&mut self, tick: tickwire_proto::Tick) {
        self.runner.resources.first_tick = tick;
    }

    fn at(&mut self, now: Timestamp) -> &mut RoomRunner {
        self.runner.env.clock.set_now(now);
        &mut self.runner
    }

    // Load

    /// From now on, measures what rooms and requests cost, and keeps each within its share. Call
    /// [`Self::handle_slept`] after every sleep: all other time counts as work.
    pub fn set_meter(&mut self, meter: impl Meter + 'static) {
        self.runner.env.meter = Some(Box::new(meter));
    }

    /// Its thread has had nothing to do for `time`, up to `now`.
    pub fn handle_slept(&mut self, now: Timestamp, time: Duration) {
        self.runner.load.note_sleep(time);
        self.runner.review_load_if_due(now);
    }

    /// Where it notes whose code it is running.
    pub fn activity(&self) -> &Activity {
        &self.runner.env.activity
    }

    /// Its load, and what its dearest rooms cost.
    pub fn load_report(&self, now: Timestamp) -> LoadReport {
        self.runner.load.report(self.runner.rooms().iter().map(|room| room.cost(now)))
    }

    // Connections

    /// A client has connected.
    pub fn handle_connected(&mut self, now: Timestamp, address: IpAddr) -> PeerId {
        let runner = self.at(now);
        runner.peers.connect(&runner.env, address)
    }

    /// Says that a client is a browser, whose seats are held for longer.
    pub fn note_browser(&mut self, id: PeerId) {
        let peer = &mut self.runner.peers[id];
        peer.grace = peer.grace.max(self.runner.env.settings.browser_grace);
    }

    /// Gives a new client longer to enter a room, for what its transport must do first.
    pub fn extend_join(&mut self, id: PeerId, time: Duration) {
        self.runner.peers.extend_join(id, time);
    }

    /// A connection has ended, from either side. Its seats are held if it may come back.
    pub fn handle_disconnected(&mut self, now: Timestamp, id: PeerId, reason: &Reason) {
        self.lobby.forget(id);
        let runner = self.at(now);
        runner.gate.forget_peer(id);
        if let Some(peer) = runner.peers.remove(&runner.env, id)
            && let PeerState::InRoom { room, member } = peer.state
        {
            runner.tell(room, |room, cx| flow::disconnect(room, cx, member, reason));
        }
    }

    /// Starts loading what a datagram from this peer will touch.
    pub fn prefetch(&self, id: PeerId) {
        if let Some(peer) = self.runner.peers.get(id)
            && let PeerState::InRoom { room, member } = peer.state
        {
            self.runner.rooms()[room].prefetch(member);
        }
    }

    /// Takes a client's unreliable packet. A malformed one ends that connection.
    pub fn handle_datagram(&mut self, now: Timestamp, id: PeerId, bytes: &[u8]) {
        let runner = self.at(now);
        if runner.peers.count_message(&runner.env, id)
            && let PeerState::InRoom { room, member } = runner.peers[id].state
            && let Err(error) = runner.handle_datagram(room, member, bytes)
        {
            runner.peers.refuse(&runner.env, id, error.into());
        }
    }

    /// Takes the next bytes of a client's stream. A malformed message ends that connection.
    pub fn handle_stream(&mut self, now: Timestamp, id: PeerId, bytes: &[u8]) {
        self.at(now);
        dispatch::handle_stream(&mut self.runner, &mut self.lobby, id, bytes);
    }

    /// A peer that has something to send, or whose turn it is to acknowledge.
    pub fn poll_ready(&mut self) -> Option<PeerId> {
        self.runner.peers.pop_ready()
    }

    /// Whether [`Self::poll_ready`] has a peer.
    pub fn has_ready(&self) -> bool {
        self.runner.peers.has_ready()
    }

    /// What waits for a peer. Once its `close` is set, close the connection and call [`Self::handle_disconnected`].
    pub fn outbox(&mut self, id: PeerId) -> Option<&mut Outbox> {
        self.runner.peers.outbox(&self.runner.env, id)
    }

    /// Whether the peer will be ready several times a second anyway, so that acks can wait for that.
    pub fn is_paced(&self, id: PeerId) -> bool {
        self.runner.peers.get(id).is_some_and(Peer::is_paced)
    }

    /// The number of open connections.
    pub fn connections(&self) -> usize {
        self.runner.peers.count()
    }

    // Time

    /// Does the one thing that is most overdue at `now`, if any. Returns how many ticks that stepped.
    pub fn advance(&mut self, now: Timestamp) -> Option<u64> {
        let next_room = self.at(now).rooms().next_due();
        self.runner.env.clock.beat(next_room.is_some());
        self.runner.review_load_if_due(now);
        // A room goes before a client that is due at the same time.
        let room_due = next_room.map(|(due, _)| due);
        let is_first = |due: Timestamp| due <= now && room_due.is_none_or(|room_due| due < room_due);
        if let Some(id) = self.runner.peers.pop_join_deadline(now) {
            self.expire_join(id);
        } else if self.lobby.next_key_retry().is_some_and(|due| due <= now) {
            self.lobby.retry_key_waits(&mut self.runner);
        } else if self.runner.peers.next_pause_end().is_some_and(is_first) {
            dispatch::end_pause(&mut self.runner, &mut self.lobby);
        } else if self.lobby.next_turn().is_some_and(is_first) {
            self.lobby.take_turn(&mut self.runner);
        } else if let Some((due, key)) = next_room
            && due <= now
        {
            return Some(self.runner.run(key, flow::advance).unwrap_or(0));
        } else {
            let changed = self.runner.pop_changed_room()?;
            matchmaking::merge_waiters(&mut self.runner, changed);
        }
        Some(0)
    }

    fn expire_join(&mut self, id: PeerId) {
        let runner = &mut self.runner;
        if matches!(runner.peers[id].state, PeerState::InRoom { .. } | PeerState::Leaving) {
            return;
        }
        let limit = runner.env.settings.limits.join_seconds.0;
        let reason = if self.lobby.is_deciding_on(id) {
            Code::TRY_AGAIN.because(format!("the join was not decided on within {limit:?}; try again"))
        } else {
            Code::TIMEOUT.because(format!("the client did not enter a room within {limit:?}"))
        };
        runner.peers.refuse(&runner.env, id, reason);
    }

    /// When [`Self::advance`] next has something to do.
    pub fn next_wake(&self) -> Option<Timestamp> {
        let runner = &self.runner;
        if runner.rooms().has_changed() {
            return Some(runner.env.now());
        }
        let times = [
            runner.peers.next_join_deadline(),
            runner.rooms().next_due().map(|(due, _)| due),
            runner.env.clock.next_beat(),
            runner.peers.next_pause_end(),
            self.lobby.next_key_retry(),
            self.lobby.next_turn(),
        ];
        times.into_iter().flatten().min()
    }

    /// Saves or closes every room, ends every connection, and tells each client why.
    pub fn shut_down(&mut self, now: Timestamp) {
        let runner = self.at(now);
        runner.env.is_draining = true;
        let reason = Code::SHUTDOWN.because("the server is stopping");
        for key in runner.rooms().keys() {
            if runner.gate.batcher.is_some() {
                runner.suspend(key, &reason);
            } else {
                runner.close(key, &reason, Ending::Shutdown);
            }
        }
        for id in runner.peers.ids() {
            if runner.peers[id].state != PeerState::Leaving {
                runner.peers.close(id, reason.clone());
            }
        }
    }

    // Work for other threads

    /// Takes what the rooms have logged. Unless rooms are saved, call it often: nothing else empties that queue.
    pub fn take_records(&mut self) -> Vec<Record> {
        std::mem::take(&mut self.runner.gate.records)
    }

    /// Takes the searches that computer players want run. Call it often, and run them on other threads.
    pub fn take_searches(&mut self) -> Vec<Search> {
        std::mem::take(&mut self.runner.gate.searches)
    }

    /// Takes what a search has found. It is dropped if its room has moved on.
    pub fn handle_search_result(&mut self, now: Timestamp, result: SearchResult) {
        let runner = self.at(now);
        if let Some(key) = runner.rooms().by_id(result.room) {
            runner.tell(key, |room, cx| flow::handle_search_result(room, cx, result));
        }
    }

    /// The calls for the owner of a store.
    pub fn persistence(&mut self) -> Persistence<'_> {
        Persistence { runner: &mut self.runner, lobby: &mut self.lobby }
    }

    /// The calls for a host among others.
    pub fn cluster(&mut self) -> Cluster<'_> {
        Cluster { runner: &mut self.runner, lobby: &mut self.lobby }
    }

    /// When to wake for [`Persistence::take_batch`], if nothing else does.
    pub fn next_batch(&self) -> Option<Timestamp> {
        self.runner.gate.batcher.as_ref()?.next_wake()
    }

    /// Whether the store has all that the rooms have done.
    pub fn is_saved(&self) -> bool {
        self.next_batch().is_none() && !self.runner.gate.batcher.as_ref().is_some_and(Batcher::is_in_flight)
    }

    /// Whether it should get new players.
    pub fn readiness(&self) -> Result<(), NotReady> {
        let env = &self.runner.env;
        if let Some(failure) = &env.store_failure {
            return Err(NotReady::StoreFailing(failure.why.clone()));
        }
        if env.is_draining {
            return Err(NotReady::Draining);
        }
        match self.runner.shortage() {
            Some(shortage) => Err(NotReady::Full(shortage)),
            None => Ok(()),
        }
    }

    // The studio's backend

    /// From now on, holds each join and each further seat until [`Self::handle_verdict`] decides on it.
    pub fn screen_joins(&mut self) {
        self.lobby.use_backend();
    }

    /// The next question for the backend. Each must get one verdict.
    pub fn poll_applicant(&mut self) -> Option<(Ticket, Applicant)> {
        self.lobby.poll_applicant()
    }

    /// The backend's answer. It is ignored if the applicant has gone.
    pub fn handle_verdict(&mut self, now: Timestamp, ticket: Ticket, verdict: Result<Welcome, Reason>) {
        self.at(now);
        if let Err(reason) = self.lobby.handle_verdict(&mut self.runner, ticket, verdict) {
            self.runner.peers.refuse(&self.runner.env, ticket.peer, reason);
        }
    }

    /// Every room.
    pub fn rooms(&self) -> impl Iterator<Item = RoomInfo> {
        self.runner.rooms().iter().map(|room| room.info(self.runner.latest_time()))
    }

    /// One room.
    pub fn room(&self, game: &str, room: &str) -> Result<RoomInfo, Reason> {
        let key = backend_calls::find(&self.runner, game, room)?;
        Ok(self.runner.rooms()[key].info(self.runner.latest_time()))
    }

    /// The state of a room's match.
    pub fn world(&self, game: &str, room: &str) -> Option<&World> {
        let key = backend_calls::find(&self.runner, game, room).ok()?;
        self.runner.rooms()[key].world()
    }

    /// A room's match, secrets included; `None` until it has one. For the next 10 s the room times its ticks, and a
    /// pause holds.
    pub fn inspect(&mut self, now: Timestamp, game: &str, room: &str) -> Result<Option<Inspection>, Reason> {
        let key = backend_calls::find(&self.runner, game, room)?;
        self.at(now).inspect(key)
    }

    /// Pauses, steps or resumes a room's real-time match.
    pub fn play_back(
        &mut self,
        now: Timestamp,
        game: &str,
        room: &str,
        playback: Playback,
    ) -> Result<(), Reason> {
        let key = backend_calls::find(&self.runner, game, room)?;
        self.at(now).run(key, |room, cx| flow::play_back(room, cx, playback))?
    }

    /// Opens a room, and holds seats in it for players who are on their way.
    pub fn create_room(&mut self, now: Timestamp, plan: RoomPlan) -> Result<CreatedRoom, Reason> {
        backend_calls::create_room(self.at(now), plan)
    }

    /// Ends a room and its match, and tells its clients `message`.
    pub fn close_room(
        &mut self,
        now: Timestamp,
        game: &str,
        room: &str,
        message: &str,
    ) -> Result<(), Reason> {
        let key = backend_calls::find(&self.runner, game, room)?;
        backend_calls::close_room(self.at(now), key, message);
        Ok(())
    }

    /// Removes the player or the spectators with this name, and tells them `message`. Returns the seat it freed.
    pub fn kick(
        &mut self,
        now: Timestamp,
        game: &str,
        room: &str,
        name: &str,
        message: &str,
    ) -> Result<Option<Seat>, Reason> {
        let key = backend_calls::find(&self.runner, game, room)?;
        backend_calls::kick(self.at(now), key, name, message)
    }

    /// Plays one of the game's commands, from no seat. `reply` gets the game's answer, and is dropped if the
    /// room closes first. It is called on this thread, and must not panic.
    pub fn command(
        &mut self,
        now: Timestamp,
        game: &str,
        room: &str,
        json: &str,
        reply: impl FnOnce(Result<(), Reason>) + Send + 'static,
    ) -> Result<(), Reason> {
        let key = backend_calls::find(&self.runner, game, room)?;
        backend_calls::command(self.at(now), key, json, Box::new(reply))
    }

    /// Calls `reply` once a room is saved as it is now, or at once if the disk fails and the room plays on.
    pub fn once_saved(
        &mut self,
        game: &str,
        room: &str,
        reply: impl FnOnce(Result<(), Reason>) + Send + 'static,
    ) -> Result<(), Reason> {
        let key = backend_calls::find(&self.runner, game, room)?;
        backend_calls::once_saved(&mut self.runner, key, Box::new(reply));
        Ok(())
    }
}
