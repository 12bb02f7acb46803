//! `report.sarif`: SARIF 2.1.0, with a rule for each kind of bug and for each broken accessibility rule.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde_json::{Value, json};
use throng_shared::finding::{Kind, Severity};
use throng_shared::report::{AdvisoryGroup, Bug, History, Report};
use throng_shared::route;

use super::{Output, prose};
use crate::report::wording::{one_line, printable};

const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(super) fn write(report: &Report) -> Vec<Output> {
    let kinds: BTreeSet<Kind> = report.bugs.iter().map(|bug| bug.kind).collect();
    let rules: Vec<Value> = (kinds.into_iter())
        .map(|kind| rule(&kind.to_string(), &kind.to_string().replace('-', " "), level(kind.severity())))
        .chain(report.advisories.iter().map(|advisory| rule(&advisory_rule(advisory), &advisory.help, "note")))
        .collect();
    let results: Vec<Value> =
        report.bugs.iter().map(|found| bug(report, found)).chain(report.advisories.iter().map(advisory)).collect();
    let doubts: Vec<Value> =
        report.reasons.iter().map(|reason| json!({ "level": "error", "message": message(reason) })).collect();
    let mut run = json!({
        "tool": { "driver": { "name": "Throng", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules } },
        "invocations": [{ "executionSuccessful": doubts.is_empty(), "toolExecutionNotifications": doubts }],
        "results": results,
        "properties": { "verdict": report.verdict },
    });
    if !report.run.target.is_empty() {
        run["originalUriBaseIds"] = json!({ "TARGET": { "uri": format!("{}/", route::origin(&report.run.target)) } });
    }
    let log = json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run] });
    vec![Output::new("report.sarif", format!("{log:#}\n"))]
}

fn rule(id: &str, description: &str, level: &str) -> Value {
    json!({ "id": id, "shortDescription": message(description), "defaultConfiguration": { "level": level } })
}

fn bug(report: &Report, bug: &Bug) -> Value {
    let mut result = json!({
        "ruleId": bug.kind,
        "level": level(bug.severity),
        "message": message(&format!("{}\n\n{}", one_line(&bug.title), prose::description(report, bug))),
        "locations": [location(&bug.url)],
        "partialFingerprints": { "throngBug/v1": bug.id },
        "properties": { "severity": bug.severity, "status": bug.status, "gates": bug.gates },
    });
    if let Some(history) = bug.history {
        result["baselineState"] = json!(if history == History::Known { "unchanged" } else { "new" });
    }
    if let Some(decision) = bug.triage.as_ref().filter(|_| !bug.gates) {
        result["suppressions"] = json!([{ "kind": "external", "justification": printable(&decision.to_string()) }]);
    }
    result
}

fn advisory(advisory: &AdvisoryGroup) -> Value {
    let places = advisory.places.iter().map(|place| format!("\n{}: {}", place.url, place.elements.join(", ")));
    json!({
        "ruleId": advisory_rule(advisory),
        "level": if advisory.gates { "warning" } else { "note" },
        "message": message(&format!("{}\n{}", advisory.help, places.collect::<String>())),
        "locations": [location(advisory.places.first().map_or("/", |place| &place.url))],
        "partialFingerprints": { "throngAdvisory/v1": one_line(&advisory.rule) },
    })
}

fn advisory_rule(advisory: &AdvisoryGroup) -> String {
    format!("advisory/{}", one_line(&advisory.rule))
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    }
}

/// Relative to the target, since code-scanning services take no web address as a location.
fn location(url: &str) -> Value {
    let path = route::local_part(url).split(['?', '#']).next().unwrap_or_default().trim_start_matches('/');
    let bytes: Vec<u8> = percent_decode_str(path).collect();
    let uri = if bytes.is_empty() { ".".to_owned() } else { percent_encode(&bytes, ESCAPED_IN_PATH).to_string() };
    json!({ "physicalLocation": { "artifactLocation": { "uri": uri, "uriBaseId": "TARGET" } } })
}

/// In a SARIF message, square brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let text = printable(text).replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}
