//! A client that keeps its connection alive and never reads its stream. A real client always reads,
//! so this story has a loop of its own, with a bare QUIC connection in it.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use quinn_proto::{Connection, ConnectionError, DatagramEvent, Dir, Endpoint};
use tickwire_client_core::quic::{Dialer, Target, Trust};
use tickwire_client_core::{Client, Event, Join};
use tickwire_host::Host;
use tickwire_proto::message::ClientMessage;
use tickwire_proto::quic::TimeOrigin;
use tickwire_proto::stream::{framed, greeting};
use tickwire_server::Config;
use tickwire_server::test_hooks::{QuicHost, Secret, ServerCertificate, UdpPacket};
use tickwire_sim::{Games, Timestamp};
use tickwire_sim_tests::{Link, Pipe};

use crate::probe::Probe;
use crate::{millis, secs};

/// From a range reserved for documentation. No socket is ever opened.
fn address(host: u8) -> SocketAddr {
    ([192, 0, 2, host], 4433).into()
}

fn join(name: &str) -> Join {
    let mut join = Join::new("probe", name).in_room("test");
    join.options = r#"{"ticking": true}"#.to_owned();
    join
}

struct Deaf {
    endpoint: Endpoint,
    connection: Connection,
    origin: TimeOrigin,
    closed: Option<String>,
}

impl Deaf {
    fn dial(target: &Target) -> Self {
        let origin = TimeOrigin(Instant::now());
        let mut endpoint = Endpoint::new(Arc::default(), None, false, Some([1; 32]));
        let (_, connection) =
            endpoint.connect(origin.0, target.quic_config().clone(), target.address(), "localhost").unwrap();
        Self { endpoint, connection, origin, closed: None }
    }

    fn turn(&mut self, now: Timestamp, down: &mut Pipe, up: &mut Pipe) {
        let (instant, server) = (self.origin.instant(now), self.connection.remote_address());
        while let Some(bytes) = down.receive(now) {
            let event = self.endpoint.handle(instant, server, None, None, bytes[..].into(), &mut Vec::new());
            if let Some(DatagramEvent::ConnectionEvent(_, event)) = event {
                self.connection.handle_event(event);
            }
        }
        self.connection.handle_timeout(instant);
        while let Some(event) = self.connection.poll() {
            match event {
                quinn_proto::Event::Connected => {
                    let stream = self.connection.streams().open(Dir::Bi).unwrap();
                    let hello = [greeting(), framed(&ClientMessage::Join(Box::new(join("deaf"))))].concat();
                    assert_eq!(self.connection.send_stream(stream).write(&hello), Ok(hello.len()));
                }
                quinn_proto::Event::ConnectionLost { reason: ConnectionError::ApplicationClosed(close) } => {
                    self.closed = Some(String::from_utf8(close.reason.into()).unwrap());
                }
                _ => {}
            }
        }
        let mut packet = Vec::new();
        while self.connection.poll_transmit(instant, 1, &mut packet).is_some() {
            up.send(now, &std::mem::take(&mut packet));
        }
    }
}

#[test]
fn a_client_that_never_reads_is_ended_as_too_slow_and_its_neighbour_misses_nothing() {
    const SECONDS: u64 = 120;
    let (identity, secret, mut config) =
        (ServerCertificate::ephemeral().unwrap(), Secret::new([1; 32]), Config::default());
    (config.limits.queued_bytes, config.recording.enabled) = (65_536.try_into().unwrap(), false);
    let host = Host::new(
        Games::new().with::<Probe>(),
        config.host_settings().unwrap(),
        secret.resume_key(),
        1.into(),
    );
    let mut server = QuicHost::new(host, &config, &identity, &secret, Some(2.into())).unwrap();
    let target = Target::new(address(100), "localhost", Trust::Pin(identity.pin())).unwrap();
    let mut deaf = Deaf::dial(&target);
    let mut alice = Dialer::new(target, Client::new(join("alice"))).seeded(3.into());
    let [mut up, mut down] = [(); 2].map(|()| [4, 5].map(|seed| Pipe::new(Link::rtt_ms(60), seed.into())));
    let (mut said, mut heard, mut updates, mut ended_at) = (0, 0, Vec::new(), None);

    for elapsed in (0..SECONDS * 1000).step_by(2) {
        let now = Timestamp::from(millis(elapsed));
        let mut route =
            |packet: UdpPacket<'_>| down[usize::from(packet.to == address(1))].send(now, packet.bytes);
        for (pipe, host) in up.iter_mut().zip(0..) {
            while let Some(bytes) = pipe.receive(now) {
                server.handle_packet(now, address(host), None, &bytes, &mut route);
            }
        }
        while server.advance(now, &mut route).is_some() {}

        deaf.turn(now, &mut down[1], &mut up[1]);
        ended_at = ended_at.or(deaf.closed.as_ref().map(|_| millis(elapsed)));

        while let Some(bytes) = down[0].receive(now) {
            let path = alice.paths().next().unwrap();
            alice.handle_packet(now, path, &bytes);
        }
        if elapsed % 1000 == 500 {
            alice.client_mut().chat(&"🍉".repeat(500)).unwrap();
            said += 1;
            updates.push(alice.client().stats().updates);
        }
        alice.advance(now);
        let mut packet = Vec::new();
        while alice.poll_transmit(now, &mut packet).is_some() {
            up[0].send(now, &packet);
        }
        let events = std::iter::from_fn(|| alice.client_mut().poll_event());
        heard += events.filter(|event| matches!(event, Event::Chat { .. })).count();
    }

    assert_eq!(deaf.closed.unwrap(), "too_slow: more than 65536 bytes were waiting for this client");
    assert!(ended_at > Some(secs(60)), "it outlived every timeout until its queue was full: {ended_at:?}");
    assert!(updates.windows(2).all(|pair| pair[1] - pair[0] >= 29), "{updates:?}");
    assert_eq!((heard, alice.client().stats().reconnects), (said, 0));
    let names: Vec<_> = alice.client().roster().map(|player| &*player.name).collect();
    assert_eq!((names, server.host().connections()), (vec!["alice"], 1));
}
