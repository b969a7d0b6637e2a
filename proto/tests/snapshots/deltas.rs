//! When a version goes as a delta.

use crate::ends::{EMPTY_PACKET_BITS, Ends, Packet, ROOMY, assert_close, rock};
use crate::support::Thing;

/// The tag, the delta's flag, the age, and five fields.
const WHOLE_BITS: usize = 5 + 1 + 1 + 2 * 19 + 3 * 16;

fn flying_rock() -> Ends {
    let mut ends = Ends::new([Thing { velocity: [10.0, 0.0], ..rock(1) }]).with_deltas();
    ends.exchange();
    ends
}

fn veer(ends: &mut Ends, by: f64) -> Packet {
    ends.things[0].velocity[1] += by;
    ends.snapshot()
}

fn record_bits(packet: &Packet) -> usize {
    packet.bits.bit_len() - EMPTY_PACKET_BITS
}

fn assert_in_step(ends: &Ends) {
    assert_close(&ends.held()[0], &ends.allowed()[0]);
    assert_eq!(ends.held()[0].number("vy"), ends.things[0].velocity[1] as f32);
}

#[test]
fn a_small_change_is_a_delta_only_once_the_version_before_is_acknowledged() {
    let mut ends = flying_rock();
    let lost = veer(&mut ends, 1.0);
    assert!(record_bits(&lost) < WHOLE_BITS * 2 / 3, "{} bits", record_bits(&lost));
    let next = veer(&mut ends, 1.0);
    assert_eq!(record_bits(&next), WHOLE_BITS);
    ends.receive(&next);
    assert_in_step(&ends);
}

#[test]
fn an_ack_that_comes_after_the_change_still_allows_a_delta() {
    let mut ends = flying_rock();
    let first = veer(&mut ends, 1.0);
    ends.receive(&first);
    ends.things[0].velocity[1] += 1.0;
    ends.advance();
    ends.acknowledge();
    let (second, _) = ends.write(ROOMY, false);
    assert!(record_bits(&second) < WHOLE_BITS);
    ends.receive(&second);
    assert_in_step(&ends);
}

#[test]
fn a_delta_that_comes_again_is_not_added_again() {
    let mut ends = flying_rock();
    ends.things[0].velocity[1] += 1.0;
    ends.advance();
    let (first, _) = ends.write(ROOMY, true);
    let repeat = ends.snapshot();
    assert!((1..WHOLE_BITS).contains(&record_bits(&repeat)));
    for packet in [&first, &first, &repeat] {
        ends.receive(packet);
    }
    assert_in_step(&ends);
}

#[test]
fn a_change_that_is_shorter_whole_goes_whole() {
    let mut ends = flying_rock();
    ends.things[0].position = [1900.0, -1900.0];
    ends.things[0].velocity[0] = -190.0;
    assert_eq!(record_bits(&veer(&mut ends, 190.0)), WHOLE_BITS);
}
