//! What each character met, and whether the app is ready for it.

mod friction;
mod ratings;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_shared::character::{
    Appraisal, Blocker, Character, CharacterRecord, CharacterReport, Check, Classification, Inspection, Item,
    ItemSource, Played, RatedCriterion, Rating, ScenarioOutcome, ScenarioReport, Told, Weight, item_id,
};
use throng_shared::finding::Severity;
use throng_shared::key::Key;
use throng_shared::record::Ending;
use throng_shared::report::{Bug, Status, Verdict};
use throng_shared::signature::BugId;
use throng_shared::triage::Ruling;

use super::gate::Gate;
use super::grouping::{self, Group};
use super::ledger::{Ledger, keep};
use super::wording::count;

/// What every character must meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bar {
    /// Readiness must be above this, unless it is 0.
    pub readiness: u32,
    pub fixable: usize,
    pub critical: usize,
}

impl Default for Bar {
    fn default() -> Self {
        Self { readiness: 60, fixable: 0, critical: 0 }
    }
}

/// What one character has recorded. A later attempt replaces an earlier one.
#[derive(Clone, Debug, Default)]
pub(super) struct Diary {
    played: BTreeMap<String, (u32, Played)>,
    inspections: BTreeMap<Key, Inspection>,
    appraisal: Option<(u32, Appraisal)>,
    is_done: bool,
}

impl Diary {
    pub fn has_reached_a_scenario(&self) -> bool {
        self.played.values().any(|(_, played)| played.outcome == ScenarioOutcome::Reached)
    }

    pub fn add(&mut self, CharacterRecord { attempt, told, .. }: CharacterRecord) {
        match told {
            Told::Scenario(played) => {
                keep(self.played.entry(played.name.clone()), (attempt, played), |new, old| new > old)
            }
            Told::Inspection(seen) => keep(self.inspections.entry(seen.screen), seen, |new, old| new > old),
            Told::Appraisal(appraisal) => self.appraisal = self.appraisal.take().max(Some((attempt, appraisal))),
            Told::Done => self.is_done = true,
        }
    }
}

/// One character with all that bears on it.
struct Case<'a> {
    ledger: &'a Ledger,
    name: &'a str,
    character: &'a Character,
    diary: &'a Diary,
    bugs: Vec<&'a Bug>,
    scenarios: Vec<ScenarioReport>,
}

impl Ledger {
    /// The scenarios of a character that a resumed run need not repeat: all that ended, unless a blocker ended them.
    pub fn finished_scenarios(&self, name: &str) -> Vec<Played> {
        let groups = grouping::groups(self);
        let blocks =
            |id: &BugId| groups.iter().any(|group| group.ids.contains(id) && as_blocker(self, group).is_some());
        let carried = self.plan.iter().flat_map(|plan| plan.characters()).filter(|(other, _)| *other == name);
        let own = self.diaries.get(name).into_iter().flat_map(|diary| diary.played.values().map(|(_, played)| played));
        (carried.flat_map(|(_, character)| &character.finished).chain(own))
            .filter(|played| played.outcome == ScenarioOutcome::Reached || !played.bugs.iter().any(blocks))
            .cloned()
            .collect()
    }
}

fn as_blocker(ledger: &Ledger, group: &Group<'_>) -> Option<Blocker> {
    let finding = Some(group.best.finding).filter(|_| group.is_listed && group.best.status() == Status::Confirmed)?;
    let (character, stop_on) = ledger.plan.as_ref()?.stops_on(&group.id, finding)?;
    let (bug, title) = (group.id.clone(), finding.title.clone());
    Some(Blocker { bug, title, character: character.to_owned(), stop_on: stop_on.to_owned() })
}

pub(super) fn blocker(ledger: &Ledger, groups: &[Group<'_>]) -> Option<Blocker> {
    groups
        .iter()
        .filter(|_| matches!(ledger.ended, Some((_, Ending::Blocked))))
        .find_map(|group| as_blocker(ledger, group))
}

pub(super) fn list(ledger: &Ledger, groups: &[Group<'_>], bugs: &[Bug], gate: &Gate) -> Vec<CharacterReport> {
    let (silent, blockers) = (Diary::default(), groups.iter().filter_map(|group| as_blocker(ledger, group)));
    let blockers: Vec<Blocker> = blockers.collect();
    let describe = |(name, character): (&str, &Character)| {
        let diary = ledger.diaries.get(name).unwrap_or(&silent);
        let stops_it = |bug: &Bug| blockers.iter().any(|blocker| blocker.bug == bug.id && blocker.character == name);
        // A bug of the baseline that only its replay showed belongs to whoever has that outfit.
        let is_own = |bug: &&Bug| {
            let is_replayed = bug.found_by.is_empty()
                && bug.outfit.with_limits(character.outfit) == bug.outfit
                && character.outfit != Default::default();
            bug.found_by.iter().any(|finder| finder == name) || is_replayed || stops_it(bug)
        };
        let scenarios =
            character.scenarios.iter().map(|scenario| friction::describe(ledger, character, diary, scenario));
        let (bugs, scenarios) = (bugs.iter().filter(is_own).collect(), scenarios.collect());
        let case = Case { ledger, name, character, diary, bugs, scenarios };
        let critical = case
            .bugs
            .iter()
            .filter(|bug| bug.triage.is_none() && (bug.severity == Severity::Critical || stops_it(bug)));
        let critical = critical.map(|bug| bug.id.clone()).collect();
        case.report(critical, gate)
    };
    ledger.plan.iter().flat_map(|plan| plan.characters()).map(describe).collect()
}

impl Case<'_> {
    fn appraisal(&self) -> Option<&Appraisal> {
        self.diary.appraisal.as_ref().map(|(_, appraisal)| appraisal)
    }

    fn report(self, critical_bugs: Vec<BugId>, gate: &Gate) -> CharacterReport {
        let criteria: Vec<RatedCriterion> =
            self.character.criteria.iter().map(|criterion| self.rate(criterion)).collect();
        let items = self.items(gate);
        let (readiness, at_best) = (ratings::readiness(&criteria, 0), ratings::readiness(&criteria, 100));
        let open = items.iter().filter(|item| item.is_open).count();
        let Bar { readiness: least, fixable, critical } = gate.bar;
        let failures = [
            (least > 0 && at_best <= least.min(99), format!("Readiness is {readiness}%, and must be above {least}%.")),
            (critical_bugs.len() > critical, format!("It met {}.", count(critical_bugs.len(), "critical bug"))),
            (open > fixable, format!("{} left.", count(open, "fixable item"))),
        ];
        let mut reasons: Vec<String> = failures.into_iter().filter_map(|(fails, why)| fails.then_some(why)).collect();
        let untested = criteria.iter().filter(|criterion| criterion.rating == Rating::NotTested);
        let untested: Vec<&str> = untested.map(|criterion| criterion.name.as_str()).collect();
        let verdict = match (reasons.is_empty(), untested.is_empty()) {
            (false, _) => Verdict::Fail,
            (true, false) => Verdict::Inconclusive,
            (true, true) => Verdict::Pass,
        };
        reasons.extend((!untested.is_empty()).then(|| format!("Nobody judged: {}.", untested.join(", "))));
        CharacterReport {
            name: self.name.to_owned(),
            title: self.character.title.clone(),
            outfit: self.character.outfit,
            trend: gate
                .baseline
                .iter()
                .filter_map(|baseline| baseline.readiness.get(self.name))
                .flatten()
                .copied()
                .collect(),
            account: self.appraisal().map(|appraisal| appraisal.account.clone()).filter(|account| !account.is_empty()),
            visual: self.visual(),
            scenarios: self.scenarios,
            verdict,
            reasons,
            readiness,
            critical_bugs,
            criteria,
            items,
        }
    }

    fn items(&self, gate: &Gate) -> Vec<Item> {
        let item = |id, description, priority, source| Item {
            id,
            description,
            priority,
            classification: Classification::Fixable,
            source,
            settled: None,
            is_open: true,
        };
        let bugs = self.bugs.iter().map(|bug| {
            let priority = [Weight::Critical, Weight::High, Weight::Medium, Weight::Low][bug.severity as usize];
            (
                Item { is_open: bug.gates, ..item(bug.id.clone(), bug.title.clone(), priority, ItemSource::Bug) },
                bug.triage.as_ref(),
            )
        });
        let criteria = || self.character.criteria.iter();
        let failed =
            self.scenarios.iter().filter(|scenario| scenario.outcome == ScenarioOutcome::Failed).map(|scenario| {
                let weights = criteria().filter(|criterion| criterion.scenarios.contains(&scenario.name));
                let priority = weights.map(|criterion| criterion.weight).min().unwrap_or(Weight::High);
                let description = format!("Could not finish “{}”. {}", scenario.name, scenario.evidence);
                item(item_id(self.name, &scenario.name), description, priority, ItemSource::Scenario)
            });
        let faint = criteria().find(|criterion| criterion.checks.contains(&Check::Contrast)).and_then(|criterion| {
            let (rating, evidence) = self.contrast();
            let id = item_id(self.name, "\ncontrast");
            matches!(rating, Rating::Poor | Rating::Fair)
                .then(|| item(id, evidence, criterion.weight, ItemSource::Check))
        });
        let remarks = self.appraisal().into_iter().flat_map(|appraisal| &appraisal.items);
        let remarks =
            remarks.map(|remark| Item { is_open: remark.classification == Classification::Fixable, ..remark.clone() });
        let others = failed.chain(faint).chain(remarks).map(|item| {
            let decision = gate.triage.decisions.get(&item.id);
            (item, decision)
        });
        let settled = bugs.chain(others).map(|(item, decision)| {
            let classification = match decision.map(|decision| &decision.ruling) {
                Some(Ruling::Accepted) => Classification::Tradeoff,
                Some(Ruling::NotABug) => Classification::FalsePositive,
                Some(Ruling::Duplicate { .. }) if item.source == ItemSource::Bug => return item,
                Some(Ruling::Duplicate { .. }) => item.classification,
                None => return item,
            };
            Item { classification, settled: decision.map(|decision| decision.reason.clone()), is_open: false, ..item }
        });
        let mut items: Vec<Item> = settled.collect();
        items.sort_by_key(|item| (!item.is_open, item.priority, item.id.clone()));
        items.dedup_by(|one, other| one.id == other.id);
        items
    }
}
