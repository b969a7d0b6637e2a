//! One client and its connection, as the package's `Room` drives them.

use std::time::Duration;

use js_sys::Function;
use serde::Deserialize;
use serde_json::{Value, json};
use tickwire_client_core::web::{Connection, TransportKind};
use tickwire_client_core::{Client, ClientError, Join, Sample, SyncMode};
use tickwire_sim::{Code, Reason, Seat};
use wasm_bindgen::prelude::*;

use crate::entities::EntityBuffer;
use crate::error::{bad_request, thrown};
use crate::events;
use crate::games::games;
use crate::predict::{self, PredictCallback};

/// A smaller correction, in the game's units of length, is the snapshots' rounding.
const NOTICEABLE: f32 = 0.02;

/// The package's `JoinOptions` and `ConnectOptions`.
#[derive(Deserialize)]
struct SessionOptions {
    game: String,
    name: String,
    room: Option<String>,
    spectate: Option<bool>,
    private: Option<bool>,
    sync: Option<SyncMode>,
    options: Option<Value>,
    computer: Option<String>,
    resume: Option<String>,
    token: Option<String>,
    transport: Option<TransportKind>,
}

impl SessionOptions {
    fn into_client(self) -> Result<Client, Reason> {
        let mut join = Join::new(&self.game, &self.name);
        join.room = self.room;
        join.token = self.token;
        join.sync = self.sync;
        join.spectate = self.spectate == Some(true);
        join.private = self.private == Some(true);
        join.computer = self.computer;
        join.options = self.options.map(|options| options.to_string()).unwrap_or_default();
        if let Some(token) = &self.resume {
            join = join.resuming(token);
        }
        let client = Client::new(join);
        let games = games();
        if games.iter().next().is_none() {
            return Ok(client);
        }
        let game = games.get(&self.game).map_err(|reason| {
            reason.code.because(format!("in the module given as `rules`, {}", reason.message))
        })?;
        Ok(client.with_game_type(game))
    }
}

fn refusal(error: ClientError) -> JsValue {
    let code = match error {
        ClientError::NotStarted => Code::new("not_started"),
        ClientError::Closed => Code::LEFT,
        ClientError::NoSeat => Code::new("no_seat"),
        ClientError::Busy => Code::TRY_AGAIN,
        _ => Code::BAD_REQUEST,
    };
    thrown(code.because(error.to_string()))
}

/// The seat that JavaScript plays.
fn first_seat(client: &Client) -> Result<Seat, JsValue> {
    client.seat().ok_or_else(|| refusal(ClientError::NoSeat))
}

/// A request's number, which the `answer` event repeats.
fn numbered(request: Result<u64, ClientError>) -> Result<f64, JsValue> {
    request.map(|number| number as f64).map_err(refusal)
}

/// A client in a room, or on its way there.
#[wasm_bindgen]
pub struct Session {
    connection: Connection,
    buffer: EntityBuffer,
    tick: f64,
    own_tick: f64,
    corrections: u32,
    last_correction: f32,
}

#[wasm_bindgen]
impl Session {
    /// Starts to join. `wake` is called whenever `poll` may have something.
    #[wasm_bindgen(constructor)]
    pub fn new(
        url: &str,
        options: &str,
        wake: Function,
        predict: Option<PredictCallback>,
    ) -> Result<Self, JsValue> {
        let options: SessionOptions = serde_json::from_str(options)
            .map_err(|error| bad_request(format!("the options of the join are not valid: {error}")))?;
        let transport = options.transport;
        let mut client = options.into_client().map_err(thrown)?;
        if let Some(callback) = predict {
            client = predict::with_callback(client, callback);
        }
        let connection = Connection::open(url, transport, client).map_err(bad_request)?;
        connection.on_events(move || {
            let _ = wake.call0(&JsValue::UNDEFINED);
        });
        Ok(Self {
            connection,
            buffer: EntityBuffer::default(),
            tick: 0.0,
            own_tick: 0.0,
            corrections: 0,
            last_correction: 0.0,
        })
    }

    /// The next event, as JSON.
    pub fn poll(&mut self) -> Option<String> {
        let mut client = self.connection.client();
        while let Some(sample) = client.poll_sample() {
            if let Sample::Correction(moved @ NOTICEABLE..) = sample {
                self.corrections += 1;
                self.last_correction = moved;
            }
        }
        loop {
            if let Some(event) = events::describe(client.poll_event()?, &client) {
                return Some(event.to_string());
            }
        }
    }

    /// The transport in use and the reason for a fallback, as JSON.
    pub fn route(&self) -> String {
        json!({"transport": self.connection.transport(), "fallbackReason": self.connection.fallback_reason()})
            .to_string()
    }

    /// What to draw now, packed.
    pub fn entities(&mut self) -> JsValue {
        let now = self.connection.now();
        let mut client = self.connection.client();
        let Some(scene) = client.scene(now) else { return self.buffer.pack(&[]) };
        self.tick = scene.tick;
        self.own_tick = scene.own_tick;
        self.buffer.pack_scene(scene)
    }

    /// The tick of the last `entities`.
    pub fn tick(&self) -> f64 {
        self.tick
    }

    /// The tick of the predicted ones among them.
    #[wasm_bindgen(js_name = ownTick)]
    pub fn own_tick(&self) -> f64 {
        self.own_tick
    }

    /// The server's newest state, packed.
    #[wasm_bindgen(js_name = serverEntities)]
    pub fn server_entities(&mut self) -> JsValue {
        let client = self.connection.client();
        self.buffer.pack(client.newest().as_ref().map_or(&[], |(_, entities)| entities))
    }

    /// Sets what the seat holds, from a JSON object.
    #[wasm_bindgen(js_name = setInput)]
    pub fn set_input(&self, json: &str) -> Result<(), JsValue> {
        let input = serde_json::from_str(json).map_err(bad_request)?;
        let mut client = self.connection.client();
        let seat = first_seat(&client)?;
        client.set_input_json(seat, &input).map_err(refusal)
    }

    /// Gives a command, as JSON.
    pub fn command(&self, json: &str) -> Result<f64, JsValue> {
        let command: Value = serde_json::from_str(json).map_err(bad_request)?;
        let now = self.connection.now();
        let mut client = self.connection.client();
        let seat = first_seat(&client)?;
        numbered(client.command(now, seat, &command))
    }

    /// Says a line to the room.
    pub fn chat(&self, text: &str) -> Result<f64, JsValue> {
        numbered(self.connection.client().chat(text))
    }

    /// Votes for another match.
    pub fn rematch(&self) -> Result<f64, JsValue> {
        numbered(self.connection.client().rematch())
    }

    /// Asks for computer players in the empty seats.
    #[wasm_bindgen(js_name = addComputers)]
    pub fn add_computers(&self, skill: &str) -> Result<f64, JsValue> {
        numbered(self.connection.client().add_computers(skill.parse().map_err(bad_request)?))
    }

    /// The package's `Stats`, as JSON.
    pub fn stats(&self) -> String {
        let stats = self.connection.client().stats();
        let usage = self.connection.usage();
        let ms = |span: Duration| span.as_secs_f64() * 1000.0;
        json!({
            "rttMs": ms(stats.rtt),
            "loss": stats.loss,
            "interpolationDelayMs": ms(stats.interpolation_delay),
            "bytesDown": usage.bytes_down,
            "bytesUp": usage.bytes_up,
            "updates": stats.updates,
            "corrections": self.corrections,
            "lastCorrection": self.last_correction,
            "rollbacks": stats.rollbacks,
            "checksums": stats.checksums,
            "desyncs": stats.desyncs,
            "reconnects": stats.reconnects,
            "busyMs": ms(usage.busy),
        })
        .to_string()
    }

    /// Makes the link worse.
    pub fn simulate(&self, rtt_ms: f64, loss: f32) -> Result<(), JsValue> {
        if !((0.0..=5000.0).contains(&rtt_ms) && (0.0..=1.0).contains(&loss)) {
            return Err(bad_request(format!(
                "rttMs is 0 to 5000 and loss is 0 to 1, not {rtt_ms} and {loss}"
            )));
        }
        self.connection.simulate(Duration::from_secs_f64(rtt_ms / 1000.0), loss);
        Ok(())
    }

    /// Gives up the seat.
    pub fn leave(&self) {
        self.connection.client().leave();
    }
}
