//! What passes between a server and the studio's backend, in the library and as JSON alike.

use std::net::IpAddr;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tickwire_proto::message::{Player, SyncMode};
use tickwire_proto::{Seat, Tick};

use crate::settings::Seconds;
use crate::usage::RoomCost;

/// Someone who asks to enter a room, or for one more seat in theirs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Applicant {
    /// The game's name.
    pub game: &'static str,
    /// The room's code; `None` for a quick match or a new private room.
    pub room: Option<String>,
    /// The player's name.
    pub name: String,
    /// Whether they only want to watch.
    pub spectate: bool,
    /// The options that they ask for, should the room be new.
    pub options: Map<String, Value>,
    /// Where they connect from.
    pub address: IpAddr,
    /// Their token. On a server without an auth key it is unchecked, and can be any text, such as a
    /// store's session ticket.
    pub token: Option<String>,
    /// What a checked token vouches for; null otherwise.
    pub data: Value,
}

/// The backend's yes to an [`Applicant`]. Whatever it leaves out stays as they asked.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Welcome {
    /// The name that they get.
    pub name: Option<String>,
    /// The room that they are sent to. A further seat stays in its connection's room.
    pub room: Option<String>,
    /// What the game is told about them.
    pub data: Option<Value>,
    /// What the game is told, and the other players' clients may learn too.
    pub public: Option<Map<String, Value>>,
    /// Their account, if not the token's or the `account` in the data.
    pub account: Option<String>,
    /// Whether the account may hold more than one seat in a room.
    pub many_seats: Option<bool>,
}

impl Welcome {
    /// A yes that tells the game this about the player.
    pub fn with_data(data: Value) -> Self {
        Self { data: Some(data), ..Self::default() }
    }
}

/// A room for the server to open.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RoomPlan {
    /// The game's name.
    pub game: String,
    /// The room's code; a new one if left out.
    #[serde(default)]
    pub room: Option<String>,
    /// The game's options, laid over the server's. The backend may set any.
    #[serde(default)]
    pub options: Map<String, Value>,
    /// The sync mode, if not the game's default.
    #[serde(default)]
    pub sync: Option<SyncMode>,
    /// Whether to leave it out of the room list.
    #[serde(default)]
    pub private: bool,
    /// Whether only those with a reservation may take a seat.
    #[serde(default)]
    pub locked: bool,
    /// The players to hold seats for. The match begins once each has come, or run out of time.
    #[serde(default)]
    pub reserve: Vec<Reservation>,
    /// How long the seats, and the empty room, are held; the server's grace time if left out.
    #[serde(default)]
    pub reserve_seconds: Option<Seconds>,
}

impl RoomPlan {
    /// A public room of `game` with a new code.
    pub fn new(game: &str) -> Self {
        Self { game: game.to_owned(), ..Self::default() }
    }

    /// Holds the next seat for `name`, of whom the game is told `data`.
    pub fn reserve(mut self, name: &str, data: Value) -> Self {
        self.reserve.push(Reservation { name: name.to_owned(), account: None, data, public: Map::new() });
        self
    }

    /// The same for a player who can take the seat by joining with a token for `account`.
    pub fn reserve_for(mut self, account: &str, name: &str, data: Value) -> Self {
        let account = Some(account.to_owned());
        self.reserve.push(Reservation { name: name.to_owned(), account, data, public: Map::new() });
        self
    }
}

/// A player to hold a seat for. Seats are given in order.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Reservation {
    /// The player's name.
    pub name: String,
    /// What the game is told about them.
    #[serde(default)]
    pub data: Value,
    /// What the game is told, and the other players' clients may learn too.
    #[serde(default)]
    pub public: Map<String, Value>,
    /// The account that takes the seat by joining the room, if not the `account` in the data.
    #[serde(default)]
    pub account: Option<String>,
}

/// A room that the backend has opened.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CreatedRoom {
    /// Its code.
    pub room: String,
    /// Its reserved seats, in the plan's order.
    pub reserved: Vec<ReservedSeat>,
}

/// A seat that waits for its player.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ReservedSeat {
    /// The seat.
    pub seat: Seat,
    /// The player's name.
    pub name: String,
    /// The resume token that takes the seat. Give it to that player alone.
    pub resume: String,
}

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
    /// Whether it is left out of the room list.
    pub private: bool,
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
    /// What it costs the server.
    pub cost: RoomCost,
}

/// How a match ended, and who was in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MatchReport {
    /// The idempotency key: the same each time that this result is delivered, and for no other.
    pub key: String,
    /// The game's name.
    pub game: String,
    /// The room's code.
    pub room: String,
    /// Counts the room's matches from 1.
    pub match_number: u32,
    /// Who won; nobody in a draw or a solo game.
    pub winners: Vec<Seat>,
    /// Why, in the game's own word.
    pub reason: String,
    /// Those who left before the end, then those who were there at it.
    pub players: Vec<Participant>,
    /// All the game's options that it was played under.
    #[serde(default)]
    pub options: Value,
    /// How long it lasted, from when it had its players. `None` for a match that began under a release
    /// which did not keep that.
    #[serde(default)]
    pub seconds: Option<f64>,
    /// The match file that holds the result, from the data folder.
    pub file: PathBuf,
}

/// Someone who played in a match.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Participant {
    /// Their seat.
    pub seat: Seat,
    /// Their name.
    pub name: String,
    /// What the backend vouched for.
    pub data: Value,
    /// Whether the server played the seat.
    pub computer: bool,
    /// Whether they gave up the seat, or lost it, before the end.
    pub left: bool,
}
