//! Prediction by the game's own `step`, rewinding, and visibility by the game's rule.

mod fruit;
mod replays;
mod rewinding;
mod secrets;
mod yard;
