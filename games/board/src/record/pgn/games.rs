//! Finds the games in a file.

use std::collections::BTreeSet;

use super::syntax::{is_move, split_number, tag_start, word};
use crate::xiangqi::Algebraic;

/// Each line, with the text from that line on.
fn lines(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = text;
    text.split_inclusive(['\n', '\r']).map(move |line| {
        let from_here = rest;
        rest = &rest[line.len()..];
        (line, from_here)
    })
}

/// The text from each game's start on. Each run of tags begins a game.
pub(super) fn find_games(text: &str) -> Vec<&str> {
    let Some(first) = find_first(text.trim_start()) else { return Vec::new() };
    let mut games = vec![first];
    let mut tags = BTreeSet::new();
    let (mut has_moves, mut has_gap) = (false, false);
    for (line, from_here) in lines(first) {
        let Some((name, _)) = tag_start(line) else {
            has_moves |= !line.trim().is_empty();
            // The second half of a CRLF is no line of its own.
            has_gap |= line != "\n" || !first[..first.len() - from_here.len()].ends_with('\r');
            continue;
        };
        // After a game without moves, only a gap and a repeated tag show that another begins.
        if has_moves || (has_gap && tags.contains(name)) {
            games.push(from_here);
            tags.clear();
        }
        tags.insert(name);
        (has_moves, has_gap) = (false, false);
    }
    games
}

/// A title or a mail's header may stand above the tags, or above the moves if there are no tags.
fn find_first(text: &str) -> Option<&str> {
    if text.starts_with('(') {
        return None;
    }
    if opens_moves(text) {
        return Some(text);
    }
    let find =
        |opens: fn(&str) -> bool| lines(text).find(|(line, _)| opens(line)).map(|(_, from_here)| from_here);
    let is_untitled = ["{", "1.", "１．"].iter().any(|opening| text.starts_with(opening));
    find(|line| tag_start(line).is_some()).or(is_untitled.then_some(text)).or_else(|| find(opens_moves))
}

/// Whether a text starts with a game's first move, with or without its number.
fn opens_moves(text: &str) -> bool {
    let (first, rest) = word(text.trim_start());
    let is_numbered = first.strip_prefix('1').is_some_and(|after| !after.starts_with(char::is_numeric));
    match split_number(&first) {
        ("", written) if is_move(written) => true,
        _ if !is_numbered => false,
        (_, "") => is_any_move(split_number(&word(rest.trim_start_matches(is_filler)).0).1),
        (_, written) => is_any_move(written),
    }
}

/// What may stand between the number and a first move of Black's.
fn is_filler(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '.' | '…')
}

fn is_any_move(written: &str) -> bool {
    is_move(written) || Algebraic::parse(written).is_some()
}
