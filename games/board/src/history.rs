//! The position and the moves that led to it. Undo replays moves, so only two positions are saved.

use serde::{Deserialize, Serialize};
use tickwire_sim::{Rng, Seed};

use crate::command::normalise;
use crate::position::legal_moves;
use crate::undo_cache::UndoCache;
use crate::{Position, Side};

#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct History<P: Position> {
    position: P,
    moves: Vec<(Side, P::Move)>,
    /// The earliest position that an undo can reach, and its ply.
    floor: (P, usize),
    /// It holds no position from before the floor. An undo gives the same with it as without.
    #[serde(skip)]
    cache: UndoCache<P>,
}

impl<P: Position> History<P> {
    pub fn new(position: P) -> Self {
        Self { floor: (position.clone(), 0), position, moves: Vec::new(), cache: UndoCache::default() }
    }

    pub fn position(&self) -> &P {
        &self.position
    }

    pub fn moves(&self) -> &[(Side, P::Move)] {
        &self.moves
    }

    pub fn legal(&self) -> Vec<P::Move> {
        legal_moves(&self.position)
    }

    /// The legal move that a [normalised](normalise) word names.
    pub fn find(&self, word: &str) -> Result<P::Move, String> {
        let chosen = word.parse().map_err(|hint| format!("{word:?} is not a move: {hint}"))?;
        if self.position.is_legal(chosen) { Ok(chosen) } else { Err(self.position.objection(chosen)) }
    }

    /// Plays moves parted by spaces or commas, up to the first that cannot be played.
    pub fn open_with(&mut self, moves: &str) -> Result<(), String> {
        let mut unused = Rng::new(Seed::default());
        for word in moves.split([' ', ',', '\t', '\r', '\n']).filter(|word| !word.is_empty()) {
            let number = self.moves.len() + 1;
            if number > P::MAX_PLIES || self.position.ending().is_some() {
                return Err(format!("the game is over before move {number}"));
            }
            let word = normalise(word).ok_or_else(|| format!("move {number} is too long to be one"))?;
            let chosen = self.find(&word).map_err(|why| format!("move {number}: {why}"))?;
            if self.position.reveal(chosen, &mut unused).is_some() {
                return Err(format!("move {number}: {chosen} is a matter of chance"));
            }
            self.play(chosen, &mut unused);
        }
        Ok(())
    }

    pub fn play(&mut self, chosen: P::Move, rng: &mut Rng) {
        let revealed = self.position.reveal(chosen, rng);
        let played = revealed.unwrap_or(chosen);
        self.moves.push((self.position.turn(), played));
        self.position.play(played);
        if revealed.is_some() {
            self.raise_floor();
        }
    }

    pub fn retire(&mut self, side: Side) {
        self.position.retire(side);
        self.raise_floor();
    }

    fn raise_floor(&mut self) {
        self.floor = (self.position.clone(), self.moves.len());
        self.cache = UndoCache::default();
    }

    /// The ply at which `side` made its last move, if the game can go back there.
    pub fn undo_target(&self, side: Side) -> Result<usize, &'static str> {
        match self.moves.iter().rposition(|&(mover, _)| mover == side) {
            None => Err("you have no move to take back"),
            Some(ply) if ply < self.floor.1 => {
                Err("an undo cannot go back across a roll, flip, draw or forfeit")
            }
            Some(ply) => Ok(ply),
        }
    }

    /// Takes back `side`'s last move and all that followed it.
    pub fn undo(&mut self, side: Side) {
        let Ok(ply) = self.undo_target(side) else { return };
        self.moves.truncate(ply);
        self.position = self.cache.replay(&self.floor, &self.moves);
    }
}
