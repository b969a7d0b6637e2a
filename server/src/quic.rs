//! A host on QUIC packets. Does no I/O: real sockets and the virtual network both drive this.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::BytesMut;
use quinn_proto::crypto::rustls::QuicServerConfig;
use quinn_proto::{
    ConnectionEvent, ConnectionHandle, DatagramEvent, Endpoint, EndpointConfig, HashedConnectionIdGenerator,
    ServerConfig, Transmit, VarInt,
};
use tickwire_proto::quic::{Channel, Incoming, Origin, transport_config};
use tickwire_proto::{Code, Reason, Timestamp, prefetch};
use tickwire_sim::Seed;

use crate::context::PeerId;
use crate::gate::{Gate, Verdict};
use crate::{Host, Identity, Secret};

/// For this long after bulk on the stream, a paced connection still answers each packet at once.
const EAGER: Duration = Duration::from_millis(800);
const BULK: usize = 800;

/// A UDP packet to send.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Packet<'a> {
    /// Where it goes.
    pub to: SocketAddr,
    /// The local address that the client wrote to, where the socket has several.
    pub from: Option<IpAddr>,
    /// Its payload.
    pub bytes: &'a [u8],
}

struct Session {
    channel: Channel,
    /// The address that the gate counted it under.
    address: IpAddr,
    /// `None` before the handshake is done and after the connection has ended.
    peer: Option<PeerId>,
    timer: Option<Timestamp>,
    eager_until: Timestamp,
    dirty: bool,
}

/// A [`Host`] behind a QUIC endpoint.
///
/// Feed it packets, then call [`Self::advance`] until it returns `None`. A real-time client is sent
/// packets only when its room has a datagram for it, and its acks and timers wait for those moments.
pub struct QuicHost {
    host: Host,
    endpoint: Endpoint,
    origin: Origin,
    gate: Gate,
    /// By connection handle.
    sessions: Vec<Option<Box<Session>>>,
    /// By peer id.
    handles: Vec<usize>,
    timers: BTreeSet<(Timestamp, usize)>,
    /// The sessions to flush, each once.
    dirty: Vec<usize>,
    /// The last packet, which waits for the next one while its connection is loaded into the cache.
    held: Option<(Timestamp, usize, ConnectionEvent)>,
    buffer: Vec<u8>,
    accepting: bool,
}

fn emit(transmit: &Transmit, buffer: &[u8], send: &mut impl FnMut(Packet<'_>)) {
    send(Packet { to: transmit.destination, from: transmit.src_ip, bytes: &buffer[..transmit.size] });
}

impl QuicHost {
    /// Puts `host` behind an endpoint. `seed` makes QUIC's own choices repeatable, for tests.
    pub fn new(
        host: Host,
        identity: &Identity,
        secret: &Secret,
        seed: Option<Seed>,
    ) -> Result<Self, rustls::Error> {
        let crypto = QuicServerConfig::try_from(identity.tls_config()?)
            .map_err(|error| rustls::Error::General(error.to_string()))?;
        let mut transport = transport_config(host.config().rooms.idle_seconds.0);
        transport.max_concurrent_bidi_streams(VarInt::from_u32(1));
        let mut server = ServerConfig::with_crypto(Arc::new(crypto));
        server.transport_config(Arc::new(transport));

        // With lasting keys, a restarted server can tell its old clients at once that it has forgotten them.
        let mut config = EndpointConfig::new(Arc::new(secret.derive("stateless resets")));
        let id_key = ring::hmac::sign(&secret.derive("connection ids"), &[])
            .as_ref()
            .iter()
            .take(8)
            .fold(0, |key, &byte| key << 8 | u64::from(byte));
        config
            .cid_generator(move || Box::new(HashedConnectionIdGenerator::from_key(id_key)))
            .min_reset_interval(Duration::from_micros(200));
        Ok(Self {
            host,
            endpoint: Endpoint::new(Arc::new(config), Some(Arc::new(server)), false, seed.map(|seed| seed.0)),
            origin: Origin(Instant::now()),
            gate: Gate::default(),
            sessions: Vec::new(),
            handles: Vec::new(),
            timers: BTreeSet::new(),
            dirty: Vec::new(),
            held: None,
            buffer: Vec::new(),
            accepting: true,
        })
    }

    /// The rooms.
    pub fn host(&self) -> &Host {
        &self.host
    }

    /// The rooms, to change them. Follow it with [`Self::advance`].
    pub fn host_mut(&mut self) -> &mut Host {
        self.deliver_held();
        &mut self.host
    }

    /// Takes a UDP packet. `local` is the address that it was sent to, if the socket tells.
    pub fn handle_packet(
        &mut self,
        now: Timestamp,
        from: SocketAddr,
        local: Option<IpAddr>,
        bytes: &[u8],
        send: &mut impl FnMut(Packet<'_>),
    ) {
        self.buffer.clear();
        match self.endpoint.handle(
            self.origin.instant(now),
            from,
            local,
            None,
            BytesMut::from(bytes),
            &mut self.buffer,
        ) {
            Some(DatagramEvent::ConnectionEvent(ConnectionHandle(handle), event)) => {
                if let Some(Some(session)) = self.sessions.get(handle) {
                    prefetch(&**session);
                    let earlier = self.held.replace((now, handle, event));
                    self.deliver(earlier);
                }
            }
            Some(DatagramEvent::NewConnection(incoming)) => {
                if let Some(transmit) = self.greet(now, incoming) {
                    emit(&transmit, &self.buffer, send);
                }
            }
            Some(DatagramEvent::Response(transmit)) => emit(&transmit, &self.buffer, send),
            None => {}
        }
    }

    fn deliver_held(&mut self) {
        let last = self.held.take();
        self.deliver(last);
    }

    fn deliver(&mut self, packet: Option<(Timestamp, usize, ConnectionEvent)>) {
        let Some((now, handle, event)) = packet else { return };
        let Some(session) = &mut self.sessions[handle] else { return };
        session.peer.into_iter().for_each(|peer| self.host.prefetch(peer));
        session.channel.connection.handle_event(event);
        self.receive(now, handle);
        if !self.is_paced(now, handle) {
            self.mark(handle);
        }
    }

    fn greet(&mut self, now: Timestamp, incoming: quinn_proto::Incoming) -> Option<Transmit> {
        let (address, proven) =
            (incoming.remote_address().ip(), incoming.remote_address_validated() || !incoming.may_retry());
        let verdict = if self.accepting {
            self.gate.judge(now, &self.host.config().limits, address, proven)
        } else {
            Verdict::Refuse
        };
        match verdict {
            Verdict::Refuse => {
                self.host.metrics().refused(&Code::SERVER_FULL);
                Some(self.endpoint.refuse(incoming, &mut self.buffer))
            }
            Verdict::Challenge => {
                self.host.metrics().retries.increment(1);
                self.endpoint
                    .retry(incoming, &mut self.buffer)
                    .map_err(|error| self.endpoint.ignore(error.into_incoming()))
                    .ok()
            }
            Verdict::Postpone => {
                self.host.metrics().retries.increment(1);
                self.endpoint.ignore(incoming);
                None
            }
            Verdict::Accept => {
                match self.endpoint.accept(incoming, self.origin.instant(now), &mut self.buffer, None) {
                    Ok((handle, connection)) => {
                        let channel = Channel::new(self.origin.instant(now), handle, connection);
                        self.sessions.resize_with(self.sessions.len().max(handle.0 + 1), || None);
                        self.sessions[handle.0] = Some(Box::new(Session {
                            channel,
                            address,
                            peer: None,
                            timer: None,
                            eager_until: now,
                            dirty: false,
                        }));
                        self.mark(handle.0);
                        None
                    }
                    Err(error) => {
                        self.gate.release(address);
                        error.response
                    }
                }
            }
        }
    }

    fn is_paced(&self, now: Timestamp, handle: usize) -> bool {
        self.sessions[handle].as_ref().is_some_and(|session| {
            now >= session.eager_until && session.peer.is_some_and(|peer| self.host.is_paced(peer))
        })
    }

    fn mark(&mut self, handle: usize) {
        if let Some(session) = self.sessions[handle].as_mut().filter(|session| !session.dirty) {
            session.dirty = true;
            self.dirty.push(handle);
        }
    }

    fn receive(&mut self, now: Timestamp, handle: usize) {
        let Some(session) = &mut self.sessions[handle] else { return };
        while let Some(incoming) = session.channel.receive() {
            match (incoming, session.peer) {
                (Incoming::Connected, _) if self.accepting => {
                    let peer = *session.peer.insert(self.host.handle_connected(now, session.address));
                    self.handles.resize(self.handles.len().max(peer.0 + 1), 0);
                    self.handles[peer.0] = handle;
                }
                (Incoming::Connected, _) => session
                    .channel
                    .close(self.origin.instant(now), &Code::SHUTDOWN.because("the server is stopping")),
                (Incoming::Datagram(bytes), Some(peer)) => self.host.handle_datagram(now, peer, &bytes),
                (Incoming::Stream(bytes), Some(peer)) => self.host.handle_stream(now, peer, &bytes),
                (Incoming::Lost(reason), _) => {
                    session.channel.close(self.origin.instant(now), &reason);
                    Self::part(&mut self.host, now, session, &reason);
                }
                _ => {}
            }
        }
    }

    fn part(host: &mut Host, now: Timestamp, session: &mut Session, reason: &Reason) {
        if let Some(peer) = session.peer.take() {
            host.handle_disconnected(now, peer, reason);
        }
    }

    fn flush(&mut self, now: Timestamp, handle: usize, send: &mut impl FnMut(Packet<'_>)) {
        let (Some(session), instant, mut backlog) =
            (&mut self.sessions[handle], self.origin.instant(now), false)
        else {
            return;
        };
        session.dirty = false;
        if let Some(outbox) = session.peer.and_then(|peer| self.host.outbox(peer)) {
            if outbox.stream.len() > BULK {
                session.eager_until = now + EAGER;
            }
            session.channel.send(instant, outbox);
            backlog = !outbox.stream.is_empty();
            if let Some(reason) = outbox.close.clone() {
                Self::part(&mut self.host, now, session, &reason);
            }
        }
        while let Some(transmit) = session.channel.poll_transmit(instant, &mut self.buffer) {
            emit(&transmit, &self.buffer, send);
        }
        session.channel.report_to(&mut self.endpoint);
        self.receive(now, handle);
        self.set_timer(now, handle, backlog);
    }

    fn set_timer(&mut self, now: Timestamp, handle: usize, backlog: bool) {
        let paced = self.is_paced(now, handle);
        let Some(session) = &mut self.sessions[handle] else { return };
        let drained = session.channel.connection.is_drained();
        // A paced connection's timers run whenever its room wakes it.
        let due = match drained || paced && !backlog {
            true => None,
            false => {
                let timeout = session
                    .channel
                    .connection
                    .poll_timeout()
                    .map(|at| self.origin.timestamp(at).max(now + Duration::from_micros(1)));
                timeout.into_iter().chain(backlog.then(|| now + Channel::FEED_INTERVAL)).min()
            }
        };
        if session.timer != due {
            if let Some(old) = std::mem::replace(&mut session.timer, due) {
                self.timers.remove(&(old, handle));
            }
            self.timers.extend(due.map(|due| (due, handle)));
        }
        if drained {
            Self::part(&mut self.host, now, session, &Code::TIMEOUT.because("the connection has ended"));
            self.gate.release(session.address);
            self.sessions[handle] = None;
        }
    }

    fn flush_all(&mut self, now: Timestamp, send: &mut impl FnMut(Packet<'_>)) {
        loop {
            while let Some(peer) = self.host.poll_ready() {
                self.mark(self.handles[peer.0]);
            }
            let Some(handle) = self.dirty.pop() else { return };
            self.dirty.last().and_then(|&next| self.sessions[next].as_deref()).into_iter().for_each(prefetch);
            self.flush(now, handle, send);
        }
    }

    /// Runs the one room that is most overdue, and sends every packet that is due. Returns how many
    /// ticks that stepped, or `None` once no room is due.
    pub fn advance(&mut self, now: Timestamp, send: &mut impl FnMut(Packet<'_>)) -> Option<u64> {
        self.deliver_held();
        let stepped = self.host.advance(now);
        while let Some(&(due, handle)) = self.timers.first().filter(|(due, _)| *due <= now) {
            self.timers.remove(&(due, handle));
            self.sessions[handle].iter_mut().for_each(|session| session.timer = None);
            self.mark(handle);
        }
        self.flush_all(now, send);
        stepped
    }

    /// When [`Self::advance`] next has something to do.
    pub fn next_wake(&self) -> Option<Timestamp> {
        self.timers.first().map(|first| first.0).into_iter().chain(self.host.next_wake()).min()
    }

    /// Ends every room and connection. Keep driving it for a moment, so that the reason gets through loss.
    pub fn shut_down(&mut self, now: Timestamp) {
        self.accepting = false;
        self.host_mut().shut_down(now);
    }

    /// The connections that QUIC still knows, those in handshake or closing included.
    pub fn open_connections(&self) -> usize {
        self.endpoint.open_connections()
    }
}
