//! Valkey is killed under a cluster in play, and comes back half a minute later from its file.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::toll::{Toll, codes};
use super::visitors::{self, Answer, GROUP};
use crate::netcode::secs;
use crate::players::{Kind, Player, Players};
use crate::server::Server;
use crate::table::{Target, none_of, percentile, row, worst};
use crate::valkey::Valkey;

pub const AWAY: Duration = secs(30);
/// For the answers that were on their way when Valkey died.
const IN_FLIGHT: Duration = Duration::from_millis(500);
/// Two leases, in which a node could still take another for dead.
const AFTERMATH: Duration = secs(5);
const CODES: usize = 10;

/// The figures, each with its label, unit and target.
type Rows = Vec<(&'static str, f64, &'static str, Target)>;

pub struct Outage {
    rows: Rows,
    toll: Toll,
}

fn slowest_feed(players: &mut Players, span: Duration) -> f64 {
    percentile(players.of(Kind::Drones).map(|player| player.spell.updates.into()).collect(), 0.0)
        / span.as_secs_f64()
}

fn placement(nodes: &[Server]) -> Result<Vec<BTreeSet<String>>> {
    nodes.iter().map(codes).collect()
}

fn while_away(players: &mut Players, nodes: &[Server], valkey: &mut Valkey) -> Result<Rows> {
    players.begin();
    players.play_for(AFTERMATH)?;
    let usual = slowest_feed(players, AFTERMATH);
    let began = players.begin();
    valkey.kill();
    players.play_for(IN_FLIGHT)?;
    let answers = players.during(|| visitors::visit(nodes, "away", CODES))?;
    players.play_for(AWAY.saturating_sub(players.fleet.now() - began))?;

    let (now, slowest) = (players.fleet.now(), slowest_feed(players, AWAY));
    let [drones, fruit] =
        [Kind::Drones, Kind::Fruit].map(|kind| worst(players.of(kind).map(|player| player.longest_gap(now))));
    let joins = |kinds: &[Answer]| answers.iter().filter(|answer| kinds.contains(answer)).count() as f64;
    let (waiting, told) = (joins(&[Answer::Waiting]), joins(&[Answer::TryAgain]));
    let mut sum = |count: &dyn Fn(&Player) -> usize| players.sum(count) as f64;
    let unsaved = sum(&|player| player.spell.moves.iter().filter(|(at, _)| *at > began + IN_FLIGHT).count());
    let real_time_drops =
        sum(&|player| if player.kind == Kind::Gomoku { 0 } else { player.spell.reconnects });
    Ok(vec![
        ("baseline: snapshots of the slowest drone", usual, "/s", Target::None),
        ("snapshots of the slowest drone", slowest, "/s", Target::None),
        ("  against the baseline", slowest / usual, "×", Target::AtLeast(0.95)),
        ("longest gap in drones updates", drones, "ms", Target::None),
        ("longest gap in fruit updates", fruit, "ms", Target::None),
        ("real-time connections lost", real_time_drops, "", Target::AtMost(0.0)),
        ("new joins told to try again", told, "", Target::None),
        ("new joins that wait", waiting, "", Target::None),
        ("new joins with another outcome", answers.len() as f64 - told - waiting, "", Target::AtMost(0.0)),
        ("moves told to try again", sum(&|player| player.spell.told_to_retry), "", Target::None),
        ("moves that wait", sum(&|player| player.awaits_answer().into()), "", Target::None),
        ("moves confirmed without Valkey", unsaved, "", Target::AtMost(0.0)),
    ])
}

impl Outage {
    pub fn stage(players: &mut Players, nodes: &[Server], valkey: &mut Valkey) -> Result<Self> {
        let (before, mut toll) = (players.during(|| placement(nodes))?, Toll::default());
        toll.begin(players);
        let mut rows = while_away(players, nodes, valkey)?;

        let back = players.begin();
        players.during(|| valkey.restart())?;
        players.play_until(|player| player.kind != Kind::Gomoku || !player.spell.moves.is_empty())?;
        let first_move =
            |player: &Player| player.spell.moves.first().map(|(at, _)| (*at - back).as_secs_f64());
        let slowest =
            worst(players.of(Kind::Gomoku).map(|player| first_move(player).unwrap_or(f64::INFINITY)));
        players.play_for(AFTERMATH)?;
        let after = players.during(|| placement(nodes))?;
        let moved = before.iter().zip(&after).flat_map(|(before, after)| before.difference(after));
        let moved = moved.filter(|code| players.rooms.contains_key(*code)).count();
        let met = visitors::meetings(&players.during(|| visitors::visit(nodes, "back", CODES))?).len();
        let failing = players.during(|| {
            nodes.iter().map(|node| node.scrape()?.get("tickwire_store_failing")).sum::<Result<f64>>()
        })?;
        toll.end(players, nodes)?;
        rows.extend([
            ("its restart to a move by every gomoku player", slowest, "s", Target::None),
            (
                "gomoku players who did not move again",
                players.of(Kind::Gomoku).filter(|player| first_move(player).is_none()).count() as f64,
                "",
                Target::AtMost(0.0),
            ),
            ("new joins afterwards", met as f64, "", Target::AtLeast((CODES * GROUP) as f64)),
            ("nodes that still report a failing store", failing, "", Target::AtMost(0.0)),
            ("rooms that changed hands", moved as f64, "", Target::AtMost(0.0)),
        ]);
        Ok(Self { rows, toll })
    }

    pub fn print(self) {
        self.rows.into_iter().for_each(|(label, figure, unit, target)| row(label, figure, unit, target));
        self.toll.print_seats();
        none_of("confirmed moves lost", self.toll.lost_moves);
    }
}
