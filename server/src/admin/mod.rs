//! The admin port: health, Prometheus metrics and the backend's API, over HTTP.

mod guard;
mod rooms;

use std::time::Duration;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router, middleware};
use metrics_exporter_prometheus::PrometheusHandle;
use tickwire_proto::{Code, Reason};

use crate::{Backend, Password};

/// A shard that takes longer than this to answer is not healthy.
const PATIENCE: Duration = Duration::from_secs(2);
/// Histogram samples wait in memory until they are folded into buckets.
const UPKEEP: Duration = Duration::from_secs(2);

struct Failure(StatusCode, Reason);

impl From<Reason> for Failure {
    fn from(reason: Reason) -> Self {
        let is = |codes: &[Code]| codes.contains(&reason.code);
        let status = if is(&[Code::BAD_REQUEST, Code::BAD_COMMAND]) {
            StatusCode::BAD_REQUEST
        } else if is(&[Code::UNKNOWN_GAME, Code::NO_SUCH_ROOM, Code::NO_SUCH_PLAYER]) {
            StatusCode::NOT_FOUND
        } else if is(&[Code::SERVER_FULL, Code::TRY_AGAIN]) {
            StatusCode::SERVICE_UNAVAILABLE
        } else {
            StatusCode::CONFLICT
        };
        Self(status, reason)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.0, Json(self.1)).into_response()
    }
}

async fn patiently<T>(call: impl Future<Output = Result<T, Reason>>) -> Result<T, Failure> {
    let late = |_| Code::TRY_AGAIN.because(format!("the rooms' thread gave no answer within {PATIENCE:?}"));
    Ok(tokio::time::timeout(PATIENCE, call).await.map_err(late)??)
}

#[derive(Clone)]
pub(crate) struct Admin {
    pub backend: Backend,
    pub metrics: PrometheusHandle,
    pub token: Option<Password>,
}

impl Admin {
    pub async fn serve(self, listener: tokio::net::TcpListener) {
        let metrics = self.metrics.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(UPKEEP).await;
                metrics.run_upkeep();
            }
        });
        let routes = Router::new()
            .route("/metrics", get(render_metrics).with_state(self.metrics))
            .merge(rooms::routes(self.backend.clone()))
            .layer(middleware::from_fn_with_state(self.token, guard::guard))
            // Load balancers can seldom send a token, and this tells nothing.
            .route("/healthz", get(health).with_state(self.backend));
        if let Err(error) = axum::serve(listener, routes).await {
            tracing::error!(%error, "the admin port failed");
        }
    }
}

async fn health(State(backend): State<Backend>) -> Result<&'static str, Failure> {
    patiently(backend.ask(|_, _| Ok("ok\n"))).await
}

async fn render_metrics(State(metrics): State<PrometheusHandle>) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], crate::metrics::render(&metrics))
}
