//! A player's large cube: it rolls, hovers and blows, or gathers.

use serde::{Deserialize, Serialize};
use tickwire_sim::three_d::prelude::*;

use crate::{Cube, DT, GRAVITY, REACH, TOP_SPEED, solid_cube};

const SIDE: f32 = 1.5;
const SPEED: f32 = 6.0;
/// The share of its way to the wanted velocity that it would cover in a second.
const STEERING: f32 = 6.0;
const HOVER_HEIGHT: f32 = 2.0;
/// A spring and a damper hold it there.
const HOVER_STIFFNESS: f32 = 40.0;
const HOVER_DAMPING: f32 = 10.0;
/// Blowing pushes cubes away from a point this far under the floor, and so upwards too.
const BLOW_DEPTH: f32 = 0.5;
/// The acceleration of a cube that is a metre away. It falls with the square of the distance.
const BLOW: f32 = 150.0;
const GATHER: f32 = -200.0;
/// Both reach this far, and are no stronger than at the least distance.
const RANGE: f32 = 2.5;
const MIN_DISTANCE: f32 = 0.5;

/// What a player holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Input)]
pub struct Controls {
    /// The stick, along the world's x.
    #[field(-1.0..=1.0, step = 0.05)]
    pub x: f32,
    /// The stick, along the world's z.
    #[field(-1.0..=1.0, step = 0.05)]
    pub z: f32,
    /// Hovers, and blows the cubes below away.
    #[field]
    pub blow: bool,
    /// Pulls the cubes around in.
    #[field]
    pub gather: bool,
}

/// A player's cube.
#[derive(Clone, Serialize, Deserialize, Replicate)]
#[replicate(body(reach = REACH, speed = TOP_SPEED), always_of_interest, priority = 255)]
pub struct Player;

impl Body for Player {
    fn build(&self) -> (RigidBodyBuilder, ColliderBuilder) {
        solid_cube(SIDE)
    }
}

/// Seat 0 starts above the middle, and the others on a ring around it.
pub(crate) fn start_of(seat: Seat) -> Vector {
    let radius = if seat == Seat(0) { 0.0 } else { 10.0 };
    let (sin, cos) = maths::sin_cos(f32::from(seat.0) * std::f32::consts::TAU / 15.0);
    Vector::new(radius * cos, HOVER_HEIGHT, radius * sin)
}

pub(crate) fn control(
    handle: RigidBodyHandle,
    seat: Seat,
    controls: &Controls,
    cubes: &mut Table<Cube>,
    physics: &mut Physics,
) {
    let is_idle = *controls == Controls::default();
    if is_idle && physics.bodies[handle].is_sleeping() {
        return;
    }
    let body = &mut physics.bodies[handle];
    let place = body.translation();
    let velocity = body.linvel();
    let stick = Vector::new(controls.x, 0.0, controls.z).clamp_length_max(1.0);
    let mut acceleration = STEERING * (SPEED * stick - velocity.with_y(0.0));
    if controls.blow {
        acceleration.y = GRAVITY + HOVER_STIFFNESS * (HOVER_HEIGHT - place.y) - HOVER_DAMPING * velocity.y;
    }
    body.set_linvel(velocity + acceleration * DT, !is_idle);
    if controls.blow {
        push_cubes(place.with_y(-BLOW_DEPTH), BLOW, seat, cubes, physics);
    }
    if controls.gather {
        push_cubes(place, GATHER, seat, cubes, physics);
    }
}

/// Accelerates the cubes around `centre` away from it.
fn push_cubes(centre: Vector, strength: f32, seat: Seat, cubes: &mut Table<Cube>, physics: &mut Physics) {
    let around = Aabb::from_half_extents(centre, Vector::splat(RANGE));
    let near = physics.intersect_aabb_conservative(around, QueryFilter::only_dynamic());
    let near: Vec<_> = near.filter_map(|(_, collider)| Physics::entity_of(collider)).collect();
    for id in near {
        let Some(cube) = cubes.get_mut(id) else { continue };
        let way = physics.bodies[cube.body()].translation() - centre;
        let distance = way.length().max(MIN_DISTANCE);
        if distance <= RANGE {
            let acceleration = way.normalize_or_zero() * strength / (distance * distance);
            let body = &mut physics.bodies[cube.body()];
            body.set_linvel(body.linvel() + acceleration * DT, true);
            cube.paint(seat);
        }
    }
}
