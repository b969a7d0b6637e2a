//! Tickwire's benchmarks. Each case prints its figures beside their targets.

mod abuse;
mod baseline;
mod bystanders;
mod churn;
mod cpu;
mod crowd;
mod cubes;
mod fleet;
mod idle;
mod isolation;
mod loadtest;
mod lossy;
mod memory;
mod methods;
mod netcode;
mod players;
mod rollback;
mod rush;
mod seeds;
mod server;
mod sets;
mod shards;
mod soak;
mod survival;
mod table;
mod thinkers;
mod valkey;

use std::process::ExitCode;
use std::thread::ScopedJoinHandle;
use std::time::Duration;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Parser, value_parser};

/// The baseline gets the allocator that the server has.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Case = fn(&Settings) -> Result<()>;

const CASES: &[(&str, Case)] = &[
    ("cpu", cpu::run),
    ("lossy", lossy::run),
    ("crowd", crowd::run),
    ("netcode", netcode::run),
    ("sets", sets::run),
    ("cubes", cubes::run),
    ("cubes-time", cubes::time),
    ("cubes-crash", survival::cubes),
    ("rollback", rollback::run),
    ("methods", methods::run),
    ("seeds", seeds::run),
    ("idle", idle::run),
    ("abuse", abuse::run),
    ("rush", rush::run),
    ("thinkers", thinkers::run),
    ("neighbours", isolation::neighbours),
    ("overload", isolation::overload),
    ("slow", isolation::slow),
    ("hang", isolation::hang),
    ("squeeze", isolation::squeeze),
    ("churn", churn::run),
    ("crash", survival::crash),
    ("failover", survival::failover),
    ("drain", survival::drain),
    ("shards", shards::run),
    ("memory", memory::run),
    ("soak", soak::run),
];

/// Tickwire's benchmarks. They need two idle cores.
#[derive(Parser)]
struct Settings {
    /// The cases to run [default: all]
    #[arg(value_name = "CASE", value_parser = PossibleValuesParser::new(CASES.iter().map(|case| case.0)))]
    cases: Vec<String>,
    /// The measured time of each run
    #[arg(long, default_value = "10", value_parser = value_parser!(u32).range(1..))]
    seconds: u32,
    /// The pairs of runs behind a ratio
    #[arg(long, default_value = "5", value_parser = value_parser!(u32).range(1..))]
    runs: u32,
    /// The length of a long run [default: 10 for memory, 30 for soak]
    #[arg(long, value_parser = value_parser!(u32).range(1..=43_200))]
    minutes: Option<u32>,
    /// The number of clients; the crowd case has 1,000 for each 256
    #[arg(long, default_value = "256", value_parser = value_parser!(u16).range(4..=1024))]
    clients: u16,
    /// The matches of each game in the seeds case
    #[arg(long, default_value = "200", value_parser = value_parser!(u64).range(1..))]
    seeds: u64,
    /// Multiplies the rooms, clients, joins and faults of the cases from idle to shards
    #[arg(long, default_value = "1", value_parser = scale)]
    scale: f64,
    /// The one neighbour to run in the neighbours case [default: all]
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(isolation::neighbour_names()))]
    only: Option<String>,
    /// Be the baseline's child process
    #[arg(long, hide = true)]
    baseline_server: bool,
}

fn scale(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|scale| (0.001..=2.0).contains(scale)).ok_or("give a number from 0.001 to 2")
}

impl Settings {
    fn span(&self) -> Duration {
        Duration::from_secs(self.seconds.into())
    }

    fn scaled(&self, count: usize) -> usize {
        (count as f64 * self.scale).ceil() as usize
    }

    /// The end of a heading, so that a trial's figures are not taken for the real ones.
    fn scale_note(&self) -> String {
        if self.scale == 1.0 { String::new() } else { format!(" (at scale {})", self.scale) }
    }
}

/// Waits for a thread, and passes its panic on.
fn outcome<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn main() -> ExitCode {
    if std::env::var_os(server::TEST_GAMES_VARIABLE).is_some() {
        return tickwire::run(isolation::games());
    }
    match run(&Settings::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(settings: &Settings) -> Result<()> {
    if settings.baseline_server {
        return baseline::serve();
    }
    if cfg!(debug_assertions) {
        eprintln!("this is a debug build, whose times mean nothing; use cargo xtask bench");
    }
    let is_wanted = |name: &str| settings.cases.is_empty() || settings.cases.iter().any(|case| case == name);
    CASES.iter().filter(|(name, _)| is_wanted(name)).try_for_each(|(_, case)| case(settings))
}
