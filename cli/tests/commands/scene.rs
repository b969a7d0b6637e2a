//! `tickwire client --scene`, and the client's simulated link.

use serde_json::{Value, json};

use crate::process::{Process, Server};

const TICKS_PER_SECOND: f64 = 60.0;

fn drone<'a>(line: &'a Value, name: &str) -> Option<&'a Value> {
    line["entities"].as_array()?.iter().find(|entity| entity["kind"] == "drone" && entity["name"] == name)
}

/// The next scene in which the drone of this name is predicted.
fn scene_predicting(client: &mut Process, name: &str) -> Value {
    client.find("scene", |scene| (drone(&scene, name)?["predicted"] == true).then_some(scene))
}

fn ticks(scene: &Value) -> (f64, f64) {
    (scene["tick"].as_f64().unwrap(), scene["own_tick"].as_f64().unwrap())
}

#[test]
fn a_scene_has_the_fields_of_a_state_and_marks_the_own_drone() {
    let server = Server::start();
    let mut ada = server.player("ada", "--scene --sync snapshots");
    let mut drawn = drone(&scene_predicting(&mut ada, "ada"), "ada").unwrap().as_object().unwrap().clone();
    let sent = ada.find("state", |state| drone(&state, "ada")?.as_object().cloned());
    assert!(!sent.contains_key("predicted"));
    drawn.retain(|field, _| field != "predicted");
    assert_eq!(drawn.keys().collect::<Vec<_>>(), sent.keys().collect::<Vec<_>>());

    ada.find("scene", |scene| {
        let (tick, own_tick) = ticks(&scene);
        (own_tick > tick && tick.fract() > 0.0 && own_tick.fract() > 0.0).then_some(())
    });
}

#[test]
fn a_spectator_predicts_nothing() {
    let server = Server::start();
    let mut ada = server.player("ada", "--sync snapshots");
    ada.next("joined");
    let mut eve = server.player("eve", "--spectate --scene");
    let scene = eve.find("scene", |scene| drone(&scene, "ada").is_some().then_some(scene));
    let entities = scene["entities"].as_array().unwrap();
    assert!(entities.iter().all(|entity| entity.get("predicted").is_none()), "{scene}");
}

#[test]
fn there_are_no_scenes_without_the_flag_or_in_a_turn_based_game() {
    let server = Server::start();
    for (args, kind) in [("--game drones", "state"), ("--game tictactoe --computer easy --scene", "view")] {
        let mut ada = server.client(&format!("--name ada --seconds 3 {args}"));
        let exit = ada.finish();
        let has =
            |kind: &str| exit.stdout.iter().any(|line| line.starts_with(&format!(r#"{{"type":"{kind}""#)));
        assert!(has(kind) && !has("scene"), "{args}: {exit:?}");
    }
}

#[test]
fn on_a_slow_link_the_own_drone_is_drawn_a_round_trip_ahead() {
    let server = Server::start();
    let mut ada = server.player("ada", "--scene --sync snapshots --rtt-ms 600 --jitter-ms 20 --loss 0.05");
    scene_predicting(&mut ada, "ada");
    // The clocks take a while to settle on such a link, and start afresh if the server stalls.
    let mut in_a_row = 0;
    for _ in 0..1200 {
        let (tick, own_tick) = ticks(&scene_predicting(&mut ada, "ada"));
        in_a_row = if own_tick - tick > 0.55 * TICKS_PER_SECOND { in_a_row + 1 } else { 0 };
        if in_a_row == 30 {
            return;
        }
    }
    panic!("the own drone is not drawn a round trip ahead");
}

#[test]
fn a_link_that_loses_everything_reaches_no_server() {
    let server = Server::start();
    let exit = server.player("ada", "--loss 1 --seconds 1").finish();
    exit.assert_one_line(1, &server.address);
    assert_eq!(exit.last_json()["code"], "unreachable");
}

#[cfg(unix)]
#[test]
fn a_client_behind_a_slow_link_gives_up_its_seat() {
    let server = Server::start();
    let mut ada = server.player("ada", "");
    ada.next("joined");
    let mut bob = server.player("bob", "--scene --rtt-ms 300");
    bob.next("scene");
    ada.find("roster", |line| line["players"].get(1).cloned());
    let exit = bob.terminate();
    assert_eq!((exit.code, &exit.last_json()["code"]), (Some(0), &json!("left")));
    ada.find("roster", |line| {
        let players = line["players"].as_array()?;
        assert!(players.iter().all(|player| player["connected"] == true), "the seat is held: {line}");
        (players.len() == 1).then_some(())
    });
}
