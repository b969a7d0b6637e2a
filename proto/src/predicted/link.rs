//! The two ends of one client's sets, and the earlier ones that each keeps as baselines.
//!
//! For a client that predicts, each datagram has this between its header and its records:
//!
//! ```text
//! has a set (1), [how many datagrams back its baseline is, or 0 for none; the set], has records (1)
//! ```

use std::collections::VecDeque;

use super::codec::{self, MAX_DATA_BYTES, MAX_MEMBERS};
use super::set::PredictedSet;
use crate::bits::{BitReader, BitWriter};
use crate::datagram::Ack;
use crate::reason::ProtocolError;
use crate::time::Tick;

/// A baseline is at most this many datagrams older than its set.
const MAX_BASELINE_AGE: u64 = 64;
/// A datagram that comes later than this many others can no longer be acknowledged.
const MAX_REORDERING: u64 = 33;
const AGE_ORDER: u32 = 3;

struct NumberedSet {
    seq: u64,
    tick: Tick,
    set: PredictedSet,
}

/// The server's end.
#[derive(Default)]
pub struct SetSender {
    baseline: Option<NumberedSet>,
    /// Oldest first.
    in_flight: VecDeque<NumberedSet>,
}

impl SetSender {
    /// Takes a client's ack.
    pub fn handle_ack(&mut self, ack: Ack) {
        while let Some(sent) = self.in_flight.pop_front_if(|sent| sent.seq <= ack.latest) {
            if ack.covers(sent.seq) {
                self.baseline = Some(sent);
            }
        }
    }

    /// The set of `tick` as the datagram numbered `seq` would carry it; `None` if that takes over `max_bytes`.
    /// If it is sent, follow this with [`Self::note_sent`].
    pub fn encode(&self, seq: u64, tick: Tick, set: &PredictedSet, max_bytes: usize) -> Option<BitWriter> {
        let members = set.members();
        if members.len() > MAX_MEMBERS || members.iter().any(|member| member.data.len() > MAX_DATA_BYTES) {
            return None;
        }
        let mut writer = BitWriter::default();
        match self.baseline.as_ref().filter(|baseline| seq - baseline.seq <= MAX_BASELINE_AGE) {
            Some(baseline) => {
                writer.golomb(seq - baseline.seq, AGE_ORDER);
                codec::write(set, &baseline.set, tick.since(baseline.tick), &mut writer);
            }
            None => {
                writer.golomb(0, AGE_ORDER);
                codec::write(set, &PredictedSet::default(), 0, &mut writer);
            }
        }
        (writer.bit_len() <= 8 * max_bytes).then_some(writer)
    }

    /// Keeps a set, to be a baseline once it is acknowledged.
    pub fn note_sent(&mut self, seq: u64, tick: Tick, set: PredictedSet) {
        while self.in_flight.pop_front_if(|sent| seq - sent.seq >= MAX_BASELINE_AGE).is_some() {}
        self.in_flight.push_back(NumberedSet { seq, tick, set });
    }

    /// Writes the part of a datagram that follows its header.
    pub fn write_part(encoded: Option<&BitWriter>, has_records: bool, writer: &mut BitWriter) {
        writer.option(encoded, BitWriter::append);
        writer.flag(has_records);
    }
}

/// What a datagram has between its header and its records.
#[derive(Debug, PartialEq)]
pub struct SetPart {
    /// The set of the datagram's tick, if it has one.
    pub set: Option<PredictedSet>,
    /// Whether a snapshot's records follow.
    pub has_records: bool,
}

/// The client's end.
#[derive(Default)]
pub struct SetReceiver {
    /// In the order of their arrival.
    received: VecDeque<NumberedSet>,
}

impl SetReceiver {
    /// Reads the part of the datagram numbered `seq`. `None` if that is so late that its baseline is forgotten:
    /// treat it as lost.
    pub fn read(
        &mut self,
        seq: u64,
        tick: Tick,
        reader: &mut BitReader<'_>,
    ) -> Result<Option<SetPart>, ProtocolError> {
        let mut set = None;
        if reader.flag()? {
            let age = reader.bounded(AGE_ORDER, MAX_BASELINE_AGE.min(seq), "the age of a set's baseline")?;
            set = Some(match self.received.iter().find(|old| old.seq == seq - age) {
                _ if age == 0 => codec::read(&PredictedSet::default(), 0, reader)?,
                Some(baseline) => codec::read(&baseline.set, tick.since(baseline.tick), reader)?,
                None => return Ok(None),
            });
        }
        let has_records = reader.flag()?;
        if !has_records {
            reader.finish()?;
        }
        if let Some(set) = &set {
            self.keep(NumberedSet { seq, tick, set: set.clone() });
        }
        Ok(Some(SetPart { set, has_records }))
    }

    fn keep(&mut self, new: NumberedSet) {
        const KEPT: u64 = MAX_BASELINE_AGE + MAX_REORDERING;
        self.received.retain(|old| old.seq != new.seq && new.seq.saturating_sub(old.seq) <= KEPT);
        if self.received.len() > 2 * KEPT as usize {
            self.received.pop_front();
        }
        self.received.push_back(new);
    }
}
