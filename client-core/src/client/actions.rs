//! What a player does: inputs, commands and other requests.

use std::sync::Arc;

use serde::Serialize;
use tickwire_proto::frame::Command;
use tickwire_proto::input::PackedInput;
use tickwire_proto::message::{Request, Start};
use tickwire_sim::{Code, Input, Seat, Skill, Tick, Timestamp, pack_input};

use super::{Client, ClientState};
use crate::error::ClientError;

/// What a player does.
impl Client {
    /// Sets what a seat holds from now on, or from the start of a match that has not begun.
    pub fn set_input(&mut self, seat: Seat, input: &impl Input) -> Result<(), ClientError> {
        if self.start().is_none() && self.seats().contains(&seat) {
            self.held.set_unpacked(seat, input.clone());
        } else {
            let packed = pack_input(self.start_for(seat)?.schema.input(), input);
            self.hold(seat, packed);
        }
        Ok(())
    }

    /// The same from a JSON object of the input's fields, which can be checked only once a match has begun.
    pub fn set_input_json(&mut self, seat: Seat, input: &serde_json::Value) -> Result<(), ClientError> {
        let schema = self.start_for(seat)?.schema.input();
        let packed = schema.pack_json(input).map_err(|error| ClientError::Invalid(error.to_string()))?;
        self.hold(seat, packed);
        Ok(())
    }

    /// Lets go of every seat's controls and queues a packet that says so, for a game that is about to
    /// be put in the background.
    pub fn release_inputs(&mut self, now: Timestamp) {
        self.held.clear();
        let is_flowing = self.is_flowing();
        if let Some(real_time) = self.current.real_time_mut() {
            real_time.release_inputs();
            if is_flowing {
                real_time.send_open_tick(now, &mut self.outbox);
            }
        }
    }

    /// Gives a command for the tick that is open at `now`. Like every request it takes effect exactly
    /// once or is refused, and the returned number comes back in [`Event::Accepted`](crate::Event::Accepted) or
    /// [`Event::Refused`](crate::Event::Refused).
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

    /// Says a line to the room.
    pub fn chat(&mut self, text: &str) -> Result<u64, ClientError> {
        self.request(Request::Chat { seat: self.seat(), text: text.to_owned() }, None)
    }

    /// Votes for another match after this one has ended.
    pub fn rematch(&mut self) -> Result<u64, ClientError> {
        self.request(Request::Rematch, None)
    }

    /// Asks for one more seat on this connection.
    pub fn add_seat(&mut self, name: &str, token: Option<&str>) -> Result<u64, ClientError> {
        self.request(Request::AddSeat { name: name.to_owned(), token: token.map(str::to_owned) }, None)
    }

    /// Asks for computer players in the room's empty seats.
    pub fn add_computers(&mut self, skill: Skill) -> Result<u64, ClientError> {
        self.request(Request::AddComputers(skill.to_string()), None)
    }

    /// Gives up the seats and ends the client.
    pub fn leave(&mut self) {
        self.close(Code::LEFT.because("the player left"));
    }

    /// In `inputs` sync, flips one bit of the confirmed world, to try what a desync does. Returns whether it did.
    #[cfg(feature = "test-hooks")]
    pub fn inject_fault(&mut self) -> bool {
        self.current.rollback_mut().is_some_and(|rollback| rollback.inject_fault())
    }

    /// The match's start, if `seat` may act in it.
    fn start_for(&self, seat: Seat) -> Result<&Start, ClientError> {
        let start = self.start().ok_or(ClientError::NotStarted)?;
        if self.seats().contains(&seat) { Ok(start) } else { Err(ClientError::NoSeat) }
    }

    fn hold(&mut self, seat: Seat, input: PackedInput) {
        self.held.set(seat, input);
        if let Some(real_time) = self.current.real_time_mut() {
            real_time.set_input(seat, input);
        }
    }

    pub(super) fn command_at(
        &mut self,
        now: Timestamp,
        seat: Seat,
        tick: Tick,
        json: Arc<str>,
    ) -> Result<u64, ClientError> {
        let epoch = self.start_for(seat)?.epoch;
        // In real time it is the held inputs whose latency is sampled.
        let timed_from = self.current.real_time().is_none().then_some(now);
        let seq = self.request(Request::Command { epoch, seat, tick, json: json.clone() }, timed_from)?;
        if let Some(real_time) = self.current.real_time_mut() {
            real_time.add_command(tick, Command { seat: Some(seat), seq, json });
        }
        Ok(seq)
    }

    fn request(&mut self, request: Request, timed_from: Option<Timestamp>) -> Result<u64, ClientError> {
        let outbox = match self.state {
            ClientState::Closed(_) => return Err(ClientError::Closed),
            _ if self.membership.joined().is_none() => return Err(ClientError::NotStarted),
            ClientState::InRoom(_) | ClientState::Silent(_) => Some(&mut self.outbox),
            ClientState::Disconnected | ClientState::Joining { .. } => None,
        };
        self.requests.submit(request, timed_from, outbox)
    }
}
