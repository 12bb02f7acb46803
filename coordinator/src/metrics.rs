//! Prometheus metrics and probes over plain HTTP. They need no token, so they say nothing of any one campaign.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;
use throng_shared::environment::Platform;
use tokio::net::TcpListener;

use crate::ServeError;

/// A process at one moment.
pub struct Reading {
    pub is_ready: bool,
    /// Each with its name after `throng_`, and what it means.
    pub gauges: Vec<(&'static str, &'static str, u64)>,
    pub counters: Vec<(&'static str, &'static str, u64)>,
    /// For each platform, the assignments that wait or are leased. Only a coordinator knows it.
    pub demand: Vec<(Platform, u32)>,
}

impl Reading {
    fn text(&self) -> String {
        let (mut registry, mut text) = (Registry::with_prefix("throng"), String::new());
        for &(name, help, value) in &self.gauges {
            registry.register(name, help, ConstGauge::new(value));
        }
        for &(name, help, value) in &self.counters {
            registry.register(name, help, ConstCounter::new(value));
        }
        let demand = Family::<[(&str, String); 1], Gauge>::default();
        for (platform, count) in &self.demand {
            demand.get_or_create(&[("platform", platform.to_string())]).set((*count).into());
        }
        if !self.demand.is_empty() {
            registry.register("demand", "Assignments that wait or are leased", demand);
        }
        prometheus_text::encode(&mut text, &registry).expect("a string takes any text");
        text
    }
}

/// Serves `/metrics`, `/healthz` and `/readyz` for as long as the process runs, and gives the address.
pub async fn serve(
    address: SocketAddr,
    read: impl Fn() -> Reading + Send + Sync + 'static,
) -> Result<SocketAddr, ServeError> {
    let listener = TcpListener::bind(address).await.map_err(|error| ServeError::Listen(address, error))?;
    let address = listener.local_addr().map_err(|error| ServeError::Listen(address, error))?;
    let read = Arc::new(read);
    let (for_metrics, for_readiness) = (Arc::clone(&read), read);
    let metrics = async move || ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], for_metrics().text());
    let readiness = async move || match for_readiness().is_ready {
        true => (StatusCode::OK, "ready\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "not ready\n"),
    };
    let routes = Router::new()
        .route("/metrics", get(metrics))
        .route("/healthz", get(async || "alive\n"))
        .route("/readyz", get(readiness));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(address)
}
