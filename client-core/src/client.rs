//! One client's side of a room: its seats, its requests and the messages on its stream.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use tickwire_proto::frame::{Command, Span};
use tickwire_proto::input::PackedInput;
use tickwire_proto::message::{ClientMessage, Joined, MAX_SERVER_MESSAGE, Notice, Request, ServerMessage};
use tickwire_proto::stream::{Inbox, Outbox, greeting};
use tickwire_proto::{BitReader, ProtocolError, Schema};
use tickwire_sim::{
    Code, Entities, Game, GameType, Input, Pilot, Reason, Rules, Seat, Seed, Tick, Timestamp, World,
    pack_input,
};

use crate::events::Events;
use crate::play::{Play, Tuning};
use crate::{Event, Join, Player, Resume, Sample, Scene, Start, Stats};

const MAX_UNANSWERED: usize = 256;
const MAX_REQUEST_BYTES: usize = 8 << 10;

/// Why a client cannot do what its game asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// The client is not in a room, or its match has not begun.
    #[error("no match has begun yet")]
    NotStarted,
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

/// One client's side of a room. Does no I/O and reads no clock.
///
/// A transport calls the `handle_*` methods and empties [`Self::outbox`]. On each frame a game sets
/// its input, calls [`Self::advance`], polls the events and draws [`Self::scene`].
pub struct Client {
    join: Join,
    game: Option<GameType>,
    tuning: Tuning,
    pilot: Option<Pilot>,
    inbox: Inbox,
    outbox: Outbox,
    events: Events,
    /// When this connection asked to join; `None` while there is no connection.
    asked_at: Option<Timestamp>,
    /// How long the answer took; `None` until this connection is in the room.
    join_rtt: Option<Duration>,
    joined: Option<Joined>,
    roster: BTreeMap<Seat, Player>,
    start: Option<Start>,
    rules: Option<Rules>,
    play: Option<Play>,
    /// Whether `play` began on this connection. An earlier one is still drawn, but must not speak.
    play_is_current: bool,
    held: BTreeMap<Seat, PackedInput>,
    unanswered: VecDeque<(u64, Request)>,
    last_request: u64,
    closed: Option<Reason>,
}

impl Client {
    /// A client that can follow any game by its schema, without prediction.
    pub fn new(join: Join) -> Self {
        Self {
            join,
            game: None,
            tuning: Tuning { draws: true, input_rate: 30, input_delay: 0 },
            pilot: None,
            inbox: Inbox::default(),
            outbox: Outbox::default(),
            events: Events::default(),
            asked_at: None,
            join_rtt: None,
            joined: None,
            roster: BTreeMap::new(),
            start: None,
            rules: None,
            play: None,
            play_is_current: false,
            held: BTreeMap::new(),
            unanswered: VecDeque::new(),
            last_request: 0,
            closed: None,
        }
    }

    /// Gives the client the game's rules, for prediction and rollback.
    pub fn with_game<G: Game>(self) -> Self {
        self.with_game_type(GameType::of::<G>())
    }

    /// The same for a game whose type is not at hand.
    pub fn with_game_type(mut self, game: GameType) -> Self {
        (self.game, self.join.rules_version) = (Some(game), Some(game.rules_version()));
        self
    }

    /// Skips prediction and interpolation, for a client that nobody watches: it keeps only [`Self::newest`].
    pub fn headless(mut self) -> Self {
        self.tuning.draws = false;
        self
    }

    /// Sets the input packets per second: 30 by default, and at least 10.
    pub fn input_rate(mut self, per_second: u16) -> Self {
        self.tuning.input_rate = per_second.max(10);
        self
    }

    /// In `inputs` sync, shows the player's actions this many ticks late, and so rolls back that many fewer.
    pub fn input_delay(mut self, ticks: u16) -> Self {
        self.tuning.input_delay = ticks;
        self
    }

    /// Lets the game's synthetic player play the first seat and accept rematches. It needs the game's rules.
    pub fn autoplay(mut self, seed: Seed) -> Self {
        self.pilot = Some(Pilot::new(seed));
        self
    }

    /// Lets a transport send the join again on a new connection; see [`Join::attempt`].
    pub fn set_attempt(&mut self, secret: u128) {
        self.join.attempt = Some(secret);
    }

    /// A connection is open: the first, or one that replaces a lost one.
    pub fn handle_connected(&mut self, now: Timestamp) {
        (self.inbox, self.outbox, self.asked_at, self.join_rtt) =
            (Inbox::default(), Outbox::default(), Some(now), None);
        self.play_is_current = false;
        self.outbox.stream.extend(greeting());
        self.outbox.send(&ClientMessage::Join(Box::new(self.join.clone())));
    }

    /// The connection is over. Returns whether a new one could take the seats back; `may_retry` is
    /// false once the transport has given up.
    pub fn handle_disconnected(&mut self, reason: Reason, may_retry: bool) -> bool {
        let (was_connected, was_in_room) = (self.asked_at.take().is_some(), self.join_rtt.take().is_some());
        let unanswered = [Code::TIMEOUT, Code::UNREACHABLE].contains(&reason.code);
        let passing = match self.joined {
            Some(_) => unanswered || reason.code == Code::SERVER_FULL,
            None => unanswered && self.join.attempt.is_some(),
        };
        if self.closed.is_some() {
            return false;
        }
        if may_retry && passing {
            if was_in_room {
                self.events.push(Event::Reconnecting(reason));
            }
            return true;
        }
        if was_connected && !was_in_room && !unanswered {
            self.events.push(Event::Refused(None, reason.clone()));
        }
        self.close(reason);
        false
    }

    fn close(&mut self, reason: Reason) {
        if self.closed.is_none() {
            self.events.push(Event::Closed(reason.clone()));
            self.outbox.close = Some(reason.clone());
            self.closed = Some(reason);
        }
    }

    fn fail(&mut self, error: ProtocolError) {
        self.events.stats.decode_errors += 1;
        self.close(error.into());
    }

    /// Takes an unreliable packet. A malformed one closes the client.
    pub fn handle_datagram(&mut self, now: Timestamp, bytes: &[u8]) {
        if let Some(play) = self.play.as_mut().filter(|_| self.closed.is_none() && self.play_is_current)
            && let Err(error) = play.handle_datagram(now, bytes, &mut self.events)
        {
            self.fail(error);
        }
    }

    /// Takes the next bytes of the stream. A malformed message closes the client.
    pub fn handle_stream(&mut self, now: Timestamp, bytes: &[u8]) {
        if self.closed.is_none() {
            self.inbox.push(bytes);
        }
        while self.closed.is_none() {
            match self
                .inbox
                .pop(MAX_SERVER_MESSAGE)
                .and_then(|message| message.map(|message| self.handle(now, message)).transpose())
            {
                Ok(Some(())) => {}
                Ok(None) => break,
                Err(error) => self.fail(error),
            }
        }
    }

    fn handle(&mut self, now: Timestamp, message: ServerMessage) -> Result<(), ProtocolError> {
        let misplaced = || ProtocolError::new("the server sent frames or a keyframe outside inputs sync");
        match message {
            ServerMessage::Joined(joined) => self.enter(now, joined),
            ServerMessage::Start(start) => return self.begin(now, start),
            ServerMessage::Roster(changes) => {
                for (seat, player) in changes.into_iter().filter(|(seat, _)| seat.0 < Schema::MAX_SEATS) {
                    self.roster.remove(&seat);
                    self.roster.extend(player.map(|player| (seat, player)));
                }
                self.events.push(Event::Roster);
            }
            ServerMessage::Notice(number, notice) => self.take_notice(number, notice),
            ServerMessage::ClockMoved => self.play.iter_mut().for_each(|play| play.clock.restart()),
            ServerMessage::Keyframe(keyframe) => {
                self.play
                    .as_mut()
                    .and_then(Play::rollback_mut)
                    .ok_or_else(misplaced)?
                    .load(&keyframe, &mut self.events)?;
            }
            ServerMessage::Frames(through, bits) => {
                let (rollback, start) = self
                    .play
                    .as_mut()
                    .and_then(Play::rollback_mut)
                    .zip(self.start.as_ref())
                    .ok_or_else(misplaced)?;
                rollback.receive(Span::read(
                    through.min(Tick::MAX),
                    &start.schema,
                    &mut BitReader::new(&bits),
                )?);
            }
            ServerMessage::View(seat, json) => self.events.push(Event::View(seat, json)),
            ServerMessage::NoticesMissed => {
                self.events.push(Event::Missed);
                let received = self.joined.as_ref().map_or(0, |joined| joined.requests);
                while let Some((number, _)) = self.unanswered.pop_front_if(|(number, _)| *number <= received)
                {
                    let reason = Code::TIMEOUT.because("the server got the request, but its answer is lost");
                    self.events.push(Event::Refused(Some(number), reason));
                }
            }
        }
        Ok(())
    }

    fn enter(&mut self, now: Timestamp, joined: Joined) {
        if self.join_rtt.is_none() {
            self.join_rtt = Some(now - self.asked_at.unwrap_or(now));
            self.events.stats.reconnects += u64::from(self.joined.is_some());
            self.roster.clear();
            self.last_request = self.last_request.max(joined.requests.min(u64::MAX / 2));
            for (number, request) in self.unanswered.iter().filter(|(number, _)| *number > joined.requests) {
                self.outbox.send(&ClientMessage::Request(*number, request.clone()));
            }
            self.join.resume = Some(Resume { token: joined.resume.clone(), seen: Some(joined.notices) });
        }
        self.joined = Some(joined);
        self.seat_players();
        self.events.push(Event::Joined);
    }

    fn seat_players(&mut self) {
        let (Some(play), Some(joined), Some(start)) = (&mut self.play, &self.joined, &self.start) else {
            return;
        };
        play.seats.clone_from(&joined.seats);
        play.seats.sort_unstable();
        for &seat in &joined.seats {
            play.inputs.feed(seat, self.held.get(&seat).copied().unwrap_or(start.schema.input().neutral()));
        }
    }

    fn begin(&mut self, now: Timestamp, start: Start) -> Result<(), ProtocolError> {
        self.rules = match self.game.map(|game| own_rules(game, &start)).transpose() {
            Ok(rules) => rules,
            Err(reason) => {
                self.events.push(Event::Refused(None, reason.clone()));
                self.close(reason);
                return Ok(());
            }
        };
        let mut earlier = self.play.take();
        if let Some(play) = &mut earlier
            && fenced(|| play.confirm_all(&mut self.events)).is_none()
        {
            self.close(game_fault());
        }
        self.play_is_current = true;
        let same_match = self.start.as_ref().is_some_and(|old| old.match_number == start.match_number);
        let events_through = earlier
            .as_ref()
            .and_then(Play::rollback)
            .filter(|_| same_match)
            .map_or(Tick(0), |old| old.events_through);
        self.events.doubt();
        self.events.cancel_doubted();
        if start.sync.is_some() {
            let rtt = self.join_rtt.unwrap_or_default();
            let play = self.play.insert(Play::new(
                now,
                &start,
                self.rules.as_ref(),
                self.tuning,
                rtt,
                events_through,
            )?);
            if let Some(earlier) = earlier {
                play.scene.follow(earlier.scene);
            }
        }
        self.start = Some(start);
        self.seat_players();
        self.events.push(Event::Started);
        Ok(())
    }

    fn take_notice(&mut self, number: u64, notice: Notice) {
        if let Some(resume) = &mut self.join.resume {
            resume.seen = resume.seen.max(Some(number));
        }
        match notice {
            Notice::Event(tick, json) => match self.play.as_mut().and_then(Play::rollback_mut) {
                Some(rollback) => rollback.note_gap_event(tick, json),
                None => self.events.confirm(tick, json),
            },
            Notice::Chat { seat, name, text } => self.events.push(Event::Chat { seat, name, text }),
            Notice::Answer(number, refusal) => {
                let Some(at) = self.unanswered.iter().position(|(waiting, _)| *waiting == number) else {
                    return;
                };
                self.unanswered.remove(at);
                if let Some(play) = self.play.as_mut().filter(|_| refusal.is_some()) {
                    play.inputs.commands.retain(|(_, command)| command.seq != number);
                }
                self.events.push(
                    refusal.map_or(Event::Accepted(number), |reason| Event::Refused(Some(number), reason)),
                );
            }
            Notice::Ended(result) => {
                self.events.push(Event::Ended(result));
                if self.pilot.is_some() {
                    // With every request unanswered the connection is as good as lost.
                    let _ = self.rematch();
                }
            }
        }
    }

    /// Does what is due at `now`: makes ticks of input, predicts, rolls back, and queues a packet.
    pub fn advance(&mut self, now: Timestamp) {
        let Some(play) = self.play.as_mut().filter(|_| self.closed.is_none()) else { return };
        let Some(commands) =
            fenced(|| play.advance(now, self.pilot.as_mut(), &mut self.outbox, &mut self.events))
        else {
            self.play = None;
            return self.close(game_fault());
        };
        if !self.play_is_current {
            self.outbox.datagrams.clear();
        }
        for (tick, json) in commands {
            let _ = self.seat().map(|seat| self.command_at(seat, tick, json));
        }
    }

    /// The latest time at which to call [`Self::advance`], for a client that has no frames to draw.
    pub fn next_wake(&self, now: Timestamp) -> Option<Timestamp> {
        self.play.as_ref().filter(|_| self.closed.is_none()).map(|play| play.next_wake(now))
    }

    /// What the transport is to send.
    pub fn outbox(&mut self) -> &mut Outbox {
        &mut self.outbox
    }

    /// Whether datagrams flow both ways. A transport may then hold its acks for the next one, and
    /// take silence for a lost connection.
    pub fn is_flowing(&self) -> bool {
        self.closed.is_none()
            && self.join_rtt.is_some()
            && self.play_is_current
            && self.play.as_ref().is_some_and(Play::is_flowing)
    }

    fn check_seat(&self, seat: Seat) -> Result<&Start, ClientError> {
        let start = self.start.as_ref().ok_or(ClientError::NotStarted)?;
        if self.seats().contains(&seat) { Ok(start) } else { Err(ClientError::NoSeat) }
    }

    fn hold(&mut self, seat: Seat, input: PackedInput) {
        self.held.insert(seat, input);
        self.play.iter_mut().for_each(|play| play.inputs.feed(seat, input));
    }

    /// Sets what a seat holds from now on.
    pub fn set_input(&mut self, seat: Seat, input: &impl Input) -> Result<(), ClientError> {
        self.hold(seat, pack_input(self.check_seat(seat)?.schema.input(), input));
        Ok(())
    }

    /// The same from a JSON object of the input's fields.
    pub fn set_input_json(&mut self, seat: Seat, input: &serde_json::Value) -> Result<(), ClientError> {
        let packed = self.check_seat(seat)?.schema.input().pack_json(input);
        self.hold(seat, packed.map_err(|error| ClientError::Invalid(error.to_string()))?);
        Ok(())
    }

    /// Gives a command for the tick that is open at `now`. Like every request it takes effect exactly
    /// once or is refused, and the returned number comes back in [`Event::Accepted`] or [`Event::Refused`].
    pub fn command(
        &mut self,
        now: Timestamp,
        seat: Seat,
        command: &impl Serialize,
    ) -> Result<u64, ClientError> {
        let json = serde_json::to_string(command).map_err(|error| ClientError::Invalid(error.to_string()))?;
        self.advance(now);
        self.command_at(seat, self.open_tick().unwrap_or_default(), json.into())
    }

    fn command_at(&mut self, seat: Seat, tick: Tick, json: Arc<str>) -> Result<u64, ClientError> {
        let epoch = self.check_seat(seat)?.epoch;
        let seq = self.request(Request::Command { epoch, seat, tick, json: json.clone() })?;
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

    fn request(&mut self, request: Request) -> Result<u64, ClientError> {
        if self.joined.is_none() || self.closed.is_some() {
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
        self.unanswered.push_back((self.last_request, request));
        Ok(self.last_request)
    }

    /// Gives up the seats and ends the client.
    pub fn leave(&mut self) {
        self.close(Code::LEFT.because("the player left"));
    }

    /// The next thing that happened.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.queue.pop_front()
    }

    /// The next measurement. Only the latest few hundred are kept.
    pub fn poll_sample(&mut self) -> Option<Sample> {
        self.events.samples.pop_front()
    }

    /// Advances to `now` and returns what to draw; `None` outside a real-time match.
    pub fn scene(&mut self, now: Timestamp) -> Option<&Scene> {
        self.advance(now);
        if fenced(|| self.play.iter_mut().for_each(|play| play.draw(now))).is_none() {
            self.play = None;
            self.close(game_fault());
        }
        Some(&self.play.as_ref()?.scene)
    }

    /// The server's newest state that the client has, by id, without prediction or interpolation.
    pub fn newest(&self) -> Option<(Tick, Entities)> {
        fenced(|| self.play.as_ref()?.newest())?
    }

    /// In `inputs` sync, the world as far as the server has confirmed it.
    pub fn confirmed_world(&self) -> Option<&World> {
        self.play.as_ref()?.rollback()?.confirmed()
    }

    /// In `inputs` sync, the world as the client expects it to be.
    pub fn predicted_world(&self) -> Option<&World> {
        self.play.as_ref()?.rollback()?.predicted()
    }

    /// In `inputs` sync, flips one bit of the confirmed world, to try what a desync does. Returns whether it did.
    pub fn inject_fault(&mut self) -> bool {
        self.play
            .as_mut()
            .and_then(Play::rollback_mut)
            .and_then(|rollback| rollback.confirmed_mut())
            .is_some_and(World::inject_fault)
    }

    /// The tick that inputs and commands are being made for.
    pub fn open_tick(&self) -> Option<Tick> {
        Some(self.play.as_ref()?.inputs.closed + 1)
    }

    /// The room's code.
    pub fn room(&self) -> Option<&str> {
        Some(&self.joined.as_ref()?.room)
    }

    /// The client's seats, in the order in which it got them.
    pub fn seats(&self) -> &[Seat] {
        self.joined.as_ref().map_or(&[], |joined| &joined.seats)
    }

    /// The client's first seat; `None` for a spectator.
    pub fn seat(&self) -> Option<Seat> {
        self.seats().first().copied()
    }

    /// The secret with which another process can take these seats back.
    pub fn resume_token(&self) -> Option<&str> {
        Some(&self.joined.as_ref()?.resume)
    }

    /// Everyone with a seat, by seat.
    pub fn roster(&self) -> impl Iterator<Item = &Player> {
        self.roster.values()
    }

    /// The current match's config, schema and sync mode.
    pub fn start(&self) -> Option<&Start> {
        self.start.as_ref()
    }

    /// Why the client has ended, if it has.
    pub fn closed(&self) -> Option<&Reason> {
        self.closed.as_ref()
    }

    /// The client's counters and estimates.
    pub fn stats(&self) -> Stats {
        self.events.stats
    }
}

/// Runs the game's code on a state from the server, which may be one that the game could never reach.
fn fenced<T>(run: impl FnOnce() -> T) -> Option<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).ok()
}

fn game_fault() -> Reason {
    Code::GAME_FAULT.because("the game panicked on this client")
}

/// This build's rules for the server's config, if they describe the same game.
fn own_rules(game: GameType, start: &Start) -> Result<Rules, Reason> {
    let differ = |what: String| {
        Code::VERSION_MISMATCH.because(format!(
            "both sides have version {} of {}, but {what}; build them from the same source",
            game.rules_version(),
            game.name()
        ))
    };
    let rules = game.configure_json(&start.config).map_err(|reason| {
        differ(format!("the server's config does not suit this client ({})", reason.message))
    })?;
    let (ours, theirs) = (rules.schema().fingerprint(), start.schema.fingerprint());
    if ours == theirs {
        Ok(rules)
    } else {
        Err(differ(format!("the client's schema is {ours:016x} and the server's {theirs:016x}")))
    }
}
