//! Finds out why two peers disagree.

use std::collections::BTreeMap;

use tickwire_proto::{Entities, Entity, EntityId, Value};

use crate::difference::Difference;
use crate::keyframe::{self, KeyframeError};
use crate::save::{self, Purpose};
#[cfg(not(target_family = "wasm"))]
use crate::walk::WalkGoal;
use crate::world::World;

/// Finding out why two peers disagree.
impl World {
    /// Where this state differs from another: first in published fields, then in the serialised state. In wasm
    /// the latter is compared only as a whole.
    pub fn diff(&self, other: &Self) -> Vec<Difference> {
        let mut differences = diff_entities(&self.entities(), &other.entities());
        differences.extend(save::with_purpose(Purpose::Comparison, || self.diff_state(&other.save())));
        differences
    }

    /// Where this state differs from another peer's keyframe, which need not be trusted. The list is
    /// capped, and ends where the two stop having the same shape.
    pub fn diff_keyframe(&self, keyframe: &[u8]) -> Result<Vec<Difference>, KeyframeError> {
        /// A keyframe may be twice as large as this state, and this much more, before it is refused unread.
        const SPARE_BYTES: usize = 1024;

        let compared = save::with_purpose(Purpose::Comparison, || self.save());
        let len = self.state.save().map_or(compared.len(), |state| state.len());
        let other = keyframe::decompress(keyframe, 2 * len + SPARE_BYTES)?;
        // The keyframes in a match file may lack the edits that wait for the next step.
        if other == compared {
            return Ok(Vec::new());
        }
        Ok(self.diff_state(&other))
    }

    /// Naming the fields takes a second copy of all the code that saves a state, which a page is spared.
    #[cfg(target_family = "wasm")]
    fn diff_state(&self, other: &[u8]) -> Vec<Difference> {
        let [ours, theirs] = [&self.save()[..], other].map(xxhash_rust::xxh3::xxh3_64);
        let difference = Difference::new(None, "the state's hash".to_owned(), Some(&ours), Some(&theirs));
        if ours == theirs { Vec::new() } else { vec![difference] }
    }
}

#[cfg(not(target_family = "wasm"))]
impl World {
    fn diff_state(&self, other: &[u8]) -> Vec<Difference> {
        let findings = self.state.walk(other, WalkGoal::Differences);
        findings.into_iter().map(|finding| finding.difference).collect()
    }

    /// Describes the first NaN in the game's own part of the state, with its entity if it has one. A NaN's
    /// bits differ between processors, and so would the checksum.
    pub fn find_nan(&self) -> Option<String> {
        self.find_hazard(WalkGoal::NaNs)
    }

    /// Describes the first `HashMap` or `HashSet` in the state that has an order to get wrong.
    pub fn find_hash_order(&self) -> Option<String> {
        self.find_hazard(WalkGoal::HashOrder)
    }

    /// The path and the type of each value in the state, but for Rapier's. A save has neither, so another build of
    /// the game means the same by a keyframe only if it loads it with the same layout.
    pub fn layout(&self) -> Vec<String> {
        let findings = save::with_purpose(Purpose::Comparison, || self.state.walk(&[], WalkGoal::Layout));
        let describe = |value: Difference| format!("{}: {}", value.field, value.left_value);
        findings.into_iter().map(|finding| describe(finding.difference)).collect()
    }

    fn find_hazard(&self, goal: WalkGoal) -> Option<String> {
        let findings = save::with_purpose(Purpose::Comparison, || self.state.walk(&[], goal));
        let Difference { entity, field, left_value, .. } = &findings.first()?.difference;
        Some(match entity {
            Some(id) => format!("entity {id}, {field} is {left_value}"),
            None => format!("{field} is {left_value}"),
        })
    }

    /// Flips the lowest bit of one body's position, to prove that a determinism check can fail. It
    /// prefers a body that is an entity; in a game without bodies it takes the first `f32`. Returns
    /// whether it found one.
    pub fn inject_fault(&mut self) -> bool {
        let mut bytes = self.save();
        let Some(offset) = self.offset_for_fault(&bytes) else { return false };
        bytes[offset] ^= 1;
        let Ok(faulty) = Self::load(self.rules(), &keyframe::compress(&bytes)) else { return false };
        self.state = faulty.state;
        true
    }

    fn offset_for_fault(&self, saved: &[u8]) -> Option<usize> {
        let bodies = self.state.walk(saved, WalkGoal::BodyPositions);
        let entity_body = bodies.iter().find(|body| body.difference.entity.is_some());
        if let Some(body) = entity_body.or(bodies.first()) {
            return Some(body.offset);
        }
        Some(self.state.walk(saved, WalkGoal::Floats).first()?.offset)
    }
}

/// In the order of the ids. Numbers are compared bit by bit.
fn diff_entities(ours: &Entities, theirs: &Entities) -> Vec<Difference> {
    #[derive(Default)]
    struct Copies<'a> {
        ours: Option<&'a Entity>,
        theirs: Option<&'a Entity>,
    }

    let mut by_id: BTreeMap<EntityId, Copies<'_>> = BTreeMap::new();
    for entity in ours.iter() {
        by_id.entry(entity.id()).or_default().ours = Some(entity);
    }
    for entity in theirs.iter() {
        by_id.entry(entity.id()).or_default().theirs = Some(entity);
    }
    let differs = |left: &Value, right: &Value| match (left.numbers(), right.numbers()) {
        ([], []) => left != right,
        (left, right) => !left.iter().map(|part| part.to_bits()).eq(right.iter().map(|part| part.to_bits())),
    };
    by_id.into_values().flat_map(|copies| Difference::between(copies.ours, copies.theirs, differs)).collect()
}
