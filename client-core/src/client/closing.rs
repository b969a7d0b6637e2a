//! Losing the room, and closing.

use tickwire_proto::ProtocolError;
use tickwire_sim::{Code, Panic, Reason};

use super::{Client, ClientState};
use crate::events::Event;
use crate::log;

impl Client {
    pub(super) fn announce_reconnecting(&mut self, reason: Reason) {
        self.current.set_skips_missed_events(false);
        self.events.push(Event::Reconnecting(reason));
    }

    /// Whether a quick match has let the client go before it began. The `requeued` that says so may have been lost.
    pub(super) fn has_lost_place_in_queue(&self, code: &Code) -> bool {
        let was_waiting = self.membership.is_in_quick_match() && self.current.has_yet_to_play();
        *code == Code::REQUEUED || (*code == Code::RESUME_FAILED && was_waiting)
    }

    /// Forgets the room, so that the next connection asks to be matched anew.
    pub(super) fn requeue(&mut self, reason: &Reason) {
        self.membership.requeue();
        self.current.abandon();
        self.roster.clear();
        self.requests.restart(reason, &mut self.events);
    }

    pub(super) fn close_on_failure(&mut self, outcome: Result<Result<(), ProtocolError>, Panic>) {
        match outcome {
            Ok(Ok(())) => {}
            Ok(Err(malformed)) => {
                self.events.stats.decode_errors += 1;
                self.close(malformed.into());
            }
            Err(panic) => self.close_after_panic(&panic),
        }
    }

    pub(super) fn close_after_panic(&mut self, panic: &Panic) {
        self.current.discard_after_panic();
        let why = if panic.is_game_fault() {
            "the game panicked on this client"
        } else {
            "an internal error of Tickwire has ended this client"
        };
        self.close(Code::GAME_FAULT.because(why));
    }

    pub(super) fn close(&mut self, reason: Reason) {
        if self.is_closed() {
            return;
        }
        log::debug!(code = %reason.code, "the client has closed");
        self.events.push(Event::Closed(reason.clone()));
        self.outbox.close = Some(reason.clone());
        self.state = ClientState::Closed(reason);
    }
}
