//! The baseline's clients, which behave on the wire as the load test's do: a socket each, no connection
//! id, and no packet but those that carry a datagram, so that acks ride along.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use bytes::{Bytes, BytesMut};
use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Token};
use quinn_proto::{DatagramEvent, Endpoint, EndpointConfig, RandomConnectionIdGenerator};
use tickwire_client_core::quic::{Connection, Target, Trust};
use tickwire_proto::quic::{Channel, Incoming};

use super::{BYTES_UP, PERIOD};

/// On loopback a sender pays for waking its receiver. Like the load test, this loop wakes by itself.
const BEAT: Duration = Duration::from_millis(1);
const DIAL_GAP: Duration = Duration::from_millis(4);
/// Time for the last handshakes and the server's MTU probes to finish.
const SETTLING: Duration = Duration::from_secs(1);

pub struct Clients {
    poll: Poll,
    ready: Events,
    clients: Vec<Client>,
    packet: Vec<u8>,
}

impl Clients {
    pub fn connect(server: SocketAddr, count: u16) -> Result<Self> {
        let target = Target::new(server, "localhost", Trust::System)?;
        let ready = Events::with_capacity(count.into());
        let mut all = Self { poll: Poll::new()?, ready, clients: Vec::new(), packet: Vec::new() };
        for index in 0..count.into() {
            let mut client = Client::dial(&target)?;
            all.poll.registry().register(&mut client.socket, Token(index), Interest::READABLE)?;
            all.clients.push(client);
            all.run(DIAL_GAP)?;
        }
        all.run(SETTLING)?;
        ensure!(
            all.clients.iter().all(|client| client.is_flowing),
            "not every client reached the baseline server"
        );
        Ok(all)
    }

    /// Returns the number of datagrams received.
    pub fn run(&mut self, span: Duration) -> Result<u64> {
        let (end, mut received) = (Instant::now() + span, 0);
        while let Some(now) = Some(Instant::now()).filter(|&now| now < end) {
            match self.poll.poll(&mut self.ready, Some(Duration::ZERO)) {
                Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error.into()),
                _ => {}
            }
            for event in &self.ready {
                received += self.clients[event.token().0].read(now)?;
            }
            for client in self.clients.iter_mut().filter(|client| !client.is_flowing || client.due <= now) {
                client.write(now, &mut self.packet)?;
            }
            std::thread::sleep(BEAT.saturating_sub(now.elapsed()));
        }
        Ok(received)
    }
}

struct Client {
    socket: UdpSocket,
    endpoint: Endpoint,
    channel: Channel,
    server: SocketAddr,
    /// Whether the server's datagrams have begun to arrive.
    is_flowing: bool,
    due: Instant,
}

impl Client {
    fn dial(target: &Target) -> Result<Self> {
        let (now, server, mut config) = (Instant::now(), target.address(), EndpointConfig::default());
        config.cid_generator(|| Box::new(RandomConnectionIdGenerator::new(0)));
        let mut endpoint = Endpoint::new(Arc::new(config), None, false, None);
        let (handle, connection) =
            endpoint.connect(now, target.quic_config().clone(), server, "localhost")?;
        let (socket, channel) =
            (UdpSocket::from_std(Connection::socket_to(server)?), Channel::new(now, handle, connection));
        Ok(Self { socket, endpoint, channel, server, is_flowing: false, due: now })
    }

    fn read(&mut self, now: Instant) -> Result<u64> {
        let (mut buffer, mut received) = ([0; 2048], 0);
        loop {
            let packet = match self.socket.recv(&mut buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(received),
                len => BytesMut::from(&buffer[..len?]),
            };
            if let Some(DatagramEvent::ConnectionEvent(_, event)) =
                self.endpoint.handle(now, self.server, None, None, packet, &mut Vec::new())
            {
                self.channel.connection.handle_event(event);
            }
            self.channel.report_to(&mut self.endpoint);
            while let Some(incoming) = self.channel.receive() {
                match incoming {
                    Incoming::Datagram(_) => (self.is_flowing, received) = (true, received + 1),
                    Incoming::Lost(reason) => bail!("a baseline client was dropped: {reason}"),
                    Incoming::Connected | Incoming::Stream(_) | Incoming::Streams => {}
                }
            }
        }
    }

    fn write(&mut self, now: Instant, packet: &mut Vec<u8>) -> Result<()> {
        if self.is_flowing {
            self.channel.connection.datagrams().send(Bytes::from_static(&[0; BYTES_UP]), true)?;
        }
        // Skipping whole periods keeps the clients' phases spread after a stall.
        while self.due <= now {
            self.due += PERIOD;
        }
        while self.channel.poll_transmit(now, packet).is_some() {
            self.socket.send(packet)?;
        }
        Ok(())
    }
}
