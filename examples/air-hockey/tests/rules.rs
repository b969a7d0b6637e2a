//! Matches on the virtual network.

use std::time::Duration;

use air_hockey::{Aim, AirHockey, Mallet};
use tickwire::client_core::{Client, Join, Sample};
use tickwire::sim_tests::{Link, Network, Scenario};
use tickwire_sim::prelude::*;

fn left_mallets_y(entities: &Entities) -> f32 {
    entities.all::<Mallet>().find(|mallet| mallet.owner == Some(Seat(0))).unwrap().position.y
}

#[test]
fn bots_play_to_five_goals_with_the_puck_on_the_table_and_the_spinner_on_its_pin() {
    let mut network = Scenario::new::<AirHockey>().clients(2).autoplay().start();
    let ended = network.run_until(Duration::from_secs(900), |network| {
        let entities = network.world().entities();
        let [[puck_x, puck_y], [pin_x, pin_y]] =
            ["puck", "spinner"].map(|kind| entities.of_kind(kind).next().unwrap().position());
        assert!(puck_x.abs() <= 10.5 && puck_y.abs() < 5.5, "the puck is at {puck_x}, {puck_y}");
        assert!(pin_x.hypot(pin_y) < 0.2, "the spinner is at {pin_x}, {pin_y}");
        network.world().result().is_some()
    });
    assert!(ended.is_some());
    let (entities, result) = (network.world().entities(), network.world().result().unwrap());
    let leaders = entities.iter().filter(|entity| entity.integer("goals") == 5).filter_map(Entity::owner);
    assert_eq!(leaders.collect::<Vec<_>>(), result.winners);
}

#[test]
fn the_own_mallet_moves_before_the_server_answers_and_is_predicted_well() {
    let mut network = Scenario::new::<AirHockey>().clients(2).link(Link::rtt_ms(200)).start();
    network.act(0, |client, _| client.set_input(Seat(0), &Aim { forward: 0.0, across: 4.0 })).unwrap();
    network.run(Duration::from_millis(100));
    let drawn = network.act(0, |client, now| left_mallets_y(&client.scene(now).unwrap().entities));
    assert!(drawn > 1.5, "it is drawn at {drawn}");
    network.run(Duration::from_secs(1));
    assert!((left_mallets_y(&network.world().entities()) - 4.0).abs() < 0.01);
    let corrections = network.take_samples(0).into_iter().filter_map(|sample| match sample {
        Sample::Correction(metres) => Some(metres),
        _ => None,
    });
    let worst = corrections.reduce(f32::max).unwrap();
    assert!(worst < 0.03, "it was corrected by {worst} m");
}

#[test]
fn an_input_that_is_set_while_waiting_for_a_rival_holds_from_the_start() {
    let mut network = Network::new(Scenario::new::<AirHockey>());
    network.connect(Client::new(Join::new("air-hockey", "ada")));
    network.run(Duration::from_secs(1));
    assert!(network.client(0).start().is_none());
    network.act(0, |client, _| client.set_input(Seat(0), &Aim { forward: 0.0, across: 4.0 })).unwrap();
    network.connect(Client::new(Join::new("air-hockey", "bob")));
    network.run(Duration::from_secs(2));
    let (_, entities) = network.client(1).newest().unwrap();
    assert!((left_mallets_y(&entities) - 4.0).abs() < 0.05);
}
