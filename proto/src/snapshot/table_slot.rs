//! One entity in a room's table, and when each of its groups gets a new version.

use super::slots::{has_bit, set_bits};
use super::version::EncodedVersion;
use crate::bits::BitWriter;
use crate::dead_reckoning::WrongType;
use crate::entity::Entity;
use crate::ids::{EntityId, Seat, Team};
use crate::layout::KindLayout;
use crate::prefetch::prefetch;
use crate::time::Tick;
use crate::value::Value;

#[derive(Debug, Default)]
pub(super) struct TableSlot {
    pub id: EntityId,
    pub kind: usize,
    pub owner: Option<Seat>,
    pub team: Option<Team>,
    pub position: Option<[f32; 2]>,
    /// The id and the owner, encoded for a spawn.
    pub spawn_header: BitWriter,
    /// By group.
    pub versions: Vec<EncodedVersion>,
    /// A bit for each group that a client extrapolates to other values.
    pub moving_groups: u8,
    /// By field, for the other groups: the truth that was last checked. While that stays, their versions hold, and
    /// need not even be loaded.
    checked: Vec<Value>,
    /// The last pass that found the entity.
    pub seen: u64,
}

impl TableSlot {
    /// Whether `entity`, which has the slot's id, is still the slot's entity in this pass. A new owner or
    /// team changes who may see what, so that makes a new entity too.
    #[inline]
    pub fn still_holds(&self, entity: &Entity, pass: u64) -> bool {
        self.seen + 1 == pass
            && self.kind == entity.kind_index
            && self.owner == entity.owner
            && self.team == entity.team
    }

    #[inline]
    pub fn prefetch(&self) {
        prefetch(&self.checked[..]);
        for group in set_bits(self.moving_groups) {
            prefetch(&self.versions[group]);
        }
    }

    /// Makes the first version of each group.
    pub fn begin(&mut self, layout: &KindLayout, tick: Tick, entity: &Entity) -> Result<(), WrongType> {
        self.versions.resize_with(layout.groups.len(), EncodedVersion::default);
        self.checked.clone_from(&entity.values);
        self.moving_groups = 0;
        for (bit, (group, version)) in layout.groups.iter().zip(&mut self.versions).enumerate() {
            version.begin(group, tick, &entity.values[group.range.clone()])?;
            self.moving_groups |= u8::from(version.is_moving(group)) << bit;
        }
        Ok(())
    }

    /// Makes a new version of each group that has left its tolerance, and returns a bit for each.
    #[inline]
    pub fn follow(
        &mut self,
        layout: &KindLayout,
        previous_tick: Tick,
        tick: Tick,
        entity: &Entity,
    ) -> Result<u8, WrongType> {
        let mut changed_groups = 0;
        for (bit, (group, version)) in layout.groups.iter().zip(&mut self.versions).enumerate() {
            let truth = &entity.values[group.range.clone()];
            let checked = &mut self.checked[group.range.clone()];
            if !has_bit(self.moving_groups, bit) && checked == truth {
                continue;
            }
            if !version.still_holds(group, tick, truth) {
                // A client that predicts from its snapshots needs the rates of its own entities.
                let drops_rates = group.has_optional_rates
                    && !entity.kind.is_predicted()
                    && version.is_erratic(group, tick, version.start == previous_tick, truth);
                version.replace(group, tick, truth, drops_rates)?;
                self.moving_groups &= !(1 << bit);
                self.moving_groups |= u8::from(version.is_moving(group)) << bit;
                changed_groups |= 1 << bit;
            }
            if !has_bit(self.moving_groups, bit) {
                checked.clone_from_slice(truth);
            }
        }
        Ok(changed_groups)
    }
}
