//! Peers at different frame rates agree on every tick, in both sync modes, and clients predict well.

#[test]
fn air_hockey_is_deterministic() {
    tickwire::sim_tests::check::<air_hockey::AirHockey>();
}

#[test]
fn a_mallet_is_drawn_within_a_ticks_travel_of_its_true_place() {
    tickwire::sim_tests::check_prediction::<air_hockey::AirHockey>(0.33);
}
