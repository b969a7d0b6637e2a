//! The match that a client follows: its start, its real-time state, its events and its end.
//!
//! The server sends a `Start` for each new match, and again for the same match after each reconnect. The
//! real-time state is then built afresh, while what the game has already been told carries over.

use std::sync::Arc;
use std::time::Duration;

use tickwire_proto::ProtocolError;
use tickwire_proto::message::{Contestant, LevelInfo, MatchResult, Start, SyncMode};
use tickwire_sim::{Level, Reason, Rules, Tick, Timestamp};

use crate::event_queue::EventQueue;
use crate::events::Event;
use crate::realtime::{RealTime, Rollback, Tuning, build_level};

#[derive(Default)]
pub(super) struct CurrentMatch {
    start: Option<Start>,
    /// `None` in a turn-based game.
    real_time: Option<RealTime>,
    /// Whether `start` came on an earlier connection. Such a match is still drawn, but has no datagrams.
    is_stale: bool,
    /// Whether the events from before this connection are too old to tell.
    skips_missed_events: bool,
    /// The server repeats the result at each reconnect, and the game is to hear it once.
    has_told_result: bool,
    /// Whether the server has accepted a command of this client's.
    has_moved: bool,
    lineup: Option<Vec<Contestant>>,
    /// What the server has said of the level of the next `Start`, and that level once it is built.
    level_info: Option<LevelInfo>,
    level: Option<Level>,
}

impl CurrentMatch {
    pub fn start(&self) -> Option<&Start> {
        self.start.as_ref()
    }

    pub fn lineup(&self) -> Option<&[Contestant]> {
        self.lineup.as_deref()
    }

    pub fn real_time(&self) -> Option<&RealTime> {
        self.real_time.as_ref()
    }

    pub fn real_time_mut(&mut self) -> Option<&mut RealTime> {
        self.real_time.as_mut()
    }

    pub fn rollback(&self) -> Option<&Rollback> {
        self.real_time.as_ref()?.rollback()
    }

    pub fn rollback_mut(&mut self) -> Option<&mut Rollback> {
        self.real_time.as_mut()?.rollback_mut()
    }

    /// The same for a message that only `inputs` sync has.
    pub fn expect_rollback(&mut self) -> Result<&mut Rollback, ProtocolError> {
        self.rollback_mut()
            .ok_or_else(|| ProtocolError::new("the server sent frames or a keyframe outside inputs sync"))
    }

    pub fn is_stale(&self) -> bool {
        self.is_stale
    }

    /// A new connection has opened, which has yet to bring its own `Start`.
    pub fn mark_stale(&mut self) {
        self.is_stale = true;
        self.level_info = None;
    }

    pub fn handle_level(&mut self, info: LevelInfo) {
        self.level_info = Some(info);
    }

    /// Builds the level for the `Start` that has come, if the server has named one.
    pub fn build_level(&mut self, rules: Option<&Rules>) -> Result<(), Reason> {
        self.level = match (self.level_info.take(), rules) {
            (Some(info), Some(rules)) => Some(build_level(rules, info)?),
            _ => None,
        };
        Ok(())
    }

    pub fn set_skips_missed_events(&mut self, skips: bool) {
        self.skips_missed_events = skips;
    }

    /// Takes a `Start`. `rtt` stands in for the round trip until the clocks have measured it.
    pub fn begin(
        &mut self,
        now: Timestamp,
        mut start: Start,
        rules: Option<&Rules>,
        tuning: &Tuning,
        rtt: Duration,
        events: &mut EventQueue,
    ) -> Result<(), ProtocolError> {
        if let Some(rules) = rules {
            // The two are equal, and sharing one keeps a single copy in memory and in the cache.
            start.schema = rules.schema().clone();
        }
        let mut earlier = self.real_time.take();
        if let Some(earlier) = &mut earlier {
            earlier.confirm_all(events);
        }
        self.is_stale = false;

        let is_same_match = self.start.as_ref().is_some_and(|old| old.match_number == start.match_number);
        if !is_same_match {
            self.has_told_result = false;
            self.has_moved = false;
            self.lineup = None;
        }
        let events_through = match earlier.as_ref().and_then(RealTime::rollback) {
            Some(rollback) if is_same_match => rollback.events_through(),
            _ => Tick(0),
        };
        events.doubt_predictions();
        // After a reconnect in `inputs` sync, the keyframe's events settle the predictions.
        if !is_same_match || start.sync != Some(SyncMode::Inputs) {
            events.cancel_doubted();
        }

        if start.sync.is_some() {
            let real_time =
                RealTime::new(now, &start, rules, self.level.take(), tuning, rtt, events_through)?;
            let real_time = self.real_time.insert(real_time);
            if let Some(earlier) = earlier {
                real_time.inherit_scene(earlier);
            }
        }
        self.start = Some(start);
        Ok(())
    }

    /// Takes one of the game's events from the stream.
    pub fn handle_event(&mut self, tick: Tick, json: Arc<str>, events: &mut EventQueue) {
        let was_missed = self.is_stale || self.start.as_ref().is_some_and(|start| tick < start.tick);
        if was_missed && self.skips_missed_events {
            return;
        }
        let has_local_world = self.real_time().is_some_and(RealTime::has_local_world);
        match self.rollback_mut() {
            Some(rollback) => rollback.note_skipped_event(tick, json),
            None if has_local_world => events.confirm_ahead_of_set(tick, json),
            None => events.confirm(tick, json),
        }
    }

    pub fn handle_lineup(&mut self, lineup: Vec<Contestant>, events: &mut EventQueue) {
        if self.lineup.as_ref() != Some(&lineup) {
            self.lineup = Some(lineup);
            events.push(Event::Lineup);
        }
    }

    /// Tells the game the result. Returns false if it has been told before.
    pub fn handle_result(&mut self, result: MatchResult, events: &mut EventQueue) -> bool {
        if self.has_told_result {
            return false;
        }
        self.has_told_result = true;
        events.push(Event::Ended(result));
        true
    }

    pub fn note_move(&mut self) {
        self.has_moved = true;
    }

    /// Whether this client has yet to play. A turn-based match begins for it with its first move.
    pub fn has_yet_to_play(&self) -> bool {
        self.start
            .as_ref()
            .is_none_or(|start| start.sync.is_none() && !self.has_moved && !self.has_told_result)
    }

    /// The client has lost its room, and will be matched anew.
    pub fn abandon(&mut self) {
        self.start = None;
        self.real_time = None;
    }

    /// Gets rid of the state that a panic of the game has left half changed.
    pub fn discard_after_panic(&mut self) {
        let half_changed = self.real_time.take();
        if cfg!(panic = "abort") {
            // Nothing has unwound, so its destructors cannot trust it.
            std::mem::forget(half_changed);
        }
    }
}
