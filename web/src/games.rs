//! The games whose rules this wasm module holds.

use std::cell::RefCell;

use tickwire_sim::{Game, Games};

thread_local! {
    static GAMES: RefCell<Games> = RefCell::default();
}

/// Adds a game to this module. [`export_games!`](crate::export_games) calls it as the module starts.
pub fn add_game<G: Game>() {
    GAMES.set(GAMES.take().with::<G>());
}

/// None in the package's own module.
pub(crate) fn games() -> Games {
    GAMES.with_borrow(Games::clone)
}
