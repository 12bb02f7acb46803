//! Findings: one sighting of a fault by an oracle.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::character::Outfit;
use crate::key::Key;
use crate::signature::Signature;
use crate::trail::Step;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Crash,
    Hang,
    HttpError,
    Exception,
    ConsoleError,
    BlankPage,
    StuckLoading,
    LostData,
    DuplicateRecord,
    UnescapedInput,
    GarbledInput,
    BrokenLink,
    BrokenImage,
    DeadControl,
    BadText,
    Layout,
    Invariant,
    ModelJudged,
    KeyboardTrap,
    KeyboardUnreachable,
    InvisibleFocus,
    UnlabelledForm,
    UnlabelledControl,
}

/// The gravest sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Critical,
    High,
    Medium,
    Low,
}

impl Kind {
    /// A heuristic finding is a suspicion, and no bug until a replay confirms it.
    pub fn is_heuristic(self) -> bool {
        !matches!(self, Self::Crash | Self::Hang | Self::HttpError | Self::Exception | Self::ConsoleError)
    }

    /// Whether only a walk through the page with the Tab key shows it.
    pub fn needs_a_tour(self) -> bool {
        matches!(self, Self::KeyboardTrap | Self::KeyboardUnreachable | Self::InvisibleFocus)
    }

    pub fn severity(self) -> Severity {
        use Kind::*;
        match self {
            Crash | Hang | LostData => Severity::Critical,
            HttpError | Exception | BlankPage | StuckLoading | DuplicateRecord | UnescapedInput | Invariant => {
                Severity::High
            }
            GarbledInput | BrokenLink | BrokenImage | DeadControl | BadText | Layout | ModelJudged => Severity::Medium,
            KeyboardTrap | UnlabelledForm => Severity::High,
            KeyboardUnreachable | InvisibleFocus | UnlabelledControl => Severity::Medium,
            ConsoleError => Severity::Low,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Finding {
    pub signature: Signature,
    /// The signature without the field that seems to trigger the fault. If the fault is also seen under this one,
    /// the field was a bystander and both are one bug.
    pub broad: Option<Signature>,
    /// What, where and when.
    pub title: String,
    /// What happened.
    pub message: String,
    /// What should have happened.
    pub expected: String,
    /// The page on which it showed.
    pub url: String,
    pub evidence: Evidence,
    pub trail: Vec<Step>,
    /// Trails that probably lead to the same fault, best first. Confirmation tries them before `trail`.
    #[serde(default)]
    pub shortcuts: Vec<Vec<Step>>,
    /// The role of the account that was signed in.
    pub role: Option<String>,
    /// A control that seemed dead. The finding is void if anyone saw that control respond.
    pub control: Option<Key>,
    /// The server failed while other agents were writing too. That is no bug unless it recurs with nobody else there.
    #[serde(default)]
    pub crowded: bool,
    /// What its finder had to work with, and a replay therefore gets.
    #[serde(default)]
    pub outfit: Outfit,
    pub screenshot: Option<ImageId>,
}

impl Finding {
    pub fn kind(&self) -> Kind {
        self.signature.kind
    }

    /// Whether both are sightings of one fault.
    pub fn is_same_fault(&self, other: &Finding) -> bool {
        self.signature == other.signature
            || self.broad.as_ref().unwrap_or(&self.signature) == other.broad.as_ref().unwrap_or(&other.signature)
    }
}

/// The raw facts, kept so that a later version can group them anew.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Evidence {
    /// Innermost first.
    pub stack: Vec<StackFrame>,
    pub request: Option<Exchange>,
    /// Console errors and uncaught errors of the same step.
    pub console: Vec<String>,
    /// The token, typed text, image URL or invariant that is at fault.
    pub detail: String,
    /// The tag and classes of the element that is at fault, as a CSS selector.
    pub element: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct StackFrame {
    pub function: String,
    pub url: String,
    /// Counted from 1.
    pub line: u32,
    pub column: u32,
}

/// A request and its reply.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Exchange {
    pub method: String,
    pub url: String,
    pub status: u16,
    /// The start of a failed reply, as text.
    pub body: String,
}

/// The file name of a JPEG screenshot: a hash of its content.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct ImageId(String);

impl ImageId {
    pub fn of(jpeg: &[u8]) -> Self {
        Self(format!("{:.32x}.jpg", Sha256::digest(jpeg)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for ImageId {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match crate::pattern!(r"^[0-9a-f]{32}\.jpg$").is_match(&name) {
            true => Ok(Self(name)),
            false => Err(format!("{name:?} is not the name of a screenshot")),
        }
    }
}
