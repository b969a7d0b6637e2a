//! Who is looking, and so what they are sent.

use crate::ids::{Audience, Seat, Team};
use crate::kind::{Kind, Visibility};

/// A circle of interest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Focus {
    /// The middle: `x` and `y`, or in 3D `x` and `z`.
    pub centre: [f32; 2],
    /// Entities enter a client's interest within this distance, and leave it a tenth farther out.
    pub radius: f32,
}

/// What one client is entitled to. The default is a spectator: everything public, everywhere.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Viewer {
    /// The client's seats.
    pub seats: Vec<Seat>,
    /// The teams of those seats.
    pub teams: Vec<Team>,
    /// Where the client looks; everywhere if empty.
    pub foci: Vec<Focus>,
}

impl Viewer {
    /// Whether the client belongs to `audience`.
    pub fn is_in(&self, audience: Audience) -> bool {
        match audience {
            Audience::Everyone => true,
            Audience::Team(team) => self.teams.contains(&team),
            Audience::Seat(seat) => self.seats.contains(&seat),
        }
    }

    /// Whether an entity with this owner is the client's own.
    pub fn owns(&self, owner: Option<Seat>) -> bool {
        owner.is_some_and(|owner| self.seats.contains(&owner))
    }

    /// A bit for each group of an entity that the client receives.
    pub(crate) fn visible_groups(&self, kind: &Kind, owner: Option<Seat>, team: Option<Team>) -> u8 {
        let owns = self.owns(owner);
        let mut mask = 0;
        for (index, group) in kind.groups.iter().enumerate() {
            let visible = match group.visibility {
                Visibility::Everyone => true,
                Visibility::Team => owns || team.is_some_and(|team| self.teams.contains(&team)),
                Visibility::Owner => owns,
            };
            mask |= u8::from(visible) << index;
        }
        mask
    }
}
