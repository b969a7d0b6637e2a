//! The client's datagrams: when one is due, and what goes into it.
//!
//! Each carries the inputs that the server may lack, and acknowledges the server's datagrams. Its turn comes at the
//! input rate. On a clean link a turn is passed up unless a change of input waits for its ack. A packet also leaves
//! when many datagrams wait for theirs, and in any case as a heartbeat.

use std::time::Duration;

use tickwire_proto::datagram::{Ack, CLEAN_LINK_PAUSE, InputPacket, Stamp};
use tickwire_proto::message::Start;
use tickwire_proto::snapshot::Cadence;
use tickwire_proto::{BitWriter, Epoch};
use tickwire_sim::{Schema, Tick, Timestamp};

use super::clock::HEARTBEAT;
use super::inputs::LocalInputs;
use super::tuning::Tuning;

/// An ack covers 33 datagrams, so one leaves after this many whether or not inputs are due.
const ACK_EVERY: u64 = 16;
/// Once this much has come, its ack does not wait for long even on a clean link. Predicted sets are differences from
/// the last one acknowledged, and congestion control steers by acks.
const MAX_UNACKED_BYTES: usize = 1100;

/// The server's datagrams that have come.
#[derive(Clone, Copy)]
struct ReceivedDatagrams {
    ack: Ack,
    /// When the one with the highest number came.
    latest_at: Timestamp,
}

/// The last packet that left.
struct LastPacket {
    at: Timestamp,
    /// The latest datagram that it acknowledged.
    acked_seq: u64,
}

/// A packet that no header has yet shown to have arrived.
#[derive(Clone, Copy)]
struct AwaitedPacket {
    sent_at: Timestamp,
    through: Tick,
}

pub(super) struct Uplink {
    /// The ticks whose closing sends a packet. At equal rates the server steps on these ticks too.
    cadence: Cadence,
    interval: u16,
    /// The server steps on the multiples of this tick.
    step_interval: u64,
    /// The ticks for which a packet may wait for a datagram to reply to.
    reply_wait: u64,
    received: Option<ReceivedDatagrams>,
    last: LastPacket,
    /// The last tick of input that has had its turn.
    through: Tick,
    awaited: Option<AwaitedPacket>,
    /// Of the datagrams since the last packet.
    unacked_bytes: usize,
    pub link_is_clean: bool,
    /// These two keep their memory from one packet to the next.
    packet: InputPacket,
    writer: BitWriter,
}

impl Uplink {
    pub fn new(now: Timestamp, start: &Start, tuning: &Tuning) -> Self {
        let cadence = Cadence::new(start.schema.tick_rate(), tuning.input_rate);
        let interval = if start.schema.input().is_empty() { 0 } else { cadence.longest_gap() };
        let replies = tuning.replies && start.send_interval <= interval;
        Self {
            cadence,
            interval,
            step_interval: start.step_interval.max(1).into(),
            reply_wait: if replies { start.send_interval.into() } else { 0 },
            received: None,
            last: LastPacket { at: now, acked_seq: 0 },
            through: start.tick.min(Tick::MAX),
            awaited: None,
            unacked_bytes: 0,
            link_is_clean: false,
            packet: InputPacket::default(),
            writer: BitWriter::default(),
        }
    }

    /// The most ticks between packets of input; 0 in a game without held input.
    pub fn interval(&self) -> u16 {
        self.interval
    }

    /// `None` until the server's first datagram, before which the client sends none.
    pub fn ack(&self) -> Option<Ack> {
        Some(self.received?.ack)
    }

    /// The datagram `seq` has come with this many bytes, and `ack` includes it.
    pub fn note_datagram(&mut self, now: Timestamp, seq: u64, bytes: usize, ack: Ack) {
        self.unacked_bytes += bytes;
        let latest_at = match self.received {
            Some(received) if seq != ack.latest => received.latest_at,
            _ => now,
        };
        self.received = Some(ReceivedDatagrams { ack, latest_at });
    }

    /// Takes a header's `inputs_through`. Returns whether a packet has failed to arrive within `round_trip`.
    pub fn has_lost_packet(&mut self, now: Timestamp, inputs_through: Tick, round_trip: Duration) -> bool {
        self.awaited.take_if(|awaited| awaited.through <= inputs_through);
        self.awaited.take_if(|awaited| now - awaited.sent_at > round_trip).is_some()
    }

    fn earliest_send_tick(&self) -> Tick {
        self.cadence.next_after(self.through)
    }

    /// The tick whose closing sends the next packet, even with no datagram to reply to.
    pub fn latest_send_tick(&self) -> Tick {
        self.earliest_send_tick() + self.reply_wait
    }

    /// Whether the inputs up to `closed` have their turn.
    pub fn are_inputs_due(&self, now: Timestamp, closed: Tick) -> bool {
        let can_reply = self.received.is_some_and(|received| received.latest_at == now);
        let due = if can_reply { self.earliest_send_tick() } else { self.latest_send_tick() };
        closed >= due
    }

    /// No packet leaves on the turn of the inputs up to `closed`.
    pub fn pass_turn(&mut self, closed: Tick) {
        self.through = closed;
    }

    /// Whether the server can wait for its ack.
    pub fn may_pause(&self) -> bool {
        self.link_is_clean && self.unacked_bytes < MAX_UNACKED_BYTES
    }

    fn heartbeat(&self) -> Duration {
        if self.may_pause() { CLEAN_LINK_PAUSE } else { HEARTBEAT }
    }

    /// Whether a packet is due even without new inputs.
    pub fn is_ack_due(&self, now: Timestamp) -> bool {
        let has_many_unacked = self.ack().is_some_and(|ack| ack.latest >= self.last.acked_seq + ACK_EVERY);
        has_many_unacked || now - self.last.at >= self.heartbeat()
    }

    pub fn next_heartbeat(&self, now: Timestamp) -> Timestamp {
        let since = if self.received.is_some() { self.last.at } else { now };
        since + self.heartbeat()
    }

    /// The tick by which the server needs the next packet, if the clock is to learn from how late that leaves.
    pub fn deadline(&self, inputs: &LocalInputs) -> Option<Tick> {
        // How long a reply waits depends on the clock's lead, which must not follow it in turn. The clock
        // then keeps its first estimate, a whole interval.
        if self.reply_wait > 0 {
            return None;
        }
        let has_new_ticks = inputs.closed() > self.through;
        let is_under_way = inputs.acked() > Tick(0);
        let first_new = self.through + 1;
        (has_new_ticks && is_under_way).then(|| Tick(first_new.0.next_multiple_of(self.step_interval)))
    }

    /// The packet that leaves now. In `inputs` sync, `confirmed` is the last tick whose frame has come.
    pub fn write_packet(
        &mut self,
        now: Timestamp,
        epoch: Epoch,
        schema: &Schema,
        inputs: &mut LocalInputs,
        confirmed: Option<Tick>,
    ) -> Vec<u8> {
        inputs.fill(&mut self.packet);
        self.packet.stamp = Stamp::of(now);
        self.packet.ack = self.received.map(|received| (received.ack, now - received.latest_at));
        self.packet.confirmed = confirmed;
        self.packet.link_is_clean = self.link_is_clean;
        self.writer.clear();
        self.packet.write(epoch, schema, &mut self.writer);
        let acked_seq = self.ack().map_or(0, |ack| ack.latest);
        self.last = LastPacket { at: now, acked_seq };
        self.through = inputs.closed();
        self.unacked_bytes = 0;
        self.awaited.get_or_insert(AwaitedPacket { sent_at: now, through: self.through });
        self.writer.to_bytes()
    }
}
