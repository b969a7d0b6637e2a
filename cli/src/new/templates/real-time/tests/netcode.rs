//! The game's bots play on a lossy virtual network.

use my_game::CoinChase;

#[test]
fn every_peer_reaches_the_same_state() {
    tickwire::sim_tests::check::<CoinChase>();
}

/// The worst errors come when two players bump, since neither can foresee the other's input.
#[test]
fn a_player_is_drawn_within_25_cm_of_its_true_place() {
    tickwire::sim_tests::check_prediction::<CoinChase>(0.25);
}
