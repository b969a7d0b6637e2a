//! What the admin port and the players' port share as HTTP servers: errors as JSON, and bearer tokens.

use std::time::Duration;

use axum::Json;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use tickwire_proto::{Code, Reason};

/// A shard that takes longer than this to answer is not healthy.
const SHARD_TIMEOUT: Duration = Duration::from_secs(2);

/// A request that has failed. The response's body is the reason as JSON.
pub(crate) struct HttpError {
    pub status: StatusCode,
    pub reason: Reason,
}

impl From<Reason> for HttpError {
    fn from(reason: Reason) -> Self {
        Self { status: status_of(&reason.code), reason }
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        let body = Json(self.reason);
        if self.status == StatusCode::UNAUTHORIZED {
            return (self.status, [(header::WWW_AUTHENTICATE, "Bearer")], body).into_response();
        }
        (self.status, body).into_response()
    }
}

fn status_of(code: &Code) -> StatusCode {
    if [Code::BAD_REQUEST, Code::BAD_COMMAND].contains(code) {
        StatusCode::BAD_REQUEST
    } else if *code == Code::TIMEOUT {
        StatusCode::GATEWAY_TIMEOUT
    } else if *code == Code::UNAUTHORIZED {
        StatusCode::UNAUTHORIZED
    } else if [Code::UNKNOWN_GAME, Code::NO_SUCH_ROOM, Code::NO_SUCH_PLAYER].contains(code) {
        StatusCode::NOT_FOUND
    } else if [Code::SERVER_FULL, Code::TRY_AGAIN, Code::MOVING].contains(code) {
        StatusCode::SERVICE_UNAVAILABLE
    } else {
        // Such as a full room, or a game's own refusal of a command.
        StatusCode::CONFLICT
    }
}

/// Waits for a call to the shards, but not for so long that a stuck shard would hang the request.
pub(crate) async fn with_timeout<T, E: From<Reason>>(
    call: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    let Ok(outcome) = tokio::time::timeout(SHARD_TIMEOUT, call).await else {
        let message =
            format!("the rooms gave no answer within {SHARD_TIMEOUT:?}; the call may still take effect");
        return Err(Code::TIMEOUT.because(message).into());
    };
    outcome
}

/// Takes JSON under any content type, since `curl -d` sends another.
pub(crate) fn parse_body<T: DeserializeOwned>(body: &[u8]) -> Result<T, Reason> {
    let json = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    serde_json::from_slice(json).map_err(|error| {
        Code::BAD_REQUEST.because(format!("the body is not the JSON of this route: {error}"))
    })
}

/// The token of an `Authorization: Bearer TOKEN` header.
pub(crate) fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") { Some(token.trim()) } else { None }
}
