//! The client's own inputs and commands, from the tick they were made until nobody needs them.
//!
//! One tick is *open*: what the player does now goes into it. As the input clock passes a tick, that tick
//! *closes*, and its inputs never change again. Only changes are kept. Each packet repeats all those that the
//! server has not acknowledged, so a lost packet is made good by the next, without a round trip.

use std::collections::VecDeque;

use tickwire_proto::datagram::{InputChange, InputPacket};
use tickwire_proto::frame::Command;
use tickwire_proto::input::{Held, InputSchema, Latch, PackedInput};
use tickwire_sim::{Seat, Tick, Timestamp};

use crate::event_queue::EventQueue;
use crate::stats::Sample;

/// Bounds on what piles up while the server acknowledges nothing.
const MAX_HISTORY: usize = 1024;
const MAX_TIMED_CHANGES: usize = 256;

struct SeatInput {
    seat: Seat,
    /// What the player holds now, and the presses that no tick has played yet.
    latch: Latch,
    /// What it held before the oldest change in the history.
    base: Held,
    /// The last change made; `None` makes the next tick a change.
    last: Option<Held>,
}

pub(super) struct LocalInputs {
    schema: InputSchema,
    /// By seat.
    seats: Vec<SeatInput>,
    /// By tick.
    history: VecDeque<InputChange>,
    closed: Tick,
    acked: Tick,
    /// The commands that no confirmed frame has shown yet, with the ticks that they are for.
    commands: Vec<(Tick, Command)>,
}

impl LocalInputs {
    pub fn new(schema: &InputSchema, closed: Tick) -> Self {
        Self {
            schema: schema.clone(),
            seats: Vec::new(),
            history: VecDeque::new(),
            closed,
            acked: Tick(0),
            commands: Vec::new(),
        }
    }

    /// The last tick that has closed.
    pub fn closed(&self) -> Tick {
        self.closed
    }

    /// The last tick whose inputs the server has.
    pub fn acked(&self) -> Tick {
        self.acked
    }

    pub fn note_acked(&mut self, tick: Tick) {
        self.acked = self.acked.max(tick.min(self.closed));
    }

    /// Whether a packet would carry a change.
    pub fn has_unacked_changes(&self) -> bool {
        self.history.back().is_some_and(|change| change.tick > self.acked)
    }

    fn neutral(&self) -> Held {
        Held { input: self.schema.neutral(), view_delay: 0 }
    }

    /// Sets what `seat` holds in the open tick.
    pub fn feed(&mut self, seat: Seat, input: PackedInput) {
        let index = self.seats.partition_point(|known| known.seat < seat);
        if self.seats.get(index).is_none_or(|known| known.seat != seat) {
            let base = self.neutral();
            let latch = Latch::new(&self.schema);
            self.seats.insert(index, SeatInput { seat, latch, base, last: Some(base) });
        }
        self.seats[index].latch.feed(input);
    }

    /// Lets go of every control, and of the presses that have not been played.
    pub fn release(&mut self) {
        for own in &mut self.seats {
            own.latch.feed(self.schema.neutral());
            own.latch.forget_presses();
        }
    }

    /// Fixes the inputs of `tick`, and says whether a player changed theirs.
    pub fn close(&mut self, tick: Tick, view_delay: u16) -> bool {
        debug_assert!(tick > self.closed, "a tick closes once");
        self.closed = tick;
        if self.schema.is_empty() {
            return false;
        }
        let mut has_changed = false;
        for own in &mut self.seats {
            let held = Held { input: own.latch.take(), view_delay };
            let last = own.last.replace(held);
            if last != Some(held) {
                has_changed |= last.is_some_and(|last| last.input != held.input);
                self.history.push_back(InputChange { tick, seat: own.seat, held });
            }
        }
        if self.history.len() > MAX_HISTORY {
            self.forget_through(self.history[0].tick);
        }
        has_changed
    }

    /// What `seat` holds on `tick`; for a tick not yet closed, what it would hold if it closed now.
    pub fn held(&self, seat: Seat, tick: Tick) -> Held {
        let Some(own) = self.seats.iter().find(|own| own.seat == seat) else { return self.neutral() };
        let change = self.history.iter().rev().find(|change| change.seat == seat && change.tick <= tick);
        let held = change.map_or(own.base, |change| change.held);
        if tick > self.closed { Held { input: own.latch.peek(), ..held } } else { held }
    }

    pub fn forget_through(&mut self, tick: Tick) {
        while let Some(change) = self.history.pop_front_if(|change| change.tick <= tick) {
            if let Some(own) = self.seats.iter_mut().find(|own| own.seat == change.seat) {
                own.base = change.held;
            }
        }
    }

    /// Puts the changes that the server may lack into `packet`.
    pub fn fill(&mut self, packet: &mut InputPacket) {
        let first_unacked = self.history.partition_point(|change| change.tick <= self.acked);
        let first = first_unacked.max(self.history.len().saturating_sub(InputPacket::MAX_CHANGES));
        if first > first_unacked {
            // The oldest changes are given up, and one of them may be what a seat still holds.
            for own in &mut self.seats {
                own.last = None;
            }
        }
        packet.through = self.closed;
        packet.changes.clear();
        packet.changes.extend(self.history.range(first..));
    }

    pub fn add_command(&mut self, tick: Tick, command: Command) {
        self.commands.push((tick, command));
    }

    pub fn retain_commands(&mut self, keep: impl Fn(&Command) -> bool) {
        self.commands.retain(|(_, command)| keep(command));
    }

    /// Moves the commands for `tick` and before to the tick after it. Returns the ticks that they were for.
    pub fn postpone_commands_through(&mut self, tick: Tick) -> Vec<Tick> {
        let overdue = self.commands.iter_mut().filter(|(due, _)| *due <= tick);
        overdue.map(|(due, _)| std::mem::replace(due, tick + 1)).collect()
    }

    /// The commands for `tick` and before.
    pub fn commands_through(&self, tick: Tick) -> impl Iterator<Item = &Command> {
        self.commands.iter().filter(move |(due, _)| *due <= tick).map(|(_, command)| command)
    }
}

/// Times each change of input until the first update from the server that includes it.
#[derive(Default)]
pub(super) struct LatencyTimer {
    running: VecDeque<(Tick, Timestamp)>,
}

impl LatencyTimer {
    pub fn start(&mut self, tick: Tick, made_at: Timestamp) {
        if self.running.len() < MAX_TIMED_CHANGES {
            self.running.push_back((tick, made_at));
        }
    }

    /// An update has come that includes the inputs up to `included`.
    pub fn stop_through(&mut self, now: Timestamp, included: Tick, events: &mut EventQueue) {
        while let Some((_, made_at)) = self.running.pop_front_if(|(tick, _)| *tick <= included) {
            events.push_sample(Sample::InputLatency(now - made_at));
        }
    }
}
