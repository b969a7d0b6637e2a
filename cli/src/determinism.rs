//! `tickwire determinism`: a server and two simulated peers, compared on every tick.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::{Args, value_parser};
use serde_json::json;
use tickwire_sim::{Code, Games, SyncMode, Tick};
use tickwire_sim_tests::{Determinism, Scenario, Verdict};
use tracing::Level;
use tracing::subscriber::{NoSubscriber, set_default};

use crate::exit::wrong_call;
use crate::flags::{GameOptions, LinkFlags};
use crate::output;

#[derive(Args)]
#[command(mut_arg("rtt_ms", |arg| arg.default_value("100")))]
#[command(mut_arg("jitter_ms", |arg| arg.default_value("20")))]
#[command(mut_arg("loss", |arg| arg.default_value("0.05")))]
pub struct Flags {
    /// The game to test [default: the first]
    #[arg(long)]
    game: Option<String>,
    /// The ticks to compare; in a turn-based game, the steps
    #[arg(long, default_value = "3600", value_parser = value_parser!(u64).range(1..=1 << 32))]
    ticks: u64,
    /// The seed of the matches, the links and the players
    #[arg(long, default_value = "1")]
    seed: u64,
    /// snapshots or inputs [default: the game's own]
    #[arg(long, value_name = "MODE")]
    sync: Option<SyncMode>,
    /// The two peers' frame rates
    #[arg(long, value_name = "A,B", default_value = "30,144", value_parser = frame_rates)]
    fps: [u32; 2],
    #[command(flatten)]
    link: LinkFlags,
    #[command(flatten)]
    options: GameOptions,
    /// Flip the lowest bit of one body's position in one peer on this tick, or turn-based step
    #[arg(long, value_name = "TICK", value_parser = value_parser!(u64).range(1..))]
    inject_fault: Option<u64>,
    /// Write the first match to this file
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

fn frame_rates(text: &str) -> Result<[u32; 2], &'static str> {
    let rate = |text: &str| text.trim().parse().ok().filter(|rate| (1..=1000).contains(rate));
    let rates = text.split_once(',').and_then(|(first, second)| Some([rate(first)?, rate(second)?]));
    rates.ok_or("give two frame rates from 1 to 1000, such as 30,144")
}

pub fn run(games: &Games, flags: Flags) -> Result<()> {
    let name = flags.game.as_deref().or(games.iter().next().map(|game| game.name())).unwrap_or_default();
    let mut scenario = Scenario::of(games.get(name).map_err(|reason| wrong_call(reason.message))?)
        .seed(flags.seed)
        .link(flags.link.link());
    for (key, value) in flags.options.to_map() {
        scenario = scenario.option(&key, value);
    }
    if let Some(mode) = flags.sync {
        scenario = scenario.sync(mode);
    }
    let mut test = Determinism::new(scenario).ticks(flags.ticks).fps(flags.fps);
    match flags.inject_fault {
        Some(tick) if tick > flags.ticks => {
            return Err(wrong_call(format!(
                "--inject-fault {tick} lies past the run's {} ticks; raise --ticks",
                flags.ticks
            )));
        }
        Some(tick) => test = test.inject_fault(Tick(tick)),
        None => {}
    }
    if flags.record.is_some() {
        test = test.record();
    }
    // The simulated server would log each of hundreds of matches, and the verdict holds its faults.
    let quiet = (!tracing::enabled!(Level::DEBUG)).then(|| set_default(NoSubscriber::new()));
    let outcome = test.run();
    drop(quiet);
    let verdict = outcome.map_err(|reason| {
        if reason.code == Code::BAD_REQUEST { wrong_call(reason.message) } else { reason.into() }
    })?;
    if let Some(path) = &flags.record {
        std::fs::write(path, &verdict.file).with_context(|| format!("cannot write {}", path.display()))?;
    }
    print(&verdict, flags.json)?;
    match verdict.divergence {
        Some(divergence) => bail!("{divergence}"),
        None => Ok(()),
    }
}

fn print(verdict: &Verdict, as_json: bool) -> Result<()> {
    let checksum = format!("{:016x}", verdict.checksum);
    if as_json {
        return output::json(&json!({
            "ticks_compared": verdict.ticks_compared,
            "checksum": checksum,
            "max_position_error_m": verdict.max_position_error,
            "max_stale_error_m": verdict.max_stale_error,
            "rollbacks": verdict.rollbacks,
            "divergence": verdict.divergence,
        }));
    }
    let mut rows = vec![
        ("ticks compared", verdict.ticks_compared.to_string()),
        ("checksum", checksum),
        ("max position error", format!("{:.4} m", verdict.max_position_error)),
        ("rollbacks", verdict.rollbacks.to_string()),
        ("divergence", verdict.divergence.as_ref().map_or("none".to_owned(), ToString::to_string)),
    ];
    rows.extend(
        verdict
            .divergence
            .iter()
            .flat_map(|divergence| divergence.others.iter().take(4))
            .map(|other| ("also", other.to_string())),
    );
    output::table(&rows)
}
