//! What an inspector does to a room: it pauses and steps it, and reads its desyncs and its bytes.

use serde_json::json;
use tickwire_client_core::{Event, SyncMode};
use tickwire_drones::Drones;
use tickwire_fruit::{Command, FruitMerge};
use tickwire_host::{Inspection, Playback};
use tickwire_sim::Tick;
use tickwire_sim_tests::{Link, Network, Scenario};

use crate::{ALICE, FIRST_SEAT, millis, secs};

fn inspect(network: &mut Network) -> Inspection {
    let game = network.world().rules().game().name();
    network.operate(|server, now| server.host_mut().inspect(now, game, Scenario::ROOM)).unwrap().unwrap()
}

fn play_back(network: &mut Network, playback: Playback) {
    let game = network.world().rules().game().name();
    network.operate(|server, now| server.host_mut().play_back(now, game, Scenario::ROOM, playback)).unwrap();
}

fn newest_tick(network: &Network) -> Tick {
    network.client(ALICE).newest().unwrap().0
}

#[test]
fn a_paused_match_stands_steps_and_goes_on_with_its_players_in_control() {
    for mode in [SyncMode::Snapshots, SyncMode::Inputs] {
        let mut network = Scenario::new::<Drones>().sync(mode).clients(2).link(Link::rtt_ms(60)).start();
        network.run(secs(1));
        play_back(&mut network, Playback::Pause);
        let paused_at = network.world().tick();
        for _ in 0..6 {
            network.run(secs(5));
            assert!(inspect(&mut network).is_paused);
        }
        assert_eq!(network.world().tick(), paused_at);

        for step in 1..=3 {
            play_back(&mut network, Playback::Step);
            network.run(millis(500));
            assert_eq!([network.world().tick(), newest_tick(&network)], [paused_at + step; 2], "{mode}");
        }

        play_back(&mut network, Playback::Resume);
        let held = |network: &Network| network.world().player(FIRST_SEAT).unwrap().held().input;
        let before = held(&network);
        network.act(ALICE, |client, _| client.set_input_json(FIRST_SEAT, &json!({"turn": 1})).unwrap());
        assert!(network.run_until(millis(500), |network| held(network) != before).is_some(), "{mode}");
        let resumed_at = network.world().tick();
        network.run(secs(2));
        assert!((118..=122).contains(&network.world().tick().since(resumed_at)), "{mode}");
        let is_trouble =
            |event: &&Event| matches!(event, Event::Reconnecting(_) | Event::Desync(_) | Event::Closed(_));
        assert_eq!(network.events(ALICE).iter().find(is_trouble), None, "{mode}");
    }
}

#[test]
fn a_pause_ends_by_itself_once_nobody_inspects_the_room() {
    let mut network = Scenario::new::<Drones>().clients(1).start();
    play_back(&mut network, Playback::Pause);
    let paused_at = network.world().tick();
    let waited = network.run_until(secs(20), |network| network.world().tick() > paused_at).unwrap();
    assert!(waited >= millis(9900) && waited < secs(11), "{waited:?}");
}

#[test]
fn ticks_are_timed_only_while_somebody_looks() {
    let mut network = Scenario::new::<Drones>().clients(1).start();
    network.run(secs(1));
    assert_eq!(inspect(&mut network).times.ticks, 0);
    network.run(secs(1));
    assert!((58..=62).contains(&inspect(&mut network).times.ticks));
    network.run(secs(11));
    assert_eq!(inspect(&mut network).times.ticks, 0);
}

#[test]
fn a_desync_is_kept_with_its_tick_and_both_values() {
    let mut network = Scenario::new::<FruitMerge>().clients(2).link(Link::rtt_ms(60)).start();
    network.act(ALICE, |client, now| client.command(now, FIRST_SEAT, &Command::Drop(0.5)).unwrap());
    network.run(millis(400));
    assert!(network.act(ALICE, |client, _| client.inject_fault()));
    network.run(secs(2));

    let [report] = &inspect(&mut network).desyncs[..] else { panic!("there is not one report") };
    assert!(network.events(ALICE).contains(&Event::Desync(report.tick)));
    assert_eq!(&*report.player, "player0");
    assert_ne!(report.differences[0].left_value, report.differences[0].right_value);
}

#[test]
fn the_kinds_have_all_but_a_fiftieth_of_the_snapshots_bytes() {
    let scenario = Scenario::new::<Drones>().server(|config| config.rooms.bots = 64);
    let mut network = scenario.clients(1).autoplay().link(Link::rtt_ms(60).loss(0.02)).start();
    network.run(secs(2));
    network.act(ALICE, |client, _| client.take_bits());
    let (before, _) = network.bytes(ALICE);
    network.run(secs(10));

    let bits = network.act(ALICE, |client, _| client.take_bits());
    let by_kind: u64 = bits.snapshots.kinds.iter().map(|kind| kind.all).sum();
    let share = by_kind as f64 / bits.snapshots.all as f64;
    assert!((0.98..1.0).contains(&share), "{share}");
    assert!(bits.predicted_sets > 0 && bits.predicted_sets + bits.snapshots.all < bits.all);
    assert!(bits.all / 8 < network.bytes(ALICE).0 - before);
}
