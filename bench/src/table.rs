//! The table that a case prints: figures, their targets, and whether each was met.

use std::io::{self, Write};

pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    /// The figure only gives context to the others.
    None,
}

pub fn heading(title: &str) {
    print(&format!("\n{title}"));
}

pub fn row(label: &str, figure: f64, unit: &str, target: Target) {
    let judged = |sign, limit, met| {
        format!("{:<16}{}", format!("{sign} {limit} {unit}"), if met { "met" } else { "MISSED" })
    };
    let verdict = match target {
        Target::AtMost(limit) => judged('≤', limit, figure <= limit),
        Target::AtLeast(limit) => judged('≥', limit, figure >= limit),
        Target::None => String::new(),
    };
    let decimals = if figure.fract() == 0.0 || figure.abs() >= 1000.0 { 0 } else { 2 };
    print(format!("  {label:<48}{figure:>10.decimals$} {unit:<8}{verdict}").trim_end());
}

/// Not a number if there are no figures, which misses any target.
pub fn median(figures: impl IntoIterator<Item = f64>) -> f64 {
    let mut sorted: Vec<f64> = figures.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    match sorted.len() {
        0 => f64::NAN,
        len => f64::midpoint(sorted[(len - 1) / 2], sorted[len / 2]),
    }
}

fn print(line: &str) {
    if writeln!(io::stdout(), "{line}").is_err() {
        // Nobody would see the results of the remaining minutes.
        std::process::exit(1);
    }
}

/// The figure that `share` of the others do not exceed; not a number if there are none.
pub fn percentile(mut figures: Vec<f64>, share: f64) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures
        .get(((figures.len() as f64 * share).ceil() as usize).saturating_sub(1))
        .copied()
        .unwrap_or(f64::NAN)
}

/// Not a number if there are no figures.
pub fn worst(figures: impl IntoIterator<Item = f64>) -> f64 {
    percentile(figures.into_iter().collect(), 1.0)
}

/// A row for a count of things that must not happen.
pub fn none_of(label: &str, count: usize) {
    row(label, count as f64, "", Target::AtMost(0.0));
}
