//! The wire format against recorded bytes, in both directions. A failure here breaks every client.

use std::collections::BTreeMap;
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};
use std::fmt::Debug;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tickwire_proto::datagram::{Ack, Echo, Header, InputChange, InputPacket, Stamp, read_epoch};
use tickwire_proto::frame::{Command, Entry, Frame, Identity, Span};
use tickwire_proto::input::{Held, InputSchema};
use tickwire_proto::message::{
    ClientMessage, Contact, Join, Joined, LevelInfo, Listing, MatchResult, Notice, Player, Request, Resume,
    ServerMessage, Start, SyncMode,
};
use tickwire_proto::snapshot::{PacketOptions, Replica, Sender, Table, Viewer};
use tickwire_proto::stream::{Inbox, PROTOCOL_VERSION, framed, greeting};
use tickwire_proto::{
    BitReader, BitWriter, Code, Entities, EntityId, Epoch, Field, Kind, Reason, Schema, Seat, Team, Tick,
    TickRate, Timestamp, Visibility,
};

const EPOCH: Epoch = Epoch(2);
const SHIP: EntityId = EntityId(7);
const MARK: EntityId = EntityId(300);

/// Checks a named value of each variant. The patterns must be exhaustive, so a new variant needs a case.
macro_rules! each_variant {
    ($check:expr; $($pattern:pat => $name:literal, $value:expr;)*) => {
        for (name, value) in [$(($name, $value)),*] {
            let variant = match &value { $($pattern => $name),* };
            assert_eq!(variant, name, "the case is of another variant");
            $check(name, value);
        }
    };
}

/// Named bytes. Each is taken once.
struct Golden(BTreeMap<&'static str, Vec<u8>>);

impl Golden {
    fn parse(text: &'static str) -> Self {
        let mut cases = BTreeMap::<_, Vec<u8>>::new();
        let mut name = "";
        for line in text.lines().map(|line| line.split('#').next().unwrap().trim_end()) {
            if line.starts_with(' ') {
                let bytes = line.split_whitespace().map(|byte| u8::from_str_radix(byte, 16).unwrap());
                cases.get_mut(name).unwrap().extend(bytes);
            } else if !line.is_empty() {
                name = line;
                assert!(cases.insert(name, Vec::new()).is_none(), "{name} is there twice");
            }
        }
        Self(cases)
    }

    /// Returns the recorded bytes, which `written` must equal.
    fn take(&mut self, name: &str, written: &[u8]) -> Vec<u8> {
        let recorded = self.0.remove(name).unwrap_or_else(|| panic!("{name} has no bytes: {written:02x?}"));
        assert_eq!(format!("{written:02x?}"), format!("{recorded:02x?}"), "{name} is written differently");
        recorded
    }

    fn finish(self) {
        assert!(self.0.is_empty(), "nothing checks {:?}", self.0.keys());
    }

    fn message<T: Serialize + DeserializeOwned + PartialEq + Debug>(&mut self, name: &str, message: T) {
        let mut inbox = Inbox::default();
        inbox.push(&self.take(name, &framed(&message)));
        assert_eq!(inbox.pop(usize::MAX), Ok(Some(message)), "{name}");
    }

    fn input(&mut self, name: &str, epoch: Epoch, schema: &Schema, packet: InputPacket) {
        let mut writer = BitWriter::default();
        let mut read = InputPacket::default();
        packet.write(epoch, schema, &mut writer);
        let bytes = self.take(name, &writer.to_bytes());
        let mut reader = BitReader::new(&bytes);
        assert_eq!(read_epoch(&mut reader), Ok(epoch), "{name}");
        assert_eq!(read.read(schema, &mut reader).map(|()| read), Ok(packet), "{name}");
    }

    /// Checks a server's datagram as far as its header, and leaves the rest to `read_body`.
    fn datagram<T>(
        &mut self,
        name: &str,
        (epoch, header): (Epoch, Header),
        write_body: impl FnOnce(&mut BitWriter),
        read_body: impl FnOnce(&mut BitReader<'_>) -> T,
    ) -> T {
        let mut writer = BitWriter::default();
        header.write(epoch, &mut writer);
        write_body(&mut writer);
        let bytes = self.take(name, &writer.to_bytes());
        let mut reader = BitReader::new(&bytes);
        assert_eq!((read_epoch(&mut reader), Header::read(&mut reader)), (Ok(epoch), Ok(header)), "{name}");
        read_body(&mut reader)
    }

    fn span(&mut self, name: &str, span: Span) {
        let mut writer = BitWriter::default();
        span.write(span.after, &schema(), &mut writer);
        let bytes = self.take(name, &writer.to_bytes());
        assert_eq!(Span::read(span.through, &schema(), &mut BitReader::new(&bytes)), Ok(span), "{name}");
    }
}

/// One client's snapshots, from the room's table to its replica.
struct Feed {
    epoch: Epoch,
    table: Table,
    viewer: Viewer,
    sender: Sender,
    replica: Replica,
    header: Header,
}

impl Feed {
    fn new(schema: &Schema, seats: &[Seat], teams: &[Team]) -> Self {
        Self {
            epoch: EPOCH,
            table: Table::new(schema),
            viewer: Viewer { seats: seats.to_vec(), teams: teams.to_vec(), foci: Vec::new() },
            sender: Sender::default(),
            replica: Replica::new(schema, 2),
            header: Header {
                seq: 0,
                tick: Tick(0),
                inputs_through: Tick(0),
                input_was_late: false,
                echo: None,
            },
        }
    }

    fn publish(&mut self, tick: u64, truth: &Entities) {
        self.table.update(Tick(tick), truth, false).unwrap();
        self.sender.observe(&self.table, &self.viewer);
        self.header.tick = Tick(tick);
        self.header.inputs_through = Tick(tick + 3);
    }

    /// Delivers and acknowledges one datagram. Returns its flags: predicted exact, and complete.
    fn send(&mut self, golden: &mut Golden, name: &str, max_bits: usize) -> (bool, bool) {
        let Header { seq, tick, .. } = self.header;
        let options = PacketOptions { seq, max_bits, repeat: false };
        let applied = golden.datagram(
            name,
            (self.epoch, self.header),
            |writer| _ = self.sender.write(&self.table, &self.viewer, options, writer),
            |reader| self.replica.apply(tick, reader).unwrap(),
        );
        self.sender.handle_ack(&self.table, Ack { latest: seq, earlier: u32::MAX });
        self.header.seq += 1;
        (applied.predicted_exact, applied.complete)
    }

    /// Sends `truth` in one datagram, and expects the client to have all of it that it may see.
    fn show(&mut self, golden: &mut Golden, name: &str, tick: u64, truth: &Entities) {
        self.publish(tick, truth);
        assert_eq!(self.send(golden, name, usize::MAX), (true, true), "{name}");
        let mut visible = truth.clone();
        let mut read = Entities::new(&schema());
        visible.retain(|entity| entity.hide_from(&self.viewer));
        self.replica.newest(&mut read);
        assert_eq!(json!(read), json!(visible), "{name}");
    }
}

/// Every type of field and every visibility, with bounds that round and fields of 0 and 64 bits.
fn schema() -> Schema {
    let ship = Kind::new("ship")
        .group([
            Field::number("x", -100.0..=100.0, 0.125).rate("vx").tolerance(0.25),
            Field::number("vx", -16.0..=16.0, 0.5).rate("ax"),
            Field::number("ax", -8.0..=8.0, 0.25),
            Field::angle("heading", 8).rate("spin"),
            Field::number("spin", -4.0..=4.0, 0.25),
        ])
        .group([
            Field::text("name", 8),
            Field::flag("lit"),
            Field::entity("target"),
            Field::list("cargo", 3, -2..=5),
        ])
        .group_for(Visibility::Team, [Field::integer("orders", -3..=300)])
        .group_for(Visibility::Owner, [Field::integer("secret", i64::MIN..=i64::MAX)]);
    let mark = Kind::new("mark").group([
        Field::number("size", -0.25..=0.75, 0.5),
        Field::integer("seven", 7..=7),
        Field::list("zeros", 2, 0..=0),
    ]);
    let kinds =
        vec![ship.predicted().with_neighbours(12.0).priority(3).snap_beyond(8.0), mark.always_of_interest()];
    let input = InputSchema::new(vec![
        (Field::number("turn", -1.0..=1.0, 0.01), 0.0.into()),
        (Field::angle("aim", 6), 0.0.into()),
        (Field::integer("gear", -1..=4), 0.into()),
        (Field::flag("fire"), false.into()),
    ]);
    Schema::new(TickRate(60), 5, kinds, input.unwrap()).unwrap()
}

fn world() -> Entities {
    let mut world = Entities::new(&schema());
    let ship = world.add("ship", SHIP).owned_by(Seat(1)).in_team(Team(0));
    ship.with(1.5).with(3.0).with(-2.0).with(-FRAC_PI_2).with(1.0);
    ship.with("Zoë").with(true).with(MARK).with(&[-2, 5][..]).with(257).with(-5);
    world.add("mark", MARK).with(-0.5).with(7).with(&[0, 0][..]);
    world
}

fn steering() -> Held {
    let input = json!({"turn": -0.25, "aim": 3.0 * FRAC_PI_2, "gear": 4, "fire": true});
    Held { input: schema().input().pack_json(&input).unwrap(), view_delay: 200 }
}

fn stamp(millis: u64) -> Stamp {
    Stamp::of(Timestamp::from_micros(millis * 1000))
}

fn some(text: &str) -> Option<String> {
    Some(text.to_owned())
}

fn client_messages(golden: &mut Golden) {
    assert_eq!(greeting(), framed(&PROTOCOL_VERSION));
    golden.message("greeting", 1u32);
    golden.message("greeting_2", PROTOCOL_VERSION);
    let mut join = Join::new("drones", "Zoë").in_room("den");
    join.spectate = true;
    join.sync = Some(SyncMode::Inputs);
    join.options = r#"{"seats":2}"#.into();
    join.computer = some("hard");
    join.token = some("jwt");
    join.resume = Some(Resume { token: "key".into(), seen: Some(300) });
    join.rules_version = Some(70_000);
    join.attempt = Some(1 << 127 | 5);
    join.redirects = 200;
    golden.message("join_least", ClientMessage::Join(Join::new("drones", "ada").into()));
    each_variant! { |name, message| golden.message(name, message);
        ClientMessage::Join(_) => "join_most", ClientMessage::Join(join.into());
        ClientMessage::Request(..) => "request",
            ClientMessage::Request(1, Request::Chat { seat: None, text: "hi".into() });
        ClientMessage::NeedKeyframe { .. } => "need_keyframe",
            ClientMessage::NeedKeyframe { epoch: EPOCH, confirmed: Tick(900), mismatch: Some(vec![0, 255]) };
        ClientMessage::ListRooms { .. } => "list_rooms",
            ClientMessage::ListRooms { game: "go".into(), token: some("jwt") };
        ClientMessage::Ping => "ping", ClientMessage::Ping;
        ClientMessage::Physics(_) => "physics", ClientMessage::Physics(300);
        ClientMessage::Present(_) => "present", ClientMessage::Present(3);
        ClientMessage::Predicts => "predicts", ClientMessage::Predicts;
    }
    each_variant! { |name, request| golden.message(name, ClientMessage::Request(300, request));
        Request::Command { .. } => "request_command",
            Request::Command { epoch: EPOCH, seat: Seat(4), tick: Tick::MAX, json: r#""e4""#.into() };
        Request::Chat { .. } => "request_chat", Request::Chat { seat: Some(Seat(4)), text: "hi".into() };
        Request::Rematch => "request_rematch", Request::Rematch;
        Request::AddSeat { .. } => "request_add_seat",
            Request::AddSeat { name: "bob".into(), token: some("jwt") };
        Request::AddComputers(_) => "request_add_computers", Request::AddComputers("easy".into());
    }
    each_variant! { |name, sync| golden.message(name, sync);
        SyncMode::Snapshots => "sync_snapshots", SyncMode::Snapshots;
        SyncMode::Inputs => "sync_inputs", SyncMode::Inputs;
    }
}

fn contact() -> Contact {
    Contact {
        host: some("b.example"),
        port: 4433,
        pin: some("0f"),
        url: some("https://b.example/"),
        shard: 2,
    }
}

fn server_messages(golden: &mut Golden) {
    let seats = vec![Seat(4), Seat(1)];
    let joined = Joined { room: "den".into(), seats, resume: "key".into(), requests: 5, notices: 300 };
    let start = Start {
        epoch: EPOCH,
        match_number: 3,
        rules_version: 4,
        sync: Some(SyncMode::Inputs),
        config: "{}".into(),
        schema: schema(),
        send_interval: 6,
        step_interval: 5,
        tick: Tick(900),
    };
    let player = |seat, name: &str, computer: bool, wins| {
        let mut player = Player::new(seat, name.into());
        player.connected = !computer;
        player.computer = computer;
        player.wins = wins;
        (seat, Some(player))
    };
    let roster = vec![player(Seat(1), "ada", false, 3), player(Seat(2), "bot", true, 0), (Seat(4), None)];
    let mut contestant = tickwire_proto::message::Contestant::new(Seat(4), "ada".into());
    contestant.you = true;
    let mut listing = Listing::new("den".into(), 5, "{}".into());
    listing.players = 3;
    listing.spectators = 300;
    each_variant! { |name, message| golden.message(name, message);
        ServerMessage::Joined(_) => "joined", ServerMessage::Joined(joined);
        ServerMessage::Start(_) => "start", ServerMessage::Start(start);
        ServerMessage::Roster(_) => "roster", ServerMessage::Roster(roster);
        ServerMessage::Notice(..) => "notice", ServerMessage::Notice(1, Notice::Answer(5, None));
        ServerMessage::ClockMoved => "clock_moved", ServerMessage::ClockMoved;
        ServerMessage::Keyframe(_) => "keyframe", ServerMessage::Keyframe(vec![0, 255]);
        ServerMessage::Frames(..) => "frames", ServerMessage::Frames(Tick(900), vec![1]);
        ServerMessage::View(..) => "view", ServerMessage::View(Some(Seat(4)), "{}".into());
        ServerMessage::NoticesMissed => "notices_missed", ServerMessage::NoticesMissed;
        ServerMessage::Wait => "wait", ServerMessage::Wait;
        ServerMessage::Rooms(_) => "rooms", ServerMessage::Rooms([listing].into());
        ServerMessage::Pong => "pong", ServerMessage::Pong;
        ServerMessage::Fallbacks(_) => "fallbacks",
            ServerMessage::Fallbacks(vec![contact(), Contact::default()]);
        ServerMessage::Lineup(_) => "lineup", ServerMessage::Lineup(vec![contestant]);
        ServerMessage::RollCall(_) => "roll_call", ServerMessage::RollCall(3);
        ServerMessage::Level(_) => "level", ServerMessage::Level(LevelInfo { seed: 300, hash: 5 });
    }
    each_variant! { |name, notice| golden.message(name, ServerMessage::Notice(300, notice));
        Notice::Event(..) => "notice_event", Notice::Event(Tick(900), r#""goal""#.into());
        Notice::Chat { .. } => "notice_chat",
            Notice::Chat { seat: Some(Seat(4)), name: "ada".into(), text: "hi".into() };
        Notice::Answer(..) => "notice_answer", Notice::Answer(5, Some(Code::BAD_COMMAND.because("no")));
        Notice::Ended(_) => "notice_ended",
            Notice::Ended(MatchResult { winners: vec![Seat(1), Seat(4)], reason: "mate".into() });
    }
}

fn input_packets(golden: &mut Golden) {
    let schema = schema();
    let steering = steering();
    let neutral = Held { input: schema.input().neutral(), view_delay: 0 };
    let changes =
        [(9, 1, steering), (9, 4, steering), (2, 1, Held { view_delay: 200, ..neutral }), (0, 1, neutral)];
    let through = Tick(100_000);
    let packet = InputPacket {
        stamp: stamp(70_000),
        ack: Some((Ack { latest: 20_000, earlier: 0xffff_0ff5 }, Duration::from_millis(40))),
        confirmed: Some(Tick(99_990)),
        through,
        changes: changes
            .map(|(age, seat, held)| InputChange { tick: through.back(age), seat: Seat(seat), held })
            .into(),
        link_is_clean: false,
    };
    golden.input("input_least", EPOCH, &schema, InputPacket::default());
    golden.input("input_most", EPOCH, &schema, packet);
    golden.input(
        "input_clean",
        EPOCH,
        &schema,
        InputPacket { link_is_clean: true, ..InputPacket::default() },
    );
    let values = [0, 1, 2, 3].map(|field| schema.input().get(steering.input, field));
    assert_eq!(values, [(-0.25).into(), (-FRAC_PI_2).into(), 4.into(), true.into()]);
}

fn headers(golden: &mut Golden) {
    let first =
        Header { seq: 0, tick: Tick(900), inputs_through: Tick(0), input_was_late: false, echo: None };
    let echoing = Header {
        seq: 20_000,
        tick: Tick::MAX,
        inputs_through: Tick::MAX.back(2),
        input_was_late: true,
        echo: Some(Echo { stamp: stamp(70_000), slack_ms: -70 }),
    };
    for (name, header) in [("header_first", first), ("header_echo", echoing)] {
        golden.datagram(name, (EPOCH, header), |_| {}, |reader| reader.finish().unwrap());
    }
}

fn snapshots(golden: &mut Golden) {
    let mut changed = world();
    changed[0].set("x", -100.0).set("vx", 0.0).set("ax", 0.0).set("heading", FRAC_PI_4).set("spin", 0.0);
    changed[0].set("orders", -3).set("secret", i64::MAX);
    let mut feeds = [
        ("owner", Feed::new(&schema(), &[Seat(1)], &[])),
        ("teammate", Feed::new(&schema(), &[Seat(2)], &[Team(0)])),
        ("spectator", Feed::new(&schema(), &[], &[])),
    ];
    for (who, feed) in &mut feeds {
        feed.show(golden, &format!("spawn_{who}"), 100, &world());
        feed.show(golden, &format!("update_{who}"), 102, &changed);
    }
    let [(_, owner), ..] = &mut feeds;
    changed.retain(|entity| entity.id() != MARK);
    owner.show(golden, "despawn", 104, &changed);
    owner.show(golden, "unchanged", 106, &changed);

    let mut starved = Feed::new(&schema(), &[Seat(1)], &[]);
    starved.publish(100, &world());
    assert_eq!(starved.send(golden, "split_first", 0), (true, false));
    assert_eq!(starved.send(golden, "split_second", 0), (false, true));
}

/// The ship is a little beyond where it is expected, and has turned back past −π.
fn deltas(golden: &mut Golden) {
    let plain = Feed::new(&schema(), &[], &[]);
    let mut feed = Feed { sender: plain.sender.with_deltas(), replica: plain.replica.with_deltas(), ..plain };
    let mut truth = world();
    truth[0].set("heading", -PI);
    feed.show(golden, "delta_spawn", 100, &truth);
    truth[0].set("x", 1.75).set("vx", 3.5).set("heading", PI * 127.0 / 128.0);
    feed.show(golden, "delta_update", 102, &truth);
    truth[0].set("x", -100.0).set("vx", -16.0).set("lit", false);
    feed.show(golden, "delta_too_long", 104, &truth);
}

fn trajectories(golden: &mut Golden) {
    let mut feed = Feed::new(&schema(), &[], &[]);
    let mut truth = world();
    feed.publish(100, &truth);
    truth[0].set("x", 2.75).set("vx", 2.0).set("heading", 0.5 - FRAC_PI_2);
    feed.publish(130, &truth);
    feed.send(golden, "aged", usize::MAX);
    // A whole tick, a fraction of one, an angle that has wrapped, and numbers at their bounds.
    for (time, expected) in [
        (130.0, [2.7500181, 2.000001, -1.0707963]),
        (130.75, [2.7748628, 1.975001, -1.0582963]),
        (500.0, [-22.941225, -10.333321, -1.1873142]),
        (6100.0, [-100.0, -16.0, -2.101749]),
    ] {
        let mut drawn = Entities::new(&schema());
        feed.replica.sample(time, &[], &mut drawn);
        assert_eq!(["x", "vx", "heading"].map(|field| drawn[0].number(field)), expected, "at {time}");
    }
}

fn spans(golden: &mut Golden) {
    let span = |frames, checksums| Span { after: Tick(900), through: Tick(910), frames, checksums };
    let frame = |tick, entries| Frame { tick: Tick(tick), entries };
    let command = |seat| Entry::Command(Command { seat, seq: 300, json: r#""e4""#.into() });
    each_variant! { |name, entry| golden.span(name, span(vec![frame(903, vec![entry])], Vec::new()));
        Entry::Input(..) => "entry_input", Entry::Input(Seat(4), steering());
        Entry::Command(Command { seat: Some(_), .. }) => "entry_command", command(Some(Seat(4)));
        Entry::Command(Command { seat: None, .. }) => "entry_backend_command", command(None);
        Entry::Join(..) => "entry_join",
            Entry::Join(Seat(4), Identity { name: "Zoë".into(), data: "null".into(), member: 70 });
        Entry::Leave(_) => "entry_leave", Entry::Leave(Seat(4));
        Entry::Connected(_, false) => "entry_disconnected", Entry::Connected(Seat(4), false);
        Entry::Connected(_, true) => "entry_connected", Entry::Connected(Seat(4), true);
    }
    golden.span("span_empty", Span::after(Tick(900)));
    let frames = vec![frame(901, vec![Entry::Leave(Seat(1)), Entry::Leave(Seat(4))]), frame(910, Vec::new())];
    golden.span("span_checked", span(frames, vec![(Tick(905), 0x0123_4567_89ab_cdef), (Tick(910), 1)]));
}

#[test]
fn everything_on_the_wire_has_its_recorded_bytes() {
    let mut golden = Golden::parse(include_str!("golden.txt"));
    for check in
        [client_messages, server_messages, input_packets, headers, snapshots, deltas, trajectories, spans]
    {
        check(&mut golden);
    }
    golden.finish();
}

/// No `match` out here can be exhaustive over these two enums, so the next variant's number is tried.
#[test]
fn the_recorded_schema_has_every_field_type_and_visibility() {
    let is_field_type =
        |number| postcard::take_from_bytes::<Field>(&[&[0, number], &[0; 62][..]].concat()).is_ok();
    let is_visibility = |number| postcard::take_from_bytes::<Visibility>(&[number, 0, 0, 0]).is_ok();
    assert_eq!([8, 9].map(is_field_type), [true, false]);
    assert_eq!([2, 3].map(is_visibility), [true, false]);
}

/// The bits are worked out from `docs/datagrams.md`, in the order sent.
#[test]
fn a_rotation_and_its_optional_spin_have_their_documented_bits() {
    let fields = [Field::rotation("r", 4).rate("w"), Field::vector("w", 1.0, 1.0)];
    let kind = Kind::new("top").group(fields).in_3d().with_optional_rates();
    let described = [
        &b"\x03top\x02\x01r\x08\x04\x00\x01\x01w\x01w\x07"[..],
        &1.0_f64.to_le_bytes(),
        &1.0_f64.to_le_bytes(),
        b"\x00\x00\x01\x00\x00\x02\x06\x00\x00\x00\x00\x00\x01\x00\x00\xa0\x40",
    ];
    assert_eq!(postcard::to_stdvec(&kind).unwrap(), described.concat());

    let schema = Schema::new(TickRate(60), 1, vec![kind], InputSchema::default()).unwrap();
    for (spin, rates) in [([0.0; 3], ["0", ""]), ([1.0, 0.0, -1.0], ["1", "1 01 10 00"])] {
        let mut entities = Entities::new(&schema);
        entities.add("top", EntityId(0)).with([0.6, 0.0, -0.8, 0.0]).with(spin);
        let mut table = Table::new(&schema);
        table.update(Tick(1), &entities, false).unwrap();
        let mut sender = Sender::default();
        sender.observe(&table, &Viewer::default());
        let mut writer = BitWriter::default();
        sender.write(
            &table,
            &Viewer::default(),
            PacketOptions { seq: 0, max_bits: 999, repeat: false },
            &mut writer,
        );

        // No slot bits, spawn, id 0, no owner, age 0. Then z is left out, and negating gives x = −6 steps of 7.
        let [has_rates, spin] = rates;
        let expected =
            format!("0000 01 100000000 0 1 {has_rates} 01 1000 1110 1110 {spin} 00 1 1").replace(' ', "");
        let bytes = writer.to_bytes();
        let bit = |index: usize| char::from(b'0' + (bytes[index / 8] >> (index % 8) & 1));
        assert_eq!((0..writer.bit_len()).map(bit).collect::<String>(), expected);
    }
}

#[test]
fn a_redirect_has_its_recorded_text() {
    let text = r#"moved: {"host":"b.example","port":4433,"pin":"0f","url":"https://b.example/","shard":2}"#;
    assert_eq!(contact().to_reason().to_string(), text);
    assert_eq!(Contact::from_reason(&Reason::parse(text)), Some(contact()));
    let later = Reason::parse(r#"moved: {"host":null,"region":"eu"}"#);
    assert_eq!(Contact::from_reason(&later), Some(Contact::default()));
}

#[test]
fn the_example_in_the_docs_is_true() {
    let (_, example) = include_str!("../../docs/datagrams.md").split_once("## Example").unwrap();
    let mut golden = Golden::parse(example.split("```").nth(1).unwrap().trim_start_matches("text"));
    let ball = Kind::new("ball")
        .group([Field::number("x", -100.0..=100.0, 0.125).rate("vx"), Field::number("vx", -16.0..=16.0, 0.5)])
        .group_for(Visibility::Owner, [Field::integer("ammo", 0..=7)]);
    let input =
        vec![(Field::number("turn", -1.0..=1.0, 0.5), 0.0.into()), (Field::flag("fire"), false.into())];
    let schema = Schema::new(TickRate(60), 4, vec![ball], InputSchema::new(input).unwrap()).unwrap();
    let epoch = Epoch(1);
    let seat = Seat(1);

    golden.take("example_greeting", &greeting());
    golden.message("example_join", ClientMessage::Join(Join::new("demo", "ada").into()));
    let start = Start {
        epoch,
        match_number: 1,
        rules_version: 1,
        sync: Some(SyncMode::Snapshots),
        config: "{}".into(),
        schema: schema.clone(),
        send_interval: 2,
        step_interval: 2,
        tick: Tick(98),
    };
    golden.message("example_start", ServerMessage::Start(start));

    // Two balls that are gone before the client looks leave the third in slot 2.
    let mut feed = Feed { epoch, ..Feed::new(&schema, &[seat], &[]) };
    let mut truth = Entities::new(&schema);
    for id in 5..=7 {
        truth.add("ball", EntityId(id)).owned_by(seat).with(1.5).with(3.0).with(5);
    }
    feed.table.update(Tick(97), &truth, false).unwrap();
    truth.retain(|ball| ball.id() == EntityId(7));
    truth[0].set("x", 1.65);
    feed.publish(100, &truth);
    feed.header.inputs_through = Tick(0);
    assert_eq!(feed.send(&mut golden, "example_snapshot", usize::MAX), (true, true));
    let mut read = Entities::new(&schema);
    feed.replica.newest(&mut read);
    assert_eq!(read[..], truth[..]);

    let input = schema.input().pack_json(&json!({"turn": 1, "fire": true})).unwrap();
    let packet = InputPacket {
        stamp: stamp(5000),
        ack: Some((Ack::noting(None, 0), Duration::from_millis(4))),
        confirmed: None,
        through: Tick(106),
        changes: vec![InputChange { tick: Tick(105), seat, held: Held { input, view_delay: 0 } }],
        link_is_clean: false,
    };
    golden.input("example_input", epoch, &schema, packet);
    golden.finish();
}
