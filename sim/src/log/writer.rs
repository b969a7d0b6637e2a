//! Encodes a log as the bytes of a match file.

use tickwire_proto::frame::Span;
use tickwire_proto::stream::encode;
use tickwire_proto::{BitWriter, Schema, Tick};

use super::block::Block;
use super::format::{self, FORMAT_VERSION, MAGIC, MAX_SPAN_TICKS, kind};
use super::header::Header;

/// Encodes a log as the bytes of a file. It does no I/O: the caller writes them out.
#[derive(Debug)]
pub struct Writer {
    schema: Schema,
    turn_based: bool,
}

impl Writer {
    /// Appends the start of a file to `out`.
    pub fn begin(header: &Header, out: &mut Vec<u8>) -> Self {
        out.extend(MAGIC);
        out.extend(FORMAT_VERSION.to_le_bytes());
        write_block(kind::HEADER, &[&encode(header)], out);
        Self { schema: header.schema.clone(), turn_based: header.turn_based }
    }

    /// Appends a block to `out`. A long real-time span becomes several.
    pub fn block(&self, block: &Block, out: &mut Vec<u8>) {
        match block {
            Block::Keyframe(tick, keyframe) => write_block(kind::KEYFRAME, &[&encode(tick), keyframe], out),
            Block::Track(tick, snapshot) => write_block(kind::TRACK, &[&encode(tick), snapshot], out),
            Block::ViewDelta(tick, delta) => write_block(kind::VIEW_DELTA, &[&encode(tick), delta], out),
            Block::End(ending) => write_block(kind::END, &[&encode(ending)], out),
            Block::Frames(span) if self.turn_based || span.through.since(span.after) <= MAX_SPAN_TICKS => {
                self.span(span, out)
            }
            Block::Frames(span) => self.span_in_pieces(span, out),
        }
    }

    fn span_in_pieces(&self, span: &Span, out: &mut Vec<u8>) {
        for after in (span.after.0..span.through.0).step_by(MAX_SPAN_TICKS as usize).map(Tick) {
            let through = span.through.min(after + MAX_SPAN_TICKS);
            let within = |tick| after < tick && tick <= through;
            let frames = span.frames.iter().filter(|frame| within(frame.tick)).cloned().collect();
            let checksums = span.checksums.iter().filter(|(tick, _)| within(*tick)).copied().collect();
            self.span(&Span { after, through, frames, checksums }, out);
        }
    }

    fn span(&self, span: &Span, out: &mut Vec<u8>) {
        let mut bits = BitWriter::default();
        span.write(span.after, &self.schema, &mut bits);
        write_block(kind::FRAMES, &[&encode(&span.through), &bits.to_bytes()], out);
    }
}

/// Appends a block whose payload is `parts`, one after another.
fn write_block(kind: u8, parts: &[&[u8]], out: &mut Vec<u8>) {
    let len = parts.iter().map(|part| part.len() as u32).sum();
    out.extend(format::prefix(kind, len));
    let start = out.len();
    for part in parts {
        out.extend_from_slice(part);
    }
    let check = format::check(&out[start..]);
    out.extend(check);
}

#[cfg(test)]
mod tests {
    use tickwire_proto::frame::Frame;

    use super::*;
    use crate::log::Reader;
    use crate::{Seed, TickRate};

    #[test]
    fn a_long_span_is_written_in_pieces_and_refused_whole() {
        let header = Header {
            game: "idle".to_owned(),
            rules_version: 1,
            config: "null".into(),
            seed: Seed::default(),
            schema: Schema::new(TickRate(60), 1, Vec::new(), Default::default()).unwrap(),
            turn_based: false,
            room: String::new(),
            room_id: 0,
            match_number: 1,
            part: 1,
        };
        let span = |after, through, ticks: &[u64]| Span {
            after: Tick(after),
            through: Tick(through),
            frames: ticks.iter().map(|&tick| Frame { tick: Tick(tick), entries: Vec::new() }).collect(),
            checksums: ticks.iter().map(|&tick| (Tick(tick), tick)).collect(),
        };
        let long = span(10, 600, &[11, 266, 267, 600]);
        let mut file = Vec::new();
        let writer = Writer::begin(&header, &mut file);
        writer.block(&Block::Frames(long.clone()), &mut file);
        writer.span(&long, &mut file);
        let mut reader = Reader::open(&file[..]).unwrap();
        for piece in [span(10, 266, &[11, 266]), span(266, 522, &[267]), span(522, 600, &[600])] {
            assert_eq!(reader.next_block().unwrap(), Some(Block::Frames(piece)));
        }
        assert!(reader.next_block().unwrap_err().to_string().ends_with("it spans more than 256 ticks"));
    }
}
