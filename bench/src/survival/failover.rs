//! A cluster of three: one code asked of all nodes at once, nodes killed and paused, and Valkey away.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result};
use tickwire_sim::Rng;
use tickwire_sim_tests::Link;

use super::logs::Logs;
use super::outage::{AWAY, Outage};
use super::toll::{Calm, Toll, codes, print_totals};
use super::visitors::{self, GROUP};
use crate::Settings;
use crate::netcode::secs;
use crate::players::{self, Players};
use crate::server::Server;
use crate::table::{Target, heading, median, none_of, row};
use crate::valkey::Valkey;

const CODES: usize = 200;
const KILLS: usize = 3;
/// The lease is 2.5 s. One pause ends while the others take the rooms, and one long after.
const PAUSES: [Duration; 2] = [secs(3), secs(6)];
/// Seconds. It holds for a pause too, which is how a dead machine looks: nothing refuses the packets.
const BACK_WITHIN: f64 = 5.0;
/// Time for the nodes to learn of each other, and to tell their clients.
const SETTLE: Duration = Duration::from_millis(1500);

/// The node with the most of the players' rooms, and those rooms.
fn busiest(players: &mut Players, nodes: &[Server]) -> Result<(usize, BTreeSet<String>)> {
    let mut lists = players.during(|| nodes.iter().map(codes).collect::<Result<Vec<_>>>())?;
    lists.iter_mut().for_each(|codes| codes.retain(|code| players.rooms.contains_key(code)));
    lists.into_iter().enumerate().max_by_key(|(_, codes)| codes.len()).context("there is no node")
}

fn kill(players: &mut Players, nodes: &mut [Server]) -> Result<Toll> {
    let (mut toll, mut rng) = (Toll::default(), Rng::new(1.into()));
    for _ in 0..KILLS {
        let (victim, hit) = busiest(players, nodes)?;
        players.play_for(Duration::from_micros(rng.below(1_000_000)))?;
        let killed_at = toll.begin(players);
        nodes[victim].kill();
        toll.await_return(players, &hit, killed_at)?;
        players.during(|| nodes[victim].restart())?;
        players.play_for(SETTLE)?;
        toll.end(players, nodes)?;
    }
    Ok(toll)
}

/// Also returns how many rooms the paused nodes found to be another's.
fn pause(players: &mut Players, nodes: &[Server], killed: &Toll) -> Result<(Toll, f64)> {
    let (mut toll, mut superseded) = (Toll::after(killed), 0.0);
    for span in PAUSES {
        let (victim, hit) = busiest(players, nodes)?;
        let (node, before) = (&nodes[victim], players.during(|| nodes[victim].scrape())?);
        let paused_at = toll.begin(players);
        players.during(|| {
            node.signal("STOP")?;
            std::thread::sleep(span);
            node.signal("CONT")
        })?;
        players.play_for(SETTLE)?;
        toll.await_return(players, &hit, paused_at)?;
        players.play_for(SETTLE)?;
        toll.end(players, nodes)?;
        superseded +=
            players.during(|| node.scrape())?.increase(&before, "tickwire_rooms_superseded_total")?;
    }
    Ok((toll, superseded))
}

pub fn run(settings: &Settings) -> Result<()> {
    let (mut valkey, codes) = (Valkey::start()?, settings.scaled(CODES));
    let mut nodes = [valkey.node()?, valkey.node()?, valkey.node()?];
    std::thread::sleep(SETTLE);
    let on_one = visitors::meetings(&visitors::visit(&nodes[..1], "one", codes.div_ceil(4))?);
    let on_all = visitors::meetings(&visitors::visit(&nodes, "all", codes)?);
    std::thread::sleep(SETTLE);

    let mut players = Players::join(&nodes, &players::mixed(settings), Link::default())?;
    let calm = Calm::watch(&mut players)?;
    let outage = Outage::stage(&mut players, &nodes, &mut valkey)?;
    let killed = kill(&mut players, &mut nodes)?;
    let (paused, superseded) = pause(&mut players, &nodes, &killed)?;
    let logs = Logs::collect(&mut nodes)?;

    let part = |title: &str| heading(&format!("failover: {title}{}", settings.scale_note()));
    part(&format!("three nodes on {}; {codes} codes, each asked of all three at once", valkey.program));
    none_of("clients who did not meet the other two", codes * GROUP - on_all.len());
    row("baseline: time to meet by one node, median", median(on_one), "ms", Target::None);
    row("time to meet, median", median(on_all), "ms", Target::None);
    part(&format!(
        "{} players in {} rooms; Valkey away for {AWAY:?}",
        players.fleet.len(),
        players.rooms.len()
    ));
    calm.print();
    outage.print();
    part(&format!("{KILLS} × kill -9 of the busiest node"));
    killed.print(&logs, "kill", BACK_WITHIN);
    part(&format!("the busiest node paused for {:?} and for {:?}", PAUSES[0], PAUSES[1]));
    row("rooms that it found taken over", superseded, "", Target::AtLeast(1.0));
    paused.print(&logs, "pause", BACK_WITHIN);
    part("all of the above");
    print_totals(&mut players);
    logs.print();
    Ok(())
}
