//! Characters who walk and jump on a mesh. Lengths are in metres, and y is up.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tickwire_sim::three_d::mesh_from_gltf;
use tickwire_sim::three_d::prelude::*;

static LEVEL: LazyLock<Result<SharedShape, String>> =
    LazyLock::new(|| mesh_from_gltf(include_bytes!("../level.glb")).map_err(|error| error.to_string()));

const START: Vector = Vector::new(0.0, 3.0, 0.0);

#[derive(Clone, Default, Input)]
struct Controls {
    #[field(-1.0..=1.0, step = 0.05)]
    x: f32,
    #[field(-1.0..=1.0, step = 0.05)]
    z: f32,
    #[field]
    jump: bool,
}

#[derive(Clone, Serialize, Deserialize, Replicate)]
#[replicate(body(reach = 100.0, speed = 60.0, upright, gravity = 20.0))]
struct Walker;

impl Body for Walker {
    fn build(&self) -> (RigidBodyBuilder, ColliderBuilder) {
        let body = RigidBodyBuilder::dynamic().lock_rotations().can_sleep(false);
        (body, ColliderBuilder::capsule_y(0.5, 0.4))
    }
}

#[derive(Clone, Serialize, Deserialize, State)]
struct Hills {
    physics: Physics,
    walkers: Table<Walker>,
}

impl Game for Hills {
    const NAME: &'static str = "hills";
    type Config = ();
    type Input = Controls;
    type Command = ();
    type Event = ();

    fn setup(config: &()) -> Result<Setup, String> {
        LEVEL.clone()?;
        Ok(Setup::real_time(8, []).with_state::<Self>(config))
    }

    fn new(_: &(), _: Seed) -> Self {
        let mut physics = Physics::predicted(Vector::new(0.0, -20.0, 0.0), 1.0 / 60.0);
        let mesh = LEVEL.clone().expect("`setup` has checked it");
        physics.insert_collider(ColliderBuilder::new(mesh), None);
        Self { physics, walkers: Table::new() }
    }

    fn step(&mut self, frame: &Frame<'_, Self>, _: &mut Outcome<'_, Self>) {
        for (seat, player) in frame.seat_changes() {
            self.walkers.retain(&mut self.physics, |walker, _| walker.owner() != Some(seat));
            if player.is_some() {
                self.walkers.spawn(&mut self.physics, seat, START + f32::from(seat.0) * Vector::X, Walker);
            }
        }
        for walker in self.walkers.iter() {
            if let Some(seat) = walker.owner() {
                walk(walker.body(), &frame.input(seat), &mut self.physics, frame.dt());
            }
        }
        self.physics.step();
    }

    fn bot(bot: &mut Bot<'_, Self>) {
        if bot.rng.chance(0.02) {
            let [x, z] = [(); 2].map(|()| bot.rng.between(-1.0, 1.0));
            bot.input = Controls { x, z, jump: bot.rng.chance(0.2) };
        }
    }
}

fn walk(handle: RigidBodyHandle, controls: &Controls, physics: &mut Physics, dt: f32) {
    let down = Ray::new(physics.bodies[handle].translation(), Vector::NEG_Y);
    let is_on_ground = physics.cast_ray(&down, 1.1, true, QueryFilter::only_fixed()).is_some();
    let body = &mut physics.bodies[handle];
    let wanted = 6.0 * Vector::new(controls.x, 0.0, controls.z).clamp_length_max(1.0);
    let mut velocity = body.linvel() + (wanted - body.linvel().with_y(0.0)).clamp_length_max(40.0 * dt);
    if controls.jump && is_on_ground {
        velocity.y = 7.0;
    }
    if body.translation().y < -20.0 {
        body.set_translation(START, true);
        velocity = Vector::ZERO;
    }
    body.set_linvel(velocity, true);
}

fn main() -> std::process::ExitCode {
    tickwire::run(tickwire::Games::new().with::<Hills>())
}

#[test]
fn is_deterministic() {
    tickwire::sim_tests::check::<Hills>();
}

#[test]
fn is_predicted_well() {
    tickwire::sim_tests::check_prediction::<Hills>(0.05);
}
