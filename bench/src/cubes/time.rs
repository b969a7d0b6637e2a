//! Where a cubes server's time goes.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tickwire_cubes::{Controls, Cubes};
use tickwire_sim::{Seat, World, state_size};
use tickwire_sim_tests::{Network, Scenario};

use super::{MINUTE, mean, moving_cubes};
use crate::netcode::secs;
use crate::table::{Target, heading, median, row};
use crate::{Settings, loadtest};

const PLAYERS: usize = 16;
const TICKS_PER_SECOND: f64 = 60.0;

pub fn run(_: &Settings) -> Result<()> {
    heading("A cubes server's time, on the virtual network, with 16 headless players and recording");
    let busy = Cost::of(Scenario::new::<Cubes>().autoplay(), |_, _| {})?;
    busy.print("synthetic players");
    row("the rest against Rapier", busy.outside_ms / busy.rapier_ms, "×", Target::AtMost(1.0));

    let small = Cost::of(Scenario::new::<Cubes>(), roll_in_circles)?;
    let large = Cost::of(Scenario::new::<Cubes>().option("cubes", 3600), roll_in_circles)?;
    small.print("rolling among 900");
    large.print("rolling among 3,600");
    row("3,600 against 900: bytes", large.kilobytes / small.kilobytes, "×", Target::AtMost(1.5));
    row("time outside Rapier", large.outside_ms / small.outside_ms, "×", Target::AtMost(1.5));
    saving();
    real_server()
}

/// Each player keeps to the middle 30 m, where both grids have cubes.
fn roll_in_circles(network: &mut Network, second: u64) {
    let entities = network.world().entities();
    for (client, player) in
        entities.of_kind("player").filter_map(|player| Some((player.owner()?.index(), player)))
    {
        let (sin, cos) = (0.9 * (second as f32 + 7.0 * client as f32)).sin_cos();
        let [x, _, z] = player.position_3d();
        let controls = Controls {
            x: (14.0 * cos - x).clamp(-1.0, 1.0),
            z: (14.0 * sin - z).clamp(-1.0, 1.0),
            ..Controls::default()
        };
        network.act(client, |player, _| _ = player.set_input(Seat(client as u16), &controls));
    }
}

/// Means over a minute. Times are for one tick.
struct Cost {
    moving: f64,
    /// Each second, for one client.
    kilobytes: f64,
    rapier_ms: f64,
    /// All else but the clients' turns: the game's own rules, snapshots, QUIC, recording and the virtual links.
    outside_ms: f64,
}

impl Cost {
    fn of(scenario: Scenario, steer: fn(&mut Network, u64)) -> Result<Self> {
        let mut network = Network::new(scenario.server(|config| {
            config.recording.enabled = true;
            config.limits.state_kilobytes = std::num::NonZeroU32::MAX;
        }));
        for number in 0..PLAYERS {
            let index = network.connect(network.scenario().client(number).headless());
            network.run_until_playing(index)?;
        }
        network.run(secs(2));
        let bytes = |network: &Network| (0..PLAYERS).map(|client| network.bytes(client).0).sum::<u64>();
        let bytes_before = bytes(&network);
        let mut server_time = Duration::ZERO;
        let mut moving = Vec::new();
        let mut steps = Vec::new();
        for quarter in 0..4 * MINUTE {
            steer(&mut network, quarter / 4);
            let began = Instant::now();
            let mut clients_time = Duration::ZERO;
            network.run_with(Duration::from_millis(250), |turn| clients_time += turn.netcode_time);
            server_time += began.elapsed().saturating_sub(clients_time);
            moving.push(moving_cubes(network.world()));
            steps.push(rapier_step_ms(network.world())?);
            network.take_records();
        }
        let rapier_ms = mean(&steps);
        Ok(Self {
            moving: mean(&moving),
            kilobytes: (bytes(&network) - bytes_before) as f64 / 1e3 / (PLAYERS as u64 * MINUTE) as f64,
            rapier_ms,
            outside_ms: server_time.as_secs_f64() * 1e3 / (TICKS_PER_SECOND * MINUTE as f64) - rapier_ms,
        })
    }

    fn print(&self, label: &str) {
        row(&format!("{label}: cubes moving, mean"), self.moving, "", Target::None);
        row("bytes down", self.kilobytes, "kB/s", Target::None);
        row("Rapier's step", self.rapier_ms, "ms", Target::None);
        row("the rest of a tick", self.outside_ms, "ms", Target::None);
    }
}

/// On a copy, whose first step only fills its buffers.
fn rapier_step_ms(world: &World) -> Result<f64> {
    let mut physics = world.game::<Cubes>().context("the room does not play cubes")?.physics().clone();
    physics.step();
    let began = Instant::now();
    physics.step();
    Ok(began.elapsed().as_secs_f64() * 1e3)
}

/// The baseline is a step.
fn saving() {
    let mut network = Scenario::new::<Cubes>().server(|config| config.rooms.bots = 16).start();
    network.run(secs(20));
    let mut world = network.world().clone();
    let mut time = |label, work: fn(&mut World)| {
        let times = (0..20).map(|_| {
            let began = Instant::now();
            work(&mut world);
            began.elapsed().as_secs_f64() * 1e3
        });
        row(label, median(times), "ms", Target::None);
    };
    time("16 players: a step", |world| drop(world.step(world.tick() + 1, &[])));
    time("a checksum", |world| _ = std::hint::black_box(world.checksum()));
    time("a checkpoint", |world| drop(world.keyframe()));
    let keyframe = world.keyframe();
    row("its size", keyframe.len() as f64 / 1e3, "kB", Target::None);
    row("and before compression", state_size(&keyframe) as f64 / 1e3, "kB", Target::None);
}

fn real_server() -> Result<()> {
    let run = loadtest::run(16, 16, MINUTE as u32, &["--game=cubes"])?;
    heading("Cubes on a real server: 16 headless players, with saving and recording");
    row("ticks", run.server_ticks_per_second, "/s", Target::AtLeast(59.5));
    row("the server's CPU", 16.0 * run.server_cpu_us_per_client_second / 1e6, "cores", Target::AtMost(0.5));
    row("bytes down per client", run.down_bytes_per_second / 1e3, "kB/s", Target::AtMost(64.0));
    loadtest::soundness([&run]);
    Ok(())
}
