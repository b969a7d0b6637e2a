//! A client on the browser's lines: it races the two transports, and dials again when a line is lost.

use std::rc::Rc;
use std::time::Duration;

use tickwire_sim::{Code, Reason, Timestamp};

use super::browser;
use super::line::{Incoming, LEFT, Line, Packet, Report, TransportKind};
use super::target::Target;
use super::websocket::SocketLine;
use super::webtransport::{self, SessionLine};
use crate::Client;
use crate::redial::{Overdue, Redial};
use crate::simulated_link::SimulatedLink;

/// How long WebTransport has before WebSocket is dialled beside it: as a rule, and once it has lost that race.
const HEAD_START: Duration = Duration::from_secs(2);
const SHORT_HEAD_START: Duration = Duration::from_millis(250);
/// The head start, and the round trips that HTTP puts before a join.
const ALLOWANCE: Duration = Duration::from_millis(2500);
/// The dialer asks to be woken at least this often, so a longer pause means that the page did not run.
const HEARTBEAT: Duration = Duration::from_millis(250);
/// After a pause this long, packets that came in time may still be waiting to be read.
const STALL: Duration = Duration::from_millis(500);
/// After one this long, a real-time match starts from a fresh state instead of working through them.
const SLEEP: Duration = Duration::from_secs(3);
/// After one this long, the server may have given up a line that carries too little to show it.
const LONG_SLEEP: Duration = Duration::from_secs(10);

/// What a connection has cost so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Payload received, without the transport's own headers.
    pub bytes_down: u64,
    /// Payload sent.
    pub bytes_up: u64,
    /// Time spent on packets and timers, and with the client borrowed.
    pub busy: Duration,
}

/// Tells the lines of one dialer apart, since one that was dropped may still report.
pub(super) type LineId = u64;

struct Dialled {
    id: LineId,
    transport: TransportKind,
    line: Box<dyn Line>,
}

pub(super) struct Dialer {
    pub client: Client,
    pub usage: Usage,
    /// The transport of the last line that opened.
    pub transport: Option<TransportKind>,
    pub fallback_reason: Option<String>,
    /// The server that the client was given, and the one that it is dialling.
    home: Target,
    target: Target,
    only: Option<TransportKind>,
    report: Rc<dyn Fn(LineId, Incoming)>,
    redial: Redial,
    last_id: LineId,
    /// The lines that are opening; the first to do so becomes `open`.
    racing: Vec<Dialled>,
    open: Option<Dialled>,
    websocket_at: Option<Timestamp>,
    /// Why this attempt has not got WebTransport.
    obstacle: Option<String>,
    up: SimulatedLink<Packet>,
    /// A line's end travels too, behind its last packets.
    down: SimulatedLink<Result<Packet, Reason>>,
    /// When the dialer last ran, by both clocks.
    awake_at: (Timestamp, Duration),
    /// One stall is excused between packets. A hidden page's slow timers would otherwise excuse everything.
    excused: bool,
}

impl Dialer {
    pub fn new(
        target: Target,
        only: Option<TransportKind>,
        client: Client,
        report: Rc<dyn Fn(LineId, Incoming)>,
    ) -> Self {
        let wall_clock = browser::wall_clock();
        let seed = wall_clock.as_millis() as u64;
        Self {
            client,
            usage: Usage::default(),
            transport: None,
            fallback_reason: None,
            home: target.clone(),
            target,
            only,
            report,
            redial: Redial::new(ALLOWANCE),
            last_id: 0,
            racing: Vec::new(),
            open: None,
            websocket_at: None,
            obstacle: None,
            up: SimulatedLink::new(seed),
            down: SimulatedLink::new(!seed),
            awake_at: (Timestamp::ZERO, wall_clock),
            excused: false,
        }
    }

    pub fn simulate(&mut self, rtt: Duration, loss: f32) {
        (self.up.delay, self.up.loss, self.down.delay, self.down.loss) = (rtt / 2, loss, rtt / 2, loss);
    }

    /// Call it first whenever the page runs the dialer or its client.
    pub fn wake(&mut self, now: Timestamp) {
        let wall_clock = browser::wall_clock();
        let (then, wall_clock_then) = std::mem::replace(&mut self.awake_at, (now, wall_clock));
        let pause = (now - then).max(wall_clock.saturating_sub(wall_clock_then));
        let slept = match self.client.is_flowing() {
            true => pause > SLEEP,
            // A hidden page's timers may be a minute apart.
            false => pause > LONG_SLEEP && self.client.is_in_room() && !browser::is_hidden(),
        };
        if slept {
            self.lose(now, Code::TIMEOUT.because(format!("the page was asleep for {} s", pause.as_secs())));
            self.client.release_inputs(now);
            self.client.skip_missed_events();
        } else if pause > STALL && !std::mem::replace(&mut self.excused, true) {
            self.redial.excuse(now - then);
            self.websocket_at.iter_mut().for_each(|at| *at += now - then);
        }
    }

    fn begin_attempt(&mut self, now: Timestamp) {
        self.target =
            self.redial.contact().map_or_else(|| self.home.clone(), |contact| self.home.follow(contact));
        self.obstacle = webtransport::missing().filter(|_| self.only.is_none()).map(str::to_owned);
        if self.obstacle.is_some() || self.only == Some(TransportKind::WebSocket) {
            return self.dial(now, TransportKind::WebSocket);
        }
        let head_start = if self.fallback_reason.is_some() { SHORT_HEAD_START } else { HEAD_START };
        self.websocket_at = self.only.is_none().then_some(now + head_start);
        self.obstacle = Some("WebTransport did not connect in time; UDP may be blocked".to_owned());
        self.dial(now, TransportKind::WebTransport);
    }

    fn dial(&mut self, now: Timestamp, transport: TransportKind) {
        self.last_id += 1;
        let (id, report) = (self.last_id, self.report.clone());
        let report: Report = Rc::new(move |incoming| report(id, incoming));
        let line = match transport {
            TransportKind::WebTransport => {
                SessionLine::open(&self.target, report).map(|line| Box::new(line) as _)
            }
            TransportKind::WebSocket => {
                SocketLine::open(&self.target, report).map(|line| Box::new(line) as _)
            }
        };
        match line {
            Ok(line) => self.racing.push(Dialled { id, transport, line }),
            Err(why) => self.lose(now, Code::TRANSPORT.because(why)),
        }
    }

    fn unreachable(&self, why: &str) -> Reason {
        Code::UNREACHABLE.because(format!("no server answers at {}; {why}", self.target.base()))
    }

    /// Drops the lines as away: the seats are to be held, not given up.
    fn hang_up(&mut self) {
        (self.racing, self.open, self.websocket_at) = Default::default();
        self.up.drain().for_each(drop);
        self.down.drain().for_each(drop);
    }

    fn lose(&mut self, now: Timestamp, reason: Reason) {
        self.hang_up();
        self.redial.lose(now, &mut self.client, reason);
    }

    /// Takes a line's report. Follow it with [`Self::advance`].
    pub fn handle(&mut self, now: Timestamp, id: LineId, incoming: Incoming) {
        if let Some(at) = self.racing.iter().position(|dialled| dialled.id == id) {
            let dialled = self.racing.remove(at);
            return self.judge(now, dialled, incoming);
        }
        match incoming {
            _ if self.open.as_ref().is_none_or(|open| open.id != id) => {}
            Incoming::Packet(packet) => {
                let (Packet::Datagram(bytes) | Packet::Stream(bytes)) = &packet;
                self.usage.bytes_down += bytes.len() as u64;
                let is_datagram = matches!(packet, Packet::Datagram(_));
                self.down.send(now, Ok(packet), is_datagram);
            }
            Incoming::Lost(reason) => self.down.send(now, Err(reason), false),
            Incoming::Opened | Incoming::Failed(_) | Incoming::NoServer(_) => {}
        }
    }

    /// Takes the first report of a line in the race.
    fn judge(&mut self, now: Timestamp, dialled: Dialled, incoming: Incoming) {
        let is_webtransport = dialled.transport == TransportKind::WebTransport;
        match incoming {
            Incoming::Opened => {
                self.hang_up();
                self.transport = Some(dialled.transport);
                self.fallback_reason = self.obstacle.take().filter(|_| !is_webtransport);
                self.open = Some(dialled);
                self.client.set_replying(is_webtransport);
                self.client.handle_connected(now);
            }
            // A server that is restarting is no reason to leave the better transport.
            Incoming::NoServer(why) if self.transport == Some(TransportKind::WebTransport) => {
                self.lose(now, self.unreachable(&why));
            }
            Incoming::Failed(why) | Incoming::NoServer(why) => {
                if self.websocket_at.is_some() {
                    self.websocket_at = Some(now);
                } else if self.racing.is_empty() {
                    self.lose(now, self.unreachable(&why));
                }
                if is_webtransport {
                    self.obstacle = Some(why);
                }
            }
            Incoming::Lost(reason) => self.lose(now, reason),
            Incoming::Packet(_) => self.racing.push(dialled),
        }
    }

    /// Does what is due at `now`. Follow it with [`Self::flush`].
    pub fn advance(&mut self, now: Timestamp) {
        while let Some(arrival) = self.down.receive(now) {
            self.redial.heard(now);
            self.excused = false;
            match arrival {
                Ok(Packet::Datagram(bytes)) => self.client.handle_datagram(now, &bytes),
                Ok(Packet::Stream(bytes)) => {
                    self.client.handle_stream(now, &bytes);
                    self.redial.answered(now, &self.client);
                }
                Err(reason) => self.lose(now, reason),
            }
        }
        match self.redial.overdue(now, &self.client) {
            Some(Overdue::Answer) => {
                let why = self.obstacle.as_deref().filter(|_| self.only.is_some());
                self.lose(now, self.unreachable(why.unwrap_or("check the address and the network")));
            }
            Some(Overdue::Silent(reason)) => self.lose(now, reason),
            None => {}
        }
        if self.redial.should_dial(now, &mut self.client, browser::random) {
            self.begin_attempt(now);
        }
        if self.websocket_at.take_if(|at| *at <= now).is_some() {
            self.dial(now, TransportKind::WebSocket);
        }
        self.client.advance(now);
    }

    /// Sends what the client has queued, and ends the lines of a client that has closed.
    pub fn flush(&mut self, now: Timestamp) {
        let is_closed = self.client.closed().is_some();
        if let Some(Dialled { line, .. }) = &self.open {
            let outbox = self.client.outbox();
            if !outbox.stream.is_empty() {
                self.up.send(now, Packet::Stream(std::mem::take(&mut outbox.stream).into()), false);
            }
            outbox.datagrams.drain(..).for_each(|bytes| self.up.send(now, Packet::Datagram(bytes), true));
            let until = if is_closed { now + self.up.delay } else { now };
            while let Some(packet) = self.up.receive(until) {
                let (Packet::Datagram(bytes) | Packet::Stream(bytes)) = &packet;
                self.usage.bytes_up += bytes.len() as u64;
                line.send(&packet);
            }
            if is_closed {
                line.close(LEFT);
            }
        }
        if is_closed {
            self.hang_up();
        }
    }

    /// The latest time at which to call [`Self::advance`]; `None` once there is nothing left to do.
    pub fn next_wake(&self, now: Timestamp) -> Option<Timestamp> {
        let arrivals = [self.up.next_arrival(), self.down.next_arrival()];
        let client = self.client.next_wake(now).filter(|_| self.open.is_some());
        let wakes = [client, self.redial.next_wake(&self.client), self.websocket_at, Some(now + HEARTBEAT)];
        wakes.into_iter().chain(arrivals).flatten().min().filter(|_| self.client.closed().is_none())
    }
}
