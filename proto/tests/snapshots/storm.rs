//! Random matches on links that lose, double and reorder.

use std::collections::BTreeMap;

use tickwire_proto::datagram::Ack;
use tickwire_proto::snapshot::Focus;
use tickwire_proto::{Entities, Seat, Team, Tick, Value};

use crate::ends::{Ends, ME, Packet, ROOMY, assert_close, ids};
use crate::support::{Dice, SEATS, Thing};

const REVISIONS: [&str; 3] = ["label", "orders", "secret"];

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
    bits_sent: usize,
}

impl Storm {
    fn new(seed: u64, has_deltas: bool) -> Self {
        let mut dice = Dice::new(seed);
        Self {
            ends: if has_deltas { Ends::new([]).with_deltas() } else { Ends::new([]) },
            loss: [0, 10, 40, 80][dice.below(4)],
            max_delay: [1, 6, 20, 100][dice.below(4)],
            budget: [500, 1200, ROOMY][dice.below(3)],
            repeat: dice.percent(50),
            dice,
            downlink: Vec::new(),
            uplink: Vec::new(),
            history: BTreeMap::new(),
            exact_snapshots: 0,
            bits_sent: 0,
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

    /// Changes that are small enough for a delta.
    fn nudge(&mut self) {
        for thing in &mut self.ends.things {
            if self.dice.percent(15) {
                thing.velocity[0] += f64::from(self.dice.within(1.0));
                thing.spin += f64::from(self.dice.within(1.0));
            }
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
            self.bits_sent += packet.bits.bit_len();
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
        let mut storm = Storm::new(seed.0, seed.0 % 4 < 2);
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
fn deltas_give_a_client_exactly_what_whole_versions_do_in_fewer_bits() {
    let mut bits_sent = [0; 2];
    for seed in (0..100).map(Seeded) {
        // With no limit on a packet, both send the same records in each.
        let mut storms =
            [false, true].map(|deltas| Storm { budget: usize::MAX, ..Storm::new(seed.0, deltas) });
        for _ in 0..120 {
            for storm in &mut storms {
                storm.stir(seed.0 % 2 == 0);
                storm.nudge();
                storm.round();
            }
            let [whole, by_deltas] = storms.each_ref().map(|storm| storm.ends.held());
            assert_eq!(whole[..], by_deltas[..]);
        }
        for (sum, storm) in bits_sent.iter_mut().zip(storms) {
            *sum += storm.bits_sent;
        }
    }
    assert!(bits_sent[1] < bits_sent[0], "{bits_sent:?}");
}
