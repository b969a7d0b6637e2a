//! What rooms and joins count, as handles into the recorder that is current when the host is made.

use metrics::{Counter, Gauge, Histogram};
use tickwire_proto::Code;

use crate::instruments::{counter, gauge, histogram};

/// Refusal codes that a game makes up share one label, so that labels stay few.
pub(crate) const GAME_REFUSAL: Code = Code::new("game");

/// The codes with a label of their own. The first also counts every code that is not here.
const REFUSALS: [Code; 20] = [
    GAME_REFUSAL,
    Code::UNKNOWN_GAME,
    Code::VERSION_MISMATCH,
    Code::ROOM_FULL,
    Code::NAME_TAKEN,
    Code::ALREADY_SEATED,
    Code::OTHER_GAME,
    Code::REPLACED,
    Code::BAD_REQUEST,
    Code::UNAUTHORIZED,
    Code::NO_SUCH_ROOM,
    Code::RESUME_FAILED,
    Code::BAD_COMMAND,
    Code::PROTOCOL_ERROR,
    Code::RATE_LIMITED,
    Code::TOO_SLOW,
    Code::SERVER_FULL,
    Code::TIMEOUT,
    Code::TRY_AGAIN,
    Code::MOVING,
];

/// A host's counters, gauges and histograms.
pub struct HostMetrics {
    pub(crate) rooms: Gauge,
    pub(crate) connections: Gauge,
    pub(crate) ticks: Counter,
    pub(crate) stalls: Counter,
    pub(crate) rtt_seconds: Histogram,
    pub(crate) datagrams: Counter,
    pub(crate) lost_datagrams: Counter,
    pub(crate) skipped_snapshots: Counter,
    pub(crate) late_inputs: Counter,
    pub(crate) invalid_inputs: Counter,
    pub(crate) dropped_messages: Counter,
    pub(crate) delayed_requests: Counter,
    pub(crate) desyncs: Counter,
    pub(crate) game_faults: Counter,
    pub(crate) resumed: Counter,
    pub(crate) superseded: Counter,
    pub(crate) redirects: Counter,
    refusals: Vec<(Code, Counter)>,
}

impl HostMetrics {
    /// Registers each of them with the current recorder of the `metrics` crate.
    pub fn register() -> Self {
        const REFUSALS_TOTAL: &str = "tickwire_refusals_total";
        metrics::describe_counter!(REFUSALS_TOTAL, "Refused joins, requests and connections, by code.");
        let refusals = REFUSALS.map(|code| {
            let counter = metrics::counter!(REFUSALS_TOTAL, "code" => code.to_string());
            (code, counter)
        });
        Self {
            rooms: gauge("tickwire_rooms", "Open rooms."),
            connections: gauge("tickwire_connections", "Open connections."),
            ticks: counter("tickwire_ticks_total", "Ticks stepped, over all rooms."),
            stalls: counter(
                "tickwire_stalls_total",
                "Times that a room fell too far behind and gave up the lost time.",
            ),
            rtt_seconds: histogram(
                "tickwire_rtt_seconds",
                "Round trips of real-time clients, sampled about once a second each.",
            ),
            datagrams: counter("tickwire_datagrams_total", "Snapshot and frame datagrams sent."),
            lost_datagrams: counter(
                "tickwire_lost_datagrams_total",
                "Datagrams that a client never acknowledged.",
            ),
            skipped_snapshots: counter(
                "tickwire_skipped_snapshots_total",
                "Snapshots left out because a client's link was full.",
            ),
            late_inputs: counter(
                "tickwire_late_inputs_total",
                "Changes of input and commands that came after their tick.",
            ),
            invalid_inputs: counter(
                "tickwire_invalid_inputs_total",
                "Inputs for another's seat, or for a tick far ahead or long past.",
            ),
            dropped_messages: counter(
                "tickwire_dropped_messages_total",
                "Datagrams and messages above a client's rate.",
            ),
            delayed_requests: counter(
                "tickwire_delayed_requests_total",
                "Times that a client had to wait because of what its requests had cost.",
            ),
            desyncs: counter("tickwire_desyncs_total", "Checksum mismatches that clients reported."),
            game_faults: counter(
                "tickwire_game_faults_total",
                "Rooms ended because their game panicked or broke its schema.",
            ),
            resumed: counter(
                "tickwire_rooms_resumed_total",
                "Rooms restored at a start, or taken over from another node.",
            ),
            superseded: counter(
                "tickwire_rooms_superseded_total",
                "Rooms dropped because another node had taken them over.",
            ),
            redirects: counter("tickwire_redirects_total", "Joins sent on to another shard."),
            refusals: refusals.into(),
        }
    }

    /// The counter of the refusals with this code.
    pub fn refusals(&self, code: &Code) -> &Counter {
        let (_, counter) = self.refusals.iter().find(|(known, _)| known == code).unwrap_or(&self.refusals[0]);
        counter
    }

    /// Counts one refusal.
    pub fn refused(&self, code: &Code) {
        self.refusals(code).increment(1);
    }
}
