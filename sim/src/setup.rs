//! The description that a game gives of a room: its seats, its pace and its entities.

use std::any::Any;

use tickwire_proto::message::SyncMode;
use tickwire_proto::{EntityId, Kind, Seat, TickRate};

use crate::partial::PartialWorld;
use crate::replication::Replication;

/// A set of a dozen moving bodies fits in this 30 times a second.
const DEFAULT_SET_BYTES_PER_SECOND: u32 = 5000;

/// The shape of a room: its seats, its pace and its entities.
#[derive(Clone, Debug)]
pub struct Setup {
    pub(crate) seats: u16,
    pub(crate) kinds: Vec<Kind>,
    pub(crate) tick_rate: TickRate,
    pub(crate) snapshot_rate: u16,
    /// `None` for a turn-based game.
    pub(crate) sync: Option<SyncMode>,
    pub(crate) players_to_start: u16,
    pub(crate) secrets: Secrets,
    pub(crate) has_computer: bool,
    pub(crate) sides: Option<Sides>,
    pub(crate) unfairness: Vec<String>,
    pub(crate) replication: Replication,
    /// 0 if clients are sent no sets.
    pub(crate) set_bytes_per_second: u32,
    pub(crate) snapshot_bytes_per_second: u32,
}

/// What players must not learn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Secrets {
    /// The fields and events that are not for everyone.
    AsPublished,
    /// Parts of the state itself.
    InState,
    /// Any client may learn the whole state.
    Nothing,
}

/// See [`Setup::sides_by_entry`].
#[derive(Clone, Debug)]
pub(crate) struct Sides {
    pub option: &'static str,
    /// The side of the first player to enter, of the second, and so on.
    pub by_entry: Vec<u16>,
}

impl Setup {
    /// A game that steps on every tick: by default 60 a second, with 30 snapshots.
    pub fn real_time(seats: u16, kinds: impl IntoIterator<Item = Kind>) -> Self {
        Self {
            seats,
            kinds: kinds.into_iter().collect(),
            tick_rate: TickRate(60),
            snapshot_rate: 30,
            sync: Some(SyncMode::Snapshots),
            players_to_start: 1,
            secrets: Secrets::AsPublished,
            has_computer: false,
            sides: None,
            unfairness: Vec::new(),
            replication: Replication::default(),
            set_bytes_per_second: DEFAULT_SET_BYTES_PER_SECOND,
            snapshot_bytes_per_second: u32::MAX,
        }
    }

    /// A game that steps only when something arrives or a deadline passes, and sends each seat its
    /// [view](crate::Game::view). Its ticks are milliseconds.
    pub fn turn_based(seats: u16) -> Self {
        Self { sync: None, tick_rate: TickRate(1000), players_to_start: seats, ..Self::real_time(seats, []) }
    }

    /// Adds the kinds of the state's tables, publishes them, and lets clients in `snapshots` sync predict with the
    /// game's own `step`. `G` is the game, which derives [`State`](macro@crate::State).
    pub fn with_state<G: PartialWorld>(mut self, config: &G::Config) -> Self {
        self.kinds.extend(G::kinds(config));
        self.replication.set_state::<G>();
        self
    }

    /// Limits what one client's predicted sets may take, 5,000 by default. Larger sets are sent less often. With 0
    /// none are, and clients use [`Game::predict`](crate::Game::predict), which is cheaper.
    pub fn prediction_bytes_per_second(mut self, bytes: u32) -> Self {
        self.set_bytes_per_second = bytes;
        self
    }

    /// Limits what one client's snapshots and sets may take, below the server's own limit. What does not fit waits,
    /// and what is near a player's [focus](crate::Game::focus) goes first.
    pub fn snapshot_bytes_per_second(mut self, bytes: u32) -> Self {
        self.snapshot_bytes_per_second = bytes;
        self
    }

    /// Hides entities by a rule of the game: `sees(game, viewer, entity)`, where a `viewer` of `None` is a
    /// spectator. A client is told nothing of an entity that none of its seats sees, unless it owns that.
    /// This rules out `inputs` sync.
    pub fn visible_by<G: Any>(mut self, sees: fn(&G, Option<Seat>, EntityId) -> bool) -> Self {
        self.replication.set_rule(sees);
        self
    }

    /// Sets the ticks per second.
    pub fn tick_rate(mut self, rate: TickRate) -> Self {
        self.tick_rate = rate;
        self
    }

    /// Sets the snapshots per second. There is at most one on each tick.
    pub fn snapshot_rate(mut self, per_second: u16) -> Self {
        self.snapshot_rate = per_second;
        self
    }

    /// Sets the sync mode of real-time rooms that ask for none.
    pub fn default_sync(mut self, mode: SyncMode) -> Self {
        if let Some(sync) = &mut self.sync {
            *sync = mode;
        }
        self
    }

    /// Makes a quick match wait for this many players.
    pub fn players_to_start(mut self, players: u16) -> Self {
        self.players_to_start = players;
        self
    }

    /// Declares that a turn-based game has a [`Game::decision`](crate::Game::decision), so that computer players can take seats.
    pub fn with_computer(mut self) -> Self {
        self.has_computer = true;
        self
    }

    /// Declares that players must not learn the whole state, which rules out `inputs` sync. A field that
    /// is not for everyone does that by itself.
    pub fn with_secrets(mut self) -> Self {
        self.secrets = Secrets::InState;
        self
    }

    /// Declares that any client may learn the whole state: the fields and events for one seat or team
    /// only save bytes. A game that has such fields or events needs this for `inputs` sync.
    pub fn without_secrets(mut self) -> Self {
        self.secrets = Secrets::Nothing;
        self
    }

    /// Declares that players get these `sides` in the order in which they enter, and that `option`, unless
    /// it is null, asks for the first of them. Quick match takes that option as one player's wish: it
    /// pairs players who differ in it, and never two who want the same side.
    pub fn sides_by_entry(mut self, option: &'static str, sides: impl IntoIterator<Item = u16>) -> Self {
        self.sides = Some(Sides { option, by_entry: sides.into_iter().collect() });
        self
    }

    /// Declares that this config would decide the match before anyone has played, in words that name the
    /// option. No new room is opened with it; saved rooms and match files that have it still load.
    ///
    /// Call it once for each reason. A reason that the server's own default options give is excused, and
    /// the others still count.
    pub fn unfair(mut self, why: impl Into<String>) -> Self {
        self.unfairness.push(why.into());
        self
    }
}
