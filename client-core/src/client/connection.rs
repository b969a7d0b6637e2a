//! What a transport calls.

use tickwire_proto::message::{ClientMessage, Contact};
use tickwire_proto::stream::{Inbox, Outbox, greeting};
use tickwire_sim::{Reason, Tick, Timestamp};

use super::membership::is_unanswered;
use super::{Client, ClientState};
use crate::autoplay::Autoplay;
use crate::catch_panic::catch_panic;
use crate::disconnect::Disconnect;
use crate::events::Event;
use crate::log;
use crate::realtime::RealTime;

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
        let pilot = self.autoplay.as_mut();
        let awaits_answer = !self.requests.is_empty();
        let outcome =
            catch_panic(|| real_time.advance(now, pilot, awaits_answer, &mut self.outbox, &mut self.events));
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
