//! Many clients, each on a socket of its own, driven by one thread.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Token};
use slab::Slab;
use tickwire_client_core::Client;
use tickwire_client_core::quic::{Connection, Dialer, Target};
use tickwire_sim::Timestamp;
use tickwire_sim_tests::{Link, Pipe};

/// The loop sleeps from one beat to the next, because waking for each packet costs more than handling it.
const BEAT: Duration = Duration::from_millis(1);
/// The longest that a client goes without a visit.
const NAP: Duration = Duration::from_millis(50);
const MAX_READY: usize = 4096;

/// What becomes of a client after a visit.
#[derive(PartialEq)]
pub enum Next {
    Stay,
    Leave,
    /// Close the socket without a word.
    Vanish,
}

struct Pipes {
    up: Pipe,
    down: Pipe,
}

struct Member<T> {
    socket: UdpSocket,
    dialer: Dialer,
    /// `None` on a perfect link.
    pipes: Option<Box<Pipes>>,
    due: Timestamp,
    state: T,
}

fn send(now: Timestamp, socket: &UdpSocket, dialer: &mut Dialer, packet: &[u8]) {
    let aimed = dialer.take_new_address().map_or(Ok(()), |address| socket.connect(address));
    match aimed.and_then(|()| socket.send(packet)) {
        Err(error) if error.kind() != ErrorKind::WouldBlock => dialer.handle_unreachable(now, &error),
        _ => {}
    }
}

/// `T` is what the caller keeps about each client. When the fleet is dropped, they all vanish.
pub struct Fleet<T> {
    origin: Instant,
    link: Link,
    poll: Poll,
    ready: Events,
    members: Slab<Member<T>>,
    timers: BTreeSet<(Timestamp, usize)>,
    packet: Vec<u8>,
}

impl<T> Fleet<T> {
    pub fn new() -> Result<Self> {
        Self::behind(Link::default())
    }

    /// Each client has such a link of its own in front of its socket.
    pub fn behind(link: Link) -> Result<Self> {
        rlimit::increase_nofile_limit(u64::MAX)?;
        Ok(Self {
            origin: Instant::now(),
            link,
            poll: Poll::new()?,
            ready: Events::with_capacity(MAX_READY),
            members: Slab::new(),
            timers: BTreeSet::new(),
            packet: Vec::new(),
        })
    }

    pub fn now(&self) -> Timestamp {
        self.origin.elapsed().into()
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn states(&mut self) -> impl Iterator<Item = &mut T> {
        self.members.iter_mut().map(|(_, member)| &mut member.state)
    }

    /// The addresses that the clients talk to.
    pub fn servers(&self) -> BTreeSet<SocketAddr> {
        self.members.iter().filter_map(|(_, member)| member.socket.peer_addr().ok()).collect()
    }

    /// The client dials on the next turn.
    pub fn add(&mut self, target: &Target, client: Client, state: T) -> Result<()> {
        let socket = Connection::socket_to(target.address()).context("cannot open a client's socket")?;
        let (mut socket, key, due) = (UdpSocket::from_std(socket), self.members.vacant_key(), self.now());
        self.poll.registry().register(&mut socket, Token(key), Interest::READABLE)?;
        let pipe = |direction: u64| Pipe::new(self.link, (direction << 32 | key as u64).into());
        let pipes = (self.link != Link::default()).then(|| Box::new(Pipes { up: pipe(1), down: pipe(2) }));
        self.members.insert(Member {
            socket,
            dialer: Dialer::new(target.clone(), client),
            pipes,
            due,
            state,
        });
        self.timers.insert((due, key));
        Ok(())
    }

    /// Visits each client that has packets or is due, and sleeps for the rest of the beat.
    pub fn turn(
        &mut self,
        mut visit: impl FnMut(Timestamp, &mut Client, &mut T) -> Result<Next>,
    ) -> Result<()> {
        let began = self.now();
        match self.poll.poll(&mut self.ready, Some(Duration::ZERO)) {
            Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error.into()),
            _ => {}
        }
        for key in self.ready.iter().map(|event| event.token().0).collect::<Vec<_>>() {
            self.read(key);
            self.serve(key, &mut visit)?;
        }
        while let Some(&(_, key)) = self.timers.first().filter(|(due, _)| *due <= began) {
            self.serve(key, &mut visit)?;
        }
        std::thread::sleep(BEAT.saturating_sub(self.now() - began));
        Ok(())
    }

    fn read(&mut self, key: usize) {
        let (now, mut buffer) = (self.now(), [0; 2048]);
        let Member { socket, dialer, pipes, .. } = &mut self.members[key];
        loop {
            match socket.recv(&mut buffer) {
                Ok(len) => match pipes {
                    Some(pipes) => pipes.down.send(now, &buffer[..len]),
                    None => dialer.handle_packet(now, &buffer[..len]),
                },
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => dialer.handle_unreachable(now, &error),
            }
        }
    }

    fn serve(
        &mut self,
        key: usize,
        visit: &mut impl FnMut(Timestamp, &mut Client, &mut T) -> Result<Next>,
    ) -> Result<()> {
        let now = self.now();
        let Member { socket, dialer, pipes, due, state } = &mut self.members[key];
        while let Some(packet) = pipes.as_mut().and_then(|pipes| pipes.down.receive(now)) {
            dialer.handle_packet(now, &packet);
        }
        dialer.advance(now);
        let next = visit(now, dialer.client_mut(), state)?;
        if next == Next::Leave {
            dialer.client_mut().leave();
        }
        while next != Next::Vanish && dialer.poll_transmit(now, &mut self.packet) {
            match pipes {
                Some(pipes) => pipes.up.send(now, &self.packet),
                None => send(now, socket, dialer, &self.packet),
            }
        }
        while let Some(packet) = pipes.as_mut().and_then(|pipes| pipes.up.receive(now)) {
            send(now, socket, dialer, &packet);
        }
        self.timers.remove(&(*due, key));
        if next == Next::Stay {
            let arrivals =
                pipes.iter().flat_map(|pipes| [pipes.up.next_arrival(), pipes.down.next_arrival()]);
            let wake = arrivals.chain([dialer.next_wake(now)]).flatten().min();
            *due = wake.unwrap_or(now + NAP).clamp(now + BEAT / 2, now + NAP);
            self.timers.insert((*due, key));
        } else {
            self.members.remove(key);
        }
        Ok(())
    }
}
