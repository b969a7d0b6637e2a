//! Version 1 of the rules, which lists its kinds by hand and has a `predict` of its own.
//!
//! `version_1/mod.rs` is the game as the first release's guide had it. Games like it must go on working, so it is
//! never edited.

#[rustfmt::skip]
mod version_1;

use std::time::Duration;

use air_hockey::AirHockey;
use tickwire::Games;
use tickwire::client_core::Sample;
use tickwire::sim_tests::{Link, Scenario, check};
use tickwire_sim::log::{Reader, Replay};
use tickwire_sim::prelude::*;
use tickwire_sim::{GameType, World};

#[test]
fn it_is_deterministic() {
    check::<version_1::AirHockey>();
}

#[test]
fn its_own_predict_moves_the_mallet_before_the_server_answers() {
    let mut network = Scenario::new::<version_1::AirHockey>().clients(2).link(Link::rtt_ms(200)).start();
    let aim = version_1::Aim(Vector::new(0.0, 4.0));
    network.act(0, |client, _| client.set_input(Seat(0), &aim)).unwrap();
    network.run(Duration::from_millis(100));
    let drawn = network.act(0, |client, now| client.scene(now).unwrap().entities[0].number("y"));
    assert!(drawn > 1.5, "it is drawn at {drawn}");
    network.run(Duration::from_secs(1));
    assert!((network.world().entities()[0].number("y") - 4.0).abs() < 0.01);
    let corrections = network.take_samples(0).into_iter().filter_map(|sample| match sample {
        Sample::Correction(metres) => Some(metres),
        _ => None,
    });
    let worst = corrections.reduce(f32::max).unwrap();
    assert!(worst < 0.03, "it was corrected by {worst} m");
}

#[test]
fn a_match_that_it_recorded_still_verifies() {
    let mut reader = Reader::open(&include_bytes!("fixtures/rules-1.twm")[..]).unwrap();
    let rules = reader.header().rules(&Games::new().with::<version_1::AirHockey>()).unwrap();
    let mut replay = Replay::new(&rules);
    while let Some(block) = reader.next_block().unwrap() {
        replay.play(&block, |_, _| {}).unwrap();
    }
    assert_eq!(replay.checksums_checked(), 600);
}

#[test]
fn an_upgrade_keeps_the_score_and_every_bodys_motion() {
    let mut network = Scenario::new::<version_1::AirHockey>().clients(2).autoplay().start();
    let is_worth_saving = |entities: Entities| {
        let goals: Vec<_> = entities.of_kind("mallet").map(|mallet| mallet.integer("goals")).collect();
        goals[0] != goals[1]
            && entities.iter().all(|entity| entity.number("spin") != 0.0)
            && entities.of_kind("puck").all(|puck| puck.number("vx").abs() > 1.0)
    };
    network
        .run_until(Duration::from_secs(900), |network| is_worth_saving(network.world().entities()))
        .unwrap();
    let old = network.world();

    let rules = GameType::of::<AirHockey>().configure_json("").unwrap();
    let new = World::resume(&rules, 1, &old.keyframe()).unwrap();
    let contents = |world: &World| {
        let entities = world.entities();
        let describe = |entity: &Entity| (entity.kind_index(), entity.owner(), entity.values().to_vec());
        entities.iter().map(describe).collect::<Vec<_>>()
    };
    assert_eq!(contents(&new), contents(old));
    assert_eq!(new.tick(), old.tick());
}
