//! `throng run`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use throng_coordinator::report::{Baseline, Ledger, RunFolder, write_atomically};
use throng_proto::access::Client;
use throng_proto::{Bytes, ImageRef, document};
use throng_shared::campaign::{Campaign, MAX_AGENTS, Parts};
use throng_shared::record::Record;
use throng_worker::http;
use url::Url;

use super::report::{GateArgs, summarise};
use crate::campaign::{self, AppArgs};
use crate::follow::Service;
use crate::model::ModelArgs;
use crate::progress::Progress;
use crate::{consent, files};

const DEFAULT_DURATION: Duration = Duration::from_secs(60);
const DEFAULT_DURATION_WITH_STEPS: Duration = Duration::from_secs(3600);

#[derive(clap::Args)]
pub struct Args {
    /// The URL at which agents start
    #[arg(value_parser = campaign::target)]
    target: Url,
    #[command(flatten)]
    crowd: CrowdArgs,
}

#[derive(clap::Args)]
pub struct CrowdArgs {
    /// How many agents
    #[arg(long, value_name = "N", default_value_t = 9, value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_AGENTS)))]
    agents: u32,
    /// The whole budget, confirmation included [default: 60s, or 1h with --steps]
    #[arg(long, value_name = "TIME", value_parser = campaign::duration)]
    duration: Option<Duration>,
    /// Steps for each agent
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    steps: Option<u64>,
    /// The seed of the agents' choices [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// An empty or new folder for the results [default: throng-runs/ID]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// What users come to do, in a sentence; agents that head for core functions steer by its words
    #[arg(long, value_name = "TEXT")]
    task: Option<String>,
    /// A built-in persona, a persona file or a folder of them; repeatable [default: A to I]
    #[arg(long, value_name = "NAME|FILE|DIR")]
    persona: Vec<String>,
    #[command(flatten)]
    app: AppArgs,
    /// The app's data may be changed and deleted
    #[arg(long)]
    pub disposable: bool,
    /// Each agent keeps its own map
    #[arg(long)]
    no_share: bool,
    /// Turn a part of the agents off, to measure what it buys; repeatable
    #[arg(long, value_name = "PART", value_delimiter = ',')]
    without: Vec<Part>,
    #[command(flatten)]
    gate: GateArgs,
    /// Use this coordinator and its workers, and none in this process
    #[arg(long, value_name = "URL")]
    coordinator: Option<String>,
    /// The browser that agents use
    #[arg(long, value_parser = ["chromium"], default_value = "chromium")]
    browser: String,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Part {
    /// Inferring and repairing the values of a form, and carrying flows on
    Forms,
    /// Getting out of tarpits, and travelling to what is untried
    Escapes,
    /// The oracles for bugs that throw nothing, and the accessibility audit
    Heuristics,
}

impl CrowdArgs {
    fn campaign(&self, target: Url) -> anyhow::Result<Campaign> {
        let mut campaign = campaign::draft(target, &self.app)?;
        let (plan, has) = (&mut campaign.plan, |part| !self.without.contains(&part));
        let default_duration = if self.steps.is_some() { DEFAULT_DURATION_WITH_STEPS } else { DEFAULT_DURATION };
        plan.duration_ms = self.duration.unwrap_or(default_duration).as_millis() as u64;
        (plan.agents, plan.steps, plan.task) = (self.agents, self.steps, self.task.clone());
        plan.seed = self.seed.unwrap_or_else(|| rand::random::<u16>().into());
        plan.personas = files::personas(&self.persona)?;
        plan.parts = Parts {
            share: !self.no_share,
            forms: has(Part::Forms),
            escapes: has(Part::Escapes),
            heuristics: has(Part::Heuristics),
        };
        for (persona, role) in plan.personas.iter().filter_map(|persona| Some((&persona.name, persona.role.as_ref()?)))
        {
            let mut roles = campaign
                .config
                .login
                .iter()
                .flat_map(|login| &login.accounts)
                .filter_map(|account| account.role.as_ref());
            ensure!(
                roles.any(|own| own.eq_ignore_ascii_case(role)),
                "the persona {persona} needs an account with the role {role}; add one under `login.accounts` in throng.yaml"
            );
        }
        Ok(campaign)
    }
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    run_crowd(args.target, &args.crowd).await
}

pub async fn run_crowd(target: Url, args: &CrowdArgs) -> anyhow::Result<ExitCode> {
    let mut campaign = args.campaign(target)?;
    let gate = args.gate.load()?;
    campaign.rechecks = gate.baseline.iter().flat_map(Baseline::rechecks).collect();
    let out = args.out.clone().unwrap_or_else(|| Path::new("throng-runs").join(&campaign.plan.id));
    RunFolder::check_free(&out)?;
    consent::require(&campaign.plan, args.disposable)?;

    args.model.apply(&mut campaign).await?;

    let began = Instant::now();
    let remote = match &args.coordinator {
        Some(address) => Some(Service::remote(address).await?),
        None => throng_worker::check_browser(false).await.map(|_| None)?,
    };
    // Workers elsewhere may reach an app that this machine cannot.
    if remote.is_none() || campaign.plan.target_is_loopback() {
        http::probe(&campaign).await?;
    }
    http::reset_data(&campaign.plan.target, &campaign.config).await?;
    let interrupted = super::interruption()?;
    let mut folder = RunFolder::create(&out, &gate)?;
    let mut service = match remote {
        Some(service) => service,
        None => Service::local(&folder.images_dir(), args.agents.min(throng_worker::slots_for_memory()), false).await?,
    };
    let mut progress = Progress::start(&campaign.plan);
    // Slow preparations come out of the budget.
    campaign.plan.duration_ms -= (began.elapsed().as_secs() * 1000).min(campaign.plan.duration_ms / 2);

    let mut ledger = Ledger::default();
    let keep = async |records: &[Bytes], client: &mut Client| {
        for document in records {
            let record: Record = document::decode(document)?;
            fetch_images(&record, &folder.images_dir(), client).await?;
            folder.append(document)?;
            progress.note(&record);
            ledger.add(record);
        }
        if !records.is_empty() {
            folder.flush()?;
        }
        progress.update(&ledger);
        Ok(())
    };
    let followed = service.follow(&campaign, &interrupted, keep).await;
    drop((progress, service));
    match followed {
        Err(error) if ledger.plan().is_none() => return Err(error),
        Err(error) => eprintln!("error: {error:#}"),
        Ok(()) => {}
    }
    let report = ledger.report(&gate);
    folder.write_reports(&report).with_context(|| {
        format!("the results are kept; run `throng report {}` once that is put right", out.display())
    })?;
    Ok(summarise(&report, &out))
}

/// A local coordinator has put the pictures there already. One that could not store a picture has none to give.
async fn fetch_images(record: &Record, folder: &Path, client: &mut Client) -> anyhow::Result<()> {
    for id in record.images().into_iter().filter(|id| !folder.join(id.as_str()).exists()) {
        if let Ok(image) = client.get_image(ImageRef { id: id.as_str().to_owned() }).await {
            write_atomically(&folder.join(id.as_str()), &image.get_ref().jpeg)?;
        }
    }
    Ok(())
}
