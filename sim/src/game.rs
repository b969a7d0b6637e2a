//! The trait that a game implements, and the arguments of its methods.

use std::cell::LazyCell;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tickwire_proto::input::Held;
use tickwire_proto::message::MatchResult;
use tickwire_proto::snapshot::Focus;
use tickwire_proto::{Audience, Entities, Reason, Schema, Seat, Team, Tick};

use crate::computer::Decision;
use crate::input::{Input, unpack_input};
use crate::load;
use crate::player::Player;
use crate::report::StepReport;
use crate::rng::{Rng, Seed};
use crate::setup::Setup;

/// A game's whole state, and the rules by which it changes.
///
/// Nothing but the config, the seed and the frames may reach the state: no clock, no I/O, no other
/// randomness, no hash-map order and no platform maths (see [`maths`](crate::maths)). Everything
/// that affects later ticks must be serialised.
pub trait Game: Clone + Serialize + DeserializeOwned + Send + 'static {
    /// The name that clients ask for.
    const NAME: &'static str;
    /// Raise it whenever the same frames would give another state.
    const RULES_VERSION: u32 = 1;
    /// The oldest rules version whose saved states this build reads as they are, and steps exactly as that version
    /// did. Its matches play on under their own rules, and its match files verify. Lower it only if the state says
    /// which rules it is played by.
    const REPLAYS_FROM: u32 = Self::RULES_VERSION;
    /// The oldest rules version whose running matches [`Self::upgrade`] takes over.
    const UPGRADES_FROM: u32 = Self::REPLAYS_FROM;

    /// A room's settings: a struct whose fields are the game's options, or `()`.
    type Config: Default + Serialize + DeserializeOwned + Send + Sync + 'static;
    /// What a player holds from tick to tick, or `()`.
    type Input: Input;
    /// A one-off action, or `()`.
    type Command: Serialize + DeserializeOwned + 'static;
    /// Something that happened, or `()`.
    type Event: Serialize;

    /// The config that a room's options are laid over. It is for games that share a config type but not its
    /// defaults.
    fn default_config() -> Self::Config {
        Self::Config::default()
    }

    /// Checks a config and describes the room that it asks for. Clients choose configs, so refuse
    /// what [`Self::new`] could not build, in words that name the option.
    fn setup(config: &Self::Config) -> Result<Setup, String>;

    /// The state at tick 0, with every seat empty.
    fn new(config: &Self::Config, seed: Seed) -> Self;

    /// Advances to the frame's tick.
    fn step(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>);

    /// The state of a match that was saved under older rules, for these to play on from. `None` sets its
    /// room aside. The old config's options that no longer exist are dropped, and the seats must stay.
    fn upgrade(_config: &Self::Config, _old: OldState<'_>) -> Option<Self> {
        None
    }

    /// Lists what there is to see, beside the tables of a state that `setup` has [declared](Setup::with_state).
    fn publish(&self, _entities: &mut Entities) {}

    /// A cheaper prediction than the game's own `step`, for a game without [`Setup::with_state`].
    ///
    /// In `snapshots` sync, it moves a seat's [predicted](crate::Kind::predicted) entities on to `tick`, as
    /// [`Self::step`] will if nobody interferes. It may add entities, such as shots, under the ids
    /// that the server will give them. `self` is a new game of the same config and another seed: use
    /// it for the scenery. `own` also holds any [neighbours](crate::Kind::with_neighbours), with other owners.
    ///
    /// By default the entities [coast](Entities::coast). Often it is enough to set their velocities first.
    fn predict(&self, own: &mut Entities, _seat: Seat, _tick: Tick, _input: &Self::Input) {
        own.coast();
    }

    /// The circle that a seat cares about; `None` for everything.
    fn focus(&self, _seat: Seat) -> Option<Focus> {
        None
    }

    /// The team whose events and fields a seat receives.
    fn team(&self, _seat: Seat) -> Option<Team> {
        None
    }

    /// Whether a new player may take this empty seat now.
    fn is_open(&self, _seat: Seat) -> bool {
        true
    }

    /// In a turn-based game, all that a seat (or, for `None`, a spectator) may know.
    fn view(&self, _viewer: Option<Seat>) -> serde_json::Value {
        serde_json::Value::Null
    }

    /// In a turn-based game, the tick at which to step even if nothing arrives.
    fn next_deadline(&self) -> Option<Tick> {
        None
    }

    /// In a turn-based game [with computer players](Setup::with_computer), what one at `seat` has to
    /// decide now. It is asked after every step.
    fn decision(&self, _seat: Seat) -> Option<Decision<Self::Command>> {
        None
    }

    /// Plays one tick as a synthetic player, for load tests, determinism tests and filling seats.
    fn bot(_bot: &mut Bot<'_, Self>) {}
}

/// A command and who gave it.
#[derive(Debug)]
pub struct Issued<C> {
    /// Who acts; `None` for the studio's backend.
    pub seat: Option<Seat>,
    /// The action.
    pub command: C,
    pub(crate) seq: u64,
}

/// A tick and all that enters it.
pub struct Frame<'a, G: Game> {
    pub(crate) tick: Tick,
    pub(crate) schema: &'a Schema,
    pub(crate) players: &'a [Option<Player>],
    pub(crate) seat_changes: &'a [Seat],
    pub(crate) commands: &'a [Issued<G::Command>],
    pub(crate) is_predicting: bool,
}

impl<G: Game> Frame<'_, G> {
    /// The tick that this step produces.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// The length of one tick in seconds, at the game's [tick rate](crate::Setup::tick_rate).
    pub fn dt(&self) -> f32 {
        self.schema.tick_rate().dt()
    }

    /// The seats whose occupant changed on this tick, in the order of their last change, each with who sits
    /// there now. Whoever sat there before has left.
    pub fn seat_changes(&self) -> impl Iterator<Item = (Seat, Option<&Player>)> {
        self.seat_changes.iter().map(|&seat| (seat, self.player(seat)))
    }

    /// A seat's occupant.
    pub fn player(&self, seat: Seat) -> Option<&Player> {
        self.players.get(seat.index())?.as_ref()
    }

    /// What a seat holds. An empty or disconnected seat holds the default.
    pub fn input(&self, seat: Seat) -> G::Input {
        let schema = self.schema.input();
        let packed = self.player(seat).map_or(schema.neutral(), |player| player.held.input);
        unpack_input(schema, packed)
    }

    /// How many ticks in the past a seat sees the others. The client claims it: cap it before use.
    pub fn view_delay(&self, seat: Seat) -> f32 {
        let Some(player) = self.player(seat) else { return 0.0 };
        f32::from(player.held.view_delay) / f32::from(Held::PARTS_PER_TICK)
    }

    #[cfg(feature = "any-physics")]
    pub(crate) fn draws_near_bodies_ahead(&self, seat: Seat) -> bool {
        self.player(seat).is_some_and(|player| player.held.has_near_bodies_ahead())
    }

    /// Whether this is a client's guess, on the part of the world near its player. There the tables lack what is
    /// far away or hidden, a `#[server]` field is not the server's, and only the players nearby have a seat.
    pub fn is_predicting(&self) -> bool {
        self.is_predicting
    }

    /// This tick's commands.
    pub fn commands(&self) -> &[Issued<G::Command>] {
        self.commands
    }
}

/// Collects what a step has to say.
pub struct Outcome<'a, G> {
    report: &'a mut StepReport,
    game: PhantomData<G>,
}

impl<'a, G> Outcome<'a, G> {
    pub(crate) fn new(report: &'a mut StepReport) -> Self {
        Self { report, game: PhantomData }
    }
}

impl<G: Game> Outcome<'_, G> {
    /// Tells `audience` of an event, reliably and once.
    ///
    /// # Panics
    /// If the event cannot be written as JSON, such as a map whose keys are not strings.
    pub fn emit(&mut self, audience: Audience, event: &G::Event) {
        let json = serde_json::to_string(event)
            .unwrap_or_else(|error| panic!("an event is not valid JSON: {error}"));
        self.report.events.push((audience, json.into()));
    }

    /// Tells a command's sender that it had no effect, and why.
    pub fn refuse(&mut self, command: &Issued<G::Command>, reason: Reason) {
        self.report.refusals.push((command.seat, command.seq, reason));
    }

    /// Ends the match. The game is not stepped again.
    pub fn finish(&mut self, winners: impl IntoIterator<Item = Seat>, reason: &str) {
        self.report.result =
            Some(MatchResult { winners: winners.into_iter().collect(), reason: reason.to_owned() });
    }
}

/// One tick of a synthetic player. It knows only what a player would, so it runs the same in a client and a server.
#[non_exhaustive]
pub struct Bot<'a, G: Game> {
    /// The tick being played.
    pub tick: Tick,
    /// The room's config.
    pub config: &'a G::Config,
    /// The bot's own randomness.
    pub rng: &'a mut Rng,
    /// A number drawn once for this bot, to keep bots out of step with each other.
    pub phase: u64,
    /// The held input, as the last tick left it.
    pub input: G::Input,
    /// Set it to give a command.
    pub command: Option<G::Command>,
    /// The seat that it plays.
    pub seat: Seat,
    pub(crate) sight: &'a LazyCell<Entities, &'a dyn Fn() -> Entities>,
}

impl<'a, G: Game> Bot<'a, G> {
    /// The entities that a player in its seat is sent, without the fields that are hidden from that player. On a
    /// client they are as old as the last snapshot. A tick on which it does not look costs nothing.
    pub fn sees(&self) -> &'a Entities {
        self.sight
    }
}

/// A game's state as an earlier version of its rules saved it.
#[derive(Clone, Copy)]
pub struct OldState<'a> {
    pub(crate) version: u32,
    pub(crate) bytes: &'a [u8],
}

impl OldState<'_> {
    /// The [`Game::RULES_VERSION`] that saved it.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Reads it as a type with the fields, in order, that the game had then.
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        load::game_state(self.bytes).ok()
    }
}
