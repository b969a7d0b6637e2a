//! A client pays for what its requests cost, and waits while it is in debt.

use serde_json::json;
use tickwire_host::PeerId;
use tickwire_proto::Code;
use tickwire_proto::message::Request;

use crate::games::Order;
use crate::shard::{LOOPBACK, Shard, arena, join, millis, now};

fn board(shard: &mut Shard, address: [u8; 4], room: &str) -> PeerId {
    shard.enter_from(address, join("board", room, json!({}))).unwrap()
}

/// Keeps every one of `flooders` 100 requests of 5 ms ahead for `seconds`, and returns the part of a core that
/// the answered ones took.
fn flood(shard: &mut Shard, flooders: &[PeerId], seconds: u64) -> f64 {
    let answers = |shard: &Shard| flooders.iter().map(|peer| shard.clients[peer].answers).sum::<u64>();
    let before = answers(shard);
    let began = now();
    while now() - began < millis(1000 * seconds) {
        for &flooder in flooders {
            if shard.is_answered(flooder) {
                for _ in 0..100 {
                    shard.order(flooder, &Order::Work(5000));
                }
            }
        }
        shard.run(millis(10));
    }
    (answers(shard) - before) as f64 * 0.005 / seconds as f64
}

#[test]
fn dear_requests_are_all_answered_at_the_senders_share_and_others_do_not_wait() {
    let mut shard = Shard::new();
    let player = shard.enter(arena("honest", 1)).unwrap();
    let mover = board(&mut shard, LOOPBACK, "quiet");
    let flooder = board(&mut shard, LOOPBACK, "loud");
    flood(&mut shard, &[flooder], 1);
    let cores = flood(&mut shard, &[flooder], 20);
    assert!((0.045..=0.055).contains(&cores), "{cores}");
    assert_eq!((shard.clients[&flooder].refusals, &shard.clients[&flooder].closed), (0, &None));
    assert!(shard.clients[&player].longest_gap <= millis(45), "{:?}", shard.clients[&player].longest_gap);

    shard.order(mover, &Order::Work(100));
    shard.run(millis(6));
    assert!(shard.is_answered(mover));
}

#[test]
fn many_in_debt_share_a_fifth_of_the_shard_and_those_of_one_address_a_tenth() {
    for (address, share) in [(LOOPBACK, 0.2), ([192, 0, 2, 1], 0.1)] {
        let mut shard = Shard::new();
        let flooders: Vec<_> =
            (0..20).map(|number| board(&mut shard, address, &format!("r{number}"))).collect();
        flood(&mut shard, &flooders, 5);
        let cores = flood(&mut shard, &flooders, 20);
        assert!((0.8 * share..=1.2 * share).contains(&cores), "{cores}");
        assert_eq!(shard.host.readiness(), Ok(()));
    }
}

#[test]
fn a_client_that_keeps_sending_while_in_debt_is_ended() {
    let mut shard = Shard::new();
    let flooder = board(&mut shard, LOOPBACK, "loud");
    for _ in 0..30_000 {
        shard.order(flooder, &Order::Work(5000));
    }
    shard.run(millis(10));
    assert_eq!(shard.clients[&flooder].closed.as_ref().unwrap().1.code, Code::RATE_LIMITED);
}

#[test]
fn a_player_who_resigns_and_rematches_in_a_loop_gets_a_match_every_two_seconds() {
    let mut shard = Shard::new();
    let player = board(&mut shard, LOOPBACK, "loop");
    let mut play = |seconds: u64| {
        let before = shard.matches_begun;
        for _ in 0..100 * seconds {
            if shard.is_answered(player) && shard.clients[&player].has_ended {
                shard.request(player, Request::Rematch);
            } else if shard.is_answered(player) {
                shard.order(player, &Order::Resign);
            }
            shard.run(millis(10));
        }
        shard.matches_begun - before
    };
    assert!(play(1) >= 10, "a few quick rematches are no abuse");
    let matches = play(60);
    assert!((25..=32).contains(&matches), "{matches}");
}

#[test]
fn an_address_that_opens_and_leaves_matches_in_a_loop_is_refused() {
    let mut shard = Shard::new();
    let mut open_and_leave = || {
        let peer = shard.enter_from([192, 0, 2, 1], join("board", "loop", json!({})))?;
        shard.disconnect(peer, Code::LEFT);
        Ok(())
    };
    let refusal =
        (0..1000).try_for_each(|_| open_and_leave()).map_err(|reason: tickwire_proto::Reason| reason.code);
    assert_eq!(refusal, Err(Code::RATE_LIMITED));
    board(&mut shard, [192, 0, 2, 2], "other");
}
