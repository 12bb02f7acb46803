//! A step as an agent took it. Only the campaigns of a study record these.

use serde::{Deserialize, Serialize};

use crate::trail::Step;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stride {
    pub agent: u32,
    pub attempt: u32,
    /// Its place in the attempt, from 1. Steps that could not be taken count too.
    pub number: u64,
    pub step: Step,
    pub answer: Answer,
}

/// What the app did about a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// The step could not be taken.
    Impossible,
    Nothing,
    /// The page changed, without a request.
    Changed,
    /// The server refused a request as the client's mistake.
    Rejected,
    /// The server answered a request otherwise, or the app stored something on the device.
    Served,
}
