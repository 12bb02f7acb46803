//! What became of each agent, and what the agents of each persona did together.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use throng_shared::finding::ImageId;
use throng_shared::persona::Persona;
use throng_shared::record::{AgentState, Ending, Progress, Tally};
use throng_shared::report::{Agent, Bug, Outcome, PersonaTotals, Spending};

use super::ledger::Ledger;

pub(super) fn list(ledger: &Ledger) -> Vec<Agent> {
    let planned = 0..ledger.plan.as_ref().map_or(0, |plan| plan.agents);
    let ids: BTreeSet<u32> = planned.chain(ledger.progress.keys().copied()).collect();
    let spent = ledger.model_plan().map(|plan| ledger.model.by_agent(plan)).unwrap_or_default();
    ids.into_iter().map(|id| describe(ledger, id, spent.get(&id).copied())).collect()
}

fn describe(ledger: &Ledger, id: u32, model: Option<Spending>) -> Agent {
    let attempts: Vec<&Progress> = ledger.progress.get(&id).into_iter().flat_map(BTreeMap::values).collect();
    let (outcome, reason) = match (attempts.last().map(|latest| &latest.state), ledger.ended) {
        (None, _) => (Outcome::NotStarted, None),
        (Some(AgentState::Finished), _) => (Outcome::Finished, None),
        (Some(AgentState::Failed(reason)), _) => (Outcome::Failed, Some(reason.clone())),
        (Some(AgentState::Running), Some((_, Ending::Completed))) => (Outcome::Lost, None),
        (Some(AgentState::Running), _) => (Outcome::Interrupted, None),
    };
    let tally = total(attempts.iter().map(|attempt| &attempt.tally));
    Agent {
        id,
        persona: ledger.persona_name(id).to_owned(),
        steps: tally.steps,
        outcome,
        reason,
        attempts: attempts.len() as u32,
        environment: attempts.last().map(|latest| latest.environment.clone()).unwrap_or_default(),
        tally,
        model,
    }
}

/// Where an agent is, or was last.
#[derive(Serialize)]
pub struct Whereabouts<'a> {
    id: u32,
    persona: &'a str,
    is_running: bool,
    screen: Option<&'a str>,
    glimpse: Option<&'a ImageId>,
}

impl Ledger {
    /// The agents that have started, those that are running first.
    pub fn whereabouts(&self) -> Vec<Whereabouts<'_>> {
        let mut all: Vec<_> = self
            .latest_attempts()
            .map(|progress| Whereabouts {
                id: progress.agent,
                persona: self.persona_name(progress.agent),
                is_running: self.is_running(progress),
                screen: progress.screen.and_then(|screen| self.screens.get(&screen)).map(|screen| screen.name.as_str()),
                glimpse: progress.glimpse.as_ref(),
            })
            .collect();
        all.sort_by_key(|agent| !agent.is_running);
        all
    }
}

/// The most agents at once. An attempt that outlives its lease ends where its successor starts.
pub(super) fn peak(ledger: &Ledger) -> u32 {
    let mut changes: Vec<(u64, i64)> = Vec::new();
    for attempts in ledger.progress.values() {
        let mut successor_ms = u64::MAX;
        for attempt in attempts.values().rev() {
            let end_ms = attempt.at_ms.max(attempt.started_ms.saturating_add(1)).min(successor_ms);
            if attempt.started_ms < end_ms {
                changes.extend([(attempt.started_ms, 1), (end_ms, -1)]);
                successor_ms = attempt.started_ms;
            }
        }
    }
    changes.sort_unstable();
    let running = changes.into_iter().scan(0, |running, (_, change)| {
        *running += change;
        Some(*running)
    });
    running.max().unwrap_or(0) as u32
}

pub(super) fn by_persona(ledger: &Ledger, agents: &[Agent], bugs: &[Bug]) -> Vec<PersonaTotals> {
    let mut named = BTreeSet::new();
    (ledger.plan.iter().flat_map(|plan| &plan.personas))
        .filter(|persona| named.insert(&persona.name))
        .map(|persona| {
            let own = || agents.iter().filter(|agent| agent.persona == persona.name);
            let found = || bugs.iter().filter(|bug| bug.found_by.contains(&persona.name));
            PersonaTotals {
                persona: Persona { character: None, ..persona.clone() },
                agents: own().count() as u32,
                tally: total(own().map(|agent| &agent.tally)),
                bugs: found().count(),
                bugs_alone: found().filter(|bug| bug.found_by.len() == 1).count(),
            }
        })
        .filter(|totals| totals.agents > 0)
        .collect()
}

pub(super) fn total<'a>(tallies: impl Iterator<Item = &'a Tally>) -> Tally {
    tallies.fold(Tally::default(), |sum, next| Tally {
        steps: sum.steps + next.steps,
        clicks: sum.clicks + next.clicks,
        inputs: sum.inputs + next.inputs,
        typed: sum.typed + next.typed,
        typed_characters: sum.typed_characters + next.typed_characters,
        typed_invalid: sum.typed_invalid + next.typed_invalid,
        flows_started: sum.flows_started + next.flows_started,
        flows_finished: sum.flows_finished + next.flows_finished,
        submissions: sum.submissions + next.submissions,
        submissions_blocked: sum.submissions_blocked + next.submissions_blocked,
        tarpits_escaped: sum.tarpits_escaped + next.tarpits_escaped,
    })
}
