//! The small cubes, and whose colour they have.

use serde::{Deserialize, Serialize};
use tickwire_sim::three_d::prelude::*;

use crate::{Config, GRAVITY, Player, REACH, TOP_SPEED, solid_cube};

const SIDE: f32 = 0.4;

/// A small cube.
#[derive(Clone, Serialize, Deserialize, Replicate)]
#[replicate(body(reach = REACH, speed = TOP_SPEED, gravity = GRAVITY), always_of_interest, priority = 64)]
pub struct Cube {
    /// One more than the seat of the player who has moved it, or 0 while it rests.
    #[field(0..=16)]
    colour: u8,
}

impl Body for Cube {
    fn build(&self) -> (RigidBodyBuilder, ColliderBuilder) {
        solid_cube(SIDE)
    }
}

impl Cube {
    pub(crate) fn paint(&mut self, seat: Seat) {
        self.colour = seat.0 as u8 + 1;
    }
}

/// A square grid around the middle, a metre apart, at rest.
pub(crate) fn lay_out(config: &Config, physics: &mut Physics) -> Table<Cube> {
    let mut cubes = Table::new();
    let side = config.grid_side();
    let along = |line: u16| f32::from(line) - f32::from(side - 1) / 2.0;
    for index in 0..config.cubes {
        let place = Vector::new(along(index % side), SIDE / 2.0, along(index / side));
        cubes.spawn(physics, None, place, Cube { colour: 0 });
    }
    // Until its first step, Rapier lets a body that is put to sleep fall through the floor.
    physics.step();
    for cube in cubes.iter() {
        physics.bodies[cube.body()].sleep();
    }
    cubes
}

/// The entities whose bodies touch this one.
fn touching(body: RigidBodyHandle, physics: &Physics) -> impl Iterator<Item = EntityId> {
    let own = physics.bodies[body].colliders()[0];
    let pairs = physics.contact_pairs_with(own).filter(|pair| pair.has_any_active_contact());
    pairs.filter_map(move |pair| {
        let other = if pair.collider1 == own { pair.collider2 } else { pair.collider1 };
        Physics::entity_of(physics.colliders.get(other)?)
    })
}

/// After a step: colours spread by touch and fade at rest, and nothing goes above the top speed.
pub(crate) fn follow_up(cubes: &mut Table<Cube>, players: &Table<Player>, physics: &mut Physics) {
    for player in players.iter().filter(|player| !physics.bodies[player.body()].is_sleeping()) {
        for id in touching(player.body(), physics) {
            if let (Some(cube), Some(seat)) = (cubes.get_mut(id), player.owner()) {
                cube.paint(seat);
            }
        }
    }
    for cube in cubes.iter_mut().filter(|cube| cube.colour != 0) {
        if physics.bodies[cube.body()].is_sleeping() {
            cube.colour = 0;
        }
    }
    let awake = physics.active_bodies().filter(|(_, body)| body.is_dynamic() && !body.is_sleeping());
    let awake: Vec<_> = awake.map(|(handle, _)| handle).collect();
    for handle in awake {
        let velocity = physics.bodies[handle].linvel();
        if velocity.length_squared() > TOP_SPEED * TOP_SPEED {
            physics.bodies[handle].set_linvel(velocity.clamp_length_max(TOP_SPEED), false);
        }
        let id = Physics::entity_of(&physics.colliders[physics.bodies[handle].colliders()[0]]);
        let Some(id) = id.filter(|&id| cubes.get(id).is_some_and(|cube| cube.colour == 0)) else { continue };
        let colour = touching(handle, physics).filter_map(|other| Some(cubes.get(other)?.colour)).max();
        if let Some(cube) = cubes.get_mut(id) {
            cube.colour = colour.unwrap_or(0);
        }
    }
}
