//! The client's connection, behind the simulated link that the flags ask for.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use mio::{Events, Poll, Token};
use tickwire_client_core::Client;
use tickwire_client_core::quic::Target;
use tickwire_sim::Timestamp;
use tickwire_sim_tests::{Link, LoadClient, PacketBuffers};

/// Dropping it leaves the room.
pub struct LinkedConnection {
    linked: LoadClient,
    buffers: PacketBuffers,
    poll: Poll,
    ready: Events,
    origin: Instant,
}

impl LinkedConnection {
    pub fn open(target: &Target, link: Link, client: Client) -> io::Result<Self> {
        let poll = Poll::new()?;
        let registry = Arc::new(poll.registry().try_clone()?);
        // The token seeds the link, and two clients should not lose the same packets.
        let token = Token(std::process::id() as usize);
        Ok(Self {
            linked: LoadClient::new(client, target, link, &registry, token)?,
            buffers: PacketBuffers::default(),
            poll,
            ready: Events::with_capacity(16),
            origin: Instant::now(),
        })
    }

    pub fn client(&mut self) -> &mut Client {
        self.linked.client()
    }

    pub fn set_reconnect_timeout(&mut self, timeout: Option<Duration>) {
        self.linked.set_reconnect_timeout(timeout);
    }

    fn now(&self) -> Timestamp {
        self.origin.elapsed().into()
    }

    /// Reads what has come, advances the client and sends what is due. Returns the time that it used.
    pub fn update(&mut self) -> Timestamp {
        let now = self.now();
        self.linked.read(now, &mut self.buffers);
        self.linked.advance(now);
        self.flush();
        now
    }

    /// Sends what is queued.
    pub fn flush(&mut self) {
        self.linked.write(self.now(), &mut self.buffers);
    }

    /// Sleeps until a packet comes or something is due, and at most until `latest`.
    pub fn wait(&mut self, latest: Timestamp) -> io::Result<()> {
        let now = self.now();
        let wake = self.linked.next_wake(now).map_or(latest, |wake| wake.min(latest));
        match self.poll.poll(&mut self.ready, Some(wake - now)) {
            Err(error) if error.kind() == ErrorKind::Interrupted => Ok(()),
            outcome => outcome,
        }
    }
}

impl Drop for LinkedConnection {
    fn drop(&mut self) {
        self.linked.leave(self.now(), &mut self.buffers);
    }
}
