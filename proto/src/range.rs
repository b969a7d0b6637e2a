//! Finds a published value that its field cannot carry, so that clients would see another value.

use std::fmt;

use crate::entity::Entity;
use crate::field::{Field, FieldType};
use crate::ids::EntityId;
use crate::value::Value;

/// A published value that is NaN or outside its field's range.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OutOfRange {
    /// The entity that has the value.
    pub entity: EntityId,
    /// The name of the entity's kind.
    pub kind: String,
    /// The field that cannot carry the value.
    pub field: Field,
    /// What the game published.
    pub value: Value,
}

impl OutOfRange {
    #[inline]
    pub(crate) fn find_in(entity: &Entity) -> Option<Self> {
        let mut values = entity.kind().fields().iter().zip(entity.values());
        let (field, value) = values.find(|(field, value)| !fits(field, value))?;
        Some(Self {
            entity: entity.id(),
            kind: entity.kind().name().to_owned(),
            field: field.clone(),
            value: value.clone(),
        })
    }
}

fn fits(field: &Field, value: &Value) -> bool {
    match (&field.ty, value) {
        (&FieldType::Number { min, max, step }, &Value::Number(number)) => {
            let slack = field.tolerance.unwrap_or(step);
            (min - slack..=max + slack).contains(&f64::from(number))
        }
        (&FieldType::Vector { max, step }, Value::Vector(vector)) => {
            vector.iter().all(|part| f64::from(part.abs()) <= max + field.tolerance.unwrap_or(step))
        }
        (FieldType::Angle { .. } | FieldType::Rotation { .. }, _) => {
            value.numbers().iter().all(|part| part.is_finite())
        }
        (&FieldType::Integer { min, max }, Value::Integer(integer)) => (min..=max).contains(integer),
        (&FieldType::List { max_len, min, max }, Value::List(list)) => {
            list.len() <= max_len.into() && list.iter().all(|element| (min..=max).contains(element))
        }
        _ => true,
    }
}

impl fmt::Display for OutOfRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const WIDEN: &str = "widen the field, or clamp the value in `publish`";
        write!(f, "entity {} of kind {:?}, field {:?} ", self.entity, self.kind, self.field.name())?;
        match (&self.field.ty, &self.value) {
            (_, Value::Number(number)) if !number.is_finite() => {
                write!(f, "is {number}; look for a division by zero, or a zero vector that is normalised")
            }
            (&FieldType::Number { min, max, .. }, Value::Number(number)) => {
                write!(f, "is {number}, outside its range {}..={}; {WIDEN}", min as f32, max as f32)
            }
            (&FieldType::Vector { max, .. }, Value::Vector(vector)) => {
                write!(f, "is {vector:?}, and a component may be from -{0} to {0}; {WIDEN}", max as f32)
            }
            (FieldType::Integer { min, max }, Value::Integer(integer)) => {
                write!(f, "is {integer}, outside its range {min}..={max}; {WIDEN}")
            }
            (&FieldType::List { max_len, min, max }, Value::List(list)) => {
                match list.iter().find(|element| !(min..=max).contains(element)) {
                    Some(element) => write!(f, "holds {element}, outside its range {min}..={max}; {WIDEN}"),
                    None => write!(f, "has {} elements, above its limit of {max_len}; {WIDEN}", list.len()),
                }
            }
            (_, value) => write!(f, "cannot carry {value:?}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::InputSchema;
    use crate::{Entities, Kind, Schema, TickRate};

    fn complaint(field: Field, value: impl Into<Value>) -> Option<String> {
        let kinds = vec![Kind::new("orb").group([Field::flag("lit"), field])];
        let mut entities =
            Entities::new(&Schema::new(TickRate(60), 1, kinds, InputSchema::default()).unwrap());
        entities.add("orb", EntityId(7)).with(true).with(value);
        let text = entities.out_of_range()?.to_string();
        let (_, complaint) = text.split_once("entity 7 of kind \"orb\", field \"f\" ").unwrap();
        Some(complaint.split(';').next()?.to_owned())
    }

    #[test]
    fn a_value_that_its_field_cannot_carry_is_named() {
        let number = || Field::number("f", -0.1..=10.0, 0.01);
        let list = || Field::list("f", 2, 0..=9);
        for (found, expected) in [
            (complaint(number(), f32::NAN), "is NaN"),
            (complaint(number(), 10.5), "is 10.5, outside its range -0.1..=10"),
            (complaint(number(), -0.2), "is -0.2, outside its range -0.1..=10"),
            (complaint(Field::angle("f", 8), f32::INFINITY), "is inf"),
            (complaint(Field::integer("f", 0..=3), 4), "is 4, outside its range 0..=3"),
            (complaint(list(), &[1, 10][..]), "holds 10, outside its range 0..=9"),
            (complaint(list(), &[1, 2, 3][..]), "has 3 elements, above its limit of 2"),
        ] {
            assert_eq!(found.as_deref(), Some(expected));
        }
    }

    #[test]
    fn a_value_that_clients_see_within_its_tolerance_is_in_range() {
        let number = || Field::number("f", 0.0..=10.0, 0.01);
        assert_eq!(complaint(number(), 10.005), None);
        assert_eq!(complaint(number().tolerance(0.5), -0.4), None);
        assert_eq!(complaint(Field::angle("f", 8), 100.0), None);
        assert_eq!(complaint(Field::integer("f", 0..=3), 3), None);
        assert_eq!(complaint(Field::text("f", 2), "a player's long name"), None);
    }
}
