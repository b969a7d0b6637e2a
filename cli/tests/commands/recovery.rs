//! `tickwire serve` is killed and started again, while `tickwire client` plays on.

use std::fs;
use std::path::Path;

use serde_json::json;
use tempfile::TempDir;

use crate::process::{Process, Server, serve, tickwire};

#[test]
fn clients_keep_their_seats_and_every_confirmed_move_through_kill_after_kill() {
    let data = TempDir::new().unwrap();
    let mut server = Server::from(&mut serve(data.path()));
    let mut players = ["ada", "bob"].map(|name| {
        let mut player = server.client(&format!("--game tictactoe --room a --name {name}"));
        player.next("view");
        player
    });
    let mut pilots = ["snapshots", "inputs"].map(|sync| {
        let mut pilot = server.client(&format!("--game drones --room {sync} --name cy --sync {sync}"));
        pilot.say(json!({"input": {"turn": 1, "throttle": 1, "fire": true}}));
        pilot
    });
    let (points, mut ticks) = (["a1", "b1", "a2", "b2", "a3"], [0; 2]);
    for (ply, point) in points.into_iter().enumerate() {
        // Half a second of play is more than a kill may lose.
        for (pilot, tick) in pilots.iter_mut().zip(&mut ticks) {
            let resumed_at = pilot.next("state")["tick"].as_u64().unwrap();
            assert!(resumed_at >= *tick, "the match went back from tick {tick} to {resumed_at}");
            pilot.find("state", |state| (state["tick"].as_u64()? > resumed_at + 30).then_some(()));
            *tick = resumed_at;
        }
        players[ply % 2].say(json!({"command": point}));
        let view = players[ply % 2].find("view", |view| Some(view).filter(|view| view["ply"] == ply + 1));
        assert_eq!(view["moves"], json!(points[..=ply]));
        if ply == points.len() - 1 {
            assert_eq!(view["result"], json!({"winners": [0], "reason": "line"}));
            break;
        }

        let address = server.address.clone();
        drop(server);
        server = Server::from(serve(data.path()).args(["--listen", &address]));
        for (seat, player) in players.iter_mut().enumerate() {
            // A quiet client would miss its server only at the next heartbeat.
            player.say(json!({"chat": "still there?"}));
            assert_eq!(player.next("joined")["seat"], seat);
            assert_eq!(player.next("view")["moves"], json!(points[..=ply]));
        }
        pilots.iter_mut().for_each(|pilot| assert_eq!(pilot.next("joined")["seat"], 0));
    }
    drop(server);

    for game in ["tictactoe", "drones"] {
        let files =
            fs::read_dir(data.path().join("matches").join(game)).unwrap().map(|file| file.unwrap().path());
        let files: Vec<_> =
            files.filter(|file| file.extension().is_some_and(|extension| extension == "twm")).collect();
        assert!(files.len() >= points.len() - 1, "{files:?}");
        for file in files {
            let exit = Process::run(tickwire("replay verify").arg(&file));
            assert_eq!(exit.code, Some(0), "{file:?}: {exit:?}");
        }
    }
}

/// The fixture is never recorded again. A killed server of the first release left it, 8 s into a match of Ada and five bots, in which
/// Ada had been defeated once.
#[test]
fn a_drones_room_of_rules_version_1_plays_on() {
    const ADAS_TOKEN: &str = "AVkZQnugUD3kAQAAAAAAAACYhvWTrSikCS6qqGh2B9FLZF61-1QwNa9nndvgMutAfg";
    let data = TempDir::new().unwrap();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/drones-rules-1-rooms.log");
    fs::copy(fixture, data.path().join("rooms.log")).unwrap();
    fs::write(data.path().join("secret.key"), [7; 32]).unwrap();
    let server = Server::from(serve(data.path()).args(["--bots", "5"]));

    let mut ada = server.client(&format!("--game drones --room kept --name ada --resume {ADAS_TOKEN}"));
    assert_eq!(ada.next("joined")["seat"], 0);
    let state = ada.next("state");
    let resumed_at = state["tick"].as_u64().unwrap();
    let scores = state["entities"].as_array().unwrap().iter().filter(|entity| entity["kind"] == "score");
    let scores: Vec<_> = scores.collect();
    assert!(resumed_at > 450 && scores.len() == 6, "{state}");
    assert!(scores.iter().any(|score| score["name"] == "ada" && score["deaths"] == 1), "{state}");

    ada.say(json!({"input": {"fire": true}}));
    ada.find("state", |state| {
        let mut entities = state["entities"].as_array()?.iter();
        let has_fired = entities.any(|entity| entity["kind"] == "bullet" && entity["seat"] == 0);
        (has_fired && state["tick"].as_u64()? > resumed_at + 30).then_some(())
    });
}

#[test]
fn a_second_server_on_one_data_folder_is_refused_and_the_first_loses_nothing() {
    let data = TempDir::new().unwrap();
    let first = Server::from(&mut serve(data.path()));
    let mut ada = first.client("--game tictactoe --room kept --name ada");
    ada.next("view");
    Process::run(&mut serve(data.path())).assert_one_line(1, "another server is using this data folder");
    ada.say(json!({"chat": "hello"}));
    ada.next("chat");
    drop(first);
    assert!(Server::from(&mut serve(data.path())).get("/rooms").contains("kept"));
}
