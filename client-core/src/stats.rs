//! What a client measures about its link and its guesses.

use std::time::Duration;

use tickwire_sim::Tick;

/// Counters since the client was made, and its current estimates.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The median round trip.
    pub rtt: Duration,
    /// The recent share of the server's datagrams that did not arrive.
    pub loss: f32,
    /// How far the interpolated entities are drawn behind the snapshots' arrival.
    pub interpolation_delay: Duration,
    /// Snapshots, or batches of confirmed frames, that brought a newer tick; in a turn-based game, views.
    pub updates: u64,
    /// Packets and messages that could not be read.
    pub decode_errors: u64,
    /// Times that a confirmed frame or a predicted set differed from the guess.
    pub rollbacks: u64,
    /// Checksums compared with the server's.
    pub checksums: u64,
    /// Checksums that differed.
    pub desyncs: u64,
    /// Keyframes loaded.
    pub keyframes: u64,
    /// Times that the seats were taken back on a new connection.
    pub reconnects: u64,
    /// Events dropped because nobody polled them.
    pub events_dropped: u64,
}

/// One measurement, for a net graph or a benchmark.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Sample {
    /// The time from a change of input to the first update that includes it; in a turn-based game, from
    /// a command to its answer.
    InputLatency(Duration),
    /// How far a snapshot moved the player's own entity that it moved most.
    Correction(f32),
    /// The same for the others' bodies that are drawn ahead with the player's own.
    NearCorrection(f32),
    /// A rollback, with the number of ticks simulated again.
    Rollback(u64),
    /// A snapshot after which the client has all that the server meant it to have at this tick.
    InStep(Tick),
}

/// Where the bits of the server's datagrams have gone, without the transport's own headers.
#[cfg(not(target_family = "wasm"))]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DatagramBits {
    /// All of them. What the other fields leave is headers, and in `inputs` sync frames.
    pub all: u64,
    /// The predicted sets.
    pub predicted_sets: u64,
    /// The snapshots, by kind and by field.
    pub snapshots: tickwire_proto::snapshot::SnapshotBits,
}
