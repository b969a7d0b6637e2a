//! A synthetic player. It roams, and shoots at the nearest enemy that it sees.

use tickwire_sim::prelude::*;

use crate::{Brawler, Hero, team_of};

/// It looks around once in this many ticks.
const GLANCE_TICKS: u64 = 10;
const SHOOTING_RANGE: f32 = 20.0;

pub fn play(bot: &mut Bot<'_, Brawler>) {
    if bot.rng.chance(0.01) {
        bot.input.run = bot.rng.below(3) as i8 - 1;
    }
    bot.input.jump = bot.rng.chance(0.01);
    if bot.input.hook {
        bot.input.hook = !bot.rng.chance(0.01);
    } else if bot.rng.chance(0.001) {
        bot.input.hook = true;
        bot.input.aim = bot.rng.between(0.8, 2.3);
    } else if (bot.tick.0 + bot.phase).is_multiple_of(GLANCE_TICKS) {
        let way = way_to_nearest_enemy(bot.sees(), bot.seat);
        bot.input.fire = way.is_some();
        if let Some(way) = way {
            bot.input.aim = maths::atan2(way.y, way.x);
        }
    }
}

fn way_to_nearest_enemy(entities: &Entities, seat: Seat) -> Option<Vector> {
    let own = entities.all::<Hero>().find(|hero| hero.owner == Some(seat))?;
    let enemies = entities.all::<Hero>().filter(|hero| hero.owner.map(team_of) != Some(team_of(seat)));
    let ways = enemies.map(|enemy| enemy.position - own.position);
    ways.filter(|way| way.length() < SHOOTING_RANGE).min_by(|a, b| a.length().total_cmp(&b.length()))
}
