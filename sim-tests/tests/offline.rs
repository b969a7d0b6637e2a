//! A room in the client's own process, on the real clock.

use std::time::{Duration, Instant};

use serde_json::Value;
use tickwire_board::TicTacToe;
use tickwire_client_core::{Client, ClientError, Event, Join, SyncMode, Transport};
use tickwire_drones::{Controls, Drones};
use tickwire_server::{Config, Offline};
use tickwire_sim::{Code, Games, Seat, Timestamp};

fn open(client: Client) -> Offline {
    let mut config = Config::default();
    config.rooms.bots = 3;
    Offline::open(Games::new().with::<Drones>().with::<TicTacToe>(), config, client).unwrap()
}

#[track_caller]
fn play_until(room: &mut dyn Transport, mut done: impl FnMut(&mut Client, Timestamp) -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    loop {
        let now = room.update();
        if done(room, now) {
            return;
        }
        assert!(Instant::now() < deadline, "waited in vain; closed: {:?}", room.closed());
        std::thread::sleep(Duration::from_millis(16));
    }
}

#[test]
fn a_player_fires_among_bots_in_either_sync_mode_and_after_a_long_frame() {
    for sync in [SyncMode::Snapshots, SyncMode::Inputs] {
        let mut join = Join::new("drones", "ada");
        join.sync = Some(sync);
        let mut room = open(Client::new(join).with_game::<Drones>());
        play_until(&mut room, |client, now| {
            client.scene(now).is_some_and(|scene| scene.entities.of_kind("score").count() == 4)
        });
        let paused = room.update();
        std::thread::sleep(Duration::from_secs(1));
        assert_eq!(room.update() - paused, Duration::from_millis(200));
        let seat = room.seat().unwrap();
        room.set_input(seat, &Controls { fire: true, ..Controls::default() }).unwrap();
        play_until(&mut room, |client, _| {
            let (_, confirmed) = client.newest().unwrap();
            confirmed.of_kind("bullet").any(|bullet| bullet.owner() == Some(seat))
        });
        assert_eq!((room.start().unwrap().sync, room.stats().desyncs), (Some(sync), 0));
    }
}

#[test]
fn a_computer_player_searches_and_wins() {
    let mut join = Join::new("tictactoe", "ada");
    join.computer = Some("hard,least_ms=0".to_owned());
    let (mut room, mut winners) = (open(Client::new(join)), None);
    play_until(&mut room, |client, now| {
        while let Some(event) = client.poll_event() {
            match event {
                Event::View(Some(seat), view) => {
                    let view: Value = serde_json::from_str(&view).unwrap();
                    // Playing only the middles of the edges loses.
                    let legal = view["legal"].as_array().unwrap();
                    let edge =
                        legal.iter().find(|point| ["a2", "b1", "c2", "b3"].iter().any(|edge| point == edge));
                    if let Some(point) = edge.or(legal.first()) {
                        client.command(now, seat, point).unwrap();
                    }
                }
                Event::Ended(result) => winners = Some(result.winners),
                _ => {}
            }
        }
        winners.is_some()
    });
    assert_eq!((room.seat(), winners), (Some(Seat(0)), Some(vec![Seat(1)])));
}

#[test]
fn a_refusal_or_leaving_closes_the_client() {
    let mut refused = open(Client::new(Join::new("pong", "ada")));
    refused.update();
    assert_eq!(refused.closed().map(|reason| &reason.code), Some(&Code::UNKNOWN_GAME));

    let mut room = open(Client::new(Join::new("drones", "ada")));
    assert!(room.is_in_room());
    room.leave();
    room.update();
    assert!(room.closed().is_some());
    assert_eq!(room.chat("anyone?"), Err(ClientError::Closed));
    room.update();
}
