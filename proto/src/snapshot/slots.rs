//! Sets of table slots, and the way from an id to its slot.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use crate::EntityId;

pub(super) type SlotsById = HashMap<EntityId, u16, BuildHasherDefault<IdHasher>>;

/// Ids come from the game, never from a player, so a multiplication is hash enough.
#[derive(Default)]
pub(super) struct IdHasher(u64);

impl Hasher for IdHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u32(byte.into()));
    }

    fn write_u32(&mut self, id: u32) {
        self.0 = (self.0 ^ u64::from(id)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct SlotSet {
    pub words: Vec<u64>,
}

impl SlotSet {
    /// Makes room for slots below `len`.
    pub fn grow(&mut self, len: usize) {
        if self.words.len() * 64 < len {
            self.words.resize(len.div_ceil(64), 0);
        }
    }

    #[inline]
    pub fn contains(&self, slot: usize) -> bool {
        self.words[slot / 64] >> (slot % 64) & 1 == 1
    }

    /// Adds `slot` if `wanted`, without a branch.
    #[inline]
    pub fn insert_if(&mut self, slot: usize, wanted: bool) {
        self.words[slot / 64] |= u64::from(wanted) << (slot % 64);
    }

    pub fn remove(&mut self, slot: usize) {
        self.words[slot / 64] &= !(1 << (slot % 64));
    }
}

/// The positions of the set bits, lowest first.
#[inline]
pub(super) fn ones(word: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut word = word.into();
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}
