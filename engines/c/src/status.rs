//! How a call ends: a status for the program, and a message for people.

use std::cell::RefCell;
use std::ffi::{CString, c_char};

use tickwire_client_core::ClientError;
use tickwire_sim::{Panic, catch_panic};

/// How a call ended.
#[repr(i32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TickwireStatus {
    /// It worked.
    Ok = 0,
    /// No event is waiting.
    NoEvent = 1,
    /// A pointer that is needed is null.
    NullPointer = 2,
    /// The handle is 0, closed, or was never given out.
    BadHandle = 3,
    /// Text is not UTF-8.
    BadText = 4,
    /// A value is not acceptable.
    BadArgument = 5,
    /// The buffer is too short. Nothing was written to it, and the length that is needed was.
    ShortBuffer = 6,
    /// The room has not been joined yet, or has no such match.
    NotReady = 7,
    /// This client does not hold the seat.
    NoSeat = 8,
    /// Too many requests are waiting for the server.
    Busy = 9,
    /// The client has ended. Its last event says why.
    Closed = 10,
    /// There is no game, kind or field of that name.
    NotFound = 11,
    /// The system refused something, such as the server's address or a socket.
    System = 12,
    /// The game's rules, or Tickwire itself, panicked. Close the room.
    Panic = 13,
}

pub(crate) struct Failure {
    status: TickwireStatus,
    message: String,
}

impl TickwireStatus {
    pub(crate) fn because(self, message: impl ToString) -> Failure {
        Failure { status: self, message: message.to_string() }
    }
}

impl From<ClientError> for Failure {
    fn from(error: ClientError) -> Self {
        let status = match error {
            ClientError::NotStarted => TickwireStatus::NotReady,
            ClientError::Closed => TickwireStatus::Closed,
            ClientError::NoSeat => TickwireStatus::NoSeat,
            ClientError::Busy => TickwireStatus::Busy,
            _ => TickwireStatus::BadArgument,
        };
        status.because(error)
    }
}

impl From<Panic> for Failure {
    fn from(panic: Panic) -> Self {
        TickwireStatus::Panic.because(panic)
    }
}

thread_local!(static LAST_MESSAGE: RefCell<CString> = RefCell::default());

/// Runs the body of an exported function. No panic gets past it.
pub(crate) fn run(body: impl FnOnce() -> Result<(), Failure>) -> TickwireStatus {
    let failure = match catch_panic(body) {
        Ok(Ok(())) => return TickwireStatus::Ok,
        Ok(Err(failure)) => failure,
        Err(panic) => panic.into(),
    };
    let message = CString::new(failure.message.replace('\0', "\\0")).unwrap_or_default();
    // A thread that is ending, and closes a room from a destructor, has nowhere to keep it.
    let _ = LAST_MESSAGE.try_with(|last| last.replace(message));
    failure.status
}

/// Why this thread's last call that did not return `TICKWIRE_STATUS_OK` did not. It is never null, and lasts
/// until the thread's next such call.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_error_message() -> *const c_char {
    LAST_MESSAGE.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
