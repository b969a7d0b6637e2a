//! Gomoku: five or more in a line on 15 × 15.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tickwire_sim::Rng;

use crate::grid::Grid;
use crate::{Ending, Point, Position, Side};

const LETTERS: [char; 2] = ['b', 'w'];

/// A position. Side 0 is black, which the second player to enter takes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Board(Grid<15, 5>);

impl Position for Board {
    const NAME: &'static str = "gomoku";

    type Options = ();
    type Move = Point;

    fn start(_options: &(), _rng: &mut Rng) -> Self {
        Self::default()
    }

    fn from_fen(fen: &str) -> Result<Self, String> {
        Grid::from_fen(fen, LETTERS).map(Self)
    }

    fn side_for(earlier: u8) -> Side {
        Side(earlier ^ 1)
    }

    fn side_name(&self, side: Side) -> &'static str {
        ["black", "white"][side.index()]
    }

    fn turn(&self) -> Side {
        self.0.turn()
    }

    fn moves(&self, moves: &mut Vec<Point>) {
        self.0.moves(moves);
    }

    fn objection(&self, point: Point) -> String {
        self.0.objection(point)
    }

    fn play(&mut self, point: Point) {
        self.0.play(point);
    }

    fn ending(&self) -> Option<Ending> {
        self.0.ending()
    }

    fn view(&self, _viewer: Option<Side>) -> Value {
        self.0.view(LETTERS)
    }
}
