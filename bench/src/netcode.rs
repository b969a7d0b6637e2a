//! What a drone player sees, measured on the virtual network.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tickwire_client_core::{Event, GameEvent, Sample, Status};
use tickwire_drones::{self as drones, Controls, Drones};
use tickwire_sim::rapier2d::prelude::Vector;
use tickwire_sim::{Entities, EntityId, Rng, Seat, Tick, Timestamp};
use tickwire_sim_tests::{Determinism, Link, Network, Scenario, Turn};

use crate::Settings;
use crate::table::{Target, heading, percentile, row};

pub const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// Takes a client's events, and keeps those of the game that are known to have happened.
pub fn confirmed(network: &mut Network, index: usize) -> impl Iterator<Item = GameEvent> + use<> {
    network.take_events(index).into_iter().filter_map(|event| match event {
        Event::Game(event) if matches!(event.status, Status::Confirmed { .. }) => Some(event),
        _ => None,
    })
}

pub fn full_room(seats: u16) -> Scenario {
    Scenario::new::<Drones>().option("seats", seats).server(|config| config.rooms.bots = seats)
}

pub fn run(_: &Settings) -> Result<()> {
    heading("Drones on the virtual network");
    for (seats, ticks) in [(64, 10_000), (512, 1000)] {
        let verdict = Determinism::new(full_room(seats).link(Link::rtt_ms(100))).ticks(ticks).run()?;
        verdict.divergence.map_or(Ok(()), |divergence| Err(anyhow!("{divergence}")))?;
        row(
            &format!("worst position error, {seats} drones, lossless"),
            f64::from(verdict.max_stale_error) * 100.0,
            "cm",
            Target::AtMost(2.0),
        );
    }
    for (loss, limit) in [(0.0, 100.0), (0.05, 150.0)] {
        row(
            &format!("worst interpolation delay, 20 ms jitter, {}% loss", loss * 100.0),
            interpolation_delay(loss),
            "ms",
            Target::AtMost(limit),
        );
    }
    own_drone();
    shots();
    let test = Determinism::new(Scenario::new::<Drones>().link(Link::rtt_ms(100).jitter_ms(20).loss(0.05)))
        .ticks(100_000);
    let verdict = test.run()?;
    let agreed = if verdict.divergence.is_none() { verdict.ticks_compared } else { 0 };
    row("ticks that agree at 30 and 144 fps", agreed as f64, "", Target::AtLeast(100_000.0));
    let caught = test
        .inject_fault(Tick(54_321))
        .run()?
        .divergence
        .is_some_and(|divergence| divergence.tick == Tick(54_321));
    row("injected faults caught on their tick", f64::from(u8::from(caught)), "of 1", Target::AtLeast(1.0));
    Ok(())
}

fn interpolation_delay(loss: f32) -> f64 {
    let mut network =
        full_room(64).link(Link::rtt_ms(100).jitter_ms(20).loss(loss)).clients(4).autoplay().start();
    let mut worst = Duration::ZERO;
    network.run_with(secs(120), |turn| worst = worst.max(turn.client.stats().interpolation_delay));
    worst.as_secs_f64() * 1000.0
}

/// One drone in an arena so large that it meets nothing.
fn own_drone() {
    let (mut corrections, mut changes, mut answered) = (Vec::new(), 0_u32, 0_u32);
    for seed in 1..=10 {
        let arena =
            Scenario::new::<Drones>().option("seats", 2048).option("area_per_drone", 10_000).option("map", 0);
        let arena = arena.server(|config| config.limits.seats = std::num::NonZeroU32::MAX);
        let mut network = arena.seed(seed).link(Link::rtt_ms(150).loss(0.05)).start();
        let (mut rng, mut next_change) = (Rng::new(seed.into()), Timestamp::ZERO);
        let mut steer = |Turn { client, now, .. }: Turn<'_>| {
            if now < next_change {
                return;
            }
            next_change = now + Duration::from_millis(99);
            let own = |client: &mut tickwire_client_core::Client| {
                client.scene(now).and_then(|scene| scene.entities.of_kind("drone").next().cloned())
            };
            let before = own(client);
            let controls =
                Controls { turn: rng.between(-1.0, 1.0), throttle: rng.between(-1.0, 1.0), fire: false };
            changes += u32::from(client.set_input(Seat(0), &controls).is_ok());
            answered += u32::from(own(client) != before);
        };
        // The first steering takes over from the autopilot, whose turns a client cannot know.
        network.run_with(secs(1), &mut steer);
        network.take_samples(0);
        network.run_with(secs(60), &mut steer);
        let moved = |sample| {
            if let Sample::Correction(metres) = sample { Some(f64::from(metres) * 100.0) } else { None }
        };
        corrections.extend(network.take_samples(0).into_iter().filter_map(moved));
    }
    row(
        "steering shown on its own frame",
        100.0 * f64::from(answered) / f64::from(changes),
        "%",
        Target::AtLeast(99.9),
    );
    row(
        "own drone's correction at p99, 150 ms, 5% loss",
        percentile(corrections, 0.99),
        "cm",
        Target::AtMost(5.0),
    );
}

/// What one shooter has seen of its own bullets.
#[derive(Default)]
struct Screen {
    previous: Option<Entities>,
    /// The bullets in flight that have already touched a drone.
    spent: Vec<EntityId>,
    hits: Vec<(Tick, EntityId, Seat)>,
}

impl Screen {
    /// Notes each bullet of `seat` that has touched a drone on screen since the frame before.
    fn watch(&mut self, scene: &Entities, seat: Seat, tick: Tick) {
        let at = |entity: &tickwire_sim::Entity| Vector::from(entity.position());
        self.spent.retain(|&id| scene.by_id(id).is_some());
        let Some(previous) = self.previous.replace(scene.clone()) else { return };
        for bullet in scene.of_kind("bullet").filter(|bullet| bullet.owner() == Some(seat)) {
            let near = scene
                .of_kind("drone")
                .filter(|drone| drone.owner() != Some(seat) && drone.distance_to(bullet) < 3.0);
            let mut touched = near.filter(|drone| {
                let end = at(bullet) - at(drone);
                let start = previous
                    .by_id(bullet.id())
                    .zip(previous.by_id(drone.id()))
                    .map_or(end, |(bullet, drone)| at(bullet) - at(drone));
                let along =
                    (-start.dot(end - start) / (end - start).length_squared().max(1e-9)).clamp(0.0, 1.0);
                (start + (end - start) * along).length() <= drones::Config::default().radius
            });
            if let Some(target) =
                touched.next().and_then(|drone| drone.owner()).filter(|_| !self.spent.contains(&bullet.id()))
            {
                self.spent.push(bullet.id());
                self.hits.push((tick, bullet.id(), target));
            }
        }
    }
}

fn shots() {
    const SHOOTERS: usize = 16;
    let mut network = full_room(64).link(Link::rtt_ms(100)).clients(SHOOTERS).autoplay().start();
    let mut screens: BTreeMap<usize, Screen> = BTreeMap::new();
    network.run_with(secs(600), |Turn { index, now, client, .. }| {
        if let (Some(seat), Some(tick), Some(scene)) = (client.seat(), client.open_tick(), client.scene(now))
        {
            screens.entry(index).or_default().watch(&scene.entities, seat, tick);
        }
    });
    network.run(secs(1));
    let (mut seen, mut judged, mut damaging) = (0_u32, 0_u32, 0_u32);
    for (index, screen) in screens {
        let hits: Vec<_> = confirmed(&mut network, index)
            .filter_map(|event| Some((event.tick, event.parse::<drones::Event>().ok()?)))
            .collect();
        for (seen_at, id, target) in screen.hits {
            let damage = hits.iter().find_map(|(tick, event)| match *event {
                drones::Event::Hit { who, bullet, damage, .. }
                    if (who, bullet) == (target, id.0) && tick.0.abs_diff(seen_at.0) < 30 =>
                {
                    Some(damage)
                }
                _ => None,
            });
            (seen, judged, damaging) =
                (seen + 1, judged + u32::from(damage.is_some()), damaging + u32::from(damage > Some(0)));
        }
    }
    row("hits on the shooter's screen, 100 ms", seen.into(), "", Target::None);
    row(
        "of those, hits on the server",
        100.0 * f64::from(judged) / f64::from(seen),
        "%",
        Target::AtLeast(99.0),
    );
    row(
        "of those, on a drone not yet downed by another",
        100.0 * f64::from(damaging) / f64::from(seen),
        "%",
        Target::None,
    );
}
