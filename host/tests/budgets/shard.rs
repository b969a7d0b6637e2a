//! Drives a host as a shard does, with a store that commits at once.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use serde_json::{Value, json};
use tickwire_host::{Host, Meter, PeerId, Record, ResumeKey, RoomCost, Settings};
use tickwire_proto::message::{ClientMessage, Join, Notice, Request, ServerMessage};
use tickwire_proto::stream::{Inbox, framed, greeting};
use tickwire_proto::{Code, Epoch, Reason, Seat, Tick, Timestamp};

use crate::games::{CLOCK, Order, games};

pub const LOOPBACK: [u8; 4] = [127, 0, 0, 1];

thread_local! {
    pub static MEMORY_USED: Cell<f32> = const { Cell::new(0.0) };
    pub static CORES: Cell<f32> = const { Cell::new(1.0) };
}

struct VirtualMeter;

impl Meter for VirtualMeter {
    fn time(&self) -> Duration {
        CLOCK.get()
    }

    fn cores(&self) -> f32 {
        CORES.get()
    }

    fn memory_used(&self) -> f32 {
        MEMORY_USED.get()
    }
}

pub fn now() -> Timestamp {
    CLOCK.get().into()
}

pub fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// A real-time room whose 60 steps a second take this percent of a core.
pub fn arena(room: &str, percent: u64) -> Join {
    join("arena", room, json!({"step_micros": percent * 10_000 / 60}))
}

pub fn join(game: &str, room: &str, options: Value) -> Join {
    let mut join = Join::new(game, "ada").in_room(room);
    join.options = options.to_string();
    join
}

/// What one client has been told.
#[derive(Default)]
pub struct Heard {
    inbox: Inbox,
    requests: u64,
    pub epoch: u32,
    pub resume_token: Option<String>,
    pub answers: u64,
    pub refusals: usize,
    pub has_ended: bool,
    pub closed: Option<(Timestamp, Reason)>,
    /// A real-time client gets its turn with each snapshot, even if it acknowledges none and so is sent few.
    last_turn: Timestamp,
    pub longest_gap: Duration,
}

pub struct Shard {
    pub host: Host,
    pub clients: BTreeMap<PeerId, Heard>,
    pub matches_begun: usize,
}

impl Shard {
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    pub fn with(change: impl FnOnce(&mut Settings)) -> Self {
        let mut settings = Settings::default();
        change(&mut settings);
        let mut host = Host::new(games(), settings, ResumeKey::new([0; 32]), 1.into());
        host.set_meter(VirtualMeter);
        host.persistence().enable(|_| {});
        Self { host, clients: BTreeMap::new(), matches_begun: 0 }
    }

    pub fn connect(&mut self, join: Join) -> PeerId {
        self.connect_from(LOOPBACK, join)
    }

    pub fn connect_from(&mut self, address: [u8; 4], join: Join) -> PeerId {
        let peer = self.host.handle_connected(now(), IpAddr::from(address));
        self.clients.insert(peer, Heard { last_turn: now(), ..Heard::default() });
        self.host.handle_stream(now(), peer, &greeting());
        self.host.handle_stream(now(), peer, &framed(&ClientMessage::Join(join.into())));
        peer
    }

    /// Connects, and runs until the client is in its room or refused.
    pub fn enter_from(&mut self, address: [u8; 4], join: Join) -> Result<PeerId, Reason> {
        let peer = self.connect_from(address, join);
        loop {
            self.run(millis(1));
            match &self.clients[&peer] {
                Heard { closed: Some((_, reason)), .. } => return Err(reason.clone()),
                Heard { resume_token: Some(_), .. } => return Ok(peer),
                _ => {}
            }
        }
    }

    pub fn enter(&mut self, join: Join) -> Result<PeerId, Reason> {
        self.enter_from(LOOPBACK, join)
    }

    pub fn disconnect(&mut self, peer: PeerId, code: Code) {
        self.host.handle_disconnected(now(), peer, &code.because("gone"));
        self.clients.remove(&peer);
    }

    pub fn request(&mut self, peer: PeerId, request: Request) {
        let client = self.clients.get_mut(&peer).unwrap();
        client.requests += 1;
        self.host.handle_stream(now(), peer, &framed(&ClientMessage::Request(client.requests, request)));
    }

    pub fn order(&mut self, peer: PeerId, order: &Order) {
        let epoch = Epoch(self.clients[&peer].epoch);
        let json = json!(order).to_string().into();
        self.request(peer, Request::Command { epoch, seat: Seat(0), tick: Tick(0), json });
    }

    pub fn is_answered(&self, peer: PeerId) -> bool {
        let client = &self.clients[&peer];
        client.answers == client.requests
    }

    pub fn cost(&self, game: &str, room: &str) -> RoomCost {
        self.host.room(game, room).unwrap().cost
    }

    pub fn tick(&self, room: &str) -> u64 {
        self.host.room("arena", room).unwrap().tick.unwrap().0
    }

    /// Runs for five seconds, and returns these arenas' ticks a second.
    pub fn tick_rates<const N: usize>(&mut self, rooms: [&str; N]) -> [f64; N] {
        let began = now();
        let before = rooms.map(|room| self.tick(room));
        self.run(millis(5000));
        std::array::from_fn(|index| {
            (self.tick(rooms[index]) - before[index]) as f64 / (now() - began).as_secs_f64()
        })
    }

    pub fn run(&mut self, time: Duration) {
        let end = now() + time;
        while now() < end {
            let has_worked = self.host.advance(now()).is_some();
            self.commit();
            self.deliver();
            if !has_worked {
                let wakes = [self.host.next_wake(), self.host.next_batch(), Some(end)];
                let sleep = wakes.into_iter().flatten().min().unwrap() - now();
                CLOCK.set(CLOCK.get() + sleep);
                self.host.handle_slept(now(), sleep);
            }
        }
    }

    fn commit(&mut self) {
        if let Some(batch) = self.host.persistence().take_batch(now()) {
            self.matches_begun +=
                batch.records.iter().filter(|record| matches!(record, Record::Begin(..))).count();
            self.host.persistence().handle_saved(now(), batch.number, &[]);
        }
    }

    fn deliver(&mut self) {
        while let Some(peer) = self.host.poll_ready() {
            let outbox = self.host.outbox(peer).unwrap();
            let client = self.clients.get_mut(&peer).unwrap();
            outbox.datagrams.clear();
            client.longest_gap = client.longest_gap.max(now() - client.last_turn);
            client.last_turn = now();
            if let Some(reason) = &outbox.close {
                client.closed.get_or_insert((now(), reason.clone()));
            }
            client.inbox.push(&Vec::from(std::mem::take(&mut outbox.stream)));
            while let Some(message) = client.inbox.pop(usize::MAX).unwrap() {
                client.hear(message);
            }
        }
    }
}

impl Heard {
    fn hear(&mut self, message: ServerMessage) {
        match message {
            ServerMessage::Joined(joined) => self.resume_token = Some(joined.resume),
            ServerMessage::Start(start) => {
                self.epoch = start.epoch.0;
                self.has_ended = false;
            }
            ServerMessage::Notice(_, Notice::Ended(_)) => self.has_ended = true,
            ServerMessage::Notice(_, Notice::Answer(_, refusal)) => {
                self.answers += 1;
                self.refusals += usize::from(refusal.is_some());
            }
            _ => {}
        }
    }
}
