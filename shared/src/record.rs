//! Records: the results of a campaign as they travel and rest.
//!
//! Records arrive at least once and in any order. Each states a fact that stays true, never a change, so a report is
//! a fold over the set of them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::campaign::Plan;
use crate::character::{CharacterRecord, Told};
use crate::environment::Outfit;
use crate::finding::{Finding, ImageId};
use crate::key::Key;
use crate::model::ModelRecord;
use crate::signature::BugId;
use crate::stride::Stride;

/// The version of the records in a run folder, and of `report.json`.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Started {
        format: u32,
        plan: Box<Plan>,
    },
    Progress(Box<Progress>),
    Sighting(Box<Sighting>),
    Confirmation(Box<Confirmation>),
    Recheck(Box<Rechecked>),
    Comparison(Box<Comparison>),
    Screen(ScreenSeen),
    /// An action on one screen led to another.
    Transition {
        from: Key,
        to: Key,
    },
    /// A control was used, and whether the app responded.
    Used {
        control: Key,
        responded: bool,
    },
    /// Only in a campaign that keeps its trails.
    Step(Box<Stride>),
    Advisory(Advisory),
    Notice(Notice),
    Model(ModelRecord),
    Character(Box<CharacterRecord>),
    Ended {
        at_ms: u64,
        ending: Ending,
    },
}

/// The totals of one attempt at being one agent. Of two for the same attempt, the greater is the later.
/// An agent that moves to another worker starts a new attempt, which counts from zero.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Progress {
    pub agent: u32,
    pub attempt: u32,
    /// Times count from the start of the campaign.
    pub at_ms: u64,
    pub tally: Tally,
    pub state: AgentState,
    pub started_ms: u64,
    /// The browser and viewport.
    pub environment: String,
    /// Where the agent is.
    pub screen: Option<Key>,
    /// A picture of that, taken only while someone watches the live page. Reports do not use it.
    pub glimpse: Option<ImageId>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentState {
    Running,
    Finished,
    /// It could not go on, for this reason.
    Failed(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    pub steps: u64,
    /// Steps made with the mouse on a widget.
    pub clicks: u64,
    /// Steps that filled, selected, checked or uploaded.
    pub inputs: u64,
    /// The inputs that were typed, their total length, and how many were meant to be invalid.
    pub typed: u64,
    pub typed_characters: u64,
    pub typed_invalid: u64,
    /// Forms that were begun, and those carried through to the end of their flow.
    pub flows_started: u64,
    pub flows_finished: u64,
    /// Form submissions that tried to write, and those whose writes were all blocked.
    pub submissions: u64,
    pub submissions_blocked: u64,
    pub tarpits_escaped: u64,
}

/// A finding with who saw it and when. An agent reports a bug once, and again only with a shorter trail.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sighting {
    pub at_ms: u64,
    pub agent: u32,
    pub attempt: u32,
    pub step: u64,
    pub finding: Finding,
}

/// The result of replaying a sighting.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Confirmation {
    /// The id of the sighting's signature.
    pub bug: BugId,
    pub round: u32,
    pub at_ms: u64,
    pub replays: u32,
    /// All replays: confirmed. Some: flaky. None: unconfirmed.
    pub reproduced: u32,
    /// As the last successful replay saw it, with the shrunk trail. Its signature may be broader than the sighting's.
    pub finding: Option<Finding>,
    /// Empty, or one entry for each step of that trail, showing the screen just before the step.
    pub filmstrip: Vec<Option<Frame>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Frame {
    pub image: ImageId,
    /// Left, top, width and height of the widget acted on, in thousandths of the image.
    pub mark: Option<[u16; 4]>,
}

/// The result of replaying a confirmed bug in another environment.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Comparison {
    pub bug: BugId,
    pub outfit: Outfit,
    pub outcome: Compared,
}

/// The most telling sorts first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Compared {
    /// With the id that it has there, where a label or a browser's message may read otherwise.
    Reproduced(BugId),
    /// The trail ran to its end without the bug.
    Absent,
    BrokeOff(String),
}

/// The result of replaying a bug of an earlier run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rechecked {
    pub bug: BugId,
    pub outcome: Replayed,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Replayed {
    Reproduced(Box<Finding>),
    /// The trail ran to its end without the bug.
    Fixed,
    /// The step with this index, from 0, could not be taken.
    BrokeOff {
        step: usize,
        reason: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ScreenSeen {
    pub id: Key,
    pub name: String,
    /// From the path on.
    pub url: String,
    pub controls: Vec<Control>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Control {
    pub key: Key,
    pub label: String,
    /// Why agents may not use it.
    pub left_alone: Option<String>,
}

/// One accessibility rule that one screen breaks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Advisory {
    pub rule: String,
    /// `minor`, `moderate`, `serious` or `critical`.
    pub impact: String,
    pub help: String,
    pub help_url: String,
    pub screen: Key,
    /// Selectors of the first few offending elements.
    pub elements: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    /// Throng kept agents from another origin, which `--allow-origin` would open.
    Blocked {
        origin: String,
        what: Blocked,
    },
    /// The rule of this name in [`Plan::rules`] matched something.
    RuleMatched(String),
    LoginFailed {
        reason: String,
        screenshot: Option<ImageId>,
    },
    /// The crowd slowed down, for this reason.
    BackedOff(String),
    /// A worker cannot serve the campaign, for this reason.
    Refused(String),
    /// No worker can serve the campaign yet, for this reason.
    Waiting(String),
    /// The worker of this name had more agents than its processors could keep busy.
    Overloaded(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Blocked {
    Navigation,
    Write,
}

/// A run without an ending was killed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Completed,
    Interrupted,
    /// A blocker stopped the crowd.
    Blocked,
}

impl Record {
    /// The screenshots that the record refers to.
    pub fn images(&self) -> Vec<&ImageId> {
        match self {
            Self::Sighting(sighting) => sighting.finding.screenshot.iter().collect(),
            Self::Confirmation(confirmation) => (confirmation.filmstrip.iter().flatten().map(|frame| &frame.image))
                .chain(confirmation.finding.iter().filter_map(|finding| finding.screenshot.as_ref()))
                .collect(),
            Self::Recheck(recheck) => match &recheck.outcome {
                Replayed::Reproduced(finding) => finding.screenshot.iter().collect(),
                _ => Vec::new(),
            },
            Self::Character(record) => match &record.told {
                Told::Scenario(played) => played.screenshot.iter().collect(),
                _ => Vec::new(),
            },
            Self::Notice(Notice::LoginFailed { screenshot, .. }) => screenshot.iter().collect(),
            _ => Vec::new(),
        }
    }
}
