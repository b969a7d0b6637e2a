//! Who may use the admin port.

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use ring::digest::{SHA256, digest};
use tickwire_proto::Code;

use crate::Password;
use crate::http::{Failure, bearer};
use crate::web::is_loopback;

pub(super) async fn guard(State(token): State<Option<Password>>, request: Request, next: Next) -> Response {
    match check(token.as_ref(), request.headers()) {
        Ok(()) => next.run(request).await,
        Err(why) => Failure::from(Code::UNAUTHORIZED.because(why)).into_response(),
    }
}

fn check(token: Option<&Password>, headers: &HeaderMap) -> Result<(), &'static str> {
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let Some(token) = token else {
        // Any web page can make its visitor's browser call loopback, by address or by a name of its own.
        let is_local = text(header::HOST).is_none_or(names_loopback) && !headers.contains_key(header::ORIGIN);
        return is_local
            .then_some(())
            .ok_or("without an admin token, only programs that call loopback are served");
    };
    // Comparing hashes keeps the time taken from telling how much of the token was right.
    let hash = |text: &str| digest(&SHA256, text.trim().as_bytes());
    match bearer(headers) {
        Some(given) if hash(given).as_ref() == hash(token.expose()).as_ref() => Ok(()),
        Some(_) => Err("that is not the admin token"),
        None => Err("send the admin token as `Authorization: Bearer TOKEN`"),
    }
}

fn names_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| is_loopback(authority.host()))
}
