//! One trace across processes, by W3C `traceparent`. Without an exporter there is none, and all this does nothing.

use std::collections::HashMap;

use opentelemetry::global::get_text_map_propagator;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

pub const HEADER: &str = "traceparent";

/// The `traceparent` of the current span, or nothing.
pub fn current() -> String {
    let mut carrier = HashMap::new();
    get_text_map_propagator(|propagator| propagator.inject_context(&Span::current().context(), &mut carrier));
    carrier.remove(HEADER).unwrap_or_default()
}

/// `span`, as a child of a span in another process.
pub fn under(parent: &str, span: Span) -> Span {
    let carrier = HashMap::from([(HEADER.to_owned(), parent.to_owned())]);
    span.set_parent(get_text_map_propagator(|propagator| propagator.extract(&carrier))).ok();
    span
}
