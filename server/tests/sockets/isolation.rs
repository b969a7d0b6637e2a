//! A game that fails or a client that misbehaves is ended with a reason, and the others play on.

use tickwire_sim::Code;

use crate::games::{Order, games, heard, join, player};
use crate::harness::Harness;
use crate::stranger::Stranger;

fn assert_undisturbed(harness: &mut Harness, client: usize) {
    harness.await_updates(client, 10);
    assert_eq!(harness.client(client).stats().reconnects, 0);
}

#[test]
fn a_game_that_panics_ends_its_own_room_alone() {
    let mut harness = Harness::start(games(), |_| {});
    let [alice, bob, elsewhere] = [("alice", "den"), ("bob", "den"), ("carol", "hall")]
        .map(|(name, room)| harness.enter(player(name, room)));
    harness.command(alice, &Order::Panic);
    assert_eq!([alice, bob].map(|client| harness.await_close(client).code), [Code::GAME_FAULT; 2]);
    assert_undisturbed(&mut harness, elsewhere);
    harness.await_census(1, 1);
    assert_eq!(harness.metric("tickwire_game_faults_total"), 1.0);
    harness.enter(player("alice", "den"));
}

#[test]
fn a_client_that_never_reads_is_ended_as_too_slow_and_its_neighbour_misses_nothing() {
    const SHOUT: usize = 8 << 10;
    let mut harness =
        Harness::start(games(), |config| config.limits.queued_bytes = 65_536.try_into().unwrap());
    let alice = harness.enter(player("alice", "den"));
    let mut deaf = Stranger::connect(&harness.server);
    deaf.join(join("deaf", "den"));
    harness.until("both are seated", |harness| deaf.closed().is_none() && harness.roster(alice).len() == 2);
    // Each shout waits for the last, so that only a client that does not read can fall behind.
    let mut shouts = 0;
    harness.until("the deaf client is ended", |harness| {
        if heard(harness, alice).len() == shouts {
            harness.command(alice, &Order::Shout(SHOUT));
            shouts += 1;
        }
        deaf.closed().is_some()
    });
    assert_eq!(
        deaf.closed().unwrap().to_string(),
        "too_slow: more than 65536 bytes were waiting for this client"
    );
    harness.until("Alice has every shout, and the room to herself", |harness| {
        heard(harness, alice) == vec!["a".repeat(SHOUT); shouts] && harness.roster(alice) == [("alice", true)]
    });
    assert_undisturbed(&mut harness, alice);
    harness.await_census(1, 1);
}

#[test]
fn a_client_that_floods_is_ended_and_its_neighbour_plays_on() {
    // Well formed, so that only the rate is wrong.
    const OTHER_EPOCH: [u8; 1] = [1];
    let mut harness = Harness::start(games(), |_| {});
    let [alice, flooder] = ["alice", "flooder"].map(|name| harness.enter(player(name, "den")));
    harness.until("the flooder is ended", |harness| {
        let client = harness.client(flooder);
        (0..15).for_each(|_| client.outbox().send_datagram(OTHER_EPOCH.to_vec()));
        client.closed().is_some()
    });
    assert_eq!(harness.await_close(flooder).code, Code::RATE_LIMITED);
    assert_undisturbed(&mut harness, alice);
    harness.await_census(1, 1);
}
