//! `throng study`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use indicatif::ProgressIterator;
use throng_coordinator::report::{RunFolder, Verdict, wording, write_atomically};
use throng_demo::Variant;
use throng_shared::persona::Persona;
use throng_study::{Crowd, Embedder, FEWEST_RUNS, Runs, hub};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::run::{CrowdArgs, run_crowd};
use crate::campaign::Target;
use crate::files;

const DEFAULT_STEPS: u64 = 100;
const MOST_PERSONAS: usize = 32;
/// The analysis holds every step of every campaign in memory.
const MOST_STEPS: u64 = 1_000_000;

#[derive(clap::Args)]
#[command(mut_args = reword)]
pub struct Args {
    /// The URL at which agents start, android:PACKAGE, or the path of an APK [default: a fresh demo shop for each campaign]
    #[arg(value_parser = Target::parse)]
    target: Option<Target>,
    /// How many seeds. Each is one campaign of the personas, and one of as many X agents
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..=50))]
    runs: u64,
    /// A folder with the onnx/model.onnx and tokenizer.json of all-MiniLM-L6-v2 [default: fetched once from the model
    /// hub, or from HF_ENDPOINT]
    #[arg(long, value_name = "DIR")]
    embedder: Option<PathBuf>,
    /// Run the campaigns, which needs no embedding model, and leave the analysis for --from
    #[arg(long, conflicts_with_all = ["from", "embedder"])]
    only_runs: bool,
    /// Analyse the campaigns that a study stored in this folder, and run none
    #[arg(long, value_name = "DIR", conflicts_with_all = ["target", "runs", "out", "steps", "seed", "persona", "task"])]
    from: Option<PathBuf>,
    #[command(flatten)]
    crowd: CrowdArgs,
}

/// The flags of `run` as a study takes them.
fn reword(flag: clap::Arg) -> clap::Arg {
    match flag.get_id().as_str() {
        "steps" => flag.help(format!("Steps for each agent [default: {DEFAULT_STEPS}]")),
        "seed" => flag.help("The first seed [default: 1]"),
        "duration" => flag.help("The most that one campaign may take [default: 1h]"),
        "out" => flag.help("An empty or new folder for the study [default: throng-runs/study-DATE-TIME]"),
        "agents" | "detach" | "resume" | "baseline" | "no_share" | "fail_on" | "triage" | "min_readiness"
        | "max_fixable" | "max_critical" => flag.hide(true),
        _ => flag,
    }
}

pub async fn run(mut args: Args) -> anyhow::Result<ExitCode> {
    if let Some(dir) = &args.from {
        let runs = Runs::load(dir)?;
        return analyse(&runs, &embedder(args.embedder.as_deref()).await?, dir, &super::interruption()?);
    }
    let personas = args.personas()?;
    let dated = || Path::new("throng-runs").join(jiff::Timestamp::now().strftime("study-%Y%m%d-%H%M%S").to_string());
    let out = args.crowd.out.take().unwrap_or_else(dated);
    RunFolder::check_free(&out)?;
    let embedder = if args.only_runs { None } else { Some(embedder(args.embedder.as_deref()).await?) };

    let (interrupted, first) = (super::interruption()?, args.crowd.seed.unwrap_or(1));
    args.crowd.steps.get_or_insert(DEFAULT_STEPS);
    args.crowd.agents = Some(personas.len() as u32);
    args.crowd.disposable |= args.target.is_none();
    for run in 0..args.runs {
        let seed = first.wrapping_add(run);
        // Data piles up in an app that is not reset, so the crowds take turns at going first.
        let order = if seed % 2 == 1 { [Crowd::Personas, Crowd::Neutral] } else { [Crowd::Neutral, Crowd::Personas] };
        for crowd in order {
            let dir = out.join(crowd.folder(seed));
            eprintln!("\nRun {} of {}: {}", run + 1, args.runs, dir.display());
            (args.crowd.seed, args.crowd.out) = (Some(seed), Some(dir.clone()));
            args.crowd.studied = Some(crowd.members(&personas, seed));
            run_campaign(args.target.as_ref(), &args.crowd).await?;
            if interrupted.is_cancelled() {
                return Ok(stop("it was interrupted", &out));
            }
            if !Runs::is_complete(&dir)? {
                return Ok(stop("this campaign was cut short, or one of its agents took no step", &out));
            }
        }
    }
    let Some(embedder) = embedder else {
        super::print(&format!("\nAnalyse the runs with: {}\n", analyse_later(&out)));
        return Ok(ExitCode::SUCCESS);
    };
    analyse(&Runs::load(&out)?, &embedder, &out, &interrupted)
}

impl Args {
    /// Checks the flags against each other, and gives the personas to study.
    fn personas(&self) -> anyhow::Result<Vec<Persona>> {
        let crowd = &self.crowd;
        ensure!(crowd.agents.is_none(), "a study has one agent for each persona; leave --agents out, or raise --runs");
        ensure!(
            !crowd.detach && crowd.resume.is_none() && crowd.gate.baseline.is_none(),
            "a study runs each campaign from its start to its end; leave --detach, --resume and --baseline out"
        );
        ensure!(
            self.only_runs || self.runs >= FEWEST_RUNS as u64,
            "an analysis needs {FEWEST_RUNS} runs; raise --runs, or pass --only-runs and add more later"
        );
        let personas = files::personas(&crowd.persona)?;
        ensure!((2..=MOST_PERSONAS).contains(&personas.len()), "a study compares 2 to {MOST_PERSONAS} personas");
        for persona in &personas {
            let problem = match () {
                () if persona.character.is_some() => "is a character, whose scenarios X does not have",
                () if persona.role.is_some() => "has a role, and so an account that X does not have",
                () if persona.is_neutral() || persona.name.eq_ignore_ascii_case("x") => {
                    "is not needed, since every study adds X"
                }
                () => continue,
            };
            bail!("the persona {} {problem}; leave it out of --persona", persona.name);
        }
        let steps = crowd.steps.unwrap_or(DEFAULT_STEPS).saturating_mul(2 * self.runs * personas.len() as u64);
        ensure!(steps <= MOST_STEPS, "a study takes at most {MOST_STEPS} steps in all; lower --steps or --runs");
        Ok(personas)
    }
}

async fn run_campaign(target: Option<&Target>, crowd: &CrowdArgs) -> anyhow::Result<ExitCode> {
    if let Some(target) = target {
        return run_crowd(target.clone(), crowd).await;
    }
    let listener = TcpListener::bind(("127.0.0.1", 0)).await.context("cannot serve the demo shop")?;
    let target = Target::parse(&listener.local_addr()?.to_string())?;
    let mut shop = JoinSet::new();
    shop.spawn(throng_demo::serve(listener, Variant::Buggy));
    run_crowd(target, crowd).await
}

async fn embedder(folder: Option<&Path>) -> anyhow::Result<Embedder> {
    if let Some(folder) = folder {
        return Ok(Embedder::load(folder)?);
    }
    let cache = dirs::cache_dir().context("there is no cache folder for the embedding model; pass --embedder")?;
    let endpoint = std::env::var("HF_ENDPOINT").ok().filter(|endpoint| !endpoint.is_empty());
    let announce = |file: &str, bytes: usize| {
        eprintln!("Fetching {file} of all-MiniLM-L6-v2 ({}), once", indicatif::DecimalBytes(bytes as u64));
    };
    let endpoint = endpoint.as_deref().unwrap_or(hub::DEFAULT_ENDPOINT);
    Ok(Embedder::load(&hub::fetch(endpoint, &cache.join("throng/models"), announce).await?)?)
}

fn analyse_later(dir: &Path) -> String {
    format!("throng study --from {}", wording::shell_word(dir))
}

fn stop(why: &str, dir: &Path) -> ExitCode {
    eprintln!("\nThe study stops, since {why}. With {FEWEST_RUNS} complete runs or more: {}", analyse_later(dir));
    ExitCode::from(Verdict::Inconclusive.exit_code())
}

fn analyse(runs: &Runs, embedder: &Embedder, dir: &Path, interrupted: &CancellationToken) -> anyhow::Result<ExitCode> {
    let sentences = runs.sentences();
    eprintln!("\nEmbedding {}", wording::count(sentences.len(), "distinct step"));
    let mut vectors = BTreeMap::new();
    for sentence in sentences.into_iter().progress() {
        if interrupted.is_cancelled() {
            return Ok(stop("it was interrupted", dir));
        }
        let vector = embedder.embed(&sentence)?;
        vectors.insert(sentence, vector);
    }
    let study = throng_study::analyse(runs, &vectors);
    for output in throng_study::render(&study, runs) {
        write_atomically(&dir.join(output.name), output.text.as_bytes())
            .with_context(|| format!("the runs are kept; run `{}` once that is put right", analyse_later(dir)))?;
    }
    let lines = [&throng_study::headlines(&study)[..], &study.doubts].concat().join("\n");
    super::print(&format!("\n{lines}\n\nStudy: {}\n", dir.join("study.html").display()));
    Ok(ExitCode::SUCCESS)
}
