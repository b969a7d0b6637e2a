//! A shard's storage worker: the thread that waits for the store, so that the rooms never do.
//!
//! It does one thing at a time, and the shard gets its answers in that order. A room that the directory
//! says is here has therefore always arrived before that answer does.
//!
//! [`StorageWorker`] is only the loop, and what to do while the store fails. The work is its parts':
//!
//! | Part | Job |
//! |---|---|
//! | [`ClusterMembership`] | Renews the lease, and knows the other shards |
//! | [`Committer`] | Commits the shard's batches |
//! | [`Recovery`] | Takes over the rooms of shards that have died or are draining |
//! | [`Directory`] | Finds the shard that has a room, or is to open it |
//! | [`Drain`] | Gives the shard's rooms away before it stops |

mod committer;
mod directory;
mod drain;
mod loader;
mod membership;
mod recovery;
mod storage;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use tickwire_host::{Activity, Host, Location, Lookup, OwnerId, room_gone, room_moving, store_unavailable};
use tickwire_proto::message::Listing;
use tickwire_proto::{Code, Reason};
use tickwire_sim::Games;
use tokio::sync::watch;

use self::committer::Committer;
use self::directory::{Directory, Route};
use self::drain::Drain;
pub(crate) use self::drain::DrainGroup;
use self::loader::RoomLoader;
use self::membership::{ClusterMembership, Continuity};
pub(crate) use self::recovery::RecoveredState;
use self::recovery::Recovery;
use self::storage::{Deployment, Storage};
use super::archive::Archive;
use super::crash_marker::{CrashMarker, LastRun};
use super::store::{Owner, Store, StoreError};
use crate::config::Config;
use crate::health::HealthIndicator;
use crate::machine::MemoryLimit;
use crate::metrics::Metrics;
use crate::shard_handle::{NameIntent, OtherOwner, ShardHandle, StorageRequest, StorageRequests};

/// How often a store that has failed is tried again.
const RETRY: Duration = Duration::from_millis(250);

/// What all of a node's storage workers are made from.
pub(crate) struct WorkerSetup<'a> {
    pub config: &'a Config,
    pub games: &'a Games,
    pub metrics: &'a Metrics,
    pub archive: Archive,
    /// The folder for copies of the rooms that cannot be resumed.
    pub set_aside: PathBuf,
    pub last_run: &'a LastRun,
    pub memory: MemoryLimit,
    /// Where the URLs of the cluster's nodes are published.
    pub node_urls: watch::Sender<Vec<String>>,
    pub drain_group: DrainGroup,
}

/// Why a shard's last moments were not saved.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LastSaveError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the store did not answer in time")]
    TimedOut,
    /// With what the health check says of the match files.
    #[error("{0}")]
    Archive(String),
}

pub(crate) struct StorageWorker {
    shard: ShardHandle,
    games: Games,
    metrics: Metrics,
    storage: Storage,
    membership: ClusterMembership,
    committer: Committer,
    recovery: Recovery,
    directory: Directory,
    drain: Drain,
    /// While the store does not work, the error with which that began.
    failure: Option<StoreError>,
    next_upkeep: Instant,
}

impl StorageWorker {
    /// The worker of the shard that `me` describes.
    pub fn new(
        setup: &WorkerSetup<'_>,
        me: Owner,
        store: Box<dyn Store>,
        shard: ShardHandle,
        marker: CrashMarker,
    ) -> Self {
        let WorkerSetup { config, games, metrics, .. } = *setup;
        let deployment = Deployment::of(config);
        let loader = RoomLoader::new(games.clone(), marker, setup.set_aside.clone(), setup.memory, metrics);
        Self {
            storage: Storage { store, archive: setup.archive.clone(), me: me.id, deployment },
            membership: ClusterMembership::new(
                me,
                config.cluster.lease_seconds.0,
                setup.node_urls.clone(),
                metrics,
            ),
            committer: Committer::new(shard.host.clone(), metrics),
            recovery: Recovery::new(shard.host.clone(), loader, setup.last_run.clone()),
            directory: Directory::default(),
            drain: Drain::new(shard.clone(), setup.drain_group.clone(), config.cluster.drain_seconds.0),
            shard,
            games: games.clone(),
            metrics: metrics.clone(),
            failure: None,
            next_upkeep: Instant::now(),
        }
    }

    /// Where it notes whose room it is recovering.
    pub fn activity(&self) -> &Activity {
        self.recovery.activity()
    }

    /// Fails while the store may drop what it holds.
    pub fn health(&self) -> HealthIndicator {
        self.membership.eviction_risk()
    }

    /// Takes the shard's first lease, and ends those of this node's earlier runs. `siblings` are this run's
    /// shards, and `suspects` the rooms whose code the last run died in.
    pub fn register(&mut self, siblings: &[OwnerId], suspects: &[u64]) -> Result<(), StoreError> {
        self.membership.register(&mut *self.storage.store, siblings, suspects)
    }

    /// Takes this shard's share of what earlier runs left. Call it once all the node's shards have registered,
    /// and before any of them runs.
    pub fn recover(&mut self) -> Result<RecoveredState, StoreError> {
        self.renew_lease()?;
        self.recovery.recover_all(&mut self.storage, &self.membership)
    }

    /// Runs until its shard has ended.
    pub fn run(mut self, requests: StorageRequests) -> Result<(), LastSaveError> {
        let is_saved = loop {
            let outcome = match requests.recv_timeout(self.idle_time()).map(|request| *request) {
                Ok(StorageRequest::Stop { is_saved }) => break is_saved,
                Err(RecvTimeoutError::Disconnected) => break false,
                Ok(request) => self.handle(request),
                Err(RecvTimeoutError::Timeout) if self.failure.is_some() => {
                    self.recovery.skip_next();
                    Ok(())
                }
                Err(RecvTimeoutError::Timeout) => self.recovery.adopt_next(&mut self.storage),
            };
            if let Err(error) = outcome.and_then(|()| self.run_timers()) {
                self.fail(error);
            }
        };
        self.save_last()?;
        if !is_saved {
            return Err(self.failure.map_or(LastSaveError::TimedOut, LastSaveError::Store));
        }
        match self.storage.archive.health().failure() {
            Some(why) => Err(LastSaveError::Archive(why)),
            None => Ok(()),
        }
    }

    /// How long it may wait for a request.
    fn idle_time(&self) -> Duration {
        let mut due = self.next_upkeep;
        if self.failure.is_none() {
            if self.recovery.has_orphans() {
                return Duration::ZERO;
            }
            if let Some(next_move) = self.drain.next_move() {
                due = due.min(next_move);
            }
        }
        due.saturating_duration_since(Instant::now())
    }

    fn handle(&mut self, request: StorageRequest) -> Result<(), StoreError> {
        match request {
            StorageRequest::Save(batch) => {
                self.committer.enqueue(batch);
                if self.failure.is_none() {
                    self.committer.commit(&mut self.storage)?;
                }
            }
            StorageRequest::Find(ticket, lookup) => {
                let location = self.answer(|worker| worker.find(&lookup));
                self.shard.host.post(move |host, now| host.cluster().handle_location(now, ticket, location));
            }
            StorageRequest::FindOwner { name, intent, reply } => {
                reply.send(self.answer(|worker| worker.find_owner(&name, intent)));
            }
            StorageRequest::ListRooms { game, reply } => {
                reply.send(
                    self.answer(|worker| Ok(worker.directory.others_rooms(&mut worker.storage, game)?)),
                );
            }
            StorageRequest::Drain => {
                self.drain.start();
                self.membership.set_draining();
                // The others are to hear of it at once.
                self.next_upkeep = Instant::now();
            }
            // The loop ends on this.
            StorageRequest::Stop { .. } => {}
        }
        Ok(())
    }

    /// A Valkey that has failed is left alone until its next try, so that no question waits for it.
    fn answer<T>(&mut self, question: impl FnOnce(&mut Self) -> Result<T, LookupError>) -> Result<T, Reason> {
        if self.failure.is_some() && self.storage.deployment.is_cluster() {
            return Err(store_unavailable());
        }
        question(self).map_err(|error| match error {
            LookupError::Refused(reason) => reason,
            LookupError::Store(error) => {
                self.fail(error);
                store_unavailable()
            }
        })
    }

    fn find(&mut self, lookup: &Lookup) -> Result<Location, LookupError> {
        match self.directory.route(&mut self.storage, &mut self.membership, lookup)? {
            Route::To(owner) => Ok(match self.reach(owner)? {
                Some(other) => Location::There(other.contact),
                None => Location::Here,
            }),
            Route::Listed(rooms) => Ok(Location::Listed(rooms)),
            Route::Gone(why) => Err(LookupError::Refused(room_gone(why.as_deref()))),
            Route::CodeInUse => {
                Err(LookupError::Refused(Code::TRY_AGAIN.because("the new room's code is in use; try again")))
            }
        }
    }

    fn find_owner(&mut self, name: &str, intent: NameIntent) -> Result<Option<OtherOwner>, LookupError> {
        let owner = directory::owner_of_name(&mut self.storage, name, intent)?;
        let Some(other) = self.reach(owner)? else { return Ok(None) };
        // The backend has looked on every shard of this node, so a sibling has only the name.
        if intent == NameIntent::Find && other.node == self.membership.me().node {
            return Ok(None);
        }
        Ok(Some(OtherOwner { admin_url: other.admin_url }))
    }

    /// The owner to send someone to. `None` is this shard, which by then has all that it has been offered.
    fn reach(&mut self, owner: Option<OwnerId>) -> Result<Option<Owner>, LookupError> {
        let Some(id) = owner.filter(|&id| id != self.storage.me) else {
            self.recovery.adopt_offers(&mut self.storage)?;
            return Ok(None);
        };
        if !self.membership.knows(id) {
            self.renew_lease()?;
        }
        match self.membership.responsive().find(|other| other.id == id) {
            Some(other) => Ok(Some(other.clone())),
            None => Err(LookupError::Refused(room_moving())),
        }
    }

    fn run_timers(&mut self) -> Result<(), StoreError> {
        if Instant::now() >= self.next_upkeep {
            self.next_upkeep = Instant::now() + self.membership.heartbeat_interval();
            self.upkeep()?;
        }
        if self.failure.is_none() {
            self.drain.move_rooms_if_due(&mut self.membership);
        }
        Ok(())
    }

    /// What is done once for each heartbeat. After a failure, getting through it shows that the store works again.
    fn upkeep(&mut self) -> Result<(), StoreError> {
        let is_failing = self.failure.is_some();
        let has_directory = self.storage.deployment.has_directory();
        // With a failing store and no other node, there is nothing to wait for: what it has can be resumed.
        let is_stuck = is_failing && self.membership.successors().next().is_none();
        if self.drain.is_overdue() || (self.drain.is_started() && is_stuck) {
            self.shard.stop();
        }
        if has_directory {
            self.heartbeat()?;
        }
        // What frees space comes first, since the batch may be failing for lack of it.
        if is_failing {
            self.committer.commit_closed_rooms_first(&mut self.storage)?;
        }
        self.storage.delete_settled_results()?;
        self.storage.refile_dropped_results()?;
        self.committer.commit(&mut self.storage)?;
        if is_failing {
            self.end_failure()?;
        }
        if has_directory {
            self.recovery.find_orphans(&mut self.storage, &self.membership)?;
        }
        Ok(())
    }

    /// Asks the shard how it is and tells the others. A shard that is stuck in a game's code thus loses its lease.
    fn heartbeat(&mut self) -> Result<(), StoreError> {
        let games = self.games.clone();
        let Some(report) = self.shard.host.wait_for(move |host, _| ShardReport::gather(host, &games)) else {
            return Ok(());
        };
        self.membership.set_own_state(report.load, report.is_full, report.queues);
        self.renew_lease()?;
        let queues = directory::queues_to_yield(&self.membership);
        if !queues.is_empty() {
            self.shard.host.post(move |host, now| host.cluster().yield_queues(now, &queues));
        }
        for (game, rooms) in report.listings {
            self.directory.publish(&mut self.storage, game, &rooms)?;
        }
        let fallbacks = self.membership.fallbacks();
        self.shard.host.post(|host, _| host.cluster().set_fallbacks(fallbacks));
        Ok(())
    }

    fn renew_lease(&mut self) -> Result<(), StoreError> {
        if self.membership.renew(&mut *self.storage.store)? == Continuity::Broken {
            self.resynchronise();
        }
        Ok(())
    }

    /// The store may lack what it was told, or the rooms may be another's by now: tells it everything again.
    fn resynchronise(&mut self) {
        self.directory.forget_published();
        self.recovery.doubt_own_logs();
        self.shard.host.post(|host, _| host.persistence().save_all());
    }

    fn fail(&mut self, error: StoreError) {
        self.metrics.store_errors.increment(1);
        self.next_upkeep = Instant::now() + RETRY;
        self.shard.host.post(|host, now| host.cluster().send_players_elsewhere(now));
        if self.failure.is_some() {
            return;
        }
        let why = error.to_string();
        tracing::error!(
            error = why,
            "rooms cannot be saved: real-time ones play on, and turn-based ones wait"
        );
        self.metrics.store_failing.increment(1);
        self.failure = Some(error);
        self.shard.host.post(move |host, now| host.persistence().set_failure(now, Some(why)));
    }

    fn end_failure(&mut self) -> Result<(), StoreError> {
        // Reading can work where writing does not.
        self.storage.commit_durably(&[])?;
        tracing::info!("the store works again");
        self.metrics.store_failing.decrement(1);
        self.failure = None;
        self.shard.host.post(|host, now| host.persistence().set_failure(now, None));
        // A Valkey that is back may be a replica, or may have lost its last writes.
        if self.storage.deployment.is_cluster() {
            self.resynchronise();
        }
        Ok(())
    }

    /// Saves what the shard has left, and gives up the lease so that its rooms are taken over at once.
    fn save_last(&mut self) -> Result<(), StoreError> {
        let committed = self.committer.commit(&mut self.storage);
        // On its own, a server has nobody whose log it could fork.
        if !self.storage.deployment.is_cluster() {
            self.committer.archive_uncommitted(&mut self.storage.archive);
        }
        self.storage.archive.flush();
        committed?;
        let deleted = self.storage.delete_settled_results();
        if let Err(error) = deleted.and_then(|()| self.storage.store.release_lease(self.storage.me, &[])) {
            let error = error.to_string();
            tracing::warn!(error, "the lease is left to run out, and results may be delivered again");
        }
        Ok(())
    }
}

/// Why a question for the directory has no answer.
enum LookupError {
    /// For the one who asked.
    Refused(Reason),
    Store(StoreError),
}

impl From<StoreError> for LookupError {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

/// What a heartbeat tells of the shard's rooms.
struct ShardReport {
    load: u64,
    is_full: bool,
    queues: Vec<String>,
    /// Each game's public rooms.
    listings: Vec<(&'static str, Arc<[Listing]>)>,
}

impl ShardReport {
    fn gather(host: &mut Host, games: &Games) -> Self {
        let mut cluster = host.cluster();
        Self {
            load: cluster.load(),
            is_full: cluster.is_full(),
            queues: cluster.queues(),
            listings: games.iter().map(|game| (game.name(), cluster.own_listing(game))).collect(),
        }
    }
}
