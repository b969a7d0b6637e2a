//! The inspector's own client and its bots, which join the room as any native client does.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Value, json};
use tickwire_client_core::quic::{Connection, Trust};
use tickwire_client_core::{Client, ClientError, DatagramBits, Event, Join, KindBits, Sample};
use tickwire_proto::{Code, EntityId, Reason, Seat};
use tickwire_sim::GameType;

use super::Inspected;
use super::frame::Frame;
use super::picture::{PosedEntity, pose};
use super::wishes::{Role, Wishes};

/// A client that was refused, or whose room has closed, joins again after this long.
const RETRY: Duration = Duration::from_secs(1);
/// For a page that asks for no frames. Later ones are dropped.
const MAX_MESSAGES: usize = 100;

/// The inspector's client, as of a frame.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct OwnClient {
    seat: Option<Seat>,
    rtt_ms: f64,
    /// What it draws.
    entities: Vec<PosedEntity>,
    predicted: Vec<EntityId>,
    /// In a turn-based game, its seat's.
    view: Value,
    /// These are since the last frame.
    bits: Value,
    corrections: Corrections,
}

/// The largest, in metres.
#[derive(Default, Serialize)]
struct Corrections {
    own: f32,
    near: f32,
}

struct Participant {
    /// `None` while it waits to join again.
    connection: Option<Connection>,
    joined_at: Instant,
    /// Why it last failed, which is said once.
    failure: Option<Reason>,
}

#[derive(Default)]
pub(super) struct Players {
    role: Role,
    /// The name of the page's own client, if it has one.
    own: Option<String>,
    participants: BTreeMap<String, Participant>,
    view: Value,
    corrections: Corrections,
    messages: Vec<String>,
}

impl Players {
    /// Joins and leaves until the room has those whom the page wants.
    pub fn follow(&mut self, server: &Inspected, game: GameType, wishes: &Wishes) {
        // Each page has its own names.
        let tag = xxhash_rust::xxh3::xxh3_64(wishes.session.as_bytes()) % 1000;
        let own = format!("inspector {tag}");
        let has_new_role = std::mem::replace(&mut self.role, wishes.role) != wishes.role;
        let had_client = has_new_role && self.participants.remove(&own).is_some();
        self.own = (wishes.role != Role::Look).then_some(own);
        let bots = (1..=wishes.bots).map(|number| format!("bot {tag}.{number}"));
        let names: Vec<_> = self.own.iter().cloned().chain(bots).collect();
        self.participants.retain(|name, _| names.contains(name));

        for (seed, name) in (0..).zip(names) {
            let last = self.participants.get_mut(&name);
            if last.as_ref().is_some_and(|last| last.connection.is_some() || last.joined_at.elapsed() < RETRY)
            {
                continue;
            }
            let is_own = self.own.as_ref() == Some(&name);
            let mut join = Join::new(game.name(), &name).in_room(&wishes.room);
            join.spectate = is_own && wishes.role == Role::Spectate;
            join.sync = wishes.sync;
            // Only a server that has restarted can still hold its seat.
            if let Some(token) = wishes.tokens.get(&name).filter(|_| last.is_none() && !had_client) {
                join = join.resuming(token);
            }
            let client = Client::new(join).with_game_type(game);
            let client = if is_own { client } else { client.headless().autoplay((tag * 1000 + seed).into()) };
            let connection = Connection::open(&server.address.to_string(), Trust::Pin(server.pin), client);
            self.messages.extend(connection.as_ref().err().map(|error| format!("{name}: {error}")));
            let failure = last.and_then(|last| last.failure.take());
            let participant = Participant { connection: connection.ok(), joined_at: Instant::now(), failure };
            self.participants.insert(name, participant);
        }
        self.steer(wishes);
    }

    fn own(&mut self) -> Option<&mut Connection> {
        self.participants.get_mut(self.own.as_ref()?)?.connection.as_mut()
    }

    fn steer(&mut self, wishes: &Wishes) {
        let Some(own) = self.own() else { return };
        own.simulate(Duration::from_millis(wishes.rtt_ms.into()), wishes.loss);
        if let Some((seat, input)) = own.seat().zip(wishes.input.as_ref()) {
            // It fails before the match, and for the one frame in which the page has an older build's controls.
            let _ = own.set_input_json(seat, input);
        }
    }

    pub fn command(&mut self, command: &Value) -> Result<(), Reason> {
        let own = self.own().ok_or_else(|| refusal(ClientError::NoSeat))?;
        let now = own.now();
        let seat = own.seat().ok_or_else(|| refusal(ClientError::NoSeat))?;
        own.command(now, seat, command).map(drop).map_err(refusal)
    }

    /// Its bots ask for one by themselves.
    pub fn rematch(&mut self) -> Result<(), Reason> {
        self.own().ok_or(ClientError::NoSeat).and_then(|own| own.rematch()).map(drop).map_err(refusal)
    }

    pub fn update(&mut self) {
        for (name, participant) in &mut self.participants {
            let Some(connection) = &mut participant.connection else { continue };
            let is_own = self.own.as_ref() == Some(name);
            connection.update();
            while let Some(event) = connection.poll_event() {
                match event {
                    Event::Joined => participant.failure = None,
                    Event::Closed(reason) if participant.failure.as_ref() != Some(&reason) => {
                        self.messages.push(format!("{name}: {}", reason.message));
                        participant.failure = Some(reason);
                    }
                    // A room that has closed takes no request.
                    Event::Ended(_) if !is_own => drop(connection.rematch()),
                    _ if !is_own => {}
                    Event::View(_, json) => self.view = serde_json::from_str(&json).unwrap_or_default(),
                    Event::Game(event) if event.is_new() => {
                        self.messages.push(format!("tick {}: {}", event.tick, event.json));
                    }
                    Event::Refused(Some(_), reason) => {
                        self.messages.push(format!("refused: {}", reason.message))
                    }
                    _ => {}
                }
            }
            while let Some(sample) = connection.poll_sample() {
                if is_own {
                    self.corrections.note(sample);
                }
            }
            if connection.closed().is_some() {
                participant.connection = None;
            }
        }
        self.messages.truncate(MAX_MESSAGES);
    }

    pub fn describe(&mut self, frame: &mut Frame) {
        frame.messages.append(&mut self.messages);
        for (name, participant) in &self.participants {
            let token = participant.connection.as_ref().and_then(|connection| connection.resume_token());
            frame.tokens.extend(token.map(|token| (name.clone(), token.to_owned())));
        }
        let view = self.view.clone();
        let corrections = std::mem::take(&mut self.corrections);
        let Some(own) = self.own().filter(|own| own.is_in_room()) else { return };
        let mut client = OwnClient {
            seat: own.seat(),
            rtt_ms: own.stats().rtt.as_secs_f64() * 1e3,
            entities: Vec::new(),
            predicted: Vec::new(),
            view,
            bits: describe_bits(&own.take_bits()),
            corrections,
        };
        let now = own.update();
        if let Some(scene) = own.scene(now) {
            client.entities = pose(&scene.entities);
            let ids = scene.entities.iter().map(|entity| entity.id());
            client.predicted = ids.filter(|&id| scene.is_predicted(id)).collect();
        }
        frame.client = Some(client);
    }
}

impl Corrections {
    fn note(&mut self, sample: Sample) {
        match sample {
            Sample::Correction(metres) => self.own = self.own.max(metres),
            Sample::NearCorrection(metres) => self.near = self.near.max(metres),
            _ => {}
        }
    }
}

fn describe_bits(bits: &DatagramBits) -> Value {
    let kind = |kind: &KindBits| json!({"all": kind.all, "fields": kind.fields});
    json!({
        "all": bits.all,
        "predictedSets": bits.predicted_sets,
        "kinds": Vec::from_iter(bits.snapshots.kinds.iter().map(kind)),
    })
}

fn refusal(error: ClientError) -> Reason {
    Code::BAD_REQUEST.because(error.to_string())
}
