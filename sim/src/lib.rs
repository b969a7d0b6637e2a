//! Tickwire's deterministic core. A match is a pure function of its config, its seed and its
//! frames; implement [`Game`], and sync, rollback and replays all follow from that.
//!
//! A game starts with `use tickwire_sim::prelude::*`. One without physics can turn off the default
//! feature `physics`, and so compile no Rapier. One in 3D takes the feature `physics-3d` in its place, and
//! starts with `use tickwire_sim::three_d::prelude::*`.
//!
//! ```
//! use serde::{Deserialize, Serialize};
//! use tickwire_sim::Games;
//! use tickwire_sim::prelude::*;
//!
//! /// Each command is a pull, and ten pulls ahead win.
//! #[derive(Clone, Serialize, Deserialize)]
//! struct TugOfWar(i32);
//!
//! impl Game for TugOfWar {
//!     const NAME: &'static str = "tug";
//!     type Config = ();
//!     type Input = ();
//!     type Command = ();
//!     type Event = ();
//!
//!     fn setup(_: &()) -> Result<Setup, String> {
//!         Ok(Setup::real_time(2, [Kind::new("rope").group([Field::integer("at", -10..=10)])]))
//!     }
//!
//!     fn new(_: &(), _: Seed) -> Self {
//!         Self(0)
//!     }
//!
//!     fn step(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
//!         for seat in frame.commands().iter().filter_map(|pull| pull.seat) {
//!             self.0 += if seat == Seat(0) { -1 } else { 1 };
//!         }
//!         if self.0.abs() >= 10 {
//!             out.finish([Seat((self.0 > 0).into())], "pulled_over");
//!         }
//!     }
//!
//!     fn publish(&self, entities: &mut Entities) {
//!         entities.add("rope", EntityId(0)).with(self.0);
//!     }
//! }
//!
//! assert!(Games::new().with::<TugOfWar>().get("tug").is_ok());
//! ```
//!
//! # For tools and engine bindings
//!
//! None of these needs the game's type, a server or a socket.
//!
//! | To | Use |
//! |---|---|
//! | Bind a game to its options | [`Games`], [`GameType`], [`Rules`] |
//! | Learn its entities and its input | [`Schema`], [`Kind`], [`FieldGroup`], [`FieldType`], [`InputSchema`] |
//! | Learn the JSON of its commands, events and views | [`GameType::command_shape`], [`Shape`] |
//! | Run a match | [`World`], with a [`TickClock`] and perhaps a [`BotDriver`] |
//! | Read, write or replay a match file | [`log`] |
//! | Outlive a game's panic | [`catch_panic`] |
//!
//! This lists what any game sends, and to whom:
//!
//! ```
//! use tickwire_sim::{FieldType, Schema};
//!
//! fn describe(schema: &Schema) {
//!     for kind in schema.kinds() {
//!         for group in kind.groups() {
//!             for field in group.fields {
//!                 print!("{}.{} goes to {:?}", kind.name(), field.name(), group.visibility);
//!                 if let FieldType::Number { min, max, .. } = field.field_type() {
//!                     print!(", from {min} to {max}");
//!                 }
//!                 println!();
//!             }
//!         }
//!     }
//! }
//! ```

pub mod as_json;
mod bot;
mod clock;
mod computer;
mod diagnosis;
mod difference;
mod fingerprint;
mod game;
mod games;
mod input;
mod keyframe;
mod load;
pub mod log;
pub mod maths;
mod options;
mod panic;
mod partial;
mod path;
mod player;
mod prediction;
pub mod prelude;
mod replication;
mod report;
mod rng;
mod rules;
mod save;
mod setup;
#[cfg(not(target_family = "wasm"))]
mod shape;
#[cfg(not(target_family = "wasm"))]
pub mod sketch;
mod state;
#[cfg(feature = "physics-3d")]
pub mod three_d;
#[cfg(feature = "physics")]
mod two_d;
mod values;
mod view;
#[cfg(not(target_family = "wasm"))]
mod walk;
mod world;

pub use bot::BotDriver;
pub use clock::TickClock;
pub use computer::{Decision, Thinker};
pub use difference::Difference;
pub use fingerprint::physics_fingerprint;
pub use game::{Bot, Frame, Game, Issued, OldState, Outcome};
pub use games::Games;
pub use input::{Fields, Input, pack_input};
pub use keyframe::{KeyframeError, state_size};
pub use options::{check_options, nearest_key};
pub use panic::{Panic, call_game, catch_panic};
pub use partial::{BodyMotion, MemberReader, MemberWriter, PartialWorld, SetKey, SetReader, SetWriter};
pub use player::Player;
pub use prediction::{Level, predicted_set};
#[cfg(feature = "physics")]
pub use rapier2d;
pub use report::StepReport;
pub use rng::{Rng, Seed};
pub use rules::{GameType, Rules};
pub use setup::Setup;
#[cfg(not(target_family = "wasm"))]
pub use shape::{Shape, ShapeMember, ShapeVariant};
pub use tickwire_proto::input::{Held, InputSchema, PackedInput};
pub use tickwire_proto::message::{MatchResult, SyncMode};
pub use tickwire_proto::predicted::PredictedSet;
pub use tickwire_proto::snapshot::{Focus, Viewer};
pub use tickwire_proto::{
    Audience, Code, Entities, Entity, EntityId, Field, FieldGroup, FieldType, Grid, Kind, OutOfRange,
    ProtocolError, Reason, Schema, SchemaError, Seat, Skill, Team, Tick, TickRate, Timestamp, Value,
    Visibility,
};
#[cfg(feature = "physics")]
pub use two_d::{Body, Global, Hit, Physics, Reach, Rewound, Row, Table, typed};
pub use values::{IntegerValue, NumberValue, PlainValue, RotationValue, TextValue, VectorValue};
pub use view::{TypedEntities, Viewed};
pub use world::World;

#[doc = include_str!("derives/input.md")]
pub use tickwire_derive::Input;
#[cfg(feature = "physics")]
#[doc = include_str!("derives/replicate.md")]
pub use tickwire_derive::Replicate;
#[cfg(feature = "physics")]
#[doc = include_str!("derives/state.md")]
pub use tickwire_derive::State;
