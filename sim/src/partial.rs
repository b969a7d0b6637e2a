//! How a game's state is cut down to a predicted set, and built up from one.

use std::any::Any;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tickwire_proto::predicted::{PredictedSet, SetMember};
use tickwire_proto::snapshot::Viewer;
use tickwire_proto::{Entities, Entity, EntityId, Kind, ProtocolError, Seat, Team, Tick, Visibility};

use crate::panic::blame_game;
use crate::{load, save};

/// Enough for most members.
const USUAL_DATA_BYTES: usize = 48;
/// Keeps a client's bodies within what Rapier's arithmetic bears, whatever a server sends.
const MAX_STEPS: f32 = 1e9;

/// A state of which a client can hold a part, and step that with the game's own `step`.
///
/// `#[derive(State)]` implements it. Write it by hand only for a state that the derive cannot describe, such as
/// one with several physics worlds. Pass the type to [`Setup::with_state`](crate::Setup::with_state).
pub trait PartialWorld: Any + Sized {
    /// The game's config.
    type Config;

    /// Kinds of entity beside those that `setup` lists.
    fn kinds(_config: &Self::Config) -> Vec<Kind> {
        Vec::new()
    }

    /// Lists the entities of those kinds. `team` gives a seat's team. Without `needs_values` their values may be left out.
    fn publish_kinds(
        &self,
        _team: &dyn Fn(Seat) -> Option<Team>,
        _needs_values: bool,
        _entities: &mut Entities,
    ) {
    }

    /// Equal on two builds only if the physics of this state agree.
    fn physics_fingerprint() -> u64 {
        crate::physics_fingerprint()
    }

    /// Runs on a new state, with its match's public seed, and on a loaded one. `build` makes a new game from such a
    /// seed, so that a save can leave out what that has. It is false if a loaded state needs another level.
    fn attach_level(&mut self, _seed: Option<u64>, _build: &dyn Fn(u64) -> Self) -> bool {
        true
    }

    /// Runs after each step, except in a prediction.
    fn after_step(&mut self, _tick: Tick) {}

    /// Each entity that has an owner, for [`SetWriter::own_entities`]. It is asked once for all the sets of a tick.
    fn owners(&self) -> Vec<(Seat, EntityId)> {
        Vec::new()
    }

    /// Writes what one client needs to predict its seats. It must write nothing that the client may not know.
    fn write_set(&self, set: &mut SetWriter<'_>);

    /// Turns a new game into its level: removes all that a set may bring.
    fn clear(&mut self);

    /// A hash of what [`Self::clear`] leaves, by which a client checks that it has the server's level.
    fn level_hash(&self) -> u64;

    /// Adds a set to the level.
    fn read_set(&mut self, set: &SetReader<'_>) -> Result<(), ProtocolError>;

    /// The entities that the holder of `seats` predicts, each with its lead: 1 to draw it at the player's own
    /// time, 0 to interpolate it, and in between to blend the two.
    fn leads(&self, seats: &[Seat]) -> Vec<(EntityId, f32)>;

    /// How far apart the bodies of two entities would be, if they were where the entities say. It is negative
    /// where they overlap, and may be `None` if they are metres apart.
    fn gap_between(&self, _first: &Entity, _second: &Entity) -> Option<f32> {
        None
    }

    /// The names of the parts of the state that no set brings.
    fn unsent() -> Vec<String> {
        Vec::new()
    }

    /// Makes the part with this index in [`Self::unsent`] as a client has it, whose level is `level`.
    fn forget(&mut self, _index: usize, _level: &Self) {}
}

/// Names a member of a predicted set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetKey {
    /// An entity.
    Entity(EntityId),
    /// Something else of the state, by a number that the game chooses.
    Part(u32),
    /// A seat's occupant and input. Tickwire adds these itself.
    Seat(Seat),
}

impl SetKey {
    const CLASSES: u64 = 3;

    pub(crate) fn pack(self) -> u64 {
        match self {
            Self::Entity(id) => Self::CLASSES * u64::from(id.0),
            Self::Part(number) => Self::CLASSES * u64::from(number) + 1,
            Self::Seat(seat) => Self::CLASSES * u64::from(seat.0) + 2,
        }
    }

    fn unpack(key: u64) -> Self {
        let number = key / Self::CLASSES;
        match key % Self::CLASSES {
            0 => Self::Entity(EntityId(number as u32)),
            1 => Self::Part(number as u32),
            _ => Self::Seat(Seat(number as u16)),
        }
    }
}

/// Collects one client's predicted set.
pub struct SetWriter<'a> {
    pub(crate) viewer: &'a Viewer,
    pub(crate) sees: &'a dyn Fn(EntityId) -> bool,
    pub(crate) team: &'a dyn Fn(Seat) -> Option<Team>,
    /// Sorted.
    pub(crate) owners: &'a [(Seat, EntityId)],
    pub(crate) dt: f32,
    pub(crate) halvings: u32,
    pub(crate) members: Vec<SetMember>,
    /// The seats whose inputs go with the set.
    pub(crate) players: Vec<Seat>,
}

impl<'a> SetWriter<'a> {
    /// The client's seats.
    pub fn seats(&self) -> &'a [Seat] {
        &self.viewer.seats
    }

    /// The entities of the client's seats, by id, from [`PartialWorld::owners`].
    pub fn own_entities(&self) -> Vec<EntityId> {
        let mut own = Vec::new();
        for &seat in self.seats() {
            let first = self.owners.partition_point(|(owner, _)| *owner < seat);
            own.extend(self.owners[first..].iter().map_while(|&(owner, id)| (owner == seat).then_some(id)));
        }
        own.sort_unstable();
        own
    }

    /// Whether the game's [rule](crate::Setup::visible_by) lets the client see an entity.
    pub fn sees(&self, id: EntityId) -> bool {
        (self.sees)(id)
    }

    /// The narrowest audience that the client is in, for the fields of an entity with this owner.
    pub fn audience(&self, owner: Option<Seat>) -> Visibility {
        match owner {
            Some(owner) if self.seats().contains(&owner) => Visibility::Owner,
            Some(owner) if (self.team)(owner).is_some_and(|team| self.viewer.teams.contains(&team)) => {
                Visibility::Team
            }
            _ => Visibility::Everyone,
        }
    }

    /// How many of `wanted` members to write. A set that does not fit a datagram is asked for again, with half.
    pub fn room_for(&self, wanted: usize) -> usize {
        wanted.checked_shr(self.halvings).unwrap_or(0)
    }

    /// Adds a member. Give it its contents through what this returns.
    pub fn add(&mut self, key: SetKey) -> MemberWriter<'_> {
        let index = self.members.len();
        let data = Vec::with_capacity(USUAL_DATA_BYTES);
        self.members.push(SetMember { key: key.pack(), data, ..SetMember::default() });
        MemberWriter { member: &mut self.members[index], dt: self.dt }
    }

    /// Sends another player's public input too, so that the client can predict what that player does.
    pub fn add_player(&mut self, seat: Seat) {
        self.players.push(seat);
    }
}

/// A body whose motion can go into a set. Rapier's rigid bodies are, in both dimensions.
pub trait BodyMotion {
    /// On each of its axes, its place in metres or radians, and how fast that changes.
    fn axes(&self) -> impl Iterator<Item = [f32; 2]> + Clone;

    /// The reverse. With another number of axes, nothing changes.
    fn set_axes(&mut self, axes: &[[f32; 2]]);
}

/// The steps in a rate of 1 a second.
fn rate_scale(dt: f32) -> f32 {
    SetMember::STEPS_PER_UNIT * SetMember::RATE_TICKS as f32 * dt
}

/// Fills one member of a set.
pub struct MemberWriter<'a> {
    member: &'a mut SetMember,
    /// The length of a tick.
    dt: f32,
}

impl MemberWriter<'_> {
    /// Gives the member a body's pose and velocity, to a quarter of a millimetre.
    pub fn put_motion(&mut self, body: &impl BodyMotion) -> &mut Self {
        let quantise = |steps: f32| libm::roundf(steps).clamp(-MAX_STEPS, MAX_STEPS) as i32;
        let axes = body.axes();
        let motion = &mut self.member.motion;
        motion.clear();
        motion.extend(axes.clone().map(|[place, _]| quantise(place * SetMember::STEPS_PER_UNIT)));
        motion.extend(axes.map(|[_, rate]| quantise(rate * rate_scale(self.dt))));
        self
    }

    /// Appends a value, exactly. Only its bytes that change are sent again.
    ///
    /// # Panics
    /// If the value could not be in a game's state either.
    pub fn put(&mut self, value: &impl Serialize) -> &mut Self {
        match save::append(std::mem::take(&mut self.member.data), value) {
            Ok(bytes) => self.member.data = bytes,
            Err(error) => blame_game(format_args!("a predicted value cannot be sent: {error}")),
        }
        self
    }
}

/// A set that has come from the server.
pub struct SetReader<'a> {
    pub(crate) set: &'a PredictedSet,
    pub(crate) dt: f32,
}

impl SetReader<'_> {
    /// The members. Entities come in the order of their ids, and so do parts.
    pub fn members(&self) -> impl Iterator<Item = (SetKey, MemberReader<'_>)> {
        self.set.members().iter().map(|member| {
            (
                SetKey::unpack(member.key),
                MemberReader { motion: &member.motion, data: &member.data, dt: self.dt },
            )
        })
    }
}

/// Reads one member of a set, in the order in which it was written.
pub struct MemberReader<'a> {
    motion: &'a [i32],
    data: &'a [u8],
    dt: f32,
}

impl MemberReader<'_> {
    /// Whether the member was given a body's motion.
    pub fn has_motion(&self) -> bool {
        !self.motion.is_empty()
    }

    /// Gives a body the member's pose and velocity, if it has them.
    pub fn apply_motion(&self, body: &mut impl BodyMotion) {
        let (places, rates) = self.motion.split_at(self.motion.len() / 2);
        let axis = |(&place, &rate): (&i32, &i32)| {
            [place as f32 / SetMember::STEPS_PER_UNIT, rate as f32 / rate_scale(self.dt)]
        };
        body.set_axes(&places.iter().zip(rates).map(axis).collect::<Vec<_>>());
    }

    /// The next value.
    pub fn take<T: DeserializeOwned>(&mut self) -> Result<T, ProtocolError> {
        let unreadable = |error| ProtocolError::new(format!("a predicted value cannot be read: {error}"));
        let (value, rest) = load::take(self.data).map_err(unreadable)?;
        self.data = rest;
        Ok(value)
    }
}
