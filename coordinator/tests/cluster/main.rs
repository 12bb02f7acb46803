//! The stores and the gRPC service, against real Redis servers. Workers are simulated by plain calls.

mod contract;
mod lifecycle;
mod platforms;
mod random;
#[allow(dead_code)]
#[path = "../report/records.rs"]
mod records;
#[allow(dead_code)]
mod servers;
mod serving;
mod simulated;
mod topologies;

use std::time::{Duration, Instant};

/// Asks until there is an answer.
async fn eventually<T>(what: &str, mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(answer) = ask().await {
            return answer;
        }
        assert!(began.elapsed() < Duration::from_secs(60), "it never happened that {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
