//! What `throng.yaml` says about the app under test.

mod android;
mod environments;
mod file;
mod login;
mod parse;
mod rule;
#[cfg(test)]
mod tests;
mod value;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::environment::Matrix;
use crate::model::ModelAccess;

pub use android::Android;
pub use rule::RuleKind;
pub use value::Sources;

/// Text that must reach the app and nothing else. It serialises in clear, so it belongs in no record.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Secret(pub String);

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[redacted]")
    }
}

/// The checked settings, with variables expanded and files read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Config {
    pub login: Option<Login>,
    /// Sent to the target and the login origins only.
    pub headers: BTreeMap<String, Secret>,
    /// Further pages to start from, absolute or relative to the target.
    pub start_urls: Vec<String>,
    /// Where a list is not empty, agents use only what it matches.
    pub include: Rules,
    pub exclude: Rules,
    /// Values for the fields whose label or name a glob matches.
    pub values: Vec<(Glob, String)>,
    pub reset: Option<ResetHook>,
    pub invariants: Vec<Invariant>,
    pub mask: Mask,
    pub android: Android,
    pub environments: Matrix,
    /// The JSON object that asks a WebDriver grid for a browser.
    pub capabilities: Option<Secret>,
    /// From the command line and the client's environment, not from the file.
    pub model: Option<ModelAccess>,
}

impl Config {
    pub fn model_keys(&self) -> impl Iterator<Item = &Secret> {
        self.model.iter().flat_map(|access| [&access.text.key, &access.vision.key]).flatten()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Login {
    /// The sign-in page, absolute or relative to the target. Without it, sign-in is looked for from the target.
    pub url: Option<String>,
    /// Other origins that take part in signing in.
    pub origins: Vec<String>,
    /// Empty only when `storage_state` is given.
    pub accounts: Vec<Account>,
    /// Where not empty, these replace the search for the sign-in form.
    pub steps: Vec<LoginStep>,
    /// The JSON text of a Playwright storage-state file.
    pub storage_state: Option<Secret>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Account {
    pub username: String,
    pub password: Secret,
    /// The Base32 seed of time-based one-time codes.
    pub totp: Option<Secret>,
    pub role: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LoginStep {
    Open(String),
    Click(Glob),
    /// In `value`, `{username}`, `{password}` and `{totp}` stand for the agent's account.
    Fill {
        field: Glob,
        value: Secret,
    },
    Press(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// Matched against the whole URL, the URL from its path on, and the path alone.
    pub urls: Vec<Glob>,
    /// Matched against a widget's label, name and test id.
    pub widgets: Vec<Glob>,
}

/// A request that restores the app's data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResetHook {
    /// Absolute, or relative to the target.
    pub url: String,
    pub method: String,
}

/// Something that must hold on every page that `url` matches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Invariant {
    pub name: String,
    pub url: Option<Glob>,
    pub rule: InvariantRule,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InvariantRule {
    /// The page never shows this text.
    NeverText(String),
    /// The page always shows this text.
    AlwaysText(String),
    /// This JavaScript expression is never false.
    Script(String),
}

/// What screenshots leave out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mask {
    /// Matched against a field's label and name.
    pub fields: Vec<Glob>,
    /// CSS selectors.
    pub regions: Vec<String>,
}

/// A pattern in which `*` stands for any text and letter case does not count.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Glob(pub String);

impl Glob {
    pub fn matches(&self, text: &str) -> bool {
        wildmatch::WildMatchPattern::<'*', '\0'>::new_case_insensitive(&self.0).matches(text)
    }

    pub fn matches_url(&self, url: &str) -> bool {
        let local = crate::route::local_part(url);
        [url, local, local.split(['?', '#']).next().unwrap_or(local)].into_iter().any(|part| self.matches(part))
    }
}
