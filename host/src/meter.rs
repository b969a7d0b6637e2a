//! What a host is told of the machine that it runs on, since it reads no clock itself.

use std::time::Duration;

/// Lets a host measure its work. One without a meter takes all work to be free, and so refuses and slows nothing.
pub trait Meter: Send {
    /// A stopwatch. Time in which a room's code waits counts too, since the other rooms wait with it.
    fn time(&self) -> Duration;

    /// How much of one core the host may use, above 0 and up to 1.
    fn cores(&self) -> f32 {
        1.0
    }

    /// The process's memory as a part of its limit, where 1 is all of it.
    fn memory_used(&self) -> f32 {
        0.0
    }
}
