//! Numbered requests, which each take effect exactly once.
//!
//! A request is kept until its answer comes. On each new connection the server names the last number that it
//! has received, and the client sends the later ones again.

use std::collections::VecDeque;

use tickwire_proto::message::{ClientMessage, Request};
use tickwire_proto::stream::{Outbox, framed};
use tickwire_sim::{Reason, Timestamp};

use crate::error::{ClientError, MAX_UNANSWERED};
use crate::event_queue::EventQueue;
use crate::events::Event;
use crate::stats::Sample;

const MAX_REQUEST_BYTES: usize = 8 << 10;
/// A number from the server is capped at this, so that counting on from it cannot overflow.
const MAX_RESUMED_NUMBER: u64 = u64::MAX / 2;

struct PendingRequest {
    number: u64,
    request: Request,
    /// When it was made, if its latency is to be sampled.
    timed_from: Option<Timestamp>,
}

#[derive(Default)]
pub(super) struct PendingRequests {
    /// By number.
    pending: VecDeque<PendingRequest>,
    last_number: u64,
}

impl PendingRequests {
    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    /// Numbers a request and returns the number. Without an `outbox` it waits for [`Self::resume`].
    pub fn submit(
        &mut self,
        request: Request,
        timed_from: Option<Timestamp>,
        outbox: Option<&mut Outbox>,
    ) -> Result<u64, ClientError> {
        if self.pending.len() == MAX_UNANSWERED {
            return Err(ClientError::Busy);
        }
        let number = self.last_number + 1;
        let message = framed(&ClientMessage::Request(number, request.clone()));
        if message.len() > MAX_REQUEST_BYTES {
            return Err(ClientError::Invalid(format!(
                "a request of {} bytes is above the limit of {MAX_REQUEST_BYTES}",
                message.len()
            )));
        }
        if let Some(outbox) = outbox {
            outbox.stream.extend(message);
        }
        self.last_number = number;
        self.pending.push_back(PendingRequest { number, request, timed_from });
        Ok(number)
    }

    /// A connection has entered the room, which has the requests up to `received`. Sends the rest.
    pub fn resume(&mut self, received: u64, outbox: &mut Outbox) {
        // A new process that takes the seats back goes on from the old one's numbers.
        self.last_number = self.last_number.max(received.min(MAX_RESUMED_NUMBER));
        for pending in &self.pending {
            if pending.number > received {
                outbox.send(&ClientMessage::Request(pending.number, pending.request.clone()));
            }
        }
    }

    pub fn is_command(&self, number: u64) -> bool {
        self.pending
            .iter()
            .any(|pending| pending.number == number && matches!(pending.request, Request::Command { .. }))
    }

    /// Tells the game the server's answer. Returns false if no such request was waiting.
    pub fn answer(
        &mut self,
        now: Timestamp,
        number: u64,
        refusal: Option<Reason>,
        events: &mut EventQueue,
    ) -> bool {
        let index = self.pending.iter().position(|pending| pending.number == number);
        let Some(answered) = index.and_then(|index| self.pending.remove(index)) else { return false };
        if let Some(made_at) = answered.timed_from {
            events.push_sample(Sample::InputLatency(now - made_at));
        }
        events.push(match refusal {
            Some(reason) => Event::Refused(Some(number), reason),
            None => Event::Accepted(number),
        });
        true
    }

    /// Refuses the requests up to the number `last`, whose answers will never come.
    pub fn refuse_through(&mut self, last: u64, reason: &Reason, events: &mut EventQueue) {
        while let Some(pending) = self.pending.pop_front_if(|pending| pending.number <= last) {
            events.push(Event::Refused(Some(pending.number), reason.clone()));
        }
    }

    /// Refuses every request, and counts from 1 again for another room.
    pub fn restart(&mut self, reason: &Reason, events: &mut EventQueue) {
        self.refuse_through(self.last_number, reason, events);
        self.last_number = 0;
    }
}
