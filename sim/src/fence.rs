//! The fence around a game's code, which keeps its panic from ending the process.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs a game's code. A panic becomes its message, and may have left whatever `run` changes half
/// done: drop that state.
pub fn fenced<T>(run: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(run)).map_err(|payload| {
        let text =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        format!("the game panicked: {}", text.unwrap_or("with no message"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_of_any_payload_becomes_a_message() {
        let seat = 3;
        assert_eq!(fenced(|| seat), Ok(3));
        assert_eq!(fenced::<()>(|| panic!("no board")).unwrap_err(), "the game panicked: no board");
        assert_eq!(fenced::<()>(|| panic!("no seat {seat}")).unwrap_err(), "the game panicked: no seat 3");
        let nameless = fenced::<()>(|| std::panic::panic_any(seat));
        assert_eq!(nameless.unwrap_err(), "the game panicked: with no message");
    }
}
