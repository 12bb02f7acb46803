//! Derives the work that results call for. It reads only the stored log, so every coordinator derives the same.

use std::collections::{BTreeMap, HashMap, HashSet};

use throng_proto::document;
use throng_shared::campaign::{Assignment, Plan};
use throng_shared::environment::Outfit;
use throng_shared::finding::Finding;
use throng_shared::key::Key;
use throng_shared::record::Record;
use throng_shared::signature::BugId;
use tonic::Status;

use super::lane;
use crate::store::{Store, Work};

/// A sighting that does not replay may have depended on luck, so later ones get a chance.
const ROUNDS: u32 = 3;

#[derive(Default)]
pub struct FollowUp {
    pub lookout: super::blocker::Lookout,
    /// How far the results log has been read.
    cursor: u64,
    /// Derived, and not yet known to be in the queue.
    unoffered: Vec<Work>,
    bugs: HashMap<BugId, Rounds>,
    responsive: HashSet<Key>,
    steps: BTreeMap<(u32, u32), u64>,
}

#[derive(Default)]
struct Rounds {
    offered: u32,
    failed: u32,
    /// The latest sighting that has not been replayed.
    spare: Option<Finding>,
}

impl FollowUp {
    /// Reads the log to its first `results` entries at least, and queues what they call for. A call
    /// that fails or is dropped is made up for by the next.
    pub async fn catch_up(&mut self, store: &dyn Store, plan: &Plan, results: u64) -> Result<(), Status> {
        let campaign = &plan.id;
        while self.cursor < results {
            let page = store.results(campaign, self.cursor).await?;
            if page.is_empty() {
                break;
            }
            for record in page {
                let record = document::decode(&record)?;
                let mut assignments = comparisons(&record, plan);
                assignments.extend(self.read(record));
                self.unoffered.extend(assignments.iter().map(|assignment| lane::work(assignment, plan)));
                self.cursor += 1;
            }
        }
        if !self.unoffered.is_empty() {
            store.offer(campaign, self.unoffered.clone()).await?;
            self.unoffered.clear();
        }
        Ok(())
    }

    fn read(&mut self, record: Record) -> Option<Assignment> {
        self.lookout.read(&record);
        match record {
            Record::Sighting(sighting) => {
                let id = sighting.finding.signature.id();
                self.bugs.entry(id.clone()).or_default().spare = Some(sighting.finding);
                self.next_round(&id)
            }
            Record::Confirmation(result) if result.reproduced == 0 => {
                let rounds = self.bugs.get_mut(&result.bug)?;
                rounds.failed = rounds.failed.max(result.round + 1);
                self.next_round(&result.bug)
            }
            Record::Used { control, responded: true } => {
                self.responsive.insert(control);
                None
            }
            Record::Progress(progress) => {
                let steps = self.steps.entry((progress.agent, progress.attempt)).or_default();
                *steps = progress.tally.steps.max(*steps);
                None
            }
            _ => None,
        }
    }

    pub fn steps_taken(&self, agent: u32) -> u64 {
        self.steps.range((agent, 0)..=(agent, u32::MAX)).map(|(_, steps)| steps).sum()
    }

    fn next_round(&mut self, id: &BugId) -> Option<Assignment> {
        let finding = self.bugs.get(id)?.spare.as_ref()?;
        let is_void = finding.control.is_some_and(|control| self.responsive.contains(&control));
        let is_covered = finding.broad.as_ref().is_some_and(|broad| self.bugs.contains_key(&broad.id()));
        let rounds = self.bugs.get_mut(id)?;
        if is_void || is_covered || rounds.failed < rounds.offered || rounds.offered == ROUNDS {
            return None;
        }
        rounds.offered += 1;
        Some(Assignment::Confirm { round: rounds.offered - 1, finding: Box::new(rounds.spare.take()?) })
    }
}

/// A bug that a replay has shown is replayed in each other environment that its user's means allow.
fn comparisons(record: &Record, plan: &Plan) -> Vec<Assignment> {
    let Record::Confirmation(result) = record else { return Vec::new() };
    let Some(finding) = result.finding.as_ref().filter(|_| result.reproduced > 0) else { return Vec::new() };
    let outfits = plan.setting.compared().iter().map(|outfit| Outfit { uses: finding.outfit.uses, ..*outfit });
    outfits
        .filter(|outfit| *outfit != finding.outfit && outfit.fitted() == *outfit)
        .map(|outfit| Assignment::Compare { bug: finding.signature.id(), finding: Box::new(finding.clone()), outfit })
        .collect()
}
