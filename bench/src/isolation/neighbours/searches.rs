//! Players who keep computers thinking, and one whose computer is timed.

use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use tickwire_client_core::{Client, Event, Join};
use tickwire_sim::Timestamp;

use super::Stage;
use crate::fleet::Next;
use crate::isolation::figure::Figure;
use crate::isolation::strangers::{Arrivals, Script, Strangers};
use crate::table::{Target, worst};

const SEARCHES: usize = 50;
/// So deep that only the time ends a search.
const DEEP: &str = "hard,depth=32,least_ms=0";
const ORDINARY: &str = "hard";

#[derive(Deserialize)]
struct View {
    ply: usize,
    legal: Vec<String>,
}

/// Answers each of its computer's moves at once.
#[derive(Default)]
struct Challenger {
    next_move: Option<String>,
    ply: usize,
    /// When it made the move that the computer has yet to answer, and at which ply.
    moved: Option<(Timestamp, usize)>,
    answer_times: Vec<Duration>,
    wants_rematch: bool,
}

impl Challenger {
    fn dial(game: &str, skill: &str) -> (Client, Self) {
        let mut join = Join::new(game, "challenger");
        join.computer = Some(skill.to_owned());
        (Client::new(join), Self::default())
    }

    fn see(&mut self, now: Timestamp, view: &View) {
        if let Some((at, _)) = self.moved.take_if(|(_, ply)| view.ply >= *ply + 2) {
            self.answer_times.push(now - at);
        }
        self.ply = view.ply;
        self.next_move = view.legal.get(view.legal.len() / 2).cloned();
    }
}

impl Script for Challenger {
    fn handle(&mut self, now: Timestamp, event: &Event) {
        match event {
            Event::View(Some(_), json) => {
                if let Ok(view) = serde_json::from_str(json) {
                    self.see(now, &view);
                }
            }
            Event::Refused(Some(_), _) => self.moved = None,
            Event::Ended(_) => {
                self.moved = None;
                self.wants_rematch = true;
            }
            _ => {}
        }
    }

    fn act(&mut self, now: Timestamp, client: &mut Client) -> Next {
        if self.wants_rematch {
            self.wants_rematch = client.rematch().is_err();
        } else if self.moved.is_none()
            && let Some(choice) = &self.next_move
            && let Some(seat) = client.seat()
            && client.command(now, seat, choice).is_ok()
        {
            self.moved = Some((now, self.ply));
        }
        Next::Stay
    }
}

pub fn queue(stage: &Stage) -> Result<Vec<Figure>> {
    let arrivals = Arrivals::persistent(stage.settings.scaled(SEARCHES));
    let dial = |number: usize, _| Challenger::dial(["xiangqi", "go"][number % 2], DEEP);
    let mut challengers = Strangers::new(&stage.server.target, arrivals, dial)?;
    challengers.run_for(stage.span)?;
    let answers = challengers.scripts.iter().map(|challenger| challenger.answer_times.len()).sum();
    let mut figures = challengers.tally.figures();
    figures.push(Figure::count("load: deep searches answered", answers, Target::None));
    Ok(figures)
}

pub fn time_computer(stage: &Stage) -> Result<Vec<Figure>> {
    let dial = |_, _| Challenger::dial("xiangqi", ORDINARY);
    let mut player = Strangers::new(&stage.server.target, Arrivals::persistent(1), dial)?;
    player.run_for(stage.span)?;
    let mut times: Vec<Duration> =
        player.scripts.iter().flat_map(|script| script.answer_times.clone()).collect();
    let answers = times.len();
    // An answer that has not come counts with its wait so far.
    if let Some((at, _)) = player.scripts.last().and_then(|script| script.moved) {
        times.push(player.now() - at);
    }
    player.leave()?;
    let slowest = worst(times.iter().map(Duration::as_secs_f64));
    Ok(vec![
        Figure::count("answers of another player's computer", answers, Target::AtLeast(1.0)),
        Figure::new("its slowest answer", slowest, "s", Target::AtMost(3.0)),
    ])
}
