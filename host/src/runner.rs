//! Runs rooms: opens and closes them, lends them their context, and passes their effects to the commit gate.
//!
//! A room can say something only with a [`RoomContext`], and only this module makes one. So whatever a room
//! says has passed the gate, and a room that has said something is in the next batch.

use std::net::IpAddr;
use std::time::Duration;

use tickwire_proto::datagram::InputPacket;
use tickwire_proto::{Code, ProtocolError, Reason, Timestamp};
use tickwire_sim::log::Ending;
use tickwire_sim::{Seed, catch_panic};

use crate::account::Charge;
use crate::address::address_group;
use crate::budget::{Admission, Newcomer, Senders, ShardLoad, Verdict};
use crate::directory::Successor;
use crate::effect::Effects;
use crate::environment::Environment;
use crate::gate::{CommitGate, EffectSource, Urgency};
use crate::ids::PeerId;
use crate::inspection::Inspection;
use crate::keys::{MemberKey, RoomKey};
use crate::peers::{PeerState, Peers};
use crate::probation::Probation;
use crate::readiness::Shortage;
use crate::registry::RoomRegistry;
use crate::room::{RecoveredRoom, Resources, Room, RoomContext, RoomFault, RoomSpec, flow, has_vacancy};
use crate::storage::{Change, Write};

/// A room's game has failed, and the room is closed.
pub(crate) struct RoomFailed;

impl From<RoomFailed> for Reason {
    fn from(_: RoomFailed) -> Self {
        Code::GAME_FAULT.because("the game failed on the server")
    }
}

pub(crate) struct RoomRunner {
    pub env: Environment,
    pub peers: Peers,
    pub gate: CommitGate,
    pub resources: Resources,
    pub probation: Probation,
    pub load: ShardLoad,
    pub admission: Admission,
    pub senders: Senders,
    rooms: RoomRegistry,
    /// Scratch space for one call on a room.
    effects: Effects,
    packet: InputPacket,
}

fn source_of(key: RoomKey, room: &Room) -> EffectSource {
    EffectSource { key, id: room.id, term: room.term(), is_turn_based: room.spec.is_turn_based() }
}

impl RoomRunner {
    pub fn new(env: Environment, seed: Seed) -> Self {
        Self {
            env,
            peers: Peers::default(),
            gate: CommitGate::default(),
            resources: Resources::new(seed),
            probation: Probation::default(),
            load: ShardLoad::default(),
            admission: Admission::default(),
            senders: Senders::default(),
            rooms: RoomRegistry::default(),
            effects: Effects::default(),
            packet: InputPacket::default(),
        }
    }

    /// The rooms, to read. They change only through the methods here.
    pub fn rooms(&self) -> &RoomRegistry {
        &self.rooms
    }

    /// A room in the quick-match queue whose waiters have changed.
    pub fn pop_changed_room(&mut self) -> Option<RoomKey> {
        self.rooms.pop_changed()
    }

    pub fn review_load_if_due(&mut self, now: Timestamp) {
        self.load.review_if_due(now, &self.env, &mut self.rooms);
    }

    /// For figures that fade with time. The host's own time stands still while it sleeps.
    pub fn latest_time(&self) -> Timestamp {
        self.env.now().max(self.load.reviewed_at())
    }

    /// What keeps it from opening a room, if anything does.
    pub fn shortage(&self) -> Option<Shortage> {
        self.admission.shortage(&self.env, &self.load, &self.rooms)
    }

    pub fn judge(&mut self, newcomer: Newcomer) -> Verdict {
        if let Err(reason) = self.senders.check_may_join(self.env.now(), newcomer.address) {
            return Verdict::Refused(reason);
        }
        self.admission.judge(&self.env, &self.load, &self.rooms, newcomer)
    }

    /// Charges a peer with what its room has spent since that had spent `before`. Returns how long it must wait.
    pub fn charge(&mut self, id: PeerId, before: Charge) -> Duration {
        let peer = &self.peers[id];
        let PeerState::InRoom { room, member } = peer.state else { return Duration::ZERO };
        let room = &mut self.rooms[room];
        let charge = room.usage.total() - before;
        let address = address_group(peer.address);
        let debtors = self.peers.paused_count();
        self.senders.charge_member(self.env.now(), room.account_mut(member), address, debtors, charge)
    }

    /// Opens a room, if the limits allow one more. Run it next: that is what closes it if nobody enters.
    pub fn open(&mut self, spec: RoomSpec, opener: Option<IpAddr>) -> Result<RoomKey, Reason> {
        self.env.check_store(&spec.rules)?;
        if self.env.is_draining {
            return Err(
                Code::TRY_AGAIN.because("this server is stopping, and opens no more rooms; try again")
            );
        }
        let limits = &self.env.settings.limits;
        if self.rooms.count() >= limits.rooms.get() as usize {
            let why = format!("the server has its limit of {} rooms; try again later", limits.rooms);
            return Err(Code::SERVER_FULL.because(why));
        }
        let each = limits.rooms_per_address;
        if opener.is_some_and(|opener| self.rooms.opened_by(opener).count() >= each.get() as usize) {
            let why = format!("{each} open rooms were made from this address; join one, or try again later");
            return Err(Code::RATE_LIMITED.because(why));
        }
        let id = 1 + self.resources.rng.below(u64::MAX);
        self.env.metrics.rooms.increment(1);
        Ok(self.rooms.insert(Room::new(id, spec), opener))
    }

    /// The same for a room that is in play already, whatever the limits.
    pub fn resume(&mut self, recovered: RecoveredRoom) -> RoomKey {
        let mut cx =
            RoomContext::new(&self.env, &self.peers, &self.gate, &mut self.resources, &mut self.effects);
        let room = flow::resume(&mut cx, recovered);
        self.probation.watch(self.env.now(), room.id);
        self.env.metrics.resumed.increment(1);
        self.env.metrics.rooms.increment(1);
        let key = self.rooms.insert(room, None);
        self.gate.pass(&self.env, &mut self.peers, source_of(key, &self.rooms[key]), &mut self.effects);
        key
    }

    /// Does `work` in a room. Then it files the room anew, or closes it if it is empty or has failed.
    pub fn run<T>(
        &mut self,
        key: RoomKey,
        work: impl FnOnce(&mut Room, &mut RoomContext<'_>) -> T,
    ) -> Result<T, RoomFailed> {
        self.gate.note_run(source_of(key, &self.rooms[key]));
        let outcome = self.call(key, work)?;
        // A call of its own, since when the room is next due depends on what the work has cost.
        let (due, has_vacancy) = self.call(key, |room, cx| {
            (flow::next_wake(room, cx.env), has_vacancy(room, cx.env.clock.running_time()))
        })?;
        if self.rooms[key].is_deserted() {
            self.close(key, &Code::ROOM_CLOSED.because("everyone has left"), Ending::Abandoned);
        } else {
            self.rooms.reschedule(key, due, has_vacancy);
        }
        Ok(outcome)
    }

    /// The same where nothing depends on the outcome. The clients of a room that fails are told as it closes.
    pub fn tell(&mut self, key: RoomKey, work: impl FnOnce(&mut Room, &mut RoomContext<'_>)) {
        let _ = self.run(key, work);
    }

    /// Calls `work` with a context, measures it, and carries out its effects. A panic in it closes this room alone.
    fn call<T>(
        &mut self,
        key: RoomKey,
        work: impl FnOnce(&mut Room, &mut RoomContext<'_>) -> T,
    ) -> Result<T, RoomFailed> {
        let room = &mut self.rooms[key];
        let source = source_of(key, room);
        let mut cx =
            RoomContext::new(&self.env, &self.peers, &self.gate, &mut self.resources, &mut self.effects);
        let began = self.env.stopwatch();
        let outcome = self.probation.around(self.env.now(), source.id, || {
            let _watched = self.env.activity.suspect(room.as_suspect());
            catch_panic(|| work(room, &mut cx))
        });
        let reported = cx.fault;
        let time = self.env.stopwatch().saturating_sub(began);
        room.usage.note_call(self.env.now(), time, &self.effects);
        self.load.note_call(&self.env, key, room, time);
        self.gate.pass(&self.env, &mut self.peers, source, &mut self.effects);
        let fault = match (outcome, reported) {
            (Ok(outcome), None) => return Ok(outcome),
            (Ok(_), Some(fault)) => fault,
            (Err(panic), _) => RoomFault::Panic(panic),
        };
        let what = if fault.is_game_fault() {
            "a game failed, and its room is closed"
        } else {
            "Tickwire failed in a room, which is closed"
        };
        let fault = fault.to_string();
        tracing::error!(room = ?self.rooms[key].log_name(), ?fault, "{what}");
        self.env.metrics.game_faults.increment(1);
        let reason = Code::GAME_FAULT.because("the game failed on the server, and this room is closed");
        self.close(key, &reason, Ending::Fault(fault));
        Err(RoomFailed)
    }

    pub fn handle_datagram(
        &mut self,
        key: RoomKey,
        member: MemberKey,
        bytes: &[u8],
    ) -> Result<(), ProtocolError> {
        flow::handle_datagram(&mut self.rooms[key], &self.env, member, bytes, &mut self.packet)
    }

    /// A game that panics when it is cloned fails the call, and not its room.
    pub fn inspect(&mut self, key: RoomKey) -> Result<Option<Inspection>, Reason> {
        let room = &mut self.rooms[key];
        let _watched = self.env.activity.suspect(room.as_suspect());
        catch_panic(|| flow::inspect(room, self.env.now()))
            .map_err(|panic| Code::GAME_FAULT.because(panic.to_string()))
    }

    /// A member has shown that it is there, perhaps as the answer to a roll call. Most pings end here.
    pub fn note_heard(&mut self, key: RoomKey, member: MemberKey, answer: Option<u32>) {
        if flow::note_heard(&mut self.rooms[key], self.env.clock.running_time(), member, answer) {
            self.tell(key, |room, cx| flow::handle_present(room, cx, member, answer));
        }
    }

    /// Puts a room's next writes into the batch.
    pub fn save(&mut self, key: RoomKey) -> Result<(), RoomFailed> {
        self.call(key, flow::save)
    }

    /// Makes the next batch hold a checkpoint of a room.
    pub fn require_checkpoint(&mut self, key: RoomKey) {
        let room = &mut self.rooms[key];
        room.require_checkpoint();
        if let Some(batcher) = &mut self.gate.batcher {
            batcher.mark_dirty(room.id);
        }
    }

    fn remove(&mut self, key: RoomKey) -> Room {
        let room = self.rooms.remove(key);
        self.probation.forget(room.id);
        self.load.forget(key);
        self.env.metrics.rooms.decrement(1);
        room
    }

    fn dismiss_members(&mut self, room: &Room, reason: &Reason) {
        for peer in room.peers() {
            self.peers.dismiss(peer, reason.clone());
        }
    }

    fn end(&mut self, key: RoomKey, room: Room, reason: &Reason, ending: Ending) {
        let source = source_of(key, &room);
        let mut cx =
            RoomContext::new(&self.env, &self.peers, &self.gate, &mut self.resources, &mut self.effects);
        flow::end(room, &mut cx, reason, ending);
        self.gate.pass(&self.env, &mut self.peers, source, &mut self.effects);
    }

    /// Ends a room for good.
    pub fn close(&mut self, key: RoomKey, reason: &Reason, ending: Ending) {
        let room = self.remove(key);
        if room.is_stored() {
            self.gate.persist(Write { key: room.id, term: room.term(), change: Change::Remove(None) });
        }
        self.dismiss_members(&room, reason);
        self.end(key, room, reason, ending);
    }

    /// Saves a room as it is now, and takes it out.
    fn take_saved(&mut self, key: RoomKey) -> Result<Room, RoomFailed> {
        self.rooms[key].require_checkpoint();
        self.save(key)?;
        self.gate.hurry(Urgency::Durable);
        Ok(self.remove(key))
    }

    /// Saves a room for whichever server comes next, and tells its clients `reason`.
    pub fn suspend(&mut self, key: RoomKey, reason: &Reason) {
        let Ok(room) = self.take_saved(key) else { return };
        self.dismiss_members(&room, reason);
        self.end(key, room, reason, Ending::Shutdown);
    }

    /// Offers a room to another server. Its clients are sent there only once the store has the offer.
    pub fn hand_over(&mut self, key: RoomKey, successor: &Successor) {
        let Ok(room) = self.take_saved(key) else { return };
        self.gate.persist(Write { key: room.id, term: room.term(), change: Change::Offer(successor.id) });
        let reason = successor.contact.to_reason();
        for peer in room.peers() {
            self.gate.dismiss_once_saved(&mut self.peers, peer, reason.clone());
        }
        self.end(key, room, &reason, Ending::Continued);
    }

    /// Drops a room that is now another's, with all that it has done since it was last saved.
    pub fn drop_superseded(&mut self, key: RoomKey) {
        let room = self.remove(key);
        tracing::warn!(room = ?room.log_name(), "another server has taken over a room");
        self.env.metrics.superseded.increment(1);
        self.dismiss_members(&room, &Code::TRY_AGAIN.because("the room has moved to another server"));
        self.gate.forget_room(room.id);
    }
}
