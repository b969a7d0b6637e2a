//! What a client sees is what the server has: no ghost, no gap, no secret, at any tick number.

use tickwire_client_core::{Client, SyncMode};
use tickwire_drones::Drones;
use tickwire_sim::{Tick, Value};
use tickwire_sim_tests::{Determinism, Link, Network, Scenario};

use crate::probe::{Order, Pad, Probe, drawn, order, probe};
use crate::{ALICE, BOB, FIRST_SEAT, confirmed, millis, p90, secs};

fn two_players() -> Network {
    Scenario::new::<Probe>().option("radius", 100).clients(2).link(Link::rtt_ms(100)).start()
}

fn then(network: &mut Network, given: Order) -> Vec<(u32, f32)> {
    order(network, ALICE, given);
    network.run(millis(600));
    drawn(network, BOB)
}

#[test]
fn an_entity_leaves_interest_late_and_comes_back_current() {
    let mut network = two_players();
    assert_eq!(then(&mut network, Order::Place(1, 105.0)), []);
    assert_eq!(then(&mut network, Order::Place(1, 95.0)), [(1, 95.0)]);
    assert_eq!(then(&mut network, Order::Place(1, 105.0)), [(1, 105.0)]);
    assert_eq!(then(&mut network, Order::Place(1, 115.0)), []);
    assert_eq!(then(&mut network, Order::Place(1, -20.0)), [(1, -20.0)]);
}

#[test]
fn a_lost_despawn_leaves_no_ghost_and_a_reused_id_no_stale_value() {
    let mut network = two_players();
    then(&mut network, Order::Place(1, 10.0));
    assert_eq!(then(&mut network, Order::Place(2, 20.0)), [(1, 10.0), (2, 20.0)]);
    network.set_downlink(BOB, Link::default().loss(1.0));
    for given in [Order::Remove(1), Order::Remove(2), Order::Place(3, 30.0), Order::Place(2, 22.0)] {
        order(&mut network, ALICE, given);
        network.run(millis(250));
    }
    network.set_downlink(BOB, Link::rtt_ms(100));
    network.run(secs(1));
    assert_eq!(drawn(&mut network, BOB), [(2, 22.0), (3, 30.0)]);
    assert_eq!(network.client(BOB).stats().reconnects, 0);
}

#[test]
fn a_very_late_snapshot_brings_back_nothing() {
    let mut network = two_players();
    network.set_downlink(BOB, Link::rtt_ms(2400));
    order(&mut network, ALICE, Order::Place(1, 10.0));
    order(&mut network, ALICE, Order::Place(2, 10.0));
    network.run(millis(250));
    network.set_downlink(BOB, Link::rtt_ms(100));
    order(&mut network, ALICE, Order::Remove(1));
    assert_eq!(then(&mut network, Order::Place(2, 20.0)), [(2, 20.0)]);
    for _ in 0..100 {
        network.run(millis(15));
        assert_eq!(drawn(&mut network, BOB), [(2, 20.0)]);
    }
}

#[test]
fn fields_and_events_reach_their_audience_alone() {
    for mode in [SyncMode::Snapshots, SyncMode::Inputs] {
        let mut network = Scenario::new::<Probe>().sync(mode).clients(3).start();
        let mut join = network.scenario().join("watcher");
        join.spectate = true;
        let watcher = network.connect(Client::new(join));
        network.run_until_playing(watcher).unwrap();
        order(&mut network, ALICE, Order::Whisper(7));
        network.run(secs(1));
        let seen = |client| -> Vec<bool> {
            let (_, entities) = network.client(client).newest().unwrap();
            entities
                .of_kind("hand")
                .next()
                .unwrap()
                .values()
                .iter()
                .map(|value| *value != Value::Hidden)
                .collect()
        };
        assert_eq!(
            [0, 1, 2, watcher].map(seen),
            [[true, true, true], [true, false, false], [true, true, false], [true, false, false]]
        );
        assert_eq!([0, 1, 2, watcher].map(|client| confirmed(&mut network, client).len()), [1, 0, 1, 0]);
    }
}

#[test]
fn a_late_joiner_has_a_thousand_entities_within_two_seconds_at_ten_percent_loss() {
    let join = |seed| {
        let mut network = Scenario::new::<Probe>()
            .option("markers", 1000)
            .link(Link::rtt_ms(100).loss(0.1))
            .seed(seed)
            .start();
        let late = network.connect(network.scenario().client(BOB));
        let has_all = |network: &Network| {
            network
                .client(late)
                .newest()
                .is_some_and(|(_, entities)| entities.of_kind("marker").count() == 1000)
        };
        network.run_until(secs(30), has_all).unwrap()
    };
    let time = p90((1..=100).map(join).collect());
    assert!(time <= secs(2), "{time:?}");
}

#[test]
fn nothing_changes_where_a_short_counter_would_wrap() {
    for wrap in [1 << 16, 1 << 24, 1 << 32] {
        for mode in [SyncMode::Snapshots, SyncMode::Inputs] {
            let scenario =
                Scenario::new::<Drones>().sync(mode).first_tick(Tick(wrap - 200)).link(Link::rtt_ms(100));
            let verdict = Determinism::new(scenario).ticks(400).run().unwrap();
            assert_eq!((verdict.ticks_compared, verdict.divergence), (400, None));
            assert!(verdict.max_stale_error < 0.02);
        }
    }
}

#[test]
fn a_room_runs_past_every_sixteen_bit_count_and_a_client_silent_for_most_of_it_plays_on() {
    let long = tickwire_server::Seconds(secs(3600));
    let mut network = Scenario::new::<Probe>()
        .option("ticking", true)
        .clients(2)
        .link(Link::rtt_ms(60))
        .fps(None)
        .server(|config| config.rooms.grace_seconds = long)
        .start();
    then(&mut network, Order::Place(1, 10.0));
    network.suspend(BOB, secs(2200));
    network.run(secs(2190));
    assert!(network.client(ALICE).stats().updates > 1 << 16);
    order(&mut network, ALICE, Order::Remove(1));
    order(&mut network, ALICE, Order::Place(2, 20.0));
    network.run(secs(13));
    assert_eq!([ALICE, BOB].map(|client| drawn(&mut network, client)), [[(2, 20.0)]; 2]);
    network.act(ALICE, |client, _| client.set_input(FIRST_SEAT, &Pad { push: 0.0, button: true })).unwrap();
    order(&mut network, BOB, Order::Say(5));
    network.run(millis(300));
    assert_eq!((probe(&network).tallies[0].presses, &probe(&network).said[..]), (1, &[5][..]));
    assert_eq!(network.client(ALICE).stats().reconnects, 0);
}

#[test]
fn other_drones_glide_on_a_lossy_link() {
    let link = Link::rtt_ms(150).jitter_ms(20).loss(0.05);
    let mut network = Scenario::new::<Drones>().server(|config| config.rooms.bots = 63).link(link).start();
    network.run(secs(5));
    let (mut before, mut steps, mut rough) = (None, 0_u32, 0_u32);
    network.run_with(secs(20), |turn| {
        let scene = turn.client.scene(turn.now).unwrap().entities.clone();
        for drone in scene.of_kind("drone").filter(|drone| drone.owner() != Some(FIRST_SEAT)) {
            let Some(moved) = before.as_ref().and_then(|before: &tickwire_sim::Entities| {
                Some(before.by_id(drone.id())?.distance_to(drone))
            }) else {
                continue;
            };
            // At cruise speed a drone moves 25 cm a frame.
            (steps, rough) = (steps + 1, rough + u32::from(!(0.05..0.5).contains(&moved)));
        }
        before = Some(scene);
    });
    assert!(steps > 50_000 && rough * 500 < steps, "{rough} of {steps}");
}
