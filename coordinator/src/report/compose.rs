//! Puts the report together from what the ledger knows.

use throng_shared::record::{Ending, FORMAT, Notice};
use throng_shared::report::{Report, Run, RunEnding, Verdict};

use super::gate::Gate;
use super::ledger::Ledger;
use super::{agents, baseline, bugs, characters, coverage, environments, grouping, verdict};

impl Ledger {
    pub fn report(&self, gate: &Gate) -> Report {
        let groups = grouping::groups(self);
        let agents = agents::list(self);
        let bugs = bugs::list(self, &groups, gate);
        let advisories = coverage::advisories(self, gate);
        let earlier_bugs = baseline::earlier_bugs(self, &groups, gate);
        let (characters, blocker) = (characters::list(self, &groups, &bugs, gate), characters::blocker(self, &groups));
        let mut reasons = verdict::doubts(self, &agents, blocker.as_ref());
        reasons.extend(verdict::unjudged(&characters));
        let is_unready =
            characters.iter().any(|character| character.verdict == Verdict::Fail) && !gate.fail_on.is_never();
        let gates = is_unready || bugs.iter().any(|bug| bug.gates) || advisories.iter().any(|advisory| advisory.gates);
        Report {
            format: FORMAT,
            verdict: verdict::decide(self, gates, &reasons),
            reasons,
            run: self.run(gate),
            peak_agents: agents::peak(self),
            environments: environments::list(self, &agents),
            personas: agents::by_persona(self, &agents, &bugs),
            model: self.model_plan().map(|plan| self.model.describe(plan, agents.len(), bugs.len())),
            agents,
            bugs,
            earlier_bugs,
            advisories,
            characters,
            blocker,
            screens: coverage::screens(self),
            blocked: coverage::blocked(self),
            unmatched_rules: coverage::unmatched_rules(self),
            jams: (groups.iter().filter(|group| !group.is_listed))
                .filter_map(|group| group.best.finding.evidence.request.as_ref().filter(|_| group.best.finding.crowded))
                .map(|request| format!("{} {}", request.method, throng_shared::route::family(&request.url)))
                .collect(),
            back_offs: self.pick_notices(|notice| match notice {
                Notice::BackedOff(reason) => Some(reason.clone()),
                _ => None,
            }),
            login_screenshots: self.pick_notices(|notice| match notice {
                Notice::LoginFailed { screenshot, .. } => screenshot.clone(),
                _ => None,
            }),
        }
    }

    fn run(&self, gate: &Gate) -> Run {
        let (elapsed_ms, ending) = match self.ended {
            Some((at_ms, Ending::Completed)) => (at_ms, RunEnding::Completed),
            Some((at_ms, Ending::Blocked)) => (at_ms, RunEnding::Blocked),
            Some((at_ms, Ending::Interrupted)) => (at_ms, RunEnding::Interrupted),
            None => (self.attempts().map(|progress| progress.at_ms).max().unwrap_or(0), RunEnding::Killed),
        };
        let run = Run {
            elapsed_ms,
            ending,
            steps: self.attempts().map(|progress| progress.tally.steps).sum(),
            fail_on: gate.fail_on.to_string(),
            baseline: gate.baseline.as_ref().map(|baseline| baseline.run.clone()),
            ..Run::default()
        };
        let Some(plan) = &self.plan else { return run };
        Run {
            id: plan.id.clone(),
            target: plan.target.to_string(),
            started_at: jiff::Timestamp::from_second(plan.started_at).unwrap_or_default().to_string(),
            seed: plan.seed.to_string(),
            task: plan.task.clone(),
            signs_in: plan.signs_in,
            ..run
        }
    }
}
