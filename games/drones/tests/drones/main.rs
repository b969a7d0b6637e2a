//! The drone shooter, played through frames as a room plays it.

mod combat;
mod determinism;
mod flight;
mod options;
mod prediction;
mod scene;
mod upgrade;
