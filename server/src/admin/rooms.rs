//! The admin routes by which a backend runs rooms.

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::backend::{LocalNode, RoomAddress, RoomCallError};
use crate::http::{HttpError, parse_body, with_timeout};

pub(super) fn routes<S>(node: LocalNode) -> Router<S> {
    Router::new()
        .route("/rooms", get(list).post(create))
        .route("/rooms/{game}/{room}", get(show).delete(close))
        .route("/rooms/{game}/{room}/kick", post(kick))
        .route("/rooms/{game}/{room}/command", post(command))
        .with_state(node)
}

/// Makes a call, and answers with its outcome. For another node's room that is a redirect to the same path there.
async fn respond<T: IntoResponse>(
    uri: &Uri,
    call: impl Future<Output = Result<T, RoomCallError>>,
) -> Response {
    match with_timeout(call).await {
        Ok(answer) => answer.into_response(),
        Err(RoomCallError::Refused(reason)) => HttpError::from(reason).into_response(),
        Err(RoomCallError::Moved(moved)) => {
            let location = format!("{}{}", moved.admin_url, uri.path());
            let error = HttpError { status: StatusCode::TEMPORARY_REDIRECT, reason: moved.into() };
            ([(header::LOCATION, location)], error).into_response()
        }
    }
}

async fn list(State(node): State<LocalNode>, uri: Uri) -> Response {
    respond(&uri, async { Ok(Json(node.rooms().await?)) }).await
}

async fn show(State(node): State<LocalNode>, Path(room): Path<RoomAddress>, uri: Uri) -> Response {
    respond(&uri, async { Ok(Json(node.room(room).await?)) }).await
}

async fn create(State(node): State<LocalNode>, uri: Uri, body: Bytes) -> Response {
    let call = async {
        let created = node.create_room(parse_body(&body)?).await?;
        Ok((StatusCode::CREATED, Json(created)))
    };
    respond(&uri, call).await
}

async fn close(State(node): State<LocalNode>, Path(room): Path<RoomAddress>, uri: Uri) -> Response {
    let call = async {
        node.close_room(room, "the game's backend closed the room").await?;
        Ok(Json(json!({})))
    };
    respond(&uri, call).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct KickBody {
    name: String,
    message: Option<String>,
}

async fn kick(
    State(node): State<LocalNode>,
    Path(room): Path<RoomAddress>,
    uri: Uri,
    body: Bytes,
) -> Response {
    let call = async {
        let KickBody { name, message } = parse_body(&body)?;
        let message = message.as_deref().unwrap_or("the game's backend removed you from the room");
        let seat = node.kick(room, &name, message).await?;
        Ok(Json(json!({ "seat": seat })))
    };
    respond(&uri, call).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CommandBody {
    command: Value,
}

async fn command(
    State(node): State<LocalNode>,
    Path(room): Path<RoomAddress>,
    uri: Uri,
    body: Bytes,
) -> Response {
    let call = async {
        let CommandBody { command } = parse_body(&body)?;
        node.command(room, &command).await?;
        Ok(Json(json!({})))
    };
    respond(&uri, call).await
}
