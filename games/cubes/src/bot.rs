//! The synthetic player. It rolls, blows and gathers in turn, and keeps changing its course.

use tickwire_sim::three_d::prelude::*;

use crate::{Controls, Cubes, Player, TICKS_PER_SECOND};

const TICKS_PER_COURSE: u64 = TICKS_PER_SECOND as u64 / 2;
const TICKS_PER_ACTIVITY: u64 = 20 * TICKS_PER_SECOND as u64;

pub(crate) fn play(bot: &mut Bot<'_, Cubes>) {
    let activity = (bot.tick.0 / TICKS_PER_ACTIVITY + u64::from(bot.seat.0)) % 3;
    bot.input = Controls { blow: activity == 1, gather: activity == 2, ..bot.input };
    if !bot.tick.0.wrapping_add(bot.phase).is_multiple_of(TICKS_PER_COURSE) {
        return;
    }
    let Some(own) = bot.sees().all::<Player>().find(|player| player.owner == Some(bot.seat)) else { return };
    let half = f32::from(bot.config.grid_side()) / 2.0;
    let goal = Vector::new(bot.rng.between(-half, half), 0.0, bot.rng.between(-half, half));
    let way = (goal - own.position.with_y(0.0)).normalize_or_zero();
    bot.input.x = way.x;
    bot.input.z = way.z;
}
