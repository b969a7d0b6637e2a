//! The puck's prediction at 150 ms RTT, 10 ms jitter and 2% loss. Each case is also played under version 1 of the
//! rules, which predicts the own mallet alone. `--nocapture` prints both.

#[rustfmt::skip]
mod version_1;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Duration;

use air_hockey::{AirHockey, HOME};
use serde_json::json;
use tickwire::client_core::Client;
use tickwire::sim_tests::{Link, Picture, Prediction, Scenario, Spread, Turn};
use tickwire_sim::World;
use tickwire_sim::log::Entry;
use tickwire_sim::prelude::*;

const CM: f32 = 0.01;
/// Between the centres of a mallet and a puck that touch.
const TOUCHING: f32 = 1.3;
/// Only a contact changes a mallet's spin. This is more than rounding does, in radians a second.
const SPIN_OF_A_HIT: f32 = 0.02;
/// A hit can show in corrections for this long: a round trip, and two lost snapshots.
const HIT_TICKS: u64 = 18;

fn scenario<G: Game>(seed: u64) -> Scenario {
    Scenario::new::<G>().clients(2).seed(seed).link(Link::rtt_ms(150).jitter_ms(10).loss(0.02))
}

fn puck(entities: &Entities) -> &Entity {
    entities.of_kind("puck").next().unwrap()
}

fn mallet(entities: &Entities, seat: Seat) -> &Entity {
    entities.of_kind("mallet").find(|mallet| mallet.owner() == Some(seat)).unwrap()
}

fn rival_of(seat: Seat) -> Seat {
    Seat(1 - seat.0)
}

/// The two versions have different types for the same input.
fn aim(client: &mut Client, forward: f32, across: f32) {
    let input = json!({ "forward": forward.clamp(0.0, 8.0), "across": across.clamp(-4.0, 4.0) });
    client.set_input_json(client.seat().unwrap(), &input).unwrap();
}

/// Strikes the served puck from a place that the seed chooses. Returns how many frames after the one on which the
/// mallet is drawn touching it the puck is drawn moving.
fn frames_until_the_answer<G: Game>(seed: u64) -> usize {
    let mut rng = Rng::new(seed.into());
    let mut network = scenario::<G>(seed).start();
    network.act(0, |client, _| aim(client, rng.between(0.0, 2.0), rng.between(-3.0, 3.0)));
    network.run(Duration::from_secs(2));
    let served = puck(&network.world().entities()).clone();

    network.act(0, |client, _| aim(client, rng.between(3.5, 5.5), 0.0));
    let mut frames = Vec::new();
    network.run_with(Duration::from_secs(1), |turn| {
        if turn.index == 0 {
            frames.push(turn.client.scene(turn.now).unwrap().entities.clone());
        }
    });
    let touch = frames.iter().position(|frame| mallet(frame, Seat(0)).distance_to(&served) <= TOUCHING);
    let answer = frames.iter().position(|frame| puck(frame).distance_to(&served) > 0.5 * CM);
    let (touch, answer) = (touch.unwrap(), answer.unwrap());
    // A frame between two ticks shows a part of the hit that the second one has.
    assert!(answer + 1 >= touch, "the puck left on frame {answer}, and was touched on frame {touch}");
    answer.saturating_sub(touch)
}

#[test]
fn the_puck_answers_on_the_frame_of_the_mallets_touch() {
    let delays = |strike: fn(u64) -> usize| (1..=50).map(strike).collect::<BTreeSet<_>>();
    let predicted = delays(frames_until_the_answer::<AirHockey>);
    let alone = delays(frames_until_the_answer::<version_1::AirHockey>);
    println!(
        "frames from touch to answer, in 50 strikes: {predicted:?}, and {alone:?} with the mallet alone"
    );
    assert_eq!(predicted, BTreeSet::from([0]));
    assert!(alone.first() >= Some(&9));
}

/// Strikes a puck that lies ahead in the own half, and otherwise guards the goal. It backs off once a
/// second, so that it never keeps the puck pinned to a wall.
fn chase(turn: &mut Turn<'_>) {
    let Some(seat) = turn.client.seat() else { return };
    let Some(scene) = turn.client.scene(turn.now) else { return };
    // The first scenes of a match are empty.
    if scene.entities.len() < 4 {
        return;
    }
    let side = if seat == Seat(0) { 1.0 } else { -1.0 };
    let forward = |entity: &Entity| HOME + side * entity.number("x");
    let puck_forward = forward(puck(&scene.entities));
    let puck_across = puck(&scene.entities).number("y");
    let is_ahead = puck_forward >= forward(mallet(&scene.entities, seat)) - 1.0;
    let backs_off = scene.own_tick % 60.0 < 20.0;
    if puck_forward < HOME && is_ahead && !backs_off {
        aim(turn.client, puck_forward, puck_across + 0.3);
    } else {
        aim(turn.client, 0.0, 0.0);
    }
}

fn touches(mallet: &Entity, puck: &Entity) -> bool {
    mallet.distance_to(puck) <= TOUCHING + 5.0 * CM
}

/// Whether a mallet has hit something since it was as `before`. Its spin also shows a hit that was never drawn, on
/// a tick that the client has stepped again.
fn has_hit(before: &Entity, mallet: &Entity, puck: &Entity) -> bool {
    touches(mallet, puck) || (mallet.number("spin") - before.number("spin")).abs() > SPIN_OF_A_HIT
}

/// What one player has seen of the puck in a match. Each figure has the player's tick.
#[derive(Default)]
struct Watch {
    /// The prediction of the frame before, and how many snapshots had come by then.
    before: Option<(World, u64)>,
    /// How far each snapshot moved the predicted puck.
    corrections: Vec<(u64, f32)>,
    /// How far from its true place the puck was drawn on each frame.
    errors: Vec<(u64, f32)>,
    /// When the rival's mallet hit the puck or the spinner, in the prediction or on the server.
    rivals_hits: BTreeSet<u64>,
    /// When the puck moved on the server. No other tick counts, since a puck that lies still is easy to predict.
    in_play: BTreeSet<u64>,
    own_hits: usize,
    /// Whether the own mallet touched the puck on the frame before.
    is_touching: bool,
}

impl Watch {
    fn note_prediction(&mut self, client: &Client) {
        let (Some(seat), Some(world)) = (client.seat(), client.predicted_world()) else { return };
        let entities = world.entities();
        let rival = mallet(&entities, rival_of(seat));
        let is_touching = touches(mallet(&entities, seat), puck(&entities));
        if is_touching && !self.is_touching {
            self.own_hits += 1;
        }
        self.is_touching = is_touching;

        let updates = client.stats().updates;
        let Some((mut guess, updates_before)) = self.before.replace((world.clone(), updates)) else { return };
        if has_hit(mallet(&guess.entities(), rival_of(seat)), rival, puck(&entities)) {
            self.rivals_hits.insert(world.tick().0);
        }
        if updates > updates_before {
            self.corrections.push((world.tick().0, 0.0));
        }
        // This is what the client would have now, had no snapshot come.
        let own_input = Entry::Input(seat, world.player(seat).unwrap().held());
        while guess.tick() < world.tick() {
            guess.step(guess.tick() + 1, std::slice::from_ref(&own_input));
        }
        // A snapshot may take effect on the frame after it has come.
        if let Some((_, moved)) = self.corrections.last_mut() {
            *moved += puck(&guess.entities()).distance_to(puck(&entities));
        }
    }

    fn note_truth(&mut self, picture: &Picture<'_>) -> Option<()> {
        let tick = picture.scene.own_tick as u64;
        let truth = |tick: u64, entity: &Entity| picture.truth.at(tick as f64, entity.id());
        let rival = mallet(&picture.scene.entities, rival_of(picture.seat));
        let puck = truth(tick, puck(&picture.scene.entities))?;
        if puck.number("vx").hypot(puck.number("vy")) > 1.0 {
            self.in_play.insert(tick);
        }
        if has_hit(&truth(tick - 2, rival)?, &truth(tick, rival)?, &puck) {
            self.rivals_hits.insert(tick);
        }
        Some(())
    }

    fn follows_a_rivals_hit(&self, tick: u64) -> bool {
        self.rivals_hits.range(tick.saturating_sub(HIT_TICKS)..=tick).next().is_some()
    }

    fn every(&self, figures: &[(u64, f32)]) -> Vec<f32> {
        figures.iter().filter(|(tick, _)| self.in_play.contains(tick)).map(|(_, figure)| *figure).collect()
    }

    fn apart_from_rivals_hits(&self, figures: &[(u64, f32)]) -> Vec<f32> {
        let mut figures = figures.to_vec();
        figures.retain(|(tick, _)| !self.follows_a_rivals_hit(*tick));
        self.every(&figures)
    }
}

/// Two players chase the puck, in 24 matches of 10 s.
fn watch_matches<G: Game>() -> Vec<Watch> {
    let mut all = Vec::new();
    for seed in 1..=24 {
        let watches = RefCell::new([Watch::default(), Watch::default()]);
        let report = Prediction::new(scenario::<G>(seed)).length(Duration::from_secs(10)).run_with(
            |turn| {
                watches.borrow_mut()[turn.index].note_prediction(turn.client);
                chase(turn);
            },
            |picture| {
                let watch = &mut watches.borrow_mut()[picture.client];
                let drawn = &picture.scene.entities;
                let tick = picture.scene.own_tick as u64;
                watch.errors.extend(picture.error(puck(drawn)).map(|error| (tick, error)));
                watch.note_truth(picture);
            },
        );
        report.unwrap();
        all.extend(watches.into_inner());
    }
    all
}

fn summarise(name: &str, figures: Vec<f32>) -> Spread {
    let count = figures.len();
    let spread = Spread::of(figures).unwrap();
    println!("{name}: {:.2} cm, and {:.2} at p99, of {count}", spread.p50 / CM, spread.p99 / CM);
    spread
}

#[test]
fn the_puck_is_corrected_little_unless_the_rival_has_hit_it() {
    let watches = watch_matches::<AirHockey>();
    let every: Vec<_> = watches.iter().flat_map(|watch| watch.every(&watch.corrections)).collect();
    let apart: Vec<_> =
        watches.iter().flat_map(|watch| watch.apart_from_rivals_hits(&watch.corrections)).collect();
    let own_hits: usize = watches.iter().map(|watch| watch.own_hits).sum();
    println!("the players hit the puck {own_hits} times");
    assert!(own_hits >= 100);
    let share_apart = apart.len() as f32 / every.len() as f32;
    let every = summarise("every correction", every);
    let large = apart.iter().filter(|&&moved| moved > 5.0 * CM).count();
    println!("corrections above 5 cm, apart from the rival's hits: {large}");
    let apart = summarise("corrections apart from the rival's hits", apart);

    // An interpolated puck is never corrected, but is drawn late. So the two are compared by their error.
    let errors = |watches: &[Watch]| {
        watches.iter().flat_map(|watch| watch.apart_from_rivals_hits(&watch.errors)).collect()
    };
    let predicted = summarise("error as drawn", errors(&watches));
    let alone =
        summarise("error as drawn, with the mallet alone", errors(&watch_matches::<version_1::AirHockey>()));

    assert!(share_apart > 0.5, "the rival's hits excuse too much");
    assert!(apart.p99 <= 5.0 * CM);
    assert!(every.p99 > 5.0 * CM, "the rival never surprised the prediction");
    assert!(predicted.p50 <= 5.0 * CM && alone.p50 > 50.0 * CM);
}
