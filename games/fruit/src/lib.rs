//! A fruit merge game: the game that Tickwire's `inputs` sync is measured with.

mod board;
mod config;
mod edition;
mod entities;
mod partial;

use serde::{Deserialize, Serialize};
use tickwire_sim::{
    Audience, Bot, Code, Entities, EntityId, Frame, Game, Outcome, Seat, Seed, Setup, SyncMode, Tick,
    TickRate,
};

use crate::board::Board;
pub use crate::config::Config;
use crate::edition::Edition;

const TICK_RATE: TickRate = TickRate(60);
const SET_BYTES_PER_SECOND: u32 = 2500;
/// Where a fruit falls that was held for too long.
const MIDDLE: f32 = 0.5;

/// A drop came sooner after the last than the config allows.
pub const TOO_SOON: Code = Code::new("too_soon");

/// A one-off action.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Command {
    /// Drops the current fruit, from 0 at the left wall to 1 at the right.
    Drop(f32),
}

/// Something that happened. Everyone is told.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// A fruit was dropped.
    Drop {
        /// Whose board.
        seat: Seat,
        /// The new fruit.
        fruit: EntityId,
    },
    /// Two fruits became one.
    Merge {
        /// Whose board.
        seat: Seat,
        /// The lower fruit, which grew.
        fruit: EntityId,
        /// The upper fruit, which is gone.
        gone: EntityId,
        /// The tier that `fruit` has now, from 2 to 11.
        tier: u8,
    },
    /// A player's board overflowed, or the player left.
    Lost {
        /// Who.
        seat: Seat,
    },
}

/// The fruit merge game.
#[derive(Clone, Serialize, Deserialize)]
pub struct FruitMerge {
    config: Config,
    /// Every board draws its fruit from this seed, so all get the same sequence.
    seed: Seed,
    /// By seat. A seat's board is made when its player joins, and stays when they leave.
    boards: Vec<Option<Board>>,
    edition: Edition,
}

impl FruitMerge {
    fn in_play(&mut self, seat: Option<Seat>) -> Option<&mut Board> {
        self.boards.get_mut(seat?.index())?.as_mut().filter(|board| !board.frozen)
    }

    /// Seats those who have come, and says whether a player who was still in has left.
    fn change_seats(&mut self, frame: &Frame<'_, Self>, events: &mut Vec<Event>) -> bool {
        let mut has_left = false;
        for (seat, player) in frame.seat_changes() {
            match (&mut self.boards[seat.index()], player) {
                (Some(board), _) => {
                    has_left |= !board.lost;
                    board.lose(events);
                }
                (empty, Some(_)) => {
                    let board = empty.insert(Board::new(&self.config, seat, self.seed));
                    if self.edition == Edition::Second {
                        board.next_drop = frame.tick();
                    }
                }
                (None, None) => {}
            }
        }
        has_left
    }

    /// Against others, nobody may outlast the rest by doing nothing.
    fn drop_overdue_fruit(&mut self, tick: Tick, events: &mut Vec<Event>) {
        if self.edition == Edition::First || self.boards.iter().flatten().count() < 2 {
            return;
        }
        for board in self.boards.iter_mut().flatten() {
            if !board.frozen && tick >= board.hold_ends(&self.config) {
                events.extend(board.drop_fruit(&self.config, tick, MIDDLE).ok());
            }
        }
    }
}

impl Game for FruitMerge {
    const NAME: &'static str = "fruit";
    const RULES_VERSION: u32 = 2;
    const REPLAYS_FROM: u32 = 1;

    type Config = Config;
    type Input = ();
    type Command = Command;
    type Event = Event;

    fn setup(config: &Config) -> Result<Setup, String> {
        config.check()?;
        let setup = Setup::real_time(config.seats, entities::kinds(config)).tick_rate(TICK_RATE);
        let setup = setup.with_state::<Self>(config).prediction_bytes_per_second(SET_BYTES_PER_SECOND);
        Ok(setup.default_sync(SyncMode::Inputs).players_to_start(config.seats))
    }

    fn new(config: &Config, seed: Seed) -> Self {
        Self {
            config: config.clone(),
            seed,
            boards: vec![None; config.seats.into()],
            edition: Edition::Second,
        }
    }

    fn step(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        let (tick, mut events) = (frame.tick(), Vec::new());
        let has_left = self.change_seats(frame, &mut events);
        let config = self.config.clone();
        for issued in frame.commands() {
            let Command::Drop(across) = issued.command;
            let board = self
                .in_play(issued.seat)
                .ok_or(Code::BAD_COMMAND.because("only a player who is still in can drop"));
            match board.and_then(|board| board.drop_fruit(&config, tick, across)) {
                Ok(event) => events.push(event),
                Err(reason) => out.refuse(issued, reason),
            }
        }
        self.drop_overdue_fruit(tick, &mut events);
        for board in self.boards.iter_mut().flatten().filter(|board| !board.frozen) {
            board.step(&config, &mut events);
        }
        events.iter().for_each(|event| out.emit(Audience::Everyone, event));

        let standing = self.boards.iter().flatten().filter(|board| !board.lost).map(|board| board.seat);
        if standing.clone().count() <= 1 && self.boards.iter().flatten().any(|board| board.lost) {
            let reason = match standing.clone().count() {
                1 => "last_standing",
                _ if has_left && self.edition == Edition::Second => "abandoned",
                _ => "overflow",
            };
            out.finish(standing, reason);
            self.boards.iter_mut().flatten().for_each(Board::freeze);
        }
    }

    fn publish(&self, entities: &mut Entities) {
        self.boards.iter().flatten().for_each(|board| entities::publish(&self.config, board, entities));
    }

    fn is_open(&self, seat: Seat) -> bool {
        self.boards[seat.index()].is_none()
    }

    fn bot(bot: &mut Bot<'_, Self>) {
        if (bot.tick.0 + bot.phase).is_multiple_of(TICK_RATE.0.into()) {
            bot.command = Some(Command::Drop(bot.rng.below(1001) as f32 / 1000.0));
        }
    }
}

/// Debug builds share a crate's generic code with its users, so this compiles Rapier's part once for all tests.
#[cfg(debug_assertions)]
#[expect(dead_code, reason = "it is there to be compiled")]
static COMPILED: fn() -> tickwire_sim::GameType = tickwire_sim::GameType::of::<FruitMerge>;
