//! The client's own inputs and commands, from the tick they were made until nobody needs them.

use std::collections::VecDeque;

use tickwire_proto::datagram::{InputChange, InputPacket};
use tickwire_proto::frame::Command;
use tickwire_proto::input::{Held, InputSchema, Latch, PackedInput};
use tickwire_proto::{Seat, Tick};

const MAX_HISTORY: usize = 1024;

struct Local {
    seat: Seat,
    latch: Latch,
    /// What it held before the oldest change in the history.
    base: Held,
    /// The last change made; `None` makes the next tick a change.
    last: Option<Held>,
}

pub(crate) struct OwnInputs {
    schema: InputSchema,
    locals: Vec<Local>,
    history: VecDeque<InputChange>,
    /// Inputs up to this tick are made, and never change again.
    pub closed: Tick,
    /// The server has the inputs up to this tick.
    pub acked: Tick,
    /// The commands that no confirmed frame has shown yet.
    pub commands: Vec<(Tick, Command)>,
}

impl OwnInputs {
    pub fn new(schema: &InputSchema, tick: Tick) -> Self {
        Self {
            schema: schema.clone(),
            locals: Vec::new(),
            history: VecDeque::new(),
            closed: tick,
            acked: Tick(0),
            commands: Vec::new(),
        }
    }

    pub fn feed(&mut self, seat: Seat, input: PackedInput) {
        if self.local(seat).is_none() {
            let base = Held { input: self.schema.neutral(), view_delay: 0 };
            self.locals.push(Local { seat, latch: Latch::new(&self.schema), base, last: Some(base) });
            self.locals.sort_by_key(|local| local.seat);
        }
        self.locals.iter_mut().filter(|local| local.seat == seat).for_each(|local| local.latch.feed(input));
    }

    /// Lets go of every control, and of the presses that have not been played.
    pub fn release(&mut self) {
        for local in &mut self.locals {
            local.latch.feed(self.schema.neutral());
            local.latch.forget_presses();
        }
    }

    fn local(&self, seat: Seat) -> Option<&Local> {
        self.locals.iter().find(|local| local.seat == seat)
    }

    /// Fixes the inputs of `tick`, and says whether a player changed theirs.
    pub fn close(&mut self, tick: Tick, view_delay: u16) -> bool {
        self.closed = tick;
        let mut changed = false;
        for local in self.locals.iter_mut().filter(|_| !self.schema.is_empty()) {
            let held = Held { input: local.latch.take(), view_delay };
            let last = local.last.replace(held);
            if last != Some(held) {
                changed |= last.is_some_and(|last| last.input != held.input);
                self.history.push_back(InputChange { tick, seat: local.seat, held });
            }
        }
        if self.history.len() > MAX_HISTORY {
            self.forget_through(self.history[0].tick);
        }
        changed
    }

    /// What `seat` holds on `tick`; for a tick not yet closed, what it would hold if it closed now.
    pub fn held(&self, seat: Seat, tick: Tick) -> Held {
        let Some(local) = self.local(seat) else {
            return Held { input: self.schema.neutral(), view_delay: 0 };
        };
        let change = self.history.iter().rev().find(|change| change.seat == seat && change.tick <= tick);
        let held = change.map_or(local.base, |change| change.held);
        if tick > self.closed { Held { input: local.latch.peek(), ..held } } else { held }
    }

    pub fn forget_through(&mut self, tick: Tick) {
        while let Some(change) = self.history.pop_front_if(|change| change.tick <= tick) {
            self.locals
                .iter_mut()
                .filter(|local| local.seat == change.seat)
                .for_each(|local| local.base = change.held);
        }
    }

    /// Puts the changes that the server may lack into `packet`.
    pub fn fill(&mut self, packet: &mut InputPacket) {
        let unacked = self.history.partition_point(|change| change.tick <= self.acked);
        let first = unacked.max(self.history.len().saturating_sub(InputPacket::MAX_CHANGES));
        if first > unacked {
            // The oldest changes are given up, and one of them may be what a seat still holds.
            self.locals.iter_mut().for_each(|local| local.last = None);
        }
        packet.through = self.closed;
        packet.changes.clear();
        packet.changes.extend(self.history.range(first..));
    }
}
