//! One run of a determinism test: it steps the network, and hands the server's log to the peers.

use std::time::Duration;

use tickwire_client_core::{Event, Sample};
use tickwire_host::Record;
use tickwire_sim::log::{Block, Ending, Header, Writer};
use tickwire_sim::{Code, Reason, Seed, SyncMode, Timestamp};

use super::history::ServerHistory;
use super::peer::{LogItem, PeerFailure, ReplayPeer};
use super::snapshot;
use super::verdict::{EarlyEnd, Verdict};
use crate::network::Network;
use crate::scenario::Scenario;

/// A run in which no tick is played for this long has failed.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

/// How far the first match has been written to [`Verdict::file`].
pub(super) enum FirstMatchFile {
    Wanted,
    Writing(Writer),
    /// It is whole, or nobody asked for it.
    Closed,
}

impl FirstMatchFile {
    fn begin(&mut self, header: &Header, file: &mut Vec<u8>) {
        *self = match self {
            Self::Wanted => Self::Writing(Writer::begin(header, file)),
            Self::Writing(_) | Self::Closed => Self::Closed,
        };
    }

    fn write(&mut self, block: &Block, file: &mut Vec<u8>) {
        if let Self::Writing(writer) = self {
            writer.block(block, file);
            if let Block::End(_) = block {
                *self = Self::Closed;
            }
        }
    }
}

pub(super) struct DeterminismRun {
    network: Network,
    /// Peer n steps on the frames of client n.
    peers: [ReplayPeer; 2],
    history: ServerHistory,
    /// The ticks still to be handed to the peers.
    ticks_left: u64,
    /// The seed of a match that has begun, until its first keyframe gives its first tick.
    new_match_seed: Option<Seed>,
    first_match: FirstMatchFile,
    verdict: Verdict,
}

impl DeterminismRun {
    pub fn new(network: Network, peers: [ReplayPeer; 2], ticks: u64, first_match: FirstMatchFile) -> Self {
        Self {
            network,
            peers,
            history: ServerHistory::default(),
            ticks_left: ticks,
            new_match_seed: None,
            first_match,
            verdict: Verdict::default(),
        }
    }

    /// `on_progress` gets the number of ticks that are left.
    pub fn into_verdict(mut self, on_progress: &mut dyn FnMut(u64)) -> Result<Verdict, Reason> {
        match self.play(on_progress) {
            Ok(()) if self.peers.iter().any(ReplayPeer::has_fault_to_come) => {
                return Err(Code::BAD_REQUEST.because("the run ended before the tick of the fault"));
            }
            Ok(()) => {}
            Err(EarlyEnd::Diverged(divergence)) => self.verdict.divergence = Some(*divergence),
            Err(EarlyEnd::Failed(reason)) => return Err(reason),
        }
        self.first_match.write(&Block::End(Ending::Abandoned), &mut self.verdict.file);
        self.verdict.ticks_compared = self.peers[0].ticks_compared().min(self.peers[1].ticks_compared());
        for index in 0..self.peers.len() {
            self.verdict.rollbacks += self.network.client(index).stats().rollbacks;
        }
        Ok(self.verdict)
    }

    fn play(&mut self, on_progress: &mut dyn FnMut(u64)) -> Result<(), EarlyEnd> {
        let mut progressed_at = self.network.now();
        while self.ticks_left > 0 {
            let ticks_left_before = self.ticks_left;
            // Past the timeout, so that a network on which nothing happens reaches it.
            self.step(progressed_at + STALL_TIMEOUT + Duration::from_secs(1))?;
            if self.ticks_left < ticks_left_before {
                progressed_at = self.network.now();
                on_progress(self.ticks_left);
            } else if self.network.now() - progressed_at > STALL_TIMEOUT {
                return Err(self.stalled());
            }
        }
        for index in 0..self.peers.len() {
            self.peers[index].catch_up().map_err(|failure| self.explain(index, failure))?;
        }
        Ok(())
    }

    fn step(&mut self, limit: Timestamp) -> Result<(), EarlyEnd> {
        let mut frames = Vec::new();
        self.network.step(limit, |turn| {
            turn.client.scene(turn.now);
            frames.push((turn.index, turn.now));
        });
        self.read_log()?;
        if let Some(world) = self.network.host().world(self.network.scenario().game.name(), Scenario::ROOM) {
            self.history.observe(world)?;
        }
        for (index, now) in frames {
            if let Some(peer) = self.peers.get_mut(index) {
                peer.frame(now).map_err(|failure| self.explain(index, failure))?;
            }
            self.check_client(index)?;
        }
        Ok(())
    }

    fn read_log(&mut self) -> Result<(), EarlyEnd> {
        for record in self.network.take_records() {
            match record {
                Record::Begin(_, header) => {
                    // A later part goes on with the same match.
                    self.new_match_seed = (header.part == 1).then_some(header.seed);
                    self.first_match.begin(&header, &mut self.verdict.file);
                }
                Record::Block(_, Block::End(Ending::Fault(fault))) => {
                    return Err(EarlyEnd::Failed(Code::GAME_FAULT.because(fault)));
                }
                Record::Block(_, block) => self.read_block(&block),
                _ => {}
            }
        }
        Ok(())
    }

    fn read_block(&mut self, block: &Block) {
        self.first_match.write(block, &mut self.verdict.file);
        match block {
            Block::Keyframe(tick, _) => {
                if let Some(seed) = self.new_match_seed.take() {
                    self.send_to_peers(&LogItem::NewMatch { seed, first_tick: *tick });
                }
            }
            Block::Frames(span) => {
                for &(tick, checksum) in span.checksums.iter().take(self.ticks_left as usize) {
                    self.send_to_peers(&LogItem::Step {
                        tick,
                        entries: span.entries(tick).to_vec(),
                        checksum,
                    });
                    self.ticks_left -= 1;
                    self.verdict.checksum = checksum;
                }
            }
            _ => {}
        }
    }

    fn send_to_peers(&mut self, item: &LogItem) {
        for peer in &mut self.peers {
            peer.receive(item.clone());
        }
    }

    /// Checks the real client, which simulates in `inputs` sync and decodes in `snapshots` sync.
    fn check_client(&mut self, index: usize) -> Result<(), EarlyEnd> {
        let events = self.network.take_events(index);
        let samples = self.network.take_samples(index);
        let client = self.network.client(index);
        if let Some(reason) = client.closed() {
            return Err(EarlyEnd::Failed(reason.clone()));
        }
        if events.iter().any(|event| matches!(event, Event::Desync(_))) {
            return Err(self.history.explain_mismatch(index, client.confirmed_world()));
        }

        let gets_snapshots = client.start().is_some_and(|start| start.sync == Some(SyncMode::Snapshots));
        if !gets_snapshots || !events.iter().any(|event| matches!(event, Event::State(_))) {
            return Ok(());
        }
        let Some((tick, decoded)) = client.newest() else { return Ok(()) };
        let Some(truth) = self.history.at(tick) else { return Ok(()) };
        let comparison = snapshot::compare(truth, client.seats(), &decoded);
        self.verdict.max_stale_error = self.verdict.max_stale_error.max(comparison.position_error);
        // After a loss the client may differ, until the server has sent again what was lost.
        if !samples.contains(&Sample::InStep(tick)) {
            return Ok(());
        }
        self.verdict.max_position_error = self.verdict.max_position_error.max(comparison.position_error);
        if comparison.differences.is_empty() {
            Ok(())
        } else {
            Err(EarlyEnd::diverged(tick, index, comparison.differences, None))
        }
    }

    fn explain(&self, peer: usize, failure: PeerFailure) -> EarlyEnd {
        match failure {
            PeerFailure::WrongChecksum => self.history.explain_mismatch(peer, self.peers[peer].world()),
            PeerFailure::CannotReload { tick, why } => EarlyEnd::game_fault(tick, why),
            PeerFailure::NothingToFlip => EarlyEnd::Failed(Code::BAD_REQUEST.because(format!(
                "there is nothing to flip: at the fault, the state of {} has no body and no f32",
                self.network.scenario().game.name()
            ))),
        }
    }

    fn stalled(&self) -> EarlyEnd {
        let why = if self.history.newest().is_some_and(|world| world.rules().is_turn_based()) {
            "nobody moved for a minute; no view lists a move in `legal`, or the link loses too much"
        } else {
            "no tick was played for a minute; the link may lose too much"
        };
        EarlyEnd::Failed(Code::TIMEOUT.because(why))
    }
}
