//! A room's cost is measured, and one that takes too much is slowed alone.

use serde_json::json;
use tickwire_proto::Code;
use tickwire_proto::message::Resume;

use crate::games::{CLOCK, Order};
use crate::shard::{Shard, arena, join, millis, now};

#[test]
fn a_room_shows_its_time_its_memory_and_its_writes() {
    let mut shard = Shard::new();
    shard.enter(join("arena", "big", json!({"step_micros": 1000, "kilobytes": 200}))).unwrap();
    shard.enter(arena("small", 1)).unwrap();
    shard.run(millis(10_000));

    let [big, small] = ["big", "small"].map(|room| shard.cost("arena", room));
    assert!((big.cores - 0.06).abs() < 0.003 && (small.cores - 0.01).abs() < 0.001, "{big:?} {small:?}");
    assert!((big.cpu_seconds - 0.6).abs() < 0.01, "{big:?}");
    assert!(big.memory_bytes > small.memory_bytes + 200_000);
    assert!(big.written_bytes > small.written_bytes && small.written_bytes_per_second > 0.0);
    let report = shard.host.load_report(now());
    assert!((report.load - 0.07).abs() < 0.005, "{report:?}");
    assert_eq!(report.worst_memory_bytes, big.memory_bytes);
}

#[test]
fn a_step_of_50_ms_slows_its_own_room_alone_and_keeps_nobody_out() {
    let mut shard = Shard::new();
    let honest = shard.enter(arena("honest", 1)).unwrap();
    let slow = shard.enter(arena("slow", 300)).unwrap();
    let [honest_rate, _] = shard.tick_rates(["honest", "slow"]);
    assert!(honest_rate >= 59.0, "{honest_rate}");
    assert!(shard.clients[&honest].longest_gap <= millis(150), "{:?}", shard.clients[&honest].longest_gap);

    let [slow_rate] = shard.tick_rates(["slow"]);
    assert!((1.5..=2.5).contains(&slow_rate), "{slow_rate}");
    assert!(shard.clients[&slow].longest_gap <= millis(1000), "its client would redial");
    assert!(shard.cost("arena", "slow").slowed && !shard.cost("arena", "honest").slowed);
    assert_eq!(shard.host.readiness(), Ok(()));
    shard.enter(arena("new", 1)).unwrap();
}

#[test]
fn of_rooms_that_outgrow_the_shard_together_the_newest_are_slowed_until_they_shrink() {
    let mut shard = Shard::new();
    let rooms = ["light", "first", "second", "third", "fourth"];
    let players = rooms.map(|room| shard.enter(arena(room, 1)).unwrap());
    for &player in &players[1..] {
        shard.order(player, &Order::Grow(5000));
    }
    shard.run(millis(2000));
    let rates = shard.tick_rates(rooms);
    assert!(rates[..3].iter().all(|&rate| rate >= 59.5), "{rates:?}");
    assert!(rates[3..].iter().all(|rate| (15.0..40.0).contains(rate)), "{rates:?}");

    for &player in &players[1..] {
        shard.order(player, &Order::Grow(100));
    }
    shard.run(millis(2000));
    let rates = shard.tick_rates(rooms);
    assert!(rates.iter().all(|&rate| (59.5..61.0).contains(&rate)), "{rates:?}");
    assert_eq!(shard.host.load_report(now()).slowed_rooms, 0);
}

#[test]
fn a_heavy_room_is_not_slowed_while_the_shard_has_the_time() {
    let mut shard = Shard::new();
    shard.enter(arena("light", 5)).unwrap();
    shard.enter(arena("heavy", 80)).unwrap();
    let rates = shard.tick_rates(["light", "heavy"]);
    assert!(rates.iter().all(|&rate| rate >= 59.5), "{rates:?}");
}

#[test]
fn one_stall_slows_no_room_and_refuses_nobody() {
    let mut shard = Shard::new();
    let player = shard.enter(arena("a", 10)).unwrap();
    shard.enter(arena("b", 10)).unwrap();
    shard.run(millis(1000));
    shard.order(player, &Order::Work(6_000_000));
    for _ in 0..30 {
        shard.run(millis(100));
        assert_eq!((shard.host.load_report(now()).slowed_rooms, shard.host.readiness()), (0, Ok(())));
    }
}

#[test]
fn a_match_stands_still_while_nobody_is_connected_and_goes_on_from_there() {
    let mut shard = Shard::new();
    let player = shard.enter(arena("a", 10)).unwrap();
    shard.run(millis(1000));
    let token = shard.clients[&player].resume_token.clone().unwrap();
    shard.disconnect(player, Code::TIMEOUT);
    shard.run(millis(1000));

    let paused = (shard.tick("a"), shard.cost("arena", "a").written_bytes);
    shard.run(millis(20_000));
    assert_eq!((shard.tick("a"), shard.cost("arena", "a").written_bytes), paused);

    let mut again = arena("a", 10);
    again.resume = Some(Resume { token, seen: None });
    let began = CLOCK.get();
    shard.enter(again).unwrap();
    shard.run(millis(1000));
    let expected = 60.0 * (CLOCK.get() - began).as_secs_f64();
    assert!(((shard.tick("a") - paused.0) as f64 - expected).abs() <= 3.0);
}

#[test]
fn a_paused_match_still_plays_the_backends_command() {
    let mut shard = Shard::new();
    let player = shard.enter(arena("a", 1)).unwrap();
    shard.disconnect(player, Code::TIMEOUT);
    shard.run(millis(1000));
    let (reply, answer) = std::sync::mpsc::channel();
    shard
        .host
        .command(now(), "arena", "a", r#""Resign""#, move |outcome| reply.send(outcome).unwrap())
        .unwrap();
    shard.run(millis(200));
    assert_eq!(answer.try_recv(), Ok(Ok(())));
    assert!(shard.host.world("arena", "a").unwrap().result().is_some());
}
