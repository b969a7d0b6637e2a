//! Cubes: 901 bodies in 3D, over the synthetic player's whole minute.

mod time;

use std::time::Duration;

use anyhow::Result;
use tickwire_client_core::Client;
use tickwire_cubes::{Cube, CubeView, Cubes};
use tickwire_sim::{Seat, Tick, TypedEntities, World};
use tickwire_sim_tests::{Link, Network, Prediction, Scenario, Spread};

pub use self::time::run as time;
use crate::Settings;
use crate::netcode::secs;
use crate::table::{Target, heading, median, percentile, row, worst};

const MINUTE: u64 = 60;
/// How many cubes a player gathers depends much on its course. Bytes are of all these, and errors their median.
const SEEDS: [u64; 5] = [1, 2, 3, 4, 5];
/// The far ends of the rings around a player in which errors are taken, in metres.
const RINGS: [f32; 3] = [4.0, 12.0, 100.0];

pub fn run(_: &Settings) -> Result<()> {
    heading("Cubes on the virtual network");
    one_player(30)?;
    one_player(60)?;
    at_rest();
    sixteen_players();
    prediction()?;
    late_joiner()
}

fn moving_cubes(world: &World) -> f64 {
    world.entities().all::<Cube>().filter(|cube| cube.velocity.length() > 0.05).count() as f64
}

/// What some clients were sent in each second of some minutes, and what they made of it.
#[derive(Default)]
struct Minutes {
    /// By client, in kB.
    seconds: Vec<Vec<f64>>,
    moving: Vec<f64>,
    /// Of client 0's moving cubes at snapshot ticks: by ring in centimetres, and in degrees.
    errors: [Vec<f64>; RINGS.len()],
    turns: Vec<f64>,
}

impl Minutes {
    /// The link must have no delay, so that a client's newest state is the server's own.
    fn watch(&mut self, network: &mut Network, clients: usize) {
        self.seconds.resize(clients, Vec::new());
        for _ in 0..MINUTE {
            let before: Vec<_> = (0..clients).map(|client| network.bytes(client).0).collect();
            for _ in 0..10 {
                network.run(Duration::from_millis(100));
                self.note_errors(network);
            }
            for (client, before) in before.into_iter().enumerate() {
                self.seconds[client].push((network.bytes(client).0 - before) as f64 / 1e3);
                network.take_events(client);
            }
            self.moving.push(moving_cubes(network.world()));
        }
    }

    fn note_errors(&mut self, network: &Network) {
        let world = network.world();
        let Some((_, seen)) = network.client(0).newest().filter(|(tick, _)| *tick == world.tick()) else {
            return;
        };
        let Some(focus) = world.focus(Seat(0)) else { return };
        let truth: Vec<CubeView> = world.entities().all::<Cube>().collect();
        for (truth, seen) in truth.iter().zip(seen.all::<Cube>()) {
            if truth.velocity == seen.velocity && truth.position.distance(seen.position) < 0.005 {
                continue;
            }
            let distance = (truth.position.x - focus.centre[0]).hypot(truth.position.z - focus.centre[1]);
            let ring = RINGS.iter().position(|&end| distance < end).unwrap_or(RINGS.len() - 1);
            self.errors[ring].push(f64::from(truth.position.distance(seen.position)) * 100.0);
            let chord =
                (truth.rotation - seen.rotation).length().min((truth.rotation + seen.rotation).length());
            self.turns.push((4.0 * (f64::from(chord) / 2.0).asin()).to_degrees());
        }
    }

    fn print_moving(&self, label: &str) {
        row(&format!("{label}: cubes moving, mean"), mean(&self.moving), "", Target::None);
    }
}

fn mean(figures: &[f64]) -> f64 {
    figures.iter().sum::<f64>() / figures.len() as f64
}

fn one_player(snapshot_rate: u16) -> Result<()> {
    const PLAYER: usize = 0;
    const SPECTATOR: usize = 1;
    let mut minutes = Minutes::default();
    for seed in SEEDS {
        let scenario = Scenario::new::<Cubes>().seed(seed).option("snapshot_rate", snapshot_rate);
        let mut watch = scenario.join("fan");
        watch.spectate = true;
        let mut network = scenario.autoplay().start();
        network.connect(Client::new(watch).headless());
        network.run_until_playing(SPECTATOR)?;
        network.run(secs(1));
        minutes.watch(&mut network, 2);
    }
    let at_most = |limit| if snapshot_rate == 30 { Target::AtMost(limit) } else { Target::None };
    minutes.print_moving(&format!("one player, {snapshot_rate} snapshots/s"));
    row("bytes down, mean", mean(&minutes.seconds[PLAYER]), "kB/s", at_most(16.0));
    row("in the worst second", worst(minutes.seconds[PLAYER].clone()), "kB/s", at_most(32.0));
    row("for a spectator, mean", mean(&minutes.seconds[SPECTATOR]), "kB/s", at_most(10.0));
    row("worst error of a cube", worst(minutes.errors.concat()), "cm", Target::AtMost(1.0));
    row("and of its rotation", worst(minutes.turns), "°", Target::AtMost(2.0));
    Ok(())
}

fn at_rest() {
    let mut network = Scenario::new::<Cubes>().start();
    network.run(secs(10));
    let mut minute = Minutes::default();
    minute.watch(&mut network, 1);
    minute.print_moving("at rest");
    row("bytes down", mean(&minute.seconds[0]), "kB/s", Target::AtMost(1.3));
}

fn sixteen_players() {
    let scenario = Scenario::new::<Cubes>().autoplay().server(|config| config.rooms.bots = 16);
    let mut minute = Minutes::default();
    minute.watch(&mut scenario.start(), 1);
    minute.print_moving("16 players");
    row("bytes down, mean", mean(&minute.seconds[0]), "kB/s", Target::AtMost(64.0));
    for (end, errors) in RINGS.iter().zip(minute.errors) {
        row(
            &format!("error of a moving cube up to {end} m away, p99"),
            percentile(errors, 0.99),
            "cm",
            Target::None,
        );
    }
}

/// The synthetic player rolls in the first third of each minute, and gathers in the last.
fn prediction() -> Result<()> {
    let p99 = |spread: Option<Spread>| spread.map_or(f64::NAN, |spread| spread.p99.into());
    for (activity, first_second, limit) in [("rolling", 0, 2.0), ("gathering", 40, 20.0)] {
        let mut errors = Vec::new();
        let mut frames = Vec::new();
        for seed in SEEDS {
            let scenario = Scenario::new::<Cubes>().seed(seed).autoplay().first_tick(Tick(60 * first_second));
            let report =
                Prediction::new(scenario.link(Link::rtt_ms(100).loss(0.02))).length(secs(17)).run()?;
            errors.push(100.0 * p99(report.own_error_m));
            frames.push(p99(report.frame_ms));
        }
        row(
            &format!("{activity} at 100 ms, 2% loss: own error, p99"),
            median(errors),
            "cm",
            Target::AtMost(limit),
        );
        let target = if activity == "rolling" { Target::AtMost(3.0) } else { Target::None };
        row("a frame's netcode and prediction, p99", median(frames), "ms", target);
    }
    Ok(())
}

fn late_joiner() -> Result<()> {
    let mut waits = Vec::new();
    let mut network = Scenario::new::<Cubes>().autoplay().link(Link::rtt_ms(100).loss(0.05)).start();
    for number in 1..=15 {
        network.run(secs(3));
        let joiner = network.connect(network.scenario().client(number).headless());
        let sees_all = |network: &Network| {
            network.client(joiner).newest().is_some_and(|(_, seen)| seen.of_kind("cube").count() == 900)
        };
        waits.push(network.run_until(secs(10), sees_all).map_or(f64::NAN, |wait| wait.as_secs_f64()));
        network.act(joiner, |client, _| client.leave());
    }
    row("from dialling to every cube, 5% loss, median", median(waits.clone()), "s", Target::AtMost(1.5));
    row("the worst of 15", worst(waits), "s", Target::AtMost(1.5));
    Ok(())
}
