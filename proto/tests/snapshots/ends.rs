//! Both ends of one client's snapshots, and the truth to compare them with.

use std::collections::BTreeSet;

use tickwire_proto::datagram::Ack;
use tickwire_proto::snapshot::{Applied, PacketOptions, Replica, Sender, Table, Viewer, wrap_angle};
use tickwire_proto::{BitReader, BitWriter, Entities, Entity, Schema, Seat, Team, Tick, Value};

use crate::support::{TOLERANCE, Thing, schema};

pub const INTERVAL: u16 = 2;
pub const ME: Seat = Seat(0);
pub const ROOMY: usize = 8000;
/// The slot width, the end tag and the two flags.
pub const EMPTY_PACKET_BITS: usize = 4 + 5 + 2;

#[derive(Clone)]
pub struct Packet {
    pub seq: u64,
    pub tick: Tick,
    pub bits: BitWriter,
}

/// Both ends of one client's snapshots. The test carries the packets and acks between them.
pub struct Ends {
    pub schema: Schema,
    pub things: Vec<Thing>,
    pub tick: Tick,
    pub viewer: Viewer,
    pub table: Table,
    pub sender: Sender,
    pub next_seq: u64,
    pub replica: Replica,
    pub ack: Option<Ack>,
}

impl Ends {
    pub fn new(things: impl IntoIterator<Item = Thing>) -> Self {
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

    pub fn with_deltas(self) -> Self {
        Self { sender: self.sender.with_deltas(), replica: self.replica.with_deltas(), ..self }
    }

    pub fn list(&self, fill: impl FnOnce(&mut Entities)) -> Entities {
        let mut entities = Entities::new(&self.schema);
        fill(&mut entities);
        entities
    }

    pub fn truth(&self) -> Entities {
        self.list(|out| {
            for thing in &self.things {
                thing.publish(out);
            }
        })
    }

    /// Moves the world on to the next snapshot.
    pub fn advance(&mut self) {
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
    pub fn show(&mut self, truth: &Entities) {
        self.tick = self.tick + INTERVAL.into();
        self.table.update(self.tick, truth, !self.viewer.foci.is_empty()).unwrap();
        self.sender.observe(&self.table, &self.viewer);
    }

    /// One packet, and whether more is due.
    pub fn write(&mut self, max_bits: usize, repeat: bool) -> (Packet, bool) {
        let seq = self.next_seq;
        let mut bits = BitWriter::default();
        self.next_seq += 1;
        let options = PacketOptions { seq, max_bits, repeat };
        let more = self.sender.write(&self.table, &self.viewer, options, &mut bits);
        assert!(bits.bit_len() <= max_bits, "{} bits in a packet of {max_bits}", bits.bit_len());
        (Packet { seq, tick: self.tick, bits }, more)
    }

    pub fn snapshot(&mut self) -> Packet {
        self.advance();
        self.write(ROOMY, false).0
    }

    pub fn receive(&mut self, packet: &Packet) -> Applied {
        self.ack = Some(Ack::noting(self.ack, packet.seq));
        self.replica.apply(packet.tick, &mut BitReader::new(&packet.bits.to_bytes())).unwrap()
    }

    pub fn acknowledge(&mut self) {
        self.sender.handle_ack(&self.table, self.ack.unwrap());
    }

    /// One snapshot over a perfect link. Returns its size in bits.
    pub fn exchange(&mut self) -> usize {
        let packet = self.snapshot();
        self.receive(&packet);
        self.acknowledge();
        packet.bits.bit_len()
    }

    pub fn held(&self) -> Entities {
        self.list(|out| self.replica.newest(out))
    }

    pub fn drawn(&self, time: f64) -> Entities {
        self.list(|out| self.replica.sample(time, &[], out))
    }

    /// The truth as the viewer may know it, worked out without the codec's own rules.
    pub fn allowed(&self) -> Entities {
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

pub fn rock(id: u32) -> Thing {
    Thing { id, kind: "rock", ..Thing::default() }
}

/// The ids in order. None may be there twice.
pub fn ids(entities: &Entities) -> Vec<u32> {
    let ids: BTreeSet<_> = entities.iter().map(|entity| entity.id().0).collect();
    assert_eq!(ids.len(), entities.len(), "an id is there twice among {ids:?}");
    ids.into_iter().collect()
}

pub fn assert_close(held: &Entity, truth: &Entity) {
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
