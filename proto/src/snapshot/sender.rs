//! The server's side of one client's snapshots: it follows the table, writes packets and takes acks.

use super::in_flight::{Delivery, InFlight, SentPacket};
use super::send_queue::SendQueue;
use super::slots::{SlotSet, slots_in_word};
use super::table::Table;
use crate::bits::BitWriter;
use crate::datagram::Ack;
use crate::ids::{EntityId, Seat, Team};
use crate::layout::{END_TAG, SLOT_WIDTH_BITS};
use crate::prefetch::prefetch;
use crate::viewer::Viewer;

/// With more packets than this unacknowledged, the oldest counts as lost. A game that is faster than
/// [`USUAL_TICK_RATE`] gets a multiple of it, so that it still lasts for a second or more.
const MAX_IN_FLIGHT: usize = 64;
const USUAL_TICK_RATE: u16 = 60;
/// A packet ends with the two flags of [`Applied`](super::Applied).
const TRAILING_FLAGS: usize = 2;

/// How to write one packet of a snapshot.
#[derive(Clone, Copy, Debug)]
pub struct PacketOptions {
    /// The sequence number by which the client will acknowledge it.
    pub seq: u64,
    /// The most bits that the writer may hold afterwards. A packet is never left empty while something is
    /// due, so its first record may exceed this.
    pub max_bits: usize,
    /// Send each record once more in the next snapshot, unless its ack comes first. On a lossy link that
    /// makes up for a loss sooner than a round trip would.
    pub repeat: bool,
}

/// What the last update means for the 64 slots of one word of a [`SlotSet`].
struct WordChanges {
    /// The slots that enter or leave interest.
    crossing: u64,
    /// The slots that stay of interest, and have new versions.
    updated: u64,
}

/// The slots of interest to one client, now and before the table's last update.
#[derive(Debug, Default)]
struct Interest {
    current: SlotSet,
    previous: SlotSet,
    /// The viewer's seats and teams, which decide what it may see.
    seats: Vec<Seat>,
    teams: Vec<Team>,
    /// Whether those changed in the last update. Every slot of interest then enters afresh.
    rights_changed: bool,
}

impl Interest {
    fn update(&mut self, table: &Table, viewer: &Viewer, sees: Option<&dyn Fn(EntityId) -> bool>) {
        std::mem::swap(&mut self.current, &mut self.previous);
        self.previous.grow(table.slots().len());
        table.select_interest(viewer, &self.previous, &mut self.current);
        if let Some(sees) = sees {
            table.remove_unseen(viewer, sees, &mut self.current);
        }
        self.rights_changed = self.seats != viewer.seats || self.teams != viewer.teams;
        if self.rights_changed {
            self.seats.clone_from(&viewer.seats);
            self.teams.clone_from(&viewer.teams);
        }
    }

    fn word_count(&self) -> usize {
        self.current.words().len()
    }

    #[inline]
    fn changes(&self, word: usize, table: &Table) -> WordChanges {
        let now = self.current.words()[word];
        let before = self.previous.words()[word];
        let crossing = if self.rights_changed { now | before } else { now ^ before };
        WordChanges { crossing, updated: now & !crossing & table.changed().words()[word] }
    }
}

/// The server's side of one client's snapshots.
#[derive(Debug, Default)]
pub struct Sender {
    interest: Interest,
    queue: SendQueue,
    in_flight: InFlight,
    /// How much of the queue the current snapshot has written; `None` before its first packet.
    written: Option<usize>,
}

impl Sender {
    /// A sender to a replica [with deltas](super::Replica::with_deltas).
    pub fn with_deltas(mut self) -> Self {
        self.queue.reads_deltas = true;
        self
    }

    /// Says that the client predicts from [sets](crate::predicted). Its own entities then need not be exact in
    /// every snapshot, and are sent like any others.
    pub fn note_sets(&mut self) {
        self.queue.has_sets = true;
    }

    /// Says whether the client's predicted entities are sent once like any others. By default they are in every
    /// snapshot until they are acknowledged, which keeps them exact through any loss.
    pub fn send_predicted_once(&mut self, once: bool) {
        if self.queue.sends_once && !once {
            for record in self.in_flight.records() {
                self.queue.repeat_if_urgent(record.slot.into());
            }
        }
        self.queue.sends_once = once;
    }

    /// Whether nothing is due, and nothing that the client holds moves by itself. A snapshot would then tell it
    /// only the time.
    pub fn is_still(&self, table: &Table, viewer: &Viewer) -> bool {
        !self.queue.has_records() && !table.moves_for(viewer, &self.interest.current)
    }

    /// Starts loading what the next snapshot will touch. Call it while another client's is written.
    pub fn prefetch(&self) {
        self.queue.prefetch();
        self.in_flight.prefetch();
        prefetch(self.interest.current.words());
        prefetch(self.interest.previous.words());
    }

    /// Notes what the table's last update means for this client. Call it after every update, whether
    /// or not a snapshot is then written.
    pub fn observe(&mut self, table: &Table, viewer: &Viewer) {
        self.observe_by_rule(table, viewer, None);
    }

    /// The same for a game that hides entities. The client is told nothing of those for which `sees` is false,
    /// unless they are its own.
    pub fn observe_by_rule(
        &mut self,
        table: &Table,
        viewer: &Viewer,
        sees: Option<&dyn Fn(EntityId) -> bool>,
    ) {
        self.written = None;
        self.queue.resize(table.slots().len());
        self.interest.update(table, viewer, sees);
        if self.queue.is_large() {
            self.prefetch_touched_slots(table);
        }
        for word in 0..self.interest.word_count() {
            let changes = self.interest.changes(word, table);
            for slot in slots_in_word(word, changes.crossing) {
                if self.interest.current.contains(slot) {
                    self.queue.enter(slot, table, viewer);
                } else {
                    self.queue.leave(slot);
                }
            }
            for slot in slots_in_word(word, changes.updated) {
                self.queue.change(slot, table.changed_groups(slot));
            }
        }
    }

    fn prefetch_touched_slots(&self, table: &Table) {
        for word in 0..self.interest.word_count() {
            let changes = self.interest.changes(word, table);
            for slot in slots_in_word(word, changes.crossing | changes.updated) {
                self.queue.prefetch_slot(slot);
            }
        }
        for record in self.in_flight.records() {
            self.queue.prefetch_slot(record.slot.into());
        }
    }

    /// Lets the next packet start afresh on the table's last update, with what has been found lost since
    /// and what did not fit.
    pub fn rewind(&mut self) {
        self.written = None;
    }

    /// Takes a client's ack. A packet that it skips is taken for lost, and what it carried falls due.
    pub fn handle_ack(&mut self, table: &Table, ack: Ack) {
        self.in_flight.acknowledge(ack, |record, sent, delivery| {
            self.queue.settle(table, record, sent, delivery);
        });
    }

    /// Appends one packet of the current snapshot to `writer`. Returns whether more is due.
    pub fn write(
        &mut self,
        table: &Table,
        viewer: &Viewer,
        options: PacketOptions,
        writer: &mut BitWriter,
    ) -> bool {
        let tag_bits = table.schema().layout().tag_bits;
        let max_bits = options.max_bits.saturating_sub(tag_bits as usize + TRAILING_FLAGS);
        writer.bits(table.slot_bits().into(), SLOT_WIDTH_BITS);
        let is_first_packet = self.written.is_none();
        if is_first_packet {
            self.queue.plan(table, viewer, max_bits.saturating_sub(writer.bit_len()));
        }

        let first = self.written.unwrap_or(0);
        let mut next = first;
        while let Some((slot, message)) = self.queue.get(next) {
            if next > first && writer.bit_len() + table.size(slot, message) > max_bits {
                break;
            }
            table.write(slot, message, writer);
            let record = self.queue.mark_sent(slot, message, options.repeat);
            self.in_flight.push_record(record);
            next += 1;
        }
        self.written = Some(next);

        let predicted_exact = is_first_packet && !self.queue.sends_once && !self.queue.has_urgent_from(next);
        let more_is_due = self.queue.has_due_from(next);
        writer.bits(END_TAG, tag_bits);
        writer.flag(predicted_exact);
        writer.flag(!more_is_due);

        self.in_flight.push_packet(SentPacket {
            seq: options.seq,
            tick: table.tick(),
            records: next - first,
        });
        self.limit_in_flight(table);
        more_is_due
    }

    /// Bounds the memory of a client that sends no acks.
    fn limit_in_flight(&mut self, table: &Table) {
        let multiple = table.schema().tick_rate().0.div_ceil(USUAL_TICK_RATE);
        if self.in_flight.packet_count() > MAX_IN_FLIGHT * usize::from(multiple) {
            self.in_flight
                .give_up_oldest(|record, sent| self.queue.settle(table, record, sent, Delivery::Lost));
        }
    }
}
