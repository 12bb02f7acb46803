//! Models: which ones a campaign may ask, within what limits, and what came of asking.

use std::iter::Sum;
use std::ops::Add;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::config::Secret;
use crate::key::Key;
use crate::trail::StepVerdict;

/// What picks the agents' steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum BrainKind {
    Builtin,
    Hybrid,
    Llm,
}

/// The models that the user named. Their addresses and keys are in [`ModelAccess`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelPlan {
    pub brain: BrainKind,
    pub text: NamedModel,
    /// Gets the questions that have a picture. Without it, none is sent.
    pub vision: Option<NamedModel>,
    pub limits: Limits,
    /// What the check before the run used.
    pub checked: Usage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedModel {
    pub name: String,
    pub price: Option<Price>,
}

/// In millionths of a US dollar for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Price {
    pub input: u64,
    pub output: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// For the whole crowd, as are the next two.
    pub tokens: Option<u64>,
    pub microdollars: Option<u64>,
    pub concurrency: u32,
    /// For one call, as are the next two.
    pub timeout_ms: u64,
    pub reply_tokens: u32,
    /// The most that one screenshot is taken to cost.
    pub image_tokens: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelAccess {
    pub text: Endpoint,
    pub vision: Endpoint,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Endpoint {
    pub api: Api,
    /// Its path ends in a slash.
    pub url: Url,
    pub key: Option<Secret>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    OpenAi,
    Anthropic,
    Gemini,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Usage {
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub images: u64,
    /// Zero where the price is unknown.
    pub microdollars: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ModelRecord {
    Call(Call),
    Outage(Outage),
    Step(JournalEntry),
}

/// One request. It is recorded as it is sent, and again as it ends. Of the two, the greater is the later.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Call {
    pub id: Key,
    pub state: CallState,
    pub started_ms: u64,
    /// None for a replay.
    pub agent: Option<u32>,
    pub purpose: String,
    /// Estimated, unless the provider has counted.
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallState {
    Sent,
    Failed,
    Answered,
}

/// From this time on, agents went without the model.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Outage {
    pub at_ms: u64,
    pub reason: String,
}

/// A step that a model chose or judged.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct JournalEntry {
    pub at_ms: u64,
    pub agent: u32,
    /// The step as an instruction to a person.
    pub sentence: String,
    pub intent: String,
    pub verdict: Option<StepVerdict>,
}

impl ModelPlan {
    pub fn is_priced(&self) -> bool {
        self.vision.iter().chain([&self.text]).all(|model| model.price.is_some())
    }
}

impl NamedModel {
    /// One call to this model.
    pub fn usage(&self, input_tokens: u64, output_tokens: u64, images: u64) -> Usage {
        let cost = |price: Price| {
            let part = |tokens: u64, price: u64| tokens.saturating_mul(price).div_ceil(1_000_000);
            part(input_tokens, price.input) + part(output_tokens, price.output)
        };
        Usage { calls: 1, input_tokens, output_tokens, images, microdollars: self.price.map_or(0, cost) }
    }
}

impl Limits {
    /// Whether `usage` fits into this many hundredths of the budget.
    pub fn allow(&self, usage: Usage, percent: u64) -> bool {
        let fits = |used: u64, limit: Option<u64>| {
            limit.is_none_or(|limit| u128::from(used) * 100 <= u128::from(limit) * u128::from(percent))
        };
        fits(usage.tokens(), self.tokens) && fits(usage.microdollars, self.microdollars)
    }
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens + self.output_tokens
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            calls: self.calls + other.calls,
            input_tokens: self.input_tokens + other.input_tokens,
            output_tokens: self.output_tokens + other.output_tokens,
            images: self.images + other.images,
            microdollars: self.microdollars + other.microdollars,
        }
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), Add::add)
    }
}
