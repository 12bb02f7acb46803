//! Names for the user's rules, so that a report can say which of them matched nothing.

use super::{Config, Glob};

/// The list in `throng.yaml` that a rule belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleKind {
    IncludeUrl,
    IncludeWidget,
    ExcludeUrl,
    ExcludeWidget,
    Value,
}

impl RuleKind {
    /// The name of one rule, as in `exclude.urls: /admin/*`.
    pub fn name(self, pattern: &Glob) -> String {
        let list = match self {
            Self::IncludeUrl => "include.urls",
            Self::IncludeWidget => "include.widgets",
            Self::ExcludeUrl => "exclude.urls",
            Self::ExcludeWidget => "exclude.widgets",
            Self::Value => "values",
        };
        format!("{list}: {}", pattern.0)
    }
}

impl super::Invariant {
    /// An invariant counts as matched once it could be checked on some page.
    pub fn rule_name(&self) -> String {
        format!("invariants: {}", self.name)
    }
}

impl Config {
    /// The name of every include, exclude and values rule.
    pub fn rule_names(&self) -> Vec<String> {
        [
            (RuleKind::IncludeUrl, &self.include.urls),
            (RuleKind::IncludeWidget, &self.include.widgets),
            (RuleKind::ExcludeUrl, &self.exclude.urls),
            (RuleKind::ExcludeWidget, &self.exclude.widgets),
        ]
        .into_iter()
        .flat_map(|(kind, patterns)| patterns.iter().map(move |pattern| kind.name(pattern)))
        .chain(self.values.iter().map(|(pattern, _)| RuleKind::Value.name(pattern)))
        .chain(self.invariants.iter().map(super::Invariant::rule_name))
        .collect()
    }
}
