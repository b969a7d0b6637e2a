//! Writes the rooms' records to match files, on a thread of its own.

mod shelf;

use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use metrics::Counter;

use self::shelf::Shelf;
use crate::Record;
use crate::backend::Postbox;

/// How many batches may wait for the disk.
const MAX_BATCHES: usize = 4096;
/// A file that could not be written is tried again after this long.
const RETRY: Duration = Duration::from_secs(1);
const MAX_SETTLED: usize = 1 << 16;

enum Job {
    /// With whether records before these were dropped.
    Store(Vec<Record>, bool),
    Flush(SyncSender<()>),
}

/// The store's keys of results that it need no longer keep. One that is left out is only delivered again.
#[derive(Clone, Default)]
pub(crate) struct Settled(Arc<Mutex<Vec<u64>>>);

impl Settled {
    pub fn add(&self, key: u64) {
        let mut keys = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if keys.len() < MAX_SETTLED {
            keys.push(key);
        }
    }
}

/// Why match files cannot be written at present.
#[derive(Clone, Default)]
pub(crate) struct Trouble(Arc<Mutex<Option<String>>>);

impl Trouble {
    fn set(&self, why: Option<String>) -> Option<String> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), why)
    }

    pub fn get(&self) -> Option<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// The writer's thread. It ends once every [`Archive`] has been dropped and all is written.
pub(crate) type Shelving = JoinHandle<()>;

/// A keeper's end of the writer thread.
#[derive(Clone)]
pub(crate) struct Archive {
    jobs: SyncSender<Job>,
    dropped: bool,
    errors: Counter,
    settled: Settled,
    trouble: Trouble,
}

impl Archive {
    pub fn start(
        folder: PathBuf,
        max_bytes: u64,
        postbox: Option<Postbox>,
        errors: Counter,
    ) -> io::Result<(Self, Shelving)> {
        let ((jobs, queue), mut shelf) =
            (mpsc::sync_channel(MAX_BATCHES), Shelf::new(folder, max_bytes, postbox, errors.clone()));
        let archive = Self {
            jobs,
            dropped: false,
            errors,
            settled: shelf.settled.clone(),
            trouble: shelf.trouble.clone(),
        };
        let thread = thread::Builder::new().name("archive".to_owned()).spawn(move || {
            shelf.prune();
            let mut retry_at = Instant::now();
            loop {
                match queue.recv_timeout(RETRY) {
                    Ok(Job::Store(records, after_gap)) => shelf.store(records, after_gap),
                    Ok(Job::Flush(done)) => drop(done),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return shelf.retry(),
                }
                if Instant::now() >= retry_at {
                    shelf.retry();
                    retry_at = Instant::now() + RETRY;
                }
            }
        })?;
        Ok((archive, thread))
    }

    pub fn settled(&self) -> Settled {
        self.settled.clone()
    }

    pub fn trouble(&self) -> Trouble {
        self.trouble.clone()
    }

    /// Never waits: if the disk is too far behind, the running matches lose the rest of their current files.
    pub fn send(&mut self, records: Vec<Record>, after_gap: bool) {
        if records.is_empty() && !after_gap {
            return;
        }
        let full = self.jobs.try_send(Job::Store(records, after_gap || self.dropped)).is_err();
        if full || after_gap {
            self.errors.increment(1);
        }
        if full && !self.dropped || after_gap {
            tracing::error!(
                "storage cannot keep up; running matches are not recorded until their next file begins"
            );
        }
        self.dropped = full;
    }

    /// Waits until what was sent has been dealt with.
    pub fn flush(&self) {
        let (done, waited) = mpsc::sync_channel(0);
        let _ = self.jobs.send(Job::Flush(done)).map(|()| waited.recv());
    }

    /// Gives `forget` the results that are safe without the store. If it fails, it gets them again.
    pub fn settle(&self, forget: impl FnOnce(&[u64]) -> Result<(), String>) -> Result<(), String> {
        let keys = std::mem::take(&mut *self.settled.0.lock().unwrap_or_else(PoisonError::into_inner));
        if keys.is_empty() {
            return Ok(());
        }
        forget(&keys).inspect_err(|_| keys.iter().for_each(|&key| self.settled.add(key)))
    }
}
