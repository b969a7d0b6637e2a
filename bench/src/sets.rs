//! What predicting with the game's own `step` costs in drones: bytes for the client, and time for the server.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;
use tickwire_client_core::Sample;
use tickwire_sim::{Seat, predicted_set};
use tickwire_sim_tests::{Link, Network};

use crate::Settings;
use crate::netcode::{full_room, secs};
use crate::table::{Target, heading, median, percentile, row};

const CLIENTS: usize = 8;
const SECONDS: u64 = 60;

pub fn run(_: &Settings) -> Result<()> {
    heading("Predicted sets in drones");
    for (name, link) in [("2 ms", Link::rtt_ms(2)), ("100 ms, 2% loss", Link::rtt_ms(100).loss(0.02))] {
        let headless = kilobytes_down(&mut played(link, false)?);
        let mut network = played(link, true)?;
        let predicting = kilobytes_down(&mut network);
        row(&format!("bytes down at {name}, without sets"), headless, "kB/s", Target::None);
        row("with sets", predicting / headless, "×", Target::AtMost(1.0));
        row("corrections among 64 drones, p99", correction_cm(&mut network), "cm", Target::None);
    }
    for seats in [64, 512] {
        time_sets(seats);
    }
    Ok(())
}

/// A room of 64 drones, some of which are clients that have played for two seconds.
fn played(link: Link, predicts: bool) -> Result<Network> {
    let mut network = Network::new(full_room(64).link(link).autoplay());
    for number in 0..CLIENTS {
        let client = network.scenario().client(number);
        let index = network.connect(if predicts { client } else { client.headless() });
        network.run_until_playing(index)?;
    }
    network.run(secs(2));
    Ok(network)
}

fn kilobytes_down(network: &mut Network) -> f64 {
    let total = |network: &Network| (0..CLIENTS).map(|client| network.bytes(client).0).sum::<u64>();
    let before = total(network);
    network.run(secs(SECONDS));
    (total(network) - before) as f64 / (1000 * CLIENTS as u64 * SECONDS) as f64
}

fn correction_cm(network: &mut Network) -> f64 {
    let samples = (0..CLIENTS).flat_map(|client| network.take_samples(client));
    let corrections = samples.filter_map(|sample| match sample {
        Sample::Correction(metres) => Some(f64::from(metres) * 100.0),
        _ => None,
    });
    percentile(corrections.collect(), 0.99)
}

/// One set should cost the same in a room of any size. The baseline is a step of that room.
fn time_sets(seats: u16) {
    let mut network = full_room(seats).start();
    network.run(secs(5));
    let mut world = network.world().clone();
    let viewers: Vec<_> = (0..seats).map(|seat| world.viewer(&[Seat(seat)])).collect();
    let mut steps = Vec::new();
    let mut sets = Vec::new();
    for _ in 0..600 {
        let began = Instant::now();
        world.step(world.tick() + 1, &[]);
        steps.push(began.elapsed().as_secs_f64() * 1e6);
        let began = Instant::now();
        for viewer in &viewers {
            black_box(predicted_set(&world, viewer, 0));
        }
        sets.push(began.elapsed().as_secs_f64() * 1e6 / f64::from(seats));
    }
    row(&format!("a step of {seats} drones"), median(steps), "µs", Target::None);
    row("one client's set", median(sets), "µs", Target::None);
}
