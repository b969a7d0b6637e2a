//! What a client makes of its predicted sets.

use std::time::Duration;

use tickwire_client_core::{Client, Event, Status};
use tickwire_sim::prelude::*;
use tickwire_sim::{Code, Rules};
use tickwire_sim_tests::{Link, Network, Prediction};

use super::yard::{Disc, Happening, Order, Runner, Stick, Yard, yard};
use crate::{ALICE, BOB, millis, secs};

fn order(network: &mut Network, client: usize, order: &Order) {
    network.act(client, |client, now| client.command(now, client.seat().unwrap(), order)).unwrap();
}

fn happenings(network: &mut Network, client: usize) -> Vec<(Happening, Status)> {
    let events = network.take_events(client).into_iter();
    events
        .filter_map(|event| {
            if let Event::Game(event) = event { Some((event.parse().unwrap(), event.status)) } else { None }
        })
        .collect()
}

#[test]
fn a_change_of_input_shows_on_the_same_frame() {
    let mut network = yard(1).start();
    let mut changes = 0;
    let mut shown = 0;
    network.run_with(secs(20), |turn| {
        let place =
            |client: &mut Client| client.scene(turn.now).unwrap().all::<Runner>().next().unwrap().position;
        let before = place(turn.client);
        changes += 1;
        turn.client.set_input(Seat(0), &Stick { x: [1, -1][changes % 2], ..Stick::default() }).unwrap();
        shown += usize::from(place(turn.client) != before);
    });
    println!("{shown} of {changes} changes of input show on the same frame");
    assert!(shown as f64 >= 0.999 * changes as f64);
}

#[test]
fn a_set_that_was_foreseen_is_not_replayed() {
    let mut network = yard(1).start();
    network.act(ALICE, |client, _| client.set_input(Seat(0), &Stick { x: 1, ..Stick::default() })).unwrap();
    network.run(secs(1));
    let before = network.client(ALICE).stats();
    network.run(secs(10));
    let after = network.client(ALICE).stats();
    assert!(after.updates - before.updates > 280 && after.rollbacks - before.rollbacks < 30, "{after:?}");
}

#[test]
fn a_predicted_spawn_shows_at_once_and_becomes_the_servers_without_a_jump() {
    let mut network = yard(2).start();
    // Another seat's spawn at the same moment must not change its id.
    order(&mut network, BOB, &Order::Throw);
    order(&mut network, ALICE, &Order::Throw);
    let own_disc =
        |client: &mut Client, now| client.scene(now)?.all::<Disc>().find(|disc| disc.owner == Some(Seat(0)));
    let mut last = network.act(ALICE, own_disc).expect("it shows on the same frame");
    network.run_with(secs(2), |turn| {
        if turn.index == ALICE {
            assert!(turn.client.scene(turn.now).unwrap().despawned.is_empty());
            let disc = own_disc(turn.client, turn.now).unwrap();
            assert!(disc.id == last.id && disc.position.distance(last.position) <= 8.0 / 60.0 + 0.01);
            last = disc;
        }
    });
    assert!(network.world().entities().find::<Disc>(last.id).is_some());

    let thrown = Happening::Thrown(last.id);
    let told: Vec<_> =
        happenings(&mut network, ALICE).into_iter().filter(|(what, _)| *what == thrown).collect();
    assert_eq!(told, [(thrown.clone(), Status::Predicted), (thrown, Status::Confirmed { predicted: true })]);
}

#[test]
fn each_event_is_new_once_and_confirmed_once_on_a_lossy_link() {
    let mut network = yard(2).option("spacing", 3.0).link(Link::rtt_ms(150).jitter_ms(20).loss(0.1)).start();
    for round in 0..30 {
        // Bob's turns make Alice replay.
        let stick = Stick { x: [1, -1][round % 2], ..Stick::default() };
        network.act(BOB, |client, _| client.set_input(Seat(1), &stick)).unwrap();
        order(&mut network, ALICE, &Order::Throw);
        network.run(millis(300));
    }
    network.run(secs(3));
    let told = happenings(&mut network, ALICE);
    let count = |is_wanted: fn(Status) -> bool| told.iter().filter(|(_, status)| is_wanted(*status)).count();
    assert_eq!(count(|status| matches!(status, Status::Confirmed { .. })), 30);
    assert_eq!(count(|status| status == Status::Predicted), 30, "{told:?}");
    assert_eq!(count(|status| status == Status::Cancelled), 0, "{told:?}");
}

#[test]
fn an_event_that_the_server_never_has_is_cancelled_and_a_prediction_ends_no_match() {
    let mut network = yard(1).start();
    order(&mut network, ALICE, &Order::Resign);
    network.run(millis(50));
    assert!(network.client(ALICE).predicted_world().unwrap().result().is_none());
    network.run(secs(2));
    let told = happenings(&mut network, ALICE);
    assert_eq!(told, [(Happening::Mirage, Status::Predicted), (Happening::Mirage, Status::Cancelled)]);
}

#[test]
fn a_weight_on_a_rope_is_predicted_beyond_the_reach() {
    let mut has_ordered = false;
    let mut farthest = 0.0_f32;
    let report = Prediction::new(yard(1)).length(secs(10)).run_with(
        |turn| {
            if !std::mem::replace(&mut has_ordered, true) {
                turn.client.command(turn.now, Seat(0), &Order::Tow).unwrap();
                turn.client.set_input(Seat(0), &Stick { x: 1, ..Stick::default() }).unwrap();
            }
        },
        |picture| {
            let weight = picture.scene.all::<Disc>().next().unwrap();
            assert!(picture.scene.is_predicted(weight.id));
            farthest = farthest
                .max(weight.position.distance(picture.scene.all::<Runner>().next().unwrap().position));
        },
    );
    let report = report.unwrap();
    assert!(farthest > 11.9, "{farthest}");
    assert!(report.own_error_m.unwrap().p99 < 0.01 && report.near_error_m.unwrap().p99 < 0.01, "{report:?}");
}

#[test]
fn a_rival_who_runs_past_never_jumps_and_is_never_spawned_twice() {
    let mut spawns = 0;
    let mut most_lead = 0.0_f32;
    let report = Prediction::new(yard(2).option("spacing", 30.0)).length(secs(12)).run_with(
        |turn| {
            let Some(scene) = turn.client.scene(turn.now).filter(|_| turn.index == BOB) else { return };
            let is_beside = scene.all::<Runner>().any(|runner| runner.position.y > 1.5);
            turn.client
                .set_input(Seat(1), &Stick { x: -1, y: (!is_beside).into(), ..Stick::default() })
                .unwrap();
        },
        |picture| {
            let rival =
                picture.scene.all::<Runner>().find(|runner| runner.owner != Some(picture.seat)).unwrap();
            most_lead = most_lead.max(picture.scene.lead(rival.id));
            spawns += picture.scene.spawned.len() + picture.scene.despawned.len();
        },
    );
    assert!(report.unwrap().border_jump_m.unwrap().p99 <= 0.05);
    assert_eq!((most_lead, spawns), (1.0, 0));
}

#[test]
fn state_that_changes_the_outcome_and_is_not_sent_is_named() {
    let unsent = |wind: bool| {
        let test = Prediction::new(yard(1).option("secret_wind", wind)).length(Duration::from_secs(2));
        test.run().unwrap().unsent_state
    };
    assert_eq!((unsent(true), unsent(false)), (vec!["wind".to_owned()], vec![]));
}

#[test]
fn a_level_from_the_secret_seed_is_refused_with_its_cause() {
    let mut network = Network::new(yard(1).option("level_from_secret", true));
    let client = network.connect(network.scenario().client(0));
    let reason = network.run_until_playing(client).unwrap_err();
    assert!(reason.code == Code::VERSION_MISMATCH && reason.message.contains("seed.level()"), "{reason}");
}

#[test]
fn clients_without_the_rules_or_without_a_picture_are_sent_no_sets() {
    let mut network = yard(1).link(Link::default()).start();
    let plain = network.connect(Client::new(network.scenario().join("plain")));
    let headless = network.connect(network.scenario().client(2).headless());
    network.run(secs(2));
    assert!(network.client(ALICE).predicted_world().is_some());
    for client in [plain, headless] {
        assert!(network.client(client).predicted_world().is_none());
        assert_eq!(network.client(client).newest().unwrap().1.all::<Runner>().count(), 3);
    }
}

#[test]
fn prediction_goes_on_through_a_lost_half_second_and_after_a_new_connection() {
    let mut network = yard(1).start();
    network.act(ALICE, |client, _| client.set_input(Seat(0), &Stick { x: 1, ..Stick::default() })).unwrap();
    let drawn_x = |network: &mut Network| {
        network
            .act(ALICE, |client, now| client.scene(now).unwrap().all::<Runner>().next().unwrap().position.x)
    };
    let before = drawn_x(&mut network);
    network.set_downlink(ALICE, Link::rtt_ms(150).loss(1.0));
    network.run(millis(500));
    assert!((drawn_x(&mut network) - before - 2.5).abs() < 0.1);

    network.set_link(ALICE, Link::rtt_ms(150));
    network.change_network(ALICE);
    network.run(secs(6));
    let truth = network.world().entities().all::<Runner>().next().unwrap().position.x;
    assert!((0.2..1.2).contains(&(drawn_x(&mut network) - truth)));
}

#[test]
fn a_game_that_hides_entities_cannot_be_played_in_inputs_sync() {
    let rules = Rules::for_room(tickwire_sim::GameType::of::<Yard>(), Default::default(), None).unwrap();
    assert!(rules.sync(Some(SyncMode::Inputs)).unwrap_err().message.contains("the whole state"));
}
