//! A join that arrives while its room closes ends in a seat or a reason, and leaks nothing.

use std::collections::BTreeSet;

use tickwire_server::Seconds;
use tickwire_sim::{Code, Seat};
use tickwire_sim_tests::{Link, Network, Scenario};

use crate::probe::{Order, Probe, order};
use crate::{ALICE, BOB, millis, secs};

/// Bob dials from 250 ms before `close` to 50 ms after, so that his join meets every moment of the
/// closing. Returns his seats over all runs: `None` where he was told of the game's fault.
fn seats_when(close: impl Fn(&mut Network)) -> BTreeSet<Option<Seat>> {
    let run = |dial_at: u64| {
        let mut network = Scenario::new::<Probe>().link(Link::rtt_ms(60)).fps(None).start();
        for moment in 0..=300 {
            if moment == dial_at {
                network.connect(network.scenario().client(BOB));
            }
            if moment == 250 {
                close(&mut network);
            }
            network.run(millis(1));
        }
        network.run(secs(1));
        let fate = network.client(BOB).closed().map(|reason| reason.code.clone());
        let seated: Vec<Vec<_>> = network
            .host()
            .rooms()
            .map(|room| room.players.iter().map(|player| player.name.to_string()).collect())
            .collect();
        if fate.is_some() {
            assert_eq!((fate, seated.len(), network.host().connections()), (Some(Code::GAME_FAULT), 0, 0));
            return None;
        }
        assert_eq!(seated, [["player1"]], "dialled at {dial_at} ms");
        assert!(network.client(BOB).is_flowing() && network.host().connections() == 1);
        network.client(BOB).seat()
    };
    (0..=300).step_by(5).map(run).collect()
}

#[test]
fn a_join_that_crosses_the_last_players_goodbye_keeps_the_room_or_opens_a_new_one() {
    let seats = seats_when(|network| network.act(ALICE, |client, _| client.leave()));
    assert_eq!(seats, [Some(Seat(0)), Some(Seat(1))].into());
}

#[test]
fn a_join_that_crosses_a_panic_is_told_of_it_or_opens_a_new_room() {
    let seats = seats_when(|network| {
        order(network, ALICE, Order::Panic);
    });
    assert_eq!(seats, [None, Some(Seat(0))].into());
}

#[test]
fn a_join_as_the_last_held_seat_expires_keeps_the_room_or_opens_a_new_one() {
    let scenario = Scenario::new::<Probe>().link(Link::rtt_ms(60)).fps(None).server(|config| {
        (config.rooms.idle_seconds, config.rooms.grace_seconds) = (Seconds(secs(1)), Seconds(millis(200)))
    });
    let run = |wait: u64| {
        let mut network = scenario.clone().start();
        network.set_link(ALICE, Link::default().loss(1.0));
        network.run_until(secs(5), |network| network.host().connections() == 0).unwrap();
        network.run(millis(wait));
        network.connect(scenario.client(BOB));
        network.run(secs(1));
        let players: Vec<_> = network.host().rooms().map(|room| room.players.len()).collect();
        assert!(players == [1] && network.client(BOB).is_flowing(), "{players:?} after {wait} ms");
        network.client(BOB).seat()
    };
    let seats: BTreeSet<_> = (0..=200).step_by(5).map(run).collect();
    assert_eq!(seats, [Some(Seat(0)), Some(Seat(1))].into());
}
