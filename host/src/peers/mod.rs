//! A host's connections: their queues, their rate limits, and their deadlines to enter a room.

mod download;
mod peer;

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::time::Duration;

use slab::Slab;
use tickwire_proto::message::{Contact, ServerMessage};
use tickwire_proto::stream::{Outbox, framed};
use tickwire_proto::{Code, Reason, Timestamp};

use self::download::Download;
pub(crate) use self::peer::{Peer, PeerState, ReadPause};
use crate::environment::Environment;
use crate::ids::PeerId;
use crate::token_bucket::TokenBucket;

/// A keyframe above this size is a [`Download`].
const SMALL_KEYFRAME: usize = 64 << 10;
/// The bytes a second for all of a shard's downloads, so that a crowd of them cannot hold up its ticks.
const DOWNLOAD_RATE: f32 = 32e6;
const DOWNLOAD_BURST: f32 = 1e6;
/// A client is ended once this many seconds' worth of its messages have been dropped in a burst.
const FLOOD_SECONDS: f32 = 20.0;

#[derive(Default)]
pub(crate) struct Peers {
    peers: Slab<Peer>,
    /// Those with something for their transport, each once.
    ready: Vec<PeerId>,
    join_deadlines: BTreeSet<(Timestamp, PeerId)>,
    /// Those whose stream is left unread, by when that ends.
    paused: BTreeSet<(Timestamp, PeerId)>,
    download_bytes: TokenBucket,
    /// The servers that clients are to try if this one is lost.
    fallbacks: Vec<Contact>,
}

impl Peers {
    pub fn connect(&mut self, env: &Environment, address: IpAddr) -> PeerId {
        let join_by = env.now() + env.settings.limits.join_seconds.0;
        let peer = Peer::new(address, env.settings.rooms.grace_seconds.0, join_by);
        let id = PeerId(self.peers.insert(peer));
        self.join_deadlines.insert((join_by, id));
        env.metrics.connections.increment(1);
        id
    }

    pub fn remove(&mut self, env: &Environment, id: PeerId) -> Option<Peer> {
        let peer = self.peers.try_remove(id.0)?;
        env.metrics.connections.decrement(1);
        self.join_deadlines.remove(&(peer.join_by, id));
        if let Some(pause) = peer.pause {
            self.paused.remove(&(pause.until, id));
        }
        if peer.is_ready {
            self.ready.retain(|&ready| ready != id);
        }
        Some(peer)
    }

    pub fn get(&self, id: PeerId) -> Option<&Peer> {
        self.peers.get(id.0)
    }

    /// Whether the peer is there, and is not being closed.
    pub fn is_open(&self, id: PeerId) -> bool {
        self.get(id).is_some_and(|peer| peer.outbox.close.is_none())
    }

    pub fn count(&self) -> usize {
        self.peers.len()
    }

    pub fn ids(&self) -> Vec<PeerId> {
        self.peers.iter().map(|(index, _)| PeerId(index)).collect()
    }

    pub fn extend_join(&mut self, id: PeerId, time: Duration) {
        let join_by = &mut self.peers[id.0].join_by;
        self.join_deadlines.remove(&(*join_by, id));
        *join_by += time;
        self.join_deadlines.insert((*join_by, id));
    }

    pub fn next_join_deadline(&self) -> Option<Timestamp> {
        self.join_deadlines.first().map(|(deadline, _)| *deadline)
    }

    /// A peer whose time to enter a room is up, whether or not it has entered one.
    pub fn pop_join_deadline(&mut self, now: Timestamp) -> Option<PeerId> {
        if self.next_join_deadline()? > now {
            return None;
        }
        self.join_deadlines.pop_first().map(|(_, id)| id)
    }

    pub fn pause(&mut self, id: PeerId, pause: ReadPause) {
        let earlier = self.peers[id.0].pause.replace(pause);
        debug_assert!(earlier.is_none(), "nothing is read from a paused peer");
        self.paused.insert((pause.until, id));
    }

    pub fn paused_count(&self) -> usize {
        self.paused.len()
    }

    pub fn next_pause_end(&self) -> Option<Timestamp> {
        self.paused.first().map(|(until, _)| *until)
    }

    /// Ends the pause that is due first.
    pub fn pop_pause(&mut self) -> Option<(PeerId, ReadPause)> {
        let (_, id) = self.paused.pop_first()?;
        Some((id, self.peers[id.0].pause.take()?))
    }

    /// Counts a message against its sender's rate, and says whether to take it.
    pub fn count_message(&mut self, env: &Environment, id: PeerId) -> bool {
        if !self.is_open(id) {
            return false;
        }
        let rate = env.settings.limits.messages_per_second.get() as f32;
        let peer = &mut self.peers[id.0];
        if peer.messages.take(env.now(), rate, 2.0 * rate) {
            return true;
        }
        env.metrics.dropped_messages.increment(1);
        if !peer.dropped_messages.take(env.now(), rate, FLOOD_SECONDS * rate) {
            let why = format!("the client kept sending more than {rate} messages a second");
            self.refuse(env, id, Code::RATE_LIMITED.because(why));
        }
        false
    }

    pub fn wake(&mut self, id: PeerId) {
        if let Some(peer) = self.peers.get_mut(id.0)
            && !peer.is_ready
        {
            peer.is_ready = true;
            self.ready.push(id);
        }
    }

    pub fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    pub fn pop_ready(&mut self) -> Option<PeerId> {
        let id = self.ready.pop()?;
        self.peers[id.0].is_ready = false;
        Some(id)
    }

    pub fn set_paced(&mut self, id: PeerId, is_paced: bool) {
        if let Some(peer) = self.peers.get_mut(id.0) {
            peer.is_paced = is_paced;
            self.wake(id);
        }
    }

    /// Says whether a peer can take `bytes` more on its stream. One that is too far behind is ended.
    pub fn make_space(&mut self, env: &Environment, id: PeerId, bytes: usize) -> bool {
        if !self.is_open(id) {
            return false;
        }
        let limit = env.settings.limits.queued_bytes;
        if self.peers[id.0].queued_bytes() + bytes > limit.get() as usize {
            let why = format!("more than {limit} bytes were waiting for this client");
            self.refuse(env, id, Code::TOO_SLOW.because(why));
            return false;
        }
        true
    }

    /// Queues a message for which [`Self::make_space`] has found space.
    pub fn queue(&mut self, id: PeerId, message: &[u8]) {
        let peer = &mut self.peers[id.0];
        peer.queue(message);
        if !peer.is_paced {
            self.wake(id);
        }
    }

    /// Sends something of the host's own. What a room says goes through the commit gate.
    pub fn send(&mut self, env: &Environment, id: PeerId, message: &ServerMessage) {
        self.send_framed(env, id, &framed(message));
    }

    pub fn send_framed(&mut self, env: &Environment, id: PeerId, message: &[u8]) {
        if self.make_space(env, id, message.len()) {
            self.queue(id, message);
        }
    }

    pub fn send_datagram(&mut self, env: &Environment, id: PeerId, bytes: Vec<u8>) {
        if let Some(peer) = self.peers.get_mut(id.0) {
            peer.outbox.send_datagram(bytes);
            env.metrics.datagrams.increment(1);
        }
    }

    pub fn send_keyframe(&mut self, env: &Environment, id: PeerId, keyframe: Arc<[u8]>) {
        let queue_limit = env.settings.limits.queued_bytes.get() as usize;
        if keyframe.len() <= SMALL_KEYFRAME.min(queue_limit / 2) {
            self.send_framed(env, id, &keyframe);
        } else if let Some(peer) = self.peers.get_mut(id.0) {
            debug_assert!(peer.download.is_none(), "a peer downloads one keyframe at a time");
            peer.download = Some(Box::new(Download::new(env.now(), keyframe)));
        }
        self.wake(id);
    }

    /// What a peer's transport is to send next.
    pub fn outbox(&mut self, env: &Environment, id: PeerId) -> Option<&mut Outbox> {
        self.continue_download(env, id);
        Some(&mut self.peers.get_mut(id.0)?.outbox)
    }

    fn continue_download(&mut self, env: &Environment, id: PeerId) {
        let Some(peer) = self.peers.get_mut(id.0) else { return };
        let Some(download) = &mut peer.download else { return };
        let allowed = self.download_bytes.left(env.now(), DOWNLOAD_RATE, DOWNLOAD_BURST);
        let taken = download.fill(env.now(), &mut peer.outbox, allowed as usize);
        self.download_bytes.spend(taken as f32);
        // A lost connection times out first, so that its seat is held.
        let patience = peer.grace.max(2 * env.settings.rooms.idle_seconds.0);
        if download.is_done() {
            peer.outbox.stream.extend(&download.behind);
            peer.download = None;
        } else if download.unread_for(env.now()) > patience && peer.outbox.close.is_none() {
            let why = format!("this client read nothing of its keyframe for {patience:?}");
            self.refuse(env, id, Code::TOO_SLOW.because(why));
        }
    }

    pub fn has_fallbacks(&self) -> bool {
        !self.fallbacks.is_empty()
    }

    pub fn set_fallbacks(&mut self, env: &Environment, contacts: Vec<Contact>) {
        if self.fallbacks != contacts {
            self.fallbacks = contacts;
            for id in self.ids() {
                self.send_fallbacks(env, id);
            }
        }
    }

    pub fn send_fallbacks(&mut self, env: &Environment, id: PeerId) {
        self.send(env, id, &ServerMessage::Fallbacks(self.fallbacks.clone()));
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
            peer.state = PeerState::Asked;
        }
        self.close(id, reason);
    }

    /// Ends a connection for something that it did, and counts that.
    pub fn refuse(&mut self, env: &Environment, id: PeerId, reason: Reason) {
        // These are the refusals that name a room, whose code may be private.
        let names_room =
            [Code::ROOM_FULL, Code::NAME_TAKEN, Code::ALREADY_SEATED, Code::NO_SUCH_ROOM, Code::UNAUTHORIZED];
        let why = if names_room.contains(&reason.code) { None } else { Some(&reason.message) };
        tracing::debug!(code = %reason.code, ?why, "refused a client");
        env.metrics.refused(&reason.code);
        self.close(id, reason);
    }
}

impl Index<PeerId> for Peers {
    type Output = Peer;

    fn index(&self, id: PeerId) -> &Peer {
        &self.peers[id.0]
    }
}

impl IndexMut<PeerId> for Peers {
    fn index_mut(&mut self, id: PeerId) -> &mut Peer {
        &mut self.peers[id.0]
    }
}
