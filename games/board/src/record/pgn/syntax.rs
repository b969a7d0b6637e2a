//! Splits a PGN game into tags, main-line moves and comments, without judging the moves.

use std::collections::BTreeMap;

use super::{RESULTS, RecordError, TAGS};
use crate::Position;
use crate::xiangqi::{Board, Description, Move};

/// A game as its file has it.
#[derive(Default)]
pub(super) struct Sheet {
    pub tags: BTreeMap<String, String>,
    pub moves: Vec<String>,
    /// By the number of moves before them.
    pub comments: BTreeMap<usize, String>,
    /// Whether dots stand in for a first move of Red's.
    pub red_skipped: bool,
    pub result: Option<&'static str>,
}

/// The name of the tag that a text starts with, and all after its opening quote.
pub(super) fn tag_start(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start_matches([' ', '\t', '\u{feff}']).strip_prefix('[')?.trim_start();
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?);
    Some((name, rest.trim_start().strip_prefix(['"', '“'])?)).filter(|_| !name.is_empty())
}

/// Full-width letters, digits and signs as their ASCII twins.
fn narrow(letter: char) -> char {
    match letter {
        '！'..='～' => char::from_u32(u32::from(letter) - 0xfee0).unwrap_or(letter),
        '–' | '—' | '−' => '-',
        '。' | '、' => '.',
        _ => letter,
    }
}

fn is_gap(letter: char) -> bool {
    letter.is_whitespace() || matches!(narrow(letter), ',' | '\u{feff}' | '\u{1a}' | '\0')
}

/// The word that a text starts with, and the rest. A Chinese move is one word, though spaces stand inside
/// it or none after it.
pub(super) fn word(text: &str) -> (String, &str) {
    let mut chinese = String::new();
    if text.starts_with(|letter| ('\u{3400}'..='\u{9fff}').contains(&letter)) {
        let near = text.char_indices().take(4 * Description::MAX_CHARS);
        for (at, letter) in near.filter(|&(_, letter)| !is_gap(letter)) {
            chinese.push(narrow(letter));
            if Description::parse(&chinese).is_some() {
                return (chinese, &text[at + letter.len_utf8()..]);
            }
        }
    }
    let mut word = String::new();
    for (at, letter) in text.char_indices() {
        let after_number = letter >= '\u{3400}' && narrow(letter) == letter && word.ends_with(['.', '…']);
        if at > 0 && (is_gap(letter) || after_number || "{}()[;$".contains(narrow(letter))) {
            return (word, &text[at..]);
        }
        word.push(narrow(letter));
    }
    (word, "")
}

pub(super) fn is_move(word: &str) -> bool {
    word.parse::<Move>().is_ok() || Description::parse(word).is_some()
}

/// The dots after a word's move number, and its move without marks such as `!?`.
pub(super) fn split_number(word: &str) -> (&str, &str) {
    let marks = ['!', '?', '+', '#', '*'];
    // WXF's `15.4` is a soldier's move.
    if is_move(word.trim_end_matches(marks)) {
        return ("", word.trim_end_matches(marks));
    }
    let numberless = word.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let rest = numberless.trim_start_matches(['.', '…']);
    let dots = &numberless[..numberless.len() - rest.len()];
    (dots, if dots.is_empty() && !rest.is_empty() { word } else { rest }.trim_end_matches(marks))
}

pub(super) fn read_result(word: &str) -> Option<&'static str> {
    let spellings = [
        "1-0 1:0 红胜 紅勝 红先胜 紅先勝",
        "0-1 0:1 黑胜 黑勝 红先负 紅先負",
        "1/2-1/2 1/2 ½-½ 0.5-0.5 和棋 和局 红先和 紅先和",
        "*",
    ];
    spellings.iter().position(|words| words.split(' ').any(|known| known == word)).map(|index| RESULTS[index])
}

/// A tag's value and the text after the tag. Quotes inside it are often not escaped.
fn tag_value(text: &str) -> Option<(String, &str)> {
    let (mut value, mut letters) = (String::new(), text.chars());
    loop {
        match letters.next().filter(|letter| !['\n', '\r'].contains(letter))? {
            '\\' if letters.as_str().starts_with(['\\', '"']) => value.extend(letters.next()),
            '"' | '”' if letters.as_str().trim_start().starts_with(']') => {
                return Some((value, &letters.as_str().trim_start()[1..]));
            }
            letter => value.push(letter),
        }
    }
}

impl Sheet {
    pub fn read(mut text: &str) -> Result<Self, RecordError> {
        let (mut sheet, mut variations) = (Self::default(), 0usize);
        while sheet.result.is_none() {
            let gap = &text[..text.len() - text.trim_start_matches(is_gap).len()];
            text = &text[gap.len()..];
            let mut letters = text.chars();
            let Some(first) = letters.next() else { break };
            let rest = letters.as_str();
            text = match narrow(first) {
                '{' => {
                    let closed = rest.split_once(if first == '{' { '}' } else { '｝' });
                    let (comment, rest) = closed.ok_or_else(|| sheet.fault("a comment has no closing }"))?;
                    sheet.comment(comment, variations);
                    rest
                }
                sign @ (';' | '%') => {
                    let (comment, rest) = rest.split_once(['\n', '\r']).unwrap_or((rest, ""));
                    sheet.comment(if sign == ';' { comment } else { "" }, variations);
                    rest
                }
                '(' => {
                    variations += 1;
                    rest
                }
                ')' => {
                    variations =
                        variations.checked_sub(1).ok_or_else(|| sheet.fault("a ) closes nothing"))?;
                    rest
                }
                '$' => rest.trim_start_matches(|letter: char| letter.is_ascii_digit()),
                _ if variations > 0 => rest,
                // Some programs sign their files under a rule.
                '=' if rest.starts_with("==") => break,
                '[' if sheet.moves.is_empty() => {
                    let (name, rest) = tag_start(text)
                        .ok_or_else(|| RecordError::new("a tag must look like [Red \"name\"]"))?;
                    let name = TAGS.into_iter().find(|tag| tag.eq_ignore_ascii_case(name)).unwrap_or(name);
                    if sheet.tags.contains_key(name) && gap.matches('\n').count() > 1 {
                        break;
                    }
                    let (value, rest) = tag_value(rest)
                        .ok_or_else(|| RecordError::new(format!("the tag {name:.32} has no closing \"]")))?;
                    sheet.tags.insert(name.to_owned(), value);
                    rest
                }
                '[' if tag_start(text).is_some() => break,
                _ => {
                    let (word, rest) = word(text);
                    sheet.word(&word)?;
                    rest
                }
            };
        }
        if variations > 0 {
            return Err(sheet.fault("a variation has no closing )"));
        }
        if sheet.tags.is_empty() && sheet.moves.is_empty() {
            return Err(RecordError::new("this is not a game record: it has neither tags nor moves"));
        }
        Ok(sheet)
    }

    fn fault(&self, cause: &str) -> RecordError {
        match self.moves.last() {
            Some(last) => RecordError::at(self.moves.len(), format!("after {last:.16}, {cause}")),
            None => RecordError::new(format!("before the first move, {cause}")),
        }
    }

    fn comment(&mut self, comment: &str, variations: usize) {
        if variations == 0 && !comment.trim().is_empty() {
            let all = self.comments.entry(self.moves.len()).or_default();
            if !all.is_empty() {
                all.push('\n');
            }
            all.push_str(&comment.trim().replace("\r\n", "\n").replace('\r', "\n"));
        }
    }

    fn word(&mut self, word: &str) -> Result<(), RecordError> {
        let (dots, written) = split_number(word);
        self.result = read_result(word).or_else(|| read_result(written));
        self.red_skipped |= self.moves.is_empty() && dots.len() > 1;
        // Signs alone, such as `+-`, judge the position.
        if self.result.is_none()
            && written.contains(|letter: char| letter.is_alphanumeric() || letter == '\u{fffd}')
        {
            if self.moves.len() == Board::MAX_PLIES {
                return Err(self.fault("the game goes on beyond the limit on moves"));
            }
            self.moves.push(written.to_owned());
        }
        Ok(())
    }
}
