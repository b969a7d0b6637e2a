//! Reads a match file, and tells a torn tail from damage.
//!
//! A file is only ever appended to, so a crash can spoil only its end: the last block is cut short, or
//! runs into zeros. That is a torn tail, and all before it is good. A bad block anywhere else is damage.

use std::io::{self, Read};

use tickwire_proto::frame::Span;
use tickwire_proto::message::MAX_KEYFRAME;
use tickwire_proto::stream::decode;
use tickwire_proto::{BitReader, ProtocolError, Tick};

use super::block::Block;
use super::error::FileError;
use super::format::{self, CHECK_LEN, FORMAT_VERSION, MAGIC, MAX_SPAN_TICKS, PREFIX_LEN, VERSION_LEN, kind};
use super::header::Header;
use super::views::ViewChain;

/// The rest of a file is searched for anything but zeros in pieces of this size.
const SCAN_CHUNK: usize = 64 << 10;

/// How a file ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    /// With the block that closes a log.
    Whole,
    /// Inside a block, which was left out, or before the closing one: it was cut, or is still being written.
    Torn {
        /// The length of the file up to the last whole block.
        whole_bytes: u64,
    },
}

/// A block that has passed its checks, and is not yet decoded.
struct RawBlock {
    kind: u8,
    payload: Vec<u8>,
}

struct RawReader<R> {
    source: R,
    /// Where the block that was read last begins.
    offset: u64,
    next_offset: u64,
    tail: Tail,
    /// Whether the last block was the one that closes a log.
    closed: bool,
}

impl<R: Read> RawReader<R> {
    /// Up to `len` bytes. Memory grows with what the file holds, not with what it claims.
    fn read_up_to(&mut self, len: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.source.by_ref().take(len as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn corrupt(&self, what: impl ToString) -> FileError {
        FileError::Corrupt { offset: self.offset, what: what.to_string() }
    }

    fn mark_torn(&mut self) {
        self.tail = Tail::Torn { whole_bytes: self.offset };
    }

    /// Judges bytes that have failed their check. If the file has only zeros from their last one on, as a
    /// file system can leave after a power cut, that is a torn tail. Anything else is damage.
    fn expect_torn(&mut self, bytes: &[u8], damage: &str) -> Result<(), FileError> {
        if bytes.last() != Some(&0) || !self.rest_is_zeros()? {
            return Err(self.corrupt(damage));
        }
        self.mark_torn();
        Ok(())
    }

    fn rest_is_zeros(&mut self) -> io::Result<bool> {
        loop {
            let bytes = self.read_up_to(SCAN_CHUNK)?;
            if bytes.is_empty() {
                return Ok(true);
            }
            if bytes.iter().any(|&byte| byte != 0) {
                return Ok(false);
            }
        }
    }

    fn next(&mut self) -> Result<Option<RawBlock>, FileError> {
        self.offset = self.next_offset;
        let prefix = self.read_up_to(PREFIX_LEN)?;
        if prefix.is_empty() && self.closed {
            return Ok(None);
        }
        let &[kind, a, b, c, d, _, _] = &prefix[..] else {
            self.mark_torn();
            return Ok(None);
        };
        let len = u32::from_le_bytes([a, b, c, d]);
        if prefix != format::prefix(kind, len) || len as usize > MAX_KEYFRAME {
            self.expect_torn(&prefix, "its type or length is damaged")?;
            return Ok(None);
        }

        let len = len as usize;
        let mut payload = self.read_up_to(len + CHECK_LEN)?;
        if payload.len() < len + CHECK_LEN {
            self.mark_torn();
            return Ok(None);
        }
        let check = payload.split_off(len);
        if check != format::check(&payload) {
            self.expect_torn(&check, "its contents do not match its checksum")?;
            return Ok(None);
        }
        self.closed = kind == kind::END;
        self.next_offset += (PREFIX_LEN + len + CHECK_LEN) as u64;
        Ok(Some(RawBlock { kind, payload }))
    }
}

/// Reads a match file block by block. It makes small reads, so give it a buffered source.
pub struct Reader<R> {
    raw: RawReader<R>,
    version: u32,
    header: Header,
    views: ViewChain,
}

impl<R: Read> Reader<R> {
    /// Reads up to the end of the header.
    pub fn open(source: R) -> Result<Self, FileError> {
        let next_offset = (MAGIC.len() + VERSION_LEN) as u64;
        let mut raw = RawReader { source, offset: 0, next_offset, tail: Tail::Whole, closed: false };
        let magic = raw.read_up_to(MAGIC.len())?;
        if magic.is_empty() || !MAGIC.starts_with(&magic) {
            return Err(FileError::Foreign);
        }
        let Ok(version) = raw.read_up_to(VERSION_LEN)?.try_into() else { return Err(FileError::NoHeader) };
        let version = u32::from_le_bytes(version);
        match version {
            0 => return Err(FileError::Foreign),
            1..=FORMAT_VERSION => {}
            _ => return Err(FileError::Newer(version)),
        }
        let first = raw.next()?.ok_or(FileError::NoHeader)?;
        if first.kind != kind::HEADER {
            return Err(raw.corrupt("the first block is not a header"));
        }
        let header = decode(&first.payload).map_err(|error| raw.corrupt(error))?;
        Ok(Self { raw, version, header, views: ViewChain::default() })
    }

    /// The file's format version.
    pub fn format_version(&self) -> u32 {
        self.version
    }

    /// Which match the file is of.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// How the file ends; known once [`Self::next_block`] has returned `None`.
    pub fn tail(&self) -> Tail {
        self.raw.tail
    }

    /// The next whole block; `None` at the end of the file, or at a torn tail.
    pub fn next_block(&mut self) -> Result<Option<Block>, FileError> {
        let Some(block) = self.raw.next()? else { return Ok(None) };
        match self.decode_block(&block) {
            Ok(block) => Ok(Some(block)),
            Err(error) => Err(self.raw.corrupt(error)),
        }
    }

    fn decode_block(&mut self, block: &RawBlock) -> Result<Block, ProtocolError> {
        if block.kind == kind::END {
            return decode(&block.payload).map(Block::End);
        }
        let (tick, rest) = match postcard::take_from_bytes::<Tick>(&block.payload) {
            Ok((tick, rest)) if tick <= Tick::MAX => (tick, rest),
            _ => return Err(ProtocolError::new("its tick is not valid")),
        };
        match block.kind {
            kind::KEYFRAME => Ok(Block::Keyframe(tick, rest.to_vec())),
            kind::TRACK => {
                if self.header.turn_based {
                    self.views.push(rest, rest);
                }
                Ok(Block::Track(tick, rest.to_vec()))
            }
            kind::VIEW_DELTA if self.version >= 2 => {
                if !self.header.turn_based {
                    return Err(ProtocolError::new("it is a view's delta in a real-time game"));
                }
                Ok(Block::Track(tick, self.views.unpack(rest)?))
            }
            kind::FRAMES => {
                let span = Span::read(tick, &self.header.schema, &mut BitReader::new(rest))?;
                if !self.header.turn_based && tick.since(span.after) > MAX_SPAN_TICKS {
                    return Err(ProtocolError::new(format!("it spans more than {MAX_SPAN_TICKS} ticks")));
                }
                Ok(Block::Frames(span))
            }
            unknown => Err(ProtocolError::new(format!("it is of the unknown type {unknown}"))),
        }
    }
}
