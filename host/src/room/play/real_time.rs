//! What only a real-time match has: its schedule, its seats' inputs, and its two kinds of sync.

use tickwire_proto::datagram::{InputChange, InputPacket};
use tickwire_proto::frame::{Command, Entry};
use tickwire_proto::message::SyncMode;
use tickwire_proto::{Schema, Seat, Tick};
use tickwire_sim::{Rules, World};

use super::input_queue::InputQueue;
use super::input_sync::InputSync;
use super::pending::{CommandSource, ScheduledCommand};
use super::schedule::TickSchedule;
use super::snapshot_sync::SnapshotSync;
use crate::environment::Environment;
use crate::room::feed::Downlink;
use crate::room::roster::Roster;

/// Inputs and commands may be for a tick this many seconds ahead.
pub(in crate::room) const MAX_LEAD_SECONDS: u64 = 2;
/// A press that comes this many seconds later than the round trip explains is not played.
const MAX_LATENESS_SECONDS: u64 = 1;

pub(in crate::room) struct RealTimePace {
    pub schedule: TickSchedule,
    /// Both modes have this: a client without the game's code follows by snapshots, and so does a replay.
    pub snapshot_sync: SnapshotSync,
    /// `Some` in `inputs` sync.
    pub input_sync: Option<InputSync>,
    /// By seat.
    inputs: Vec<InputQueue>,
}

impl RealTimePace {
    pub(super) fn new(env: &Environment, rules: &Rules, mode: SyncMode) -> Self {
        let schema = rules.schema();
        let mut schedule = TickSchedule::new(rules);
        if mode == SyncMode::Snapshots && env.settings.rooms.batch_ticks {
            schedule = schedule.batched();
        }
        Self {
            schedule,
            snapshot_sync: SnapshotSync::new(schema),
            input_sync: (mode == SyncMode::Inputs).then(InputSync::default),
            inputs: (0..schema.seats()).map(|_| InputQueue::new(schema.input())).collect(),
        }
    }

    pub(super) fn reset_input(&mut self, seat: Seat, schema: &Schema) {
        self.inputs[seat.index()] = InputQueue::new(schema.input());
    }

    /// Queues the changes of input that a client with these seats has not sent before.
    pub fn take_inputs(
        &mut self,
        env: &Environment,
        world: &World,
        seats: &[Seat],
        downlink: &mut Downlink,
        packet: &InputPacket,
    ) {
        let now = world.tick();
        let tick_rate = world.rules().schema().tick_rate();
        let second = u64::from(tick_rate.0);
        if packet.through > now + MAX_LEAD_SECONDS * second {
            env.metrics.invalid_inputs.increment(1);
            return;
        }
        let max_lateness = MAX_LATENESS_SECONDS * second + tick_rate.ticks_in(downlink.path_rtt());
        for &InputChange { tick, seat, held } in &packet.changes {
            if tick <= downlink.inputs_through {
                continue;
            }
            let is_taken = if !seats.contains(&seat) {
                false
            } else if now.since(tick) > max_lateness {
                self.inputs[seat.index()].hold_without_press(held);
                false
            } else {
                self.inputs[seat.index()].push(tick, held)
            };
            if !is_taken {
                env.metrics.invalid_inputs.increment(1);
            } else if tick <= now && downlink.inputs_through > Tick(0) {
                env.metrics.late_inputs.increment(1);
                downlink.input_was_late = true;
            }
        }
        downlink.inputs_through = downlink.inputs_through.max(packet.through);
    }

    /// Adds to the frame of `tick` each seat's input if it has changed, and the commands of the server's players.
    pub(super) fn gather(
        &mut self,
        world: &World,
        roster: &mut Roster,
        tick: Tick,
        entries: &mut Vec<Entry>,
        commands: &mut Vec<ScheduledCommand>,
    ) {
        let rules = world.rules();
        let has_input = !rules.schema().input().is_empty();
        let reset_seats: Vec<Seat> = entries.iter().filter_map(seat_reset_by).collect();
        for (seat, controller) in roster.controllers_mut() {
            let mut held = self.inputs[seat.index()].take(tick);
            if let Some(driver) = controller.driver_mut() {
                let (input, command) =
                    driver.play_seat(rules, tick, seat, &|| world.entities_seen_by(&[seat]));
                held.input = input;
                if let Some(json) = command {
                    let command = Command { seat: Some(seat), seq: tick.0, json };
                    commands.push(ScheduledCommand { tick, source: CommandSource::Server, command });
                }
            }
            let is_known = !reset_seats.contains(&seat)
                && world.player(seat).is_some_and(|player| player.held() == held);
            if has_input && !is_known {
                entries.push(Entry::Input(seat, held));
            }
        }
    }
}

/// The seat whose input an entry puts back to nothing.
pub(super) fn seat_reset_by(entry: &Entry) -> Option<Seat> {
    match entry {
        Entry::Join(seat, _) | Entry::Connected(seat, _) => Some(*seat),
        Entry::Leave(_) | Entry::Input(..) | Entry::Command(_) => None,
    }
}
