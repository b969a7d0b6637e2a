//! Interest management: which slots lie in a viewer's area of interest.

use super::slots::SlotSet;
use crate::grid::Grid;
use crate::ids::Seat;
use crate::viewer::Viewer;

/// Entities leave a circle of interest this much farther out than they enter it.
const HYSTERESIS: f32 = 1.1;

/// A table's slots by place and by owner. It is built once for each update, and asked once for each client.
#[derive(Debug)]
pub(super) struct InterestIndex {
    /// The slots that hold an entity.
    live: SlotSet,
    /// Those of them that are of interest everywhere.
    unplaced: SlotSet,
    /// By seat.
    owned: Vec<Vec<u16>>,
    /// `None` while no viewer has a focus.
    grid: Option<Grid>,
}

impl InterestIndex {
    pub fn new(seats: u16) -> Self {
        Self {
            live: SlotSet::default(),
            unplaced: SlotSet::default(),
            owned: vec![Vec::new(); seats.into()],
            grid: None,
        }
    }

    pub fn live(&self) -> &SlotSet {
        &self.live
    }

    /// Adds a slot that has got an entity. `is_placed` says whether interest in it goes by its position.
    pub fn insert(&mut self, slot: usize, is_placed: bool) {
        self.live.grow(slot + 1);
        self.unplaced.grow(slot + 1);
        self.live.insert(slot);
        self.unplaced.insert_if(slot, !is_placed);
    }

    pub fn remove(&mut self, slot: usize) {
        self.live.remove(slot);
        self.unplaced.remove(slot);
    }

    pub fn clear_owners(&mut self) {
        for slots in &mut self.owned {
            slots.clear();
        }
    }

    /// The list of the slots that `seat` owns; `None` if the room has no such seat.
    #[inline]
    pub fn owned_by(&mut self, seat: Seat) -> Option<&mut Vec<u16>> {
        self.owned.get_mut(seat.index())
    }

    pub fn set_positions(&mut self, positions: impl Iterator<Item = ([f32; 2], u32)>) {
        let placed = positions.filter(|&(_, slot)| !self.unplaced.contains(slot as usize));
        self.grid.get_or_insert_default().rebuild(placed);
    }

    pub fn clear_positions(&mut self) {
        self.grid = None;
    }

    /// Fills `wanted` with the slots of interest to a viewer whose interest so far is `current`.
    #[inline]
    pub fn select(&self, viewer: &Viewer, current: &SlotSet, wanted: &mut SlotSet) {
        let grid = match &self.grid {
            Some(grid) if !viewer.foci.is_empty() => grid,
            _ => {
                wanted.copy_from(&self.live);
                return;
            }
        };
        wanted.copy_from(&self.unplaced);
        for focus in &viewer.foci {
            grid.within(focus.centre, focus.radius * HYSTERESIS, |slot, distance_squared| {
                let slot = slot as usize;
                let is_inside = distance_squared <= focus.radius * focus.radius;
                // `|` and not `||`: a branch here could not be predicted.
                wanted.insert_if(slot, is_inside | current.contains(slot));
            });
        }
        for seat in &viewer.seats {
            let Some(owned) = self.owned.get(seat.index()) else { continue };
            for &slot in owned {
                wanted.insert(slot.into());
            }
        }
    }
}
