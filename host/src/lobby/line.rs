//! The newcomers who wait for their turn to enter a room, first come, first served.
//!
//! Opening a room runs its game's code, and joins come in bursts. Taken one at a time, and for at most half of
//! the time, they leave the running rooms their ticks.

use std::collections::VecDeque;
use std::time::Duration;

use tickwire_proto::message::Join;
use tickwire_proto::{Reason, Timestamp};

use super::vetting::Vetted;
use crate::ids::PeerId;
use crate::names::Name;
use crate::readiness::Shortage;
use crate::token_bucket::TokenBucket;

const MAX_WAITING: usize = 1024;
/// The part of the time that entering may take, and how long it may go on at once.
const CORES: f32 = 0.5;
const BURST_SECONDS: f32 = 0.004;
/// A longer entry is the game's doing or a stall of the machine, and the next in line does not wait it out.
const MAX_CHARGE: Duration = Duration::from_millis(100);
/// How often the first in line is looked at while it is unsure whether it fits, and for how long.
const RETRY: Duration = Duration::from_millis(25);
const MAX_UNSURE: Duration = Duration::from_millis(700);

/// A join that has passed every check but those of its room.
pub(super) struct ReadyJoin {
    pub peer: PeerId,
    pub join: Box<Join>,
    pub vetted: Vetted,
    /// The code for a new room, if the join names none and the directory has been asked.
    pub claimed: Option<Name>,
    pub since: Timestamp,
}

impl ReadyJoin {
    pub fn may_wait_longer(&self, now: Timestamp) -> bool {
        now - self.since < MAX_UNSURE
    }
}

#[derive(Default)]
pub(super) struct Line {
    waiting: VecDeque<ReadyJoin>,
    seconds: TokenBucket,
    next_turn: Timestamp,
}

impl Line {
    /// Whether a join that comes now has its turn at once.
    pub fn is_clear(&self, now: Timestamp) -> bool {
        self.waiting.is_empty() && now >= self.next_turn
    }

    pub fn push(&mut self, join: ReadyJoin) -> Result<(), Reason> {
        if self.waiting.len() >= MAX_WAITING {
            return Err(Shortage::Cpu.into());
        }
        self.waiting.push_back(join);
        Ok(())
    }

    /// Puts back the join whose turn it was, to be looked at again shortly.
    pub fn put_back(&mut self, now: Timestamp, join: ReadyJoin) {
        self.waiting.push_front(join);
        self.next_turn = now + RETRY;
    }

    pub fn next_turn(&self) -> Option<Timestamp> {
        (!self.waiting.is_empty()).then_some(self.next_turn)
    }

    pub fn pop(&mut self) -> Option<ReadyJoin> {
        self.waiting.pop_front()
    }

    /// An entry that began at `now` has taken this long.
    pub fn note_entry(&mut self, now: Timestamp, time: Duration) {
        let time = time.min(MAX_CHARGE).as_secs_f32();
        let left = self.seconds.left(now, CORES, BURST_SECONDS) - time;
        self.seconds.spend(time);
        self.next_turn = now + Duration::from_secs_f32((-left / CORES).max(0.0));
    }

    pub fn holds(&self, peer: PeerId) -> bool {
        self.waiting.iter().any(|join| join.peer == peer)
    }

    pub fn forget(&mut self, peer: PeerId) {
        self.waiting.retain(|join| join.peer != peer);
    }
}
