//! What every room shares: the time, the settings, the connections and the way out to the archive.

use std::net::IpAddr;
use std::time::Duration;

use slab::Slab;
use tickwire_proto::datagram::InputPacket;
use tickwire_proto::message::ServerMessage;
use tickwire_proto::stream::{Inbox, Outbox, framed};
use tickwire_proto::{BitWriter, Code, Reason, Timestamp};
use tickwire_sim::Rng;

use crate::allowance::Allowance;
use crate::metrics::Metrics;
use crate::secret::ResumeKey;
use crate::{Config, Record};

/// A connection's number in a [`Host`](crate::Host). It is reused once the connection has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PeerId(pub(crate) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// It has not said its protocol version.
    Door,
    /// It has yet to say what it wants.
    Lobby,
    /// It has asked, and is in no room.
    Hall,
    Room {
        room: usize,
        member: usize,
    },
}

pub(crate) struct Peer {
    pub place: Place,
    pub address: IpAddr,
    pub join_by: Timestamp,
    pub inbox: Inbox,
    pub outbox: Outbox,
    pub messages: Allowance,
    /// Spent on each message that is dropped. A client that runs it out is flooding.
    pub patience: Allowance,
    /// Its room wakes it several times a second, so everything else can wait for that.
    pub paced: bool,
    pub ready: bool,
}

pub(crate) struct Context {
    pub now: Timestamp,
    /// The time from 1970 to the timestamps' zero.
    pub origin: Duration,
    pub config: Config,
    pub metrics: Metrics,
    pub rng: Rng,
    pub resume: ResumeKey,
    pub peers: Slab<Peer>,
    /// The peers with something for their transport, each once.
    pub ready: Vec<PeerId>,
    pub records: Vec<Record>,
    /// Counts the matches begun, to spread their ticks over the period.
    pub matches_begun: u64,
    pub stall_reports: Allowance,
    pub first_tick: tickwire_proto::Tick,
    pub packet: InputPacket,
    pub writer: BitWriter,
}

impl Context {
    /// The time since 1970.
    pub fn date(&self) -> Duration {
        self.origin + (self.now - Timestamp::ZERO)
    }

    pub fn wake(&mut self, id: PeerId) {
        if let Some(peer) = self.peers.get_mut(id.0).filter(|peer| !peer.ready) {
            peer.ready = true;
            self.ready.push(id);
        }
    }

    pub fn send(&mut self, id: PeerId, message: &ServerMessage) {
        self.send_framed(id, &framed(message));
    }

    pub fn send_framed(&mut self, id: PeerId, message: &[u8]) {
        let Some(peer) = self.peers.get_mut(id.0).filter(|peer| peer.outbox.close.is_none()) else { return };
        let limit = self.config.limits.queued_bytes;
        if peer.outbox.stream.len() + message.len() > limit.get() as usize {
            return self.refuse(
                id,
                Code::TOO_SLOW.because(format!("more than {limit} bytes were waiting for this client")),
            );
        }
        peer.outbox.stream.extend(message);
        if !peer.paced {
            self.wake(id);
        }
    }

    /// Sends the scratch writer's bits as a datagram, and returns its size.
    pub fn send_written(&mut self, id: PeerId) -> usize {
        let bytes = self.writer.to_bytes();
        let len = bytes.len();
        if let Some(peer) = self.peers.get_mut(id.0) {
            peer.outbox.send_datagram(bytes);
            self.metrics.datagrams.increment(1);
        }
        len
    }

    pub fn set_paced(&mut self, id: PeerId, paced: bool) {
        if let Some(peer) = self.peers.get_mut(id.0) {
            peer.paced = paced;
            self.wake(id);
        }
    }

    /// Ends a connection. If it is in a room, the room hears of it once the transport has closed it.
    pub fn close(&mut self, id: PeerId, reason: Reason) {
        if let Some(peer) = self.peers.get_mut(id.0) {
            peer.outbox.close.get_or_insert(reason);
            self.wake(id);
        }
    }

    /// Ends a connection that its room has already let go.
    pub fn dismiss(&mut self, id: PeerId, reason: Reason) {
        if let Some(peer) = self.peers.get_mut(id.0) {
            peer.place = Place::Hall;
        }
        self.close(id, reason);
    }

    /// Ends a connection for something that it did, and counts that.
    pub fn refuse(&mut self, id: PeerId, reason: Reason) {
        tracing::debug!(code = %reason.code, message = ?reason.message, "refused a client");
        self.metrics.refused(&reason.code);
        self.close(id, reason);
    }
}
