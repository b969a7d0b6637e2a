//! The open rooms: how they are found, when each is due, and the fence around a game that fails.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};

use slab::Slab;
use tickwire_proto::{Code, Reason, Timestamp};
use tickwire_sim::log::Ending;

use crate::context::Context;
use crate::room::Room;

/// Runs a game's code. A panic becomes its message.
pub(super) fn fenced<T>(run: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(run)).map_err(|payload| {
        let text =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        format!("the game panicked: {}", text.unwrap_or("with no message"))
    })
}

struct Open {
    room: Box<Room>,
    due: Option<Timestamp>,
    /// Its place in the quick-match queue.
    queued: Option<u64>,
}

#[derive(Default)]
pub(super) struct Rooms {
    open: Slab<Open>,
    by_code: HashMap<(&'static str, String), usize>,
    by_id: HashMap<u64, usize>,
    timers: BTreeSet<(Timestamp, usize)>,
    /// The quick-match rooms that have a seat free, longest waiting first.
    queue: BTreeMap<u64, usize>,
    tickets: u64,
}

impl Rooms {
    pub fn len(&self) -> usize {
        self.open.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Room> {
        self.open.iter().map(|(_, open)| &*open.room)
    }

    /// For calls that run no game code and change nothing about when the room is due.
    pub fn get_mut(&mut self, index: usize) -> &mut Room {
        &mut self.open[index].room
    }

    pub fn by_code(&self, game: &'static str, key: &str) -> Option<usize> {
        self.by_code.get(&(game, key.to_owned())).copied()
    }

    pub fn by_id(&self, id: u64) -> Option<usize> {
        self.by_id.get(&id).copied()
    }

    pub fn quick_match(&self, suits: impl Fn(&Room) -> bool) -> Option<usize> {
        self.queue.values().copied().find(|&index| suits(&self.open[index].room))
    }

    pub fn next_wake(&self) -> Option<(Timestamp, usize)> {
        self.timers.first().copied()
    }

    pub fn insert(&mut self, cx: &Context, make: impl FnOnce(usize) -> Room) -> usize {
        let index = self.open.vacant_key();
        let room = Box::new(make(index));
        self.by_code.insert(room.address(), index);
        self.by_id.insert(room.id(), index);
        cx.metrics.rooms.increment(1);
        self.open.insert(Open { room, due: None, queued: None })
    }

    /// Runs `work` on a room, then reschedules the room, or closes it if it is empty or its game has
    /// failed. `None` means that the game panicked.
    pub fn visit<T>(
        &mut self,
        index: usize,
        cx: &mut Context,
        work: impl FnOnce(&mut Room, &mut Context) -> T,
    ) -> Option<T> {
        let open = &mut self.open[index];
        let outcome =
            fenced(|| (work(&mut open.room, cx), open.room.next_wake(cx), open.room.wants_players()));
        let fault = outcome.as_ref().err().cloned().or_else(|| open.room.take_fault());
        let (result, due, wants_players) =
            outcome.map_or((None, None, false), |(result, due, wants)| (Some(result), due, wants));
        if let Some(fault) = fault {
            tracing::error!(room = ?open.room.info().room, fault = ?fault, "a game failed, and its room is closed");
            cx.metrics.game_faults.increment(1);
            self.close(
                index,
                cx,
                &Code::GAME_FAULT.because("the game failed on the server, and this room is closed"),
                Ending::Fault(fault),
            );
        } else if open.room.is_deserted() {
            self.close(index, cx, &Code::ROOM_CLOSED.because("everyone has left"), Ending::Abandoned);
        } else {
            self.schedule(index, due, wants_players);
        }
        result
    }

    fn schedule(&mut self, index: usize, due: Option<Timestamp>, wants_players: bool) {
        let open = &mut self.open[index];
        if open.due != due {
            if let Some(old) = std::mem::replace(&mut open.due, due) {
                self.timers.remove(&(old, index));
            }
            self.timers.extend(due.map(|due| (due, index)));
        }
        if let Some(ticket) = open.queued.take_if(|_| !wants_players) {
            self.queue.remove(&ticket);
        } else if wants_players && open.queued.is_none() {
            self.tickets += 1;
            open.queued = Some(self.tickets);
            self.queue.insert(self.tickets, index);
        }
    }

    pub fn close(&mut self, index: usize, cx: &mut Context, reason: &Reason, ending: Ending) {
        self.schedule(index, None, false);
        let room = self.open.remove(index).room;
        self.by_code.remove(&room.address());
        self.by_id.remove(&room.id());
        cx.metrics.rooms.decrement(1);
        room.close(cx, reason, ending);
    }

    pub fn close_all(&mut self, cx: &mut Context, reason: &Reason) {
        for index in self.open.iter().map(|(index, _)| index).collect::<Vec<_>>() {
            self.close(index, cx, reason, Ending::Shutdown);
        }
    }
}
