//! A match as a predicting client has it: the level, and the set that the server cuts out for it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tickwire_proto::frame::Identity;
use tickwire_proto::input::{Held, PackedInput};
use tickwire_proto::predicted::{PredictedSet, SetMember};
use tickwire_proto::snapshot::Viewer;
use tickwire_proto::{EntityId, ProtocolError, Seat, Tick};

use crate::partial::{SetKey, SetReader, SetWriter};
use crate::player::Player;
use crate::replication::AnyPartialWorld;
use crate::rng::Seed;
use crate::rules::Rules;
use crate::world::World;

/// Enough for most sets.
const USUAL_MEMBERS: usize = 16;

/// What a client learns of a player whom it predicts. What the backend vouches for is left out.
#[derive(Serialize, Deserialize)]
struct PublicPlayer {
    input: [u8; 8],
    connected: bool,
    is_computer: bool,
    last_command: u64,
    name: Arc<str>,
}

impl From<PublicPlayer> for Player {
    fn from(player: PublicPlayer) -> Self {
        Self {
            identity: Identity {
                name: player.name,
                data: "null".into(),
                member: u64::from(!player.is_computer),
            },
            connected: player.connected,
            held: Held { input: PackedInput(u64::from_le_bytes(player.input)), view_delay: 0 },
            last_command: player.last_command,
        }
    }
}

/// The predicted set of the holder of `viewer`'s seats; `None` if the game is not [predicted](Rules::is_predicted).
/// Each of `halvings` leaves out half of the bodies around the player's own.
pub fn predicted_set(world: &World, viewer: &Viewer, halvings: u32) -> Option<PredictedSet> {
    let rules = world.rules();
    let state = rules.predicted_state()?;
    let owners = world.owners.get_or_init(|| {
        let mut owners = state.owners(world.state.game());
        owners.sort_unstable();
        owners
    });
    let mut set = SetWriter {
        viewer,
        sees: &|id| world.sees(&viewer.seats, id),
        team: &|seat| world.team(seat),
        owners,
        dt: rules.schema().tick_rate().dt(),
        halvings,
        members: Vec::with_capacity(USUAL_MEMBERS),
        players: viewer.seats.clone(),
    };
    state.write_set(world.state.game(), &mut set);
    for seat in std::mem::take(&mut set.players) {
        let Some(player) = world.player(seat) else { continue };
        let is_own = viewer.seats.contains(&seat);
        let mut input = player.held.input;
        if !is_own {
            input = rules.config().public_input(rules.schema().input(), input);
        }
        set.add(SetKey::Seat(seat)).put(&PublicPlayer {
            input: input.0.to_le_bytes(),
            connected: player.connected,
            is_computer: player.is_computer(),
            last_command: if is_own { player.last_command } else { 0 },
            name: player.name().clone(),
        });
    }
    Some(PredictedSet::new(set.members))
}

/// A match without its entities. A client adds each predicted set to a copy of it.
pub struct Level {
    world: World,
    state: Arc<dyn AnyPartialWorld>,
    hash: u64,
}

impl Level {
    /// The level of the match with this seed; `None` if the game is not [predicted](Rules::is_predicted).
    /// A client passes [`Seed::with_level`].
    pub fn new(rules: &Rules, seed: Seed) -> Option<Self> {
        let state = rules.predicted_state()?.clone();
        let mut world = World::new(rules, seed);
        world.is_predicting = true;
        let hash = state.clear(world.state.game_mut());
        Some(Self { world, state, hash })
    }

    /// Equal for two levels with the same geometry.
    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// The partial world of a set of `tick`. Its steps are predictions, and never end the match.
    pub fn with_set(&self, tick: Tick, set: &PredictedSet) -> Result<World, ProtocolError> {
        let mut world = self.world.clone();
        let set = SetReader { set, dt: world.rules().schema().tick_rate().dt() };
        let room = world.state.room_mut();
        room.tick = tick;
        for (key, mut member) in set.members() {
            if let SetKey::Seat(seat) = key
                && let Some(occupant) = room.players.get_mut(seat.index())
            {
                *occupant = Some(member.take::<PublicPlayer>()?.into());
            }
        }
        self.state.read_set(world.state.game_mut(), &set)?;
        Ok(world)
    }

    /// The entities of `world` that the holder of `seats` predicts, by id. Each has its lead, from 0 for the
    /// interpolated time to 1 for the player's own.
    pub fn leads(&self, world: &World, seats: &[Seat]) -> Vec<(EntityId, f32)> {
        let mut leads = self.state.leads(world.state.game(), seats);
        leads.sort_unstable_by_key(|(id, _)| *id);
        leads
    }

    /// Whether a set has this entity.
    pub fn is_in(set: &PredictedSet, id: EntityId) -> bool {
        set.get(SetKey::Entity(id).pack()).is_some()
    }

    /// Keeps, of the bodies in `set` that are not `own`, the `max` that are nearest to one that is. Returns how many
    /// there were.
    pub fn keep_nearest(set: &mut PredictedSet, own: &[EntityId], max: usize) -> usize {
        let is_own = |member: &&SetMember| own.iter().any(|&id| SetKey::Entity(id).pack() == member.key);
        let (own, others): (Vec<_>, Vec<_>) =
            set.members().iter().filter(|member| !member.motion.is_empty()).partition(is_own);
        let count = others.len();
        if count > max && !own.is_empty() {
            let distance = |other: &SetMember| own.iter().map(|own| own.steps_to(other)).min().unwrap_or(0);
            let mut ranked: Vec<_> = others.iter().map(|other| (distance(other), other.key)).collect();
            ranked.sort_unstable();
            set.retain(|member| ranked[max..].iter().all(|&(_, key)| key != member.key));
        }
        count
    }

    /// For each part of the state that no set brings, its name, and a copy of `world` that has that part as a
    /// client does. Stepping those shows which of them a prediction misses.
    pub fn with_unsent_forgotten(&self, world: &World) -> Vec<(String, World)> {
        let mut copies = Vec::new();
        for (index, name) in self.state.unsent().into_iter().enumerate() {
            let mut copy = world.clone();
            self.state.forget(copy.state.game_mut(), index, self.world.state.game());
            copies.push((name, copy));
        }
        copies
    }
}
