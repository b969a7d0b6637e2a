//! Loads that do nothing but open rooms.

use anyhow::Result;
use serde_json::{Value, json};
use tickwire_client_core::Join;

use super::Stage;
use crate::fleet::Next;
use crate::isolation::figure::Figure;
use crate::isolation::strangers::{Arrivals, Strangers, Tally};
use crate::isolation::visitor::Visitor;
use crate::table::Target;

const DRONES_ROOMS: usize = 250;
const PADDED_ROOMS: usize = 135;
const PADDING: usize = 16_000;
/// Their log lines are several times what a pipe holds.
const LEAST_CHURNED_ROOMS: f64 = 1000.0;
/// Keeps clients from piling up in front of a frozen server.
const MAX_JOINING: usize = 32;

fn open(stage: &Stage, arrivals: Arrivals, game: &str, options: &Value, once_in: Next) -> Result<Tally> {
    let options = options.to_string();
    let mut clients = Strangers::new(&stage.server.target, arrivals, |number, now| {
        let mut join = Join::new(game, "stranger").in_room(&format!("stranger-{number}"));
        join.options.clone_from(&options);
        Visitor::dial(join, now, once_in)
    })?;
    clients.run_until(stage.span, Strangers::have_arrived)?;
    Ok(clients.tally)
}

fn abandon(stage: &Stage, rooms: usize, game: &str, options: &Value) -> Result<Vec<Figure>> {
    let arrivals = Arrivals { max_joining: MAX_JOINING, ..Arrivals::burst(stage.settings.scaled(rooms)) };
    Ok(open(stage, arrivals, game, options, Next::Vanish)?.figures())
}

pub fn huge_rooms(stage: &Stage) -> Result<Vec<Figure>> {
    abandon(stage, DRONES_ROOMS, "drones", &json!({"seats": 1024, "area_per_drone": 10_000}))
}

pub fn big_rooms(stage: &Stage) -> Result<Vec<Figure>> {
    abandon(stage, DRONES_ROOMS, "drones", &json!({"seats": 1024, "area_per_drone": 600}))
}

pub fn padded_rooms(stage: &Stage) -> Result<Vec<Figure>> {
    abandon(stage, PADDED_ROOMS, "gomoku", &json!({"moves": " ".repeat(PADDING)}))
}

/// Opens rooms and leaves them, for the whole time. It is not scaled, since a pipe's size is not.
pub fn churn(stage: &Stage) -> Result<Vec<Figure>> {
    let arrivals = Arrivals { max_joining: MAX_JOINING, ..Arrivals::burst(usize::MAX) };
    let tally = open(stage, arrivals, "gomoku", &json!({}), Next::Leave)?;
    let mut figures =
        vec![Figure::count("rooms opened and left", tally.joins, Target::AtLeast(LEAST_CHURNED_ROOMS))];
    figures.extend(tally.figures());
    Ok(figures)
}
