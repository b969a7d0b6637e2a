//! What is sent to a client, and when.

use tickwire_proto::datagram::Ack;
use tickwire_proto::input::InputSchema;
use tickwire_proto::snapshot::{
    Focus, MAX_ENTITIES, PacketOptions, Replica, Sender, SnapshotBits, Table, Viewer,
};
use tickwire_proto::{
    BitReader, BitWriter, Entities, EntityId, Field, Kind, Schema, Seat, Tick, TickRate, Visibility,
};

use crate::ends::{EMPTY_PACKET_BITS, Ends, INTERVAL, ME, ROOMY, assert_close, ids, rock};
use crate::support::{Dice, Thing};

#[test]
fn a_late_spawn_survives_the_return_of_its_slots_last_entity() {
    let mut ends = Ends::new([rock(1)]);
    ends.exchange();
    ends.things.clear();
    let _lost = ends.snapshot();
    ends.things.push(rock(2));
    let late = ends.snapshot();
    ends.things.push(rock(1));
    let early = ends.snapshot();
    ends.receive(&early);
    ends.receive(&late);
    ends.acknowledge();
    ends.exchange();
    assert_eq!(ids(&ends.held()), [1, 2]);
}

#[test]
fn an_id_that_returns_is_a_new_entity_even_if_its_despawn_was_lost() {
    let mut ends = Ends::new([rock(1)]);
    ends.exchange();
    let life = |ends: &Ends| ends.replica.generations(ends.tick.0 as f64, &[]).next().unwrap().1;
    let first = life(&ends);
    ends.exchange();
    assert!(life(&ends).continues(first));
    ends.things.clear();
    let _lost = ends.snapshot();
    ends.things.push(rock(1));
    ends.exchange();
    assert!(!life(&ends).continues(first));
    assert_eq!(ids(&ends.held()), [1]);
}

#[test]
fn a_full_table_gives_an_id_the_slot_that_it_has_just_left() {
    let mut ends = Ends::new((0..MAX_ENTITIES as u32).map(rock));
    ends.advance();
    let last = ends.things.pop().unwrap();
    ends.advance();
    ends.things.push(last);
    let truth = ends.truth();
    assert!(ends.table.update(ends.tick + 2, &truth, false).is_ok());
}

#[test]
fn a_predicted_entity_is_gone_even_if_its_despawn_and_its_successor_were_lost() {
    let mut ends = Ends::new([Thing { kind: "ship", owner: Some(ME), ..rock(1) }]);
    ends.exchange();
    ends.things.clear();
    let _lost = ends.snapshot();
    ends.things.push(rock(2));
    let _lost = ends.snapshot();
    let packet = ends.snapshot();
    assert!(ends.receive(&packet).predicted_exact);
    assert!(ends.held().by_id(EntityId(1)).is_none());
}

#[test]
fn steady_motion_costs_no_bits() {
    let spin = f64::from(1.5_f32);
    let mut ends = Ends::new([Thing { velocity: [12.5, 20.0], pull: -3.0, spin, ..rock(1) }]);
    assert!(ends.exchange() > EMPTY_PACKET_BITS);
    for _ in 0..300 {
        assert_eq!(ends.exchange(), EMPTY_PACKET_BITS, "at tick {}", ends.tick);
        assert_close(&ends.held()[0], &ends.allowed()[0]);
    }
    ends.things[0].velocity[0] = 0.0;
    assert!(ends.exchange() > EMPTY_PACKET_BITS);
}

#[test]
fn a_change_by_one_step_reaches_the_client() {
    for step in [1.0, 0.25, 0.1, 0.01] {
        let fields = [
            Field::number("ammo", 0.0..=100.0, step),
            Field::number("x", 0.0..=100.0, step).rate("vx"),
            Field::number("vx", -1.0..=1.0, step),
        ];
        let kind = Kind::new("crate").group(fields[..1].to_vec()).group(fields[1..].to_vec());
        let schema = Schema::new(TickRate(60), 1, vec![kind], InputSchema::default()).unwrap();
        let mut ends = Ends { table: Table::new(&schema), ..Ends::new([]) };
        ends.replica = Replica::new(&schema, INTERVAL);
        ends.schema = schema;
        for steps in (0..=100).rev() {
            let value = (f64::from(steps) * step) as f32;
            ends.show(&ends.list(|out| {
                out.add("crate", EntityId(1)).with(value).with(value).with(0.0);
            }));
            let packet = ends.write(ROOMY, false).0;
            ends.receive(&packet);
            ends.acknowledge();
            let held = ends.held();
            assert_eq!([held[0].number("ammo"), held[0].number("x")], [value; 2], "in steps of {step}");
        }
    }
}

#[test]
fn a_repeat_covers_one_loss_and_is_spared_by_an_ack() {
    let mut ends = Ends::new([rock(1)]);
    ends.advance();
    let _lost = ends.write(ROOMY, true);
    ends.advance();
    let (again, _) = ends.write(ROOMY, true);
    ends.receive(&again);
    assert_eq!(ids(&ends.held()), [1]);

    ends.things.push(rock(2));
    ends.advance();
    let (first, _) = ends.write(ROOMY, true);
    ends.receive(&first);
    ends.acknowledge();
    assert_eq!(ends.exchange(), EMPTY_PACKET_BITS);
}

#[test]
fn a_predicted_entity_that_was_sent_once_is_exact_as_soon_as_repeats_resume() {
    let mut ends = Ends::new([Thing { kind: "ship", owner: Some(ME), ..rock(1) }]);
    ends.exchange();
    ends.sender.send_predicted_once(true);
    ends.things[0].position[0] = 5.0;
    let lost = ends.snapshot();
    assert!(lost.bits.bit_len() > EMPTY_PACKET_BITS);
    let next = ends.snapshot();
    assert_eq!(next.bits.bit_len(), EMPTY_PACKET_BITS);
    assert!(!ends.receive(&next).predicted_exact);

    ends.sender.send_predicted_once(false);
    let repeat = ends.snapshot();
    assert!(ends.receive(&repeat).predicted_exact);
    assert_eq!(ends.held()[0].number("x"), 5.0);
}

#[test]
fn a_client_is_still_unless_something_is_due_or_moves_in_its_sight() {
    let hidden = Thing { kind: "plan", velocity: [1.0, 0.0], ..rock(2) };
    let far = Thing { position: [500.0, 0.0], velocity: [1.0, 0.0], ..rock(3) };
    let mut ends = Ends::new([rock(1), hidden, far]);
    ends.viewer.foci = vec![Focus { centre: [0.0; 2], radius: 100.0 }];
    let is_still_next = |ends: &mut Ends| {
        ends.advance();
        let is_still = ends.sender.is_still(&ends.table, &ends.viewer);
        ends.write(ROOMY, false);
        is_still
    };
    assert_eq!([(); 2].map(|()| is_still_next(&mut ends)), [false, true]);
    ends.things[0].velocity[0] = 1.0;
    assert_eq!([(); 3].map(|()| is_still_next(&mut ends)), [false; 3]);
}

#[test]
fn each_packet_of_a_large_snapshot_is_usable_alone() {
    let mut ends = Ends::new((0..1000).map(rock));
    ends.advance();
    let mut arrived = 0;
    loop {
        let (packet, more) = ends.write(ROOMY, false);
        if packet.seq % 2 == 1 || !more {
            assert_eq!(ends.receive(&packet).complete, !more);
            assert!(ends.held().len() > arrived);
            arrived = ends.held().len();
        }
        if !more {
            break;
        }
    }
    assert!((450..600).contains(&arrived), "{arrived} of 1000 came in half the packets");
    ends.acknowledge();
    for _ in 0..20 {
        ends.exchange();
    }
    assert_eq!(ends.held().len(), 1000);
}

#[test]
fn a_starved_entity_is_sent_in_the_end() {
    let mut dice = Dice::new(1);
    let mut ends = Ends::new((0..20).map(|id| Thing { kind: "ship", ..rock(id) }).chain([rock(99)]));
    let waited = (0..1000).position(|_| {
        for ship in &mut ends.things[..20] {
            ship.position = [dice.within(50.0).into(), 0.0];
        }
        ends.advance();
        let (packet, _) = ends.write(500, false);
        assert!(!ends.receive(&packet).complete);
        ends.acknowledge();
        ends.held().by_id(EntityId(99)).is_some()
    });
    assert!(waited.is_some_and(|snapshots| snapshots > 20), "the rock waited for {waited:?} snapshots");
}

#[test]
fn an_entity_leaves_interest_farther_out_than_it_enters() {
    let mut ends = Ends::new([rock(1)]);
    ends.viewer.foci = vec![Focus { centre: [0.0; 2], radius: 100.0 }];
    for (x, is_held) in [(105.0, false), (99.0, true), (109.0, true), (111.0, false), (101.0, false)] {
        ends.things[0].position[0] = x;
        ends.exchange();
        assert_eq!(ends.held().len(), usize::from(is_held), "at {x}");
    }
}

#[test]
fn interest_does_not_betray_a_private_position() {
    let axes = ["x", "y"].map(|name| Field::number(name, -500.0..=500.0, 1.0));
    let spy = Kind::new("spy").group([Field::flag("alive")]).group_for(Visibility::Owner, axes);
    let schema = Schema::new(TickRate(60), 2, vec![spy], InputSchema::default()).unwrap();
    let viewer = Viewer { foci: vec![Focus { centre: [0.0; 2], radius: 10.0 }], ..Viewer::default() };
    let packet = |x: f32| {
        let mut table = Table::new(&schema);
        let mut truth = Entities::new(&schema);
        truth.add("spy", EntityId(1)).owned_by(Seat(1)).with(true).with(x).with(0.0);
        table.update(Tick(1), &truth, true).unwrap();
        let mut sender = Sender::default();
        let mut bits = BitWriter::default();
        sender.observe(&table, &viewer);
        sender.write(&table, &viewer, PacketOptions { seq: 0, max_bits: ROOMY, repeat: false }, &mut bits);
        bits.to_bytes()
    };
    assert_eq!(packet(1.0), packet(400.0));
}

#[test]
fn every_bit_of_every_record_is_counted_for_its_kind_and_each_value_for_its_field() {
    let mut dice = Dice::new(5);
    let mut ends = Ends::new((0..30).map(|id| Thing::random(id, Tick(0), &mut dice)));
    let mut counted = SnapshotBits::default();
    let mut in_records = 0;
    for _ in 0..20 {
        let packet = ends.snapshot();
        let bytes = packet.bits.to_bytes();
        ends.replica.apply_counting(packet.tick, &mut BitReader::new(&bytes), &mut counted).unwrap();
        ends.sender.handle_ack(&ends.table, Ack::noting(None, packet.seq));
        in_records += (packet.bits.bit_len() - EMPTY_PACKET_BITS) as u64;
        ends.things.pop();
        ends.things[0].swerve(&mut dice);
    }
    assert_eq!(counted.kinds.iter().map(|kind| kind.all).sum::<u64>(), in_records);

    let rock = ends.schema.kinds().nth(1).unwrap();
    let bits_of = |field| counted.kinds[1].fields[rock.field_index(field).unwrap()];
    // They are sent together, and one has 16 bits to the other's 1.
    assert!(bits_of("lit") > 0);
    assert_eq!(bits_of("label"), 16 * bits_of("lit"));
}
