//! One client's side of a room. `Client` passes each call and each message on to the part that owns its state.

mod current_match;
mod held_inputs;
mod local_game;
mod membership;
mod requests;
mod roster;
mod state;

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use tickwire_proto::ProtocolError;
use tickwire_proto::frame::Command;
use tickwire_proto::input::PackedInput;
use tickwire_proto::message::{
    ClientMessage, Contact, Contestant, Join, Joined, MAX_KEYFRAME, Notice, Player, Request, ServerMessage,
    Start,
};
use tickwire_proto::stream::{Inbox, Outbox, greeting};
use tickwire_sim::{
    Code, Entities, Entity, Game, GameType, Input, Panic, Reason, Rules, Schema, Seat, Seed, Skill, Tick,
    Timestamp, World, pack_input,
};

use self::current_match::CurrentMatch;
use self::held_inputs::HeldInputs;
use self::local_game::LocalGame;
use self::membership::{Membership, Purpose, is_unanswered};
use self::requests::PendingRequests;
use self::roster::RosterCopy;
pub(crate) use self::state::ClientState;
use self::state::Keepalive;
use crate::autoplay::Autoplay;
use crate::catch_panic::catch_panic;
use crate::disconnect::Disconnect;
use crate::error::ClientError;
use crate::event_queue::EventQueue;
use crate::events::Event;
use crate::log;
use crate::realtime::{RealTime, Tuning};
use crate::scene::Scene;
use crate::stats::{Sample, Stats};

/// One client's side of a room. Does no I/O and reads no clock.
///
/// A [`Transport`](crate::Transport) carries it. On each frame a game updates that, sets its input, polls
/// the events and draws [`Self::scene`].
///
/// # Writing a transport
///
/// A transport gives the client one reliable, ordered stream of bytes, and datagrams that may be lost or
/// reordered. Every `now` is read from one monotonic clock, whose origin does not matter.
///
/// 1. When a connection opens, call [`Self::handle_connected`]. That queues the join.
/// 2. Give what arrives to [`Self::handle_stream`] and [`Self::handle_datagram`]. The stream's bytes may be
///    cut anywhere.
/// 3. Call [`Self::advance`] after that, on each frame, and no later than [`Self::next_wake`].
/// 4. After any of these, and after the game has acted, send what [`Self::outbox`] holds. Once its `close` is
///    set, end the connection with that reason.
/// 5. When the connection ends, or cannot be opened, call [`Self::handle_disconnected`]. If that returns true,
///    dial again and go back to the first step.
///
/// ```
/// use tickwire_client_core::{Client, Event, Join};
/// use tickwire_sim::{Code, Timestamp};
/// # use tickwire_proto::message::{Joined, ServerMessage};
/// # fn exchange_with_server(_: Vec<u8>) -> Vec<u8> {
/// #     let joined = Joined { room: "den".into(), seats: vec![], resume: "t".into(), requests: 0, notices: 0 };
/// #     tickwire_proto::stream::framed(&ServerMessage::Joined(joined))
/// # }
///
/// let mut client = Client::new(Join::new("gomoku", "ada").in_room("den"));
/// let now = Timestamp::ZERO;
///
/// client.handle_connected(now);
/// let join = client.outbox().stream.drain(..).collect();
/// let answer = exchange_with_server(join);
/// client.handle_stream(now, &answer);
/// client.advance(now);
/// assert_eq!(client.poll_event(), Some(Event::Joined));
///
/// // The room holds the client's place, so a new connection is worth a try.
/// let lost = Code::TIMEOUT.because("the cable was pulled");
/// assert!(client.handle_disconnected(lost.clone(), true));
/// assert_eq!(client.poll_event(), Some(Event::Reconnecting(lost)));
/// ```
pub struct Client {
    state: ClientState,
    membership: Membership,
    requests: PendingRequests,
    roster: RosterCopy,
    held: HeldInputs,
    current: CurrentMatch,
    game: Option<LocalGame>,
    tuning: Tuning,
    autoplay: Option<Autoplay>,
    inbox: Inbox,
    outbox: Outbox,
    events: EventQueue,
}

/// Setting a client up.
impl Client {
    /// A client that can follow any game by its schema, without prediction.
    pub fn new(join: Join) -> Self {
        Self::with_purpose(Purpose::EnterRoom, join)
    }

    /// A client that enters no room: it gets a game's public rooms as [`Event::Rooms`], and closes.
    pub fn listing(game: &str, token: Option<&str>) -> Self {
        let mut join = Join::new(game, "");
        join.token = token.map(str::to_owned);
        Self::with_purpose(Purpose::ListRooms, join)
    }

    fn with_purpose(purpose: Purpose, join: Join) -> Self {
        Self {
            state: ClientState::Disconnected,
            membership: Membership::new(purpose, join),
            requests: PendingRequests::default(),
            roster: RosterCopy::default(),
            held: HeldInputs::default(),
            current: CurrentMatch::default(),
            game: None,
            tuning: Tuning::default(),
            autoplay: None,
            inbox: Inbox::default(),
            outbox: Outbox::default(),
            events: EventQueue::default(),
        }
    }

    /// Gives the client the game's rules, for prediction and rollback.
    pub fn with_game<G: Game>(self) -> Self {
        self.with_game_type(GameType::of::<G>())
    }

    /// Like [`Self::with_game`], for a game that is chosen at run time.
    pub fn with_game_type(mut self, game: GameType) -> Self {
        self.membership.set_rules_version(game.rules_version());
        self.game = Some(LocalGame::new(game, None));
        self
    }

    /// Like [`Self::with_game`], for rules that are already bound to the room's config. Many clients in one
    /// process can share them, which keeps their tables in the cache.
    pub fn with_rules(mut self, rules: &Rules) -> Self {
        self.membership.set_rules_version(rules.game().rules_version());
        self.game = Some(LocalGame::new(rules.game(), Some(rules.clone())));
        self
    }

    /// Predicts without the game's rules. `step` moves one of a seat's own
    /// [predicted](tickwire_sim::Kind::predicted) entities on by a tick of the schema's rate, under that input.
    pub fn with_predictor(
        mut self,
        step: impl Fn(&mut Entity, &Schema, PackedInput) + Send + Sync + 'static,
    ) -> Self {
        self.tuning.predictor = Some(Arc::new(step));
        self
    }

    /// Skips prediction and interpolation, for a client that nobody watches: it keeps only [`Self::newest`].
    pub fn headless(mut self) -> Self {
        self.tuning.draws = false;
        self
    }

    /// Gives it a steady clock by which to time its own prediction, so that on a slow device it predicts fewer bodies
    /// and drops no frames. Tickwire's own connections do this.
    pub fn with_stopwatch(mut self, stopwatch: fn() -> Duration) -> Self {
        self.tuning.stopwatch = Some(stopwatch);
        self
    }

    /// Sets the input packets per second: 30 by default, and at least 10.
    pub fn input_rate(mut self, per_second: u16) -> Self {
        self.tuning.input_rate = per_second.max(Tuning::MIN_INPUT_RATE);
        self
    }

    /// In `inputs` sync, shows the player's actions this many ticks late, and so rolls back that many fewer.
    pub fn input_delay(mut self, ticks: u16) -> Self {
        self.tuning.input_delay = ticks;
        self
    }

    /// Lets a synthetic player play the first seat and accept rematches. In real time that is the game's
    /// bot, which needs the game's rules. In turns it sends, once a second, a random string from the
    /// `legal` array of its view.
    pub fn autoplay(mut self, seed: Seed) -> Self {
        self.autoplay = Some(Autoplay::new(seed));
        self
    }
}

/// What a game reads.
impl Client {
    /// The next thing that happened.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.poll()
    }

    /// Whether [`Self::poll_event`] has something.
    pub fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    /// The next measurement. Only the latest few hundred are kept.
    pub fn poll_sample(&mut self) -> Option<Sample> {
        self.events.poll_sample()
    }

    /// Advances to `now` and returns what to draw; `None` outside a real-time match.
    pub fn scene(&mut self, now: Timestamp) -> Option<&Scene> {
        self.advance(now);
        let real_time = self.current.real_time_mut()?;
        if let Err(panic) = catch_panic(|| real_time.draw(now)) {
            self.close_after_panic(&panic);
        }
        Some(self.current.real_time()?.scene())
    }

    /// The server's newest state that the client has, by id, without prediction or interpolation.
    pub fn newest(&self) -> Option<(Tick, Entities)> {
        let real_time = self.current.real_time()?;
        catch_panic(|| real_time.newest()).ok()?
    }

    /// In `inputs` sync, the world as far as the server has confirmed it.
    pub fn confirmed_world(&self) -> Option<&World> {
        self.current.rollback()?.confirmed()
    }

    /// The world as the client expects it to be. In `snapshots` sync that is only the part near the player.
    pub fn predicted_world(&self) -> Option<&World> {
        self.current.real_time()?.predicted_world()
    }

    /// The tick that inputs and commands are being made for; `None` outside a real-time match.
    pub fn open_tick(&self) -> Option<Tick> {
        Some(self.current.real_time()?.open_tick())
    }

    /// Whether the current connection has brought the client into its room.
    pub fn is_in_room(&self) -> bool {
        matches!(self.state, ClientState::InRoom(_))
    }

    /// The room's code.
    pub fn room(&self) -> Option<&str> {
        Some(&self.membership.joined()?.room)
    }

    /// The client's seats, in the order in which it got them.
    pub fn seats(&self) -> &[Seat] {
        self.membership.seats()
    }

    /// The client's first seat; `None` for a spectator.
    pub fn seat(&self) -> Option<Seat> {
        self.seats().first().copied()
    }

    /// The secret with which another process can take these seats back.
    pub fn resume_token(&self) -> Option<&str> {
        Some(&self.membership.joined()?.resume)
    }

    /// Everyone with a seat, by seat.
    pub fn roster(&self) -> impl Iterator<Item = &Player> {
        self.roster.players()
    }

    /// Who played the match that has ended, by seat; `None` while one is on. Name winners by this, since the
    /// roster tells who sits there now.
    pub fn lineup(&self) -> Option<&[Contestant]> {
        self.current.lineup()
    }

    /// After a refusal with `other_game`, the game that has a private room with the code.
    pub fn other_game(&self) -> Option<&str> {
        self.membership.other_game()
    }

    /// The current match's config, schema and sync mode.
    pub fn start(&self) -> Option<&Start> {
        self.current.start()
    }

    /// Why the client has ended, if it has.
    pub fn closed(&self) -> Option<&Reason> {
        match &self.state {
            ClientState::Closed(reason) => Some(reason),
            _ => None,
        }
    }

    /// The client's counters and estimates.
    pub fn stats(&self) -> Stats {
        self.events.stats
    }

    /// Where the bits of the server's datagrams have gone since the last call. The first call starts the count.
    #[cfg(not(target_family = "wasm"))]
    pub fn take_bits(&mut self) -> crate::DatagramBits {
        std::mem::take(self.events.bits.get_or_insert_default())
    }

    fn is_closed(&self) -> bool {
        self.closed().is_some()
    }
}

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
    /// once or is refused, and the returned number comes back in [`Event::Accepted`] or [`Event::Refused`].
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

    fn command_at(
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

/// What a transport calls. [Writing a transport](Self#writing-a-transport) gives the order.
impl Client {
    /// Gives the join a secret random number, before the first connection. A server that gets the same secret
    /// twice gives the same seat, so a first join whose answer never came can be sent again. Without a secret,
    /// such a join closes the client.
    pub fn set_attempt(&mut self, secret: u128) {
        self.membership.set_attempt(secret);
    }

    /// Whether, from the next match or connection on, an input packet waits for the server's next datagram.
    /// That halves the packets of a transport that acknowledges at once, and makes inputs an interval later.
    pub fn set_replying(&mut self, replies: bool) {
        self.tuning.replies = replies;
    }

    /// A connection is open: the first, or one that replaces a lost one. Empties the outbox, and queues the
    /// join. A client that has closed stays closed.
    pub fn handle_connected(&mut self, now: Timestamp) {
        if self.is_closed() {
            return;
        }
        log::debug!("the client has connected, and asks to join");
        self.state = ClientState::Joining { asked_at: now, wait_rtt: None };
        self.current.mark_stale();
        self.inbox = Inbox::default();
        self.outbox = Outbox::default();
        self.outbox.stream.extend(greeting());
        if let Some(local) = &self.game {
            self.outbox.send(&ClientMessage::Physics(local.game.physics_fingerprint()));
            if self.tuning.draws {
                self.outbox.send(&ClientMessage::Predicts);
            }
        }
        self.outbox.send(&self.membership.opening_message());
    }

    /// Takes the next bytes of the stream. A malformed message closes the client.
    pub fn handle_stream(&mut self, now: Timestamp, bytes: &[u8]) {
        if self.is_closed() {
            return;
        }
        self.inbox.push(bytes);
        if let Some(keepalive) = self.state.keepalive_mut() {
            keepalive.note_heard(now);
        }
        let outcome = catch_panic(|| self.read_inbox(now));
        self.close_on_failure(outcome);
    }

    /// Takes a datagram. A malformed one closes the client.
    pub fn handle_datagram(&mut self, now: Timestamp, bytes: &[u8]) {
        if self.is_closed() || self.current.is_stale() {
            return;
        }
        if let Some(real_time) = self.current.real_time_mut() {
            let outcome = catch_panic(|| real_time.handle_datagram(now, bytes, &mut self.events));
            self.close_on_failure(outcome);
        }
    }

    /// The connection is over, or could not be opened. `cause` is the server's close [`Reason`] or the
    /// transport's own, such as `timeout`; or a [`Disconnect`], where the transport follows redirects.
    ///
    /// Returns true if the transport is to dial again. Otherwise the client has closed, as it always does when
    /// `may_retry` is false.
    pub fn handle_disconnected(&mut self, cause: impl Into<Disconnect>, may_retry: bool) -> bool {
        if self.is_closed() {
            return false;
        }
        let disconnect = cause.into();
        let is_redirect = matches!(disconnect, Disconnect::Redirect(_));
        let reason = self.membership.note_disconnect(disconnect);
        let previous = std::mem::replace(&mut self.state, ClientState::Disconnected);

        let is_requeued = self.has_lost_place_in_queue(&reason.code);
        if is_requeued {
            self.requeue(&reason);
        }
        if may_retry && (is_redirect || is_requeued || self.membership.is_worth_retrying(&reason.code)) {
            log::debug!(code = %reason.code, "the client is without a connection, and will dial again");
            // Of a silent connection the game has been told already.
            if matches!(previous, ClientState::InRoom(_)) {
                self.announce_reconnecting(reason);
            }
            return true;
        }
        if matches!(previous, ClientState::Joining { .. }) && !is_unanswered(&reason.code) {
            self.events.push(Event::Refused(None, reason.clone()));
        }
        self.close(reason);
        false
    }

    /// Call it after [`Self::handle_disconnected`] if the program was asleep. The game is then told
    /// [`Event::Missed`] in place of a real-time match's events of that time, which would all come at once.
    pub fn skip_missed_events(&mut self) {
        if self.current.real_time().is_some() && !self.is_closed() {
            self.current.set_skips_missed_events(true);
            self.events.push(Event::Missed);
        }
    }

    /// Does what is due at `now`: makes ticks of input, predicts, rolls back, and queues a packet.
    pub fn advance(&mut self, now: Timestamp) {
        if self.is_closed() {
            return;
        }
        if self.next_ping().is_some_and(|due| due <= now)
            && let Some(keepalive) = self.state.keepalive_mut()
        {
            keepalive.note_ping(now);
            self.outbox.send(&ClientMessage::Ping);
        }
        let Some(real_time) = self.current.real_time_mut() else { return self.autoplay_turn(now) };
        let pilot = self.autoplay.as_mut().map(Autoplay::pilot);
        let outcome = catch_panic(|| real_time.advance(now, pilot, &mut self.outbox, &mut self.events));
        let bot_commands = match outcome {
            Ok(Ok(commands)) => commands,
            failed => return self.close_on_failure(failed.map(|outcome| outcome.map(drop))),
        };
        if self.current.is_stale() {
            self.outbox.datagrams.clear();
        }
        if let Some(seat) = self.seat() {
            for (tick, json) in bot_commands {
                // A bot loses nothing by a command that cannot be sent.
                let _ = self.command_at(now, seat, tick, json);
            }
        }
    }

    /// The latest time at which to call [`Self::advance`]; `None` if nothing is due until something arrives.
    pub fn next_wake(&self, now: Timestamp) -> Option<Timestamp> {
        if self.is_closed() {
            return None;
        }
        let next_input = match self.current.real_time() {
            Some(real_time) => Some(real_time.next_wake(now)),
            None => self.autoplay.as_ref().and_then(Autoplay::next_wake),
        };
        next_input.into_iter().chain(self.next_ping()).min()
    }

    /// What the transport is to send. It removes what it has taken, and may leave stream bytes for later.
    pub fn outbox(&mut self) -> &mut Outbox {
        &mut self.outbox
    }

    /// Whether datagrams flow both ways. A transport may then hold its acks for the next one, and
    /// take silence for a lost connection.
    pub fn is_flowing(&self) -> bool {
        self.is_in_room()
            && !self.current.is_stale()
            && self.current.real_time().is_some_and(RealTime::is_flowing)
    }

    /// The other nodes of the server's cluster, to dial if this one is lost.
    pub fn fallbacks(&self) -> &[Contact] {
        self.membership.fallbacks()
    }

    pub(crate) fn state(&self) -> &ClientState {
        &self.state
    }

    /// How many servers have sent the client on since it was last in its room.
    pub(crate) fn redirects(&self) -> u8 {
        self.membership.redirects()
    }

    /// The connection to the room has brought nothing for too long.
    pub(crate) fn handle_silence(&mut self, reason: Reason) {
        debug_assert!(self.is_in_room(), "only a connection to the room can fall silent");
        if let ClientState::InRoom(keepalive) = self.state {
            log::debug!("the server has gone silent");
            self.state = ClientState::Silent(keepalive);
            self.announce_reconnecting(reason);
        }
    }

    /// The connection has brought something. Returns whether that ends a silence, which to the game is a
    /// reconnect like any other.
    pub(crate) fn end_silence(&mut self) -> bool {
        let ClientState::Silent(keepalive) = self.state else { return false };
        log::debug!("the silent server is heard again");
        self.state = ClientState::InRoom(keepalive);
        self.events.stats.reconnects += 1;
        self.events.push(Event::Joined);
        true
    }

    fn next_ping(&self) -> Option<Timestamp> {
        self.state.keepalive()?.next_ping(self.is_flowing())
    }

    /// Makes the synthetic player's move in a turn-based game, if one is due and the last has been answered.
    fn autoplay_turn(&mut self, now: Timestamp) {
        if let Some(autoplay) = &mut self.autoplay
            && let Some(choice) = autoplay.choose(now)
            && let Some(seat) = self.seat()
            && self.requests.is_empty()
        {
            let json = serde_json::Value::from(choice).to_string();
            // A move that is too long to send is skipped, and the next turn draws another.
            let _ = self.command_at(now, seat, Tick(0), json.into());
        }
    }
}

// The messages on the stream.
impl Client {
    fn read_inbox(&mut self, now: Timestamp) -> Result<(), ProtocolError> {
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

// Losing the room, and closing.
impl Client {
    fn announce_reconnecting(&mut self, reason: Reason) {
        self.current.set_skips_missed_events(false);
        self.events.push(Event::Reconnecting(reason));
    }

    /// Whether a quick match has let the client go before it began.
    fn has_lost_place_in_queue(&self, code: &Code) -> bool {
        let was_waiting = self.membership.is_in_quick_match() && self.start().is_none();
        *code == Code::REQUEUED || (*code == Code::RESUME_FAILED && was_waiting)
    }

    /// Forgets the room, so that the next connection asks to be matched anew.
    fn requeue(&mut self, reason: &Reason) {
        self.membership.requeue();
        self.current.abandon();
        self.roster.clear();
        self.requests.restart(reason, &mut self.events);
    }

    fn close_on_failure(&mut self, outcome: Result<Result<(), ProtocolError>, Panic>) {
        match outcome {
            Ok(Ok(())) => {}
            Ok(Err(malformed)) => {
                self.events.stats.decode_errors += 1;
                self.close(malformed.into());
            }
            Err(panic) => self.close_after_panic(&panic),
        }
    }

    fn close_after_panic(&mut self, panic: &Panic) {
        self.current.discard_after_panic();
        let why = if panic.is_game_fault() {
            "the game panicked on this client"
        } else {
            "an internal error of Tickwire has ended this client"
        };
        self.close(Code::GAME_FAULT.because(why));
    }

    fn close(&mut self, reason: Reason) {
        if self.is_closed() {
            return;
        }
        log::debug!(code = %reason.code, "the client has closed");
        self.events.push(Event::Closed(reason.clone()));
        self.outbox.close = Some(reason.clone());
        self.state = ClientState::Closed(reason);
    }
}
