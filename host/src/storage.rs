//! What a host asks a store to write, and what it hears back.
//!
//! A store holds one **log** for each room: a checkpoint, and the changes since. Each log has a **term**, which
//! grows whenever the room changes hands. Every write names the term that its host holds, and the store refuses
//! one from an earlier term. The term is thus a fencing token: a host that has lost a room cannot overwrite
//! its successor's work.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::record::Record;

/// Names one run of one shard, as the owner of rooms.
pub type OwnerId = u64;

/// What a room's log is of. It is a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    /// The game's name.
    pub game: String,
    /// The version of the rules under which the log was written.
    pub version: u32,
    /// The room's name in the directory.
    pub code: String,
}

/// What a [`Write`] does to a log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    /// Makes the log this one entry. It makes the room too, unless another room has its code: a mere
    /// claim gives way, or it could cost a running match its place in a store that has lost it.
    Replace(Label, Vec<u8>),
    /// Adds the entry with this index.
    Append(u32, Vec<u8>),
    /// Makes a log with this key for a result of the room.
    Result(u64, Vec<u8>),
    /// Gives the room to this owner, under the next term.
    Offer(OwnerId),
    /// Deletes the log. Any text is for players who come back to it.
    Remove(Option<String>),
}

/// One change to one room's log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Write {
    /// The room's number.
    pub key: u64,
    /// The term in which the writer holds the room.
    pub term: u32,
    /// What to do.
    pub change: Change,
}

/// What became of a [`Write`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    /// It was made.
    Done,
    /// The room, or its code, is another's.
    Fenced,
    /// The store lacks what this follows from. Replace the log.
    Lost,
}

/// A [`Write`] that the store did not make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RefusedWrite {
    /// The room's number.
    pub key: u64,
    /// The term that the write named.
    pub term: u32,
    /// Why it was not made.
    pub written: Written,
}

/// All that a host's rooms have changed since its last batch, for one commit.
#[derive(Debug)]
pub struct Batch {
    /// Counts the host's batches from 0.
    pub number: u64,
    /// To be made in order, those of one room all or none.
    pub writes: Vec<Write>,
    /// For the match files, once the writes of their rooms are made.
    pub records: Vec<Record>,
    /// Whether records were dropped before these.
    pub after_gap: bool,
    /// Whether the writes must outlast a power cut before the batch counts as saved.
    pub durable: bool,
}

/// All that is left to save of some rooms that have closed: their results, and their removal.
///
/// A full store refuses a whole batch, and with it the removals that would make space. These can go ahead of it.
#[derive(Debug, Default)]
pub struct ClosedRooms {
    /// The results and the removals.
    pub writes: Vec<Write>,
    /// For the match files, once the writes are made.
    pub records: Vec<Record>,
    /// Whether records were dropped before these.
    pub after_gap: bool,
}

impl ClosedRooms {
    /// Takes all that belongs to `rooms` out of `writes` and `records`. Writes that their removal makes
    /// pointless are dropped.
    pub fn extract(
        rooms: &HashSet<u64>,
        writes: &mut Vec<Write>,
        records: &mut Vec<Record>,
        after_gap: bool,
    ) -> Self {
        let is_needed = |write: &Write| matches!(write.change, Change::Result(..) | Change::Remove(_));
        Self {
            writes: writes.extract_if(.., |write| rooms.contains(&write.key)).filter(is_needed).collect(),
            records: records.extract_if(.., |record| rooms.contains(&record.room())).collect(),
            after_gap,
        }
    }
}

/// The rooms that these writes remove.
pub fn removed_rooms(writes: &[Write]) -> HashSet<u64> {
    writes.iter().filter(|write| matches!(write.change, Change::Remove(_))).map(|write| write.key).collect()
}
