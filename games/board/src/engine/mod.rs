//! The course of a turn-based match: waiting for players, turns, forfeits and the result.

mod commands;
mod computer;
mod view;

use serde::{Deserialize, Serialize};
use tickwire_sim::{Decision, Frame, Game, MatchResult, Outcome, Rng, Seat, Seed, Setup, Tick};

use crate::clocks::Clocks;
use crate::history::History;
use crate::offers::Offers;
use crate::seating::{Seating, side_by_entry};
use crate::{Config, Position, Side};

/// Raise it whenever the same frames would give another state. Part of every game's rules version.
const ENGINE_VERSION: u32 = 1;
/// With less, a guest would lose on sitting down.
const MIN_CLOCK_SECONDS: f32 = 2.0;

/// A match under the rules `P`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Engine<P: Position> {
    history: History<P>,
    seating: Seating,
    clocks: Option<Clocks>,
    offers: Offers,
    rng: Rng,
    /// Set for good by the first move or forfeit. Until then players may come and go.
    begun: bool,
    result: Option<MatchResult>,
}

impl<P: Position> Engine<P> {
    /// The position, with any secrets that it holds.
    pub fn position(&self) -> &P {
        self.history.position()
    }

    /// The moves so far, each with the side that made it.
    pub fn moves(&self) -> &[(Side, P::Move)] {
        self.history.moves()
    }

    /// The side that a seat plays.
    pub fn side(&self, seat: Seat) -> Option<Side> {
        self.seating.side::<P>(seat)
    }

    /// The seat to move; `None` while the game waits for players, and after its end.
    pub fn turn(&self) -> Option<Seat> {
        let running = self.result.is_none() && self.seating.vacancies() == 0;
        self.seating.seat::<P>(self.position().turn()).filter(|_| running)
    }

    fn change_seats(&mut self, frame: &Frame<'_, Self>) {
        if self.begun {
            let leavers = frame.seat_changes().map(|(seat, _)| seat);
            let leavers: Vec<_> = leavers.filter(|&seat| self.seating.is_playing(seat)).collect();
            if !leavers.is_empty() {
                self.forfeit(&leavers, "abandoned");
            }
            return;
        }
        for (seat, player) in frame.seat_changes() {
            self.seating.change(seat, player.is_some());
        }
        self.offers = Offers::default();
        self.clocks.iter_mut().for_each(Clocks::reset);
        if self.seating.vacancies() == 0 {
            self.judge();
        }
    }

    fn forfeit(&mut self, seats: &[Seat], reason: &str) {
        self.begun = true;
        self.offers.cancel();
        seats.iter().for_each(|&seat| self.seating.put_out(seat));
        if self.seating.playing().count() < 2 {
            return self.finish(self.seating.playing().collect(), reason);
        }
        for side in seats.iter().filter_map(|&seat| self.seating.side::<P>(seat)) {
            self.history.retire(side);
        }
        self.judge();
    }

    /// Ends the match if the rules say so.
    fn judge(&mut self) {
        if let Some(ending) = self.position().ending() {
            let winners = ending.winners.iter().filter_map(|&side| self.seating.seat::<P>(side));
            self.finish(winners.collect(), ending.reason);
        } else if self.moves().len() >= P::MAX_PLIES {
            self.finish(Vec::new(), "move_limit");
        }
    }

    fn finish(&mut self, winners: Vec<Seat>, reason: &str) {
        self.offers.cancel();
        self.result = Some(MatchResult { winners, reason: reason.to_owned() });
    }

    fn run_clock(&mut self, now: Tick) {
        let turn = self.turn();
        self.clocks.iter_mut().for_each(|clocks| clocks.run(turn, now));
    }
}

impl<P: Position> Game for Engine<P> {
    const NAME: &'static str = P::NAME;
    const RULES_VERSION: u32 = ((ENGINE_VERSION - 1) << 16) + P::RULES_VERSION as u32;
    const REPLAYS_FROM: u32 = ((ENGINE_VERSION - 1) << 16) + P::REPLAYS_FROM as u32;

    type Config = Config<P::Options>;
    type Input = ();
    type Command = String;
    type Event = ();

    fn default_config() -> Self::Config {
        Config { increment_seconds: P::INCREMENT_SECONDS, ..Config::default() }
    }

    fn setup(config: &Self::Config) -> Result<Setup, String> {
        config.check()?;
        let seats = P::sides(&config.game)?;
        if let Some(Side(side)) = config.first_side.filter(|side| side.0 >= seats) {
            return Err(format!("option \"first_side\" is {side}; use 0 to {}", seats - 1));
        }
        let mut history = History::new(P::start(&config.game, &mut Rng::new(Seed::default())));
        history.open_with(&config.moves).map_err(|what| format!("option \"moves\": {what}"))?;
        let sides = (0..seats).map(|earlier| side_by_entry::<P>(seats, config.first_side, earlier).0.into());
        let mut setup = Setup::turn_based(seats.into()).with_computer().sides_by_entry("first_side", sides);
        if history.position().ending().is_some() || history.moves().len() >= P::MAX_PLIES {
            setup = setup.unfair(
                "the game is already over in the position that the options set up; start from an earlier one",
            );
        }
        if config.clock_seconds > 0.0 && config.clock_seconds < MIN_CLOCK_SECONDS {
            setup = setup.unfair(format!(
                "option \"clock_seconds\" is {}, too short to play in; use {MIN_CLOCK_SECONDS} or more, or 0 for no clocks",
                config.clock_seconds
            ));
        }
        Ok(setup)
    }

    fn new(config: &Self::Config, seed: Seed) -> Self {
        let seats = P::sides(&config.game).expect("`setup` has accepted the config");
        let mut rng = Rng::new(seed);
        let mut history = History::new(P::start(&config.game, &mut rng));
        // Where the first position is a matter of chance, the moves are played for as long as they fit it.
        history.open_with(&config.moves).ok();
        Self {
            history,
            seating: Seating::new(seats, config.first_side),
            clocks: Clocks::new(config, seats),
            offers: Offers::default(),
            rng,
            begun: false,
            result: None,
        }
    }

    fn step(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        let now = frame.tick();
        // The flag comes first, so that a move at the deadline is too late.
        let flagged =
            self.clocks.as_ref().and_then(Clocks::deadline).filter(|&(_, deadline)| deadline <= now);
        if let Some((seat, _)) = flagged {
            self.forfeit(&[seat], "timeout");
        }
        let seats_changed = frame.seat_changes().next().is_some();
        if seats_changed && self.result.is_none() {
            self.change_seats(frame);
        }
        // A reconnect is a step without commands, and must bring fresh clocks. A refusal must not, or
        // anyone could have views sent to everyone.
        if flagged.is_some() || seats_changed || frame.commands().is_empty() {
            self.run_clock(now);
        }
        for issued in frame.commands() {
            match self.obey(issued.seat, &issued.command) {
                Ok(()) => self.run_clock(now),
                Err(reason) => out.refuse(issued, reason),
            }
        }
        if let Some(result) = &self.result {
            out.finish(result.winners.iter().copied(), &result.reason);
        }
    }

    fn is_open(&self, _seat: Seat) -> bool {
        !self.begun
    }

    fn view(&self, viewer: Option<Seat>) -> serde_json::Value {
        self.view_for(viewer)
    }

    fn decision(&self, seat: Seat) -> Option<Decision<String>> {
        self.decision_for(seat)
    }

    fn next_deadline(&self) -> Option<Tick> {
        self.clocks.as_ref()?.deadline().map(|(_, deadline)| deadline)
    }
}
