//! The admin port: health, Prometheus metrics and the backend's API, over HTTP.

mod guard;
mod rooms;

use std::time::Duration;

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Router, middleware};
use metrics_exporter_prometheus::PrometheusHandle;

use crate::http::{Failure, patiently};
use crate::{Backend, Password};

/// Histogram samples wait in memory until they are folded into buckets.
const UPKEEP: Duration = Duration::from_secs(2);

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
    patiently(backend.shard.ask(|_, _| Ok("ok\n"))).await
}

async fn render_metrics(State(metrics): State<PrometheusHandle>) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], crate::metrics::render(&metrics))
}
