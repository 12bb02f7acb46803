//! The phrases that the terminal and every report format share.

use std::path::Path;

use throng_shared::character::{CharacterReport, ScenarioOutcome};
use throng_shared::finding::Severity;
use throng_shared::record::Blocked;
use throng_shared::report::{Bug, History, Presence, Report, RunEnding, Spending, Status, Verdict};

pub const SEVERITIES: [Severity; 4] = [Severity::Critical, Severity::High, Severity::Medium, Severity::Low];

/// `1 bug`, `2 bugs`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `text` on one line, without the characters that steer a terminal or reorder what follows.
pub fn one_line(text: &str) -> String {
    printable(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `text` without control characters, except for line feeds and tabs.
pub fn printable(text: &str) -> String {
    let steers = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.chars().filter(|letter| matches!(letter, '\n' | '\t') || !steers(*letter)).collect()
}

/// `3 bugs (1 critical, 2 high), 2 of which fail the run`.
pub fn findings(report: &Report) -> String {
    let by_severity: Vec<String> = (SEVERITIES.into_iter())
        .map(|severity| (report.bugs.iter().filter(|bug| bug.severity == severity).count(), severity))
        .filter(|(number, _)| *number > 0)
        .map(|(number, severity)| format!("{number} {severity}"))
        .collect();
    let bugs = format!("{} ({})", count(report.bugs.len(), "bug"), by_severity.join(", "));
    let bugs = match report.bugs.iter().filter(|bug| bug.gates).count() {
        _ if report.bugs.is_empty() => "No bugs found".to_owned(),
        gating if gating == report.bugs.len() => bugs,
        0 => format!("{bugs}, none of which fails the run"),
        1 => format!("{bugs}, 1 of which fails the run"),
        gating => format!("{bugs}, {gating} of which fail the run"),
    };
    let bugs = match report.characters.iter().filter(|character| character.verdict == Verdict::Fail).count() {
        0 => bugs,
        unready => format!("{bugs}; not ready for {unready} of {}", count(report.characters.len(), "character")),
    };
    match report.advisories.iter().filter(|advisory| advisory.gates).count() {
        0 => bugs,
        rules => format!("{bugs}; advisories under {} fail the run", count(rules, "rule")),
    }
}

/// `9 agents took 1200 steps on 14 screens in 30 s`.
pub fn effort(report: &Report) -> String {
    let ending = match report.run.ending {
        RunEnding::Completed => "",
        RunEnding::Interrupted => ", until the run was interrupted",
        RunEnding::Blocked => ", until a blocker stopped them",
        RunEnding::Killed => ", and the run did not end",
    };
    format!(
        "{} took {} on {} in {}{ending}",
        count(report.agents.len(), "agent"),
        count(report.run.steps as usize, "step"),
        count(report.screens.len(), "screen"),
        duration(report.run.elapsed_ms),
    )
}

/// `The hybrid brain made 40 calls to gpt-4o: 31000 tokens, $0.09; 3445 tokens for each agent, …`.
pub fn model_use(report: &Report) -> Option<String> {
    let model = report.model.as_ref()?;
    let spent = |spending: &Spending| {
        let cost = spending.cost_usd.map(|cost| format!(" ({})", dollars(cost))).unwrap_or_default();
        format!("{} tokens{cost}", spending.input_tokens + spending.output_tokens)
    };
    let vision = model.vision_model.iter().filter(|name| **name != model.model);
    let names: Vec<&str> = [&model.model].into_iter().chain(vision).map(String::as_str).collect();
    let shares: String = [(&model.per_agent, "agent"), (&model.per_bug, "bug")]
        .into_iter()
        .filter_map(|(share, noun)| Some(format!(", {} for each {noun}", spent(share.as_ref()?))))
        .collect();
    let failed = if model.failed_calls > 0 { format!(", {} in vain", model.failed_calls) } else { String::new() };
    Some(format!(
        "The {} brain made {} to {}{failed}: {}{shares}",
        model.brain,
        count(model.total.calls as usize, "call"),
        one_line(&names.join(" and ")),
        spent(&model.total),
    ))
}

/// `66% ready (before: 33%), 1 of 2 scenarios reached, keyboard only. 1 fixable item left.`
pub fn standing(character: &CharacterReport) -> String {
    let before = character.trend.last().map(|before| format!(" (before: {before}%)")).unwrap_or_default();
    let reached = character.scenarios.iter().filter(|scenario| scenario.outcome == ScenarioOutcome::Reached).count();
    let mut parts = vec![format!("{}% ready{before}", character.readiness)];
    parts.extend(
        (!character.scenarios.is_empty())
            .then(|| format!("{reached} of {} reached", count(character.scenarios.len(), "scenario"))),
    );
    parts.extend(character.outfit.limits().into_iter().map(str::to_owned));
    one_line(&format!("{}. {}", parts.join(", "), character.reasons.join(" ")))
}

pub fn dollars(amount: f64) -> String {
    if amount < 0.1 { format!("${amount:.4}") } else { format!("${amount:.2}") }
}

/// `2 new, 5 known, 1 fixed`, for a run that has a baseline.
pub fn changes(report: &Report) -> Option<String> {
    let all =
        || (report.bugs.iter().filter_map(|bug| bug.history)).chain(report.earlier_bugs.iter().map(|bug| bug.history));
    let counts = [History::New, History::BackAgain, History::Known, History::Fixed, History::NotChecked]
        .map(|kind| format!("{} {}", all().filter(|other| *other == kind).count(), history(kind)));
    report.run.baseline.is_some().then(|| counts.join(", "))
}

pub fn history(history: History) -> String {
    history.to_string().replace('-', " ")
}

/// What limited the run without putting its verdict in doubt, each as a sentence.
pub fn limits(report: &Report) -> Vec<String> {
    // Apps link to many sites. Where there are many, only those that were written to are worth a line each.
    let (mut shown, links): (Vec<_>, Vec<_>) =
        report.blocked.iter().partition(|blocked| blocked.what != [Blocked::Navigation]);
    shown.extend(links.iter().take(3));
    let more = (links.len() > 3)
        .then(|| format!("Blocked navigation to {}, which report.json lists.", count(links.len() - 3, "more origin")));
    let blocked = shown.into_iter().map(|blocked| {
        let what = match blocked.what.as_slice() {
            [Blocked::Navigation] => "navigation",
            [Blocked::Write] => "writes",
            _ => "navigation and writes",
        };
        format!("Blocked {what} to {}. To allow: {}", blocked.origin, blocked.allow_with)
    });
    let rules = report.unmatched_rules.iter().map(|rule| format!("This rule matched nothing: {rule}"));
    let back_offs = report.back_offs.iter().map(|reason| format!("The crowd slowed down: {reason}"));
    let jams = report.jams.first().map(|first| {
        let routes = count(report.jams.len(), "route");
        format!("Not listed: the server failed on {routes}, such as {first}, only while agents wrote at the same time.")
    });
    let outages = report.model.iter().flat_map(|model| &model.outages).map(|outage| {
        let until = outage.until_ms.map_or_else(|| "on".to_owned(), |ms| format!("to {}", duration(ms)));
        format!("From {} {until}, agents used the built-in brain alone: {}.", duration(outage.from_ms), outage.reason)
    });
    let is_uncompared = |bug: &&Bug| {
        bug.reproduced > 0 && bug.environments.iter().any(|result| result.presence == Presence::NotReplayed)
    };
    let uncompared = Some(report.bugs.iter().filter(is_uncompared).count()).filter(|bugs| *bugs > 0).map(|bugs| {
        format!(
            "{} could not be replayed in every environment. A longer --duration leaves more time for that.",
            count(bugs, "bug")
        )
    });
    outages.chain(uncompared).chain(blocked).chain(more).chain(rules).chain(back_offs).chain(jams).collect()
}

/// `flaky (2 of 3 replays)`.
pub fn status(bug: &Bug) -> String {
    match bug.status {
        Status::Unconfirmed if bug.replays == 0 => "unconfirmed (not replayed)".to_owned(),
        status => format!("{status} ({} of {})", bug.reproduced, count(bug.replays as usize, "replay")),
    }
}

pub fn duration(ms: u64) -> String {
    match (ms + 500) / 1000 {
        0..10 => format!("{:.1} s", ms as f64 / 1000.0),
        seconds @ 10..120 => format!("{seconds} s"),
        seconds @ 120..7200 => format!("{} min", (seconds + 30) / 60),
        seconds => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}

/// `path` as one word of a shell command.
pub fn shell_word(path: &Path) -> String {
    let text = path.display().to_string();
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || "/._-+:@".contains(letter));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
