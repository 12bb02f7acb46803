//! The fold over records. Every field keeps a set, a least or a greatest value, so order and repeats do not matter.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use throng_shared::campaign::{Plan, Recheck};
use throng_shared::environment::Outfit;
use throng_shared::finding::{Kind, Severity};
use throng_shared::key::Key;
use throng_shared::model::{ModelPlan, Usage};
use throng_shared::record::{
    Advisory, AgentState, Compared, Confirmation, Control, Ending, Notice, Progress, Record, Replayed, ScreenSeen,
    Sighting,
};
use throng_shared::signature::BugId;
use throng_shared::stride::Stride;

use super::{characters, grouping, model};

/// What is known of a campaign so far. It grows with bugs, agents and screens, and not with findings.
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub(super) plan: Option<Plan>,
    pub(super) ended: Option<(u64, Ending)>,
    /// The latest of each attempt, by agent.
    pub(super) progress: BTreeMap<u32, BTreeMap<u32, Progress>>,
    pub(super) sightings: BTreeMap<BugId, Seen>,
    /// The latest of each round.
    pub(super) confirmations: BTreeMap<BugId, BTreeMap<u32, Confirmation>>,
    pub(super) rechecks: BTreeMap<BugId, Replayed>,
    /// The most telling of each bug in each environment.
    pub(super) comparisons: BTreeMap<(BugId, Outfit), Compared>,
    pub(super) screens: BTreeMap<Key, KnownScreen>,
    pub(super) transitions: BTreeSet<(Key, Key)>,
    /// The controls that were used, and whether each ever responded.
    pub(super) used: BTreeMap<Key, bool>,
    pub(super) advisories: BTreeMap<(String, Key), Advisory>,
    pub(super) notices: BTreeSet<Notice>,
    pub(super) model: model::Tab,
    pub(super) diaries: BTreeMap<String, characters::Diary>,
    strides: BTreeSet<Stride>,
}

/// The sightings of one signature.
#[derive(Clone, Debug)]
pub(super) struct Seen {
    pub shortest: Sighting,
    pub first_ms: u64,
    pub agents: BTreeSet<u32>,
    pub outfits: BTreeSet<Outfit>,
}

#[derive(Clone, Debug)]
pub(super) struct KnownScreen {
    pub name: String,
    pub url: String,
    pub controls: BTreeMap<Key, Control>,
}

/// The figures of a progress line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Live {
    pub running: u32,
    pub steps: u64,
    pub screens: usize,
    pub bugs: usize,
}

/// Enough of a bug to announce it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Headline {
    pub id: BugId,
    pub kind: Kind,
    pub severity: Severity,
    pub title: String,
    /// Other ids of this bug, under which it may have been announced already.
    pub aliases: Vec<BugId>,
}

impl Ledger {
    pub fn add(&mut self, record: Record) {
        match record {
            Record::Started { plan, .. } => {
                if self.plan.as_ref().is_none_or(|known| plan.id < known.id) {
                    self.plan = Some(*plan);
                }
            }
            Record::Progress(progress) => {
                let attempts = self.progress.entry(progress.agent).or_default();
                keep(attempts.entry(progress.attempt), *progress, |new, old| new > old);
            }
            Record::Sighting(sighting) => self.add_sighting(*sighting),
            Record::Confirmation(confirmation) => {
                let rounds = self.confirmations.entry(confirmation.bug.clone()).or_default();
                keep(rounds.entry(confirmation.round), *confirmation, |new, old| new > old);
            }
            // `Replayed` sorts from the most telling outcome to the least.
            Record::Recheck(recheck) => keep(self.rechecks.entry(recheck.bug), recheck.outcome, |new, old| new < old),
            Record::Comparison(result) => {
                keep(self.comparisons.entry((result.bug, result.outfit.surroundings())), result.outcome, |new, old| {
                    new < old
                });
            }
            Record::Screen(screen) => self.add_screen(screen),
            Record::Transition { from, to } => {
                self.transitions.insert((from, to));
            }
            Record::Used { control, responded } => *self.used.entry(control).or_default() |= responded,
            Record::Advisory(advisory) => {
                keep(self.advisories.entry((advisory.rule.clone(), advisory.screen)), advisory, |new, old| new < old);
            }
            Record::Notice(notice) => {
                self.notices.insert(notice);
            }
            Record::Character(record) => self.diaries.entry(record.character.clone()).or_default().add(*record),
            Record::Model(record) => self.model.add(record),
            Record::Step(stride) => {
                self.strides.insert(*stride);
            }
            Record::Ended { at_ms, ending } => self.ended = self.ended.into_iter().chain([(at_ms, ending)]).min(),
        }
    }

    fn add_sighting(&mut self, sighting: Sighting) {
        let outfit = sighting.finding.outfit.surroundings();
        match self.sightings.entry(sighting.finding.signature.id()) {
            Entry::Vacant(entry) => {
                entry.insert(Seen {
                    first_ms: sighting.at_ms,
                    agents: [sighting.agent].into(),
                    outfits: [outfit].into(),
                    shortest: sighting,
                });
            }
            Entry::Occupied(entry) => {
                let seen = entry.into_mut();
                seen.first_ms = seen.first_ms.min(sighting.at_ms);
                seen.agents.insert(sighting.agent);
                seen.outfits.insert(outfit);
                let rank = |sighting: &Sighting| (sighting.finding.crowded, sighting.finding.trail.len());
                if (rank(&sighting), &sighting) < (rank(&seen.shortest), &seen.shortest) {
                    seen.shortest = sighting;
                }
            }
        }
    }

    fn add_screen(&mut self, ScreenSeen { id, name, url, controls }: ScreenSeen) {
        let fresh = || KnownScreen { name: name.clone(), url: url.clone(), controls: BTreeMap::new() };
        let known = self.screens.entry(id).or_insert_with(fresh);
        if (url.len(), &url, &name) < (known.url.len(), &known.url, &known.name) {
            (known.name, known.url) = (name, url);
        }
        for control in controls {
            keep(known.controls.entry(control.key), control, |new, old| new < old);
        }
    }

    /// The campaign's plan, once its first record has arrived.
    pub fn plan(&self) -> Option<&Plan> {
        self.plan.as_ref()
    }

    /// An agent's steps in order, if the campaign keeps its trails.
    pub fn trail(&self, agent: u32) -> impl Iterator<Item = &Stride> {
        self.strides.iter().filter(move |stride| stride.agent == agent)
    }

    /// Whether an agent saw the signature with this id.
    pub fn has_seen(&self, agent: u32, bug: &BugId) -> bool {
        self.sightings.get(bug).is_some_and(|seen| seen.agents.contains(&agent))
    }

    pub(super) fn model_plan(&self) -> Option<&ModelPlan> {
        self.plan.as_ref()?.model.as_ref()
    }

    /// What has been asked of the model so far, if one was named.
    pub fn model_usage(&self) -> Option<Usage> {
        self.model_plan().map(|plan| self.model.total(plan))
    }

    pub fn live(&self) -> Live {
        let running = self.latest_attempts().filter(|progress| self.is_running(progress));
        Live {
            running: running.count() as u32,
            steps: self.attempts().map(|progress| progress.tally.steps).sum(),
            screens: self.screens.len(),
            bugs: grouping::groups(self).iter().filter(|group| group.is_listed).count(),
        }
    }

    /// The bugs that a report would list now, the gravest first.
    pub fn bugs(&self) -> Vec<Headline> {
        let listed = grouping::groups(self).into_iter().filter(|group| group.is_listed);
        listed
            .map(|group| Headline {
                kind: group.best.finding.kind(),
                severity: group.best.finding.kind().severity(),
                title: group.best.finding.title.clone(),
                aliases: group.aliases(),
                id: group.id,
            })
            .collect()
    }

    /// Each listed bug with the finding whose trail reproduces it.
    pub fn rechecks(&self) -> Vec<Recheck> {
        let listed = grouping::groups(self).into_iter().filter(|group| group.is_listed);
        listed.map(|group| Recheck { finding: group.best.finding.clone(), bug: group.id }).collect()
    }

    pub(super) fn latest_attempts(&self) -> impl Iterator<Item = &Progress> {
        self.progress.values().filter_map(|attempts| attempts.values().last())
    }

    pub(super) fn is_running(&self, latest: &Progress) -> bool {
        self.ended.is_none() && latest.state == AgentState::Running
    }

    pub(super) fn attempts(&self) -> impl Iterator<Item = &Progress> {
        self.progress.values().flat_map(BTreeMap::values)
    }

    /// What `pick` takes from the notices, sorted and without repeats.
    pub(super) fn pick_notices<T: Ord>(&self, pick: impl Fn(&Notice) -> Option<T>) -> Vec<T> {
        self.notices.iter().filter_map(pick).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub(super) fn persona_name(&self, agent: u32) -> &str {
        let plan = self.plan.as_ref().filter(|plan| !plan.personas.is_empty());
        plan.map_or("?", |plan| &plan.persona_of(agent).name)
    }
}

pub(super) fn keep<K: Ord, V>(entry: Entry<'_, K, V>, value: V, is_better: impl Fn(&V, &V) -> bool) {
    match entry {
        Entry::Vacant(entry) => {
            entry.insert(value);
        }
        Entry::Occupied(mut entry) => {
            if is_better(&value, entry.get()) {
                entry.insert(value);
            }
        }
    }
}
