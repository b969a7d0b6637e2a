//! Compares the entities that a client has decoded with those that the server published for it.

use tickwire_sim::{Difference, Entities, Entity, Seat, Value, World};

/// Within this share of the radius of interest an entity must be there. At the very edge, rounding decides.
const SURELY_IN_RANGE: f32 = 0.99;

pub(super) struct SnapshotComparison {
    /// The farthest that a decoded entity is from its true place.
    pub position_error: f32,
    /// What is wrong, if the client has received all that was sent.
    pub differences: Vec<Difference>,
}

/// Compares what the holder of `seats` has decoded with the server's state on the same tick.
pub(super) fn compare(truth: &World, seats: &[Seat], decoded: &Entities) -> SnapshotComparison {
    let mut viewer = truth.viewer(seats);
    let mut published = truth.entities();
    published.retain(|entity| truth.sees(seats, entity.id()) && entity.hide_from(&viewer));

    let mut position_error = 0.0_f32;
    let mut differences = Vec::new();
    for entity in decoded.iter() {
        let original = published.by_id(entity.id());
        if let Some(original) = original {
            position_error = position_error.max(original.distance_to(entity));
        }
        differences.extend(misplaced(original, Some(entity)));
    }
    for focus in &mut viewer.foci {
        focus.radius *= SURELY_IN_RANGE;
    }
    for entity in published.iter() {
        if entity.is_of_interest_to(&viewer) && decoded.by_id(entity.id()).is_none() {
            differences.extend(misplaced(Some(entity), None));
        }
    }
    SnapshotComparison { position_error, differences }
}

/// What is wrong with a decoded entity: it should not be there, it is missing, or its position is out of tolerance.
fn misplaced(truth: Option<&Entity>, decoded: Option<&Entity>) -> Vec<Difference> {
    let tolerance = truth.map_or(0.0, position_tolerance);
    let is_too_far = |left: &Value, right: &Value| match (left, right) {
        (Value::Number(left), Value::Number(right)) => {
            (left - right).abs() > tolerance + 2.0 * f32::EPSILON * left.abs()
        }
        _ => false,
    };
    let mut differences = Difference::between(truth, decoded, is_too_far);
    let axes = truth.map_or(&[][..], |entity| entity.kind().axes());
    differences.retain(|difference| difference.field == "kind" || axes.contains(&difference.field.as_str()));
    differences
}

/// How far from the truth the entity's kind lets a coordinate be.
fn position_tolerance(entity: &Entity) -> f32 {
    let mut tolerance = 0.0_f32;
    for field in entity.kind().fields() {
        if entity.kind().axes().contains(&field.name()) {
            tolerance = tolerance.max(field.max_error() as f32);
        }
    }
    tolerance
}
