//! Many clients, each on a socket of its own, driven by one thread.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use mio::{Events, Poll, Registry, Token};
use slab::Slab;
use tickwire_client_core::Client;
use tickwire_client_core::quic::Target;
use tickwire_sim::Timestamp;
use tickwire_sim_tests::{Link, LoadClient, PacketBuffers};

/// The loop sleeps from one beat to the next, because waking for each packet costs more than handling it.
const BEAT: Duration = Duration::from_millis(1);
/// The longest that a client goes without a visit.
const NAP: Duration = Duration::from_millis(50);
/// A client that is away for longer has failed, and must not keep a run from ending.
const RECONNECT_TIMEOUT: Duration = Duration::from_secs(45);
const MAX_READY: usize = 4096;

/// What becomes of a client after a visit.
#[derive(Clone, Copy, PartialEq)]
pub enum Next {
    Stay,
    Leave,
    /// Close the socket without a word.
    Vanish,
}

struct Member<T> {
    station: LoadClient,
    due: Timestamp,
    state: T,
}

/// `T` is what the caller keeps about each client. When the fleet is dropped, they all vanish.
pub struct Fleet<T> {
    origin: Instant,
    link: Link,
    poll: Poll,
    registry: Arc<Registry>,
    ready: Events,
    members: Slab<Member<T>>,
    timers: BTreeSet<(Timestamp, usize)>,
    scratch: PacketBuffers,
}

impl<T> Fleet<T> {
    pub fn new() -> Result<Self> {
        Self::behind(Link::default())
    }

    /// Each client has such a link of its own in front of its socket.
    pub fn behind(link: Link) -> Result<Self> {
        rlimit::increase_nofile_limit(u64::MAX)?;
        let poll = Poll::new()?;
        Ok(Self {
            origin: Instant::now(),
            link,
            registry: Arc::new(poll.registry().try_clone()?),
            poll,
            ready: Events::with_capacity(MAX_READY),
            members: Slab::new(),
            timers: BTreeSet::new(),
            scratch: PacketBuffers::default(),
        })
    }

    pub fn now(&self) -> Timestamp {
        self.origin.elapsed().into()
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn states(&mut self) -> impl Iterator<Item = &mut T> {
        self.members.iter_mut().map(|(_, member)| &mut member.state)
    }

    /// The addresses that the clients talk to.
    pub fn servers(&self) -> BTreeSet<SocketAddr> {
        self.members.iter().filter_map(|(_, member)| member.station.server()).collect()
    }

    /// The client dials on the next turn.
    pub fn add(&mut self, target: &Target, client: Client, state: T) -> Result<()> {
        let (key, due) = (self.members.vacant_key(), self.now());
        let mut station = LoadClient::new(client, target, self.link, &self.registry, Token(key))
            .context("cannot open a client's socket")?;
        station.set_reconnect_timeout(Some(RECONNECT_TIMEOUT));
        self.members.insert(Member { station, due, state });
        self.timers.insert((due, key));
        Ok(())
    }

    /// Visits each client that has packets or is due, and sleeps for the rest of the beat.
    pub fn turn(
        &mut self,
        mut visit: impl FnMut(Timestamp, &mut Client, &mut T) -> Result<Next>,
    ) -> Result<()> {
        let began = self.now();
        match self.poll.poll(&mut self.ready, Some(Duration::ZERO)) {
            Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error.into()),
            _ => {}
        }
        for key in self.ready.iter().map(|event| event.token().0).collect::<Vec<_>>() {
            let now = self.now();
            // A client with several sockets can be ready twice, and have gone after its first visit.
            let Some(member) = self.members.get_mut(key) else { continue };
            member.station.read(now, &mut self.scratch);
            self.serve(key, &mut visit)?;
        }
        while let Some(&(_, key)) = self.timers.first().filter(|(due, _)| *due <= began) {
            self.serve(key, &mut visit)?;
        }
        std::thread::sleep(BEAT.saturating_sub(self.now() - began));
        Ok(())
    }

    fn serve(
        &mut self,
        key: usize,
        visit: &mut impl FnMut(Timestamp, &mut Client, &mut T) -> Result<Next>,
    ) -> Result<()> {
        let now = self.now();
        let Member { station, due, state } = &mut self.members[key];
        station.advance(now);
        let next = visit(now, station.client(), state)?;
        match next {
            Next::Stay => _ = station.write(now, &mut self.scratch),
            Next::Leave => station.leave(now, &mut self.scratch),
            Next::Vanish => {}
        }
        self.timers.remove(&(*due, key));
        if next == Next::Stay {
            *due = station.next_wake(now).unwrap_or(now + NAP).clamp(now + BEAT / 2, now + NAP);
            self.timers.insert((*due, key));
        } else {
            self.members.remove(key);
        }
        Ok(())
    }
}
