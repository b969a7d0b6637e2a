//! Rotations in space, as unit quaternions `[x, y, z, w]`.
//!
//! A **turn** is a rotation's axis times its angle in radians, in the world's frame. An angular velocity times a
//! time is one. The arithmetic is `libm`'s, so that a server knows to the bit what a client extrapolates.

use crate::field::Steps;

const IDENTITY: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

fn product(left: [f64; 4], right: [f64; 4]) -> [f64; 4] {
    let [ax, ay, az, aw] = left;
    let [bx, by, bz, bw] = right;
    [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    ]
}

fn length_squared<const N: usize>(parts: [f64; N]) -> f64 {
    parts.iter().map(|part| part * part).sum()
}

/// `rotation`, turned further by `turn`.
pub(crate) fn turned(rotation: [f32; 4], turn: [f64; 3]) -> [f32; 4] {
    let angle = length_squared(turn).sqrt();
    if angle == 0.0 {
        return rotation;
    }
    let (sin, cos) = libm::sincos(angle / 2.0);
    let [x, y, z] = turn.map(|part| part * sin / angle);
    product([x, y, z, cos], rotation.map(f64::from)).map(|part| part as f32)
}

/// The shortest turn that takes `from` to `to`.
pub(crate) fn turn_between(from: [f32; 4], to: [f32; 4]) -> [f64; 3] {
    let [x, y, z, w] = from.map(f64::from);
    let [x, y, z, w] = product(to.map(f64::from), [-x, -y, -z, w]);
    let sin = length_squared([x, y, z]).sqrt();
    if sin == 0.0 {
        return [0.0; 3];
    }
    // A quaternion and its negative are the same rotation.
    let angle = 2.0 * libm::atan2(sin, w.abs()).copysign(w);
    [x, y, z].map(|part| part * angle / sin)
}

/// Whether two rotations are at most about `angle` apart. It needs no trigonometry, and is exact for small angles.
#[inline]
pub(crate) fn is_within(first: [f32; 4], second: [f32; 4], angle: f64) -> bool {
    let chord_squared = |sign: f32| {
        length_squared::<4>(std::array::from_fn(|index| f64::from(first[index] + sign * second[index])))
    };
    chord_squared(-1.0).min(chord_squared(1.0)) <= angle * angle / 4.0
}

/// The same rotation with a length of 1. Something that has no direction becomes the identity.
#[inline]
pub(crate) fn normalised(rotation: [f32; 4]) -> [f32; 4] {
    let length = length_squared(rotation.map(f64::from)).sqrt();
    if length.is_normal() { rotation.map(|part| (f64::from(part) / length) as f32) } else { IDENTITY }
}

/// A rotation by its smallest three components. The fourth is taken to be positive, and follows from them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SmallestThree {
    /// The index of the component that is left out.
    pub largest: u8,
    /// The others in order, in steps.
    pub rest: [i32; 3],
}

impl SmallestThree {
    pub fn new(rotation: [f32; 4], steps: &Steps) -> Self {
        let rotation = normalised(rotation);
        let mut largest = 0;
        for index in 1..rotation.len() {
            if rotation[index].abs() > rotation[largest].abs() {
                largest = index;
            }
        }
        let sign = rotation[largest].signum();
        let rest = others(largest).map(|index| steps.quantise(sign * rotation[index]) as i32);
        Self { largest: largest as u8, rest }
    }

    #[inline]
    pub fn rotation(self, steps: &Steps) -> [f32; 4] {
        let rest = self.rest.map(|count| f64::from(count) * steps.size);
        // Three components that no server would send may be longer than 1.
        let length_squared = length_squared(rest);
        let mut rotation = [(1.0 - length_squared).max(0.0).sqrt() as f32; 4];
        for (index, part) in others(self.largest.into()).into_iter().zip(rest) {
            rotation[index] = part as f32;
        }
        if length_squared > 1.0 { normalised(rotation) } else { rotation }
    }
}

fn others(largest: usize) -> [usize; 3] {
    std::array::from_fn(|index| index + usize::from(index >= largest))
}
