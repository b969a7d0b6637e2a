//! A shot that hits on its shooter's screen hits on the server.

use std::collections::BTreeMap;

use tickwire_client_core::{Event, Status};
use tickwire_sim::prelude::*;
use tickwire_sim_tests::{Picture, Prediction, Scenario};

use super::yard::{Happening, RADIUS, Runner, Stick, yard};
use crate::{ALICE, secs};

/// What Alice's ray of `tick` meets first in her picture of that moment, which lies between two frames.
fn hit_on_screen(picture: &Picture<'_>, tick: f64) -> Option<EntityId> {
    let Picture { before, scene, .. } = picture;
    let share = ((tick - before.own_tick) / (scene.own_tick - before.own_tick)) as f32;
    let place = |entity: &Entity| {
        let from = Vector::from(before.entities.by_id(entity.id()).unwrap_or(entity).position());
        from.lerp(entity.position().into(), share)
    };
    let own = scene.entities.iter().find(|entity| entity.owner() == Some(picture.seat))?;
    let direction = Vector::from_angle(picture.truth.at(tick, own.id())?.number("aim"));
    let others = scene.entities.iter().filter(|entity| entity.id() != own.id());
    let in_the_way = others.filter(|entity| (place(entity) - place(own)).perp_dot(direction).abs() <= RADIUS);
    in_the_way.min_by(|a, b| place(a).x.total_cmp(&place(b).x)).map(Entity::id)
}

/// Bob runs up and down, and turns every `turn_seconds`. Alice sprays him and what is around him. Returns the share
/// of the hits on her screen that the server has too, for each entity.
fn agreement(scenario: Scenario, turn_seconds: f64) -> Vec<f64> {
    let mut rng = Rng::new(7.into());
    let mut on_server = BTreeMap::new();
    let mut on_screen = BTreeMap::new();
    let outcome = Prediction::new(scenario).length(secs(120)).run_with(
        |turn| {
            while let Some(event) = turn.client.poll_event() {
                if let Event::Game(event) = event
                    && matches!(event.status, Status::Confirmed { .. })
                    && let Ok(Happening::Shot { hit }) = event.parse()
                {
                    on_server.insert(event.tick.0, hit);
                }
            }
            let Some(scene) = turn.client.scene(turn.now) else { return };
            let Some(bob) = scene.all::<Runner>().find(|runner| runner.owner == Some(Seat(1))) else {
                return;
            };
            let stick = if turn.index == ALICE {
                let aim = (bob.position + rng.between(-0.7, 0.7) * Vector::Y).to_angle();
                Stick { aim, fire: true, ..Stick::default() }
            } else {
                let is_going_up = ((scene.own_tick / 60.0 / turn_seconds) as u64).is_multiple_of(2);
                Stick { y: if is_going_up { 1 } else { -1 }, ..Stick::default() }
            };
            turn.client.set_input(Seat(turn.index as u16), &stick).unwrap();
        },
        |picture| {
            let tick = picture.scene.own_tick.floor();
            if picture.client == ALICE && tick > picture.before.own_tick {
                on_screen.insert(tick as u64, hit_on_screen(picture, tick));
            }
        },
    );
    outcome.unwrap();

    let mut counts: BTreeMap<EntityId, (u32, u32)> = BTreeMap::new();
    for (tick, hit) in on_server {
        if let Some(&Some(seen)) = on_screen.get(&tick) {
            let (agreed, all) = counts.entry(seen).or_default();
            *agreed += u32::from(hit == Some(seen));
            *all += 1;
        }
    }
    println!("hits on the server, of those on the screen, by entity: {counts:?}");
    assert!(counts.values().all(|&(_, all)| all > 100));
    counts.into_values().map(|(agreed, all)| f64::from(agreed) / f64::from(all)).collect()
}

#[test]
fn an_interpolated_rival_is_hit_where_it_was_drawn() {
    let [rival] = agreement(yard(2), 1.0)[..] else { panic!("there is one target") };
    assert!(rival >= 0.99, "{rival}");
}

#[test]
fn moving_cover_is_in_the_way_where_it_was_drawn() {
    let shares = agreement(yard(2).option("cover", true), 0.7);
    assert!(shares.len() == 2 && shares.iter().all(|&share| share >= 0.97), "{shares:?}");
}

#[test]
fn a_predicted_rival_is_hit_where_it_was_drawn_unless_it_has_just_turned() {
    let [rival] = agreement(yard(2).option("spacing", 2.0), 1.0)[..] else { panic!("there is one target") };
    assert!(rival >= 0.7, "{rival}");
}
