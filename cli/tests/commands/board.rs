//! `tickwire board`, and a board game between two clients.

use serde_json::json;

use crate::process::{Process, Server, tickwire};

#[test]
fn two_clients_play_tictactoe_to_a_result() {
    let server = Server::start();
    let mut players = ["ada", "bob"].map(|name| {
        let mut player = server.client(&format!("--game tictactoe --room a --name {name}"));
        player.next("joined");
        player
    });
    players[1].say(json!({"command": "b2"}));
    assert_eq!(players[1].next("refused")["code"], "not_your_turn");
    for (ply, point) in ["a1", "b1", "a2", "b2", "a3"].into_iter().enumerate() {
        let player = &mut players[ply % 2];
        player.find("view", |view| {
            (view["ply"] == ply && view["legal"].as_array()?.contains(&json!(point))).then_some(())
        });
        player.say(json!({"command": point}));
    }
    for player in &mut players {
        let last = player.find("view", |view| Some(view).filter(|view| !view["result"].is_null()));
        assert_eq!(last["result"], json!({"winners": [0], "reason": "line"}));
        assert_eq!(last["board"], json!(["x..", "xo.", "xo."]));
    }
}

#[test]
fn perft_prints_only_the_count() {
    for (args, count) in [
        ("tictactoe --depth 6", "54720"),
        ("tictactoe --depth 2 --fen x1o/3/3", "42"),
        ("gomoku --depth 2", "50400"),
    ] {
        let exit = Process::run(&mut tickwire(&format!("board perft {args}")));
        assert_eq!((exit.code, exit.stdout), (Some(0), vec![count.to_owned()]));
    }
}

#[test]
fn a_wrong_call_of_perft_names_its_cause() {
    for (args, about) in [
        ("tictactoe", "--depth"),
        ("tictactoe --depth deep", "--depth"),
        ("drones --depth 1", "tictactoe, gomoku"),
        ("gomoku --depth 1 --fen 3/3/3", "15 rows"),
    ] {
        Process::run(&mut tickwire(&format!("board perft {args}"))).assert_one_line(2, about);
    }
}
