//! SGF records of Go and gomoku.

mod dialects;
mod encodings;
mod export;
mod gnugo;
mod import;
mod oracles;

use serde_json::{Value, json};
use tickwire_board::record::Record;
use tickwire_board::{Go, Gomoku};

use crate::table::Table;

#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> Record {
    Record::read(bytes.as_ref()).unwrap_or_else(|error| panic!("{error}"))
}

/// The view of a room that plays on from a ply.
fn room(record: &Record, ply: usize) -> Value {
    let options = json!(record.options_at(ply)).to_string();
    assert!(options.len() < 15_000, "a join message holds 16 KiB");
    if record.game() == "go" { Table::full::<Go>(&options) } else { Table::full::<Gomoku>(&options) }.public()
}

/// The record reads back the same from what it writes, and a room starts at its end.
#[track_caller]
fn assert_sound(record: &Record) {
    let (again, views) = (read(record.write()), record.views());
    assert_eq!(
        (again.write(), again.options(), again.views()),
        (record.write(), record.options(), views.clone())
    );
    assert_eq!(room(record, usize::MAX)["board"], views.last().unwrap()["board"]);
}

/// The strings of a JSON array, parted by spaces.
fn words(list: &Value) -> String {
    Vec::from_iter(list.as_array().unwrap().iter().map(|word| word.as_str().unwrap())).join(" ")
}
