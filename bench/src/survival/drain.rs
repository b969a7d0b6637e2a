//! A rolling deploy: two nodes take turns to hand all of their rooms to the other.

use std::time::Duration;

use anyhow::{Result, ensure};
use tickwire_sim_tests::Link;

use super::logs::Logs;
use super::toll::{Toll, codes};
use crate::Settings;
use crate::netcode::secs;
use crate::players::{self, Players};
use crate::table::{Target, heading, none_of, percentile, row, worst};
use crate::valkey::Valkey;

const DRAINS: usize = 3;
const RTT_MS: u64 = 50;
/// Also time for the nodes to learn of each other.
const CALM: Duration = secs(3);
/// A hitch just after the move counts as its pause.
const AFTERMATH: Duration = secs(1);

fn longest_gaps(players: &mut Players) -> Vec<f64> {
    let now = players.fleet.now();
    players.all().map(|player| player.longest_gap(now)).collect()
}

pub fn run(settings: &Settings) -> Result<()> {
    let valkey = Valkey::start()?;
    let mut nodes = vec![valkey.node()?];
    let mut players = Players::join(&nodes, &players::drones(settings), Link::rtt_ms(RTT_MS))?;
    nodes.push(players.during(|| valkey.node())?);
    let (mut toll, mut usual, mut pauses, mut times) = (Toll::default(), Vec::new(), Vec::new(), Vec::new());
    let mut exit_codes = Vec::new();
    for leaving in (0..nodes.len()).cycle().take(DRAINS) {
        players.begin();
        players.play_for(CALM)?;
        usual.extend(longest_gaps(&mut players));
        let hit = players.during(|| codes(&nodes[leaving]))?;
        ensure!(hit.iter().eq(players.rooms.keys()), "the node to drain does not have all the rooms");
        let began = toll.begin(&mut players);
        exit_codes.push(players.during(|| nodes[leaving].hand_over())?);
        times.push((players.fleet.now() - began).as_secs_f64());
        toll.await_return(&mut players, &hit, began)?;
        players.play_for(AFTERMATH)?;
        pauses.extend(longest_gaps(&mut players));
        players.during(|| nodes[leaving].restart())?;
        toll.end(&mut players, &nodes)?;
    }
    let logs = Logs::collect(&mut nodes)?;

    heading(&format!(
        "drain: {DRAINS} × POST /drain to a node with {} drones in {} rooms, {RTT_MS} ms RTT{}",
        players.fleet.len(),
        players.rooms.len(),
        settings.scale_note()
    ));
    let by_start = toll.rewinds(&logs).map(|(ticks, ..)| ticks as f64);
    row("ticks lost at the first client's return, worst", worst(by_start), "", Target::AtMost(0.0));
    let by_file = toll.rewinds(&logs).filter_map(|(_, ticks, _)| Some(ticks? as f64));
    row("ticks lost in the match files, worst", worst(by_file), "", Target::AtMost(0.0));
    toll.print_seats();
    row("baseline: a client's longest gap, p99", percentile(usual, 0.99), "ms", Target::None);
    row("pause between snapshots, p99", percentile(pauses.clone(), 0.99), "ms", Target::AtMost(500.0));
    row("pause between snapshots, worst", worst(pauses), "ms", Target::None);
    row("request to exit, slowest", worst(times), "s", Target::None);
    none_of("exits with another code than 0", exit_codes.iter().filter(|code| **code != Some(0)).count());
    logs.print();
    Ok(())
}
