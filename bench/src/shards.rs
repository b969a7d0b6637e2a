//! What Valkey and a second shard add to the server's CPU time.

use std::slice;
use std::time::Duration;

use anyhow::Result;
use tickwire_sim_tests::Link;

use crate::Settings;
use crate::players::{self, Cast, Players};
use crate::server::Server;
use crate::table::{Target, heading, median, none_of, row};
use crate::valkey::Valkey;

#[derive(Clone, Copy)]
enum Setup {
    Alone,
    WithValkey,
    TwoShards,
}

const SETUPS: [Setup; 3] = [Setup::Alone, Setup::WithValkey, Setup::TwoShards];

/// CPU times are in microseconds per client-second.
#[derive(Clone, Copy, Default)]
struct Run {
    server: f64,
    valkey: f64,
    shards_in_use: usize,
    snapshots_per_second: f64,
    reconnects: usize,
}

fn measure(setup: Setup, cast: &Cast, span: Duration) -> Result<Run> {
    let valkey = matches!(setup, Setup::WithValkey).then(Valkey::start).transpose()?;
    let server = match (&valkey, setup) {
        (Some(valkey), _) => valkey.node()?,
        (_, Setup::TwoShards) => Server::with_flag("--threads=2")?,
        _ => Server::start("")?,
    };
    let mut players = Players::join(slice::from_ref(&server), cast, Link::default())?;
    let read = || Ok((server.scrape()?, valkey.as_ref().map_or(Ok(0.0), Valkey::cpu_seconds)?));
    let (first, valkey_first) = players.during(read)?;
    let began = players.begin();
    players.play_for(span)?;
    let (last, valkey_last) = players.during(read)?;
    let (clients, seconds) = (players.fleet.len() as f64, (players.fleet.now() - began).as_secs_f64());
    Ok(Run {
        server: last.cores_since(&first)? * 1e6 / clients,
        valkey: (valkey_last - valkey_first) * 1e6 / clients / seconds,
        shards_in_use: players.fleet.servers().len(),
        snapshots_per_second: players.sum(|player| player.spell.updates as usize) as f64 / clients / seconds,
        reconnects: players.sum(|player| player.spell.reconnects + usize::from(player.has_lost_seat)),
    })
}

pub fn run(settings: &Settings) -> Result<()> {
    let (cast, span, runs) = (players::drones(settings), settings.span() / 2, settings.runs as usize);
    let mut rounds = Vec::new();
    for number in 0..runs {
        let mut round = [Run::default(); SETUPS.len()];
        // Each round begins with another, so that drift favours none.
        for index in (number..number + SETUPS.len()).map(|index| index % SETUPS.len()) {
            round[index] = measure(SETUPS[index], &cast, span)?;
        }
        let [alone, with_valkey, two] = round.map(|run| run.server);
        eprintln!(
            "shards {}/{runs}: alone {alone:.0} µs, with Valkey {with_valkey:.0} µs, two shards {two:.0} µs",
            number + 1
        );
        rounds.push(round);
    }
    let of = |setup: Setup, figure: fn(&Run) -> f64| {
        median(rounds.iter().map(|runs| figure(&runs[setup as usize])))
    };

    heading(&format!(
        "shards: {} rooms of {} drones, CPU per client-second, median of {runs} rounds of {span:?} each{}",
        cast.len(),
        cast[0].1,
        settings.scale_note()
    ));
    for (setup, label) in SETUPS.into_iter().zip(["one shard alone", "one shard with Valkey", "two shards"]) {
        row(label, of(setup, |run| run.server), "µs", Target::None);
        if !matches!(setup, Setup::Alone) {
            let ratios =
                rounds.iter().map(|runs| runs[setup as usize].server / runs[Setup::Alone as usize].server);
            row("  against one shard alone", median(ratios), "×", Target::AtMost(1.15));
        }
        row("  snapshots per client", of(setup, |run| run.snapshots_per_second), "/s", Target::None);
    }
    row("Valkey's own CPU", of(Setup::WithValkey, |run| run.valkey), "µs", Target::None);
    let lopsided = rounds.iter().filter(|runs| runs[Setup::TwoShards as usize].shards_in_use < 2);
    none_of("runs in which one of two shards had no room", lopsided.count());
    none_of("connections lost", rounds.iter().flatten().map(|run| run.reconnects).sum());
    Ok(())
}
