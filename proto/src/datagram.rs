//! The unreliable packets: the header of each one from the server, and the client's input packet.
//!
//! Nothing here is sent again on a timer. Each input packet repeats every change of input that the server
//! has not confirmed, and acknowledges the server's last 33 datagrams with one sequence number and a mask.
//! So any one packet that arrives makes up for all that were lost before it.
//!
//! Ticks and sequence numbers travel whole, so nothing wraps and no silence is too long.

use std::cmp::Ordering;
use std::time::Duration;

use crate::bits::{BitReader, BitWriter};
use crate::ids::{Epoch, Seat};
use crate::input::Held;
use crate::reason::ProtocolError;
use crate::schema::Schema;
use crate::time::{Tick, Timestamp};

/// The most bytes in a datagram. With QUIC's own it fits the smallest path that QUIC allows.
pub const MAX_DATAGRAM: usize = 1100;

/// While a client calls its link clean, either side may send nothing for this long.
pub const CLEAN_LINK_PAUSE: Duration = Duration::from_millis(200);

// The orders of the Golomb codes: values below 2 to that power take the fewest bits.
const EPOCH_ORDER: u32 = 1;
const TICK_ORDER: u32 = 15;
const SEQ_ORDER: u32 = 14;
const INPUT_LEAD_ORDER: u32 = 2;
const SLACK_ORDER: u32 = 6;
const ACK_DELAY_ORDER: u32 = 5;
const CHANGE_COUNT_ORDER: u32 = 0;
const CHANGE_AGE_ORDER: u32 = 2;

/// The [`Ack::earlier`] of a client that has lost nothing. It is left out on the wire.
const NOTHING_LOST: u32 = u32::MAX;

fn read_tick(reader: &mut BitReader<'_>) -> Result<Tick, ProtocolError> {
    reader.bounded(TICK_ORDER, Tick::MAX.0, "a tick").map(Tick)
}

/// Reads the epoch with which every datagram begins. The rest has a meaning only in that epoch.
pub fn read_epoch(reader: &mut BitReader<'_>) -> Result<Epoch, ProtocolError> {
    Ok(Epoch(reader.bounded(EPOCH_ORDER, u32::MAX.into(), "an epoch")? as u32))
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

    fn write(self, writer: &mut BitWriter) {
        writer.bits(self.0.into(), u16::BITS);
    }

    fn read(reader: &mut BitReader<'_>) -> Result<Self, ProtocolError> {
        Ok(Self(reader.bits(u16::BITS)? as u16))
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
        writer.golomb(epoch.0.into(), EPOCH_ORDER);
        writer.golomb(self.seq, SEQ_ORDER);
        writer.golomb(self.tick.0, TICK_ORDER);
        writer.signed(self.inputs_through.0 as i64 - self.tick.0 as i64, INPUT_LEAD_ORDER);
        writer.flag(self.input_was_late);
        writer.option(self.echo, |writer, echo| {
            echo.stamp.write(writer);
            writer.signed(echo.slack_ms.into(), SLACK_ORDER);
        });
    }

    /// Reads the header that follows the epoch.
    pub fn read(reader: &mut BitReader<'_>) -> Result<Self, ProtocolError> {
        let seq = reader.golomb(SEQ_ORDER)?;
        let tick = read_tick(reader)?;
        let inputs_through = Tick(tick.0.saturating_add_signed(reader.signed(INPUT_LEAD_ORDER)?));
        let input_was_late = reader.flag()?;
        let echo = reader.option(|reader| {
            let stamp = Stamp::read(reader)?;
            let slack_ms = reader.signed(SLACK_ORDER)? as i16;
            Ok(Echo { stamp, slack_ms })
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
        let Some(Self { latest, earlier }) = ack else {
            // Numbers below 0 were never sent. They count as received, so that the mask can be left out.
            return Self { latest: seq, earlier: Self::shifted(NOTHING_LOST, seq) };
        };
        match seq.cmp(&latest) {
            Ordering::Equal => Self { latest, earlier },
            Ordering::Less => Self { latest, earlier: earlier | Self::bit(latest - seq) },
            Ordering::Greater => {
                let ahead = seq - latest;
                Self { latest: seq, earlier: Self::shifted(earlier, ahead) | Self::bit(ahead) }
            }
        }
    }

    /// The bit for the datagram that is `behind` before the latest; none if that is too far back.
    fn bit(behind: u64) -> u32 {
        Self::shifted(1, behind - 1)
    }

    fn shifted(mask: u32, places: u64) -> u32 {
        if places < u32::BITS.into() { mask << places } else { 0 }
    }

    fn write(self, writer: &mut BitWriter) {
        writer.golomb(self.latest, SEQ_ORDER);
        let has_gaps = self.earlier != NOTHING_LOST;
        writer.flag(has_gaps);
        if has_gaps {
            writer.bits(self.earlier.into(), u32::BITS);
        }
    }

    fn read(reader: &mut BitReader<'_>) -> Result<Self, ProtocolError> {
        let latest = reader.golomb(SEQ_ORDER)?;
        let has_gaps = reader.flag()?;
        let earlier = if has_gaps { reader.bits(u32::BITS)? as u32 } else { NOTHING_LOST };
        Ok(Self { latest, earlier })
    }

    /// Whether `seq` is known to have arrived.
    pub fn covers(self, seq: u64) -> bool {
        match self.latest.checked_sub(seq) {
            Some(0) => true,
            Some(behind) => self.earlier & Self::bit(behind) != 0,
            None => false,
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
    /// The client has seen nothing lost or delayed of late, and will send at once if it does. Until then its packets
    /// may be [`CLEAN_LINK_PAUSE`] apart, and it needs neither empty snapshots nor repeats.
    pub link_is_clean: bool,
}

impl InputPacket {
    /// The most changes in a packet: as many as fit at the largest size.
    pub const MAX_CHANGES: usize = 64;

    /// Writes the epoch and the packet.
    pub fn write(&self, epoch: Epoch, schema: &Schema, writer: &mut BitWriter) {
        writer.golomb(epoch.0.into(), EPOCH_ORDER);
        self.stamp.write(writer);
        writer.option(self.ack, |writer, (ack, delay)| {
            ack.write(writer);
            writer.golomb(delay.as_millis().min(u16::MAX.into()) as u64, ACK_DELAY_ORDER);
        });
        writer.option(self.confirmed, |writer, tick| writer.golomb(tick.0, TICK_ORDER));
        writer.golomb(self.through.0, TICK_ORDER);
        writer.golomb(self.changes.len() as u64, CHANGE_COUNT_ORDER);
        let mut previous = None;
        for change in &self.changes {
            writer.golomb(self.through.since(change.tick), CHANGE_AGE_ORDER);
            schema.layout().write_seat(change.seat, writer);
            change.held.write(previous, schema.input(), writer);
            previous = Some(change.held);
        }
        if self.link_is_clean {
            writer.flag(true);
        }
    }

    /// Reads the packet that follows the epoch, reusing this one's memory.
    pub fn read(&mut self, schema: &Schema, reader: &mut BitReader<'_>) -> Result<(), ProtocolError> {
        self.stamp = Stamp::read(reader)?;
        self.ack = reader.option(|reader| {
            let ack = Ack::read(reader)?;
            let delay_ms = reader.bounded(ACK_DELAY_ORDER, u16::MAX.into(), "the ack delay")?;
            Ok((ack, Duration::from_millis(delay_ms)))
        })?;
        self.confirmed = reader.option(read_tick)?;
        self.through = read_tick(reader)?;
        self.changes.clear();
        let count = reader.bounded(CHANGE_COUNT_ORDER, Self::MAX_CHANGES as u64, "the number of inputs")?;
        for _ in 0..count {
            let previous = self.changes.last();
            let oldest = previous.map_or(Tick(0), |change| change.tick);
            let age = reader.bounded(CHANGE_AGE_ORDER, self.through.since(oldest), "the age of an input")?;
            let tick = self.through.back(age);
            let seat = schema.layout().read_seat(reader)?;
            let held = Held::read(previous.map(|change| change.held), schema.input(), reader)?;
            self.changes.push(InputChange { tick, seat, held });
        }
        self.link_is_clean = reader.left() > 0 && reader.flag()?;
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
            let noted = Ack::noting(ack, seq);
            ack = Some(noted);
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
