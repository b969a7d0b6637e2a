//! Peers of another version, and malformed messages, are told what is wrong.

use tickwire_proto::message::ClientMessage;
use tickwire_proto::stream::{PROTOCOL_VERSION, encode, framed, greeting};
use tickwire_sim::{Game, GameType};

use crate::games::{Parrot, games, join, player};
use crate::harness::Harness;
use crate::stranger::Stranger;

/// Connects a client that opens its stream with `bytes`, and returns why it was closed.
fn opening_with(harness: &mut Harness, bytes: &[u8]) -> String {
    let mut stranger = Stranger::connect(&harness.server);
    stranger.write(bytes);
    harness.until("the stranger is closed", |_| stranger.closed().is_some());
    stranger.closed().unwrap().to_string()
}

fn fingerprint<G: Game>() -> u64 {
    GameType::of::<G>().configure(Default::default()).unwrap().schema().fingerprint()
}

#[test]
fn another_protocol_rules_version_or_schema_is_refused_with_both_versions() {
    let mut harness = Harness::start(games(), |_| {});
    let alice = harness.enter(player("alice", "den").with_game::<Parrot>());
    let newer = PROTOCOL_VERSION + 1;
    assert_eq!(
        opening_with(&mut harness, &framed(&newer)),
        format!(
            "version_mismatch: the client speaks protocol version {newer} and the server version \
             {PROTOCOL_VERSION}; update the server"
        )
    );
    assert_eq!(
        harness.refusal(player("bob", "den").with_game::<Parrot<7>>()),
        "version_mismatch: the client has version 7 of the rules of parrot and the server version 1"
    );
    let schema = harness.refusal(player("bob", "den").with_game::<Parrot<1, 3>>());
    let (theirs, ours) = (fingerprint::<Parrot<1, 3>>(), fingerprint::<Parrot>());
    let both = format!("the client's schema is {theirs:016x} and the server's {ours:016x}");
    assert!(schema.starts_with("version_mismatch") && schema.contains(&both), "{schema}");
    harness.await_census(1, 1);
    harness.await_updates(alice, 10);
}

#[test]
fn trailing_bytes_and_a_huge_length_end_only_their_own_connection() {
    let mut harness = Harness::start(games(), |_| {});
    let alice = harness.enter(player("alice", "den"));
    let padded = [encode(&ClientMessage::Join(Box::new(join("bob", "hall")))), vec![1, 2]].concat();
    assert_eq!(
        opening_with(&mut harness, &[greeting(), encode(&padded)].concat()),
        "protocol_error: 2 bytes follow the end of a message"
    );
    assert_eq!(
        opening_with(&mut harness, &[greeting(), encode(&(1_u64 << 40))].concat()),
        "protocol_error: a message of 1099511627776 bytes is above the limit of 16384"
    );
    harness.await_census(1, 1);
    harness.await_updates(alice, 10);
}
