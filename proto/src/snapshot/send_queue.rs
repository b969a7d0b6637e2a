//! What one client has of each slot, and the queue of the slots that have something to send it.
//!
//! The queue is in the order in which slots fell due. Only when it does not fit one packet is it sorted, by
//! a priority accumulator: each slot adds its weight to a sum on each snapshot that it waits.

use std::cmp::Reverse;

use super::in_flight::{Delivery, SentRecord};
use super::slots::set_bits;
use super::table::{SlotMessage, Table};
use crate::prefetch::prefetch;
use crate::time::Tick;
use crate::viewer::Viewer;

/// For a slot that has left the client's interest, this one bit of the masks stands for its despawn.
const DESPAWN: u8 = 1;
/// Up to this many slots, a client's states are prefetched whole. With more, it needs few of them.
const FEW_SLOTS: usize = 512;

/// The priority of an urgent slot. No other reaches it, however long it waits.
const URGENT: u16 = u16::MAX;
/// An entity that should be gone is the plainest of errors, and its record is the shortest.
const DESPAWN_WEIGHT: u16 = 32;
/// What is on the screen and wrong is worse than what is not there yet.
const ON_SCREEN_WEIGHT: u16 = 16;
/// A kind's weight is multiplied by 1 at the edge of a focus, and by this at its middle.
const MAX_CLOSENESS: u16 = 4;
/// The same factor where there is no distance to go by.
const DEFAULT_CLOSENESS: u16 = 2;

/// What one client has of one slot. The masks have a bit per group.
#[derive(Clone, Copy, Debug, Default)]
struct SlotState {
    /// Counts the times that the slot entered or left interest. A change voids the packets in flight.
    interest_changes: u16,
    /// The priority accumulator.
    priority: u16,
    /// The groups that the client may see; none if the slot is not of interest.
    visible: u8,
    /// The groups whose current version the client is not known to have.
    unacked: u8,
    /// Those of them that are not on their way either.
    due: u8,
    /// Those that are on their way, and go again unless their ack comes first.
    repeat: u8,
    /// The groups of which the client is known to have the version before the current one, or a later one.
    has_previous: u8,
    /// The client has acknowledged the spawn, so single groups make sense to it.
    spawn_acked: bool,
    /// The client may have something in the slot.
    may_be_held: bool,
    /// The client predicts from this entity, so every snapshot must leave it exact.
    predicted: bool,
    /// The client may still have an earlier entity in the slot, and predict from that.
    displaces_predicted: bool,
    /// The slot is in the queue.
    queued: bool,
}

impl SlotState {
    /// Whether the slot goes first, and in every snapshot until it is acknowledged.
    fn is_urgent(&self) -> bool {
        self.predicted || self.displaces_predicted
    }

    fn is_of_interest(&self) -> bool {
        self.visible != 0
    }

    fn message(&self, reads_deltas: bool) -> SlotMessage {
        if !self.is_of_interest() {
            SlotMessage::Despawn
        } else if !self.spawn_acked {
            SlotMessage::Spawn(self.visible)
        } else {
            SlotMessage::Update {
                groups: self.due | self.repeat,
                has_previous: reads_deltas.then_some(self.has_previous),
            }
        }
    }

    /// The state after the slot has entered or left interest: only what the client may still hold is kept.
    fn after_interest_change(&self) -> Self {
        Self {
            interest_changes: self.interest_changes.wrapping_add(1),
            may_be_held: self.may_be_held,
            displaces_predicted: self.may_be_held && self.is_urgent(),
            queued: self.queued,
            ..Self::default()
        }
    }

    fn accumulate_priority(&mut self, slot: usize, table: &Table, viewer: &Viewer) {
        if self.is_urgent() {
            self.priority = URGENT;
            return;
        }
        let weight = if self.due == 0 {
            // It is queued only to be repeated.
            0
        } else if !self.is_of_interest() {
            DESPAWN_WEIGHT
        } else {
            let entity = &table.slots()[slot];
            let kind_weight = u16::from(table.schema().kind_at(entity.kind).priority);
            let on_screen = if self.may_be_held { ON_SCREEN_WEIGHT } else { 0 };
            on_screen + kind_weight * closeness(entity.position, viewer)
        };
        self.priority = self.priority.saturating_add(weight).min(URGENT - 1);
    }
}

/// From 1 at the edge of the viewer's interest to [`MAX_CLOSENESS`] at its middle.
fn closeness(position: Option<[f32; 2]>, viewer: &Viewer) -> u16 {
    let Some([x, y]) = position else { return DEFAULT_CLOSENESS };
    let by_focus = viewer.foci.iter().map(|focus| {
        let dx = x - focus.centre[0];
        let dy = y - focus.centre[1];
        let share_of_radius = (dx * dx + dy * dy).sqrt() / focus.radius;
        let ring = (share_of_radius * f32::from(MAX_CLOSENESS)) as u16;
        MAX_CLOSENESS - ring.min(MAX_CLOSENESS - 1)
    });
    by_focus.max().unwrap_or(DEFAULT_CLOSENESS)
}

#[derive(Debug, Default)]
pub(super) struct SendQueue {
    /// By slot.
    states: Vec<SlotState>,
    /// The slots that have something to send.
    queue: Vec<u16>,
    /// The client predicts from sets, so no slot is urgent.
    pub has_sets: bool,
    /// Urgent slots are sent once like the others, since the client will notice a loss.
    pub sends_once: bool,
    pub reads_deltas: bool,
}

impl SendQueue {
    pub fn resize(&mut self, slots: usize) {
        self.states.resize(slots, SlotState::default());
    }

    /// Whether there are too many slots for [`Self::prefetch`] to load their states.
    pub fn is_large(&self) -> bool {
        self.states.len() > FEW_SLOTS
    }

    pub fn prefetch(&self) {
        if !self.is_large() {
            prefetch(&self.states[..]);
        }
        prefetch(&self.queue[..]);
    }

    #[inline]
    pub fn prefetch_slot(&self, slot: usize) {
        prefetch(&self.states[slot]);
    }

    /// The slot has entered the client's interest, so its spawn is due.
    pub fn enter(&mut self, slot: usize, table: &Table, viewer: &Viewer) {
        let entity = &table.slots()[slot];
        let visible = table.visible_groups(slot, viewer);
        let predicted =
            !self.has_sets && viewer.owns(entity.owner) && table.schema().kind_at(entity.kind).is_predicted();
        self.states[slot] = SlotState { visible, predicted, ..self.states[slot].after_interest_change() };
        self.mark_due(slot, visible);
    }

    /// The slot has left the client's interest, so its despawn is due unless nothing was ever sent.
    pub fn leave(&mut self, slot: usize) {
        self.states[slot] = self.states[slot].after_interest_change();
        if self.states[slot].may_be_held {
            self.mark_due(slot, DESPAWN);
        }
    }

    /// These groups of a slot that stays of interest have new versions.
    #[inline]
    pub fn change(&mut self, slot: usize, groups: u8) {
        let state = &mut self.states[slot];
        let visible = groups & state.visible;
        if visible != 0 {
            state.has_previous = (state.has_previous & !visible) | (visible & !state.unacked);
            self.mark_due(slot, visible);
        }
    }

    #[inline]
    fn mark_due(&mut self, slot: usize, groups: u8) {
        let state = &mut self.states[slot];
        state.unacked |= groups;
        state.due |= groups;
        if !state.queued {
            state.queued = true;
            self.queue.push(slot as u16);
        }
    }

    /// If the slot is urgent, all of it that is not acknowledged falls due again.
    pub fn repeat_if_urgent(&mut self, slot: usize) {
        let state = self.states[slot];
        if state.is_urgent() && state.unacked != 0 {
            self.mark_due(slot, state.unacked);
        }
    }

    /// Takes the fate of a record that was sent on the tick `sent`.
    #[inline]
    pub fn settle(&mut self, table: &Table, record: SentRecord, sent: Tick, delivery: Delivery) {
        let slot = usize::from(record.slot);
        let state = &mut self.states[slot];
        if state.interest_changes != record.interest_changes {
            return;
        }
        // A version that a newer one has replaced matters only as the base of its delta.
        let unacked = record.groups & state.unacked;
        let mut current = unacked;
        let mut previous = 0;
        if state.is_of_interest() {
            let versions = &table.slots()[slot].versions;
            for group in set_bits(unacked) {
                let is_replaced = versions[group].start > sent;
                current &= !(u8::from(is_replaced) << group);
                previous |= u8::from(is_replaced && versions[group].follows_that_of(sent)) << group;
            }
        }
        match delivery {
            Delivery::Arrived => {
                state.spawn_acked = true;
                state.displaces_predicted = false;
                state.may_be_held = state.is_of_interest();
                state.has_previous |= previous;
                state.unacked &= !current;
                state.due &= !current;
                state.repeat &= !current;
            }
            Delivery::Lost if current != 0 => self.mark_due(slot, current),
            Delivery::Lost => {}
        }
    }

    /// Drops from the queue what is settled and, if the rest exceeds `max_bits`, sorts it by priority.
    pub fn plan(&mut self, table: &Table, viewer: &Viewer, max_bits: usize) {
        let mut bits = 0;
        self.queue.retain(|&slot| {
            let state = &mut self.states[usize::from(slot)];
            state.queued = (state.due | state.repeat) != 0;
            if state.queued {
                bits += table.size(slot.into(), state.message(self.reads_deltas));
            }
            state.queued
        });
        if bits <= max_bits {
            return;
        }
        for &slot in &self.queue {
            self.states[usize::from(slot)].accumulate_priority(slot.into(), table, viewer);
        }
        self.queue.sort_by_key(|&slot| Reverse(self.states[usize::from(slot)].priority));
    }

    /// The slot at this place in the queue, and what to tell the client about it.
    #[inline]
    pub fn get(&self, place: usize) -> Option<(usize, SlotMessage)> {
        let slot = usize::from(*self.queue.get(place)?);
        Some((slot, self.states[slot].message(self.reads_deltas)))
    }

    /// Notes that `message` is on its way. With `repeat`, what was due goes once more in the next snapshot.
    #[inline]
    pub fn mark_sent(&mut self, slot: usize, message: SlotMessage, repeat: bool) -> SentRecord {
        let state = &mut self.states[slot];
        debug_assert!(state.queued, "only a queued slot is sent");
        state.repeat = if state.is_urgent() && !self.sends_once {
            state.unacked
        } else if repeat {
            state.due
        } else {
            0
        };
        state.due = 0;
        state.priority = 0;
        state.may_be_held = true;
        let groups = match message {
            SlotMessage::Spawn(groups) | SlotMessage::Update { groups, .. } => groups,
            SlotMessage::Despawn => DESPAWN,
        };
        SentRecord { slot: slot as u16, interest_changes: state.interest_changes, groups }
    }

    /// Whether any slot has something to send.
    pub fn has_records(&self) -> bool {
        self.states_from(0).any(|state| state.due | state.repeat != 0)
    }

    /// Whether a slot from this place in the queue on is urgent.
    pub fn has_urgent_from(&self, place: usize) -> bool {
        self.states_from(place).any(SlotState::is_urgent)
    }

    /// Whether a slot from this place in the queue on has more to send than a repeat that can be spared.
    pub fn has_due_from(&self, place: usize) -> bool {
        self.states_from(place).any(|state| state.due != 0 || state.is_urgent())
    }

    fn states_from(&self, place: usize) -> impl Iterator<Item = &SlotState> {
        self.queue[place..].iter().map(|&slot| &self.states[usize::from(slot)])
    }
}
