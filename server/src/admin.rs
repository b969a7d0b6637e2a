//! The admin port: health, Prometheus metrics and the room list, over HTTP.

use std::fmt::Write;
use std::time::Duration;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use metrics_exporter_prometheus::{Matcher, PrometheusBuilder, PrometheusHandle, PrometheusRecorder};

use crate::shard::Remote;
use crate::{Host, RoomInfo};

/// A shard that takes longer than this to answer is not healthy.
const PATIENCE: Duration = Duration::from_secs(2);
/// Histogram samples wait in memory until they are folded into buckets.
const UPKEEP: Duration = Duration::from_secs(2);

type Failure = (StatusCode, &'static str);

/// A recorder of the server's own, so that several servers can share a process.
pub(crate) fn recorder() -> Result<PrometheusRecorder, metrics_exporter_prometheus::BuildError> {
    // Ten buckets to a decade, in microseconds.
    let buckets = |first_decade: u32, decades: u32| -> Vec<f64> {
        let micros = (first_decade..first_decade + decades)
            .flat_map(|power| [10, 12, 16, 20, 25, 32, 40, 50, 63, 80].map(|step| step * 10_u32.pow(power)));
        micros.map(|micros| f64::from(micros) / 1e6).collect()
    };
    let builder = PrometheusBuilder::new()
        .set_buckets_for_metric(Matcher::Full("tickwire_tick_seconds".to_owned()), &buckets(0, 4))?;
    Ok(builder.set_buckets(&buckets(2, 3))?.build_recorder())
}

#[derive(Clone)]
pub(crate) struct Admin {
    pub shard: Remote,
    pub metrics: PrometheusHandle,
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
            .route("/healthz", get(health))
            .route("/metrics", get(render_metrics))
            .route("/rooms", get(rooms));
        if let Err(error) = axum::serve(listener, routes.with_state(self)).await {
            tracing::error!(%error, "the admin port failed");
        }
    }

    async fn ask<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Host) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let answer = tokio::time::timeout(PATIENCE, self.shard.ask(|host, _| job(host))).await;
        answer.ok().flatten().ok_or((StatusCode::SERVICE_UNAVAILABLE, "the rooms' thread does not answer\n"))
    }
}

async fn health(State(admin): State<Admin>) -> Result<&'static str, Failure> {
    admin.ask(|_| "ok\n").await
}

async fn rooms(State(admin): State<Admin>) -> Result<Json<Vec<RoomInfo>>, Failure> {
    admin.ask(|host| Json(host.rooms().collect())).await
}

async fn render_metrics(State(admin): State<Admin>) -> impl IntoResponse {
    let cpu = cpu_time::ProcessTime::try_now().ok().map(|time| time.as_duration().as_secs_f64());
    let memory = memory_stats::memory_stats().map(|stats| stats.physical_mem as f64);
    let mut text = admin.metrics.render();
    for (name, kind, value) in
        [("process_cpu_seconds_total", "counter", cpu), ("process_resident_memory_bytes", "gauge", memory)]
    {
        if let Some(value) = value {
            let _ = writeln!(text, "# TYPE {name} {kind}\n{name} {value}");
        }
    }
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], text)
}
