//! Which signatures are one bug, and which finding speaks for it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use throng_shared::finding::{Finding, Kind};
use throng_shared::record::{Compared, Confirmation, Frame, Replayed};
use throng_shared::report::Status;
use throng_shared::signature::{BugId, Signature};

use super::ledger::Ledger;

/// A finding, with how well replays back it.
#[derive(Clone, Copy)]
pub(super) struct Proof<'a> {
    pub finding: &'a Finding,
    pub replays: u32,
    pub reproduced: u32,
    pub filmstrip: &'a [Option<Frame>],
}

/// One bug, or one suspicion that is not listed.
pub(super) struct Group<'a> {
    pub id: BugId,
    /// Every id that belongs to it, its own included.
    pub ids: BTreeSet<BugId>,
    /// The id of the best finding's broad signature.
    pub broad: Option<BugId>,
    pub best: Proof<'a>,
    pub signature: &'a Signature,
    pub is_listed: bool,
}

impl<'a> Proof<'a> {
    fn new(finding: &'a Finding, replays: u32, reproduced: u32) -> Self {
        Self { finding, replays, reproduced, filmstrip: &[] }
    }

    pub fn status(&self) -> Status {
        match self.reproduced {
            0 => Status::Unconfirmed,
            reproduced if reproduced < self.replays => Status::Flaky,
            _ => Status::Confirmed,
        }
    }

    /// The best sorts first: the surest, then the shortest, then the best illustrated.
    fn rank(&self) -> impl Ord + use<'a> {
        let rate = u64::from(self.reproduced) * 1_000_000 / u64::from(self.replays.max(1));
        let length = self.finding.trail.len();
        (self.status(), Reverse(rate), length, self.filmstrip.is_empty(), Reverse(self.replays), self.finding)
    }
}

impl Group<'_> {
    pub fn aliases(&self) -> Vec<BugId> {
        self.ids.iter().filter(|id| **id != self.id).cloned().collect()
    }

    /// The ids under which another run may have listed this bug, its own first.
    pub fn names(&self) -> impl Iterator<Item = &BugId> {
        [&self.id].into_iter().chain(&self.ids).chain(&self.broad)
    }
}

/// All groups, the gravest first.
pub(super) fn groups(ledger: &Ledger) -> Vec<Group<'_>> {
    let mut forest = Forest::default();
    for (id, seen) in &ledger.sightings {
        forest.add(id, Proof::new(&seen.shortest.finding, 0, 0));
    }
    for (id, rounds) in &ledger.confirmations {
        let sighted = ledger.sightings.get(id).map(|seen| &seen.shortest.finding);
        if let Some(best) = rounds.values().filter_map(|round| proof_of(round, sighted)).min_by_key(Proof::rank) {
            let proven = best.finding.signature.id();
            forest.add(&proven, best);
            forest.merge(id, &proven);
        }
    }
    // A bug of an earlier run keeps the id that it had there.
    for (id, outcome) in &ledger.rechecks {
        if let Replayed::Reproduced(finding) = outcome {
            let proven = finding.signature.id();
            forest.add(&proven, Proof::new(finding, 1, 1));
            forest.merge(&proven, id);
        }
    }

    // The same steps may give another signature in another language or browser. The earlier environment names the bug.
    let environments = ledger.plan.as_ref().map_or(&[][..], |plan| plan.setting.compared());
    for ((id, _), outcome) in &ledger.comparisons {
        if let Compared::Reproduced(other) = outcome {
            let place = |id: &BugId| {
                let outfit =
                    forest.nodes.get(id).and_then(|node| node.proof).map(|proof| proof.finding.outfit.surroundings());
                (outfit.is_none(), environments.iter().position(|known| Some(*known) == outfit).unwrap_or(usize::MAX))
            };
            let mut roots = [id, other].map(|id| forest.root(id).clone());
            roots.sort_by_key(place);
            forest.merge(&roots[1], &roots[0]);
        }
    }

    // A fault that also shows without its field never depended on the field.
    for group in forest.groups(ledger) {
        if let Some(broad) = group.broad.filter(|broad| forest.nodes.contains_key(broad)) {
            forest.merge(&group.id, &broad);
        }
    }

    // A sighting that never reproduced has not shown that its field sets it apart from a sibling.
    // Nor has a model, by citing other text for the same step.
    let groups = forest.groups(ledger);
    let mut eldest: BTreeMap<&BugId, &BugId> = BTreeMap::new();
    let listed = |status| groups.iter().filter(move |group| group.is_listed && group.best.status() == status);
    for group in listed(Status::Confirmed).chain(listed(Status::Unconfirmed)) {
        if let Some(broad) = &group.broad {
            eldest.entry(broad).or_insert(&group.id);
        }
    }
    let may_join = |group: &&Group<'_>| {
        group.best.status() == Status::Unconfirmed || group.best.finding.kind() == Kind::ModelJudged
    };
    for group in groups.iter().filter(may_join) {
        if let Some(sibling) = group.broad.as_ref().and_then(|broad| eldest.get(broad)) {
            forest.merge(&group.id, sibling);
        }
    }

    let mut groups = forest.groups(ledger);
    groups.sort_by_key(|group| (group.best.finding.kind().severity(), group.best.status(), group.best.finding.kind()));
    groups
}

fn proof_of<'a>(round: &'a Confirmation, sighted: Option<&'a Finding>) -> Option<Proof<'a>> {
    match round.finding.as_ref().filter(|_| round.reproduced > 0) {
        Some(finding) => {
            Some(Proof { filmstrip: &round.filmstrip, ..Proof::new(finding, round.replays, round.reproduced) })
        }
        None => Some(Proof::new(sighted?, round.replays, round.reproduced)),
    }
}

/// A union-find over ids, in which the root of a tree names its group.
#[derive(Default)]
struct Forest<'a> {
    nodes: BTreeMap<BugId, Node<'a>>,
}

#[derive(Default)]
struct Node<'a> {
    parent: Option<BugId>,
    /// The best finding that has this very signature.
    proof: Option<Proof<'a>>,
}

impl<'a> Forest<'a> {
    fn add(&mut self, id: &BugId, proof: Proof<'a>) {
        let node = self.nodes.entry(id.clone()).or_default();
        node.proof = node.proof.into_iter().chain([proof]).min_by_key(Proof::rank);
    }

    fn root<'b>(&'b self, mut id: &'b BugId) -> &'b BugId {
        while let Some(parent) = self.nodes.get(id).and_then(|node| node.parent.as_ref()) {
            id = parent;
        }
        id
    }

    fn merge(&mut self, from: &BugId, into: &BugId) {
        let (from, into) = (self.root(from).clone(), self.root(into).clone());
        if from != into {
            self.nodes.entry(into.clone()).or_default();
            self.nodes.entry(from).or_default().parent = Some(into);
        }
    }

    /// In the order of their ids.
    fn groups(&self, ledger: &Ledger) -> Vec<Group<'a>> {
        let mut trees: BTreeMap<&BugId, BTreeSet<BugId>> = BTreeMap::new();
        for id in self.nodes.keys() {
            trees.entry(self.root(id)).or_default().insert(id.clone());
        }
        let group = |(root, ids): (&BugId, BTreeSet<BugId>)| {
            let proofs = ids.iter().filter_map(|id| Some((id != root, self.nodes[id].proof?)));
            let (_, best) = proofs.min_by_key(|(is_alias, proof)| (proof.status(), *is_alias, proof.rank()))?;
            let finding = best.finding;
            let is_void = finding.control.is_some_and(|control| ledger.used.get(&control) == Some(&true));
            Some(Group {
                id: root.clone(),
                broad: finding.broad.as_ref().map(Signature::id),
                signature: &self.nodes[root].proof.unwrap_or(best).finding.signature,
                is_listed: match best.status() {
                    _ if is_void => false,
                    Status::Confirmed => true,
                    Status::Flaky => !finding.kind().is_heuristic(),
                    Status::Unconfirmed => !finding.kind().is_heuristic() && !finding.crowded,
                },
                ids,
                best,
            })
        };
        trees.into_iter().filter_map(group).collect()
    }
}
