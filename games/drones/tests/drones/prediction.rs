//! A client's guess against the server's step.

use serde_json::json;
use tickwire_drones::Controls;
use tickwire_sim::rapier2d::prelude::Vector;
use tickwire_sim::{Level, Seed, World, predicted_set};

use crate::scene::{ALICE, BOB, HOVER, Scene};

/// The farthest that any of Alice's entities gets from its prediction, which is never corrected.
fn worst_error(scene: &mut Scene, ticks: u32, controls: impl Fn(u32) -> Controls) -> f32 {
    let own = |world: &World| {
        let mut entities = world.entities();
        entities.retain(|entity| entity.owner() == Some(ALICE) && entity.kind().is_predicted());
        entities
    };
    let level = Level::new(scene.world.rules(), Seed::with_level(99)).unwrap();
    let set = predicted_set(&scene.world, &scene.world.viewer(&[ALICE]), 0).unwrap();
    let mut client = level.with_set(scene.world.tick(), &set).unwrap();
    let mut worst = 0.0_f32;
    for controls in (0..ticks).map(controls) {
        scene.hold(ALICE, controls);
        client.step(client.tick() + 1, &scene.entries);
        scene.step();
        let guess = own(&client);
        let truth = own(&scene.world);
        assert_eq!(guess.len(), truth.len());
        for entity in truth.iter() {
            worst = worst.max(guess.by_id(entity.id()).unwrap().distance_to(entity));
        }
    }
    worst
}

#[test]
fn free_flight_and_shots_are_predicted_to_within_a_centimetre() {
    let mut scene = Scene::range(json!({}), -90.0);
    let controls = |tick| {
        let phase = tick as f32 / 20.0;
        Controls { turn: phase.sin() * 0.7 + 0.2, throttle: phase.cos(), fire: tick % 100 < 70 }
    };
    let error = worst_error(&mut scene, 300, controls);
    assert!(error < 0.01, "{error} m");
}

#[test]
fn a_bounce_off_a_wall_is_predicted_closely() {
    let mut errors = Vec::new();
    for (heading, throttle) in [(0.0, 1.0), (0.3, 0.0), (0.5, 0.5), (0.8, -0.6), (-1.2, 1.0), (1.4, 0.0)] {
        for gap in [3.0, 3.15, 3.3] {
            let mut scene = Scene::range(json!({}), -20.0);
            scene.fly_to(ALICE, Vector::new(scene.half_side() - gap, 0.0));
            scene.face(ALICE, heading);
            errors.push(worst_error(&mut scene, 90, |_| Controls { throttle, ..HOVER }));
            assert!(scene.drone(ALICE).number("vx") < 0.0);
        }
    }
    assert!(errors.iter().all(|&error| error < 0.05), "{errors:?} m");
}

#[test]
fn a_bounce_off_another_drone_is_predicted_to_within_a_centimetre() {
    let mut scene = Scene::range(json!({}), 8.0);
    scene.face(ALICE, 0.1);
    scene.face(BOB, 3.0);
    scene.hold(BOB, Controls::default());
    scene.step();
    let error = worst_error(&mut scene, 30, |_| Controls::default());
    assert!(scene.drone(ALICE).number("heading").abs() > 0.5, "they did not meet");
    assert!(error < 0.01, "{error} m");
}
