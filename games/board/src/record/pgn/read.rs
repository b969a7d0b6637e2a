//! Makes a game of a PGN file or of a match, and checks each move.

use encoding_rs::{BIG5, GBK};

use super::syntax::{Sheet, find_game, read_result};
use super::{Pgn, RESULTS};
use crate::record::{Match, RecordError, text};
use crate::xiangqi::{Board, Description, Fen, Move};
use crate::{Position, Side};

/// Whether a Chinese move ends in a numeral, as Red's do, or in a digit, as Black's do.
fn hand(written: &str) -> Option<Side> {
    (!written.is_ascii()).then(|| Side(written.ends_with(|last: char| last.is_ascii_digit()).into()))
}

fn find_move(now: &Fen, written: &str) -> Result<Move, String> {
    match (written.parse(), Description::parse(written)) {
        (Ok(attempt), _) => now.diagram.check(attempt).map(|()| attempt),
        (_, Some(description)) => description.find(&now.diagram),
        _ => Err("it is not a move in ICCS (H2-E2), WXF (C2=5) or Chinese (炮二平五)".to_owned()),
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
    /// Reads the first game of a file for which [`find_game`] finds one.
    pub fn read(bytes: &[u8]) -> Result<Self, RecordError> {
        // A few names are too little to guess by, but double-byte text in xiangqi is nearly always Chinese.
        let (_, guess) = text::decode(bytes, None);
        let paired = bytes.windows(2).any(|pair| pair.iter().all(|byte| !byte.is_ascii()));
        let first = if paired && guess != BIG5 { GBK } else { guess };
        // Chinese moves make sense only in the right encoding, so the reading that gets furthest counts.
        let attempt = |encoding| {
            let (text, _) = text::decode(bytes, Some(encoding));
            Self::from_sheet(Sheet::read(find_game(&text).unwrap_or(&text))?)
        };
        [GBK, BIG5].into_iter().fold(attempt(first), |best, encoding| {
            let error = match best {
                Err(error) if encoding != first => error,
                settled => return settled,
            };
            attempt(encoding)
                .map_err(|other| if other.move_number > error.move_number { other } else { error })
        })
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

        let (mut now, mut moves) = (first.clone(), Vec::new());
        for written in &sheet.moves {
            let found = match hand(written) {
                Some(side)
                    if opener.is_some()
                        && (side == now.diagram.turn()) == swapped
                        && Description::parse(written).is_some() =>
                {
                    Err("it is written as the other side's move; is one missing before it?".to_owned())
                }
                _ => find_move(&now, written),
            };
            let legal = found.map_err(|why| {
                let (side, number) = (["Red", "Black"][now.diagram.turn().index()], now.number);
                let written: String = written.chars().take(16).flat_map(char::escape_debug).collect();
                RecordError::at(moves.len() + 1, format!("{written} ({side}'s move {number}): {why}"))
            })?;
            now.play(legal);
            moves.push(legal);
        }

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
        Ok(Self { tags, first, moves, comments: sheet.comments, result, later_games: sheet.later_games })
    }
}
