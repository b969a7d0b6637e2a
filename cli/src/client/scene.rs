//! `--scene`: when a frame is due, and its entities as JSON.

use std::time::Duration;

use serde::Serialize;
use tickwire_client_core::Scene;
use tickwire_sim::{Entity, Timestamp};

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);

/// Paces the frames. Those that a busy client has missed are skipped, as on a screen.
pub struct FrameTimer {
    next: Timestamp,
}

impl FrameTimer {
    pub fn new() -> Self {
        Self { next: Timestamp::ZERO }
    }

    pub fn next_frame(&self) -> Timestamp {
        self.next
    }

    /// Whether to draw at `now`. It says so once for each frame.
    pub fn take_frame(&mut self, now: Timestamp) -> bool {
        if now < self.next {
            return false;
        }
        self.next = if now - self.next < FRAME { self.next + FRAME } else { now + FRAME };
        true
    }
}

#[derive(Serialize)]
pub struct DrawnEntity<'a> {
    #[serde(flatten)]
    entity: &'a Entity,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    predicted: bool,
}

pub fn drawn_entities(scene: &Scene) -> Vec<DrawnEntity<'_>> {
    let mut drawn = Vec::new();
    for entity in scene.entities.iter() {
        // A game's own field keeps its name.
        let is_name_free = entity.kind().field("predicted").is_none();
        drawn.push(DrawnEntity { entity, predicted: is_name_free && scene.is_predicted(entity.id()) });
    }
    drawn
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames_in(timer: &mut FrameTimer, millis: std::ops::Range<u64>) -> usize {
        millis.filter(|ms| timer.take_frame(Timestamp::from_micros(ms * 1000))).count()
    }

    #[test]
    fn a_second_has_sixty_frames_and_a_pause_is_not_made_up_for() {
        let mut timer = FrameTimer::new();
        assert_eq!(frames_in(&mut timer, 0..9_990), 600);
        assert_eq!(frames_in(&mut timer, 20_000..20_990), 60);
    }
}
