//! The turn engine and its games, played through a `World`.

mod aeroplane;
mod banqi;
mod chinese_checkers;
mod clocks;
mod duel;
mod go;
mod go_computer;
mod gomoku;
mod offers;
#[cfg(feature = "records")]
mod pgn;
mod pgn_dialects;
mod race;
mod random;
mod rules;
mod search;
mod seats;
mod secrets;
#[cfg(feature = "records")]
mod sgf;
mod table;
mod tictactoe;
mod turns;
mod undo;
mod xiangqi;
mod xiangqi_repetition;
