//! The open rooms: how they are found, when each is due, and the fence around a game that fails.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::IpAddr;

use slab::Slab;
use tickwire_proto::message::Listing;
use tickwire_proto::{Code, Reason, Timestamp};
use tickwire_sim::fenced;
use tickwire_sim::log::Ending;

use crate::context::Context;
use crate::room::{Charter, Room};

struct Open {
    room: Box<Room>,
    due: Option<Timestamp>,
    /// Its place in the quick-match queue.
    queued: Option<u64>,
    /// Whether a newcomer would get a seat.
    has_room: bool,
    /// The address whose share of the rooms it takes.
    opener: Option<IpAddr>,
}

#[derive(Default)]
pub(super) struct Rooms {
    open: Slab<Open>,
    by_code: HashMap<(&'static str, String), usize>,
    by_id: HashMap<u64, usize>,
    by_opener: HashMap<IpAddr, u32>,
    timers: BTreeSet<(Timestamp, usize)>,
    /// The quick-match rooms that have a seat free, longest waiting first.
    queue: BTreeMap<u64, usize>,
    tickets: u64,
}

impl Rooms {
    pub fn get(&self, index: usize) -> &Room {
        &self.open[index].room
    }

    /// A game's public rooms. Runs none of the game's code.
    pub fn listed(&self, game: &str) -> impl Iterator<Item = Listing> {
        let is_listed = move |charter: &Charter| !charter.private && charter.rules.game().name() == game;
        self.open
            .iter()
            .filter(move |(_, open)| is_listed(open.room.charter()))
            .map(|(_, open)| open.room.listing(open.has_room))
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

    /// Opens a room, if the limits allow one more. Visit it next: that is what closes it if nobody enters.
    pub fn open(
        &mut self,
        cx: &mut Context,
        charter: Charter,
        opener: Option<IpAddr>,
    ) -> Result<usize, Reason> {
        let (in_all, each) = (cx.config.limits.rooms, cx.config.limits.rooms_per_address);
        if self.open.len() >= in_all.get() as usize {
            return Err(Code::SERVER_FULL
                .because(format!("the server has its limit of {in_all} rooms; try again later")));
        }
        if let Some(opened) = opener.map(|opener| self.by_opener.entry(opener).or_default()) {
            if *opened >= each.get() {
                return Err(Code::RATE_LIMITED.because(format!(
                    "{each} open rooms were made from this address; join one, or try again later"
                )));
            }
            *opened += 1;
        }
        let index = self.open.vacant_key();
        let room = Box::new(Room::new(index, cx.rng.below(u64::MAX), charter));
        self.by_code.insert(room.address(), index);
        self.by_id.insert(room.id(), index);
        cx.metrics.rooms.increment(1);
        Ok(self.open.insert(Open { room, due: None, queued: None, has_room: false, opener }))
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
        let outcome = fenced(|| (work(&mut open.room, cx), open.room.next_wake(cx), open.room.has_room()));
        let fault = outcome.as_ref().err().cloned().or_else(|| open.room.take_fault());
        let (result, due, has_room) =
            outcome.map_or((None, None, false), |(result, due, has_room)| (Some(result), due, has_room));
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
            self.schedule(index, due, has_room);
        }
        result
    }

    fn schedule(&mut self, index: usize, due: Option<Timestamp>, has_room: bool) {
        let open = &mut self.open[index];
        let wants_players = has_room && open.room.takes_strangers();
        open.has_room = has_room;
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
        let Open { room, opener, .. } = self.open.remove(index);
        if let Some(opener) = opener
            && let Some(opened @ 2..) = self.by_opener.remove(&opener)
        {
            self.by_opener.insert(opener, opened - 1);
        }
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
