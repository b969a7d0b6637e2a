//! Xiangqi records.

use encoding_rs::{BIG5, GBK};
use serde_json::{Value, json};
use tickwire_board::record::Record;
use tickwire_board::xiangqi::{Board, Notation};
use tickwire_board::{Position, Side, Xiangqi};
use tickwire_sim::{Rng, Seed};

use crate::random::{game_count, random_move};
use crate::table::Table;

const OPENING: &str = "h2e2 h9g7 h0g2 i9h9";
/// Red has three soldiers on its file 4 and two on its file 7; Black has all five on its file 2.
const SOLDIERS: &str = "3k5/5P3/2P2P3/2P2P3/9/1p7/1p7/1p7/1p7/1p2K4";

#[track_caller]
fn summary(file: impl AsRef<[u8]>) -> Value {
    Record::read(file.as_ref()).unwrap().summary()
}

#[track_caller]
fn moves(file: impl AsRef<[u8]>) -> String {
    serde_json::from_value::<Vec<String>>(summary(file)["iccs"].take()).unwrap().join(" ")
}

fn room(options: serde_json::Map<String, Value>) -> Value {
    Table::full::<Xiangqi>(&json!(options).to_string()).public()
}

#[test]
fn a_match_is_written_with_its_tags_and_escaped_names() {
    let (names, played) = (["a\"]\\\n[FEN \"", "许"], ["h2e2", "h9g7", "h0g2"]);
    let record =
        Record::from_match("xiangqi", "", &played, &names, Some((&[Side(0)], "resignation"))).unwrap();
    let expected = r#"[Game "Chinese Chess"]
[Event "?"]
[Site "?"]
[Date "????.??.??"]
[Round "?"]
[Red "a\"]\\ [FEN \""]
[Black "许"]
[Result "1-0"]
[Termination "resignation"]
[Format "ICCS"]

1. H2-E2 H9-G7
2. H0-G2
1-0
"#;
    assert_eq!(record.write(), expected);
    assert_eq!(summary(expected)["players"]["red"], names[0].replace('\n', " "));
    assert!(record.write_in(Notation::Chinese).contains("1. 炮二平五 马８进７\n"));
}

#[test]
fn random_games_come_back_from_every_notation() {
    for seed in 0..game_count(12) {
        let fen = [Board::default().fen(), format!("{SOLDIERS} b - - 3 40")][seed as usize % 2].clone();
        let (mut board, mut rng) = (Board::from_fen(&fen).unwrap(), Rng::new(Seed::from(seed)));
        let mut played = Vec::new();
        while board.ending().is_none() {
            let chosen = random_move(&board, &mut rng);
            played.push(chosen.to_string());
            board.play(chosen);
        }
        let (ending, config) = (board.ending().unwrap(), json!({"fen": fen}).to_string());
        let result = Some((&ending.winners[..], ending.reason));
        let record = Record::from_match("xiangqi", &config, &played, &["a", "b"], result).unwrap();
        for notation in [Notation::Iccs, Notation::Wxf, Notation::Chinese] {
            let again = Record::read(record.write_in(notation).as_bytes()).unwrap();
            assert_eq!((again.write(), &again.summary()["iccs"]), (record.write(), &json!(played)));
        }
        let view = room(record.options());
        assert_eq!(json!([view["fen"], view["result"]["reason"]]), json!([board.fen(), ending.reason]));
    }
}

#[test]
fn moves_are_read_as_people_write_them() {
    for text in [
        "1. H2-E2 H9-G7 2. H0-G2 I9-H9 *",
        "h2e2 h9g7 h0g2 i9h9",
        "[Format \"ICCS\"]\n1.C2=5 H8+7 2.H2+3 R9=8",
        "1. C2.5 n8+7 2. N2+3! r9.8?! +- 1/2-1/2",
        "１．炮二平五　马８进７\r２．马二进三　车９平８\r",
        "1、砲二平五，馬8進7 2、傌二進三，車9平8 紅勝",
        "1.炮二平五马8进7 2.马二进三车9平8",
        "1. 炮 二 平 五  马 8 进 7\n2. 马二进三 车9平8",
        "1. 炮2平5 马8进7 2. 马2进3 车9平8",
        "\u{feff}A title\r\n\r\n[event \"the \"big\" one\"][Red \"x\"]\r\n%skip\r\n1. h2e2$1 {a (note}\r\n\
         1... h9g7 (1... h7e7 {a) note} (1... b9c7) 2. h0g2 1-0) 2. h0g2 ; rest (\r\ni9h9 0-1\r\nsigned",
        "[Game \"Chinese Chess\"]\n1. 炮二平五 马８进７\n2. 马二进三 车９平８\n=========\nMade with a program",
    ] {
        assert_eq!(moves(text), OPENING, "{text}");
    }
}

#[test]
fn chinese_encodings_are_told_apart_however_short_the_file() {
    for (encoding, red, text) in [
        (GBK, "许银川", "1. 炮二平五 马８进７ 2. 马二进三 车９平８"),
        (GBK, "許銀川", "1. 炮二平五 馬8進7 2. 馬二進三 車9平8"),
        (GBK, "吕钦", OPENING),
        (BIG5, "許功蓋", "1. 炮二平五 馬８進７ 2. 馬二進三 車９平８"),
        (BIG5, "吳貴臨", OPENING),
    ] {
        let file = format!("[Red \"{red}\"]\r\n{text}");
        let file = encoding.encode(&file).0;
        assert_eq!((moves(&file), &summary(&file)["players"]["red"]), (OPENING.to_owned(), &json!(red)));
        assert_eq!(moves(encoding.encode(text).0), OPENING);
    }
}

#[test]
fn pieces_on_one_file_are_told_apart() {
    let (red, black) = (format!("{SOLDIERS} w"), format!("{SOLDIERS} b"));
    for (fen, expected, spellings) in [
        ("3k5/9/9/9/R8/9/R8/9/9/4K4 w", "a5b5", "R+=8 +R.8 前车平八 前車九平八"),
        ("3k5/9/r8/9/r8/9/9/9/9/4K4 b", "a7a8", "R--1 -r-1 后车退1 後車退１"),
        ("3k5/9/9/9/9/9/9/3A5/9/3AK4 w", "d2e1", "A6-5 A+-5 仕六退五 前士退五"),
        ("3k5/4P4/4P4/4P4/9/9/9/9/9/4K4 w", "e7f7", "25=4 P..4 Pb.4 中兵平四 二兵平四"),
        (&red, "f7e7", "24=5 24.5 Pb=5 中四平五 中兵四平五 二兵平五"),
        (&red, "c6b6", "27=8 -7.8 Pe.8 后七平八 五兵平八"),
        (&black, "b3a3", "42=1 Pd.1 四卒平1"),
    ] {
        for written in spellings.split(' ') {
            assert_eq!(moves(format!("[FEN \"{fen}\"]\n1. {written}")), expected, "{written}");
        }
    }
}

#[test]
fn red_moves_first_from_the_usual_position_even_if_it_writes_digits() {
    assert_eq!(moves("1. 炮2平5 马八进七 2. 马2进3 车九平八"), OPENING);
}

#[test]
fn black_may_move_first_whatever_the_fen_says() {
    for text in
        ["1... h9g7 2. h2e2", "1. ... H8+7 2. C2=5", "1. …… 马８进７ 2. 炮二平五", "1. 马8进7 炮二平五"]
    {
        assert_eq!(moves(format!("[FEN \"{}\"]\n{text}", Board::default().fen())), "h9g7 h2e2");
    }
}

#[test]
fn the_first_of_several_games_is_read_with_a_note() {
    for first in ["1. h2e2 1-0", "1. h2e2", ""] {
        let summary = summary(format!(
            "[Red \"a\"]\n{first}\n\n{}",
            "[Red \"b\"]\n[Black \"c\"]\n1. b2e2 *\n".repeat(2)
        ));
        assert_eq!(
            json!([summary["players"]["red"], summary["notes"]]),
            json!(["a", ["the file has 3 games, and this is game 1"]])
        );
    }
}

#[test]
fn a_record_that_outlasts_a_repetition_can_be_reviewed_and_played_on() {
    let text = format!("{{start}} {} h2e2 {{at last}}", "b0c2 b9c7 c2b0 c7b9 ".repeat(5));
    let record = Record::read(text.as_bytes()).unwrap();
    let views = Record::read(record.write().as_bytes()).unwrap().views();
    assert_eq!(json!([views[0]["comment"], views[21]["comment"]]), json!(["start", "at last"]));
    assert_eq!(json!([views[21]["mover"], views[21]["last_wxf"]]), json!(["red", "C2=5"]));
    assert_eq!(record.summary()["notes"], json!(["a room would have ended this game after move 16"]));
    for (ply, view) in views.iter().enumerate() {
        let room = room(record.options_at(ply));
        assert_eq!((&room["board"], &room["result"]), (&view["board"], &Value::Null));
    }
}

#[test]
fn a_fault_is_named_with_its_move() {
    for (text, expected) in [
        ("1. h2e2 h9g7 2. b0d1", "move 3: b0d1 (Red's move 2): the horse on b0 is blocked at c0"),
        ("1. C2=5 H7+5", "move 2: H7+5 (Black's move 1): black has no horse on file 7"),
        ("1. 马二进五", "move 1: 马二进五 (Red's move 1): the horse on h0 has no such move"),
        ("1. 前炮平五", "red has no such cannon"),
        ("1. 炮二平五 马8进7 2. 马2进3", "move 3: 马2进3 (Red's move 2): it is written as the other side's"),
        ("[White \"a\"]\n1. e4 e5", "move 1: e4 (Red's move 1): it is not a move in ICCS"),
        ("[FEN \"3k5/9/9/9/R8/9/R8/9/9/4K4\"] R9=8", "fits the chariots on both a3 and a5"),
        ("[FEN \"9/9\"]", "the FEN is wrong: the board needs 10 ranks"),
        ("[Red \"a\n1. h2e2", "the tag Red has no closing"),
        ("{\"json\": 1}", "not a game record"),
        ("1. h2e2 {oh", "move 1: after h2e2, a comment has no closing }"),
        ("1. h2e2 (1. b2e2", "a variation has no closing )"),
        (&"b0c2 b9c7 c2b0 c7b9 ".repeat(501), "move 2000: after c7b9, the game goes on beyond the limit"),
    ] {
        let error = Record::read(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn a_damaged_file_is_refused_or_reads_back_the_same() {
    let file = format!(
        "[Red \"许\"]\n[FEN \"{SOLDIERS} w - - 0 1\"]\n1. 中四平五 {{x}} Pd.1 (1... b3c3) 2. C6-B6 $1 *"
    );
    let (mut rng, mut read) = (Rng::new(Seed::from(1)), 0);
    for _ in 0..100 * game_count(20) {
        let mut bytes = file.clone().into_bytes();
        for _ in 0..=rng.below(3) {
            let [at, from] = [(); 2].map(|()| rng.below(bytes.len() as u64) as usize);
            match rng.below(3) {
                0 => bytes[at] = rng.below(256) as u8,
                1 => bytes.insert(at, bytes[from]),
                _ => drop(bytes.remove(at)),
            }
        }
        if let Ok(record) = Record::read(&bytes) {
            assert_eq!(Record::read(record.write().as_bytes()).unwrap().options(), record.options());
            read += record.views().len().min(1);
        }
    }
    assert!(read > 0);
}
