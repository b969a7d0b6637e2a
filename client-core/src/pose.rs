//! Where an entity is and how it is turned, for an engine that draws any game.

use tickwire_sim::{Entity, Field, FieldType, Kind, Value, maths};

const NO_TURN: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

/// The fields of a kind that make its pose, looked up once. Axes are right-handed, with y up.
#[derive(Clone, Copy, Debug)]
pub struct PoseFields {
    axes: [Option<usize>; 3],
    turn: Option<usize>,
}

impl PoseFields {
    /// The position is the kind's [axes](Kind::axes). The rotation is its rotation field named `rotation`, or
    /// else a turn about z by its angle field named `angle`.
    pub fn of(kind: &Kind) -> Self {
        let find = |name: &str, fits: fn(&Field) -> bool| {
            kind.fields().iter().position(|field| field.name() == name && fits(field))
        };
        let mut axes = [None; 3];
        for (axis, name) in axes.iter_mut().zip(kind.axes()) {
            *axis = find(name, |field| matches!(field.field_type(), FieldType::Number { .. }));
        }
        Self { axes, turn: find("rotation", Field::is_rotation).or_else(|| find("angle", Field::is_angle)) }
    }

    /// Whether the kind is anywhere at all. A score is not.
    pub fn has_position(&self) -> bool {
        self.axes.iter().any(Option::is_some)
    }

    /// Whether the kind can turn.
    pub fn has_rotation(&self) -> bool {
        self.turn.is_some()
    }

    /// `[x, y, z]`, with 0 for an axis that the entity lacks.
    #[inline]
    pub fn position(&self, entity: &Entity) -> [f32; 3] {
        self.axes.map(|axis| match axis.and_then(|field| entity.values().get(field)) {
            Some(Value::Number(coordinate)) => *coordinate,
            _ => 0.0,
        })
    }

    /// A unit quaternion, `[x, y, z, w]`.
    #[inline]
    pub fn rotation(&self, entity: &Entity) -> [f32; 4] {
        match self.turn.and_then(|field| entity.values().get(field)) {
            Some(Value::Rotation(rotation)) => *rotation,
            Some(Value::Number(angle)) => {
                let (sin, cos) = maths::sin_cos(angle / 2.0);
                [0.0, 0.0, sin, cos]
            }
            _ => NO_TURN,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2};

    use tickwire_sim::{Entities, EntityId, InputSchema, Schema, TickRate};

    use super::*;

    fn pose(kind: Kind, values: Vec<Value>) -> (PoseFields, [f32; 3], [f32; 4]) {
        let fields = PoseFields::of(&kind);
        let schema = Schema::new(TickRate(60), 1, vec![kind], InputSchema::default()).unwrap();
        let mut entities = Entities::new(&schema);
        let entity = entities.add("thing", EntityId(0));
        for value in values {
            entity.with(value);
        }
        (fields, fields.position(entity), fields.rotation(entity))
    }

    fn number(name: &str) -> Field {
        Field::number(name, -9.0..=9.0, 0.01)
    }

    #[test]
    fn a_flat_kind_turns_about_z_and_its_own_z_is_no_axis() {
        let kind =
            Kind::new("thing").group([number("z"), number("y"), number("x"), Field::angle("angle", 10)]);
        let (_, position, rotation) = pose(kind, [3.0, 2.0, 1.0, FRAC_PI_2].map(Value::Number).into());
        assert_eq!(position, [1.0, 2.0, 0.0]);
        assert_eq!(rotation, [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2]);
    }

    #[test]
    fn a_kind_in_3d_has_its_rotation() {
        let fields = [number("x"), number("y"), number("z"), Field::rotation("rotation", 10)];
        let values = vec![1.0.into(), 2.0.into(), 3.0.into(), Value::Rotation([0.0, 1.0, 0.0, 0.0])];
        let (_, position, rotation) = pose(Kind::new("thing").in_3d().group(fields), values);
        assert_eq!((position, rotation), ([1.0, 2.0, 3.0], [0.0, 1.0, 0.0, 0.0]));
    }

    #[test]
    fn a_score_is_nowhere() {
        let (fields, position, rotation) =
            pose(Kind::new("thing").group([number("angle")]), vec![1.0.into()]);
        assert!(!fields.has_position() && !fields.has_rotation());
        assert_eq!((position, rotation), ([0.0; 3], NO_TURN));
    }
}
