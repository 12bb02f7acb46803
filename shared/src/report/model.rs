//! What a run asked of a model.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{BrainKind, JournalEntry};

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
