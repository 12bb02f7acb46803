//! `report.junit.xml`: a test case for the campaign, and one for each bug and each broken accessibility rule.
//!
//! Only what gates is a failure, so a CI server comes to the same verdict as the exit code.

use throng_shared::character::CharacterReport;
use throng_shared::report::{AdvisoryGroup, Bug, EarlierBug, History, Report, Verdict};

use super::{Output, prose};
use crate::report::wording::{self, one_line, printable};

struct Case {
    class: String,
    name: String,
    /// `failure`, `error` or `skipped`, and its message. A case without one has passed.
    result: Option<(&'static str, String)>,
    details: String,
}

pub(super) fn write(report: &Report) -> Vec<Output> {
    let cases: Vec<Case> = ([campaign(report)].into_iter())
        .chain(report.bugs.iter().map(|found| bug(report, found)))
        .chain(report.characters.iter().map(|ready| character(report, ready)))
        .chain(report.earlier_bugs.iter().map(earlier_bug))
        .chain(report.advisories.iter().map(advisory))
        .collect();
    let count =
        |wanted| cases.iter().filter(|case| case.result.as_ref().is_some_and(|(tag, _)| *tag == wanted)).count();
    let totals = format!(
        r#"tests="{}" failures="{}" errors="{}" time="{:.3}""#,
        cases.len(),
        count("failure"),
        count("error"),
        report.run.elapsed_ms as f64 / 1000.0,
    );
    let lines = [
        r#"<?xml version="1.0" encoding="UTF-8"?>"#.to_owned(),
        format!(r#"<testsuites name="Throng" {totals}>"#),
        format!(r#"  <testsuite name="{}" {totals} skipped="{}">"#, attribute(&report.run.target), count("skipped")),
        cases.iter().map(Case::to_xml).collect::<Vec<_>>().join("\n"),
        "  </testsuite>\n</testsuites>\n".to_owned(),
    ];
    vec![Output::new("report.junit.xml", lines.join("\n"))]
}

fn campaign(report: &Report) -> Case {
    Case {
        class: "throng".to_owned(),
        name: "The campaign exercised the app".to_owned(),
        result: (report.verdict != Verdict::Pass && !report.reasons.is_empty())
            .then(|| ("error", report.reasons.join(" "))),
        details: [vec![wording::effort(report)], wording::limits(report)].concat().join("\n"),
    }
}

fn bug(report: &Report, bug: &Bug) -> Case {
    let result = match &bug.triage {
        _ if bug.gates => ("failure", bug.message.clone()),
        Some(decision) => ("skipped", decision.to_string()),
        None => ("skipped", not_covered(report)),
    };
    Case {
        class: format!("throng.{}", bug.kind),
        name: format!("{} [{}]", bug.title, bug.id),
        result: Some(result),
        details: prose::description(report, bug),
    }
}

fn character(report: &Report, character: &CharacterReport) -> Case {
    let tag = if character.verdict == Verdict::Fail && report.verdict == Verdict::Fail { "failure" } else { "skipped" };
    Case {
        class: "throng.character".to_owned(),
        name: format!("The app is ready for {}", character.name),
        result: (character.verdict != Verdict::Pass).then(|| (tag, character.reasons.join(" "))),
        details: wording::standing(character),
    }
}

fn earlier_bug(bug: &EarlierBug) -> Case {
    Case {
        class: format!("throng.{}", bug.kind),
        name: format!("{} [{}]", bug.title, bug.id),
        result: (bug.history != History::Fixed).then(|| ("skipped", "not checked".to_owned())),
        details: bug.reason.clone(),
    }
}

fn advisory(advisory: &AdvisoryGroup) -> Case {
    let places = advisory.places.iter().map(|place| format!("{}: {}", place.url, place.elements.join(", ")));
    Case {
        class: "throng.advisory".to_owned(),
        name: advisory.rule.clone(),
        result: Some((if advisory.gates { "failure" } else { "skipped" }, advisory.help.clone())),
        details: places.collect::<Vec<_>>().join("\n"),
    }
}

fn not_covered(report: &Report) -> String {
    format!("not covered by --fail-on {}", report.run.fail_on)
}

impl Case {
    fn to_xml(&self) -> String {
        let details = escape(&printable(&self.details));
        let output = format!("<system-out>{details}</system-out>");
        let body = match &self.result {
            None => output,
            Some(("skipped", message)) => format!(r#"<skipped message="{}"/>{output}"#, attribute(message)),
            Some((tag, message)) => format!(r#"<{tag} message="{}">{details}</{tag}>"#, attribute(message)),
        };
        let (class, name) = (attribute(&self.class), attribute(&self.name));
        format!("    <testcase classname=\"{class}\" name=\"{name}\">\n      {body}\n    </testcase>")
    }
}

fn attribute(text: &str) -> String {
    escape(&one_line(text))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
