//! The report: what `report.json` holds, and what every other format is written from.
//!
//! The comments here become the descriptions in the published schema.

mod bug;
mod coverage;
mod crowd;
mod model;

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::bug::{Bug, BugEnvironment, BugStep, EarlierBug, History, Presence, Status};
pub use self::coverage::{AdvisoryGroup, BlockedOrigin, Place, ScreenCoverage, UnusedControl};
pub use self::crowd::{Agent, Environment, Outcome, PersonaTotals};
pub use self::model::{ModelOutage, ModelUse, Spending};
use crate::character::{Blocker, CharacterReport, Rating, ScenarioOutcome};
use crate::finding::{ImageId, Severity};
use crate::model::BrainKind;

/// The result of one campaign. Times in milliseconds count from its start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub format: u32,
    pub verdict: Verdict,
    /// Why the run alone cannot vouch for the app. A run that fails can have such reasons too.
    pub reasons: Vec<String>,
    pub run: Run,
    /// The most agents that ran at once.
    pub peak_agents: u32,
    pub agents: Vec<Agent>,
    pub personas: Vec<PersonaTotals>,
    /// Empty for a run with a single environment.
    pub environments: Vec<Environment>,
    pub characters: Vec<CharacterReport>,
    pub blocker: Option<Blocker>,
    /// The gravest first.
    pub bugs: Vec<Bug>,
    /// The baseline's bugs that this run does not list.
    pub earlier_bugs: Vec<EarlierBug>,
    pub advisories: Vec<AdvisoryGroup>,
    pub screens: Vec<ScreenCoverage>,
    pub blocked: Vec<BlockedOrigin>,
    /// The include and exclude rules that matched nothing.
    pub unmatched_rules: Vec<String>,
    /// Why the crowd slowed down.
    pub back_offs: Vec<String>,
    /// Requests that failed only while several agents were writing at once. They are not listed as bugs.
    pub jams: BTreeSet<String>,
    /// The pages on which signing in failed.
    pub login_screenshots: Vec<ImageId>,
    /// Set when a model was named.
    pub model: Option<ModelUse>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    Fail,
    Inconclusive,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    pub id: String,
    pub target: String,
    /// In the form of RFC 3339.
    pub started_at: String,
    pub elapsed_ms: u64,
    pub ending: RunEnding,
    /// As text, since not every JSON reader keeps 64 bits.
    pub seed: String,
    pub task: Option<String>,
    pub signs_in: bool,
    /// The steps of all agents.
    pub steps: u64,
    /// What gates, as `--fail-on` takes it.
    pub fail_on: String,
    /// The id of the run that this one is compared with.
    pub baseline: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RunEnding {
    Completed,
    Interrupted,
    Blocked,
    #[default]
    Killed,
}

impl Report {
    /// The JSON Schema of `report.json`.
    pub fn schema() -> serde_json::Value {
        schemars::schema_for!(Report).to_value()
    }
}

impl Verdict {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Fail => 1,
            Self::Inconclusive => 3,
        }
    }
}

macro_rules! display_as_serialised {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}

display_as_serialised!(Verdict, RunEnding, Outcome, Status, History, Severity, BrainKind, Rating, ScenarioOutcome);
