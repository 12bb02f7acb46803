//! The listed groups as the bugs of a report, each with whether it gates.

use std::collections::BTreeSet;

use throng_shared::report::{Bug, BugStep, History};
use throng_shared::route;
use throng_shared::signature::BugId;
use throng_shared::trail::{Action, Step};

use super::environments;
use super::gate::Gate;
use super::grouping::{Group, Proof};
use super::ledger::Ledger;

pub(super) fn list(ledger: &Ledger, groups: &[Group<'_>], gate: &Gate) -> Vec<Bug> {
    let listed: Vec<&Group<'_>> = groups.iter().filter(|group| group.is_listed).collect();
    listed.iter().map(|group| describe(ledger, group, gate, gates(group, &listed, gate))).collect()
}

fn describe(ledger: &Ledger, group: &Group<'_>, gate: &Gate, gates: bool) -> Bug {
    let finding = group.best.finding;
    let seen = || group.ids.iter().filter_map(|id| ledger.sightings.get(id));
    let agents: BTreeSet<u32> = seen().flat_map(|seen| &seen.agents).copied().collect();
    let personas: BTreeSet<&str> = agents.iter().map(|agent| ledger.persona_name(*agent)).collect();
    let results = environments::of_bug(ledger, group);
    let starts_at_target = starts_at_target(ledger, &finding.trail);
    Bug {
        id: group.id.clone(),
        kind: finding.kind(),
        severity: finding.kind().severity(),
        title: finding.title.clone(),
        message: finding.message.clone(),
        expected: finding.expected.clone(),
        status: group.best.status(),
        replays: group.best.replays,
        reproduced: group.best.reproduced,
        gates,
        history: history(group, gate),
        triage: triaged_as(group, gate).map(|id| gate.triage.decisions[id].clone()),
        found_by: personas.into_iter().map(str::to_owned).collect(),
        agents: agents.len(),
        first_seen_ms: seen().map(|seen| seen.first_ms).min(),
        url: finding.url.clone(),
        role: finding.role.clone(),
        environment: environments::name(ledger, finding.outfit, &agents),
        only_with: environments::only_with(ledger, &results),
        environments: results,
        outfit: finding.outfit,
        starts_at_target,
        steps: steps(group.best, starts_at_target.into()),
        screenshot: (finding.screenshot.clone())
            .or_else(|| seen().find_map(|seen| seen.shortest.finding.screenshot.clone())),
        evidence: finding.evidence.clone(),
        signature: group.signature.clone(),
        aliases: group.aliases(),
    }
}

/// Opening the target is where a trail starts, and so not one of its steps.
fn starts_at_target(ledger: &Ledger, trail: &[Step]) -> bool {
    match (trail.first().map(|step| &step.action), &ledger.plan) {
        (Some(Action::Open { url }), Some(plan)) => {
            url == plan.target.as_str() || url == route::local_part(plan.target.as_str())
        }
        _ => false,
    }
}

fn steps(proof: Proof<'_>, skipped: usize) -> Vec<BugStep> {
    (proof.finding.trail.iter().enumerate().skip(skipped))
        .map(|(index, step)| BugStep {
            sentence: proof.finding.outfit.sentence(step.to_string()),
            step: step.clone(),
            frame: proof.filmstrip.get(index).cloned().flatten(),
        })
        .collect()
}

fn history(group: &Group<'_>, gate: &Gate) -> Option<History> {
    gate.baseline.as_ref().map(|baseline| baseline.history_of(group))
}

fn triaged_as<'a>(group: &'a Group<'_>, gate: &Gate) -> Option<&'a BugId> {
    group.names().find(|id| gate.triage.decisions.contains_key(id))
}

/// A duplicate follows its original. Where the original did not show, it gates in its place.
fn gates(group: &Group<'_>, listed: &[&Group<'_>], gate: &Gate) -> bool {
    let on_its_merits = |group: &Group<'_>, is_known: bool| {
        gate.fail_on.covers(group.best.finding.kind(), is_known || history(group, gate) == Some(History::Known))
    };
    let Some(id) = triaged_as(group, gate) else { return on_its_merits(group, false) };
    let original = gate.triage.original(id);
    if gate.triage.decisions.contains_key(original) {
        return false;
    }
    match listed.iter().find(|other| other.ids.contains(original)) {
        Some(other) => on_its_merits(other, false),
        None => on_its_merits(group, gate.baseline.as_ref().is_some_and(|baseline| baseline.has_open(original))),
    }
}
