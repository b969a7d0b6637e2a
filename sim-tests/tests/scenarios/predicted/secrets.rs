//! What a seat may not know changes none of the bytes that it is sent.

use tickwire_client_core::Client;
use tickwire_host::{Host, Record, ResumeKey, Settings};
use tickwire_sim::prelude::*;
use tickwire_sim::{Games, Timestamp};

use super::yard::{Runner, Stick, Yard, yard};
use crate::{ALICE, millis, secs};

const WATCHER: usize = 3;

struct Recording {
    /// All that each client has been sent.
    bytes: Vec<Vec<u8>>,
    seed: Seed,
}

/// Seat 1 stands beside seat 0. Seat 2 is within reach too, but behind the wall. A spectator watches.
fn record(neighbour: &Stick, hidden: &Stick) -> Recording {
    let scenario = yard(0).option("spacing", 2.0).option("wall", true);
    let mut host =
        Host::new(Games::new().with::<Yard>(), Settings::default(), ResumeKey::new([0; 32]), 1.into());
    let mut watching = scenario.join("watcher");
    watching.spectate = true;
    let mut clients: Vec<_> = (0..3).map(|number| scenario.client(number)).collect();
    clients.push(Client::new(watching).with_game::<Yard>());
    let mut now = Timestamp::ZERO;
    let peers: Vec<_> = clients.iter().map(|_| host.handle_connected(now, [127, 0, 0, 1].into())).collect();
    let mut bytes = vec![Vec::new(); clients.len()];
    for client in &mut clients {
        client.handle_connected(now);
    }

    for frame in 0..600 {
        now += millis(5);
        if frame == 200 {
            clients[1].set_input(Seat(1), neighbour).unwrap();
            clients[2].set_input(Seat(2), hidden).unwrap();
        }
        for ((client, &peer), received) in clients.iter_mut().zip(&peers).zip(&mut bytes) {
            client.advance(now);
            let sent = std::mem::take(client.outbox());
            host.handle_stream(now, peer, &Vec::from(sent.stream));
            for datagram in sent.datagrams {
                host.handle_datagram(now, peer, &datagram);
            }
            while host.advance(now).is_some() {}
            let answer = std::mem::take(host.outbox(peer).unwrap());
            let stream = Vec::from(answer.stream);
            client.handle_stream(now, &stream);
            received.extend(stream);
            for datagram in answer.datagrams {
                client.handle_datagram(now, &datagram);
                received.extend(datagram);
            }
        }
    }
    let predicted = clients[ALICE].predicted_world().unwrap().entities();
    assert_eq!(predicted.all::<Runner>().count(), 2, "it predicts its neighbour");
    let Some(Record::Begin(_, header)) = host.take_records().into_iter().next() else { panic!("no match") };
    Recording { bytes, seed: header.seed }
}

#[test]
fn a_hidden_rival_and_anothers_ammunition_and_private_input_are_in_no_byte() {
    let idle = Stick::default();
    let quiet = record(&idle, &idle).bytes;
    let secretive = record(&Stick { waste: true, ..idle }, &Stick { y: 1, aim: 1.0, ..idle }).bytes;
    assert!(quiet[ALICE] == secretive[ALICE] && quiet[WATCHER] == secretive[WATCHER]);
    assert!(quiet[1] != secretive[1] && quiet[2] != secretive[2], "their owners are told");

    let open = record(&Stick { y: 1, ..idle }, &idle).bytes;
    assert!(quiet[ALICE] != open[ALICE] && quiet[WATCHER] != open[WATCHER]);
}

#[test]
fn a_client_gets_the_levels_seed_and_no_part_of_the_matchs() {
    let Recording { bytes, seed } = record(&Stick::default(), &Stick::default());
    let has = |part: &[u8]| bytes[ALICE].windows(part.len()).any(|window| window == part);
    assert!(has(&tickwire_proto::stream::encode(&seed.level_number())));
    assert!(!seed.0.windows(4).any(has));
    assert_ne!(Rng::new(seed).seed().0[..8], seed.level_number().to_le_bytes());
    assert_eq!(Seed::with_level(seed.level_number()).level(), seed.level());
}

#[test]
fn a_bot_sees_what_a_player_in_its_seat_would_on_the_server_and_on_a_client() {
    let walled = || yard(3).option("spacing", 4.0).option("wall", true);
    for scenario in
        [walled().autoplay(), walled().clients(1).autoplay().server(|config| config.rooms.bots = 3)]
    {
        let mut network = scenario.start();
        network.run(secs(2));
        let entities = network.world().entities();
        let is_walking = |seat| {
            entities.all::<Runner>().any(|runner| runner.owner == Some(seat) && runner.velocity.y > 0.0)
        };
        assert_eq!([0, 1, 2].map(Seat).map(is_walking), [true, true, false]);
    }
}
