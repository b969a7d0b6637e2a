//! The routes of the players' TCP port: `/api/server`, `/api/rooms`, `/play` and the page's files.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Query, Request, State, WebSocketUpgrade};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Json, Router};
use metrics::Counter;
use serde::Deserialize;
use serde_json::{Value, json};
use tickwire_proto::message::Listing;
use tickwire_proto::stream::PROTOCOL_VERSION;
use tickwire_sim::{GameType, Games, Rules};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tower_http::services::ServeDir;

use super::listener::{ConnectionPermit, HttpListener};
use super::page::Page;
use super::peers::Transports;
use super::{proxies, websocket};
use crate::backend::Backend;
use crate::config::Config;
use crate::http::{HttpError, bearer_token, with_timeout};
use crate::jobs::JobSender;
use crate::transport::certificate::ServerCertificate;
use crate::transport::origins::AllowedOrigins;

/// All that the routes need.
pub(crate) struct WebServer {
    pub config: Config,
    pub origins: AllowedOrigins,
    pub certificate: ServerCertificate,
    /// For the room list.
    pub backend: Backend,
    /// For WebSockets, by shard number. There is at least one.
    pub shards: Vec<JobSender<Transports>>,
    /// The UDP port at which the first shard is reached.
    pub first_port: u16,
    /// From [`describe_games`].
    pub games: Value,
    pub page: Page,
    /// Counts the connections that there is no room for.
    pub refusals: Counter,
}

/// The games as a lobby needs them, with the server's own options.
pub(crate) fn describe_games(games: &Games, config: &Config) -> Value {
    games.iter().filter_map(|game| describe_game(game, config)).collect()
}

fn describe_game(game: GameType, config: &Config) -> Option<Value> {
    let settings = config.games.get(game.name()).cloned().unwrap_or_default();
    let rules = Rules::for_room(game, settings.options, settings.sync).ok()?;
    let mut options = Rules::parse_options(rules.config_json()).ok()?;
    if let Some(allowed) = &settings.client_options {
        options.retain(|key, _| allowed.contains(key));
    }
    Some(json!({
        "name": game.name(),
        "rulesVersion": game.rules_version(),
        "turnBased": rules.is_turn_based(),
        "seats": rules.schema().seats(),
        "playersToStart": rules.players_to_start(),
        "seatHeldSeconds": config.rooms.grace_seconds.0.max(config.web.grace_seconds.0).as_secs_f64(),
        "options": options,
    }))
}

impl WebServer {
    /// Sets up TLS, and returns the task that serves the port.
    pub fn serve(self, socket: TcpListener) -> Result<impl Future<Output = ()>, rustls::Error> {
        let tls = self.tls_acceptor()?;
        let server = Arc::new(self);
        let listener = HttpListener::new(&server.config, server.routes(), tls, server.refusals.clone());
        Ok(listener.run(socket))
    }

    /// `None` with a self-signed certificate, which a browser would not accept for a page.
    fn tls_acceptor(&self) -> Result<Option<TlsAcceptor>, rustls::Error> {
        if self.config.tls.cert.is_none() {
            return Ok(None);
        }
        let config = self.certificate.tls_config(rustls::DEFAULT_VERSIONS, &[b"http/1.1"])?;
        Ok(Some(Arc::new(config).into()))
    }

    fn routes(self: &Arc<Self>) -> Router {
        let api = Router::new()
            .route("/api/server", get(describe_server))
            .route("/api/rooms", get(list_rooms))
            .route("/play", get(open_websocket))
            .layer(middleware::from_fn_with_state(self.clone(), check_origin));
        let with_page = match &self.config.web.folder {
            Some(folder) => api.fallback_service(ServeDir::new(folder).precompressed_gzip()),
            None => api.fallback(get(serve_page)),
        };
        with_page.layer(middleware::map_response(forbid_sniffing)).with_state(self.clone())
    }

    /// The UDP port at which browsers reach a shard; `None` if it is that of the page's URL.
    fn webtransport_port(&self, shard: u16) -> Option<u16> {
        let first = match self.config.web.webtransport_port {
            Some(port) => port,
            None if shard > 0 => self.first_port,
            None => return None,
        };
        Some(first.saturating_add(shard))
    }
}

async fn forbid_sniffing(response: Response) -> impl IntoResponse {
    ([(header::X_CONTENT_TYPE_OPTIONS, "nosniff")], response)
}

async fn check_origin(
    State(server): State<Arc<WebServer>>,
    Extension(permit): Extension<Arc<ConnectionPermit>>,
    request: Request,
    next: Next,
) -> Response {
    let authority = proxies::requested_authority(&server.config.web.proxies, permit.peer, request.headers());
    let mut response = if request.method() == Method::OPTIONS {
        StatusCode::NO_CONTENT.into_response()
    } else if let Err(reason) = server.origins.check(request.headers().get(header::ORIGIN), authority) {
        HttpError { status: StatusCode::FORBIDDEN, reason }.into_response()
    } else {
        next.run(request).await
    };
    // Even a refusal may be read across origins, so that the page can say what is wrong.
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
    headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, HeaderValue::from_static("authorization"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

#[derive(Deserialize)]
struct ShardQuery {
    /// The shard that a redirect has named.
    #[serde(default)]
    shard: u16,
}

async fn describe_server(
    State(server): State<Arc<WebServer>>,
    Query(query): Query<ShardQuery>,
) -> Json<Value> {
    let webtransport = if server.config.web.webtransport {
        json!({ "port": server.webtransport_port(query.shard), "certificateHash": server.certificate.hash() })
    } else {
        Value::Null
    };
    Json(json!({
        "protocol": PROTOCOL_VERSION,
        "needsToken": server.config.auth.has_keys(),
        "games": server.games,
        "webtransport": webtransport,
    }))
}

async fn list_rooms(
    State(server): State<Arc<WebServer>>,
    Query(mut query): Query<HashMap<String, String>>,
    headers: HeaderMap,
) -> Result<Json<Value>, HttpError> {
    let game = query.remove("game").unwrap_or_default();
    let token = bearer_token(&headers).map(str::to_owned);
    let rooms = with_timeout(server.backend.node().public_rooms(game, token)).await?;
    Ok(Json(rooms.iter().map(Listing::to_json).collect()))
}

async fn open_websocket(
    State(server): State<Arc<WebServer>>,
    Extension(permit): Extension<Arc<ConnectionPermit>>,
    Query(query): Query<ShardQuery>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    let address = proxies::client_address(&server.config.web.proxies, permit.peer, &headers);
    // A restart may have taken the shard away. Any other knows where its rooms went.
    let shard = server.shards.get(usize::from(query.shard)).unwrap_or(&server.shards[0]).clone();
    let idle_timeout = server.config.rooms.idle_seconds.0;
    websocket::limit(upgrade).on_upgrade(async move |socket| {
        websocket::serve(socket, shard, address, idle_timeout).await;
        // The connection counts against the limits until here.
        drop(permit);
    })
}

async fn serve_page(State(server): State<Arc<WebServer>>, uri: Uri, headers: HeaderMap) -> Response {
    server.page.respond(uri.path(), &headers)
}
