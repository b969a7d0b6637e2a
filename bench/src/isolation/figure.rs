//! A row of the table that is measured now and printed later.

use crate::table::{Target, row};

pub struct Figure {
    label: String,
    value: f64,
    unit: &'static str,
    target: Target,
}

impl Figure {
    pub fn new(label: impl Into<String>, value: f64, unit: &'static str, target: Target) -> Self {
        Self { label: label.into(), value, unit, target }
    }

    pub fn count(label: impl Into<String>, count: usize, target: Target) -> Self {
        Self::new(label, count as f64, "", target)
    }

    /// Something that must be so: 1 if it is, and 0 if not.
    pub fn fact(label: impl Into<String>, holds: bool) -> Self {
        Self::count(label, holds.into(), Target::AtLeast(1.0))
    }

    pub fn print(self) {
        row(&self.label, self.value, self.unit, self.target);
    }
}

pub fn print(figures: impl IntoIterator<Item = Figure>) {
    figures.into_iter().for_each(Figure::print);
}

/// Prints them as the baseline, which has no targets.
pub fn print_calm(figures: impl IntoIterator<Item = Figure>) {
    for Figure { label, value, unit, .. } in figures {
        row(&format!("calm: {label}"), value, unit, Target::None);
    }
}
