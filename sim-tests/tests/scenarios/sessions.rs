//! Seats outlive connections.

use tickwire_client_core::{Client, Event, Status, SyncMode};
use tickwire_sim::Code;
use tickwire_sim_tests::{Link, Network, Scenario};

use crate::probe::{Order, Probe, order, probe};
use crate::{ALICE, BOB, FIRST_SEAT, confirmed, millis, refusal, secs};

fn roster(network: &Network, client: usize) -> Vec<(String, bool)> {
    network.client(client).roster().map(|player| (player.name.to_string(), player.connected)).collect()
}

fn resuming(network: &Network, token: &str) -> Client {
    Client::new(network.scenario().join("anyone").resuming(token))
}

#[test]
fn events_chat_and_commands_are_neither_lost_nor_doubled_across_reconnects() {
    for (seed, mode) in (1..=8).zip([SyncMode::Snapshots, SyncMode::Inputs].into_iter().cycle()) {
        let link = Link::rtt_ms(100).loss(0.05);
        let mut network = Scenario::new::<Probe>().sync(mode).clients(2).link(link).seed(seed).start();
        for number in 0..80 {
            match number {
                // First only the answers are lost, then everything, for longer than the server waits.
                10 => network.set_downlink(ALICE, link.loss(1.0)),
                35 => network.set_link(ALICE, link.loss(1.0)),
                // On the last seeds the first connection may be heard from again.
                18 if seed <= 6 => {
                    network.change_network(ALICE);
                    network.set_link(ALICE, link);
                }
                18 | 65 => network.set_link(ALICE, link),
                _ => {}
            }
            order(&mut network, ALICE, Order::Say(number));
            order(&mut network, BOB, Order::Say(1000 + number));
            network.act(number as usize % 2, |client, _| client.chat(&number.to_string())).unwrap();
            network.run(millis(450));
        }
        network.run(secs(5));
        assert_eq!(network.client(ALICE).stats().reconnects, 2, "seed {seed}");
        let said: Vec<_> = probe(&network).said.iter().map(u32::to_string).collect();
        assert_eq!(said.len(), 160, "seed {seed}");
        for client in [ALICE, BOB] {
            let lines = network.events(client).iter().filter_map(|event| {
                if let Event::Chat { text, .. } = event { text.parse().ok() } else { None }
            });
            let mut lines: Vec<u32> = lines.collect();
            lines.sort_unstable();
            assert_eq!(lines, (0..80).collect::<Vec<_>>(), "seed {seed}");
            assert_eq!(confirmed(&mut network, client), said, "seed {seed}");
        }
    }
}

#[test]
fn a_resume_token_takes_the_seat_at_once_and_the_old_connection_is_told_why() {
    let mut network = Scenario::new::<Probe>().clients(2).link(Link::rtt_ms(100)).start();
    order(&mut network, ALICE, Order::Say(1));
    network.run(millis(500));
    let heir = network.connect(resuming(&network, network.client(ALICE).resume_token().unwrap()));
    assert!(network.run_until_playing(heir).unwrap() < millis(400));
    assert_eq!(network.client(heir).seat(), Some(FIRST_SEAT));
    order(&mut network, heir, Order::Say(2));
    network.run(secs(1));
    assert_eq!(network.client(ALICE).closed().unwrap().code, Code::REPLACED);
    assert_eq!(probe(&network).said, [1, 2]);
    assert_eq!(roster(&network, BOB), [("player0".to_owned(), true), ("player1".to_owned(), true)]);
}

#[test]
fn a_new_client_that_resumes_a_seat_is_not_told_its_forerunners_events() {
    for mode in [SyncMode::Snapshots, SyncMode::Inputs] {
        let mut network = Scenario::new::<Probe>().sync(mode).clients(2).link(Link::rtt_ms(100)).start();
        order(&mut network, BOB, Order::Say(1));
        network.run(millis(500));
        let heir = resuming(&network, network.client(ALICE).resume_token().unwrap()).with_game::<Probe>();
        let heir = network.connect(heir);
        network.run_until_playing(heir).unwrap();
        order(&mut network, BOB, Order::Say(2));
        network.run(secs(1));
        assert_eq!(confirmed(&mut network, heir), ["2"], "{mode}");
    }
}

#[test]
fn an_event_that_was_predicted_before_a_reconnect_is_announced_once() {
    let link = Link::rtt_ms(100);
    let mut network = Scenario::new::<Probe>().sync(SyncMode::Inputs).link(link).start();
    network.set_downlink(ALICE, link.loss(1.0));
    order(&mut network, ALICE, Order::Say(1));
    network.run(secs(3));
    network.change_network(ALICE);
    network.set_link(ALICE, link);
    network.run(secs(5));
    assert_eq!(network.client(ALICE).stats().reconnects, 1);
    let statuses = network.events(ALICE).iter().filter_map(|event| match event {
        Event::Game(event) => Some(event.status),
        _ => None,
    });
    assert_eq!(statuses.collect::<Vec<_>>(), [Status::Predicted, Status::Confirmed { predicted: true }]);
}

#[test]
fn a_new_address_keeps_the_connection() {
    let mut network = Scenario::new::<Probe>().option("ticking", true).link(Link::rtt_ms(100)).start();
    network.change_address(ALICE);
    let before = network.client(ALICE).stats().updates;
    network.run(secs(2));
    let stats = network.client(ALICE).stats();
    assert!(stats.updates - before >= 55 && stats.reconnects == 0, "{stats:?}");
}

#[test]
fn others_see_disconnected_then_left_and_the_empty_room_closes() {
    let mut network = Scenario::new::<Probe>().clients(2).start();
    let token = network.client(ALICE).resume_token().unwrap().to_owned();
    network.set_link(ALICE, Link::default().loss(1.0));
    network.run(secs(11));
    assert_eq!(roster(&network, BOB), [("player0".to_owned(), false), ("player1".to_owned(), true)]);
    network.run(secs(30));
    assert_eq!(roster(&network, BOB), [("player1".to_owned(), true)]);
    let (late, forged) = (resuming(&network, &token), resuming(&network, &token.replacen('A', "B", 1)));
    assert!(refusal(&mut network, late).starts_with("resume_failed"));
    assert!(refusal(&mut network, forged).starts_with("unauthorized"));
    network.act(BOB, |client, _| client.leave());
    network.run(secs(10));
    assert_eq!((network.host().rooms().count(), network.host().connections()), (0, 0));
    assert_eq!(network.client(ALICE).closed(), None, "only the server knows that the seat is gone");
    network.set_link(ALICE, Link::default());
    network.run(secs(4));
    assert_eq!(network.client(ALICE).closed().unwrap().code, Code::RESUME_FAILED);
}

#[test]
fn a_rematch_begins_once_everyone_has_asked_and_the_score_runs_on() {
    let mut network = Scenario::new::<Probe>().clients(2).link(Link::rtt_ms(60)).start();
    for round in 1..=2 {
        order(&mut network, BOB, Order::Win);
        network.run(millis(500));
        for client in [ALICE, BOB] {
            assert_eq!(network.client(client).start().unwrap().match_number, round);
            network.act(client, |client, _| client.rematch()).unwrap();
            network.run(millis(500));
        }
    }
    assert_eq!(network.client(ALICE).start().unwrap().match_number, 3);
    assert_eq!(network.client(ALICE).roster().map(|player| player.wins).collect::<Vec<_>>(), [0, 2]);
}

#[test]
fn a_join_whose_answer_is_lost_gets_its_own_seat_on_the_next_attempt() {
    let link = Link::rtt_ms(100);
    let mut network = Scenario::new::<Probe>().link(link).start();
    let late = network.connect(network.scenario().client(BOB));
    network.run(millis(125));
    network.set_downlink(late, link.loss(1.0));
    network.run(secs(1));
    assert_eq!((roster(&network, ALICE).len(), network.client(late).seat()), (2, None));
    network.set_downlink(late, link);
    network.suspend(late, millis(400));
    network.change_address(late);
    network.run_until_playing(late).unwrap();
    assert_eq!(roster(&network, late), [("player0".to_owned(), true), ("player1".to_owned(), true)]);
}

#[test]
fn a_rematch_does_not_swallow_the_last_events_of_the_match_before() {
    let link = Link::rtt_ms(60);
    let mut network = Scenario::new::<Probe>().sync(SyncMode::Inputs).autoplay().link(link).start();
    let mut join = network.scenario().join("watcher");
    join.spectate = true;
    let watcher = network.connect(Client::new(join).with_game::<Probe>());
    network.run(secs(1));
    network.set_downlink(watcher, link.loss(1.0));
    order(&mut network, ALICE, Order::Say(1));
    order(&mut network, ALICE, Order::Win);
    network.run(millis(400));
    network.set_downlink(watcher, link);
    network.run(secs(1));
    assert_eq!(network.client(watcher).start().unwrap().match_number, 2);
    assert_eq!(confirmed(&mut network, watcher), ["1"]);
}

#[test]
fn a_new_process_that_resumes_a_finished_match_is_told_its_result_once() {
    let mut network = Scenario::new::<Probe>().start();
    order(&mut network, ALICE, Order::Win);
    network.run(secs(1));
    let heir = network.connect(resuming(&network, network.client(ALICE).resume_token().unwrap()));
    network.run(secs(1));
    assert_eq!(network.events(heir).iter().filter(|event| matches!(event, Event::Ended(_))).count(), 1);
}

#[test]
fn spectators_who_flood_the_chat_are_refused_and_the_players_stay() {
    let mut network = Scenario::new::<Probe>().fps(None).start();
    let mut join = network.scenario().join("watcher");
    join.spectate = true;
    let crowd: Vec<_> = (0..60).map(|_| network.connect(Client::new(join.clone()))).collect();
    network.run(secs(2));
    for &watcher in &crowd {
        network
            .act(watcher, |client, _| (0..20).try_for_each(|_| client.chat(&"🍉".repeat(500)).map(drop)))
            .unwrap();
    }
    network.run(secs(2));
    let heard = network.events(ALICE).iter().filter(|event| matches!(event, Event::Chat { .. })).count();
    let is_refusal =
        |event: &&Event| matches!(event, Event::Refused(_, reason) if reason.code == Code::RATE_LIMITED);
    let refused: usize =
        crowd.iter().map(|&watcher| network.events(watcher).iter().filter(is_refusal).count()).sum();
    assert!(
        network.client(ALICE).closed().is_none() && heard < 30 && heard + refused == 1200,
        "{heard} + {refused}"
    );
}
