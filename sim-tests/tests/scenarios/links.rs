//! Links that are too narrow, too lossy or suddenly longer, and peers that stall.

use std::time::Duration;

use tickwire_client_core::SyncMode;
use tickwire_sim::Tick;
use tickwire_sim_tests::{Link, Network, Scenario};

use crate::probe::Probe;
use crate::{ALICE, millis, secs};

/// About 10 kB/s of snapshots.
fn busy_room(link: Link) -> Network {
    Scenario::new::<Probe>().option("markers", 50).option("restless", true).link(link).fps(None).start()
}

/// Runs for `time`, and returns how old each snapshot was when it arrived.
fn ages(network: &mut Network, time: Duration) -> Vec<Duration> {
    let (end, mut ages) = (network.now() + time, Vec::new());
    let newest = |network: &Network| network.client(ALICE).newest().map_or(Tick(0), |(tick, _)| tick);
    while network.now() < end {
        let before = newest(network);
        network.step(end, |_| {});
        if newest(network) > before {
            ages.push(secs(network.world().tick().since(newest(network))) / 60);
        }
    }
    ages
}

#[test]
fn a_narrow_link_gets_fewer_fresh_snapshots_and_recovers_within_a_second() {
    let link = Link::rtt_ms(100).mtu(1200);
    for bandwidth in (3000..=8000).step_by(200) {
        let mut network = busy_room(link);
        network.set_downlink(ALICE, link.bandwidth(bandwidth, secs(5)));
        let onset = ages(&mut network, secs(3));
        let squeezed = ages(&mut network, secs(7));
        assert!(onset.iter().all(|age| *age < secs(1)), "{bandwidth}: {onset:?}");
        assert!(
            (35..=210).contains(&squeezed.len()) && squeezed.iter().all(|age| *age <= millis(150)),
            "{bandwidth}: {squeezed:?}"
        );
        network.set_downlink(ALICE, link);
        network.run(secs(1));
        let recovered = ages(&mut network, secs(1));
        assert!(
            recovered.len() >= 29 && recovered.iter().all(|age| *age <= millis(50)),
            "{bandwidth}: {recovered:?}"
        );
        assert!(
            network.client(ALICE).stats().interpolation_delay <= millis(100),
            "{bandwidth}: {:?}",
            network.client(ALICE).stats()
        );
        assert_eq!(network.client(ALICE).stats().reconnects, 0);
    }
}

#[test]
fn full_datagrams_fit_the_smallest_path() {
    let mut network = Scenario::new::<Probe>()
        .option("markers", 400)
        .option("restless", true)
        .link(Link::rtt_ms(50).mtu(1200))
        .fps(None)
        .start();
    assert!(ages(&mut network, secs(2)).len() >= 59);
    assert_eq!(network.client(ALICE).stats().loss, 0.0);
}

#[test]
fn random_loss_does_not_slow_the_snapshots() {
    let mut network = busy_room(Link::rtt_ms(200).loss(0.1));
    let ages = ages(&mut network, secs(30));
    assert!(ages.len() > 780 && ages.iter().all(|age| *age <= millis(100)), "{} snapshots", ages.len());
}

#[test]
fn a_path_that_becomes_longer_is_not_taken_for_a_full_one() {
    let mut network = busy_room(Link::rtt_ms(40));
    network.set_link(ALICE, Link::rtt_ms(300));
    network.run(secs(4));
    let (before, _) = network.bytes(ALICE);
    assert!(ages(&mut network, secs(2)).len() >= 59);
    assert!(network.bytes(ALICE).0 - before > 18_000);
}

#[test]
fn a_stalled_server_gives_up_the_lost_time_and_its_clients_follow() {
    let mut network = Scenario::new::<Probe>().link(Link::rtt_ms(100)).start();
    let before = network.world().tick();
    network.stall_server(secs(1));
    network.run(secs(4));
    assert!((178..=183).contains(&network.world().tick().since(before)));
    assert!((4..=10).contains(&network.client(ALICE).open_tick().unwrap().since(network.world().tick())));
}

#[test]
fn a_client_that_slept_resumes_from_a_fresh_state_within_a_second() {
    for (mode, sleep) in
        [SyncMode::Snapshots, SyncMode::Inputs].into_iter().flat_map(|mode| [(mode, 6), (mode, 25)])
    {
        let mut network =
            Scenario::new::<Probe>().sync(mode).clients(2).autoplay().link(Link::rtt_ms(100)).start();
        network.suspend(ALICE, secs(sleep));
        network.run(secs(sleep + 1));
        let (tick, _) = network.client(ALICE).newest().unwrap();
        assert!(
            network.world().tick().since(tick) <= 8,
            "{mode} after {sleep} s: {tick} of {}",
            network.world().tick()
        );
        assert!(
            network.client(ALICE).open_tick().unwrap().since(network.world().tick()) <= 20,
            "{mode} after {sleep} s"
        );
    }
}
