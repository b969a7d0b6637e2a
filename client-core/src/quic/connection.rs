//! A client with UDP sockets and the system's clock.

use std::io::{self, ErrorKind};
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use mio::{Events, Poll, Token};
use tickwire_sim::Timestamp;

use super::dialer::Dialer;
use super::error::ConnectError;
use super::path::Path;
use super::sockets::Sockets;
use super::target::resolve;
use super::trust::Trust;
use crate::client::Client;
use crate::dial::simulated_link::{Reliability, SimulatedLink};
use crate::transport::Transport;

/// More than any packet of a connection, which does not probe for a larger MTU.
const MAX_PACKET: usize = 2048;

/// A [`Client`] connected over QUIC, to which it dereferences. Call [`Self::update`] on every frame: no
/// thread does that for it. Dropping it leaves the room.
///
/// A lost connection is dialled again until a server gives the seat back or says that it is gone. Each attempt
/// has a new socket and looks the server's name up again, in the background, so either side's address may change.
pub struct Connection {
    dialer: Dialer,
    sockets: Sockets,
    poll: Poll,
    ready: Events,
    origin: Instant,
    packet: Vec<u8>,
    /// `None` until [`Self::simulate`] is called.
    bad_link: Option<BadLink>,
}

struct BadLink {
    up: SimulatedLink<(Path, Vec<u8>)>,
    down: SimulatedLink<(Path, Vec<u8>)>,
}

fn stopwatch() -> Duration {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    ORIGIN.elapsed()
}

impl Connection {
    /// Looks up `HOST:PORT`, which is the only time that a connection blocks, and starts to dial all of its
    /// addresses. How that ends comes as the client's events.
    pub fn open(server: &str, trust: Trust, client: Client) -> Result<Self, ConnectError> {
        let target = resolve(server, trust)?;
        let no_socket = |error| ConnectError::Socket(target.address(), error);
        target.check_route().map_err(no_socket)?;
        let poll = Poll::new().map_err(no_socket)?;
        let registry = poll.registry().try_clone().map_err(no_socket)?;
        Ok(Self {
            dialer: Dialer::new(target, client.with_stopwatch(stopwatch)),
            sockets: Sockets::new(Arc::new(registry), Token(0)),
            poll,
            ready: Events::with_capacity(16),
            origin: Instant::now(),
            packet: Vec::new(),
            bad_link: None,
        })
    }

    /// Sets how long the first join waits for a server that says nothing: 10 s by default. One that answers
    /// slowly is given the round trips that a join takes.
    pub fn set_join_timeout(&mut self, timeout: Duration) {
        self.dialer.set_join_timeout(timeout);
    }

    /// Closes the client once it has been without its room for this long. By default there is no limit, since
    /// only a server knows whether the seat is still held.
    pub fn set_reconnect_timeout(&mut self, timeout: Option<Duration>) {
        self.dialer.set_reconnect_timeout(timeout);
    }

    /// Makes the link worse: adds `rtt` to the round trip, and loses a share of the packets each way.
    pub fn simulate(&mut self, rtt: Duration, loss: f32) {
        let BadLink { up, down } = self
            .bad_link
            .get_or_insert_with(|| BadLink { up: SimulatedLink::new(1), down: SimulatedLink::new(2) });
        for direction in [up, down] {
            direction.delay = rtt / 2;
            direction.loss = loss;
        }
    }

    /// A socket that does not block, and talks to `server` alone.
    #[cfg(feature = "test-hooks")]
    pub fn socket_to(server: std::net::SocketAddr) -> io::Result<std::net::UdpSocket> {
        super::udp::socket_to(server)
    }

    /// The time, for the client's methods that ask for it.
    pub fn now(&self) -> Timestamp {
        self.origin.elapsed().into()
    }

    /// Reads what has come, advances the client and sends what is due. Returns the time that it used.
    pub fn update(&mut self) -> Timestamp {
        let now = self.now();
        self.sockets.read(&mut [0; MAX_PACKET], |path, packet| match (packet, &mut self.bad_link) {
            (Ok(packet), None) => self.dialer.handle_packet(now, path, packet),
            (Ok(packet), Some(link)) => link.down.send(now, (path, packet.to_vec()), Reliability::Unreliable),
            (Err(error), _) => self.dialer.handle_unreachable(now, path, &error),
        });
        while let Some((path, packet)) = self.bad_link.as_mut().and_then(|link| link.down.receive(now)) {
            self.dialer.handle_packet(now, path, &packet);
        }
        self.dialer.advance(now);
        self.sockets.maintain(now, &mut self.dialer);
        self.flush();
        now
    }

    /// Sends what is queued, so that a command need not wait for the next frame.
    pub fn flush(&mut self) {
        let now = self.now();
        while let Some(path) = self.dialer.poll_transmit(now, &mut self.packet) {
            match &mut self.bad_link {
                None => self.sockets.send(now, &mut self.dialer, path, &self.packet),
                Some(link) => link.up.send(now, (path, self.packet.clone()), Reliability::Unreliable),
            }
        }
        while let Some((path, packet)) = self.bad_link.as_mut().and_then(|link| link.up.receive(now)) {
            // A path that was given up meanwhile has no socket any more.
            if self.dialer.paths().any(|used| used == path) {
                self.sockets.send(now, &mut self.dialer, path, &packet);
            }
        }
    }

    /// Sleeps until a packet comes, something is due, or `longest` has passed. For a client without frames.
    pub fn wait(&mut self, longest: Duration) -> io::Result<()> {
        let now = self.now();
        let arrivals =
            self.bad_link.iter().flat_map(|link| [link.up.next_arrival(), link.down.next_arrival()]);
        let wake = arrivals.flatten().chain(self.dialer.next_wake(now)).min();
        let timeout = wake.map_or(longest, |wake| longest.min(wake - now));
        match self.poll.poll(&mut self.ready, Some(timeout)) {
            Err(error) if error.kind() == ErrorKind::Interrupted => Ok(()),
            outcome => outcome,
        }
    }
}

impl Transport for Connection {
    fn update(&mut self) -> Timestamp {
        Connection::update(self)
    }
}

impl Deref for Connection {
    type Target = Client;

    fn deref(&self) -> &Client {
        self.dialer.client()
    }
}

impl DerefMut for Connection {
    fn deref_mut(&mut self) -> &mut Client {
        self.dialer.client_mut()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // The goodbye cannot wait on a simulated link.
        self.bad_link = None;
        self.leave();
        self.flush();
    }
}
