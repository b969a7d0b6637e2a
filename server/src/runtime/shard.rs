//! A shard: one thread that owns a UDP socket and its rooms, with no lock or channel between a packet
//! and its room.
//!
//! Each turn of its loop reads the socket, runs other threads' jobs, steps the rooms that are due, hands slow
//! work to other threads, and sleeps.
//!
//! Waking up costs more than a packet does. A busy shard therefore sleeps through packets and reads
//! them in batches, and a quiet one waits for each. Network cards do the same as interrupt coalescing.

use std::io::{self, IoSliceMut};
use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn_udp::{BATCH_SIZE, RecvMeta};
use tickwire_host::{Activity, Host};
use tickwire_offline::SearchPool;
use tickwire_proto::Timestamp;

use super::port::{Drained, Received, UdpPort};
use crate::backend::Hooks;
use crate::jobs::{JobReceiver, JobSender, MAX_JOBS, job_queue};
use crate::persistence::worker::RecoveredState;
use crate::shard_handle::{ShardHandle, StorageRequest, StorageRequests};
use crate::system::date;
use crate::transport::{QuicHost, Transports};

/// The longest that a packet waits in a busy shard's socket.
const MAX_BATCH_DELAY: Duration = Duration::from_millis(17);
/// The same while a player waits for a commit, whose answer would otherwise wait as long again as its move did.
const COMMIT_DELAY: Duration = Duration::from_millis(1);
/// The bytes that a small packet takes of the socket's buffer, times a margin for bursts.
const PACKET_COST: f32 = 8.0 * 1024.0;
/// Above this many packets and jobs a second, a shard reads in batches.
const BUSY_RATE: f32 = 500.0;
/// That rate is averaged over about the last tenth of a second.
const RATE_WINDOWS_PER_SECOND: f32 = 10.0;
/// The most packets read before the rooms get their turn, so that a flood cannot stop them.
const MAX_READS: usize = 2048;
/// The longest that rooms run before the socket is read again.
const MAX_RUN: Duration = Duration::from_millis(8);
/// The kernel may hand over 64 KiB from one sender at once. The rest keeps the buffers' starts from sharing a
/// set of the cache.
const READ_BUFFER: usize = (1 << 16) + 128;
/// How long a stopping shard waits for its rooms to be saved.
const LAST_SAVE: Duration = Duration::from_secs(5);
/// How long a stopping shard repeats its reason to clients that missed it.
const LINGER: Duration = Duration::from_millis(500);

/// Where shards send the work that would hold up their rooms.
#[derive(Clone)]
pub(super) struct Offload {
    pub hooks: Hooks,
    /// Where the hooks run.
    pub tasks: tokio::runtime::Handle,
    pub searches: Arc<SearchPool>,
}

/// A moving average of the packets and jobs that come in a second.
struct ArrivalRate {
    per_second: f32,
    updated_at: Timestamp,
}

impl ArrivalRate {
    fn update(&mut self, now: Timestamp, arrivals: usize) {
        let windows = RATE_WINDOWS_PER_SECOND * (now - self.updated_at).as_secs_f32();
        self.per_second = (self.per_second + RATE_WINDOWS_PER_SECOND * arrivals as f32) / (1.0 + windows);
        self.updated_at = now;
    }

    fn is_busy(&self) -> bool {
        self.per_second > BUSY_RATE
    }
}

pub(super) struct Shard {
    transports: Transports,
    port: UdpPort,
    /// The small packets that fit in the socket's buffer.
    port_capacity: f32,
    read_buffers: Vec<u8>,
    arrivals: ArrivalRate,
    /// Until then, or until the next job, it expects the answer to a commit that a player waits for.
    expects_commit_until: Timestamp,
    offload: Offload,
    handle: ShardHandle,
    host_jobs: JobReceiver<Host>,
    sockets: JobSender<Transports>,
    socket_jobs: JobReceiver<Transports>,
    /// The zero of its timestamps.
    origin: Instant,
    /// The latest time that the host has been told. No packet is dated earlier.
    host_time: Timestamp,
}

impl Shard {
    /// Also returns what its storage worker is to read.
    pub fn new(quic: QuicHost, port: UdpPort, offload: Offload) -> io::Result<(Self, StorageRequests)> {
        let waker = Arc::new(port.waker()?);
        let (host, host_jobs) = job_queue(waker.clone());
        let (sockets, socket_jobs) = job_queue(waker);
        let (handle, requests) = ShardHandle::new(host);
        let shard = Self {
            transports: Transports::new(quic),
            port_capacity: port.capacity() as f32 / PACKET_COST,
            port,
            read_buffers: vec![0; BATCH_SIZE * READ_BUFFER],
            arrivals: ArrivalRate { per_second: 0.0, updated_at: Timestamp::ZERO },
            expects_commit_until: Timestamp::ZERO,
            offload,
            handle,
            host_jobs,
            sockets,
            socket_jobs,
            origin: Instant::now(),
            host_time: Timestamp::ZERO,
        };
        Ok((shard, requests))
    }

    pub fn handle(&self) -> ShardHandle {
        self.handle.clone()
    }

    pub fn activity(&self) -> &Activity {
        self.transports.quic.host().activity()
    }

    /// Where WebSockets send it their bytes.
    pub fn sockets(&self) -> JobSender<Transports> {
        self.sockets.clone()
    }

    /// Takes in what earlier runs left, before it runs.
    pub fn adopt(&mut self, recovered: RecoveredState) {
        let now = self.now();
        let mut persistence = self.transports.quic.host_mut().persistence();
        for room in recovered.rooms {
            persistence.adopt(now, room);
        }
        for (room, message) in recovered.set_aside {
            persistence.note_set_aside(room, message);
        }
        if let Some(key) = recovered.hung {
            persistence.note_hung(now, key);
        }
    }

    /// Runs until it has been told to stop, and has saved its rooms and told its clients.
    pub fn run(mut self) {
        let mut stopped_at = None;
        // The time that the start has taken is no load.
        self.note_slept(Timestamp::ZERO);
        loop {
            self.activity().set_awake(true);
            let woke_at = self.now();
            self.transports.quic.host_mut().set_date(woke_at, date());
            let (packets, drained) = self.read_packets();
            let now = self.now();
            let jobs = self.run_jobs(now);
            self.arrivals.update(now, packets + jobs);
            if jobs > 0 {
                self.expects_commit_until = Timestamp::ZERO;
            }
            if stopped_at.is_none() && self.handle.is_stopping() {
                self.transports.quic.shut_down(now);
                stopped_at = Some(now);
            }
            self.run_rooms(now);
            self.offload_work(now);

            let exit_at = stopped_at.map(|stopped_at| self.exit_time(stopped_at));
            if exit_at.is_some_and(|exit_at| now >= exit_at) {
                return;
            }
            let has_more = packets >= MAX_READS || jobs >= MAX_JOBS || self.transports.quic.has_ready();
            if !has_more {
                let wake_at = [self.next_wake(now), exit_at].into_iter().flatten().min();
                let fell_asleep_at = self.now();
                self.activity().set_awake(false);
                self.sleep(wake_at, drained);
                self.note_slept(fell_asleep_at);
            }
        }
    }

    fn now(&self) -> Timestamp {
        self.origin.elapsed().into()
    }

    fn note_slept(&mut self, since: Timestamp) {
        let now = self.now();
        self.transports.quic.host_mut().handle_slept(now, now - since);
    }

    /// Empties the socket, and returns the number of packets. A busy shard will not wait on the socket, so it
    /// saves the read that would prove it empty.
    fn read_packets(&mut self) -> (usize, Option<Drained>) {
        let quic = &mut self.transports.quic;
        let mut drained = None;
        let mut packets = 0;
        let mut received_bytes = 0;
        let mut sent_bytes = 0;
        let mut metas = [RecvMeta::default(); BATCH_SIZE];
        let mut chunks = self.read_buffers.chunks_mut(READ_BUFFER);
        let mut buffers: [_; BATCH_SIZE] =
            std::array::from_fn(|_| IoSliceMut::new(chunks.next().unwrap_or_default()));
        while packets < MAX_READS {
            let count = match self.port.receive(&mut buffers, &mut metas) {
                Ok(Received::Batch(count)) => count,
                Ok(Received::Nothing(proof)) => {
                    drained = Some(proof);
                    break;
                }
                // Some systems report here that an earlier packet was refused.
                Err(_) => {
                    packets += 1;
                    continue;
                }
            };
            let read_at = self.origin.elapsed();
            let wall_clock = date();
            for (meta, buffer) in metas.iter().zip(&buffers).take(count) {
                // Where the kernel says when a packet came, its wait for the batch is no part of any round trip.
                let waited = meta.timestamp.map_or(Duration::ZERO, |came| wall_clock.saturating_sub(came));
                self.host_time = self.host_time.max(read_at.saturating_sub(waited).into());
                // A buffer may hold several packets from one sender.
                let packet_len = meta.stride.max(1);
                received_bytes += meta.len as u64;
                packets += meta.len.div_ceil(packet_len).max(1);
                for bytes in buffer[..meta.len].chunks(packet_len) {
                    quic.handle_packet(self.host_time, meta.addr, meta.dst_ip, bytes, &mut |packet| {
                        sent_bytes += self.port.send(packet)
                    });
                }
            }
            if self.arrivals.is_busy() && count < BATCH_SIZE {
                break;
            }
        }
        quic.metrics().received_bytes.increment(received_bytes);
        quic.metrics().sent_bytes.increment(sent_bytes);
        (packets, drained)
    }

    /// Runs at most a queue's worth of each kind of job, and returns their number.
    fn run_jobs(&mut self, now: Timestamp) -> usize {
        let mut count = 0;
        for _ in 0..MAX_JOBS {
            let Some(job) = self.host_jobs.poll() else { break };
            job(self.transports.quic.host_mut(), now);
            count += 1;
        }
        for _ in 0..MAX_JOBS {
            let Some(job) = self.socket_jobs.poll() else { break };
            job(&mut self.transports, now);
            count += 1;
        }
        count
    }

    /// Steps the rooms that are due, and sends what they say.
    fn run_rooms(&mut self, read_at: Timestamp) {
        let mut now = self.now();
        let mut sent_bytes = 0;
        while let Some(ticks) =
            self.transports.quic.advance(now, &mut |packet| sent_bytes += self.port.send(packet))
        {
            let began = now;
            now = self.now();
            if ticks > 0 {
                let each = (now - began) / ticks as u32;
                self.transports.quic.metrics().tick_seconds.record_many(each, ticks as usize);
            }
            if now - read_at > MAX_RUN {
                break;
            }
        }
        self.host_time = now;
        sent_bytes += self.transports.flush_websockets(now);
        self.transports.quic.metrics().sent_bytes.increment(sent_bytes);
    }

    /// Passes on what the rooms have for the backend, the computer players and the storage worker. Each answer
    /// comes back as a job.
    fn offload_work(&mut self, now: Timestamp) {
        let host = self.transports.quic.host_mut();
        while let Some((ticket, applicant)) = host.poll_applicant() {
            let hooks = self.offload.hooks.clone();
            let jobs = self.handle.host.clone();
            self.offload.tasks.spawn(async move {
                let verdict = hooks.screen(applicant).await;
                jobs.tell(move |host, now| host.handle_verdict(now, ticket, verdict)).await;
            });
        }
        for search in host.take_searches() {
            let jobs = self.handle.host.clone();
            let deliver = move |result| jobs.post(|host, now| host.handle_search_result(now, result));
            self.offload.searches.submit(search, deliver);
        }
        if let Some(batch) = host.persistence().take_batch(now) {
            if batch.durable {
                self.expects_commit_until = now + MAX_BATCH_DELAY;
            }
            self.handle.send_to_storage(StorageRequest::Save(batch));
        }
        for (ticket, lookup) in host.cluster().take_lookups() {
            self.handle.send_to_storage(StorageRequest::Find(ticket, lookup));
        }
    }

    /// When a shard that was stopped at `stopped_at` is to end, as things stand.
    fn exit_time(&self, stopped_at: Timestamp) -> Timestamp {
        let quic = &self.transports.quic;
        if !quic.host().is_saved() {
            stopped_at + LAST_SAVE
        } else if quic.open_connections() > 0 {
            stopped_at + LINGER
        } else {
            stopped_at
        }
    }

    fn next_wake(&self, now: Timestamp) -> Option<Timestamp> {
        let quic = &self.transports.quic;
        let backlog = self.transports.has_websocket_backlog().then_some(now + MAX_BATCH_DELAY);
        [quic.next_wake(), quic.host().next_batch(), backlog].into_iter().flatten().min()
    }

    /// Sleeps until `wake_at` at the latest.
    fn sleep(&mut self, wake_at: Option<Timestamp>, drained: Option<Drained>) {
        let timeout = wake_at.map(|wake_at| wake_at - self.now());
        if timeout == Some(Duration::ZERO) {
            return;
        }
        if self.arrivals.is_busy() {
            let until_full = Duration::from_secs_f32(self.port_capacity / self.arrivals.per_second);
            let longest = if self.now() < self.expects_commit_until { COMMIT_DELAY } else { MAX_BATCH_DELAY };
            let delay = until_full.min(longest);
            std::thread::sleep(timeout.map_or(delay, |timeout| timeout.min(delay)));
        } else if let Some(drained) = drained
            && let Err(error) = self.port.wait(drained, timeout)
        {
            tracing::error!(%error, "waiting on the socket failed");
            std::thread::sleep(MAX_BATCH_DELAY);
        }
    }
}

/// Also after a panic, so that the storage worker ends too.
impl Drop for Shard {
    fn drop(&mut self) {
        self.activity().set_awake(false);
        // The worker may be waiting for an answer.
        self.host_jobs.close();
        self.socket_jobs.close();
        let is_saved = self.transports.quic.host().is_saved();
        self.handle.send_to_storage(StorageRequest::Stop { is_saved });
    }
}
