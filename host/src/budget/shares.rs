//! Chooses the rooms that an overloaded shard slows down.
//!
//! A match at two thirds of its speed is as spoilt as one at a tenth. So the shortage is not spread over all
//! rooms: as few as possible are slowed, and they share what the others leave. Those that cost the most for each
//! player go first, and among similar ones the newest, so that whoever was playing plays on.
//!
//! All amounts are parts of what the shard has, so 1 is a shard that never sleeps.

use std::cmp::Reverse;

use crate::keys::RoomKey;

/// Rooms are slowed until the others fit in this much.
const FULL_SPEED_LOAD: f32 = 0.75;
/// The slowed rooms may fill the shard up to here.
const TOTAL_LOAD: f32 = 0.85;
/// What the slowed rooms share even if the others leave nothing.
const MIN_SPARE: f32 = 0.05;
/// No room is slowed that takes less than this for each of its clients. A shard that is overloaded by such rooms
/// has too many players, and does better to send fewer snapshots.
const ASSURED_PER_CLIENT: f32 = 0.002;
/// Rooms are similar if their costs for each client are within this factor.
const SIMILAR: f32 = 3.0;
/// What all runaway rooms get together. Each of their steps holds up every other room.
const RUNAWAY_SHARE: f32 = 0.1;

#[derive(Clone, Copy)]
pub(super) struct RoomDemand {
    pub key: RoomKey,
    /// What it would take at full speed.
    pub demand: f32,
    pub clients: usize,
    /// Higher for a room that came to the shard later.
    pub number: u64,
}

impl RoomDemand {
    fn per_client(&self) -> f32 {
        self.demand / self.clients.max(1) as f32
    }

    fn may_be_slowed(&self) -> bool {
        self.per_client() > ASSURED_PER_CLIENT
    }

    /// Whether it could not keep its pace even with the shard to itself.
    pub fn is_runaway(&self) -> bool {
        self.demand > 1.0 && self.may_be_slowed()
    }
}

/// The rooms to slow, each with its share. `load` is what the shard would need to run all at full speed.
pub(super) fn choose(rooms: &[RoomDemand], mut load: f32) -> Vec<(RoomKey, f32)> {
    let mut runaways = Vec::new();
    let mut others = Vec::new();
    for room in in_order_of_slowing(rooms) {
        if room.is_runaway() {
            runaways.push(room.key);
        } else if load > FULL_SPEED_LOAD {
            others.push(room.key);
        } else {
            break;
        }
        load -= room.demand;
    }

    let spare = (TOTAL_LOAD - load).max(MIN_SPARE);
    let each = spare / (runaways.len() + others.len()) as f32;
    let each_runaway = each.min(RUNAWAY_SHARE / runaways.len() as f32);
    let runaways = runaways.into_iter().map(|key| (key, each_runaway));
    runaways.chain(others.into_iter().map(|key| (key, each))).collect()
}

/// The runaway rooms, and then the others that may be slowed.
fn in_order_of_slowing(rooms: &[RoomDemand]) -> Vec<RoomDemand> {
    let (mut order, mut rest): (Vec<_>, Vec<_>) =
        rooms.iter().copied().filter(RoomDemand::may_be_slowed).partition(RoomDemand::is_runaway);
    rest.sort_by(|a, b| b.per_client().total_cmp(&a.per_client()));
    while let Some(dearest) = rest.first().map(RoomDemand::per_client) {
        let count = rest.partition_point(|room| room.per_client() * SIMILAR >= dearest);
        rest[..count].sort_by_key(|room| Reverse(room.number));
        order.extend(rest.drain(..count));
    }
    order
}
