//! What a player does: held input, and requests that the room answers.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use serde_json::value::RawValue;
use serde_json::{Map, Value};
use tickwire_client_core::{Client, ClientError};
use tickwire_sim::{Field, FieldType, Seat};

use crate::handles::{TickwireRoom, with_room};
use crate::join::parse;
use crate::memory::{array, optional_text, text};
use crate::room::{Room, TICKWIRE_NO_SEAT};
use crate::status::{Failure, TickwireStatus};

/// One field of the game's input.
#[repr(C)]
pub struct TickwireControl {
    pub name: *const c_char,
    /// It is clamped to the field's range. A button is down unless this is 0.
    pub value: f64,
}

/// The seat that an argument means, once a match has begun.
fn playing_seat(client: &Client, seat: i32) -> Result<Seat, ClientError> {
    client.start().ok_or(ClientError::NotStarted)?;
    let seat = if seat == TICKWIRE_NO_SEAT { client.seat() } else { seat.try_into().ok().map(Seat) };
    seat.ok_or(ClientError::NoSeat)
}

/// The client names what does not fit its field, and a field that it does not know.
fn to_json(field: Option<&Field>, value: f64) -> Value {
    match field.map(Field::field_type) {
        Some(FieldType::Flag) if !value.is_nan() => Value::from(value != 0.0),
        Some(FieldType::Integer { .. }) if value.fract() == 0.0 => Value::from(value as i64),
        _ => Value::from(value),
    }
}

/// Sets what a seat holds from now on. A field that is left out is untouched by the player.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_set_input(
    room: TickwireRoom,
    seat: i32,
    controls: *const TickwireControl,
    count: usize,
) -> TickwireStatus {
    with_room(room, |room| {
        // SAFETY: the header's rule for pointers.
        let controls = unsafe { array(controls, count, "controls") }?;
        room.check_open()?;
        let client = room.client();
        let seat = playing_seat(client, seat)?;
        let fields = client.start().map_or(&[][..], |start| start.schema.input().fields());
        let mut input = Map::new();
        for control in controls {
            // SAFETY: the header's rule for text.
            let name = unsafe { text(control.name, "name") }?;
            let field = fields.iter().find(|field| field.name() == name);
            input.insert(name.to_owned(), to_json(field, control.value));
        }
        Ok(client.set_input_json(seat, &Value::Object(input))?)
    })
}

/// Lets go of every seat's controls at once, for a game that is about to be put in the background.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_release_inputs(room: TickwireRoom) -> TickwireStatus {
    with_room(room, |room| {
        let now = room.now;
        room.client().release_inputs(now);
        room.link.flush();
        Ok(())
    })
}

fn request(
    room: TickwireRoom,
    number: Option<&mut MaybeUninit<u64>>,
    ask: impl FnOnce(&mut Room) -> Result<u64, Failure>,
) -> TickwireStatus {
    with_room(room, |room| {
        room.check_open()?;
        let asked = ask(room)?;
        room.link.flush();
        if let Some(number) = number {
            number.write(asked);
        }
        Ok(())
    })
}

/// Gives one of the game's commands, as JSON.
///
/// Like each request, it takes effect exactly once or is refused. `number`, which may be null, gets the number
/// that comes back in `TICKWIRE_EVENT_KIND_ACCEPTED` or `TICKWIRE_EVENT_KIND_REFUSED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_command(
    room: TickwireRoom,
    seat: i32,
    json: *const c_char,
    number: Option<&mut MaybeUninit<u64>>,
) -> TickwireStatus {
    request(room, number, |room| {
        // SAFETY: the header's rule for text.
        let json = unsafe { text(json, "json") }?;
        let command: &RawValue = serde_json::from_str(json).map_err(|error| {
            TickwireStatus::BadArgument.because(format!("the command is not JSON: {error}"))
        })?;
        let now = room.now;
        let seat = playing_seat(room.client(), seat)?;
        Ok(room.client().command(now, seat, &command)?)
    })
}

/// A request to say a line to the room.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_chat(
    room: TickwireRoom,
    line: *const c_char,
    number: Option<&mut MaybeUninit<u64>>,
) -> TickwireStatus {
    // SAFETY: the header's rule for text.
    request(room, number, |room| Ok(room.client().chat(unsafe { text(line, "line") }?)?))
}

/// A request to play another match after this one has ended.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_rematch(
    room: TickwireRoom,
    number: Option<&mut MaybeUninit<u64>>,
) -> TickwireStatus {
    request(room, number, |room| Ok(room.client().rematch()?))
}

/// A request for computer players of a level, such as "hard", in the empty seats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_add_computers(
    room: TickwireRoom,
    level: *const c_char,
    number: Option<&mut MaybeUninit<u64>>,
) -> TickwireStatus {
    request(room, number, |room| {
        // SAFETY: the header's rule for text.
        let skill = parse(unsafe { text(level, "level") }?, "level")?;
        Ok(room.client().add_computers(skill)?)
    })
}

/// A request for one more seat, for a player on the same couch. `token` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_add_seat(
    room: TickwireRoom,
    name: *const c_char,
    token: *const c_char,
    number: Option<&mut MaybeUninit<u64>>,
) -> TickwireStatus {
    request(room, number, |room| {
        // SAFETY: the header's rule for text.
        let name = unsafe { text(name, "name") }?;
        // SAFETY: the same.
        let token = unsafe { optional_text(token, "token") }?;
        Ok(room.client().add_seat(name, token)?)
    })
}
