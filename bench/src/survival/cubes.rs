//! A full room of cubes, whose checkpoints are large, killed and restarted.

use std::time::Duration;

use anyhow::Result;
use tickwire_sim_tests::Link;

use super::logs::Logs;
use super::toll::Toll;
use crate::Settings;
use crate::netcode::secs;
use crate::players::{Kind, Players};
use crate::server::Server;
use crate::table::{Target, heading, row};

/// The seconds of play before each kill, so that they fall at different times after a checkpoint. With more
/// kills so close together, the server would take the room for their cause, and set it aside.
const SPELLS: [u64; 3] = [4, 6, 8];
const WATCHED_SECONDS: u64 = 30;
const LOOK: Duration = Duration::from_millis(20);

pub fn run(_: &Settings) -> Result<()> {
    let mut servers = [Server::start("")?];
    let mut players = Players::join(&servers, &vec![(Kind::Cubes, 16)], Link::default())?;
    let written = bytes_stored(&mut players, &servers[0])?;
    let all = players.rooms.keys().cloned().collect();
    let mut toll = Toll::default();
    for seconds in SPELLS {
        players.play_for(secs(seconds))?;
        let killed_at = toll.begin(&mut players);
        players.during(|| servers[0].restart())?;
        toll.await_return(&mut players, &all, killed_at)?;
        toll.end(&mut players, &servers)?;
    }
    players.play_for(secs(1))?;
    let logs = Logs::collect(&mut servers)?;

    heading(&format!("cubes-crash: {} × kill -9 and restart, under 16 players", SPELLS.len()));
    row("written to the store", written as f64 / 1e3 / WATCHED_SECONDS as f64, "kB/s", Target::AtMost(200.0));
    toll.print(&logs, "restart", 2.0);
    logs.print();
    Ok(())
}

/// By the length of the store's file. One that has shrunk was compacted, and so written whole.
fn bytes_stored(players: &mut Players, server: &Server) -> Result<u64> {
    let mut len = server.store_file().metadata()?.len();
    let mut written = 0;
    let end = players.fleet.now() + secs(WATCHED_SECONDS);
    while players.fleet.now() < end {
        players.play_for(LOOK)?;
        let before = std::mem::replace(&mut len, server.store_file().metadata()?.len());
        written += len.checked_sub(before).unwrap_or(len);
    }
    Ok(written)
}
