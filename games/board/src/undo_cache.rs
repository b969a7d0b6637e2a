//! A few earlier positions, from which an undo replays the moves that stay.
//!
//! From the first position that costs as much as the whole game so far, and a player can ask for it again and
//! again. Only an undo fills the cache, so a match without one pays no memory.

use std::collections::VecDeque;

use crate::{Position, Side};

/// The plies between two cached positions.
const SPACING: usize = 32;
const CAPACITY: usize = 4;

/// Positions of the current line of play, each with its ply, oldest first.
#[derive(Clone)]
pub(crate) struct UndoCache<P> {
    positions: VecDeque<(P, usize)>,
}

impl<P> Default for UndoCache<P> {
    fn default() -> Self {
        Self { positions: VecDeque::new() }
    }
}

impl<P: Position> UndoCache<P> {
    /// The position after `moves`, which are what an undo has left. `floor` is a position on the way, with its ply.
    pub fn replay(&mut self, floor: &(P, usize), moves: &[(Side, P::Move)]) -> P {
        self.positions.retain(|&(_, ply)| ply <= moves.len());
        let (mut position, mut ply) = self.positions.back().unwrap_or(floor).clone();
        for &(_, played) in &moves[ply..] {
            position.play(played);
            ply += 1;
            let is_recent = moves.len() - ply < CAPACITY * SPACING;
            if is_recent && ply.is_multiple_of(SPACING) {
                if self.positions.len() == CAPACITY {
                    self.positions.pop_front();
                }
                self.positions.push_back((position.clone(), ply));
            }
        }
        position
    }
}
