//! What a server counts, as handles into the recorder that is current when they are registered.

use std::fmt::Write;
use std::ops::Range;

use metrics::{Counter, Gauge, Histogram};
use metrics_exporter_prometheus::{
    BuildError, Matcher, PrometheusBuilder, PrometheusHandle, PrometheusRecorder,
};
use tickwire_host::LoadReport;
use tickwire_host::instruments::{counter, gauge, histogram};

use crate::log_queue::dropped_lines;
use crate::machine::MemoryLimit;

/// What a server counts beside its hosts' own [`HostMetrics`](tickwire_host::HostMetrics).
#[derive(Clone)]
pub(crate) struct Metrics {
    pub tick_seconds: Histogram,
    pub sent_bytes: Counter,
    pub received_bytes: Counter,
    pub retries: Counter,
    pub searches: Gauge,
    pub store_failing: Gauge,
    pub store_errors: Counter,
    pub store_evicting: Gauge,
    pub store_damage: Counter,
    pub commit_seconds: Histogram,
    pub lapses: Counter,
    pub set_aside: Counter,
    pub results_waiting: Gauge,
    pub result_failures: Counter,
    pub jwks_failures: Counter,
    pub recording_errors: Counter,
}

impl Metrics {
    pub fn register() -> Self {
        Self {
            tick_seconds: histogram("tickwire_tick_seconds", "Time to step one room and send its packets."),
            sent_bytes: counter("tickwire_sent_bytes_total", "UDP and WebSocket payload sent."),
            received_bytes: counter("tickwire_received_bytes_total", "UDP and WebSocket payload received."),
            retries: counter(
                "tickwire_handshake_retries_total",
                "Handshakes put off, or asked to prove their address, under pressure.",
            ),
            searches: gauge("tickwire_searches", "Searches of computer players that wait or run."),
            store_failing: gauge("tickwire_store_failing", "Shards that cannot save their rooms at present."),
            store_errors: counter(
                "tickwire_store_errors_total",
                "Failed calls to the data folder's room log, or to Valkey.",
            ),
            store_evicting: gauge(
                "tickwire_store_evicting",
                "1 while Valkey has a maxmemory-policy that may drop keys.",
            ),
            store_damage: counter(
                "tickwire_store_damage_total",
                "Damaged places that were found in the data folder's room log.",
            ),
            commit_seconds: histogram("tickwire_commit_seconds", "Time to save one batch of rooms."),
            lapses: counter(
                "tickwire_lease_lapses_total",
                "Times that a shard found its lease run out, or the store's memory short.",
            ),
            set_aside: counter("tickwire_rooms_set_aside_total", "Saved rooms that could not be resumed."),
            results_waiting: gauge("tickwire_results_waiting", "Results that the backend has not taken yet."),
            result_failures: counter(
                "tickwire_result_failures_total",
                "Failed attempts to deliver a result.",
            ),
            jwks_failures: counter(
                "tickwire_jwks_failures_total",
                "Failed attempts to fetch the identity provider's keys.",
            ),
            recording_errors: counter(
                "tickwire_recording_errors_total",
                "Failed or dropped writes to match files.",
            ),
        }
    }
}

/// A recorder of the server's own, so that several servers can share a process.
pub(crate) fn recorder() -> Result<PrometheusRecorder, BuildError> {
    // A tick takes from 10 µs to 80 ms, and a commit or a round trip from 1 ms to 800 ms.
    let tick_seconds = Matcher::Full("tickwire_tick_seconds".to_owned());
    let builder = PrometheusBuilder::new().set_buckets_for_metric(tick_seconds, &buckets(1..5))?;
    Ok(builder.set_buckets(&buckets(3..6))?.build_recorder())
}

/// The bounds of ten buckets to a decade, in seconds. Decade `n` begins at 10ⁿ microseconds.
fn buckets(decades: Range<u32>) -> Vec<f64> {
    const TENTHS: [u32; 10] = [10, 12, 16, 20, 25, 32, 40, 50, 63, 80];
    let micros = decades.flat_map(|decade| TENTHS.map(|tenths| tenths * 10_u32.pow(decade) / 10));
    micros.map(|micros| f64::from(micros) / 1e6).collect()
}

/// Every metric as Prometheus text, with those that are read only when asked for: the process's, and the worst
/// figures of its shards.
pub(crate) fn render(metrics: &PrometheusHandle, shards: &[LoadReport], memory_limit: MemoryLimit) -> String {
    let cpu = cpu_time::ProcessTime::try_now().ok().map(|time| time.as_duration().as_secs_f64());
    let memory = memory_stats::memory_stats().map(|stats| stats.physical_mem as f64);
    let worst = |figure: fn(&LoadReport) -> f64| shards.iter().map(figure).reduce(f64::max);
    let slowed_rooms: usize = shards.iter().map(|shard| shard.slowed_rooms).sum();
    let mut text = metrics.render();
    for (name, value) in [
        ("process_cpu_seconds_total", cpu),
        ("process_resident_memory_bytes", memory),
        ("tickwire_memory_limit_bytes", memory_limit.bytes().map(|bytes| bytes as f64)),
        ("tickwire_log_lines_dropped_total", Some(dropped_lines() as f64)),
        ("tickwire_rooms_slowed", Some(slowed_rooms as f64)),
        ("tickwire_shard_load_max", worst(|shard| shard.load.into())),
        ("tickwire_room_cores_max", worst(|shard| shard.worst_cores.into())),
        ("tickwire_room_memory_bytes_max", worst(|shard| shard.worst_memory_bytes as f64)),
        (
            "tickwire_room_written_bytes_per_second_max",
            worst(|shard| shard.worst_written_bytes_per_second.into()),
        ),
    ] {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        if let Some(value) = value {
            let _ = writeln!(text, "# TYPE {name} {kind}\n{name} {value}");
        }
    }
    text
}
