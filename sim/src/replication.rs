//! A [`PartialWorld`] and a rule of visibility, without the game's type.

use std::any::{Any, type_name};
use std::fmt;
use std::marker::PhantomData;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use tickwire_proto::{Entities, Entity, EntityId, ProtocolError, Seat, Team, Tick};

use crate::panic::{blame_game, call_game};
use crate::partial::{PartialWorld, SetReader, SetWriter};
use crate::rng::Seed;
use crate::state::AnyConfig;

type VisibilityRule = dyn Fn(&dyn Any, Option<Seat>, EntityId) -> bool + Send + Sync + RefUnwindSafe;

/// What a game's `setup` has said of its own type.
#[derive(Clone, Default)]
pub(crate) struct Replication {
    pub state: Option<Arc<dyn AnyPartialWorld>>,
    pub sees: Option<Arc<VisibilityRule>>,
}

impl Replication {
    pub fn set_state<G: PartialWorld>(&mut self) {
        self.state = Some(Arc::new(Typed::<G>(PhantomData)));
    }

    pub fn set_rule<G: Any>(&mut self, sees: fn(&G, Option<Seat>, EntityId) -> bool) {
        self.sees = Some(Arc::new(move |game, viewer, id| call_game(|| sees(typed(game), viewer, id))));
    }
}

impl fmt::Debug for Replication {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replication").finish_non_exhaustive()
    }
}

pub(crate) trait AnyPartialWorld: Send + Sync + RefUnwindSafe {
    fn publish(
        &self,
        game: &dyn Any,
        team: &dyn Fn(Seat) -> Option<Team>,
        needs_values: bool,
        entities: &mut Entities,
    );
    fn physics_fingerprint(&self) -> u64;
    fn attach_level(&self, game: &mut dyn Any, seed: Option<u64>, config: &dyn AnyConfig) -> bool;
    fn after_step(&self, game: &mut dyn Any, tick: Tick);
    fn owners(&self, game: &dyn Any) -> Vec<(Seat, EntityId)>;
    fn write_set(&self, game: &dyn Any, set: &mut SetWriter<'_>);
    /// Returns the level's hash.
    fn clear(&self, game: &mut dyn Any) -> u64;
    fn read_set(&self, game: &mut dyn Any, set: &SetReader<'_>) -> Result<(), ProtocolError>;
    fn leads(&self, game: &dyn Any, seats: &[Seat]) -> Vec<(EntityId, f32)>;
    fn gap_between(&self, game: &dyn Any, first: &Entity, second: &Entity) -> Option<f32>;
    fn unsent(&self) -> Vec<String>;
    fn forget(&self, game: &mut dyn Any, index: usize, level: &dyn Any);
}

struct Typed<G>(PhantomData<fn() -> G>);

fn wrong_type<G>() -> ! {
    blame_game(format_args!("`setup` names {}, which is not the game", type_name::<G>()))
}

fn typed<G: Any>(game: &dyn Any) -> &G {
    game.downcast_ref().unwrap_or_else(|| wrong_type::<G>())
}

fn typed_mut<G: Any>(game: &mut dyn Any) -> &mut G {
    game.downcast_mut().unwrap_or_else(|| wrong_type::<G>())
}

impl<G: PartialWorld> AnyPartialWorld for Typed<G> {
    fn publish(
        &self,
        game: &dyn Any,
        team: &dyn Fn(Seat) -> Option<Team>,
        needs_values: bool,
        entities: &mut Entities,
    ) {
        call_game(|| typed::<G>(game).publish_kinds(team, needs_values, entities));
    }

    fn physics_fingerprint(&self) -> u64 {
        G::physics_fingerprint()
    }

    fn attach_level(&self, game: &mut dyn Any, seed: Option<u64>, config: &dyn AnyConfig) -> bool {
        let build = |seed| match config.new_game(Seed::with_level(seed)).downcast() {
            Ok(level) => *level,
            Err(_) => wrong_type::<G>(),
        };
        call_game(|| typed_mut::<G>(game).attach_level(seed, &build))
    }

    fn after_step(&self, game: &mut dyn Any, tick: Tick) {
        call_game(|| typed_mut::<G>(game).after_step(tick));
    }

    fn owners(&self, game: &dyn Any) -> Vec<(Seat, EntityId)> {
        call_game(|| typed::<G>(game).owners())
    }

    fn write_set(&self, game: &dyn Any, set: &mut SetWriter<'_>) {
        call_game(|| typed::<G>(game).write_set(set));
    }

    fn clear(&self, game: &mut dyn Any) -> u64 {
        call_game(|| {
            let game = typed_mut::<G>(game);
            game.clear();
            game.level_hash()
        })
    }

    fn read_set(&self, game: &mut dyn Any, set: &SetReader<'_>) -> Result<(), ProtocolError> {
        call_game(|| typed_mut::<G>(game).read_set(set))
    }

    fn leads(&self, game: &dyn Any, seats: &[Seat]) -> Vec<(EntityId, f32)> {
        call_game(|| typed::<G>(game).leads(seats))
    }

    fn gap_between(&self, game: &dyn Any, first: &Entity, second: &Entity) -> Option<f32> {
        call_game(|| typed::<G>(game).gap_between(first, second))
    }

    fn unsent(&self) -> Vec<String> {
        call_game(G::unsent)
    }

    fn forget(&self, game: &mut dyn Any, index: usize, level: &dyn Any) {
        call_game(|| typed_mut::<G>(game).forget(index, typed(level)));
    }
}
