//! A sketch finds the physics in any state, without the game's help.
#![cfg(feature = "physics")]

use serde::{Deserialize, Serialize};
use tickwire_sim::prelude::*;
use tickwire_sim::sketch::{Motion, Sketch};
use tickwire_sim::{GameType, World};

/// Two worlds, deep in the state, in each of which a box hangs from a pin, off its body's middle.
#[derive(Clone, Serialize, Deserialize)]
struct Signs {
    floors: Vec<Option<Physics>>,
}

fn floor(id: u32) -> Option<Physics> {
    let mut physics = Physics::new(Vector::ZERO, 1.0 / 60.0);
    physics.insert_collider(ColliderBuilder::ball(1.0).sensor(true).translation(Vector::new(9.0, 0.0)), None);
    physics.insert_collider(ColliderBuilder::ball(1.0).enabled(false), None);
    let body = RigidBodyBuilder::dynamic().translation(Vector::new(0.0, 5.0));
    let sign = physics.spawn(EntityId(id), body, ColliderBuilder::cuboid(2.0, 1.0).translation(Vector::X));
    let pin = physics.bodies.insert(RigidBodyBuilder::fixed().translation(Vector::new(0.0, 5.0)));
    physics.impulse_joints.insert(pin, sign, RevoluteJointBuilder::new(), true);
    Some(physics)
}

impl Game for Signs {
    const NAME: &'static str = "signs";
    type Config = ();
    type Input = ();
    type Command = ();
    type Event = ();

    fn setup(_: &()) -> Result<Setup, String> {
        Ok(Setup::real_time(1, []))
    }

    fn new(_: &(), _: Seed) -> Self {
        Self { floors: vec![floor(7), None, floor(8)] }
    }

    fn step(&mut self, _: &Frame<'_, Self>, _: &mut Outcome<'_, Self>) {
        for physics in self.floors.iter_mut().flatten() {
            physics.step();
        }
    }
}

fn motions(sketch: &Sketch) -> Vec<(Option<u32>, Motion, bool)> {
    let colliders = sketch.colliders.iter();
    colliders.map(|collider| (collider.entity.map(|id| id.0), collider.motion, collider.is_sensor)).collect()
}

#[test]
fn every_world_in_a_state_is_sketched_with_its_joints_and_its_sleepers() {
    let mut world = World::new(&GameType::of::<Signs>().configure_json("").unwrap(), Seed::default());
    let checksum = world.checksum();
    let sketch = world.sketch();
    let sensor = (None, Motion::Fixed, true);
    assert_eq!(
        motions(&sketch),
        [sensor, (Some(7), Motion::Awake, false), sensor, (Some(8), Motion::Awake, false)]
    );
    assert_eq!((sketch.is_3d, sketch.joints.len(), world.checksum()), (false, 6, checksum));

    let sign = &sketch.colliders[1];
    assert_eq!((sign.position, sign.rotation), ([0.0, 5.0, 0.0], [0.0, 0.0, 0.0, 1.0]));
    let corners = sign.outline.lines().concat();
    for corner in [[-1.0, -1.0, 0.0], [3.0, -1.0, 0.0], [3.0, 1.0, 0.0], [-1.0, 1.0, 0.0]] {
        assert!(corners.contains(&corner), "{corner:?} is not in {corners:?}");
    }

    for tick in 1..300 {
        world.step(Tick(tick), &[]);
    }
    let later = world.clone().sketch();
    assert_eq!(later.colliders[1].motion, Motion::Asleep);
    assert_eq!(later.colliders[1].outline.key(), sign.outline.key());
    assert_ne!(later.colliders[0].outline.key(), sign.outline.key());
}
