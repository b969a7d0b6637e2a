//! The room list, and the limits on making rooms.

use std::num::NonZeroU32;

use tickwire_board::TicTacToe;
use tickwire_client_core::{Client, Event, Join};
use tickwire_sim::Seat;
use tickwire_sim_tests::{Link, Network, Scenario};

use crate::probe::Probe;
use crate::{ALICE, BOB, refusal, secs};

#[test]
fn the_list_has_a_games_public_rooms_with_the_open_ones_first() {
    let mut network = Network::new(Scenario::new::<TicTacToe>().also_serving::<Probe>());
    let mut hidden = Join::new("tictactoe", "a").in_room("hidden");
    hidden.private = true;
    let public = [
        ("tictactoe", "a", "full"),
        ("tictactoe", "b", "FULL"),
        ("tictactoe", "a", "等你"),
        ("probe", "a", "other"),
    ];
    for join in
        public.map(|(game, name, room)| Join::new(game, name).in_room(room)).into_iter().chain([hidden])
    {
        let client = network.connect(Client::new(join));
        network.run_until_playing(client).unwrap();
    }
    let asker = network.connect(Client::listing("tictactoe", None));
    network.run(secs(1));
    let [Event::Rooms(rooms), Event::Closed(_)] = network.events(asker) else {
        panic!("{:?}", network.events(asker))
    };
    let rooms: Vec<_> = rooms.iter().map(|room| (&*room.room, room.players, room.seats, room.open)).collect();
    assert_eq!((rooms, network.host().connections()), (vec![("等你", 1, 2, true), ("full", 2, 2, false)], 5));
}

#[test]
fn rooms_that_only_held_seats_keep_open_still_count_against_their_address() {
    let scenario =
        Scenario::new::<Probe>().server(|config| config.limits.rooms_per_address = NonZeroU32::MIN);
    let mut network = scenario.start();
    network.suspend(ALICE, secs(1000));
    // Client 256 has the address of client 0.
    for _ in 1..256 {
        let client = network.connect(Client::listing("probe", None));
        network.suspend(client, secs(1000));
    }
    network.run(secs(15));
    assert_eq!(network.host().connections(), 0);
    let second = Client::new(Join::new("probe", "a").in_room("second"));
    assert!(
        refusal(&mut network, second).starts_with("rate_limited: 1 open rooms were made from this address")
    );
}

#[test]
fn a_client_cannot_ask_for_more_seats_or_other_options_than_the_server_allows() {
    let scenario =
        Scenario::new::<Probe>().server(|config| config.limits.seats = NonZeroU32::new(3).unwrap());
    let asking = |seats: u16| scenario.clone().option("seats", seats).client(0);
    let mut network = Network::new(scenario.clone());
    assert_eq!(refusal(&mut network, asking(4)), "bad_request: a client may ask for a room of up to 3 seats");
    let mut network = Network::new(scenario.clone().server(|config| {
        config.games.entry("probe".to_owned()).or_default().client_options = Some(Vec::new())
    }));
    assert!(refusal(&mut network, asking(2)).contains("does not let clients set \"seats\""));
}

#[test]
fn a_rematch_swaps_the_first_move_and_the_roster_keeps_the_score() {
    let mut network = Scenario::new::<TicTacToe>().clients(2).start();
    for _ in 0..3 {
        let may_move = |seat| network.world().view(Some(Seat(seat)))["legal"][0].is_string();
        let opener = (0..2).find(|&seat| may_move(seat)).unwrap();
        for (seat, command) in [(opener, "b2"), (1 - opener, "resign")] {
            network.act(seat.into(), |client, now| client.command(now, Seat(seat), &command)).unwrap();
            network.run(secs(1));
        }
        for client in 0..2 {
            network.act(client, |client, _| client.rematch()).unwrap();
        }
        network.run(secs(1));
    }
    assert_eq!(network.client(ALICE).roster().map(|player| player.wins).collect::<Vec<_>>(), [2, 1]);
}

#[test]
fn a_flood_of_refused_requests_costs_an_absent_roommate_no_chat() {
    let mut network = Scenario::new::<TicTacToe>().clients(2).start();
    network.set_link(BOB, Link::default().loss(1.0));
    network.act(ALICE, |client, _| client.chat("still there?")).unwrap();
    for _ in 0..5000 {
        network.act(ALICE, |client, _| client.rematch()).unwrap();
        network.run(secs(1) / 200);
    }
    network.set_link(BOB, Link::default());
    network.run(secs(5));
    assert_eq!(network.client(BOB).stats().reconnects, 1);
    assert!(network.events(BOB).iter().any(|event| matches!(event, Event::Chat { .. })));
    assert!(!network.events(BOB).contains(&Event::Missed));
}

#[test]
fn a_crowd_that_dials_at_once_gets_in_at_the_rate_of_handshakes() {
    let scenario = Scenario::new::<TicTacToe>().fps(None).link(Link::rtt_ms(20));
    let mut network = Network::new(
        scenario.server(|config| config.limits.handshakes_per_second = NonZeroU32::new(100).unwrap()),
    );
    for number in 0..200 {
        network.connect(Client::new(Join::new("tictactoe", &format!("p{number}"))));
    }
    let took =
        network.run_until(secs(5), |network| (0..200).all(|client| network.client(client).start().is_some()));
    assert!(took.is_some_and(|took| took > secs(1) && took < secs(3)), "{took:?}");
}

#[test]
fn a_result_is_told_once_and_never_during_the_next_match() {
    let mut network = Scenario::new::<TicTacToe>().clients(2).start();
    let mut join = network.scenario().join("watcher");
    join.spectate = true;
    let watcher = network.connect(Client::new(join));
    network.run_until_playing(watcher).unwrap();
    network.set_link(watcher, Link::default().loss(1.0));
    network.act(ALICE, |client, now| client.command(now, Seat(0), &"resign")).unwrap();
    network.run(secs(1));
    network.set_link(BOB, Link::default().loss(1.0));
    network.run(secs(4));
    network.set_link(BOB, Link::default());
    network.run(secs(4));
    for client in [ALICE, BOB] {
        network.act(client, |client, _| client.rematch()).unwrap();
    }
    network.run(secs(1));
    network.set_link(watcher, Link::default());
    network.run(secs(6));
    let results =
        |client| network.events(client).iter().filter(|event| matches!(event, Event::Ended(_))).count();
    assert_eq!([BOB, watcher].map(|client| network.client(client).stats().reconnects), [1, 1]);
    assert_eq!(
        ([BOB, watcher].map(results), network.client(watcher).start().unwrap().match_number),
        ([1, 0], 2)
    );
}

#[test]
fn a_player_who_sleeps_while_waiting_for_a_quick_match_is_matched_anew() {
    let mut network = Network::new(Scenario::new::<TicTacToe>());
    network.connect(Client::new(Join::new("tictactoe", "ada")));
    network.run(secs(1));
    network.act(ALICE, |client, _| client.chat("anyone?")).unwrap();
    network.suspend(ALICE, secs(20));
    network.run(secs(25));
    network.connect(Client::new(Join::new("tictactoe", "bo")));
    network.run_until_playing(ALICE).unwrap();
    let request = network.act(ALICE, |client, _| client.chat("there you are")).unwrap();
    network.run(secs(1));
    assert_eq!(network.events(ALICE).last(), Some(&Event::Accepted(request)));
}
