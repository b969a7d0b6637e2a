//! A client's membership of a room, and its connection of the moment.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickwire_proto::{Seat, Tick, Timestamp};

use super::feed::Feed;
use crate::account::Account;
use crate::ids::PeerId;
use crate::names::Name;
use crate::token_bucket::TokenBucket;

/// A waiting client pings once a second. One that has been silent for this long, and for twice as long
/// as is usual for it, is taken to be away.
const SILENCE: Duration = Duration::from_secs(3);

/// What a player asked of quick match, beside the options that all in the queue share. It is a stored format.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Wish {
    pub side: Option<u16>,
}

/// What a room needs to know of a client that asks to come in.
#[derive(Clone, Copy)]
pub(crate) struct ClientInfo {
    pub peer: PeerId,
    pub protocol: u32,
    /// The fingerprint of its physics, if it has given one.
    pub physics: Option<u64>,
    /// How long its seats are held if it is lost.
    pub grace: Duration,
    /// Whether it has the game's code, and so can simulate.
    pub has_rules: bool,
    /// Whether it has asked for predicted sets.
    pub wants_sets: bool,
}

/// A member's connection. Nothing in it is saved, and its times are running times.
pub(super) struct MemberConnection {
    pub peer: PeerId,
    pub has_rules: bool,
    pub wants_sets: bool,
    pub feed: Feed,
    /// The number of the last roll call that it has answered.
    pub roll_call_answered: u32,
    protocol: u32,
    /// When it last pinged or answered.
    heard_at: Timestamp,
    /// About the longest of its recent silences. A slow link's pings come a round trip apart.
    usual_gap: Duration,
}

impl MemberConnection {
    pub fn new(now: Timestamp, client: ClientInfo) -> Self {
        Self {
            peer: client.peer,
            has_rules: client.has_rules,
            wants_sets: client.wants_sets,
            feed: Feed::Idle,
            roll_call_answered: 0,
            protocol: client.protocol,
            heard_at: now,
            usual_gap: Duration::ZERO,
        }
    }

    /// Whether the client answers roll calls, and queues again when it is told to.
    pub fn can_requeue(&self) -> bool {
        self.protocol >= 2
    }

    pub fn reads_deltas(&self) -> bool {
        self.protocol >= 2
    }

    pub fn reads_lineups(&self) -> bool {
        self.protocol >= 2
    }

    pub fn note_heard(&mut self, now: Timestamp) {
        self.usual_gap = (now - self.heard_at).max(self.usual_gap / 2);
        self.heard_at = now;
    }

    /// When it will count as away, unless it is heard again; `None` if its silence says nothing.
    pub fn silent_at(&self) -> Option<Timestamp> {
        let pings = self.can_requeue() && !self.feed.is_real_time();
        pings.then(|| self.heard_at + SILENCE.max(2 * self.usual_gap))
    }
}

/// Where a member is. The times are running times.
pub(super) enum Presence {
    /// The backend has reserved its seat, and it has yet to come.
    Reserved {
        until: Timestamp,
    },
    Connected(MemberConnection),
    /// Its seats are held. `last_notice` is the room's last when it lost its connection.
    Away {
        until: Timestamp,
        last_notice: u64,
    },
}

/// A member's numbered requests.
#[derive(Default)]
pub(super) struct RequestState {
    /// The number of the last one received.
    pub last: u64,
    /// Whether its room has been resumed, and may have forgotten the last ones.
    pub may_skip: bool,
    /// Those for a seat, on which the backend has yet to decide.
    pub seats_asked: Vec<u64>,
    /// The tick of the last command. The next is never earlier.
    pub last_command_tick: Tick,
}

#[derive(Default)]
pub(super) struct RateLimits {
    pub chat_lines: TokenBucket,
    pub command_bytes: TokenBucket,
    pub kept_refusals: TokenBucket,
    pub requests: Account,
}

/// A client in the room. It outlives a lost connection by its grace time.
pub(super) struct Member {
    pub name: Name,
    /// Empty for a spectator. The roster keeps it in step with the seats.
    pub seats: Vec<Seat>,
    pub presence: Presence,
    /// How long its seats are held when its connection is lost.
    pub grace: Duration,
    /// How often its seats have passed to a new client. The client of an earlier generation is stale.
    pub generation: u32,
    /// Set if quick match brought it here, and so may send it elsewhere.
    pub wish: Option<Wish>,
    /// The secret of the join that made it.
    pub attempt: Option<u128>,
    pub requests: RequestState,
    /// The room's last notice when it entered.
    pub notices_from: u64,
    /// The last notice that it was sent and the room did not keep.
    pub last_unkept_notice: u64,
    pub rate_limits: RateLimits,
}

impl Member {
    /// Without seats. `last_notice` is the room's.
    pub fn new(name: Name, presence: Presence, last_notice: u64) -> Self {
        Self {
            name,
            seats: Vec::new(),
            presence,
            grace: Duration::ZERO,
            generation: 0,
            wish: None,
            attempt: None,
            requests: RequestState::default(),
            notices_from: last_notice,
            last_unkept_notice: 0,
            rate_limits: RateLimits::default(),
        }
    }

    pub fn connection(&self) -> Option<&MemberConnection> {
        match &self.presence {
            Presence::Connected(connection) => Some(connection),
            Presence::Reserved { .. } | Presence::Away { .. } => None,
        }
    }

    pub fn peer(&self) -> Option<PeerId> {
        self.connection().map(|connection| connection.peer)
    }

    pub fn is_spectator(&self) -> bool {
        self.seats.is_empty()
    }

    pub fn is_awaited(&self) -> bool {
        matches!(self.presence, Presence::Reserved { .. })
    }

    /// Whether it is connected, and has not fallen silent by the running time `now`.
    pub fn is_present(&self, now: Timestamp) -> bool {
        self.connection().is_some_and(|connection| connection.silent_at().is_none_or(|silent| now < silent))
    }

    /// When it loses its seats; `None` while it is connected.
    pub fn held_until(&self) -> Option<Timestamp> {
        match self.presence {
            Presence::Reserved { until } | Presence::Away { until, .. } => Some(until),
            Presence::Connected(_) => None,
        }
    }

    /// The last notice that it has been sent, where `last` is the room's.
    pub fn last_notice_sent(&self, last: u64) -> u64 {
        match self.presence {
            Presence::Reserved { .. } => self.notices_from,
            Presence::Connected(_) => last,
            Presence::Away { last_notice, .. } => last_notice,
        }
    }
}
