//! Whether a run passes, and the reasons why it may prove nothing.

use std::collections::BTreeSet;

use throng_shared::character::{Blocker, CharacterReport, Rating};
use throng_shared::record::{Ending, Notice, Replayed};
use throng_shared::report::{Agent, Outcome, Verdict};

use super::agents;
use super::characters::Diary;
use super::ledger::Ledger;
use super::wording::count;

/// Fewer steps than this say nothing about an app.
const FEWEST_STEPS: u64 = 3;

pub(super) fn decide(ledger: &Ledger, gates: bool, doubts: &[String]) -> Verdict {
    let login_failed = ledger.notices.iter().any(|notice| matches!(notice, Notice::LoginFailed { .. }));
    match (gates && !login_failed, doubts.is_empty()) {
        (true, _) => Verdict::Fail,
        (false, true) => Verdict::Pass,
        (false, false) => Verdict::Inconclusive,
    }
}

/// Each reason why the run cannot vouch for the app, as a sentence.
pub(super) fn doubts(ledger: &Ledger, agents: &[Agent], blocker: Option<&Blocker>) -> Vec<String> {
    if let Some(Blocker { bug, title, character, stop_on }) = blocker {
        return vec![format!("The crowd stopped at bug {bug}, a blocker for {character} ({stop_on}): {title}.")];
    }
    let mut doubts = ledger.pick_notices(|notice| match notice {
        Notice::LoginFailed { reason, .. } => Some(sentence("Signing in failed", reason)),
        Notice::Waiting(reason) if ledger.progress.is_empty() => Some(sentence("No worker came", reason)),
        Notice::Refused(reason) => Some(sentence("A worker refused the campaign", reason)),
        _ => None,
    });
    for (outcome, fate) in
        [(Outcome::Failed, "failed"), (Outcome::Lost, "went missing"), (Outcome::NotStarted, "never started")]
    {
        let affected: Vec<&Agent> = agents.iter().filter(|agent| agent.outcome == outcome).collect();
        let reasons: BTreeSet<&str> = affected.iter().filter_map(|agent| agent.reason.as_deref()).collect();
        if !affected.is_empty() {
            let reasons = reasons.into_iter().take(3).collect::<Vec<_>>().join("; ");
            doubts.push(sentence(&format!("{} of {} {fate}", affected.len(), count(agents.len(), "agent")), &reasons));
        }
    }
    if !matches!(ledger.ended, Some((_, Ending::Completed))) {
        doubts.push("The run was cut short.".to_owned());
    }
    doubts.extend(too_little(ledger, agents));
    let tally = agents::total(agents.iter().map(|agent| &agent.tally));
    if tally.submissions_blocked * 2 > tally.submissions {
        doubts.push(format!(
            "{} of {} only wrote to blocked origins, so the app's API is elsewhere. Allow it with --allow-origin.",
            tally.submissions_blocked,
            count(tally.submissions as usize, "form submission"),
        ));
    }
    doubts
}

pub(super) fn unjudged(characters: &[CharacterReport]) -> Option<String> {
    let criteria = characters.iter().flat_map(|character| &character.criteria);
    let untested = criteria.clone().filter(|criterion| criterion.rating == Rating::NotTested).count();
    (untested > 0).then(|| {
        format!("Nobody judged {untested} of the characters' {} criteria; the report says why.", criteria.count())
    })
}

fn too_little(ledger: &Ledger, agents: &[Agent]) -> Option<String> {
    let Some(plan) = &ledger.plan else { return Some("The campaign never started.".to_owned()) };
    if plan.agents == 0 {
        let broken = ledger.rechecks.values().filter(|outcome| matches!(outcome, Replayed::BrokeOff { .. })).count();
        return match broken {
            _ if ledger.rechecks.is_empty() => Some("Nothing was explored or replayed.".to_owned()),
            0 => None,
            _ => Some(format!("{} broke off before the end.", count(broken, "replay"))),
        };
    }
    let tally = agents::total(agents.iter().map(|agent| &agent.tally));
    if ledger.diaries.values().any(Diary::has_reached_a_scenario) {
        return None;
    }
    let budget = plan.steps.unwrap_or(u64::MAX);
    if tally.steps < FEWEST_STEPS.min(budget.saturating_mul(plan.agents.into())) {
        return Some(format!("Next to nothing was exercised: {} in all.", count(tally.steps as usize, "step")));
    }
    (budget >= FEWEST_STEPS && ledger.used.is_empty() && tally.clicks + tally.inputs == 0).then(|| {
        "Next to nothing was exercised: no control was used. See what agents see with `throng inspect`.".to_owned()
    })
}

fn sentence(what: &str, why: &str) -> String {
    match why.trim_end_matches(['.', ' ', '\n']) {
        "" => format!("{what}."),
        why => format!("{what}: {why}."),
    }
}
