//! `playwright/<id>.spec.js`: for each bug, a test that fails while the bug exists and passes once it is fixed.

mod check;
mod steps;

use throng_shared::environment::{ColorScheme, Device, Network, Outfit, Platform};
use throng_shared::report::{Bug, Presence, Report};
use throng_shared::{marker, pattern};

use super::Output;
use crate::report::wording::one_line;

pub const FOLDER: &str = "playwright";

pub(super) fn write(report: &Report) -> Vec<Output> {
    if super::maestro::package(report).is_some() {
        return Vec::new();
    }
    let specs = report.bugs.iter().map(|bug| Output::new(format!("{FOLDER}/{}.spec.js", bug.id), spec(report, bug)));
    specs.chain([Output::new(format!("{FOLDER}/throng.js"), support())]).collect()
}

/// The support code is two modules here, and one file for users to copy.
fn support() -> String {
    let main = pattern!(r#"import .* from "\./probes\.js";\r?\n"#).replace(include_str!("throng.js"), "");
    format!("{main}\n{}", include_str!("probes.js"))
}

/// Of the environments in which these very steps reproduce the bug, the one that asks least of whoever runs the test.
fn simplest_outfit(report: &Report, bug: &Bug) -> Outfit {
    let results = report.environments.iter().zip(&bug.environments);
    let proven = results.filter(|(_, result)| result.presence == Presence::Reproduces).map(|(there, _)| there.outfit);
    let alike = proven.filter(|outfit| (outfit.device, outfit.locale) == (bug.outfit.device, bug.outfit.locale));
    [bug.outfit].into_iter().chain(alike).min_by_key(|outfit| (outfit.platform, outfit.network)).unwrap_or(bug.outfit)
}

fn options(outfit: Outfit) -> Vec<String> {
    let ([width, height], is_firefox) = (outfit.device.viewport(), outfit.platform == Platform::Firefox);
    let is_phone = outfit.device == Device::Phone;
    let all = [
        is_firefox.then(|| r#"browserName: "firefox""#.to_owned()),
        is_phone.then(|| format!("viewport: {{ width: {width}, height: {height} }}")),
        // Playwright's Firefox has no mobile layout.
        (is_phone && !is_firefox).then(|| "isMobile: true".to_owned()),
        is_phone.then(|| "hasTouch: true".to_owned()),
        outfit.locale.map(|locale| format!("locale: {}", string(&locale))),
        outfit.time_zone.map(|zone| format!("timezoneId: {}", string(&zone))),
        (outfit.color_scheme == ColorScheme::Dark).then(|| r#"colorScheme: "dark""#.to_owned()),
        (outfit.network == Network::Slow).then(|| "slowNetwork: true".to_owned()),
    ];
    all.into_iter().flatten().collect()
}

fn spec(report: &Report, bug: &Bug) -> String {
    let signs_in = if report.run.signs_in { ", signsIn: true" } else { "" };
    let environment: String =
        options(simplest_outfit(report, bug)).iter().map(|option| format!(", {option}")).collect();
    let start = bug.starts_at_target.then(|| "await app.open();".to_owned());
    let body: Vec<String> = start.into_iter().chain(steps::write(&bug.steps)).collect();
    format!(
        include_str!("spec.js.txt"),
        id = bug.id,
        options = format_args!("target: {}{signs_in}{environment}", string(&report.run.target)),
        title = string(&format!("{} [{}]", one_line(&bug.title), bug.id)),
        steps = body.join("\n").replace('\n', "\n  "),
        check = check::write(bug),
    )
}

/// A string literal of JavaScript, and of YAML.
pub(super) fn string(text: &str) -> String {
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
