//! Seeded randomness that is the same on every platform and cannot be guessed from its output.

use std::fmt;

use rand_chacha::ChaCha12Rng;
use rand_chacha::rand_core::{Rng as _, SeedableRng};
use serde::{Deserialize, Serialize};

/// The 256 bits from which all of a match's chance follows. It is a secret while the match runs.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seed(pub [u8; 32]);

/// Fills all but the first eight bytes of a seed that is known only by its level.
const LEVEL_ONLY: &[u8; 24] = b"only the level is known.";

impl Seed {
    /// The public seed, from which to build the level. Clients that predict are told it, and cannot work out
    /// this seed from it.
    pub fn level(self) -> Self {
        self.level_number().into()
    }

    /// [`Self::level`] as it is sent.
    pub fn level_number(self) -> u64 {
        if let Some((number, rest)) = self.0.split_first_chunk()
            && rest == LEVEL_ONLY
        {
            return u64::from_le_bytes(*number);
        }
        let mut generator = ChaCha12Rng::from_seed(self.0);
        // The game's own generators are on stream 0.
        generator.set_stream(1);
        generator.next_u64()
    }

    /// What a client has in the place of a match's seed: one with the same [level](Self::level).
    pub fn with_level(number: u64) -> Self {
        let mut seed = Self::from(number);
        seed.0[8..].copy_from_slice(LEVEL_ONLY);
        seed
    }
}

/// A seed for tests and tools, where nobody gains by guessing it.
impl From<u64> for Seed {
    fn from(number: u64) -> Self {
        let mut bytes = [0; 32];
        bytes[..8].copy_from_slice(&number.to_le_bytes());
        Self(bytes)
    }
}

impl fmt::Debug for Seed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Seed(..)")
    }
}

/// A ChaCha12 generator that is saved with the state.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rng(ChaCha12Rng);

impl Rng {
    /// A generator at the start of the seed's sequence.
    pub fn new(seed: Seed) -> Self {
        Self(ChaCha12Rng::from_seed(seed.0))
    }

    /// A seed for another generator.
    pub fn seed(&mut self) -> Seed {
        let mut seed = Seed::default();
        self.0.fill_bytes(&mut seed.0);
        seed
    }

    /// A whole number below `bound`, each as likely as the next; 0 if `bound` is 0.
    pub fn below(&mut self, bound: u64) -> u64 {
        // Lemire's method: the high half of a random number times `bound`. The products whose low half is
        // below 2⁶⁴ mod `bound` would make some results likelier than others, and are drawn again.
        let Some(uneven) = bound.wrapping_neg().checked_rem(bound) else { return 0 };
        loop {
            let product = u128::from(self.0.next_u64()) * u128::from(bound);
            if product as u64 >= uneven {
                return (product >> 64) as u64;
            }
        }
    }

    /// A number from `low` up to `high`.
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        // An `f32` holds 24 bits exactly.
        let fraction = (self.0.next_u32() >> 8) as f32 / (1 << 24) as f32;
        low + (high - low) * fraction
    }

    /// True with the given probability.
    pub fn chance(&mut self, probability: f32) -> bool {
        self.between(0.0, 1.0) < probability
    }

    /// Puts `items` in an order that is as likely as any other.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        // The Fisher-Yates shuffle.
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u64 + 1) as usize);
        }
    }
}

impl fmt::Debug for Rng {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Rng(..)")
    }
}
