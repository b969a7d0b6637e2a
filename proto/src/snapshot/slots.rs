//! Sets of table slots, and the slots that are free.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::id_map::IdSlotSet;
use crate::ids::EntityId;
use crate::time::Tick;

const WORD_BITS: usize = u64::BITS as usize;

/// A bit for each slot.
///
/// It shows its words, because a sender combines three sets 64 slots at a time, for each client on each
/// snapshot. A general bit set would walk them bit by bit, or build a fourth set.
#[derive(Debug, Default)]
pub(super) struct SlotSet {
    words: Vec<u64>,
}

impl SlotSet {
    /// Makes room for slots below `len`.
    pub fn grow(&mut self, len: usize) {
        if self.words.len() * WORD_BITS < len {
            self.words.resize(len.div_ceil(WORD_BITS), 0);
        }
    }

    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    #[inline]
    pub fn contains(&self, slot: usize) -> bool {
        (self.words[slot / WORD_BITS] >> (slot % WORD_BITS)) & 1 == 1
    }

    #[inline]
    pub fn insert(&mut self, slot: usize) {
        self.insert_if(slot, true);
    }

    /// Adds `slot` if `wanted`, without a branch that the processor could mispredict.
    #[inline]
    pub fn insert_if(&mut self, slot: usize, wanted: bool) {
        self.words[slot / WORD_BITS] |= u64::from(wanted) << (slot % WORD_BITS);
    }

    pub fn remove(&mut self, slot: usize) {
        self.words[slot / WORD_BITS] &= !(1 << (slot % WORD_BITS));
    }

    pub fn clear(&mut self) {
        self.words.fill(0);
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.words.clone_from(&other.words);
    }
}

/// The slots that `bits` stands for, as the word of a [`SlotSet`] at `word_index`.
#[inline]
pub(super) fn slots_in_word(word_index: usize, bits: u64) -> impl Iterator<Item = usize> {
    set_bits(bits).map(move |bit| word_index * WORD_BITS + bit)
}

#[inline]
pub(super) fn has_bit(mask: u8, bit: usize) -> bool {
    mask & (1 << bit) != 0
}

/// The positions of the set bits, lowest first.
#[inline]
pub(super) fn set_bits(bits: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut bits = bits.into();
    std::iter::from_fn(move || {
        if bits == 0 {
            return None;
        }
        let lowest = bits.trailing_zeros() as usize;
        bits &= bits - 1;
        Some(lowest)
    })
}

#[derive(Debug)]
struct Despawn {
    tick: Tick,
    id: EntityId,
    slot: u16,
}

/// The empty slots. An id does not get a slot that it has lately left: a client that missed all that happened
/// in between would take the new entity's spawn for a repeat of the old one's.
#[derive(Debug, Default)]
pub(super) struct FreeSlots {
    /// Lowest first, which keeps slot numbers short.
    heap: BinaryHeap<Reverse<u16>>,
    /// Oldest first.
    recent_despawns: VecDeque<Despawn>,
    /// The ids and slots of `recent_despawns`, to look them up.
    barred: IdSlotSet,
}

impl FreeSlots {
    pub fn release(&mut self, tick: Tick, id: EntityId, slot: u16) {
        self.heap.push(Reverse(slot));
        self.barred.insert((id, slot));
        self.recent_despawns.push_back(Despawn { tick, id, slot });
    }

    /// Lets the ids that left their slots before `tick` have them again.
    pub fn forget_despawns_before(&mut self, tick: Tick) {
        while let Some(despawn) = self.recent_despawns.pop_front_if(|despawn| despawn.tick < tick) {
            self.barred.remove(&(despawn.id, despawn.slot));
        }
    }

    /// The lowest slot that `id` may have.
    pub fn take_for(&mut self, id: EntityId) -> Option<u16> {
        let mut passed_over = Vec::new();
        let found = loop {
            match self.take_any() {
                Some(slot) if self.barred.contains(&(id, slot)) => passed_over.push(Reverse(slot)),
                found => break found,
            }
        };
        self.heap.extend(passed_over);
        found
    }

    pub fn take_any(&mut self) -> Option<u16> {
        self.heap.pop().map(|Reverse(slot)| slot)
    }
}
