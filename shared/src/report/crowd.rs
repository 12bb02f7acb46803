//! Who took part in a run, and where.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Spending;
use crate::environment::Outfit;
use crate::persona::Persona;
use crate::record::Tally;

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
pub struct Environment {
    pub name: String,
    pub outfit: Outfit,
    /// How many agents explored in it, and the steps of them all.
    pub agents: usize,
    pub steps: u64,
}
