//! The screens that a run reached, what is amiss on them, and where it could not go.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::record::Blocked;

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
