//! What a room is lent for the length of one call.

use std::collections::BTreeMap;
use std::sync::Arc;

use tickwire_proto::{BitWriter, Tick, Timestamp};
use tickwire_sim::{Rng, Seed};

use super::computer::ComputerCount;
use super::fault::RoomFault;
use crate::effect::{Effect, Effects, Framed};
use crate::environment::Environment;
use crate::gate::CommitGate;
use crate::ids::PeerId;
use crate::peers::Peers;
use crate::token_bucket::TokenBucket;

/// What the rooms of one host share, and each may change.
pub(crate) struct Resources {
    pub rng: Rng,
    /// The number of each new room's first state.
    pub first_tick: Tick,
    pub(super) computers: ComputerCount,
    /// Counts the real-time matches begun, to spread their ticks over the period.
    pub(super) matches_begun: u32,
    /// A stall hits every room at once, and is logged once.
    pub(super) stall_reports: TokenBucket,
    /// Scratch space for datagrams and frames.
    pub(super) writer: BitWriter,
}

impl Resources {
    pub fn new(seed: Seed) -> Self {
        Self {
            rng: Rng::new(seed),
            first_tick: Tick(0),
            computers: ComputerCount::default(),
            matches_begun: 0,
            stall_reports: TokenBucket::default(),
            writer: BitWriter::default(),
        }
    }
}

pub(crate) struct RoomContext<'a> {
    pub env: &'a Environment,
    pub resources: &'a mut Resources,
    pub effects: &'a mut Effects,
    /// Set to close the room once this call has returned.
    pub fault: Option<RoomFault>,
    peers: &'a Peers,
    gate: &'a CommitGate,
}

impl<'a> RoomContext<'a> {
    pub fn new(
        env: &'a Environment,
        peers: &'a Peers,
        gate: &'a CommitGate,
        resources: &'a mut Resources,
        effects: &'a mut Effects,
    ) -> Self {
        Self { env, resources, effects, fault: None, peers, gate }
    }

    pub(super) fn now(&self) -> Timestamp {
        self.env.now()
    }

    pub(super) fn running_time(&self) -> Timestamp {
        self.env.clock.running_time()
    }

    /// Whether so much waits for a store that is away that no more should be made.
    pub(super) fn is_store_backlogged(&self) -> bool {
        self.gate.batcher.as_ref().is_some_and(|batcher| batcher.is_backlogged())
    }

    /// The keyframes that are on their way to these peers, those of this call included.
    pub(super) fn keyframes_in_flight(
        &self,
        peers: impl Iterator<Item = PeerId>,
    ) -> BTreeMap<PeerId, Framed> {
        let mut keyframes = BTreeMap::new();
        for peer in peers {
            if let Some(keyframe) = self.peers.get(peer).and_then(|peer| peer.downloading()) {
                keyframes.insert(peer, Arc::clone(keyframe));
            }
        }
        for effect in self.effects.iter() {
            if let Effect::SendKeyframe { to, keyframe } = effect {
                keyframes.insert(*to, Arc::clone(keyframe));
            }
        }
        keyframes
    }

    /// Whether messages from before this call wait for the peer's transport.
    pub(super) fn has_queued_for(&self, peer: PeerId) -> bool {
        self.peers.get(peer).is_some_and(|peer| peer.queued_bytes() > 0)
    }

    /// Whether something for this peer waits for the store. A keyframe would overtake that.
    pub(super) fn is_held_back(&self, peer: PeerId) -> bool {
        self.gate.holds_for(peer)
    }
}
