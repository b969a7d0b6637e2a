//! The messages on the reliable stream. Postcard has no schema evolution: a variant keeps its place
//! and its fields for good, and anything new is a new variant at the end.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::ids::{Epoch, Seat};
use crate::reason::{Code, Reason};
use crate::schema::Schema;
use crate::skill::Skill;
use crate::time::Tick;

/// The longest message that a client accepts, and the largest keyframe once unpacked.
pub const MAX_SERVER_MESSAGE: usize = 16 << 20;
/// The same for a keyframe. Its state may have that size, and LZ4 makes noise a little larger.
pub const MAX_KEYFRAME: usize = MAX_SERVER_MESSAGE + MAX_SERVER_MESSAGE / 128;

/// How a real-time match reaches a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SyncMode {
    /// The server sends the entities that changed.
    Snapshots,
    /// The server sends frames, and the client simulates them.
    Inputs,
}

impl FromStr for SyncMode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "snapshots" => Ok(Self::Snapshots),
            "inputs" => Ok(Self::Inputs),
            _ => Err("the sync modes are snapshots and inputs".to_owned()),
        }
    }
}

impl fmt::Display for SyncMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Snapshots => "snapshots",
            Self::Inputs => "inputs",
        })
    }
}

/// A request to enter a room.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Join {
    /// The game's name.
    pub game: String,
    /// The player's name.
    pub name: String,
    /// The room's code. Without one the player is matched with others.
    pub room: Option<String>,
    /// Watch instead of taking a seat.
    pub spectate: bool,
    /// For a new room: keep it out of the room list and of quick match.
    pub private: bool,
    /// For a new room: its sync mode, if not the game's default.
    pub sync: Option<SyncMode>,
    /// For a new room: a JSON object of the game's config keys. Empty means the defaults.
    pub options: String,
    /// The [`Skill`] of the computer players to play with, as text. Set it with [`Self::with_computers`].
    pub computer: Option<String>,
    /// A JWT from the studio's backend.
    pub token: Option<String>,
    /// Take back held seats instead of asking for one. Set it with [`Self::resuming`].
    pub resume: Option<Resume>,
    /// The rules version of the client's own copy of the game, if it has one. The client fills it in.
    pub rules_version: Option<u32>,
    /// A secret random number. A join that is sent again with the same one, because its answer never
    /// came, gets the same seat. The client fills it in.
    pub attempt: Option<u128>,
    /// How many servers have sent this join on to another. The client fills it in.
    pub redirects: u8,
}

impl Join {
    /// A request to be matched with others in `game`.
    pub fn new(game: &str, name: &str) -> Self {
        Self { game: game.to_owned(), name: name.to_owned(), ..Self::default() }
    }

    /// Asks for the room with this code, which is made if it does not exist.
    pub fn in_room(mut self, code: &str) -> Self {
        self.room = Some(code.to_owned());
        self
    }

    /// Fills the room's other empty seats with computer players. Without a room's code, the player gets a
    /// private room.
    pub fn with_computers(mut self, skill: Skill) -> Self {
        self.computer = Some(skill.to_string());
        self
    }

    /// Asks for the seats of an earlier run of the program, by that client's resume token.
    pub fn resuming(mut self, token: &str) -> Self {
        self.resume = Some(Resume { token: token.to_owned(), seen: None });
        self
    }
}

/// The proof that a client held seats, and how far it had read.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resume {
    /// The token from [`Joined`].
    pub token: String,
    /// The number of the last [`Notice`] received; `None` if the client has lost count.
    pub seen: Option<u64>,
}

impl fmt::Debug for Resume {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resume").field("seen", &self.seen).finish_non_exhaustive()
    }
}

/// Something that a client asks of its room exactly once, however often it reconnects.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Request {
    /// A one-off action in the game.
    Command {
        /// The epoch that `tick` belongs to.
        epoch: Epoch,
        /// Who acts.
        seat: Seat,
        /// When. A command that arrives later takes effect on the next tick.
        tick: Tick,
        /// The game's `Command`.
        json: Arc<str>,
    },
    /// A line for everyone in the room.
    Chat {
        /// Who speaks; `None` for a spectator.
        seat: Option<Seat>,
        /// The line.
        text: String,
    },
    /// A vote for another match after this one has ended.
    Rematch,
    /// One more seat on this connection, for a player on the same couch.
    AddSeat {
        /// The player's name.
        name: String,
        /// The player's JWT, where the server asks for one.
        token: Option<String>,
    },
    /// Computer players for the empty seats, of this [`Skill`] as text.
    AddComputers(String),
}

/// From client to server, after the [`greeting`](crate::stream::greeting).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ClientMessage {
    /// Enter a room.
    Join(Box<Join>),
    /// A request with its number. Numbers start at 1 and count up across reconnects.
    Request(u64, Request),
    /// In `inputs` sync: ask for a fresh state.
    NeedKeyframe {
        /// The epoch in which the client asks.
        epoch: Epoch,
        /// The last tick that the client has confirmed.
        confirmed: Tick,
        /// If the client's checksum differed at that tick, its own keyframe (empty if too large).
        mismatch: Option<Vec<u8>>,
    },
    /// In place of a join: ask for a game's public rooms.
    ListRooms {
        /// The game's name.
        game: String,
        /// A JWT, where joining needs one.
        token: Option<String>,
    },
    /// In a quiet room: ask for a sign of life.
    Ping,
    /// Before a join with rules: the fingerprint of the client's physics. Since version 2.
    Physics(u64),
    /// The answer to [`ServerMessage::RollCall`] with this number. Since version 2.
    Present(u32),
    /// Before a join with rules: the client wants predicted sets, if the game has them. Since version 2.
    Predicts,
}

/// The answer to a [`Join`]; sent again when the connection gains a seat.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Joined {
    /// The room's code.
    pub room: String,
    /// This connection's seats; none for a spectator.
    pub seats: Vec<Seat>,
    /// The token that takes these seats back.
    pub resume: String,
    /// The number of the last [`Request`] that the room has received from this client.
    pub requests: u64,
    /// The number of the last [`Notice`] that the client need not wait for.
    pub notices: u64,
}

impl fmt::Debug for Joined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Joined").field("room", &self.room).field("seats", &self.seats).finish_non_exhaustive()
    }
}

/// All that a client needs to follow a match. It opens an epoch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    /// The epoch of the datagrams that follow.
    pub epoch: Epoch,
    /// Counts the room's matches from 1.
    pub match_number: u32,
    /// The version of the rules that the server plays by. A client with another must not use its own.
    pub rules_version: u32,
    /// How this client is sent the match; `None` for a turn-based game, which sends views.
    pub sync: Option<SyncMode>,
    /// The game's whole config, as JSON.
    pub config: Arc<str>,
    /// The game's entities and input.
    pub schema: Schema,
    /// Ticks between the server's datagrams.
    pub send_interval: u16,
    /// The server steps on the ticks that are multiples of this, each time all that are due. An input
    /// is in time if it arrives before the first such tick that is not before its own.
    pub step_interval: u16,
    /// The server's tick when this was sent. In a turn-based game the last step may be long before it.
    pub tick: Tick,
}

/// What a client builds a match's level from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LevelInfo {
    /// The public seed. The match's own cannot be worked out from it.
    pub seed: u64,
    /// The hash of the server's level.
    pub hash: u64,
}

/// One seat of the roster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Player {
    /// The seat.
    pub seat: Seat,
    /// The player's name.
    pub name: Arc<str>,
    /// False while the seat is held for a player who has lost the connection.
    pub connected: bool,
    /// Whether the server plays this seat.
    pub computer: bool,
    /// Matches won in this room.
    pub wins: u32,
    /// Whether the player has asked for a rematch.
    pub rematch: bool,
}

impl Player {
    /// A person who has just taken a seat: connected, and with no wins.
    pub fn new(seat: Seat, name: Arc<str>) -> Self {
        Self { seat, name, connected: true, computer: false, wins: 0, rematch: false }
    }
}

/// How a match ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MatchResult {
    /// Who won; nobody in a draw or a solo game.
    pub winners: Vec<Seat>,
    /// Why, in the game's own `snake_case` word.
    pub reason: String,
}

/// The last holder of a seat in a match that has ended. The seat may be someone else's by now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Contestant {
    /// The seat.
    pub seat: Seat,
    /// The player's name.
    pub name: Arc<str>,
    /// Whether the server played the seat.
    pub computer: bool,
    /// Whether this very client played the seat.
    pub you: bool,
}

impl Contestant {
    /// A person who played on another client.
    pub fn new(seat: Seat, name: Arc<str>) -> Self {
        Self { seat, name, computer: false, you: false }
    }
}

/// Something that a room tells a client exactly once, however often it reconnects.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Notice {
    /// One of the game's events, as JSON.
    Event(Tick, Arc<str>),
    /// A line of chat.
    Chat {
        /// Who spoke; `None` for a spectator.
        seat: Option<Seat>,
        /// The speaker's name.
        name: Arc<str>,
        /// The line.
        text: String,
    },
    /// The request with this number took effect, or was refused.
    Answer(u64, Option<Reason>),
    /// The match is over.
    Ended(MatchResult),
}

/// One room of the public list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Listing {
    /// The room's code.
    pub room: Arc<str>,
    /// The people who hold a seat, and the computer players that they have asked for.
    pub players: u16,
    /// The room's seats.
    pub seats: u16,
    /// The clients that only watch.
    pub spectators: u32,
    /// Whether a newcomer would get a seat.
    pub open: bool,
    /// The game's whole config, as JSON.
    pub config: Arc<str>,
}

impl Listing {
    /// The listing of an empty room.
    pub fn new(room: Arc<str>, seats: u16, config: Arc<str>) -> Self {
        Self { room, players: 0, seats, spectators: 0, open: true, config }
    }

    /// The room as a JSON object, with its config as `options`.
    pub fn to_json(&self) -> serde_json::Value {
        let Self { room, players, seats, spectators, open, config } = self;
        let options = serde_json::from_str::<serde_json::Value>(config).unwrap_or_default();
        serde_json::json!({
            "room": room,
            "players": players,
            "seats": seats,
            "spectators": spectators,
            "open": open,
            "options": options,
        })
    }
}

/// How to reach one shard of a server. What it leaves out is as for the server that named it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Contact {
    /// For QUIC: a name or an IP address.
    pub host: Option<String>,
    /// For QUIC: the shard's UDP port.
    pub port: u16,
    /// For QUIC: the pin of its key, if no authority vouches for it.
    pub pin: Option<String>,
    /// For browsers: the server's URL.
    pub url: Option<String>,
    /// For browsers: the `shard` to ask that URL for.
    pub shard: u16,
}

impl Contact {
    /// The reason for a close that sends a client here. Its message is this contact as JSON.
    pub fn to_reason(&self) -> Reason {
        Code::MOVED.because(serde_json::to_string(self).unwrap_or_default())
    }

    /// Where a close sends its client, if anywhere.
    pub fn from_reason(reason: &Reason) -> Option<Self> {
        if reason.code != Code::MOVED {
            return None;
        }
        serde_json::from_str(&reason.message).ok()
    }
}

/// From server to client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ServerMessage {
    /// The client is in a room.
    Joined(Joined),
    /// A match begins, or the client enters one.
    Start(Start),
    /// Seats that changed; `None` is a seat given up. The first after [`Joined`] lists every player.
    Roster(Vec<(Seat, Option<Player>)>),
    /// A notice with its number in the room. Numbers grow, with gaps.
    Notice(u64, Notice),
    /// The server fell behind and moved its tick times later.
    ClockMoved,
    /// In `inputs` sync: the whole state.
    Keyframe(Vec<u8>),
    /// In `inputs` sync: a span up to this tick that is too large for a datagram.
    Frames(Tick, Vec<u8>),
    /// In a turn-based game: what a seat, or a spectator, may know now, as JSON.
    View(Option<Seat>, String),
    /// The client was away for longer than the room keeps notices; some are lost.
    NoticesMissed,
    /// The join has arrived, and its answer will take a moment.
    Wait,
    /// The answer to [`ClientMessage::ListRooms`].
    Rooms(Arc<[Listing]>),
    /// The answer to [`ClientMessage::Ping`].
    Pong,
    /// Other servers of the cluster, to dial if this one is lost.
    Fallbacks(Vec<Contact>),
    /// The match is over, and these played it. Since version 2.
    Lineup(Vec<Contestant>),
    /// A quick match has its players, and begins once each has answered. Since version 2.
    RollCall(u32),
    /// Just before a [`Start`] whose datagrams carry predicted sets. Since version 2.
    Level(LevelInfo),
}
