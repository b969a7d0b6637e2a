//! The games that come with Tickwire.

mod board_views;
mod mahjong_view;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tickwire_board::{Engine, Position, aeroplane, banqi, chinese_checkers, go, gomoku, tictactoe, xiangqi};
use tickwire_mahjong::{Riichi, Taiwanese};
use tickwire_sim::Games;

use self::mahjong_view::Mahjong;

/// What the commands need of one board game.
pub struct BoardGame {
    pub name: &'static str,
    add_to: fn(Games) -> Games,
    /// Counts the sequences of legal moves of one length, from a FEN or from the start.
    pub perft: fn(Option<&str>, u8) -> Result<u64, String>,
}

impl BoardGame {
    /// The game of the rules `P`, whose views are `V`s.
    const fn of<P: Position, V: Serialize + DeserializeOwned>() -> Self {
        Self {
            name: P::NAME,
            add_to: Games::describe_view::<Engine<P>, V>,
            perft: tickwire_board::perft::<P>,
        }
    }
}

pub const BOARD_GAMES: [BoardGame; 7] = [
    BoardGame::of::<tictactoe::Board, board_views::Grid>(),
    BoardGame::of::<gomoku::Board, board_views::Grid>(),
    BoardGame::of::<xiangqi::Board, board_views::Xiangqi>(),
    BoardGame::of::<go::Board, board_views::Go>(),
    BoardGame::of::<banqi::Board, board_views::Banqi>(),
    BoardGame::of::<aeroplane::Board, board_views::Aeroplane>(),
    BoardGame::of::<chinese_checkers::Board, board_views::ChineseCheckers>(),
];

/// The games that the `tickwire` binary serves: drones, fruit, cubes, the board games and mahjong.
pub fn bundled_games() -> Games {
    let mut games = Games::new()
        .describe_events::<tickwire_drones::Drones>()
        .describe_events::<tickwire_fruit::FruitMerge>()
        .with::<tickwire_cubes::Cubes>();
    for board_game in BOARD_GAMES {
        games = (board_game.add_to)(games);
    }
    games.describe_view::<Riichi, Mahjong>().describe_view::<Taiwanese, Mahjong>()
}
