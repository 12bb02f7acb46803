//! `report.md`: for a CI summary, with a section for each bug that can be pasted into an issue.

use throng_shared::finding::Kind;
use throng_shared::pattern;
use throng_shared::report::{Bug, Report};

use super::{Output, prose};
use crate::report::wording::{self, one_line};

/// Further bugs are only in the table, since a CI summary has room for about a megabyte.
const MOST_SECTIONS: usize = 100;

pub(super) fn write(report: &Report) -> Vec<Output> {
    let mut blocks = vec![
        format!("# Throng: {}", report.verdict),
        format!("**{}.** {}. Target: {}", wording::findings(report), wording::effort(report), text(&report.run.target)),
    ];
    blocks.extend(wording::changes(report).map(|changes| format!("Against the baseline: {changes}.")));
    blocks.extend(wording::model_use(report).map(|spent| format!("{}.", text(&spent))));
    blocks.push(bullets(report.reasons.iter().cloned().chain(wording::limits(report))));
    for character in &report.characters {
        blocks.push(format!(
            "**{}: {}.** {}",
            text(&character.name),
            character.verdict,
            text(&wording::standing(character))
        ));
        let criteria =
            character.criteria.iter().map(|rated| format!("{}: {}. {}", rated.name, rated.rating, rated.evidence));
        let open = character
            .items
            .iter()
            .filter(|item| item.is_open)
            .map(|item| format!("To fix ({}): {}", item.id, item.description));
        blocks.push(bullets(criteria.chain(open)));
    }
    if !report.bugs.is_empty() {
        let rows: String = report.bugs.iter().map(row).collect();
        blocks.push(format!("| Severity | Bug | Status | Fails the run | Id |\n|---|---|---|---|---|{rows}"));
    }
    blocks.extend(report.bugs.iter().take(MOST_SECTIONS).flat_map(|bug| section(report, bug)));
    if report.bugs.len() > MOST_SECTIONS {
        blocks.push("The steps of the other bugs are in `report.html`.".to_owned());
    }
    if !report.earlier_bugs.is_empty() {
        blocks.push("## Bugs of the baseline".to_owned());
        blocks.push(bullets(
            (report.earlier_bugs.iter())
                .map(|bug| format!("{}: {} ({}). {}", wording::history(bug.history), bug.title, bug.id, bug.reason)),
        ));
    }
    if !report.advisories.is_empty() {
        blocks.push("## Advisories".to_owned());
        blocks.push(bullets(report.advisories.iter().map(|advisory| {
            let screens = wording::count(advisory.places.len(), "screen");
            format!("{} ({}, {}, {screens})", advisory.help, advisory.rule, advisory.impact)
        })));
    }
    blocks.retain(|block| !block.is_empty());
    vec![Output::new("report.md", blocks.join("\n\n") + "\n")]
}

fn row(bug: &Bug) -> String {
    let status: Vec<String> = ([bug.status.to_string()].into_iter())
        .chain((bug.kind == Kind::ModelJudged).then(|| bug.kind.to_string()))
        .chain(bug.history.map(wording::history))
        .chain(prose::only(bug))
        .chain(bug.triage.as_ref().map(|decision| decision.ruling.to_string()))
        .collect();
    let gates = if bug.gates { "yes" } else { "no" };
    format!("\n| {} | {} | {} | {gates} | `{}` |", bug.severity, text(&bug.title), status.join(", "), bug.id)
}

fn section(report: &Report, bug: &Bug) -> Vec<String> {
    let steps = bug.steps.iter().zip(1..).map(|(step, number)| format!("{number}. {}", text(&step.sentence)));
    let facts = [
        ("Expected", bug.expected.clone()),
        ("Actual", bug.message.clone()),
        ("Page", bug.url.clone()),
        ("Environment", bug.environment.clone()),
        ("Found by", bug.found_by.join(", ")),
        ("Triage", bug.triage.as_ref().map(ToString::to_string).unwrap_or_default()),
    ];
    let facts = facts.into_iter().chain(prose::whereabouts(bug)).filter(|(_, value)| !value.is_empty());
    let mut blocks = vec![
        format!("## {}", text(&bug.title)),
        format!("`{}`: {}", bug.id, prose::labels(bug)),
        text(&prose::starting_point(report, bug)),
        steps.collect::<Vec<_>>().join("\n"),
        facts.map(|(name, value)| format!("- **{name}:** {}", text(&value))).collect::<Vec<_>>().join("\n"),
    ];
    blocks.extend(prose::evidence(bug).iter().map(|(name, code)| format!("{name}:\n\n{}", fenced(code))));
    blocks.push(format!("Replay, in the run folder: `{}`", prose::replay_command(bug)));
    blocks
}

fn bullets(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {}", text(&item))).collect::<Vec<_>>().join("\n")
}

/// Text that renders as itself. A word joiner after a leading `@` keeps it from notifying anyone.
fn text(raw: &str) -> String {
    let line = one_line(raw);
    let line = pattern!(r"[\\`*_\[\]<>|&~#$!]|^[-+=]").replace_all(&line, r"\$0");
    let line = pattern!(r"^([0-9]+)([.)])").replace(&line, r"$1\$2");
    pattern!(r"\B@\b").replace_all(&line, "@&#8288;").into_owned()
}

/// The fence is longer than any run of backticks inside it.
fn fenced(code: &str) -> String {
    let longest = code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{code}\n{fence}")
}
