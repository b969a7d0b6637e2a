//! Makes a game of a PGN file or of a match, and checks each move.

use super::games::find_games;
use super::syntax::{Sheet, read_result};
use super::{Pgn, RESULTS, wxf};
use crate::record::{Choice, Match, Place, RecordError};
use crate::xiangqi::{Algebraic, Board, Description, Fen, Move};
use crate::{Position, Side};

/// How a file names the points of the board.
#[derive(Clone, Copy)]
enum Dialect {
    /// ICCS, WXF or Chinese, which no two programs write differently.
    Standard,
    /// As chess programs do, with this number for Red's back rank.
    Algebraic { first_rank: u8 },
}

/// Whether a Chinese move ends in a numeral, as Red's do, or in a digit, as Black's do.
fn hand(written: &str) -> Option<Side> {
    (!written.is_ascii()).then(|| Side(written.ends_with(|last: char| last.is_ascii_digit()).into()))
}

fn find_move(now: &Fen, written: &str, dialect: Dialect) -> Result<Move, String> {
    let found = match (dialect, written.parse()) {
        (Dialect::Standard, Ok(attempt)) => Some(now.diagram.check(attempt).map(|()| attempt)),
        (Dialect::Standard, Err(_)) => Description::parse(written).map(|written| written.find(&now.diagram)),
        (Dialect::Algebraic { first_rank }, _) => {
            Algebraic::parse(written).map(|written| written.find(&now.diagram, first_rank))
        }
    };
    let unknown =
        "it is not a move in ICCS (H2-E2), WXF (C2=5), Chinese (炮二平五) or algebraic notation (Che2)";
    found.unwrap_or_else(|| Err(unknown.to_owned()))
}

/// `digits_side` is the side that writes digits, in a file where the other writes numerals.
fn read_moves(
    sheet: &Sheet,
    first: &Fen,
    digits_side: Option<Side>,
    dialect: Dialect,
) -> Result<Vec<Move>, RecordError> {
    let (mut now, mut moves) = (first.clone(), Vec::new());
    for written in &sheet.moves {
        let is_rivals = hand(written).zip(digits_side).is_some_and(|(hand, digits_side)| {
            let is_in_digits = hand == Side(1);
            is_in_digits != (now.diagram.turn() == digits_side)
        });
        let found = if is_rivals && Description::parse(written).is_some() {
            Err("it is written as the other side's move; is one missing before it?".to_owned())
        } else {
            find_move(&now, written, dialect)
        };
        let legal = found.map_err(|why| {
            let (side, number) = (["Red", "Black"][now.diagram.turn().index()], now.number);
            let written: String = written.chars().take(16).flat_map(char::escape_debug).collect();
            RecordError::at(moves.len() + 1, format!("{written} ({side}'s move {number}): {why}"))
        })?;
        now.play(legal);
        moves.push(legal);
    }
    Ok(moves)
}

/// The moves in whichever dialect makes them all legal. If none does, the error is of the one that got furthest.
fn in_any_dialect(
    sheet: &Sheet,
    read: impl Fn(Dialect) -> Result<Vec<Move>, RecordError>,
) -> Result<Vec<Move>, RecordError> {
    let standard = match read(Dialect::Standard) {
        Ok(moves) => return Ok(moves),
        Err(error) => error,
    };
    // `1. e4 e5` is legal in xiangqi too, and far more likely to be chess.
    if sheet.moves.iter().all(|written| written.len() <= 2) && !sheet.tags.contains_key("Variant") {
        return Err(standard);
    }
    match [0, 1].map(|first_rank| read(Dialect::Algebraic { first_rank })) {
        [Ok(_), Ok(_)] => {
            Err(RecordError::new("the moves are too few to tell whether their ranks count from 0 or from 1"))
        }
        [Ok(moves), Err(_)] | [Err(_), Ok(moves)] => Ok(moves),
        [Err(from_zero), Err(from_one)] => {
            let further = |best: RecordError, other: RecordError| {
                if other.move_number > best.move_number { other } else { best }
            };
            Err(further(further(standard, from_zero), from_one))
        }
    }
}

fn fen_tag(sheet: &Sheet) -> Option<&str> {
    sheet.tags.get("FEN").map(|fen| fen.trim()).filter(|fen| !fen.is_empty())
}

fn first_position(sheet: &Sheet, black_first: bool) -> Result<Fen, String> {
    let fen = fen_tag(sheet).map_or_else(|| Fen::default().to_string(), str::to_owned);
    // Programs often write `w` whoever moves first, so the moves have the last word.
    let mut fields = fen.split_whitespace();
    let turned: Vec<_> = fields.next().into_iter().chain(["b"]).chain(fields.skip(1)).collect();
    if black_first { turned.join(" ").parse() } else { fen.parse() }
}

impl Pgn {
    pub fn read(text: &str, choice: Choice) -> Result<Self, RecordError> {
        let text = wxf::as_pgn(text);
        let games = find_games(&text);
        if games.is_empty() {
            return Err(RecordError::new(
                "this is not a game record: SGF starts with \"(;\", and PGN with a tag",
            ));
        }
        let place = Place { number: choice.number, games: games.len() };
        Ok(Self { place, ..Self::from_sheet(Sheet::read(choice.among(&games)?)?)? })
    }

    pub(in crate::record) fn from_match(played: &Match<'_>) -> Result<Self, RecordError> {
        if played.moves.len() > Board::MAX_PLIES {
            return Err(RecordError::new(format!("a game has {} moves at most", Board::MAX_PLIES)));
        }
        let fen = played.config.get("fen").and_then(|fen| fen.as_str());
        let names = ["Red", "Black"].into_iter().zip(played.names.iter().copied());
        let tags = names
            .chain(fen.map(|fen| ("FEN", fen)))
            .chain(played.result.map(|(_, why)| ("Termination", why)));
        Self::from_sheet(Sheet {
            tags: tags.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            moves: played.moves.iter().map(|&written| written.to_owned()).collect(),
            result: played.result.and_then(|result| match result {
                ([], "abandoned") => None,
                ([winner], _) => RESULTS.get(winner.index()).copied(),
                _ => Some(RESULTS[2]),
            }),
            ..Sheet::default()
        })
    }

    fn from_sheet(sheet: Sheet) -> Result<Self, RecordError> {
        // Where the sides write their numbers differently, a missing move shows at once.
        let mut hands = sheet.moves.iter().map(|written| hand(written));
        let opener =
            hands.next().flatten().zip(hands.next().flatten()).filter(|(first, second)| first != second);
        let opens_in_digits = opener.is_some_and(|(first, _)| first == Side(1));
        // From the usual position Red moves first, so there it is Red who writes digits.
        let swapped = opens_in_digits && !sheet.red_skipped && fen_tag(&sheet).is_none();
        let first = first_position(&sheet, sheet.red_skipped || opens_in_digits && !swapped)
            .map_err(|what| RecordError::new(format!("the FEN is wrong: {what}")))?;

        let digits_side = opener.map(|_| Side((!swapped).into()));
        let moves = in_any_dialect(&sheet, |dialect| read_moves(&sheet, &first, digits_side, dialect))?;

        let tagged = sheet.tags.get("Result").and_then(|result| read_result(result.trim()));
        let result =
            [sheet.result, tagged].into_iter().flatten().find(|&result| result != "*").unwrap_or("*");
        let derived = ["Game", "Result", "FEN", "Format", "SetUp"];
        let mut tags = sheet.tags;
        tags.retain(|name, _| !derived.contains(&name.as_str()));
        if !tags.contains_key("Red") {
            let white = tags.remove("White");
            tags.extend(white.map(|name| ("Red".to_owned(), name)));
        }
        Ok(Self { tags, first, moves, comments: sheet.comments, result, place: Place::ALONE })
    }
}
