//! One synthetic player: a client, its socket, and the simulated link between them.

use std::io::{self, ErrorKind};

use mio::net::UdpSocket;
use tickwire_client_core::quic::{Connection, Dialer, Target};
use tickwire_client_core::{Client, Event, Sample, Stats};
use tickwire_sim::{Reason, Timestamp};
use tickwire_sim_tests::{Link, Pipe};

use super::tally::Tally;

/// More than a socket's buffer holds, so only a flood can reach it.
const MAX_READS: usize = 4096;

struct Pipes {
    up: Pipe,
    down: Pipe,
}

/// Packet buffers that all players share.
pub struct Scratch {
    incoming: [u8; 2048],
    outgoing: Vec<u8>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self { incoming: [0; 2048], outgoing: Vec::new() }
    }
}

pub struct Player {
    pub socket: UdpSocket,
    dialer: Dialer,
    /// `None` on a perfect link.
    pipes: Option<Box<Pipes>>,
    /// The client's counters as far as the tally has them.
    tallied: Stats,
    joined: bool,
    dropped: bool,
}

impl Player {
    pub fn new(client: Client, target: &Target, link: Link, seed: u64) -> io::Result<Self> {
        let socket = UdpSocket::from_std(Connection::socket_to(target.address())?);
        let pipe = |direction: u64| Pipe::new(link, (direction << 32 | seed).into());
        let pipes = (link != Link::default()).then(|| Box::new(Pipes { up: pipe(1), down: pipe(2) }));
        let dialer = Dialer::new(target.clone(), client);
        Ok(Self { socket, dialer, pipes, tallied: Stats::default(), joined: false, dropped: false })
    }

    /// Empties the socket.
    pub fn read(&mut self, now: Timestamp, scratch: &mut Scratch, tally: &mut Tally) {
        for _ in 0..MAX_READS {
            match self.socket.recv(&mut scratch.incoming) {
                Ok(len) => {
                    tally.traffic.bytes_down += len as u64;
                    match &mut self.pipes {
                        Some(pipes) => pipes.down.send(now, &scratch.incoming[..len]),
                        None => self.dialer.handle_packet(now, &scratch.incoming[..len]),
                    }
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => self.dialer.handle_unreachable(now, &error),
            }
        }
        self.write(now, scratch, tally);
        self.count(tally);
    }

    /// Does what [`Self::next_wake`] asked to be woken for.
    pub fn wake(&mut self, now: Timestamp, scratch: &mut Scratch, tally: &mut Tally) {
        while let Some(packet) = self.pipes.as_mut().and_then(|pipes| pipes.down.receive(now)) {
            self.dialer.handle_packet(now, &packet);
        }
        self.dialer.advance(now);
        self.write(now, scratch, tally);
        self.count(tally);
    }

    pub fn next_wake(&mut self, now: Timestamp) -> Option<Timestamp> {
        let arrivals =
            self.pipes.iter().flat_map(|pipes| [pipes.up.next_arrival(), pipes.down.next_arrival()]);
        arrivals.chain([self.dialer.next_wake(now)]).flatten().min()
    }

    /// Gives up the seat. The goodbye skips the link, which nobody will empty again.
    pub fn leave(&mut self, now: Timestamp, scratch: &mut Scratch, tally: &mut Tally) {
        self.pipes = None;
        self.dialer.client_mut().leave();
        self.write(now, scratch, tally);
    }

    /// Whether it has lost its connection, be it only for a time.
    pub fn is_dropped(&self) -> bool {
        self.dropped
    }

    fn write(&mut self, now: Timestamp, scratch: &mut Scratch, tally: &mut Tally) {
        while self.dialer.poll_transmit(now, &mut scratch.outgoing) {
            tally.traffic.bytes_up += scratch.outgoing.len() as u64;
            match &mut self.pipes {
                Some(pipes) => pipes.up.send(now, &scratch.outgoing),
                None => self.send(now, &scratch.outgoing),
            }
        }
        while let Some(packet) = self.pipes.as_mut().and_then(|pipes| pipes.up.receive(now)) {
            self.send(now, &packet);
        }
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

    fn count(&mut self, tally: &mut Tally) {
        while let Some(event) = self.dialer.client_mut().poll_event() {
            match event {
                Event::Joined if !self.joined && !self.dropped => {
                    self.joined = true;
                    tally.attendance.joined += 1;
                    tally.attendance.dialling -= 1;
                }
                Event::Reconnecting(reason) if reason.code == tickwire_sim::Code::MOVED => {}
                Event::Reconnecting(reason) | Event::Closed(reason) => self.count_drop(reason, tally),
                _ => {}
            }
        }
        while let Some(sample) = self.dialer.client_mut().poll_sample() {
            if let Sample::InputLatency(latency) = sample {
                tally.traffic.input_latency.record(latency);
            }
        }
        let client = self.dialer.client();
        let stats = client.stats();
        if stats.updates > self.tallied.updates {
            match client.start().and_then(|start| start.sync) {
                Some(_) => tally.traffic.interpolation_delay.record(stats.interpolation_delay),
                None => tally.attendance.turn_based = true,
            }
        }
        tally.traffic.updates += stats.updates - self.tallied.updates;
        tally.attendance.decode_errors += stats.decode_errors - self.tallied.decode_errors;
        tally.attendance.desyncs += stats.desyncs - self.tallied.desyncs;
        self.tallied = stats;
    }

    fn count_drop(&mut self, reason: Reason, tally: &mut Tally) {
        if !std::mem::replace(&mut self.dropped, true) {
            tally.attendance.dropped += 1;
            tally.attendance.dialling -= usize::from(!self.joined);
            tally.attendance.first_drop.get_or_insert(reason);
        }
    }
}
