//! A player's device on the virtual network: a client with its own clock, its address and its link.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use tickwire_client_core::quic::{Dialer, Path};
use tickwire_client_core::{Event, Sample};
use tickwire_sim::{Rng, Timestamp};

use crate::link::{Link, Pipe};

pub(crate) const NEVER: Timestamp = Timestamp::from_micros(u64::MAX);
/// A range reserved for documentation. Once each of its addresses has a device, further devices share them.
const SUBNET: Ipv4Addr = Ipv4Addr::new(198, 51, 100, 0);
const ADDRESSES: usize = 256;
/// Each device has this many ports of its address, and its sockets take them in turn.
const PORTS: u64 = 1024;
/// Odd, so that no port comes round again soon.
const REBINDING_SHIFT: u64 = 257;
const MILLION: u64 = 1_000_000;
/// The most that a device's clock gains or loses, in parts per million.
const MAX_DRIFT: u64 = 200;
/// Makes the virtual clock move on, even for a client that asks to be woken at once.
const MIN_SLEEP: Duration = Duration::from_micros(50);

/// A clock that starts at an arbitrary time, and runs a little fast or slow.
struct DriftingClock {
    start_micros: u64,
    /// In millionths of the true rate.
    rate: u64,
}

impl DriftingClock {
    fn random(rng: &mut Rng) -> Self {
        Self { start_micros: rng.below(1 << 32), rate: MILLION - MAX_DRIFT + rng.below(2 * MAX_DRIFT) }
    }

    fn read(&self, now: Timestamp) -> Timestamp {
        let elapsed = u128::from(now.as_micros()) * u128::from(self.rate) / u128::from(MILLION);
        Timestamp::from_micros(self.start_micros + elapsed as u64)
    }
}

/// Every `now` here is the true time.
pub(crate) struct Device {
    pub dialer: Dialer,
    pub up: Pipe<Path>,
    pub down: Pipe<Path>,
    pub events: Vec<Event>,
    pub samples: Vec<Sample>,
    /// With the first of its ports.
    address: SocketAddr,
    /// How far a NAT has moved its sockets' ports.
    port_shift: u64,
    /// Sockets below this number were opened on a network that the device has left.
    first_live_path: u64,
    clock: DriftingClock,
    /// `None` if it has no frames, and acts on each packet at once.
    fps: Option<u32>,
    /// The real time that the end of its last turn took.
    pub sending_time: Duration,
    next_turn: Timestamp,
    asleep_until: Timestamp,
}

impl Device {
    /// The device of client `index`, whose first turn is due at once.
    pub fn new(
        index: usize,
        dialer: Dialer,
        link: Link,
        fps: Option<u32>,
        now: Timestamp,
        rng: &mut Rng,
    ) -> Self {
        let ip = Ipv4Addr::from_bits(SUBNET.to_bits() + (index % ADDRESSES) as u32);
        let first_port = PORTS * (1 + index / ADDRESSES) as u64;
        Self {
            dialer: dialer.seeded(rng.seed()),
            up: Pipe::new(link, rng.seed()),
            down: Pipe::new(link, rng.seed()),
            events: Vec::new(),
            samples: Vec::new(),
            address: (ip, first_port as u16).into(),
            port_shift: 0,
            first_live_path: 0,
            clock: DriftingClock::random(rng),
            fps,
            sending_time: Duration::ZERO,
            next_turn: now,
            asleep_until: Timestamp::ZERO,
        }
    }

    /// The time on its own clock.
    pub fn local_time(&self, now: Timestamp) -> Timestamp {
        self.clock.read(now)
    }

    /// Where the server sees a socket's packets come from.
    pub fn address_of(&self, path: Path) -> SocketAddr {
        let port_offset = (path.number + self.port_shift) % PORTS;
        SocketAddr::new(self.address.ip(), self.address.port() + port_offset as u16)
    }

    /// The open socket that a packet to `address` reaches, if it is one of this device's.
    pub fn path_at(&self, address: SocketAddr) -> Option<Path> {
        if address.ip() != self.address.ip() {
            return None;
        }
        self.dialer
            .paths()
            .find(|&path| path.number >= self.first_live_path && self.address_of(path) == address)
    }

    /// When its next turn is.
    pub fn due(&self) -> Timestamp {
        let mut due = self.next_turn;
        if self.fps.is_none()
            && let Some(arrival) = self.down.next_arrival()
        {
            due = due.min(arrival);
        }
        due.max(self.asleep_until)
    }

    /// Hands the client the packets that have arrived.
    pub fn begin_turn(&mut self, now: Timestamp) {
        let local = self.local_time(now);
        while let Some((path, bytes)) = self.down.receive_labelled(now) {
            self.dialer.handle_packet(local, path, &bytes);
        }
    }

    pub fn end_turn(&mut self, now: Timestamp) {
        self.flush(now);
        if let Some(fps) = self.fps {
            self.next_turn = now + Duration::from_secs(1) / fps.max(1);
        }
    }

    /// Advances the client, sends its packets, and collects its events and samples.
    pub fn flush(&mut self, now: Timestamp) {
        let local = self.local_time(now);
        self.dialer.advance(local);
        let mut packet = Vec::new();
        while let Some(path) = self.dialer.poll_transmit(local, &mut packet) {
            if path.number >= self.first_live_path {
                self.up.send_labelled(now, path, &packet);
            }
        }
        while let Some(event) = self.dialer.client_mut().poll_event() {
            self.events.push(event);
        }
        while let Some(sample) = self.dialer.client_mut().poll_sample() {
            self.samples.push(sample);
        }
        if self.fps.is_none() {
            self.next_turn = match self.dialer.next_wake(local) {
                Some(wake) => now + (wake - local).max(MIN_SLEEP),
                None => NEVER,
            };
        }
    }

    pub fn set_fps(&mut self, now: Timestamp, fps: u32) {
        self.fps = Some(fps);
        self.next_turn = now;
    }

    pub fn sleep_until(&mut self, time: Timestamp) {
        self.asleep_until = time;
    }

    pub fn rebind_ports(&mut self) {
        self.port_shift += REBINDING_SHIFT;
    }

    pub fn leave_network(&mut self) {
        if let Some(last) = self.dialer.paths().map(|path| path.number).max() {
            self.first_live_path = last + 1;
        }
    }
}
