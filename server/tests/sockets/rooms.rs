//! Races for a room leak neither rooms nor seats.

use tickwire_sim::{Code, Seat};

use crate::games::{games, join, player};
use crate::harness::Harness;
use crate::stranger::Stranger;

#[test]
fn a_hundred_who_race_for_two_seats_make_one_room_and_98_refusals() {
    let mut harness = Harness::start(games(), |_| {});
    let racers: Vec<_> =
        (0..100).map(|number| harness.connect(player(&format!("p{number}"), "den"))).collect();
    harness.until("everyone has an answer", |harness| {
        racers
            .iter()
            .all(|&racer| harness.client(racer).closed().is_some() || harness.client(racer).is_flowing())
    });
    let mut seats: Vec<_> = racers.iter().filter_map(|&racer| harness.client(racer).seat()).collect();
    seats.sort_unstable();
    let refusals: Vec<_> =
        racers.iter().filter_map(|&racer| Some(harness.client(racer).closed()?.code.clone())).collect();
    assert_eq!((seats, refusals), (vec![Seat(0), Seat(1)], vec![Code::ROOM_FULL; 98]));
    harness.await_census(1, 2);
    racers.iter().for_each(|&racer| harness.client(racer).leave());
    harness.await_census(0, 0);
}

#[test]
fn a_join_that_crosses_the_last_players_goodbye_gets_a_seat_in_one_room() {
    let mut harness = Harness::start(games(), |_| {});
    for round in 0..10 {
        let last = harness.enter(player("last", "den"));
        // With its handshake behind it, the newcomer's join is one packet, right beside the goodbye.
        let mut newcomer = Stranger::connect(&harness.server);
        harness.client(last).leave();
        if round % 2 == 0 {
            harness.client(last).flush();
        }
        newcomer.join(join("newcomer", "den"));
        harness.until("the newcomer is alone in the only room", |harness| {
            assert_eq!(newcomer.closed(), None);
            let rooms = harness.rooms();
            assert!(rooms.len() <= 1, "{rooms:?}");
            let players = rooms.iter().flat_map(|room| room["players"].as_array().unwrap());
            players.map(|player| &player["name"]).eq(["newcomer"])
        });
        newcomer.leave();
        harness.await_census(0, 0);
    }
}
