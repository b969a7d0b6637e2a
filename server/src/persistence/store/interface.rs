//! What every store does, and the values that it takes and gives.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickwire_host::{Label, OwnerId, Write, Written};
use tickwire_proto::message::Contact;
use tickwire_sim::GameType;

use super::error::StoreError;

/// A code that has been claimed waits this long for its room's first write.
pub(super) const CLAIM_TIME: Duration = Duration::from_secs(10);
/// An owner that dies within this time of taking a room may have died of it. It is short, or a
/// run of unrelated deaths would cost innocent rooms their place.
pub(super) const PROBATION: Duration = Duration::from_secs(1);

/// The last entry of a log whose later entries cannot be used, since damage has cost it one between.
pub(crate) const GAP: &[u8] = &[];

/// What a shard tells the others with each heartbeat. It is stored as JSON, which releases can add to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Owner {
    pub id: OwnerId,
    /// The same for every run on one data folder.
    pub node: u64,
    pub contact: Contact,
    pub admin_url: String,
    pub games: Vec<ResumableGame>,
    pub load: u64,
    /// Whether it refuses newcomers, for lack of time or memory.
    pub full: bool,
    pub draining: bool,
    /// The quick matches in which it has a seat free.
    pub queues: Vec<String>,
}

impl Owner {
    pub fn can_resume(&self, game: &str, version: u32) -> bool {
        self.games.iter().any(|own| own.name == game && (own.oldest..=own.current).contains(&version))
    }

    /// Whether its new rooms of `game` have this version of the rules. `None` asks for any version.
    pub fn runs(&self, game: &str, version: Option<u32>) -> bool {
        self.games.iter().any(|own| own.name == game && version.is_none_or(|version| version == own.current))
    }

    pub fn has_queue(&self, queue: &str) -> bool {
        self.queues.iter().any(|own| own == queue)
    }
}

/// A game that an owner has, and the versions of its rules that it can resume. It is stored as an array.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(String, u32, u32)", into = "(String, u32, u32)")]
pub(crate) struct ResumableGame {
    name: String,
    oldest: u32,
    current: u32,
}

impl ResumableGame {
    pub fn new(game: GameType) -> Self {
        Self {
            name: game.name().to_owned(),
            oldest: *game.resumable_versions().start(),
            current: game.rules_version(),
        }
    }
}

impl From<(String, u32, u32)> for ResumableGame {
    fn from((name, oldest, current): (String, u32, u32)) -> Self {
        Self { name, oldest, current }
    }
}

impl From<ResumableGame> for (String, u32, u32) {
    fn from(game: ResumableGame) -> Self {
        (game.name, game.oldest, game.current)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum LeaseState {
    /// It holds, and was last renewed this long ago.
    Alive(Duration),
    Expired,
    /// Its owner is known to have stopped, in the code of these rooms if any.
    Released(Vec<u64>),
}

/// An owner, as the store last heard from it.
#[derive(Clone, Debug)]
pub(crate) struct OwnerStatus {
    pub owner: Owner,
    pub lease: LeaseState,
}

impl OwnerStatus {
    pub fn is_alive(&self) -> bool {
        matches!(self.lease, LeaseState::Alive(_))
    }
}

/// The store's answer to a heartbeat.
pub(crate) struct ClusterView {
    /// Whether the caller's lease had run out, or the store has forgotten some of what it was told.
    pub lapsed: bool,
    /// The living, and the dead that still hold something.
    pub owners: Vec<OwnerStatus>,
    /// Why the store may drop what it holds, if it may.
    pub eviction: Option<StoreError>,
}

/// Whom a log is with. It is a stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum LogHolder {
    Owner(OwnerId),
    /// It has been given to this owner, who has yet to take it up.
    Offered(OwnerId),
}

impl LogHolder {
    pub fn id(self) -> OwnerId {
        let (Self::Owner(id) | Self::Offered(id)) = self;
        id
    }
}

/// What is known of a log without reading its entries.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct HeldLog {
    pub key: u64,
    pub holder: LogHolder,
    pub term: u32,
    /// `None` for a result.
    pub label: Option<Label>,
    /// How many of its holders in a row it is suspected of having crashed.
    pub strikes: u8,
    /// Whether its holder was still alive [`PROBATION`] after it got it.
    pub is_past_probation: bool,
}

/// Where a room is.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Placement {
    With(OwnerId),
    /// With what its players are to be told, if its removal said.
    Gone(Option<String>),
}

/// A claim on a name: a room's code, or a quick match's queue.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Claim<'a> {
    pub name: &'a str,
    /// Who gets the name if it is free, or claimed without a room by one who is dead. `None` only asks.
    pub wanted: Option<OwnerId>,
    /// It also counts as free if this owner has it without a room.
    pub yielding: Option<OwnerId>,
}

/// One thread's handle on a store. Every call may be repeated after a failure.
///
/// A Valkey that is full still renews leases, deletes results, and commits removals with their results.
pub(crate) trait Store: Send {
    /// Takes or renews an owner's lease.
    fn heartbeat(&mut self, me: &Owner) -> Result<ClusterView, StoreError>;

    /// Ends an owner's lease. `suspects` are the rooms whose code it may have died in.
    fn release_lease(&mut self, owner: OwnerId, suspects: &[u64]) -> Result<(), StoreError>;

    /// Who has the name now.
    fn claim(&mut self, claim: Claim<'_>) -> Result<Option<OwnerId>, StoreError>;

    /// Who has the room with the first of these names that any room has. Mere claims do not count.
    fn first_owner(&mut self, names: &[String]) -> Result<Option<OwnerId>, StoreError>;

    fn locate(&mut self, key: u64) -> Result<Placement, StoreError>;

    /// Makes the writes in order, those of one key all or none. `durable` asks that they outlast a power cut.
    fn commit(&mut self, me: OwnerId, writes: &[Write], durable: bool) -> Result<Vec<Written>, StoreError>;

    /// Some of the logs that are with a holder: all of them, unless they are thousands.
    fn held_logs(&mut self, holder: LogHolder) -> Result<Vec<HeldLog>, StoreError>;

    /// Makes a log `me`'s under the next term, and returns its entries. `None` if it is no longer as
    /// `log` says, or is with another who is alive. An owner can take its own, having lost the answer.
    fn take(&mut self, me: OwnerId, log: &HeldLog, strikes: u8) -> Result<Option<Vec<Vec<u8>>>, StoreError>;

    /// The entry of a result that has not been deleted.
    fn result(&mut self, key: u64) -> Result<Option<Vec<u8>>, StoreError>;

    /// Deletes results, whoever holds them.
    fn delete_results(&mut self, keys: &[u64]) -> Result<(), StoreError>;

    /// Sets an owner's part of a game's room list.
    fn publish(&mut self, me: OwnerId, game: &str, listing: &[u8]) -> Result<(), StoreError>;

    /// The living owners' parts of a game's room list.
    fn listings(&mut self, game: &str) -> Result<Vec<(OwnerId, Vec<u8>)>, StoreError>;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_owners_games_are_stored_as_arrays() {
        let owner: Owner = serde_json::from_str(r#"{"games": [["go", 1, 3]]}"#).unwrap();
        assert!(owner.can_resume("go", 2) && owner.runs("go", Some(3)) && !owner.runs("go", Some(2)));
        assert_eq!(serde_json::to_string(&owner.games).unwrap(), r#"[["go",1,3]]"#);
    }
}
