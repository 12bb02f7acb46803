//! The pieces of work that a campaign is cut into.

use serde::{Deserialize, Serialize};

use super::Plan;
use crate::environment::{Outfit, Platform};
use crate::finding::Finding;
use crate::signature::BugId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recheck {
    pub bug: BugId,
    pub finding: Finding,
}

/// A piece of work that a worker leases.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Assignment {
    Explore {
        agent: u32,
    },
    /// Replay a finding of this campaign, then shrink it. A later round has a later sighting.
    Confirm {
        round: u32,
        finding: Box<Finding>,
    },
    /// Replay a bug of an earlier run as it is.
    Recheck(Box<Recheck>),
    /// Replay a confirmed bug with another outfit.
    Compare {
        bug: BugId,
        finding: Box<Finding>,
        outfit: Outfit,
    },
}

/// What a worker keeps separate room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Explore,
    /// First confirmations, and rechecks.
    Check,
    /// Replays of a confirmed bug in other environments, which come last.
    Compare,
}

impl Sort {
    pub const ALL: [Self; 3] = [Self::Explore, Self::Check, Self::Compare];
}

impl Assignment {
    pub fn sort(&self) -> Sort {
        match self {
            Self::Explore { .. } => Sort::Explore,
            Self::Confirm { .. } | Self::Recheck(_) => Sort::Check,
            Self::Compare { .. } => Sort::Compare,
        }
    }

    /// Only a worker that offers this platform can do it.
    pub fn platform(&self, plan: &Plan) -> Platform {
        match self {
            Self::Explore { agent } => plan.outfit_of(*agent).platform,
            Self::Confirm { finding, .. } => finding.outfit.platform,
            Self::Recheck(recheck) => recheck.finding.outfit.platform,
            Self::Compare { outfit, .. } => outfit.platform,
        }
    }

    /// Unique within a campaign, so that offering an assignment twice is harmless.
    pub fn id(&self) -> String {
        match self {
            Self::Explore { agent } => format!("explore/{agent}"),
            Self::Confirm { round, finding } => format!("confirm/{}/{round}", finding.signature.id()),
            Self::Recheck(recheck) => format!("recheck/{}", recheck.bug),
            Self::Compare { bug, outfit, .. } => format!("compare/{bug}/{}", outfit.values().join(",")),
        }
    }
}
