//! What a match publishes for the clients that follow it by snapshots.

use std::time::Duration;

use tickwire_proto::snapshot::Table;
use tickwire_proto::{Entities, Schema, Timestamp};
use tickwire_sim::World;

use crate::room::fault::RoomFault;

const RANGE_CHECK: Duration = Duration::from_millis(200);

pub(in crate::room) struct SnapshotSync {
    /// What the clients' snapshots are cut from.
    table: Table,
    /// The game's last word on its entities.
    entities: Entities,
}

impl SnapshotSync {
    pub(super) fn new(schema: &Schema) -> Self {
        Self { table: Table::new(schema), entities: Entities::new(schema) }
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    /// Asks the game for its entities.
    pub fn publish(&mut self, world: &World) -> &Entities {
        world.publish(&mut self.entities);
        &self.entities
    }

    /// Puts what was last published into the table. `has_foci` says whether any viewer has a focus.
    pub fn update_table(&mut self, world: &World, has_foci: bool) -> Result<(), RoomFault> {
        self.table.update(world.tick(), &self.entities, has_foci).map_err(RoomFault::BrokenSchema)
    }

    /// Shows the table a tick that has no snapshot, so that it knows an id that is let go and taken again.
    pub fn note_tick_between(&mut self, world: &World) {
        world.publish_ids(&mut self.entities);
        self.table.note_between(&self.entities);
    }
}

/// A room looks for a published value that its field cannot carry, and logs the first.
#[derive(Clone, Copy)]
pub(in crate::room) enum RangeCheck {
    DueAt(Timestamp),
    Reported,
}

impl RangeCheck {
    pub fn is_due(self, now: Timestamp) -> bool {
        matches!(self, Self::DueAt(due) if due <= now)
    }

    /// The value to log, if this finds the room's first.
    pub fn check(&mut self, now: Timestamp, entities: &Entities) -> Option<String> {
        if let Self::Reported = self {
            return None;
        }
        let found = entities.out_of_range().map(|value| value.to_string());
        *self = if found.is_some() { Self::Reported } else { Self::DueAt(now + RANGE_CHECK) };
        found
    }
}
