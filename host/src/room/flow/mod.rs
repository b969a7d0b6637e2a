//! What happens in a room, one event to a function.
//!
//! Calls run one way. From the top down, the modules are: `inspect`; `requests`, `backend`, `inputs` and `advance`, which
//! take what comes from outside; `presence`; `start` and `result`; `roll_call`; `seating` and `replicate`; and
//! `answers` and `pause`. `save` and `resume` stand beside them.

mod advance;
mod answers;
mod backend;
mod inputs;
mod inspect;
mod pause;
mod presence;
mod replicate;
mod requests;
mod result;
mod resume;
mod roll_call;
mod save;
mod seating;
mod start;

pub(crate) use self::advance::{advance, handle_search_result, next_wake};
pub(crate) use self::backend::{kick, reserve, schedule_backend_command};
pub(crate) use self::inputs::{handle_datagram, handle_keyframe_request};
pub(crate) use self::inspect::{inspect, play_back};
pub(crate) use self::presence::{Returning, admit, disconnect, handle_present, readmit};
pub(crate) use self::requests::{SeatRequest, handle_request, handle_seat_verdict, refuse_over_rate};
pub(crate) use self::result::end;
pub(crate) use self::resume::resume;
pub(crate) use self::roll_call::{dissolve, note_heard};
pub(crate) use self::save::save;
