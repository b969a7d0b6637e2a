//! Damaged and hostile bytes, counters at their limits, and mistakes in a schema.

mod support;

use std::time::Duration;

use support::{Dice, Thing, schema};
use tickwire_proto::datagram::{Ack, Echo, Header, InputChange, InputPacket, Stamp, read_epoch};
use tickwire_proto::frame::{Command, Entry, Frame, Identity, Span};
use tickwire_proto::input::{Held, InputSchema, PackedInput};
use tickwire_proto::message::{ClientMessage, Join, Request, ServerMessage, Start, SyncMode};
use tickwire_proto::snapshot::{PacketOptions, Replica, Sender, Table, Viewer};
use tickwire_proto::stream::{Inbox, encode, framed};
use tickwire_proto::{
    BitReader, BitWriter, Entities, EntityId, Epoch, Field, Kind, ProtocolError, Schema, Seat, Team, Tick,
    TickRate, Timestamp, Value,
};

const EPOCH: Epoch = Epoch(u32::MAX);
const EDGES: [u64; 7] = [20, 65_535, 65_536, 65_540, (1 << 32) - 1, (1 << 32) + 4, Tick::MAX.0];

fn written(write: impl FnOnce(&mut BitWriter)) -> Vec<u8> {
    let mut writer = BitWriter::default();
    write(&mut writer);
    writer.to_bytes()
}

fn mutated(valid: &[u8], dice: &mut Dice) -> Vec<u8> {
    let mut bytes = valid.to_vec();
    for _ in 0..=dice.below(3) {
        let at = dice.below(bytes.len());
        match dice.below(12) {
            0 => bytes.truncate(at + 1),
            1 => bytes.insert(at, dice.below(256) as u8),
            2 => bytes = (0..=dice.below(40)).map(|_| dice.below(256) as u8).collect(),
            3 => {
                let end = bytes.len().min(at + 8);
                bytes[at..end].fill(0);
            }
            4 => {
                bytes.splice(at..at, [0xff; 9]);
            }
            5 => bytes[at] = dice.below(256) as u8,
            _ => bytes[at] ^= 1 << dice.below(8),
        }
    }
    bytes
}

/// Feeds `read` damaged copies of `valid`. Both verdicts must occur, or the damage proves nothing.
fn survives<T>(valid: &[u8], mut read: impl FnMut(&[u8]) -> Result<T, ProtocolError>) {
    const TRIES: usize = 20_000;
    let mut dice = Dice::new(valid.len() as u64);
    assert!(read(valid).is_ok());
    let accepted = (0..TRIES).filter(|_| read(&mutated(valid, &mut dice)).is_ok()).count();
    assert!((100..TRIES - 100).contains(&accepted), "{accepted} of {TRIES} were accepted");
}

fn header(at: u64) -> Header {
    let echo = Some(Echo { stamp: Stamp::of(Timestamp::from_micros(at)), slack_ms: i16::MIN });
    Header { seq: at, tick: Tick(at), inputs_through: Tick(at - 9), input_was_late: true, echo }
}

fn read_header(bytes: &[u8]) -> Result<(Epoch, Header), ProtocolError> {
    let mut reader = BitReader::new(bytes);
    Ok((read_epoch(&mut reader)?, Header::read(&mut reader)?))
}

fn held(input: u64, view_delay: u16) -> Held {
    Held { input: PackedInput(input), view_delay }
}

fn input_packet(at: u64) -> InputPacket {
    let change = |age, seat, held| InputChange { tick: Tick(at - age), seat: Seat(seat), held };
    InputPacket {
        stamp: Stamp::of(Timestamp::from_micros(at)),
        ack: Some((Ack { latest: at, earlier: 0xdead_beef }, Duration::from_millis(65_535))),
        confirmed: Some(Tick(at - 7)),
        through: Tick(at),
        changes: vec![
            change(at, 0, held(0, 0)),
            change(6, 2, held(300, u16::MAX)),
            change(0, 2, held(300, 0)),
        ],
        link_is_clean: false,
    }
}

fn read_input(schema: &Schema, bytes: &[u8]) -> Result<InputPacket, ProtocolError> {
    let mut reader = BitReader::new(bytes);
    let mut packet = InputPacket::default();
    read_epoch(&mut reader)?;
    packet.read(schema, &mut reader).map(|()| packet)
}

fn span(at: u64) -> Span {
    let command = |seat| Entry::Command(Command { seat, seq: at, json: r#"{"say":"é"}"#.into() });
    let identity = Identity { name: "Ada".into(), data: "null".into(), member: at };
    let roster = vec![
        Entry::Join(Seat(2), identity),
        Entry::Leave(Seat(1)),
        Entry::Connected(Seat(0), false),
        Entry::Connected(Seat(0), true),
    ];
    let play = vec![Entry::Input(Seat(2), held(17, 96)), command(Some(Seat(2))), command(None)];
    Span {
        after: Tick(at - 10),
        through: Tick(at),
        frames: vec![Frame { tick: Tick(at - 9), entries: roster }, Frame { tick: Tick(at), entries: play }],
        checksums: vec![(Tick(at - 5), u64::MAX), (Tick(at), 0)],
    }
}

/// Spawns, then updates and despawns, at `tick` and the tick after.
fn snapshots(schema: &Schema, tick: Tick) -> [Vec<u8>; 2] {
    let mut dice = Dice::new(0);
    let mut table = Table::new(schema);
    let mut sender = Sender::default().with_deltas();
    let viewer = Viewer { seats: vec![Seat(0)], teams: vec![Team(0), Team(1)], foci: Vec::new() };
    let mut things: Vec<_> = (0..6).map(|id| Thing::random(id, Tick(id.into()), &mut dice)).collect();
    [0, 1].map(|seq| {
        let mut truth = Entities::new(schema);
        for thing in &things {
            thing.publish(&mut truth);
        }
        things.pop();
        for thing in &mut things {
            thing.revisions[0] += 1;
            thing.position[0] += 0.5;
        }
        table.update(tick + seq, &truth, false).unwrap();
        sender.observe(&table, &viewer);
        let options = PacketOptions { seq, max_bits: 8000, repeat: false };
        let bytes = written(|writer| _ = sender.write(&table, &viewer, options, writer));
        sender.handle_ack(&table, Ack::noting(None, seq));
        bytes
    })
}

/// Everything that a client can ask of a replica.
fn look(replica: &Replica, schema: &Schema) -> Entities {
    let mut out = Entities::new(schema);
    replica.newest(&mut out);
    replica.predicted_by(Seat(0), &mut out);
    for time in [0.0, replica.tick().0 as f64 - 0.5, 1e15] {
        replica.sample(time, &[], &mut out);
    }
    for entity in out.iter() {
        assert_eq!(entity.values().len(), entity.kind().fields().len());
        assert!(entity.values().iter().all(|value| !matches!(value, Value::Number(n) if !n.is_finite())));
    }
    out
}

fn pop<T: serde::de::DeserializeOwned>(body: &[u8]) -> Result<T, ProtocolError> {
    let mut inbox = Inbox::default();
    inbox.push(&encode(body));
    inbox.pop(1 << 16).map(|message| message.expect("the whole message is there"))
}

#[test]
fn packets_survive_the_trip_wherever_a_short_counter_would_wrap() {
    let schema = schema();
    for at in EDGES {
        assert_eq!(read_header(&written(|writer| header(at).write(EPOCH, writer))), Ok((EPOCH, header(at))));
        let bytes = written(|writer| input_packet(at).write(EPOCH, &schema, writer));
        assert_eq!(read_input(&schema, &bytes), Ok(input_packet(at)));
        let bytes = written(|writer| span(at).write(Tick(0), &schema, writer));
        assert_eq!(Span::read(Tick(at), &schema, &mut BitReader::new(&bytes)), Ok(span(at)));
    }
}

#[test]
fn snapshots_mean_the_same_wherever_a_short_counter_would_wrap() {
    let schema = schema();
    let outcomes = EDGES.map(|at| {
        let mut replica = Replica::new(&schema, 1).with_deltas();
        let mut held = Entities::new(&schema);
        for (bytes, tick) in snapshots(&schema, Tick(at - 1)).iter().zip(at - 1..) {
            replica.apply(Tick(tick), &mut BitReader::new(bytes)).unwrap();
        }
        replica.newest(&mut held);
        held.to_vec()
    });
    assert!(!outcomes[0].is_empty());
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
}

#[test]
fn a_tick_past_the_limit_is_refused() {
    let at = Tick::MAX.0 + 1;
    assert!(read_header(&written(|writer| header(at).write(EPOCH, writer))).is_err());
    assert!(
        read_input(&schema(), &written(|writer| input_packet(at).write(EPOCH, &schema(), writer))).is_err()
    );
}

#[test]
fn damaged_headers_inputs_and_spans_are_refused_or_in_range() {
    let schema = schema();
    survives(&written(|writer| header(70_000).write(EPOCH, writer)), |bytes| {
        read_header(bytes).inspect(|(_, header)| assert!(header.tick <= Tick::MAX))
    });
    survives(&written(|writer| input_packet(70_000).write(EPOCH, &schema, writer)), |bytes| {
        read_input(&schema, bytes).inspect(|InputPacket { changes, through, .. }| {
            assert!(changes.is_sorted_by_key(|change| change.tick));
            assert!(changes.iter().all(|change| change.tick <= *through && change.seat.0 < schema.seats()));
        })
    });
    survives(&written(|writer| span(70_000).write(Tick(0), &schema, writer)), |bytes| {
        Span::read(Tick(70_000), &schema, &mut BitReader::new(bytes)).inspect(|span| {
            assert!(span.frames.is_sorted_by(|a, b| a.tick < b.tick));
            assert!(span.frames.iter().all(|frame| span.after < frame.tick && frame.tick <= span.through));
        })
    });
}

#[test]
fn a_damaged_snapshot_changes_nothing_or_leaves_a_usable_replica() {
    let schema = schema();
    let packets = snapshots(&schema, Tick(100));
    // Updates need something to update.
    let mut spawned = Replica::new(&schema, 2).with_deltas();
    spawned.apply(Tick(90), &mut BitReader::new(&packets[0])).unwrap();
    let fresh = Replica::new(&schema, 2).with_deltas();
    for (valid, start) in packets.iter().zip([fresh, spawned]) {
        let mut replica = start.clone();
        let mut dice = Dice::new(1);
        let mut before = look(&start, &schema).to_vec();
        let mut tick = Tick(100);
        survives(valid, |bytes| {
            if dice.percent(5) {
                replica = start.clone();
                before = look(&start, &schema).to_vec();
            }
            tick = tick + 1;
            let result = replica.apply(tick.back(dice.below(8) as u64), &mut BitReader::new(bytes));
            let after = look(&replica, &schema).to_vec();
            assert!(result.is_ok() || after == before);
            before = after;
            result
        });
    }
}

#[test]
fn a_snapshot_cannot_repeat_a_record_without_end() {
    // With no kinds and one slot, each set bit after the first four is a despawn.
    let schema = Schema::new(TickRate(60), 1, Vec::new(), InputSchema::default()).unwrap();
    let apply =
        |bytes: &[u8]| Replica::new(&schema, 1).with_deltas().apply(Tick(1), &mut BitReader::new(bytes));
    assert!(apply(&[0xf0, 0]).is_ok());
    let error = apply(&[&[0xf0][..], &[0xff; 1000], &[0]].concat()).unwrap_err();
    assert!(error.to_string().contains("more records than its slots can have"), "{error}");
}

#[test]
fn damaged_client_messages_are_refused_or_whole() {
    let command = Request::Command { epoch: EPOCH, seat: Seat(1), tick: Tick::MAX, json: "{}".into() };
    for message in [
        ClientMessage::Join(Box::new(Join::new("drones", "Ada").in_room("attic"))),
        ClientMessage::Request(7, command),
        ClientMessage::NeedKeyframe { epoch: EPOCH, confirmed: Tick(9), mismatch: Some(vec![1; 20]) },
    ] {
        survives(&encode(&message), |body| {
            pop::<ClientMessage>(body).inspect(|read| assert_eq!(pop(&encode(read)).as_ref(), Ok(read)))
        });
    }
}

#[test]
fn a_damaged_schema_is_refused_or_safe_to_decode_with() {
    let start = ServerMessage::Start(Start {
        rules_version: 1,
        step_interval: 2,
        epoch: EPOCH,
        match_number: 1,
        sync: Some(SyncMode::Snapshots),
        config: "{}".into(),
        schema: schema(),
        send_interval: 2,
        tick: Tick(100),
    });
    let packets = snapshots(&schema(), Tick(100));
    let mut decoded = 0;
    survives(&encode(&start), |body| {
        let ServerMessage::Start(Start { schema, send_interval, .. }) = pop(body)? else { return Ok(()) };
        let mut replica = Replica::new(&schema, send_interval).with_deltas();
        for (bytes, tick) in packets.iter().zip([Tick(100), Tick::MAX]) {
            decoded += usize::from(replica.apply(tick, &mut BitReader::new(bytes)).is_ok());
            look(&replica, &schema);
        }
        for index in 0..3 {
            let input = schema.input();
            input.get(input.set(PackedInput(u64::MAX), index, &f32::INFINITY.into()), index);
        }
        Ok(())
    });
    assert!(decoded > 1000, "only {decoded} snapshots fitted a damaged schema");
}

#[test]
fn trailing_bytes_are_refused() {
    let schema = schema();
    for extra in [0, 1] {
        let longer = |mut bytes: Vec<u8>| {
            bytes.push(extra);
            bytes
        };
        let input = longer(written(|writer| input_packet(50).write(EPOCH, &schema, writer)));
        let frames = longer(written(|writer| span(50).write(Tick(0), &schema, writer)));
        let snapshot = longer(snapshots(&schema, Tick(50))[0].clone());
        for error in [
            read_input(&schema, &input).err(),
            Span::read(Tick(50), &schema, &mut BitReader::new(&frames)).err(),
            Replica::new(&schema, 2).with_deltas().apply(Tick(50), &mut BitReader::new(&snapshot)).err(),
            pop::<ClientMessage>(&longer(encode(&ClientMessage::Request(1, Request::Rematch)))).err(),
        ] {
            assert!(
                error.as_ref().is_some_and(|error| error.to_string().contains("follow the end")),
                "{error:?}"
            );
        }
    }
}

#[test]
fn a_huge_length_is_refused_before_its_bytes_are_awaited() {
    let refusal = |bytes: &[u8]| {
        let mut inbox = Inbox::default();
        inbox.push(bytes);
        inbox.pop::<ServerMessage>(1000).unwrap_err().to_string()
    };
    assert!(refusal(&encode(&1001_u64)).contains("1001 bytes is above the limit of 1000"));
    assert!(refusal(&encode(&u64::MAX)).contains("above the limit"));
    assert!(refusal(&[0xff; 11]).contains("not a valid number"));
    let keyframe = encode(&ServerMessage::Keyframe(Vec::new()))[0];
    assert!(refusal(&framed(&(keyframe, u64::MAX >> 1))).contains("cannot be read"));
}

#[test]
fn a_mistake_in_a_schema_names_the_kind_and_the_field() {
    let number = |name| Field::number(name, 0.0..=10.0, 0.1);
    for (field, complaint) in [
        (Field::number("fuel", 5.0..=1.0, 0.1), "range is empty"),
        (Field::number("fuel", 0.0..=1.0, 0.0), "does not fit"),
        (Field::number("fuel", 0.0..=f32::NAN, 0.1), "does not fit"),
        (Field::angle("fuel", 40), "2 to 24 bits"),
        (number("fuel").rate("burn"), r#"its rate "burn" is not another number"#),
        (number("fuel").rate("fuel"), "is not another number"),
        (number("fuel").tolerance(0.01), "less than half its step"),
        (Field::flag("fuel").rate("x"), "only a number, an angle, a vector or a rotation"),
        (number("x"), "used twice"),
        (number("id"), "reserved"),
    ] {
        let name = format!("{:?}", field.name());
        let kinds = vec![Kind::new("ship").group([number("x"), field])];
        let error = Schema::new(TickRate(60), 2, kinds, InputSchema::default()).unwrap_err().to_string();
        assert!([r#"kind "ship""#, &name, complaint].iter().all(|part| error.contains(part)), "{error}");
    }
}

#[test]
fn an_entity_that_does_not_fit_its_schema_is_named() {
    let schema = schema();
    let error = |spoil: fn(&mut Entities)| {
        let mut truth = Entities::new(&schema);
        Thing { id: 7, kind: "rock", ..Thing::default() }.publish(&mut truth);
        spoil(&mut truth);
        Table::new(&schema).update(Tick(1), &truth, false).unwrap_err().to_string()
    };
    assert_eq!(
        error(|truth| _ = truth[0].set("vx", true)),
        r#"rock 7 has Flag(true), a value of the wrong type, in "vx""#
    );
    assert_eq!(error(|truth| _ = truth.add("ship", EntityId(8))), "ship 8 has 0 values for 14 fields");
    assert_eq!(
        error(|truth| _ = truth[0].owned_by(Seat(9))),
        "rock 7 is owned by seat 9, which does not exist"
    );
    assert_eq!(error(|truth| _ = truth.push(&truth[0].clone())), "rock 7 shares its id with another entity");
}
