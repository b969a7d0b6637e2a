//! A long command's progress, as one line on a terminal. A pipe or a file gets none of it.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

const REDRAW: Duration = Duration::from_millis(200);
const BAR_WIDTH: usize = 24;

/// Dropping it wipes the line.
pub struct Progress {
    label: &'static str,
    began: Instant,
    /// `None` if stderr is no terminal.
    next_draw: Option<Instant>,
    drawn_width: usize,
}

impl Progress {
    pub fn start(label: &'static str) -> Self {
        let began = Instant::now();
        Self { label, began, next_draw: io::stderr().is_terminal().then_some(began + REDRAW), drawn_width: 0 }
    }

    /// `share` is from 0 to 1. It costs next to nothing to call this often.
    pub fn set(&mut self, share: f64) {
        if self.next_draw.is_some_and(|due| due <= Instant::now()) {
            self.next_draw = Some(Instant::now() + REDRAW);
            self.draw(&describe(self.label, share, self.began.elapsed()));
        }
    }

    /// The cursor goes back to the line's start, so that a log line takes its place.
    fn draw(&mut self, line: &str) {
        let _ = write!(io::stderr(), "{line:width$}\r", width = self.drawn_width);
        self.drawn_width = line.len();
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.drawn_width > 0 {
            self.draw("");
        }
    }
}

fn describe(label: &str, share: f64, elapsed: Duration) -> String {
    let share = share.clamp(0.0, 1.0);
    let bar = "#".repeat((share * BAR_WIDTH as f64) as usize);
    let mut line = format!("{label} [{bar:BAR_WIDTH$}] {:3.0}%", (share * 100.0).floor());
    if share > 0.0 {
        line += &format!(", {:.0} s left", elapsed.as_secs_f64() * (1.0 - share) / share);
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_from_the_pace_so_far() {
        let line = |share| describe("playing", share, Duration::from_secs(10));
        assert_eq!(line(0.0), "playing [                        ]   0%");
        assert_eq!(line(0.25), "playing [######                  ]  25%, 30 s left");
        assert_eq!(line(1.5), "playing [########################] 100%, 0 s left");
    }
}
