//! The inspector: a page on the admin port that shows any game's physics and netcode.
//!
//! The page only draws. It posts what its user wants many times a second, and gets a frame back. Each open page has a
//! session: a thread that copies the room's state, and plays through a native client of its own, over real QUIC and
//! with the rules that the server was built with. So the inspector needs no wasm, and without a page nothing runs.

mod files;
mod frame;
mod history;
mod picture;
mod players;
mod session;
mod wishes;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use tickwire_proto::quic::KeyPin;
use tickwire_proto::{Code, Reason};
use tickwire_sim::Games;

pub(super) use self::files::routes as page_routes;
use self::session::SessionHandle;
use self::wishes::Wishes;
use crate::backend::LocalNode;
use crate::http::{HttpError, parse_body};

const MAX_SESSIONS: usize = 8;

/// What an inspector needs of its server.
pub(crate) struct Inspected {
    pub node: LocalNode,
    pub games: Games,
    /// Where this machine reaches the first shard.
    pub address: SocketAddr,
    pub pin: KeyPin,
    /// The folder of the match files.
    pub matches: PathBuf,
    /// See [`Service::build_status`](crate::Service::build_status).
    pub build_status: Option<PathBuf>,
}

struct Inspector {
    server: Arc<Inspected>,
    /// By the name that each page has made up.
    sessions: Mutex<HashMap<String, SessionHandle>>,
}

/// These show secrets.
pub(super) fn routes<S>(server: Inspected) -> Router<S> {
    Router::new()
        .route("/inspector/server", get(describe_server))
        .route("/inspector/frame", post(make_frame))
        .with_state(Arc::new(Inspector { server: Arc::new(server), sessions: Mutex::default() }))
}

async fn describe_server(State(inspector): State<Arc<Inspector>>) -> Result<Json<Value>, HttpError> {
    let Inspected { node, games, build_status, .. } = &*inspector.server;
    let rooms = node.rooms().await?.into_iter().map(|room| json!({"game": room.game, "room": room.room}));
    let build = match build_status {
        Some(file) => tokio::fs::read(file).await.ok().and_then(|json| serde_json::from_slice(&json).ok()),
        None => None::<Value>,
    };
    Ok(Json(json!({
        "games": Vec::from_iter(games.iter().map(|game| game.name())),
        "rooms": Vec::from_iter(rooms),
        "build": build,
    })))
}

async fn make_frame(
    State(inspector): State<Arc<Inspector>>,
    body: Bytes,
) -> Result<impl IntoResponse, HttpError> {
    let wishes: Wishes = parse_body(&body)?;
    wishes.check()?;
    let frame = inspector.session(&wishes.session)?.ask(wishes).await?;
    Ok(([(header::CONTENT_TYPE, "application/json")], frame))
}

impl Inspector {
    fn session(&self, name: &str) -> Result<SessionHandle, Reason> {
        let mut sessions = self.sessions.lock().unwrap_or_else(PoisonError::into_inner);
        sessions.retain(|_, session| !session.has_ended());
        if let Some(session) = sessions.get(name) {
            return Ok(session.clone());
        }
        if sessions.len() >= MAX_SESSIONS {
            return Err(Code::SERVER_FULL.because(format!("{MAX_SESSIONS} inspectors are open; close one")));
        }
        let session = SessionHandle::start(self.server.clone()).map_err(|error| {
            Code::TRY_AGAIN.because(format!("the inspector's thread did not start: {error}"))
        })?;
        sessions.insert(name.to_owned(), session.clone());
        Ok(session)
    }
}
