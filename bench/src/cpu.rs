//! Rooms of 64 on a perfect link: server CPU beside the baseline's, bytes and delays.

use anyhow::Result;

use crate::loadtest::{self, ROOM_SIZE, Run};
use crate::table::{Target, heading, median, row};
use crate::{Settings, baseline};

/// Any steering switches the autopilot off, and this stops the drone.
const STANDING_STILL: &[&str] = &["--option=min_speed=0", r#"--hold={"throttle":-1}"#];

/// One run of each load, one after the other.
struct Round {
    /// Server CPU per client-second, in µs.
    baseline: f64,
    usual: Run,
    wildcard: Run,
    mouse: Run,
    still: Run,
}

fn cpu(run: &Run) -> f64 {
    run.server_cpu_us_per_client_second
}

impl Round {
    fn run(settings: &Settings) -> Result<Self> {
        let load = |flags| loadtest::run(settings.clients, ROOM_SIZE, settings.seconds, flags);
        Ok(Self {
            baseline: baseline::cpu_us_per_client_second(settings.clients, settings.span())?,
            usual: load(&[])?,
            wildcard: load(&["--listen=0.0.0.0"])?,
            mouse: load(&["--mouse"])?,
            still: load(STANDING_STILL)?,
        })
    }

    fn runs(&self) -> [&Run; 4] {
        [&self.usual, &self.wildcard, &self.mouse, &self.still]
    }
}

pub fn run(settings: &Settings) -> Result<()> {
    let Settings { clients, seconds, runs, .. } = settings;
    let mut rounds = Vec::new();
    for number in 1..=*runs {
        let round = Round::run(settings)?;
        eprintln!(
            "cpu {number}/{runs}: baseline {:.0} µs, Tickwire {:.0?} µs",
            round.baseline,
            round.runs().map(cpu)
        );
        rounds.push(round);
    }
    let of = |figure: fn(&Round) -> f64| median(rounds.iter().map(figure));
    let usual = |figure: fn(&Run) -> f64| median(rounds.iter().map(|round| figure(&round.usual)));

    heading(&format!("cpu: {clients} clients in rooms of {ROOM_SIZE}, median of {runs} runs of {seconds} s"));
    row("baseline CPU per client-second", of(|round| round.baseline), "µs", Target::None);
    row("server CPU per client-second", usual(cpu), "µs", Target::None);
    row(
        "server CPU against the baseline",
        of(|round| cpu(&round.usual) / round.baseline),
        "×",
        Target::AtMost(0.55),
    );
    row(
        "with a change of input on every tick",
        of(|round| cpu(&round.mouse) / round.baseline),
        "×",
        Target::AtMost(0.72),
    );
    row("where nothing moves", of(|round| cpu(&round.still) / round.baseline), "×", Target::AtMost(0.25));
    row(
        "on 0.0.0.0 against 127.0.0.1",
        of(|round| cpu(&round.wildcard) / cpu(&round.usual)),
        "×",
        Target::AtMost(1.05),
    );
    row("bytes down per client", usual(|run| run.down_bytes_per_second) / 1e3, "kB/s", Target::AtMost(4.0));
    row("bytes up per client", usual(|run| run.up_bytes_per_second) / 1e3, "kB/s", Target::AtMost(0.8));
    row(
        "bytes down where nothing moves",
        of(|round| round.still.down_bytes_per_second) / 1e3,
        "kB/s",
        Target::None,
    );
    row("input to snapshot, p99", usual(|run| run.input_latency_ms.p99), "ms", Target::AtMost(120.0));
    row("interpolation delay", usual(|run| run.interpolation_delay_ms), "ms", Target::AtMost(100.0));
    row("snapshots per client", usual(|run| run.snapshots_per_second), "/s", Target::None);
    row("tick time, p99", usual(|run| run.tick_ms.p99), "ms", Target::None);
    loadtest::soundness(rounds.iter().flat_map(Round::runs));
    Ok(())
}
