//! `throng report`, and what it shares with the commands that run a campaign: the gate's flags and the summary.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use throng_coordinator::report::{Bar, Baseline, FailOn, Gate, Report, RunFolder, wording};
use throng_shared::character::{CharacterReport, ItemSource};
use throng_shared::finding::Kind;
use throng_shared::report::{Bug, Status};
use throng_shared::text::clip;
use throng_shared::triage::{self, Triage};
use throng_shared::yaml;

/// The summary lists no more bugs than this, and no more limits.
const MOST_LINES: usize = 30;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of a run, even of one that was killed
    dir: PathBuf,
    #[command(flatten)]
    gate: GateArgs,
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct GateArgs {
    /// What fails the run: a comma list of a severity (critical, high, medium, low), kinds of bug, `advisories` and
    /// `new`; or `never` [default: medium]
    #[arg(long, value_name = "LIST")]
    pub fail_on: Option<FailOn>,
    /// The team's decisions about bugs [default: throng-triage.yaml, if it exists]
    #[arg(long, value_name = "FILE")]
    pub triage: Option<PathBuf>,
    /// The folder of an earlier run, against which bugs are new, known, fixed or back again
    #[arg(long, value_name = "DIR")]
    pub baseline: Option<PathBuf>,
    /// Every character's readiness must be above this percentage; 0 asks for none [default: 60]
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u32).range(0..=100))]
    pub min_readiness: Option<u32>,
    /// How many fixable items a character may have left [default: 0]
    #[arg(long, value_name = "N")]
    pub max_fixable: Option<usize>,
    /// How many critical bugs a character may meet [default: 0]
    #[arg(long, value_name = "N")]
    pub max_critical: Option<usize>,
}

impl GateArgs {
    pub fn load(&self) -> anyhow::Result<Gate> {
        self.apply_to(Gate::default())
    }

    fn apply_to(&self, mut gate: Gate) -> anyhow::Result<Gate> {
        if let Some(fail_on) = &self.fail_on {
            gate.fail_on = fail_on.clone();
        }
        gate.bar = Bar {
            readiness: self.min_readiness.unwrap_or(gate.bar.readiness),
            fixable: self.max_fixable.unwrap_or(gate.bar.fixable),
            critical: self.max_critical.unwrap_or(gate.bar.critical),
        };
        let default_file = Path::new(triage::DEFAULT_FILE);
        match &self.triage {
            Some(file) => gate.triage = Triage { file: Some(file.display().to_string()), ..read_triage(file)? },
            None if gate.triage.file.is_none() && default_file.exists() => gate.triage = read_triage(default_file)?,
            None => {}
        }
        if let Some(dir) = &self.baseline {
            gate.baseline = Some(Baseline::load(dir).context("cannot use the baseline")?);
        }
        Ok(gate)
    }
}

fn read_triage(file: &Path) -> anyhow::Result<Triage> {
    let text = crate::files::read(file, yaml::MAX_BYTES).context("cannot read the triage file")?;
    Triage::parse(&text).with_context(|| format!("cannot use the triage file {}", file.display()))
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let folder = RunFolder::open(&args.dir)?;
    let report = folder.ledger()?.report(&args.gate.apply_to(folder.gate().clone())?);
    folder.write_reports(&report)?;
    Ok(summarise(&report, &args.dir))
}

/// Prints the closing summary, and gives the verdict's exit code.
pub fn summarise(report: &Report, dir: &Path) -> ExitCode {
    // A reader that has gone away, as `head` does, must not change the exit code.
    let _ = io::stdout().write_all(summary(report, dir).as_bytes());
    ExitCode::from(report.verdict.exit_code())
}

fn summary(report: &Report, dir: &Path) -> String {
    let verdict = report.verdict.to_string().to_uppercase();
    let mut head = vec![format!("{verdict}: {}.", wording::findings(report)), format!("{}.", wording::effort(report))];
    head.extend(wording::changes(report).map(|changes| format!("Against the baseline: {changes}.")));
    head.extend(wording::model_use(report).map(|spent| format!("{spent}.")));
    head.extend(report.reasons.iter().map(|reason| wording::one_line(reason)));

    let mut bugs: Vec<&Bug> = report.bugs.iter().collect();
    bugs.sort_by_key(|bug| !bug.gates);
    let limits = wording::limits(report).iter().map(|limit| wording::one_line(limit)).collect();

    let mut foot = Vec::new();
    if !report.advisories.is_empty() {
        foot.push(format!("Advisories: {} broken", wording::count(report.advisories.len(), "accessibility rule")));
    }
    foot.extend(bugs.first().map(|bug| format!("Replay: throng replay {} {}", wording::shell_word(dir), bug.id)));
    foot.extend(
        report
            .blocker
            .as_ref()
            .map(|_| format!("After the fix, run again with: --resume {}", wording::shell_word(dir))),
    );
    foot.push(format!("Report: {}", dir.join("report.html").display()));

    let characters = report.characters.iter().flat_map(character_lines).collect();
    let paragraphs =
        [head, shorten(characters), shorten(bugs.into_iter().map(bug_line).collect()), shorten(limits), foot];
    paragraphs.iter().filter(|lines| !lines.is_empty()).map(|lines| format!("\n{}\n", lines.join("\n"))).collect()
}

fn character_lines(character: &CharacterReport) -> Vec<String> {
    let open = character.items.iter().filter(|item| item.is_open && item.source != ItemSource::Bug);
    let items = open.map(|item| format!("    {}  {}", item.id, clip(&wording::one_line(&item.description), 140)));
    [format!("  {}: {}", character.name, wording::standing(character))].into_iter().chain(items).collect()
}

fn bug_line(bug: &Bug) -> String {
    let labels: String = ((bug.status != Status::Confirmed).then(|| bug.status.to_string()).into_iter())
        .chain((bug.kind == Kind::ModelJudged).then(|| bug.kind.to_string()))
        .chain(bug.history.map(wording::history))
        .chain(bug.triage.as_ref().map(|decision| decision.ruling.to_string()))
        .map(|label| format!(" [{label}]"))
        .collect();
    format!("  {:<8}  {}  {}{labels}", bug.severity.to_string(), bug.id, clip(&wording::one_line(&bug.title), 140))
}

fn shorten(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > MOST_LINES {
        let rest = lines.split_off(MOST_LINES).len();
        lines.push(format!("  … and {rest} more in the report"));
    }
    lines
}
