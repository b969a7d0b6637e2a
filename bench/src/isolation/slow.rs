//! A room whose every step takes three times as long as a tick.

use anyhow::Result;
use tickwire_client_core::Join;
use tickwire_sim::Game;

use super::figure::{self, Figure};
use super::games::{self, Burner, BurnerConfig};
use super::honest::{self, Targets, Window, least};
use super::strangers::{Arrivals, Strangers};
use super::visitor::Visitor;
use crate::Settings;
use crate::fleet::Next;
use crate::table::{Target, heading};

const STEP_MILLIS: u64 = 50;
const ROOM: &str = "the-slow-one";

pub fn run(settings: &Settings) -> Result<()> {
    let server = games::start_server()?;
    let mut players = honest::join(&server, &[])?;
    let calm = honest::measure_calm(&mut players, &server, settings)?;

    let mut join = Join::new(Burner::NAME, "stranger").in_room(ROOM);
    join.options = serde_json::to_string(&BurnerConfig { step_micros: STEP_MILLIS * 1000 })?;
    let window = Window::open(&mut players, &server);
    let load = players.during(|| {
        let dial = |_, now| Visitor::dial(join.clone(), now, Next::Stay);
        let mut slow = Strangers::new(&server.target, Arrivals::persistent(1), dial)?;
        slow.run_for(settings.span())?;
        let rate = least(slow.scripts.iter().filter_map(|player| player.snapshots_per_second(slow.now())));
        let mut figures = slow.tally.figures();
        figures.push(Figure::new("load: the slow room's snapshots", rate, "/s", Target::None));
        Ok(figures)
    })?;
    let loaded = window.close(&mut players, &server);
    let is_named = server.log()?.lines().any(|line| line.contains("WARN") && line.contains(ROOM));

    heading(&format!("slow: beside a room whose step takes {STEP_MILLIS} ms, {:?}", settings.span()));
    figure::print_calm(calm.figures(Targets::NONE));
    let targets =
        Targets { ticks: Target::AtLeast(57.0), longest_gap: Target::AtMost(150.0), ..Targets::NONE };
    figure::print(loaded.figures(targets));
    Figure::fact("a warning names the slow room", is_named).print();
    figure::print(load);
    Ok(())
}
