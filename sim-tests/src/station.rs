//! A client on a real socket, with a simulated link in front of it. Load generators drive many of these.

use std::io::{self, ErrorKind};

use mio::net::UdpSocket;
use tickwire_client_core::Client;
use tickwire_client_core::quic::{Connection, Dialer, Target};
use tickwire_sim::Timestamp;

use crate::{Link, Pipe};

/// More than a socket's buffer holds, so only a flood can reach it.
const MAX_READS: usize = 4096;

struct Pipes {
    up: Pipe,
    down: Pipe,
}

/// Packet buffers that all of a thread's stations share.
pub struct Scratch {
    incoming: [u8; 2048],
    outgoing: Vec<u8>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self { incoming: [0; 2048], outgoing: Vec::new() }
    }
}

/// A client, its socket, and the link between them.
pub struct Station {
    /// For a poll to watch.
    pub socket: UdpSocket,
    dialer: Dialer,
    /// `None` on a perfect link.
    pipes: Option<Box<Pipes>>,
}

impl Station {
    /// The client dials at the first [`Self::advance`].
    pub fn new(client: Client, target: &Target, link: Link, seed: u64) -> io::Result<Self> {
        let socket = UdpSocket::from_std(Connection::socket_to(target.address())?);
        let pipe = |direction: u64| Pipe::new(link, (direction << 32 | seed).into());
        let pipes = (link != Link::default()).then(|| Box::new(Pipes { up: pipe(1), down: pipe(2) }));
        Ok(Self { socket, dialer: Dialer::new(target.clone(), client), pipes })
    }

    /// The client.
    pub fn client(&mut self) -> &mut Client {
        self.dialer.client_mut()
    }

    /// Empties the socket, and returns the bytes read.
    pub fn read(&mut self, now: Timestamp, scratch: &mut Scratch) -> u64 {
        let mut bytes = 0;
        for _ in 0..MAX_READS {
            match self.socket.recv(&mut scratch.incoming) {
                Ok(len) => {
                    bytes += len as u64;
                    match &mut self.pipes {
                        Some(pipes) => pipes.down.send(now, &scratch.incoming[..len]),
                        None => self.dialer.handle_packet(now, &scratch.incoming[..len]),
                    }
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => self.dialer.handle_unreachable(now, &error),
            }
        }
        bytes
    }

    /// Hands the client what has crossed the link, and advances it.
    pub fn advance(&mut self, now: Timestamp) {
        while let Some(packet) = self.pipes.as_mut().and_then(|pipes| pipes.down.receive(now)) {
            self.dialer.handle_packet(now, &packet);
        }
        self.dialer.advance(now);
    }

    /// Sends what is due, and returns the bytes that the client put on the link.
    pub fn write(&mut self, now: Timestamp, scratch: &mut Scratch) -> u64 {
        let mut bytes = 0;
        while self.dialer.poll_transmit(now, &mut scratch.outgoing) {
            bytes += scratch.outgoing.len() as u64;
            match &mut self.pipes {
                Some(pipes) => pipes.up.send(now, &scratch.outgoing),
                None => self.send(now, &scratch.outgoing),
            }
        }
        while let Some(packet) = self.pipes.as_mut().and_then(|pipes| pipes.up.receive(now)) {
            self.send(now, &packet);
        }
        bytes
    }

    fn send(&mut self, now: Timestamp, packet: &[u8]) {
        let aimed = self.dialer.take_new_address().map_or(Ok(()), |address| self.socket.connect(address));
        match aimed.and_then(|()| self.socket.send(packet)) {
            Err(error) if error.kind() != ErrorKind::WouldBlock => {
                self.dialer.handle_unreachable(now, &error)
            }
            _ => {}
        }
    }

    /// When to call [`Self::advance`] and [`Self::write`] next.
    pub fn next_wake(&mut self, now: Timestamp) -> Option<Timestamp> {
        let arrivals =
            self.pipes.iter().flat_map(|pipes| [pipes.up.next_arrival(), pipes.down.next_arrival()]);
        arrivals.chain([self.dialer.next_wake(now)]).flatten().min()
    }

    /// Gives up the seat. The goodbye skips the link, which nobody will empty again.
    pub fn leave(&mut self, now: Timestamp, scratch: &mut Scratch) {
        self.pipes = None;
        self.client().leave();
        self.write(now, scratch);
    }
}
