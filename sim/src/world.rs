//! A running match: the state that frames advance.

use std::cell::OnceCell;
use std::fmt;
use std::sync::Arc;

use tickwire_proto::frame::Entry;
use tickwire_proto::input::PackedInput;
use tickwire_proto::message::MatchResult;
use tickwire_proto::snapshot::{Focus, Viewer};
use tickwire_proto::{Entities, Entity, EntityId, Seat, Team, Tick};

use crate::computer::Decision;
use crate::game::Game;
use crate::keyframe::{self, KeyframeError};
use crate::panic::blame_game;
use crate::player::Player;
use crate::report::StepReport;
use crate::rng::Seed;
use crate::rules::Rules;
use crate::save::{self, Purpose};
use crate::state::{AnyState, RoomState};

/// The whole state of a match at one tick: the game's, and the roster with each seat's held input.
///
/// It is what the server steps, what a client rolls back, and what a replay follows. It does no I/O and
/// reads no clock, so a tool or an engine binding can run a match with nothing else.
///
/// # The order of calls
///
/// 1. Bind a game to its options with [`GameType::configure`](crate::GameType::configure), for its [`Rules`].
/// 2. Start with [`World::new`], or go on from a keyframe with [`World::load`].
/// 3. For each tick call [`World::step`] with that tick's entries. A real-time game steps on every tick, with
///    entries or without. A turn-based one steps when it has entries, and at [`World::next_deadline`].
/// 4. Between steps, read what you need: [`World::entities`] to draw a real-time game, [`World::view`] for
///    a turn-based one, [`World::keyframe`] to save, and [`World::checksum`] to compare with a peer. Reading
///    changes nothing, and a clone steps on exactly as the original does.
/// 5. Stop when [`World::result`] is set.
///
/// Most methods run the game's code, which may panic. Put them in [`catch_panic`](crate::catch_panic), and
/// drop the world after a panic.
///
/// ```
/// use tickwire_sim::log::{Command, Entry, Identity};
/// use tickwire_sim::prelude::*;
/// use tickwire_sim::{GameType, World};
///
/// /// Adds up the numbers that its players send.
/// #[derive(Clone, serde::Serialize, serde::Deserialize)]
/// struct Sum(i32);
///
/// impl Game for Sum {
///     // …
/// #   const NAME: &'static str = "sum";
/// #   type Config = ();
/// #   type Input = ();
/// #   type Command = i32;
/// #   type Event = ();
/// #   fn setup(_: &()) -> Result<Setup, String> {
/// #       Ok(Setup::real_time(2, [Kind::new("sum").group([Field::integer("total", 0..=100)])]))
/// #   }
/// #   fn new(_: &(), _: Seed) -> Self {
/// #       Self(0)
/// #   }
/// #   fn step(&mut self, frame: &Frame<'_, Self>, _: &mut Outcome<'_, Self>) {
/// #       for issued in frame.commands() {
/// #           self.0 += issued.command;
/// #       }
/// #   }
/// #   fn publish(&self, entities: &mut Entities) {
/// #       entities.add("sum", EntityId(0)).with(self.0);
/// #   }
/// }
///
/// let rules = GameType::of::<Sum>().configure_json("")?;
/// let mut world = World::new(&rules, Seed::from(1));
///
/// let ada = Identity { name: "ada".into(), data: "null".into(), member: 1 };
/// world.step(Tick(1), &[Entry::Join(Seat(0), ada)]);
/// let saved = world.keyframe();
///
/// let add_five = [Entry::Command(Command { seat: Some(Seat(0)), seq: 1, json: "5".into() })];
/// let report = world.step(Tick(2), &add_five);
/// assert!(report.refusals.is_empty());
/// assert_eq!(world.entities()[0].integer("total"), 5);
///
/// // The same frame leads a copy to the same state.
/// let mut copy = World::load(&rules, &saved)?;
/// copy.step(Tick(2), &add_five);
/// assert_eq!(copy.checksum(), world.checksum());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct World {
    rules: Rules,
    pub(crate) state: Box<dyn AnyState>,
    /// Whether it is a client's part of the world.
    pub(crate) is_predicting: bool,
    /// Who owns what on this tick, once a predicted set has needed it.
    pub(crate) owners: OnceCell<Vec<(Seat, EntityId)>>,
}

/// Starting, stepping and saving.
impl World {
    /// A match at tick 0, with every seat empty.
    pub fn new(rules: &Rules, seed: Seed) -> Self {
        Self::starting_at(rules, seed, Tick(0))
    }

    /// A new match whose first state is numbered `tick`, to try a game at the tick numbers of a room
    /// that has run for a long time.
    pub fn starting_at(rules: &Rules, seed: Seed, tick: Tick) -> Self {
        let players = vec![None; rules.schema().seats().into()];
        let room = RoomState { tick, players, result: None };
        let mut state = rules.config().create(seed, room);
        rules.attach_level(&mut *state, Some(seed));
        Self::with_state(rules, state)
    }

    fn with_state(rules: &Rules, state: Box<dyn AnyState>) -> Self {
        Self { rules: rules.clone(), state, is_predicting: false, owners: OnceCell::new() }
    }

    /// Loads what [`Self::keyframe`] saved under the same rules. The stack and the memory that reading
    /// takes are bounded, whatever the bytes are.
    pub fn load(rules: &Rules, keyframe: &[u8]) -> Result<Self, KeyframeError> {
        Self::resume(rules, rules.game().rules_version(), keyframe)
    }

    /// Loads a keyframe that was saved under the rules version `version`. If that is older than
    /// [`Game::REPLAYS_FROM`], the state goes through [`Game::upgrade`].
    pub fn resume(rules: &Rules, version: u32, keyframe: &[u8]) -> Result<Self, KeyframeError> {
        let bytes = keyframe::decompress(keyframe, usize::MAX)?;
        let is_current = rules.game().replays(version);
        let mut state = if is_current {
            rules.config().load(&bytes).map_err(|error| KeyframeError::Unreadable(error.to_string()))?
        } else {
            rules.config().upgrade(version, &bytes).ok_or(KeyframeError::NotUpgraded(version))?
        };
        // An upgrade makes a new state, whose match's seed is not at hand.
        if !rules.attach_level(&mut *state, (!is_current).then(Seed::default)) {
            let why = "the game now builds another level; raise its `RULES_VERSION`, and write `upgrade`";
            return Err(KeyframeError::Unreadable(why.to_owned()));
        }
        let room = state.room();
        if room.tick > Tick::MAX || room.players.len() != usize::from(rules.schema().seats()) {
            return Err(KeyframeError::WrongRoom);
        }
        Ok(Self::with_state(rules, state))
    }

    /// Steps to `tick`: the next one, or in a turn-based game any later one.
    ///
    /// The entries apply in order, before the game's own step. An input or a command for an empty seat is
    /// ignored. Once the match is over, the roster still changes, commands are refused, and the game stands still.
    pub fn step(&mut self, tick: Tick, entries: &[Entry]) -> StepReport {
        let is_over = self.result().is_some();
        self.owners.take();
        let report = self.state.step(self.rules.schema(), tick, entries, self.is_predicting);
        if let Some(state) = &self.rules.replication().state
            && !is_over
            && !self.is_predicting
        {
            state.after_step(self.state.game_mut(), tick);
        }
        report
    }

    /// The whole state, serialised and compressed. It holds the game's secrets.
    ///
    /// # Panics
    /// As a fault of the game, if the state could not be loaded again. The message names the field.
    pub fn keyframe(&self) -> Vec<u8> {
        let state = self.save();
        let keyframe = keyframe::compress(&state);
        // Only a load shows what a type's `Deserialize` needs, and any save may be the first to hold that type.
        if let Err(why) = self.state.check_loads(&state) {
            blame_game(format_args!("the state cannot be saved, since it would not load again: {why}"));
        }
        keyframe
    }

    /// A hash of the serialised state. Of a predicted physics world it takes only the bodies' motion, in which any
    /// other difference that matters soon shows.
    pub fn checksum(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&save::with_purpose(Purpose::Checksum, || self.save()))
    }

    pub(crate) fn save(&self) -> Vec<u8> {
        match self.state.save() {
            Ok(bytes) => bytes,
            Err(error) => blame_game(format_args!("the state cannot be saved: {error}")),
        }
    }
}

/// Reading the state.
impl World {
    /// The game and its config.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The tick of this state.
    pub fn tick(&self) -> Tick {
        self.state.room().tick
    }

    /// A seat's occupant.
    pub fn player(&self, seat: Seat) -> Option<&Player> {
        self.state.room().players.get(seat.index())?.as_ref()
    }

    /// How the match ended, if it has.
    pub fn result(&self) -> Option<&MatchResult> {
        self.state.room().result.as_ref()
    }

    /// The game's own state, if it is a `G`.
    pub fn game<G: Game>(&self) -> Option<&G> {
        self.state.game().downcast_ref()
    }

    /// What the game publishes, in a new list. It has every field, whoever may see it: pass each entity
    /// to [`Entity::hide_from`] before a player gets it.
    pub fn entities(&self) -> Entities {
        let mut entities = Entities::new(self.rules.schema());
        self.publish(&mut entities);
        entities
    }

    /// Like [`Self::entities`], but it replaces the contents of a list of this schema, and reuses its memory.
    pub fn publish(&self, entities: &mut Entities) {
        self.list(true, entities);
    }

    /// The same for a reader that asks only which entities there are, and whose. Their values may be missing.
    pub fn publish_ids(&self, entities: &mut Entities) {
        self.list(false, entities);
    }

    fn list(&self, needs_values: bool, entities: &mut Entities) {
        entities.clear();
        self.state.publish(entities);
        if let Some(state) = &self.rules.replication().state {
            state.publish(self.state.game(), &|seat| self.team(seat), needs_values, entities);
        }
    }

    /// Whether the game's [rule](crate::Setup::visible_by) shows an entity to the holder of `seats`, or with none
    /// to a spectator. An entity's owner sees it whatever this says.
    pub fn sees(&self, seats: &[Seat], id: EntityId) -> bool {
        match &self.rules.replication().sees {
            // A client's world holds only what it may see.
            Some(_) if self.is_predicting => true,
            Some(sees) if seats.is_empty() => sees(self.state.game(), None, id),
            Some(sees) => seats.iter().any(|&seat| sees(self.state.game(), Some(seat), id)),
            None => true,
        }
    }

    /// The entities that the holder of `seats` is sent, without the fields that are hidden from it.
    pub fn entities_seen_by(&self, seats: &[Seat]) -> Entities {
        let viewer = self.viewer(seats);
        let mut entities = self.entities();
        entities.retain(|entity| {
            let is_seen = viewer.owns(entity.owner())
                || (entity.is_of_interest_to(&viewer) && self.sees(seats, entity.id()));
            is_seen && entity.hide_from(&viewer)
        });
        entities
    }

    /// How far apart the bodies of two entities would be, if they were where the entities say. It is negative where
    /// they overlap. `None` if they are metres apart, or the game has not declared its [state](crate::Setup::with_state).
    pub fn gap_between(&self, first: &Entity, second: &Entity) -> Option<f32> {
        self.rules.replication().state.as_ref()?.gap_between(self.state.game(), first, second)
    }

    /// Moves a seat's predicted entities on to `tick` under `input`, by [`Game::predict`]. This world only
    /// lends the scenery, and does not change.
    pub fn predict(&self, own: &mut Entities, seat: Seat, tick: Tick, input: PackedInput) {
        self.state.predict(self.rules.schema().input(), own, seat, tick, input);
    }

    /// The circle that a seat cares about, by [`Game::focus`]; `None` for everything.
    pub fn focus(&self, seat: Seat) -> Option<Focus> {
        self.state.focus(seat)
    }

    /// The team whose events and fields a seat receives, by [`Game::team`].
    pub fn team(&self, seat: Seat) -> Option<Team> {
        self.state.team(seat)
    }

    /// What the holder of `seats` may see and cares about. With no seats it is a spectator.
    pub fn viewer(&self, seats: &[Seat]) -> Viewer {
        let mut viewer = Viewer::default();
        self.update_viewer(seats, &mut viewer);
        viewer
    }

    /// Like [`Self::viewer`], but it replaces the contents of `viewer`, and reuses its memory.
    pub fn update_viewer(&self, seats: &[Seat], viewer: &mut Viewer) {
        seats.clone_into(&mut viewer.seats);
        viewer.teams.clear();
        viewer.teams.extend(seats.iter().filter_map(|&seat| self.team(seat)));
        viewer.foci.clear();
        viewer.foci.extend(seats.iter().filter_map(|&seat| self.focus(seat)));
        // One seat that looks everywhere makes its holder do so.
        if viewer.foci.len() < seats.len() {
            viewer.foci.clear();
        }
    }

    /// Whether a new player may take this empty seat now, by [`Game::is_open`].
    pub fn is_open(&self, seat: Seat) -> bool {
        self.state.is_open(seat)
    }

    /// In a turn-based game, all that a seat (or, for `None`, a spectator) may know, by [`Game::view`].
    pub fn view(&self, viewer: Option<Seat>) -> serde_json::Value {
        self.state.view(viewer)
    }

    /// In a turn-based game, the tick at which to step even if nothing arrives, by [`Game::next_deadline`].
    /// `None` once the match is over.
    pub fn next_deadline(&self) -> Option<Tick> {
        if self.result().is_some() {
            return None;
        }
        self.state.next_deadline()
    }

    /// What a computer player at `seat` has to decide now, by [`Game::decision`], with the command as JSON.
    /// `None` once the match is over.
    pub fn decision(&self, seat: Seat) -> Option<Decision<Arc<str>>> {
        if self.result().is_some() {
            return None;
        }
        self.state.decision(seat)
    }
}

impl Clone for World {
    fn clone(&self) -> Self {
        Self { is_predicting: self.is_predicting, ..Self::with_state(&self.rules, self.state.clone_box()) }
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "World({} at tick {})", self.rules.game().name(), self.tick())
    }
}
