//! A client's events, as one struct for all of them.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use serde_json::{Value, json};
use tickwire_client_core::{Event, Listing, Status};
use tickwire_sim::Reason;

use crate::handles::{TickwireRoom, with_room};
use crate::memory::required;
use crate::room::{TICKWIRE_NO_SEAT, seat_number};
use crate::status::TickwireStatus;

/// What happened, and which fields of the event tell of it. Ignore a kind that you do not know.
#[repr(i32)]
#[derive(Clone, Copy)]
pub enum TickwireEventKind {
    /// The client is in its room: at first, after each reconnect, and when it gains a seat.
    Joined = 1,
    /// A match began, or the client entered one. Look kinds and fields up again.
    Started = 2,
    /// The roster changed.
    Roster = 3,
    /// One of the game's own: `text` is its JSON, with `tick` and `certainty`. `number` is the same for a
    /// prediction and its outcome.
    Game = 4,
    /// In a turn-based game, `text` is the JSON of all that `seat` may know now.
    View = 5,
    /// The player `label`, in `seat`, said `text`.
    Chat = 6,
    /// The request `number` took effect.
    Accepted = 7,
    /// The request `number`, or for 0 the join, was refused. `label` is a code, and `text` a sentence.
    Refused = 8,
    /// The client has learnt who played the match that has ended.
    Lineup = 9,
    /// The match is over. `label` is the game's word for why, and `text` a JSON array of the winning seats.
    Ended = 10,
    /// The client's state differed from the server's at `tick`. A fresh one is on its way.
    Desync = 11,
    /// The client was away for so long that some events and chat are lost.
    Missed = 12,
    /// The connection is lost, and the client is getting its seats back. `label` and `text` say why.
    Reconnecting = 13,
    /// `text` answers `tickwire_list_rooms`, as a JSON array of `{room, players, seats, spectators, open, options}`.
    Rooms = 14,
    /// The client has ended for good. `label` and `text` say why.
    Closed = 15,
}

/// How sure one of the game's events is. Play its sound at `PREDICTED` and at `HAPPENED`.
#[repr(i32)]
#[derive(Clone, Copy)]
pub enum TickwireCertainty {
    /// It happened, and was not predicted.
    Happened = 0,
    /// The client expects it. The same `number` follows, confirmed or cancelled.
    Predicted = 1,
    /// It was predicted, and happened.
    Confirmed = 2,
    /// It was predicted, and did not happen.
    Cancelled = 3,
}

/// Something that happened. Its kind says what the other fields mean; a text that it does not use is empty.
#[repr(C)]
pub struct TickwireEvent {
    pub kind: TickwireEventKind,
    pub certainty: TickwireCertainty,
    pub number: u64,
    pub tick: u64,
    pub label: *const c_char,
    pub text: *const c_char,
    pub seat: i32,
}

/// What the last event points to.
#[derive(Default)]
pub(crate) struct EventTexts {
    label: Vec<u8>,
    text: Vec<u8>,
}

fn keep(buffer: &mut Vec<u8>, text: &str) -> *const c_char {
    buffer.clear();
    buffer.extend(text.as_bytes());
    buffer.push(0);
    buffer.as_ptr().cast()
}

impl EventTexts {
    fn event(&mut self, kind: TickwireEventKind, label: &str, text: &str) -> TickwireEvent {
        TickwireEvent {
            kind,
            certainty: TickwireCertainty::Happened,
            number: 0,
            tick: 0,
            label: keep(&mut self.label, label),
            text: keep(&mut self.text, text),
            seat: TICKWIRE_NO_SEAT,
        }
    }

    fn bare(&mut self, kind: TickwireEventKind) -> TickwireEvent {
        self.event(kind, "", "")
    }

    fn with_reason(&mut self, kind: TickwireEventKind, reason: &Reason) -> TickwireEvent {
        self.event(kind, reason.code.as_str(), &reason.message)
    }

    /// `None` for an event that an engine has no use for.
    fn describe(&mut self, event: Event) -> Option<TickwireEvent> {
        use TickwireEventKind as Kind;
        Some(match event {
            Event::Joined => self.bare(Kind::Joined),
            Event::Started => self.bare(Kind::Started),
            Event::Roster => self.bare(Kind::Roster),
            Event::Game(event) => TickwireEvent {
                certainty: certainty(event.status),
                number: event.id,
                tick: event.tick.0,
                ..self.event(Kind::Game, "", &event.json)
            },
            Event::View(seat, json) => {
                TickwireEvent { seat: seat_number(seat), ..self.event(Kind::View, "", &json) }
            }
            Event::Chat { seat, name, text, .. } => {
                TickwireEvent { seat: seat_number(seat), ..self.event(Kind::Chat, &name, &text) }
            }
            Event::Accepted(number) => TickwireEvent { number, ..self.bare(Kind::Accepted) },
            Event::Refused(number, reason) => {
                TickwireEvent { number: number.unwrap_or(0), ..self.with_reason(Kind::Refused, &reason) }
            }
            Event::Lineup => self.bare(Kind::Lineup),
            Event::Ended(result) => {
                self.event(Kind::Ended, &result.reason, &json!(result.winners).to_string())
            }
            Event::Desync(tick) => TickwireEvent { tick: tick.0, ..self.bare(Kind::Desync) },
            Event::Missed => self.bare(Kind::Missed),
            Event::Reconnecting(reason) => self.with_reason(Kind::Reconnecting, &reason),
            Event::Rooms(rooms) => {
                self.event(Kind::Rooms, "", &Value::from_iter(rooms.iter().map(describe_room)).to_string())
            }
            Event::Closed(reason) => self.with_reason(Kind::Closed, &reason),
            _ => return None,
        })
    }
}

fn describe_room(listing: &Listing) -> Value {
    json!({
        "room": listing.room,
        "players": listing.players,
        "seats": listing.seats,
        "spectators": listing.spectators,
        "open": listing.open,
        "options": serde_json::from_str::<Value>(&listing.config).unwrap_or_default(),
    })
}

fn certainty(status: Status) -> TickwireCertainty {
    match status {
        Status::Confirmed { predicted: false } => TickwireCertainty::Happened,
        Status::Predicted => TickwireCertainty::Predicted,
        Status::Confirmed { predicted: true } => TickwireCertainty::Confirmed,
        Status::Cancelled => TickwireCertainty::Cancelled,
    }
}

/// Takes the next event, or returns `TICKWIRE_STATUS_NO_EVENT`.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_poll_event(
    room: TickwireRoom,
    event: Option<&mut MaybeUninit<TickwireEvent>>,
) -> TickwireStatus {
    with_room(room, |room| {
        let out = required(event, "event")?;
        while let Some(event) = room.client().poll_event() {
            if let Some(described) = room.event_texts.describe(event) {
                out.write(described);
                return Ok(());
            }
        }
        Err(TickwireStatus::NoEvent.because("no event is waiting"))
    })
}
