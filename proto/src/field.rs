//! One named value of an entity or an input: its range, its precision, and its integer form.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::bits::bits_for;
use crate::schema_error::SchemaError;

/// Limits on a number's step, which also keep out zero, negative steps and NaN.
const MIN_STEP: f64 = 1e-9;
const MAX_STEP: f64 = 1e9;
/// Rounding its components turns a rotation by up to 2√3 of their steps, in radians.
pub(crate) const ROTATION_ERROR_STEPS: f64 = 3.5;

/// What a field holds, with its range and its precision. Every range includes both of its ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FieldType {
    /// A real number; see [`Field::number`].
    Number {
        /// The least value.
        min: f64,
        /// The greatest value.
        max: f64,
        /// Values are sent as whole multiples of this.
        step: f64,
    },
    /// An angle in radians, from −π to π; see [`Field::angle`].
    Angle {
        /// A full turn has 2 to the power of this many steps.
        bits: u8,
    },
    /// A whole number; see [`Field::integer`].
    Integer {
        /// The least value.
        min: i64,
        /// The greatest value.
        max: i64,
    },
    /// True or false. In an input it is a button.
    Flag,
    /// Another entity's id, or none.
    Entity,
    /// Text; see [`Field::text`].
    Text {
        /// The most bytes of UTF-8.
        max_bytes: u16,
    },
    /// Whole numbers; see [`Field::list`].
    List {
        /// The most elements.
        max_len: u16,
        /// The least value of an element.
        min: i32,
        /// The greatest value of an element.
        max: i32,
    },
    /// Three real numbers; see [`Field::vector`].
    Vector {
        /// The greatest size of a component, of either sign.
        max: f64,
        /// Components are sent as whole multiples of this.
        step: f64,
    },
    /// A rotation in space; see [`Field::rotation`].
    Rotation {
        /// The width of each of the three components that are sent.
        bits: u8,
    },
}

impl FieldType {
    /// The variant's name in lower case, such as `angle`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Number { .. } => "number",
            Self::Angle { .. } => "angle",
            Self::Integer { .. } => "integer",
            Self::Flag => "flag",
            Self::Entity => "entity",
            Self::Text { .. } => "text",
            Self::List { .. } => "list",
            Self::Vector { .. } => "vector",
            Self::Rotation { .. } => "rotation",
        }
    }
}

/// A named value with a range and a precision. A value outside the range is clamped, and reported as
/// a mistake of the game.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub(crate) name: String,
    #[serde(rename = "type")]
    pub(crate) ty: FieldType,
    pub(crate) tolerance: Option<f64>,
    pub(crate) rate: Option<String>,
}

impl Field {
    fn new(name: &str, ty: FieldType) -> Self {
        Self { name: name.to_owned(), ty, tolerance: None, rate: None }
    }

    /// A real number, sent as a whole multiple of `step`.
    pub fn number(name: &str, range: RangeInclusive<f32>, step: f64) -> Self {
        let min = f64::from(*range.start());
        let max = f64::from(*range.end());
        Self::new(name, FieldType::Number { min, max, step })
    }

    /// An angle in radians, sent in `bits` bits. It wraps, and is read back in −π..π.
    pub fn angle(name: &str, bits: u8) -> Self {
        Self::new(name, FieldType::Angle { bits })
    }

    /// A whole number, sent exactly.
    pub fn integer(name: &str, range: RangeInclusive<i64>) -> Self {
        Self::new(name, FieldType::Integer { min: *range.start(), max: *range.end() })
    }

    /// True or false.
    pub fn flag(name: &str) -> Self {
        Self::new(name, FieldType::Flag)
    }

    /// Another entity's id, or none.
    pub fn entity(name: &str) -> Self {
        Self::new(name, FieldType::Entity)
    }

    /// Text. What is longer than `max_bytes` is cut at a character's edge.
    pub fn text(name: &str, max_bytes: u16) -> Self {
        Self::new(name, FieldType::Text { max_bytes })
    }

    /// Up to `max_len` whole numbers.
    pub fn list(name: &str, max_len: u16, range: RangeInclusive<i32>) -> Self {
        Self::new(name, FieldType::List { max_len, min: *range.start(), max: *range.end() })
    }

    /// Three real numbers from `-max` to `max`, each sent as a whole multiple of `step`. A zero vector takes one bit.
    pub fn vector(name: &str, max: f32, step: f64) -> Self {
        Self::new(name, FieldType::Vector { max: max.into(), step })
    }

    /// A rotation in space, sent in 2 + 3 × `bits` bits. With 8 it is exact to 1.2°, and each further bit halves that.
    pub fn rotation(name: &str, bits: u8) -> Self {
        Self::new(name, FieldType::Rotation { bits })
    }

    /// Names the field of the same group that is this field's change per second. Both sides then extrapolate, and
    /// steady motion costs nothing. The rate may have a rate of its own.
    ///
    /// That of a number or an angle is a number. That of a vector is a vector, and so is that of a rotation: its
    /// angular velocity in the world's frame, in radians a second.
    pub fn rate(mut self, field: &str) -> Self {
        self.rate = Some(field.to_owned());
        self
    }

    /// How far a client's value may be from the truth before it is sent again. The default is just under
    /// one step. It is for each component of a vector, and in radians for a rotation. A field that is another's rate
    /// has no limit of its own unless it is given one.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.tolerance = Some(tolerance);
        self
    }

    /// The field's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the field holds, with its range and its precision.
    pub fn field_type(&self) -> &FieldType {
        &self.ty
    }

    /// The name that was given to [`Self::rate`].
    pub fn rate_field(&self) -> Option<&str> {
        self.rate.as_deref()
    }

    /// Whether the field is an angle, and so wraps.
    pub fn is_angle(&self) -> bool {
        matches!(self.ty, FieldType::Angle { .. })
    }

    /// Whether the field is a rotation in space.
    pub fn is_rotation(&self) -> bool {
        matches!(self.ty, FieldType::Rotation { .. })
    }

    /// How far a client's value of a real field may be from the truth, unless the field is another's rate.
    pub fn max_error(&self) -> f64 {
        let steps = if self.is_rotation() { ROTATION_ERROR_STEPS } else { 1.0 };
        self.tolerance.unwrap_or_else(|| self.steps().map_or(0.0, |each| steps * each.size))
    }

    /// Whether the field has a [rate](Self::rate), and so is extrapolated.
    pub fn moves(&self) -> bool {
        self.rate.is_some()
    }

    /// The integers that stand for the field's values (for a list, a vector or a rotation, for its parts).
    pub(crate) fn steps(&self) -> Result<Steps, SchemaError> {
        match self.ty {
            FieldType::Number { min, max, step } => Steps::of_number(min, max, step),
            FieldType::Vector { max, step } => Steps::of_number(-max, max, step),
            // None but the largest component of a unit quaternion can be above 1/√2.
            FieldType::Rotation { bits: bits @ 4..=20 } => {
                let most = (1_i64 << (bits - 1)) - 1;
                Steps::new(-most, most, FRAC_1_SQRT_2 / most as f64)
            }
            FieldType::Rotation { bits } => {
                Err(SchemaError::new(format!("a rotation's components take 4 to 20 bits, not {bits}")))
            }
            FieldType::Angle { bits: bits @ 2..=24 } => {
                let half_turn = 1_i64 << (bits - 1);
                Steps::new(-half_turn, half_turn - 1, TAU / (2 * half_turn) as f64)
            }
            FieldType::Angle { bits } => {
                Err(SchemaError::new(format!("an angle takes 2 to 24 bits, not {bits}")))
            }
            FieldType::Integer { min, max } => Steps::new(min, max, 1.0),
            FieldType::List { min, max, .. } => Steps::new(min.into(), max.into(), 1.0),
            FieldType::Flag | FieldType::Text { .. } => Steps::new(0, 1, 1.0),
            // 0 is no entity, and any other number is an id plus one.
            FieldType::Entity => Steps::new(0, 1 << 32, 1.0),
        }
    }
}

/// Rounds half away from zero, without a call into the platform's maths library. NaN gives 0.
#[inline]
pub(crate) fn nearest(value: f64) -> i64 {
    (value + 0.5_f64.copysign(value)) as i64
}

/// A range of integers, each standing for a multiple of `size`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Steps {
    pub min: i64,
    pub max: i64,
    pub size: f64,
    /// One over `size`, since a multiplication is quicker than a division.
    pub per_unit: f64,
    /// The width of a packed value.
    pub bits: u32,
}

impl Steps {
    fn new(min: i64, max: i64, size: f64) -> Result<Self, SchemaError> {
        if min > max {
            return Err(SchemaError::new("its range is empty"));
        }
        Ok(Self { min, max, size, per_unit: 1.0 / size, bits: bits_for(max.abs_diff(min)) })
    }

    fn of_number(min: f64, max: f64, step: f64) -> Result<Self, SchemaError> {
        let fits = |bound: f64| (bound / step).abs() < f64::from(i32::MAX);
        if !(step > MIN_STEP && step < MAX_STEP && fits(min) && fits(max)) {
            return Err(SchemaError::new(format!(
                "{min}..={max} in steps of {step} does not fit in 32 bits"
            )));
        }
        Self::new(nearest(min / step), nearest(max / step), step)
    }

    pub fn quantise(&self, value: f32) -> i64 {
        nearest(f64::from(value) * self.per_unit).clamp(self.min, self.max)
    }

    /// Like [`Self::quantise`] for an angle, which wraps where a number is clamped.
    pub fn quantise_wrapping(&self, value: f32) -> i64 {
        self.wrap(nearest(f64::from(value) * self.per_unit))
    }

    /// Brings an angle's steps into the range.
    pub fn wrap(&self, steps: i64) -> i64 {
        let full_turn = self.max - self.min + 1;
        steps.wrapping_sub(self.min).rem_euclid(full_turn) + self.min
    }

    pub fn real(&self, steps: i64) -> f32 {
        (steps as f64 * self.size) as f32
    }

    pub fn pack(&self, steps: i64) -> u64 {
        steps.abs_diff(self.min)
    }

    /// The inverse of [`Self::pack`]; bit patterns past the range give its top.
    pub fn unpack(&self, bits: u64) -> i64 {
        self.min.saturating_add_unsigned(bits).min(self.max)
    }
}
