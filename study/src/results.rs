//! What `study.json` holds, and what the page and the tables are written from.

use serde::Serialize;
use throng_shared::finding::{Kind, Severity};
use throng_shared::persona::Persona;
use throng_shared::signature::BugId;

use crate::estimate::Estimate;

/// Every matrix and every `found_in` is in the order of `personas`.
#[derive(Debug, Serialize)]
pub struct Study {
    pub format: u32,
    pub target: String,
    pub task: Option<String>,
    /// The budget of each agent.
    pub steps: u64,
    /// What makes the figures less sure than they look.
    pub doubts: Vec<String>,
    /// The share of the personas' trails for which the classifier named the right one.
    pub accuracy: Estimate,
    pub crowds: Comparison,
    pub runs: Vec<Run>,
    /// X is the last.
    pub personas: Vec<Profile>,
    /// The mean cosine between two personas' trails. The diagonal is their cohesion.
    pub similarity: Vec<Vec<Estimate>>,
    /// How many trails of the row's persona were taken for the column's. X takes no part.
    pub confusion: Vec<Vec<usize>>,
    /// How many bugs both found in some run. One agent of each run stands for X, which so has a persona's budget.
    pub overlap: Vec<Vec<usize>>,
    pub bugs: Vec<Found>,
}

/// Distinct bugs in a run.
#[derive(Debug, Serialize)]
pub struct Comparison {
    pub all: Contest,
    /// Those with an exception, a server error, a console error, a hang or a crash.
    pub crashing: Contest,
    pub silent: Contest,
    /// Over all runs, the bugs that both crowds found, and those that only one did.
    pub both: usize,
    pub only_personas: usize,
    pub only_x: usize,
}

#[derive(Debug, Serialize)]
pub struct Contest {
    pub personas: Estimate,
    pub x: Estimate,
    /// The personas' less X's, paired by seed.
    pub difference: Estimate,
}

#[derive(Debug, Serialize)]
pub struct Run {
    /// As text, since not every JSON reader keeps 64 bits.
    pub seed: String,
    pub personas: Effort,
    pub x: Effort,
}

/// One campaign.
#[derive(Debug, Serialize)]
pub struct Effort {
    pub folder: String,
    pub steps: usize,
    pub bugs: usize,
}

#[derive(Debug, Serialize)]
pub struct Profile {
    pub persona: Persona,
    pub cohesion: Estimate,
    /// Its cohesion less its mean similarity to the other personas, among which X does not count.
    pub separation: Estimate,
    /// The next three are shares of the steps that an agent tried.
    pub effective: Estimate,
    pub inputs: Estimate,
    pub effective_inputs: Estimate,
    /// The bugs that one agent found in one run.
    pub bugs: Estimate,
    /// The bugs that no other row of the overlap found in any run.
    pub bugs_alone: usize,
}

#[derive(Debug, Serialize)]
pub struct Found {
    pub id: BugId,
    pub kind: Kind,
    pub severity: Severity,
    pub title: String,
    /// A campaign whose report lists it under this id.
    pub folder: String,
    /// In how many runs each persona found it. One agent of each run stands for X.
    pub found_in: Vec<usize>,
    /// In how many runs any persona did, and any X agent.
    pub by_personas: usize,
    pub by_x: usize,
}
