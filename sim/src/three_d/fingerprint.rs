//! Tells builds apart whose 3D physics would give different results.

use std::sync::OnceLock;

use rapier3d::prelude::*;

use super::Physics;
use super::dimension::motion_numbers;

const STEPS: usize = 30;

/// The hash of a short simulation, with round and flat contacts, friction, a bounce and a joint.
pub(super) fn physics_fingerprint() -> u64 {
    static FINGERPRINT: OnceLock<u64> = OnceLock::new();
    *FINGERPRINT.get_or_init(|| outcome(scene()))
}

fn scene() -> Physics {
    let mut physics = Physics::new(Vector::new(0.0, -9.81, 0.0), 1.0 / 60.0);
    physics.insert_collider(ColliderBuilder::cuboid(20.0, 0.5, 20.0), None);
    let mut bodies = Vec::new();
    for place in (0..6_u8).map(f32::from) {
        let body = RigidBodyBuilder::dynamic()
            .translation(Vector::new(0.05 * place, 1.0 + 0.9 * place, -0.03 * place))
            .rotation(Vector::new(0.1, 0.3, 0.05) * place)
            .angvel(Vector::new(1.0, -2.0, 0.5 * place));
        let shape = match bodies.len() % 2 {
            0 => ColliderBuilder::cuboid(0.6, 0.4, 0.5),
            _ => ColliderBuilder::ball(0.5).restitution(0.5),
        };
        bodies.push(physics.insert(body, shape).0);
    }
    physics.insert_impulse_joint(
        bodies[4],
        bodies[5],
        SphericalJointBuilder::new().local_anchor1(0.9 * Vector::Y),
    );
    physics
}

fn outcome(mut physics: Physics) -> u64 {
    // Wider SIMD changes results only in scenes far larger than this one.
    let mut trace = vec![SIMD_WIDTH as u8];
    trace.extend(rapier3d::VERSION.bytes());
    for _ in 0..STEPS {
        physics.step();
        for (_, body) in physics.bodies.iter() {
            trace.extend(motion_numbers(body).map(f32::to_le_bytes).as_flattened());
        }
    }
    xxhash_rust::xxh3::xxh3_64(&trace).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Another value means that builds on either side of the change refuse each other.
    #[test]
    fn the_fingerprint_is_the_recorded_one_and_follows_the_solver() {
        assert_eq!(format!("{:016x}", physics_fingerprint()), "191f27c8e1b74159");
        let mut changed = scene();
        changed.integration_parameters.warmstart_coefficient *= 0.999;
        assert_ne!(outcome(changed), physics_fingerprint());
    }
}
