//! A player's character: it runs, jumps and swings on a hook.

use serde::{Deserialize, Serialize};
use tickwire_sim::prelude::*;
use tickwire_sim::rapier2d::control::{CharacterLength, KinematicCharacterController};
use tickwire_sim::rapier2d::parry::query::ShapeCastOptions;

use crate::DT;
use crate::gun::FULL_AMMO;

const RADIUS: f32 = 0.35;
/// Half of the straight part of its capsule.
const HALF_TRUNK: f32 = 0.45;
const RUN_SPEED: f32 = 5.0;
/// With no limit to this, a hero would push with any force, and squeeze crates into walls.
const RUN_ACCELERATION: f32 = 60.0;
const JUMP_SPEED: f32 = 9.0;
const MAX_FALL_SPEED: f32 = 25.0;
const SWING_ACCELERATION: f32 = 8.0;
const HOOK_RANGE: f32 = 15.0;
/// The rope is this much of the way to the hook, so that it lifts the hero off the ground.
const ROPE_SHARE: f32 = 0.75;
/// How fast it is wound in to that length.
const WINCH_SPEED: f32 = 4.0;

/// What a player holds.
#[derive(Clone, Default, Input)]
pub struct Controls {
    /// -1 is left, and 1 is right.
    #[field(-1..=1)]
    pub run: i8,
    /// Where the gun and the hook point, anticlockwise from the right.
    #[field(angle = 12)]
    pub aim: f32,
    /// Jumps whenever the hero stands on something.
    #[field]
    pub jump: bool,
    /// Throws the hook, and holds on.
    #[field]
    pub hook: bool,
    /// Fires whenever the gun is ready.
    #[field(owner)]
    pub fire: bool,
}

/// A capsule 70 cm wide and 1.6 m high.
#[derive(Clone, Serialize, Deserialize, Replicate)]
#[replicate(body(reach = 110.0, speed = 60.0, upright), priority = 4)]
pub struct Hero {
    /// It goes down at 0.
    #[field(0..=100)]
    pub(crate) health: u8,
    /// Where it points.
    #[field(angle = 7)]
    pub(crate) aim: f32,
    /// Whether it hangs on its hook.
    #[field]
    hooked: bool,
    /// Where the hook is.
    #[field(-110.0..=110.0, step = 0.05)]
    hook_x: f32,
    /// Where the hook is.
    #[field(-20.0..=20.0, step = 0.05)]
    hook_y: f32,
    /// Shots until it must reload.
    #[field(0..=FULL_AMMO, owner)]
    pub(crate) ammo: u8,
    #[predict]
    rope_length: f32,
    #[predict]
    shortest_rope: f32,
    #[predict(owner)]
    pub(crate) next_shot: Tick,
}

impl Hero {
    pub(crate) fn new() -> Self {
        Self {
            health: 100,
            aim: 0.0,
            hooked: false,
            hook_x: 0.0,
            hook_y: 0.0,
            ammo: FULL_AMMO,
            rope_length: 0.0,
            shortest_rope: 0.0,
            next_shot: Tick(0),
        }
    }

    pub(crate) fn facing(&self) -> Vector {
        let (sin, cos) = maths::sin_cos(self.aim);
        Vector::new(cos, sin)
    }
}

impl Body for Hero {
    fn build(&self) -> (RigidBodyBuilder, ColliderBuilder) {
        let body = RigidBodyBuilder::dynamic().lock_rotations().can_sleep(false);
        let shape = ColliderBuilder::capsule_y(HALF_TRUNK, RADIUS).density(2.0);
        (body, shape.friction(0.0).friction_combine_rule(CoefficientCombineRule::Min))
    }
}

/// Gives a hero its velocity for this tick. The solver then settles its pushes with the floor, crates, other heroes
/// and its rope.
pub fn control(hero: &mut Row<Hero>, controls: &Controls, physics: &mut Physics) {
    hero.aim = controls.aim;
    work_hook(hero, controls, physics);

    let body = &physics.bodies[hero.body()];
    let mut velocity = body.linvel();
    velocity.y = velocity.y.max(-MAX_FALL_SPEED);
    if hero.hooked {
        velocity.x += f32::from(controls.run) * SWING_ACCELERATION * DT;
    } else {
        let ground = ground_under(hero.body(), physics);
        let platform = ground.filter(|ground| ground.is_kinematic());
        let speed = f32::from(controls.run) * RUN_SPEED + platform.map_or(0.0, |ground| ground.linvel().x);
        let change = (speed - velocity.x).clamp(-RUN_ACCELERATION * DT, RUN_ACCELERATION * DT);
        velocity.x = walk(body, velocity.x + change, physics);
        if controls.jump && ground.is_some() {
            velocity.y = JUMP_SPEED;
        }
    }
    physics.bodies[hero.body()].set_linvel(velocity, true);
}

/// How much of a sideways speed the walls allow.
///
/// The controller moves a shape that is clear of the floor. One that grazes a surface is stopped or thrown up by
/// rounding errors now and then, and no client can foresee those.
fn walk(body: &RigidBody, speed: f32, physics: &Physics) -> f32 {
    let controller = KinematicCharacterController {
        offset: CharacterLength::Absolute(0.01),
        snap_to_ground: None,
        ..KinematicCharacterController::default()
    };
    let walls = physics.query_pipeline_with_filter(QueryFilter::only_fixed());
    let trunk = Cuboid::new(Vector::new(RADIUS, HALF_TRUNK));
    let way = Vector::new(speed * DT, 0.0);
    controller.move_shape(DT, &walls, &trunk, body.position(), way, |_| {}).translation.x / DT
}

/// What a hero stands on, if anything.
fn ground_under(body: RigidBodyHandle, physics: &Physics) -> Option<&RigidBody> {
    let feet = Ball::new(0.8 * RADIUS);
    let reach = ShapeCastOptions::with_max_time_of_impact(HALF_TRUNK + 0.2 * RADIUS + 0.08);
    let others = QueryFilter::new().exclude_rigid_body(body);
    let (ground, _) =
        physics.cast_shape(physics.bodies[body].position(), Vector::NEG_Y, &feet, reach, others)?;
    physics.bodies.get(physics.colliders[ground].parent()?)
}

fn work_hook(hero: &mut Row<Hero>, controls: &Controls, physics: &mut Physics) {
    physics.detach(hero.body());
    hero.hooked &= controls.hook;
    if controls.hook && !hero.hooked {
        let ray = Ray::new(physics.bodies[hero.body()].translation(), hero.facing());
        if let Some((_, distance)) = physics.cast_ray(&ray, HOOK_RANGE, true, QueryFilter::only_fixed()) {
            let hook = ray.point_at(distance);
            hero.hooked = true;
            hero.hook_x = hook.x;
            hero.hook_y = hook.y;
            hero.rope_length = distance;
            hero.shortest_rope = ROPE_SHARE * distance;
        }
    }
    if hero.hooked {
        hero.rope_length = (hero.rope_length - WINCH_SPEED * DT).max(hero.shortest_rope);
        let rope =
            RopeJointBuilder::new(hero.rope_length).local_anchor1(Vector::new(hero.hook_x, hero.hook_y));
        physics.pin(hero.body(), rope);
    }
}
