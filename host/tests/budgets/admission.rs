//! A shard that is near its limits refuses newcomers, and nobody else.

use serde_json::json;
use tickwire_host::{NotReady, PeerId, RoomPlan, Shortage};
use tickwire_proto::Code;
use tickwire_proto::message::{Join, Resume};

use crate::shard::{CORES, MEMORY_USED, Shard, arena, join, millis, now};

const STRANGER: [u8; 4] = [192, 0, 2, 1];

fn guest(room: &str) -> Join {
    Join::new("arena", "guest").in_room(room)
}

/// Asks for `count` rooms of 5% each, at the rate of handshakes, and waits for the answers.
fn rush(shard: &mut Shard, count: usize) -> Vec<PeerId> {
    let mut newcomers = Vec::new();
    for number in 0..count {
        newcomers.push((now(), shard.connect(arena(&format!("new-{number}"), 5))));
        shard.run(millis(2));
    }
    shard.run(millis(1000));
    let mut admitted = Vec::new();
    for (asked_at, peer) in newcomers {
        match shard.clients[&peer].closed.clone() {
            Some((at, reason)) => {
                assert!(reason.code == Code::SERVER_FULL && at - asked_at <= millis(1000), "{reason}");
                shard.disconnect(peer, Code::LEFT);
            }
            None => {
                assert!(shard.clients[&peer].resume_token.is_some());
                admitted.push(peer);
            }
        }
    }
    admitted
}

#[test]
fn a_rush_of_three_times_the_load_is_refused_in_time_and_joins_work_once_it_has_gone() {
    let mut shard = Shard::new();
    let early = shard.enter(arena("early", 5)).unwrap();
    shard.run(millis(1000));
    let admitted = rush(&mut shard, 60);
    assert!((12..=15).contains(&admitted.len()), "{}", admitted.len());
    assert!(shard.tick_rates(["early", "new-0"]).iter().all(|&rate| rate >= 59.5));
    assert!(shard.clients[&early].longest_gap <= millis(70));

    // The rush may have stopped just short of the limit.
    let last = shard.enter(arena("last", 5));
    shard.run(millis(1000));
    assert_eq!(shard.host.readiness(), Err(NotReady::Full(Shortage::Cpu)));
    assert_eq!(shard.enter(guest("early")).unwrap_err().code, Code::SERVER_FULL);
    assert_eq!(shard.host.create_room(now(), RoomPlan::new("arena")).unwrap_err().code, Code::SERVER_FULL);

    for peer in admitted.into_iter().chain(last) {
        shard.disconnect(peer, Code::TIMEOUT);
    }
    shard.run(millis(1000));
    assert_eq!(shard.host.readiness(), Ok(()));
    shard.enter(guest("early")).unwrap();
}

#[test]
fn half_a_core_takes_half_the_rooms() {
    CORES.set(0.5);
    let admitted = rush(&mut Shard::new(), 60).len();
    assert!((6..=8).contains(&admitted), "{admitted}");
}

#[test]
fn a_rush_of_cheap_rooms_all_gets_in() {
    let mut shard = Shard::new();
    for number in 0..300 {
        shard.connect(join("arena", &format!("r{number}"), json!({"step_micros": 5})));
        shard.run(millis(2));
    }
    shard.run(millis(1000));
    assert_eq!(shard.host.rooms().count(), 300);
}

#[test]
fn a_full_shard_takes_back_a_player_who_resumes() {
    let mut shard = Shard::new();
    let player = shard.enter(arena("a", 1)).unwrap();
    shard.enter(arena("heavy", 80)).unwrap();
    let token = shard.clients[&player].resume_token.clone().unwrap();
    shard.disconnect(player, Code::TIMEOUT);
    shard.run(millis(1000));
    assert_eq!(shard.enter(guest("a")).unwrap_err().code, Code::SERVER_FULL);

    let mut again = arena("a", 1);
    again.resume = Some(Resume { token, seen: None });
    shard.enter(again).unwrap();
}

#[test]
fn a_room_that_has_the_shard_to_itself_may_fill_up() {
    let mut shard = Shard::new();
    shard.enter(arena("crowd", 80)).unwrap();
    shard.run(millis(1000));
    assert_eq!(shard.enter(arena("other", 1)).unwrap_err().code, Code::SERVER_FULL);
    shard.enter(guest("crowd")).unwrap();
}

#[test]
fn full_memory_refuses_until_rooms_have_closed_even_if_the_allocator_keeps_it() {
    let mut shard = Shard::new();
    let big = shard.enter(join("arena", "big", json!({"kilobytes": 200}))).unwrap();
    shard.enter(arena("small", 1)).unwrap();
    shard.run(millis(500));
    MEMORY_USED.set(0.85);
    assert_eq!(shard.host.readiness(), Err(NotReady::Full(Shortage::Memory)));
    assert!(shard.enter(guest("small")).unwrap_err().message.contains("memory"));

    shard.disconnect(big, Code::LEFT);
    shard.enter(guest("small")).unwrap();
    MEMORY_USED.set(0.97);
    assert_eq!(shard.enter(arena("other", 1)).unwrap_err().code, Code::SERVER_FULL);
}

#[test]
fn one_address_cannot_fill_the_shard_with_its_rooms() {
    let mut shard = Shard::new();
    for number in 0..20 {
        shard.connect_from(STRANGER, arena(&format!("r{number}"), 6));
        shard.run(millis(2));
    }
    shard.run(millis(2000));
    assert_eq!(shard.host.rooms().count(), 5);
    let refusal = shard.enter_from(STRANGER, arena("more", 1)).unwrap_err();
    assert!(refusal.code == Code::RATE_LIMITED && refusal.message.contains("25% of a core"), "{refusal}");
    shard.enter_from(STRANGER, guest("r0")).unwrap();
    shard.enter_from([192, 0, 2, 2], arena("anothers", 6)).unwrap();
}

#[test]
fn one_address_cannot_fill_the_memory_with_its_rooms() {
    let mut shard = Shard::with(|settings| settings.limits.megabytes_per_address = 1.try_into().unwrap());
    let big = |room| join("board", room, json!({"kilobytes": 200}));
    shard.enter_from(STRANGER, big("a")).unwrap();
    assert!(shard.enter_from(STRANGER, big("b")).unwrap_err().message.contains("1 MB"));
    shard.enter(big("b")).unwrap();
}

#[test]
fn a_client_cannot_ask_for_a_far_larger_world_than_the_operators() {
    let sized = |room, kilobytes: u32| join("arena", room, json!({"kilobytes": kilobytes}));
    let refusal = Shard::new().enter(sized("a", 300)).unwrap_err();
    assert!(refusal.code == Code::BAD_REQUEST && refusal.message.contains("300 kB"), "{refusal}");

    let mut shard = Shard::with(|settings| {
        settings.games.entry("arena".to_owned()).or_default().options.insert("kilobytes".into(), 1000.into());
    });
    shard.enter(arena("own", 1)).unwrap();
    shard.enter(sized("a", 1900)).unwrap();
    assert_eq!(shard.enter(sized("b", 2100)).unwrap_err().code, Code::BAD_REQUEST);
}

#[test]
fn a_burst_of_dear_openings_leaves_a_running_room_its_ticks() {
    let mut shard = Shard::new();
    let player = shard.enter(arena("honest", 1)).unwrap();
    for number in 0..100 {
        shard.connect(join("board", &format!("r{number}"), json!({"setup_micros": 10_000})));
    }
    shard.run(millis(5000));
    assert_eq!(shard.host.rooms().count(), 101);
    assert!(shard.clients[&player].longest_gap <= millis(50), "{:?}", shard.clients[&player].longest_gap);
}
