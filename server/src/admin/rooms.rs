//! The admin routes by which a backend runs rooms.

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{HeaderValue, StatusCode, Uri, header};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tickwire_proto::Code;

use crate::http::{Failure, patiently};
use crate::{Backend, CreatedRoom, RoomInfo};

type Answer<T> = Result<Json<T>, Failure>;
type Address = Path<(String, String)>;

pub(super) fn routes(backend: Backend) -> Router {
    Router::new()
        .route("/rooms", get(list).post(create))
        .route("/rooms/{game}/{room}", get(show).delete(close))
        .route("/rooms/{game}/{room}/kick", post(kick))
        .route("/rooms/{game}/{room}/command", post(command))
        .layer(middleware::map_response(complete_location))
        .with_state(backend)
}

/// A failure names the node that has the room; the path there is the same.
async fn complete_location(uri: Uri, mut response: Response) -> Response {
    if let Some(location) = response.headers_mut().get_mut(header::LOCATION)
        && let Ok(whole) = HeaderValue::from_bytes(&[location.as_bytes(), uri.path().as_bytes()].concat())
    {
        *location = whole;
    }
    response
}

/// Takes JSON under any content type, since `curl -d` sends another.
fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Failure> {
    serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body)).map_err(|error| {
        Code::BAD_REQUEST.because(format!("the body is not the JSON of this route: {error}")).into()
    })
}

async fn list(State(backend): State<Backend>) -> Answer<Vec<RoomInfo>> {
    patiently(backend.rooms()).await.map(Json)
}

async fn show(State(backend): State<Backend>, Path((game, room)): Address) -> Answer<RoomInfo> {
    patiently(backend.room(&game, &room)).await.map(Json)
}

async fn create(
    State(backend): State<Backend>,
    body: Bytes,
) -> Result<(StatusCode, Json<CreatedRoom>), Failure> {
    Ok((StatusCode::CREATED, Json(patiently(backend.create_room(parse(&body)?)).await?)))
}

async fn close(State(backend): State<Backend>, Path((game, room)): Address) -> Answer<Value> {
    patiently(backend.close_room(&game, &room, "the game's backend closed the room")).await?;
    Ok(Json(json!({})))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Kick {
    name: String,
    message: Option<String>,
}

async fn kick(State(backend): State<Backend>, Path((game, room)): Address, body: Bytes) -> Answer<Value> {
    let Kick { name, message } = parse(&body)?;
    let message = message.as_deref().unwrap_or("the game's backend removed you from the room");
    Ok(Json(json!({ "seat": patiently(backend.kick(&game, &room, &name, message)).await? })))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Command {
    command: Value,
}

async fn command(State(backend): State<Backend>, Path((game, room)): Address, body: Bytes) -> Answer<Value> {
    patiently(backend.command(&game, &room, &parse::<Command>(&body)?.command)).await?;
    Ok(Json(json!({})))
}
