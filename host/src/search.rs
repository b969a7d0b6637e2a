//! A computer player's search, on its way from its room to another thread and back.

use std::sync::{Arc, Weak};
use std::time::Duration;

use tickwire_sim::{Decision, Panic, Seat, Seed, Skill, Thinker, catch_panic};

use crate::activity::Suspect;

/// A room's hold on a search. The search is cancelled when this is dropped.
#[derive(Default)]
pub(crate) struct SearchHandle(Arc<()>);

/// A computer player's decision, to be made off the rooms' thread.
pub struct Search {
    room: u64,
    seat: Seat,
    handle: Weak<()>,
    decision: Decision<Arc<str>>,
    skill: Skill,
    seed: Seed,
}

/// What a [`Search`] has found, for [`Host::handle_search_result`](crate::Host::handle_search_result).
pub struct SearchResult {
    pub(crate) room: u64,
    pub(crate) seat: Seat,
    handle: Weak<()>,
    /// The command as JSON, unless the search panicked.
    pub(crate) command: Result<Arc<str>, Panic>,
}

impl Search {
    pub(crate) fn new(
        room: u64,
        seat: Seat,
        handle: &SearchHandle,
        decision: Decision<Arc<str>>,
        skill: Skill,
        seed: Seed,
    ) -> Self {
        Self { room, seat, handle: Arc::downgrade(&handle.0), decision, skill, seed }
    }

    /// Whether its room has closed, or has moved on to another position.
    pub fn is_cancelled(&self) -> bool {
        self.handle.strong_count() == 0
    }

    /// How a watchdog is to name its room.
    pub fn as_suspect(&self) -> Suspect {
        Suspect { key: self.room, ..Suspect::default() }
    }

    /// How soon the game wants the answer, if it says.
    pub fn time_limit(&self) -> Option<Duration> {
        self.decision.time_limit()
    }

    /// Thinks on this thread until it is done or cancelled, or `stop` is true.
    pub fn run(self, mut stop: impl FnMut() -> bool) -> SearchResult {
        let Self { room, seat, handle, decision, skill, seed } = self;
        let must_stop = || handle.strong_count() == 0 || stop();
        let command = catch_panic(|| decision.make(&mut Thinker::new(skill, seed, must_stop)));
        SearchResult { room, seat, handle, command }
    }
}

impl SearchResult {
    /// Whether it comes from the search that `handle` holds.
    pub(crate) fn answers(&self, handle: &SearchHandle) -> bool {
        self.handle.as_ptr() == Arc::as_ptr(&handle.0)
    }
}
