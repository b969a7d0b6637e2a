//! The events, samples and counters that wait for the game to read them.
//!
//! Where a client steps the game, its event is first told as predicted, and later confirmed or cancelled, once. A
//! rollback steps the same ticks again and so makes the same events again. To tell none twice, the queue
//! remembers the open predictions, and matches each event against them by its JSON and its tick.

use std::collections::VecDeque;
use std::sync::Arc;

use tickwire_sim::Tick;

use crate::events::{Event, GameEvent, Status};
use crate::stats::{Sample, Stats};

/// Beyond these the oldest are dropped, so that a game that never polls does not run out of memory.
const MAX_EVENTS: usize = 1 << 14;
const MAX_SAMPLES: usize = 256;
const MAX_CONFIRMED_AHEAD: usize = 256;

/// An event that was told as predicted, and is neither confirmed nor cancelled yet.
struct OpenPrediction {
    event: GameEvent,
    /// True from the start of a rollback until the event happens again.
    is_in_doubt: bool,
}

struct ConfirmedEvent {
    tick: Tick,
    json: Arc<str>,
    /// Whether the running prediction has made it.
    is_replayed: bool,
}

#[derive(Default)]
pub(crate) struct EventQueue {
    pub stats: Stats,
    /// `None` unless they are counted.
    #[cfg(not(target_family = "wasm"))]
    pub bits: Option<Box<crate::stats::DatagramBits>>,
    events: VecDeque<Event>,
    samples: VecDeque<Sample>,
    predictions: Vec<OpenPrediction>,
    /// In `snapshots` sync, the confirmed events that a replay may make again.
    confirmed_ahead: Vec<ConfirmedEvent>,
    /// An equal event at most this many ticks from a predicted one is that one, moved by a rollback.
    tolerance: u64,
    last_id: u64,
}

impl EventQueue {
    pub fn push(&mut self, event: Event) {
        let supersedes_last = matches!(
            (self.events.back(), &event),
            (Some(Event::State(_)), Event::State(_)) | (Some(Event::Roster), Event::Roster)
        );
        if supersedes_last {
            self.events.pop_back();
        } else if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
            self.stats.events_dropped += 1;
        }
        self.events.push_back(event);
    }

    pub fn poll(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    pub fn push_sample(&mut self, sample: Sample) {
        if self.samples.len() == MAX_SAMPLES {
            self.samples.pop_front();
        }
        self.samples.push_back(sample);
    }

    pub fn poll_sample(&mut self) -> Option<Sample> {
        self.samples.pop_front()
    }

    pub fn set_tolerance(&mut self, ticks: u64) {
        self.tolerance = ticks;
    }

    /// The predicted world has made this event.
    pub fn predict(&mut self, tick: Tick, json: Arc<str>) {
        if let Some(index) = self.find_prediction(tick, &json, |prediction| prediction.is_in_doubt) {
            let prediction = &mut self.predictions[index];
            prediction.is_in_doubt = false;
            prediction.event.tick = tick;
        } else {
            let event = self.new_event(tick, json, Status::Predicted);
            self.push(Event::Game(event.clone()));
            self.predictions.push(OpenPrediction { event, is_in_doubt: false });
        }
    }

    /// This event has happened on the server.
    pub fn confirm(&mut self, tick: Tick, json: Arc<str>) {
        let event = match self.find_prediction(tick, &json, |_| true) {
            Some(index) => {
                let predicted = self.predictions.remove(index).event;
                GameEvent { tick, status: Status::Confirmed { predicted: true }, ..predicted }
            }
            None => self.new_event(tick, json, Status::Confirmed { predicted: false }),
        };
        self.push(Event::Game(event));
    }

    /// Puts every open prediction in doubt until [`Self::predict`] sees it again.
    pub fn doubt_predictions(&mut self) {
        for prediction in &mut self.predictions {
            prediction.is_in_doubt = true;
        }
    }

    /// In `snapshots` sync, the server's word on an event can come before the set that has it. This keeps the word,
    /// so that a replay from an older set does not tell the event again.
    pub fn confirm_ahead_of_set(&mut self, tick: Tick, json: Arc<str>) {
        let was_predicted = self.find_prediction(tick, &json, |_| true).is_some();
        if self.confirmed_ahead.len() == MAX_CONFIRMED_AHEAD {
            self.confirmed_ahead.remove(0);
        }
        self.confirmed_ahead.push(ConfirmedEvent { tick, json: json.clone(), is_replayed: was_predicted });
        self.confirm(tick, json);
    }

    /// [`Self::predict`] in `snapshots` sync.
    pub fn predict_unless_confirmed(&mut self, tick: Tick, json: Arc<str>) {
        let is_this = |event: &&mut ConfirmedEvent| {
            !event.is_replayed && event.json == json && event.tick.0.abs_diff(tick.0) <= self.tolerance
        };
        match self.confirmed_ahead.iter_mut().find(is_this) {
            Some(event) => event.is_replayed = true,
            None => self.predict(tick, json),
        }
    }

    /// A replay is about to begin after `tick`. Earlier predictions wait for the server's word, but for those of
    /// the `overdue` ticks, whose commands the server has not played yet.
    pub fn doubt_predictions_after(&mut self, tick: Tick, overdue: &[Tick]) {
        for prediction in &mut self.predictions {
            prediction.is_in_doubt = prediction.event.tick > tick || overdue.contains(&prediction.event.tick);
        }
        self.confirmed_ahead.retain(|event| event.tick > tick);
        for event in &mut self.confirmed_ahead {
            event.is_replayed = false;
        }
    }

    /// A set of `tick` has come. Cancels the predictions whose confirmation would be here by now, even after a loss.
    pub fn cancel_unconfirmed(&mut self, tick: Tick) {
        self.confirmed_ahead.retain(|event| event.tick > tick);
        for prediction in &mut self.predictions {
            prediction.is_in_doubt = prediction.event.tick + self.tolerance < tick;
        }
        self.cancel_doubted();
    }

    /// Cancels the predictions that are still in doubt.
    pub fn cancel_doubted(&mut self) {
        let doubted: Vec<_> = self.predictions.extract_if(.., |prediction| prediction.is_in_doubt).collect();
        for OpenPrediction { event, .. } in doubted {
            self.push(Event::Game(GameEvent { status: Status::Cancelled, ..event }));
        }
    }

    fn new_event(&mut self, tick: Tick, json: Arc<str>, status: Status) -> GameEvent {
        self.last_id += 1;
        GameEvent { id: self.last_id, tick, json, status }
    }

    /// The index of the eligible prediction of `json` that is nearest to `tick`, within the tolerance.
    fn find_prediction(
        &self,
        tick: Tick,
        json: &str,
        is_eligible: impl Fn(&OpenPrediction) -> bool,
    ) -> Option<usize> {
        let distance = |prediction: &OpenPrediction| prediction.event.tick.0.abs_diff(tick.0);
        let (index, nearest) = self
            .predictions
            .iter()
            .enumerate()
            .filter(|(_, prediction)| is_eligible(prediction) && *prediction.event.json == *json)
            .min_by_key(|(_, prediction)| distance(prediction))?;
        (distance(nearest) <= self.tolerance).then_some(index)
    }
}
