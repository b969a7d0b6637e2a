//! The level and what stands in it. The level's seed is public, so every client builds the same walls.

use serde::{Deserialize, Serialize};
use tickwire_sim::prelude::*;

use crate::{Brawler, Config, TICKS_PER_SECOND};

/// The floor runs from minus this to this, at a height of 0.
const HALF_WIDTH: f32 = 100.0;
const CEILING: f32 = 14.0;
/// The level is a row of rooms this wide. The middle one has the platform, and nothing else.
const ROOM_WIDTH: f32 = 20.0;
const ROOMS_EACH_SIDE: i8 = 4;
const CRATE_SIDE: f32 = 0.8;
const PLATFORM_SPEED: f32 = 3.0;
/// The platform goes each way for this long.
const PLATFORM_SECONDS: u64 = 4;

/// A wall, a floor or a ledge, for clients to draw. Its collider is part of the level.
#[derive(Clone, Serialize, Deserialize, Replicate)]
pub struct Block {
    /// Its centre.
    #[field(-120.0..=120.0, step = 0.05)]
    x: f32,
    /// Its centre.
    #[field(-20.0..=20.0, step = 0.05)]
    y: f32,
    /// Its whole width.
    #[field(0.0..=240.0, step = 0.05)]
    width: f32,
    /// Its whole height.
    #[field(0.0..=40.0, step = 0.05)]
    height: f32,
}

/// A box of 80 cm.
#[derive(Clone, Serialize, Deserialize, Replicate)]
#[replicate(body(reach = 110.0, speed = 60.0))]
pub struct Crate;

impl Body for Crate {
    fn build(&self) -> (RigidBodyBuilder, ColliderBuilder) {
        let half = CRATE_SIDE / 2.0;
        (RigidBodyBuilder::dynamic(), ColliderBuilder::cuboid(half, half).friction(0.4))
    }
}

/// A ledge of 4 m by 40 cm that goes to and fro.
#[derive(Clone, Serialize, Deserialize, Replicate)]
#[replicate(body(reach = 110.0, speed = 10.0, upright))]
pub struct Platform;

impl Body for Platform {
    fn build(&self) -> (RigidBodyBuilder, ColliderBuilder) {
        (RigidBodyBuilder::kinematic_velocity_based(), ColliderBuilder::cuboid(2.0, 0.2))
    }
}

/// Sets the platform's speed. It follows from the tick, so a client knows when it will turn.
pub fn drive(platform: &mut RigidBody, tick: Tick) {
    let leg = tick.0 / (PLATFORM_SECONDS * u64::from(TICKS_PER_SECOND));
    let speed = if leg.is_multiple_of(2) { PLATFORM_SPEED } else { -PLATFORM_SPEED };
    platform.set_linvel(Vector::new(speed, 0.0), true);
}

/// A place under the ceiling, from which a hero drops.
pub fn spawn_place(rng: &mut Rng) -> Vector {
    Vector::new(rng.between(2.0 - HALF_WIDTH, HALF_WIDTH - 2.0), CEILING - 2.0)
}

fn add_block(game: &mut Brawler, x: f32, y: f32, width: f32, height: f32) {
    let shape = ColliderBuilder::cuboid(width / 2.0, height / 2.0);
    game.physics.insert(RigidBodyBuilder::fixed().translation(Vector::new(x, y)), shape);
    game.blocks.add(&mut game.physics, None, Block { x, y, width, height });
}

pub fn build(game: &mut Brawler, config: &Config, seed: Seed) {
    let mut rng = Rng::new(seed);
    for y in [-2.0, CEILING + 2.0] {
        add_block(game, 0.0, y, 2.0 * HALF_WIDTH + 8.0, 4.0);
    }
    for x in [-HALF_WIDTH - 2.0, HALF_WIDTH + 2.0] {
        add_block(game, x, CEILING / 2.0, 4.0, CEILING);
    }
    game.platforms.spawn(&mut game.physics, None, Vector::new(-6.0, 0.8), Platform);

    let mut crate_places = Vec::new();
    for room in (-ROOMS_EACH_SIDE..=ROOMS_EACH_SIDE).filter(|&room| room != 0) {
        let middle = f32::from(room) * ROOM_WIDTH;
        // A wall on the outer side, with a way under it and a way over it.
        let wall_x = middle + (ROOM_WIDTH / 2.0).copysign(middle);
        add_block(game, wall_x, 6.5, 1.0, rng.between(5.0, 8.0).round());
        add_block(game, middle + rng.between(-4.0, 4.0).round(), rng.between(4.0, 6.0).round(), 6.0, 0.4);

        for column in -5..=4_i8 {
            let x = middle + 1.7 * f32::from(column) + rng.between(0.0, 0.6);
            for row in 0..3_u8 {
                crate_places.push((row, Vector::new(x, CRATE_SIDE * (f32::from(row) + 0.5))));
            }
        }
    }
    // The floor is covered first.
    rng.shuffle(&mut crate_places);
    crate_places.sort_by_key(|&(row, _)| row);
    for &(_, place) in crate_places.iter().take(config.crates.into()) {
        game.crates.spawn(&mut game.physics, None, place, Crate);
    }
}
