//! Who is paired with whom, and when.

use serde_json::{Value, json};
use tickwire_board::{Gomoku, Xiangqi};
use tickwire_client_core::{Client, Event, Join};
use tickwire_fruit::FruitMerge;
use tickwire_host::{Host, ResumeKey, Settings};
use tickwire_proto::message::{ClientMessage, ServerMessage};
use tickwire_proto::stream::{Inbox, framed};
use tickwire_sim::{Code, Games, Rng, Timestamp};
use tickwire_sim_tests::{Link, Network, Scenario};

use crate::{millis, play, secs, view};

fn hall() -> Network {
    let scenario = Scenario::new::<Gomoku>().also_serving::<Xiangqi>().also_serving::<FruitMerge>();
    Network::new(scenario.link(Link::rtt_ms(40)).fps(None))
}

fn ask(game: &str, name: &str, options: Value) -> Join {
    let mut join = Join::new(game, name);
    join.options = options.to_string();
    join
}

fn queue_with(network: &mut Network, join: Join) -> usize {
    let client = network.connect(Client::new(join));
    network.run(millis(500));
    client
}

fn queue(network: &mut Network, name: &str) -> usize {
    queue_with(network, Join::new("gomoku", name))
}

/// The client stops without a word, as a killed process does.
fn kill(network: &mut Network, client: usize) {
    network.suspend(client, secs(1_000_000));
}

fn room(network: &Network, client: usize) -> String {
    network.client(client).room().unwrap().to_owned()
}

fn are_paired(network: &Network, pair: [usize; 2]) -> bool {
    let is_playing = |client: usize| {
        let client = network.client(client);
        client.is_in_room() && client.start().is_some() && client.roster().count() == 2
    };
    pair.into_iter().all(is_playing) && room(network, pair[0]) == room(network, pair[1])
}

fn side(network: &Network, client: usize) -> Value {
    view(network, client)["sides"][network.client(client).seat().unwrap().index()].clone()
}

#[test]
fn a_player_whose_rival_leaves_before_the_first_move_is_paired_with_the_next_waiter() {
    let mut network = hall();
    let [a, b, c] = ["a", "b", "c"].map(|name| queue(&mut network, name));
    assert!(are_paired(&network, [a, b]));
    network.act(a, |client, _| client.leave());
    network.run(secs(1));
    assert!(are_paired(&network, [b, c]));
    assert_eq!([play(&mut network, b, "h8"), play(&mut network, c, "h9")], [None, None]);
    assert_eq!(network.host().rooms().count(), 1);
}

#[test]
fn a_player_who_never_hears_that_the_rival_left_before_the_first_move_is_paired_all_the_same() {
    let mut network = hall();
    let [a, b, c] = ["a", "b", "c"].map(|name| queue(&mut network, name));
    network.act(b, |client, _| client.chat("hello").map(drop).unwrap());
    network.run(millis(500));
    network.set_downlink(b, Link::default().loss(1.0));
    network.act(a, |client, _| client.leave());
    network.run(secs(2));
    network.set_link(b, Link::rtt_ms(40));
    network.run(secs(20));
    assert!(are_paired(&network, [b, c]), "{:?}", network.client(b).closed());
}

#[test]
fn a_player_who_has_moved_and_has_lost_the_seat_is_told_so_and_not_paired_again() {
    let mut network = hall();
    let [a, b] = ["a", "b"].map(|name| queue(&mut network, name));
    let first = if side(&network, a) == 0 { a } else { b };
    assert_eq!(play(&mut network, first, "h8"), None);
    network.set_link(first, Link::default().loss(1.0));
    network.run(secs(900));
    network.set_link(first, Link::rtt_ms(40));
    network.run(secs(60));
    assert_eq!(network.client(first).closed().map(|reason| &reason.code), Some(&Code::RESUME_FAILED));
}

#[test]
fn two_players_whose_rivals_leave_are_paired_with_each_other() {
    let mut network = hall();
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| queue(&mut network, name));
    for leaver in [a, c] {
        network.act(leaver, |client, _| client.leave());
    }
    network.run(secs(1));
    assert!(are_paired(&network, [b, d]));
}

#[test]
fn a_dead_waiter_starts_no_match_however_lately_it_died() {
    for game in ["gomoku", "fruit"] {
        for dead_for in [millis(0), millis(900), secs(5), secs(15)] {
            let mut network = hall();
            let ghost = queue_with(&mut network, Join::new(game, "ghost"));
            kill(&mut network, ghost);
            network.run(dead_for);
            let b = queue_with(&mut network, Join::new(game, "b"));
            assert!(dead_for < secs(5) || network.client(b).roster().count() == 1);
            let c = queue_with(&mut network, Join::new(game, "c"));
            assert_eq!(network.client(b).start().is_some(), are_paired(&network, [b, c]), "{dead_for:?}");
            network.run(secs(3));
            assert!(are_paired(&network, [b, c]), "{game} after {dead_for:?}");
            network.run(secs(45));
            assert_eq!(network.host().rooms().map(|room| room.matches).collect::<Vec<_>>(), [1]);
            assert!(!network.events(b).iter().any(|event| matches!(event, Event::Ended(_))));
        }
    }
}

#[test]
fn a_player_who_dies_after_a_rival_has_left_starts_no_match_either() {
    let mut network = hall();
    let [a, ghost] = ["a", "ghost"].map(|name| queue(&mut network, name));
    network.act(a, |client, _| client.leave());
    network.run(secs(1));
    kill(&mut network, ghost);
    let c = queue(&mut network, "c");
    network.run(secs(60));
    assert_eq!(network.client(c).start(), None);
}

#[test]
fn a_player_who_dies_while_a_rivals_answer_is_awaited_starts_no_match() {
    let mut network = hall();
    let a = queue(&mut network, "a");
    network.suspend(a, secs(6));
    let ghost = queue(&mut network, "ghost");
    assert_eq!(room(&network, a), room(&network, ghost));
    kill(&mut network, ghost);
    network.run(secs(60));
    assert_eq!(network.client(a).start(), None);
}

#[test]
fn players_on_slow_links_are_paired_whenever_they_come() {
    for rtt_ms in [2100, 4000, 8000] {
        for later in (0..9).map(secs) {
            let mut network = Network::new(Scenario::new::<Gomoku>().link(Link::rtt_ms(rtt_ms)).fps(None));
            let a = queue(&mut network, "a");
            network.run(later);
            let b = queue(&mut network, "b");
            let took = network.run_until(secs(90), |network| are_paired(network, [a, b]));
            assert!(took.is_some(), "{rtt_ms} ms, {later:?} apart");
        }
    }
}

#[test]
fn options_that_mean_the_same_share_a_queue_and_others_do_not() {
    for (first, second, pairs) in [
        (json!({"increment_seconds": 1}), json!({"increment_seconds": 1.0}), true),
        (json!({}), json!({"clock_seconds": 600, "moves": "", "first_side": null}), true),
        (json!({"increment_seconds": 0.1}), json!({"increment_seconds": 0.1f32}), true),
        (json!({}), json!({"clock_seconds": 60}), false),
    ] {
        let mut network = hall();
        let pair = [("a", &first), ("b", &second)]
            .map(|(name, options)| queue_with(&mut network, ask("gomoku", name, options.clone())));
        assert_eq!(are_paired(&network, pair), pairs, "{first} and {second}");
    }
}

#[test]
fn every_wish_for_a_side_is_met_and_only_the_same_wish_keeps_players_apart() {
    for (game, sides) in [("gomoku", ["black", "white"]), ("xiangqi", ["red", "black"])] {
        let wishes = [None, Some(0), Some(1)];
        for wishes in wishes.into_iter().flat_map(|first| wishes.map(|second| [first, second])) {
            let mut network = hall();
            let pair = [("a", wishes[0]), ("b", wishes[1])]
                .map(|(name, wish)| queue_with(&mut network, ask(game, name, json!({"first_side": wish}))));
            network.run(secs(1));
            let clash = wishes[0].is_some() && wishes[0] == wishes[1];
            assert_eq!(are_paired(&network, pair), !clash, "{game} {wishes:?}");
            for (client, wish) in pair.into_iter().zip(wishes).filter(|_| !clash) {
                assert!(
                    wish.is_none_or(|wish: usize| side(&network, client) == sides[wish]),
                    "{game} {wishes:?}"
                );
            }
        }
    }
}

#[test]
fn a_waiter_who_is_cut_off_keeps_the_code_and_is_paired_on_returning() {
    for cut in [secs(2), secs(20)] {
        let mut network = hall();
        let a = queue(&mut network, "a");
        let code = room(&network, a);
        network.set_link(a, Link::default().loss(1.0));
        network.run(cut);
        let b = queue(&mut network, "b");
        network.set_link(a, Link::rtt_ms(40));
        network.run(secs(10));
        assert!(are_paired(&network, [a, b]), "{cut:?}");
        assert_eq!(room(&network, a), code);
    }
}

#[test]
fn a_waiter_who_reloads_keeps_the_code_for_an_invited_friend() {
    let mut network = hall();
    let a = queue(&mut network, "a");
    let (code, token) = (room(&network, a), network.client(a).resume_token().unwrap().to_owned());
    kill(&mut network, a);
    network.run(secs(15));
    let friend = queue_with(&mut network, Join::new("gomoku", "friend").in_room(&code));
    assert_eq!(network.client(friend).start(), None);
    let again = queue_with(&mut network, Join::new("gomoku", "a").resuming(&token));
    assert!(are_paired(&network, [again, friend]));
}

#[test]
fn whatever_happens_in_a_queue_no_two_who_suit_each_other_are_left_waiting() {
    for seed in 0..12 {
        let (mut network, mut rng, mut living) = (hall(), Rng::new(seed.into()), Vec::new());
        for number in 0..40 {
            if living.is_empty() || rng.below(3) > 0 {
                let wish = [None, Some(0), Some(1)][rng.below(3) as usize];
                let join = ask("gomoku", &format!("p{number}"), json!({"first_side": wish}));
                living.push((network.connect(Client::new(join)), wish));
            } else {
                let (client, _) = living.swap_remove(rng.below(living.len() as u64) as usize);
                match rng.below(2) {
                    0 => kill(&mut network, client),
                    _ => network.act(client, |client, _| client.leave()),
                }
            }
            network.run(millis(rng.below(1500)));
        }
        network.run(secs(50));
        let mut waiting = Vec::new();
        for &(client, wish) in &living {
            assert_eq!(network.client(client).closed(), None, "seed {seed}");
            match living.iter().any(|&(other, _)| other != client && are_paired(&network, [client, other])) {
                true => {
                    assert!(wish.is_none_or(|wish: usize| side(&network, client) == ["black", "white"][wish]))
                }
                false => waiting.push(wish),
            }
        }
        let all_clash = waiting.iter().all(|wish| wish.is_some() && *wish == waiting[0]);
        assert!(waiting.len() <= 1 || all_clash, "seed {seed}: {waiting:?}");
    }
}

#[test]
fn clients_of_protocol_version_1_are_paired_and_sent_nothing_newer() {
    let games = Games::new().with::<Gomoku>();
    let mut host = Host::new(games, Settings::default(), ResumeKey::new([0; 32]), 1.into());
    let mut now = Timestamp::ZERO;
    let peers = ["a", "b"].map(|name| {
        now += secs(5);
        let peer = host.handle_connected(now, [127, 0, 0, 1].into());
        host.handle_stream(now, peer, &framed(&1u32));
        host.handle_stream(now, peer, &framed(&ClientMessage::Join(Join::new("gomoku", name).into())));
        while host.advance(now).is_some() {}
        peer
    });
    let room = host.rooms().next().unwrap().room;
    host.command(now, "gomoku", &room, r#""draw""#, |outcome| outcome.unwrap()).unwrap();
    while host.advance(now).is_some() {}
    for peer in peers {
        let mut inbox = Inbox::default();
        inbox.push(host.outbox(peer).unwrap().stream.make_contiguous());
        let messages: Vec<ServerMessage> = std::iter::from_fn(|| inbox.pop(usize::MAX).unwrap()).collect();
        assert!(format!("{messages:?}").contains("Ended"), "{messages:?}");
        let is_newer = |message: &ServerMessage| {
            matches!(message, ServerMessage::RollCall(_) | ServerMessage::Lineup(_))
        };
        assert!(!messages.iter().any(is_newer), "{messages:?}");
    }
}
