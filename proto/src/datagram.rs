//! The unreliable packets: the header of each one from the server, and the client's input packet.
//!
//! Ticks and sequence numbers travel whole, so nothing wraps and no silence is too long.

use std::time::Duration;

use crate::input::Held;
use crate::{BitReader, BitWriter, Epoch, ProtocolError, Schema, Seat, Tick, Timestamp};

/// The most bytes in a datagram. With QUIC's own it fits the smallest path that QUIC allows.
pub const MAX_DATAGRAM: usize = 1100;

const TICK_ORDER: u32 = 15;
const SEQ_ORDER: u32 = 14;

fn read_tick(reader: &mut BitReader<'_>) -> Result<Tick, ProtocolError> {
    reader.bounded(TICK_ORDER, Tick::MAX.0, "a tick").map(Tick)
}

/// Reads the epoch with which every datagram begins. The rest has a meaning only in that epoch.
pub fn read_epoch(reader: &mut BitReader<'_>) -> Result<Epoch, ProtocolError> {
    Ok(Epoch(reader.bounded(1, u32::MAX.into(), "an epoch")? as u32))
}

/// The low 16 bits of a client's clock in milliseconds. Only that client interprets it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp(u16);

impl Stamp {
    /// The stamp of a moment.
    pub fn of(time: Timestamp) -> Self {
        Self((time.as_micros() / 1000) as u16)
    }

    /// The latest moment, not after `now`, that has this stamp.
    pub fn before(self, now: Timestamp) -> Timestamp {
        let age = u64::from(Self::of(now).0.wrapping_sub(self.0));
        Timestamp::from_micros((now.as_micros() / 1000).saturating_sub(age) * 1000)
    }
}

/// When an input packet reached the server. From it a client learns how much slack its inputs have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Echo {
    /// The packet's stamp.
    pub stamp: Stamp,
    /// Milliseconds from its arrival to the time of the header's tick; negative if it came after.
    pub slack_ms: i16,
}

/// The start of each datagram from the server. A snapshot or a span of frames follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// Counts this client's datagrams from 0 in each epoch.
    pub seq: u64,
    /// The server's newest tick.
    pub tick: Tick,
    /// The server has the client's inputs up to this tick.
    pub inputs_through: Tick,
    /// Whether an input came after its tick since the last header.
    pub input_was_late: bool,
    /// Present if an input packet came since the last header.
    pub echo: Option<Echo>,
}

impl Header {
    /// Writes the epoch and the header.
    pub fn write(&self, epoch: Epoch, writer: &mut BitWriter) {
        writer.golomb(epoch.0.into(), 1);
        writer.golomb(self.seq, SEQ_ORDER);
        writer.golomb(self.tick.0, TICK_ORDER);
        writer.signed(self.inputs_through.0 as i64 - self.tick.0 as i64, 2);
        writer.flag(self.input_was_late);
        writer.option(self.echo, |writer, echo| {
            writer.bits(echo.stamp.0.into(), 16);
            writer.signed(echo.slack_ms.into(), 6);
        });
    }

    /// Reads the header that follows the epoch.
    pub fn read(reader: &mut BitReader<'_>) -> Result<Self, ProtocolError> {
        let (seq, tick) = (reader.golomb(SEQ_ORDER)?, read_tick(reader)?);
        let inputs_through = Tick(tick.0.saturating_add_signed(reader.signed(2)?));
        let input_was_late = reader.flag()?;
        let echo = reader.option(|reader| {
            Ok(Echo { stamp: Stamp(reader.bits(16)? as u16), slack_ms: reader.signed(6)? as i16 })
        })?;
        Ok(Self { seq, tick, inputs_through, input_was_late, echo })
    }
}

/// Which of the server's recent datagrams a client has. QUIC reports no acks for datagrams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ack {
    /// The highest sequence number received.
    pub latest: u64,
    /// Bit n is set if `latest - 1 - n` was received.
    pub earlier: u32,
}

impl Ack {
    /// `ack` with `seq` added to it.
    pub fn noting(ack: Option<Self>, seq: u64) -> Self {
        let bit = |distance: u64| 1_u32.unbounded_shl((distance - 1).min(32) as u32);
        let Self { latest, earlier } = ack.unwrap_or(Self { latest: 0, earlier: u32::MAX });
        match seq.checked_sub(latest) {
            Some(0) => Self { latest, earlier },
            Some(ahead) => {
                let previous = if ack.is_some() { bit(ahead) } else { 0 };
                Self { latest: seq, earlier: earlier.unbounded_shl(ahead.min(32) as u32) | previous }
            }
            None => Self { latest, earlier: earlier | bit(latest - seq) },
        }
    }

    /// Whether `seq` is known to have arrived.
    pub fn covers(self, seq: u64) -> bool {
        match self.latest.checked_sub(seq) {
            Some(0) => true,
            Some(behind @ 1..=32) => self.earlier >> (behind - 1) & 1 == 1,
            _ => false,
        }
    }
}

/// The moment at which a seat's held input changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InputChange {
    /// The first tick of the new input.
    pub tick: Tick,
    /// Whose input it is.
    pub seat: Seat,
    /// The new input.
    pub held: Held,
}

/// A client's datagram. It repeats every change of input that the server has not acknowledged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InputPacket {
    /// When it was sent.
    pub stamp: Stamp,
    /// What the client has received, and for how long it has had the latest of it.
    pub ack: Option<(Ack, Duration)>,
    /// In `inputs` sync, the last tick whose frame the client has.
    pub confirmed: Option<Tick>,
    /// The client's inputs are known up to this tick.
    pub through: Tick,
    /// The changes, oldest first.
    pub changes: Vec<InputChange>,
}

impl InputPacket {
    /// The most changes in a packet: as many as fit at the largest size.
    pub const MAX_CHANGES: usize = 64;

    /// Writes the epoch and the packet.
    pub fn write(&self, epoch: Epoch, schema: &Schema, writer: &mut BitWriter) {
        writer.golomb(epoch.0.into(), 1);
        writer.bits(self.stamp.0.into(), 16);
        writer.option(self.ack, |writer, (ack, held_for)| {
            writer.golomb(ack.latest, SEQ_ORDER);
            writer.option(Some(ack.earlier).filter(|&mask| mask != u32::MAX), |writer, mask| {
                writer.bits(mask.into(), 32)
            });
            writer.golomb(held_for.as_millis().min(u16::MAX.into()) as u64, 5);
        });
        writer.option(self.confirmed, |writer, tick| writer.golomb(tick.0, TICK_ORDER));
        writer.golomb(self.through.0, TICK_ORDER);
        writer.golomb(self.changes.len() as u64, 0);
        let mut previous = None;
        for change in &self.changes {
            writer.golomb(self.through.since(change.tick), 2);
            schema.layout().write_seat(change.seat, writer);
            change.held.write(previous, schema.input(), writer);
            previous = Some(change.held);
        }
    }

    /// Reads the packet that follows the epoch, reusing this one's memory.
    pub fn read(&mut self, schema: &Schema, reader: &mut BitReader<'_>) -> Result<(), ProtocolError> {
        self.stamp = Stamp(reader.bits(16)? as u16);
        self.ack = reader.option(|reader| {
            let latest = reader.golomb(SEQ_ORDER)?;
            let earlier = reader.option(|reader| reader.bits(32))?.map_or(u32::MAX, |mask| mask as u32);
            Ok((
                Ack { latest, earlier },
                Duration::from_millis(reader.bounded(5, u16::MAX.into(), "the ack delay")?),
            ))
        })?;
        self.confirmed = reader.option(read_tick)?;
        self.through = read_tick(reader)?;
        self.changes.clear();
        for _ in 0..reader.bounded(0, Self::MAX_CHANGES as u64, "the number of inputs")? {
            let previous = self.changes.last();
            let oldest = previous.map_or(Tick(0), |change| change.tick);
            let tick =
                self.through.back(reader.bounded(2, self.through.since(oldest), "the age of an input")?);
            let seat = schema.layout().read_seat(reader)?;
            let held = Held::read(previous.map(|change| change.held), schema.input(), reader)?;
            self.changes.push(InputChange { tick, seat, held });
        }
        reader.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ack_covers_exactly_what_arrived() {
        let arrived = [2, 1, 5, 40, 9, 39, 40, 8];
        let mut ack = None;
        for (count, &seq) in arrived.iter().enumerate() {
            let noted = *ack.insert(Ack::noting(ack, seq));
            for seq in 0..50 {
                let expected = arrived[..=count].contains(&seq) && seq + 32 >= noted.latest;
                assert_eq!(noted.covers(seq), expected, "{seq} after {:?}", &arrived[..=count]);
            }
        }
    }

    #[test]
    fn a_stamp_is_read_back_across_its_wrap() {
        let sent = Timestamp::from_micros(65_530_000);
        assert_eq!(Stamp::of(sent).before(sent + Duration::from_millis(200)), sent);
    }
}
