//! A hitscan gun. Each shot is judged against the world as its shooter saw it.

use tickwire_sim::prelude::*;

use crate::{Brawler, Event, Hero, level, team_of};

pub const FULL_AMMO: u8 = 30;
const RANGE: f32 = 50.0;
const DAMAGE: u8 = 20;
const TICKS_BETWEEN_SHOTS: u64 = 20;
const RELOAD_TICKS: u64 = 120;

pub fn fire_all(game: &mut Brawler, frame: &Frame<'_, Brawler>, out: &mut Outcome<'_, Brawler>) {
    let mut hits = Vec::new();
    for hero in game.heroes.iter_mut() {
        let Some(seat) = hero.owner() else { continue };
        if frame.tick() < hero.next_shot {
            continue;
        }
        if hero.ammo == 0 {
            hero.ammo = FULL_AMMO;
        }
        if !frame.input(seat).fire {
            continue;
        }
        hero.ammo -= 1;
        hero.next_shot = frame.tick() + if hero.ammo > 0 { TICKS_BETWEEN_SHOTS } else { RELOAD_TICKS };
        out.emit(Audience::Seat(seat), &Event::Shot);

        let ray = Ray::new(game.physics.bodies[hero.body()].translation(), hero.facing());
        if let Some(hit) = game.physics.rewound(frame, seat).cast_ray(&ray, RANGE)
            && let Some(target) = hit.entity
        {
            hits.push((seat, target));
        }
    }
    for (shooter, target) in hits {
        hurt(game, shooter, target, frame, out);
    }
}

fn hurt(
    game: &mut Brawler,
    by: Seat,
    target: EntityId,
    frame: &Frame<'_, Brawler>,
    out: &mut Outcome<'_, Brawler>,
) {
    let Some(hero) = game.heroes.get_mut(target) else { return };
    let Some(who) = hero.owner().filter(|&who| team_of(who) != team_of(by)) else { return };
    for seat in [by, who] {
        out.emit(Audience::Seat(seat), &Event::Hit { who });
    }
    hero.health = hero.health.saturating_sub(DAMAGE);
    // Only the server knows where the hero will appear.
    if hero.health > 0 || frame.is_predicting() {
        return;
    }
    out.emit(Audience::Everyone, &Event::Defeat { who, by });
    **hero = Hero::new();
    hero.add_body(&mut game.physics, level::spawn_place(&mut game.rng));
    if team_of(by).0 == 0 {
        game.round.red += 1;
    } else {
        game.round.blue += 1;
    }
}
