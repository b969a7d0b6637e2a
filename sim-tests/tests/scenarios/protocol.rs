//! Peers that differ or misbehave are told why, and harm nobody else.

use serde::{Deserialize, Serialize};
use tickwire_client_core::{Client, Join};
use tickwire_proto::message::ClientMessage;
use tickwire_proto::stream::{encode, framed, greeting};
use tickwire_sim::{Code, Frame, Game, Outcome, Rng, Seed, Setup};
use tickwire_sim_tests::{Network, Scenario};

use crate::probe::{self, Order, Probe, order};
use crate::{ALICE, BOB, millis, refusal, secs};

/// Another build of the probe game, with another schema.
#[derive(Clone, Serialize, Deserialize)]
struct Variant<const VERSION: u32>;

impl<const VERSION: u32> Game for Variant<VERSION> {
    const NAME: &'static str = Probe::NAME;
    const RULES_VERSION: u32 = VERSION;

    type Config = probe::Config;
    type Input = ();
    type Command = ();
    type Event = ();

    fn setup(_: &probe::Config) -> Result<Setup, String> {
        Ok(Setup::real_time(4, []))
    }

    fn new(_: &probe::Config, _: Seed) -> Self {
        Self
    }

    fn step(&mut self, _: &Frame<'_, Self>, _: &mut Outcome<'_, Self>) {}
}

fn ticking_probe() -> Scenario {
    Scenario::new::<Probe>().option("ticking", true)
}

fn assert_still_playing(network: &mut Network, client: usize) {
    let before = network.client(client).stats().updates;
    network.run(secs(1));
    assert!(network.client(client).stats().updates - before >= 29);
}

/// Connects a client that opens its stream with `bytes`, and returns why it was closed.
fn opening_with(network: &mut Network, bytes: &[u8]) -> String {
    let stranger = network.connect(network.scenario().client(9));
    network.run_with(secs(11), |turn| {
        let stream = &mut turn.client.outbox().stream;
        if turn.index == stranger && !stream.is_empty() {
            *stream = bytes.to_vec().into();
        }
    });
    network.client(stranger).closed().unwrap().to_string()
}

#[test]
fn another_protocol_rules_version_or_schema_is_refused_with_both_versions() {
    let mut network = ticking_probe().start();
    let join = network.scenario().join("stranger");
    assert_eq!(
        opening_with(&mut network, &framed(&3_u32)),
        "version_mismatch: the client speaks protocol version 3 and the server version 2; update the server"
    );
    assert_eq!(
        refusal(&mut network, Client::new(join.clone()).with_game::<Variant<7>>()),
        "version_mismatch: the client has version 7 of the rules of probe and the server version 1"
    );
    let schema = refusal(&mut network, Client::new(join).with_game::<Variant<1>>());
    assert!(
        schema.starts_with("version_mismatch")
            && schema
                .contains(&format!("the server's {:016x}", network.world().rules().schema().fingerprint())),
        "{schema}"
    );
    assert_still_playing(&mut network, ALICE);
}

#[test]
fn trailing_bytes_a_huge_length_and_silence_end_the_connection() {
    let mut network = ticking_probe()
        .server(|config| config.limits.join_seconds = tickwire_server::Seconds(secs(1)))
        .start();
    let mut join = encode(&ClientMessage::Join(Box::new(network.scenario().join("stranger"))));
    join.extend([1, 2]);
    assert_eq!(
        opening_with(&mut network, &[greeting(), encode(&join)].concat()),
        "protocol_error: 2 bytes follow the end of a message"
    );
    assert_eq!(
        opening_with(&mut network, &[greeting(), encode(&(1_u64 << 40))].concat()),
        "protocol_error: a message of 1099511627776 bytes is above the limit of 16384"
    );
    assert_eq!(opening_with(&mut network, &greeting()), "timeout: the client did not enter a room within 1s");
    assert_eq!(network.host().connections(), 1);
}

#[test]
fn random_bytes_end_at_most_their_own_connection_and_with_a_reason() {
    let mut network = ticking_probe().option("seats", 64).start();
    let (mut rng, mut ended) = (Rng::new(1.into()), 0);
    for round in 1..=40 {
        let vandal = network.connect(network.scenario().client(round));
        network.run_until_playing(vandal).unwrap();
        for _ in 0..20 {
            let bytes: Vec<u8> = (0..=rng.below(40)).map(|_| rng.below(256) as u8).collect();
            network.act(vandal, |client, _| {
                if round % 2 == 0 {
                    client.outbox().send_datagram(bytes)
                } else {
                    client.outbox().stream.extend(bytes)
                }
            });
        }
        network.run(millis(100));
        if let Some(reason) = network.client(vandal).closed() {
            assert_eq!(reason.code, Code::PROTOCOL_ERROR, "{reason}");
            ended += 1;
        }
    }
    assert!(ended > 30, "{ended}");
    assert_still_playing(&mut network, ALICE);
}

#[test]
fn bad_joins_are_refused_with_their_cause() {
    let mut network = ticking_probe().option("seats", 2).clients(2).start();
    let in_room = |code: &str, options: &str| {
        let mut join = Join::new("probe", "carol").in_room(code);
        join.options = options.to_owned();
        join
    };
    for (join, expected) in [
        (Join::new("chess", "carol"), r#"unknown_game: there is no game "chess"; the games are probe"#),
        (
            in_room(" TEST ", ""),
            r#"room_full: room "test" is full (2 of 2 seats); join as a spectator or pick another room"#,
        ),
        (
            network.scenario().join("PLAYER0"),
            r#"name_taken: room "test" already has a player named "PLAYER0"; pick another name"#,
        ),
        (
            in_room("new", r#"{"seat": 3}"#),
            r#"bad_request: probe: there is no option "seat"; the nearest is "seats""#,
        ),
        (
            in_room("new", r#"{"seats": "many"}"#),
            r#"bad_request: probe: option "seats": invalid type: string "many", expected u16"#,
        ),
        (in_room("new", r#"{"seats": 0}"#), "bad_request: probe: a room has 1 to 4096 seats, not 0"),
        (in_room("", ""), "bad_request: the room code is empty"),
    ] {
        assert_eq!(refusal(&mut network, Client::new(join)), expected);
    }
    assert_eq!(network.host().rooms().count(), 1);
}

#[test]
fn a_game_that_fails_ends_its_own_room_alone() {
    for fault in [Order::Panic, Order::BreakSchema] {
        let mut network = ticking_probe().clients(2).start();
        let mut carol = Join::new("probe", "carol").in_room("other");
        carol.options = r#"{"ticking": true}"#.to_owned();
        let elsewhere = network.connect(Client::new(carol));
        network.run_until_playing(elsewhere).unwrap();
        order(&mut network, ALICE, fault);
        assert_still_playing(&mut network, elsewhere);
        assert_eq!(
            [ALICE, BOB].map(|client| network.client(client).closed().unwrap().code.clone()),
            [Code::GAME_FAULT; 2]
        );
        assert_eq!(network.host().rooms().map(|room| room.room).collect::<Vec<_>>(), ["other"]);
    }
}

#[test]
fn a_client_that_floods_is_ended_and_the_others_play_on() {
    // Well formed, so that only the rate is wrong.
    const OTHER_EPOCH: [u8; 1] = [1];
    let mut network = ticking_probe().clients(2).start();
    for _ in 0..1000 {
        network
            .act(BOB, |client, _| (0..10).for_each(|_| client.outbox().send_datagram(OTHER_EPOCH.to_vec())));
        network.run(millis(1));
    }
    assert_still_playing(&mut network, ALICE);
    assert_eq!(network.client(BOB).closed().unwrap().code, Code::RATE_LIMITED);
}

#[test]
fn a_stopping_server_tells_every_client_why() {
    let mut network = ticking_probe().clients(3).link(tickwire_sim_tests::Link::rtt_ms(50).loss(0.1)).start();
    network.operate(|server, now| server.shut_down(now));
    network.run(millis(500));
    for client in 0..3 {
        let told =
            tickwire_client_core::Event::Reconnecting(Code::SHUTDOWN.because("the server is stopping"));
        assert!(network.events(client).contains(&told));
    }
}
