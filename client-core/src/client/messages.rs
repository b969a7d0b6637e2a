//! The messages on the stream.

use std::time::Duration;

use tickwire_proto::ProtocolError;
use tickwire_proto::message::{ClientMessage, Joined, MAX_KEYFRAME, Notice, ServerMessage, Start};
use tickwire_sim::{Code, Schema, Seat, Timestamp};

use super::Client;
use super::state::Keepalive;
use crate::events::Event;
use crate::log;

impl Client {
    pub(super) fn read_inbox(&mut self, now: Timestamp) -> Result<(), ProtocolError> {
        while !self.is_closed()
            && let Some(message) = self.inbox.pop(MAX_KEYFRAME)?
        {
            self.handle_message(now, message)?;
        }
        Ok(())
    }

    fn handle_message(&mut self, now: Timestamp, message: ServerMessage) -> Result<(), ProtocolError> {
        match message {
            ServerMessage::Wait => self.state.note_wait(now),
            ServerMessage::Joined(joined) => self.handle_joined(now, joined)?,
            ServerMessage::Fallbacks(contacts) => self.membership.set_fallbacks(contacts),
            ServerMessage::RollCall(number) => self.outbox.send(&ClientMessage::Present(number)),
            ServerMessage::Level(info) => self.current.handle_level(info),
            ServerMessage::Start(start) => self.handle_start(now, start)?,
            ServerMessage::Roster(changes) => {
                self.roster.apply(changes);
                self.events.push(Event::Roster);
            }
            ServerMessage::Notice(number, notice) => {
                self.membership.note_notice(number);
                self.handle_notice(now, notice);
            }
            ServerMessage::NoticesMissed => self.handle_notices_missed(),
            ServerMessage::View(seat, json) => self.handle_view(now, seat, json),
            ServerMessage::Keyframe(keyframe) => {
                self.current.expect_rollback()?.load_keyframe(&keyframe, &mut self.events)?;
            }
            ServerMessage::Frames(through, bits) => {
                self.current.expect_rollback()?.handle_stream_frames(through, &bits)?;
            }
            ServerMessage::ClockMoved => {
                if let Some(real_time) = self.current.real_time_mut() {
                    log::debug!("the server has moved its clock, so the client synchronises anew");
                    real_time.restart_clock();
                }
            }
            ServerMessage::Lineup(lineup) => self.current.handle_lineup(lineup, &mut self.events),
            ServerMessage::Pong => {
                if let Some(keepalive) = self.state.keepalive_mut() {
                    keepalive.note_pong(now);
                }
            }
            ServerMessage::Rooms(rooms) => {
                self.events.push(Event::Rooms(rooms));
                self.leave();
            }
        }
        Ok(())
    }

    /// `Joined` answers the join, and comes again whenever the connection gains a seat.
    fn handle_joined(&mut self, now: Timestamp, joined: Joined) -> Result<(), ProtocolError> {
        let seats = joined.seats.len();
        if seats > Schema::MAX_SEATS.into() {
            return Err(ProtocolError::new(format!(
                "the server gave {seats} seats, more than a room can have"
            )));
        }
        if self.state.enter_room(now) {
            let is_reconnect = self.membership.joined().is_some();
            log::debug!(seats, is_reconnect, "the client is in its room");
            self.events.stats.reconnects += u64::from(is_reconnect);
            self.roster.clear();
            self.requests.resume(joined.requests, &mut self.outbox);
            self.membership.prepare_resume(&joined);
        }
        self.membership.set_joined(joined);
        self.seat_players();
        self.events.push(Event::Joined);
        Ok(())
    }

    fn handle_start(&mut self, now: Timestamp, start: Start) -> Result<(), ProtocolError> {
        let rules = self.game.as_mut().map_or(Ok(None), |game| game.rules_for(&start));
        let rules = match rules.and_then(|rules| self.current.build_level(rules).map(|()| rules)) {
            Ok(rules) => rules,
            Err(mismatch) => {
                self.events.push(Event::Refused(None, mismatch.clone()));
                self.close(mismatch);
                return Ok(());
            }
        };
        log::debug!(
            number = start.match_number,
            tick = start.tick.0,
            sync = ?start.sync,
            has_rules = rules.is_some(),
            "the client enters a match"
        );
        self.held.pack(start.schema.input());
        let rtt = self.state.keepalive().map_or(Duration::ZERO, Keepalive::join_rtt);
        self.current.begin(now, start, rules, &self.tuning, rtt, &mut self.events)?;
        if let Some(autoplay) = &mut self.autoplay {
            autoplay.forget_moves();
        }
        self.seat_players();
        self.events.push(Event::Started);
        Ok(())
    }

    /// Tells a real-time match the client's seats, and what each holds.
    fn seat_players(&mut self) {
        if let Some(real_time) = self.current.real_time_mut() {
            real_time.set_seats(self.membership.seats(), |seat| self.held.get(seat));
        }
    }

    fn handle_view(&mut self, now: Timestamp, seat: Option<Seat>, json: String) {
        let is_first_seat = seat.is_some() && seat == self.seat();
        if is_first_seat && let Some(autoplay) = &mut self.autoplay {
            autoplay.see(now, &json);
        }
        self.events.stats.updates += 1;
        self.events.push(Event::View(seat, json));
    }

    fn handle_notice(&mut self, now: Timestamp, notice: Notice) {
        match notice {
            Notice::Event(tick, json) => self.current.handle_event(tick, json, &mut self.events),
            Notice::Chat { seat, name, text } => self.events.push(Event::Chat { seat, name, text }),
            Notice::Answer(number, refusal) => {
                let is_refused = refusal.is_some();
                if !is_refused && self.requests.is_command(number) {
                    self.current.note_move();
                }
                let was_pending = self.requests.answer(now, number, refusal, &mut self.events);
                if was_pending
                    && is_refused
                    && let Some(real_time) = self.current.real_time_mut()
                {
                    real_time.remove_command(number);
                }
            }
            Notice::Ended(result) => {
                let is_news = self.current.handle_result(result, &mut self.events);
                if is_news && self.autoplay.is_some() {
                    // This fails only with every request unanswered, when the connection is as good as lost.
                    let _ = self.rematch();
                }
            }
        }
    }

    /// The answers to the requests that the room had received were among the notices that are lost.
    fn handle_notices_missed(&mut self) {
        log::debug!("the client was away for longer than its room keeps notices");
        self.events.push(Event::Missed);
        let received = self.membership.joined().map_or(0, |joined| joined.requests);
        let reason = Code::ANSWER_LOST.because("the server got the request, which may have taken effect");
        self.requests.refuse_through(received, &reason, &mut self.events);
    }
}
