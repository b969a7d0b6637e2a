//! One room: its members and seats, and the match that they play.

mod budget;
mod desync;
mod feed;
mod inputs;
mod journal;
mod members;
mod notices;
mod play;
mod requests;
mod ticks;

use serde::Serialize;
use slab::Slab;
use tickwire_proto::message::{Player, SyncMode};
use tickwire_proto::{Epoch, Reason, Seat, Tick, Timestamp};
use tickwire_sim::log::Ending;
use tickwire_sim::{Rules, World};

pub use self::journal::{MatchId, Record};
pub(crate) use self::members::Applicant;
use self::members::{Member, Occupant};
use self::notices::Notices;
use self::play::Match;
use crate::allowance::Allowance;
use crate::context::Context;
use crate::names::Name;

/// A room, as its operator sees it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RoomInfo {
    /// The game's name.
    pub game: &'static str,
    /// The room's code.
    pub room: String,
    /// Whether players who name no room are sent to it.
    pub quick_match: bool,
    /// Its sync mode; `None` for a turn-based game.
    pub sync: Option<SyncMode>,
    /// Its number of seats.
    pub seats: u16,
    /// Who holds them.
    pub players: Vec<Player>,
    /// How many clients only watch.
    pub spectators: usize,
    /// The matches begun in it.
    pub matches: u32,
    /// The current match's tick; `None` while the room waits for players.
    pub tick: Option<Tick>,
}

pub(crate) struct Room {
    /// Its place among the host's rooms.
    index: usize,
    id: u64,
    code: Name,
    rules: Rules,
    sync: Option<SyncMode>,
    /// Whether players who name no room are sent here.
    quick_match: bool,
    seats: Vec<Option<Occupant>>,
    members: Slab<Member>,
    members_admitted: u64,
    /// The seats that have changed since the members were last told.
    roster_changes: Vec<Seat>,
    /// No held seat runs out before this.
    next_expiry: Option<Timestamp>,
    notices: Notices,
    /// The number of the notice that told the last result.
    result_notice: u64,
    /// In bytes, for all members together: each line goes to every one of them.
    chat: Allowance,
    /// `None` while a quick match waits for players.
    play: Option<Match>,
    matches: u32,
    fault: Option<String>,
}

impl Room {
    pub fn new(
        index: usize,
        id: u64,
        code: Name,
        rules: Rules,
        sync: Option<SyncMode>,
        quick_match: bool,
    ) -> Self {
        tracing::info!(game = rules.game().name(), room = ?code.text, "room opened");
        Self {
            index,
            id,
            code,
            seats: (0..rules.schema().seats()).map(|_| None).collect(),
            notices: Notices::new(rules.schema().seats()),
            rules,
            sync,
            quick_match,
            members: Slab::new(),
            members_admitted: 0,
            roster_changes: Vec::new(),
            next_expiry: None,
            result_notice: 0,
            chat: Allowance::default(),
            play: None,
            matches: 0,
            fault: None,
        }
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    /// The game and the code's key, which no two open rooms share.
    pub fn address(&self) -> (&'static str, String) {
        (self.rules.game().name(), self.code.key.clone())
    }

    pub fn is(&self, game: &str, code: &Name) -> bool {
        self.rules.game().name() == game && self.code.key == code.key
    }

    pub fn plays(&self, rules: &Rules, sync: Option<SyncMode>) -> bool {
        (self.rules.game().name(), self.rules.config_json(), self.sync)
            == (rules.game().name(), rules.config_json(), sync)
    }

    pub fn world(&self) -> Option<&World> {
        self.play.as_ref().map(|play| &play.world)
    }

    /// Each match is one epoch.
    fn epoch(&self) -> Epoch {
        Epoch(self.matches)
    }

    fn is_over(&self) -> bool {
        self.world().is_some_and(|world| world.result().is_some())
    }

    fn people(&self) -> impl Iterator<Item = &Occupant> {
        self.seats.iter().flatten().filter(|occupant| occupant.member.is_some())
    }

    fn spectators(&self) -> usize {
        self.members.iter().filter(|(_, member)| member.seats.is_empty()).count()
    }

    pub fn is_deserted(&self) -> bool {
        self.members.is_empty()
    }

    /// Whether quick match should send players here.
    pub fn wants_players(&self) -> bool {
        self.quick_match && !self.is_over() && self.vacant_seat().is_some()
    }

    pub fn take_fault(&mut self) -> Option<String> {
        self.fault.take()
    }

    pub fn info(&self) -> RoomInfo {
        RoomInfo {
            game: self.rules.game().name(),
            room: self.code.text.to_string(),
            quick_match: self.quick_match,
            sync: self.sync,
            seats: self.rules.schema().seats(),
            players: self.seats.iter().flatten().map(|occupant| occupant.player.clone()).collect(),
            spectators: self.spectators(),
            matches: self.matches,
            tick: self.world().map(World::tick),
        }
    }

    /// Runs none of the game's code, which may be what failed.
    pub fn close(self: Box<Self>, cx: &mut Context, reason: &Reason, ending: Ending) {
        tracing::info!(game = self.rules.game().name(), room = ?self.code.text, cause = %reason.code, "room closed");
        for link in self.members.iter().filter_map(|(_, member)| member.link.as_ref()) {
            cx.dismiss(link.peer, reason.clone());
        }
        if let Some(journal) = self.play.and_then(|play| play.journal) {
            journal.end(cx, ending);
        }
    }
}
