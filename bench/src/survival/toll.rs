//! What one kind of fault has cost the players whose rooms it hit, over all the times that it struck.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use tickwire_sim::{Tick, Timestamp};

use super::logs::Logs;
use crate::players::{Break, Kind, Player, Players};
use crate::server::Server;
use crate::table::{Target, none_of, row, worst};

/// The codes of the rooms that a server has.
pub fn codes(server: &Server) -> Result<BTreeSet<String>> {
    Ok(server.rooms()?.into_iter().map(|room| room.code).collect())
}

#[derive(Default)]
pub struct Toll {
    /// Seconds until each player was back; infinite for one who never was.
    waits: Vec<(Kind, f64)>,
    /// One for each real-time room and fault.
    breaks: Vec<Break>,
    /// Where each room was found after the failures before these, whose files must not be taken for theirs.
    earlier: BTreeMap<String, Tick>,
    pub rooms_hit: usize,
    rooms_astray: usize,
    pub lost_moves: usize,
    lost_seats: usize,
    /// The moves and seats that were lost before the latest fault.
    before: (usize, usize),
}

fn losses(players: &mut Players) -> (usize, usize) {
    (players.sum(Player::lost_moves), players.sum(|player| player.has_lost_seat.into()))
}

impl Toll {
    pub fn after(before: &Self) -> Self {
        Self {
            earlier: before.breaks.iter().map(|last| (last.room.clone(), last.found_at)).collect(),
            ..Self::default()
        }
    }

    /// Call it just before a fault. Returns the time.
    pub fn begin(&mut self, players: &mut Players) -> Timestamp {
        self.before = losses(players);
        players.begin()
    }

    /// Plays until the players of the rooms that were hit are back, and counts their wait from `since`.
    pub fn await_return(
        &mut self,
        players: &mut Players,
        hit: &BTreeSet<String>,
        since: Timestamp,
    ) -> Result<()> {
        players.play_until(|player| !hit.contains(&player.room) || player.spell.back_at.is_some())?;
        let mut breaks = BTreeMap::<_, Break>::new();
        for Player { kind, spell, .. } in players.all().filter(|player| hit.contains(&player.room)) {
            self.waits.push((*kind, spell.back_at.map_or(f64::INFINITY, |at| (at - since).as_secs_f64())));
            if let Some(own) = &spell.first_break {
                let room = breaks.entry(own.room.clone()).or_insert_with(|| own.clone());
                (room.last_seen, room.found_at) =
                    (room.last_seen.max(own.last_seen), room.found_at.min(own.found_at));
            }
        }
        self.breaks.extend(breaks.into_values());
        self.rooms_hit += hit.len();
        Ok(())
    }

    /// Call it once all is as it should be again.
    pub fn end(&mut self, players: &mut Players, servers: &[Server]) -> Result<()> {
        self.rooms_astray += players.rooms_astray(servers)?;
        let (moves, seats) = losses(players);
        self.lost_moves += moves - self.before.0;
        self.lost_seats += seats - self.before.1;
        Ok(())
    }

    /// For each break, the ticks that a client had seen beyond the first `Start`, and beyond the tick at
    /// which the match files show that the room went on. A match that had ended has no new file.
    pub fn rewinds<'a>(&'a self, logs: &'a Logs) -> impl Iterator<Item = (u64, Option<u64>, Duration)> + 'a {
        let mut previous: BTreeMap<_, _> = self.earlier.iter().map(|(room, tick)| (room, *tick)).collect();
        self.breaks.iter().map(move |Break { room, last_seen, found_at, tick_time }| {
            let earlier = previous.insert(room, *found_at);
            let resumptions = logs.resumptions(room).into_iter();
            let resumed = resumptions.filter(|tick| Some(*tick) > earlier && tick <= found_at).max();
            (last_seen.since(*found_at), resumed.map(|tick| last_seen.since(tick)), *tick_time)
        })
    }

    pub fn print_seats(&self) {
        none_of("rooms not on one server with all their players", self.rooms_astray);
        none_of("seats lost", self.lost_seats);
    }

    /// `since` names what the players' waits began with, and `limit` is the most seconds that they may take.
    pub fn print(&self, logs: &Logs, since: &str, limit: f64) {
        row("rooms hit", self.rooms_hit as f64, "", Target::None);
        self.print_seats();
        none_of("confirmed moves lost", self.lost_moves);
        let ms = |ticks: u64, each: Duration| ticks as f64 * each.as_secs_f64() * 1e3;
        let by_start = self.rewinds(logs).map(|(ticks, _, each)| ms(ticks, each));
        row("rewind at the first client's return, worst", worst(by_start), "ms", Target::AtMost(250.0));
        let by_file = self.rewinds(logs).filter_map(|(_, ticks, each)| Some(ms(ticks?, each)));
        row(
            "real-time rooms whose break began a new file",
            self.rewinds(logs).filter(|rewind| rewind.1.is_some()).count() as f64,
            "",
            Target::AtLeast(1.0),
        );
        row("rewind in the match files, worst", worst(by_file), "ms", Target::AtMost(250.0));
        let kinds = Kind::ALL.into_iter().chain([Kind::Cubes]);
        for kind in kinds.filter(|&kind| self.waits.iter().any(|wait| wait.0 == kind)) {
            let waits = self.waits.iter().filter(|wait| wait.0 == kind).map(|wait| wait.1);
            let label = format!("{since} to play, slowest {} client", kind.name());
            row(&label, worst(waits), "s", Target::AtMost(limit));
        }
    }
}

/// What play is like while nothing goes wrong.
pub struct Calm {
    /// In milliseconds, for each kind.
    longest_gaps: [f64; 3],
    moves_per_second: f64,
    slowest_move_ms: f64,
}

impl Calm {
    pub fn watch(players: &mut Players) -> Result<Self> {
        const SPAN: Duration = Duration::from_secs(3);
        players.begin();
        players.play_for(SPAN)?;
        let now = players.fleet.now();
        let longest_gaps =
            Kind::ALL.map(|kind| worst(players.of(kind).map(|player| player.longest_gap(now))));
        let movers = players.of(Kind::Gomoku).count() as f64;
        let waits: Vec<_> = players
            .all()
            .flat_map(|player| &player.spell.moves)
            .map(|(_, wait)| wait.as_secs_f64() * 1e3)
            .collect();
        let moves_per_second = waits.len() as f64 / movers / SPAN.as_secs_f64();
        Ok(Self { longest_gaps, moves_per_second, slowest_move_ms: worst(waits) })
    }

    pub fn print(&self) {
        for (kind, gap) in Kind::ALL.into_iter().zip(self.longest_gaps) {
            row(&format!("baseline: longest gap in {} updates", kind.name()), gap, "ms", Target::None);
        }
        row("baseline: moves per gomoku player", self.moves_per_second, "/s", Target::None);
        row("baseline: slowest answer to a move", self.slowest_move_ms, "ms", Target::None);
    }
}

/// The rows about the players' whole run.
pub fn print_totals(players: &mut Players) {
    row(
        "moves confirmed in all",
        players.sum(|player| player.confirmed_moves) as f64,
        "",
        Target::AtLeast(1.0),
    );
    none_of("  lost", players.sum(Player::lost_moves));
    none_of("legal moves refused", players.sum(|player| player.refused_moves));
    none_of("desyncs", players.sum(|player| player.desyncs));
}
