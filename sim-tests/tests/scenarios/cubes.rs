//! The 3D game: its rules, its determinism, and what its clients are sent and predict.

use std::cell::Cell;
use std::time::Duration;

use tickwire_cubes::{Controls, Cube, CubeView, Cubes, Player, PlayerView};
use tickwire_sim::{SyncMode, Tick, TypedEntities};
use tickwire_sim_tests::{Determinism, Link, Network, Prediction, Scenario};

use crate::{ALICE, FIRST_SEAT, millis, secs};

fn floor_of(cubes: u16) -> Scenario {
    Scenario::new::<Cubes>().option("cubes", cubes)
}

fn hold(network: &mut Network, controls: Controls, seconds: u64) {
    network.act(ALICE, |client, _| client.set_input(FIRST_SEAT, &controls)).unwrap();
    network.run(secs(seconds));
}

fn player(network: &Network) -> PlayerView {
    network.world().entities().all::<Player>().next().unwrap()
}

fn cubes_within(network: &Network, distance: f32) -> Vec<CubeView> {
    let centre = player(network).position;
    network
        .world()
        .entities()
        .all::<Cube>()
        .filter(|cube| cube.position.distance(centre) < distance)
        .collect()
}

#[test]
fn a_player_gathers_cubes_blows_them_away_and_they_lose_its_colour_at_rest() {
    let mut network = floor_of(100).start();
    assert!(cubes_within(&network, 1.7).len() <= 12);
    hold(&mut network, Controls { gather: true, ..Controls::default() }, 3);
    let gathered = cubes_within(&network, 1.7);
    assert!(gathered.len() >= 16 && gathered.iter().all(|cube| cube.colour == 1), "{}", gathered.len());

    hold(&mut network, Controls { blow: true, ..Controls::default() }, 4);
    assert!((player(&network).position.y - 2.0).abs() < 0.1);
    hold(&mut network, Controls { x: 1.0, ..Controls::default() }, 10);
    assert!((30.0..32.0).contains(&player(&network).position.x), "the wall stops it");

    hold(&mut network, Controls::default(), 10);
    let all = cubes_within(&network, 100.0);
    assert_eq!(all.len(), 100);
    assert!(
        all.iter().all(|cube| cube.colour == 0 && cube.velocity.length() == 0.0 && cube.position.y > 0.15)
    );
}

#[test]
fn peers_agree_in_both_sync_modes_and_a_flipped_bit_is_caught() {
    for mode in [SyncMode::Snapshots, SyncMode::Inputs] {
        let scenario = floor_of(36).option("seats", 2).sync(mode).link(Link::rtt_ms(100).loss(0.05));
        let test = Determinism::new(scenario).ticks(400).forced_rollback(3);
        let verdict = test.run().unwrap();
        assert!(
            verdict.divergence.is_none() && verdict.ticks_compared >= 400,
            "{mode}: {:?}",
            verdict.divergence
        );
        assert_eq!(test.inject_fault(Tick(200)).run().unwrap().divergence.unwrap().tick, Tick(200));
    }
}

#[test]
fn every_cube_is_within_a_centimetre_and_two_degrees_at_snapshot_ticks() {
    let mut network = floor_of(100).first_tick(Tick(1000)).autoplay().start();
    let mut spinning = 0;
    for _ in 0..200 {
        network.run(millis(30));
        let (tick, seen) = network.client(ALICE).newest().unwrap();
        if tick != network.world().tick() {
            continue;
        }
        for (truth, seen) in network.world().entities().all::<Cube>().zip(seen.all::<Cube>()) {
            assert!(truth.position.distance(seen.position) <= 0.01, "{truth:?}, {seen:?}");
            assert!(truth.rotation.angle_between(seen.rotation).to_degrees() <= 2.01, "{truth:?}, {seen:?}");
            spinning += usize::from(truth.spin.length() > 1.0);
        }
    }
    assert!(spinning > 200, "{spinning}");
}

#[test]
fn a_player_who_rolls_through_cubes_is_predicted_within_two_centimetres() {
    let scenario = floor_of(400).autoplay().link(Link::rtt_ms(100).loss(0.02));
    let report = Prediction::new(scenario).length(secs(10)).run().unwrap();
    assert!(report.own_error_m.unwrap().p99 <= 0.02 && report.near_error_m.is_some(), "{report:?}");
}

#[test]
fn a_slow_device_predicts_only_the_nearest_cubes_until_it_is_quick_again() {
    thread_local! {
        static NOW: Cell<Duration> = const { Cell::new(Duration::ZERO) };
        static REPLAY_TIME: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    }
    let mut network = Network::new(floor_of(100));
    let stopwatch = || NOW.replace(NOW.get() + REPLAY_TIME.get());
    network.connect(network.scenario().client(0).with_stopwatch(stopwatch));
    network.run_until_playing(ALICE).unwrap();
    let mut predicted_at = |replay_time| {
        REPLAY_TIME.set(replay_time);
        // A floor at rest sends five sets a second, and each brings back one cube.
        network.run_with(secs(6), |turn| _ = turn.client.scene(turn.now));
        let entities = network.client(ALICE).predicted_world().unwrap().entities();
        let own = entities.all::<Player>().next().unwrap().position;
        let distances: Vec<_> = entities.all::<Cube>().map(|cube| cube.position.distance(own)).collect();
        (distances.len(), distances.into_iter().fold(0.0, f32::max))
    };
    let (all, reach) = predicted_at(millis(1));
    let (few, shorter_reach) = predicted_at(millis(20));
    assert!(
        all > 24 && few == 8 && shorter_reach < reach - 1.0,
        "{all} to {reach}, {few} to {shorter_reach}"
    );
    assert_eq!(predicted_at(millis(1)).0, all);
}
