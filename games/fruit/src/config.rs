//! The game's options, and the values that follow from them.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

pub(crate) const TIERS: u8 = 11;
pub(crate) const MAX_SEATS: u16 = 4;

/// A room's options. Sizes are in pixels, and the rest in metres and seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Config {
    /// The number of players.
    pub seats: u16,
    /// A board's width.
    pub width: f32,
    /// A board's height.
    pub height: f32,
    /// Pixels in a metre.
    pub pixels_per_metre: f32,
    /// The drop line's distance from the top.
    pub drop_line: f32,
    /// The radius of each tier.
    pub radii: [f32; TIERS as usize],
    /// The acceleration of a falling fruit.
    pub gravity: f32,
    /// A fruit's density.
    pub density: f32,
    /// The friction of fruit and walls.
    pub friction: f32,
    /// How much fruit and walls bounce.
    pub restitution: f32,
    /// How fast a spin dies away. Without it a lone fruit would roll for ever.
    pub spin_damping: f32,
    /// The least time between two drops.
    pub drop_seconds: f32,
    /// How long a settled fruit may stay above the drop line.
    pub overflow_seconds: f32,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            seats: 2,
            width: 704.0,
            height: 1408.0,
            pixels_per_metre: 35.0,
            drop_line: 150.0,
            radii: [26.0, 39.0, 54.0, 59.5, 76.0, 91.5, 100.0, 115.0, 130.0, 140.0, 150.0],
            gravity: 10.0,
            density: 0.1,
            friction: 0.2,
            restitution: 0.3,
            spin_damping: 0.5,
            drop_seconds: 0.1,
            overflow_seconds: 2.0,
        }
    }
}

impl Config {
    pub(crate) fn check(&self) -> Result<(), String> {
        let bounds: [(&str, f32, RangeInclusive<f32>); 12] = [
            ("seats", self.seats.into(), 1.0..=MAX_SEATS.into()),
            ("width", self.width, 100.0..=2000.0),
            ("height", self.height, 200.0..=4000.0),
            ("pixels_per_metre", self.pixels_per_metre, 20.0..=100.0),
            ("drop_line", self.drop_line, 0.0..=self.height / 2.0),
            ("gravity", self.gravity, 1.0..=30.0),
            ("density", self.density, 0.01..=100.0),
            ("friction", self.friction, 0.0..=2.0),
            ("restitution", self.restitution, 0.0..=0.9),
            ("spin_damping", self.spin_damping, 0.0..=100.0),
            ("drop_seconds", self.drop_seconds, 0.05..=60.0),
            ("overflow_seconds", self.overflow_seconds, 0.5..=60.0),
        ];
        let radii = self.radii.map(|radius| ("radii", radius, 15.0..=self.width.min(self.height) / 2.0));
        tickwire_sim::check_options(bounds.into_iter().chain(radii))
    }

    pub(crate) fn metres(&self, pixels: f32) -> f32 {
        pixels / self.pixels_per_metre
    }

    /// In metres, for a tier from 1 to 11.
    pub(crate) fn radius(&self, tier: u8) -> f32 {
        self.metres(self.radii[usize::from(tier - 1)])
    }

    /// The height of the drop line above the floor, in metres.
    pub(crate) fn line(&self) -> f32 {
        self.metres(self.height - self.drop_line)
    }

    /// The height of the lid that nothing passes, in metres.
    pub(crate) fn lid(&self) -> f32 {
        2.0 * self.metres(self.height)
    }
}
