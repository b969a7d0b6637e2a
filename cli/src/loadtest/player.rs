//! One synthetic player, and what it adds to the counters.

use serde_json::Value;
use tickwire_client_core::{Event, Sample, Stats};
use tickwire_sim::{Code, Reason, Timestamp};
use tickwire_sim_tests::{LoadClient, PacketBuffers};

use super::counters::{RunCounters, Traffic};

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Dialling,
    Joined,
    /// It was refused, or has lost its connection at least once.
    Dropped,
}

pub struct SyntheticPlayer {
    pub connection: LoadClient,
    /// The input that it holds, if no bot plays for it.
    held: Option<Value>,
    progress: Progress,
    /// The client's statistics, as far as they have been added to the run's counters.
    counted: Stats,
}

impl SyntheticPlayer {
    pub fn new(connection: LoadClient, held: Option<Value>) -> Self {
        Self { connection, held, progress: Progress::Dialling, counted: Stats::default() }
    }

    /// Empties the socket.
    pub fn read(&mut self, now: Timestamp, buffers: &mut PacketBuffers, counters: &mut RunCounters) {
        counters.traffic.bytes_down += self.connection.read(now, buffers);
        counters.traffic.bytes_up += self.connection.write(now, buffers);
        self.count(counters);
    }

    /// Does what its connection asked to be woken for.
    pub fn wake(&mut self, now: Timestamp, buffers: &mut PacketBuffers, counters: &mut RunCounters) {
        self.connection.advance(now);
        counters.traffic.bytes_up += self.connection.write(now, buffers);
        self.count(counters);
    }

    /// Adds the snapshots that it has read since the last call. The first call starts the count.
    pub fn count_snapshot_bits(&mut self, traffic: &mut Traffic) {
        let client = self.connection.client();
        let snapshots = client.take_bits().snapshots;
        traffic.snapshot_bits += snapshots.all;
        let kinds = client.start().into_iter().flat_map(|start| start.schema.kinds());
        for (kind, bits) in kinds.zip(&snapshots.kinds) {
            *traffic.bits_by_kind.entry(kind.name().to_owned()).or_default() += bits.all;
        }
    }

    /// Whether it has lost its connection, be it only for a time.
    pub fn is_dropped(&self) -> bool {
        self.progress == Progress::Dropped
    }

    fn count(&mut self, counters: &mut RunCounters) {
        while let Some(event) = self.connection.client().poll_event() {
            match event {
                Event::Joined if self.progress == Progress::Dialling => {
                    self.progress = Progress::Joined;
                    counters.clients.joined += 1;
                    counters.clients.dialling -= 1;
                }
                Event::Started => self.hold_input(),
                Event::Reconnecting(reason) if reason.code == Code::MOVED => {}
                Event::Reconnecting(reason) | Event::Closed(reason) => self.count_drop(reason, counters),
                _ => {}
            }
        }
        while let Some(sample) = self.connection.client().poll_sample() {
            if let Sample::InputLatency(latency) = sample {
                counters.traffic.input_latency.record(latency);
            }
        }
        let client = self.connection.client();
        let stats = client.stats();
        if stats.updates > self.counted.updates {
            match client.start().and_then(|start| start.sync) {
                Some(_) => counters.traffic.interpolation_delay.record(stats.interpolation_delay),
                None => counters.clients.turn_based = true,
            }
        }
        counters.traffic.updates += stats.updates - self.counted.updates;
        counters.clients.decode_errors += stats.decode_errors - self.counted.decode_errors;
        counters.clients.desyncs += stats.desyncs - self.counted.desyncs;
        self.counted = stats;
    }

    fn hold_input(&mut self) {
        let client = self.connection.client();
        if let Some(input) = &self.held
            && let Some(seat) = client.seat()
            && let Err(error) = client.set_input_json(seat, input)
        {
            tracing::warn!("a player cannot hold its input: {error}");
        }
    }

    fn count_drop(&mut self, reason: Reason, counters: &mut RunCounters) {
        match self.progress {
            Progress::Dropped => return,
            Progress::Dialling => counters.clients.dialling -= 1,
            Progress::Joined => {}
        }
        self.progress = Progress::Dropped;
        counters.clients.dropped += 1;
        counters.clients.first_drop.get_or_insert(reason);
    }
}
