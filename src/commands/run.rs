//! `throng run`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use throng_coordinator::report::{Baseline, Gate, RunFolder, wording};
use throng_shared::campaign::{Campaign, MAX_AGENTS, Parts};
use throng_shared::persona::Persona;
use throng_worker::http;
use tracing::Instrument;
use url::Url;

use super::report::GateArgs;
use crate::campaign::{self, AppArgs, MatrixArgs, Target};
use crate::collect::collect;
use crate::follow::{Service, Until};
use crate::model::ModelArgs;
use crate::platforms::PlatformArgs;
use crate::progress::Progress;
use crate::{consent, files, resume};

const DEFAULT_AGENTS: u32 = 9;
const DEFAULT_DURATION: Duration = Duration::from_secs(60);
const DEFAULT_DURATION_OF_AN_ENVIRONMENT: Duration = Duration::from_secs(45);
const DEFAULT_DURATION_ON_ANDROID: Duration = Duration::from_secs(300);
const DEFAULT_DURATION_WITH_STEPS: Duration = Duration::from_secs(3600);

#[derive(clap::Args)]
pub struct Args {
    /// The URL at which agents start, android:PACKAGE, or the path of an APK
    #[arg(value_parser = Target::parse)]
    target: Target,
    #[command(flatten)]
    crowd: CrowdArgs,
}

#[derive(clap::Args)]
pub struct CrowdArgs {
    /// How many agents [default: 9, or one for each persona or environment if there are more, or for each character]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_AGENTS)))]
    pub agents: Option<u32>,
    /// The whole budget, confirmation included [default: 60s, 45s for each of several environments, 5m on Android, or 1h with --steps]
    #[arg(long, value_name = "TIME", value_parser = campaign::duration)]
    duration: Option<Duration>,
    /// Steps for each agent
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub steps: Option<u64>,
    /// The seed of the agents' choices [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// An empty or new folder for the results [default: throng-runs/ID]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Go on from the run in this folder, without the scenarios that it finished
    #[arg(long, value_name = "DIR")]
    pub resume: Option<PathBuf>,
    /// What users come to do, in a sentence; agents that head for core functions steer by its words
    #[arg(long, value_name = "TEXT")]
    task: Option<String>,
    /// A built-in persona, an example character, a persona file or a folder of them; repeatable [default: A to I]
    #[arg(long, value_name = "NAME|FILE|DIR")]
    pub persona: Vec<String>,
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
    pub gate: GateArgs,
    /// Use this coordinator and its workers, and none in this process
    #[arg(long, value_name = "URL")]
    coordinator: Option<String>,
    /// Submit the campaign, print its id and leave; `throng campaigns` comes back to it
    #[arg(long, requires = "coordinator", conflicts_with = "out")]
    pub detach: bool,
    /// How long to wait for a first worker, or for a coordinator that has gone [default: 5m]
    #[arg(long, value_name = "TIME", value_parser = campaign::duration, requires = "coordinator")]
    wait: Option<Duration>,
    #[command(flatten)]
    platforms: PlatformArgs,
    #[command(flatten)]
    model: ModelArgs,
    /// The personas of one of a study's campaigns, which keeps its trails and shares nothing.
    #[arg(skip)]
    pub studied: Option<Vec<Persona>>,
    #[command(flatten)]
    matrix: MatrixArgs,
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
    fn campaign(&self, target: Url, gate: &mut Gate) -> anyhow::Result<Campaign> {
        let mut campaign = campaign::draft(target, &self.app)?;
        let platforms = self.platforms.apply(&mut campaign)?;
        self.matrix.apply(&mut campaign, &platforms)?;
        let (plan, has) = (&mut campaign.plan, |part| !self.without.contains(&part));
        let default_duration = match (self.steps, plan.package()) {
            (Some(_), _) => DEFAULT_DURATION_WITH_STEPS,
            (None, Some(_)) => DEFAULT_DURATION_ON_ANDROID,
            (None, None) => {
                DEFAULT_DURATION.max(DEFAULT_DURATION_OF_AN_ENVIRONMENT * plan.setting.environments.len() as u32)
            }
        };
        plan.duration_ms = self.duration.unwrap_or(default_duration).as_millis() as u64;
        (plan.steps, plan.task, plan.keeps_trails) = (self.steps, self.task.clone(), self.studied.is_some());
        plan.seed = self.seed.unwrap_or_else(|| rand::random::<u16>().into());
        plan.personas = self.studied.clone().map_or_else(|| files::personas(&self.persona), Ok)?;
        let explorers = plan.personas.len() - plan.characters().count();
        let fewest = DEFAULT_AGENTS.max(plan.setting.environments.len() as u32);
        plan.agents = (plan.personas.len() as u32).max(if explorers > 0 { fewest } else { 0 });
        if let Some(dir) = &self.resume {
            resume::take_over(dir, plan, gate, !self.persona.is_empty())?;
        }
        plan.agents = self.agents.unwrap_or(plan.agents);
        let needed = plan.personas.iter().rposition(|persona| persona.character.is_some()).map_or(0, |last| last + 1);
        ensure!(
            plan.agents as usize >= needed,
            "a character would get no agent; raise --agents to {needed} or leave it out"
        );
        plan.personas
            .iter_mut()
            .flat_map(|persona| &mut persona.character)
            .for_each(|character| character.learn(&gate.triage));
        for (agent, persona) in (0..plan.agents).zip(&plan.personas) {
            let (limits, worn) = (persona.outfit(), plan.outfit_of(agent));
            ensure!(
                worn.uses == limits.uses && worn.network >= limits.network,
                "the character {} ({}) cannot be played on {}; use Chromium too, or leave the character out",
                persona.name,
                limits.limits().join(", "),
                worn.platform
            );
        }
        plan.parts = Parts {
            share: !self.no_share && self.studied.is_none(),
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

pub async fn run_crowd(target: Target, args: &CrowdArgs) -> anyhow::Result<ExitCode> {
    let mut gate = args.gate.load()?;
    let mut campaign = args.campaign(target.url.clone(), &mut gate)?;
    // Another platform cannot tell whether a bug is fixed.
    let (platforms, rechecks) = (campaign.platforms(), gate.baseline.iter().flat_map(Baseline::rechecks));
    campaign.rechecks = rechecks.filter(|recheck| platforms.contains(&recheck.finding.outfit.platform)).collect();
    let out = args.out.clone().unwrap_or_else(|| Path::new("throng-runs").join(&campaign.plan.id));
    RunFolder::check_free(&out)?;
    consent::require(&campaign.plan, args.disposable)?;

    args.model.apply(&mut campaign).await?;

    let began = Instant::now();
    let flags = &args.platforms.machine;
    let mut service = match &args.coordinator {
        Some(address) => {
            flags.check_remote()?;
            Service::remote(address).await?
        }
        None => {
            crate::android::prepare(&campaign.plan, target.is_apk(), &flags.equipment(false)?.devices).await?;
            let slots = campaign.plan.agents.min(throng_worker::slots_for_memory());
            Service::local(slots, flags.machine(platforms, false).await?).await?
        }
    };
    // Workers elsewhere may reach an app that this machine cannot.
    if campaign.plan.package().is_none() && (args.coordinator.is_none() || campaign.plan.target_is_loopback()) {
        http::probe(&campaign).await?;
    }
    http::reset_data(&campaign.plan.target, &campaign.config).await?;
    target.upload(&service, &mut campaign.plan).await?;
    let interrupted = super::interruption()?;
    service.wait = args.wait.unwrap_or(service.wait);
    let asked_for = campaign.plan.clone();
    // Slow preparations come out of the budget.
    campaign.plan.duration_ms -= (began.elapsed().as_secs() * 1000).min(campaign.plan.duration_ms / 2);

    let id = &campaign.plan.id;
    let traced = async {
        if args.detach {
            service.submit(&campaign, &gate).await?;
            super::print(&format!("{id}\n"));
            let coordinator = wording::shell_word(args.coordinator.as_deref().unwrap_or_default().as_ref());
            eprintln!("Follow it with: throng campaigns --coordinator {coordinator} watch {id}");
            return Ok(ExitCode::SUCCESS);
        }
        // A refused campaign leaves the folder free for the next try.
        std::fs::create_dir_all(&out).with_context(|| format!("could not create {}", out.display()))?;
        service.submit(&campaign, &gate).await?;
        let folder = match RunFolder::create(&out, &gate) {
            Ok(folder) => folder,
            Err(error) => return service.cancel(id).await.and(Err(error.into())),
        };
        if let Some(dir) = &args.resume {
            resume::copy_screenshots(dir, &campaign.plan, &folder)?;
        }
        let progress = Some(Progress::start(&asked_for));
        if let Some(link) = service.serve_live_page().await? {
            eprintln!("Watch it at {link}");
        }
        collect(service, &campaign.plan, Until::EndOrCancel, folder, progress, &interrupted).await
    };
    traced.instrument(tracing::info_span!("campaign", id, agents = campaign.plan.agents)).await
}
