//! What a host asks the directory, which knows the shard of every room, and what it hears back.

use std::cmp::Reverse;
use std::time::Duration;

use tickwire_proto::message::{Contact, Listing};
use tickwire_proto::{Code, Reason};

use crate::storage::OwnerId;

/// The most lookups of one host that wait for the directory.
pub const MAX_LOOKUPS: usize = 4096;
/// How long a room list is reused. However many ask, the rooms are gone through once in this time for each game.
pub const LISTING_AGE: Duration = Duration::from_millis(500);
/// The most rooms in a list.
const MAX_LISTED: usize = 200;
/// Options of up to this size are always listed.
const SHORT_OPTIONS_BYTES: usize = 2 << 10;
/// What the longer ones of one list may take together.
const LONG_OPTIONS_BYTES: usize = 128 << 10;

/// What the directory is asked for.
#[derive(Debug)]
pub enum Query {
    /// The room with this number.
    Room(u64),
    /// The room with a code that the client gave, and otherwise a place to open it.
    Code {
        /// The room's name in the directory.
        name: String,
        /// Whether the client would open the room if there is none.
        may_open: bool,
        /// The names that the same code has in the other games.
        namesakes: Vec<String>,
    },
    /// A place for a room under a code that the host has made up.
    Fresh {
        /// The new room's name in the directory.
        name: String,
        /// For a quick match, its queue. A shard with a seat free in that goes first.
        queue: Option<String>,
    },
    /// The other shards' public rooms.
    List,
}

/// A question for the directory, on behalf of one client.
#[derive(Debug)]
pub struct Lookup {
    /// What is asked for.
    pub query: Query,
    /// The game's name.
    pub game: &'static str,
    /// The rules version that the client has, if any.
    pub version: Option<u32>,
    /// How often the client has been sent on already.
    pub redirects: u8,
    /// Whether the host that asks has no room for a newcomer.
    pub is_full: bool,
}

/// The directory's answer to a [`Lookup`].
#[derive(Debug)]
pub enum Location {
    /// On this host if anywhere. It may open the room.
    Here,
    /// The client is to be sent to this shard.
    There(Contact),
    /// The answer to [`Query::List`].
    Listed(Vec<Listing>),
}

/// What a host knows of a room that the backend names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RoomLocation {
    /// The room's name in the directory.
    pub name: String,
    /// Whether this host has it.
    pub is_here: bool,
}

/// A room that a draining host wants to give away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RoomLoad {
    /// The game's name.
    pub game: &'static str,
    /// The version of the rules that its successor must be able to resume.
    pub rules_version: u32,
    /// Roughly what it costs, where a turn-based player is 1.
    pub load: u64,
}

/// The shard that takes a room over from a draining host.
#[derive(Clone, Debug, PartialEq)]
pub struct Successor {
    /// Whom the store is to give the room to.
    pub id: OwnerId,
    /// Where the room's clients are sent.
    pub contact: Contact,
}

/// The rooms worth listing: those with a free seat first, and of those the fullest.
///
/// The list fits a client's queue whatever options the rooms have, and long options push out no other room.
pub fn shortlist(rooms: impl IntoIterator<Item = Listing>) -> Vec<Listing> {
    let mut rooms: Vec<_> = rooms.into_iter().collect();
    rooms.sort_by_key(|room| Reverse((room.open, room.players)));
    let mut long_options_left = LONG_OPTIONS_BYTES;
    rooms.retain(|room| {
        let bytes = room.config.len();
        if bytes <= SHORT_OPTIONS_BYTES {
            return true;
        }
        let fits = bytes <= long_options_left;
        if fits {
            long_options_left -= bytes;
        }
        fits
    });
    rooms.truncate(MAX_LISTED);
    rooms
}

/// The refusal for a client whose room is no more. `why` says why it could not be resumed, if that is the cause.
pub fn room_gone(why: Option<&str>) -> Reason {
    Code::RESUME_FAILED.because(why.unwrap_or("the room has closed; join again"))
}

/// The refusal for a client whose room is between two servers.
pub fn room_moving() -> Reason {
    Code::MOVING.because("the room is moving to another server; try again")
}

/// The refusal for whatever needs the store while that is failing.
pub fn store_unavailable() -> Reason {
    Code::TRY_AGAIN.because("the server cannot reach its storage at the moment; try again")
}
