//! A host's side of saving: it hands out batches, hears how they fared, and takes in rooms that were saved.

use std::collections::BTreeSet;
use std::time::Duration;

use tickwire_proto::Timestamp;

use crate::environment::StoreFailure;
use crate::gate::{Batcher, Urgency};
use crate::lobby::Lobby;
use crate::room::RecoveredRoom;
use crate::runner::RoomRunner;
use crate::storage::{Batch, Change, ClosedRooms, RefusedWrite, Write, Written};

/// Turn clocks run on through a commit that takes no longer than this.
const SLOW_COMMIT: Duration = Duration::from_millis(300);

/// What the owner of a store calls on a [`Host`](crate::Host).
///
/// After [`Self::enable`], call [`Self::take_batch`] whenever the host has run, commit the batch, and say so
/// with [`Self::handle_saved`]. Until then the host holds back whatever that batch must not lose.
pub struct Persistence<'a> {
    pub(crate) runner: &'a mut RoomRunner,
    pub(crate) lobby: &'a mut Lobby,
}

impl Persistence<'_> {
    /// From now on, saves rooms in batches. `on_enter` is told the id of a freshly resumed room before its code
    /// runs, and `None` after, so that a crash can be laid at that room's door.
    pub fn enable(&mut self, on_enter: impl FnMut(Option<u64>) + Send + 'static) {
        self.runner.gate.batcher = Some(Batcher::default());
        self.runner.probation.set_marker(Box::new(on_enter));
    }

    /// The next batch, if it is due. There is no other until [`Self::handle_saved`].
    pub fn take_batch(&mut self, now: Timestamp) -> Option<Batch> {
        let runner = &mut *self.runner;
        runner.env.clock.set_now(now);
        let batcher = runner.gate.batcher.as_mut()?;
        batcher.shed(&mut runner.gate.records);
        if batcher.due()? > now {
            return None;
        }
        for id in batcher.take_dirty() {
            if let Some(key) = runner.rooms().by_id(id) {
                // A room whose game fails here is closed, and the batch holds its removal.
                let _ = runner.save(key);
            }
        }
        runner.env.clock.stop_turns(SLOW_COMMIT);
        let records = std::mem::take(&mut runner.gate.records);
        Some(runner.gate.batcher.as_mut()?.take(now, records))
    }

    /// What is left to save of the rooms that have closed since the last batch. A store that is full can
    /// commit that ahead of the batch, to make space.
    pub fn take_closed_rooms(&mut self) -> ClosedRooms {
        let gate = &mut self.runner.gate;
        match &mut gate.batcher {
            Some(batcher) => batcher.take_closed_rooms(&mut gate.records),
            None => ClosedRooms::default(),
        }
    }

    /// The batch with this number has been committed, but for the writes that were `refused`.
    pub fn handle_saved(&mut self, now: Timestamp, batch: u64, refused: &[RefusedWrite]) {
        let runner = &mut *self.runner;
        runner.env.clock.set_now(now);
        let mut is_whole = true;
        for write in refused {
            let room =
                runner.rooms().by_id(write.key).filter(|&key| runner.rooms()[key].term() == write.term);
            match room {
                Some(key) if write.written == Written::Lost => {
                    runner.require_checkpoint(key);
                    is_whole = false;
                }
                Some(key) => runner.drop_superseded(key),
                None => runner.gate.forget_replies(write.key),
            }
        }
        if let Some(batcher) = &mut runner.gate.batcher {
            batcher.note_committed();
        }
        if is_whole {
            runner.gate.release(&mut runner.peers, batch);
        } else {
            runner.gate.hurry(Urgency::Durable);
        }
        self.run_turns_if_store_is_idle();
    }

    fn run_turns_if_store_is_idle(&mut self) {
        let is_in_flight = self.runner.gate.batcher.as_ref().is_some_and(Batcher::is_in_flight);
        if !is_in_flight && !self.runner.env.is_store_failing() {
            self.runner.env.clock.run_turns();
        }
    }

    /// Says why the store does not work, or with `None` that it does.
    pub fn set_failure(&mut self, now: Timestamp, why: Option<String>) {
        let env = &mut self.runner.env;
        env.clock.set_now(now);
        match (env.store_failure.take(), why) {
            (earlier, Some(why)) => {
                let mut failure = earlier.unwrap_or_else(|| StoreFailure::new(now));
                failure.why = why;
                env.store_failure = Some(failure);
                env.clock.stop_turns(Duration::ZERO);
            }
            (Some(_), None) => {
                self.run_turns_if_store_is_idle();
                // Turn-based rooms have had no timer meanwhile.
                for key in self.runner.rooms().keys() {
                    self.runner.tell(key, |_, _| {});
                }
            }
            (None, None) => {}
        }
    }

    /// Writes every room whole, which also shows which of them are now another's.
    pub fn save_all(&mut self) {
        for key in self.runner.rooms().keys() {
            self.runner.require_checkpoint(key);
        }
    }

    /// Removes a room from the store unless it is here. A draining host's rooms leave it without closing.
    pub fn disown(&mut self, key: u64, term: u32) {
        if self.runner.rooms().by_id(key).is_none() && !self.runner.env.is_draining {
            self.runner.gate.persist(Write { key, term, change: Change::Remove(None) });
        }
    }

    /// Puts a saved room back in play, in place of any stale room with its id or its code.
    pub fn adopt(&mut self, now: Timestamp, recovered: RecoveredRoom) {
        let runner = &mut *self.runner;
        runner.env.clock.set_now(now);
        let same_id = runner.rooms().by_id(recovered.id());
        let same_code = runner.rooms().by_code(recovered.spec.game(), &recovered.spec.code);
        let stale: BTreeSet<_> = same_id.into_iter().chain(same_code).collect();
        for key in stale {
            runner.drop_superseded(key);
        }
        let key = runner.resume(recovered);
        self.lobby.entrance.note_resumed(runner, key);
        runner.tell(key, |_, _| {});
    }

    /// Says that the last run hung in the [`Suspect`](crate::Suspect) with this key. If that was a room being
    /// opened, the same options are refused for a while.
    pub fn note_hung(&mut self, now: Timestamp, key: u64) {
        self.lobby.entrance.note_hung(now, key);
    }

    /// Says what to tell the players of a room that could not be resumed.
    pub fn note_set_aside(&mut self, room: u64, words: String) {
        self.lobby.entrance.note_set_aside(room, words);
    }
}
