//! Bit-level writing and reading, least significant bit first.
//!
//! A number with no fixed range is written in an exponential Golomb code, as in H.264's headers: small
//! numbers are short, and any number fits. The code's *order* says how large a usual value is. A signed
//! number is first folded onto the unsigned ones (0, −1, 1, −2, …), which Protocol Buffers call zigzag.

use smallvec::SmallVec;

use crate::reason::ProtocolError;

/// The order of the Golomb code of a text's length in bytes.
const TEXT_LEN_ORDER: u32 = 3;
/// The most bits after a Golomb-coded number's leading one, so that decoding cannot overflow.
const MAX_GOLOMB_BITS: u32 = 62;

const fn low_bits(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The number of bits needed to write every value from 0 to `max`.
pub(crate) const fn bits_for(max: u64) -> u32 {
    64 - max.leading_zeros()
}

/// A growing string of bits.
#[derive(Clone, Debug, Default)]
pub struct BitWriter {
    /// Most records fit inline, which saves a cache miss each time one is copied.
    words: SmallVec<[u64; 2]>,
    len: usize,
}

impl BitWriter {
    /// Bits written so far.
    pub fn bit_len(&self) -> usize {
        self.len
    }

    /// Forgets the bits and keeps the memory.
    pub fn clear(&mut self) {
        self.words.clear();
        self.len = 0;
    }

    #[inline]
    pub(crate) fn bits(&mut self, value: u64, count: u32) {
        debug_assert!(count <= u64::BITS, "a value has at most 64 bits");
        if count == 0 {
            return;
        }
        let value = value & low_bits(count);
        let used = (self.len % 64) as u32;
        match self.words.last_mut() {
            Some(last) if used > 0 => {
                *last |= value << used;
                if used + count > 64 {
                    self.words.push(value >> (64 - used));
                }
            }
            _ => self.words.push(value),
        }
        self.len += count as usize;
    }

    #[inline]
    pub(crate) fn flag(&mut self, value: bool) {
        self.bits(u64::from(value), 1);
    }

    /// Writes `value`, which is below 2⁶², in an exponential Golomb code. Values below 2^`order`
    /// take `order + 1` bits and each doubling takes two more, so no counter ever has to wrap.
    #[inline]
    pub(crate) fn golomb(&mut self, value: u64, order: u32) {
        let shifted = value + (1 << order);
        let width = bits_for(shifted) - 1;
        // Zeros and then a one give the width. The value follows without its top bit, which is known.
        self.bits(1 << (width - order), width - order + 1);
        self.bits(shifted, width);
    }

    pub(crate) fn signed(&mut self, value: i64, order: u32) {
        let zigzag = (value << 1) ^ (value >> 63);
        self.golomb(zigzag as u64, order);
    }

    pub(crate) fn option<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.flag(value.is_some());
        if let Some(value) = value {
            write(self, value);
        }
    }

    pub(crate) fn text(&mut self, text: &str) {
        self.golomb(text.len() as u64, TEXT_LEN_ORDER);
        for byte in text.bytes() {
            self.bits(u64::from(byte), 8);
        }
    }

    /// Appends everything that `other` holds.
    #[inline]
    pub fn append(&mut self, other: &Self) {
        let mut left = other.len;
        for &word in &other.words {
            let count = left.min(64);
            self.bits(word, count as u32);
            left -= count;
        }
    }

    /// The bits, padded with zeros to a whole byte.
    pub fn to_bytes(&self) -> Vec<u8> {
        // An exact capacity lets the transport take the vector without another allocation.
        let mut bytes = vec![0; self.len.div_ceil(8)];
        for (chunk, word) in bytes.chunks_mut(8).zip(&self.words) {
            chunk.copy_from_slice(&word.to_le_bytes()[..chunk.len()]);
        }
        bytes
    }
}

/// The number of bits that [`BitWriter::golomb`] writes.
pub(crate) fn golomb_len(value: u64, order: u32) -> usize {
    let width = bits_for(value + (1 << order)) - 1;
    (2 * width - order + 1) as usize
}

/// A cursor over bits from the network or a file. Every read is checked.
#[derive(Clone, Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    /// In bits.
    position: usize,
}

impl<'a> BitReader<'a> {
    /// A cursor at the first bit of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// The bits that have not been read.
    pub fn left(&self) -> usize {
        self.bytes.len() * 8 - self.position
    }

    /// The next 64 bits, with zeros past the end.
    #[inline]
    fn peek(&self) -> u64 {
        let rest = &self.bytes[self.position / 8..];
        let window = rest.first_chunk::<16>().copied().unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        (u128::from_le_bytes(window) >> (self.position % 8)) as u64
    }

    #[inline]
    pub(crate) fn bits(&mut self, count: u32) -> Result<u64, ProtocolError> {
        if count as usize > self.left() {
            return Err(ProtocolError::new("the packet ends in the middle of a value"));
        }
        let value = self.peek() & low_bits(count);
        self.position += count as usize;
        Ok(value)
    }

    #[inline]
    pub(crate) fn flag(&mut self) -> Result<bool, ProtocolError> {
        Ok(self.bits(1)? == 1)
    }

    pub(crate) fn golomb(&mut self, order: u32) -> Result<u64, ProtocolError> {
        let zeros = self.peek().trailing_zeros();
        if zeros + order > MAX_GOLOMB_BITS {
            return Err(ProtocolError::new("a number in the packet is cut short or too long"));
        }
        self.bits(zeros + 1)?;
        let width = zeros + order;
        Ok(((1 << width) | self.bits(width)?) - (1 << order))
    }

    /// Reads a Golomb-coded number and refuses one above `max`.
    pub(crate) fn bounded(&mut self, order: u32, max: u64, what: &str) -> Result<u64, ProtocolError> {
        let value = self.golomb(order)?;
        if value > max {
            return Err(ProtocolError::new(format!("{what} is {value}, above the limit of {max}")));
        }
        Ok(value)
    }

    pub(crate) fn signed(&mut self, order: u32) -> Result<i64, ProtocolError> {
        let zigzag = self.golomb(order)?;
        Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    pub(crate) fn option<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, ProtocolError>,
    ) -> Result<Option<T>, ProtocolError> {
        if self.flag()? { read(self).map(Some) } else { Ok(None) }
    }

    pub(crate) fn text(&mut self, max_bytes: usize) -> Result<String, ProtocolError> {
        let max_len = max_bytes.min(self.left() / 8);
        let len = self.bounded(TEXT_LEN_ORDER, max_len as u64, "the length of a text")?;
        let mut bytes = Vec::with_capacity(len as usize);
        for _ in 0..len {
            bytes.push(self.bits(8)? as u8);
        }
        String::from_utf8(bytes).map_err(|_| ProtocolError::new("a text is not UTF-8"))
    }

    /// Checks that only the last byte's zero padding is left.
    pub fn finish(&self) -> Result<(), ProtocolError> {
        if self.left() >= 8 || self.peek() != 0 {
            return Err(ProtocolError::new(format!("{} bits follow the end of the packet", self.left())));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_of_every_width_survive_every_alignment() {
        for lead in 0..64 {
            let mut writer = BitWriter::default();
            let mut tail = BitWriter::default();
            let values = (0..62).map(|shift| 0x2aaa_5555_1234_9877_u64 >> shift);
            writer.bits(u64::MAX, lead);
            for value in values.clone() {
                let before = tail.bit_len();
                tail.golomb(value, lead % 17);
                assert_eq!(tail.bit_len() - before, golomb_len(value, lead % 17));
                tail.signed(-(value as i64 / 2), 2);
                tail.bits(!value, 64);
            }
            writer.append(&tail);
            let bytes = writer.to_bytes();
            let mut reader = BitReader::new(&bytes);
            assert_eq!(reader.bits(lead), Ok(low_bits(lead)));
            for value in values {
                assert_eq!(reader.golomb(lead % 17), Ok(value));
                assert_eq!(reader.signed(2), Ok(-(value as i64 / 2)));
                assert_eq!(reader.bits(64), Ok(!value));
            }
            assert_eq!(reader.finish(), Ok(()));
        }
    }

    #[test]
    fn short_and_overlong_packets_are_errors() {
        assert!(BitReader::new(&[0xff]).bits(9).is_err());
        assert!(BitReader::new(&[0; 32]).golomb(0).is_err());
        assert!(BitReader::new(&[0]).finish().is_err());
    }
}
