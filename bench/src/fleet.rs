//! Many clients, each on a socket of its own, driven by one thread.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Token};
use slab::Slab;
use tickwire_client_core::Client;
use tickwire_client_core::quic::{Connection, Dialer, Target};
use tickwire_sim::Timestamp;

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

struct Member<T> {
    socket: UdpSocket,
    dialer: Dialer,
    due: Timestamp,
    state: T,
}

/// `T` is what the caller keeps about each client. When the fleet is dropped, they all vanish.
pub struct Fleet<T> {
    origin: Instant,
    poll: Poll,
    ready: Events,
    members: Slab<Member<T>>,
    timers: BTreeSet<(Timestamp, usize)>,
    packet: Vec<u8>,
}

impl<T> Fleet<T> {
    pub fn new() -> Result<Self> {
        rlimit::increase_nofile_limit(u64::MAX)?;
        Ok(Self {
            origin: Instant::now(),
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

    /// The client dials on the next turn.
    pub fn add(&mut self, target: &Target, client: Client, state: T) -> Result<()> {
        let socket = Connection::socket_to(target.address()).context("cannot open a client's socket")?;
        let (mut socket, key, due) = (UdpSocket::from_std(socket), self.members.vacant_key(), self.now());
        self.poll.registry().register(&mut socket, Token(key), Interest::READABLE)?;
        self.members.insert(Member { socket, dialer: Dialer::new(target.clone(), client), due, state });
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
        let Member { socket, dialer, .. } = &mut self.members[key];
        loop {
            match socket.recv(&mut buffer) {
                Ok(len) => dialer.handle_packet(now, &buffer[..len]),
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
        let Member { socket, dialer, due, state } = &mut self.members[key];
        dialer.advance(now);
        let next = visit(now, dialer.client_mut(), state)?;
        if next == Next::Leave {
            dialer.client_mut().leave();
        }
        while next != Next::Vanish && dialer.poll_transmit(now, &mut self.packet) {
            let aimed = dialer.take_new_address().map_or(Ok(()), |address| socket.connect(address));
            match aimed.and_then(|()| socket.send(&self.packet)) {
                Err(error) if error.kind() != ErrorKind::WouldBlock => dialer.handle_unreachable(now, &error),
                _ => {}
            }
        }
        self.timers.remove(&(*due, key));
        if next == Next::Stay {
            *due = dialer.next_wake(now).unwrap_or(now + NAP).clamp(now + BEAT / 2, now + NAP);
            self.timers.insert((*due, key));
        } else {
            self.members.remove(key);
        }
        Ok(())
    }
}
