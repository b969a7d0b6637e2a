//! Clients that join as any other, and then misbehave in ways that the client library does not allow.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use quinn_proto::{DatagramEvent, Dir, Endpoint, Side, StreamId};
use tickwire_client_core::Client;
use tickwire_client_core::quic::{Connection, Target};
use tickwire_proto::message::{ClientMessage, Request};
use tickwire_proto::quic::{Channel, Incoming};
use tickwire_server::Config;
use tickwire_sim::{Code, Timestamp};

/// The pause after a turn in which QUIC let nothing out.
const PAUSE: Duration = Duration::from_micros(200);
/// No more requests are made while this many bytes wait for the stream.
const BACKLOG: usize = 1024;
/// The server bears twice its message limit for ever. This leaves room for the inputs.
const TOLERATED: f64 = 1.8;

#[derive(Clone, Copy, PartialEq)]
pub enum Vice {
    /// Repeats its newest input packet and sends requests, as fast as QUIC lets them out.
    Floods,
    /// Plays on and keeps asking, but leaves the answers, the events and the roster unread.
    NeverReads,
}

pub struct Rogue {
    vice: Vice,
    pub messages: AtomicU64,
    /// The connections that the server ended for its vice, and those that ended in any other way.
    pub thrown_out: AtomicU64,
    pub other_ends: AtomicU64,
}

impl Rogue {
    pub fn new(vice: Vice) -> Self {
        Self { vice, messages: 0.into(), thrown_out: 0.into(), other_ends: 0.into() }
    }

    /// Dials again whenever its connection ends, until `stop`.
    pub fn run(&self, target: &Target, client: impl Fn() -> Client, stop: &AtomicBool) -> Result<()> {
        let deserved = if self.vice == Vice::Floods { Code::RATE_LIMITED } else { Code::TOO_SLOW };
        while let Some(code) = self.connect(target, client(), stop)? {
            let count = if code == deserved { &self.thrown_out } else { &self.other_ends };
            count.fetch_add(1, Relaxed);
        }
        Ok(())
    }

    /// Returns why the connection ended, or `None` on `stop`.
    fn connect(&self, target: &Target, mut client: Client, stop: &AtomicBool) -> Result<Option<Code>> {
        let (address, began) = (target.address(), Instant::now());
        let socket = Connection::socket_to(address)?;
        let mut endpoint = Endpoint::new(Arc::default(), None, false, None);
        let (handle, connection) =
            endpoint.connect(began, target.quic_config().clone(), address, "localhost")?;
        let mut channel = Channel::new(began, handle, connection);
        let patient_rate = TOLERATED * f64::from(Config::default().limits.messages_per_second.get());
        let (mut buffer, mut packet, mut input, mut requests) = ([0; 2048], Vec::new(), None, 0);
        while !stop.load(Relaxed) {
            let instant = Instant::now();
            let now = Timestamp::from(instant - began);
            while let Ok(len) = socket.recv(&mut buffer) {
                let event = endpoint.handle(instant, address, None, None, buffer[..len].into(), &mut packet);
                if let Some(DatagramEvent::ConnectionEvent(_, event)) = event {
                    channel.connection.handle_event(event);
                }
            }
            channel.report_to(&mut endpoint);
            let is_deaf = self.vice == Vice::NeverReads && input.is_some() && !channel.connection.is_closed();
            while let Some(incoming) = match is_deaf {
                true => channel.connection.datagrams().recv().map(Incoming::Datagram),
                false => channel.receive(),
            } {
                match incoming {
                    Incoming::Connected => client.handle_connected(now),
                    Incoming::Streams => {}
                    Incoming::Datagram(bytes) => client.handle_datagram(now, &bytes),
                    Incoming::Stream(bytes) => client.handle_stream(now, &bytes),
                    Incoming::Lost(reason) => return Ok(Some(reason.code)),
                }
            }
            client.advance(now);
            while client.poll_event().is_some() {}

            let (seat, floods) = (client.seat(), self.vice == Vice::Floods);
            let outbox = client.outbox();
            input = outbox.datagrams.last().cloned().or(input);
            outbox.datagrams.extend(input.iter().filter(|_| floods).cloned());
            let is_due = floods || (requests as f64) < patient_rate * (instant - began).as_secs_f64();
            if input.is_some() && is_due && outbox.stream.len() < BACKLOG {
                requests += 1;
                outbox
                    .send(&ClientMessage::Request(requests, Request::Chat { seat, text: "spam".to_owned() }));
                self.messages.fetch_add(1, Relaxed);
            }
            // Straight into QUIC, because a channel paces its stream.
            for datagram in outbox.datagrams.drain(..) {
                let queued = channel.connection.datagrams().send(datagram.into(), false);
                self.messages.fetch_add(queued.is_ok().into(), Relaxed);
            }
            if !outbox.stream.is_empty() {
                let mut stream = channel.connection.send_stream(StreamId::new(Side::Client, Dir::Bi, 0));
                let written = stream.write(outbox.stream.as_slices().0).unwrap_or(0);
                outbox.stream.drain(..written);
            }
            let mut has_sent = false;
            while channel.poll_transmit(instant, &mut packet).is_some() {
                has_sent |= socket.send(&packet).is_ok();
            }
            if !has_sent {
                std::thread::sleep(if floods { PAUSE } else { 10 * PAUSE });
            }
        }
        Ok(None)
    }
}
