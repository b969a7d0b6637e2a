//! The names by which peers refer to players, entities and runs of a match.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident($inner:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub $inner);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

id! {
    /// A player's place in a room, counted from 0.
    Seat(u16)
}
id! {
    /// A group of seats that share secrets. The game assigns it.
    Team(u16)
}
id! {
    /// An entity's name, chosen by the game. It may be reused once the entity is gone.
    /// Small ids cost fewer bits.
    EntityId(u32)
}
id! {
    /// One unbroken run of ticks. A new epoch voids a client's acks, predictions and clock.
    Epoch(u32)
}

impl Seat {
    /// The seat as an index into a per-seat list.
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// Who is told of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Audience {
    /// Every player and spectator.
    Everyone,
    /// The seats of one team.
    Team(Team),
    /// One seat.
    Seat(Seat),
}
