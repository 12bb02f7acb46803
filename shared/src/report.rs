//! The report: what `report.json` holds, and what every other format is written from.
//!
//! The comments here become the descriptions in the published schema.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::character::{Blocker, CharacterReport, Outfit, Rating, ScenarioOutcome};
use crate::finding::{Evidence, ImageId, Kind, Severity};
use crate::model::{BrainKind, JournalEntry};
use crate::persona::Persona;
use crate::record::{Blocked, Frame, Tally};
use crate::signature::{BugId, Signature};
use crate::trail::Step;
use crate::triage::Decision;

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
    pub jams: std::collections::BTreeSet<String>,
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

/// An explorer. It keeps its id when it moves to another worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Agent {
    pub id: u32,
    pub persona: String,
    pub steps: u64,
    pub outcome: Outcome,
    /// Why it failed.
    pub reason: Option<String>,
    pub attempts: u32,
    pub environment: String,
    pub tally: Tally,
    /// Set when it asked a model.
    pub model: Option<Spending>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Finished,
    Failed,
    Lost,
    Interrupted,
    NotStarted,
}

/// What all the agents of one persona did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PersonaTotals {
    pub persona: Persona,
    pub agents: u32,
    pub tally: Tally,
    pub bugs: usize,
    /// The bugs that no other persona found.
    pub bugs_alone: usize,
}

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
    pub environment: String,
    pub outfit: Outfit,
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

/// One accessibility rule, with every screen that breaks it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AdvisoryGroup {
    pub rule: String,
    pub impact: String,
    pub help: String,
    pub help_url: String,
    pub gates: bool,
    pub places: Vec<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub screen: String,
    pub url: String,
    /// CSS selectors.
    pub elements: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScreenCoverage {
    pub id: String,
    pub name: String,
    pub url: String,
    /// The ids of the screens that an action here led to.
    pub leads_to: Vec<String>,
    pub controls: usize,
    pub unused: Vec<UnusedControl>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct UnusedControl {
    /// Why agents may not use it. Without a reason, they did not get to it.
    pub left_alone: Option<String>,
    pub label: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BlockedOrigin {
    pub origin: String,
    pub what: Vec<Blocked>,
    /// The flag that allows it.
    pub allow_with: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModelUse {
    pub brain: BrainKind,
    pub model: String,
    /// The model that got screenshots, if any did.
    pub vision_model: Option<String>,
    pub token_cap: Option<u64>,
    pub cost_cap_usd: Option<f64>,
    /// With the replays and the check before the run.
    pub total: Spending,
    /// The calls that brought no usable reply.
    pub failed_calls: usize,
    /// The total divided by the number of agents, rounded up.
    pub per_agent: Option<Spending>,
    /// The total divided by the number of bugs, rounded up.
    pub per_bug: Option<Spending>,
    pub purposes: BTreeMap<String, Spending>,
    pub outages: Vec<ModelOutage>,
    /// The first 200 steps that the model chose or judged for each agent.
    pub journal: Vec<JournalEntry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spending {
    pub calls: u64,
    /// Images included.
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub images: u64,
    /// Set where the price is known.
    pub cost_usd: Option<f64>,
}

/// A time in which agents went on with the built-in brain alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModelOutage {
    pub from_ms: u64,
    /// Not set if it lasted to the end.
    pub until_ms: Option<u64>,
    pub reason: String,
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
