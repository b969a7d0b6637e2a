//! A shard's lease, and what it knows of the other shards.
//!
//! Each heartbeat renews the lease, publishes the shard's load, and brings back the same about everyone else.
//! Shards never talk to each other: all that they know of each other is one heartbeat old, and the store
//! has the last word.

use std::time::Duration;

use metrics::{Counter, Gauge};
use tickwire_host::OwnerId;
use tickwire_proto::message::Contact;
use tokio::sync::watch;

use crate::health::HealthIndicator;
use crate::metrics::Metrics;
use crate::persistence::store::{LeaseState, Owner, OwnerStatus, Store, StoreError};

/// Several heartbeats can be late before a lease runs out.
const HEARTBEATS_PER_LEASE: u32 = 5;
/// No client is sent to a shard that has been silent for this many heartbeats. If it has just died, the
/// client would lose seconds finding that out.
const MAX_MISSED_HEARTBEATS: u32 = 2;
/// How many other nodes a client is told of.
const MAX_FALLBACKS: usize = 3;

/// Whether the store still has all that the shard has told it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Continuity {
    Unbroken,
    /// The lease had run out, or the store may have lost writes.
    Broken,
}

/// An owner's rank for a key, in rendezvous hashing (Thaler and Ravishankar, 1996). Every shard ranks the owners
/// alike, so they agree on one for each key without a word, and keys spread evenly over them.
pub(super) fn rendezvous_rank(key: u64, owner: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(&key.to_le_bytes(), owner)
}

pub(super) struct ClusterMembership {
    /// What the next heartbeat says.
    me: Owner,
    /// Every owner at the last heartbeat, this one too.
    owners: Vec<OwnerStatus>,
    lease: Duration,
    node_urls: watch::Sender<Vec<String>>,
    eviction_risk: HealthIndicator,
    evicting: Gauge,
    lapses: Counter,
}

impl ClusterMembership {
    pub fn new(me: Owner, lease: Duration, node_urls: watch::Sender<Vec<String>>, metrics: &Metrics) -> Self {
        Self {
            me,
            owners: Vec::new(),
            lease,
            node_urls,
            eviction_risk: HealthIndicator::default(),
            evicting: metrics.store_evicting.clone(),
            lapses: metrics.lapses.clone(),
        }
    }

    pub fn me(&self) -> &Owner {
        &self.me
    }

    pub fn lease(&self) -> Duration {
        self.lease
    }

    pub fn heartbeat_interval(&self) -> Duration {
        self.lease / HEARTBEATS_PER_LEASE
    }

    pub fn eviction_risk(&self) -> HealthIndicator {
        self.eviction_risk.clone()
    }

    pub fn set_draining(&mut self) {
        self.me.draining = true;
    }

    pub fn set_own_state(&mut self, load: u64, is_full: bool, queues: Vec<String>) {
        self.me.load = load;
        self.me.full = is_full;
        self.me.queues = queues;
    }

    /// Takes the first lease, and ends those of this node's earlier runs, so that nobody waits for them to expire.
    pub fn register(
        &self,
        store: &mut dyn Store,
        siblings: &[OwnerId],
        suspects: &[u64],
    ) -> Result<(), StoreError> {
        for OwnerStatus { owner, lease } in store.heartbeat(&self.me)?.owners {
            let is_earlier_run = owner.node == self.me.node && !siblings.contains(&owner.id);
            if is_earlier_run && !matches!(lease, LeaseState::Released(_)) {
                store.release_lease(owner.id, suspects)?;
            }
        }
        Ok(())
    }

    /// Sends a heartbeat.
    pub fn renew(&mut self, store: &mut dyn Store) -> Result<Continuity, StoreError> {
        let view = store.heartbeat(&self.me)?;
        let mut continuity = Continuity::Unbroken;
        if view.lapsed {
            tracing::warn!("the lease had run out, or the store lost writes; saving every room anew");
            self.lapses.increment(1);
            continuity = Continuity::Broken;
        }
        // Saving goes on under a policy that was changed for the worse, since stopping would lose more.
        let risk = view.eviction.map(|risk| risk.to_string());
        self.evicting.set(u8::from(risk.is_some()));
        let was_at_risk = self.eviction_risk.set(risk.clone()).is_some();
        match risk {
            Some(error) if !was_at_risk => tracing::error!(error, "the store may drop running rooms"),
            None if was_at_risk => {
                tracing::info!("the store keeps its keys again; saving every room anew");
                continuity = Continuity::Broken;
            }
            _ => {}
        }
        self.owners = view.owners;
        self.publish_node_urls();
        Ok(continuity)
    }

    fn publish_node_urls(&self) {
        let mut urls: Vec<_> =
            self.owners.iter().filter_map(|status| status.owner.contact.url.clone()).collect();
        urls.sort_unstable();
        urls.dedup();
        if *self.node_urls.borrow() != urls {
            self.node_urls.send_replace(urls);
        }
    }

    pub fn knows(&self, id: OwnerId) -> bool {
        self.owners.iter().any(|status| status.owner.id == id)
    }

    /// Those whose leases hold, this shard too.
    pub fn living(&self) -> impl Iterator<Item = &Owner> {
        self.owners.iter().filter(|status| status.is_alive()).map(|status| &status.owner)
    }

    /// Those whose leases have ended, and who still hold something.
    pub fn dead(&self) -> impl Iterator<Item = &OwnerStatus> {
        self.owners.iter().filter(|status| !status.is_alive())
    }

    /// The living that were heard lately enough to send a client to.
    pub fn responsive(&self) -> impl Iterator<Item = &Owner> {
        let limit = MAX_MISSED_HEARTBEATS * self.heartbeat_interval();
        self.owners
            .iter()
            .filter(move |status| matches!(status.lease, LeaseState::Alive(silence) if silence < limit))
            .map(|status| &status.owner)
    }

    /// The shards of other nodes that take rooms.
    pub fn successors(&self) -> impl Iterator<Item = &Owner> {
        self.living().filter(|owner| owner.node != self.me.node && !owner.draining)
    }

    /// The nodes that this shard's clients are to try if it is lost. Each shard names them in its own order.
    pub fn fallbacks(&self) -> Vec<Contact> {
        let mut nodes: Vec<_> = self.successors().filter(|owner| owner.contact.shard == 0).collect();
        nodes.sort_by_key(|owner| rendezvous_rank(self.me.id, owner.node));
        nodes.into_iter().take(MAX_FALLBACKS).map(|owner| owner.contact.clone()).collect()
    }

    /// An owner's load, to count what this shard has sent it until the next heartbeat says so itself.
    pub fn load_mut(&mut self, id: OwnerId) -> Option<&mut u64> {
        let status = self.owners.iter_mut().find(|status| status.owner.id == id)?;
        Some(&mut status.owner.load)
    }
}
