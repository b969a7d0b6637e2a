//! Fruit in `snapshots` sync, whose predicted set is written by hand.

use std::time::Duration;

use serde_json::json;
use tickwire_fruit::{Command, FruitMerge};
use tickwire_sim::log::{self, Entry, Identity};
use tickwire_sim::{Entities, GameType, Level, Seat, Seed, SyncMode, Tick, World, predicted_set};
use tickwire_sim_tests::{Link, Prediction, Scenario, Spread};

const OWN: Seat = Seat(0);

fn fruit() -> Scenario {
    Scenario::new::<FruitMerge>().sync(SyncMode::Snapshots).link(Link::rtt_ms(150).jitter_ms(10).loss(0.02))
}

fn fruit_count(entities: &Entities) -> usize {
    entities.of_kind("fruit").count()
}

#[test]
fn moving_fruit_is_drawn_far_nearer_to_its_place_than_interpolation_could() {
    let mut predicted = Vec::new();
    let mut interpolated = Vec::new();
    let report = Prediction::new(fruit().clients(2).autoplay()).length(Duration::from_secs(60)).run_with(
        |_| {},
        |picture| {
            let scene = picture.scene;
            for fruit in scene.entities.of_kind("fruit").filter(|fruit| fruit.owner() == Some(picture.seat)) {
                let [past, present] = [scene.tick, scene.own_tick].map(|at| picture.truth.at(at, fruit.id()));
                let Some((past, present)) = past.zip(present) else { continue };
                if past.distance_to(&present) > 0.01 {
                    predicted.push(fruit.distance_to(&present));
                    interpolated.push(past.distance_to(&present));
                }
            }
        },
    );
    let report = report.unwrap();
    let [predicted, interpolated] = [predicted, interpolated].map(|errors| Spread::of(errors).unwrap());
    println!("predicted {predicted:?}, interpolated {interpolated:?}, {report:?}");
    assert!(predicted.p50 * 10.0 < interpolated.p50, "{predicted:?} against {interpolated:?}");
    assert!(predicted.p99 * 10.0 < interpolated.p99, "{predicted:?} against {interpolated:?}");
    assert!(report.bytes_down_per_second < 6000.0, "{report:?}");
}

#[test]
fn a_drop_shows_on_the_same_frame() {
    let mut network = fruit().option("seats", 1).start();
    network.run(Duration::from_secs(1));
    network.act(0, |client, now| {
        client.command(now, OWN, &Command::Drop(0.5)).unwrap();
        assert_eq!(fruit_count(&client.scene(now).unwrap().entities), 1);
    });
}

#[test]
fn a_board_too_full_for_a_set_is_still_drawn() {
    // Small fruits fall slowly down a huge board, so few meet. The slow link makes each set's difference large.
    let board = fruit().option("width", 2000).option("height", 4000).option("pixels_per_metre", 20);
    let slow = board.option("radii", vec![15; 11]).option("gravity", 1).option("drop_seconds", 0.05);
    let mut network = slow.option("seats", 1).link(Link::rtt_ms(1200)).start();
    let mut most_predicted = 0;
    for drop in 0..290 {
        let across = (drop * 37 % 101) as f32 / 100.0;
        network.act(0, |client, now| client.command(now, OWN, &Command::Drop(across))).unwrap();
        network.run(Duration::from_millis(70));
        if let Some(world) = network.client(0).predicted_world() {
            most_predicted = most_predicted.max(fruit_count(&world.entities()));
        }
    }
    network.run(Duration::from_secs(4));
    let count = fruit_count(&network.world().entities());
    assert!(most_predicted > 50, "{most_predicted}");
    network.act(0, |client, now| {
        assert_eq!(fruit_count(&client.predicted_world().unwrap().entities()), 0, "{count} fruits fit");
        // The picture is of the past, and since then fruits have only merged.
        let drawn = fruit_count(&client.scene(now).unwrap().entities);
        assert!(drawn >= count, "{drawn} of {count}");
    });
}

fn started(seed: u64) -> World {
    let rules = GameType::of::<FruitMerge>().configure_json("").unwrap();
    let mut world = World::new(&rules, Seed::from(seed));
    let ada = Identity { name: "ada".into(), data: "null".into(), member: 1 };
    world.step(Tick(1), &[Entry::Join(OWN, ada)]);
    world
}

/// Drops fruits, and returns the tier that was the current one before each.
fn drop_fruits(world: &mut World, count: u16) -> Vec<i64> {
    let mut tiers = Vec::new();
    for number in 0..count {
        tiers.push(world.entities().of_kind("board").next().unwrap().integer("current"));
        let json = json!({"drop": f32::from(number % 5) / 4.0}).to_string().into();
        world.step(world.tick() + 1, &[Entry::Command(log::Command { seat: Some(OWN), seq: 1, json })]);
        for _ in 0..20 {
            world.step(world.tick() + 1, &[]);
        }
    }
    tiers
}

#[test]
fn a_set_tells_nothing_of_the_seed_or_of_the_fruits_after_the_next() {
    let set_of = |world: &World| predicted_set(world, &world.viewer(&[OWN]), 0).unwrap();
    assert_eq!(set_of(&started(1)), set_of(&started(2)));

    let mut server = started(1);
    drop_fruits(&mut server, 20);
    let level = Level::new(server.rules(), Seed::with_level(Seed::from(1).level_number())).unwrap();
    let mut client = level.with_set(server.tick(), &set_of(&server)).unwrap();
    let [real, guessed] = [&mut server, &mut client].map(|world| drop_fruits(world, 12));
    assert_eq!(real[..2], guessed[..2]);
    assert_ne!(real[2..], guessed[2..]);
}
