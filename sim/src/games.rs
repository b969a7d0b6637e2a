//! Games by name.

#[cfg(not(target_family = "wasm"))]
use serde::{Serialize, de::DeserializeOwned};
use tickwire_proto::{Code, Reason};

use crate::game::Game;
use crate::rules::GameType;
#[cfg(not(target_family = "wasm"))]
use crate::shape::{GameShapes, Shape};

/// An error quotes this much of a name that a client gave.
const MAX_QUOTED_BYTES: usize = 64;

/// The games that a server or a client knows.
#[derive(Clone, Debug, Default)]
pub struct Games(Vec<GameType>);

impl Games {
    /// No games.
    pub fn new() -> Self {
        Self::default()
    }

    /// These games and `G`, which replaces any game of the same name.
    pub fn with<G: Game>(self) -> Self {
        self.with_type(GameType::of::<G>())
    }

    /// The same for a game whose type is not at hand.
    pub fn with_type(mut self, game: GameType) -> Self {
        self.0.retain(|known| known.name() != game.name());
        self.0.push(game);
        self
    }

    /// The games, in the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = GameType> {
        self.0.iter().copied()
    }

    /// The game with this name.
    pub fn get(&self, name: &str) -> Result<GameType, Reason> {
        if let Some(game) = self.iter().find(|game| game.name() == name) {
            return Ok(game);
        }
        let name = &name[..name.floor_char_boundary(MAX_QUOTED_BYTES)];
        let known: Vec<_> = self.iter().map(|game| game.name()).collect();
        let known = known.join(", ");
        Err(Code::UNKNOWN_GAME.because(format!("there is no game {name:?}; the games are {known}")))
    }
}

#[cfg(not(target_family = "wasm"))]
impl Games {
    /// Lets `tickwire types` write the type of `G`'s events, which must derive `Deserialize` too. It adds `G`
    /// if that is not among these games.
    pub fn describe_events<G: Game<Event: DeserializeOwned>>(mut self) -> Self {
        self.shapes_of::<G>().event = Some(Shape::written_by::<G::Event>);
        self
    }

    /// Lets `tickwire types` write the type of `G`'s [views](Game::view), each of which is a `V` as JSON. It adds
    /// `G` if that is not among these games.
    pub fn describe_view<G: Game, V: Serialize + DeserializeOwned>(mut self) -> Self {
        self.shapes_of::<G>().view = Some(Shape::written_by::<V>);
        self
    }

    fn shapes_of<G: Game>(&mut self) -> &mut GameShapes {
        let index = self.iter().position(|game| game.name() == G::NAME).unwrap_or(self.0.len());
        if index == self.0.len() {
            self.0.push(GameType::of::<G>());
        }
        &mut self.0[index].shapes
    }
}
