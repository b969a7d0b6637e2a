//! A game without its type, and a game bound to one config. From here on no code needs the game's type.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde_json::{Map, Value};
use tickwire_proto::message::SyncMode;
use tickwire_proto::{Code, Reason, Schema, SchemaError, Visibility};

use crate::game::Game;
use crate::input::describe_input;
use crate::options::nearest_key;
use crate::panic::{call_game, catch_panic};
use crate::replication::{AnyPartialWorld, Replication};
use crate::rng::Seed;
use crate::setup::{Secrets, Setup};
#[cfg(not(target_family = "wasm"))]
use crate::shape::{GameShapes, Shape};
use crate::state::{AnyConfig, AnyState, TypedConfig};

/// The most seats that `inputs` sync serves: each one's input is a cause of rollbacks for all.
const MAX_INPUTS_SEATS: u16 = 8;

/// A game, without its type.
#[derive(Clone, Copy, Debug)]
pub struct GameType {
    name: &'static str,
    rules_version: u32,
    replays_from: u32,
    upgrades_from: u32,
    configure: fn(Self, Map<String, Value>) -> Result<Rules, ConfigureError>,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) shapes: GameShapes,
}

impl GameType {
    /// The game `G`.
    pub fn of<G: Game>() -> Self {
        Self {
            name: G::NAME,
            rules_version: G::RULES_VERSION,
            replays_from: G::REPLAYS_FROM,
            upgrades_from: G::UPGRADES_FROM.min(G::REPLAYS_FROM),
            configure: configure::<G>,
            #[cfg(not(target_family = "wasm"))]
            shapes: GameShapes::of::<G>(),
        }
    }

    /// [`Game::NAME`].
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// [`Game::RULES_VERSION`].
    pub fn rules_version(&self) -> u32 {
        self.rules_version
    }

    /// Whether it steps a state of this rules version as that version did. See [`Game::REPLAYS_FROM`].
    pub(crate) fn replays(&self, version: u32) -> bool {
        (self.replays_from..=self.rules_version).contains(&version)
    }

    /// The rules versions whose running matches it can play on, from [`Game::UPGRADES_FROM`] to its own.
    pub fn resumable_versions(&self) -> RangeInclusive<u32> {
        self.upgrades_from..=self.rules_version
    }

    /// Equal on two builds only if this game's physics agree. It is 0 where that cannot be told.
    pub fn physics_fingerprint(&self) -> u64 {
        let rules = catch_panic(|| self.configure(Map::new()).ok()).ok().flatten();
        match rules.as_ref().and_then(|rules| rules.replication().state.as_ref()) {
            Some(state) => state.physics_fingerprint(),
            None => crate::physics_fingerprint(),
        }
    }

    /// Binds the game to its default config with `options` laid over it. The error is a
    /// [`Code::BAD_REQUEST`] that names the option.
    pub fn configure(&self, options: Map<String, Value>) -> Result<Rules, Reason> {
        (self.configure)(*self, options)
            .map_err(|error| Code::BAD_REQUEST.because(format!("{}: {error}", self.name)))
    }

    /// The same for options written as a JSON object. Empty text means none.
    pub fn configure_json(&self, options: &str) -> Result<Rules, Reason> {
        self.configure(Rules::parse_options(options)?)
    }

    /// The same for a whole config that an earlier build may have written. The options that the game no
    /// longer has are dropped.
    pub fn reconfigure(&self, config: &str) -> Result<Rules, Reason> {
        if let Ok(rules) = self.configure_json(config) {
            return Ok(rules);
        }
        let defaults = self.configure(Map::new())?;
        let known = Rules::parse_options(defaults.config_json())?;
        let mut options = Rules::parse_options(config)?;
        options.retain(|key, _| known.contains_key(key));
        self.configure(options)
    }
}

#[cfg(not(target_family = "wasm"))]
impl GameType {
    /// The JSON that the game takes as a command.
    pub fn command_shape(&self) -> Shape {
        (self.shapes.command)()
    }

    /// The JSON of its events, if they are `()` or [described](crate::Games::describe_events).
    pub fn event_shape(&self) -> Option<Shape> {
        self.shapes.event.map(|trace| trace())
    }

    /// The JSON of its views, if they are [described](crate::Games::describe_view).
    pub fn view_shape(&self) -> Option<Shape> {
        self.shapes.view.map(|trace| trace())
    }
}

#[derive(Debug, thiserror::Error)]
enum ConfigureError {
    #[error("there is no option {key:?}; the nearest is {nearest:?}")]
    UnknownOption { key: String, nearest: String },
    #[error("there is no option {key:?}; the game has none")]
    NoOptions { key: String },
    #[error("option {key:?}: {error}")]
    BadValue { key: String, error: serde_json::Error },
    #[error("{0}")]
    Json(serde_json::Error),
    /// [`Game::setup`] refused the config, in these words.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Schema(SchemaError),
}

fn configure<G: Game>(game: GameType, options: Map<String, Value>) -> Result<Rules, ConfigureError> {
    let read = |json: Value| call_game(|| serde_json::from_value::<G::Config>(json));
    let write = |config: &G::Config| call_game(|| serde_json::to_value(config)).map_err(ConfigureError::Json);

    let mut json = write(&call_game(G::default_config))?;
    for (key, value) in options {
        check_is_option(&key, &json)?;
        json[&key] = value;
        // The config is read after each option, so that an error can name the option.
        if let Err(error) = read(json.clone()) {
            return Err(ConfigureError::BadValue { key, error });
        }
    }
    let config_json = json.to_string().into();
    let config = read(json).map_err(ConfigureError::Json)?;

    let mut setup = call_game(|| G::setup(&config)).map_err(ConfigureError::Refused)?;
    let input = describe_input::<G::Input>().map_err(ConfigureError::Schema)?;
    let kinds = std::mem::take(&mut setup.kinds);
    let schema = Schema::new(setup.tick_rate, setup.seats, kinds, input).map_err(ConfigureError::Schema)?;
    // Written again from the typed config, where `1` and `1.0` have become the same value.
    let queue_key = queue_key(write(&config)?, &setup);
    let config = Box::new(TypedConfig::<G>(config));
    Ok(Rules(Arc::new(RulesData { game, setup, schema, config_json, queue_key, config })))
}

fn check_is_option(key: &str, config: &Value) -> Result<(), ConfigureError> {
    if config.get(key).is_some() {
        return Ok(());
    }
    let known = config.as_object().into_iter().flat_map(Map::keys).map(String::as_str);
    let nearest = nearest_key(key, known);
    let key = key.to_owned();
    Err(match nearest {
        Some(nearest) => ConfigureError::UnknownOption { key, nearest: nearest.to_owned() },
        None => ConfigureError::NoOptions { key },
    })
}

/// A hash of the config without the wish for a side, in which the players of one match may differ.
fn queue_key(mut config: Value, setup: &Setup) -> u64 {
    if let Some(sides) = &setup.sides
        && let Some(options) = config.as_object_mut()
    {
        options.remove(sides.option);
    }
    xxhash_rust::xxh3::xxh3_64(config.to_string().as_bytes())
}

struct RulesData {
    game: GameType,
    setup: Setup,
    schema: Schema,
    config_json: Arc<str>,
    queue_key: u64,
    config: Box<dyn AnyConfig>,
}

/// A game bound to one checked config: all that a [`World`](crate::World) needs beside its seed, and all that
/// a room needs to know of its game. [`GameType::configure`] makes one. Cheap to clone.
#[derive(Clone)]
pub struct Rules(Arc<RulesData>);

impl Rules {
    /// Reads a game's options from a JSON object. Empty text means none.
    pub fn parse_options(json: &str) -> Result<Map<String, Value>, Reason> {
        if json.is_empty() {
            return Ok(Map::new());
        }
        // A game with no options has the config `null`.
        match serde_json::from_str::<Option<_>>(json) {
            Ok(options) => Ok(options.unwrap_or_default()),
            Err(error) => {
                Err(Code::BAD_REQUEST.because(format!("the options are not a JSON object: {error}")))
            }
        }
    }

    /// The game.
    pub fn game(&self) -> GameType {
        self.0.game
    }

    /// The game's entities, input, seats and tick rate.
    pub fn schema(&self) -> &Schema {
        &self.0.schema
    }

    /// The whole config, as JSON.
    pub fn config_json(&self) -> &Arc<str> {
        &self.0.config_json
    }

    /// Whether the game steps only when something happens.
    pub fn is_turn_based(&self) -> bool {
        self.0.setup.sync.is_none()
    }

    /// Whether the server can play a seat: by [`Game::bot`] in real time, or else by [`Game::decision`].
    pub fn has_computer(&self) -> bool {
        self.0.setup.has_computer || !self.is_turn_based()
    }

    /// How many players a quick match waits for.
    pub fn players_to_start(&self) -> u16 {
        self.0.setup.players_to_start.clamp(1, self.0.setup.seats)
    }

    /// Equal for two configs of a game if their players may be matched with each other.
    pub fn queue_key(&self) -> u64 {
        self.0.queue_key
    }

    /// The side of the player who enters after `earlier` others, in a game that has declared
    /// [`Setup::sides_by_entry`].
    pub fn side_by_entry(&self, earlier: usize) -> Option<u16> {
        self.0.setup.sides.as_ref()?.by_entry.get(earlier).copied()
    }

    /// The side that a player wishes for, if any. `options` are that player's own, which made these rules.
    pub fn side_wished(&self, options: &Map<String, Value>) -> Option<u16> {
        let wish = options.get(self.0.setup.sides.as_ref()?.option)?;
        if wish.is_null() { None } else { self.side_by_entry(0) }
    }

    /// Each reason why no new room should have this config, as given to [`Setup::unfair`].
    pub fn unfairness(&self) -> &[String] {
        &self.0.setup.unfairness
    }

    /// Whether the game has declared [`Setup::without_secrets`].
    pub fn has_no_secrets(&self) -> bool {
        self.0.setup.secrets == Secrets::Nothing
    }

    /// The first field that is not for everyone, as `kind.field`, unless the game has no secrets.
    fn secret_field(&self) -> Option<String> {
        if self.has_no_secrets() {
            return None;
        }
        for kind in self.schema().kinds() {
            for group in kind.groups() {
                if group.visibility != Visibility::Everyone
                    && let Some(field) = group.fields.first()
                {
                    return Some(format!("{}.{}", kind.name(), field.name()));
                }
            }
        }
        None
    }

    /// Whether the game has declared [`Setup::with_state`].
    pub fn has_state(&self) -> bool {
        self.replication().state.is_some()
    }

    /// Whether clients in `snapshots` sync predict it with its own `step`.
    pub fn is_predicted(&self) -> bool {
        self.predicted_state().is_some()
    }

    /// What one client's predicted sets may take.
    pub fn prediction_bytes_per_second(&self) -> u32 {
        self.0.setup.set_bytes_per_second
    }

    /// The limit of [`Setup::snapshot_bytes_per_second`].
    pub fn snapshot_bytes_per_second(&self) -> u32 {
        self.0.setup.snapshot_bytes_per_second
    }

    /// Whether the game has declared [`Setup::visible_by`].
    pub fn hides_entities(&self) -> bool {
        self.replication().sees.is_some()
    }

    pub(crate) fn replication(&self) -> &Replication {
        &self.0.setup.replication
    }

    pub(crate) fn predicted_state(&self) -> Option<&Arc<dyn AnyPartialWorld>> {
        let is_wanted = self.prediction_bytes_per_second() > 0 && !self.is_turn_based();
        if is_wanted { self.replication().state.as_ref() } else { None }
    }

    /// Snapshots a second: at least one, and at most one on each tick.
    pub fn snapshot_rate(&self) -> u16 {
        self.0.setup.snapshot_rate.clamp(1, self.0.setup.tick_rate.0)
    }

    /// The sync mode of a room that asks for `wanted`; `None` for a turn-based game. `inputs` sync is
    /// refused where it would give away secrets, or the room has too many seats for it.
    pub fn sync(&self, wanted: Option<SyncMode>) -> Result<Option<SyncMode>, Reason> {
        let Setup { sync: default, seats, secrets, .. } = self.0.setup;
        let mode = wanted.or(default);
        if mode != Some(SyncMode::Inputs) {
            return Ok(if self.is_turn_based() { None } else { mode });
        }
        let refuse = |why: &str| {
            Err(Code::BAD_REQUEST.because(format!("{} cannot use inputs sync: {why}", self.game().name)))
        };
        if secrets == Secrets::InState || self.hides_entities() || self.is_turn_based() {
            return refuse("it would show every client the whole state");
        }
        if let Some(field) = self.secret_field() {
            // Where it is only the game's default, the room falls back to the mode that keeps the secret.
            if wanted.is_none() {
                return Ok(Some(SyncMode::Snapshots));
            }
            return refuse(&format!(
                "it would show every client the private field {field}; a game in which nothing is secret can \
                 say so with `Setup::without_secrets`"
            ));
        }
        if seats > MAX_INPUTS_SEATS {
            return refuse(&format!("the room has {seats} seats, and the limit is {MAX_INPUTS_SEATS}"));
        }
        Ok(mode)
    }

    /// Binds the game to `options` for a room that asks for the sync mode `wanted`. Where the mode
    /// cannot serve the game's default number of seats, and `options` does not set `seats`, the room
    /// gets as many as it can serve.
    pub fn for_room(
        game: GameType,
        mut options: Map<String, Value>,
        wanted: Option<SyncMode>,
    ) -> Result<Self, Reason> {
        let rules = game.configure(options.clone())?;
        let has_too_many_seats =
            wanted == Some(SyncMode::Inputs) && rules.schema().seats() > MAX_INPUTS_SEATS;
        if has_too_many_seats && !options.contains_key("seats") {
            options.insert("seats".to_owned(), MAX_INPUTS_SEATS.into());
            return Ok(game.configure(options).unwrap_or(rules));
        }
        Ok(rules)
    }

    /// Checks that `json` is one of the game's commands.
    pub fn check_command(&self, json: &str) -> Result<(), Reason> {
        self.0.config.check_command(json)
    }

    /// Gives a new or a loaded state what its saves leave out. See [`PartialWorld::attach_level`](crate::PartialWorld).
    pub(crate) fn attach_level(&self, state: &mut dyn AnyState, seed: Option<Seed>) -> bool {
        let Some(typed) = &self.replication().state else { return true };
        typed.attach_level(state.game_mut(), seed.map(Seed::level_number), self.config())
    }

    pub(crate) fn config(&self) -> &dyn AnyConfig {
        &*self.0.config
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.0.game.name, self.0.config_json)
    }
}
