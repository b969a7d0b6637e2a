//! A gomoku player who moves several times a second, and remembers each move that it was shown or promised.

use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;
use tickwire_client_core::Client;
use tickwire_sim::{Rng, Timestamp};

/// The least and the most microseconds of thought before a move.
const THOUGHT: (u64, u64) = (50_000, 200_000);

#[derive(Default, Deserialize)]
struct View {
    legal: Vec<String>,
    moves: Vec<String>,
    result: Option<IgnoredAny>,
}

struct Request {
    number: u64,
    at: Timestamp,
    /// The moves before it and the move; `None` for a vote for a rematch.
    made: Option<(usize, String)>,
}

pub(super) struct Mover {
    rng: Rng,
    match_number: u32,
    view: View,
    known: Vec<String>,
    has_voted: bool,
    open: Option<Request>,
    due: Timestamp,
    /// The moves that it knew of, and that a later view lacked.
    pub lost: usize,
}

impl Mover {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Rng::new(seed.into()),
            match_number: 0,
            view: View::default(),
            known: Vec::new(),
            has_voted: false,
            open: None,
            due: Timestamp::ZERO,
            lost: 0,
        }
    }

    pub fn start(&mut self, match_number: u32) {
        if match_number < self.match_number {
            self.lost += self.known.len();
        }
        if match_number != self.match_number {
            (self.match_number, self.known, self.has_voted) = (match_number, Vec::new(), false);
        }
        self.view = View::default();
    }

    pub fn see(&mut self, now: Timestamp, json: &str) -> Result<()> {
        self.view = serde_json::from_str(json)?;
        let kept =
            self.known.iter().zip(&self.view.moves).take_while(|(known, shown)| known == shown).count();
        self.lost += self.known.len() - kept;
        self.known.clone_from(&self.view.moves);
        self.think(now);
        Ok(())
    }

    fn think(&mut self, now: Timestamp) {
        self.due = now + Duration::from_micros(THOUGHT.0 + self.rng.below(THOUGHT.1 - THOUGHT.0));
    }

    /// How long the answer took, if the request was a move.
    pub fn accepted(&mut self, now: Timestamp, number: u64) -> Option<Duration> {
        let Request { at, made, .. } = self.open.take_if(|open| open.number == number)?;
        self.has_voted |= made.is_none() && self.view.result.is_some();
        let (ply, made) = made?;
        match self.known.get(ply) {
            Some(shown) => self.lost += usize::from(*shown != made),
            None => self.known.push(made),
        }
        Some(now - at)
    }

    pub fn refused(&mut self, now: Timestamp, number: u64) {
        self.open.take_if(|open| open.number == number);
        self.think(now);
    }

    pub fn is_waiting(&self) -> bool {
        self.open.is_some()
    }

    /// When it sent the move that has no answer yet.
    pub fn unanswered_since(&self) -> Option<Timestamp> {
        self.open.as_ref().filter(|open| open.made.is_some()).map(|open| open.at)
    }

    pub fn act(&mut self, now: Timestamp, client: &mut Client) -> Result<()> {
        let View { legal, moves, result } = &self.view;
        let is_ready = self.open.is_none() && now >= self.due && moves.len() == self.known.len();
        let Some(seat) =
            client.seat().filter(|_| is_ready && client.is_in_room() && client.closed().is_none())
        else {
            return Ok(());
        };
        if !legal.is_empty() {
            let choice = legal[self.rng.below(legal.len() as u64) as usize].clone();
            let number = client.command(now, seat, &choice)?;
            self.open = Some(Request { number, at: now, made: Some((moves.len(), choice)) });
        } else if result.is_some() && !self.has_voted {
            self.open = Some(Request { number: client.rematch()?, at: now, made: None });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn show(mover: &mut Mover, moves: &[&str]) {
        let view = serde_json::json!({"legal": [], "moves": moves, "result": null});
        mover.see(Timestamp::ZERO, &view.to_string()).unwrap();
    }

    #[test]
    fn a_move_that_was_shown_or_confirmed_counts_as_lost_when_a_view_lacks_it() {
        let mut mover = Mover::new(1);
        mover.start(1);
        show(&mut mover, &["a1", "b2"]);
        mover.open = Some(Request { number: 1, at: Timestamp::ZERO, made: Some((2, "c3".to_owned())) });
        mover.accepted(Timestamp::ZERO, 1);
        mover.start(1);
        show(&mut mover, &["a1", "b2"]);
        assert_eq!(mover.lost, 1);
        show(&mut mover, &["a1", "d4", "e5"]);
        assert_eq!(mover.lost, 2);
        mover.start(2);
        show(&mut mover, &[]);
        assert_eq!(mover.lost, 2);
    }
}
