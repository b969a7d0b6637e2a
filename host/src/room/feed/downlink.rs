//! What all datagrams to one client share: their header, and the congestion control.

use std::time::Duration;

use tickwire_proto::datagram::{Ack, Echo, Header, InputPacket, Stamp};
use tickwire_proto::snapshot::Cadence;
use tickwire_proto::{Epoch, Tick, Timestamp};

use super::congestion::CongestionControl;
use crate::effect::Effect;
use crate::environment::Environment;
use crate::ids::PeerId;
use crate::room::context::RoomContext;

/// A client is sent at least this many datagrams a second, however rare its snapshots. Its acks, its stream,
/// the repair of losses and its knowledge that the server is there all ride on them.
pub(in crate::room) const MIN_DATAGRAMS: u16 = 10;
/// This many datagrams echo every stamp, while the client's clock settles.
const SETTLING_DATAGRAMS: u64 = 64;
/// After that, one echo in this time keeps it in step.
const ECHO_PAUSE: Duration = Duration::from_millis(60);

/// The tick that datagrams are sent for.
#[derive(Clone, Copy)]
pub(in crate::room) struct Moment {
    pub epoch: Epoch,
    pub tick: Tick,
    /// When the tick was due.
    pub time: Timestamp,
}

pub(in crate::room) struct Downlink {
    pub(super) congestion: CongestionControl,
    /// The newest input packet's stamp and arrival, until they are echoed.
    unechoed: Option<(Stamp, Timestamp)>,
    next_echo: Timestamp,
    /// The client's inputs have come up to this tick.
    pub inputs_through: Tick,
    /// Whether to tell the client that it should run further ahead.
    pub input_was_late: bool,
    /// Whether changes of input have come since the last datagram. The client repeats them until it hears so.
    owes_input_ack: bool,
}

impl Downlink {
    /// `games_limit` is in bytes a second.
    pub(super) fn new(env: &Environment, cadence: Cadence, games_limit: u32) -> Self {
        let max_rate = env.settings.limits.snapshot_bytes_per_second.get().min(games_limit) as f32;
        Self {
            congestion: CongestionControl::new(env.now(), max_rate, cadence.per_second()),
            unechoed: None,
            next_echo: env.now(),
            inputs_through: Tick(0),
            input_was_late: false,
            owes_input_ack: false,
        }
    }

    /// Whether the client has been sent a datagram.
    pub fn has_begun(&self) -> bool {
        self.congestion.next_seq() > 0
    }

    /// The round trip of the path to the client, without queues.
    pub fn path_rtt(&self) -> Duration {
        self.congestion.path_rtt()
    }

    /// Whether the client can do without a datagram that has only a header.
    pub(super) fn may_pause(&self) -> bool {
        self.congestion.link_is_clean && !self.owes_input_ack && !self.input_was_late
    }

    /// Takes the ack and the timing of an input packet. Returns the ack if it tells of a newer datagram.
    pub(super) fn handle_packet(&mut self, env: &Environment, packet: &InputPacket) -> Option<Ack> {
        self.unechoed = Some((packet.stamp, env.now()));
        self.owes_input_ack |= !packet.changes.is_empty();
        self.congestion.link_is_clean = packet.link_is_clean;
        let (ack, held) = packet.ack?;
        self.congestion.handle_ack(env.now(), ack, held, &env.metrics).then_some(ack)
    }

    /// Tells the client how early its last packet was for this tick, which is what it sets its clock by.
    fn take_echo(&mut self, now: Timestamp, moment: Moment) -> Option<Echo> {
        let (stamp, arrived) = self.unechoed.take()?;
        if self.congestion.next_seq() >= SETTLING_DATAGRAMS && now < self.next_echo {
            return None;
        }
        self.next_echo = now + ECHO_PAUSE;
        let slack_ms = (moment.time.as_micros() as i64 - arrived.as_micros() as i64).div_euclid(1000);
        Some(Echo { stamp, slack_ms: slack_ms.clamp(i16::MIN.into(), i16::MAX.into()) as i16 })
    }

    /// Begins a datagram in the scratch writer.
    pub(super) fn begin_datagram(&mut self, cx: &mut RoomContext<'_>, moment: Moment) {
        let header = Header {
            seq: self.congestion.next_seq(),
            tick: moment.tick,
            inputs_through: self.inputs_through,
            input_was_late: std::mem::take(&mut self.input_was_late),
            echo: self.take_echo(cx.now(), moment),
        };
        self.owes_input_ack = false;
        cx.resources.writer.clear();
        header.write(moment.epoch, &mut cx.resources.writer);
    }

    /// Sends what is in the scratch writer.
    pub(super) fn finish_datagram(&mut self, cx: &mut RoomContext<'_>, to: PeerId) {
        let bytes = cx.resources.writer.to_bytes();
        self.congestion.note_sent(cx.now(), bytes.len(), &cx.env.metrics);
        cx.effects.push(Effect::SendDatagram { to, bytes });
    }
}
