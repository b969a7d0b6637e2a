//! Tickwire's client as a Bevy plugin.
//!
//! Insert a [`Room`], and its entities appear as Bevy's, each with [`Synced`] and, if it is anywhere, a `Transform`.
//! Remove the resource to leave.
//!
//! ```no_run
//! use bevy_app::prelude::*;
//! use bevy_ecs::prelude::*;
//! use tickwire_bevy::client_core::{Client, Join};
//! use tickwire_bevy::{Held, Own, Room, TickwireApp, TickwirePlugin, View};
//! use tickwire_cubes::{Controls, Cubes, Player};
//!
//! fn steer(mut held: ResMut<Held<Controls>>, own: Single<&View<Player>, With<Own>>) {
//!     held.x = -own.position.x.signum();
//! }
//!
//! let client = Client::new(Join::new("cubes", "ada")).with_game::<Cubes>();
//! App::new()
//!     .add_plugins(TickwirePlugin)
//!     .mirror_kind::<Player>()
//!     .send_input::<Controls>()
//!     .insert_resource(Room::join("127.0.0.1:4433", client)?)
//!     .add_systems(Update, steer)
//!     .run();
//! # Ok::<(), tickwire_bevy::ConnectError>(())
//! ```

mod input;
mod messages;
mod mirror;
mod room;
mod view;

use bevy_app::{App, Plugin, PreUpdate};
use bevy_ecs::prelude::*;
use serde::de::DeserializeOwned;
pub use tickwire_client_core as client_core;
use tickwire_sim::{Input, Viewed};

pub use self::input::Held;
pub use self::messages::{GameMessage, RoomMessage};
pub use self::mirror::{Mirror, Own, Synced};
pub use self::room::{ConnectError, Room};
pub use self::view::View;

/// Runs the [`Room`], whenever there is one.
pub struct TickwirePlugin;

/// All of the plugin's systems, in `PreUpdate`. What is written to [`Held`] before them shows on the same frame.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TickwireSystems;

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Step {
    Receive,
    Input,
    Mirror,
    /// Typed components and messages.
    Typed,
}

impl Plugin for TickwirePlugin {
    fn build(&self, app: &mut App) {
        let steps = (Step::Receive, Step::Input, Step::Mirror, Step::Typed);
        let mirror = (mirror::mirror, messages::forward.run_if(resource_exists::<Room>));
        app.add_message::<RoomMessage>()
            .init_resource::<Mirror>()
            .configure_sets(PreUpdate, steps.chain().in_set(TickwireSystems))
            .add_systems(PreUpdate, room::update.run_if(resource_exists::<Room>).in_set(Step::Receive))
            .add_systems(PreUpdate, mirror.chain().in_set(Step::Mirror));
    }
}

/// Tells the plugin a game's types.
pub trait TickwireApp {
    /// Gives each entity of the kind `T` a [`View<T>`].
    fn mirror_kind<T: Viewed<View: PartialEq + Send + Sync> + 'static>(&mut self) -> &mut Self;

    /// Adds the resource [`Held<I>`], and sends it as the first seat's input.
    fn send_input<I: Input + Sync>(&mut self) -> &mut Self;

    /// Also writes each of the game's events as a [`GameMessage<E>`].
    fn read_events<E: DeserializeOwned + Send + Sync + 'static>(&mut self) -> &mut Self;
}

impl TickwireApp for App {
    fn mirror_kind<T: Viewed<View: PartialEq + Send + Sync> + 'static>(&mut self) -> &mut Self {
        self.add_systems(PreUpdate, view::update::<T>.in_set(Step::Typed))
    }

    fn send_input<I: Input + Sync>(&mut self) -> &mut Self {
        self.init_resource::<Held<I>>()
            .add_systems(PreUpdate, input::send::<I>.run_if(resource_exists::<Room>).in_set(Step::Input))
    }

    fn read_events<E: DeserializeOwned + Send + Sync + 'static>(&mut self) -> &mut Self {
        self.add_message::<GameMessage<E>>().add_systems(PreUpdate, messages::parse::<E>.in_set(Step::Typed))
    }
}
