//! A game gets the tick rate and the snapshot rate that it asks for, and plays as well as at 60 and 30.

use serde::{Deserialize, Serialize};
use tickwire_client_core::{Client, Event, Sample, Status, SyncMode};
use tickwire_sim::{
    Audience, Bot, Entities, EntityId, Field, Frame, Game, Kind, Outcome, Seat, Seed, Setup, Tick, TickRate,
};
use tickwire_sim_tests::{Determinism, Link, Network, Scenario};

use crate::probe::Pad;
use crate::{ALICE, BOB, FIRST_SEAT, confirmed, millis, secs};

/// Ticks and snapshots a second. At 50, 64 and 128 ticks the snapshots cannot fall on every nth one.
const COMMON: [(u16, u16); 5] = [(20, 20), (50, 30), (64, 30), (128, 30), (128, 128)];
const SLOW: [(u16, u16); 3] = [(60, 3), (60, 2), (128, 1)];
const EXTREME: [(u16, u16); 4] = [(1, 1), (3, 2), (1000, 7), (1000, 1000)];
const MODES: [SyncMode; 2] = [SyncMode::Snapshots, SyncMode::Inputs];
/// In metres a second: of the pacer, and of a runner at full push.
const SPEED: f32 = 4.0;
const PACER: EntityId = EntityId(100);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Rates {
    ticks: u16,
    snapshots: u16,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Runner {
    x: f32,
    presses: u32,
    down: bool,
}

/// Each seat moves a runner, beside a pacer that never stops. A command is a number to say.
#[derive(Clone, Serialize, Deserialize)]
struct Race {
    tick_rate: TickRate,
    seconds: f64,
    runners: [Runner; 2],
    said: Vec<u32>,
}

impl Game for Race {
    const NAME: &'static str = "race";

    type Config = Rates;
    type Input = Pad;
    type Command = u32;
    type Event = u32;

    fn setup(rates: &Rates) -> Result<Setup, String> {
        // Without a rate, so that all motion between snapshots is the client's work.
        let place = || ["x", "y"].map(|axis| Field::number(axis, -1000.0..=1000.0, 0.001));
        let kinds = [Kind::new("runner").group(place()).predicted(), Kind::new("pacer").group(place())];
        Ok(Setup::real_time(2, kinds).tick_rate(TickRate(rates.ticks.max(1))).snapshot_rate(rates.snapshots))
    }

    fn new(rates: &Rates, _: Seed) -> Self {
        let tick_rate = TickRate(rates.ticks.max(1));
        Self { tick_rate, seconds: 0.0, runners: Default::default(), said: Vec::new() }
    }

    fn step(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        self.seconds += f64::from(frame.dt());
        for (runner, seat) in self.runners.iter_mut().zip((0..).map(Seat)) {
            let pad = frame.input(seat);
            runner.x += pad.push * SPEED * frame.dt();
            runner.presses += u32::from(pad.button && !runner.down);
            runner.down = pad.button;
        }
        for issued in frame.commands() {
            self.said.push(issued.command);
            out.emit(Audience::Everyone, &issued.command);
        }
    }

    fn publish(&self, entities: &mut Entities) {
        for (runner, seat) in self.runners.iter().zip(0_u16..) {
            entities.add("runner", EntityId(seat.into())).owned_by(Seat(seat)).with(runner.x).with(0.0);
        }
        entities.add("pacer", PACER).with(self.seconds as f32 * SPEED).with(0.0);
    }

    fn predict(&self, own: &mut Entities, _: Seat, _: Tick, pad: &Pad) {
        for runner in own.iter_mut() {
            let x = runner.number("x") + pad.push * SPEED * self.tick_rate.dt();
            runner.set("x", x);
        }
    }

    fn bot(bot: &mut Bot<'_, Self>) {
        bot.input.push = bot.rng.between(-1.0, 1.0);
    }
}

/// A scenario for each pair of rates, with words that name it.
fn races(rates: &[&[(u16, u16)]], modes: &[SyncMode]) -> Vec<(Scenario, String, (u16, u16))> {
    let mut races = Vec::new();
    for (ticks, snapshots) in rates.concat() {
        for &mode in modes {
            let scenario = Scenario::new::<Race>().option("ticks", ticks).option("snapshots", snapshots);
            races.push((scenario.sync(mode), format!("{mode} at {ticks}/{snapshots}"), (ticks, snapshots)));
        }
    }
    races
}

fn race(network: &Network) -> &Race {
    network.world().game().unwrap()
}

fn hold(network: &mut Network, client: usize, push: f32, button: bool) {
    network.act(client, |client, _| client.set_input(client.seat().unwrap(), &Pad { push, button })).unwrap();
}

fn say(network: &mut Network, number: u32) -> u64 {
    network.act(ALICE, |client, now| client.command(now, FIRST_SEAT, &number)).unwrap()
}

fn drawn_x(network: &mut Network, client: usize, id: EntityId) -> f32 {
    network.act(client, |client, now| client.scene(now).unwrap().entities.by_id(id).unwrap().number("x"))
}

#[test]
fn a_game_gets_the_ticks_and_the_snapshots_that_it_asks_for() {
    for (scenario, name, (ticks, snapshots)) in races(&[&COMMON, &SLOW, &EXTREME], &[SyncMode::Snapshots]) {
        for batches in [true, false] {
            let scenario = scenario.clone().server(|config| config.rooms.batch_ticks = batches);
            let mut network = scenario.link(Link::rtt_ms(150)).fps(None).start();
            let counts =
                |network: &Network| (network.world().tick().0, network.client(ALICE).stats().updates);
            let before = counts(&network);
            network.run(secs(5));
            let after = counts(&network);
            let expected = (5 * u64::from(ticks), 5 * u64::from(snapshots));
            assert_eq!((after.0 - before.0, after.1 - before.1), expected, "{name}");
        }
    }
}

#[test]
fn frames_come_at_the_snapshot_rate_and_at_least_ten_times_a_second() {
    let rates = [((50, 30), 30), ((64, 30), 30), ((128, 30), 30), ((60, 2), 10), ((3, 2), 3)];
    for (pair, per_second) in rates {
        let (scenario, name, _) = races(&[&[pair]], &[SyncMode::Inputs]).remove(0);
        let mut network = scenario.fps(None).start();
        let before = network.client(ALICE).stats().updates;
        network.run(secs(5));
        assert_eq!(network.client(ALICE).stats().updates - before, 5 * per_second, "{name}");
    }
}

#[test]
fn a_frames_dt_adds_up_to_the_time_that_passes() {
    for (scenario, name, _) in races(&[&COMMON, &SLOW], &MODES) {
        let mut network = scenario.start();
        let before = race(&network).seconds;
        network.run(secs(4));
        let passed = race(&network).seconds - before;
        assert!((passed - 4.0).abs() < 1e-4, "{name}: {passed}");
    }
}

#[test]
fn a_short_catch_up_limit_does_not_take_batched_ticks_for_a_stall() {
    let (scenario, ..) = races(&[&[(60, 10)]], &[SyncMode::Snapshots]).remove(0);
    let limit = tickwire_server::Seconds(millis(20));
    let mut network = scenario.server(|config| config.rooms.catch_up_seconds = limit).start();
    let before = network.world().tick();
    network.run(secs(5));
    assert_eq!(network.world().tick().since(before), 300);
}

#[test]
fn a_press_and_a_command_each_take_effect_once_under_loss_at_any_rate() {
    let link = Link::rtt_ms(100).jitter_ms(30).loss(0.15).reordering(0.1).duplication(0.05);
    for (scenario, name, (ticks, _)) in races(&[&COMMON, &SLOW, &EXTREME], &MODES) {
        let mut network = scenario.link(link).start();
        // A press takes one tick down and one up.
        let pause = millis(300).max(secs(3) / u32::from(ticks));
        for number in 0..20 {
            if number == 10 {
                network.stall_server(millis(600));
            }
            hold(&mut network, ALICE, 0.0, true);
            hold(&mut network, ALICE, 0.0, false);
            say(&mut network, number);
            network.run(pause);
        }
        network.run(secs(4));
        assert_eq!(race(&network).runners[0].presses, 20, "{name}");
        assert_eq!(race(&network).said, Vec::from_iter(0..20), "{name}");
        assert_eq!(confirmed(&mut network, ALICE), Vec::from_iter((0..20).map(|n| n.to_string())), "{name}");
        assert_eq!(network.client(ALICE).stats().reconnects, 0, "{name}");
    }
}

#[test]
fn a_command_does_not_wait_for_a_rare_snapshot() {
    for (scenario, name, _) in races(&[&COMMON, &SLOW], &MODES) {
        let mut network = scenario.link(Link::rtt_ms(60)).start();
        network.run(secs(3));
        for number in 0..10 {
            let request = say(&mut network, number);
            let is_answered = |network: &Network| network.events(ALICE).contains(&Event::Accepted(request));
            assert!(network.run_until(millis(250), is_answered).is_some(), "{name}");
            network.run(millis(170));
        }
    }
}

#[test]
fn the_own_runner_is_predicted_without_corrections_and_the_pacer_glides() {
    for (scenario, name, (_, snapshots)) in races(&[&COMMON, &SLOW], &MODES) {
        let mut network = scenario.link(Link::rtt_ms(100)).start();
        network.run(secs(4));
        network.take_samples(ALICE);
        for push in [1.0, -0.5, 0.25] {
            hold(&mut network, ALICE, push, false);
            network.run(millis(300));
            let mut last: Option<[f32; 2]> = None;
            network.run_with(secs(2), |turn| {
                let entities = &turn.client.scene(turn.now).unwrap().entities;
                let now = [EntityId(0), PACER].map(|id| entities.by_id(id).unwrap().number("x"));
                let Some(before) = last.replace(now) else { return };
                let [own, pacer] = [0, 1].map(|at| (now[at] - before[at]) * 60.0 / SPEED);
                assert!((own - push).abs() < 0.15, "{name}: the runner's pace is {own}, not {push}");
                assert!((pacer - 1.0).abs() < 0.15, "{name}: the pacer's pace is {pacer}");
            });
        }
        for sample in network.take_samples(ALICE) {
            let is_wrong = matches!(sample, Sample::Correction(0.01..) | Sample::Rollback(_));
            assert!(!is_wrong, "{name}: {sample:?}");
        }
        let delay = network.client(ALICE).stats().interpolation_delay;
        assert!(delay < secs(1) / u32::from(snapshots) + millis(60), "{name}: {delay:?}");
    }
}

#[test]
fn every_peer_agrees_with_the_server_on_a_bad_link_at_any_rate() {
    let link = Link::rtt_ms(150).jitter_ms(30).loss(0.1).reordering(0.05);
    for (scenario, name, (ticks, _)) in races(&[&COMMON, &SLOW], &MODES) {
        let count = 6 * u64::from(ticks);
        let verdict = Determinism::new(scenario.link(link)).ticks(count).run().unwrap();
        assert_eq!((verdict.ticks_compared, verdict.divergence), (count, None), "{name}");
        assert!(name.starts_with("snapshots") || verdict.rollbacks > 20, "{name}: {}", verdict.rollbacks);
    }
}

#[test]
fn a_late_joiner_and_a_client_that_reconnects_get_the_state_and_every_event() {
    for (scenario, name, _) in races(&[&COMMON, &SLOW], &MODES) {
        let link = Link::rtt_ms(100).loss(0.05);
        let mut network = scenario.link(link).start();
        let runs_for_a_second = |network: &mut Network| {
            hold(network, ALICE, 1.0, false);
            network.run(secs(1));
            hold(network, ALICE, 0.0, false);
        };
        let assert_seen = |network: &mut Network, metres: f32| {
            network.run(secs(5));
            let (truth, seen) = (race(network).runners[0].x, drawn_x(network, BOB, EntityId(0)));
            assert!((truth - metres).abs() < 1.0 && (seen - truth).abs() < 0.01, "{name}: {seen} of {truth}");
        };
        runs_for_a_second(&mut network);
        network.connect(network.scenario().client(BOB));
        assert!(network.run_until_playing(BOB).unwrap() < secs(3), "{name}");
        assert_seen(&mut network, SPEED);

        network.set_link(BOB, link.loss(1.0));
        say(&mut network, 7);
        runs_for_a_second(&mut network);
        network.run(secs(11));
        network.set_link(BOB, link);
        network.run_until(secs(20), |network| network.client(BOB).stats().reconnects == 1).unwrap();
        assert_seen(&mut network, 2.0 * SPEED);
        assert_eq!(confirmed(&mut network, BOB), ["7"], "{name}");
    }
}

#[test]
fn input_packets_go_at_their_own_rate() {
    for (scenario, name, _) in races(&[&[(50, 10), (59, 10)]], &[SyncMode::Snapshots]) {
        let mut network = scenario.fps(Some(240)).start();
        let mut packets = 0;
        network.run_with(secs(5), |turn| {
            let push = (turn.now.as_micros() / 1000 % 97) as f32 / 100.0;
            turn.client.set_input(FIRST_SEAT, &Pad { push, button: false }).unwrap();
            turn.client.advance(turn.now);
            packets += turn.client.outbox().datagrams.len();
        });
        assert!((149..=151).contains(&packets), "{name}: {packets}");
    }
}

#[test]
fn a_spectator_of_very_frequent_snapshots_is_sent_nothing_twice() {
    let (scenario, ..) = races(&[&[(1000, 1000)]], &[SyncMode::Snapshots]).remove(0);
    let recorder = metrics_exporter_prometheus::PrometheusBuilder::new().build_recorder();
    metrics::with_local_recorder(&recorder, || {
        let mut network = scenario.link(Link::rtt_ms(200)).start();
        let mut join = network.scenario().join("watcher");
        join.spectate = true;
        let watcher = network.connect(Client::new(join));
        network.run(secs(4));
        assert!(network.client(watcher).stats().updates > 3000);
    });
    let metrics = recorder.handle().render();
    let lost = metrics.lines().find_map(|line| line.strip_prefix("tickwire_lost_datagrams_total ")).unwrap();
    assert!(lost.parse::<u32>().unwrap() < 100, "{lost}");
}

#[test]
fn an_event_that_a_late_command_moves_is_still_one_event_at_a_high_rate() {
    let (scenario, ..) = races(&[&[(128, 30)]], &[SyncMode::Inputs]).remove(0);
    let mut network = scenario.link(Link::rtt_ms(40)).start();
    network.run(secs(2));
    // The command is late by a third of a second, which is 42 ticks, and no frame says so in between.
    network.set_link(ALICE, Link::rtt_ms(720));
    network.set_downlink(ALICE, Link::rtt_ms(40).loss(1.0));
    say(&mut network, 7);
    network.run(millis(450));
    network.set_link(ALICE, Link::rtt_ms(40));
    network.run(secs(2));
    let told = network.events(ALICE).iter().filter_map(|event| match event {
        Event::Game(event) => Some((event.status, event.tick)),
        _ => None,
    });
    let [(Status::Predicted, expected), (Status::Confirmed { predicted: true }, played)] =
        Vec::from_iter(told)[..]
    else {
        panic!("{:?}", network.events(ALICE));
    };
    assert!(played.since(expected) > 30, "{expected} and {played}");
}
