//! A client's guess at its own drone and bullets, ahead of the server. It knows the walls, takes
//! nearby drones to fly straight on, and leaves the autopilot's whims to the server's corrections.

use tickwire_sim::maths::atan2;
use tickwire_sim::rapier2d::prelude::Vector;
use tickwire_sim::{Entities, Entity, Seat, Tick};

use crate::bullet::Bullet;
use crate::drone::{direction, turned};
use crate::{Controls, Drones, TICK_RATE, entities};

/// The share of an overlap that Rapier's soft contacts undo in one tick.
const PUSH_OUT: f32 = 0.21;

pub(crate) fn step(scenery: &Drones, own: &mut Entities, seat: Seat, tick: Tick, controls: &Controls) {
    let is_neighbour = |entity: &Entity| entity.owner() != Some(seat);
    let flight = |drone: &Entity| Flight { position: drone.position().into(), velocity: velocity_of(drone) };
    let mut neighbours: Vec<_> = own.iter().filter(|entity| is_neighbour(entity)).map(flight).collect();
    let mut fired = None;
    own.retain(|entity| {
        if is_neighbour(entity) {
            return true;
        }
        if entity.kind().name() == "bullet" {
            let velocity = velocity_of(entity);
            advance(entity, velocity * TICK_RATE.dt(), velocity);
            return (tick.0 as i64) < entity.integer("expires");
        }
        let heading = fly(scenery, entity, controls, &mut neighbours);
        if controls.fire && tick.0 as i64 >= entity.integer("next_shot") {
            let (config, shots) = (&scenery.config, entity.integer("shots") as u16);
            fired = Some(Bullet::fire(
                config,
                &scenery.physics,
                seat,
                entity.position().into(),
                heading,
                tick,
                shots,
            ));
            let (shots, next_shot) = config.after_shot(shots, tick);
            entity.set("shots", shots).set("next_shot", next_shot.0 as i64);
        }
        true
    });
    for (entity, Flight { position, velocity }) in
        own.iter_mut().filter(|entity| is_neighbour(entity)).zip(neighbours)
    {
        advance(entity, position + velocity * TICK_RATE.dt() - Vector::from(entity.position()), velocity);
    }
    if let Some(bullet) = fired {
        entities::add_bullet(&bullet, own);
    }
}

/// A nearby drone.
struct Flight {
    position: Vector,
    velocity: Vector,
}

fn velocity_of(entity: &Entity) -> Vector {
    Vector::new(entity.number("vx"), entity.number("vy"))
}

fn advance(entity: &mut Entity, path: Vector, velocity: Vector) {
    let position = Vector::from(entity.position()) + path;
    entity.set("x", position.x).set("y", position.y).set("vx", velocity.x).set("vy", velocity.y);
}

/// Returns the new heading.
fn fly(
    Drones { config, arena, physics, .. }: &Drones,
    drone: &mut Entity,
    controls: &Controls,
    neighbours: &mut [Flight],
) -> f32 {
    let mut heading = turned(drone.number("course"), controls.turn * config.turn_per_tick());
    let (position, speed) = (Vector::from(drone.position()), config.speed(controls.throttle));
    let mut velocity = direction(heading) * speed;
    let mut path = velocity * TICK_RATE.dt();
    let touching = config.radius + physics.integration_parameters.prediction_distance();
    for away in arena.walls.iter().map(|wall| wall.offset_to(position)) {
        if away.length_squared() < touching * touching && away.dot(velocity) < 0.0 {
            // On the tick of a bounce Rapier slides a body along the wall; it leaves on the next.
            let (normal, overlap) = (away.normalize(), config.radius - away.length());
            path += normal * (overlap.min(overlap * PUSH_OUT) - path.dot(normal));
            velocity = velocity.reflect(normal);
            heading = atan2(velocity.y, velocity.x);
        }
    }
    for other in neighbours {
        let (away, reach) = (position - other.position, touching + config.radius);
        let normal = away.normalize_or_zero();
        let closing = (other.velocity - velocity).dot(normal);
        if away.length_squared() < reach * reach && closing > 0.0 {
            // Equal masses move together along the normal for a tick, then trade their speeds along it.
            let overlap = 2.0 * config.radius - away.length();
            let push = normal * (closing * TICK_RATE.dt() + overlap.min(overlap * PUSH_OUT)) / 2.0;
            let thrown = (other.velocity - normal * closing).normalize_or_zero() * other.velocity.length();
            other.position += (other.velocity - thrown) * TICK_RATE.dt() - push;
            other.velocity = thrown;
            path += push;
            velocity += normal * closing;
            heading = atan2(velocity.y, velocity.x);
            velocity = direction(heading) * speed;
        }
    }
    advance(drone, path, velocity);
    let autopilot = drone.flag("autopilot") && !controls.steers();
    drone.set("heading", heading).set("course", heading).set("speed", speed).set("autopilot", autopilot);
    heading
}
