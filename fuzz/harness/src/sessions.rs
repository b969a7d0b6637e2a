//! The targets `datagrams` and `streams`: a script of traffic into a server or a client.

use std::hint::black_box;

use serde_json::json;
use tickwire_client_core::{Client, Join};
use tickwire_proto::Epoch;
use tickwire_proto::message::{ClientMessage, MAX_SERVER_MESSAGE, Request, ServerMessage};
use tickwire_proto::stream::{Inbox, Outbox, PROTOCOL_VERSION, encode};
use tickwire_sim::{Code, Seed, SyncMode, Tick, Timestamp};

use crate::faults::on_forged_state;
use crate::games::{ROOMS, Room, STEERED, playout};
use crate::pieces;
use crate::recordings::{self, HEADLESS_RECORDINGS, RECORDINGS, Script};
use crate::script::{Action, Step};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Server,
    /// A client with the game's rules.
    Player,
    Headless,
    /// A client that knows the schema alone.
    Stranger,
}

const SIDES: [Side; 4] = [Side::Server, Side::Player, Side::Headless, Side::Stranger];

impl Side {
    /// The side and the room that an input's first byte chooses.
    fn choose(case: u8, rooms: usize) -> (Self, usize) {
        (SIDES[usize::from(case) % SIDES.len()], usize::from(case) / SIDES.len() % rooms)
    }

    fn cases(rooms: usize) -> impl Iterator<Item = (usize, &'static Script)> {
        (0..rooms * SIDES.len()).filter_map(move |case| {
            let (side, room) = Self::choose(case as u8, rooms);
            let can_follow = side != Self::Stranger || ROOMS[room].sync != Some(SyncMode::Inputs);
            can_follow.then(|| (case, side.script(room)))
        })
    }

    fn script(self, room: usize) -> &'static Script {
        match self {
            Self::Server => &RECORDINGS[room].up,
            Self::Player => &RECORDINGS[room].down,
            Self::Headless | Self::Stranger => &HEADLESS_RECORDINGS[room].down,
        }
    }

    fn play<'a>(self, room: &Room, script: impl Iterator<Item = (Step, &'a [u8])>) -> Option<()> {
        let client = Client::new(recordings::join(room, "ada"));
        let player = |client: Client| client.with_game_type(room.rules.game()).autoplay(Seed::default());
        match self {
            Self::Server => serve(script),
            Self::Player => on_forged_state(|| follow(player(client), script))?,
            Self::Headless => on_forged_state(|| follow(player(client).headless(), script))?,
            Self::Stranger => follow(client.with_predictor(|_, _, _| ()), script),
        }
    }
}

fn is_datagram((tag, _): &(u8, Vec<u8>)) -> bool {
    Step(*tag).action() == Action::Datagram
}

/// Plays the real messages that begin a match, and then takes every piece for a datagram.
pub fn datagrams(input: &[u8]) -> Option<()> {
    let (&case, input) = input.split_first()?;
    let (side, room) = Side::choose(case, STEERED);
    let opening = side.script(room).iter().take_while(|piece| !is_datagram(piece));
    let opening = opening.map(|(tag, bytes)| (Step(*tag), &bytes[..]));
    let rest = pieces::split(input).map(|(tag, bytes)| (Step(tag).as_datagram(), bytes));
    side.play(&ROOMS[room], opening.chain(rest))
}

pub fn datagram_seeds() -> Vec<Vec<u8>> {
    let datagrams = |script: &'static Script| script.iter().filter(|piece| is_datagram(piece)).cloned();
    let seeds = |(case, script)| [2, usize::MAX].map(|len| pieces::join(case, datagrams(script).take(len)));
    Side::cases(STEERED).flat_map(seeds).collect()
}

pub fn streams(input: &[u8]) -> Option<()> {
    let (&case, input) = input.split_first()?;
    let (side, room) = Side::choose(case, ROOMS.len());
    side.play(&ROOMS[room], pieces::split(input).map(|(tag, bytes)| (Step(tag), bytes)))
}

pub fn stream_seeds() -> Vec<Vec<u8>> {
    let whole = Side::cases(ROOMS.len()).map(|(case, script)| pieces::join(case, script.iter().cloned()));
    let room = &ROOMS[1];
    let enter = || ClientMessage::Join(Box::new(recordings::join(room, "ada")));
    let mut watch = Join::new(room.rules.game().name(), "eve");
    (watch.spectate, watch.attempt, watch.computer) = (true, Some(7), Some("easy".to_owned()));
    let mismatch = Some(playout(&room.rules, 12).keyframe());
    let rare = [
        vec![ClientMessage::ListRooms { game: "go".to_owned(), token: None }],
        vec![ClientMessage::Join(Box::new(watch.in_room("attic"))), ClientMessage::Ping],
        vec![enter(), ClientMessage::NeedKeyframe { epoch: Epoch(1), confirmed: Tick(12), mismatch }],
        vec![enter(), ClientMessage::Request(1, Request::AddSeat { name: "bob".to_owned(), token: None })],
        vec![enter(), ClientMessage::Request(1, Request::Rematch)],
    ];
    let tag = Step::new(Action::Message, std::time::Duration::from_millis(250), 0).0;
    let script = |messages: &[ClientMessage]| {
        let bodies = [encode(&PROTOCOL_VERSION)].into_iter().chain(messages.iter().map(encode));
        pieces::join(0, bodies.map(|body| (tag, body)))
    };
    whole.chain(rare.iter().map(|messages| script(messages))).collect()
}

/// Whatever a server is sent, it must say only what a client can read.
fn check_replies(outbox: &mut Outbox) {
    let mut inbox = Inbox::default();
    inbox.push(std::mem::take(&mut outbox.stream).make_contiguous());
    while inbox.pop::<ServerMessage>(MAX_SERVER_MESSAGE).expect("a reply is valid").is_some() {}
}

fn serve<'a>(script: impl Iterator<Item = (Step, &'a [u8])>) -> Option<()> {
    let (mut host, mut now, mut peers) = (recordings::host(), Timestamp::ZERO, [None; 2]);
    let mut verdict = Some(());
    for (step, bytes) in script {
        now += step.wait();
        while host.advance(now).is_some() {}
        let place = &mut peers[step.peer()];
        let peer = *place.get_or_insert_with(|| recordings::connect(&mut host, now));
        match step.action() {
            Action::Message | Action::Stream => {
                step.feed(bytes, |bytes| host.handle_stream(now, peer, bytes))
            }
            Action::Datagram => host.handle_datagram(now, peer, bytes),
            Action::Reconnect => {
                *place = None;
                host.handle_disconnected(now, peer, &Code::TIMEOUT.because("lost"));
            }
        }
        while let Some(peer) = host.poll_ready() {
            let outbox = host.outbox(peer).expect("a ready peer is connected");
            check_replies(outbox);
            if let Some(reason) = outbox.close.clone() {
                verdict = verdict.filter(|()| reason.code != Code::PROTOCOL_ERROR);
                peers = peers.map(|place| place.filter(|&other| other != peer));
                host.handle_disconnected(now, peer, &reason);
            }
        }
    }
    host.shut_down(now);
    verdict
}

fn follow<'a>(mut client: Client, script: impl Iterator<Item = (Step, &'a [u8])>) -> Option<()> {
    let mut now = Timestamp::ZERO;
    client.handle_connected(now);
    for (step, bytes) in script {
        now += step.wait();
        match step.action() {
            Action::Message | Action::Stream => step.feed(bytes, |bytes| client.handle_stream(now, bytes)),
            Action::Datagram => client.handle_datagram(now, bytes),
            Action::Reconnect => {
                client.handle_disconnected(Code::TIMEOUT.because("lost"), true).then_some(())?;
                client.handle_connected(now);
            }
        }
        if let Some(seat) = client.seat().filter(|_| step.peer() == 1) {
            let input =
                client.set_input_json(seat, &json!({"push": 0.5, "aim": 9.0, "gear": 2, "lit": true}));
            black_box((input.ok(), client.command(now, seat, &"resign").ok()));
        }
        black_box(client.scene(now));
        black_box(client.next_wake(now));
        while client.poll_event().is_some() {}
        client.closed().is_none().then_some(())?;
    }
    black_box(client.newest().map(|(_, entities)| serde_json::to_string(&entities).expect("they are JSON")));
    client.release_inputs(now);
    client.start().map(drop)
}
