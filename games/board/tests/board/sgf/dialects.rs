//! SGF as renju programs, GomokuQuest and Japanese publishers write it.

use serde_json::{Value, json};
use tickwire_board::record::{Choice, Record};

use super::{assert_sound, read, words};

fn stones(record: &Record) -> Value {
    assert_sound(record);
    let summary = record.summary();
    json!([record.game(), words(&summary["black_stones"]), words(&summary["white_stones"])])
}

#[test]
fn a_record_that_claims_to_be_go_can_be_read_as_gomoku() {
    let text = "(;GM[1]SZ[15];B[ha];W[aa];B[ab];W[hh];B[ba])";
    let mut choice = Choice::default();
    choice.as_gomoku = true;
    let expected = json!(["gomoku", "A14 B15 H15", "A15 H8"]);
    assert_eq!(stones(&Record::read_with(text.as_bytes(), choice).unwrap()), expected);
    assert_eq!(stones(&read(text.replace("GM[1]", "GM[5]"))), expected);
    assert_eq!(read(text).summary()["captured_by_black"], 1);
    assert!(Record::read(b"(;GM[5])").is_err());
}

#[test]
fn gomokuquests_opening_is_played_and_what_else_may_place_stones_is_refused() {
    let record = read("(;GM[4]SZ[15];QPR[hh,hg,jf];QSLW[ig];B[gg];W[ii])");
    assert_eq!(stones(&record), json!(["gomoku", "G9 H8 J10", "H9 I7 I9"]));
    let error = Record::read(b"(;GM[4]SZ[15];QXX[hh,hg];B[gg])").unwrap_err().to_string();
    assert!(error.contains("QXX[hh,hg]"), "{error}");
}

#[test]
fn the_nihon_kiins_properties_give_komi_event_and_date() {
    let summary = read("(;TE[名人戦]RD[2020-01-02]KO[黒6目半];B[pd]TE[1])").summary();
    assert_eq!(
        json!([summary["komi"], summary["event"], summary["date"]]),
        json!([6.5, "名人戦", "2020-01-02"])
    );
    for (text, komi) in [("KM[5目半]", 5.5), ("KO[６目半]", 6.5), ("KO[なし]", 0.0), ("KO[白3目]", -3.0)]
    {
        assert_eq!(read(format!("(;{text})")).summary()["komi"], komi, "{text}");
    }
    assert_eq!(read("(;SZ[9];B[aa]TE[1]KO[])").summary()["event"], Value::Null);
}

#[test]
fn a_score_is_counted_by_the_records_rules_and_never_contradicts_its_result() {
    // Black has a wall and two columns of territory, in which it has played three more stones.
    let game = "AB[ca:ce][aa:ac]AW[da:de];W[];B[]TB[ad:ae][ba:be]TW[ea:ee]";
    for (info, score) in [
        ("RU[Japanese]RE[W+0.5]", json!({"black": 7.0, "white": 7.5})),
        ("RU[Japanese]", json!({"black": 7.0, "white": 7.5})),
        ("RU[Chinese]RE[B+2.5]", json!({"black": 15.0, "white": 12.5})),
        ("RE[W+0.5]", Value::Null),
        ("RU[Japanese]RE[B+R]", Value::Null),
    ] {
        let last = read(format!("(;SZ[5]KM[2.5]{info}{game})")).views().pop().unwrap();
        assert_eq!(last["score"], score, "{info}");
    }
}

#[test]
fn views_say_who_is_to_move() {
    let to_move = |text: &str| read(text).views().pop().unwrap()["to_move"].take();
    assert_eq!(to_move("(;SZ[9]AB[cc]PL[W])"), "white");
    assert_eq!(to_move("(;GM[4]AB[hh])"), "white");
    assert_eq!(to_move("(;GM[4];B[aa];W[ba];B[ab];W[bb];B[ac];W[bc];B[ad];W[bd];B[ae])"), Value::Null);
}
