//! Xiangqi's rules on repeating a position.

use serde_json::json;
use tickwire_board::xiangqi::Board;
use tickwire_board::{Ending, Position, Xiangqi};

use crate::table::Table;

const THERE_AND_BACK: &str = "b0c2 b9c7 c2b0 c7b9 ";
const LONE_CANNON: &str = "4k4/9/c8/9/9/9/9/9/1R7/3K5 w";
const CHASE: &str = "b1a1 a7b7 a1b1 b7a7 ";

fn after(fen: &str, moves: &str) -> Table {
    let mut table = Table::full::<Xiangqi>(&json!({"fen": fen}).to_string());
    table.play(moves);
    table
}

#[test]
fn the_third_time_lets_either_player_claim_a_draw() {
    for seat in [0, 1] {
        let mut table = after("", &THERE_AND_BACK.repeat(2));
        assert_eq!((table.0.result(), &table.public()["may_claim_draw"]), (None, &json!(true)));
        table.say(seat, "draw");
        table.assert_result(&[], "repetition");
    }
}

#[test]
fn a_claim_that_is_not_made_lapses_and_the_fifth_time_draws() {
    let mut table = after("", &format!("{} a3a4", THERE_AND_BACK.repeat(2)));
    table.say(1, "draw");
    assert_eq!((table.0.result(), &table.public()["offer"]["kind"]), (None, &json!("draw")));

    let mut table = after("", &format!("{} b0c2 b9c7 c2b0", THERE_AND_BACK.repeat(3)));
    assert_eq!(table.0.result(), None);
    table.play("c7b9");
    table.assert_result(&[], "repetition");
}

#[test]
fn an_undo_takes_a_time_back() {
    let mut table = after("", &THERE_AND_BACK.repeat(2));
    table.say(1, "undo");
    table.say(0, "accept");
    assert_eq!(table.public()["may_claim_draw"], false);
}

#[test]
fn perpetual_check_loses_whoever_completes_the_repetition() {
    let checks = "a8a9 e9e8 a9a8 e8e9 ".repeat(2);
    after("4k4/R8/9/9/9/9/9/9/9/3K5 w", &checks).assert_result(&[1], "perpetual_check");
    let checks = "e9e8 a9a8 e8e9 a8a9 ".repeat(2);
    after("R3k4/9/9/9/9/9/9/9/9/3K5 b", &checks).assert_result(&[1], "perpetual_check");
    let one_quiet_round = "a8b8 e9f9 b8a8 f9e9 a8a9 e9e8 a9a8 e8e9";
    assert_eq!(after("4k4/R8/9/9/9/9/9/9/9/3K5 w", one_quiet_round).public()["may_claim_draw"], true);
}

#[test]
fn perpetual_chase_loses() {
    for (fen, cycle, why) in [
        (LONE_CANNON, CHASE, "an unprotected cannon"),
        ("4k4/9/c8/9/9/9/9/9/R8/3K5 b", "a7b7 a1b1 b7a7 b1a1 ", "the chased side moves first"),
        ("4k4/9/9/9/9/9/p8/9/1R7/3K5 w", "b1a1 a3b3 a1b1 b3a3 ", "a soldier across the river"),
        ("4k4/9/r7r/9/PP7/9/9/9/1C7/3K5 w", CHASE, "a cannon and a protected chariot"),
    ] {
        let table = after(fen, &cycle.repeat(2));
        let result = table.0.result().unwrap_or_else(|| panic!("no result with {why}"));
        assert_eq!(json!(result), json!({"winners": [1], "reason": "perpetual_chase"}), "{why}");
    }
}

#[test]
fn what_is_no_chase_can_only_be_claimed() {
    for (fen, cycle, why) in [
        ("4k4/9/c7r/9/9/9/9/9/1R7/3K5 w", CHASE, "the cannon is protected"),
        ("4k4/9/r8/9/9/9/9/9/1R7/3K5 w", CHASE, "two chariots offer an exchange"),
        ("4k4/9/cn7/9/9/9/9/9/1R7/3K5 w", "b1a1 e9f9 a1b1 f9e9 ", "two pieces are attacked in turn"),
        ("4k4/9/c8/1P7/9/9/9/9/9/3K5 w", "b6a6 a7b7 a6b6 b7a7 ", "a soldier may chase"),
    ] {
        let table = after(fen, &cycle.repeat(2));
        assert_eq!((table.0.result(), &table.public()["may_claim_draw"]), (None, &json!(true)), "{why}");
    }
}

#[test]
fn a_game_that_was_saved_under_the_first_rules_keeps_them() {
    let saved = json!({"first": format!("{LONE_CANNON} - - 0 1"), "moves": []});
    let mut board: Board = serde_json::from_value(saved.clone()).unwrap();
    assert_eq!(json!(board), saved);
    for played in CHASE.repeat(2).split_whitespace() {
        board = serde_json::from_value(json!(board)).unwrap();
        board.play(played.parse().unwrap());
    }
    assert_eq!(board.ending(), Some(Ending::draw("repetition")));
}
