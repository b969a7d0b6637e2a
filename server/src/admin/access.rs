//! Who may use the admin port.

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use ring::digest::{SHA256, digest};
use tickwire_proto::Code;

use crate::config::{Password, is_loopback};
use crate::http::{HttpError, bearer_token};

#[derive(Debug, thiserror::Error)]
enum AccessError {
    #[error("without an admin token, only programs that call loopback are served")]
    NotLocal,
    #[error("that is not the admin token")]
    WrongToken,
    #[error("send the admin token as `Authorization: Bearer TOKEN`")]
    NoToken,
}

/// Lets a request pass if it has the admin token, or, on a server without one, if it is a local program's.
pub(super) async fn require(State(token): State<Option<Password>>, request: Request, next: Next) -> Response {
    let access = match &token {
        Some(token) => check_token(token, request.headers()),
        None => check_local(request.headers()),
    };
    match access {
        Ok(()) => next.run(request).await,
        Err(error) => HttpError::from(Code::UNAUTHORIZED.because(error.to_string())).into_response(),
    }
}

fn check_token(token: &Password, headers: &HeaderMap) -> Result<(), AccessError> {
    let given = bearer_token(headers).ok_or(AccessError::NoToken)?;
    // Comparing hashes keeps the time taken from telling how much of the token was right.
    let hash = |text: &str| digest(&SHA256, text.trim().as_bytes());
    if hash(given).as_ref() != hash(token.expose()).as_ref() {
        return Err(AccessError::WrongToken);
    }
    Ok(())
}

/// Any web page can make its visitor's browser call loopback, by address or by a name of its own. The
/// `Origin` header gives away the first, and `Host` the second. The port's only own page is the inspector.
fn check_local(headers: &HeaderMap) -> Result<(), AccessError> {
    let host = headers.get(header::HOST).and_then(|value| value.to_str().ok());
    let own_origin = host.map(|host| format!("http://{host}"));
    let is_foreign =
        headers.get(header::ORIGIN).is_some_and(|origin| own_origin.is_none_or(|own| origin != &own));
    if is_foreign || host.is_some_and(|host| !names_loopback(host)) {
        return Err(AccessError::NotLocal);
    }
    Ok(())
}

fn names_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| is_loopback(authority.host()))
}
