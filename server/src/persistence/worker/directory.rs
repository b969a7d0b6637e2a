//! Which shard has a room, and which is to get a new one.
//!
//! The store maps each room's name to its owner. To open a room, a shard first claims the name, so two clients
//! who bring the same code to different shards still meet. A new room stays on the shard that was asked,
//! unless that is full, or another is clearly less loaded.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use tickwire_host::{LISTING_AGE, Lookup, OwnerId, Query, shortlist};
use tickwire_proto::message::Listing;

use super::membership::ClusterMembership;
use super::storage::Storage;
use crate::persistence::store::{Claim, Owner, Placement, StoreError};
use crate::shard_handle::NameIntent;

/// A redirect costs a handshake, so a shard keeps a new room unless it is busier than another by an eighth
/// and this much.
const LOAD_SLACK: u64 = 100;
/// What a new room is taken to weigh until its shard says.
const NEW_ROOM_LOAD: u64 = 100;
/// A client that has been sent on this often is not sent on again for the sake of balance.
const MAX_BALANCING_REDIRECTS: u8 = 2;
/// A client that has been sent on more often than this stops following a queue from shard to shard.
const MAX_QUEUE_REDIRECTS: u8 = 4;
/// How long an answer may take to reach the shard.
const ANSWER_DELAY: Duration = Duration::from_millis(100);

/// What the store says to a [`Lookup`].
pub(super) enum Route {
    /// The client belongs with this owner. With `None`, nobody has the room and it is not to be opened.
    To(Option<OwnerId>),
    Listed(Vec<Listing>),
    /// The room has been removed, perhaps with a message for its players.
    Gone(Option<String>),
    /// Another shard has the code that the host made up.
    CodeInUse,
}

#[derive(Default)]
pub(super) struct Directory {
    /// This shard's part of each game's room list, as it was last published.
    published: HashMap<&'static str, Vec<u8>>,
    /// The other shards' parts, and when they were read.
    others: HashMap<&'static str, (Instant, Vec<Listing>)>,
    /// The quick matches for which it has just told its shard to open a room, and when.
    queues_opened: HashMap<String, Instant>,
}

impl Directory {
    pub fn route(
        &mut self,
        storage: &mut Storage,
        membership: &mut ClusterMembership,
        lookup: &Lookup,
    ) -> Result<Route, StoreError> {
        let me = storage.me;
        // A draining shard opens no room, so it lets go of the names that it has only claimed.
        let yielding = membership.me().draining.then_some(me);
        match &lookup.query {
            Query::List => Ok(Route::Listed(self.others_rooms(storage, lookup.game)?)),
            Query::Room(id) => Ok(match storage.store.locate(*id)? {
                Placement::With(owner) => Route::To(Some(owner)),
                Placement::Gone(message) => Route::Gone(message),
            }),
            Query::Code { name, may_open, namesakes } => {
                // Only the shard that has a namesake knows whether it is private, and so the room that was meant.
                if lookup.redirects == 0
                    && let Some(with_namesake) = storage.store.first_owner(namesakes)?
                    && with_namesake != me
                {
                    let owner = storage.store.claim(Claim { name, wanted: None, yielding })?;
                    return Ok(Route::To(owner.or(Some(with_namesake))));
                }
                let wanted = may_open.then(|| place_new_room(membership, lookup));
                Ok(Route::To(storage.store.claim(Claim { name, wanted, yielding })?))
            }
            Query::Fresh { name, queue } => {
                let owner = match queue {
                    Some(queue) => self.queue_owner(storage, membership, queue, lookup)?,
                    None => place_new_room(membership, lookup),
                };
                if owner == me && storage.store.claim(Claim { name, wanted: Some(me), yielding })? != Some(me)
                {
                    return Ok(Route::CodeInUse);
                }
                Ok(Route::To(Some(owner)))
            }
        }
    }

    /// Everyone who waits for one kind of match must meet on one shard: one that says it has a seat free,
    /// or else the one with the queue's name. That passes the name on when it has nobody waiting.
    fn queue_owner(
        &mut self,
        storage: &mut Storage,
        membership: &mut ClusterMembership,
        queue: &str,
        lookup: &Lookup,
    ) -> Result<OwnerId, StoreError> {
        let me = storage.me;
        let has_seat = |owner: &&Owner| {
            owner.id != me
                && !owner.draining
                && !owner.full
                && owner.runs(lookup.game, lookup.version)
                && owner.has_queue(queue)
        };
        if lookup.redirects == 0
            && let Some(first) = membership.living().filter(has_seat).map(|owner| owner.id).min()
            && (first < me || !membership.me().has_queue(queue))
        {
            return Ok(first);
        }
        // A player whose answer is still on its way to the shard is about to be waiting there.
        let is_forming = self.queues_opened.get(queue).is_some_and(|at| at.elapsed() < ANSWER_DELAY);
        let wanted = if is_forming { me } else { place_new_room(membership, lookup) };
        let claim = Claim { name: queue, wanted: Some(wanted), yielding: Some(me) };
        let holder = storage.store.claim(claim)?.unwrap_or(me);
        if holder == me {
            self.queues_opened.retain(|_, at| at.elapsed() < ANSWER_DELAY);
            self.queues_opened.insert(queue.to_owned(), Instant::now());
        }
        let is_leaving = membership.living().any(|owner| owner.id == holder && owner.draining);
        Ok(if lookup.redirects > MAX_QUEUE_REDIRECTS && !is_leaving { me } else { holder })
    }

    /// A game's public rooms on the other shards.
    pub fn others_rooms(
        &mut self,
        storage: &mut Storage,
        game: &'static str,
    ) -> Result<Vec<Listing>, StoreError> {
        if let Some((read_at, rooms)) = self.others.get(game)
            && read_at.elapsed() < LISTING_AGE
        {
            return Ok(rooms.clone());
        }
        let mut rooms = Vec::new();
        for (owner, json) in storage.store.listings(game)? {
            if owner != storage.me {
                rooms.extend(serde_json::from_slice::<Vec<Listing>>(&json).unwrap_or_default());
            }
        }
        let rooms = shortlist(rooms);
        self.others.insert(game, (Instant::now(), rooms.clone()));
        Ok(rooms)
    }

    /// Tells the store this shard's public rooms of a game, if they have changed.
    pub fn publish(
        &mut self,
        storage: &mut Storage,
        game: &'static str,
        rooms: &[Listing],
    ) -> Result<(), StoreError> {
        let json = serde_json::to_vec(rooms).unwrap_or_default();
        if self.published.get(game) != Some(&json) {
            storage.store.publish(storage.me, game, &json)?;
            self.published.insert(game, json);
        }
        Ok(())
    }

    /// Has every list published again, for a store that may have lost them.
    pub fn forget_published(&mut self) {
        self.published.clear();
    }
}

/// Who has a room's name, for the backend.
pub(super) fn owner_of_name(
    storage: &mut Storage,
    name: &str,
    intent: NameIntent,
) -> Result<Option<OwnerId>, StoreError> {
    let wanted = match intent {
        NameIntent::Find => None,
        NameIntent::Claim => Some(storage.me),
    };
    storage.store.claim(Claim { name, wanted, yielding: None })
}

/// The queues whose waiters this shard is to send on: those in which a shard with a lower id has waiters too.
pub(super) fn queues_to_yield(membership: &ClusterMembership) -> Vec<String> {
    let me = membership.me();
    let earlier = membership.living().filter(|owner| owner.id < me.id && !owner.draining);
    earlier.flat_map(|owner| &owner.queues).filter(|queue| me.has_queue(queue)).cloned().collect()
}

/// Chooses who is to open a new room.
fn place_new_room(membership: &mut ClusterMembership, lookup: &Lookup) -> OwnerId {
    let me = membership.me().id;
    let able =
        || membership.responsive().filter(|owner| !owner.draining && owner.runs(lookup.game, lookup.version));
    // What the shard has just said of itself is newer than its heartbeat.
    let is_full = |owner: &Owner| if owner.id == me { lookup.is_full } else { owner.full };
    if let Some(least) = able().min_by_key(|owner| (is_full(owner), owner.load)) {
        let keeps_it = able().find(|owner| owner.id == me).is_some_and(|own| {
            let is_balanced = own.load <= least.load + least.load / 8 + LOAD_SLACK;
            // If all are full, the client is refused here.
            lookup.redirects >= MAX_BALANCING_REDIRECTS || is_full(least) || (is_balanced && !is_full(own))
        });
        if !keeps_it {
            return least.id;
        }
    }
    if let Some(load) = membership.load_mut(me) {
        *load += NEW_ROOM_LOAD;
    }
    me
}
