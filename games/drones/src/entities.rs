//! What clients see: the entity kinds, their ids and their values.

use tickwire_sim::{Entities, EntityId, Field, Kind, Seat, Tick, Visibility};

use crate::arena::WALL_THICKNESS;
use crate::{Config, Drones};

const NAME_BYTES: u16 = 128;
/// On each axis, which keeps a position within 1.94 cm.
const TOLERANCE: f64 = 0.0137;

pub(crate) fn drone_id(seat: Seat) -> EntityId {
    EntityId(seat.0.into())
}

pub(crate) fn seat_of_drone(id: EntityId) -> Seat {
    Seat(id.0 as u16)
}

/// A client works this out too, so the bullet that it predicts is the one that the server makes.
pub(crate) fn bullet_id(config: &Config, seat: Seat, shots: u16) -> EntityId {
    EntityId(u32::from(config.seats) * (1 + u32::from(shots)) + u32::from(seat.0))
}

fn first_score_id(config: &Config) -> u32 {
    bullet_id(config, Seat(0), config.magazine()).0
}

/// Hues a golden angle apart, so that neighbouring seats differ most.
fn hue(seat: Seat) -> u32 {
    u32::from(seat.0) * 137 % 360
}

pub(crate) fn kinds(config: &Config) -> [Kind; 4] {
    let reach = config.half_side() + WALL_THICKNESS;
    let motion = |top_speed: f32| {
        let position = |name, rate| Field::number(name, -reach..=reach, 0.01).rate(rate).tolerance(TOLERANCE);
        let velocity = |name| Field::number(name, -top_speed..=top_speed, 0.0125);
        [position("x", "vx"), position("y", "vy"), velocity("vx"), velocity("vy")]
    };
    let who = || [Field::text("name", NAME_BYTES), Field::integer("hue", 0..=359)];
    let tick = |name| Field::integer(name, 0..=Tick::MAX.0 as i64);
    let count = |name| Field::integer(name, 0..=0xf_ffff);
    let length = |name| Field::number(name, -2.0 * reach..=2.0 * reach, 0.5);
    [
        Kind::new("drone")
            .group(motion(config.max_speed).into_iter().chain([Field::angle("heading", 8)]))
            .group([
                Field::integer("hp", 0..=config.hp.into()),
                Field::number("speed", 0.0..=config.max_speed, 0.25),
            ])
            .group(who())
            .group_for(
                Visibility::Owner,
                [Field::angle("course", 16).tolerance(1e-4), Field::flag("autopilot")],
            )
            .group_for(
                Visibility::Owner,
                [Field::integer("shots", 0..=config.magazine().into()), tick("next_shot")],
            )
            .predicted()
            // For a client that predicts without the rules: as far as two drones can close in meanwhile.
            .with_neighbours(2.0 * (config.radius + 0.3 * config.max_speed))
            .priority(4),
        Kind::new("bullet")
            .group(motion(config.bullet_speed))
            .group_for(Visibility::Owner, [tick("expires")])
            .predicted()
            .priority(2),
        Kind::new("score").group(who()).group([count("kills"), count("deaths")]),
        Kind::new("wall").group(["x", "y", "width", "height"].map(length)).always_of_interest().priority(4),
    ]
}

pub(crate) fn publish(game: &Drones, entities: &mut Entities) {
    let first_score = first_score_id(&game.config);
    for (wall, id) in game.arena.walls.iter().zip(first_score + u32::from(game.config.seats)..) {
        entities
            .add("wall", EntityId(id))
            .with(wall.centre.x)
            .with(wall.centre.y)
            .with(2.0 * wall.half.x)
            .with(2.0 * wall.half.y);
    }
    for drone in game.drones.iter() {
        let seat = seat_of_drone(drone.id());
        let score = entities.add("score", EntityId(first_score + u32::from(seat.0))).owned_by(seat);
        score.with(drone.name.clone()).with(hue(seat)).with(drone.kills).with(drone.deaths);
    }
    for drone in game.drones.iter().filter(|drone| drone.has_body()) {
        let seat = seat_of_drone(drone.id());
        let body = &game.physics.bodies[drone.body()];
        let entity = entities.add("drone", drone.id()).owned_by(seat);
        entity.with(body.translation().x).with(body.translation().y);
        entity.with(body.linvel().x).with(body.linvel().y).with(drone.heading);
        entity.with(drone.hp).with(drone.speed);
        entity.with(drone.name.clone()).with(hue(seat));
        entity.with(drone.heading).with(drone.autopilot);
        entity.with(drone.shots).with(drone.next_shot.0 as i64);
    }
    for bullet in game.bullets.iter() {
        let Some(owner) = bullet.owner() else { continue };
        let position = bullet.position(game.tick);
        let entity = entities.add("bullet", bullet.id()).owned_by(owner);
        entity.with(position.x).with(position.y).with(bullet.velocity.x).with(bullet.velocity.y);
        entity.with(bullet.expires().0 as i64);
    }
}
