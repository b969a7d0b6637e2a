//! The honest rooms that play beside every load, and how they fare.

use std::time::Duration;

use anyhow::Result;
use tickwire_sim::Timestamp;
use tickwire_sim_tests::Link;

use super::figure::Figure;
use crate::Settings;
use crate::netcode::secs;
use crate::players::{Kind, Player, Players};
use crate::server::Server;
use crate::table::{Target, percentile, worst};

pub const LEAST_SNAPSHOTS: f64 = 29.0;
/// The codes that [`Players`] gives the rooms.
pub const DRONES_ROOM: &str = "drones-0";
pub const GOMOKU_ROOM: &str = "gomoku-1";
const ROOMS: [(Kind, usize); 2] = [(Kind::Drones, 6), (Kind::Gomoku, 2)];
/// What a window may have before its first snapshot and after its last, without that counting as a stall.
const EDGES: Duration = Duration::from_millis(100);
const LONGEST_CALM: Duration = secs(4);

/// Fills the drones room, the gomoku room, and any `more`.
pub fn join(server: &Server, more: &[(Kind, usize)]) -> Result<Players> {
    Players::join(std::slice::from_ref(server), &[&ROOMS, more].concat(), Link::default())
}

/// For how long the baseline of a run of this length is measured.
pub fn calm_span(span: Duration) -> Duration {
    span.min(LONGEST_CALM)
}

pub fn measure_calm(players: &mut Players, server: &Server, settings: &Settings) -> Result<Experience> {
    let window = Window::open(players, server);
    players.play_for(calm_span(settings.span()))?;
    Ok(window.close(players, server))
}

/// A measurement that has begun.
pub struct Window {
    began: Timestamp,
    cpu_seconds: f64,
}

/// The rates are those of the worst client.
pub struct Experience {
    pub ticks_per_second: f64,
    pub snapshots_per_second: f64,
    /// In the rooms of test games; not a number if there are none.
    pub test_snapshots_per_second: f64,
    pub longest_gap_ms: f64,
    pub moves: usize,
    pub move_p99_ms: f64,
    pub reconnects: usize,
    pub peak_megabytes: f64,
    pub cores: f64,
}

impl Window {
    pub fn open(players: &mut Players, server: &Server) -> Self {
        Self { began: players.begin(), cpu_seconds: server.cpu_seconds() }
    }

    pub fn close(self, players: &mut Players, server: &Server) -> Experience {
        let now = players.fleet.now();
        let span = now - self.began;
        let snapshot_rate = |player: &Player| player.spell.snapshots as f64 / span.as_secs_f64();
        let mut waits = Vec::new();
        for player in players.of(Kind::Gomoku) {
            waits.extend(player.spell.moves.iter().map(|&(_, wait)| wait));
            // Left out, the move that a frozen server never answers would flatter it.
            waits.extend(player.unanswered_since().map(|sent_at| now - sent_at));
        }
        Experience {
            ticks_per_second: least(players.of(Kind::Drones).map(|player| tick_rate(player, span))),
            snapshots_per_second: least(players.of(Kind::Drones).map(snapshot_rate)),
            test_snapshots_per_second: least(
                players.all().filter(|player| matches!(player.kind, Kind::Test(_))).map(snapshot_rate),
            ),
            longest_gap_ms: worst(players.of(Kind::Drones).map(|player| player.longest_gap(now))),
            moves: players.sum(|player| player.spell.moves.len()),
            move_p99_ms: percentile(waits.iter().map(|wait| wait.as_secs_f64() * 1e3).collect(), 0.99),
            reconnects: players.sum(|player| player.spell.reconnects),
            peak_megabytes: server.peak_megabytes(),
            cores: (server.cpu_seconds() - self.cpu_seconds) / span.as_secs_f64(),
        }
    }
}

/// Not a number if there are no figures.
pub fn least(figures: impl IntoIterator<Item = f64>) -> f64 {
    figures.into_iter().fold(f64::NAN, f64::min)
}

fn tick_rate(player: &Player, window: Duration) -> f64 {
    let (Some((began, from)), Some((ended, to))) = (player.spell.first_state, player.spell.last_state) else {
        return 0.0;
    };
    let span = (ended - began).max(window.saturating_sub(EDGES));
    to.0.saturating_sub(from.0) as f64 / span.as_secs_f64()
}

/// What a case asks of an [`Experience`].
pub struct Targets {
    pub ticks: Target,
    pub snapshots: Target,
    pub longest_gap: Target,
    pub move_p99: Target,
    pub peak_memory: Target,
}

impl Targets {
    pub const NONE: Self = Self {
        ticks: Target::None,
        snapshots: Target::None,
        longest_gap: Target::None,
        move_p99: Target::None,
        peak_memory: Target::None,
    };
}

impl Experience {
    pub fn figures(&self, targets: Targets) -> Vec<Figure> {
        vec![
            Figure::new("drones' ticks", self.ticks_per_second, "/s", targets.ticks),
            Figure::new(
                "drones' snapshots, worst client",
                self.snapshots_per_second,
                "/s",
                targets.snapshots,
            ),
            Figure::new("drones' longest gap", self.longest_gap_ms, "ms", targets.longest_gap),
            Figure::count("gomoku moves", self.moves, Target::None),
            Figure::new("gomoku move to answer, p99", self.move_p99_ms, "ms", targets.move_p99),
            Figure::count("honest players' reconnects", self.reconnects, Target::None),
            Figure::new("server memory at its peak", self.peak_megabytes, "MB", targets.peak_memory),
            Figure::new("server CPU", self.cores, "cores", Target::None),
        ]
    }
}
