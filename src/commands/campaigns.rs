//! `throng campaigns`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use throng_coordinator::report::{RunFolder, wording};
use throng_proto::{CampaignRef, ListRequest, Phase, Summary, document};
use throng_shared::campaign::Plan;

use super::print;
use crate::collect::collect;
use crate::follow::{Service, Until};
use crate::progress::Progress;

#[derive(clap::Args)]
pub struct Args {
    /// The coordinator; its token, if it has one, goes in THRONG_TOKEN
    #[arg(long, value_name = "URL", global = true, default_value = "http://127.0.0.1:7420")]
    coordinator: String,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the open campaigns and the latest ended ones
    List {
        /// How many ended campaigns
        #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(..=500))]
        ended: u32,
    },
    /// Follow a campaign to its end and write its run folder, as `run` does; Ctrl-C leaves it running
    Watch(Wanted),
    /// Write the run folder of a campaign as it is now
    Fetch(Wanted),
    /// End a campaign, and keep what it has found
    Cancel { id: String },
}

#[derive(clap::Args)]
struct Wanted {
    /// The campaign's id, as `run --detach` and `campaigns list` print it
    id: String,
    /// An empty or new folder for the results [default: throng-runs/ID]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let service = Service::remote(&args.coordinator).await?;
    match args.action {
        Action::Watch(wanted) => return download(service, wanted, Until::EndOrDetach).await,
        Action::Fetch(wanted) => return download(service, wanted, Until::Now).await,
        Action::Cancel { id } => {
            service.cancel(&id).await?;
            eprintln!("Campaign {id} has ended; `throng campaigns fetch {id}` gets its results.");
        }
        Action::List { ended } => {
            let listed = service.call(async |client| client.list(ListRequest { ended }).await).await?;
            let rows: String = listed.campaigns.iter().map(row).collect::<anyhow::Result<_>>()?;
            print(&format!("{:<22}  {:<7}  {:>6}  {:<8}  TARGET\n{rows}", "ID", "STATE", "AGENTS", "BUDGET"));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn row(summary: &Summary) -> anyhow::Result<String> {
    let Plan { id, agents, duration_ms, target, .. } = document::decode(&summary.plan)?;
    let phase = match summary.phase() {
        Phase::Waiting => "waiting",
        Phase::Running => "running",
        Phase::Ended => "ended",
    };
    let budget = humantime::format_duration(Duration::from_millis(duration_ms)).to_string();
    Ok(format!("{id:<22}  {phase:<7}  {agents:>6}  {budget:<8}  {}\n", wording::one_line(target.as_str())))
}

async fn download(service: Service, wanted: Wanted, until: Until) -> anyhow::Result<ExitCode> {
    let campaign = CampaignRef { campaign: wanted.id.clone() };
    let summary = service.call(async |client| client.get_summary(campaign.clone()).await).await?;
    let plan: Plan = document::decode(&summary.plan)?;
    let out = wanted.out.unwrap_or_else(|| Path::new("throng-runs").join(&wanted.id));
    let folder = RunFolder::create(out, &document::decode(&summary.gate)?)?;
    let is_open = summary.phase() != Phase::Ended;
    if is_open && until == Until::Now {
        eprintln!("warning: the campaign has not ended, so these are its results so far");
    }
    let progress = (is_open && until != Until::Now).then(|| Progress::start(&plan));
    collect(service, &plan, until, folder, progress, &super::interruption()?).await
}
