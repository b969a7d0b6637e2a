//! The current version of one group of an entity, encoded once for all of a room's clients.

use crate::bits::{BitWriter, golomb_len};
use crate::dead_reckoning::{GroupLayout, QuantisedGroup, WrongType};
use crate::delta::Delta;
use crate::layout::AGE_ORDER;
use crate::time::Tick;
use crate::value::Value;

/// What a version means to a client that has the one before it.
#[derive(Debug, Default)]
struct Succession {
    previous_start: Tick,
    delta: BitWriter,
}

#[derive(Debug, Default)]
pub(super) struct EncodedVersion {
    /// The tick on which the values were true.
    pub start: Tick,
    values: QuantisedGroup,
    bits: BitWriter,
    /// Only if its group has a rate, and it is not its entity's first.
    succession: Option<Box<Succession>>,
    /// If its rates were dropped, the values with them.
    with_rates: Option<Box<QuantisedGroup>>,
}

impl EncodedVersion {
    #[inline]
    pub fn still_holds(&self, group: &GroupLayout, tick: Tick, truth: &[Value]) -> bool {
        group.is_within_tolerance(&self.values, tick.since(self.start), truth)
    }

    /// Whether a client extrapolates it to other values.
    #[inline]
    pub fn is_moving(&self, group: &GroupLayout) -> bool {
        group.moves && !group.stands_still(&self.values)
    }

    /// Whether its rates have failed to foresee `truth` at `tick`. If they were sent, they have paid for their
    /// bits unless they failed at the first update.
    pub fn is_erratic(
        &self,
        group: &GroupLayout,
        tick: Tick,
        is_first_update: bool,
        truth: &[Value],
    ) -> bool {
        match &self.with_rates {
            Some(values) => !group.is_within_tolerance(values, tick.since(self.start), truth),
            None => is_first_update,
        }
    }

    /// Becomes the first version of a new entity.
    #[inline]
    pub fn begin(&mut self, group: &GroupLayout, tick: Tick, truth: &[Value]) -> Result<(), WrongType> {
        self.succession = None;
        self.set(group, tick, truth, false)
    }

    /// Becomes its own successor.
    #[inline]
    pub fn replace(
        &mut self,
        group: &GroupLayout,
        tick: Tick,
        truth: &[Value],
        drops_rates: bool,
    ) -> Result<(), WrongType> {
        if !group.moves {
            return self.set(group, tick, truth, drops_rates);
        }
        let previous_start = self.start;
        let previous = std::mem::take(&mut self.values);
        self.set(group, tick, truth, drops_rates)?;
        let succession = self.succession.get_or_insert_default();
        succession.previous_start = previous_start;
        Delta::encode(group, &previous, tick.since(previous_start), &self.values, &mut succession.delta);
        Ok(())
    }

    #[inline]
    fn set(
        &mut self,
        group: &GroupLayout,
        tick: Tick,
        truth: &[Value],
        drops_rates: bool,
    ) -> Result<(), WrongType> {
        self.start = tick;
        group.quantise(truth, &mut self.values)?;
        if drops_rates {
            self.with_rates.get_or_insert_default().as_mut().clone_from(&self.values);
            group.drop_rates(&mut self.values);
        } else {
            self.with_rates = None;
        }
        group.encode(&self.values, &mut self.bits);
        Ok(())
    }

    /// Whether the version of `tick`, which is before this one's start, was the one that this has a delta from.
    #[inline]
    pub fn follows_that_of(&self, tick: Tick) -> bool {
        self.succession.as_ref().is_some_and(|succession| succession.previous_start <= tick)
    }

    /// The most bits that it takes in the snapshot of `tick`, without the flag of a delta.
    #[inline]
    pub fn size(&self, tick: Tick, has_previous: bool) -> usize {
        golomb_len(tick.since(self.start), AGE_ORDER)
            + self.delta(has_previous).unwrap_or(&self.bits).bit_len()
    }

    #[inline]
    pub fn write(&self, group: &GroupLayout, tick: Tick, writer: &mut BitWriter) {
        if group.moves {
            writer.golomb(tick.since(self.start), AGE_ORDER);
        }
        writer.append(&self.bits);
    }

    /// Writes it for a client that reads deltas, in an update of a group that has a rate.
    #[inline]
    pub fn write_or_delta(&self, tick: Tick, has_previous: bool, writer: &mut BitWriter) {
        let delta = self.delta(has_previous);
        writer.flag(delta.is_some());
        writer.golomb(tick.since(self.start), AGE_ORDER);
        writer.append(delta.unwrap_or(&self.bits));
    }

    /// The delta, if a client can use it and it is the shorter.
    #[inline]
    fn delta(&self, has_previous: bool) -> Option<&BitWriter> {
        let delta = &self.succession.as_ref().filter(|_| has_previous)?.delta;
        (delta.bit_len() < self.bits.bit_len()).then_some(delta)
    }
}
