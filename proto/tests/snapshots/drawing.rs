//! What a client draws between its snapshots.

use crate::ends::{Ends, rock};
use crate::support::{TOLERANCE, Thing};

#[test]
fn the_picture_stays_continuous_when_a_record_comes_late() {
    let mut ends = Ends::new([Thing { velocity: [12.0, 0.0], ..rock(1) }]);
    for _ in 0..10 {
        ends.exchange();
    }
    ends.things[0].velocity[0] = -12.0;
    let turn = ends.snapshot();
    let x_at = |ends: &Ends, time| ends.drawn(time)[0].number("x");
    let mut last = x_at(&ends, 20.0);
    let mut longest_step = 0.0_f32;
    for quarter in 81..=256 {
        let time = f64::from(quarter) / 4.0;
        let x = x_at(&ends, time);
        longest_step = longest_step.max((x - last).abs());
        last = x;
        ends.replica.play_to(time);
        if time == 28.0 {
            ends.receive(&turn);
        }
    }
    // Flight alone is 0.05 a step; a jump to the truth would be 3.2.
    assert!(longest_step < 0.08, "a step of {longest_step}");
    assert!((last + 4.8).abs() < TOLERANCE, "the rock is where it truly is, at -4.8, not {last}");
}

#[test]
fn a_teleport_is_drawn_at_once() {
    let mut ends = Ends::new([rock(1)]);
    ends.exchange();
    ends.things[0].position[0] = 50.0;
    ends.exchange();
    assert_eq!([3.9, 4.0].map(|time| ends.drawn(time)[0].number("x")), [0.0, 50.0]);
}
