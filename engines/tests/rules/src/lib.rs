//! A native library with games' rules in it, built as a studio builds its own.

mod specimen;

pub use self::specimen::Specimen;

tickwire_c::export_games!(brawler::Brawler, tickwire_fruit::FruitMerge, tickwire_board::TicTacToe, Specimen,);
