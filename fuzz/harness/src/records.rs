//! The targets `sgf` and `pgn`: a record is read, reviewed, played on, written and read again.

use std::hint::black_box;

use encoding_rs::{BIG5, GBK, SHIFT_JIS};
use tickwire_board::record::{Format, Record};
use tickwire_board::xiangqi::Notation;

use crate::games::{GAMES, ROOMS, playout};

const NOTATIONS: [Notation; 3] = [Notation::Iccs, Notation::Wxf, Notation::Chinese];

pub fn sgf(input: &[u8]) -> Option<()> {
    run(input, Format::Sgf, &NOTATIONS[..1])
}

pub fn pgn(input: &[u8]) -> Option<()> {
    run(input, Format::Pgn, &NOTATIONS)
}

fn run(input: &[u8], format: Format, notations: &[Notation]) -> Option<()> {
    let record = Record::read(input).ok().filter(|record| record.format() == format)?;
    let (plies, options) = (record.views().len(), record.options());
    black_box(record.summary());
    let game = GAMES.get(record.game()).expect("a record is of a bundled game");
    for options in [record.options_at(plies / 2), options.clone()] {
        game.configure(options).expect("a room can play on from a record");
    }
    for &notation in notations {
        let text = record.write_in(notation);
        let again = Record::read(text.as_bytes()).unwrap_or_else(|error| panic!("{error}, in {text}"));
        assert_eq!((again.game(), &again.options()), (record.game(), &options), "in {text}");
    }
    Some(())
}

/// Random matches as they are exported, and texts with what no export has, each in several encodings.
fn seeds(format: Format, notations: &[Notation], samples: &[&str]) -> Vec<Vec<u8>> {
    let mut texts = Vec::from_iter(samples.iter().map(|&text| text.to_owned()));
    for room in ROOMS.iter().filter(|room| ["go", "gomoku", "xiangqi"].contains(&room.rules.game().name())) {
        for steps in [8, 60] {
            let (game, view) = (room.rules.game().name(), playout(&room.rules, steps).view(None));
            let record = Record::from_view(game, room.rules.config_json(), &view, &["本因坊", "ada"]);
            let record = record.expect("a match has a record");
            if record.format() == format {
                texts.extend(notations.iter().map(|&notation| record.write_in(notation)));
            }
        }
    }
    let encode = |text: String| {
        let legacy = [GBK, BIG5, SHIFT_JIS].into_iter().filter_map(|encoding| {
            let (bytes, _, is_lossy) = encoding.encode(&text);
            (!is_lossy && (encoding != SHIFT_JIS || format == Format::Sgf)).then(|| bytes.into_owned())
        });
        let wide = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        Vec::from_iter(legacy.chain([wide, text.clone().into_bytes()]))
    };
    texts.into_iter().flat_map(encode).collect()
}

pub fn sgf_seeds() -> Vec<Vec<u8>> {
    let samples = [
        "From: ada\n(;FF[3]SZ[9:9]KM[3,75]RU[NZ]AP[foxwq]AddBlack[aa:bb][ee]AW[cc]PL[W]C[ada [3k]: 表\\]]\n\
         ;W[dd](;B[];W[tt];B[ff];B[gg];AE[ee];W[hh]TB[ab:cc]TW[ii])(;B[ac]))(;GM[1])",
        "(;GM[1]SZ[2]RU[tromp]XK[simple];B[aa];W[bb];B[ab];W[ba];B[aa];W[ab];B[aa];W[pass];B[];W[resign])",
        "(;GM[4]SZ[15]AB[hh][ii]AW[hi];W[aa];B[jj]C[五目])",
    ];
    seeds(Format::Sgf, &NOTATIONS[..1], &samples)
}

pub fn pgn_seeds() -> Vec<Vec<u8>> {
    let samples = [
        "Title\n[Event \"a \\\"cup\\\"\"]\n[White \"ada\"]\n{start} 1. 炮二平五! 馬８進７ (1... H2+3 $1) ; note\n\
         2. H2+3 I9-H9 +- 1/2-1/2\n\n[Event \"next\"]\n",
        "[FEN \"3k5/9/P1P6/P1P6/P8/9/9/R8/R8/4K4 w - - 3 9\"]\n9. ... d9d8 10. a7a8 d8d9 11. a2b2 *",
    ];
    seeds(Format::Pgn, &NOTATIONS, &samples)
}
