//! What a client predicts in `snapshots` sync: the fruit on its own board.
//!
//! It is written by hand because each board has a physics world of its own. A set has neither the seed nor a
//! board's generator, so a client knows only the two coming fruits that its player is shown.

use serde::{Deserialize, Serialize};
use tickwire_sim::rapier2d::prelude::{RigidBodyHandle, Vector};
use tickwire_sim::{
    EntityId, PartialWorld, Physics, ProtocolError, Seat, SetKey, SetReader, SetWriter, Tick,
};

use crate::board::{Board, seat_of_fruit};
use crate::config::TIERS;
use crate::{Config, FruitMerge};

/// No match lasts for this many, and their ids still fit.
const MAX_DROPS: u32 = 1 << 29;

#[derive(Serialize, Deserialize)]
struct SentBoard {
    drops: u32,
    coming: [u8; 2],
    next_drop: Tick,
    frozen: bool,
}

#[derive(Serialize, Deserialize)]
struct SentFruit {
    tier: u8,
    is_asleep: bool,
}

fn is_tier(tier: u8) -> bool {
    (1..=TIERS).contains(&tier)
}

impl FruitMerge {
    fn boards_of<'a>(&'a self, seats: &'a [Seat]) -> impl Iterator<Item = &'a Board> {
        self.boards.iter().flatten().filter(|board| seats.contains(&board.seat))
    }

    fn read_board(&self, seat: Seat, sent: &SentBoard, set: &SetReader<'_>) -> Result<Board, ProtocolError> {
        if sent.drops > MAX_DROPS || !sent.coming.into_iter().all(is_tier) {
            return Err(ProtocolError::new("a predicted board has impossible drops"));
        }
        let mut board = Board::new(&self.config, seat, self.seed);
        board.drops = sent.drops;
        board.coming = sent.coming;
        board.next_drop = sent.next_drop;
        board.frozen = sent.frozen;
        // Until its first step, Rapier lets a body that is put to sleep fall through the floor.
        board.physics.step();

        let mut sleepers = Vec::new();
        for (key, mut member) in set.members() {
            let SetKey::Entity(id) = key else { continue };
            if seat_of_fruit(id) != seat {
                continue;
            }
            let SentFruit { tier, is_asleep } = member.take()?;
            if !is_tier(tier) {
                return Err(ProtocolError::new(format!("a predicted fruit has the tier {tier}")));
            }
            let body = board.add_fruit(&self.config, id, tier, Vector::ZERO);
            member.apply_motion(&mut board.physics.bodies[body]);
            if is_asleep {
                sleepers.push(body);
            }
        }
        board.physics.prepare_queries();
        put_back_to_sleep(&mut board, sleepers);
        Ok(board)
    }
}

/// Finding their contacts has woken the sleepers. Those that an awake fruit has just reached stay awake, as they
/// will be after the server's next step.
fn put_back_to_sleep(board: &mut Board, mut sleepers: Vec<RigidBodyHandle>) {
    let bodies = board.fruits.iter().map(|fruit| fruit.body);
    let mut awake: Vec<_> = bodies.filter(|body| !sleepers.contains(body)).collect();
    while let Some(body) = awake.pop() {
        for other in touching(&board.physics, body) {
            if let Some(index) = sleepers.iter().position(|&sleeper| sleeper == other) {
                awake.push(sleepers.swap_remove(index));
            }
        }
    }
    for body in sleepers {
        board.physics.bodies[body].sleep();
    }
}

fn touching(physics: &Physics, body: RigidBodyHandle) -> impl Iterator<Item = RigidBodyHandle> {
    let own = physics.bodies[body].colliders()[0];
    physics.contact_pairs_with(own).filter(|pair| pair.has_any_active_contact()).filter_map(move |pair| {
        let other = if pair.collider1 == own { pair.collider2 } else { pair.collider1 };
        physics.colliders[other].parent()
    })
}

impl PartialWorld for FruitMerge {
    type Config = Config;

    fn write_set(&self, set: &mut SetWriter<'_>) {
        // A part of a heap would collapse. So a board that does not fit a datagram is left out, and interpolated.
        if set.room_for(1) == 0 {
            return;
        }
        for board in self.boards_of(set.seats()) {
            let Board { drops, coming, next_drop, frozen, .. } = *board;
            set.add(SetKey::Part(board.seat.0.into())).put(&SentBoard { drops, coming, next_drop, frozen });
            for fruit in &board.fruits {
                let body = board.body(fruit);
                let sent = SentFruit { tier: fruit.tier, is_asleep: body.is_sleeping() };
                set.add(SetKey::Entity(fruit.id)).put_motion(body).put(&sent);
            }
        }
    }

    fn clear(&mut self) {
        self.boards.fill(None);
    }

    fn level_hash(&self) -> u64 {
        Board::new(&self.config, Seat(0), self.seed).physics.geometry_hash()
    }

    fn read_set(&mut self, set: &SetReader<'_>) -> Result<(), ProtocolError> {
        for (key, mut member) in set.members() {
            let SetKey::Part(number) = key else { continue };
            if number >= self.config.seats.into() {
                return Err(ProtocolError::new(format!("a predicted set has a board for seat {number}")));
            }
            let seat = Seat(number as u16);
            self.boards[seat.index()] = Some(self.read_board(seat, &member.take()?, set)?);
        }
        Ok(())
    }

    /// The board's own entity is not predicted: a client could only guess its next fruit.
    fn leads(&self, seats: &[Seat]) -> Vec<(EntityId, f32)> {
        self.boards_of(seats).flat_map(|board| &board.fruits).map(|fruit| (fruit.id, 1.0)).collect()
    }
}
