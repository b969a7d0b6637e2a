//! What clients see: each board, and the fruit on it.

use tickwire_sim::maths::atan2;
use tickwire_sim::rapier2d::prelude::Vector;
use tickwire_sim::{Entities, EntityId, Field, Kind};

use crate::Config;
use crate::board::Board;
use crate::config::TIERS;

/// On each axis, which keeps a position within 1.94 cm.
const TOLERANCE: f64 = 0.0137;

pub(crate) fn kinds(config: &Config) -> [Kind; 2] {
    let position =
        |name, top: f32, rate| Field::number(name, -1.0..=top + 1.0, 0.01).rate(rate).tolerance(TOLERANCE);
    let top_speed = (2.0 * config.gravity * config.lid()).sqrt();
    let velocity = |name| Field::number(name, -top_speed..=top_speed, 0.02);
    // The smallest fruit rolls at the top speed.
    let smallest_radius = (1..=TIERS).map(|tier| config.radius(tier)).fold(f32::INFINITY, f32::min);
    let top_spin = top_speed / smallest_radius;
    let tier = |name| Field::integer(name, 1..=TIERS.into());
    let length = |name| Field::number(name, 0.0..=config.lid().max(config.metres(config.width)), 0.001);
    // A fruit falls or it does not, so its acceleration takes one bit, and a whole fall one record.
    let fall = Field::number("ay", -config.gravity..=0.0, config.gravity.into());
    [
        Kind::new("fruit")
            .group([
                position("x", config.metres(config.width), "vx"),
                position("y", config.lid(), "vy"),
                velocity("vx"),
                velocity("vy").rate("ay"),
                fall,
            ])
            .group([
                Field::angle("angle", 9).rate("spin").tolerance(0.04),
                Field::number("spin", -top_spin..=top_spin, 0.02),
            ])
            .group([tier("tier"), length("radius")]),
        Kind::new("board")
            .group([
                Field::integer("score", 0..=0xff_ffff),
                tier("current"),
                tier("next"),
                Field::flag("lost"),
            ])
            .group(["width", "height", "line"].map(length)),
    ]
}

pub(crate) fn publish(config: &Config, board: &Board, entities: &mut Entities) {
    let entity = entities.add("board", EntityId(board.seat.0.into())).owned_by(board.seat);
    entity.with(board.score).with(board.coming[0]).with(board.coming[1]).with(board.lost);
    entity.with(config.metres(config.width)).with(config.metres(config.height)).with(config.line());
    for fruit in &board.fruits {
        let body = board.body(fruit);
        let moves = !board.frozen && !body.is_sleeping();
        let (velocity, spin) = if moves { (body.linvel(), body.angvel()) } else { (Vector::ZERO, 0.0) };
        let entity = entities.add("fruit", fruit.id).owned_by(board.seat);
        entity.with(body.translation().x).with(body.translation().y).with(velocity.x).with(velocity.y);
        entity.with(if moves && fruit.falling { -config.gravity } else { 0.0 });
        entity.with(atan2(body.rotation().sin(), body.rotation().cos())).with(spin);
        entity.with(fruit.tier).with(config.radius(fruit.tier));
    }
}
