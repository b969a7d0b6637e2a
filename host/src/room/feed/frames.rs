//! The frames and keyframes for one client that simulates.
//!
//! Every datagram repeats all frames that the client has not confirmed, so a lost one needs no repair. What
//! grows too large or too old for that goes on the stream.

use std::time::Duration;

use tickwire_proto::datagram::{InputPacket, MAX_DATAGRAM};
use tickwire_proto::frame::Span;
use tickwire_proto::message::ServerMessage;
use tickwire_proto::snapshot::Cadence;
use tickwire_proto::{Schema, Tick, TickRate, Timestamp};

use super::downlink::{Downlink, MIN_DATAGRAMS, Moment};
use crate::effect::Effect;
use crate::environment::Environment;
use crate::ids::PeerId;
use crate::room::context::RoomContext;

/// A client gets at most one keyframe in this time, however often it asks.
const KEYFRAME_PAUSE: Duration = Duration::from_secs(1);
/// Once a keyframe has been on its way for this many seconds, the frames queue behind it on the stream.
/// In datagrams they would be dropped, and take the link's bytes from the keyframe.
const SLOW_KEYFRAME: u64 = 2;
/// Frames that are unconfirmed for this many seconds go on the stream, before the room forgets them.
const MAX_UNCONFIRMED: u64 = 5;
/// The most bytes of frames in a datagram, beside its header.
const MAX_FRAME_BYTES: usize = MAX_DATAGRAM - 40;

pub(in crate::room) struct FrameFeed {
    pub downlink: Downlink,
    ticks_per_second: u64,
    /// The client has the frames up to this tick, or will have them from the stream.
    confirmed: Tick,
    cadence: Cadence,
    /// While a slow keyframe needs the link.
    idle_cadence: Cadence,
    /// The tick from which the cadence counts; `None` before the first datagram.
    cadence_origin: Option<Tick>,
    /// The last tick that was considered for a datagram.
    last_considered: Tick,
    /// Set while the client is owed a keyframe: it needs the events after this tick too.
    keyframe_owed: Option<Tick>,
    next_keyframe: Timestamp,
    /// The tick of the last keyframe, until the client has it and most of the frames since.
    loading: Option<Tick>,
}

impl FrameFeed {
    /// It begins with a keyframe owed.
    pub fn new(env: &Environment, cadence: Cadence, tick_rate: TickRate) -> Self {
        Self {
            downlink: Downlink::new(env, cadence, u32::MAX),
            ticks_per_second: tick_rate.0.into(),
            confirmed: Tick(0),
            cadence,
            idle_cadence: Cadence::new(tick_rate, MIN_DATAGRAMS),
            cadence_origin: None,
            last_considered: Tick(0),
            keyframe_owed: Some(Tick(0)),
            next_keyframe: env.now(),
            loading: None,
        }
    }

    /// `tick` is the server's.
    pub(super) fn handle_packet(&mut self, env: &Environment, packet: &InputPacket, tick: Tick) {
        self.downlink.handle_packet(env, packet);
        let Some(received) = packet.confirmed else { return };
        self.confirmed = self.confirmed.max(received.min(tick));
        if tick.since(received) < MAX_UNCONFIRMED * self.ticks_per_second {
            self.loading.take_if(|keyframe| received >= *keyframe);
        }
    }

    /// The client wants a fresh state, and has shown the events up to `confirmed`.
    pub fn owe_keyframe(&mut self, confirmed: Tick) {
        self.keyframe_owed = Some(confirmed);
    }

    pub fn is_keyframe_due(&self, now: Timestamp) -> bool {
        self.keyframe_owed.is_some() && now >= self.next_keyframe
    }

    /// The caller must send the events after the tick that this returns, and then the keyframe of `tick`.
    pub fn take_owed_keyframe(&mut self, now: Timestamp, tick: Tick) -> Option<Tick> {
        let events_after = self.keyframe_owed.take()?;
        self.confirmed = tick;
        self.loading = Some(tick);
        self.next_keyframe = now + KEYFRAME_PAUSE;
        Some(events_after)
    }

    /// Whether frames are to be sent at `tick`. After urgent ones the cadence starts anew.
    pub fn take_turn(&mut self, tick: Tick, is_urgent: bool) -> bool {
        let previous = std::mem::replace(&mut self.last_considered, tick);
        let cadence = if self.is_loading_slowly(tick) { self.idle_cadence } else { self.cadence };
        match self.cadence_origin {
            Some(origin) if !is_urgent => cadence.falls_in(previous.back(origin.0), tick.back(origin.0)),
            _ => {
                self.cadence_origin = Some(tick);
                true
            }
        }
    }

    fn is_loading_slowly(&self, tick: Tick) -> bool {
        self.loading.is_some_and(|keyframe| tick.since(keyframe) > SLOW_KEYFRAME * self.ticks_per_second)
    }

    /// Whether the unconfirmed frames belong on the stream, whatever their size.
    fn needs_stream(&self, tick: Tick) -> bool {
        self.is_loading_slowly(tick) || tick.since(self.confirmed) > MAX_UNCONFIRMED * self.ticks_per_second
    }

    /// Sends the frames that the client has not confirmed.
    pub fn send_frames(
        &mut self,
        cx: &mut RoomContext<'_>,
        to: PeerId,
        frames: &Span,
        schema: &Schema,
        moment: Moment,
    ) {
        cx.effects.push(Effect::Wake(to));
        let has_window = self.downlink.congestion.window(cx.now()).is_some();
        let needs_stream = self.needs_stream(moment.tick);
        if !has_window && !needs_stream {
            return;
        }
        let mut after = self.confirmed;
        // A client that is behind the room's frames sees the gap, and asks for a keyframe.
        if self.keyframe_owed.is_some() || after < frames.after {
            after = moment.tick;
        }
        if after < moment.tick {
            write_frames(cx, frames, after, schema);
            if needs_stream || cx.resources.writer.bit_len() > MAX_FRAME_BYTES * 8 {
                stream_written_frames(cx, to, moment.tick);
                self.confirmed = moment.tick;
                after = moment.tick;
            }
        }
        if has_window {
            self.downlink.begin_datagram(cx, moment);
            frames.write(after, schema, &mut cx.resources.writer);
            self.downlink.finish_datagram(cx, to);
        }
    }

    /// Puts all frames that the client has not confirmed on the stream, because no datagram will follow.
    pub fn send_last_frames(&self, cx: &mut RoomContext<'_>, to: PeerId, frames: &Span, schema: &Schema) {
        if self.keyframe_owed.is_none() {
            write_frames(cx, frames, self.confirmed, schema);
            stream_written_frames(cx, to, frames.through);
        }
    }
}

fn write_frames(cx: &mut RoomContext<'_>, frames: &Span, after: Tick, schema: &Schema) {
    cx.resources.writer.clear();
    frames.write(after, schema, &mut cx.resources.writer);
}

fn stream_written_frames(cx: &mut RoomContext<'_>, to: PeerId, through: Tick) {
    let frames = ServerMessage::Frames(through, cx.resources.writer.to_bytes());
    cx.effects.send(to, &frames);
}
