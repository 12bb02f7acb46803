//! Which failed calls are worth repeating, and how soon.

use std::error::Error;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tonic::{Code, Status};

/// Whether the call failed on its way, or at a coordinator that is stopping or cannot reach its store.
pub fn is_transient(status: &Status) -> bool {
    use Code::*;
    matches!(status.code(), Unavailable | DeadlineExceeded | Cancelled | Unknown | Internal | Aborted)
}

/// Endless pauses with jitter. The longest is well under a lease, so that a worker is back before it loses one.
pub fn pauses() -> impl Iterator<Item = Duration> + Send + Sync + Unpin {
    let (shortest, longest) = (Duration::from_millis(100), Duration::from_millis(750));
    ExponentialBuilder::new().with_min_delay(shortest).with_max_delay(longest).with_jitter().without_max_times().build()
}

/// The status's message with its deepest cause.
pub fn explain(status: &Status) -> String {
    match status.source().map(throng_shared::text::root_cause) {
        Some(cause) if !status.message().contains(&cause) => format!("{}: {cause}", status.message()),
        _ if status.code() == Code::Unimplemented => "it is not a coordinator of this version of Throng".to_owned(),
        _ => status.message().to_owned(),
    }
}
