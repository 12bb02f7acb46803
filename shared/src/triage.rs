//! Triage: what a team has decided about its bugs, kept in a YAML file that it commits.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::signature::BugId;
use crate::yaml::{self, Entries, YamlError};

mod edit;

pub use edit::record;

pub const DEFAULT_FILE: &str = "throng-triage.yaml";
const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Triage {
    /// The file that `--triage` named, if the decisions are not from the default one.
    pub file: Option<String>,
    pub decisions: BTreeMap<BugId, Decision>,
    /// What the decisions are about, where the file says.
    pub titles: BTreeMap<BugId, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    #[serde(flatten)]
    pub ruling: Ruling,
    pub reason: String,
    /// For a false positive: where the feature is that a character did not find.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "decision", rename_all = "kebab-case")]
pub enum Ruling {
    /// A real bug that the team lives with for now.
    Accepted,
    NotABug,
    Duplicate {
        of: BugId,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum TriageError {
    #[error(transparent)]
    Yaml(#[from] YamlError),
    #[error("it has version {0}, and this Throng reads version {VERSION}; upgrade Throng")]
    Version(u32),
    #[error("bug {0} ends up a duplicate of itself; make one of the bugs the original")]
    Circle(BugId),
    #[error("its layout is not one that Throng can edit without loss; make the change by hand")]
    Layout,
}

#[derive(Deserialize)]
struct File {
    version: Option<u32>,
    bugs: Option<Entries<Entry>>,
}

#[derive(Deserialize)]
struct Entry {
    decision: Word,
    of: Option<String>,
    reason: String,
    route: Option<String>,
    title: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Word {
    Accepted,
    NotABug,
    Duplicate,
    Tradeoff,
    FalsePositive,
}

impl Triage {
    pub fn parse(text: &str) -> Result<Self, TriageError> {
        let file = yaml::parse::<File>(text);
        // A later version need not have today's shape, so its number is found without the reader.
        let scanned = || crate::pattern!(r"(?im)^\x{feff}?version *: *([0-9]+)").captures(text)?[1].parse().ok();
        if let Some(version) = file.as_ref().map_or_else(|_| scanned(), |file| file.version).filter(|v| *v > VERSION) {
            return Err(TriageError::Version(version));
        }
        let mut triage = Self::default();
        for (bug, entry) in file?.bugs.unwrap_or_default().0 {
            let id = BugId::try_from(bug.value.trim().to_owned()).map_err(|problem| bug.error(problem))?;
            triage.titles.extend(entry.title.clone().map(|title| (id.clone(), title)));
            let decision = entry.check().map_err(|problem| bug.error(format!("bug {id}: {problem}")))?;
            if triage.decisions.insert(id.clone(), decision).is_some() {
                return Err(bug.error(format!("bug {id} is listed twice; keep one entry")).into());
            }
        }
        triage.check_for_circles()?;
        Ok(triage)
    }

    /// The end of the chain of duplicates that starts at `bug`, which is `bug` itself if it is no duplicate.
    pub fn original<'a>(&'a self, bug: &'a BugId) -> &'a BugId {
        let chain = std::iter::successors(Some(bug), |bug| self.duplicated_by(bug));
        chain.take(self.decisions.len() + 1).last().unwrap_or(bug)
    }

    fn duplicated_by(&self, bug: &BugId) -> Option<&BugId> {
        match &self.decisions.get(bug)?.ruling {
            Ruling::Duplicate { of } => Some(of),
            _ => None,
        }
    }

    /// Follows each link once, however many chains share it.
    fn check_for_circles(&self) -> Result<(), TriageError> {
        let mut met_from = BTreeMap::new();
        for start in self.decisions.keys() {
            for bug in std::iter::successors(Some(start), |bug| self.duplicated_by(bug)) {
                match met_from.get(bug) {
                    Some(first) if *first == start => return Err(TriageError::Circle(bug.clone())),
                    Some(_) => break,
                    None => met_from.insert(bug, start),
                };
            }
        }
        Ok(())
    }
}

impl Entry {
    fn check(self) -> Result<Decision, String> {
        let ruling = match (self.decision, self.of) {
            (Word::Duplicate, Some(of)) => Ruling::Duplicate { of: of.trim().to_owned().try_into()? },
            (Word::Duplicate, None) => return Err("a duplicate needs `of:` with the original's id".to_owned()),
            (_, Some(_)) => return Err("only a duplicate has `of:`; remove it or change the decision".to_owned()),
            (Word::Accepted | Word::Tradeoff, None) => Ruling::Accepted,
            (Word::NotABug | Word::FalsePositive, None) => Ruling::NotABug,
        };
        let route = self.route.map(|route| route.trim().to_owned());
        if route.as_ref().is_some_and(|route| !route.starts_with('/') || ruling != Ruling::NotABug) {
            return Err("`route:` is for a false positive, and starts with `/`".to_owned());
        }
        match self.reason.trim() {
            "" => Err("`reason:` is empty; say in a few words why".to_owned()),
            reason => Ok(Decision { ruling, reason: reason.to_owned(), route }),
        }
    }
}

impl fmt::Display for Ruling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Accepted => f.write_str("accepted"),
            Self::NotABug => f.write_str("not a bug"),
            Self::Duplicate { of } => write!(f, "duplicate of {of}"),
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.ruling, self.reason)
    }
}
