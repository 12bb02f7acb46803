//! `throng worker`.

use std::net::SocketAddr;
use std::process::ExitCode;

use throng_coordinator::metrics::Reading;
use throng_proto::access::{self, Token};
use throng_shared::campaign::MAX_AGENTS;
use throng_shared::environment::Platform;
use throng_worker::{Machine, Worker};

use super::coordinator::{address, serve_metrics};
use crate::platforms::MachineArgs;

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
    #[command(flatten)]
    machine: MachineArgs,
    /// Offer Android devices. With none of --browser, --webdriver and --android, it offers all that this machine has
    #[arg(long)]
    android: bool,
}

/// The machine, and what it has in words. What a flag names must be there, except for devices, which may come later.
async fn survey(args: &Args) -> anyhow::Result<(Machine, String)> {
    let mut named = args.machine.platforms();
    named.extend(Some(Platform::Android).filter(|android| args.android && !named.contains(android)));
    let equipment = args.machine.equipment(false)?;
    anyhow::ensure!(equipment.grid.is_some() || !named.contains(&Platform::Grid), "name the grid with --webdriver URL");
    let local = Platform::ALL.into_iter().filter(|platform| *platform != Platform::Grid);
    let wanted = if named.is_empty() { local.collect() } else { named.clone() };
    if named.contains(&Platform::Android) {
        throng_worker::android::start(&equipment.devices).await?;
    }
    let mut machine = Machine::new(wanted.clone(), &equipment);
    let checks = futures::future::join_all(wanted.iter().map(|platform| machine.check(*platform))).await;
    let (mut found, mut first_failure) = (Vec::new(), None);
    for (platform, check) in wanted.into_iter().zip(checks) {
        match (check, named.contains(&platform), machine.awaits(platform)) {
            (Ok(version), ..) => found.push(version),
            (Err(error), true, true) => found.push(format!("{platform} devices as they come ({error})")),
            (Err(error), true, false) => return Err(error.into()),
            (Err(_), false, true) => {}
            (Err(error), false, false) => {
                machine.remove(platform);
                first_failure.get_or_insert(error);
            }
        }
    }
    match first_failure.filter(|_| found.is_empty()) {
        Some(error) => Err(error.into()),
        None => Ok((machine, found.join(" and "))),
    }
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let client = access::client(&args.coordinator, Token::from_environment()?)?;
    let (machine, found) = survey(&args).await?;
    let (slots, interrupted) = (args.slots.unwrap_or_else(throng_worker::default_slots), super::interruption()?);
    let worker = Worker::new(client, slots, machine);
    if let Some(address) = args.metrics {
        let (status, stop) = (worker.status(), interrupted.clone());
        let read = move || {
            let status = status.borrow();
            let gauges = vec![
                ("worker_slots", "How many agents this worker runs at most", status.slots.into()),
                ("worker_agents", "Agents that explore on this worker", status.running.into()),
                ("worker_overloaded", "1 while its processors cannot keep up", status.overloaded.into()),
            ];
            Reading { is_ready: !stop.is_cancelled(), gauges, counters: Vec::new(), demand: Vec::new() }
        };
        serve_metrics(address, read).await?;
    }
    eprintln!("Working for {} with {slots} slots in {found}", args.coordinator);
    worker.run(interrupted).await.map_err(|status| anyhow::anyhow!("{}", throng_proto::retry::explain(&status)))?;
    Ok(ExitCode::SUCCESS)
}
