//! Records whose text is not UTF-8, with a `CA` that is right, wrong or missing.

use encoding_rs::{BIG5, EUC_KR, Encoding, GBK, SHIFT_JIS, UTF_8, WINDOWS_1252};
use serde_json::json;

use super::read;

fn samples() -> Vec<(&'static Encoding, &'static str, &'static str)> {
    vec![
        (GBK, "聂卫平", "马晓春"),
        (GBK, "柯洁", "古力"),
        (GBK, "常昊", "李昌镐"),
        (GBK, "黑方", "白方"),
        (BIG5, "周俊勳", "林海峰"),
        (BIG5, "許皓鋐", "王元均"),
        (BIG5, "黑方", "白方"),
        (SHIFT_JIS, "本因坊秀策", "幻庵因碩"),
        (SHIFT_JIS, "井山裕太", "一力遼"),
        (SHIFT_JIS, "黒", "白"),
        (EUC_KR, "이세돌 구단 한국기원", "이창호 구단"),
        (WINDOWS_1252, "Jürgen", "René"),
        (WINDOWS_1252, "François", "Åsa Öberg"),
        (UTF_8, "柯洁", "René"),
    ]
}

#[track_caller]
fn assert_players(file: &[u8], black: &str, white: &str) {
    let summary = read(file).summary();
    assert_eq!(json!([summary["players"], summary["moves"]]), json!([{"black": black, "white": white}, 2]));
}

#[test]
fn names_are_read_in_the_declared_encoding_and_after_an_editor_has_saved_them_as_utf8() {
    for (encoding, black, white) in samples() {
        let text = format!("(;CA[{}]PB[{black}]PW[{white}];B[pd];W[dp])", encoding.name());
        assert_players(&encoding.encode(&text).0, black, white);
        assert_players(text.as_bytes(), black, white);
    }
}

#[test]
fn without_a_declaration_a_sentence_is_enough_to_tell() {
    for (encoding, black, comment) in [
        (GBK, "聂卫平", "黑棋在右上角占了便宜，白棋只好在中间寻找机会。"),
        (BIG5, "周俊勳", "黑棋在右上角佔了便宜，白棋只好在中間尋找機會。"),
        (SHIFT_JIS, "井山裕太", "黒は右上で得をしたので、白は中央で勝負するしかない。"),
        (EUC_KR, "이세돌", "흑이 우상귀에서 이득을 보아 백은 중앙에서 기회를 찾아야 한다."),
        (WINDOWS_1252, "Jürgen", "Schwarz führt, und Weiß müßte früher angreifen."),
    ] {
        for label in ["", "CA[]", "CA[nonsense]", "CA[UTF-16]"] {
            let text = format!("(;{label}PB[{black}]PW[x];B[pd]C[{comment}];W[dp])");
            assert_players(&encoding.encode(&text).0, black, "x");
        }
    }
}

#[test]
fn the_moves_are_read_however_little_text_there_is() {
    for (encoding, black, white) in samples() {
        let text = format!("(;PB[{black}]PW[{white}];B[pd];W[dp])");
        assert_eq!(read(encoding.encode(&text).0).summary()["moves"], 2, "{black}");
    }
}

#[test]
fn utf16_is_read_by_its_mark() {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<_> = "\u{feff}(;PB[柯洁];B[pd])".encode_utf16().flat_map(order).collect();
        assert_eq!(read(bytes).summary()["players"]["black"], "柯洁");
    }
}

#[test]
fn a_second_byte_that_looks_like_a_backslash_or_a_bracket_is_text_escaped_or_not() {
    for (encoding, comment) in
        [(SHIFT_JIS, "本因坊の発表"), (SHIFT_JIS, "講評と展望"), (BIG5, "因此成功"), (GBK, "圍棋運")]
    {
        let plain = encoding.encode(comment).0.into_owned();
        let escape = |&byte: &u8| if b"\\]".contains(&byte) { vec![b'\\', byte] } else { vec![byte] };
        let escaped: Vec<_> = plain.iter().flat_map(escape).collect();
        assert_ne!(plain, escaped, "{comment}");
        for value in [plain, escaped] {
            let head = format!("(;CA[{}];B[pd]C[", encoding.name());
            let views = read([head.as_bytes(), &value, b"];W[dp];B[dd])"].concat()).views();
            assert_eq!((views.len(), &views[1]["comment"]), (4, &json!(comment)));
        }
    }
}

#[test]
fn a_name_that_was_cut_inside_a_character_loses_only_that_character() {
    for encoding in [UTF_8, GBK] {
        let head = format!("(;CA[{}]PW[马晓春]PB[聂卫平", encoding.name());
        let head = encoding.encode(&head).0;
        let summary = read([&head[..head.len() - 1], b"];B[pd];W[dp])"].concat()).summary();
        assert_eq!(json!([summary["players"]["black"], summary["moves"]]), json!(["聂卫\u{fffd}", 2]));
    }
}
