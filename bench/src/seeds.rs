//! Many long matches in `inputs` sync on a bad link, counting the checksums that differ.

use std::thread;

use anyhow::{Result, anyhow};
use tickwire_client_core::Stats;
use tickwire_drones::Drones;
use tickwire_fruit::FruitMerge;
use tickwire_sim::{GameType, SyncMode, Tick};
use tickwire_sim_tests::{Link, Scenario};

use crate::Settings;
use crate::netcode::secs;
use crate::table::{Target, heading, row};

const TICKS: Tick = Tick(10_000);

fn play(game: GameType, seed: u64) -> [Stats; 2] {
    let scenario =
        Scenario::of(game).sync(SyncMode::Inputs).seed(seed).server(|config| config.rooms.bots = 6);
    let mut network =
        scenario.link(Link::rtt_ms(200).jitter_ms(20).loss(0.1)).fps(Some(30)).clients(2).autoplay().start();
    while network.world().tick() < TICKS {
        network.run(secs(1));
    }
    [0, 1].map(|index| network.client(index).stats())
}

pub fn run(settings: &Settings) -> Result<()> {
    heading(&format!("{} seeds of {TICKS} ticks in inputs sync, 200 ms RTT, 10% loss", settings.seeds));
    let threads = thread::available_parallelism().map_or(1, usize::from);
    for game in [GameType::of::<Drones>(), GameType::of::<FruitMerge>()] {
        let share = |first: usize| {
            (1..=settings.seeds)
                .skip(first)
                .step_by(threads)
                .flat_map(|seed| play(game, seed))
                .collect::<Vec<_>>()
        };
        let played: Result<Vec<_>, _> = thread::scope(|scope| {
            let workers: Vec<_> = (0..threads).map(|first| scope.spawn(move || share(first))).collect();
            workers.into_iter().map(|worker| worker.join()).collect()
        });
        let clients = played.map_err(|_| anyhow!("a match of {} failed", game.name()))?.concat();
        let total = |count: fn(&Stats) -> u64| clients.iter().map(count).sum::<u64>() as f64;
        row(&format!("{}: rollbacks", game.name()), total(|stats| stats.rollbacks), "", Target::None);
        row(
            &format!("{}: checksums compared", game.name()),
            total(|stats| stats.checksums),
            "",
            Target::None,
        );
        row(
            &format!("{}: divergences", game.name()),
            total(|stats| stats.desyncs + stats.decode_errors),
            "",
            Target::AtMost(0.0),
        );
    }
    Ok(())
}
