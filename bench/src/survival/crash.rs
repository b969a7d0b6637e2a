//! One server on its own folder, killed and restarted again and again.

use std::time::{Duration, Instant};

use anyhow::Result;
use tickwire_sim::Rng;
use tickwire_sim_tests::Link;

use super::logs::Logs;
use super::toll::{Calm, Toll, print_totals};
use crate::Settings;
use crate::players::{self, Players};
use crate::server::Server;
use crate::table::{Target, heading, row, worst};

const KILLS: usize = 50;
const LEAST_PLAY: Duration = Duration::from_millis(250);
/// A kill falls anywhere between two checkpoints.
const SPREAD_MICROS: u64 = 2_000_000;

pub fn run(settings: &Settings) -> Result<()> {
    let (kills, began) = (settings.scaled(KILLS), Instant::now());
    let mut servers = [Server::start("")?];
    let empty_start = began.elapsed().as_secs_f64();
    let mut players = Players::join(&servers, &players::mixed(settings), Link::default())?;
    let (calm, all) = (Calm::watch(&mut players)?, players.rooms.keys().cloned().collect());
    let (mut rng, mut toll, mut starts, mut resumed) = (Rng::new(1.into()), Toll::default(), Vec::new(), 0.0);
    for _ in 0..kills {
        players.play_for(LEAST_PLAY + Duration::from_micros(rng.below(SPREAD_MICROS)))?;
        let killed_at = toll.begin(&mut players);
        players.during(|| servers[0].restart())?;
        starts.push((players.fleet.now() - killed_at).as_secs_f64());
        toll.await_return(&mut players, &all, killed_at)?;
        toll.end(&mut players, &servers)?;
        resumed += players.during(|| servers[0].scrape()?.get("tickwire_rooms_resumed_total"))?;
    }
    // So that the last parts reach their files.
    players.play_for(2 * LEAST_PLAY)?;
    let logs = Logs::collect(&mut servers)?;

    heading(&format!(
        "crash: {kills} × kill -9 and restart, under {} players in {} rooms{}",
        players.fleet.len(),
        players.rooms.len(),
        settings.scale_note()
    ));
    calm.print();
    row("baseline: start without rooms", empty_start, "s", Target::None);
    row("kill to listening again, slowest", worst(starts), "s", Target::None);
    row("rooms back", resumed, "", Target::AtLeast(toll.rooms_hit as f64));
    toll.print(&logs, "restart", 2.0);
    print_totals(&mut players);
    logs.print();
    Ok(())
}
