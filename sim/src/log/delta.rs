//! A byte string as its difference from an earlier one: runs of new bytes, and copies from the old.
//!
//! It is the scheme of VCDIFF (RFC 3284) and of git's pack files. LZ4 with the old string as its dictionary does
//! not serve: it spends a byte on each 255 that it copies, and reaches back only 64 KiB.

use serde::{Deserialize, Serialize};
use tickwire_proto::ProtocolError;
use tickwire_proto::stream::encode;

/// The shortest copy. A shorter one would save next to nothing.
const WINDOW: usize = size_of::<u64>();

/// Appends `literal`, and then `len` bytes of the old string from `offset` on.
#[derive(Serialize, Deserialize)]
struct Instruction<'a> {
    literal: &'a [u8],
    offset: usize,
    len: usize,
}

/// A hash table from each window of a string to the first offset that has it. An entry is only a guess.
struct WindowIndex {
    offsets: Vec<u32>,
}

impl WindowIndex {
    fn new(bytes: &[u8]) -> Self {
        let mut index = Self { offsets: vec![0; bytes.len().next_power_of_two()] };
        // The first offset wins, since in a run that repeats itself it gives the longest copy.
        for (offset, window) in bytes.array_windows().enumerate().rev() {
            let slot = index.slot(window);
            index.offsets[slot] = offset as u32;
        }
        index
    }

    /// Fibonacci hashing.
    fn slot(&self, window: &[u8; WINDOW]) -> usize {
        let hash = u64::from_le_bytes(*window).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        ((hash * self.offsets.len() as u64) >> 32) as usize
    }

    fn guess(&self, window: &[u8; WINDOW]) -> usize {
        self.offsets[self.slot(window)] as usize
    }
}

fn common_len<'a>(left: impl Iterator<Item = &'a u8>, right: impl Iterator<Item = &'a u8>) -> usize {
    left.zip(right).take_while(|(left, right)| left == right).count()
}

/// The delta that turns `old` into `new`. It takes time in proportion to their lengths.
pub(super) fn between(old: &[u8], new: &[u8]) -> Vec<u8> {
    let index = WindowIndex::new(old);
    let mut delta = Vec::new();
    // Where the last copy ended in each string.
    let mut old_end = 0;
    let mut new_end = 0;
    let mut at = 0;
    while let Some(window) = new[at..].first_chunk() {
        let len_from = |offset: usize| common_len(old[offset..].iter(), new[at..].iter());
        // Most changes overwrite a few bytes and move nothing.
        let in_line = old.len().min(old_end + (at - new_end));
        let guess = index.guess(window);
        let (len, offset) = (len_from(in_line), in_line).max((len_from(guess), guess));
        if len < WINDOW {
            at += 1;
            continue;
        }
        // The index may have missed the first windows of this copy.
        let missed = common_len(old[..offset].iter().rev(), new[new_end..at].iter().rev());
        let literal = &new[new_end..at - missed];
        delta.extend(encode(&Instruction { literal, offset: offset - missed, len: missed + len }));
        at += len;
        old_end = offset + len;
        new_end = at;
    }
    if new_end < new.len() {
        delta.extend(encode(&Instruction { literal: &new[new_end..], offset: 0, len: 0 }));
    }
    delta
}

/// The string that `delta`, which need not be trusted, makes of `old`.
pub(super) fn apply(old: &[u8], mut delta: &[u8], max_len: usize) -> Result<Vec<u8>, ProtocolError> {
    let mut new = Vec::new();
    while !delta.is_empty() {
        let Ok((Instruction { literal, offset, len }, rest)) = postcard::take_from_bytes(delta) else {
            return Err(ProtocolError::new("its delta cannot be read"));
        };
        let Some(copied) = old.get(offset..offset.saturating_add(len)) else {
            return Err(ProtocolError::new("its delta copies from outside the last view"));
        };
        if new.len() + literal.len() + copied.len() > max_len {
            return Err(ProtocolError::new(format!("its delta unpacks to more than {max_len} bytes")));
        }
        new.extend_from_slice(literal);
        new.extend_from_slice(copied);
        delta = rest;
    }
    Ok(new)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Rng, Seed};

    fn text(rng: &mut Rng, len: u64, letters: u64) -> Vec<u8> {
        (0..len).map(|_| b'a' + rng.below(letters) as u8).collect()
    }

    #[test]
    fn any_edits_are_restored() {
        let mut rng = Rng::new(Seed::from(1));
        for _ in 0..3000 {
            let letters = 1 + rng.below(4);
            let old_len = rng.below(120);
            let old = text(&mut rng, old_len, letters);
            let mut new = old.clone();
            for _ in 0..rng.below(5) {
                let start = rng.below(new.len() as u64 + 1) as usize;
                let end = new.len().min(start + rng.below(30) as usize);
                let inserted_len = rng.below(12);
                new.splice(start..end, text(&mut rng, inserted_len, letters));
            }
            assert_eq!(apply(&old, &between(&old, &new), new.len()).unwrap(), new);
        }
    }

    #[test]
    fn changes_in_several_places_cost_little_however_long_the_rest_is() {
        let mut rng = Rng::new(Seed::from(2));
        for len in [1_000, 1_000_000] {
            let [first, second] = [(); 2].map(|()| text(&mut rng, len, 26));
            let old = [b"clock 999", &first[..], b"offer null", &second, b"ply 7"].concat();
            let new = [b"clock 1000", &first[..], b"offer {by 1}", &second, b"e4 ply 8"].concat();
            let delta = between(&old, &new);
            assert!(delta.len() < 50, "{} bytes for {len}", delta.len());
        }
    }

    #[test]
    fn a_bad_delta_is_refused_with_the_reason() {
        let copy = |offset, len| encode(&Instruction { literal: b"", offset, len });
        let reason = |delta: &[u8]| apply(b"0123456789", delta, 25).unwrap_err().to_string();
        assert!(reason(&[200, 1, b'a']).contains("cannot be read"));
        assert!(reason(&copy(5, 6)).contains("outside the last view"));
        assert!(reason(&copy(usize::MAX, usize::MAX)).contains("outside the last view"));
        assert!(reason(&copy(0, 10).repeat(3)).contains("more than 25 bytes"));
    }
}
