//! Takes over the rooms and results of owners that have died or given them up.
//!
//! Restarting and failing over are the same thing. A dead owner's logs are **orphans**. Every living shard
//! works out the same heir for each by rendezvous hashing, so they share the orphans without a leader. Should
//! two disagree, the store lets only one take the log.
//!
//! A room that crashes its server would go on to crash each heir. So a log gets a **strike** whenever its owner
//! dies in its code or just after taking it, and after a few strikes in a row it is set aside. One that has hung
//! is set aside at once. A start resumes the cheap rooms first, and sets aside those that do not fit in memory.

use std::collections::{HashMap, VecDeque};
use std::time::Instant;

use tickwire_host::{Activity, Change, Host, Label, OwnerId, Record, RecoveredRoom, Write};
use tickwire_proto::stream::decode;

use super::loader::{MAX_STRIKES, RoomLoader, TakenLog, Unresumable};
use super::membership::{ClusterMembership, rendezvous_rank};
use super::storage::Storage;
use crate::jobs::JobSender;
use crate::persistence::crash_marker::LastRun;
use crate::persistence::store::{HeldLog, LeaseState, LogHolder, Owner, StoreError};

/// In a cluster, a room that no living node can resume waits this many leases for one that can. Its
/// players are then still trying, and can be told.
const LEASES_TO_WAIT_FOR_HEIR: u32 = 12;
/// Rooms that need less than this together are not what a server runs out of memory by.
const MIN_MEMORY_CAP: u64 = 64 << 20;

/// What a shard gets of earlier runs.
pub(crate) struct RecoveredState {
    pub rooms: Vec<RecoveredRoom>,
    /// The rooms that could not be resumed, with what their players are told.
    pub set_aside: Vec<(u64, String)>,
    /// See [`LastRun::hung`].
    pub hung: Option<u64>,
}

/// A dead owner's log that this shard is to take.
struct Orphan {
    log: HeldLog,
    /// With the one for its last owner's death, if it is suspected of that.
    strikes: u8,
}

pub(super) struct Recovery {
    host: JobSender<Host>,
    loader: RoomLoader,
    last_run: LastRun,
    orphans: VecDeque<Orphan>,
    /// When each dead owner was first seen dead.
    dead_since: HashMap<OwnerId, Instant>,
    /// A log that may have become this shard's without the answer reaching it.
    unconfirmed: Option<u64>,
    /// Whether it may hold, in the store, rooms that the shard does not have.
    may_hold_strays: bool,
    /// The rooms that it has set aside, if there is no directory to say so.
    set_aside: Vec<(u64, String)>,
}

impl Recovery {
    pub fn new(host: JobSender<Host>, loader: RoomLoader, last_run: LastRun) -> Self {
        Self {
            host,
            loader,
            last_run,
            orphans: VecDeque::new(),
            dead_since: HashMap::new(),
            unconfirmed: None,
            may_hold_strays: false,
            set_aside: Vec::new(),
        }
    }

    /// Takes all of this shard's orphans at once, for a shard that does not run yet.
    pub fn recover_all(
        &mut self,
        storage: &mut Storage,
        membership: &ClusterMembership,
    ) -> Result<RecoveredState, StoreError> {
        self.choose_orphans(storage, membership)?;
        let mut logs = Vec::new();
        while let Some(orphan) = self.orphans.pop_front() {
            if let Some(taken) = self.take(storage, &orphan.log, orphan.strikes)? {
                logs.push((taken, orphan.log.label));
            }
        }
        logs.sort_by_key(|(taken, _)| taken.memory_bytes);
        let needed = logs.iter().map(|(taken, _)| taken.memory_bytes).sum();
        let mut bytes_left = memory_cap(needed, self.last_run.crashes);

        let mut rooms = Vec::new();
        for (taken, label) in logs {
            match bytes_left.checked_sub(taken.memory_bytes) {
                Some(left) => {
                    bytes_left = left;
                    rooms.extend(self.resume(storage, &taken, label.as_ref())?);
                }
                None => self.set_aside(storage, &taken, &Unresumable::TooLarge)?,
            }
        }
        Ok(RecoveredState { rooms, set_aside: std::mem::take(&mut self.set_aside), hung: self.last_run.hung })
    }

    pub fn activity(&self) -> &Activity {
        &self.loader.activity
    }

    pub fn has_orphans(&self) -> bool {
        !self.orphans.is_empty()
    }

    /// Has the next search compare the store's idea of this shard's rooms with the shard's own.
    pub fn doubt_own_logs(&mut self) {
        self.may_hold_strays = true;
    }

    /// Takes what this shard has been offered, and queues its share of the dead owners' logs.
    pub fn find_orphans(
        &mut self,
        storage: &mut Storage,
        membership: &ClusterMembership,
    ) -> Result<(), StoreError> {
        if self.unconfirmed.is_some() || self.may_hold_strays {
            self.reconcile(storage)?;
        }
        self.adopt_offers(storage)?;
        if !self.has_orphans() {
            self.choose_orphans(storage, membership)?;
        }
        Ok(())
    }

    /// Takes one orphan, so that the running rooms' commits can go between.
    pub fn adopt_next(&mut self, storage: &mut Storage) -> Result<(), StoreError> {
        match self.orphans.pop_front() {
            Some(orphan) => self.adopt(storage, &orphan.log, orphan.strikes),
            None => Ok(()),
        }
    }

    /// Leaves one orphan to a later search.
    pub fn skip_next(&mut self) {
        self.orphans.pop_front();
    }

    /// Takes the rooms that draining nodes have given this shard.
    pub fn adopt_offers(&mut self, storage: &mut Storage) -> Result<(), StoreError> {
        if storage.deployment.is_cluster() {
            for log in storage.store.held_logs(LogHolder::Offered(storage.me))? {
                self.adopt(storage, &log, 0)?;
            }
        }
        Ok(())
    }

    /// A store that has lost writes brings back rooms that have since closed, and a lost answer leaves
    /// one that was never resumed.
    fn reconcile(&mut self, storage: &mut Storage) -> Result<(), StoreError> {
        let own = storage.store.held_logs(LogHolder::Owner(storage.me))?;
        let unconfirmed = self.unconfirmed.take();
        let mut rooms = Vec::new();
        for log in own {
            if Some(log.key) == unconfirmed {
                self.adopt(storage, &log, log.strikes)?;
            } else if log.label.is_some() {
                rooms.push(log);
            }
        }
        if std::mem::take(&mut self.may_hold_strays) {
            // The host keeps those that it has.
            self.host.post(move |host, _| {
                for room in rooms {
                    host.persistence().disown(room.key, room.term);
                }
            });
        }
        Ok(())
    }

    fn choose_orphans(
        &mut self,
        storage: &mut Storage,
        membership: &ClusterMembership,
    ) -> Result<(), StoreError> {
        self.dead_since.retain(|id, _| membership.dead().any(|dead| dead.owner.id == *id));
        for dead in membership.dead() {
            let id = dead.owner.id;
            let dead_for = self.dead_since.entry(id).or_insert_with(Instant::now).elapsed();
            let may_wait =
                storage.deployment.is_cluster() && dead_for < LEASES_TO_WAIT_FOR_HEIR * membership.lease();
            for holder in [LogHolder::Owner(id), LogHolder::Offered(id)] {
                for log in storage.store.held_logs(holder)? {
                    let mut heir = heir_among(membership, &log, |owner| can_resume(owner, &log));
                    if heir.is_none() && !may_wait {
                        // Someone must set it aside.
                        heir = heir_among(membership, &log, |_| true);
                    }
                    // Only this node knows that the room has hung.
                    if heir == Some(storage.me) || self.last_run.hung == Some(log.key) {
                        let strikes =
                            if is_suspect(&log, &dead.lease) { log.strikes.saturating_add(1) } else { 0 };
                        self.orphans.push_back(Orphan { log, strikes });
                    }
                }
            }
        }
        Ok(())
    }

    fn adopt(&mut self, storage: &mut Storage, log: &HeldLog, strikes: u8) -> Result<(), StoreError> {
        if let Some(taken) = self.take(storage, log, strikes)?
            && let Some(room) = self.resume(storage, &taken, log.label.as_ref())?
        {
            self.host.post(move |host, now| host.persistence().adopt(now, room));
        }
        Ok(())
    }

    /// Makes a log this shard's, unless it has gone to another.
    fn take(
        &mut self,
        storage: &mut Storage,
        log: &HeldLog,
        strikes: u8,
    ) -> Result<Option<TakenLog>, StoreError> {
        self.unconfirmed = Some(log.key);
        let entries = storage.store.take(storage.me, log, strikes)?;
        self.unconfirmed = None;
        let Some(entries) = entries else { return Ok(None) };
        let memory_bytes = if log.label.is_some() { RecoveredRoom::memory_needed(&entries) } else { 0 };
        Ok(Some(TakenLog { key: log.key, term: log.term + 1, strikes, entries, memory_bytes }))
    }

    /// Returns a log's room, unless it is a result or is set aside.
    fn resume(
        &mut self,
        storage: &mut Storage,
        log: &TakenLog,
        label: Option<&Label>,
    ) -> Result<Option<RecoveredRoom>, StoreError> {
        let resumed = match label {
            Some(_) if self.last_run.hung == Some(log.key) => Err(Unresumable::Hung),
            Some(label) => self.loader.load(log, label).map(Some),
            None => archive_result(storage, log).map(|()| None),
        };
        match resumed {
            Ok(room) => Ok(room),
            Err(why) => {
                self.set_aside(storage, log, &why)?;
                Ok(None)
            }
        }
    }

    fn set_aside(
        &mut self,
        storage: &mut Storage,
        log: &TakenLog,
        why: &Unresumable,
    ) -> Result<(), StoreError> {
        self.loader.keep_copy(log, why);
        let message = format!("the room could not be resumed: {why}");
        if !storage.deployment.has_directory() {
            self.set_aside.push((log.key, message.clone()));
        }
        let removal = Write { key: log.key, term: log.term, change: Change::Remove(Some(message)) };
        match storage.store.commit(storage.me, &[removal], false) {
            Err(error) if storage.deployment.is_cluster() => {
                self.unconfirmed = Some(log.key);
                Err(error)
            }
            // A failing disk must not keep the other rooms from starting. The removal is written with the next batch.
            _ => Ok(()),
        }
    }
}

/// How much of the memory that the saved rooms have `needed` a start may give them.
///
/// More crashes in a row than one room's strikes explain point to a limit that the server does not know of. Each
/// further start then halves the rooms, so that the loop ends soon.
fn memory_cap(needed: u64, crashes: u64) -> u64 {
    if crashes > MAX_STRIKES.into() { (needed / 2).max(MIN_MEMORY_CAP) } else { needed }
}

fn archive_result(storage: &mut Storage, log: &TakenLog) -> Result<(), Unresumable> {
    let result =
        log.entries.first().and_then(|entry| decode(entry).ok()).ok_or(Unresumable::UnreadableResult)?;
    storage.archive.send(vec![Record::Report(result)], false);
    Ok(())
}

/// Anyone can take a result.
fn can_resume(owner: &Owner, log: &HeldLog) -> bool {
    log.label.as_ref().is_none_or(|label| owner.can_resume(&label.game, label.version))
}

/// Who is to take a log, of the owners that take rooms and are `eligible`.
fn heir_among(
    membership: &ClusterMembership,
    log: &HeldLog,
    eligible: impl Fn(&Owner) -> bool,
) -> Option<OwnerId> {
    let candidates = membership.living().filter(|owner| !owner.draining && eligible(owner));
    candidates.map(|owner| owner.id).max_by_key(|&id| rendezvous_rank(log.key, id))
}

/// Whether a log may be what its holder died of. A node that has restarted knows. Otherwise it is a room
/// that the holder had only just taken over.
fn is_suspect(log: &HeldLog, lease: &LeaseState) -> bool {
    match lease {
        LeaseState::Released(suspects) => suspects.contains(&log.key),
        _ => matches!(log.holder, LogHolder::Owner(_)) && log.term > 1 && !log.is_past_probation,
    }
}
