//! One connection, as the host sees it.

use std::net::IpAddr;
use std::time::Duration;

use tickwire_proto::Timestamp;
use tickwire_proto::stream::{Inbox, Outbox};

use super::download::Download;
use crate::account::Charge;
use crate::keys::{MemberKey, RoomKey};
use crate::token_bucket::TokenBucket;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PeerState {
    /// It has not said its protocol version.
    Connected,
    /// It has yet to say what it wants.
    Greeted,
    /// It has asked for a room or for the list, and is in no room.
    Asked,
    InRoom {
        room: RoomKey,
        member: MemberKey,
    },
    /// Its room has gone to another server, and it is about to be told.
    Leaving,
}

/// A time for which a peer's stream is left unread.
#[derive(Clone, Copy)]
pub(crate) struct ReadPause {
    pub until: Timestamp,
    /// If its last request is yet to be paid for, what its room had spent before that.
    pub unpaid_since: Option<Charge>,
}

pub(crate) struct Peer {
    pub state: PeerState,
    pub address: IpAddr,
    /// The protocol version that it speaks, once it has said so.
    pub protocol: u32,
    /// The fingerprint of its physics, if it has given one.
    pub physics: Option<u64>,
    pub wants_sets: bool,
    /// How long its seats are held if it is lost.
    pub grace: Duration,
    pub inbox: Inbox,
    pub(super) pause: Option<ReadPause>,
    pub(super) join_by: Timestamp,
    pub(super) outbox: Outbox,
    pub(super) download: Option<Box<Download>>,
    pub(super) messages: TokenBucket,
    /// Spent on each message that is dropped. A client that empties it is flooding.
    pub(super) dropped_messages: TokenBucket,
    pub(super) is_paced: bool,
    /// Whether it is on the list of peers with something for their transport.
    pub(super) is_ready: bool,
}

impl Peer {
    pub(super) fn new(address: IpAddr, grace: Duration, join_by: Timestamp) -> Self {
        Self {
            state: PeerState::Connected,
            address: address.to_canonical(),
            protocol: 0,
            physics: None,
            wants_sets: false,
            grace,
            inbox: Inbox::default(),
            pause: None,
            join_by,
            outbox: Outbox::default(),
            download: None,
            messages: TokenBucket::default(),
            dropped_messages: TokenBucket::default(),
            is_paced: false,
            is_ready: false,
        }
    }

    /// Whether its room wakes it several times a second, so that everything else can wait for that.
    pub fn is_paced(&self) -> bool {
        self.is_paced
    }

    pub fn is_paused(&self) -> bool {
        self.pause.is_some()
    }

    /// The keyframe that it is still being sent.
    pub fn downloading(&self) -> Option<&std::sync::Arc<[u8]>> {
        self.download.as_ref().map(|download| &download.keyframe)
    }

    /// The stream bytes that are queued for this peer alone.
    pub fn queued_bytes(&self) -> usize {
        match &self.download {
            Some(download) => download.behind.len(),
            None => self.outbox.stream.len(),
        }
    }

    pub(super) fn queue(&mut self, message: &[u8]) {
        match &mut self.download {
            Some(download) => download.behind.extend(message),
            None => self.outbox.stream.extend(message),
        }
    }
}
