//! The snapshots for one client.

use tickwire_proto::datagram::{Ack, InputPacket, MAX_DATAGRAM};
use tickwire_proto::predicted::SetSender;
use tickwire_proto::snapshot::{PacketOptions, Sender, Table, Viewer};
use tickwire_proto::{BitWriter, EntityId, Seat};
use tickwire_sim::{Rules, World};

use super::downlink::{Downlink, Moment};
use super::lull::Lull;
use super::sets::SetFeed;
use crate::effect::Effect;
use crate::environment::Environment;
use crate::ids::PeerId;
use crate::room::context::RoomContext;
use crate::room::play::TickSchedule;

pub(in crate::room) struct SnapshotFeed {
    pub downlink: Downlink,
    sender: Sender,
    viewer: Viewer,
    /// `Some` if the client predicts with the game's own `step`.
    sets: Option<Box<SetFeed>>,
    /// The newest ack waits for the next snapshot, when the table that it is about is in the cache.
    ack: Option<Ack>,
    lull: Lull,
    /// Whether the last snapshot took more than one datagram.
    overflowed: bool,
}

impl SnapshotFeed {
    pub fn new(env: &Environment, schedule: TickSchedule, rules: &Rules, reads_deltas: bool) -> Self {
        Self {
            downlink: Downlink::new(env, schedule.datagrams, rules.snapshot_bytes_per_second()),
            sender: if reads_deltas { Sender::default().with_deltas() } else { Sender::default() },
            viewer: Viewer::default(),
            sets: None,
            ack: None,
            lull: Lull::new(rules.schema().tick_rate(), schedule.snapshots),
            overflowed: false,
        }
    }

    pub fn send_sets(&mut self) {
        self.sets = Some(Box::default());
        self.sender.note_sets();
    }

    pub(super) fn has_sets(&self) -> bool {
        self.sets.is_some()
    }

    pub(super) fn handle_packet(&mut self, env: &Environment, packet: &InputPacket) {
        if let Some(ack) = self.downlink.handle_packet(env, packet) {
            self.ack = Some(ack);
            if let Some(sets) = &mut self.sets {
                sets.handle_ack(ack);
            }
        }
    }

    /// Asks the game what the holder of `seats` may see and cares about. Says whether that has a focus.
    pub fn update_viewer(&mut self, seats: &[Seat], world: &World) -> bool {
        world.update_viewer(seats, &mut self.viewer);
        !self.viewer.foci.is_empty()
    }

    /// Starts loading what [`Self::send_snapshot`] will touch.
    pub fn prefetch(&self) {
        self.sender.prefetch();
        self.downlink.congestion.prefetch();
    }

    /// Call it after every update of the table, which was of `world`. Says whether the client is to get a snapshot.
    /// `has_messages` says whether something waits on its stream, which leaves only along with a datagram.
    pub fn observe(&mut self, world: &World, table: &Table, has_messages: impl FnOnce() -> bool) -> bool {
        let sees = |id| world.sees(&self.viewer.seats, id);
        let rule = world.rules().hides_entities().then_some(&sees as &dyn Fn(EntityId) -> bool);
        self.sender.observe_by_rule(table, &self.viewer, rule);
        self.take_ack(table);
        let has_news =
            !self.downlink.may_pause() || !self.sender.is_still(table, &self.viewer) || has_messages();
        !self.lull.skips(table.tick(), has_news)
    }

    fn take_ack(&mut self, table: &Table) {
        if let Some(ack) = self.ack.take() {
            self.sender.handle_ack(table, ack);
        }
        // A client can tell that it has lost nothing of its own entities only from a snapshot in one datagram.
        self.sender.send_predicted_once(self.downlink.congestion.link_is_clean && !self.overflowed);
    }

    /// Sends the snapshot that [`Self::observe`] has asked for.
    pub fn send_snapshot(
        &mut self,
        cx: &mut RoomContext<'_>,
        to: PeerId,
        world: &World,
        table: &Table,
        moment: Moment,
    ) {
        let mut set = None;
        if let Some(sets) = &mut self.sets
            && self.downlink.congestion.window(cx.now()).is_some()
        {
            set = sets.take_due(cx.now(), self.downlink.congestion.next_seq(), world, &self.viewer);
        }
        let spare_bits = 8 * world.rules().schema().spare_datagram_bytes();
        if let Some(large) = set.take_if(|set| set.bit_len() > spare_bits) {
            self.downlink.begin_datagram(cx, moment);
            SetSender::write_part(Some(&large), false, &mut cx.resources.writer);
            self.downlink.finish_datagram(cx, to);
        }
        self.send_records(cx, to, table, moment, set);
    }

    /// Sends what the client lacks of the table's last update, in at least one datagram if the link has space.
    pub fn continue_snapshot(&mut self, cx: &mut RoomContext<'_>, to: PeerId, table: &Table, moment: Moment) {
        self.sender.rewind();
        self.take_ack(table);
        self.send_records(cx, to, table, moment, None);
    }

    /// `set` goes into the first datagram, on top of what the link has space for.
    fn send_records(
        &mut self,
        cx: &mut RoomContext<'_>,
        to: PeerId,
        table: &Table,
        moment: Moment,
        mut set: Option<BitWriter>,
    ) {
        cx.effects.push(Effect::Wake(to));
        let mut window = self.downlink.congestion.window(cx.now());
        if window.is_none() {
            debug_assert!(set.is_none(), "a set is made only for a datagram that will be sent");
            cx.env.metrics.skipped_snapshots.increment(1);
        }
        self.overflowed = false;
        while let Some(bytes) = window {
            self.downlink.begin_datagram(cx, moment);
            let mut max_bits = bytes * 8;
            if self.sets.is_some() {
                let set = set.take();
                max_bits = (8 * MAX_DATAGRAM).min(max_bits + set.as_ref().map_or(0, BitWriter::bit_len));
                SetSender::write_part(set.as_ref(), true, &mut cx.resources.writer);
            }
            let congestion = &self.downlink.congestion;
            let options =
                PacketOptions { seq: congestion.next_seq(), max_bits, repeat: congestion.is_lossy() };
            let has_more = self.sender.write(table, &self.viewer, options, &mut cx.resources.writer);
            self.downlink.finish_datagram(cx, to);
            if !has_more {
                break;
            }
            self.overflowed = true;
            window = self.downlink.congestion.window(cx.now());
        }
    }
}
