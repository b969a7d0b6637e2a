//! A top-down drone shooter: the game that Tickwire's `snapshots` sync is measured with.

mod arena;
mod bullet;
mod config;
mod drone;
mod entities;
mod upgrade;

use serde::{Deserialize, Serialize};
use tickwire_sim::rapier2d::prelude::Vector;
use tickwire_sim::{
    Audience, Bot, Code, Entities, EntityId, Fields, Focus, Frame, Game, Grid, Input, OldState, Outcome,
    Physics, Reach, Rng, Seat, Seed, Setup, State, Table, Tick, TickRate,
};

use crate::arena::Arena;
use crate::bullet::Bullet;
pub use crate::config::Config;
use crate::drone::Drone;

const TICK_RATE: TickRate = TickRate(60);
/// Rooms of up to this many seats send everything to everyone.
const SMALL_ROOM: u16 = 64;
/// A client simulates the drones that could meet its own within this time, both at top speed.
const LOOK_OUT_SECONDS: f32 = 0.2;
/// The most of those.
const MAX_NEIGHBOURS: u16 = 4;
/// Enough for a set in nearly every snapshot. With half of it, bounces are foreseen less well.
const SET_BYTES_PER_SECOND: u32 = 1000;

/// What a player holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    /// From −1 (clockwise) to 1 (anticlockwise), as a share of the turn rate.
    pub turn: f32,
    /// From −1 (slowest) through 0 (cruise) to 1 (fastest).
    pub throttle: f32,
    /// Whether to fire whenever the gun is ready.
    pub fire: bool,
}

impl Controls {
    fn steers(&self) -> bool {
        self.turn != 0.0 || self.throttle != 0.0
    }
}

impl Input for Controls {
    fn fields(&mut self, fields: &mut Fields<'_>) {
        fields.number("turn", &mut self.turn, -1.0..=1.0, 0.01);
        fields.number("throttle", &mut self.throttle, -1.0..=1.0, 0.05);
        fields.button("fire", &mut self.fire);
    }

    /// Nobody predicts another's shots.
    fn public(&self) -> Self {
        Self { fire: false, ..*self }
    }
}

/// A one-off action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Command {
    /// Switches the autopilot on or off. Steering switches it off too.
    Autopilot(bool),
}

/// Something that happened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// To a player who has just joined.
    Welcome {
        /// The player's name.
        name: String,
    },
    /// To the shooter and the target.
    Hit {
        /// The target.
        who: Seat,
        /// The shooter.
        by: Seat,
        /// The bullet's entity id.
        bullet: u32,
        /// Hit points lost: 0 if the target, still flying on the shooter's screen, was already down.
        damage: u16,
    },
    /// To everyone.
    Defeat {
        /// The drone that went down.
        who: Seat,
        /// The shooter.
        by: Seat,
    },
}

/// The drone shooter.
#[derive(Clone, Serialize, Deserialize, State)]
pub struct Drones {
    #[level]
    config: Config,
    #[level]
    arena: Arena,
    physics: Physics,
    #[server]
    rng: Rng,
    /// The bullets' positions follow from it.
    #[predict]
    tick: Tick,
    drones: Table<Drone>,
    bullets: Table<Bullet>,
    /// Rebuilt on every tick.
    #[server]
    #[serde(skip)]
    targets: Grid,
}

impl Drones {
    fn change_seats(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        for (seat, player) in frame.seat_changes() {
            let id = entities::drone_id(seat);
            if self.drones.despawn(&mut self.physics, id).is_some() {
                self.bullets.retain(&mut self.physics, |bullet, _| bullet.owner() != Some(seat));
            }
            if let Some(player) = player {
                self.drones.insert(id, seat, Drone::new(player.name().clone(), &self.config));
                out.emit(Audience::Seat(seat), &Event::Welcome { name: player.name().to_string() });
            }
        }
    }

    fn obey_commands(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        for issued in frame.commands() {
            let Command::Autopilot(on) = issued.command;
            match issued.seat.and_then(|seat| self.drones.get_mut(entities::drone_id(seat))) {
                Some(drone) => drone.autopilot = on,
                None => out.refuse(issued, Code::BAD_COMMAND.because("only a player has an autopilot")),
            }
        }
    }

    fn respawn(&mut self) {
        let due = self.drones.iter().filter(|drone| !drone.has_body() && self.tick >= drone.launch_at);
        let due: Vec<_> = due.map(|drone| drone.id()).collect();
        for id in due {
            let flying = self.drones.iter().filter(|other| other.has_body());
            let others = flying.map(|other| drone::position(other, &self.physics));
            let place = self.arena.free_place(&mut self.rng, 3.0 * self.config.radius, others);
            if let Some(drone) = self.drones.get_mut(id) {
                drone::launch(drone, place, &self.config, &mut self.physics, &mut self.rng);
            }
        }
    }

    /// Steers the drones and steps their bodies. Returns the seats that fire.
    fn fly_drones(&mut self, frame: &Frame<'_, Self>) -> Vec<Seat> {
        let mut triggers = Vec::new();
        let mut velocities = Vec::with_capacity(self.drones.len());
        for drone in self.drones.iter_mut() {
            let seat = entities::seat_of_drone(drone.id());
            let controls = frame.input(seat);
            drone.take_controls(&controls, &self.config);
            if !drone.has_body() {
                continue;
            }
            let body = &self.physics.bodies[drone.body()];
            let is_connected = frame.player(seat).is_some_and(|player| player.is_connected());
            if is_connected && !drone.autopilot {
                drone.turn(controls.turn * self.config.turn_per_tick());
            } else if let Some(turn) = drone.avoid_walls(body.translation(), &self.config, &self.arena) {
                drone.turn(turn);
            } else if !frame.is_predicting() {
                drone.turn(drone::wander(&mut self.rng));
            }
            let velocity = drone.velocity();
            // Rapier does extra work for each body that was touched since its last step.
            if body.linvel() != velocity {
                self.physics.bodies[drone.body()].set_linvel(velocity, true);
            }
            velocities.push(velocity);
            if controls.fire && self.tick >= drone.next_shot {
                triggers.push(seat);
            }
        }
        self.physics.step();
        for (drone, velocity) in self.drones.iter_mut().filter(|drone| drone.has_body()).zip(velocities) {
            let body = drone.body();
            if self.physics.bodies[body].linvel().distance_squared(velocity) > 1e-6 {
                drone.bounce(&mut self.physics.bodies[body]);
            }
        }
        triggers
    }

    fn judge_bullets(&mut self, out: &mut Outcome<'_, Self>) {
        if self.bullets.is_empty() {
            return;
        }
        // A drone that is down may still be flying on a shooter's screen.
        let places =
            self.drones.iter().map(|row| (drone::position(row, &self.physics).to_array(), row.id().0));
        self.targets.rebuild(places);
        let mut hits = Vec::new();
        for bullet in self.bullets.iter() {
            if let Some(by) = bullet.owner()
                && let Some(who) = bullet.first_hit(by, self.tick, &self.config, &self.targets, &self.physics)
            {
                hits.push((bullet.id(), who, by));
            }
        }
        for (bullet, who, by) in hits {
            self.bullets.despawn(&mut self.physics, bullet);
            self.hit(bullet, who, by, out);
        }
    }

    fn hit(&mut self, bullet: EntityId, who: Seat, by: Seat, out: &mut Outcome<'_, Self>) {
        let Some(target) = self.drones.get_mut(entities::drone_id(who)) else { return };
        let damage = self.config.damage.min(target.hp);
        target.hp -= damage;
        for seat in [by, who] {
            out.emit(Audience::Seat(seat), &Event::Hit { who, by, bullet: bullet.0, damage });
        }
        if damage > 0 && target.hp == 0 {
            target.deaths += 1;
            let launch_at = self.tick + TICK_RATE.ticks_near(self.config.respawn_seconds);
            drone::land(target, &mut self.physics, launch_at);
            if let Some(shooter) = self.drones.get_mut(entities::drone_id(by)) {
                shooter.kills += 1;
            }
            out.emit(Audience::Everyone, &Event::Defeat { who, by });
        }
    }

    fn fire(&mut self, seat: Seat, view_delay: f32) {
        let Some(drone) = self.drones.get_mut(entities::drone_id(seat)).filter(|drone| drone.has_body())
        else {
            return;
        };
        let from = drone::position(drone, &self.physics);
        let mut bullet = Bullet::fire(&self.config, &self.physics, from, drone.heading, self.tick);
        bullet.rewind = view_delay.min(self.config.max_rewind_ticks());
        let id = entities::bullet_id(&self.config, seat, drone.shots);
        (drone.shots, drone.next_shot) = self.config.after_shot(drone.shots, self.tick);
        self.add_bullet(id, seat, bullet);
    }

    /// It takes the place of any bullet with its id, which only a forged set or save can hold.
    fn add_bullet(&mut self, id: EntityId, owner: Seat, bullet: Bullet) {
        self.bullets.despawn(&mut self.physics, id);
        self.bullets.insert(id, owner, bullet);
    }
}

impl Game for Drones {
    const NAME: &'static str = "drones";
    const RULES_VERSION: u32 = 2;
    const UPGRADES_FROM: u32 = 1;

    type Config = Config;
    type Input = Controls;
    type Command = Command;
    type Event = Event;

    fn setup(config: &Config) -> Result<Setup, String> {
        config.check()?;
        let setup = Setup::real_time(config.seats, entities::kinds(config)).tick_rate(TICK_RATE);
        Ok(setup
            .without_secrets()
            .with_state::<Self>(config)
            .prediction_bytes_per_second(SET_BYTES_PER_SECOND))
    }

    fn new(config: &Config, seed: Seed) -> Self {
        let reach = Reach {
            simulate: config.radius + 2.0 * LOOK_OUT_SECONDS * config.max_speed,
            // Every target is interpolated, so a shot is judged exactly as its shooter saw it.
            draw: 0.0,
            max_bodies: MAX_NEIGHBOURS,
        };
        let mut physics = Physics::predicted(Vector::ZERO, TICK_RATE.dt())
            .with_reach(reach)
            .with_max_rewind(config.max_rewind_ticks() as u16);
        // Drones only ever glance off things, and cover less than their radius in a tick.
        physics.integration_parameters.num_solver_iterations = 1;
        physics.integration_parameters.max_ccd_substeps = 0;
        Self {
            arena: Arena::build(config, &mut physics),
            physics,
            config: config.clone(),
            rng: Rng::new(seed),
            tick: Tick(0),
            drones: Table::new(),
            bullets: Table::new(),
            targets: Grid::default(),
        }
    }

    fn step(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        self.tick = frame.tick();
        self.change_seats(frame, out);
        self.obey_commands(frame, out);
        // A client knows neither where a drone will be launched, nor the past in which shots are judged.
        if !frame.is_predicting() {
            self.respawn();
        }
        let triggers = self.fly_drones(frame);
        if !frame.is_predicting() {
            self.judge_bullets(out);
        }
        self.bullets.retain(&mut self.physics, |bullet, _| frame.tick() < bullet.expires());
        for seat in triggers {
            self.fire(seat, frame.view_delay(seat));
        }
    }

    // Inline, so that a program has one copy of the code that loads a physics world.
    #[inline]
    fn upgrade(config: &Config, old: OldState<'_>) -> Option<Self> {
        upgrade::from_version_1(config, old)
    }

    fn publish(&self, entities: &mut Entities) {
        entities::publish(self, entities);
    }

    fn focus(&self, seat: Seat) -> Option<Focus> {
        if self.config.seats <= SMALL_ROOM {
            return None;
        }
        let centre = drone::position(self.drones.get(entities::drone_id(seat))?, &self.physics);
        Some(Focus { centre: centre.to_array(), radius: self.config.interest_radius })
    }

    fn bot(bot: &mut Bot<'_, Self>) {
        let turn = drone::wander(bot.rng) / bot.config.turn_per_tick();
        bot.input = Controls { turn, throttle: 0.0, fire: true };
    }
}

/// Debug builds share a crate's generic code with its users, so this compiles Rapier's part once for all tests.
#[cfg(debug_assertions)]
#[expect(dead_code, reason = "it is there to be compiled")]
static COMPILED: fn() -> tickwire_sim::GameType = tickwire_sim::GameType::of::<Drones>;
