//! A restart with half the memory that the saved rooms took.

use std::time::Duration;

use anyhow::Result;
use tickwire_client_core::Join;
use tickwire_sim::Game;

use super::figure::{self, Figure};
use super::games::{self, Ballast};
use super::honest::{self, Targets};
use super::strangers::{Arrivals, Strangers, Tally};
use super::visitor::Visitor;
use crate::Settings;
use crate::fleet::Next;
use crate::netcode::secs;
use crate::players::{Kind, Players};
use crate::server::Server;
use crate::table::{Target, heading};

const MORE_GOMOKU_ROOMS: usize = 10;
const LARGE_PREFIX: &str = "large-";
/// Stacks, code and the allocator's reserves take address space too.
const LEAST_ADDRESS_SPACE_MEGABYTES: f64 = 1024.0;
/// The large rooms open a few at a time, so that the server is not asked for all of that work at once.
const MAX_JOINING: usize = 4;
const OPENING_TIME: Duration = secs(60);
/// Time for the last rooms to be saved, or to be resumed.
const SETTLING_TIME: Duration = secs(2);

#[derive(Clone, Copy)]
enum Limit {
    /// The server is told of it.
    Config,
    /// The server has to find it out, and an allocation beyond it fails.
    AddressSpace,
}

impl Limit {
    fn name(self) -> &'static str {
        match self {
            Self::Config => "[limits] megabytes",
            Self::AddressSpace => "ulimit -v",
        }
    }

    fn large_rooms(self) -> usize {
        match self {
            Self::Config => 100,
            Self::AddressSpace => 500,
        }
    }

    /// Sets it for the next restart, and returns it in megabytes.
    fn impose(self, server: &mut Server, resident_megabytes: f64) -> Result<f64> {
        let half = (resident_megabytes / 2.0).round();
        match self {
            Self::Config => {
                server.set_config(&format!("[limits]\nmegabytes = {half}"))?;
                Ok(half)
            }
            Self::AddressSpace => {
                let limit = half.max(LEAST_ADDRESS_SPACE_MEGABYTES);
                server.launch.address_space_kib = Some((limit * 1e6 / 1024.0) as u64);
                Ok(limit)
            }
        }
    }
}

/// Opens the large rooms, and kills the server under their clients. Returns its resident megabytes before that.
fn fill_and_kill(server: &mut Server, count: usize) -> Result<(f64, Tally)> {
    let arrivals = Arrivals { max_joining: MAX_JOINING, ..Arrivals::burst(count) };
    let mut clients = Strangers::new(&server.target, arrivals, |number, now| {
        let join = Join::new(Ballast::NAME, "stranger").in_room(&format!("{LARGE_PREFIX}{number}"));
        Visitor::dial(join, now, Next::Stay)
    })?;
    clients.run_until(OPENING_TIME, Strangers::have_arrived)?;
    clients.run_for(SETTLING_TIME)?;
    let resident = server.resident_megabytes();
    server.kill();
    Ok((resident, clients.tally))
}

fn cheap_rooms_in_play(players: &mut Players) -> usize {
    let mut rooms = players.rooms.clone();
    for player in players.all() {
        if player.spell.back_at.is_none() || player.has_lost_seat {
            rooms.remove(&player.room);
        }
    }
    rooms.len()
}

/// A server that does not answer gives figures that are not numbers.
fn large_rooms_figures(server: &Server) -> Vec<Figure> {
    let resumed = server.rooms().map_or(f64::NAN, |rooms| {
        rooms.iter().filter(|room| room.code.starts_with(LARGE_PREFIX)).count() as f64
    });
    let set_aside = server.scrape().and_then(|scrape| scrape.get("tickwire_rooms_set_aside_total"));
    vec![
        Figure::new("large rooms resumed", resumed, "", Target::None),
        Figure::new("rooms set aside", set_aside.unwrap_or(f64::NAN), "", Target::None),
    ]
}

fn squeeze(settings: &Settings, limit: Limit) -> Result<()> {
    let count = settings.scaled(limit.large_rooms());
    let mut server = games::start_server()?;
    let mut players = honest::join(&server, &vec![(Kind::Gomoku, 2); settings.scaled(MORE_GOMOKU_ROOMS)])?;
    let calm = honest::measure_calm(&mut players, &server, settings)?;
    let (resident, tally) = players.during(|| fill_and_kill(&mut server, count))?;

    let megabytes = limit.impose(&mut server, resident)?;
    players.begin();
    let has_listened = players.during(|| Ok(server.restart().is_ok()))?;
    if has_listened {
        players.play_until(|player| player.spell.back_at.is_some())?;
        players.play_for(SETTLING_TIME)?;
    }
    let large = players.during(|| Ok(large_rooms_figures(&server)))?;
    let is_up = has_listened && server.is_running()?;

    let cheap = players.rooms.len();
    heading(&format!(
        "squeeze: {cheap} cheap rooms and {count} of {} MB, restarted under {}{}",
        Ballast::MEGABYTES,
        limit.name(),
        settings.scale_note()
    ));
    figure::print_calm(calm.figures(Targets::NONE));
    figure::print(tally.figures());
    figure::print([
        Figure::new("server memory before the kill", resident, "MB", Target::None),
        Figure::new("the limit", megabytes, "MB", Target::None),
        Figure::fact("the server comes up at the first try", is_up),
        Figure::count(
            "cheap rooms in play again",
            cheap_rooms_in_play(&mut players),
            Target::AtLeast(cheap as f64),
        ),
        Figure::new("server memory at its peak", server.peak_megabytes(), "MB", Target::None),
    ]);
    figure::print(large);
    if !is_up {
        eprintln!("the server is not up, and has logged:\n{}", server.log()?.trim_end());
    }
    Ok(())
}

pub fn run(settings: &Settings) -> Result<()> {
    squeeze(settings, Limit::Config)?;
    squeeze(settings, Limit::AddressSpace)
}
