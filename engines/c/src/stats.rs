//! What a client measures about its link and its guesses.

use std::mem::MaybeUninit;

use crate::handles::{TickwireRoom, with_room};
use crate::memory::required;
use crate::status::TickwireStatus;

/// Current estimates, and counters since the room was opened.
#[repr(C)]
pub struct TickwireStats {
    /// The median round trip.
    pub rtt_ms: f64,
    /// The recent share of the server's datagrams that did not arrive, from 0 to 1.
    pub loss: f64,
    /// How far the interpolated entities are drawn behind the snapshots' arrival.
    pub interpolation_delay_ms: f64,
    /// Snapshots, or batches of confirmed frames, that brought a newer tick; in a turn-based game, views.
    pub updates: u64,
    /// Times that the server's word differed from the guess.
    pub rollbacks: u64,
    /// In `inputs` sync, checksums compared with the server's.
    pub checksums: u64,
    /// Those that differed.
    pub desyncs: u64,
    /// Times that the seats were taken back on a new connection.
    pub reconnects: u64,
    /// Packets and messages that could not be read.
    pub decode_errors: u64,
    /// Events dropped because nobody polled them.
    pub events_dropped: u64,
}

/// Figures for a net graph.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_stats(
    room: TickwireRoom,
    stats: Option<&mut MaybeUninit<TickwireStats>>,
) -> TickwireStatus {
    with_room(room, |room| {
        let measured = room.client().stats();
        required(stats, "stats")?.write(TickwireStats {
            rtt_ms: measured.rtt.as_secs_f64() * 1000.0,
            loss: measured.loss.into(),
            interpolation_delay_ms: measured.interpolation_delay.as_secs_f64() * 1000.0,
            updates: measured.updates,
            rollbacks: measured.rollbacks,
            checksums: measured.checksums,
            desyncs: measured.desyncs,
            reconnects: measured.reconnects,
            decode_errors: measured.decode_errors,
            events_dropped: measured.events_dropped,
        });
        Ok(())
    })
}
