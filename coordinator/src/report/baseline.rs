//! An earlier run, against which bugs are new, known, fixed, back again or not checked.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use throng_shared::campaign::Recheck;
use throng_shared::finding::Finding;
use throng_shared::record::Replayed;
use throng_shared::report::{EarlierBug, History, Status};
use throng_shared::signature::{BugId, Signature};

use super::folder::{FolderError, RunFolder};
use super::gate::Gate;
use super::grouping::{self, Group};
use super::ledger::Ledger;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    pub(super) run: String,
    bugs: Vec<Remembered>,
    pub(super) advisory_rules: BTreeSet<String>,
    /// Each character's readiness in this run and those before it, the oldest first.
    pub(super) readiness: BTreeMap<String, Vec<u32>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Remembered {
    id: BugId,
    /// Every id that it has gone by, its own included.
    ids: BTreeSet<BugId>,
    broad: Option<BugId>,
    finding: Finding,
    /// Whether its trail ever showed it. If not, a replay without it proves nothing.
    has_reproduced: bool,
    is_fixed: bool,
}

impl Baseline {
    /// Reads the run folder `dir`.
    pub fn load(dir: impl AsRef<Path>) -> Result<Self, FolderError> {
        let folder = RunFolder::open(dir)?;
        Ok(Self::of(&folder.ledger()?, folder.gate()))
    }

    /// A run's bugs, and those of its own baseline that it found fixed or did not check.
    pub fn of(ledger: &Ledger, gate: &Gate) -> Self {
        let groups = grouping::groups(ledger);
        let earlier = gate.baseline.as_ref().map_or(&[][..], |baseline| &baseline.bugs);
        let listed = groups.iter().filter(|group| group.is_listed).map(|group| {
            let before: Vec<&Remembered> = earlier.iter().filter(|bug| bug.is(group)).collect();
            let has_reproduced = group.best.status() != Status::Unconfirmed;
            let proven_before = before.iter().find(|bug| bug.has_reproduced && !has_reproduced);
            let finding = proven_before.map_or(group.best.finding, |bug| &bug.finding);
            Remembered {
                id: group.id.clone(),
                ids: before.iter().flat_map(|bug| &bug.ids).chain(&group.ids).cloned().collect(),
                broad: finding.broad.as_ref().map(Signature::id),
                finding: finding.clone(),
                has_reproduced: has_reproduced || proven_before.is_some(),
                is_fixed: false,
            }
        });
        let carried = unlisted(ledger, &groups, gate)
            .map(|(bug, history, _)| Remembered { is_fixed: bug.is_fixed || history == History::Fixed, ..bug.clone() });
        let mut bugs: Vec<Remembered> = listed.chain(carried).collect();
        bugs.sort_by_key(|bug| bug.is_fixed);
        Self {
            run: ledger.plan.as_ref().map(|plan| plan.id.clone()).unwrap_or_default(),
            bugs,
            readiness: (ledger.report(gate).characters.into_iter())
                .map(|character| (character.name, [character.trend, vec![character.readiness]].concat()))
                .collect(),
            advisory_rules: ledger.advisories.keys().map(|(rule, _)| rule.clone()).collect(),
        }
    }

    /// The bugs to replay: the open ones, then those that were fixed and could be back.
    pub fn rechecks(&self) -> Vec<Recheck> {
        self.bugs.iter().map(|bug| Recheck { bug: bug.id.clone(), finding: bug.finding.clone() }).collect()
    }

    pub(super) fn history_of(&self, group: &Group<'_>) -> History {
        match self.bugs.iter().filter(|bug| bug.is(group)).map(|bug| bug.is_fixed).min() {
            None => History::New,
            Some(false) => History::Known,
            Some(true) => History::BackAgain,
        }
    }

    pub(super) fn has_open(&self, id: &BugId) -> bool {
        self.bugs.iter().any(|bug| !bug.is_fixed && bug.ids.contains(id))
    }
}

impl Remembered {
    fn is(&self, group: &Group<'_>) -> bool {
        group.names().any(|id| self.ids.contains(id)) || self.broad.as_ref().is_some_and(|id| group.ids.contains(id))
    }

    fn fate(&self, outcome: Option<&Replayed>, was_sighted: bool) -> (History, String) {
        let reason = match outcome {
            _ if was_sighted => "It was seen again, but not confirmed.".to_owned(),
            Some(Replayed::Fixed) if self.has_reproduced => {
                let since = if self.is_fixed { "It is still fixed: its" } else { "Its" };
                return (History::Fixed, format!("{since} steps ran to the end without it."));
            }
            Some(Replayed::Fixed) => "Its steps did not show it, but they never had.".to_owned(),
            Some(Replayed::BrokeOff { step, reason }) => match self.finding.trail.get(*step) {
                Some(step) => format!("The replay broke off at: {step} ({reason})."),
                None => format!("The replay broke off: {reason}."),
            },
            Some(Replayed::Reproduced(_)) | None => "It was not replayed.".to_owned(),
        };
        (History::NotChecked, reason)
    }
}

/// The baseline's bugs that this run does not list, each with what became of it and why.
fn unlisted<'a>(
    ledger: &'a Ledger,
    groups: &'a [Group<'a>],
    gate: &'a Gate,
) -> impl Iterator<Item = (&'a Remembered, History, String)> {
    gate.baseline.iter().flat_map(|baseline| &baseline.bugs).filter_map(|bug| {
        let again: Vec<&Group<'_>> = groups.iter().filter(|group| bug.is(group)).collect();
        let (history, reason) = bug.fate(ledger.rechecks.get(&bug.id), !again.is_empty());
        again.iter().all(|group| !group.is_listed).then_some((bug, history, reason))
    })
}

pub(super) fn earlier_bugs(ledger: &Ledger, groups: &[Group<'_>], gate: &Gate) -> Vec<EarlierBug> {
    unlisted(ledger, groups, gate)
        .map(|(bug, history, reason)| EarlierBug {
            id: bug.id.clone(),
            kind: bug.finding.kind(),
            severity: bug.finding.kind().severity(),
            title: bug.finding.title.clone(),
            history,
            reason,
        })
        .collect()
}
