//! The log on stderr, and traces over OTLP when `OTEL_EXPORTER_OTLP_ENDPOINT` is set.

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::Context;
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{SpanExporter, WithTonicConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tonic::transport::ClientTlsConfig;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{EnvFilter, Layer};

const ENDPOINTS: [&str; 2] = ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT"];
/// How long a receiver that is down can delay the end of a command.
const LAST_EXPORT: Duration = Duration::from_secs(3);

/// Exports the last spans when it is dropped.
pub struct Telemetry(Option<SdkTracerProvider>);

/// Needs a runtime, which must outlive the result.
pub fn start(service: &str, log_level: &str) -> anyhow::Result<Telemetry> {
    let filter = EnvFilter::try_from_env("THRONG_LOG").unwrap_or_else(|_| EnvFilter::new(log_level));
    let log = tracing_subscriber::fmt::layer().with_target(false).with_writer(std::io::stderr);
    let log = log.with_ansi(std::io::stderr().is_terminal()).with_filter(filter);

    let is_wanted = ENDPOINTS.iter().any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()));
    let provider = is_wanted.then(|| provider(service)).transpose()?;
    // Events can quote the app, so only spans leave the process, and only Throng's own.
    let is_own_span = filter_fn(|metadata| metadata.is_span() && metadata.target().starts_with("throng"));
    let traces = (provider.as_ref())
        .map(|provider| tracing_opentelemetry::layer().with_tracer(provider.tracer("throng")).with_filter(is_own_span));
    tracing_subscriber::registry().with(log).with(traces).init();
    Ok(Telemetry(provider))
}

fn provider(service: &str) -> anyhow::Result<SdkTracerProvider> {
    opentelemetry::global::set_text_map_propagator(TraceContextPropagator::new());
    let exporter = SpanExporter::builder().with_tonic().with_tls_config(ClientTlsConfig::new().with_native_roots());
    let exporter = exporter.build().context("cannot export traces; check the OTEL_EXPORTER_OTLP_* variables")?;
    let name = std::env::var("OTEL_SERVICE_NAME").unwrap_or_else(|_| service.to_owned());
    let resource = Resource::builder().with_service_name(name).build();
    Ok(SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(resource).build())
}

impl Drop for Telemetry {
    fn drop(&mut self) {
        self.0.as_ref().map(|provider| provider.shutdown_with_timeout(LAST_EXPORT));
    }
}
