//! The parts of a room, and what can be read off them.

use std::time::Duration;

use tickwire_proto::message::Listing;
use tickwire_proto::{Epoch, Tick, Timestamp};
use tickwire_sim::World;

use super::play::{Match, RangeCheck};
use super::reliable_log::ReliableLog;
use super::roster::Roster;
use super::saver::Saver;
use super::spec::RoomSpec;
use crate::account::Account;
use crate::activity::Suspect;
use crate::backend::RoomInfo;
use crate::ids::PeerId;
use crate::keys::MemberKey;
use crate::token_bucket::TokenBucket;
use crate::usage::{RoomCost, STATE_OVERHEAD, Usage};

/// How long players take in a result. A draining host leaves them alone meanwhile.
const RESULT_PAUSE: Duration = Duration::from_secs(3);
/// Roughly what a real-time player costs, where a turn-based one costs 1.
const REAL_TIME_LOAD: u64 = 20;
/// For the estimate of a room's memory.
const ROOM_BYTES: usize = 4 << 10;
const SEAT_BYTES: usize = 256;
const MEMBER_BYTES: usize = 1 << 10;

/// A quick match asks its players whether they are there before it begins.
#[derive(Default)]
pub(super) struct RollCall {
    /// Only an answer with this number counts.
    pub number: u32,
    /// Whether the members have been asked.
    pub is_open: bool,
}

pub(crate) struct Room {
    pub id: u64,
    pub spec: RoomSpec,
    pub usage: Usage,
    pub(super) roster: Roster,
    pub(super) messages: ReliableLog,
    /// `None` until its players are there.
    pub(super) game: Option<Match>,
    pub(super) roll_call: RollCall,
    pub(super) saver: Saver,
    /// For all players together, since each line goes to every member.
    pub(super) players_chat_bytes: TokenBucket,
    /// Apart from that, so that spectators cannot silence the players.
    pub(super) spectators_chat_bytes: TokenBucket,
    pub(super) range_check: RangeCheck,
    /// When the last match ended.
    pub(super) ended_at: Timestamp,
    /// Whether who waits here has changed, so that quick match should look at the room again.
    pub(super) waiters_changed: bool,
}

impl Room {
    pub fn new(id: u64, spec: RoomSpec) -> Self {
        tracing::info!(game = spec.game(), room = ?spec.log_name(id), "room opened");
        let seats = spec.rules.schema().seats();
        Self {
            id,
            spec,
            usage: Usage::default(),
            roster: Roster::new(seats),
            messages: ReliableLog::new(seats),
            game: None,
            roll_call: RollCall::default(),
            saver: Saver::for_new_room(),
            players_chat_bytes: TokenBucket::default(),
            spectators_chat_bytes: TokenBucket::default(),
            range_check: RangeCheck::DueAt(Timestamp::ZERO),
            ended_at: Timestamp::ZERO,
            waiters_changed: false,
        }
    }

    pub fn log_name(&self) -> String {
        self.spec.log_name(self.id)
    }

    pub fn term(&self) -> u32 {
        self.saver.term
    }

    /// Whether the store may know it.
    pub fn is_stored(&self) -> bool {
        self.saver.is_stored
    }

    /// Makes its next write a checkpoint.
    pub fn require_checkpoint(&mut self) {
        self.saver.require_checkpoint();
    }

    pub fn world(&self) -> Option<&World> {
        self.game.as_ref().map(|game| &game.world)
    }

    pub fn tick(&self) -> Option<Tick> {
        self.world().map(World::tick)
    }

    /// Whether it has a real-time match that is not paused.
    pub fn is_ticking(&self) -> bool {
        self.game.as_ref().is_some_and(|game| !game.is_turn_based() && !game.is_paused && !game.is_held())
    }

    /// How a watchdog is to name it.
    pub fn as_suspect(&self) -> Suspect {
        let code = (!self.spec.private).then(|| self.spec.code.text.clone());
        Suspect { key: self.id, game: Some(self.spec.game()), code, tick: self.tick() }
    }

    pub fn account_mut(&mut self, member: MemberKey) -> &mut Account {
        &mut self.roster[member].rate_limits.requests
    }

    /// The number of matches begun in it, which names the current one.
    pub(super) fn epoch(&self) -> Epoch {
        self.game.as_ref().map_or(Epoch(0), Match::epoch)
    }

    pub(super) fn is_over(&self) -> bool {
        self.game.as_ref().is_some_and(Match::is_over)
    }

    /// Whether a match is on, or its players are still taking in its result.
    pub fn is_playing(&self, now: Timestamp) -> bool {
        self.game.is_some() && (!self.is_over() || now - self.ended_at < RESULT_PAUSE)
    }

    /// The people, and the computer players that they have asked for.
    pub(super) fn player_count(&self) -> usize {
        self.roster.people().count() + self.roster.computers().count()
    }

    pub(super) fn is_short_of_players(&self) -> bool {
        self.player_count() < self.spec.rules.players_to_start().into()
    }

    /// Whether quick match should send players here while it has a seat.
    pub fn takes_strangers(&self) -> bool {
        self.spec.quick_match && !self.is_over()
    }

    pub fn take_waiters_changed(&mut self) -> bool {
        std::mem::take(&mut self.waiters_changed)
    }

    pub fn is_deserted(&self) -> bool {
        self.roster.member_count() == 0 && self.roster.kept_until().is_none()
    }

    /// Whether it is open only because it holds seats for clients that have lost their connection.
    pub fn is_abandoned(&self) -> bool {
        self.peers().next().is_none() && self.roster.kept_until().is_none()
    }

    pub fn member_count(&self) -> usize {
        self.roster.member_count()
    }

    pub fn peers(&self) -> impl Iterator<Item = PeerId> {
        self.roster.peers()
    }

    /// Whether a member is sent frames.
    pub fn simulates(&self, member: MemberKey) -> bool {
        self.roster[member].connection().is_some_and(|connection| connection.feed.simulates())
    }

    /// Starts loading what a datagram from this member will touch.
    pub fn prefetch(&self, member: MemberKey) {
        if let Some(connection) = self.roster[member].connection() {
            connection.feed.prefetch();
        }
    }

    /// The secrets of joins whose answer may never have come, each with its member's id.
    pub fn attempts(&self) -> impl Iterator<Item = (u128, u64)> {
        self.roster.members().filter_map(|(key, member)| Some((member.attempt?, key.id)))
    }

    /// Roughly what it costs.
    pub fn load(&self) -> u64 {
        let each = if self.spec.is_turn_based() { 1 } else { REAL_TIME_LOAD };
        (self.member_count() as u64 + 1) * each
    }

    /// An estimate, without its connections.
    pub fn memory_bytes(&self) -> u64 {
        let roster = SEAT_BYTES * self.roster.seat_count() + MEMBER_BYTES * self.member_count();
        (ROOM_BYTES + STATE_OVERHEAD * self.usage.state_bytes + roster + self.messages.bytes()) as u64
    }

    pub fn cost(&self, now: Timestamp) -> RoomCost {
        self.usage.cost(now, self.memory_bytes())
    }

    pub fn listing(&self, has_vacancy: bool) -> Listing {
        let RoomSpec { code, rules, .. } = &self.spec;
        let mut listing =
            Listing::new(code.text.clone(), rules.schema().seats(), rules.config_json().clone());
        listing.players = self.player_count() as u16;
        listing.spectators = self.roster.spectator_count() as u32;
        listing.open = has_vacancy;
        listing
    }

    pub fn info(&self, now: Timestamp) -> RoomInfo {
        RoomInfo {
            game: self.spec.game(),
            room: self.spec.code.text.to_string(),
            quick_match: self.spec.quick_match,
            private: self.spec.private,
            sync: self.spec.sync,
            seats: self.spec.rules.schema().seats(),
            players: self.roster.occupants().map(|occupant| self.roster.player(occupant)).collect(),
            spectators: self.roster.spectator_count(),
            matches: self.epoch().0,
            tick: self.tick(),
            cost: self.cost(now),
        }
    }
}
