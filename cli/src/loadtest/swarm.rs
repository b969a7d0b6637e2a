//! The loop that drives every player on one thread.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use cpu_time::ProcessTime;
use mio::{Events, Poll, Registry, Token};
use serde_json::Value;
use tickwire_client_core::Client;
use tickwire_client_core::quic::Target;
use tickwire_sim::Timestamp;
use tickwire_sim_tests::{Link, LoadClient, PacketBuffers};

use super::counters::{ClientCounts, Measurement, RunCounters, Traffic};
use super::player::SyntheticPlayer;
use super::timers::{PlayerTimers, WakeUp};
use crate::progress::Progress;
use crate::signals::Interrupt;

/// The loop sleeps to the next multiple of this, because waking for each packet costs more than handling it.
const PERIOD_MICROS: u64 = 1000;
/// Handshakes are paced, so that they do not starve those who already play.
const DIAL_GAP: Duration = Duration::from_millis(4);
const MAX_DIALLING: usize = 64;
/// Longer than a handshake may take.
const JOIN_TIMEOUT: Duration = Duration::from_secs(20);
/// The most sockets that one turn reads.
const MAX_READY: usize = 4096;

/// Dropping it makes every player leave.
pub struct Swarm {
    target: Target,
    link: Link,
    /// What players without a bot hold.
    held: Option<Value>,
    interrupt: Interrupt,
    origin: Instant,
    poll: Poll,
    registry: Arc<Registry>,
    ready: Events,
    players: Vec<SyntheticPlayer>,
    timers: PlayerTimers,
    buffers: PacketBuffers,
    counters: RunCounters,
}

impl Swarm {
    pub fn new(target: Target, link: Link, held: Option<Value>, interrupt: Interrupt) -> Result<Self> {
        let poll = Poll::new()?;
        Ok(Self {
            target,
            link,
            held,
            interrupt,
            origin: Instant::now(),
            registry: Arc::new(poll.registry().try_clone()?),
            poll,
            ready: Events::with_capacity(MAX_READY),
            players: Vec::new(),
            timers: PlayerTimers::default(),
            buffers: PacketBuffers::default(),
            counters: RunCounters::default(),
        })
    }

    pub fn client_counts(&self) -> &ClientCounts {
        &self.counters.clients
    }

    fn now(&self) -> Timestamp {
        self.origin.elapsed().into()
    }

    /// Runs until each client has joined or failed to. Fails if the first ones cannot get in at all.
    pub fn join(&mut self, clients: Vec<Client>) -> Result<()> {
        let count = clients.len();
        let mut progress = Progress::start("joining");
        let mut clients = clients.into_iter();
        let mut dialled_at = self.now();
        while clients.len() > 0 || self.client_counts().dialling > 0 {
            let waited = self.now() - dialled_at;
            if waited >= DIAL_GAP
                && self.client_counts().dialling < MAX_DIALLING
                && let Some(client) = clients.next()
            {
                dialled_at = self.now();
                self.dial(client)?;
            } else if waited > JOIN_TIMEOUT {
                bail!(
                    "{} clients had no answer to their join in {JOIN_TIMEOUT:?}",
                    self.client_counts().dialling
                );
            }
            self.turn()?;
            progress.set(self.client_counts().joined as f64 / count as f64);
            if let ClientCounts { joined: 0, first_drop: Some(reason), .. } = self.client_counts() {
                return Err(reason.clone().into());
            }
        }
        Ok(())
    }

    fn dial(&mut self, client: Client) -> Result<()> {
        let index = self.players.len();
        let connection = LoadClient::new(client, &self.target, self.link, &self.registry, Token(index))
            .map_err(|error| anyhow!("cannot open a socket for client {}: {error}", index + 1))?;
        self.players.push(SyntheticPlayer::new(connection, self.held.clone()));
        self.timers.add_player();
        self.counters.clients.dialling += 1;
        self.schedule(index, self.now());
        Ok(())
    }

    /// Runs for `span`, or until every player has been dropped.
    pub fn measure(&mut self, span: Duration) -> Result<Measurement> {
        for player in &mut self.players {
            player.count_snapshot_bits(&mut self.counters.traffic);
        }
        self.counters.traffic = Traffic::default();
        let mut progress = Progress::start("measuring");
        let began = self.now();
        let cpu = ProcessTime::try_now()?;
        while self.now() - began < span && !self.players.iter().all(SyntheticPlayer::is_dropped) {
            self.turn()?;
            progress.set((self.now() - began).div_duration_f64(span));
        }
        for player in &mut self.players {
            player.count_snapshot_bits(&mut self.counters.traffic);
        }
        let traffic = std::mem::take(&mut self.counters.traffic);
        Ok(Measurement { traffic, elapsed: self.now() - began, generator_cpu: cpu.try_elapsed()? })
    }

    /// Reads the sockets that have packets, wakes the players that are due, and sleeps until the next period.
    pub fn turn(&mut self) -> Result<()> {
        if self.interrupt.is_raised() {
            bail!("the load test was interrupted");
        }
        let began = self.now();
        if let Err(error) = self.poll.poll(&mut self.ready, Some(Duration::ZERO))
            && error.kind() != ErrorKind::Interrupted
        {
            return Err(error.into());
        }
        let ready = std::mem::replace(&mut self.ready, Events::with_capacity(0));
        for Token(index) in ready.iter().map(|event| event.token()) {
            let now = self.now();
            self.players[index].read(now, &mut self.buffers, &mut self.counters);
            self.schedule(index, now);
            // A whole room's snapshots come at once, and must not hold up the inputs.
            self.wake_due(now);
        }
        self.ready = ready;
        self.wake_due(self.now());
        std::thread::sleep(next_period(began) - self.now());
        Ok(())
    }

    fn wake_due(&mut self, by: Timestamp) {
        while let Some(WakeUp { due, player }) = self.timers.pop_due(by) {
            let now = self.now();
            self.counters.traffic.lateness.record(now - due);
            self.players[player].wake(now, &mut self.buffers, &mut self.counters);
            self.schedule(player, now);
        }
    }

    fn schedule(&mut self, player: usize, now: Timestamp) {
        if let Some(wake) = self.players[player].connection.next_wake(now) {
            self.timers.set(player, next_period(wake.max(now)));
        }
    }
}

fn next_period(time: Timestamp) -> Timestamp {
    Timestamp::from_micros((time.as_micros() / PERIOD_MICROS + 1).saturating_mul(PERIOD_MICROS))
}

impl Drop for Swarm {
    fn drop(&mut self) {
        let now = self.now();
        for player in &mut self.players {
            player.connection.leave(now, &mut self.buffers);
        }
    }
}
