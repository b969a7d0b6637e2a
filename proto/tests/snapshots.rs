//! A table, a sender and a replica, joined by a link that loses, doubles and reorders.

mod support;

use std::collections::{BTreeMap, BTreeSet};

use support::{Dice, SEATS, TOLERANCE, Thing, schema};
use tickwire_proto::datagram::Ack;
use tickwire_proto::input::InputSchema;
use tickwire_proto::snapshot::{
    Applied, Focus, MAX_ENTITIES, PacketOptions, Replica, Sender, SnapshotBits, Table, Viewer, wrap_angle,
};
use tickwire_proto::{
    BitReader, BitWriter, Entities, Entity, EntityId, Field, Kind, Schema, Seat, Team, Tick, TickRate, Value,
    Visibility,
};

const INTERVAL: u16 = 2;
const ME: Seat = Seat(0);
const ROOMY: usize = 8000;
/// The slot width, the end tag and the two flags.
const EMPTY_PACKET_BITS: usize = 4 + 5 + 2;
const REVISIONS: [&str; 3] = ["label", "orders", "secret"];

#[derive(Clone)]
struct Packet {
    seq: u64,
    tick: Tick,
    bits: BitWriter,
}

/// Both ends of one client's snapshots. The test carries the packets and acks between them.
struct Ends {
    schema: Schema,
    things: Vec<Thing>,
    tick: Tick,
    viewer: Viewer,
    table: Table,
    sender: Sender,
    next_seq: u64,
    replica: Replica,
    ack: Option<Ack>,
}

impl Ends {
    fn new(things: impl IntoIterator<Item = Thing>) -> Self {
        let schema = schema();
        Self {
            things: things.into_iter().collect(),
            tick: Tick(0),
            viewer: Viewer { seats: vec![ME], teams: vec![Team(0)], foci: Vec::new() },
            table: Table::new(&schema),
            sender: Sender::default(),
            next_seq: 0,
            replica: Replica::new(&schema, INTERVAL),
            ack: None,
            schema,
        }
    }

    fn list(&self, fill: impl FnOnce(&mut Entities)) -> Entities {
        let mut entities = Entities::new(&self.schema);
        fill(&mut entities);
        entities
    }

    fn truth(&self) -> Entities {
        self.list(|out| {
            for thing in &self.things {
                thing.publish(out);
            }
        })
    }

    /// Moves the world on to the next snapshot.
    fn advance(&mut self) {
        let dt = f64::from(INTERVAL) / 60.0;
        for thing in &mut self.things {
            thing.position[0] += thing.velocity[0] * dt;
            thing.position[1] += (thing.velocity[1] + thing.pull * dt / 2.0) * dt;
            thing.velocity[1] += thing.pull * dt;
            thing.facing += thing.spin * dt;
        }
        self.show(&self.truth());
    }

    /// Makes `truth` the next snapshot's.
    fn show(&mut self, truth: &Entities) {
        self.tick = self.tick + INTERVAL.into();
        self.table.update(self.tick, truth, !self.viewer.foci.is_empty()).unwrap();
        self.sender.observe(&self.table, &self.viewer);
    }

    /// One packet, and whether more is due.
    fn write(&mut self, max_bits: usize, repeat: bool) -> (Packet, bool) {
        let seq = self.next_seq;
        let mut bits = BitWriter::default();
        self.next_seq += 1;
        let options = PacketOptions { seq, max_bits, repeat };
        let more = self.sender.write(&self.table, &self.viewer, options, &mut bits);
        assert!(bits.bit_len() <= max_bits, "{} bits in a packet of {max_bits}", bits.bit_len());
        (Packet { seq, tick: self.tick, bits }, more)
    }

    fn snapshot(&mut self) -> Packet {
        self.advance();
        self.write(ROOMY, false).0
    }

    fn receive(&mut self, packet: &Packet) -> Applied {
        self.ack = Some(Ack::noting(self.ack, packet.seq));
        self.replica.apply(packet.tick, &mut BitReader::new(&packet.bits.to_bytes())).unwrap()
    }

    fn acknowledge(&mut self) {
        self.sender.handle_ack(&self.table, self.ack.unwrap());
    }

    /// One snapshot over a perfect link. Returns its size in bits.
    fn exchange(&mut self) -> usize {
        let packet = self.snapshot();
        self.receive(&packet);
        self.acknowledge();
        packet.bits.bit_len()
    }

    fn held(&self) -> Entities {
        self.list(|out| self.replica.newest(out))
    }

    fn drawn(&self, time: f64) -> Entities {
        self.list(|out| self.replica.sample(time, &[], out))
    }

    /// The truth as the viewer may know it, worked out without the codec's own rules.
    fn allowed(&self) -> Entities {
        self.list(|out| {
            for thing in &self.things {
                let owns = thing.owner.is_some_and(|seat| self.viewer.seats.contains(&seat));
                let allied = owns || thing.team.is_some_and(|team| self.viewer.teams.contains(&team));
                if allied || thing.kind != "plan" {
                    let entity = thing.publish(out);
                    if !allied {
                        entity.set("orders", Value::Hidden);
                    }
                    if !owns {
                        entity.set("secret", Value::Hidden);
                    }
                }
            }
        })
    }
}

fn rock(id: u32) -> Thing {
    Thing { id, kind: "rock", ..Thing::default() }
}

/// The ids in order. None may be there twice.
fn ids(entities: &Entities) -> Vec<u32> {
    let ids: BTreeSet<_> = entities.iter().map(|entity| entity.id().0).collect();
    assert_eq!(ids.len(), entities.len(), "an id is there twice among {ids:?}");
    ids.into_iter().collect()
}

fn assert_close(held: &Entity, truth: &Entity) {
    assert_eq!((held.kind().name(), held.owner()), (truth.kind().name(), truth.owner()));
    for field in truth.kind().fields() {
        let name = field.name();
        let limit = TOLERANCE + 1e-3;
        let fits = match (held.get(name), truth.get(name)) {
            (Value::Number(a), Value::Number(b)) if field.is_angle() => wrap_angle(a - b).abs() <= limit,
            (Value::Number(a), Value::Number(b)) => !["x", "y"].contains(&name) || (a - b).abs() <= limit,
            (a, b) => a == b,
        };
        assert!(fits, "{name} of {} is {:?}, not {:?}", truth.id(), held.get(name), truth.get(name));
    }
}

/// A random match on a random link, checked after every packet.
struct Storm {
    ends: Ends,
    dice: Dice,
    loss: usize,
    max_delay: usize,
    budget: usize,
    repeat: bool,
    downlink: Vec<(Tick, Packet)>,
    uplink: Vec<(Tick, Ack)>,
    /// What the client was entitled to at each snapshot.
    history: BTreeMap<Tick, Entities>,
    exact_snapshots: usize,
}

impl Storm {
    fn new(seed: u64) -> Self {
        let mut dice = Dice::new(seed);
        Self {
            ends: Ends::new([]),
            loss: [0, 10, 40, 80][dice.below(4)],
            max_delay: [1, 6, 20, 100][dice.below(4)],
            budget: [500, 1200, ROOMY][dice.below(3)],
            repeat: dice.percent(50),
            dice,
            downlink: Vec::new(),
            uplink: Vec::new(),
            history: BTreeMap::new(),
            exact_snapshots: 0,
        }
    }

    fn stir(&mut self, focused: bool) {
        let Ends { things, viewer, tick, .. } = &mut self.ends;
        let dice = &mut self.dice;
        for _ in 0..dice.below(4) {
            let id = dice.below(14) as u32;
            let Some(at) = things.iter().position(|thing| thing.id == id) else {
                things.push(Thing::random(id, *tick, dice));
                continue;
            };
            match dice.below(8) {
                0 | 1 => {
                    things.swap_remove(at);
                }
                2 => things[at] = Thing::random(id, *tick, dice),
                3 => things[at].change_hands(*tick, dice),
                4 => things[at].swerve(dice),
                _ => things[at].revisions[dice.below(3)] = tick.0 as i64,
            }
        }
        if dice.percent(2) {
            viewer.teams = vec![Team(dice.below(2) as u16)];
            viewer.seats = (0..SEATS).map(Seat).filter(|&seat| seat == ME || dice.percent(30)).collect();
        }
        if focused && dice.percent(20) {
            viewer.foci = vec![Focus { centre: [dice.within(40.0), dice.within(40.0)], radius: 50.0 }];
        }
    }

    /// The ticks at which copies of something sent now arrive.
    fn arrivals(&mut self) -> Vec<Tick> {
        let copies = if self.dice.percent(self.loss) { 0 } else { 1 + usize::from(self.dice.percent(10)) };
        (0..copies).map(|_| self.ends.tick + self.dice.below(self.max_delay) as u64).collect()
    }

    fn round(&mut self) {
        self.ends.advance();
        let now = self.ends.tick;
        self.history.insert(now, self.ends.allowed());
        for _ in 0..self.dice.below(3) {
            let (packet, more) = self.ends.write(self.budget, self.repeat);
            let arrivals = self.arrivals();
            self.downlink.extend(arrivals.into_iter().map(|at| (at, packet.clone())));
            if !more {
                break;
            }
        }
        for (_, packet) in self.downlink.extract_if(.., |(at, _)| *at <= now).collect::<Vec<_>>() {
            self.deliver(&packet);
        }
        let arrivals = self.arrivals();
        self.uplink.extend(arrivals.into_iter().filter_map(|at| Some((at, self.ends.ack?))));
        for (_, ack) in self.uplink.extract_if(.., |(at, _)| *at <= now) {
            self.ends.sender.handle_ack(&self.ends.table, ack);
        }
        let time = now.0 as f64 - 30.5;
        self.ends.replica.play_to(time);
        ids(&self.ends.drawn(time));
    }

    fn deliver(&mut self, packet: &Packet) {
        let before = self.ends.held();
        let applied = self.ends.receive(packet);
        let held = self.ends.held();
        let truth = &self.history[&packet.tick];
        ids(&held);
        for entity in held.iter() {
            for field in REVISIONS.into_iter().filter(|field| *entity.get(field) != Value::Hidden) {
                let old = before.by_id(entity.id());
                let went_back = old.is_some_and(|old| old.integer(field) > entity.integer(field));
                assert!(!went_back, "{field} of {} went back", entity.id());
                let mut sources = old.into_iter().chain(truth.by_id(entity.id()));
                let allowed = sources.any(|source| source.get(field) == entity.get(field));
                assert!(allowed, "{field} of {} is not this client's to know", entity.id());
            }
        }
        if applied.predicted_exact && packet.tick == self.ends.replica.tick() {
            let predicted = self.ends.list(|out| self.ends.replica.predicted_by(ME, out));
            let mut own = truth.clone();
            own.retain(|entity| entity.owner() == Some(ME) && entity.kind().is_predicted());
            assert_eq!(ids(&predicted), ids(&own), "the predicted entities at tick {}", packet.tick);
            for truth in own.iter() {
                assert_close(predicted.by_id(truth.id()).unwrap(), truth);
            }
            self.exact_snapshots += 1;
        }
    }

    fn assert_converged(&self) {
        let held = self.ends.held();
        let truth = self.ends.allowed();
        for entity in held.iter() {
            assert_close(entity, truth.by_id(entity.id()).expect("a ghost"));
        }
        for entity in truth.iter() {
            let [x, y] = entity.position();
            let viewer = &self.ends.viewer;
            let exempt = entity.kind().name() == "plan"
                || entity.owner().is_some_and(|owner| viewer.seats.contains(&owner));
            let reach = match viewer.foci.first() {
                Some(focus) if !exempt => (x - focus.centre[0]).hypot(y - focus.centre[1]) / focus.radius,
                _ => 0.0,
            };
            match held.by_id(entity.id()) {
                Some(_) => assert!(reach < 1.101, "{} is held outside the focus", entity.id()),
                None => assert!(reach > 0.999, "{} is missing", entity.id()),
            }
        }
    }
}

/// Names the seed of a run that fails.
struct Seeded(u64);

impl Drop for Seeded {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the seed was {}", self.0);
        }
    }
}

#[test]
fn a_client_is_never_misled_and_converges_once_the_link_heals() {
    let mut exact_snapshots = 0;
    for seed in (0..400).map(Seeded) {
        let mut storm = Storm::new(seed.0);
        for _ in 0..120 {
            storm.stir(seed.0 % 2 == 0);
            storm.round();
        }
        storm.loss = 0;
        storm.max_delay = 1;
        for _ in 0..60 {
            storm.round();
        }
        storm.ends.exchange();
        storm.assert_converged();
        exact_snapshots += storm.exact_snapshots;
    }
    assert!(exact_snapshots > 10_000, "only {exact_snapshots} snapshots were exact");
}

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
fn the_picture_stays_continuous_when_a_record_comes_late() {
    let mut ends = Ends::new([Thing { velocity: [12.0, 0.0], ..rock(1) }]);
    for _ in 0..10 {
        ends.exchange();
    }
    ends.things[0].velocity[0] = -12.0;
    let turn = ends.snapshot();
    let x_at = |ends: &Ends, time| ends.drawn(time)[0].number("x");
    let mut last = x_at(&ends, 20.0);
    let mut longest_step = 0.0_f32;
    for quarter in 81..=256 {
        let time = f64::from(quarter) / 4.0;
        let x = x_at(&ends, time);
        longest_step = longest_step.max((x - last).abs());
        last = x;
        ends.replica.play_to(time);
        if time == 28.0 {
            ends.receive(&turn);
        }
    }
    // Flight alone is 0.05 a step; a jump to the truth would be 3.2.
    assert!(longest_step < 0.08, "a step of {longest_step}");
    assert!((last + 4.8).abs() < TOLERANCE, "the rock is where it truly is, at -4.8, not {last}");
}

#[test]
fn a_teleport_is_drawn_at_once() {
    let mut ends = Ends::new([rock(1)]);
    ends.exchange();
    ends.things[0].position[0] = 50.0;
    ends.exchange();
    assert_eq!([3.9, 4.0].map(|time| ends.drawn(time)[0].number("x")), [0.0, 50.0]);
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
