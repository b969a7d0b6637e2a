//! Asks for the public room list, as `tickwire rooms` does, and looks for an honest room in it.

use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use tickwire_client_core::{Client, Event, Listing};
use tickwire_sim::Timestamp;

use super::Stage;
use crate::isolation::figure::Figure;
use crate::isolation::strangers::{Arrivals, Script, Strangers};
use crate::netcode::secs;
use crate::table::Target;

const PATIENCE: Duration = secs(5);

#[derive(Default)]
struct Asker {
    rooms: Option<Arc<[Listing]>>,
    is_done: bool,
}

impl Script for Asker {
    fn handle(&mut self, _now: Timestamp, event: &Event) {
        self.is_done |= matches!(event, Event::Rooms(_) | Event::Closed(_));
        if let Event::Rooms(rooms) = event {
            self.rooms = Some(rooms.clone());
        }
    }
}

fn ask(stage: &Stage, game: &str, live_room: &str, when: &str) -> Result<Vec<Figure>> {
    let dial = |_, _| (Client::listing(game, None), Asker::default());
    let mut asker = Strangers::new(&stage.server.target, Arrivals::burst(1), dial)?;
    asker.run_until(PATIENCE, |asker| asker.scripts.iter().any(|asker| asker.is_done))?;
    let rooms = asker.scripts.pop().and_then(|asker| asker.rooms);
    let count = rooms.as_ref().map_or(f64::NAN, |rooms| rooms.len() as f64);
    let has_live_room = rooms.is_some_and(|rooms| rooms.iter().any(|listing| &*listing.room == live_room));
    Ok(vec![
        Figure::new(format!("rooms listed {when}"), count, "", Target::None),
        Figure::fact(format!("the live room is listed {when}"), has_live_room),
    ])
}

pub fn at_the_end(stage: &Stage, game: &str, live_room: &str) -> Result<Vec<Figure>> {
    sleep(stage.span);
    ask(stage, game, live_room, "at the end")
}

/// In a run of the default length, silent clients still count as connected midway.
pub fn midway_and_at_the_end(stage: &Stage, game: &str, live_room: &str) -> Result<Vec<Figure>> {
    sleep(stage.span / 2);
    let mut figures = ask(stage, game, live_room, "midway")?;
    sleep(stage.span / 2);
    figures.extend(ask(stage, game, live_room, "at the end")?);
    Ok(figures)
}
