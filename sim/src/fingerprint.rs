//! Tells builds apart whose physics would give different results.

/// Equal on two builds only if their 2D physics agree. It is 0 in a build without those.
///
/// It hashes the outcome of a short simulation, so it follows Cargo features and `[patch]` as well as
/// versions. It is computed once.
pub fn physics_fingerprint() -> u64 {
    #[cfg(feature = "physics")]
    {
        static FINGERPRINT: std::sync::OnceLock<u64> = std::sync::OnceLock::new();
        *FINGERPRINT.get_or_init(|| probe::outcome(probe::scene()))
    }
    #[cfg(not(feature = "physics"))]
    0
}

#[cfg(feature = "physics")]
mod probe {
    use rapier2d::prelude::*;

    use crate::maths;
    use crate::two_d::Physics;

    const STEPS: usize = 30;

    /// Round and flat contacts, friction, a bounce, a fast body and a joint. It has only shapes and
    /// joints that most games have, since any other would add its code to a browser's download.
    pub fn scene() -> Physics {
        let mut physics = Physics::new(Vector::new(0.0, -9.81), 1.0 / 60.0);
        physics.insert_collider(ColliderBuilder::cuboid(20.0, 0.5), None);
        let mut bodies = Vec::new();
        for index in 0..6_u8 {
            let place = f32::from(index);
            let body = RigidBodyBuilder::dynamic()
                .translation(Vector::new(0.3 * maths::sin(place), 1.0 + 0.9 * place))
                .rotation(0.1 * place)
                .angvel(1.0 - 0.5 * place);
            let shape = match index % 2 {
                0 => ColliderBuilder::cuboid(0.6, 0.4),
                _ => ColliderBuilder::ball(0.5).restitution(0.5),
            };
            bodies.push(physics.insert(body, shape).0);
        }
        let hinge = RevoluteJointBuilder::new().local_anchor1(Vector::new(0.0, 0.9));
        physics.insert_impulse_joint(bodies[4], bodies[5], hinge);
        let bullet = RigidBodyBuilder::dynamic()
            .translation(Vector::new(-9.0, 2.0))
            .linvel(Vector::new(70.0, 0.0))
            .ccd_enabled(true);
        physics.insert(bullet, ColliderBuilder::ball(0.1));
        physics
    }

    pub fn outcome(mut physics: Physics) -> u64 {
        // Wider SIMD changes results only in scenes far larger than this one.
        let mut trace = vec![SIMD_WIDTH as u8];
        trace.extend(rapier2d::VERSION.bytes());
        for _ in 0..STEPS {
            physics.step();
            for (_, body) in physics.bodies.iter() {
                let angle = maths::atan2(body.rotation().sin(), body.rotation().cos());
                for value in [body.translation().x, body.translation().y, angle, body.angvel()] {
                    trace.extend(value.to_le_bytes());
                }
            }
        }
        xxhash_rust::xxh3::xxh3_64(&trace).max(1)
    }
}

#[cfg(all(test, feature = "physics"))]
mod tests {
    use rapier2d::prelude::IntegrationParameters;

    use super::*;

    /// Another value means that builds on either side of the change refuse each other.
    #[test]
    fn the_fingerprint_is_the_recorded_one() {
        assert_eq!(format!("{:016x}", physics_fingerprint()), "822b66f9a195a362");
    }

    #[test]
    fn a_small_change_to_the_solver_changes_the_fingerprint() {
        let changes: [fn(&mut IntegrationParameters); 5] = [
            |solver| solver.dt = solver.dt.next_up(),
            |solver| solver.num_solver_iterations += 1,
            |solver| solver.warmstart_coefficient *= 0.999,
            |solver| solver.contact_softness.natural_frequency *= 1.001,
            |solver| solver.max_ccd_substeps = 0,
        ];
        for (index, change) in changes.into_iter().enumerate() {
            let mut physics = probe::scene();
            change(&mut physics.integration_parameters);
            assert_ne!(probe::outcome(physics), physics_fingerprint(), "change {index}");
        }
    }
}
