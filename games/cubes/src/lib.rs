//! A 3D sandbox: players roll through 900 small cubes, blow them away or gather them up.
//!
//! The scene is that of Glenn Fiedler's articles on networked physics. Lengths are in metres, and y is up.

mod bot;
mod cube;
mod player;

use serde::{Deserialize, Serialize};
use tickwire_sim::Focus;
use tickwire_sim::three_d::prelude::*;

pub use crate::cube::{Cube, CubeView};
pub use crate::player::{Controls, Player, PlayerView};

const TICKS_PER_SECOND: u16 = 60;
const DT: f32 = 1.0 / TICKS_PER_SECOND as f32;
const GRAVITY: f32 = 20.0;
const DAMPING: f32 = 0.3;
/// From the middle of the floor to a wall.
const HALF_SIDE: f32 = 32.0;
/// An unseen ceiling keeps every cube in, and within what its fields can carry.
const CEILING: f32 = 38.0;
/// What those fields carry, in metres from the origin and in metres a second.
const REACH: f32 = 40.0;
const TOP_SPEED: f32 = 40.0;
/// The most that a client is sent.
const BYTES_PER_SECOND: u32 = 64_000;
/// Where that has no space for every cube, those within this distance go first.
const ATTENTION: f32 = 16.0;

/// A room's options.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Config {
    /// The most players.
    pub seats: u16,
    /// The number of small cubes.
    pub cubes: u16,
    /// The snapshots in a second.
    pub snapshot_rate: u16,
}

impl Default for Config {
    fn default() -> Self {
        Self { seats: 16, cubes: 900, snapshot_rate: 30 }
    }
}

impl Config {
    /// The cubes in one row of their grid.
    fn grid_side(&self) -> u16 {
        self.cubes.saturating_sub(1).isqrt() + 1
    }
}

/// The whole state of a match.
#[derive(Clone, Serialize, Deserialize, State)]
pub struct Cubes {
    physics: Physics,
    players: Table<Player>,
    cubes: Table<Cube>,
}

impl Cubes {
    /// Its Rapier world.
    pub fn physics(&self) -> &Physics {
        &self.physics
    }
}

impl Game for Cubes {
    const NAME: &'static str = "cubes";

    type Config = Config;
    type Input = Controls;
    type Command = ();
    type Event = ();

    fn setup(config: &Config) -> Result<Setup, String> {
        tickwire_sim::check_options([
            ("seats", config.seats.into(), 1.0..=16.0),
            ("cubes", config.cubes.into(), 0.0..=3600.0),
            ("snapshot_rate", config.snapshot_rate.into(), 10.0..=60.0),
        ])?;
        let setup = Setup::real_time(config.seats, [])
            .snapshot_rate(config.snapshot_rate)
            .snapshot_bytes_per_second(BYTES_PER_SECOND);
        Ok(setup.with_state::<Self>(config))
    }

    fn new(config: &Config, _: Seed) -> Self {
        let reach = Reach { simulate: 3.0, draw: 2.8, max_bodies: 48 };
        // Nothing here is rewound.
        let mut physics = Physics::predicted(-GRAVITY * Vector::Y, DT).with_reach(reach).with_max_rewind(1);
        // Nor is anything stacked high, or fast enough to pass through a wall.
        physics.integration_parameters.num_solver_iterations = 4;
        physics.integration_parameters.max_ccd_substeps = 0;
        // Most contacts are found a tick before they happen, which halves a client's error.
        physics.integration_parameters.normalized_prediction_distance = 0.06;
        build_walls(&mut physics);
        let cubes = cube::lay_out(config, &mut physics);
        Self { physics, players: Table::new(), cubes }
    }

    fn step(&mut self, frame: &Frame<'_, Self>, _: &mut Outcome<'_, Self>) {
        for (seat, occupant) in frame.seat_changes() {
            self.players.retain(&mut self.physics, |player, _| player.owner() != Some(seat));
            if occupant.is_some() {
                self.players.spawn(&mut self.physics, seat, player::start_of(seat), Player);
            }
        }
        for player in self.players.iter() {
            if let Some(seat) = player.owner() {
                player::control(player.body(), seat, &frame.input(seat), &mut self.cubes, &mut self.physics);
            }
        }
        self.physics.step();
        cube::follow_up(&mut self.cubes, &self.players, &mut self.physics);
    }

    fn focus(&self, seat: Seat) -> Option<Focus> {
        let place = self.physics.bodies[self.players.owned_by(seat)?.body()].translation();
        Some(Focus { centre: [place.x, place.z], radius: ATTENTION })
    }

    fn bot(bot: &mut Bot<'_, Self>) {
        bot::play(bot);
    }
}

/// The floor, the ceiling and the four walls.
fn build_walls(physics: &mut Physics) {
    const HALF_THICKNESS: f32 = 2.0;
    let middle = CEILING / 2.0 * Vector::Y;
    let half_inside = Vector::new(HALF_SIDE, CEILING / 2.0, HALF_SIDE);
    for axis in Vector::AXES {
        let half = (half_inside + 2.0 * HALF_THICKNESS) * (Vector::ONE - axis) + HALF_THICKNESS * axis;
        let outwards = axis * (half_inside + HALF_THICKNESS);
        for centre in [middle - outwards, middle + outwards] {
            let wall = ColliderBuilder::cuboid(half.x, half.y, half.z).translation(centre).friction(1.0);
            physics.insert_collider(wall, None);
        }
    }
}

/// A dynamic cube of density 1.
fn solid_cube(side: f32) -> (RigidBodyBuilder, ColliderBuilder) {
    let half = side / 2.0;
    (
        RigidBodyBuilder::dynamic().linear_damping(DAMPING).angular_damping(DAMPING),
        ColliderBuilder::cuboid(half, half, half).friction(1.0),
    )
}

/// Debug builds share a crate's generic code with its users, so this compiles Rapier's part once for all tests.
#[cfg(debug_assertions)]
#[expect(dead_code, reason = "it is there to be compiled")]
static COMPILED: fn() -> tickwire_sim::GameType = tickwire_sim::GameType::of::<Cubes>;
