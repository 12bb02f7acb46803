//! The bugs of a report.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::environment::Outfit;
use crate::finding::{Evidence, ImageId, Kind, Severity};
use crate::record::Frame;
use crate::signature::{BugId, Signature};
use crate::trail::Step;
use crate::triage::Decision;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Bug {
    pub id: BugId,
    pub kind: Kind,
    pub severity: Severity,
    pub title: String,
    /// What happened.
    pub message: String,
    pub expected: String,
    pub status: Status,
    /// How often the steps were replayed, and how often the bug then showed.
    pub replays: u32,
    pub reproduced: u32,
    /// Whether it fails the run.
    pub gates: bool,
    /// Set when the run has a baseline.
    pub history: Option<History>,
    pub triage: Option<Decision>,
    /// Persona names. Empty when only the replay of a baseline's bug showed it.
    pub found_by: Vec<String>,
    /// How many agents saw it.
    pub agents: usize,
    pub first_seen_ms: Option<u64>,
    /// The page on which it showed.
    pub url: String,
    /// The role of the account that was signed in.
    pub role: Option<String>,
    /// Where its steps were recorded, and where `throng replay` replays them.
    pub environment: String,
    pub outfit: Outfit,
    /// One entry for each of the report's environments.
    pub environments: Vec<BugEnvironment>,
    /// What all the environments that show it have, and none of those in which it is absent. It may need only one of these.
    pub only_with: Vec<String>,
    /// Whether the run's target is open before the first step. If not, the first step opens a page.
    pub starts_at_target: bool,
    /// One entry for each user action.
    pub steps: Vec<BugStep>,
    pub screenshot: Option<ImageId>,
    pub evidence: Evidence,
    /// What its sightings have in common.
    pub signature: Signature,
    /// Other ids that turned out to be this bug.
    pub aliases: Vec<BugId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Confirmed,
    Flaky,
    Unconfirmed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum History {
    New,
    Known,
    BackAgain,
    Fixed,
    NotChecked,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BugStep {
    /// The step as an instruction to a person.
    pub sentence: String,
    #[serde(flatten)]
    pub step: Step,
    /// The screen just before the step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frame: Option<Frame>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EarlierBug {
    pub id: BugId,
    pub kind: Kind,
    pub severity: Severity,
    pub title: String,
    /// `fixed` or `not-checked`.
    pub history: History,
    pub reason: String,
}

/// Whether a bug shows in one environment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BugEnvironment {
    pub name: String,
    pub presence: Presence,
    /// Why it is unknown.
    pub why: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Presence {
    /// A replay showed it.
    Reproduces,
    /// An agent met it, but no replay showed it.
    Seen,
    /// Its steps ran to the end without it.
    Absent,
    /// A replay could not tell.
    Unknown,
    /// Time ran out, or the bug was never confirmed.
    NotReplayed,
}

impl Presence {
    pub fn shows(self) -> bool {
        matches!(self, Self::Reproduces | Self::Seen)
    }
}
