//! A client on QUIC packets: it dials, and dials again when the connection is lost. Does no I/O.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::BytesMut;
use quinn_proto::{DatagramEvent, Endpoint, EndpointConfig, RandomConnectionIdGenerator};
use tickwire_proto::quic::{Channel, Incoming, Origin, crypto_provider};
use tickwire_sim::{Code, Reason, Rng, Seed, Timestamp};

use super::Target;
use crate::Client;
use crate::redial::{Overdue, Redial};

/// For this long after bulk on the stream, acks and retransmissions do not wait for the next datagram.
const EAGER: Duration = Duration::from_millis(500);

struct Line {
    endpoint: Endpoint,
    channel: Channel,
    connected: bool,
    eager_until: Timestamp,
}

/// A [`Client`] and the QUIC connection that carries it. The caller moves the UDP packets.
pub struct Dialer {
    client: Client,
    /// The server that the client was given, and the one that it is dialling.
    home: Target,
    target: Target,
    has_moved: bool,
    origin: Origin,
    rng: Option<Rng>,
    line: Option<Line>,
    redial: Redial,
    flushing: bool,
}

impl Dialer {
    /// A dialer that dials on its first [`Self::advance`].
    pub fn new(target: Target, client: Client) -> Self {
        let origin = Origin(Instant::now());
        Self {
            client,
            home: target.clone(),
            target,
            has_moved: false,
            origin,
            rng: None,
            line: None,
            redial: Redial::new(Duration::ZERO),
            flushing: false,
        }
    }

    /// Makes QUIC's own choices repeatable, for tests. Keys still come from the system.
    pub fn seeded(mut self, seed: Seed) -> Self {
        self.rng = Some(Rng::new(seed));
        self
    }

    /// The client.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The client, to play with.
    pub fn client_mut(&mut self) -> &mut Client {
        &mut self.client
    }

    /// Where packets go from now on, once after each change: a redirect, or a lost server. Ask before
    /// sending each packet.
    pub fn take_new_address(&mut self) -> Option<SocketAddr> {
        std::mem::take(&mut self.has_moved).then_some(self.target.address)
    }

    fn dial(&mut self, now: Timestamp) {
        let target =
            match self.redial.contact().map_or(Ok(self.home.clone()), |contact| self.home.follow(contact)) {
                Ok(target) => target,
                Err(why) => {
                    return self.lose(
                        now,
                        Code::UNREACHABLE
                            .because(format!("the server named another that cannot be dialled: {why}")),
                    );
                }
            };
        self.has_moved |= target.address != self.target.address;
        self.target = target;
        let mut config = EndpointConfig::default();
        // A client has its socket to itself, so the server's packets need no connection id.
        config.cid_generator(|| Box::new(RandomConnectionIdGenerator::new(0)));
        let mut endpoint =
            Endpoint::new(Arc::new(config), None, false, self.rng.as_mut().map(|rng| rng.seed().0));
        let (instant, Target { address, host, config, .. }) = (self.origin.instant(now), &self.target);
        match endpoint.connect(instant, config.clone(), *address, host) {
            Ok((handle, connection)) => {
                let channel = Channel::new(instant, handle, connection);
                self.line = Some(Line { endpoint, channel, connected: false, eager_until: now });
            }
            Err(error) => self.lose(now, Code::TRANSPORT.because(error.to_string())),
        }
    }

    /// Drops the connection without a word: the seats are to be held, not given up.
    fn lose(&mut self, now: Timestamp, reason: Reason) {
        self.line = None;
        self.redial.lose(now, &mut self.client, reason);
    }

    /// The socket reports that nothing listens at the server's address. Anyone on the path can forge
    /// that, so it ends only a handshake.
    pub fn handle_unreachable(&mut self, now: Timestamp, error: &std::io::Error) {
        if self.line.as_ref().is_none_or(|line| line.connected) {
            return;
        }
        let reason =
            Code::UNREACHABLE.because(format!("no server answers at {}: {error}", self.target.address));
        if self.client.room().is_none() && self.redial.contact().is_none() {
            self.client.handle_disconnected(reason.clone(), false);
        }
        self.lose(now, reason);
    }

    /// Takes a UDP packet from the server.
    pub fn handle_packet(&mut self, now: Timestamp, packet: &[u8]) {
        let Some(line) = &mut self.line else { return };
        let event = line.endpoint.handle(
            self.origin.instant(now),
            self.target.address,
            None,
            None,
            BytesMut::from(packet),
            &mut Vec::new(),
        );
        if let Some(DatagramEvent::ConnectionEvent(_, event)) = event {
            line.channel.connection.handle_event(event);
            self.receive(now);
        }
    }

    fn receive(&mut self, now: Timestamp) {
        let Some(line) = &mut self.line else { return };
        line.channel.report_to(&mut line.endpoint);
        while let Some(incoming) = line.channel.receive() {
            self.redial.heard(now);
            match incoming {
                Incoming::Connected => {
                    line.connected = true;
                    self.client.handle_connected(now);
                }
                Incoming::Datagram(bytes) => self.client.handle_datagram(now, &bytes),
                Incoming::Stream(bytes) => {
                    if bytes.len() > 800 {
                        line.eager_until = now + EAGER;
                    }
                    self.client.handle_stream(now, &bytes);
                    self.redial.answered(now, &self.client);
                }
                Incoming::Lost(reason)
                    if !line.connected
                        && reason.code == Code::TRANSPORT
                        && reason.message.contains("certificate") =>
                {
                    let advice =
                        "pin the server's key, or give the server a certificate that this system trusts";
                    return self.lose(now, Code::TRANSPORT.because(format!("{}; {advice}", reason.message)));
                }
                Incoming::Lost(reason) => return self.lose(now, reason),
                Incoming::Streams => {}
            }
        }
    }

    /// Does what is due at `now`. Follow it with [`Self::poll_transmit`] until that returns false.
    pub fn advance(&mut self, now: Timestamp) {
        match self.redial.overdue(now, &self.client) {
            Some(Overdue::Answer) => {
                let advice = "check the address, and that UDP is not blocked";
                let message = format!("no server answers at {}; {advice}", self.target.address);
                self.lose(now, Code::UNREACHABLE.because(message));
            }
            Some(Overdue::Silent(reason)) => self.lose(now, reason),
            None => {}
        }
        let random = |bytes: &mut [u8]| crypto_provider().secure_random.fill(bytes).is_ok();
        if self.redial.should_dial(now, &mut self.client, random) {
            self.dial(now);
        }
        self.client.advance(now);
    }

    fn is_eager(&self, now: Timestamp) -> bool {
        !self.client.is_flowing() || self.line.as_ref().is_some_and(|line| now < line.eager_until)
    }

    /// Replaces the contents of `packet` with the next UDP packet for the server, if there is one.
    pub fn poll_transmit(&mut self, now: Timestamp, packet: &mut Vec<u8>) -> bool {
        let (eager, instant) = (self.is_eager(now), self.origin.instant(now));
        let (Some(line), outbox) = (&mut self.line, self.client.outbox()) else { return false };
        if !self.flushing {
            if !eager && outbox.datagrams.is_empty() && outbox.stream.is_empty() {
                return false;
            }
            if outbox.stream.len() > 800 {
                line.eager_until = now + EAGER;
            }
            if !line.connected {
                outbox.datagrams.clear();
            }
            line.channel.send(instant, outbox);
        }
        self.flushing = line.channel.poll_transmit(instant, packet).is_some();
        if !self.flushing {
            self.receive(now);
        }
        self.flushing
    }

    /// The latest time at which to call [`Self::advance`]; `None` once there is nothing left to do.
    pub fn next_wake(&mut self, now: Timestamp) -> Option<Timestamp> {
        if self.client.closed().is_some() {
            return None;
        }
        let (eager, backlog) = (self.is_eager(now), !self.client.outbox().stream.is_empty());
        let line = self.line.as_mut().map_or([None; 2], |line| {
            let timer =
                line.channel.connection.poll_timeout().filter(|_| eager).map(|at| self.origin.timestamp(at));
            [timer, backlog.then(|| now + Channel::FEED_INTERVAL)]
        });
        line.into_iter()
            .chain([self.redial.next_wake(&self.client), self.client.next_wake(now)])
            .flatten()
            .min()
    }
}
