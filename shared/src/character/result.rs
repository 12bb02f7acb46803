//! What characters record, and what the report makes of it. The comments become descriptions in the report's schema.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Outfit, Weight};
use crate::finding::ImageId;
use crate::key::Key;
use crate::report::Verdict;
use crate::signature::BugId;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CharacterRecord {
    pub character: String,
    pub attempt: u32,
    pub told: Told,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Told {
    Scenario(Played),
    Inspection(Inspection),
    Appraisal(Appraisal),
    /// It has played every scenario and looked around, so a check that found nothing has passed.
    Done,
}

/// One attempt at a scenario, to its end.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Played {
    pub name: String,
    pub outcome: ScenarioOutcome,
    pub evidence: String,
    pub is_model_judged: bool,
    pub steps: Vec<String>,
    /// How many of the steps led to another screen.
    pub moves: u32,
    /// The screens that any way must pass: the first, those on which something was entered, and the last.
    pub waypoints: Vec<Key>,
    pub backtracks: u32,
    pub errors: Vec<String>,
    pub waiting_ms: u64,
    pub bugs: Vec<BugId>,
    pub screenshot: Option<ImageId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ScenarioOutcome {
    Reached,
    Failed,
    #[default]
    NotJudged,
}

/// What the rules say of one screen's looks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Inspection {
    pub screen: Key,
    pub name: String,
    /// How many texts have enough contrast, and how many have too little.
    pub contrast: [u32; 2],
    /// How many texts are cut off, spill over or cover a control.
    pub misfits: u32,
}

/// What a model says in a character's place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Appraisal {
    pub account: String,
    pub ratings: Vec<(String, Rating, String)>,
    pub items: Vec<Item>,
    pub legibility: Rating,
    pub alignment: Rating,
}

/// The worst sorts first, and what nobody judged comes before a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Rating {
    Poor,
    NotTested,
    Fair,
    Good,
}

impl Rating {
    pub fn percent(self) -> Option<u32> {
        match self {
            Self::Good => Some(100),
            Self::Fair => Some(50),
            Self::Poor => Some(0),
            Self::NotTested => None,
        }
    }
}

/// Something that stands between a character and its goals.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Item {
    /// What `throng triage` takes. For a bug, the bug's id.
    pub id: BugId,
    pub description: String,
    pub priority: Weight,
    pub classification: Classification,
    pub source: ItemSource,
    /// The team's reason, if it has settled the matter.
    pub settled: Option<String>,
    /// Whether it counts among the fixable items that are left.
    pub is_open: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Classification {
    Fixable,
    Tradeoff,
    FalsePositive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ItemSource {
    Bug,
    Scenario,
    Check,
    Model,
}

/// Whether the app is ready for one character.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CharacterReport {
    pub name: String,
    pub title: String,
    pub outfit: Outfit,
    pub verdict: Verdict,
    /// Why it does not pass.
    pub reasons: Vec<String>,
    /// In percent, rounded down.
    pub readiness: u32,
    /// Its readiness in the chain of baselines, the oldest first.
    pub trend: Vec<u32>,
    /// The critical bugs and blockers that it met, apart from settled ones.
    pub critical_bugs: Vec<BugId>,
    /// In its own voice, where a model wrote one.
    pub account: Option<String>,
    pub scenarios: Vec<ScenarioReport>,
    pub criteria: Vec<RatedCriterion>,
    pub items: Vec<Item>,
    pub visual: Visual,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScenarioReport {
    pub name: String,
    pub description: String,
    pub outcome: ScenarioOutcome,
    pub evidence: String,
    pub is_model_judged: bool,
    /// Whether it was finished in the run that this one resumes.
    pub is_carried_over: bool,
    pub steps: Vec<String>,
    /// For a scenario that was reached, the steps that it takes by the shortest ways on the crowd's map.
    pub shortest_steps: Option<u32>,
    pub backtracks: u32,
    /// The error messages that the app showed.
    pub errors: Vec<String>,
    pub waiting_ms: u64,
    pub screenshot: Option<ImageId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RatedCriterion {
    pub name: String,
    pub weight: Weight,
    pub question: String,
    pub rating: Rating,
    pub evidence: String,
    pub is_model_judged: bool,
}

/// Each part in percent, and not set if nobody judged it. It is no part of readiness.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Visual {
    /// The mean of the parts.
    pub score: Option<u32>,
    pub screens: usize,
    pub contrast: Option<u32>,
    pub overlap: Option<u32>,
    pub legibility: Option<u32>,
    pub alignment: Option<u32>,
}

/// The bug at which the crowd stopped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Blocker {
    pub bug: BugId,
    pub title: String,
    /// The character whose protocol it falls under, and the entry of its `stop_on`.
    pub character: String,
    pub stop_on: String,
}
