//! A bug in plain text, piece by piece, for the formats that spell it out.

use throng_shared::environment::Platform;
use throng_shared::finding::StackFrame;
use throng_shared::report::{Bug, Presence, Report};
use throng_shared::route;

use crate::report::wording::{self, one_line};

/// Run in the run folder.
pub fn replay_command(bug: &Bug) -> String {
    let grid = if bug.outfit.platform == Platform::Grid { " --webdriver URL" } else { "" };
    format!("throng replay . {}{grid}", bug.id)
}

pub fn numbered_steps(bug: &Bug) -> Vec<String> {
    bug.steps.iter().zip(1..).map(|(step, number)| format!("{number}. {}", one_line(&step.sentence))).collect()
}

/// What comes before the first step.
pub fn starting_point(report: &Report, bug: &Bug) -> String {
    let signed_in = match &bug.role {
        Some(role) => format!(", signed in as {role}"),
        None if report.run.signs_in => ", signed in".to_owned(),
        None => String::new(),
    };
    let shows = if bug.steps.is_empty() { " The bug shows at once." } else { "" };
    match bug.starts_at_target {
        true => format!("Start at {} in a fresh browser{signed_in}.{shows}", report.run.target),
        false => format!("Start in a fresh browser{signed_in}. The app is at {}.", route::origin(&report.run.target)),
    }
}

/// `high, http-error, confirmed (2 of 2 replays), new`.
pub fn labels(bug: &Bug) -> String {
    let always = [bug.severity.to_string(), bug.kind.to_string(), wording::status(bug)];
    always.into_iter().chain(bug.history.map(wording::history)).chain(only(bug)).collect::<Vec<_>>().join(", ")
}

/// `only with phone`, for a bug that is absent somewhere.
pub fn only(bug: &Bug) -> Option<String> {
    let is_absent = bug.environments.iter().any(|result| result.presence == Presence::Absent);
    is_absent.then(|| match bug.only_with.join(" and ") {
        values if values.is_empty() => "in some environments".to_owned(),
        values => format!("only with {values}"),
    })
}

/// The environments in which it does and does not reproduce, each list under its heading.
pub fn whereabouts(bug: &Bug) -> Vec<(&'static str, String)> {
    let headings = [
        (Presence::Reproduces, "Reproduces in"),
        (Presence::Seen, "Seen, but not in a replay, in"),
        (Presence::Absent, "Does not reproduce in"),
        (Presence::Unknown, "Not known for"),
        (Presence::NotReplayed, "Not replayed in"),
    ];
    let list = |(presence, heading)| {
        let results = bug.environments.iter().filter(|result| result.presence == presence);
        let names: Vec<String> = results
            .map(|result| result.why.iter().fold(result.name.clone(), |name, why| format!("{name} ({why})")))
            .collect();
        (!names.is_empty()).then(|| (heading, names.join("; ")))
    };
    headings.into_iter().filter_map(list).collect()
}

/// The parts of the evidence that add to the message, each under its name.
pub fn evidence(Bug { evidence, message, .. }: &Bug) -> Vec<(&'static str, String)> {
    let request = (evidence.request.as_ref())
        .map(|request| format!("{} {} → {}\n{}", request.method, request.url, request.status, request.body));
    [
        ("Request", request.unwrap_or_default()),
        ("Stack", evidence.stack.iter().map(frame).collect::<Vec<_>>().join("\n")),
        ("Console", evidence.console.join("\n")),
        ("Detail", if message.contains(&evidence.detail) { String::new() } else { evidence.detail.clone() }),
        ("Element", evidence.element.clone()),
    ]
    .into_iter()
    .map(|(name, text)| (name, wording::printable(text.trim_end())))
    .filter(|(_, text)| !text.is_empty())
    .collect()
}

fn frame(StackFrame { function, url, line, column }: &StackFrame) -> String {
    format!("at {} ({url}:{line}:{column})", if function.is_empty() { "<anonymous>" } else { function })
}

/// The whole bug but its title.
pub fn description(report: &Report, bug: &Bug) -> String {
    let mut paragraphs = vec![
        labels(bug),
        [vec![starting_point(report, bug)], numbered_steps(bug)].concat().join("\n"),
        format!("Expected: {}\nActual: {}\nPage: {}", bug.expected, bug.message, bug.url),
    ];
    paragraphs.extend(whereabouts(bug).into_iter().map(|(heading, names)| format!("{heading}: {names}")));
    paragraphs.extend(evidence(bug).into_iter().map(|(name, text)| format!("{name}:\n{text}")));
    paragraphs.push(format!("Replay, in the run folder: {}", replay_command(bug)));
    wording::printable(&paragraphs.join("\n\n"))
}
