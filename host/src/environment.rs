//! What every part of a host may read, and only the host itself changes.

use std::collections::BTreeSet;
use std::time::Duration;

use tickwire_proto::{Reason, Timestamp};
use tickwire_sim::{Games, Rules};

use crate::activity::Activity;
use crate::clock::HostClock;
use crate::directory::store_unavailable;
use crate::meter::Meter;
use crate::metrics::HostMetrics;
use crate::resume_token::ResumeKey;
use crate::settings::Settings;

/// A store that does not work.
pub(crate) struct StoreFailure {
    pub since: Timestamp,
    /// For the health check.
    pub why: String,
    /// The ids of the rooms whose players have been sent to ask the other nodes during it.
    pub rooms_sent_elsewhere: BTreeSet<u64>,
}

impl StoreFailure {
    pub fn new(since: Timestamp) -> Self {
        Self { since, why: String::new(), rooms_sent_elsewhere: BTreeSet::new() }
    }
}

pub(crate) struct Environment {
    pub games: Games,
    pub settings: Settings,
    pub metrics: HostMetrics,
    pub resume_key: ResumeKey,
    pub clock: HostClock,
    pub meter: Option<Box<dyn Meter>>,
    pub activity: Activity,
    pub store_failure: Option<StoreFailure>,
    /// Whether the host is on its way out, and so opens no room and begins no rematch.
    pub is_draining: bool,
}

impl Environment {
    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// The meter's time, which runs on within a call. Without a meter it stands still.
    pub fn stopwatch(&self) -> Duration {
        self.meter.as_ref().map_or(Duration::ZERO, |meter| meter.time())
    }

    pub fn is_in_cluster(&self) -> bool {
        self.settings.cluster_lease.is_some()
    }

    pub fn is_store_failing(&self) -> bool {
        self.store_failure.is_some()
    }

    /// Whether a room with these rules may take a newcomer. On its own, a server with a failing disk still
    /// lets real-time play go on; in a cluster, the room may be another's by now.
    pub fn check_store(&self, rules: &Rules) -> Result<(), Reason> {
        if self.is_store_failing() && (rules.is_turn_based() || self.is_in_cluster()) {
            return Err(store_unavailable());
        }
        Ok(())
    }
}
