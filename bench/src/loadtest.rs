//! One run of `tickwire loadtest`, with the binary that was built beside this one.

use std::process::Stdio;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::server::tickwire;
use crate::table::{Target, row};

pub const ROOM_SIZE: u16 = 64;

#[derive(Deserialize)]
pub struct Run {
    pub snapshots_per_second: f64,
    pub down_bytes_per_second: f64,
    pub up_bytes_per_second: f64,
    pub input_latency_ms: Quantiles,
    pub interpolation_delay_ms: f64,
    pub server_cpu_us_per_client_second: f64,
    pub server_rss_bytes: f64,
    pub server_rss_series: Vec<Resident>,
    pub server_ticks_per_second: f64,
    pub tick_ms: Quantiles,
    pub generator_cpu_share: f64,
    decode_errors: u64,
    #[serde(skip)]
    passed: bool,
}

#[derive(Deserialize)]
pub struct Quantiles {
    pub p99: f64,
}

#[derive(Deserialize)]
pub struct Resident {
    pub seconds: u32,
    pub bytes: f64,
}

/// A run that fails its own checks still has figures. It says why on stderr, and counts in [`soundness`].
pub fn run(clients: u16, room_size: u16, seconds: u32, more_flags: &[&str]) -> Result<Run> {
    let mut command = tickwire()?;
    let output = command
        .args(["loadtest", "--json", "--log-level", "warn"])
        .args([
            format!("--clients={clients}"),
            format!("--room-size={room_size}"),
            format!("--seconds={seconds}"),
        ])
        .args(more_flags)
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {:?}", command.get_program()))?;
    let run: Run = serde_json::from_slice(&output.stdout).context("the load test gave no full report")?;
    Ok(Run { passed: output.status.success() && run.decode_errors == 0, ..run })
}

/// The row that says whether a case's other figures can be trusted.
pub fn soundness<'a>(runs: impl IntoIterator<Item = &'a Run>) {
    let failed = runs.into_iter().filter(|run| !run.passed).count();
    row("runs with drops, errors or a late generator", failed as f64, "", Target::AtMost(0.0));
}
