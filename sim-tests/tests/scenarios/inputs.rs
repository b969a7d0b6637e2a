//! Inputs and commands take effect once, whatever the link, the clocks or the client do.

use tickwire_client_core::{Event, SyncMode};
use tickwire_drones::{Controls, Drones};
use tickwire_proto::BitWriter;
use tickwire_proto::datagram::{InputChange, InputPacket};
use tickwire_proto::input::{Held, PackedInput};
use tickwire_sim::{Code, Seat, Tick};
use tickwire_sim_tests::{Link, Network, Scenario};

use crate::probe::{Order, Pad, Probe, order, probe};
use crate::{ALICE, BOB, FIRST_SEAT, confirmed, millis, secs};

/// A press so short that no tick sees it held.
fn tap(network: &mut Network) {
    network.act(ALICE, |client, _| {
        for button in [true, false] {
            client.set_input(FIRST_SEAT, &Pad { push: 0.0, button }).unwrap();
        }
    });
}

#[test]
fn a_press_and_a_command_each_take_effect_once_under_loss_and_clock_jumps() {
    let link = |rtt| Link::rtt_ms(rtt).jitter_ms(30).loss(0.2).reordering(0.1).duplication(0.05);
    for (seed, mode) in (1..=6).zip([SyncMode::Snapshots, SyncMode::Inputs].into_iter().cycle()) {
        let mut network = Scenario::new::<Probe>().sync(mode).link(link(100)).seed(seed).start();
        for number in 0..60 {
            match number {
                // The server gives up lost time, so the client's tick estimate jumps back.
                20 => network.stall_server(millis(600)),
                // A much longer path makes it jump forward.
                40 => network.set_link(ALICE, link(700)),
                _ => {}
            }
            tap(&mut network);
            order(&mut network, ALICE, Order::Say(number));
            network.run(millis(300));
        }
        network.run(secs(15));
        assert_eq!(probe(&network).tallies[0].presses, 60, "seed {seed}");
        assert_eq!(probe(&network).said, (0..60).collect::<Vec<_>>(), "seed {seed}");
        assert_eq!(
            network.events(ALICE).iter().filter(|event| matches!(event, Event::Accepted(_))).count(),
            60
        );
        assert_eq!(
            confirmed(&mut network, ALICE),
            (0..60).map(|number| number.to_string()).collect::<Vec<_>>(),
            "seed {seed}"
        );
    }
}

#[test]
fn a_refused_command_is_reported_to_its_sender_alone() {
    let mut network = Scenario::new::<Probe>().clients(2).link(Link::rtt_ms(80)).start();
    let by_the_game = order(&mut network, ALICE, Order::Refuse);
    let unknown = network.act(ALICE, |client, now| client.command(now, FIRST_SEAT, &"Dance")).unwrap();
    network.run(secs(1));
    let refusals = |client| -> Vec<_> {
        network
            .events(client)
            .iter()
            .filter_map(|event| {
                if let Event::Refused(number, reason) = event {
                    Some((*number, reason.code.clone()))
                } else {
                    None
                }
            })
            .collect()
    };
    assert_eq!(
        refusals(ALICE),
        [(Some(unknown), Code::BAD_COMMAND), (Some(by_the_game), Code::new("as_ordered"))]
    );
    assert_eq!(refusals(BOB), []);
}

/// Sends an input packet that the client's own code would never write.
fn forge(network: &mut Network, client: usize, through: Tick, changes: &[(Tick, Seat, u64)]) {
    network.act(client, |client, _| {
        let start = client.start().unwrap().clone();
        let changes = changes.iter().map(|&(tick, seat, bits)| InputChange {
            tick,
            seat,
            held: Held { input: PackedInput(bits), view_delay: u16::MAX },
        });
        let mut writer = BitWriter::default();
        InputPacket { through, changes: changes.collect(), ..InputPacket::default() }.write(
            start.epoch,
            &start.schema,
            &mut writer,
        );
        client.outbox().send_datagram(writer.to_bytes());
    });
}

/// Full push with the button down, and beyond the push's range at that.
const ALL_BITS: u64 = 0x1ff;

/// Runs `story` and returns the Prometheus text of what its server counted.
fn counted(story: impl FnOnce()) -> String {
    let recorder = metrics_exporter_prometheus::PrometheusBuilder::new().build_recorder();
    metrics::with_local_recorder(&recorder, story);
    recorder.handle().render()
}

#[test]
fn inputs_for_another_seat_or_a_far_tick_are_dropped_and_counted() {
    let metrics = counted(|| {
        let mut network = Scenario::new::<Probe>().clients(2).start();
        let soon = network.world().tick() + 30;
        forge(&mut network, BOB, soon, &[(soon, FIRST_SEAT, ALL_BITS)]);
        forge(&mut network, BOB, soon + 100_000, &[(soon + 1, Seat(1), ALL_BITS)]);
        network.run(secs(3));
        assert!(probe(&network).tallies.iter().all(|tally| tally.presses == 0 && tally.travelled == 0.0));
        assert!(network.client(BOB).closed().is_none());
    });
    assert!(metrics.contains("tickwire_invalid_inputs_total 2\n"), "{metrics}");
}

#[test]
fn a_press_from_long_ago_is_not_played() {
    let mut network = Scenario::new::<Probe>().start();
    network.suspend(ALICE, secs(4));
    network.run(secs(3));
    let (then, neutral) =
        (network.world().tick().back(100), network.client(ALICE).start().unwrap().schema.input().neutral().0);
    forge(
        &mut network,
        ALICE,
        then + 1,
        &[(then, FIRST_SEAT, neutral | 0x100), (then + 1, FIRST_SEAT, neutral)],
    );
    network.run(millis(500));
    assert_eq!(probe(&network).tallies[0].presses, 0);
}

#[test]
fn values_out_of_range_and_nan_are_clamped() {
    for (push, per_tick) in [(f32::NAN, 0.0), (1e30, 1.0), (f32::NEG_INFINITY, -1.0)] {
        let mut network = Scenario::new::<Probe>().start();
        network.act(ALICE, |client, _| client.set_input(FIRST_SEAT, &Pad { push, button: false })).unwrap();
        network.run(secs(1));
        let before = probe(&network).tallies[0].travelled;
        network.run(secs(1));
        assert_eq!(probe(&network).tallies[0].travelled - before, 60.0 * per_tick);
    }
}

#[test]
fn a_thousand_inputs_a_second_give_no_extra_speed_or_shots() {
    let metrics = counted(|| {
        let mut network = Scenario::new::<Drones>().option("map", 0).option("area_per_drone", 10_000).start();
        let own = |network: &Network| network.world().entities().of_kind("drone").next().unwrap().clone();
        let (mut shots, mut last) = (0, own(&network));
        for round in 0..4000 {
            let tick = network.world().tick() + 100;
            // Full throttle and beyond, no turn, and fire pressed anew in every other packet.
            forge(
                &mut network,
                ALICE,
                tick,
                &[(tick, FIRST_SEAT, 100 | 0x3f << 8 | u64::from(round % 2 == 0) << 14)],
            );
            network.run(millis(1));
            let drone = own(&network);
            assert!(
                drone.distance_to(&last)
                    <= network.world().tick().since(tick.back(100)) as f32 * 25.0 / 60.0 + 1e-3
            );
            shots += u32::from(drone.integer("shots") != last.integer("shots"));
            last = drone;
        }
        assert_eq!(last.number("speed"), 25.0);
        assert!((1..=5).contains(&shots), "{shots} shots in 2.3 s");
    });
    let dropped =
        metrics.lines().find_map(|line| line.strip_prefix("tickwire_dropped_messages_total ")).unwrap();
    assert!(dropped.parse::<u32>().unwrap() > 2500, "{dropped}");
}

#[test]
fn the_own_drone_and_its_shot_answer_on_the_same_frame() {
    for mode in [SyncMode::Snapshots, SyncMode::Inputs] {
        let mut network = Scenario::new::<Drones>().sync(mode).link(Link::rtt_ms(150)).fps(Some(144)).start();
        network.act(ALICE, |client, now| {
            let before = client.scene(now).unwrap().entities.clone();
            client.set_input(FIRST_SEAT, &Controls { turn: 1.0, throttle: 0.0, fire: true }).unwrap();
            let after = client.scene(now).unwrap();
            let heading = |entities: &tickwire_sim::Entities| {
                entities.of_kind("drone").next().unwrap().number("heading")
            };
            assert_ne!(heading(&after.entities), heading(&before), "{mode}");
            assert_eq!(after.spawned, [after.entities.of_kind("bullet").next().unwrap().id()], "{mode}");
        });
    }
}

#[test]
fn a_bounce_off_another_drone_is_predicted() {
    let scenario =
        Scenario::new::<Drones>().option("seats", 16).option("area_per_drone", 200).option("damage", 0);
    let mut network =
        scenario.server(|config| config.rooms.bots = 15).link(Link::rtt_ms(100)).autoplay().start();
    network.run(secs(300));
    let corrections = network.take_samples(ALICE).into_iter().filter_map(|sample| {
        if let tickwire_client_core::Sample::Correction(metres) = sample { Some(metres) } else { None }
    });
    let (small, large) = corrections.fold((0, 0), |(small, large), metres| {
        (small + u32::from(metres > 0.05), large + u32::from(metres > 1.0))
    });
    // A bounce that the client did not see coming moves its drone by metres.
    assert!(small > 20 && large * 4 < small, "{large} of {small}");
}
