//! Vectors and rotations from a table to a replica.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use tickwire_proto::datagram::Ack;
use tickwire_proto::input::InputSchema;
use tickwire_proto::snapshot::{Focus, Gap, PacketOptions, Replica, Sender, Table, Viewer, blend};
use tickwire_proto::{BitReader, BitWriter, Entities, EntityId, Field, Kind, Schema, Tick, TickRate, Value};

fn schema_of(kind: Kind) -> Result<Schema, String> {
    Schema::new(TickRate(60), 1, vec![kind], InputSchema::default()).map_err(|error| error.to_string())
}

fn top(bits: u8) -> Schema {
    let fields = [Field::rotation("rotation", bits).rate("spin"), Field::vector("spin", 20.0, 0.001)];
    schema_of(Kind::new("top").group(fields)).unwrap()
}

/// A perfect link.
struct Ends {
    table: Table,
    sender: Sender,
    replica: Replica,
    viewer: Viewer,
    ack: Option<Ack>,
}

impl Ends {
    fn new(schema: &Schema) -> Self {
        let replica = Replica::new(schema, 1);
        Self {
            table: Table::new(schema),
            sender: Sender::default(),
            replica,
            viewer: Viewer::default(),
            ack: None,
        }
    }

    /// Returns what the client then has, and the bits that it took.
    fn send(&mut self, tick: u64, truth: &Entities) -> (Entities, usize) {
        self.table.update(Tick(tick), truth, true).unwrap();
        self.sender.observe(&self.table, &self.viewer);
        let mut writer = BitWriter::default();
        let options = PacketOptions { seq: tick, max_bits: 8000, repeat: false };
        self.sender.write(&self.table, &self.viewer, options, &mut writer);
        let bits = writer.bit_len();
        self.replica.apply(Tick(tick), &mut BitReader::new(&writer.to_bytes())).unwrap();
        let ack = *self.ack.insert(Ack::noting(self.ack, tick));
        self.sender.handle_ack(&self.table, ack);
        let mut seen = truth.clone();
        seen.clear();
        self.replica.newest(&mut seen);
        (seen, bits)
    }
}

fn angle_between(first: &Value, second: &Value) -> f64 {
    Gap::between(first, second, false).unwrap().length().into()
}

fn about_y(angle: f32) -> Value {
    Value::Rotation([0.0, (angle / 2.0).sin(), 0.0, (angle / 2.0).cos()])
}

#[test]
fn any_rotation_arrives_within_its_fields_error() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for bits in [4, 8, 14] {
        let schema = top(bits);
        let max_error = schema.kinds().next().unwrap().fields()[0].max_error();
        let mut ends = Ends::new(&schema);
        for tick in 1..2000 {
            // Half of them have four components of nearly one size, which is the worst case.
            let base = (tick % 2) as f32 * 9.0;
            let parts = [(); 4]
                .map(|()| rng.next_u32() as i32 as f32 / i32::MAX as f32)
                .map(|part| part + base.copysign(part));
            let length = parts.iter().map(|part| part * part).sum::<f32>().sqrt();
            let mut truth = Entities::new(&schema);
            truth.add("top", EntityId(0)).with(parts.map(|part| part / length)).with([0.0; 3]);
            let (seen, _) = ends.send(tick, &truth);
            let error = angle_between(truth[0].get("rotation"), seen[0].get("rotation"));
            assert!(error <= 1.02 * max_error, "{bits} bits: {error} for {parts:?}");
        }
    }
}

#[test]
fn a_steady_spin_is_sent_once_and_passes_every_change_of_sign() {
    let schema = top(10);
    let mut ends = Ends::new(&schema);
    let mut truth = Entities::new(&schema);
    truth.add("top", EntityId(0)).with([0.6, 0.0, 0.0, 0.8]).with([0.0, 7.0, 0.0]);
    let mut sizes = Vec::new();
    for tick in 1..=120 {
        let (seen, bits) = ends.send(tick, &truth);
        assert!(angle_between(truth[0].get("rotation"), seen[0].get("rotation")) < 0.005);
        sizes.push(bits);
        truth.coast();
    }
    assert!(sizes[1..].iter().all(|&bits| bits == sizes[1] && bits < 10), "{sizes:?}");
    // The spin is about the world's y, so the top's own y keeps its tilt.
    let [x, _, z, _] = truth[0].rotation("rotation");
    assert!((x * x + z * z - 0.36).abs() < 1e-4);
}

#[test]
fn rotations_blend_the_short_way_at_an_even_speed() {
    // 6 radians are 0.28 short of a whole turn, and their quaternion is nearly that of none, negated.
    let blended = blend(&about_y(1.0), &about_y(6.0), 0.25, false).unwrap();
    assert!(angle_between(&blended, &about_y(1.0 - 0.25 * 1.283_185)) < 1e-5, "{blended:?}");
}

#[test]
fn interest_in_3d_goes_by_x_and_z_at_any_height() {
    let axes = ["x", "y", "z"].map(|axis| Field::number(axis, -99.0..=99.0, 0.1));
    let schema = schema_of(Kind::new("bird").group(axes).in_3d()).unwrap();
    let mut ends = Ends::new(&schema);
    ends.viewer.foci.push(Focus { centre: [0.0, 50.0], radius: 10.0 });
    let mut truth = Entities::new(&schema);
    truth.add("bird", EntityId(1)).with(0.0).with(90.0).with(50.0);
    truth.add("bird", EntityId(2)).with(0.0).with(50.0).with(20.0);
    let (seen, _) = ends.send(1, &truth);
    assert_eq!(seen.iter().map(|bird| bird.id()).collect::<Vec<_>>(), [EntityId(1)]);
    assert_eq!(truth[0].distance_to(&truth[1]), 50.0);
}

#[test]
fn a_field_that_cannot_work_is_refused() {
    let speed = || Field::number("speed", 0.0..=9.0, 0.1);
    let wind = || Field::vector("wind", 9.0, 0.1);
    for (fields, words) in [
        (vec![Field::rotation("aim", 3)], "4 to 20 bits"),
        (vec![Field::rotation("aim", 8).tolerance(0.001)], "less than its bits can keep"),
        (vec![Field::rotation("aim", 8).rate("speed"), speed()], "not another vector"),
        (vec![speed().rate("wind"), wind()], "not another number"),
        (vec![Field::vector("wind", -1.0, 0.1)], "range is empty"),
    ] {
        let error = schema_of(Kind::new("kite").group(fields)).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn optional_rates_are_left_out_while_they_foresee_nothing() {
    let fields = [Field::number("x", -99.0..=99.0, 0.01).rate("vx"), Field::number("vx", -9.0..=9.0, 0.01)];
    let schema = schema_of(Kind::new("mote").group(fields).with_optional_rates()).unwrap();
    let mut ends = Ends::new(&schema);
    let mut send = |tick: u64, x: f32| {
        let mut truth = Entities::new(&schema);
        truth.add("mote", EntityId(0)).with(x).with(6.0);
        let (seen, bits) = ends.send(tick, &truth);
        assert!((seen[0].number("x") - x).abs() <= 0.0101, "tick {tick}");
        (seen[0].number("vx"), bits)
    };
    let jostled: Vec<_> = (1..10).map(|tick| send(tick, (tick % 2) as f32)).collect();
    let steady: Vec<_> = (10..20).map(|tick| send(tick, 2.0 + 0.1 * tick as f32)).collect();
    let (_, with_rate) = steady[1];
    assert!(jostled[1..].iter().all(|&sent| sent == (0.0, with_rate - 11)), "{jostled:?}");
    assert!(steady[2..].iter().all(|&(vx, bits)| vx == 6.0 && bits < 10), "{steady:?}");
}
