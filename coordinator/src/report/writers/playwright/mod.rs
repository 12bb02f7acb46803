//! `playwright/<id>.spec.js`: for each bug, a test that fails while the bug exists and passes once it is fixed.

mod check;
mod steps;

use throng_shared::character::Device;
use throng_shared::report::{Bug, Report};
use throng_shared::signature::BugId;
use throng_shared::{marker, pattern};

use super::Output;
use crate::report::wording::one_line;

pub const FOLDER: &str = "playwright";

pub(super) fn write(report: &Report) -> Vec<Output> {
    let specs = report.bugs.iter().map(|bug| Output::new(format!("{FOLDER}/{}.spec.js", bug.id), spec(report, bug)));
    specs.chain([Output::new(format!("{FOLDER}/throng.js"), support())]).collect()
}

/// The bug whose test has this file name.
pub fn bug_of(file_name: &str) -> Option<BugId> {
    file_name.strip_suffix(".spec.js")?.to_owned().try_into().ok()
}

/// The support code is two modules here, and one file for users to copy.
fn support() -> String {
    let main = pattern!(r#"import .* from "\./probes\.js";\r?\n"#).replace(include_str!("throng.js"), "");
    format!("{main}\n{}", include_str!("probes.js"))
}

fn spec(report: &Report, bug: &Bug) -> String {
    let signs_in = if report.run.signs_in { ", signsIn: true" } else { "" };
    let [width, height] = bug.outfit.device.viewport();
    let phone = match bug.outfit.device {
        Device::Phone => &format!(", viewport: {{ width: {width}, height: {height} }}, isMobile: true, hasTouch: true"),
        Device::Desktop => "",
    };
    let start = bug.starts_at_target.then(|| "await app.open();".to_owned());
    let body: Vec<String> = start.into_iter().chain(steps::write(&bug.steps)).collect();
    format!(
        include_str!("spec.js.txt"),
        id = bug.id,
        options = format_args!("target: {}{signs_in}{phone}", string(&report.run.target)),
        title = string(&format!("{} [{}]", one_line(&bug.title), bug.id)),
        steps = body.join("\n").replace('\n', "\n  "),
        check = check::write(bug),
    )
}

/// A JavaScript string literal.
fn string(text: &str) -> String {
    escape_unseen(&serde_json::Value::from(text).to_string())
}

/// Spells out the characters that would end a line of source, or that an editor would hide or obey.
fn escape_unseen(source: &str) -> String {
    let escape = |found: &regex::Captures<'_>| format!("\\u{:04x}", found[0].encode_utf16().next().unwrap_or(0));
    pattern!(r"[\p{Cc}\x{2028}-\x{202e}\x{2066}-\x{2069}]").replace_all(source, escape).into_owned()
}

/// An expression for `text`, with this run's markers in place of the recorded ones.
fn fresh(text: &str) -> String {
    if marker::is_in(text) { format!("app.fresh({})", string(text)) } else { string(text) }
}
