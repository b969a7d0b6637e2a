//! Who may use the admin port.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use ring::digest::{SHA256, digest};
use tickwire_proto::Code;

use super::Failure;
use crate::Password;

pub(super) async fn guard(State(token): State<Option<Password>>, request: Request, next: Next) -> Response {
    match check(token.as_ref(), request.headers()) {
        Ok(()) => next.run(request).await,
        Err(why) => {
            let refusal = Failure(StatusCode::UNAUTHORIZED, Code::UNAUTHORIZED.because(why));
            ([(header::WWW_AUTHENTICATE, "Bearer")], refusal).into_response()
        }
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
    let given = text(header::AUTHORIZATION).and_then(|value| value.split_once(' '));
    // Comparing hashes keeps the time taken from telling how much of the token was right.
    let hash = |text: &str| digest(&SHA256, text.trim().as_bytes());
    match given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        Some((_, given)) if hash(given).as_ref() == hash(token.expose()).as_ref() => Ok(()),
        Some(_) => Err("that is not the admin token"),
        None => Err("send the admin token as `Authorization: Bearer TOKEN`"),
    }
}

fn names_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    })
}
