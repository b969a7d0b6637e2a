//! A predicted world's solver, its saves and its line of sight.

#![cfg(feature = "physics")]

use serde::{Deserialize, Serialize};
use tickwire_sim::prelude::*;
use tickwire_sim::{GameType, World};

#[derive(Clone, Serialize, Deserialize, Replicate)]
#[replicate(body(reach = 50.0, speed = 50.0))]
struct Crate;

impl Body for Crate {
    fn build(&self) -> (RigidBodyBuilder, ColliderBuilder) {
        (RigidBodyBuilder::dynamic(), ColliderBuilder::cuboid(0.4, 0.4))
    }
}

/// A stack of ten crates, each a little off the last. Its option is the tick on which the lowest is removed.
#[derive(Clone, Serialize, Deserialize, State)]
struct Stack {
    physics: Physics,
    crates: Table<Crate>,
    #[level]
    pulled_at: u64,
    /// What a ray at the height of the lowest crate has met on the last tick, 10 and 30 ticks back.
    #[server]
    met: [Option<EntityId>; 2],
}

#[derive(Default, Serialize, Deserialize)]
struct Options {
    pulled_at: u64,
}

impl Game for Stack {
    const NAME: &'static str = "stack";
    type Config = Options;
    type Input = ();
    type Command = ();
    type Event = ();

    fn setup(options: &Options) -> Result<Setup, String> {
        Ok(Setup::real_time(1, []).with_state::<Self>(options))
    }

    fn new(options: &Options, _: Seed) -> Self {
        let mut physics = Physics::predicted(Vector::new(0.0, -20.0), 1.0 / 60.0);
        physics.insert_collider(ColliderBuilder::cuboid(40.0, 1.0).translation(Vector::NEG_Y), None);
        let mut crates = Table::new();
        for level in 0..10_u8 {
            let place = Vector::new(0.01 * f32::from(level % 3), 0.4 + 0.8 * f32::from(level));
            crates.spawn(&mut physics, None, place, Crate);
        }
        Self { physics, crates, pulled_at: options.pulled_at, met: [None; 2] }
    }

    fn step(&mut self, frame: &Frame<'_, Self>, _: &mut Outcome<'_, Self>) {
        if frame.tick().0 == self.pulled_at {
            self.crates.despawn(&mut self.physics, EntityId(0));
        }
        self.physics.step();
        let start = Pose::from_translation(Vector::new(-5.0, 0.4));
        let ray = self.physics.ticks_ago(10.0).cast_ray(&Ray::new(start.translation, Vector::X), 9.0);
        let ball = self.physics.ticks_ago(1e9).cast_shape(&Ball::new(0.1), &start, Vector::X, 9.0);
        self.met = [ray, ball].map(|hit| hit.and_then(|hit| hit.entity));
    }
}

fn stack(options: &str) -> World {
    World::new(&GameType::of::<Stack>().configure_json(options).unwrap(), Seed::default())
}

fn run_to(world: &mut World, tick: u64) {
    while world.tick().0 < tick {
        world.step(world.tick() + 1, &[]);
    }
}

#[test]
fn a_stack_of_ten_stands_for_a_minute_and_sleeps() {
    let mut world = stack("");
    run_to(&mut world, 3600);
    let top = world.entities().all::<Crate>().last().unwrap().position;
    assert!(top.x.abs() < 0.1 && top.y > 7.4, "{top}");
    assert_eq!(world.game::<Stack>().unwrap().physics.active_bodies().count(), 0);
}

#[test]
fn a_removed_body_is_still_hit_in_the_past_and_that_survives_a_save() {
    let mut world = stack(r#"{"pulled_at": 100}"#);
    let met = |world: &World| world.game::<Stack>().unwrap().met.map(|met| met == Some(EntityId(0)));
    run_to(&mut world, 105);
    let mut copy = World::load(world.rules(), &world.keyframe()).unwrap();
    for (tick, expected) in [(109, [true, true]), (111, [false, true]), (130, [false, false])] {
        run_to(&mut world, tick);
        run_to(&mut copy, tick);
        assert_eq!((met(&world), copy.checksum()), (expected, world.checksum()), "at {tick}");
    }
}

#[test]
fn the_margin_of_sight_reaches_round_a_corner_and_never_through_a_wall() {
    let mut physics = Physics::new(Vector::ZERO, 1.0 / 60.0);
    physics.insert_collider(ColliderBuilder::cuboid(0.1, 5.0), None);
    physics.step();
    let sees = |y: f32, margin| physics.line_of_sight(Vector::new(-0.5, y), Vector::new(0.5, y), margin);
    assert_eq!([sees(6.0, 0.0), sees(4.0, 0.5), sees(4.0, 2.0), sees(0.0, 2.0)], [true, false, true, false]);
}

#[test]
fn a_pile_of_bouncy_balls_comes_to_rest() {
    let mut physics = Physics::predicted(Vector::new(0.0, -10.0), 1.0 / 60.0);
    for centre in [[0.0, -10.0], [-12.2, 5.0], [12.2, 5.0]] {
        let wall = ColliderBuilder::cuboid(10.0, 10.0).translation(centre.into()).restitution(0.3);
        physics.insert_collider(wall, None);
    }
    for number in 0..20_u8 {
        let row = f32::from(number / 4);
        let place = Vector::new(f32::from(number % 4) * 1.05 - 1.65 + 0.03 * row, 1.0 + 1.2 * row);
        let body = RigidBodyBuilder::dynamic().translation(place).angular_damping(1.0);
        physics.spawn(EntityId(number.into()), body, ColliderBuilder::ball(0.5).restitution(0.3));
    }
    for _ in 0..30 * 60 {
        physics.step();
    }
    let awake = physics.bodies.iter().filter(|(_, body)| body.is_dynamic() && !body.is_sleeping());
    assert_eq!(awake.count(), 0);
}
