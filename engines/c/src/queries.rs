//! What a program can ask about its room and its match.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use serde_json::{Value, json};
use tickwire_client_core::{Client, ClientError};
use tickwire_sim::{Kind, Schema};

use crate::handles::{TickwireRoom, with_room};
use crate::memory::{TextBuffer, required, text};
use crate::room::seat_number;
use crate::status::{Failure, TickwireStatus};

fn not_joined() -> Failure {
    TickwireStatus::NotReady.because("the room has not been joined yet")
}

fn schema(client: &Client) -> Result<&Schema, ClientError> {
    client.start().map(|start| &start.schema).ok_or(ClientError::NotStarted)
}

/// The client's seat with this index, from 0 in the order in which it got them, or else `TICKWIRE_NO_SEAT`.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_seat(
    room: TickwireRoom,
    index: u32,
    seat: Option<&mut MaybeUninit<i32>>,
) -> TickwireStatus {
    with_room(room, |room| {
        required(seat, "seat")?.write(seat_number(room.client().seats().get(index as usize).copied()));
        Ok(())
    })
}

fn find<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Result<u32, Failure> {
    let known: Vec<_> = known.collect();
    let index = known.iter().position(|known| *known == name).ok_or_else(|| {
        TickwireStatus::NotFound.because(format!("there is no {what} {name:?}; the {what}s are {known:?}"))
    })?;
    Ok(index as u32)
}

/// The number of a kind of entity in the current match.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_find_kind(
    room: TickwireRoom,
    name: *const c_char,
    kind: Option<&mut MaybeUninit<u32>>,
) -> TickwireStatus {
    with_room(room, |room| {
        // SAFETY: the header's rule for text.
        let name = unsafe { text(name, "name") }?;
        required(kind, "kind")?.write(find("kind", name, schema(room.client())?.kinds().map(Kind::name))?);
        Ok(())
    })
}

/// The number of one of that kind's fields.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_find_field(
    room: TickwireRoom,
    kind: u32,
    name: *const c_char,
    field: Option<&mut MaybeUninit<u32>>,
) -> TickwireStatus {
    with_room(room, |room| {
        // SAFETY: the header's rule for text.
        let name = unsafe { text(name, "name") }?;
        let Some(kind) = schema(room.client())?.kinds().nth(kind as usize) else {
            return Err(TickwireStatus::NotFound.because(format!("no kind has the number {kind}")));
        };
        let names = kind.fields().iter().map(|field| field.name());
        required(field, "field")?.write(find("field", name, names)?);
        Ok(())
    })
}

/// # Safety
/// As for [`TextBuffer::new`].
unsafe fn write_text(
    room: TickwireRoom,
    buffer: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
    read: fn(&Client) -> Result<String, Failure>,
) -> TickwireStatus {
    // SAFETY: as the caller promises.
    with_room(room, |room| unsafe { TextBuffer::new(buffer, capacity, length) }?.write(&read(room.client())?))
}

/// The room's code.
///
/// Like the functions that follow, it writes text and a zero into `buffer`. `length`, which may be null, gets
/// the text's length without the zero, also when the buffer is too short. With a capacity of 0, `buffer` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_room_code(
    room: TickwireRoom,
    buffer: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> TickwireStatus {
    let read = |client: &Client| client.room().map(str::to_owned).ok_or_else(not_joined);
    // SAFETY: the header's rule for pointers.
    unsafe { write_text(room, buffer, capacity, length, read) }
}

/// The secret with which a later run of the program takes these seats back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_resume_token(
    room: TickwireRoom,
    buffer: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> TickwireStatus {
    let read = |client: &Client| client.resume_token().map(str::to_owned).ok_or_else(not_joined);
    // SAFETY: the header's rule for pointers.
    unsafe { write_text(room, buffer, capacity, length, read) }
}

/// Who sits in the room now, as a JSON array of `{seat, name, connected, computer, wins, rematch}`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_roster_json(
    room: TickwireRoom,
    buffer: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> TickwireStatus {
    let read = |client: &Client| Ok(json!(Vec::from_iter(client.roster())).to_string());
    // SAFETY: the header's rule for pointers.
    unsafe { write_text(room, buffer, capacity, length, read) }
}

/// Who played the match that has ended, as a JSON array of `{seat, name, computer, you}`; `null` while one is on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_lineup_json(
    room: TickwireRoom,
    buffer: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> TickwireStatus {
    let read = |client: &Client| Ok(json!(client.lineup()).to_string());
    // SAFETY: the header's rule for pointers.
    unsafe { write_text(room, buffer, capacity, length, read) }
}

/// The current match, as JSON: `{number, sync, tick_rate, seats, options, kinds}`. `sync` is `null` in a
/// turn-based game. Each kind is `{name, fields}`, and each field `{name, type}`, in the order of their numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_match_json(
    room: TickwireRoom,
    buffer: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> TickwireStatus {
    // SAFETY: the header's rule for pointers.
    unsafe { write_text(room, buffer, capacity, length, describe_match) }
}

fn describe_match(client: &Client) -> Result<String, Failure> {
    let start = client.start().ok_or(ClientError::NotStarted)?;
    let described = json!({
        "number": start.match_number,
        "sync": start.sync,
        "tick_rate": start.schema.tick_rate(),
        "seats": start.schema.seats(),
        "options": serde_json::from_str::<Value>(&start.config).unwrap_or_default(),
        "kinds": Vec::from_iter(start.schema.kinds().map(describe_kind)),
    });
    Ok(described.to_string())
}

fn describe_kind(kind: &Kind) -> Value {
    let fields =
        kind.fields().iter().map(|field| json!({"name": field.name(), "type": field.field_type().name()}));
    json!({"name": kind.name(), "fields": Vec::from_iter(fields)})
}
