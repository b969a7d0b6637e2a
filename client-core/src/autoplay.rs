//! A client's synthetic player: the game's own bot in real time, and random legal moves in turns.

use std::sync::Arc;

use serde::Deserialize;
use tickwire_proto::input::PackedInput;
use tickwire_sim::{BotDriver, Entities, Rng, Rules, Seat, Seed, Tick, Timestamp};

/// The microseconds from one chance to move to the next.
const BEAT: u64 = 1_000_000;

/// The one field that every turn-based view has.
#[derive(Deserialize)]
struct LegalMoves {
    legal: Vec<String>,
}

pub(crate) struct Autoplay {
    pilot: BotDriver,
    /// Whether its input changes on every tick.
    pub has_mouse: bool,
    rng: Rng,
    /// Where in the second this player moves, so that a crowd does not move at once.
    phase: u64,
    legal: Vec<String>,
    due: Timestamp,
}

impl Autoplay {
    pub fn new(seed: Seed) -> Self {
        let mut rng = Rng::new(Rng::new(seed).seed());
        let phase = rng.below(BEAT);
        Self {
            pilot: BotDriver::new(seed),
            has_mouse: false,
            rng,
            phase,
            legal: Vec::new(),
            due: Timestamp::ZERO,
        }
    }

    /// What the game's bot holds on a tick of a real-time match, and perhaps its command.
    pub fn play_seat(
        &mut self,
        rules: &Rules,
        tick: Tick,
        seat: Seat,
        look: &dyn Fn() -> Entities,
    ) -> (PackedInput, Option<Arc<str>>) {
        let (mut input, command) = self.pilot.play_seat(rules, tick, seat, look);
        if self.has_mouse {
            input = rules.schema().input().nudged(input, tick.0.is_multiple_of(2));
        }
        (input, command)
    }

    fn beat_after(&self, now: Timestamp) -> Timestamp {
        let into_beat = (now.as_micros() % BEAT + BEAT - self.phase) % BEAT;
        Timestamp::from_micros(now.as_micros().saturating_add(BEAT - into_beat))
    }

    /// Takes the seat's newest view. One without `legal` offers no moves.
    pub fn see(&mut self, now: Timestamp, view: &str) {
        if self.legal.is_empty() {
            self.due = self.beat_after(now);
        }
        self.legal = serde_json::from_str(view).map_or(Vec::new(), |view: LegalMoves| view.legal);
    }

    pub fn forget_moves(&mut self) {
        self.legal.clear();
    }

    pub fn next_wake(&self) -> Option<Timestamp> {
        (!self.legal.is_empty()).then_some(self.due)
    }

    /// The move to make now. The moves stay on offer until another view comes, since a refusal brings none.
    pub fn choose(&mut self, now: Timestamp) -> Option<String> {
        if self.next_wake()? > now {
            return None;
        }
        self.due = self.beat_after(now);
        let index = self.rng.below(self.legal.len() as u64) as usize;
        Some(self.legal[index].clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moves(seed: u64, view: &str) -> Vec<(u64, String)> {
        let mut player = Autoplay::new(seed.into());
        player.see(Timestamp::ZERO, view);
        let next = || {
            let due = player.next_wake()?;
            assert_eq!(player.choose(Timestamp::from_micros(due.as_micros() - 1)), None);
            Some((due.as_micros(), player.choose(due)?))
        };
        std::iter::from_fn(next).take(40).collect()
    }

    #[test]
    fn a_legal_move_is_made_once_a_second_as_the_seed_has_it() {
        let view = r#"{"ply": 3, "legal": ["a1", "b2"]}"#;
        let made = moves(1, view);
        assert!(made.windows(2).all(|pair| pair[1].0 - pair[0].0 == BEAT));
        let count = |name: &str| made.iter().filter(|(_, made)| made == name).count();
        assert!(count("a1") > 0 && count("b2") > 0 && count("a1") + count("b2") == 40);
        assert_eq!(made, moves(1, view));
        assert_ne!(made[0].0, moves(2, view)[0].0);
    }

    #[test]
    fn a_view_without_legal_strings_brings_no_move_and_no_wake() {
        for view in [r#"{"legal": []}"#, r#"{"legal": [1]}"#, "{}", "null", "{"] {
            assert_eq!(moves(1, view), [], "{view}");
        }
    }
}
