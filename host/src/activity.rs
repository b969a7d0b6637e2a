//! What a thread is doing, for a watchdog on another thread to read.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tickwire_proto::Tick;

/// The room whose code a thread is running.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Suspect {
    /// The room's number, or for a room that is being opened a hash of its game and options.
    pub key: u64,
    /// The game's name, if it is known.
    pub game: Option<&'static str>,
    /// The room's code, if it is known and may be logged.
    pub code: Option<Arc<str>>,
    /// The last tick that the room had stepped before.
    pub tick: Option<Tick>,
}

/// A thread's activity at one moment. A thread that is working and has the same one for long is stuck.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// Whose code is running, if any room's is.
    pub suspect: Option<Suspect>,
    is_awake: bool,
    changes: u64,
}

impl Progress {
    /// Whether the thread should soon move on.
    pub fn is_working(&self) -> bool {
        self.is_awake || self.suspect.is_some()
    }
}

/// Where one thread notes its progress. Clones share it.
#[derive(Clone, Default)]
pub struct Activity(Arc<Mutex<Progress>>);

impl Activity {
    /// Says that the thread is beginning a round of work, or with `false` that it waits for some.
    pub fn set_awake(&self, is_awake: bool) {
        let mut progress = self.lock();
        progress.is_awake = is_awake;
        progress.changes += 1;
    }

    /// Names a room until the guard is dropped. If one is named already, that stays the suspect.
    pub fn suspect(&self, suspect: Suspect) -> SuspectGuard {
        let mut progress = self.lock();
        if progress.suspect.is_some() {
            return SuspectGuard(None);
        }
        progress.suspect = Some(suspect);
        progress.changes += 1;
        SuspectGuard(Some(self.clone()))
    }

    /// What the thread is doing now.
    pub fn progress(&self) -> Progress {
        self.lock().clone()
    }

    fn lock(&self) -> MutexGuard<'_, Progress> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// See [`Activity::suspect`].
#[must_use]
pub struct SuspectGuard(Option<Activity>);

impl Drop for SuspectGuard {
    fn drop(&mut self) {
        if let Some(activity) = &self.0 {
            activity.lock().suspect = None;
        }
    }
}
