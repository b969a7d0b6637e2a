//! A client with a UDP socket and the system's clock.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};

use tickwire_sim::Timestamp;

use super::{Dialer, Target, Trust};
use crate::{Client, Transport};

/// The most packets taken in one call, so that a flood cannot hold up a frame.
const MAX_READS: usize = 1024;

/// Why a connection could not be set up.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConnectError {
    /// The server's address is not valid, or its name is not known.
    #[error("cannot find the server {0:?} ({1}); give it as HOST:PORT")]
    Address(String, io::Error),
    /// TLS could not be set up.
    #[error("cannot set up TLS: {0}")]
    Tls(String),
    /// The socket could not be opened.
    #[error("cannot open a UDP socket to {0}: {1}")]
    Socket(SocketAddr, io::Error),
}

/// Looks up `HOST:PORT`. Of a name's addresses it takes IPv4 first, where servers listen by default.
pub fn resolve(server: &str, trust: Trust) -> Result<Target, ConnectError> {
    let found = server
        .to_socket_addrs()
        .and_then(|all| all.min_by_key(SocketAddr::is_ipv6).ok_or(ErrorKind::NotFound.into()));
    let address = found.map_err(|error| ConnectError::Address(server.to_owned(), error))?;
    let host = server.rsplit_once(':').map_or(server, |(host, _)| host).trim_matches(['[', ']']);
    Target::new(address, host, trust).map_err(|error| ConnectError::Tls(error.to_string()))
}

/// A [`Client`] connected over QUIC, to which it dereferences. It has no thread: call
/// [`Self::update`] on every frame. Dropping it leaves the room.
pub struct Connection {
    dialer: Dialer,
    socket: UdpSocket,
    origin: Instant,
    packet: Vec<u8>,
}

impl Connection {
    /// Starts to dial `HOST:PORT`. How that ends comes as the client's events.
    pub fn open(server: &str, trust: Trust, client: Client) -> Result<Self, ConnectError> {
        let target = resolve(server, trust)?;
        let socket =
            Self::socket_to(target.address).map_err(|error| ConnectError::Socket(target.address, error))?;
        Ok(Self { dialer: Dialer::new(target, client), socket, origin: Instant::now(), packet: Vec::new() })
    }

    /// A socket that does not block, and talks to `server` alone.
    #[doc(hidden)]
    pub fn socket_to(server: SocketAddr) -> io::Result<UdpSocket> {
        let socket = if server.is_ipv4() {
            UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))
        } else {
            UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0))
        }?;
        socket.connect(server)?;
        socket.set_nonblocking(true)?;
        Ok(socket)
    }

    /// The time, for the client's methods that ask for it.
    pub fn now(&self) -> Timestamp {
        self.origin.elapsed().into()
    }

    /// Reads what has come, advances the client and sends what is due. Returns the time that it used.
    pub fn update(&mut self) -> Timestamp {
        let (now, mut buffer) = (self.now(), [0; 2048]);
        for _ in 0..MAX_READS {
            match self.socket.recv(&mut buffer) {
                Ok(len) => self.dialer.handle_packet(now, &buffer[..len]),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => self.dialer.handle_unreachable(now, &error),
            }
        }
        self.dialer.advance(now);
        self.flush();
        now
    }

    /// Sends what is queued, so that a command need not wait for the next frame.
    pub fn flush(&mut self) {
        let now = self.now();
        while self.dialer.poll_transmit(now, &mut self.packet) {
            // A new socket, since the address may be of the other family.
            let aimed = self
                .dialer
                .take_new_address()
                .map_or(Ok(()), |address| Self::socket_to(address).map(|socket| self.socket = socket));
            match aimed.and_then(|()| self.socket.send(&self.packet)) {
                Err(error) if error.kind() != ErrorKind::WouldBlock => {
                    self.dialer.handle_unreachable(now, &error)
                }
                _ => {}
            }
        }
    }

    /// Sleeps until a packet comes, something is due, or `longest` has passed. For a client without frames.
    pub fn wait(&mut self, longest: Duration) -> io::Result<()> {
        let now = self.now();
        let timeout = self.dialer.next_wake(now).map_or(longest, |wake| longest.min(wake - now));
        if timeout.is_zero() {
            return Ok(());
        }
        self.socket.set_read_timeout(Some(timeout))?;
        self.socket.set_nonblocking(false)?;
        match self.socket.peek(&mut [0; 2048]) {
            Err(error)
                if !matches!(
                    error.kind(),
                    ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
                ) =>
            {
                self.dialer.handle_unreachable(self.now(), &error);
            }
            _ => {}
        }
        self.socket.set_nonblocking(true)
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
        self.leave();
        self.flush();
    }
}
