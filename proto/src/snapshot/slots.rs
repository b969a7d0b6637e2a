//! A set of table slots, one bit each.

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
