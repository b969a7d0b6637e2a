//! `tickwire prediction`: a game's bots play on the virtual network, and what they draw is compared with the truth.

use std::time::Duration;

use anyhow::Result;
use clap::{Args, value_parser};
use tickwire_client_core::Scene;
use tickwire_sim::{Code, Games};
use tickwire_sim_tests::{Picture, Prediction, PredictionReport, Scenario, Spread};
use tracing::subscriber::{NoSubscriber, with_default};

use crate::exit::wrong_call;
use crate::flags::{GameOptions, LinkFlags, game_or_first};
use crate::output;
use crate::progress::Progress;

#[derive(Args)]
#[command(mut_arg("rtt_ms", |arg| arg.default_value("100")))]
#[command(mut_arg("jitter_ms", |arg| arg.default_value("10")))]
#[command(mut_arg("loss", |arg| arg.default_value("0.02")))]
pub struct PredictionFlags {
    /// The game to test [default: the first]
    #[arg(long)]
    game: Option<String>,
    /// The clients, each played by the game's bot [default: 2, or the game's seats if fewer]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=64))]
    players: Option<u16>,
    /// The measured time
    #[arg(long, default_value = "20", value_parser = value_parser!(u64).range(1..=3600))]
    seconds: u64,
    /// The seed of the match, the links and the players
    #[arg(long, default_value = "1")]
    seed: u64,
    #[command(flatten)]
    link: LinkFlags,
    #[command(flatten)]
    options: GameOptions,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl PredictionFlags {
    fn test(&self, games: &Games) -> Result<Prediction> {
        let game = game_or_first(games, self.game.as_deref()).map_err(|reason| wrong_call(reason.message))?;
        let rules = game.configure(self.options.to_map()).map_err(|reason| wrong_call(reason.message))?;
        let seats = rules.schema().seats();
        let players = self.players.unwrap_or(seats.min(2));
        if players > seats {
            return Err(wrong_call(format!("--players is {players}, but a room has {seats} seats")));
        }
        let mut scenario = Scenario::of(game).seed(self.seed).link(self.link.link()).clients(players.into());
        for (key, value) in self.options.to_map() {
            scenario = scenario.option(&key, value);
        }
        Ok(Prediction::new(scenario.autoplay()).length(Duration::from_secs(self.seconds)))
    }
}

pub fn run(games: &Games, flags: PredictionFlags) -> Result<()> {
    let test = flags.test(games)?;
    let run = || {
        let mut progress = Progress::start("playing");
        let mut first_tick = None;
        let on_picture = |picture: &Picture<'_>| {
            let Scene { tick, entities, .. } = picture.scene;
            let seconds =
                (tick - *first_tick.get_or_insert(*tick)) / f64::from(entities.schema().tick_rate().0);
            progress.set(seconds / flags.seconds as f64);
        };
        test.run_with(|_| {}, on_picture)
    };
    let report = match with_default(NoSubscriber::new(), run) {
        Ok(report) => report,
        Err(reason) if reason.code == Code::BAD_REQUEST => return Err(wrong_call(reason.message)),
        Err(reason) => return Err(reason.into()),
    };
    if flags.json { output::json(&serde_json::to_value(&report)?) } else { print_table(&report) }
}

fn print_table(report: &PredictionReport) -> Result<()> {
    let spread = |figure: Option<Spread>, scale: f32, unit: &str| match figure {
        Some(Spread { p50, p99, .. }) => format!("{:.2} {unit}, and {:.2} at p99", p50 * scale, p99 * scale),
        None => "none".to_owned(),
    };
    let centimetres = |figure| spread(figure, 100.0, "cm");
    let mut rows = vec![
        ("own error", centimetres(report.own_error_m)),
        ("own corrections", centimetres(report.correction_m)),
        ("near error", centimetres(report.near_error_m)),
        ("near corrections", centimetres(report.near_correction_m)),
        ("overlap", centimetres(report.overlap_m)),
        ("jumps at the border", centimetres(report.border_jump_m)),
        ("frame", spread(report.frame_ms, 1.0, "ms")),
        ("bytes down", format!("{:.2} kB/s", report.bytes_down_per_second / 1e3)),
    ];
    if !report.unsent_state.is_empty() {
        rows.push(("step reads, and clients lack", report.unsent_state.join(", ")));
    }
    output::table(&rows)
}
