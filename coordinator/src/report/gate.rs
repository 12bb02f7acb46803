//! What fails a run.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Serialize};
use throng_shared::finding::{Kind, Severity};
use throng_shared::triage::Triage;

use super::baseline::Baseline;
use super::characters::Bar;

/// Everything besides the records that decides a verdict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    pub fail_on: FailOn,
    pub bar: Bar,
    pub triage: Triage,
    pub baseline: Option<Baseline>,
}

/// The value of `--fail-on`. A bug is covered by its severity or by its kind; a model-judged one only by its kind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct FailOn {
    threshold: Option<Severity>,
    kinds: BTreeSet<Kind>,
    advisories: bool,
    only_new: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum FailOnError {
    #[error(
        "{0:?} is nothing to fail on; give a comma list of a severity (critical, high, medium, low), \
         kinds of bug (such as exception or broken-link), `advisories` and `new`, or give `never`"
    )]
    Unknown(String),
    #[error("`never` contradicts the rest of the list; give it alone")]
    NeverAndMore,
}

impl FailOn {
    const NEVER: Self = Self { threshold: None, kinds: BTreeSet::new(), advisories: false, only_new: false };

    pub(super) fn is_never(&self) -> bool {
        *self == Self::NEVER
    }

    pub(super) fn covers(&self, kind: Kind, is_known: bool) -> bool {
        let is_grave =
            self.threshold.is_some_and(|threshold| kind.severity() <= threshold && kind != Kind::ModelJudged);
        (is_grave || self.kinds.contains(&kind)) && !(self.only_new && is_known)
    }

    pub(super) fn covers_advisory(&self, is_known: bool) -> bool {
        self.advisories && !(self.only_new && is_known)
    }
}

impl Default for FailOn {
    fn default() -> Self {
        Self { threshold: Some(Severity::Medium), ..Self::NEVER }
    }
}

impl FromStr for FailOn {
    type Err = FailOnError;

    fn from_str(list: &str) -> Result<Self, FailOnError> {
        let words: Vec<String> = list.split(',').map(|word| word.trim().to_lowercase()).collect();
        let mut fail_on = Self::NEVER;
        for word in &words {
            let name = StrDeserializer::<Error>::new(word);
            match (word.as_str(), Severity::deserialize(name), Kind::deserialize(name)) {
                ("never", ..) if words.len() == 1 => return Ok(fail_on),
                ("never", ..) => return Err(FailOnError::NeverAndMore),
                ("advisories", ..) => fail_on.advisories = true,
                ("new", ..) => fail_on.only_new = true,
                (_, Ok(severity), _) => fail_on.threshold = fail_on.threshold.max(Some(severity)),
                (_, _, Ok(kind)) => fail_on.kinds.extend([kind]),
                _ => return Err(FailOnError::Unknown(word.clone())),
            }
        }
        if fail_on.threshold.is_none() && fail_on.kinds.is_empty() {
            fail_on.threshold = Self::default().threshold;
        }
        Ok(fail_on)
    }
}

impl fmt::Display for FailOn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<String> = (self.threshold.iter().map(Severity::to_string))
            .chain(self.kinds.iter().map(Kind::to_string))
            .chain(self.advisories.then(|| "advisories".to_owned()))
            .chain(self.only_new.then(|| "new".to_owned()))
            .collect();
        if words.is_empty() { f.write_str("never") } else { f.write_str(&words.join(",")) }
    }
}

impl From<FailOn> for String {
    fn from(fail_on: FailOn) -> Self {
        fail_on.to_string()
    }
}

impl TryFrom<String> for FailOn {
    type Error = FailOnError;

    fn try_from(list: String) -> Result<Self, FailOnError> {
        list.parse()
    }
}
