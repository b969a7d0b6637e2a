//! Clients that follow a script, and put up with whatever the server does about it.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use anyhow::Result;
use tickwire_client_core::quic::Target as Address;
use tickwire_client_core::{Client, Event};
use tickwire_sim::Timestamp;

use super::figure::Figure;
use crate::fleet::{Fleet, Next};
use crate::table::Target;

/// What one client does, from its dial to its end.
pub trait Script {
    fn handle(&mut self, now: Timestamp, event: &Event);

    /// Called after the events of each visit, unless the client has closed.
    fn act(&mut self, _now: Timestamp, _client: &mut Client) -> Next {
        Next::Stay
    }
}

/// When the clients dial.
#[derive(Clone, Copy)]
pub struct Arrivals {
    pub count: usize,
    pub gap: Duration,
    /// No more dial while this many wait for the answer to their join.
    pub max_joining: usize,
    /// The pause before a new client replaces one that was refused or thrown out; `None` if none does.
    pub retry_after: Option<Duration>,
}

impl Arrivals {
    /// At half of a server's default handshake rate.
    pub fn burst(count: usize) -> Self {
        Self { count, gap: Duration::from_millis(4), max_joining: usize::MAX, retry_after: None }
    }

    /// A burst of clients who always come back.
    pub fn persistent(count: usize) -> Self {
        Self { retry_after: Some(Duration::from_millis(250)), ..Self::burst(count) }
    }
}

/// What the server has done with the clients.
#[derive(Default)]
pub struct Tally {
    pub joins: usize,
    accepted: usize,
    /// By what happened, and its code.
    setbacks: BTreeMap<String, usize>,
}

impl Tally {
    fn note(&mut self, event: &Event, has_joined: bool) {
        let setback = match event {
            Event::Joined if !has_joined => return self.joins += 1,
            Event::Accepted(_) => return self.accepted += 1,
            Event::Refused(Some(_), reason) => format!("requests refused, {}", reason.code),
            Event::Reconnecting(reason) => format!("connections lost, {}", reason.code),
            Event::Closed(reason) if has_joined => format!("thrown out, {}", reason.code),
            Event::Closed(reason) => format!("joins failed, {}", reason.code),
            _ => return,
        };
        *self.setbacks.entry(setback).or_default() += 1;
    }

    pub fn figures(&self) -> Vec<Figure> {
        let mut counts = vec![("joins", self.joins)];
        if self.accepted > 0 {
            counts.push(("requests accepted", self.accepted));
        }
        counts.extend(self.setbacks.iter().map(|(setback, &count)| (setback.as_str(), count)));
        counts
            .iter()
            .map(|(what, count)| Figure::count(format!("load: {what}"), *count, Target::None))
            .collect()
    }
}

struct Stranger {
    /// Its script's place in [`Strangers::scripts`].
    number: usize,
    has_joined: bool,
}

/// Makes the client with this number, which dials at this time. A client that replaces another has a new number.
type Maker<'a, S> = Box<dyn Fn(usize, Timestamp) -> (Client, S) + 'a>;

/// When dropped, the clients go silent.
pub struct Strangers<'a, S> {
    /// One for each client that has dialled, whether or not it is still there.
    pub scripts: Vec<S>,
    pub tally: Tally,
    server: Address,
    make: Maker<'a, S>,
    /// Its count is of those who have yet to dial.
    arrivals: Arrivals,
    next_arrival: Timestamp,
    retries: VecDeque<Timestamp>,
    joining: usize,
    fleet: Fleet<Stranger>,
}

impl<'a, S: Script> Strangers<'a, S> {
    pub fn new(
        server: &Address,
        arrivals: Arrivals,
        make: impl Fn(usize, Timestamp) -> (Client, S) + 'a,
    ) -> Result<Self> {
        Ok(Self {
            scripts: Vec::new(),
            tally: Tally::default(),
            server: server.clone(),
            make: Box::new(make),
            arrivals,
            next_arrival: Timestamp::ZERO,
            retries: VecDeque::new(),
            joining: 0,
            fleet: Fleet::new()?,
        })
    }

    pub fn now(&self) -> Timestamp {
        self.fleet.now()
    }

    /// Whether every client has dialled and been answered.
    pub fn have_arrived(&self) -> bool {
        self.arrivals.count == 0 && self.joining == 0
    }

    pub fn run_for(&mut self, span: Duration) -> Result<()> {
        self.run_until(span, |_| false)
    }

    /// Runs until `is_done`, or for `patience` at most.
    pub fn run_until(&mut self, patience: Duration, is_done: impl Fn(&Self) -> bool) -> Result<()> {
        let end = self.now() + patience;
        while self.now() < end && !is_done(self) {
            self.turn()?;
        }
        Ok(())
    }

    pub fn turn(&mut self) -> Result<()> {
        self.dial_next()?;
        self.fleet.turn(|now, client, stranger| {
            let script = &mut self.scripts[stranger.number];
            while let Some(event) = client.poll_event() {
                self.tally.note(&event, stranger.has_joined);
                if !stranger.has_joined && matches!(event, Event::Joined | Event::Closed(_)) {
                    self.joining -= 1;
                }
                stranger.has_joined |= event == Event::Joined;
                script.handle(now, &event);
            }
            if client.closed().is_none() {
                return Ok(script.act(now, client));
            }
            if let Some(pause) = self.arrivals.retry_after {
                self.retries.push_back(now + pause);
            }
            Ok(Next::Leave)
        })
    }

    fn dial_next(&mut self) -> Result<()> {
        let now = self.now();
        if now < self.next_arrival || self.joining >= self.arrivals.max_joining {
            return Ok(());
        }
        if self.arrivals.count > 0 {
            self.arrivals.count -= 1;
        } else if self.retries.pop_front_if(|due| *due <= now).is_none() {
            return Ok(());
        }
        // By the schedule, so that the length of a turn does not stretch each gap, but with no rush after a pause.
        self.next_arrival = (self.next_arrival + self.arrivals.gap).max(now + self.arrivals.gap / 2);
        let number = self.scripts.len();
        let (client, script) = (self.make)(number, now);
        self.scripts.push(script);
        self.joining += 1;
        self.fleet.add(&self.server, client, Stranger { number, has_joined: false })
    }

    /// Has every client give up its seat.
    pub fn leave(mut self) -> Result<()> {
        while self.fleet.len() > 0 {
            self.fleet.turn(|_, _, _| Ok(Next::Leave))?;
        }
        Ok(())
    }
}
