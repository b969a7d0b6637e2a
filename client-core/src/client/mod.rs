//! One client's side of a room. `Client` passes each call and each message on to the part that owns its state.

mod actions;
mod closing;
mod connection;
mod current_match;
mod held_inputs;
mod local_game;
mod membership;
mod messages;
mod reading;
mod requests;
mod roster;
mod state;

use std::sync::Arc;
use std::time::Duration;

use tickwire_proto::input::PackedInput;
use tickwire_proto::message::Join;
use tickwire_proto::stream::{Inbox, Outbox};
use tickwire_sim::{Entity, Game, GameType, Rules, Schema, Seed};

use self::current_match::CurrentMatch;
use self::held_inputs::HeldInputs;
use self::local_game::LocalGame;
use self::membership::{Membership, Purpose};
use self::requests::PendingRequests;
use self::roster::RosterCopy;
pub(crate) use self::state::ClientState;
use crate::autoplay::Autoplay;
use crate::event_queue::EventQueue;
use crate::realtime::Tuning;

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

    /// A client that enters no room: it gets a game's public rooms as [`Event::Rooms`](crate::Event::Rooms), and closes.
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

    /// Sets the most input packets per second: 30 by default, and at least 10. On a clean link, fewer are sent
    /// while the input does not change.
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

    /// Like [`Self::autoplay`], but the input changes on every tick, as a hand on a mouse makes it. Its first
    /// field that is no button is a step above and a step below the bot's choice in turn.
    pub fn autoplay_with_mouse(mut self, seed: Seed) -> Self {
        self.autoplay.insert(Autoplay::new(seed)).has_mouse = true;
        self
    }
}
