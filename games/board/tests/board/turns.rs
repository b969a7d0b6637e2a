//! Moves, refusals, views, options and the backend's commands.

use serde_json::json;
use tickwire_board::TicTacToe;
use tickwire_sim::GameType;

use crate::race::Race;
use crate::table::{START, Table, command, join};

#[test]
fn a_view_has_every_field_and_only_the_mover_has_legal_moves() {
    let mut table = Table::full::<TicTacToe>("");
    table.step_at(1500, &[command(0, "b2")]);
    table.step_at(2000, &[command(1, "a3"), command(1, "draw")]);
    let expected = json!({
        "ply": 2, "legal": ["a1", "b1", "c1", "a2", "c2", "b3", "c3"], "result": null,
        "actions": ["resign", "accept", "decline"], "seat": 0, "turn": 0, "waiting_for": 0,
        "sides": ["x", "o"], "out": [], "moves": ["b2", "a3"], "move_seats": [0, 1], "last_move": "a3",
        "offer": {"kind": "draw", "by": 1, "accepted": []},
        "clocks": {"ms": [598_500, 599_500], "running": 0, "tick": START + 2000},
        "board": ["o..", ".x.", "..."], "line": [],
    });
    assert_eq!(table.view(0), expected);
    assert_eq!(json!([table.view(1)["legal"], table.view(1)["actions"]]), json!([[], ["resign"]]));
    assert_eq!(json!([table.public()["legal"], table.public()["actions"]]), json!([[], []]));
}

#[test]
fn a_refusal_says_why_and_changes_nothing() {
    let mut table = Table::full::<TicTacToe>("");
    table.play("b2");
    table.assert_refused(0, "a1", "not_your_turn", "o is to move, and you play x");
    table.assert_refused(1, "b2", "illegal_move", "b2 is taken");
    table.assert_refused(1, "d1", "illegal_move", "off the board");
    for text in ["", "a", "a0", "a+1", "a256", "1a", "é1", "a1é", "win 1"] {
        table.assert_refused(1, text, "illegal_move", "such as b2");
    }
    table.assert_refused(1, &"a".repeat(10_000), "illegal_move", "too long");
}

#[test]
fn case_and_spaces_do_not_matter() {
    let mut table = Table::full::<TicTacToe>("");
    table.say(0, " B 2\r\n");
    table.say(1, "\u{3000}Resign ");
    assert_eq!(table.public()["moves"], json!(["b2"]));
    table.assert_result(&[0], "resignation");
}

#[test]
fn a_command_after_the_end_is_refused_even_in_the_same_frame() {
    let mut table = Table::full::<TicTacToe>("");
    table.play("a1 b1 a2 b2");
    let report = table.step(&[command(0, "a3"), command(0, "resign")]);
    assert_eq!(report.refusals.len(), 1);
    table.assert_result(&[0], "line");
}

#[test]
fn the_seed_rolls_the_die_and_a_player_cannot() {
    let rolls = |seed, meddle| {
        let mut table = Table::empty::<Race>("", seed).filled();
        if meddle {
            table.assert_refused(0, "roll 6", "illegal_move", "the die decides");
            table.assert_refused(1, "roll", "not_your_turn", "red");
        }
        table.play(&"roll ".repeat(9));
        table.public()["moves"].take()
    };
    assert_eq!(rolls(1, false), rolls(1, true));
    assert_ne!(rolls(1, false), rolls(2, false));
}

#[test]
fn a_secret_is_only_in_its_own_seats_view() {
    let mut table = Table::empty::<Race>("", 1);
    table.step(&[join(0), join(1)]);
    assert!(table.view(0)["secret"].is_null(), "sides can still change");
    table.step(&[join(2)]);
    let secret = table.view(1)["secret"].as_u64().unwrap().to_string();
    let knows: Vec<_> = table.views().iter().map(|view| view.to_string().contains(&secret)).collect();
    assert_eq!(knows, [false, true, false, false]);
}

#[test]
fn an_endless_game_is_drawn() {
    let mut table = Table::full::<Race>("");
    table.play(&"rest ".repeat(100));
    table.assert_result(&[], "move_limit");
}

#[test]
fn the_backend_adjudicates() {
    let mut table = Table::full::<TicTacToe>("");
    table.assert_refused(None, "b2", "bad_command", "win SEAT");
    table.assert_refused(None, "win 2", "bad_command", "seat 2");
    table.say(None, "Win 1");
    table.assert_result(&[1], "adjudicated");

    let mut waiting = Table::empty::<TicTacToe>("", 1);
    waiting.say(None, "draw");
    waiting.assert_result(&[], "adjudicated");
}

#[test]
fn a_games_options_lie_beside_the_engines() {
    let table = Table::full::<Race>(r#"{"seats": 4, "clock_seconds": 1.5}"#);
    assert_eq!(table.public()["clocks"]["ms"], json!([1500, 1500, 1500, 1500]));
    for (options, about) in [
        (r#"{"seats": 9}"#, "seats"),
        (r#"{"clock_seconds": -1}"#, "clock_seconds"),
        (r#"{"increment_seconds": 1e9}"#, "increment_seconds"),
        (r#"{"clock": 1}"#, "clock_seconds"),
    ] {
        let reason = GameType::of::<Race>().configure_json(options).unwrap_err();
        assert!(reason.message.contains(about), "{reason}");
    }
}
