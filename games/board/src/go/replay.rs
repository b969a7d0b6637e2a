//! What a record needs of a position: it may hold moves and edits that no room would take.

use super::stones::Stones;
use super::{Board, Colour, Phase, Vertex};

/// What made a recorded move one that this game's rules forbid.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Breach {
    Repetition,
    Suicide,
}

impl Board {
    pub(crate) fn stones(&self) -> &Stones {
        &self.stones
    }

    pub(crate) fn mover(&self) -> Colour {
        self.mover
    }

    pub(crate) fn captures(&self) -> [u32; 2] {
        self.captures
    }

    /// Changes the stones or the mover between moves. Repetitions are counted from there.
    pub(crate) fn rearrange(&mut self, stones: Stones, mover: Colour) {
        self.seen = vec![stones.hash()];
        (self.stones, self.mover, self.ko, self.passes) = (stones, mover, None, 0);
    }

    /// Plays the mover's stone or pass under simple ko. No number of passes ends the game.
    pub(crate) fn follow(&mut self, stone: Option<Vertex>, suicide: bool) -> Result<Option<Breach>, String> {
        let mut breach = None;
        if let Some(vertex) = stone {
            let point = self.stones.vacant(vertex)?;
            if self.ko == Some(vertex) {
                return Err(self.stone_objection(vertex));
            }
            self.put(point);
            let lost = self.stones.capture(point).len() as u32;
            if lost > 0 && !suicide {
                return Err(format!("{vertex} is suicide"));
            }
            self.captures[(!self.mover).index()] += lost;
            let repeats = (!self.remember()).then_some(Breach::Repetition);
            breach = if lost > 0 { Some(Breach::Suicide) } else { repeats };
        } else {
            self.passes %= 2;
            self.pass();
        }
        self.mover = !self.mover;
        Ok(breach)
    }

    /// Ends the game, with the stones in the other colour's territory dead.
    pub(crate) fn score_with(&mut self, territory: &[(Vertex, Colour)]) {
        let mut living = self.stones.clone();
        for &(vertex, owner) in territory {
            if let Some(point) = living.index(vertex).ok().filter(|&point| living.at(point) == Some(!owner)) {
                living.set(point, None);
            }
        }
        self.phase = Phase::Scored(living);
    }

    /// Of a game that has been scored, black's and white's points as a room counts them.
    pub(crate) fn area_score(&self) -> Option<[f64; 2]> {
        Some(self.scores(self.living()?).map(|halves| f64::from(halves) / 2.0))
    }

    /// The same as the Japanese count: territory, prisoners, dead stones and komi.
    pub(crate) fn territory_score(&self) -> Option<[f64; 2]> {
        let (living, territory) = (self.living()?, self.territory()?);
        let [black, white] = Colour::BOTH.map(|colour| {
            let dead = self.stones.of(!colour).count() - living.of(!colour).count();
            (territory.of(colour).count() + dead) as f64 + f64::from(self.captures[colour.index()])
        });
        Some([black, white + f64::from(self.komi) / 2.0])
    }

    /// Of a game that has been scored, the territory and black's lead in points.
    pub(crate) fn count(&self) -> Option<(Stones, f64)> {
        let Phase::Scored(living) = &self.phase else { return None };
        let mut territory = self.territory()?;
        // A dead stone on a neutral point would otherwise leave no trace.
        for point in living.points().filter(|&point| living.at(point).is_none()) {
            territory.set(point, territory.at(point).or(self.stones.at(point).map(|colour| !colour)));
        }
        Some((territory, f64::from(self.lead(living)) / 2.0))
    }
}
