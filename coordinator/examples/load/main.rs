//! Simulated agents through real gRPC, a coordinator in its own process, and a real Redis with the shipped settings.
//!
//!     cargo run --release -p throng-coordinator --example load -- [AGENTS[xFINDINGS_PER_SECOND]...]
//!
//! A rate of 0 sends as fast as the cluster takes it. Processor times are read from `/proc`, so this needs Linux.

mod crowd;
#[allow(dead_code)]
#[path = "../../tests/report/records.rs"]
mod records;
#[allow(dead_code)]
#[path = "../../tests/cluster/servers.rs"]
mod servers;

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use throng_coordinator::report::{Gate, Ledger};
use throng_coordinator::store::{RedisSecrets, RedisStore};
use throng_coordinator::{Artifacts, Coordinator, Settings};
use throng_proto::access::{self, Client, Token};
use throng_proto::{SubmitRequest, WatchRequest, document};
use throng_shared::campaign::{Campaign, Plan};
use throng_shared::record::Record;
use throng_shared::report::{Outcome, Status};

use crate::crowd::{AGENTS_PER_WORKER, BUGS, Load};
use crate::servers::Redis;

const FINDINGS: u64 = 200_000;
const DEFAULT_LOADS: [&str; 6] = ["500x0", "5000x0", "500x2500", "5000x25000", "500x10000", "5000x10000"];

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let mut arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [role, redis, artifacts] = &arguments[..]
        && role == "serve"
    {
        return serve(redis, artifacts).await;
    }
    if arguments.is_empty() {
        arguments = DEFAULT_LOADS.map(str::to_owned).to_vec();
    }
    println!("{FINDINGS} findings of {BUGS} bugs, {AGENTS_PER_WORKER} agents to a worker. Costs are for each finding.");
    println!("agents  offered/s  stored/s  Redis us  coordinator us  simulation us  Redis bytes  batch p50/p99 ms");
    for argument in arguments {
        let (agents, rate) = argument.split_once('x').unwrap_or((&argument, "0"));
        let (agents, rate) = (agents.parse().expect("a number of agents"), rate.parse().expect("a rate"));
        let measured = measure(Load { agents, rate, findings_each: FINDINGS / u64::from(agents) });
        tokio::time::timeout(Duration::from_secs(300), measured).await.expect("a run takes under five minutes");
    }
}

/// Ends when the benchmark does, which closes its input.
async fn serve(redis: &str, artifacts: &str) {
    std::thread::spawn(|| std::process::exit(std::io::stdin().lines().count() as i32));
    let store = Arc::new(RedisStore::connect(&redis.parse().unwrap(), RedisSecrets::default()).await.unwrap());
    let settings = Settings { store, ..Settings::local(Token::default(), Artifacts::open(artifacts).unwrap()) };
    let coordinator = Coordinator::bind(settings).await.unwrap();
    println!("{}", coordinator.address());
    coordinator.serve(Default::default()).await.unwrap();
}

fn processor_us(process: u32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let fields = stat.rsplit(')').next().unwrap().split_whitespace();
    // User and system time, in hundredths of a second.
    fields.skip(11).take(2).map(|ticks| ticks.parse::<f64>().unwrap() * 1e4).sum()
}

async fn measure(load: Load) {
    let (redis, artifacts) = (Redis::start(""), tempfile::tempdir().unwrap());
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["serve", &redis.url()]).arg(artifacts.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut coordinator = command.spawn().unwrap();
    let address = BufReader::new(coordinator.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let connect = || access::client(&address, Token::default()).unwrap();

    let plan = Plan { duration_ms: 600_000, ..records::plan(load.agents) };
    let campaign = Campaign { plan, config: Default::default(), host: String::new(), rechecks: Vec::new() };
    let request = SubmitRequest { campaign: document::encode(&campaign), wait_ms: 60_000, ..Default::default() };
    connect().submit(request).await.unwrap();

    let processes = [redis.process.id(), coordinator.id(), std::process::id()];
    let (began, before) = (Instant::now(), processes.map(processor_us));
    let workers = (0..load.agents.div_ceil(AGENTS_PER_WORKER)).map(|_| crowd::work(connect(), &campaign.plan, load));
    let mut waits = futures::future::join_all(workers).await.concat();
    // The campaign has ended, so the coordinator has read every finding back and every bug has been replayed.
    let (seconds, findings) = (began.elapsed().as_secs_f64(), load.findings_each * u64::from(load.agents));
    let [in_redis, in_coordinator, in_simulation] =
        [0, 1, 2].map(|index| (processor_us(processes[index]) - before[index]) / findings as f64);
    let memory = redis.ask("info memory");
    let peak: u64 = memory.lines().find_map(|line| line.strip_prefix("used_memory_peak:")).unwrap().parse().unwrap();

    verify(connect(), &campaign.plan, load).await;
    drop(coordinator.stdin.take());
    coordinator.wait().unwrap();
    waits.sort();
    println!(
        "{:>6}  {:>9}  {:>8.0}  {in_redis:>8.1}  {in_coordinator:>14.1}  {in_simulation:>13.1}  {:>11}  {:>12}/{}",
        load.agents,
        if load.rate == 0 { "all".to_owned() } else { load.rate.to_string() },
        findings as f64 / seconds,
        peak / findings,
        waits[waits.len() / 2].as_millis(),
        waits[waits.len() * 99 / 100].as_millis(),
    );
}

/// Every finding is there once, every bug was confirmed once, and the report's counts are exact.
async fn verify(mut client: Client, plan: &Plan, load: Load) {
    let request = WatchRequest { campaign: plan.id.clone(), ..Default::default() };
    let (mut stream, mut ledger) = (client.watch(request).await.unwrap().into_inner(), Ledger::default());
    let (mut sightings, mut confirmations) = (BTreeSet::new(), 0);
    while let Some(results) = stream.message().await.unwrap() {
        for record in results.records {
            let record: Record = document::decode(&record).unwrap();
            if let Record::Sighting(sighting) = &record {
                assert!(sightings.insert((sighting.agent, sighting.step)), "a finding is there twice");
            }
            confirmations += u64::from(matches!(record, Record::Confirmation(_)));
            ledger.add(record);
        }
    }
    let (report, findings) = (ledger.report(&Gate::default()), load.findings_each * u64::from(load.agents));
    assert_eq!((sightings.len() as u64, report.run.steps), (findings, findings));
    assert_eq!((report.bugs.len() as u64, confirmations), (BUGS, BUGS));
    assert!(report.bugs.iter().all(|bug| bug.status == Status::Confirmed));
    assert_eq!(report.agents.iter().filter(|agent| agent.outcome == Outcome::Finished).count(), load.agents as usize);
    let witnesses: usize = report.bugs.iter().map(|bug| bug.agents).sum();
    assert_eq!(witnesses as u64, u64::from(load.agents) * load.findings_each.min(BUGS));
}
