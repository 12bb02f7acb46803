//! `throng worker`.

use std::net::SocketAddr;
use std::process::ExitCode;

use throng_coordinator::metrics::Reading;
use throng_proto::access::{self, Token};
use throng_shared::campaign::MAX_AGENTS;
use throng_worker::Worker;

use super::coordinator::{address, serve_metrics};

#[derive(clap::Args)]
pub struct Args {
    /// The coordinator to work for; its token, if it has one, goes in THRONG_TOKEN
    #[arg(long, value_name = "URL")]
    coordinator: String,
    /// How many agents to run at once [default: what the memory holds, and at most 16 for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_AGENTS)))]
    slots: Option<u32>,
    /// Serve /metrics, /healthz and /readyz here, without a token
    #[arg(long, value_name = "ADDR", value_parser = address)]
    metrics: Option<SocketAddr>,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let client = access::client(&args.coordinator, Token::from_environment()?)?;
    let browser = throng_worker::check_browser(false).await?;
    let (slots, interrupted) = (args.slots.unwrap_or_else(throng_worker::default_slots), super::interruption()?);
    let worker = Worker::new(client, slots, false);
    if let Some(address) = args.metrics {
        let (status, stop) = (worker.status(), interrupted.clone());
        let read = move || {
            let status = status.borrow();
            let gauges = vec![
                ("worker_slots", "How many agents this worker runs at most", status.slots.into()),
                ("worker_agents", "Agents that explore on this worker", status.running.into()),
                ("worker_overloaded", "1 while its processors cannot keep up", status.overloaded.into()),
            ];
            Reading { is_ready: !stop.is_cancelled(), gauges, counters: Vec::new() }
        };
        serve_metrics(address, read).await?;
    }
    eprintln!("Working for {} with {slots} slots in {browser}", args.coordinator);
    worker.run(interrupted).await.map_err(|status| anyhow::anyhow!("{}", throng_proto::retry::explain(&status)))?;
    Ok(ExitCode::SUCCESS)
}
