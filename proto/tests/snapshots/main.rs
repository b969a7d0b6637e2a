//! A table, a sender and a replica, with a link between them that each test works by hand.

mod delivery;
mod deltas;
mod drawing;
mod ends;
mod storm;
#[path = "../support/mod.rs"]
mod support;
