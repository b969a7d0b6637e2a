//! Interpolation of numbers, angles, vectors and rotations.

use std::f32::consts::{PI, TAU};

use crate::rotation::{turn_between, turned};
use crate::value::Value;

/// The angle in −π..π that points the same way.
pub fn wrap_angle(angle: f32) -> f32 {
    (angle + PI).rem_euclid(TAU) - PI
}

/// The value `share` of the way from `from` to `to`; `None` for values that cannot glide, such as text. An angle
/// goes the short way round, and so does a rotation, at an even speed (slerp).
#[inline]
pub fn blend(from: &Value, to: &Value, share: f32, is_angle: bool) -> Option<Value> {
    let gap = Gap::between(from, to, is_angle)?;
    let mut blended = from.clone();
    gap.times(share).add_to(&mut blended, is_angle);
    Some(blended)
}

/// The way from one value of a field to another. For a rotation it is an axis times an angle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Gap([f32; 3]);

impl Gap {
    /// `None` for values that cannot glide.
    #[inline]
    pub fn between(from: &Value, to: &Value, is_angle: bool) -> Option<Self> {
        Some(Self(match (from, to) {
            (Value::Number(from), Value::Number(to)) if is_angle => [wrap_angle(to - from), 0.0, 0.0],
            (Value::Number(from), Value::Number(to)) => [to - from, 0.0, 0.0],
            (Value::Vector(from), Value::Vector(to)) => std::array::from_fn(|axis| to[axis] - from[axis]),
            (Value::Rotation(from), Value::Rotation(to)) => turn_between(*from, *to).map(|part| part as f32),
            _ => return None,
        }))
    }

    /// A share of the way.
    #[inline]
    pub fn times(self, share: f32) -> Self {
        Self(self.0.map(|part| part * share))
    }

    /// How far it goes, in the field's unit or in radians.
    pub fn length(self) -> f32 {
        self.0.iter().map(|part| part * part).sum::<f32>().sqrt()
    }

    /// Moves a value along it.
    #[inline]
    pub fn add_to(self, value: &mut Value, is_angle: bool) {
        match value {
            Value::Number(_) if self.0[0] == 0.0 => {}
            Value::Number(number) if is_angle => *number = wrap_angle(*number + self.0[0]),
            Value::Number(number) => *number += self.0[0],
            Value::Vector(vector) => *vector = std::array::from_fn(|axis| vector[axis] + self.0[axis]),
            Value::Rotation(rotation) => *rotation = turned(*rotation, self.0.map(f64::from)),
            _ => {}
        }
    }
}
