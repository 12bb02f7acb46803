//! `throng loop`: runs, hands the fixable items to the user's command, and runs again.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use serde_json::{Value, json};
use throng_coordinator::report::{Report, RunFolder, wording};
use throng_shared::character::{ItemSource, item_id};
use throng_shared::signature::BugId;

use super::run::{CrowdArgs, run_crowd};
use crate::campaign::Target;

#[derive(clap::Args)]
pub struct Args {
    /// The URL at which agents start, android:PACKAGE, or the path of an APK
    #[arg(value_parser = Target::parse)]
    target: Target,
    /// A shell command that fixes the app and brings it up again. It gets the items as JSON on its standard input, and
    /// in the file that THRONG_ITEMS names
    #[arg(long, value_name = "COMMAND")]
    fix: String,
    /// The most runs
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=100))]
    rounds: u32,
    #[command(flatten)]
    crowd: CrowdArgs,
}

pub async fn run(mut args: Args) -> anyhow::Result<ExitCode> {
    ensure!(!args.crowd.detach, "a loop has to wait for each run; leave --detach out");
    let dated = || Path::new("throng-runs").join(jiff::Timestamp::now().strftime("loop-%Y%m%d-%H%M%S").to_string());
    let out = args.crowd.out.take().unwrap_or_else(dated);
    RunFolder::check_free(&out)?;
    let interrupted = super::interruption()?;
    let (mut round, mut before) = (1, None::<(Vec<BugId>, u32)>);
    loop {
        let dir = out.join(format!("round-{round}"));
        args.crowd.out = Some(dir.clone());
        let code = run_crowd(args.target.clone(), &args.crowd).await?;
        let folder = RunFolder::open(&dir)?;
        let report = folder.ledger()?.report(folder.gate());
        let (items, readiness) =
            (fixable(&report), report.characters.iter().map(|character| character.readiness).sum());
        let has_stalled =
            before.is_some_and(|(ids, earlier)| readiness <= earlier && ids.iter().all(|id| items.contains_key(id)));
        let ending = match () {
            () if interrupted.is_cancelled() => Some("it was interrupted"),
            () if items.is_empty() => Some("no fixable item is left"),
            () if has_stalled => Some("nothing improved"),
            () if round == args.rounds => Some("that was the last round"),
            () => None,
        };
        if let Some(ending) = ending {
            super::print(&format!("\nThe loop ends after {}: {ending}.\n", wording::count(round as usize, "round")));
            return Ok(code);
        }
        eprintln!("\nRound {round}: handing {} to the fix command", wording::count(items.len(), "item"));
        hand_over(&args.fix, &dir, &json!({"round": round, "run": dir, "items": items.values().collect::<Vec<_>>()}))
            .await?;
        before = Some((items.into_keys().collect(), readiness));
        args.crowd.resume = report.blocker.is_some().then(|| dir.clone());
        args.crowd.gate.baseline = Some(dir);
        round += 1;
    }
}

/// The bugs that gate, and the characters' other open items.
fn fixable(report: &Report) -> BTreeMap<BugId, Value> {
    let bugs = report.bugs.iter().filter(|bug| bug.gates).map(|bug| {
        let steps: Vec<&String> = bug.steps.iter().map(|step| &step.sentence).collect();
        let item = json!({
            "id": bug.id, "description": bug.title, "priority": bug.severity, "found_by": bug.found_by,
            "url": bug.url, "steps": steps, "actual": bug.message, "expected": bug.expected,
        });
        (bug.id.clone(), item)
    });
    let others = report.characters.iter().flat_map(|character| {
        character.items.iter().filter(|item| item.is_open && item.source != ItemSource::Bug).map(|item| {
            let scenario =
                character.scenarios.iter().find(|scenario| item_id(&character.name, &scenario.name) == item.id);
            let json = json!({
                "id": item.id, "description": item.description, "priority": item.priority, "found_by": [character.name],
                "steps": scenario.map_or(&[][..], |scenario| &scenario.steps),
            });
            (item.id.clone(), json)
        })
    });
    bugs.chain(others).collect()
}

/// Items hold text from the app, so they never become part of the command.
async fn hand_over(command: &str, dir: &Path, items: &Value) -> anyhow::Result<()> {
    let file: PathBuf = std::path::absolute(dir.join("items.json"))?;
    fs::write(&file, format!("{items:#}\n")).with_context(|| format!("cannot write {}", file.display()))?;
    let mut shell = tokio::process::Command::new("sh");
    let status = shell.args(["-c", command]).env("THRONG_ITEMS", &file).stdin(File::open(&file)?).status().await?;
    ensure!(status.success(), "the fix command failed ({status}); its items are in {}", file.display());
    Ok(())
}
