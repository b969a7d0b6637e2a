//! The admin port: health, Prometheus metrics, the backend's API and the inspector, over HTTP.

mod access;
mod inspector;
mod rooms;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Router, middleware};
use metrics_exporter_prometheus::PrometheusHandle;
use tickwire_host::NotReady;
use tickwire_proto::Code;
use tokio::net::TcpListener;

pub(crate) use self::inspector::Inspected;
use crate::backend::Backend;
use crate::config::Password;
use crate::health::HealthIndicator;
use crate::http::{HttpError, with_timeout};
use crate::machine::MemoryLimit;

/// How often histogram samples, which wait in memory, are folded into their buckets.
const UPKEEP_INTERVAL: Duration = Duration::from_secs(2);
const REPORT_TIMEOUT: Duration = Duration::from_millis(500);

/// All that the routes need.
pub(crate) struct AdminServer {
    pub backend: Backend,
    pub metrics: PrometheusHandle,
    pub token: Option<Password>,
    /// The parts beside the shards whose failure makes the server unhealthy.
    pub health: Vec<HealthIndicator>,
    pub memory: MemoryLimit,
}

impl AdminServer {
    pub async fn serve(self, inspected: Inspected, listener: TcpListener) {
        tokio::spawn(keep_up_metrics(self.metrics.clone()));
        if let Err(error) = axum::serve(listener, self.routes(inspected)).await {
            tracing::error!(%error, "the admin port failed");
        }
    }

    fn routes(self, inspected: Inspected) -> Router {
        Router::new()
            .route("/metrics", get(render_metrics))
            .route("/drain", post(drain))
            .merge(rooms::routes(self.backend.node().clone()))
            .merge(inspector::routes(inspected))
            .layer(middleware::from_fn_with_state(self.token.clone(), access::require))
            // Load balancers can seldom send a token, and this tells nothing of the players.
            .route("/healthz", get(check_health))
            .merge(inspector::page_routes())
            .with_state(Arc::new(self))
    }

    /// Why the server should be given no players, if there is a reason.
    async fn failure(&self) -> Option<String> {
        let mut failure = self.health.iter().find_map(HealthIndicator::failure);
        let node = self.backend.node();
        let mut shortages = Vec::new();
        for shard in 0..node.shard_count() {
            match with_timeout(node.readiness(shard)).await {
                Ok(Ok(())) => {}
                Ok(Err(NotReady::Full(shortage))) => shortages.push(shortage),
                Ok(Err(not_ready)) => failure = Some(not_ready.to_string()),
                Err(_) => failure = Some("a shard does not answer".to_owned()),
            }
        }
        // A full shard sends new rooms to one that is not.
        if shortages.len() == node.shard_count() {
            failure = failure.or(shortages.first().map(ToString::to_string));
        }
        failure
    }
}

async fn keep_up_metrics(metrics: PrometheusHandle) {
    loop {
        tokio::time::sleep(UPKEEP_INTERVAL).await;
        metrics.run_upkeep();
    }
}

async fn check_health(State(server): State<Arc<AdminServer>>) -> Result<&'static str, HttpError> {
    match server.failure().await {
        Some(why) => Err(Code::TRY_AGAIN.because(why).into()),
        None => Ok("ok\n"),
    }
}

async fn drain(State(server): State<Arc<AdminServer>>) -> (StatusCode, &'static str) {
    server.backend.drain();
    (StatusCode::ACCEPTED, "draining\n")
}

async fn render_metrics(State(server): State<Arc<AdminServer>>) -> impl IntoResponse {
    let node = server.backend.node();
    let mut reports = Vec::new();
    for shard in 0..node.shard_count() {
        // A shard that does not answer must not keep the other metrics back.
        if let Ok(Ok(report)) = tokio::time::timeout(REPORT_TIMEOUT, node.load_report(shard)).await {
            reports.push(report);
        }
    }
    let text = crate::metrics::render(&server.metrics, &reports, server.memory);
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], text)
}
