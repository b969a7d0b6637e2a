//! Brawler's prediction at 150 ms RTT, 10 ms jitter and 2% loss. Each case is played twice: as the game ships, and
//! with the hero predicted alone. `--nocapture` prints both.

use std::time::Duration;

use brawler::{Brawler, Controls, Crate, Hero, HeroView, Platform};
use tickwire::client_core::Scene;
use tickwire::sim_tests::{
    Link, Picture, Prediction, PredictionReport, Scenario, Spread, check, check_prediction,
};
use tickwire_sim::prelude::*;

const CM: f32 = 0.01;

/// What a scripted player goes by.
struct Moment<'a> {
    scene: &'a Scene,
    hero: HeroView,
    /// Since the match began.
    seconds: f32,
}

fn scenario(players: usize, crates: u16) -> Scenario {
    let link = Link::rtt_ms(150).jitter_ms(10).loss(0.02);
    Scenario::new::<Brawler>().clients(players).option("crates", crates).link(link)
}

/// Returns the report, and the spread of what `measure` gives.
fn play(
    scenario: Scenario,
    seconds: u64,
    script: fn(&Moment<'_>) -> Controls,
    measure: fn(&Picture<'_>) -> Option<f32>,
) -> (PredictionReport, Option<Spread>) {
    let mut figures = Vec::new();
    let report = Prediction::new(scenario).length(Duration::from_secs(seconds)).run_with(
        |turn| {
            let Some(seat) = turn.client.seat() else { return };
            let Some(scene) = turn.client.scene(turn.now) else { return };
            let Some(hero) = scene.all::<Hero>().find(|hero| hero.owner == Some(seat)) else { return };
            let controls = script(&Moment { scene, hero, seconds: scene.own_tick as f32 / 60.0 });
            turn.client.set_input(seat, &controls).unwrap();
        },
        |picture| figures.extend(measure(picture)),
    );
    (report.unwrap(), Spread::of(figures))
}

/// Plays a case both ways, and returns a figure's p99 as the game ships and with the hero alone.
fn compare(name: &str, scenario: Scenario, figure: impl Fn(Scenario) -> Option<Spread>) -> (f32, f32) {
    let [near, alone] =
        [scenario.clone(), scenario.option("reach", 0)].map(|scenario| figure(scenario).unwrap().p99);
    println!("{name}, p99: {:.2} cm, and {:.2} cm with the hero alone", near / CM, alone / CM);
    (near, alone)
}

fn towards(from: f32, to: f32) -> i8 {
    if (to - from).abs() < 0.3 { 0 } else { (to - from).signum() as i8 }
}

fn run_and_jump(moment: &Moment<'_>) -> Controls {
    let run = [1, 1, -1, 0, -1, 1, -1][(moment.seconds / 0.7) as usize % 7];
    Controls { run, jump: moment.seconds % 1.3 < 0.1, ..Controls::default() }
}

fn push(moment: &Moment<'_>) -> Controls {
    Controls {
        run: if moment.seconds % 10.0 < 5.0 { 1 } else { -1 },
        jump: moment.seconds % 5.0 < 0.1,
        ..Controls::default()
    }
}

fn swing(moment: &Moment<'_>) -> Controls {
    let run = if moment.seconds % 8.0 < 4.0 { 1 } else { -1 };
    Controls {
        run,
        aim: 1.57 - 0.3 * f32::from(run),
        hook: moment.seconds % 4.0 < 3.0,
        ..Controls::default()
    }
}

fn ride(moment: &Moment<'_>) -> Controls {
    let Some(platform) = moment.scene.all::<Platform>().next() else { return Controls::default() };
    let way = platform.position - moment.hero.position;
    if way.y < -0.9 && way.x.abs() < 1.5 {
        return Controls::default();
    }
    let run = towards(moment.hero.position.x, platform.position.x);
    Controls { run, jump: way.x.abs() < 4.5, ..Controls::default() }
}

/// They meet beside the platform's way, and then keep backing off and running into each other.
fn collide(moment: &Moment<'_>) -> Controls {
    let x = moment.hero.position.x;
    let rival = moment.scene.all::<Hero>().find(|other| other.id != moment.hero.id);
    let run = match rival {
        Some(rival) if (x - 20.0).abs() < 8.0 => {
            let way = towards(x, rival.position.x);
            if moment.seconds % 2.0 < 0.5 { -way } else { way }
        }
        _ => towards(x, 20.0),
    };
    Controls { run, jump: x.abs() < 11.0, ..Controls::default() }
}

/// How far the hero is drawn from its true place on the platform, while it stands there.
fn off_its_place(picture: &Picture<'_>) -> Option<f32> {
    let hero = picture.scene.all::<Hero>().next()?;
    let platform = picture.scene.all::<Platform>().next()?;
    let truth = |id| Some(Vector::from(picture.truth.at(picture.scene.own_tick, id)?.position()));
    let true_place = truth(hero.id)? - truth(platform.id)?;
    let is_riding = true_place.x.abs() < 2.0 && (true_place.y - 1.0).abs() < 0.05;
    is_riding.then(|| (hero.position - platform.position - true_place).length())
}

#[test]
fn running_and_jumping_are_drawn_within_a_centimetre() {
    let (near, _) = compare("running and jumping, own error", scenario(1, 0), |scenario| {
        play(scenario, 60, run_and_jump, |_| None).0.own_error_m
    });
    assert!(near <= CM);
}

#[test]
fn a_rider_keeps_its_place_on_the_platform() {
    let (near, alone) = compare("riding, off its place", scenario(1, 0), |scenario| {
        play(scenario, 60, ride, off_its_place).1
    });
    assert!(near <= 2.0 * CM && alone > 20.0 * CM);
    let (near, _) = compare("riding, own error", scenario(1, 0), |scenario| {
        play(scenario, 60, ride, |_| None).0.own_error_m
    });
    assert!(near <= CM);
}

#[test]
fn pushing_crates_needs_few_corrections_and_sinks_into_none() {
    let (near, alone) = compare("pushing, corrections", scenario(1, 200), |scenario| {
        play(scenario, 60, push, |_| None).0.correction_m
    });
    assert!(near <= 3.0 * CM && alone > 10.0 * CM);
    let (near, alone) = compare("pushing, overlap", scenario(1, 200), |scenario| {
        play(scenario, 60, push, |_| None).0.overlap_m
    });
    assert!(near <= 3.0 * CM && alone > 30.0 * CM);
}

#[test]
fn swinging_needs_few_corrections() {
    let is_hooked = |picture: &Picture<'_>| Some(f32::from(picture.scene.all::<Hero>().next()?.hooked));
    let (near, _) = compare("swinging, corrections", scenario(1, 0), |scenario| {
        let (report, hooked) = play(scenario, 60, swing, is_hooked);
        assert_eq!(hooked.unwrap().p50, 1.0);
        report.correction_m
    });
    assert!(near <= 3.0 * CM);
}

#[test]
fn two_players_who_collide_are_not_drawn_inside_each_other() {
    let (near, alone) = compare("colliding, overlap", scenario(2, 0), |scenario| {
        let (report, _) = play(scenario, 60, collide, |_| None);
        println!("colliding, corrections: {:?}", report.correction_m.unwrap());
        report.overlap_m
    });
    assert!(near <= 10.0 * CM && alone > 30.0 * CM);
}

/// Returns the report, and how many crates move on average.
fn among_sixteen_bots(crates: u16) -> (PredictionReport, f32) {
    let scenario = scenario(2, crates).autoplay().server(|config| config.rooms.bots = 16);
    let mut frames = 0;
    let mut moving = 0;
    let count_moving = |picture: &Picture<'_>| {
        frames += 1;
        moving += picture.scene.all::<Crate>().filter(|each| each.velocity.length() > 0.05).count();
    };
    let report =
        Prediction::new(scenario).length(Duration::from_secs(30)).run_with(|_| {}, count_moving).unwrap();
    let moving = moving as f32 / frames as f32;
    println!("{crates} crates, of which {moving:.0} move: {report:?}");
    (report, moving)
}

#[test]
fn nothing_jumps_at_the_border_of_the_set() {
    let (report, _) = among_sixteen_bots(200);
    assert!(report.border_jump_m.unwrap().p99 <= 5.0 * CM);
}

#[test]
fn twenty_moving_crates_take_few_bytes() {
    let (report, moving) = among_sixteen_bots(100);
    assert!(moving >= 20.0 && report.bytes_down_per_second <= 12e3);
}

#[test]
fn brawler_is_deterministic() {
    check::<Brawler>();
}

#[test]
fn bots_are_predicted_well() {
    check_prediction::<Brawler>(0.1);
}
