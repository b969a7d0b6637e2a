//! Spectators who flood the honest gomoku room's chat, and whether its players still hear each other.

use std::time::Duration;

use anyhow::Result;
use tickwire_client_core::{Client, Event, Join};
use tickwire_server::Config;
use tickwire_sim::Timestamp;

use super::Stage;
use super::pace::Pace;
use crate::fleet::Next;
use crate::isolation::figure::Figure;
use crate::isolation::honest::GOMOKU_ROOM;
use crate::isolation::strangers::{Arrivals, Script, Strangers};
use crate::players::{Kind, Players};
use crate::table::Target;

const SPECTATORS: usize = 3;
/// The time that the players' last lines have to arrive.
const DELIVERY_TIME: Duration = Duration::from_millis(500);

struct Flooder {
    line: String,
    pace: Pace,
}

impl Script for Flooder {
    fn handle(&mut self, _now: Timestamp, _event: &Event) {}

    fn act(&mut self, now: Timestamp, client: &mut Client) -> Next {
        if client.is_in_room() {
            for _ in 0..self.pace.take_due(now) {
                // With too many unanswered, the client refuses more.
                let _ = client.chat(&self.line);
            }
        }
        Next::Stay
    }
}

pub fn flood(stage: &Stage) -> Result<Vec<Figure>> {
    // The limit counts characters, so the longest line has four bytes in each.
    let line = "🀄".repeat(Config::default().limits.chat_length.get() as usize);
    let mut spectators =
        Strangers::new(&stage.server.target, Arrivals::persistent(SPECTATORS), |number, now| {
            let mut join = Join::new("gomoku", &format!("spectator-{number}")).in_room(GOMOKU_ROOM);
            join.spectate = true;
            (Client::new(join), Flooder { line: line.clone(), pace: Pace::new(now) })
        })?;
    spectators.run_for(stage.span)?;
    Ok(spectators.tally.figures())
}

/// Has the gomoku players begin to chat.
pub fn begin(players: &mut Players) {
    for player in players.fleet.states().filter(|player| player.kind == Kind::Gomoku) {
        player.chatter = Default::default();
        player.chatter.is_on = true;
    }
}

pub fn end(players: &mut Players) -> Result<Vec<Figure>> {
    for player in players.fleet.states() {
        player.chatter.is_on = false;
    }
    players.play_for(DELIVERY_TIME)?;
    let said = players.sum(|player| player.chatter.said.len());
    let heard = players.sum(|player| player.chatter.heard);
    Ok(vec![
        Figure::count("players' chat lines", said, Target::None),
        Figure::new(
            "share that the other player heard",
            100.0 * heard as f64 / said as f64,
            "%",
            Target::AtLeast(100.0),
        ),
    ])
}
