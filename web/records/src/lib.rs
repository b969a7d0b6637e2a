//! The wasm module with which the page reads and writes game records. It holds no client and no physics.

#![cfg(target_arch = "wasm32")]

use serde_json::Value;
use tickwire_board::record::{Choice, Record};
use wasm_bindgen::prelude::*;

/// A record that was read from a file. What it gives is JSON.
#[wasm_bindgen]
pub struct RecordFile {
    record: Record,
    views: Vec<Value>,
}

#[wasm_bindgen]
impl RecordFile {
    /// Reads the game with this number, from 1, of a file in SGF or PGN.
    #[wasm_bindgen(constructor)]
    pub fn read(file: &[u8], number: usize, as_gomoku: bool) -> Result<Self, JsError> {
        let mut choice = Choice::default();
        choice.number = number;
        choice.as_gomoku = as_gomoku;
        let record = Record::read_with(file, choice)?;
        Ok(Self { views: record.views(), record })
    }

    /// The game, the players and the result.
    pub fn summary(&self) -> String {
        self.record.summary().to_string()
    }

    /// Every move, as `[move, side]`.
    pub fn moves(&self) -> String {
        let played = |view: &Value| Value::from([view["last_move"].clone(), view["mover"].clone()]);
        self.views.iter().skip(1).map(played).collect::<Value>().to_string()
    }

    /// The position after `ply` moves, with its comment; `null` beyond the end.
    pub fn view(&self, ply: usize) -> String {
        self.views.get(ply).unwrap_or(&Value::Null).to_string()
    }

    /// The options of a room that plays on after `ply` moves.
    pub fn options(&self, ply: usize) -> String {
        Value::from(self.record.options_at(ply)).to_string()
    }
}

/// How many games a file holds.
#[wasm_bindgen(js_name = countGames)]
pub fn count_games(file: &[u8]) -> usize {
    Record::count_games(file)
}

/// The text of a match's record. `config` and `view` are JSON, and `names` go by seat.
#[wasm_bindgen(js_name = writeRecord)]
pub fn write_record(game: &str, config: &str, view: &str, names: Vec<String>) -> Result<String, JsError> {
    Ok(Record::from_view(game, config, &serde_json::from_str(view)?, &names)?.write())
}
