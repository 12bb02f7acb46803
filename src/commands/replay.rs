//! `throng replay`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use throng_coordinator::report::{Gate, RunFolder, wording};
use throng_proto::{Bytes, document};
use throng_shared::campaign::Recheck;
use throng_shared::environment::Outfit;
use throng_shared::record::{Record, Replayed};
use throng_shared::signature::BugId;
use throng_shared::text::clip;

use super::print;
use crate::campaign::{self, AppArgs, Target};
use crate::consent;
use crate::follow::{Service, Until};
use crate::platforms::PlatformArgs;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of a run
    dir: PathBuf,
    /// A bug's id, or the start of one [default: every bug]
    bug: Option<String>,
    /// Another copy of the app [default: the run's target]
    #[arg(long, value_name = "TARGET", value_parser = Target::parse)]
    target: Option<Target>,
    /// Show the browser, and go slowly
    #[arg(long)]
    headed: bool,
    /// The app's data may be changed and deleted
    #[arg(long)]
    disposable: bool,
    #[command(flatten)]
    app: AppArgs,
    #[command(flatten)]
    platforms: PlatformArgs,
    #[command(flatten)]
    model: crate::model::ModelArgs,
}

pub async fn run(mut args: Args) -> anyhow::Result<ExitCode> {
    let ledger = RunFolder::open(&args.dir)?.ledger()?;
    let earlier = ledger.plan().with_context(|| format!("the run in {} ended before it began", args.dir.display()))?;
    let mut bugs = ledger.rechecks();
    if let Some(id) = &args.bug {
        bugs.retain(|bug| bug.bug.as_str().starts_with(&id.to_lowercase()));
        ensure!(
            bugs.len() == 1,
            "{} bugs of that run have an id that starts with {id:?}; its report lists the ids",
            bugs.len()
        );
    }
    if bugs.is_empty() {
        print("That run found no bugs to replay.\n");
        return Ok(ExitCode::SUCCESS);
    }
    // What was allowed beside one copy of the app is not thereby allowed beside another.
    if args.target.is_none() {
        args.app.allow_origin.extend(earlier.allowed_origins.iter().cloned());
    }
    let target = args.target.clone().unwrap_or_else(|| earlier.target.clone().into());
    let mut campaign = campaign::draft(target.url.clone(), &args.app)?;
    ensure!(
        campaign.plan.package().is_some() == earlier.package().is_some(),
        "that run tested {}; --target must be an app of the same kind",
        earlier.target
    );
    // A bug stays on its own platform if the flags name that one too.
    let chosen = args.platforms.apply(&mut campaign)?;
    for outfit in bugs.iter_mut().map(|bug| &mut bug.finding.outfit) {
        if let Some(platform) = chosen.first().copied().filter(|_| !chosen.contains(&outfit.platform)) {
            *outfit = Outfit { platform, ..*outfit }.fitted();
        }
    }
    ensure!(campaign.plan.signs_in || !earlier.signs_in, "that run signed in; pass its settings with --config");
    campaign.rechecks.clone_from(&bugs);
    consent::require(&campaign.plan, args.disposable)?;
    args.model.apply(&mut campaign).await?;
    crate::android::prepare(&campaign.plan, target.is_apk(), &args.platforms.machine.equipment(false)?.devices).await?;
    let machine = args.platforms.machine.machine(campaign.platforms(), args.headed).await?;
    let hint = "name a running copy of the app with --target (`throng demo --serve PORT` serves the demo)";
    if campaign.plan.package().is_none() {
        throng_worker::http::probe(&campaign).await.map_err(|error| anyhow::anyhow!("{error}, or {hint}"))?;
    }

    let mut waiting: BTreeMap<BugId, Recheck> = bugs.into_iter().map(|bug| (bug.bug.clone(), bug)).collect();
    let (mut reproduced, mut fixed, mut broken) = (0, 0, 0);
    let tell = async |records: &[Bytes]| {
        for document in records {
            let Record::Recheck(result) = document::decode(document)? else { continue };
            let Some(Recheck { bug, finding }) = waiting.remove(&result.bug) else { continue };
            let (count, word, why) = match result.outcome {
                Replayed::Reproduced(_) => (&mut reproduced, "reproduced", String::new()),
                Replayed::Fixed => (&mut fixed, "fixed", String::new()),
                Replayed::BrokeOff { step, reason } => {
                    let step = finding.trail.get(step).map(ToString::to_string).unwrap_or_default();
                    (
                        &mut broken,
                        "could not get there",
                        format!("    {}\n", wording::one_line(&format!("{step}: {reason}"))),
                    )
                }
            };
            *count += 1;
            print(&format!("{word:<19}  {bug}  {}\n{why}", clip(&wording::one_line(&finding.title), 120)));
        }
        Ok(())
    };
    let (mut service, interrupted) = (Service::local(0, machine).await?, super::interruption()?);
    target.upload(&service, &mut campaign.plan).await?;
    service.submit(&campaign, &Gate::default()).await?;
    service.follow(&campaign.plan, Until::EndOrCancel, &interrupted, tell).await?;
    let unchecked = broken + waiting.len();
    print(&format!("\n{reproduced} reproduced, {fixed} fixed, {unchecked} not checked\n"));
    Ok(ExitCode::from(if reproduced > 0 {
        1
    } else if unchecked > 0 {
        3
    } else {
        0
    }))
}
