//! Air hockey for two, with a triangle that spins on the centre spot. Five goals win.
//!
//! Lengths are in metres, from the centre spot. The table is 20 long and 10 wide.

use serde::{Deserialize, Serialize};
use tickwire_sim::prelude::*;

const LEFT: Seat = Seat(0);
const RIGHT: Seat = Seat(1);
const GOALS_TO_WIN: u8 = 5;

/// How far from the centre each mallet starts.
pub const HOME: f32 = 9.0;
/// How far from the centre the puck is served.
const SERVE: f32 = 5.0;
/// It is a goal once the middle of the puck is this far from the centre.
const GOAL_LINE: f32 = 10.0;
/// In metres a second.
const MALLET_TOP_SPEED: f32 = 20.0;
/// A mallet's speed for each metre that it is away from its aim.
const MALLET_PULL: f32 = 20.0;

/// Where a player wants the mallet.
#[derive(Clone, Default, Input)]
pub struct Aim {
    /// From its home, towards the other goal.
    #[field(0.0..=8.0, step = 0.05)]
    pub forward: f32,
    /// From the middle of the table.
    #[field(-4.0..=4.0, step = 0.05)]
    pub across: f32,
}

/// A player's mallet.
#[derive(Clone, Serialize, Deserialize, Replicate)]
#[replicate(body(reach = 12.0, speed = 60.0))]
pub struct Mallet {
    /// How many its player has scored.
    #[field(0..=GOALS_TO_WIN)]
    goals: u8,
}

impl Body for Mallet {
    fn build(&self) -> (RigidBodyBuilder, ColliderBuilder) {
        // Five times the puck's mass. A much heavier one would crush the puck into a wall.
        (RigidBodyBuilder::dynamic(), ColliderBuilder::ball(0.8).density(2.0))
    }
}

/// The puck.
#[derive(Clone, Serialize, Deserialize, Replicate)]
#[replicate(body(reach = 12.0, speed = 60.0), snap_beyond = 4.0)]
pub struct Puck;

impl Body for Puck {
    fn build(&self) -> (RigidBodyBuilder, ColliderBuilder) {
        (RigidBodyBuilder::dynamic(), ColliderBuilder::ball(0.5).restitution(0.9))
    }
}

/// The triangle on the centre spot.
#[derive(Clone, Serialize, Deserialize, Replicate)]
#[replicate(body(reach = 12.0, speed = 60.0))]
pub struct Spinner;

impl Body for Spinner {
    fn build(&self) -> (RigidBodyBuilder, ColliderBuilder) {
        let shape = ColliderBuilder::triangle(Vector::X, Vector::new(-0.5, 0.87), Vector::new(-0.5, -0.87));
        (RigidBodyBuilder::dynamic(), shape)
    }
}

/// The whole state of a match.
#[derive(Clone, Serialize, Deserialize, State)]
pub struct AirHockey {
    physics: Physics,
    mallets: Table<Mallet>,
    pucks: Table<Puck>,
    spinners: Table<Spinner>,
}

impl Game for AirHockey {
    const NAME: &'static str = "air-hockey";

    type Config = ();
    type Input = Aim;
    type Command = ();
    type Event = ();

    fn setup(config: &()) -> Result<Setup, String> {
        let seats = 2;
        Ok(Setup::real_time(seats, []).with_state::<Self>(config).players_to_start(seats))
    }

    fn new(_config: &(), _seed: Seed) -> Self {
        let gravity = Vector::ZERO;
        // Clients predict the whole table: nothing on it is farther than 25 m from a mallet.
        let reach = Reach { simulate: 25.0, draw: 50.0, ..Reach::default() };
        let mut physics = Physics::predicted(gravity, 1.0 / 60.0).with_reach(reach);
        // Look a metre ahead for contacts. Otherwise a fast mallet sinks into the puck for a tick before it strikes.
        physics.integration_parameters.normalized_prediction_distance = 1.0;
        add_walls(&mut physics);

        let mut mallets = Table::new();
        mallets.spawn(&mut physics, LEFT, Vector::new(-HOME, 0.0), Mallet { goals: 0 });
        mallets.spawn(&mut physics, RIGHT, Vector::new(HOME, 0.0), Mallet { goals: 0 });

        let mut pucks = Table::new();
        pucks.spawn(&mut physics, None, Vector::new(-SERVE, 0.0), Puck);

        let mut spinners = Table::new();
        let spinner = spinners.spawn(&mut physics, None, Vector::ZERO, Spinner).body();
        physics.bodies[spinner].set_angvel(2.0, true);
        physics.pin(spinner, RevoluteJointBuilder::new());

        Self { physics, mallets, pucks, spinners }
    }

    fn step(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        for mallet in self.mallets.iter() {
            let Some(seat) = mallet.owner() else { continue };
            let body = &mut self.physics.bodies[mallet.body()];
            let velocity = steer(seat, body.translation(), &frame.input(seat));
            body.set_linvel(velocity, true);
        }

        self.physics.step();

        // A client cannot foresee the rival's save, so it leaves the goals to the server.
        if !frame.is_predicting() {
            self.count_goals(out);
        }
    }

    fn bot(bot: &mut Bot<'_, Self>) {
        // Now and then, aim somewhere else.
        if bot.rng.chance(0.05) {
            bot.input.forward = bot.rng.between(0.0, 8.0);
            bot.input.across = bot.rng.between(-4.0, 4.0);
        }
    }

    const RULES_VERSION: u32 = 2;
    const UPGRADES_FROM: u32 = 1;

    fn upgrade(config: &(), old: tickwire_sim::OldState<'_>) -> Option<Self> {
        /// The state as version 1 of the rules saved it.
        #[derive(Deserialize)]
        struct Version1 {
            physics: Physics,
            mallets: [RigidBodyHandle; 2],
            puck: RigidBodyHandle,
            spinner: RigidBodyHandle,
            goals: [u8; 2],
        }

        let old: Version1 = old.read()?;
        let mut game = Self::new(config, Seed::with_level(0));
        let mut bodies = vec![
            (old.puck, game.pucks.iter().next()?.body()),
            (old.spinner, game.spinners.iter().next()?.body()),
        ];
        for seat in [LEFT, RIGHT] {
            let mallet = game.mallets.owned_by_mut(seat)?;
            mallet.goals = old.goals[seat.index()];
            bodies.push((old.mallets[seat.index()], mallet.body()));
        }
        for (from, to) in bodies {
            let from = old.physics.bodies.get(from)?;
            let to = &mut game.physics.bodies[to];
            to.set_position(*from.position(), true);
            to.set_linvel(from.linvel(), true);
            to.set_angvel(from.angvel(), true);
        }
        Some(game)
    }
}

impl AirHockey {
    fn count_goals(&mut self, out: &mut Outcome<'_, Self>) {
        for puck in self.pucks.iter() {
            let body = &mut self.physics.bodies[puck.body()];
            let x = body.translation().x;
            if x.abs() <= GOAL_LINE {
                continue;
            }
            // The player who let it in gets the serve.
            body.set_translation(Vector::new(SERVE.copysign(x), 0.0), true);
            body.set_linvel(Vector::ZERO, true);

            let scorer = if x > 0.0 { LEFT } else { RIGHT };
            let Some(mallet) = self.mallets.owned_by_mut(scorer) else { continue };
            mallet.goals += 1;
            if mallet.goals == GOALS_TO_WIN {
                out.finish([scorer], "five_goals");
            }
        }
    }
}

/// The velocity that takes a mallet from `position` towards its player's aim.
fn steer(seat: Seat, position: Vector, aim: &Aim) -> Vector {
    let x = if seat == LEFT { aim.forward - HOME } else { HOME - aim.forward };
    let target = Vector::new(x, aim.across);
    ((target - position) * MALLET_PULL).clamp_length_max(MALLET_TOP_SPEED)
}

/// Six blocks of 20 by 4: one along each side, and two at each end with the goal between them.
fn add_walls(physics: &mut Physics) {
    let centres = [[0.0, 7.0], [0.0, -7.0], [20.0, 4.0], [20.0, -4.0], [-20.0, 4.0], [-20.0, -4.0]];
    for centre in centres {
        let wall = ColliderBuilder::cuboid(10.0, 2.0).translation(centre.into()).restitution(1.0);
        physics.insert_collider(wall, None);
    }
}

// Built to wasm, the crate is a browser's client with these rules in it.
tickwire_web::export_games!(AirHockey);
