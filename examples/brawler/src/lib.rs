//! A side-on game for two teams, with crates to push, a moving platform, a grappling hook and a gun.
//!
//! It has no code for prediction: clients run its `step` on the part of the world near their player. Lengths are
//! in metres, and y is up.

mod bot;
mod gun;
mod hero;
mod level;

use serde::{Deserialize, Serialize};
use tickwire_sim::Team;
use tickwire_sim::prelude::*;

pub use crate::hero::{Controls, Hero, HeroView};
pub use crate::level::{Block, BlockView, Crate, CrateView, Platform, PlatformView};

// Built to wasm, this crate is the `rules` of its page.
tickwire_web::export_games!(Brawler);

const TICKS_PER_SECOND: u16 = 60;
const DT: f32 = 1.0 / TICKS_PER_SECOND as f32;
const GRAVITY: f32 = 20.0;
/// How far around a corner an enemy is sent: half a hero, and as far as one runs in a round trip.
const SIGHT_MARGIN: f32 = 2.0;

/// A room's options.
#[derive(Clone, Serialize, Deserialize)]
pub struct Config {
    /// The most players.
    pub seats: u16,
    /// The number of crates.
    pub crates: u16,
    /// The length of a match.
    pub seconds: u16,
    /// How far around its hero a client predicts. With 0 it predicts the hero alone.
    pub reach: f32,
}

impl Default for Config {
    fn default() -> Self {
        Self { seats: 16, crates: 200, seconds: 300, reach: 8.0 }
    }
}

/// Something that happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// To a player who has fired.
    Shot,
    /// To the shooter and the target.
    Hit {
        /// The target.
        who: Seat,
    },
    /// To everyone.
    Defeat {
        /// Who went down.
        who: Seat,
        /// The shooter.
        by: Seat,
    },
}

/// The timer and the score.
#[derive(Clone, Default, Serialize, Deserialize, Replicate)]
pub struct Round {
    /// The time that is left.
    #[field(0..=3600)]
    seconds: u16,
    /// The defeats that the even seats have dealt.
    #[field(0..=9999)]
    red: u16,
    /// Those of the odd seats.
    #[field(0..=9999)]
    blue: u16,
}

/// The whole state of a match.
#[derive(Clone, Serialize, Deserialize, State)]
pub struct Brawler {
    physics: Physics,
    heroes: Table<Hero>,
    crates: Table<Crate>,
    platforms: Table<Platform>,
    blocks: Table<Block>,
    round: Global<Round>,
    /// Chooses where heroes appear.
    #[server]
    rng: Rng,
}

fn team_of(seat: Seat) -> Team {
    Team(seat.0 % 2)
}

impl Game for Brawler {
    const NAME: &'static str = "brawler";

    type Config = Config;
    type Input = Controls;
    type Command = ();
    type Event = Event;

    fn setup(config: &Config) -> Result<Setup, String> {
        tickwire_sim::check_options([
            ("seats", config.seats.into(), 1.0..=16.0),
            ("crates", config.crates.into(), 0.0..=200.0),
            ("seconds", config.seconds.into(), 1.0..=3600.0),
            ("reach", config.reach, 0.0..=20.0),
        ])?;
        Ok(Setup::real_time(config.seats, []).with_state::<Self>(config).visible_by(Self::sees))
    }

    fn new(config: &Config, seed: Seed) -> Self {
        let max_bodies = if config.reach > 0.0 { 32 } else { 0 };
        let reach = Reach { simulate: config.reach, draw: 0.9 * config.reach, max_bodies };
        let mut physics = Physics::predicted(Vector::new(0.0, -GRAVITY), DT).with_reach(reach);
        let round = Global::new(&mut physics, Round { seconds: config.seconds, ..Round::default() });
        let mut game = Self {
            physics,
            heroes: Table::new(),
            crates: Table::new(),
            platforms: Table::new(),
            blocks: Table::new(),
            round,
            rng: Rng::new(seed),
        };
        level::build(&mut game, config, seed.level());
        game
    }

    fn step(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        for (seat, player) in frame.seat_changes() {
            self.heroes.retain(&mut self.physics, |hero, _| hero.owner() != Some(seat));
            if player.is_some() {
                let place = level::spawn_place(&mut self.rng);
                self.heroes.spawn(&mut self.physics, seat, place, Hero::new());
            }
        }

        for platform in self.platforms.iter() {
            level::drive(&mut self.physics.bodies[platform.body()], frame.tick());
        }
        for hero in self.heroes.iter_mut() {
            if let Some(seat) = hero.owner() {
                hero::control(hero, &frame.input(seat), &mut self.physics);
            }
        }
        self.physics.step();
        gun::fire_all(self, frame, out);
        self.count_down(frame, out);
    }

    fn team(&self, seat: Seat) -> Option<Team> {
        Some(team_of(seat))
    }

    fn bot(bot: &mut Bot<'_, Self>) {
        bot::play(bot);
    }
}

impl Brawler {
    /// Heroes are hidden from their enemies by walls. A spectator sees those that an enemy sees, and so can give
    /// nothing away.
    fn sees(&self, viewer: Option<Seat>, entity: EntityId) -> bool {
        let Some(target) = self.heroes.get(entity) else { return true };
        let targets_team = target.owner().map(team_of);
        let place = |hero: &Row<Hero>| self.physics.bodies[hero.body()].translation();
        let is_seen_by = |hero| self.physics.line_of_sight(place(hero), place(target), SIGHT_MARGIN);
        match viewer {
            Some(seat) => {
                Some(team_of(seat)) == targets_team || self.heroes.owned_by(seat).is_some_and(is_seen_by)
            }
            None => {
                self.heroes.iter().filter(|hero| hero.owner().map(team_of) != targets_team).any(is_seen_by)
            }
        }
    }

    fn count_down(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        if frame.tick().0.is_multiple_of(TICKS_PER_SECOND.into()) {
            self.round.seconds = self.round.seconds.saturating_sub(1);
        }
        if self.round.seconds > 0 {
            return;
        }
        let winners = match self.round.red.cmp(&self.round.blue) {
            std::cmp::Ordering::Greater => Some(Team(0)),
            std::cmp::Ordering::Less => Some(Team(1)),
            std::cmp::Ordering::Equal => None,
        };
        let seats = self.heroes.iter().filter_map(Row::owner);
        out.finish(seats.filter(|&seat| Some(team_of(seat)) == winners), "time");
    }
}
