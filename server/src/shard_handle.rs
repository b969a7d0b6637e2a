//! How other threads reach one shard: its rooms, and the storage worker beside it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};

use tickwire_host::{Batch, Host, Lookup, MAX_LOOKUPS, Ticket, store_unavailable};
use tickwire_proto::Reason;
use tickwire_proto::message::Listing;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::jobs::JobSender;

/// The most questions from other threads that wait for a storage worker.
const MAX_QUESTIONS: usize = MAX_LOOKUPS / 2;
/// Leaves room for those, the shard's lookups and its one batch, so that a shard never waits for its worker.
const MAX_REQUESTS: usize = 2 * MAX_LOOKUPS;

/// Something for a shard's storage worker to do.
pub(crate) enum StorageRequest {
    Save(Batch),
    /// The answer goes to the host, with the ticket.
    Find(Ticket, Lookup),
    /// See [`ShardHandle::find_owner`].
    FindOwner {
        name: String,
        intent: NameIntent,
        reply: StorageReply<Option<OtherOwner>>,
    },
    /// See [`ShardHandle::others_rooms`].
    ListRooms {
        game: &'static str,
        reply: StorageReply<Vec<Listing>>,
    },
    Drain,
    /// The shard has ended, with or without hearing that its last batch is committed.
    Stop {
        is_saved: bool,
    },
}

/// The storage worker's end of the requests. They are boxed since the queue's slots are allocated up front.
pub(crate) type StorageRequests = Receiver<Box<StorageRequest>>;

/// Why the backend asks who has a room's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NameIntent {
    /// To reach the room, which is on none of this node's shards.
    Find,
    /// To open the room. A name that is free becomes the asking shard's.
    Claim,
}

/// Another shard that has a room's name.
#[derive(Clone, Debug)]
pub(crate) struct OtherOwner {
    /// Where its node's admin API is.
    pub admin_url: String,
}

/// Takes a storage worker's answer. Until then it holds the question's place in the worker's queue.
pub(crate) struct StorageReply<T> {
    answer: oneshot::Sender<Result<T, Reason>>,
    _place: OwnedSemaphorePermit,
}

impl<T> StorageReply<T> {
    pub fn send(self, answer: Result<T, Reason>) {
        let _ = self.answer.send(answer);
    }
}

/// A handle on one shard. Clones reach the same shard.
#[derive(Clone)]
pub(crate) struct ShardHandle {
    /// Runs code on its rooms.
    pub host: JobSender<Host>,
    storage: SyncSender<Box<StorageRequest>>,
    questions: Arc<Semaphore>,
    is_draining: Arc<AtomicBool>,
    is_stopping: Arc<AtomicBool>,
}

impl ShardHandle {
    pub fn new(host: JobSender<Host>) -> (Self, StorageRequests) {
        let (storage, requests) = mpsc::sync_channel(MAX_REQUESTS);
        let handle = Self {
            host,
            storage,
            questions: Arc::new(Semaphore::new(MAX_QUESTIONS)),
            is_draining: Arc::default(),
            is_stopping: Arc::default(),
        };
        (handle, requests)
    }

    /// Who has a room's name in the directory. `None` is this shard, or nobody.
    pub async fn find_owner(&self, name: String, intent: NameIntent) -> Result<Option<OtherOwner>, Reason> {
        self.ask_storage(|reply| StorageRequest::FindOwner { name, intent, reply }).await
    }

    /// A game's public rooms on every other shard.
    pub async fn others_rooms(&self, game: &'static str) -> Result<Vec<Listing>, Reason> {
        self.ask_storage(|reply| StorageRequest::ListRooms { game, reply }).await
    }

    async fn ask_storage<T>(
        &self,
        request: impl FnOnce(StorageReply<T>) -> StorageRequest,
    ) -> Result<T, Reason> {
        let (answer, answered) = oneshot::channel();
        let place = self.questions.clone().try_acquire_owned().map_err(|_| store_unavailable())?;
        // If this fails, the reply is dropped, which ends the wait below.
        let _ = self.storage.try_send(Box::new(request(StorageReply { answer, _place: place })));
        answered.await.unwrap_or_else(|_| Err(store_unavailable()))
    }

    /// For the shard itself, whose requests always find room. If the worker has gone, the server is ending.
    pub fn send_to_storage(&self, request: StorageRequest) {
        let _ = self.storage.send(Box::new(request));
    }

    /// Has the shard give its rooms to other nodes, and then stop.
    pub fn drain(&self) {
        if !self.is_draining.swap(true, Ordering::Relaxed) {
            self.send_to_storage(StorageRequest::Drain);
        }
    }

    pub fn is_draining(&self) -> bool {
        self.is_draining.load(Ordering::Relaxed)
    }

    /// Has the shard save its rooms and stop.
    pub fn stop(&self) {
        self.is_stopping.store(true, Ordering::Relaxed);
        self.host.wake();
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::Relaxed)
    }
}
