//! A campaign: its target, its crowd and its budget.

mod assignment;

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::Url;

pub use self::assignment::{Assignment, Recheck, Sort};
use crate::character::Character;
use crate::config::Config;
use crate::environment::{Outfit, Platform};
use crate::finding::Finding;
use crate::key::Key;
use crate::model::ModelPlan;
use crate::persona::Persona;
use crate::signature::{BugId, Signature};

pub const MAX_AGENTS: u32 = 10_000;
/// An APK travels in parts of this size.
pub const APK_PART_BYTES: usize = 2 << 20;
pub const MAX_APK_PARTS: u32 = 512;
pub const MAX_DURATION: Duration = Duration::from_secs(7 * 24 * 3600);

/// Everything that workers need to run a campaign. It holds secrets; its [`Plan`] holds none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Campaign {
    pub plan: Plan,
    pub config: Config,
    /// The machine that submitted the campaign, which is the only one where a loopback target means the same app.
    pub host: String,
    /// Bugs of an earlier run to replay.
    pub rechecks: Vec<Recheck>,
}

impl Campaign {
    /// Whether `config` holds anything that must not rest in a shared store in clear.
    pub fn has_secrets(&self) -> bool {
        let Config { login, headers, values, reset, capabilities, .. } = &self.config;
        let is_plain = login.is_none() && reset.is_none() && headers.is_empty() && values.is_empty();
        !is_plain || capabilities.is_some() || self.config.model_keys().next().is_some()
    }

    /// The work that it starts with.
    pub fn assignments(&self) -> impl Iterator<Item = Assignment> {
        let explorers = (0..self.plan.agents).map(|agent| Assignment::Explore { agent });
        explorers.chain(self.rechecks.iter().map(|recheck| Assignment::Recheck(Box::new(recheck.clone()))))
    }

    /// What its workers must offer between them.
    pub fn platforms(&self) -> BTreeSet<Platform> {
        let rechecks = self.rechecks.iter().map(|recheck| recheck.finding.outfit.platform);
        let explored = (0..self.plan.agents).map(|agent| self.plan.outfit_of(agent));
        explored
            .chain(self.plan.setting.compared().iter().copied())
            .map(|outfit| outfit.platform)
            .chain(rechecks)
            .collect()
    }
}

/// The part of a campaign that is kept with its results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub id: String,
    /// A web address, or `android://PACKAGE/`.
    pub target: Url,
    /// Seconds since the Unix epoch.
    pub started_at: i64,
    /// None explore in a campaign that only replays.
    pub agents: u32,
    pub personas: Vec<Persona>,
    /// The whole budget, confirmation included.
    pub duration_ms: u64,
    /// The budget of each agent.
    pub steps: Option<u64>,
    pub seed: u64,
    pub task: Option<String>,
    pub allowed_origins: Vec<String>,
    pub parts: Parts,
    /// The include and exclude rules by name, so that the report can say which matched nothing.
    pub rules: Vec<String>,
    /// Whether agents sign in, and a replay therefore needs `throng.yaml`.
    pub signs_in: bool,
    /// Set only if the user named a model.
    pub model: Option<ModelPlan>,
    /// Whether every step of every agent is recorded, as a study needs.
    pub keeps_trails: bool,
    #[serde(default)]
    pub setting: Setting,
}

/// Where a campaign runs, and what the user has allowed there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    /// Agents are spread over these. With none, all have the default outfit.
    pub environments: Vec<Outfit>,
    /// How many parts the APK to install has, if there is one.
    pub apk_parts: u32,
    /// Whether the app's data may be cleared on a physical device.
    pub clears_app_data: bool,
    /// Whether a grid may be used although it cannot enforce the safe defaults.
    pub allows_unguarded_grid: bool,
}

impl Setting {
    /// The environments between which bugs are compared: none, if there is only one.
    pub fn compared(&self) -> &[Outfit] {
        if self.environments.len() > 1 { &self.environments } else { &[] }
    }
}

/// The parts of an agent that can be turned off, to measure what each buys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parts {
    pub share: bool,
    pub forms: bool,
    pub escapes: bool,
    /// The oracles for bugs that throw nothing, and the accessibility audit.
    pub heuristics: bool,
}

impl Default for Parts {
    fn default() -> Self {
        Self { share: true, forms: true, escapes: true, heuristics: true }
    }
}

impl Plan {
    /// Personas take turns, so their counts differ by one at most.
    pub fn persona_of(&self, agent: u32) -> &Persona {
        &self.personas[agent as usize % self.personas.len()]
    }

    /// Environments take turns too, and move on by one whenever a persona would meet the same again.
    pub fn outfit_of(&self, agent: u32) -> Outfit {
        let (environments, personas) = (&self.setting.environments, self.personas.len());
        let (agent_index, count) = (agent as usize, environments.len().max(1));
        let cycle = (1..count).map(|rounds| rounds * personas).find(|agents| agents % count == 0);
        let index = (agent_index + agent_index / cycle.unwrap_or(count * personas)) % count;
        let limits = self.persona_of(agent).outfit();
        let outfit =
            |skip: usize| environments.get((index + skip) % count).copied().unwrap_or_default().with_limits(limits);
        // A character passes over the platforms on which it cannot have its limits.
        (0..count).map(outfit).find(|outfit| outfit.fitted() == *outfit).unwrap_or_else(|| outfit(0).fitted())
    }

    /// A control may be dead in one environment alone, so where there are several, each has its own key for it.
    pub fn control_in(&self, control: Key, outfit: Outfit) -> Key {
        match self.setting.compared() {
            [] => control,
            _ => outfit.values().iter().fold(control, |key, value| key.and(value)),
        }
    }

    /// Each character with its name.
    pub fn characters(&self) -> impl Iterator<Item = (&str, &Character)> {
        self.personas.iter().filter_map(|persona| Some((persona.name.as_str(), persona.character.as_deref()?)))
    }

    /// The character that this agent plays. A character's further agents only explore.
    pub fn part_of(&self, agent: u32) -> Option<&Character> {
        self.personas.get(agent as usize)?.character.as_deref()
    }

    /// The character whose protocol stops the crowd at this finding of `bug`, and the entry of its `stop_on`.
    pub fn stops_on(&self, bug: &BugId, finding: &Finding) -> Option<(&str, &str)> {
        let ids = [Some(bug.clone()), Some(finding.signature.id()), finding.broad.as_ref().map(Signature::id)];
        self.characters()
            .filter(|(_, character)| !ids.iter().flatten().any(|id| character.settled.contains_key(id)))
            .find_map(|(name, character)| Some((name, character.protocol.stops_on(finding)?)))
    }

    /// When exploration stops. The rest is kept for confirming the last findings, and for comparing them.
    pub fn exploration_ms(&self) -> u64 {
        let kept_ms = match self.setting.compared() {
            [] => (self.duration_ms / 10).clamp(3_000, 20_000),
            environments => 15_000 * environments.len() as u64,
        };
        self.duration_ms - kept_ms.min(self.duration_ms / 3)
    }

    /// The Android app that is the target.
    pub fn package(&self) -> Option<&str> {
        self.target.host_str().filter(|_| self.target.scheme() == "android")
    }

    pub fn target_is_loopback(&self) -> bool {
        self.package().is_none() && is_loopback(&self.target)
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
