//! The lines on the client's stdout.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value};
use tickwire_client_core::{Client, Contestant, Event, MatchResult, Player, Status};
use tickwire_sim::{Code, Entities, GameType, Reason, Seat, Tick, Timestamp};

use super::scene::{DrawnEntity, drawn_entities};
use crate::{output, room_options};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum OutputLine<'a> {
    Joined {
        room: Option<&'a str>,
        seat: Option<Seat>,
        seats: &'a [Seat],
        resume: Option<&'a str>,
    },
    Roster {
        players: Vec<&'a Player>,
    },
    State {
        tick: Tick,
        entities: Entities,
    },
    Scene {
        tick: f64,
        own_tick: f64,
        entities: Vec<DrawnEntity<'a>>,
    },
    View(Map<String, Value>),
    Event {
        tick: Tick,
        event: Value,
    },
    Chat {
        seat: Option<Seat>,
        name: &'a str,
        text: &'a str,
    },
    Result {
        #[serde(flatten)]
        result: &'a MatchResult,
        players: &'a [Contestant],
    },
    Refused(&'a Reason),
    Closed {
        #[serde(flatten)]
        reason: &'a Reason,
        reconnecting: bool,
    },
}

pub struct Transcript {
    /// The room's game, if this program has it.
    game: Option<GameType>,
    /// The options that were last logged.
    options: String,
    /// The tick of this match's last `state` line.
    last_state_tick: Option<Tick>,
}

impl Transcript {
    pub fn new(game: Option<GameType>) -> Self {
        Self { game, options: String::new(), last_state_tick: None }
    }

    fn note_start(&mut self, client: &Client) {
        self.last_state_tick = None;
        let options =
            client.start().map(|start| room_options::unusual(self.game, &start.config)).unwrap_or_default();
        if !options.is_empty() && options != self.options {
            tracing::info!("the room's options: {options}");
        }
        self.options = options;
    }

    pub fn write_events(&mut self, client: &mut Client) -> Result<()> {
        while let Some(event) = client.poll_event() {
            match &event {
                Event::Started => self.note_start(client),
                Event::Reconnecting(reason) if reason.code == Code::SHUTDOWN => {
                    output::json(&OutputLine::Closed { reason, reconnecting: true })?
                }
                Event::Reconnecting(reason) => tracing::warn!(%reason, "reconnecting"),
                Event::Desync(tick) => {
                    tracing::warn!(%tick, "out of step with the server; fetching its state")
                }
                Event::Missed => tracing::warn!("some events and chat were lost while the client was away"),
                _ => {
                    if let Some(line) = self.line(client, &event) {
                        output::json(&line)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Writes nothing until the match's first state has come.
    pub fn write_scene(&self, now: Timestamp, client: &mut Client) -> Result<()> {
        if self.last_state_tick.is_none() {
            return Ok(());
        }
        let Some(scene) = client.scene(now) else { return Ok(()) };
        let entities = drawn_entities(scene);
        output::json(&OutputLine::Scene { tick: scene.tick, own_tick: scene.own_tick, entities })
    }

    pub fn write_refusal(&self, reason: &Reason) -> Result<()> {
        output::json(&OutputLine::Refused(reason))
    }

    fn line<'a>(&mut self, client: &'a Client, event: &'a Event) -> Option<OutputLine<'a>> {
        Some(match event {
            Event::Joined => OutputLine::Joined {
                room: client.room(),
                seat: client.seat(),
                seats: client.seats(),
                resume: client.resume_token(),
            },
            Event::Roster => OutputLine::Roster { players: client.roster().collect() },
            Event::State(_) => {
                let (tick, entities) = client.newest()?;
                if self.last_state_tick == Some(tick) {
                    return None;
                }
                self.last_state_tick = Some(tick);
                OutputLine::State { tick, entities }
            }
            Event::View(_, json) => OutputLine::View(fields_of(parse(json))),
            Event::Game(event) if matches!(event.status, Status::Confirmed { .. }) => {
                OutputLine::Event { tick: event.tick, event: parse(&event.json) }
            }
            Event::Chat { seat, name, text, .. } => OutputLine::Chat { seat: *seat, name, text },
            Event::Ended(result) => {
                OutputLine::Result { result, players: client.lineup().unwrap_or_default() }
            }
            Event::Refused(_, reason) => OutputLine::Refused(reason),
            Event::Closed(reason) => OutputLine::Closed { reason, reconnecting: false },
            _ => return None,
        })
    }
}

/// Whatever a server sends, the line stays valid JSON.
fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap_or_else(|_| json.into())
}

/// A view's own fields, unless they cannot stand beside the line's `type`.
fn fields_of(view: Value) -> Map<String, Value> {
    match view {
        Value::Object(fields) if !fields.contains_key("type") => fields,
        other => Map::from_iter([("view".to_owned(), other)]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_is_flattened_unless_it_would_hide_the_type() {
        let line = |view| serde_json::to_string(&OutputLine::View(fields_of(parse(view)))).unwrap();
        assert_eq!(line(r#"{"ply": 3}"#), r#"{"type":"view","ply":3}"#);
        assert_eq!(line(r#"{"type": 3}"#), r#"{"type":"view","view":{"type":3}}"#);
        assert_eq!(line("[3]"), r#"{"type":"view","view":[3]}"#);
    }
}
