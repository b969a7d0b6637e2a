//! `tickwire determinism`: a server and two simulated peers, compared on every tick.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::{Args, value_parser};
use serde_json::json;
use tickwire_sim::{Code, Games, SyncMode, Tick};
use tickwire_sim_tests::{Determinism, Scenario, Verdict};
use tracing::Level;
use tracing::subscriber::{NoSubscriber, with_default};

use crate::exit::wrong_call;
use crate::flags::{GameOptions, LinkFlags, game_or_first};
use crate::output;
use crate::progress::Progress;

#[derive(Args)]
#[command(mut_arg("rtt_ms", |arg| arg.default_value("100")))]
#[command(mut_arg("jitter_ms", |arg| arg.default_value("20")))]
#[command(mut_arg("loss", |arg| arg.default_value("0.05")))]
pub struct DeterminismFlags {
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

/// The table shows this many of the values that differ besides the first.
const MAX_OTHER_DIFFERENCES: usize = 4;

fn frame_rates(text: &str) -> Result<[u32; 2], &'static str> {
    const ADVICE: &str = "give two frame rates from 1 to 1000, such as 30,144";
    let rate = |text: &str| text.trim().parse().ok().filter(|rate| (1..=1000).contains(rate)).ok_or(ADVICE);
    let (first, second) = text.split_once(',').ok_or(ADVICE)?;
    Ok([rate(first)?, rate(second)?])
}

impl DeterminismFlags {
    fn test(&self, games: &Games) -> Result<Determinism> {
        let game = game_or_first(games, self.game.as_deref()).map_err(|reason| wrong_call(reason.message))?;
        let mut scenario = Scenario::of(game).seed(self.seed).link(self.link.link());
        for (key, value) in self.options.to_map() {
            scenario = scenario.option(&key, value);
        }
        if let Some(mode) = self.sync {
            scenario = scenario.sync(mode);
        }
        let mut test = Determinism::new(scenario).ticks(self.ticks).fps(self.fps);
        if let Some(tick) = self.inject_fault {
            if tick > self.ticks {
                return Err(wrong_call(format!(
                    "--inject-fault {tick} lies past the run's {} ticks; raise --ticks",
                    self.ticks
                )));
            }
            test = test.inject_fault(Tick(tick));
        }
        if self.record.is_some() {
            test = test.record();
        }
        Ok(test)
    }
}

pub fn run(games: &Games, flags: DeterminismFlags) -> Result<()> {
    let test = flags.test(games)?;
    let run = || {
        let mut progress = Progress::start("comparing");
        test.run_with_progress(|ticks| progress.set(ticks as f64 / flags.ticks as f64))
    };
    // The simulated server would log each of hundreds of matches, and the verdict holds its faults.
    let outcome =
        if tracing::enabled!(Level::DEBUG) { run() } else { with_default(NoSubscriber::new(), run) };
    let verdict = match outcome {
        Ok(verdict) => verdict,
        Err(reason) if reason.code == Code::BAD_REQUEST => return Err(wrong_call(reason.message)),
        Err(reason) => return Err(reason.into()),
    };
    if let Some(path) = &flags.record {
        std::fs::write(path, &verdict.file).with_context(|| format!("cannot write {}", path.display()))?;
    }
    if flags.json {
        print_json(&verdict)?;
    } else {
        print_table(&verdict)?;
    }
    match verdict.divergence {
        Some(divergence) => bail!("{divergence}"),
        None => Ok(()),
    }
}

fn print_json(verdict: &Verdict) -> Result<()> {
    output::json(&json!({
        "ticks_compared": verdict.ticks_compared,
        "checksum": format!("{:016x}", verdict.checksum),
        "max_position_error_m": verdict.max_position_error,
        "max_stale_error_m": verdict.max_stale_error,
        "rollbacks": verdict.rollbacks,
        "divergence": verdict.divergence,
    }))
}

fn print_table(verdict: &Verdict) -> Result<()> {
    let mut rows = vec![
        ("ticks compared", verdict.ticks_compared.to_string()),
        ("checksum", format!("{:016x}", verdict.checksum)),
        ("max position error", format!("{:.4} m", verdict.max_position_error)),
        ("rollbacks", verdict.rollbacks.to_string()),
    ];
    match &verdict.divergence {
        Some(divergence) => {
            rows.push(("divergence", divergence.to_string()));
            for other in divergence.others.iter().take(MAX_OTHER_DIFFERENCES) {
                rows.push(("also", other.to_string()));
            }
        }
        None => rows.push(("divergence", "none".to_owned())),
    }
    output::table(&rows)
}
