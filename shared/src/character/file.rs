//! A persona file as it is written. The comments become the descriptions in its schema.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Character, Check, Criterion, Device, Means, Network, Outfit, Protocol, Scenario, Success, Weight};
use crate::config::Glob;
use crate::pattern;
use crate::persona::{InputHabit, Mindset, Strategy};
use crate::yaml::{Entries, Located, YamlError};

type Text = Located<String>;

/// The most scenarios, and the most criteria.
const MAX_ENTRIES: usize = 100;

/// A persona for Throng. With any key besides `name`, `description`, `role` and the three dimensions, it is a character.
#[derive(Deserialize, JsonSchema)]
#[schemars(title = "Persona", deny_unknown_fields)]
pub struct PersonaFile {
    pub name: Text,
    pub description: Option<String>,
    pub mindset: Option<Mindset>,
    pub strategy: Option<Strategy>,
    pub input: Option<InputHabit>,
    /// The role of the accounts that it signs in with.
    pub role: Option<String>,
    title: Option<String>,
    experience: Option<String>,
    /// Free text. The first word that names a level (low, moderate, high) shapes how it navigates.
    technical_comfort: Option<String>,
    context: Option<String>,
    /// How it speaks. An impatient voice gives up sooner.
    voice: Option<String>,
    goals: Option<Vec<String>>,
    scenarios: Option<Vec<ScenarioFile>>,
    evaluation_criteria: Option<Vec<CriterionFile>>,
    /// Addresses that it knows, each under a label.
    known_routes: Option<Entries<Text>>,
    critical_bug_protocol: Option<ProtocolFile>,
    /// Without this key, `title`, `experience` or `context` may say that it uses a screen reader or only the keyboard.
    uses: Option<Means>,
    device: Option<Device>,
    network: Option<Network>,
    /// How many moves it gives one scenario.
    patience: Option<Located<u32>>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
struct ScenarioFile {
    name: Text,
    /// What to do. Values in quotes are typed or chosen.
    description: Option<String>,
    /// Success in prose, for a model to judge.
    success: Option<String>,
    /// Success as a machine can tell it.
    check: Option<Located<SuccessFile>>,
}

/// All the parts that are given must hold.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
struct SuccessFile {
    /// The page's address, in which `*` stands for any text.
    url: Option<Text>,
    /// Text that the page shows.
    #[schemars(with = "Option<OneOrMore<String>>")]
    text: Option<Vec<Text>>,
    /// A request that was answered without an error, such as `POST /api/orders*`.
    request: Option<Text>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
struct CriterionFile {
    name: Text,
    weight: Option<Weight>,
    question: Option<String>,
    /// The names of the scenarios that decide it.
    #[schemars(with = "Option<OneOrMore<String>>")]
    scenarios: Option<Vec<Text>>,
    /// The checks that decide it.
    #[schemars(with = "Option<OneOrMore<Check>>")]
    checks: Option<Vec<Check>>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
struct ProtocolFile {
    /// The kinds of bug that stop the whole crowd: a list, or one line with commas.
    #[schemars(with = "Option<OneOrMore<String>>")]
    stop_on: Option<Vec<String>>,
    #[schemars(with = "Option<OneOrMore<String>>")]
    continue_on: Option<Vec<String>>,
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only describes what the reader takes")]
enum OneOrMore<T> {
    One(T),
    More(Vec<T>),
}

fn line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn prose(text: Option<&String>) -> String {
    text.map(|text| text.trim().to_owned()).unwrap_or_default()
}

fn filled(text: &Text, key: &str) -> Result<String, YamlError> {
    Some(line(&text.value)).filter(|line| !line.is_empty()).ok_or_else(|| text.error(format!("`{key}` is empty")))
}

fn address(text: &Text, written: &str) -> Result<String, YamlError> {
    match pattern!(r"^(/|\*|https?://)").is_match(written.trim()) {
        true => Ok(written.trim().to_owned()),
        false => Err(text.error("an address starts with `/`, as in /orders")),
    }
}

fn distinct<'a>(names: impl Iterator<Item = &'a Text>, what: &str) -> Result<(), YamlError> {
    let mut lines = std::collections::BTreeMap::new();
    for name in names {
        if let Some(first) = lines.insert(filled(name, "name")?.to_lowercase(), name.line) {
            return Err(name.error(format!("the {what} on line {first} has the same name; rename one of the two")));
        }
        if lines.len() > MAX_ENTRIES {
            return Err(name.error(format!("this is {what} number {}; split the character in two", lines.len())));
        }
    }
    Ok(())
}

impl PersonaFile {
    pub fn character(&self) -> Result<Option<Character>, YamlError> {
        distinct(self.scenarios.iter().flatten().map(|scenario| &scenario.name), "scenario")?;
        distinct(self.evaluation_criteria.iter().flatten().map(|criterion| &criterion.name), "criterion")?;
        if let Some(patience) = self.patience.as_ref().filter(|patience| !(1..=1000).contains(&patience.value)) {
            return Err(patience.error("`patience` must be between 1 and 1000"));
        }
        let routes = self.known_routes.iter().flat_map(|routes| &routes.0);
        let routes = routes.map(|(label, route)| Ok((line(&label.value), address(route, &route.value)?)));
        let mut character = Character {
            title: line(&prose(self.title.as_ref())),
            experience: prose(self.experience.as_ref()),
            technical_comfort: prose(self.technical_comfort.as_ref()),
            context: prose(self.context.as_ref()),
            voice: prose(self.voice.as_ref()),
            goals: self.goals.iter().flatten().map(|goal| line(goal)).collect(),
            scenarios: self.scenarios.iter().flatten().map(ScenarioFile::check).collect::<Result<_, _>>()?,
            known_routes: routes.collect::<Result<_, YamlError>>()?,
            protocol: self.critical_bug_protocol.as_ref().map(ProtocolFile::check).unwrap_or_default(),
            patience: self.patience.as_ref().map(|patience| patience.value),
            ..Character::default()
        };
        character.outfit = Outfit {
            uses: self.uses.unwrap_or_else(|| implied_means(&character)),
            device: self.device.unwrap_or_default(),
            network: self.network.unwrap_or_default(),
            ..Outfit::default()
        };
        let criteria = self.evaluation_criteria.iter().flatten().map(|criterion| criterion.check(&character));
        character.criteria = criteria.collect::<Result<_, _>>()?;
        if character == Character::default() {
            return Ok(None);
        }
        if character.scenarios.is_empty() {
            let goal =
                |goal: &String| Scenario { name: goal.clone(), description: goal.clone(), ..Scenario::default() };
            character.scenarios = character.goals.iter().take(MAX_ENTRIES).map(goal).collect();
        }
        if character.criteria.is_empty() {
            character.criteria = implied_criteria(&character);
        }
        Ok(Some(character))
    }
}

fn implied_means(character: &Character) -> Means {
    let about = format!("{}. {}. {}", character.title, character.experience, character.context);
    let affirmed = pattern!(r"(?i)(\b(not|never|no)\b|n.t\b)[^.,;]*").replace_all(&about, "");
    if pattern!(r"(?i)screen[\s-]?reader|\b(nvda|jaws|voiceover|talkback)\b").is_match(&affirmed) {
        Means::ScreenReader
    } else if pattern!(r"(?i)keyboard[\s-]+only|only\s+(the\s+|a\s+)?keyboard").is_match(&affirmed)
        || character.protocol.stop_on.iter().any(|name| name == "keyboard-trap")
    {
        Means::Keyboard
    } else {
        Means::Mouse
    }
}

/// One for each scenario, and one for each check that suits the character.
fn implied_criteria(character: &Character) -> Vec<Criterion> {
    let scenarios = character.scenarios.iter().map(|scenario| Criterion {
        name: scenario.name.clone(),
        scenarios: vec![scenario.name.clone()],
        ..Criterion::default()
    });
    let checks = [
        (character.scenarios.is_empty(), "No bugs", Check::NoBugs),
        (character.outfit.has_only_keys(), "Keyboard", Check::Keyboard),
        (character.outfit.uses == Means::ScreenReader, "Labels", Check::Labels),
    ];
    let checks = checks.into_iter().filter(|(suits, ..)| *suits).map(|(_, name, check)| Criterion {
        name: name.to_owned(),
        checks: vec![check],
        ..Criterion::default()
    });
    scenarios.chain(checks).collect()
}

impl ScenarioFile {
    fn check(&self) -> Result<Scenario, YamlError> {
        let name = line(&self.name.value);
        Ok(Scenario {
            description: line(self.description.as_ref().unwrap_or(&name)),
            success: line(&prose(self.success.as_ref())),
            check: self.check.as_ref().map(success).transpose()?,
            name,
        })
    }
}

fn success(file: &Located<SuccessFile>) -> Result<Success, YamlError> {
    let request = |text: &Text| {
        let (method, url) = text.value.trim().split_once(' ').unwrap_or(("*", &text.value));
        Ok::<_, YamlError>((Glob(method.to_owned()), Glob(address(text, url)?)))
    };
    let success = Success {
        url: file.value.url.as_ref().map(|url| address(url, &url.value).map(Glob)).transpose()?,
        text: file.value.text.iter().flatten().map(|text| filled(text, "text")).collect::<Result<_, _>>()?,
        request: file.value.request.as_ref().map(request).transpose()?,
    };
    match success == Success::default() {
        true => Err(file.error("a check needs at least one of url, text, request")),
        false => Ok(success),
    }
}

impl CriterionFile {
    fn check(&self, character: &Character) -> Result<Criterion, YamlError> {
        let names = || character.scenarios.iter().map(|scenario| scenario.name.as_str());
        let scenario = |wanted: &Text| {
            let found = names().find(|name| name.to_lowercase() == line(&wanted.value).to_lowercase());
            let all = crate::text::clip(&names().collect::<Vec<_>>().join(", "), 300);
            found.map(str::to_owned).ok_or_else(|| wanted.error(format!("no scenario has this name; there are: {all}")))
        };
        let (checks, outfit) = (self.checks.clone().unwrap_or_default(), character.outfit);
        if !outfit.has_only_keys() && checks.iter().any(|check| matches!(check, Check::Keyboard | Check::Focus)) {
            return Err(self.name.error("the checks `keyboard` and `focus` need `uses: keyboard` or `screen-reader`"));
        }
        if outfit.uses != Means::ScreenReader && checks.contains(&Check::Labels) {
            return Err(self.name.error("the check `labels` needs `uses: screen-reader`"));
        }
        Ok(Criterion {
            name: line(&self.name.value),
            weight: self.weight.unwrap_or_default(),
            question: line(&prose(self.question.as_ref())),
            scenarios: self.scenarios.iter().flatten().map(scenario).collect::<Result<_, _>>()?,
            checks,
        })
    }
}

impl ProtocolFile {
    fn check(&self) -> Protocol {
        let names = |list: &Option<Vec<String>>| {
            let names = list.iter().flatten().flat_map(|names| names.split(','));
            names
                .map(|name| line(name).to_lowercase().replace(['_', ' '], "-"))
                .filter(|name| !name.is_empty())
                .collect()
        };
        Protocol { stop_on: names(&self.stop_on), continue_on: names(&self.continue_on) }
    }
}
