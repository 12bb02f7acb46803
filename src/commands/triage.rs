//! `throng triage`: records decisions about bugs in a file that the team commits.

use std::io::{self, Write};
use std::iter;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use throng_coordinator::report::{RunFolder, wording, write_atomically};
use throng_shared::signature::BugId;
use throng_shared::triage::{self, Decision, Ruling, Triage};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// The file that keeps the decisions
    #[arg(long, value_name = "FILE", default_value = triage::DEFAULT_FILE, global = true)]
    triage: PathBuf,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the decisions, and check the file (the default)
    List,
    /// The bug or item is real, and should not fail runs for now
    #[command(visible_alias = "tradeoff")]
    Accept(Subject),
    /// The app is meant to behave this way, or a character missed what is there
    #[command(visible_alias = "false-positive")]
    NotABug {
        #[command(flatten)]
        subject: Subject,
        /// Where the feature is; characters know this address from now on
        #[arg(long, value_name = "PATH", value_parser = route)]
        route: Option<String>,
    },
    /// The bug is another one under a second id, and fails a run only when that one would
    Duplicate {
        #[command(flatten)]
        subject: Subject,
        /// The id of the original
        #[arg(long, value_name = "BUG", value_parser = bug_id)]
        of: BugId,
    },
    /// Withdraw the decision about a bug
    Forget {
        #[arg(value_parser = bug_id)]
        bug: BugId,
    },
}

#[derive(clap::Args)]
struct Subject {
    /// The bug's id, as the report shows it
    #[arg(value_parser = bug_id)]
    bug: BugId,
    /// Why, for whoever reads the file next
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// A run that lists the bug: checks the id, and notes the bug's title
    #[arg(long, value_name = "DIR")]
    run: Option<PathBuf>,
}

fn route(text: &str) -> Result<String, &'static str> {
    text.starts_with('/').then(|| text.trim().to_owned()).ok_or("a route starts with `/`")
}

fn bug_id(text: &str) -> Result<BugId, String> {
    text.trim().to_owned().try_into()
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let file = args.triage.as_path();
    let text = match crate::files::read(file, throng_shared::yaml::MAX_BYTES) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        read => read.context("cannot read the triage file")?,
    };
    let triage = Triage::parse(&text).with_context(|| format!("cannot use the triage file {}", file.display()))?;
    let said = match args.action.unwrap_or(Action::List) {
        Action::List if triage.decisions.is_empty() => format!("No decisions in {}.", file.display()),
        Action::List => list(&triage),
        Action::Accept(subject) => decide(file, &text, &subject, Ruling::Accepted, None)?,
        Action::NotABug { subject, route } => decide(file, &text, &subject, Ruling::NotABug, route)?,
        Action::Duplicate { subject, of } => decide(file, &text, &subject, Ruling::Duplicate { of }, None)?,
        Action::Forget { bug } => {
            let is_decided = triage.decisions.contains_key(&bug);
            ensure!(is_decided, "{} has no decision about {bug}; list them with `throng triage`", file.display());
            save(file, &text, &bug, None, None)?;
            format!("Withdrew the decision about {bug} in {}.", file.display())
        }
    };
    // A reader that has gone away, as `head` does, is no failure.
    let _ = writeln!(io::stdout(), "{said}");
    Ok(ExitCode::SUCCESS)
}

fn list(triage: &Triage) -> String {
    let line = |(bug, decision): (&BugId, &Decision)| format!("{bug}  {}", wording::one_line(&decision.to_string()));
    triage.decisions.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn decide(file: &Path, text: &str, subject: &Subject, ruling: Ruling, route: Option<String>) -> anyhow::Result<String> {
    let decision = Decision { ruling, route, reason: subject.reason.trim().to_owned() };
    ensure!(!decision.reason.is_empty(), "--reason is empty; say in a few words why");
    let title = subject.run.as_deref().map(|dir| title_in(dir, &subject.bug)).transpose()?;
    save(file, text, &subject.bug, Some(&decision), title.as_deref())?;
    Ok(format!("Recorded {} as {} in {}.", subject.bug, decision.ruling, file.display()))
}

fn title_in(dir: &Path, id: &BugId) -> anyhow::Result<String> {
    let folder = RunFolder::open(dir)?;
    let report = folder.ledger()?.report(folder.gate());
    let bug = report.bugs.iter().find(|bug| iter::once(&bug.id).chain(&bug.aliases).any(|known| known == id));
    let item = report.characters.iter().flat_map(|character| &character.items).find(|item| item.id == *id);
    let title = bug.map(|bug| &bug.title).or(item.map(|item| &item.description));
    Ok(wording::one_line(
        title.with_context(|| format!("{} lists no bug {id}; copy the id from its report", dir.display()))?,
    ))
}

fn save(file: &Path, text: &str, bug: &BugId, decision: Option<&Decision>, title: Option<&str>) -> anyhow::Result<()> {
    let edited =
        triage::record(text, bug, decision, title).with_context(|| format!("cannot change {}", file.display()))?;
    // A link stays a link: it is the file behind it that is replaced.
    Ok(write_atomically(&file.canonicalize().unwrap_or_else(|_| file.to_owned()), edited.as_bytes())?)
}
