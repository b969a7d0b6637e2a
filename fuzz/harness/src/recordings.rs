//! Real traffic and match files, from a server and two clients that are joined in memory.

use std::net::Ipv4Addr;
use std::sync::LazyLock;
use std::time::Duration;

use tickwire_client_core::{Client, Join};
use tickwire_host::{Host, PeerId, Record, Settings};
use tickwire_proto::stream::Outbox;
use tickwire_server::Seconds;
use tickwire_server::test_hooks::Secret;
use tickwire_sim::log::Writer;
use tickwire_sim::{Seed, Skill, Timestamp};

use crate::games::{GAMES, ROOMS, Room};
use crate::script::{Action, Step};

pub type Script = Vec<(u8, Vec<u8>)>;

#[derive(Default)]
pub struct Recording {
    /// What the server got from both clients.
    pub up: Script,
    /// What the first client got.
    pub down: Script,
    pub file: Vec<u8>,
}

/// One for each of [`ROOMS`].
pub static RECORDINGS: LazyLock<Vec<Recording>> =
    LazyLock::new(|| ROOMS.iter().map(|room| record(room, |client| client)).collect());
/// The same with clients that are sent no predicted sets, whose datagrams have another form.
pub static HEADLESS_RECORDINGS: LazyLock<Vec<Recording>> =
    LazyLock::new(|| ROOMS.iter().map(|room| record(room, Client::headless)).collect());

pub fn host() -> Host {
    let mut config = Settings::default();
    config.rooms.checksum_seconds = Seconds(Duration::from_millis(200));
    config.recording.keyframe_seconds = Seconds(Duration::from_millis(400));
    Host::new(GAMES.clone(), config, Secret::new([1; 32]).resume_key(), Seed::default())
}

pub fn connect(host: &mut Host, now: Timestamp) -> PeerId {
    host.handle_connected(now, Ipv4Addr::LOCALHOST.into())
}

pub fn join(room: &Room, name: &str) -> Join {
    let mut join = Join::new(room.rules.game().name(), name).in_room("attic");
    (join.options, join.sync) = (room.options.to_owned(), room.sync);
    join
}

/// Empties an outbox into whole messages and datagrams.
fn take(outbox: &mut Outbox) -> Vec<(Action, Vec<u8>)> {
    let mut rest = &*outbox.stream.make_contiguous();
    let mut sent = Vec::new();
    while let Ok((message, after)) = postcard::take_from_bytes(rest) {
        sent.push((Action::Message, message));
        rest = after;
    }
    outbox.stream.clear();
    sent.extend(outbox.datagrams.drain(..).map(|bytes| (Action::Datagram, bytes)));
    sent
}

fn record(room: &Room, adapt: fn(Client) -> Client) -> Recording {
    let (frames, frame) = if room.sync.is_some() { (18, 33) } else { (4, 1100) };
    let (mut host, mut now, frame) = (host(), Timestamp::ZERO, Duration::from_millis(frame));
    let mut clients = [(1, "ada"), (2, "bob")].map(|(seed, name)| {
        let client = Client::new(join(room, name)).with_game_type(room.rules.game());
        let mut client = adapt(client).autoplay(Seed::from(seed));
        client.handle_connected(now);
        (client, connect(&mut host, now))
    });
    let (mut recording, mut writer) = (Recording::default(), None);
    for number in 0..frames {
        now += frame;
        while host.advance(now).is_some() {}
        let [mut up_wait, mut down_wait] = [frame; 2];
        for (index, (client, peer)) in clients.iter_mut().enumerate() {
            if (number, index) == (1, 0) {
                client.chat("hello").and(client.add_computers(Skill::EASY)).expect("it is in the room");
            }
            client.advance(now);
            for (action, bytes) in take(client.outbox()) {
                let step = Step::new(action, std::mem::take(&mut up_wait), index);
                match action {
                    Action::Datagram => host.handle_datagram(now, *peer, &bytes),
                    _ => step.feed(&bytes, |bytes| host.handle_stream(now, *peer, bytes)),
                }
                recording.up.push((step.0, bytes));
            }
            for (action, bytes) in take(host.outbox(*peer).expect("it is connected")) {
                let step = Step::new(action, std::mem::take(&mut down_wait), 0);
                match action {
                    Action::Datagram => client.handle_datagram(now, &bytes),
                    _ => step.feed(&bytes, |bytes| client.handle_stream(now, bytes)),
                }
                recording.down.extend((index == 0).then_some((step.0, bytes)));
            }
        }
    }
    host.shut_down(now);
    for record in host.take_records() {
        match (record, &writer) {
            (Record::Begin(_, header), None) => writer = Some(Writer::begin(&header, &mut recording.file)),
            (Record::Block(_, block), Some(writer)) => writer.block(&block, &mut recording.file),
            _ => {}
        }
    }
    recording
}
