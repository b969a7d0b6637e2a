//! The turn engine and its games. Write a game's rules as a [`Position`], and [`Engine`] makes it a
//! [`Game`](tickwire_sim::Game) with seats, clocks, undo, draw offers and views.
//!
//! A position needs no room. Here a computer player opens a game of xiangqi:
//!
//! ```
//! use tickwire_board::{Position, Side, xiangqi};
//! use tickwire_sim::{Rng, Skill, Thinker};
//!
//! let mut board = xiangqi::Board::start(&Default::default(), &mut Rng::new(1.into()));
//! let chosen = board.think(&mut Thinker::with_budget(Skill::EASY, 1.into(), 100));
//! assert!(board.is_legal(chosen));
//! board.play(chosen);
//! assert_eq!(board.turn(), Side(1));
//! ```

pub mod aeroplane;
pub mod banqi;
mod bits;
pub mod chinese_checkers;
mod clocks;
mod command;
mod config;
mod engine;
pub mod go;
pub mod gomoku;
mod grid;
mod history;
mod offers;
mod perft;
mod position;
#[cfg(feature = "records")]
pub mod record;
mod search;
mod seating;
mod stride;
pub mod tictactoe;
mod undo_cache;
pub mod xiangqi;

pub use command::{ILLEGAL_MOVE, NOT_YOUR_TURN};
pub use config::{Config, FenOptions};
pub use engine::Engine;
pub use grid::{Grid, Point};
pub use perft::perft;
pub use position::{Ending, Position, Side};
pub use stride::Stride;

/// The game `tictactoe`.
pub type TicTacToe = Engine<tictactoe::Board>;
/// The game `gomoku`.
pub type Gomoku = Engine<gomoku::Board>;
/// The game `xiangqi`.
pub type Xiangqi = Engine<xiangqi::Board>;
/// The game `banqi`.
pub type Banqi = Engine<banqi::Board>;
/// The game `aeroplane`.
pub type Aeroplane = Engine<aeroplane::Board>;
/// The game `chinese-checkers`.
pub type ChineseCheckers = Engine<chinese_checkers::Board>;
/// The game `go`.
pub type Go = Engine<go::Board>;
