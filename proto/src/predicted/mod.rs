//! The predicted set: the part of the world with which a client runs the game's own `step`.
//!
//! Snapshots tell of each entity on its own, roughly, and only when it has drifted. A replay needs the opposite:
//! the player and all that it can touch, finely, and all of one tick. So a set travels whole, in one datagram. It is
//! written as its difference from the last set that the client has acknowledged, as Quake 3 writes a snapshot, so a
//! member that sleeps costs one bit.
//!
//! What a member's numbers and bytes mean is for `tickwire-sim` to say.

mod codec;
mod link;
mod set;

pub use link::{SetPart, SetReceiver, SetSender};
pub use set::{PredictedSet, SetMember};
