//! `maestro/<id>.yaml`: for each bug of an Android app, a Maestro flow with its steps.

use throng_shared::finding::Kind;
use throng_shared::pattern;
use throng_shared::report::{Bug, Report};
use throng_shared::screen::Role;
use throng_shared::trail::{Action, Step, Target};

use super::Output;
use super::playwright::string;
use crate::report::wording::one_line;

pub const FOLDER: &str = "maestro";

pub fn package(report: &Report) -> Option<&str> {
    Some(report.run.target.strip_prefix("android:")?.trim_matches('/'))
}

pub(super) fn write(report: &Report) -> Vec<Output> {
    let Some(package) = package(report) else { return Vec::new() };
    report.bugs.iter().map(|bug| Output::new(format!("{FOLDER}/{}.yaml", bug.id), flow(report, package, bug))).collect()
}

fn flow(report: &Report, package: &str, bug: &Bug) -> String {
    let name = string(&format!("{} [{}]", one_line(&bug.title), bug.id).replace("${", "$ {"));
    let mut lines = vec![format!("appId: {}\nname: {name}\n---", string(package))];
    // Nobody has agreed that a flow may clear the app's data on whichever device it runs.
    lines.push(
        "# The steps start from a new installation: add `clearState: true` if the app's data may be deleted."
            .to_owned(),
    );
    lines.push("- launchApp:\n    stopApp: true".to_owned());
    lines.extend(report.run.signs_in.then(|| "# The run signed in here. Add your own steps for that.".to_owned()));
    let mut is_rotated = false;
    for step in &bug.steps {
        is_rotated ^= step.step.action == Action::Rotate;
        lines.extend(commands(&step.step, is_rotated).into_iter().map(|command| format!("- {command}")));
    }
    lines.push("- waitForAnimationToEnd".to_owned());
    lines.extend(check(package, bug));
    lines.join("\n") + "\n"
}

fn commands(step: &Step, is_rotated: bool) -> Vec<String> {
    let on = |command: &str| step.target.as_ref().map(|target| format!("{command}: {}", selector(target)));
    let swipe = |direction: &str| {
        let from = step.target.as_ref().map(selector).filter(|from| !from.contains("point:"));
        format!(
            "swipe: {{ direction: {direction}{} }}",
            from.map_or_else(String::new, |from| format!(", from: {from}"))
        )
    };
    let fixed = |commands: &[&str]| commands.iter().map(|command| (*command).to_owned()).collect();
    match &step.action {
        Action::Open { url } if url.starts_with('/') => Vec::new(),
        Action::Open { url } => vec![format!("openLink: {}", string(&url.replace("${", "%24%7B")))],
        Action::LongPress => on("longPressOn").into_iter().collect(),
        Action::Fill { text, .. } => {
            on("tapOn").into_iter().chain(["eraseText: 100".to_owned()]).chain(typing(text)).collect()
        }
        Action::Press { key } => {
            on("tapOn").into_iter().chain(key_name(key).map(|key| format!("pressKey: {key}"))).collect()
        }
        Action::Scroll => vec![swipe("UP")],
        Action::Swipe { back } => vec![swipe(if *back { "RIGHT" } else { "LEFT" })],
        Action::Back => fixed(&["back"]),
        Action::Reload => fixed(&["launchApp"]),
        Action::Resume => fixed(&["pressKey: Home", "launchApp: { stopApp: false }"]),
        Action::Rotate => {
            fixed(&[if is_rotated { "setOrientation: LANDSCAPE_LEFT" } else { "setOrientation: PORTRAIT" }])
        }
        _ => on("tapOn").into_iter().collect(),
    }
}

/// Maestro runs `${…}` as a script, so those two letters are typed apart.
fn typing(text: &str) -> Vec<String> {
    let cuts: Vec<usize> =
        std::iter::once(0).chain(text.match_indices("${").map(|(at, _)| at + 1)).chain([text.len()]).collect();
    let pieces = cuts.windows(2).map(|cut| &text[cut[0]..cut[1]]).filter(|piece| !piece.is_empty());
    pieces
        .map(|piece| format!("inputText: {}", string(piece)))
        .chain((!text.is_empty()).then(|| "hideKeyboard".to_owned()))
        .collect()
}

fn key_name(key: &str) -> Option<String> {
    match key.strip_prefix("Arrow") {
        Some(direction) => Some(format!("Remote Dpad {direction}")),
        None => ["Enter", "Backspace", "Escape", "Tab"].contains(&key).then(|| key.to_owned()),
    }
}

/// Maestro reads texts and ids as regular expressions. Escaped, they hold no `${` either.
fn literal(text: &str) -> String {
    pattern!(r"[\\^$.*+?()\[\]{}|]").replace_all(text, r"\$0").into_owned()
}

/// A trail that was never confirmed has no selectors, only what the agent knew.
fn selector(target: &Target) -> String {
    let fact = |(key, value): (&str, &str)| match key {
        "id" | "text" => Some(format!("{key}: {}", string(&literal(value)))),
        "index" => Some(format!("index: {}", value.parse::<u32>().ok()?)),
        "point" => Some(format!("point: {}", string(&literal(value)))),
        _ => None,
    };
    let mut facts: Vec<String> =
        target.selectors.iter().filter_map(|selector| fact(selector.split_once('=')?)).collect();
    if facts.is_empty() {
        facts.push(match target.label.is_empty() || target.role == Role::Field && !target.name.contains(' ') {
            true => format!("id: {}", string(&format!("(.*/)?{}", literal(&target.name)))),
            false => format!("text: {}", string(&literal(&target.label).replace(' ', r"\s+").replace('…', ".*"))),
        });
    }
    format!("{{ {} }}", facts.join(", "))
}

fn check(package: &str, bug: &Bug) -> Vec<String> {
    let holding = |text: &str| format!("{{ text: {} }}", string(&format!(".*{}.*", literal(text))));
    match bug.kind {
        Kind::Crash | Kind::Hang => vec![
            r#"- assertNotVisible: { id: "android:id/aerr_.*" }"#.to_owned(),
            "# This holds for an app whose views have ids. If yours has none, assert a text that should show."
                .to_owned(),
            format!("- assertVisible: {{ id: {} }}", string(&format!("{}:id/.*", literal(package)))),
        ],
        Kind::BadText | Kind::GarbledInput => vec![format!("- assertNotVisible: {}", holding(&bug.evidence.detail))],
        Kind::LostData => vec![format!("- assertVisible: {}", holding(&bug.evidence.detail))],
        _ => vec![
            "# Put a check in place of the next command.".to_owned(),
            format!(
                "- assertTrue: {{ condition: \"false\", label: {} }}",
                string(&one_line(&bug.expected).replace("${", "$ {"))
            ),
        ],
    }
}

#[test]
fn no_text_of_the_app_becomes_a_script_or_a_pattern() {
    let target = Target { selectors: vec!["text=Pay ${price} (now)".to_owned()], ..Target::default() };
    let step = Step::new(Action::Fill { text: "a\"\n${1+1}".to_owned(), class: Default::default() }, Some(target), "");
    let expected = [
        r#"tapOn: { text: "Pay \\$\\{price\\} \\(now\\)" }"#,
        "eraseText: 100",
        r#"inputText: "a\"\n$""#,
        r#"inputText: "{1+1}""#,
        "hideKeyboard",
    ];
    assert_eq!(commands(&step, false), expected);
}
