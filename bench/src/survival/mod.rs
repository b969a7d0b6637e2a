//! Matches that outlive their server: real processes are killed, paused and drained under running play.

mod crash;
mod cubes;
mod drain;
mod failover;
mod logs;
mod outage;
mod toll;
mod visitors;

pub use self::crash::run as crash;
pub use self::cubes::run as cubes;
pub use self::drain::run as drain;
pub use self::failover::run as failover;
