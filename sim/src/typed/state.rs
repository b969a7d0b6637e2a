//! A state made of one physics world and some tables, as a [`PartialWorld`](crate::PartialWorld).

use serde::{Deserialize, Serialize};
use tickwire_proto::{Entities, Entity, EntityId, Kind, ProtocolError, Seat, Team, Tick, Visibility};

use super::physics::{Physics, SentJoint};
use super::table::{AnyTable, RowHead};
use crate::partial::{MemberReader, MemberWriter, SetKey, SetReader, SetWriter};

/// The member with the state's own `#[predict]` fields.
const FIELDS: SetKey = SetKey::Part(0);

/// A game's state, by its parts. See the [derive](macro@crate::State).
pub trait State: 'static {
    /// The game's config.
    type Config;
    /// Its `#[server]` fields, and then those of each table's kind.
    fn unsent_fields() -> (&'static [&'static str], Vec<String>);
    /// The kinds of its tables.
    fn table_kinds(config: &Self::Config) -> Vec<Kind>;
    /// Its world and its tables.
    fn parts(&self) -> (&Physics, Vec<&dyn AnyTable>);
    /// The same, to change them.
    fn parts_mut(&mut self) -> (&mut Physics, Vec<&mut dyn AnyTable>);
    /// Writes its `#[predict]` fields.
    fn write_fields(&self, member: &mut MemberWriter<'_>);
    /// Reads them.
    fn read_fields(&mut self, member: &mut MemberReader<'_>) -> Result<(), ProtocolError>;
    /// Copies the `#[server]` field with this index from `level`.
    fn forget_field(&mut self, index: usize, level: &Self);
}

/// What comes before an entity's own fields.
#[derive(Serialize, Deserialize)]
struct EntityHeader {
    table: u8,
    owner: Option<Seat>,
    audience: Visibility,
    is_asleep: bool,
}

fn is_own(head: RowHead, seats: &[Seat]) -> bool {
    head.owner.is_some_and(|owner| seats.contains(&owner))
}

fn lead_in(near: &[(EntityId, f32)], id: EntityId) -> Option<f32> {
    near.binary_search_by_key(&id, |(id, _)| *id).ok().map(|index| near[index].1)
}

/// The entities of a set, by id. What this costs follows the set, and not the size of the world.
fn choose_entities(physics: &Physics, tables: &[&dyn AnyTable], set: &SetWriter<'_>) -> Vec<EntityId> {
    let mut chosen = set.own_entities();
    let own_bodies: Vec<_> = chosen.iter().filter_map(|&id| physics.body_of(id)).collect();
    let max = set.room_for(physics.max_near_bodies());
    let near = physics.near(set.seats(), &own_bodies, &|id| set.sees(id), max);
    chosen.extend(near.into_iter().map(|(id, _)| id));
    for table in tables.iter().filter(|table| table.is_global()) {
        chosen.extend(table.heads().into_iter().map(|head| head.id).filter(|&id| set.sees(id)));
    }
    chosen.sort_unstable();
    chosen
}

fn write_entities(physics: &Physics, tables: &[&dyn AnyTable], set: &mut SetWriter<'_>) {
    let seats = set.seats();
    let chosen = choose_entities(physics, tables, set);
    for &id in &chosen {
        let found = tables.iter().enumerate().find_map(|(number, table)| Some((number, table.find(id)?)));
        let Some((number, (index, RowHead { owner, body, .. }))) = found else { continue };
        if let Some(owner) = owner.filter(|owner| !seats.contains(owner)) {
            set.add_player(owner);
        }
        let audience = set.audience(owner);
        let rigid_body = body.and_then(|handle| physics.bodies.get(handle));
        let is_asleep = rigid_body.is_some_and(|body| body.is_sleeping());
        let mut member = set.add(SetKey::Entity(id));
        member.put(&EntityHeader { table: number as u8, owner, audience, is_asleep });
        tables[number].write_row(index, audience, &mut member);
        if let (Some(handle), Some(rigid_body)) = (body, rigid_body) {
            let is_in_set = |id| chosen.binary_search(&id).is_ok();
            member.put_motion(rigid_body).put(&physics.joints_to_send(handle, is_in_set));
        }
    }
}

fn read_entities(
    physics: &mut Physics,
    tables: &mut [&mut dyn AnyTable],
    set: &SetReader<'_>,
) -> Result<(), ProtocolError> {
    let mut joints: Vec<SentJoint> = Vec::new();
    let mut sleepers = Vec::new();
    for (key, mut member) in set.members() {
        let SetKey::Entity(id) = key else { continue };
        let EntityHeader { table, owner, audience, is_asleep } = member.take()?;
        let Some(table) = tables.get_mut(usize::from(table)) else {
            return Err(ProtocolError::new("a predicted set names a table that the game lacks"));
        };
        let head = RowHead { id, owner, body: None };
        if let Some(body) = table.read_row(head, audience, &mut member, physics)? {
            joints.extend(member.take::<Vec<SentJoint>>()?);
            if is_asleep {
                sleepers.push(body);
            }
        }
    }
    for joint in &joints {
        physics.restore_joint(joint);
    }
    physics.prepare_queries();
    physics.put_back_to_sleep(sleepers);
    Ok(())
}

impl<S: State> TypedWorld for S {}

/// The methods of [`PartialWorld`](crate::PartialWorld) for any [`State`], to which the derive passes each call.
/// A blanket `impl` of that trait itself could serve only one of the two dimensions.
#[expect(missing_docs)]
pub trait TypedWorld: State + Sized {
    fn kinds(config: &Self::Config) -> Vec<Kind> {
        Self::table_kinds(config)
    }

    fn publish_kinds(
        &self,
        team: &dyn Fn(Seat) -> Option<Team>,
        needs_values: bool,
        entities: &mut Entities,
    ) {
        let (physics, tables) = self.parts();
        for table in tables {
            table.publish(physics, team, needs_values, entities);
        }
    }

    fn physics_fingerprint() -> u64 {
        super::dimension::physics_fingerprint()
    }

    fn attach_level(&mut self, seed: Option<u64>, build: &dyn Fn(u64) -> Self) -> bool {
        let physics = self.parts_mut().0;
        match physics.wanted_level(seed) {
            Some(seed) => physics.take_meshes(seed, build(seed).parts_mut().0),
            None => true,
        }
    }

    fn after_step(&mut self, _: Tick) {
        self.parts_mut().0.record_history();
    }

    fn owners(&self) -> Vec<(Seat, EntityId)> {
        let heads = self.parts().1.into_iter().flat_map(|table| table.heads());
        heads.filter_map(|head| Some((head.owner?, head.id))).collect()
    }

    fn write_set(&self, set: &mut SetWriter<'_>) {
        let (physics, tables) = self.parts();
        let ids_taken: Vec<_> = set.seats().iter().map(|&seat| (seat, physics.ids_taken_by(seat))).collect();
        self.write_fields(set.add(FIELDS).put(&ids_taken));
        write_entities(physics, &tables, set);
    }

    fn clear(&mut self) {
        let (physics, tables) = self.parts_mut();
        physics.remove_entities();
        for table in tables {
            table.clear();
        }
    }

    fn level_hash(&self) -> u64 {
        self.parts().0.geometry_hash()
    }

    fn read_set(&mut self, set: &SetReader<'_>) -> Result<(), ProtocolError> {
        if let Some((_, mut member)) = set.members().find(|(key, _)| *key == FIELDS) {
            for (seat, count) in member.take::<Vec<(Seat, u32)>>()? {
                self.parts_mut().0.set_ids_taken_by(seat, count);
            }
            self.read_fields(&mut member)?;
        }
        let (physics, mut tables) = self.parts_mut();
        read_entities(physics, &mut tables, set)
    }

    fn leads(&self, seats: &[Seat]) -> Vec<(EntityId, f32)> {
        let (physics, tables) = self.parts();
        let near = physics.leads(seats);
        let mut leads = Vec::new();
        for table in tables {
            for head in table.heads() {
                let is_ahead = table.is_global() || is_own(head, seats);
                leads.push((head.id, if is_ahead { 1.0 } else { lead_in(&near, head.id).unwrap_or(0.0) }));
            }
        }
        leads
    }

    fn gap_between(&self, first: &Entity, second: &Entity) -> Option<f32> {
        self.parts().0.gap_between(first, second)
    }

    fn unsent() -> Vec<String> {
        let (own, of_tables) = Self::unsent_fields();
        own.iter().map(ToString::to_string).chain(of_tables).collect()
    }

    fn forget(&mut self, index: usize, level: &Self) {
        let Some(mut index) = index.checked_sub(Self::unsent_fields().0.len()) else {
            return self.forget_field(index, level);
        };
        for table in self.parts_mut().1 {
            match index.checked_sub(table.unsent_count()) {
                Some(later) => index = later,
                None => return table.forget(index),
            }
        }
    }
}
