//! Speed, steering, the autopilot and bounces.

use std::f32::consts::{FRAC_PI_2, PI};

use serde_json::json;
use tickwire_drones::Controls;
use tickwire_proto::frame::Entry;
use tickwire_proto::snapshot::Table;
use tickwire_sim::maths::wrap_angle;
use tickwire_sim::rapier2d::prelude::Vector;
use tickwire_sim::{Rng, Seed};

use crate::scene::{ALICE, BOB, HOVER, Scene, corners, distance_to_wall, position, velocity};

/// Alice alone, far from any wall.
fn open_sky() -> Scene {
    let scene = Scene::new(json!({"seats": 2048, "area_per_drone": 10_000, "map": 0}), 1, 1);
    assert!(scene.half_side() - position(&scene.drone(ALICE)).abs().max_element() > 100.0);
    scene
}

/// Alice's change of heading on each tick that has one.
fn turns(scene: &mut Scene, ticks: u32) -> Vec<f32> {
    let each = (0..ticks).map(|_| {
        let before = scene.drone(ALICE).number("heading");
        scene.step();
        scene.drone(ALICE).number("heading") - before
    });
    each.filter(|&turn| turn != 0.0).map(wrap_angle).collect()
}

#[test]
fn the_throttle_sets_the_speed() {
    let mut scene = Scene::range(json!({}), 80.0);
    scene.hold(ALICE, Controls::default());
    scene.run(60);
    assert!((scene.drone(ALICE).number("x") - 15.0).abs() < 0.15);

    let mut scene = open_sky();
    for (throttle, speed) in [(-1.0, 5.0), (-0.5, 10.0), (0.0, 15.0), (1.0, 25.0), (9.0, 25.0)] {
        let before = scene.drone(ALICE);
        scene.hold(ALICE, Controls { throttle, ..Controls::default() });
        scene.run(60);
        let flown = scene.drone(ALICE).distance_to(&before);
        assert!((flown - speed).abs() < 0.02, "{flown} m in a second at throttle {throttle}");
    }
}

#[test]
fn the_autopilot_wanders_until_the_player_steers() {
    let mut scene = open_sky();
    scene.hold(ALICE, Controls { fire: true, ..Controls::default() });
    let wandering = turns(&mut scene, 400);
    assert!((10..=35).contains(&wandering.len()), "{} turns in 400 ticks", wandering.len());
    assert!(wandering.iter().all(|turn| turn.abs() <= 0.1001));
    assert!(wandering.iter().any(|&turn| turn < 0.0) && wandering.iter().any(|&turn| turn > 0.0));

    scene.hold(ALICE, Controls { turn: 0.5, ..Controls::default() });
    assert!((turns(&mut scene, 10).iter().sum::<f32>() - 0.5).abs() < 1e-4);
    scene.hold(ALICE, Controls::default());
    assert!(turns(&mut scene, 200).is_empty());
}

#[test]
fn the_autopilot_flies_while_the_player_is_away_or_asks_for_it() {
    let mut scene = open_sky();
    scene.set_autopilot(Some(ALICE), false);
    assert!(turns(&mut scene, 100).is_empty());
    scene.entries.push(Entry::Connected(ALICE, false));
    assert!(!turns(&mut scene, 100).is_empty());
    scene.entries.push(Entry::Connected(ALICE, true));
    assert!(turns(&mut scene, 100).is_empty());
    scene.set_autopilot(Some(ALICE), true);
    assert!(!turns(&mut scene, 100).is_empty());
    scene.set_autopilot(None, true);
    assert_eq!(scene.step().refusals.len(), 1);
}

#[test]
fn the_autopilot_turns_away_before_it_touches_a_wall() {
    for seed in 0..20 {
        let mut scene = Scene::new(json!({"seats": 8, "map": 0}), 1, seed);
        // It may be launched too close to a wall to turn.
        scene.run(120);
        let (half_side, mut nearest) = (scene.half_side(), f32::MAX);
        for _ in 0..2000 {
            scene.step();
            nearest = nearest.min(half_side - position(&scene.drone(ALICE)).abs().max_element());
        }
        assert!((1.05..13.0).contains(&nearest), "seed {seed} came within {nearest} m of a wall");
    }
}

#[test]
fn a_drone_leaves_a_wall_at_the_angle_and_speed_at_which_it_came() {
    for (heading, throttle) in [(0.0, 1.0), (0.3, 0.0), (0.8, -0.8), (-1.2, 1.0), (1.45, 0.0)] {
        let mut scene = Scene::range(json!({}), -20.0);
        scene.fly_to(ALICE, Vector::new(scene.half_side() - 3.0, 0.0));
        scene.face(ALICE, heading);
        scene.hold(ALICE, Controls { throttle, ..HOVER });
        scene.step();
        let before = velocity(&scene.drone(ALICE));
        scene.run(120);
        let after = velocity(&scene.drone(ALICE));
        assert!(after.distance(before * Vector::new(-1.0, 1.0)) < 0.01, "{before} became {after}");
    }
}

#[test]
fn a_drone_bounces_off_an_obstacle() {
    let mut scene = Scene::new(json!({"seats": 8, "min_speed": 0}), 1, 1);
    let obstacle = scene.all("wall").swap_remove(4);
    scene.fly_to(ALICE, Vector::new(corners(&obstacle).0.x - 4.0, obstacle.number("y")));
    scene.face(ALICE, 0.0);
    scene.hold(ALICE, Controls::default());
    scene.run(30);
    assert!(velocity(&scene.drone(ALICE)).distance(Vector::new(-15.0, 0.0)) < 0.05);
}

#[test]
fn drones_bounce_off_each_other_and_keep_their_speed() {
    let mut scene = Scene::range(json!({}), 10.0);
    scene.face(BOB, PI);
    scene.hold(ALICE, Controls::default());
    scene.hold(BOB, Controls { throttle: 1.0, ..HOVER });
    for _ in 0..30 {
        scene.step();
        assert!(scene.drone(ALICE).distance_to(&scene.drone(BOB)) > 1.3);
    }
    let (alice, bob) = (scene.drone(ALICE), scene.drone(BOB));
    assert!(alice.number("heading").abs() > FRAC_PI_2 && bob.number("heading").abs() < FRAC_PI_2);
    assert!((velocity(&alice).length() - 15.0).abs() < 1e-3 && (velocity(&bob).length() - 25.0).abs() < 1e-3);
}

#[test]
fn in_a_long_crowded_match_nothing_escapes_and_all_of_it_can_be_sent() {
    for options in [
        json!({"seats": 80, "area_per_drone": 50}),
        json!({"seats": 80, "area_per_drone": 50, "radius": 0.5, "damage": 0, "reload_seconds": 0.13}),
    ] {
        let (mut scene, mut rng) = (Scene::new(options, 80, 3), Rng::new(Seed::from(4)));
        let (half_side, walls) = (scene.half_side(), scene.all("wall"));
        let mut table = Table::new(scene.world.rules().schema());
        assert!(walls.len() > 4);
        for _ in 0..6000 {
            scene.stir(&mut rng);
            scene.step();
            let (tick, entities) = (scene.world.tick(), scene.world.entities());
            table.update(tick, &entities, true).unwrap();
            for entity in entities.of_kind("drone").chain(entities.of_kind("bullet")) {
                let (at, name) = (position(entity), entity.kind().name());
                assert!(at.is_finite() && velocity(entity).is_finite());
                assert!(at.abs().max_element() < half_side + 1e-3, "a {name} is at {at} on tick {tick}");
                let inside = walls.iter().any(|wall| distance_to_wall(wall, at) == 0.0);
                assert!(name == "bullet" || !inside, "a drone is in a wall at {at} on tick {tick}");
            }
        }
    }
}
