//! A shard on a virtual clock, on which a game's work takes exactly the time that the game says.

mod admission;
mod games;
mod senders;
mod shard;
mod shares;
