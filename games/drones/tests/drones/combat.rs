//! Bullets, hits, defeats and the rewinding of targets.

use std::f32::consts::FRAC_PI_2;

use serde_json::json;
use tickwire_drones::{Controls, Event};
use tickwire_proto::frame::Entry;
use tickwire_sim::Audience;
use tickwire_sim::rapier2d::prelude::Vector;

use crate::scene::{ALICE, BOB, FIRE, HOVER, Scene, corners, join, position, velocity};

#[test]
fn a_player_is_welcomed_by_name_and_leaves_nothing_behind() {
    let mut scene = Scene::new(json!({}), 1, 1);
    let (_, to, event) = scene.events[0].clone();
    assert_eq!((to, event), (Audience::Seat(ALICE), Event::Welcome { name: "pilot 0".to_owned() }));
    scene.hold(ALICE, FIRE);
    scene.step();
    let owned =
        |scene: &Scene| scene.world.entities().iter().filter(|entity| entity.owner().is_some()).count();
    assert_eq!(owned(&scene), 3);
    scene.entries.push(Entry::Leave(ALICE));
    scene.step();
    assert_eq!(owned(&scene), 0);
    scene.entries.push(join(ALICE));
    scene.step();
    assert_eq!(scene.hp(ALICE), 100);
}

#[test]
fn a_gun_fires_twice_a_second_however_the_trigger_is_worked() {
    for period in [1, 2] {
        let (mut scene, mut shots) = (Scene::range(json!({}), -20.0), Vec::new());
        for tick in 0..100 {
            let before = scene.drone(ALICE).integer("shots");
            scene.hold(ALICE, Controls { fire: tick % period == 0, ..HOVER });
            scene.step();
            shots.extend((scene.drone(ALICE).integer("shots") != before).then_some(tick));
        }
        assert_eq!(shots, [0, 30, 60, 90]);
        assert_eq!(scene.all("bullet").len(), 2);
    }
}

#[test]
fn a_bullet_flies_along_the_heading_for_one_second() {
    let mut scene = Scene::range(json!({}), -20.0);
    scene.hold(ALICE, FIRE);
    scene.step();
    scene.hold(ALICE, HOVER);
    assert!(velocity(&scene.all("bullet")[0]).distance(Vector::new(40.0, 0.0)) < 0.05);
    scene.run(59);
    assert!((scene.all("bullet")[0].number("x") - 40.33).abs() < 0.15);
    scene.step();
    assert_eq!(scene.all("bullet"), []);
}

#[test]
fn a_bullet_hits_once_and_both_players_are_told() {
    let mut scene = Scene::range(json!({}), 20.0);
    scene.shoot(ALICE, 0);
    assert_eq!((scene.hp(ALICE), scene.hp(BOB)), (100, 80));
    let told: Vec<_> = scene.events.iter().map(|(_, to, _)| *to).collect();
    assert_eq!(told, [Audience::Seat(ALICE), Audience::Seat(BOB)]);
    assert!(matches!(scene.events[0].2, Event::Hit { who: BOB, by: ALICE, damage: 20, .. }));
}

#[test]
fn a_drone_that_overtakes_its_own_bullet_is_unharmed() {
    let mut scene = Scene::range(json!({"bullet_speed": 2}), -20.0);
    scene.hold(ALICE, Controls { fire: true, ..Controls::default() });
    scene.run(20);
    assert!(scene.all("bullet")[0].number("x") < scene.drone(ALICE).number("x") - 1.0);
    assert_eq!(scene.hp(ALICE), 100);
}

#[test]
fn five_hits_defeat_a_drone_for_three_seconds() {
    let mut scene = Scene::range(json!({}), 20.0);
    (0..5).for_each(|_| scene.shoot(ALICE, 0));
    let (defeated, to, event) = scene.events.last().unwrap().clone();
    assert_eq!((to, event), (Audience::Everyone, Event::Defeat { who: BOB, by: ALICE }));
    let score = |seat| ["kills", "deaths"].map(|field| scene.owned("score", seat).unwrap().integer(field));
    assert_eq!([score(ALICE), score(BOB)], [[1, 0], [0, 1]]);

    scene.hold(BOB, FIRE);
    while scene.world.tick() < defeated + 180 {
        assert_eq!((scene.owned("drone", BOB), scene.owned("bullet", BOB)), (None, None));
        scene.step();
    }
    assert_eq!(scene.hp(BOB), 100);
}

#[test]
fn the_fastest_bullet_never_skips_a_drone() {
    for distance in [2.5, 17.0, 33.0, 34.5, 36.0, 50.0, 90.0] {
        let mut scene = Scene::range(json!({"bullet_speed": 2000}), distance);
        scene.shoot(ALICE, 0);
        assert_eq!(scene.hp(BOB), 80, "at {distance} m");
    }
}

#[test]
fn the_fastest_bullet_never_passes_a_thin_wall() {
    let thin = |map| {
        let scene = Scene::new(json!({"seats": 8, "map": map, "min_speed": 0, "bullet_speed": 2000}), 2, 1);
        Some(scene).filter(|scene| scene.all("wall")[4].number("width") == 1.0)
    };
    let mut scene = (1..100).find_map(thin).unwrap();
    let wall = scene.all("wall").swap_remove(4);
    let ((low, high), middle) = (corners(&wall), position(&wall));
    scene.hold(ALICE, HOVER);
    for (seat, x) in [(BOB, high.x + 1.2), (ALICE, low.x - 1.2)] {
        scene.fly_to(seat, Vector::new(scene.drone(seat).number("x"), high.y + 4.0));
        scene.fly_to(seat, Vector::new(x, high.y + 4.0));
        scene.fly_to(seat, Vector::new(x, middle.y));
    }
    for gap in [1.2, 5.0, 15.0] {
        scene.fly_to(ALICE, Vector::new(low.x - gap, middle.y));
        scene.face(ALICE, 0.0);
        scene.shoot(ALICE, 0);
        assert_eq!(scene.hp(BOB), 100, "from {gap} m");
    }
    for seat in [ALICE, BOB] {
        scene.fly_to(seat, Vector::new(scene.drone(seat).number("x"), high.y + 2.0));
    }
    scene.face(ALICE, 0.0);
    scene.shoot(ALICE, 0);
    assert_eq!(scene.hp(BOB), 80, "past the wall's end");
}

#[test]
fn a_shot_is_judged_where_the_shooter_saw_the_target_up_to_300_ms_ago() {
    let mut start = Scene::range(json!({"bullet_speed": 2000}), 20.0);
    start.face(BOB, FRAC_PI_2);
    start.fly_to(BOB, Vector::new(20.0, -25.0));
    start.face(BOB, FRAC_PI_2);
    start.hold(BOB, Controls { throttle: 1.0, ..HOVER });
    start.run(60);
    // Bob is now crossing the line of fire, and is clear of it three ticks later.
    for (crossed_ago, view_delay, hits) in
        [(0, 0, true), (12, 0, false), (12, 12, true), (0, 12, false), (30, 30, false), (18, 4000, true)]
    {
        let mut scene = start.clone();
        scene.run(crossed_ago);
        scene.shoot(ALICE, view_delay);
        assert_eq!(scene.hp(BOB) < 100, hits, "crossed {crossed_ago} ticks ago, seen {view_delay} ago");
    }
}
