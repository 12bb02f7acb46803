//! A bug in plain text, piece by piece, for the formats that spell it out.

use throng_shared::finding::StackFrame;
use throng_shared::report::{Bug, Report};
use throng_shared::route;

use crate::report::wording::{self, one_line};

/// Run in the run folder.
pub fn replay_command(bug: &Bug) -> String {
    format!("throng replay . {}", bug.id)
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
    always.into_iter().chain(bug.history.map(wording::history)).collect::<Vec<_>>().join(", ")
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
    paragraphs.extend(evidence(bug).into_iter().map(|(name, text)| format!("{name}:\n{text}")));
    paragraphs.push(format!("Replay, in the run folder: {}", replay_command(bug)));
    wording::printable(&paragraphs.join("\n\n"))
}
