//! Characters: personas that come to get something done, and say whether the app is ready for them.

pub(crate) mod file;
mod protocol;
mod result;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::protocol::Protocol;
pub use self::result::*;
use crate::config::Glob;
pub use crate::environment::{Device, Means, Network, Outfit};
use crate::key::Key;
use crate::pattern;
use crate::signature::BugId;
use crate::triage::{Ruling, Triage};

/// How many moves a character of moderate comfort, and in no hurry, gives one scenario.
const PATIENCE: u32 = 24;

/// The examples that come with Throng, by the name that `throng personas --new` takes.
pub const EXAMPLES: [(&str, &str); 5] = [
    ("first-time", include_str!("../../../personas/characters/first-time.yaml")),
    ("expert", include_str!("../../../personas/characters/expert.yaml")),
    ("phone", include_str!("../../../personas/characters/phone.yaml")),
    ("keyboard", include_str!("../../../personas/characters/keyboard.yaml")),
    ("screen-reader", include_str!("../../../personas/characters/screen-reader.yaml")),
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Character {
    pub title: String,
    pub experience: String,
    pub technical_comfort: String,
    pub context: String,
    pub voice: String,
    pub goals: Vec<String>,
    pub scenarios: Vec<Scenario>,
    /// Never empty.
    pub criteria: Vec<Criterion>,
    /// Each label with its address.
    pub known_routes: Vec<(String, String)>,
    pub protocol: Protocol,
    pub outfit: Outfit,
    pub patience: Option<u32>,
    /// What the team has decided already. From the triage file.
    pub settled: BTreeMap<BugId, Settled>,
    /// The scenarios that a resumed run takes over.
    pub finished: Vec<Played>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scenario {
    pub name: String,
    pub description: String,
    pub success: String,
    pub check: Option<Success>,
}

/// Success as a machine can tell it. All the parts that are given must hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Success {
    pub url: Option<Glob>,
    pub text: Vec<String>,
    /// A method, or `*`, and an address.
    pub request: Option<(Glob, Glob)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Criterion {
    pub name: String,
    pub weight: Weight,
    pub question: String,
    /// Where these and `checks` are empty, only a model can rate it.
    pub scenarios: Vec<String>,
    pub checks: Vec<Check>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Weight {
    Critical,
    High,
    #[default]
    Medium,
    Low,
}

/// Something that Throng finds out by rule, on the screens that a character sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    NoBugs,
    Keyboard,
    Focus,
    Labels,
    Contrast,
    Layout,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settled {
    pub title: String,
    pub note: String,
    /// Where the feature is that a character did not find.
    pub route: Option<String>,
    pub is_false_positive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comfort {
    Low,
    Moderate,
    High,
}

impl Weight {
    pub fn points(self) -> u32 {
        4 - self as u32
    }
}

impl Criterion {
    pub fn is_for_a_model(&self) -> bool {
        self.scenarios.is_empty() && self.checks.is_empty()
    }
}

impl Character {
    /// By the first word of `technical_comfort` that names a level.
    pub fn comfort(&self) -> Comfort {
        let levels = pattern!(
            r"(?i)\b(?:(low|none|not|minimal|little|beginner|novice|basic)|(high|expert|advanced|strong)|moderate|medium)\b"
        );
        match levels.captures(&self.technical_comfort) {
            Some(level) if level.get(1).is_some() => Comfort::Low,
            Some(level) if level.get(2).is_some() => Comfort::High,
            _ => Comfort::Moderate,
        }
    }

    pub fn is_hurried(&self) -> bool {
        pattern!(r"(?i)\b(impatient|hurried|in a (hurry|rush)|rushed|busy|pressured|no time)\b|n.t have time")
            .is_match(&self.voice)
    }

    /// How many moves it gives one scenario. Filling in and sending a form is one move.
    pub fn moves(&self) -> u32 {
        let by_comfort = match self.comfort() {
            Comfort::Low => PATIENCE * 2 / 3,
            Comfort::Moderate => PATIENCE,
            Comfort::High => PATIENCE * 4 / 3,
        };
        self.patience.unwrap_or(if self.is_hurried() { by_comfort / 2 } else { by_comfort })
    }

    pub fn learn(&mut self, triage: &Triage) {
        let settled = triage.decisions.iter().filter(|(id, _)| triage.decisions.contains_key(triage.original(id)));
        let settled = settled.map(|(id, decision)| {
            let (title, note) = (triage.titles.get(id).cloned().unwrap_or_default(), decision.reason.clone());
            let is_false_positive = decision.ruling == Ruling::NotABug;
            (id.clone(), Settled { title, note, route: decision.route.clone(), is_false_positive })
        });
        self.settled = settled.collect();
    }
}

/// The same in every run for one character's item about one subject.
pub fn item_id(character: &str, subject: &str) -> BugId {
    let key = Key::of("item").and(&character.to_lowercase()).and(&subject.to_lowercase());
    key.to_string()[..10].to_owned().try_into().expect("a key is hexadecimal")
}
