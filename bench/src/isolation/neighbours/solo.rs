//! Loads whose clients hold both seats of a board game, and repeat something costly.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;
use tickwire_board::{Position, go};
use tickwire_client_core::{Client, ClientError, Event, Join};
use tickwire_sim::{Rng, Seat, Timestamp};

use super::Stage;
use super::pace::Pace;
use crate::fleet::Next;
use crate::isolation::figure::Figure;
use crate::isolation::strangers::{Arrivals, Script, Strangers};

/// Just short of the move limit of Go.
const LATE_PLY: usize = 1980;
const REFUSED_CLIENTS: usize = 4;

/// A game of Go after many random moves.
struct LatePosition {
    options: String,
    legal_stone: String,
    taken_point: String,
}

impl LatePosition {
    fn new() -> Result<Self> {
        let mut rng = Rng::new(1.into());
        let mut board = go::Board::start(&go::Options::default(), &mut rng);
        let mut moves = Vec::new();
        while moves.len() <= LATE_PLY {
            let mut stones = Vec::new();
            board.moves(&mut stones);
            stones.retain(|choice| matches!(choice, go::Move::Stone(_)));
            let choice = if stones.is_empty() {
                go::Move::Pass
            } else {
                stones[rng.below(stones.len() as u64) as usize]
            };
            board.play(choice);
            moves.push(choice.to_string());
        }
        let legal_stone = moves.pop().context("the game has no moves")?;
        let taken_point = moves.last().context("the game has one move")?.clone();
        Ok(Self { options: json!({"moves": moves.join(" ")}).to_string(), legal_stone, taken_point })
    }
}

#[derive(Clone)]
enum Habit {
    /// Plays on this point, which has a stone.
    Refusals(String),
    Rematches,
    /// Plays this stone, asks for an undo, and grants it from the other seat. If one of the three is refused,
    /// the later rounds find their way back, at most two plies earlier.
    Undos(String),
}

#[derive(Deserialize)]
struct View {
    turn: Option<Seat>,
}

struct Solo {
    habit: Habit,
    pace: Pace,
    /// The seat to move at the start of the match.
    mover: Option<Seat>,
    is_over: bool,
    /// The request whose answer it waits for.
    open: Option<u64>,
    commands_sent: usize,
}

impl Solo {
    fn send_next(&mut self, now: Timestamp, client: &mut Client) -> Result<u64, ClientError> {
        let &[first, second] = client.seats() else { return client.add_seat("other hand", None) };
        if self.is_over {
            return client.rematch();
        }
        let mover = self.mover.ok_or(ClientError::NotStarted)?;
        let other = if mover == first { second } else { first };
        let (seat, command) = match &self.habit {
            Habit::Refusals(point) => (mover, point.as_str()),
            Habit::Rematches => (mover, "resign"),
            Habit::Undos(stone) => {
                [(mover, stone.as_str()), (mover, "undo"), (other, "accept")][self.commands_sent % 3]
            }
        };
        let number = client.command(now, seat, &command)?;
        self.commands_sent += 1;
        Ok(number)
    }

    /// Late views are slow to arrive, so a client that waited for each answer would be no load at all.
    fn can_send_ahead(&self) -> bool {
        self.mover.is_some() && !matches!(self.habit, Habit::Rematches)
    }
}

impl Script for Solo {
    fn handle(&mut self, _now: Timestamp, event: &Event) {
        match event {
            Event::Started => self.is_over = false,
            Event::Ended(_) => {
                self.is_over = true;
                self.mover = None;
            }
            // Late views are long, and reading them all would cost the generator what it costs the server.
            Event::View(_, json) if self.mover.is_none() => {
                self.mover = serde_json::from_str::<View>(json).ok().and_then(|view| view.turn);
            }
            Event::Accepted(number) | Event::Refused(Some(number), _) if self.open == Some(*number) => {
                self.open = None;
            }
            _ => {}
        }
    }

    fn act(&mut self, now: Timestamp, client: &mut Client) -> Next {
        if !client.is_in_room() {
            return Next::Stay;
        }
        if self.can_send_ahead() {
            for _ in 0..self.pace.take_due(now) {
                // With too many unanswered, the client refuses more.
                let _ = self.send_next(now, client);
            }
        } else if self.open.is_none() && self.pace.take_one(now) {
            self.open = self.send_next(now, client).ok();
        }
        Next::Stay
    }
}

fn run(stage: &Stage, clients: usize, game: &str, options: &str, habit: Habit) -> Result<Vec<Figure>> {
    let mut solos = Strangers::new(&stage.server.target, Arrivals::persistent(clients), |number, now| {
        let mut join = Join::new(game, "one hand").in_room(&format!("solo-{number}"));
        join.options = options.to_owned();
        let solo = Solo {
            habit: habit.clone(),
            pace: Pace::new(now),
            mover: None,
            is_over: false,
            open: None,
            commands_sent: 0,
        };
        (Client::new(join), solo)
    })?;
    solos.run_for(stage.span)?;
    Ok(solos.tally.figures())
}

pub fn refusals(stage: &Stage) -> Result<Vec<Figure>> {
    let LatePosition { options, taken_point, .. } = LatePosition::new()?;
    run(stage, stage.settings.scaled(REFUSED_CLIENTS), "go", &options, Habit::Refusals(taken_point))
}

pub fn rematches(stage: &Stage) -> Result<Vec<Figure>> {
    run(stage, 1, "gomoku", "", Habit::Rematches)
}

pub fn undos(stage: &Stage) -> Result<Vec<Figure>> {
    let LatePosition { options, legal_stone, .. } = LatePosition::new()?;
    run(stage, 1, "go", &options, Habit::Undos(legal_stone))
}
