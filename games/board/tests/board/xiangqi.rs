//! The rules of xiangqi.

use std::io::Write;

use serde_json::json;
use tickwire_board::xiangqi::Board;
use tickwire_board::{Position, Xiangqi, perft};
use tickwire_sim::GameType;

use crate::random::random_games;
use crate::table::Table;

const START: &str = "rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR w - - 0 1";

fn after(fen: &str, moves: &str) -> Table {
    let mut table = Table::full::<Xiangqi>(&json!({"fen": fen}).to_string());
    table.play(moves);
    table
}

#[test]
fn perft_matches_every_reference_row() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/oracles/xiangqi-perft.tsv");
    let Ok(rows) = std::fs::read_to_string(path) else {
        return writeln!(std::io::stderr(), "skipped: there is no {path}").unwrap();
    };
    assert!(rows.lines().count() > 1);
    for row in rows.lines().skip(1) {
        let (fen, counts) = row.split_once('\t').unwrap();
        for (depth, count) in (1..).zip(counts.split('\t')) {
            assert_eq!(perft::<Board>(Some(fen), depth), Ok(count.parse().unwrap()), "{fen} at {depth}");
        }
    }
}

#[test]
fn perft_knows_nothing_of_repetition_or_the_ply_limit() {
    assert_eq!([0, 1, 2, 3].map(|depth| perft::<Board>(None, depth).unwrap()), [1, 44, 1920, 79_666]);
    assert_eq!(perft::<Board>(Some(&START.replace("0 1", "120 90")), 2), Ok(1920));
}

#[test]
fn the_view_has_the_board_the_check_and_the_moves_in_words() {
    let view = after("", "H2-E2 h9g7 e2e6 g7e6 b2b4 e6g5 e3e4 g5e4").public();
    assert_eq!(view["sides"], json!(["red", "black"]));
    assert_eq!(view["fen"], "rnbakab1r/9/1c5c1/p1p3p1p/9/1C2n4/P1P3P1P/9/9/RNBAKABNR w - - 0 5");
    assert_eq!((&view["board"][0], &view["moves"][0]), (&json!("rnbakab.r"), &json!("h2e2")));
    assert_eq!(view["wxf"], json!(["C2=5", "H8+7", "C5+4", "H7+5", "C8+2", "H5+7", "P5+1", "H7+5"]));
    assert_eq!(
        json!([view["chinese"][0], view["chinese"][1], view["check"]]),
        json!(["炮二平五", "马8进7", null])
    );
    assert_eq!(after("", "h2e2 a6a5 e2e6 a5a4 b2b4 a4a3 b4e4").public()["check"], "e9");
}

#[test]
fn a_refusal_names_the_rule() {
    let open = "3k5/9/9/9/9/2B6/9/3A5/4K4/9 w";
    for (fen, attempt, about) in [
        ("", "j1j2", "such as h2e2"),
        ("", "e4e5", "no piece on e4"),
        ("", "a6a5", "not red's"),
        ("", "a0a0", "another point"),
        ("", "a0b0", "own side's piece on b0"),
        ("", "a0a5", "cannot jump"),
        ("", "a0b1", "along a file or a rank"),
        ("", "b0d1", "the horse on b0 is blocked at c0"),
        ("", "b2b7", "exactly one piece"),
        ("", "b2b8", "jumps only to capture"),
        ("", "a3b3", "crossed the river"),
        ("", "a3a2", "never back"),
        ("", "e0d1", "one point along a line"),
        ("4k4/9/9/9/9/9/9/9/3N5/2BK5 w", "c0e2", "blocked at d1"),
        (open, "c4e6", "cannot cross the river"),
        (open, "d2c3", "cannot leave the palace"),
        ("4k4/9/9/9/9/9/9/9/4N4/4K4 w", "e1c2", "generals would face"),
        ("3k5/9/4c4/9/9/9/9/R8/9/4K4 w", "a2e2", "in check from the cannon on e7"),
        ("3k5/9/9/9/9/9/9/5n3/5R3/4K4 w", "f1a1", "in check from the horse on f2"),
    ] {
        after(fen, "").assert_refused(0, attempt, "illegal_move", about);
    }
}

#[test]
fn a_side_without_a_move_loses_even_on_the_last_quiet_ply() {
    after("4k4/R8/9/9/9/9/9/9/1R7/3K5 w - - 119 80", "b1b9").assert_result(&[0], "checkmate");
    after("3k5/9/R8/9/9/9/9/9/9/4K4 w", "a7a8").assert_result(&[0], "stalemate");
}

#[test]
fn only_a_capture_restarts_the_count_of_120_plies() {
    let late = START.replace("0 1", "118 70");
    after(&late, "a3a4 a6a5").assert_result(&[], "no_capture");
    assert_eq!(after(&late, "a3a4 b7b0 a4a5").0.result(), None);
}

#[test]
fn a_fen_may_have_other_letters_and_fewer_fields() {
    let ranks = "rheakaehr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RHEAKAEHR";
    for rest in ["", " r", "  w - -\r\n", " w 0 1", "/ r - - 0 0"] {
        assert_eq!(Board::from_fen(&format!("{ranks}{rest}")).unwrap().fen(), START);
    }
}

#[test]
fn a_bad_fen_names_its_fault() {
    for (fen, about) in [
        ("9/9", "needs 10 ranks"),
        ("4k5/9/9/9/9/9/9/9/9/3K5", "rank 9 has 10 points"),
        ("4k4/9/9/9/9/9/9/9/9/3K5R", "rank 0 has more than 9"),
        ("4k4/9/9/9/车8/9/9/9/9/3K5", "'车'"),
        ("4k4/9/9/9/9/9/9/9/9/3K5 x", "side to move"),
        ("4k4/9/9/9/9/9/9/9/9/3K5 w - - 99999 1", "not a count"),
        ("9/9/9/9/9/9/9/9/9/3K5", "black has no general"),
        ("4k4/9/9/9/9/9/9/9/9/K8", "red general cannot stand on a0"),
        ("4k4/9/9/9/9/9/9/9/9/3KA4", "advisor cannot stand on e0"),
        ("4k4/9/9/9/9/2b6/9/9/9/3K5", "black elephant cannot stand on c4"),
        ("4k4/9/9/9/9/9/1P7/9/9/3K5", "soldier cannot stand on b3"),
        ("4k4/9/9/9/9/9/9/9/9/RRRK5", "too many chariots"),
        ("4k4/9/9/9/9/9/9/9/9/4K4", "face each other"),
        ("R3k4/9/9/9/9/9/9/9/9/3K5 w", "black is in check, but red is to move"),
    ] {
        let refusal = GameType::of::<Xiangqi>().configure_json(&json!({"fen": fen}).to_string());
        let error = refusal.err().unwrap().to_string();
        assert!(error.contains(about), "{fen}: {error}");
    }
}

#[test]
fn random_games_end_and_lose_pieces_only_to_captures() {
    let letters =
        |board: &Board| board.fen().split(' ').next().unwrap().replace(|c: char| !c.is_alphabetic(), "");
    let mut before = (0, Board::default());
    random_games::<Board>("", 8, |engine| {
        let (ply, board) = (engine.moves().len(), engine.position());
        assert_eq!(Board::from_fen(&board.fen()).unwrap().fen(), board.fen());
        if ply == before.0 + 1 {
            let to = engine.moves()[ply - 1].1.to_string().split_off(2).into_bytes();
            let rank = before.1.fen().split(['/', ' ']).nth((b'9' - to[1]).into()).unwrap().to_owned();
            let widen = |c: char| c.to_digit(10).map_or(vec![c], |run| vec!['.'; run as usize]);
            let taken = rank.chars().flat_map(widen).nth((to[0] - b'a').into()).unwrap();
            for letter in "KABNRCPkabnrcp".chars() {
                let [was, is] = [&before.1, board].map(|board| letters(board).matches(letter).count());
                assert_eq!(was, is + usize::from(letter == taken));
            }
        }
        before = (ply, board.clone());
    });
}
