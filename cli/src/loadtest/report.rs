//! A load test's figures, and whether they can be trusted.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::Serialize;
use tickwire_sim::Reason;

use super::counters::{ClientCounts, DurationHistogram, Measurement};
use super::metrics::{MemorySample, ServerUsage};

/// Timers that are later than this at p99 send the players' input after the ticks that it was for.
const MAX_USUAL_LATENESS_MS: f64 = 20.0;
/// One long stall makes few timers late, so p99 would miss it.
const MAX_STALL: Duration = Duration::from_millis(500);

#[derive(Serialize)]
pub struct LoadReport {
    clients_joined: usize,
    clients_dropped: usize,
    snapshots_per_second: f64,
    down_bytes_per_second: f64,
    up_bytes_per_second: f64,
    snapshot_bytes_per_second: f64,
    bytes_by_kind: BTreeMap<String, f64>,
    decode_errors: u64,
    desyncs: u64,
    input_latency_ms: Millis,
    interpolation_delay_ms: Option<f64>,
    generator_cpu_share: f64,
    generator_lateness_ms: Millis,
    #[serde(flatten)]
    server: Option<ServerReport>,
    #[serde(skip)]
    first_drop: Option<Reason>,
    #[serde(skip)]
    longest_stall: Duration,
    #[serde(skip)]
    turn_based: bool,
}

#[derive(Serialize)]
struct ServerReport {
    server_cpu_us_per_client_second: f64,
    server_rss_bytes: u64,
    server_ticks_per_second: f64,
    tick_ms: Millis,
    late_inputs: u64,
    server_rss_series: Vec<MemorySample>,
}

impl ServerReport {
    fn new(usage: &ServerUsage, clients: f64) -> Self {
        let cpu_micros_per_second = usage.per_second("process_cpu_seconds_total") * 1e6;
        let rooms = usage.gauge("tickwire_rooms").max(1.0);
        Self {
            server_cpu_us_per_client_second: rounded(cpu_micros_per_second / clients),
            server_rss_bytes: usage.gauge("process_resident_memory_bytes") as u64,
            server_ticks_per_second: rounded(usage.per_second("tickwire_ticks_total") / rooms),
            tick_ms: Millis::from_seconds(|share| usage.quantile("tickwire_tick_seconds", share)),
            late_inputs: usage.increase("tickwire_late_inputs_total") as u64,
            server_rss_series: usage.series.clone(),
        }
    }
}

/// Quantiles in milliseconds; `None` without samples.
#[derive(Serialize)]
struct Millis {
    p50: Option<f64>,
    p99: Option<f64>,
}

impl Millis {
    fn from_seconds(quantile: impl Fn(f64) -> Option<f64>) -> Self {
        let millis = |share| quantile(share).map(|seconds| rounded(seconds * 1e3));
        Self { p50: millis(0.5), p99: millis(0.99) }
    }

    fn of(histogram: &DurationHistogram) -> Self {
        Self::from_seconds(|share| histogram.quantile(share).map(|span| span.as_secs_f64()))
    }
}

impl fmt::Display for Millis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.p50, self.p99) {
            (Some(p50), Some(p99)) => write!(f, "p50 {p50:.2} ms, p99 {p99:.2} ms"),
            _ => f.write_str("no samples"),
        }
    }
}

/// To three decimals.
fn rounded(figure: f64) -> f64 {
    (figure * 1e3).round() / 1e3
}

impl LoadReport {
    pub fn new(clients: &ClientCounts, measured: &Measurement, server: Option<&ServerUsage>) -> Self {
        let Measurement { traffic, elapsed, generator_cpu } = measured;
        // Neither may be zero, since both divide.
        let joined = clients.joined.max(1) as f64;
        let seconds = elapsed.as_secs_f64().max(1e-6);
        let per_client_second = |total: u64| rounded(total as f64 / joined / seconds);
        let bytes = |bits: u64| per_client_second(bits / 8);
        Self {
            clients_joined: clients.joined,
            clients_dropped: clients.dropped,
            snapshots_per_second: per_client_second(traffic.updates),
            down_bytes_per_second: per_client_second(traffic.bytes_down),
            up_bytes_per_second: per_client_second(traffic.bytes_up),
            snapshot_bytes_per_second: bytes(traffic.snapshot_bits),
            bytes_by_kind: traffic
                .bits_by_kind
                .iter()
                .map(|(kind, bits)| (kind.clone(), bytes(*bits)))
                .collect(),
            decode_errors: clients.decode_errors,
            desyncs: clients.desyncs,
            input_latency_ms: Millis::of(&traffic.input_latency),
            interpolation_delay_ms: Millis::of(&traffic.interpolation_delay).p50,
            generator_cpu_share: rounded(generator_cpu.as_secs_f64() / seconds),
            generator_lateness_ms: Millis::of(&traffic.lateness),
            server: server.map(|usage| ServerReport::new(usage, joined)),
            first_drop: clients.first_drop.clone(),
            longest_stall: traffic.lateness.longest(),
            turn_based: clients.turn_based,
        }
    }

    pub fn rows(&self) -> Vec<(&'static str, String)> {
        let [updates, ticks, tick_time] = if self.turn_based {
            ["views", "steps", "step time"]
        } else {
            ["snapshots", "ticks", "tick time"]
        };
        let mut rows = vec![
            ("clients", format!("{} joined, {} dropped", self.clients_joined, self.clients_dropped)),
            (updates, format!("{:.1} a second per client", self.snapshots_per_second)),
            ("down", format!("{:.2} kB/s per client", self.down_bytes_per_second / 1e3)),
            ("up", format!("{:.2} kB/s per client", self.up_bytes_per_second / 1e3)),
            ("input latency", self.input_latency_ms.to_string()),
        ];
        if !self.bytes_by_kind.is_empty() {
            let describe =
                |(kind, bytes): (&String, &f64)| format!("{} {:.2}", kind.escape_debug(), bytes / 1e3);
            let kinds: Vec<_> = self.bytes_by_kind.iter().map(describe).collect();
            rows.push(("down by kind", format!("{} kB/s", kinds.join(", "))));
        }
        if let Some(delay) = self.interpolation_delay_ms {
            rows.push(("interpolation delay", format!("{delay:.1} ms")));
        }
        rows.push(("faults", format!("{} decode errors, {} desyncs", self.decode_errors, self.desyncs)));
        if let Some(server) = &self.server {
            rows.extend([
                ("server CPU", format!("{:.0} µs per client-second", server.server_cpu_us_per_client_second)),
                ("server memory", format!("{:.1} MB", server.server_rss_bytes as f64 / 1e6)),
                (ticks, format!("{:.1} a second per room", server.server_ticks_per_second)),
                (tick_time, server.tick_ms.to_string()),
                ("late inputs", server.late_inputs.to_string()),
            ]);
        }
        rows.push(("generator CPU", format!("{:.0}% of a core", self.generator_cpu_share * 100.0)));
        rows.push(("generator lateness", self.generator_lateness_ms.to_string()));
        rows
    }

    pub fn verdict(&self) -> Result<()> {
        let mut faults = Vec::new();
        if let Some(reason) = &self.first_drop {
            faults.push(format!("{} clients were dropped, the first with {reason}", self.clients_dropped));
        }
        let lateness = self.generator_lateness_ms.p99.unwrap_or(0.0);
        if lateness > MAX_USUAL_LATENESS_MS || self.longest_stall > MAX_STALL {
            faults.push(format!(
                "the generator could not keep up (its timers were {lateness:.0} ms late at p99 and {} ms at worst); \
                 use fewer clients, a release build or an idle core",
                self.longest_stall.as_millis()
            ));
        }
        if !faults.is_empty() {
            bail!("{}", faults.join("; "));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::counters::Traffic;
    use super::*;

    /// The verdict on a run in which `late` of 1,000 timers fired `millis` late.
    fn verdict(late: u32, millis: u64) -> Result<()> {
        let mut traffic = Traffic::default();
        for timer in 0..1000 {
            traffic.lateness.record(Duration::from_millis(if timer < late { millis } else { 1 }));
        }
        let measured =
            Measurement { traffic, elapsed: Duration::from_secs(1), generator_cpu: Duration::ZERO };
        LoadReport::new(&ClientCounts::default(), &measured, None).verdict()
    }

    #[test]
    fn steady_lateness_or_one_long_stall_fails_a_run_and_a_hiccup_does_not() {
        assert!(verdict(5, 100).is_ok());
        assert!(verdict(50, 30).unwrap_err().to_string().contains("could not keep up"));
        assert!(verdict(1, 900).unwrap_err().to_string().contains("900 ms at worst"));
    }
}
