//! The calls that open a room.

use std::ffi::c_char;
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::str::FromStr;
use std::time::Duration;

use tickwire_client_core::quic::{ConnectError, Connection, Trust};
use tickwire_client_core::{Client, Join};
use tickwire_offline::{Offline, Settings};
use tickwire_sim::{Games, Skill};

use crate::handles::{self, TickwireRoom};
use crate::memory::{optional_text, required, text};
use crate::room::{Link, Room};
use crate::status::{Failure, TickwireStatus, run};

unsafe extern "Rust" {
    // SAFETY: only `export_games!` defines it, with this signature.
    safe fn tickwire_exported_games() -> Games;
}

/// Watch instead of taking a seat.
pub const TICKWIRE_JOIN_SPECTATE: u32 = 1;
/// Keep a new room out of the room list and of quick match.
pub const TICKWIRE_JOIN_PRIVATE: u32 = 2;

/// What to join. Set it to zeros, and fill in what you need: all but `game` and `name` may stay null or 0.
#[repr(C)]
pub struct TickwireJoin {
    /// The game's name.
    pub game: *const c_char,
    /// The player's name.
    pub name: *const c_char,
    /// The room's code. Without one the player is matched with others.
    pub room: *const c_char,
    /// For a new room: a JSON object of the game's options.
    pub options: *const c_char,
    /// For a new room: "snapshots" or "inputs".
    pub sync: *const c_char,
    /// Fills the other seats with computer players of this level, such as "easy".
    pub computer: *const c_char,
    /// A join token from your backend.
    pub token: *const c_char,
    /// Takes back the seats of an earlier run, by its resume token.
    pub resume: *const c_char,
    /// The key pin that the server printed. Without one the system's roots decide, and a loopback address is
    /// not verified.
    pub pin: *const c_char,
    /// Any of the `TICKWIRE_JOIN_` flags.
    pub flags: u32,
    /// Ends the client once it has been without its room for this long. With 0 it keeps dialling.
    pub reconnect_timeout_ms: u32,
}

pub(crate) fn parse<T: FromStr<Err: Display>>(text: &str, name: &str) -> Result<T, Failure> {
    text.parse().map_err(|why| TickwireStatus::BadArgument.because(format!("`{name}` is {text:?}: {why}")))
}

/// The safety of each method is that of [`text`], for each of the pointers.
impl TickwireJoin {
    unsafe fn client(&self) -> Result<Client, Failure> {
        if self.flags & !(TICKWIRE_JOIN_SPECTATE | TICKWIRE_JOIN_PRIVATE) != 0 {
            return Err(
                TickwireStatus::BadArgument.because(format!("`flags` has unknown bits: {}", self.flags))
            );
        }
        // SAFETY: as the caller promises.
        let optional = |pointer, name| unsafe { optional_text(pointer, name) };
        let game = required(optional(self.game, "game")?, "game")?;
        let mut join = Join::new(game, required(optional(self.name, "name")?, "name")?);
        join.room = optional(self.room, "room")?.map(str::to_owned);
        join.options = optional(self.options, "options")?.unwrap_or_default().to_owned();
        join.token = optional(self.token, "token")?.map(str::to_owned);
        join.spectate = self.flags & TICKWIRE_JOIN_SPECTATE != 0;
        join.private = self.flags & TICKWIRE_JOIN_PRIVATE != 0;
        if let Some(sync) = optional(self.sync, "sync")? {
            join.sync = Some(parse(sync, "sync")?);
        }
        if let Some(level) = optional(self.computer, "computer")? {
            join = join.with_computers(parse::<Skill>(level, "computer")?);
        }
        if let Some(token) = optional(self.resume, "resume")? {
            join = join.resuming(token);
        }
        let client = Client::new(join);
        Ok(match tickwire_exported_games().get(game) {
            Ok(rules) => client.with_game_type(rules),
            Err(_) => client,
        })
    }

    unsafe fn connect(&self, server: *const c_char, client: Client) -> Result<Room, Failure> {
        // SAFETY: as the caller promises.
        let server = unsafe { text(server, "server") }?;
        // SAFETY: the same.
        let trust = match unsafe { optional_text(self.pin, "pin") }? {
            Some(pin) => Trust::Pin(parse(pin, "pin")?),
            None => Trust::System,
        };
        let mut connection = Connection::open(server, trust, client).map_err(|error| match &error {
            ConnectError::Address(_, cause) if cause.kind() == std::io::ErrorKind::InvalidInput => {
                TickwireStatus::BadArgument.because(error)
            }
            _ => TickwireStatus::System.because(error),
        })?;
        if self.reconnect_timeout_ms > 0 {
            connection.set_reconnect_timeout(Some(Duration::from_millis(self.reconnect_timeout_ms.into())));
        }
        Ok(Room::new(Link::Online(Box::new(connection))))
    }
}

/// Writes the handle of the room that `open` gives, or else 0.
fn hand_out(
    handle: Option<&mut MaybeUninit<TickwireRoom>>,
    open: impl FnOnce() -> Result<Room, Failure>,
) -> TickwireStatus {
    run(|| {
        let handle = required(handle, "room")?.write(0);
        *handle = handles::add(open()?);
        Ok(())
    })
}

/// Starts to join a room on the server at "HOST:PORT". How that ends comes as events. It blocks only to look
/// the name up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_join(
    server: *const c_char,
    join: Option<&TickwireJoin>,
    room: Option<&mut MaybeUninit<TickwireRoom>>,
) -> TickwireStatus {
    hand_out(room, || {
        let join = required(join, "join")?;
        // SAFETY: the header's rules for text and pointers.
        unsafe { join.connect(server, join.client()?) }
    })
}

/// Asks for the public rooms of `join->game`, which come as `TICKWIRE_EVENT_KIND_ROOMS`. The client then ends.
/// Of the rest of `join`, only `token` and `pin` count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_list_rooms(
    server: *const c_char,
    join: Option<&TickwireJoin>,
    room: Option<&mut MaybeUninit<TickwireRoom>>,
) -> TickwireStatus {
    hand_out(room, || {
        let join = required(join, "join")?;
        // SAFETY: the header's rules for text and pointers.
        unsafe {
            let client = Client::listing(text(join.game, "game")?, optional_text(join.token, "token")?);
            join.connect(server, client)
        }
    })
}

/// Opens a room in this process, with no server. The library must have the game's rules. To pause, stop
/// updating it. Computer players of turn-based games think on threads of their own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_play_offline(
    join: Option<&TickwireJoin>,
    room: Option<&mut MaybeUninit<TickwireRoom>>,
) -> TickwireStatus {
    hand_out(room, || {
        let join = required(join, "join")?;
        // SAFETY: the header's rules for text and pointers.
        let client = unsafe { join.client() }?;
        // SAFETY: the same.
        let name = unsafe { text(join.game, "game") }?;
        let game = tickwire_exported_games().get(name).map_err(|_| {
            let why =
                format!("this library does not have the rules of {name:?}; build one with `export_games!`");
            TickwireStatus::NotFound.because(why)
        })?;
        let offline = Offline::open(Games::new().with_type(game), Settings::default(), client);
        let offline = offline.map_err(|error| TickwireStatus::System.because(error))?;
        Ok(Room::new(Link::Offline(Box::new(offline))))
    })
}
