//! A real-time match on the client, from one `Start` to the next: datagrams in, ticks of input out.
//!
//! | Part | Job |
//! |---|---|
//! | `clock` | Which tick the inputs are for, and which tick is drawn |
//! | `link` | Whether the link loses packets, or is clean |
//! | `inputs`, `uplink` | The player's inputs by tick, and the packets that carry them |
//! | `interpolation`, `prediction` | In `snapshots` sync: the others' entities, and the player's own |
//! | `local_world`, `border`, `lead` | In `snapshots` sync: prediction by the game's own `step`, and its seam with the rest |
//! | `shedding` | Keeps that prediction within a frame's time |
//! | `rollback`, `catch_up` | In `inputs` sync: the confirmed world and the predicted one |
//! | `smoothing` | In both: fades a correction out |

mod border;
mod catch_up;
mod clock;
mod guess;
mod inputs;
mod interpolation;
mod lead;
mod link;
mod local_world;
mod prediction;
mod rollback;
mod shedding;
mod smoothing;
mod tuning;
mod uplink;

use std::sync::Arc;
use std::time::Duration;

use tickwire_proto::datagram::{Ack, Header, read_epoch};
use tickwire_proto::frame::Command;
use tickwire_proto::input::{Held, PackedInput};
use tickwire_proto::message::{Start, SyncMode};
use tickwire_proto::snapshot::Cadence;
use tickwire_proto::stream::Outbox;
use tickwire_proto::{BitReader, Epoch, ProtocolError};
use tickwire_sim::{Entities, Entity, Level, Rules, Schema, Seat, Tick, Timestamp, World};

use self::clock::ClockSync;
use self::inputs::{LatencyTimer, LocalInputs};
use self::interpolation::{Interpolation, Losses};
pub(crate) use self::local_world::build_level;
pub(crate) use self::rollback::Rollback;
pub(crate) use self::tuning::Tuning;
use self::uplink::Uplink;
use crate::autoplay::Autoplay;
use crate::event_queue::EventQueue;
use crate::log;
use crate::scene::Scene;

/// The view delay changes at most this often in a second, since each change takes a place in the input packets.
const VIEW_DELAY_RATE: u16 = 60;
/// After a pause this long, packets have waited in a buffer and the client's timing means nothing.
const SUSPENSION: Duration = Duration::from_secs(1);
/// The client never asks to be woken sooner than this, so that rounding cannot make its caller spin.
const MIN_SLEEP: Duration = Duration::from_micros(500);

/// How the client follows the server's state.
enum ClientSync {
    Snapshots(Box<Interpolation>),
    Inputs(Box<Rollback>),
}

pub(crate) struct RealTime {
    epoch: Epoch,
    schema: Schema,
    rules: Option<Rules>,
    input_delay: u16,
    /// In ascending order.
    seats: Vec<Seat>,
    clock: ClockSync,
    inputs: LocalInputs,
    latency: LatencyTimer,
    uplink: Uplink,
    sync: ClientSync,
    scene: Scene,
    /// As it was last put into the inputs.
    view_delay: u16,
    advanced_at: Timestamp,
}

impl RealTime {
    /// `events_through` is the last tick of this match whose events were confirmed before `start`.
    pub fn new(
        now: Timestamp,
        start: &Start,
        rules: Option<&Rules>,
        level: Option<Level>,
        tuning: &Tuning,
        rtt: Duration,
        events_through: Tick,
    ) -> Result<Self, ProtocolError> {
        let sync = if start.sync == Some(SyncMode::Inputs) {
            let Some(rules) = rules else {
                return Err(ProtocolError::new("the server chose inputs sync for a client without the game"));
            };
            ClientSync::Inputs(Box::new(Rollback::new(rules, start.epoch, tuning, events_through)))
        } else {
            ClientSync::Snapshots(Box::new(Interpolation::new(start, rules, level, tuning)))
        };
        let schema = &start.schema;
        let uplink = Uplink::new(now, start, tuning);
        Ok(Self {
            epoch: start.epoch,
            schema: schema.clone(),
            rules: rules.cloned(),
            input_delay: tuning.input_delay,
            seats: Vec::new(),
            clock: ClockSync::new(schema.tick_rate(), start.send_interval, uplink.interval(), rtt),
            inputs: LocalInputs::new(schema.input(), start.tick.min(Tick::MAX)),
            latency: LatencyTimer::default(),
            uplink,
            sync,
            scene: Scene::new(schema),
            view_delay: 0,
            advanced_at: now,
        })
    }

    /// Carries on from `earlier`, whose entities the game still has on screen.
    pub fn inherit_scene(&mut self, earlier: Self) {
        self.scene.inherit(earlier.scene);
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// Whether datagrams flow both ways, so that the transport can send its acks along with them. During a
    /// download they do not: on a narrow link they wait behind it for seconds.
    pub fn is_flowing(&self) -> bool {
        self.uplink.ack().is_some() && !self.rollback().is_some_and(Rollback::is_downloading)
    }

    pub fn rollback(&self) -> Option<&Rollback> {
        match &self.sync {
            ClientSync::Inputs(rollback) => Some(rollback),
            ClientSync::Snapshots(_) => None,
        }
    }

    pub fn rollback_mut(&mut self) -> Option<&mut Rollback> {
        match &mut self.sync {
            ClientSync::Inputs(rollback) => Some(rollback),
            ClientSync::Snapshots(_) => None,
        }
    }

    /// Whether it predicts by stepping the part of the world near the player.
    pub fn has_local_world(&self) -> bool {
        matches!(&self.sync, ClientSync::Snapshots(interpolation) if interpolation.local_world.is_some())
    }

    pub fn predicted_world(&self) -> Option<&World> {
        match &self.sync {
            ClientSync::Inputs(rollback) => rollback.predicted(),
            ClientSync::Snapshots(interpolation) => interpolation.local_world.as_ref()?.world(),
        }
    }

    pub fn open_tick(&self) -> Tick {
        self.inputs.closed() + 1
    }

    /// A seat for which `held` has no input holds the neutral one.
    pub fn set_seats(&mut self, seats: &[Seat], held: impl Fn(Seat) -> Option<PackedInput>) {
        self.seats = seats.to_vec();
        self.seats.sort_unstable();
        for &seat in seats {
            self.inputs.feed(seat, held(seat).unwrap_or(self.schema.input().neutral()));
        }
    }

    pub fn set_input(&mut self, seat: Seat, input: PackedInput) {
        self.inputs.feed(seat, input);
    }

    pub fn release_inputs(&mut self) {
        self.inputs.release();
    }

    pub fn add_command(&mut self, tick: Tick, command: Command) {
        self.inputs.add_command(tick, command);
    }

    /// Stops predicting a command that the server has refused.
    pub fn remove_command(&mut self, seq: u64) {
        self.inputs.retain_commands(|command| command.seq != seq);
    }

    pub fn restart_clock(&mut self) {
        self.clock.restart();
    }

    /// Steps every frame that has come, so that the last events before a new `Start` are told.
    pub fn confirm_all(&mut self, events: &mut EventQueue) {
        if let ClientSync::Inputs(rollback) = &mut self.sync {
            rollback.confirm(Tick::MAX, &self.seats, events);
        }
    }

    pub fn handle_datagram(
        &mut self,
        now: Timestamp,
        bytes: &[u8],
        events: &mut EventQueue,
    ) -> Result<(), ProtocolError> {
        let mut reader = BitReader::new(bytes);
        if read_epoch(&mut reader)? != self.epoch {
            return Ok(());
        }
        let header = Header::read(&mut reader)?;
        #[cfg(not(target_family = "wasm"))]
        let after_header = reader.left();
        let mut has_records = true;
        if let ClientSync::Snapshots(interpolation) = &mut self.sync
            && let Some(local_world) = &mut interpolation.local_world
        {
            let Some(follows) = local_world.read(&header, &mut reader)? else { return Ok(()) };
            has_records = follows;
        }
        #[cfg(not(target_family = "wasm"))]
        if let Some(bits) = &mut events.bits {
            bits.all += 8 * bytes.len() as u64;
            bits.predicted_sets += (after_header - reader.left()) as u64;
        }
        let ack_before = self.uplink.ack();
        let ack = Ack::noting(ack_before, header.seq);
        self.inputs.note_acked(header.inputs_through);
        let is_news = match &mut self.sync {
            ClientSync::Inputs(rollback) => rollback.read_frames(header.tick, &mut reader)?,
            ClientSync::Snapshots(_) if !has_records => false,
            ClientSync::Snapshots(interpolation) => {
                let losses = Losses::of(&header, ack, self.clock.link.is_lossy(now));
                interpolation.read_snapshot(
                    header.tick,
                    losses,
                    &mut reader,
                    &self.seats,
                    &self.inputs,
                    events,
                )?
            }
        };
        events.stats.updates += u64::from(is_news);
        self.clock.observe(now, &header, ack_before, ack);
        self.uplink.note_datagram(now, header.seq, bytes.len(), ack);
        if self.uplink.has_lost_packet(now, header.inputs_through, self.clock.longest_round_trip()) {
            self.clock.link.doubt(now);
        }
        self.latency.stop_through(now, header.tick.min(header.inputs_through), events);
        Ok(())
    }

    /// Makes the inputs of the ticks that are due, predicts, and sends a packet if one is due. Returns the
    /// commands that `pilot` gave, with their ticks. `awaits_answer` says whether a request is under way, whose
    /// loss only further packets would show.
    pub fn advance(
        &mut self,
        now: Timestamp,
        pilot: Option<&mut Autoplay>,
        awaits_answer: bool,
        outbox: &mut Outbox,
        events: &mut EventQueue,
    ) -> Result<Vec<(Tick, Arc<str>)>, ProtocolError> {
        if now - self.advanced_at > SUSPENSION {
            log::debug!(pause = ?(now - self.advanced_at), "the client was suspended, and synchronises anew");
            self.clock.restart();
        }
        self.advanced_at = now;
        self.clock.slew(now);
        self.clock.report(&mut events.stats);

        let commands = match self.clock.input_time(now) {
            Some(input_time) => self.close_ticks(now, input_time, pilot),
            None => Vec::new(),
        };
        let replays_after = self.advance_sync(now, outbox, events)?;
        self.inputs.forget_through(replays_after.min(self.inputs.acked()));

        // In `inputs` sync the server repeats its frames until their ack, so rare acks would cost bytes.
        self.uplink.link_is_clean = self.rollback().is_none() && !awaits_answer && self.clock.is_steady(now);
        if self.uplink.ack().is_some() {
            self.send_if_due(now, outbox);
        }
        Ok(commands)
    }

    fn send_if_due(&mut self, now: Timestamp, outbox: &mut Outbox) {
        let has_turn = self.sends_inputs() && self.uplink.are_inputs_due(now, self.inputs.closed());
        let needs_turn = !self.uplink.may_pause() || self.inputs.has_unacked_changes();
        if (has_turn && needs_turn) || self.uplink.is_ack_due(now) {
            self.send(now, outbox);
        } else if has_turn {
            self.note_turn(now);
            self.uplink.pass_turn(self.inputs.closed());
        }
    }

    /// Closes the ticks up to `input_time`. Returns the commands that `pilot` gave.
    fn close_ticks(
        &mut self,
        now: Timestamp,
        input_time: f64,
        mut pilot: Option<&mut Autoplay>,
    ) -> Vec<(Tick, Arc<str>)> {
        let rate = self.schema.tick_rate();
        let last = Tick(input_time as u64);
        if Cadence::new(rate, VIEW_DELAY_RATE).falls_in(self.inputs.closed(), last) {
            self.view_delay = self.current_view_delay();
        }
        // After a jump forward only the last quarter second is played; the ticks before it keep the old input.
        let quarter_second = u64::from(rate.0 / 4);
        let first = self.open_tick().max(last.back(quarter_second));
        if first > self.open_tick()
            && let ClientSync::Snapshots(interpolation) = &mut self.sync
        {
            interpolation.restart_prediction();
        }
        let mut commands = Vec::new();
        for tick in (first.0..=last.0).map(Tick) {
            if let Some(pilot) = &mut pilot
                && let Some(rules) = &self.rules
                && let Some(&seat) = self.seats.first()
            {
                let (input, command) = pilot.play_seat(rules, tick, seat, &|| self.seen_by_pilot());
                self.inputs.feed(seat, input);
                if let Some(json) = command {
                    // A pilot plays a tick as it closes, which is too late for a command to make it.
                    commands.push((last + 1, json));
                }
            }
            let has_changed = self.inputs.close(tick, self.view_delay);
            if has_changed {
                // Counted from when the tick opened: the earliest that the player can have acted.
                let age = self.clock.duration(input_time - (tick.0 as f64 - 1.0));
                self.latency.start(tick, Timestamp::from((now - Timestamp::ZERO).saturating_sub(age)));
            }
        }
        commands
    }

    /// How far behind its inputs the player sees the others, for the server's lag compensation.
    fn current_view_delay(&self) -> u16 {
        match self.sync {
            ClientSync::Snapshots(_) => {
                (self.clock.view_delay() * f64::from(Held::PARTS_PER_TICK)).round() as u16
            }
            ClientSync::Inputs(_) => 0,
        }
    }

    /// Predicts or rolls back. Returns the tick after which the inputs may still have to be replayed.
    fn advance_sync(
        &mut self,
        now: Timestamp,
        outbox: &mut Outbox,
        events: &mut EventQueue,
    ) -> Result<Tick, ProtocolError> {
        let simulation_time = self.simulation_time(now);
        match &mut self.sync {
            ClientSync::Snapshots(interpolation) => {
                let time = self.clock.interpolation_time(now);
                interpolation.advance(now, time, &self.seats, &mut self.inputs, events)?;
                Ok(interpolation.replays_after())
            }
            ClientSync::Inputs(rollback) => {
                rollback.advance(now, Tick(simulation_time as u64), &self.seats, &mut self.inputs, events);
                if let Some(request) = rollback.take_keyframe_request() {
                    outbox.send(&request);
                }
                Ok(rollback.events_through())
            }
        }
    }

    /// In `inputs` sync, the tick that is on screen. A spectator stays behind the frames and never predicts.
    fn simulation_time(&mut self, now: Timestamp) -> f64 {
        match self.clock.input_time(now) {
            Some(input_time) if !self.seats.is_empty() => input_time - f64::from(self.input_delay),
            _ => self.clock.interpolation_time(now),
        }
    }

    fn sends_inputs(&self) -> bool {
        !self.schema.input().is_empty() && !self.seats.is_empty()
    }

    /// Closes the open tick early, and sends it. Datagrams must be flowing.
    pub fn send_open_tick(&mut self, now: Timestamp, outbox: &mut Outbox) {
        debug_assert!(self.is_flowing());
        if self.sends_inputs() {
            self.inputs.close(self.open_tick(), self.view_delay);
            self.send(now, outbox);
        }
    }

    /// Tells the clock how late a packet would leave now.
    fn note_turn(&mut self, now: Timestamp) {
        if self.sends_inputs()
            && let Some(deadline) = self.uplink.deadline(&self.inputs)
        {
            self.clock.note_sending(now, deadline);
        }
    }

    fn send(&mut self, now: Timestamp, outbox: &mut Outbox) {
        self.note_turn(now);
        let confirmed = self.rollback().and_then(Rollback::received_through);
        let packet = self.uplink.write_packet(now, self.epoch, &self.schema, &mut self.inputs, confirmed);
        outbox.send_datagram(packet);
    }

    /// When the next packet is due.
    pub fn next_wake(&self, now: Timestamp) -> Timestamp {
        let heartbeat = self.uplink.next_heartbeat(now);
        match self.clock.input_time(now) {
            Some(input_time) if self.sends_inputs() => {
                let ticks_left = self.uplink.latest_send_tick().0 as f64 - input_time;
                heartbeat.min(now + self.clock.duration(ticks_left).max(MIN_SLEEP))
            }
            _ => heartbeat,
        }
    }

    /// Makes the scene of `now`.
    pub fn draw(&mut self, now: Timestamp) {
        let simulation_time = self.simulation_time(now);
        let interpolation_time = self.clock.interpolation_time(now);
        match &mut self.sync {
            ClientSync::Inputs(rollback) => {
                let canvas = self.scene.begin(simulation_time, simulation_time);
                rollback.draw(simulation_time, &self.seats, &self.inputs, canvas);
                self.scene.finish();
                rollback.forget_ended(&self.scene);
            }
            ClientSync::Snapshots(interpolation) => {
                let input_time = self.clock.input_time(now).unwrap_or_default();
                let canvas = self.scene.begin(interpolation_time, input_time);
                interpolation.draw(interpolation_time, input_time, &self.seats, &self.inputs, canvas);
                self.scene.finish();
                interpolation.forget_ended(&self.scene);
            }
        }
    }

    fn seen_by_pilot(&self) -> Entities {
        self.newest().map_or_else(|| Entities::new(&self.schema), |(_, entities)| entities)
    }

    /// The server's newest state that the client has, with its tick.
    pub fn newest(&self) -> Option<(Tick, Entities)> {
        let mut entities = Entities::new(&self.schema);
        let tick = match &self.sync {
            ClientSync::Snapshots(interpolation) => interpolation.newest(&mut entities),
            ClientSync::Inputs(rollback) => rollback.newest(&self.seats, &mut entities),
        }?;
        entities.sort_unstable_by_key(Entity::id);
        Some((tick, entities))
    }
}
