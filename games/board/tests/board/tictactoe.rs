//! The rules of tic-tac-toe, against its known counts.

use std::collections::HashSet;

use serde_json::json;
use tickwire_board::tictactoe::Board;
use tickwire_board::{Position, TicTacToe, perft};

use crate::table::Table;

/// `ends` counts X's wins, O's wins and draws.
fn walk(board: &Board, ends: &mut [u32; 3], seen: &mut HashSet<String>) {
    seen.insert(board.view(None)["board"].to_string());
    let mut moves = Vec::new();
    board.moves(&mut moves);
    assert_eq!(moves.is_empty(), board.ending().is_some());
    if let Some(ending) = board.ending() {
        ends[ending.winners.first().map_or(2, |side| side.index())] += 1;
    }
    for point in moves {
        let mut next = board.clone();
        next.play(point);
        walk(&next, ends, seen);
    }
}

#[test]
fn every_game_and_position_is_counted() {
    let (mut ends, mut seen) = ([0; 3], HashSet::new());
    walk(&Board::default(), &mut ends, &mut seen);
    assert_eq!((ends.iter().sum(), ends, seen.len()), (255_168, [131_184, 77_904, 46_080], 5_478));
}

#[test]
fn perft_does_not_go_on_from_a_finished_game() {
    let counts = [0, 1, 5, 6, 9, 10].map(|depth| perft::<Board>(None, depth).unwrap());
    assert_eq!(counts, [1, 9, 15_120, 54_720, 127_872, 0]);
}

#[test]
fn a_fen_gives_the_stones_and_the_turn() {
    let board = Board::from_fen(" X1o/.x./3\r\n").unwrap();
    assert_eq!(board.view(None)["board"], json!(["x.o", ".x.", "..."]));
    assert_eq!(board.side_name(board.turn()), "o");
    assert_eq!(perft::<Board>(Some("xxx/oo1/3"), 1), Ok(0));
}

#[test]
fn a_bad_fen_names_its_fault() {
    for (fen, about) in [
        ("", "needs 3 rows"),
        ("3/3/4", "row 1 must have 3 points"),
        ("99999999999999999999999/3/3", "row 3 must have 3 points"),
        ("3/x/3", "row 2 must have 3 points"),
        ("3/3/象2", "'象'"),
        ("o2/3/3", "x moves first"),
        ("xxx/oo1/o2", "x has a line"),
    ] {
        let error = Board::from_fen(fen).unwrap_err();
        assert!(error.contains(about), "{fen}: {error}");
    }
}

#[test]
fn a_line_wins_even_with_the_last_point_and_a_full_board_draws() {
    let mut table = Table::full::<TicTacToe>("");
    table.play("a1 b1 c1 a2 b2 c2 b3 a3 c3");
    table.assert_result(&[0], "line");
    assert_eq!(table.public()["line"], json!(["a1", "b2", "c3"]));

    let mut table = Table::full::<TicTacToe>("");
    table.play("a1 b1 c1 b2 a2 c2 b3 a3 c3");
    table.assert_result(&[], "full_board");
}
