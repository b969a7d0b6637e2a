//! What a page is sent. `page/types.d.ts` describes the same.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use tickwire_host::{DesyncReport, Inspection, TickTimes};
use tickwire_proto::message::MatchResult;
use tickwire_proto::{Field, FieldType, Kind, Seat, Tick};

use super::picture::Picture;
use super::players::OwnClient;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Frame {
    /// Why there is no picture.
    pub problem: Option<String>,
    /// What has happened since the last frame.
    pub messages: Vec<String>,
    pub tokens: BTreeMap<String, String>,
    pub rules: Option<Rules>,
    pub live: Option<Live>,
    pub picture: Option<Picture>,
    pub client: Option<OwnClient>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Rules {
    is_turn_based: bool,
    tick_rate: u16,
    kinds: Vec<Value>,
    input: Vec<Value>,
}

impl Rules {
    pub fn of(rules: &tickwire_sim::Rules) -> Self {
        let schema = rules.schema();
        let input = schema.input();
        let control = |(index, field)| describe_control(field, input.get(input.neutral(), index));
        Self {
            is_turn_based: rules.is_turn_based(),
            tick_rate: schema.tick_rate().0,
            kinds: schema.kinds().map(describe_kind).collect(),
            input: input.fields().iter().enumerate().map(control).collect(),
        }
    }
}

fn describe_kind(kind: &Kind) -> Value {
    json!({"name": kind.name(), "fields": Vec::from_iter(kind.fields().iter().map(Field::name))})
}

fn describe_control(field: &Field, neutral: tickwire_proto::Value) -> Value {
    let (min, max) = match *field.field_type() {
        FieldType::Number { min, max, .. } => (min, max),
        FieldType::Integer { min, max } => (min as f64, max as f64),
        FieldType::Angle { .. } => (-std::f64::consts::PI, std::f64::consts::PI),
        _ => (0.0, 1.0),
    };
    json!({"name": field.name(), "type": field.field_type().name(), "min": min, "max": max, "neutral": neutral})
}

#[derive(Serialize)]
struct SeatedPlayer {
    seat: Seat,
    name: Arc<str>,
}

/// The match as it is now, whichever tick is pictured.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Live {
    id: String,
    tick: Tick,
    /// The earliest in its log, if it has one.
    first_tick: Option<Tick>,
    is_paused: bool,
    result: Option<MatchResult>,
    players: Vec<SeatedPlayer>,
    timed_ticks: u64,
    /// In all, by part.
    milliseconds: [(&'static str, f64); 5],
    desyncs: Vec<DesyncReport>,
}

impl Live {
    pub fn of(inspection: &Inspection, first_tick: Option<Tick>) -> Self {
        let world = &inspection.world;
        let seats = (0..world.rules().schema().seats()).map(Seat);
        let seated = |seat| Some(SeatedPlayer { seat, name: world.player(seat)?.name().clone() });
        let TickTimes { ticks, inputs, step, record, send, save, .. } = inspection.times;
        let parts =
            [("step", step), ("send", send), ("inputs and bots", inputs), ("record", record), ("save", save)];
        Self {
            id: inspection.id.to_string(),
            tick: world.tick(),
            first_tick,
            is_paused: inspection.is_paused,
            result: world.result().cloned(),
            players: seats.filter_map(seated).collect(),
            timed_ticks: ticks,
            milliseconds: parts.map(|(name, time)| (name, time.as_secs_f64() * 1e3)),
            desyncs: inspection.desyncs.clone(),
        }
    }
}
