//! Personas: the data that makes one agent behave unlike another.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How an agent orders its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mindset {
    /// Works through a screen in order and finishes a flow.
    Sequential,
    /// Jumps about and abandons flows.
    Divergent,
}

/// Which widgets an agent prefers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// Clicks widely.
    Click,
    /// Heads for the core functions and the task.
    Core,
    /// Seeks out inputs.
    Input,
}

/// What an agent types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum InputHabit {
    Short,
    Long,
    Invalid,
}

/// A dimension that is left out is drawn afresh at every step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Persona {
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub mindset: Option<Mindset>,
    pub strategy: Option<Strategy>,
    pub input: Option<InputHabit>,
    /// The role of the accounts that this persona signs in with.
    pub role: Option<String>,
}
