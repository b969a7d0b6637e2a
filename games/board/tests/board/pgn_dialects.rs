//! Xiangqi records as other programs write them, and files of many games.

use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};
use tickwire_board::record::{Choice, Record, RecordError};

fn summary(text: &str, number: usize) -> Result<Value, RecordError> {
    let mut choice = Choice::default();
    choice.number = number;
    Record::read_with(text.as_bytes(), choice).map(|record| record.summary())
}

const PLAYOK: &str = "FORMAT  WXF\r\nGAME    xiangqi\r\nRED     ada ; 1500 ;\r\nBLACK   bob ; 1400 ;\r\n\
                      RESULT  0-1\r\nDATE    2020-02-02\r\nSTART{\r\n 1. C2.5 h8+7 }END\r\n";

#[test]
fn every_programs_notation_gives_the_same_moves() {
    for text in [
        "[Variant \"xiangqi\"]\n1. Che2 Hg7",
        "1. Che2 {+0,10/7} Hg7",
        "1. Che3 Hg8",
        "1. h3e3 h10g8",
        "1.Che3 Ng8 *",
        PLAYOK,
        "The final of 1999\n1. C2=5 H8+7",
        "1999 final, game 1\r\n\r\n1. 炮二平五 马８进７",
    ] {
        assert_eq!(
            summary(text, 1).unwrap_or_else(|error| panic!("{text}: {error}"))["iccs"],
            json!(["h2e2", "h9g7"])
        );
    }
    let playok = summary(PLAYOK, 1).unwrap();
    assert_eq!(json!([playok["players"], playok["result"]]), json!([{"red": "ada", "black": "bob"}, "0-1"]));
}

#[test]
fn an_algebraic_move_that_is_wrong_or_unclear_is_named() {
    for (text, expected) in [
        ("1. Che3 Hg8 2. Hg4", "move 3: Hg4 (Red's move 2): red has no horse that can make this move"),
        ("1. a4 a5 2. Ce2", "move 3: Ce2 (Red's move 2): it fits more than one cannon"),
        ("1. Ri2", "whether their ranks count from 0 or from 1"),
    ] {
        let error = summary(text, 1).unwrap_err().to_string();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn any_game_of_a_file_opens_even_after_a_broken_one() {
    let pgn = "[Red \"a\"]\r\n[Black \"b\"]\r\n1. h2h9x\r\n\r\n[Red \"c\"]\r\n1. b2e2 *\r\n";
    let wxf = format!("{}{}", PLAYOK.replace("C2.5", "C9.5"), PLAYOK.replace("ada", "c"));
    let sgf = "(;PB[a];B[aa];W[aa]C[d [3k]: hi :)](;B[bb])(;B[cc]))\n(;PB[c];B[dd])";
    for (text, side) in [(pgn, "red"), (&wxf, "red"), (sgf, "black")] {
        assert_eq!(Record::count_games(text.as_bytes()), 2, "{text}");
        assert!(summary(text, 1).is_err());
        let second = summary(text, 2).unwrap();
        assert_eq!(
            json!([second["players"][side], second["game_number"], second["games"]]),
            json!(["c", 2, 2])
        );
        for number in [0, 3] {
            assert_eq!(
                summary(text, number).unwrap_err().to_string(),
                format!("there is no game {number}: the file has 2")
            );
        }
    }
}

#[test]
fn nobody_is_to_move_after_a_mate() {
    let views = Record::read(b"[FEN \"4k4/R8/9/9/9/9/9/9/1R7/3K5 w\"] 1. b1b9").unwrap().views();
    assert_eq!(json!([views[0]["to_move"], views[1]["to_move"]]), json!(["red", null]));
}

#[test]
fn every_reference_record_ends_in_the_expected_position() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/oracles/pgn");
    let Ok(table) = std::fs::read_to_string(folder.join("expected.tsv")) else {
        return writeln!(std::io::stderr(), "skipped: no reference records in {}", folder.display()).unwrap();
    };
    assert!(table.lines().count() > 1);
    for row in table.lines().skip(1) {
        let [file, moves, board] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let summary = Record::read(&std::fs::read(folder.join(file)).unwrap()).unwrap().summary();
        assert_eq!(summary["moves"].to_string(), moves);
        assert_eq!(summary["fen"].as_str().unwrap().split(' ').next(), Some(board));
    }
}
