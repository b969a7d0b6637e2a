//! What a player does: held inputs, and requests that each take effect exactly once.

use std::sync::Arc;

use serde::Serialize;
use tickwire_proto::frame::Command;
use tickwire_proto::input::{InputSchema, PackedInput};
use tickwire_proto::message::{ClientMessage, Request};
use tickwire_sim::{Code, Input, Seat, Skill, Tick, Timestamp, pack_input};

use super::Client;
use crate::Start;

const MAX_UNANSWERED: usize = 256;
const MAX_REQUEST_BYTES: usize = 8 << 10;

/// Why a client cannot do what its game asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// The client is not in a room, or its match has not begun.
    #[error("no match has begun yet")]
    NotStarted,
    /// The client has ended; [`Client::closed`] says why.
    #[error("the client has closed")]
    Closed,
    /// The client does not hold that seat.
    #[error("this client does not hold that seat")]
    NoSeat,
    /// The server has not answered the earlier requests.
    #[error("{MAX_UNANSWERED} requests are still waiting for the server")]
    Busy,
    /// The value cannot be sent.
    #[error("{0}")]
    Invalid(String),
}

/// An input that waits for the first match's schema.
pub(super) type EarlyInput = Box<dyn FnOnce(&InputSchema) -> PackedInput + Send>;

/// A request that waits for the server's answer.
pub(super) struct Unanswered {
    pub number: u64,
    pub request: Request,
    /// For a turn-based command, when it was given.
    pub given_at: Option<Timestamp>,
}

impl Client {
    fn check_seat(&self, seat: Seat) -> Result<&Start, ClientError> {
        let start = self.start.as_ref().ok_or(ClientError::NotStarted)?;
        if self.seats().contains(&seat) { Ok(start) } else { Err(ClientError::NoSeat) }
    }

    fn hold(&mut self, seat: Seat, input: PackedInput) {
        self.held.insert(seat, input);
        self.play.iter_mut().for_each(|play| play.inputs.feed(seat, input));
    }

    /// Sets what a seat holds from now on, or from the start of a match that has not begun.
    pub fn set_input(&mut self, seat: Seat, input: &impl Input) -> Result<(), ClientError> {
        if self.start.is_none() && self.seats().contains(&seat) {
            let input = input.clone();
            self.held_early.insert(seat, Box::new(move |schema| pack_input(schema, &input)));
        } else {
            self.hold(seat, pack_input(self.check_seat(seat)?.schema.input(), input));
        }
        Ok(())
    }

    /// The same from a JSON object of the input's fields, which can be checked only once a match has begun.
    pub fn set_input_json(&mut self, seat: Seat, input: &serde_json::Value) -> Result<(), ClientError> {
        let packed = self.check_seat(seat)?.schema.input().pack_json(input);
        self.hold(seat, packed.map_err(|error| ClientError::Invalid(error.to_string()))?);
        Ok(())
    }

    /// Lets go of every seat's controls and queues a packet that says so, for a game that is about to
    /// be put in the background.
    pub fn release_inputs(&mut self, now: Timestamp) {
        self.held.clear();
        self.held_early.clear();
        let is_flowing = self.is_flowing();
        match &mut self.play {
            Some(play) if is_flowing => play.release(now, &mut self.outbox),
            Some(play) => play.inputs.release(),
            None => {}
        }
    }

    /// Gives a command for the tick that is open at `now`. Like every request it takes effect exactly
    /// once or is refused, and the returned number comes back in [`Accepted`](crate::Event::Accepted) or [`Refused`](crate::Event::Refused).
    pub fn command(
        &mut self,
        now: Timestamp,
        seat: Seat,
        command: &impl Serialize,
    ) -> Result<u64, ClientError> {
        let json = serde_json::to_string(command).map_err(|error| ClientError::Invalid(error.to_string()))?;
        self.advance(now);
        self.command_at(now, seat, self.open_tick().unwrap_or_default(), json.into())
    }

    /// Makes the synthetic player's move, if one is due and the server has answered the last.
    pub(super) fn autoplay_turn(&mut self, now: Timestamp) {
        let choice = self.autoplay.as_mut().and_then(|autoplay| autoplay.choose(now));
        if let Some((seat, choice)) = self.seat().zip(choice).filter(|_| self.unanswered.is_empty()) {
            // A move that is too long to send is skipped, and the next beat draws another.
            let _ = self.command_at(now, seat, Tick(0), serde_json::Value::from(choice).to_string().into());
        }
    }

    pub(super) fn command_at(
        &mut self,
        now: Timestamp,
        seat: Seat,
        tick: Tick,
        json: Arc<str>,
    ) -> Result<u64, ClientError> {
        let epoch = self.check_seat(seat)?.epoch;
        let seq = self.request(Request::Command { epoch, seat, tick, json: json.clone() })?;
        if let Some(waiting) = self.unanswered.back_mut().filter(|_| self.play.is_none()) {
            waiting.given_at = Some(now);
        }
        self.play.iter_mut().for_each(|play| {
            play.inputs.commands.push((tick, Command { seat: Some(seat), seq, json: json.clone() }))
        });
        Ok(seq)
    }

    /// Says a line to the room.
    pub fn chat(&mut self, text: &str) -> Result<u64, ClientError> {
        self.request(Request::Chat { seat: self.seat(), text: text.to_owned() })
    }

    /// Votes for another match after this one has ended.
    pub fn rematch(&mut self) -> Result<u64, ClientError> {
        self.request(Request::Rematch)
    }

    /// Asks for one more seat on this connection.
    pub fn add_seat(&mut self, name: &str, token: Option<&str>) -> Result<u64, ClientError> {
        self.request(Request::AddSeat { name: name.to_owned(), token: token.map(str::to_owned) })
    }

    /// Asks for computer players in the room's empty seats.
    pub fn add_computers(&mut self, skill: Skill) -> Result<u64, ClientError> {
        self.request(Request::AddComputers(skill.to_string()))
    }

    fn request(&mut self, request: Request) -> Result<u64, ClientError> {
        if self.closed.is_some() {
            return Err(ClientError::Closed);
        }
        if self.joined.is_none() {
            return Err(ClientError::NotStarted);
        }
        if self.unanswered.len() == MAX_UNANSWERED {
            return Err(ClientError::Busy);
        }
        let message =
            tickwire_proto::stream::framed(&ClientMessage::Request(self.last_request + 1, request.clone()));
        if message.len() > MAX_REQUEST_BYTES {
            return Err(ClientError::Invalid(format!(
                "a request of {} bytes is above the limit of {MAX_REQUEST_BYTES}",
                message.len()
            )));
        }
        self.last_request += 1;
        if self.join_rtt.is_some() {
            self.outbox.stream.extend(message);
        }
        self.unanswered.push_back(Unanswered { number: self.last_request, request, given_at: None });
        Ok(self.last_request)
    }

    /// Gives up the seats and ends the client.
    pub fn leave(&mut self) {
        self.close(Code::LEFT.because("the player left"));
    }
}
