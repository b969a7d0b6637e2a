//! Random players play on a lossy virtual network. A turn is not predicted, so only determinism is tested.

#[test]
fn every_peer_reaches_the_same_state() {
    tickwire::sim_tests::check::<my_game::Sticks>();
}
