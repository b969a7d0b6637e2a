//! Frames: everything that enters a match, tick by tick.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::input::Held;
use crate::{BitReader, BitWriter, ProtocolError, Schema, Seat, Tick};

/// The most frames and entries in a span that is read. An entry takes a hundred times its bits in memory.
const MAX_ENTRIES: u64 = 1 << 18;

/// Who sits in a seat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    /// The name that the player gave.
    pub name: Arc<str>,
    /// JSON that the studio's backend vouches for; `null` if it gave none.
    pub data: Arc<str>,
    /// The room's number for the client that holds the seat; 0 for a computer player.
    pub member: u64,
}

/// One thing that enters a match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Entry {
    /// A player takes a seat.
    Join(Seat, Identity),
    /// A player gives up a seat.
    Leave(Seat),
    /// A seat's player lost the connection (`false`) or is back (`true`).
    Connected(Seat, bool),
    /// A seat holds this from now on.
    Input(Seat, Held),
    /// A one-off action.
    Command(Command),
}

/// A one-off action, in the game's JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Command {
    /// Who acts; `None` for the studio's backend.
    pub seat: Option<Seat>,
    /// The sender's number for the request. It only grows.
    pub seq: u64,
    /// The game's `Command`.
    pub json: Arc<str>,
}

/// A tick and all that enters it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// The tick that the frame produces.
    pub tick: Tick,
    /// Roster changes, then inputs, then commands.
    pub entries: Vec<Entry>,
}

/// The ticks after `after` up to and including `through`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The last tick before the span.
    pub after: Tick,
    /// The span's last tick.
    pub through: Tick,
    /// The frames that hold anything, in order.
    pub frames: Vec<Frame>,
    /// The checksums that were taken of the whole state, in order.
    pub checksums: Vec<(Tick, u64)>,
}

impl Span {
    /// A span of no ticks yet.
    pub fn after(tick: Tick) -> Self {
        Self { after: tick, through: tick, ..Self::default() }
    }

    /// The entries of one tick.
    pub fn entries(&self, tick: Tick) -> &[Entry] {
        self.frames.binary_search_by_key(&tick, |frame| frame.tick).map_or(&[], |at| &self.frames[at].entries)
    }

    /// The checksum of one tick, if one was taken.
    pub fn checksum(&self, tick: Tick) -> Option<u64> {
        self.checksums.binary_search_by_key(&tick, |sum| sum.0).ok().map(|at| self.checksums[at].1)
    }

    /// Forgets the ticks up to and including `tick`.
    pub fn forget_through(&mut self, tick: Tick) {
        self.after = tick.clamp(self.after, self.through);
        self.frames.drain(..self.frames.partition_point(|frame| frame.tick <= tick));
        self.checksums.drain(..self.checksums.partition_point(|sum| sum.0 <= tick));
    }

    /// Writes the part of the span after `after`. The reader must be told `through` some other way.
    pub fn write(&self, after: Tick, schema: &Schema, writer: &mut BitWriter) {
        let after = after.clamp(self.after, self.through);
        writer.golomb(self.through.since(after), 3);
        let mut previous = after;
        for frame in &self.frames[self.frames.partition_point(|frame| frame.tick <= after)..] {
            writer.flag(true);
            writer.golomb(frame.tick.since(previous) - 1, 0);
            writer.golomb(frame.entries.len() as u64, 1);
            frame.entries.iter().for_each(|entry| write_entry(entry, schema, writer));
            previous = frame.tick;
        }
        writer.flag(false);
        previous = after;
        for &(tick, checksum) in &self.checksums[self.checksums.partition_point(|sum| sum.0 <= after)..] {
            writer.flag(true);
            writer.golomb(tick.since(previous) - 1, 0);
            writer.bits(checksum, 64);
            previous = tick;
        }
        writer.flag(false);
    }

    /// Reads what [`Self::write`] wrote, up to the end of the packet.
    pub fn read(through: Tick, schema: &Schema, reader: &mut BitReader<'_>) -> Result<Self, ProtocolError> {
        let after = through.back(reader.bounded(3, through.0, "the length of a span")?);
        let next_tick = |reader: &mut BitReader<'_>, previous: Tick| match previous + 1 + reader.golomb(0)? {
            tick if tick <= through => Ok(tick),
            tick => Err(ProtocolError::new(format!("tick {tick} lies past the span's end at {through}"))),
        };
        let mut span = Self { after, through, ..Self::default() };
        let mut room = MAX_ENTRIES;
        while reader.flag()? {
            let tick = next_tick(reader, span.frames.last().map_or(after, |frame| frame.tick))?;
            let count = reader.golomb(1)?;
            room = room.checked_sub(count + 1).ok_or(ProtocolError::new("a span holds too many entries"))?;
            let entries = (0..count).map(|_| read_entry(schema, reader)).collect::<Result<_, _>>()?;
            span.frames.push(Frame { tick, entries });
        }
        while reader.flag()? {
            let tick = next_tick(reader, span.checksums.last().map_or(after, |sum| sum.0))?;
            span.checksums.push((tick, reader.bits(64)?));
        }
        reader.finish()?;
        Ok(span)
    }
}

fn write_entry(entry: &Entry, schema: &Schema, writer: &mut BitWriter) {
    let mut head = |tag, seat: Option<Seat>| {
        writer.golomb(tag, 0);
        if let Some(seat) = seat {
            schema.layout().write_seat(seat, writer);
        }
    };
    match entry {
        Entry::Input(seat, held) => {
            head(0, Some(*seat));
            held.write(None, schema.input(), writer);
        }
        Entry::Command(Command { seat, seq, json }) => {
            head(if seat.is_some() { 1 } else { 2 }, *seat);
            writer.golomb(*seq, 6);
            writer.text(json);
        }
        Entry::Join(seat, Identity { name, data, member }) => {
            head(3, Some(*seat));
            writer.text(name);
            writer.text(data);
            writer.golomb(*member, 6);
        }
        Entry::Leave(seat) => head(4, Some(*seat)),
        Entry::Connected(seat, connected) => head(5 + u64::from(*connected), Some(*seat)),
    }
}

fn read_entry(schema: &Schema, reader: &mut BitReader<'_>) -> Result<Entry, ProtocolError> {
    let text = |reader: &mut BitReader<'_>| reader.text(usize::MAX).map(Arc::from);
    let command = |seat, reader: &mut BitReader<'_>| {
        Ok(Entry::Command(Command { seat, seq: reader.golomb(6)?, json: text(reader)? }))
    };
    let tag = reader.bounded(0, 6, "the type of a frame entry")?;
    if tag == 2 {
        return command(None, reader);
    }
    let seat = schema.layout().read_seat(reader)?;
    Ok(match tag {
        0 => Entry::Input(seat, Held::read(None, schema.input(), reader)?),
        1 => command(Some(seat), reader)?,
        3 => Entry::Join(
            seat,
            Identity { name: text(reader)?, data: text(reader)?, member: reader.golomb(6)? },
        ),
        4 => Entry::Leave(seat),
        _ => Entry::Connected(seat, tag == 6),
    })
}
