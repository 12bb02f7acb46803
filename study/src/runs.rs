//! The stored campaigns of a study. A *run* is one seed: a campaign of the personas, and one of as many X agents.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use throng_coordinator::report::{FolderError, Ledger, Report, RunFolder};
use throng_shared::campaign::Plan;
use throng_shared::persona::Persona;
use throng_shared::report::{Bug, RunEnding};
use throng_shared::signature::BugId;
use throng_shared::stride::{Answer, Stride};

use crate::sentence;

/// With one run set aside, two must be left to compare.
pub const FEWEST_RUNS: usize = 3;

#[derive(Debug, thiserror::Error)]
pub enum RunsError {
    #[error(transparent)]
    Folder(#[from] FolderError),
    #[error("cannot read {path} ({cause}); give the folder that `throng study` wrote")]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error("{0} is not a campaign of a study, or is not named after its seed and crowd; move it out of the folder")]
    Foreign(PathBuf),
    #[error("{path} differs from the study's other campaigns in its {what}; move it out of the folder")]
    Unlike { path: PathBuf, what: &'static str },
    #[error(
        "an analysis needs {FEWEST_RUNS} complete runs, and {path} holds {found}; run more seeds with `throng study --seed N --only-runs`, and move their campaigns there"
    )]
    TooFew { path: PathBuf, found: usize },
}

/// The two campaigns of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Crowd {
    Personas,
    Neutral,
}

impl Crowd {
    /// The name of its run folder within the study's.
    pub fn folder(self, seed: u64) -> String {
        format!("seed-{seed}-{}", if self == Self::Personas { "personas" } else { "x" })
    }

    /// The personas that its agents take in turn. An agent's number picks its account and its start page, so the
    /// personas move on by one with each seed.
    pub fn members(self, personas: &[Persona], seed: u64) -> Vec<Persona> {
        let (front, back) = personas.split_at((seed % personas.len() as u64) as usize);
        if self == Self::Personas { [back, front].concat() } else { vec![neutral()] }
    }
}

pub struct Runs {
    /// The plan of the first campaign.
    pub(crate) plan: Plan,
    /// The personas by name, and last of all X.
    pub(crate) groups: Vec<Persona>,
    pub(crate) seeds: Vec<u64>,
    pub(crate) trails: Vec<Trail>,
    pub(crate) bugs: Vec<Listed>,
    /// What makes the figures less sure than they look.
    pub(crate) doubts: Vec<String>,
}

/// All that one agent did. `run`, `group` and `bugs` are positions in the lists of [`Runs`].
pub(crate) struct Trail {
    pub run: usize,
    pub group: usize,
    pub agent: u32,
    pub strides: Vec<Stride>,
    pub bugs: BTreeSet<usize>,
}

/// A bug as the first campaign to list it did.
pub(crate) struct Listed {
    pub bug: Bug,
    pub folder: String,
    /// The ids under which any campaign lists it.
    ids: BTreeSet<BugId>,
}

struct Campaign {
    path: PathBuf,
    plan: Plan,
    ledger: Ledger,
    report: Report,
}

impl Trail {
    /// The steps that could be taken.
    pub fn taken(&self) -> impl Iterator<Item = &Stride> {
        self.strides.iter().filter(|stride| stride.answer != Answer::Impossible)
    }
}

impl Runs {
    /// Reads the campaigns in a study's folder. A seed that lacks a complete campaign of either crowd is left out.
    pub fn load(dir: &Path) -> Result<Self, RunsError> {
        let mut seeds: BTreeMap<u64, BTreeMap<Crowd, Campaign>> = BTreeMap::new();
        let entries = dir.read_dir().map_err(|cause| RunsError::Unreadable { path: dir.to_owned(), cause })?;
        for entry in entries.flatten().filter(|entry| entry.file_name().to_string_lossy().starts_with("seed-")) {
            if let Some(campaign) = Campaign::load(entry.path())? {
                seeds.entry(campaign.plan.seed).or_default().insert(campaign.crowd(), campaign);
            }
        }
        let (complete, broken): (BTreeMap<_, _>, BTreeMap<_, _>) =
            seeds.into_iter().partition(|(_, run)| run.len() == 2 && run.values().all(Campaign::is_complete));
        let Some(first) = complete.values().flat_map(BTreeMap::values).next().filter(|_| complete.len() >= FEWEST_RUNS)
        else {
            return Err(RunsError::TooFew { path: dir.to_owned(), found: complete.len() });
        };

        let mut groups = first.plan.personas.clone();
        groups.sort_by(|one, other| one.name.cmp(&other.name));
        groups.push(neutral());
        let mut runs = Self {
            plan: first.plan.clone(),
            groups,
            seeds: complete.keys().copied().collect(),
            trails: Vec::new(),
            bugs: Vec::new(),
            doubts: broken.keys().map(|seed| format!("Seed {seed} is left out, since it was not completed.")).collect(),
        };
        if runs.plan.setting.environments.len() > 1 {
            runs.doubts.push("Agents had different environments, which set trails apart as personas do.".to_owned());
        }
        for (run, campaigns) in complete.values().enumerate() {
            campaigns.values().try_for_each(|campaign| runs.add(run, campaign))?;
        }
        Ok(runs)
    }

    /// Whether the campaign in this folder ran to its end, with steps from every agent.
    pub fn is_complete(folder: &Path) -> Result<bool, RunsError> {
        Ok(Campaign::load(folder.to_owned())?.is_some_and(|campaign| campaign.is_complete()))
    }

    /// The texts that the analysis needs a vector for.
    pub fn sentences(&self) -> BTreeSet<String> {
        self.trails.iter().flat_map(Trail::taken).map(|stride| sentence::of(&stride.step)).collect()
    }

    /// The position of X in `groups`, which is also the number of personas.
    pub(crate) fn neutral(&self) -> usize {
        self.groups.len() - 1
    }

    pub(crate) fn crowd_of(&self, trail: &Trail) -> Crowd {
        if trail.group == self.neutral() { Crowd::Neutral } else { Crowd::Personas }
    }

    fn add(&mut self, run: usize, campaign: &Campaign) -> Result<(), RunsError> {
        let Campaign { path, plan, ledger, report } = campaign;
        let unlike = |what| RunsError::Unlike { path: path.clone(), what };
        let settings = [
            // The demo shop has another port each time.
            ((plan.target.host(), plan.target.path()) == (self.plan.target.host(), self.plan.target.path()), "target"),
            (plan.setting.environments == self.plan.setting.environments, "environments"),
            (plan.steps == self.plan.steps, "steps"),
            (plan.agents as usize == self.neutral(), "number of agents"),
            (plan.task == self.plan.task, "task"),
            (plan.parts == self.plan.parts, "parts"),
            (plan.model.is_some() == self.plan.model.is_some(), "brain"),
        ];
        if let Some((_, what)) = settings.into_iter().find(|(is_alike, _)| !is_alike) {
            return Err(unlike(what));
        }
        let folder = campaign.crowd().folder(plan.seed);
        let listed: Vec<usize> = report.bugs.iter().map(|bug| self.list(bug, &folder)).collect();
        for agent in 0..plan.agents {
            let group = self.groups.iter().position(|group| group == plan.persona_of(agent));
            let found =
                report.bugs.iter().zip(&listed).filter(|(bug, _)| ids(bug).any(|id| ledger.has_seen(agent, id)));
            self.trails.push(Trail {
                run,
                group: group.ok_or_else(|| unlike("personas"))?,
                agent,
                strides: ledger.trail(agent).cloned().collect(),
                bugs: found.map(|(_, position)| *position).collect(),
            });
        }
        let short = report.agents.iter().filter(|agent| Some(agent.steps) < plan.steps).count();
        if short > 0 {
            self.doubts.push(format!("In {folder}, {short} of {} agents did not take all their steps.", plan.agents));
        }
        Ok(())
    }

    fn list(&mut self, bug: &Bug, folder: &str) -> usize {
        let known = self.bugs.iter().position(|known| ids(bug).any(|id| known.ids.contains(id)));
        let position = known.unwrap_or_else(|| {
            self.bugs.push(Listed { bug: bug.clone(), folder: folder.to_owned(), ids: BTreeSet::new() });
            self.bugs.len() - 1
        });
        self.bugs[position].ids.extend(ids(bug).cloned());
        position
    }
}

fn neutral() -> Persona {
    Persona::builtin().into_iter().find(Persona::is_neutral).expect("X is built in")
}

fn ids(bug: &Bug) -> impl Iterator<Item = &BugId> {
    [&bug.id].into_iter().chain(&bug.aliases)
}

impl Campaign {
    /// None if it was killed before its first record.
    fn load(path: PathBuf) -> Result<Option<Self>, RunsError> {
        let folder = RunFolder::open(&path)?;
        let ledger = folder.ledger()?;
        let Some(plan) = ledger.plan().cloned() else { return Ok(None) };
        let campaign = Self { report: ledger.report(folder.gate()), path, plan, ledger };
        let plan = &campaign.plan;
        let is_ours = plan.keeps_trails && !plan.parts.share && !plan.personas.is_empty();
        match is_ours && campaign.path.ends_with(campaign.crowd().folder(plan.seed)) {
            true => Ok(Some(campaign)),
            false => Err(RunsError::Foreign(campaign.path)),
        }
    }

    fn crowd(&self) -> Crowd {
        if self.plan.personas.iter().all(Persona::is_neutral) { Crowd::Neutral } else { Crowd::Personas }
    }

    fn is_complete(&self) -> bool {
        let has_acted = |agent| self.ledger.trail(agent).any(|stride| stride.answer != Answer::Impossible);
        self.report.run.ending == RunEnding::Completed && (0..self.plan.agents).all(has_acted)
    }
}
