//! The open rooms: how each is found, when each is due, and which of them wait in the quick-match queue.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::IpAddr;
use std::ops::{Index, IndexMut};

use slab::Slab;
use tickwire_proto::Timestamp;
use tickwire_proto::message::Listing;

use crate::keys::RoomKey;
use crate::names::Name;
use crate::room::Room;

/// An abandoned room usually has a seat free, so it is listed before a match that is being played. With few
/// of them from each shard, they cannot fill the list.
const MAX_ABANDONED_LISTED: usize = 10;

struct OpenRoom {
    room: Box<Room>,
    due: Option<Timestamp>,
    /// Whether a newcomer would get a seat, as the game last said.
    has_vacancy: bool,
    /// Its place in the quick-match queue.
    queue_place: Option<u64>,
    /// The address whose share of the rooms it takes.
    opener: Option<IpAddr>,
    /// Counts the rooms in the order in which they came.
    number: u64,
}

#[derive(Default)]
pub(crate) struct RoomRegistry {
    open: Slab<OpenRoom>,
    /// By game, and the key of the code.
    by_code: HashMap<(&'static str, String), RoomKey>,
    by_id: HashMap<u64, RoomKey>,
    by_opener: HashMap<IpAddr, BTreeSet<RoomKey>>,
    last_number: u64,
    timers: BTreeSet<(Timestamp, RoomKey)>,
    /// The quick-match rooms that have a seat free, longest waiting first.
    queue: BTreeMap<u64, RoomKey>,
    last_queue_place: u64,
    /// Those of them whose waiters have changed.
    changed: BTreeSet<RoomKey>,
}

impl RoomRegistry {
    pub fn insert(&mut self, room: Room, opener: Option<IpAddr>) -> RoomKey {
        let key = RoomKey(self.open.vacant_key());
        let namesake = self.by_code.insert((room.spec.game(), room.spec.code.key.clone()), key);
        let twin = self.by_id.insert(room.id, key);
        debug_assert!(namesake.is_none() && twin.is_none(), "two open rooms share a code or an id");
        if let Some(opener) = opener {
            self.by_opener.entry(opener).or_default().insert(key);
        }
        self.last_number += 1;
        self.open.insert(OpenRoom {
            room: Box::new(room),
            due: None,
            has_vacancy: false,
            queue_place: None,
            opener,
            number: self.last_number,
        });
        key
    }

    pub fn remove(&mut self, key: RoomKey) -> Room {
        self.reschedule(key, None, false);
        let OpenRoom { room, opener, .. } = self.open.remove(key.0);
        if let Some(opener) = opener
            && let Some(keys) = self.by_opener.get_mut(&opener)
        {
            keys.remove(&key);
            if keys.is_empty() {
                self.by_opener.remove(&opener);
            }
        }
        self.by_code.remove(&(room.spec.game(), room.spec.code.key.clone()));
        self.by_id.remove(&room.id);
        *room
    }

    pub fn count(&self) -> usize {
        self.open.len()
    }

    pub fn opened_by(&self, opener: IpAddr) -> impl Iterator<Item = &Room> {
        self.by_opener.get(&opener).into_iter().flatten().map(|&key| &self[key])
    }

    /// Higher for a room that came later.
    pub fn number(&self, key: RoomKey) -> u64 {
        self.open[key.0].number
    }

    pub fn iter(&self) -> impl Iterator<Item = &Room> {
        self.open.iter().map(|(_, open)| &*open.room)
    }

    pub fn keys(&self) -> Vec<RoomKey> {
        self.open.iter().map(|(index, _)| RoomKey(index)).collect()
    }

    pub fn by_code(&self, game: &'static str, code: &Name) -> Option<RoomKey> {
        self.by_code.get(&(game, code.key.clone())).copied()
    }

    pub fn by_id(&self, id: u64) -> Option<RoomKey> {
        self.by_id.get(&id).copied()
    }

    /// A game's public rooms, but only a few of the abandoned ones. Runs none of the game's code.
    pub fn listings(&self, game: &str) -> Vec<Listing> {
        let mut listings = Vec::new();
        let mut abandoned = 0;
        for (_, OpenRoom { room, has_vacancy, .. }) in &self.open {
            if room.spec.private || room.spec.game() != game {
                continue;
            }
            if room.is_abandoned() {
                abandoned += 1;
                if abandoned > MAX_ABANDONED_LISTED {
                    continue;
                }
            }
            listings.push(room.listing(*has_vacancy));
        }
        listings
    }

    /// The room that is due first, and when.
    pub fn next_due(&self) -> Option<(Timestamp, RoomKey)> {
        self.timers.first().copied()
    }

    /// The quick-match rooms that have a seat free, longest waiting first.
    pub fn queued(&self) -> impl Iterator<Item = RoomKey> {
        self.queue.values().copied()
    }

    /// A room in the queue whose waiters have changed since it was last taken from here.
    pub fn pop_changed(&mut self) -> Option<RoomKey> {
        self.changed.pop_first()
    }

    pub fn has_changed(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Files a room anew, after it has run.
    pub fn reschedule(&mut self, key: RoomKey, due: Option<Timestamp>, has_vacancy: bool) {
        let open = &mut self.open[key.0];
        open.has_vacancy = has_vacancy;
        if open.due != due {
            if let Some(old) = open.due {
                self.timers.remove(&(old, key));
            }
            if let Some(new) = due {
                self.timers.insert((new, key));
            }
            open.due = due;
        }

        let waiters_changed = open.room.take_waiters_changed();
        if has_vacancy && open.room.takes_strangers() {
            if open.queue_place.is_none() {
                self.last_queue_place += 1;
                open.queue_place = Some(self.last_queue_place);
                self.queue.insert(self.last_queue_place, key);
            }
            if waiters_changed {
                self.changed.insert(key);
            }
        } else if let Some(place) = open.queue_place.take() {
            self.queue.remove(&place);
            self.changed.remove(&key);
        }
    }
}

impl Index<RoomKey> for RoomRegistry {
    type Output = Room;

    fn index(&self, key: RoomKey) -> &Room {
        &self.open[key.0].room
    }
}

impl IndexMut<RoomKey> for RoomRegistry {
    fn index_mut(&mut self, key: RoomKey) -> &mut Room {
        &mut self.open[key.0].room
    }
}
