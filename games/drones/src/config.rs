//! The game's options, and the values that follow from them.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use tickwire_sim::Tick;

use crate::TICK_RATE;

/// A room's options. Lengths are in metres, times in seconds and angles in radians.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Config {
    /// The most drones in the room. The arena grows with it.
    pub seats: u16,
    /// The arena's area for each seat.
    pub area_per_drone: f32,
    /// Chooses the obstacles; 0 for none.
    pub map: u32,
    /// A drone's radius.
    pub radius: f32,
    /// The speed at throttle −1.
    pub min_speed: f32,
    /// The speed at throttle 0.
    pub cruise_speed: f32,
    /// The speed at throttle 1.
    pub max_speed: f32,
    /// How fast a drone turns at full lock.
    pub turn_rate: f32,
    /// A new drone's hit points.
    pub hp: u16,
    /// The hit points that a bullet takes.
    pub damage: u16,
    /// A bullet's speed.
    pub bullet_speed: f32,
    /// How long a bullet flies.
    pub bullet_seconds: f32,
    /// The time between shots.
    pub reload_seconds: f32,
    /// The time from a defeat to the next launch.
    pub respawn_seconds: f32,
    /// How far back a shot may be judged.
    pub max_rewind_seconds: f32,
    /// How far a player sees in a room of more than 64 seats.
    pub interest_radius: f32,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            seats: 64,
            area_per_drone: 600.0,
            map: 1,
            radius: 1.0,
            min_speed: 5.0,
            cruise_speed: 15.0,
            max_speed: 25.0,
            turn_rate: 6.0,
            hp: 100,
            damage: 20,
            bullet_speed: 40.0,
            bullet_seconds: 1.0,
            reload_seconds: 0.5,
            respawn_seconds: 3.0,
            max_rewind_seconds: 0.3,
            interest_radius: 100.0,
        }
    }
}

impl Config {
    pub(crate) fn check(&self) -> Result<(), String> {
        let bounds: [(&str, f32, RangeInclusive<f32>); 15] = [
            ("seats", self.seats.into(), 1.0..=2048.0),
            ("radius", self.radius, 0.5..=2.0),
            ("area_per_drone", self.area_per_drone, 50.0 * self.radius * self.radius..=10_000.0),
            // Slower than its radius per tick, so that a drone cannot pass through anything.
            ("max_speed", self.max_speed, 1.0..=50.0 * self.radius),
            ("cruise_speed", self.cruise_speed, 0.0..=self.max_speed),
            ("min_speed", self.min_speed, 0.0..=self.cruise_speed),
            ("turn_rate", self.turn_rate, 0.1..=20.0),
            ("hp", self.hp.into(), 1.0..=10_000.0),
            ("damage", self.damage.into(), 0.0..=10_000.0),
            ("bullet_speed", self.bullet_speed, 1.0..=2000.0),
            ("reload_seconds", self.reload_seconds, 0.05..=60.0),
            ("bullet_seconds", self.bullet_seconds, 0.05..=8.0 * self.reload_seconds),
            ("respawn_seconds", self.respawn_seconds, 0.1..=600.0),
            ("max_rewind_seconds", self.max_rewind_seconds, 0.0..=1.0),
            ("interest_radius", self.interest_radius, 10.0..=1000.0),
        ];
        tickwire_sim::check_options(bounds)
    }

    /// Half the side of the square arena.
    pub(crate) fn half_side(&self) -> f32 {
        ((f32::from(self.seats) * self.area_per_drone).sqrt() / 2.0).max(20.0).ceil()
    }

    pub(crate) fn turn_per_tick(&self) -> f32 {
        self.turn_rate * TICK_RATE.dt()
    }

    pub(crate) fn speed(&self, throttle: f32) -> f32 {
        let reach = if throttle < 0.0 {
            self.cruise_speed - self.min_speed
        } else {
            self.max_speed - self.cruise_speed
        };
        self.cruise_speed + throttle * reach
    }

    pub(crate) fn max_rewind_ticks(&self) -> f32 {
        TICK_RATE.ticks_near(self.max_rewind_seconds) as f32
    }

    /// How many bullet ids a seat takes in turn: enough that none is reused while a client shows it.
    pub(crate) fn magazine(&self) -> u16 {
        ((self.bullet_seconds + 1.0) / self.reload_seconds).ceil() as u16 + 1
    }

    /// A gun's next bullet number, and the tick at which it is ready, after a shot at `tick`.
    pub(crate) fn after_shot(&self, shots: u16, tick: Tick) -> (u16, Tick) {
        (shots.wrapping_add(1) % self.magazine(), tick + TICK_RATE.ticks_near(self.reload_seconds))
    }
}
