//! On a clean link, each side sends only what the other needs, and nothing comes later for that.

use std::time::Duration;

use tickwire_client_core::{Event, Sample};
use tickwire_drones::Drones;
use tickwire_sim_tests::{Link, Network, Scenario};

use crate::probe::{Order, Pad, Probe, drawn, order, probe};
use crate::{ALICE, BOB, FIRST_SEAT, millis, secs};

/// Less than the smallest packet, with QUIC's header and tag.
const PACKET_BYTES: u64 = 28;

/// Two players who have done nothing for a while.
fn still_room(link: Link) -> Network {
    let mut network = Scenario::new::<Probe>().option("markers", 3).clients(2).link(link).start();
    network.run(secs(8));
    network
}

/// What Alice gets and sends in a second.
struct Traffic {
    snapshots: u64,
    bytes_up: u64,
}

fn traffic(network: &mut Network) -> Traffic {
    const SECONDS: u64 = 5;
    let counts = |network: &Network| (network.client(ALICE).stats().updates, network.bytes(ALICE).1);
    let before = counts(network);
    network.run(secs(SECONDS));
    let after = counts(network);
    Traffic { snapshots: (after.0 - before.0) / SECONDS, bytes_up: (after.1 - before.1) / SECONDS }
}

fn press(network: &mut Network, button: bool) {
    network.act(ALICE, |client, _| client.set_input(FIRST_SEAT, &Pad { push: 0.0, button })).unwrap();
}

#[test]
fn a_still_room_takes_five_packets_a_second_each_way() {
    for rtt in [2, 100, 400] {
        let Traffic { snapshots, bytes_up } = traffic(&mut still_room(Link::rtt_ms(rtt)));
        assert_eq!(snapshots, 5, "at {rtt} ms");
        assert!((4 * PACKET_BYTES..10 * PACKET_BYTES).contains(&bytes_up), "{bytes_up} B/s at {rtt} ms");
    }
}

#[test]
fn what_moves_by_itself_keeps_the_snapshots_coming() {
    let scenario = Scenario::new::<Drones>().option("map", 0).option("area_per_drone", 600);
    let mut network = scenario.start();
    network.run(secs(3));
    let Traffic { snapshots, bytes_up } = traffic(&mut network);
    assert_eq!(snapshots, 30);
    assert!(bytes_up < 10 * PACKET_BYTES, "{bytes_up} B/s");
}

#[test]
fn large_snapshots_are_acknowledged_at_the_input_rate() {
    let mut network = Scenario::new::<Probe>().option("markers", 250).option("restless", true).start();
    network.run(secs(3));
    let Traffic { bytes_up, .. } = traffic(&mut network);
    assert!(bytes_up >= 30 * PACKET_BYTES, "{bytes_up} B/s");
}

#[test]
fn a_lossy_link_gets_every_packet_until_it_has_healed() {
    let link = Link::rtt_ms(100);
    let mut network = still_room(link);
    network.set_downlink(ALICE, link.loss(0.2));
    network.run(secs(5));
    let Traffic { snapshots, bytes_up } = traffic(&mut network);
    assert!(snapshots >= 20 && bytes_up >= 30 * PACKET_BYTES, "{snapshots}/s, {bytes_up} B/s");

    network.set_downlink(ALICE, link);
    network.run(secs(20));
    assert_eq!(traffic(&mut network).snapshots, 5);
}

#[test]
fn a_press_after_a_silence_is_answered_as_soon_as_one_among_many() {
    let worst_latency = |pause: Duration| {
        let mut network = still_room(Link::rtt_ms(100));
        for turn in 0..40 {
            press(&mut network, turn % 2 == 0);
            network.run(pause + millis(turn % 7 * 5));
        }
        assert_eq!(probe(&network).tallies[0].presses, 20);
        let latency = |sample| if let Sample::InputLatency(time) = sample { Some(time) } else { None };
        network.take_samples(ALICE).into_iter().filter_map(latency).max().unwrap()
    };
    let (rare, frequent) = (worst_latency(millis(700)), worst_latency(millis(200)));
    assert!(rare <= frequent + millis(2) && rare < millis(180), "{rare:?} against {frequent:?}");
}

#[test]
fn chat_does_not_wait_for_a_heartbeat() {
    let mut network = still_room(Link::rtt_ms(40));
    for turn in 0..8 {
        network.run(millis(1000 + 25 * turn));
        network.take_events(BOB);
        network.act(ALICE, |client, _| client.chat("hello")).unwrap();
        let is_chat = |event: &Event| matches!(event, Event::Chat { .. });
        let took = network.run_until(secs(1), |network| network.events(BOB).iter().any(is_chat));
        assert!(took.unwrap() < millis(110), "{took:?}");
    }
}

#[test]
fn the_only_change_in_a_silence_is_soon_repaired_if_it_is_lost() {
    let link = Link::rtt_ms(40);
    for phase in 0..6 {
        let mut network = still_room(link);
        network.run(millis(33 * phase));
        order(&mut network, BOB, Order::Place(50, 7.0));
        network.set_downlink(ALICE, link.loss(1.0));
        network.run_until(secs(1), |network| probe(network).has_marker(50)).unwrap();
        network.set_downlink(ALICE, link);
        let has_it = |network: &Network| {
            network.client(ALICE).newest().unwrap().1.of_kind("marker").any(|marker| marker.id().0 == 50)
        };
        let took = network.run_until(secs(1), has_it).unwrap();
        assert!((millis(60)..millis(190)).contains(&took), "{took:?}");
        network.run(secs(1));
        assert!(drawn(&mut network, ALICE).contains(&(50, 7.0)));
    }
}

#[test]
fn a_press_that_is_lost_in_a_silence_is_repeated() {
    let link = Link::rtt_ms(40);
    let mut network = still_room(link);
    network.set_link(ALICE, link.loss(1.0));
    press(&mut network, true);
    network.run(millis(60));
    network.set_link(ALICE, link);
    let took = network.run_until(secs(1), |network| probe(network).tallies[0].presses == 1);
    assert!(took.unwrap() < millis(100), "{took:?}");
}

#[test]
fn a_client_without_the_rules_is_corrected_by_every_snapshot() {
    let scenario = Scenario::new::<Drones>().link(Link::rtt_ms(100));
    let mut network = Network::new(scenario);
    let join = tickwire_client_core::Join::new("drones", "ada");
    let client = tickwire_client_core::Client::new(join).with_predictor(|_, _, _| {});
    let index = network.connect(client);
    network.run_until_playing(index).unwrap();
    network.run(secs(3));
    network.take_samples(index);
    network.run(secs(2));
    let is_correction = |sample: &Sample| matches!(sample, Sample::Correction(_));
    assert_eq!(network.take_samples(index).into_iter().filter(is_correction).count(), 60);
}
