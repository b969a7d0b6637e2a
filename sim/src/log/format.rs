//! The layout of a match file: checksummed blocks that are only ever appended.
//!
//! ```text
//! file  = magic (8 bytes), format version (4), blocks
//! block = type (1), length (4), check of those five bytes (2), payload, check of the payload (4)
//! ```
//!
//! Numbers are little-endian, and a check is the low bytes of an XXH3 hash.

use xxhash_rust::xxh3::xxh3_64;

/// The version of the file format that this build writes. It reads this one and all before it.
pub const FORMAT_VERSION: u32 = 2;

/// As in PNG, the high first byte and the line ending reveal a transfer as text.
pub(super) const MAGIC: [u8; 8] = *b"\x89TWM\r\n\x1a\n";
pub(super) const VERSION_LEN: usize = 4;
pub(super) const PREFIX_LEN: usize = 7;
pub(super) const CHECK_LEN: usize = 4;
/// The most ticks in a real-time block, so that the stepping that a file asks for is in proportion to its size.
pub(super) const MAX_SPAN_TICKS: u64 = 256;
/// A file's views are in all at most this many times as long as the bytes that store them, so that the memory and
/// the time that reading takes are in proportion to its size.
pub(super) const MAX_VIEW_EXPANSION: u64 = 1024;

/// The types of block.
pub(super) mod kind {
    pub const HEADER: u8 = 0;
    pub const KEYFRAME: u8 = 1;
    pub const FRAMES: u8 = 2;
    pub const TRACK: u8 = 3;
    pub const END: u8 = 4;
    /// From version 2 on.
    pub const VIEW_DELTA: u8 = 5;
}

/// What comes before a block's payload. The length has a check of its own, so that a damaged length is not
/// taken for a torn tail.
pub(super) fn prefix(kind: u8, len: u32) -> [u8; PREFIX_LEN] {
    let [a, b, c, d] = len.to_le_bytes();
    let [check_low, check_high] = (xxh3_64(&[kind, a, b, c, d]) as u16).to_le_bytes();
    [kind, a, b, c, d, check_low, check_high]
}

/// What comes after a block's payload.
pub(super) fn check(payload: &[u8]) -> [u8; CHECK_LEN] {
    (xxh3_64(payload) as u32).to_le_bytes()
}
