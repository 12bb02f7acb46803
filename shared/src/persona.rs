//! Personas: the data that makes one agent behave unlike another.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::character::file::PersonaFile;
use crate::character::{Character, Outfit};
use crate::yaml::{self, YamlError};

const MAX_NAME_LENGTH: usize = 64;

const BUILTIN: [&str; 10] = [
    include_str!("../../personas/a.yaml"),
    include_str!("../../personas/b.yaml"),
    include_str!("../../personas/c.yaml"),
    include_str!("../../personas/d.yaml"),
    include_str!("../../personas/e.yaml"),
    include_str!("../../personas/f.yaml"),
    include_str!("../../personas/g.yaml"),
    include_str!("../../personas/h.yaml"),
    include_str!("../../personas/i.yaml"),
    include_str!("../../personas/x.yaml"),
];

/// How an agent orders its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mindset {
    /// Works through a screen in order and finishes a flow.
    Sequential,
    /// Jumps about and abandons flows.
    Divergent,
}

/// Which widgets an agent prefers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// Clicks widely.
    Click,
    /// Heads for the core functions and the task.
    Core,
    /// Seeks out inputs.
    Input,
}

/// What an agent types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum InputHabit {
    Short,
    Long,
    Invalid,
}

/// A dimension that is left out is drawn afresh at every step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Persona {
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub mindset: Option<Mindset>,
    pub strategy: Option<Strategy>,
    pub input: Option<InputHabit>,
    /// The role of the accounts that this persona signs in with.
    pub role: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub character: Option<Box<Character>>,
}

impl Persona {
    /// A to I, then X.
    pub fn builtin() -> Vec<Persona> {
        BUILTIN.iter().map(|text| Self::parse(text).expect("a built-in persona is valid")).collect()
    }

    /// Reads and checks the text of a persona file.
    pub fn parse(text: &str) -> Result<Persona, YamlError> {
        let file: PersonaFile = yaml::parse(text)?;
        let name = file.name.value.trim();
        if !(1..=MAX_NAME_LENGTH).contains(&name.chars().count()) || name.contains(char::is_control) {
            return Err(file.name.error(format!("`name` must be one line of 1 to {MAX_NAME_LENGTH} characters")));
        }
        Ok(Persona {
            name: name.to_owned(),
            character: file.character()?.map(Box::new),
            description: file.description.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" "),
            mindset: file.mindset,
            strategy: file.strategy,
            input: file.input,
            role: file.role.map(|role| role.trim().to_owned()).filter(|role| !role.is_empty()),
        })
    }

    /// The JSON Schema of a persona file.
    pub fn schema() -> serde_json::Value {
        schemars::schema_for!(PersonaFile).to_value()
    }

    pub fn outfit(&self) -> Outfit {
        self.character.as_ref().map(|character| character.outfit).unwrap_or_default()
    }

    /// Whether every dimension is left to chance, as in X.
    pub fn is_neutral(&self) -> bool {
        self.mindset.is_none() && self.strategy.is_none() && self.input.is_none()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_builtin_personas_are_a_to_i_and_a_neutral_x() {
        let personas = Persona::builtin();
        assert_eq!(personas.iter().map(|persona| persona.name.as_str()).collect::<String>(), "ABCDEFGHIX");
        assert_eq!(personas.iter().position(Persona::is_neutral), Some(9));
    }

    #[test]
    fn the_nine_cover_every_pair_of_values() {
        let mut pairs = BTreeSet::new();
        for persona in &Persona::builtin()[..9] {
            let (mindset, strategy, input) =
                (persona.mindset.unwrap(), persona.strategy.unwrap(), persona.input.unwrap());
            pairs.extend([format!("{mindset:?} {strategy:?}"), format!("{mindset:?} {input:?}")]);
            pairs.insert(format!("{strategy:?} {input:?}"));
        }
        assert_eq!(pairs.len(), 2 * 3 + 2 * 3 + 3 * 3);
    }

    #[test]
    fn a_persona_needs_a_name() {
        assert_eq!(Persona::parse("name: 007").unwrap().name, "007");
        assert!(Persona::parse("input: long").unwrap_err().to_string().contains("`name` is missing"));
        assert_eq!(Persona::parse("input: long\nname: ' '").unwrap_err().line(), Some(2));
    }

    #[test]
    fn the_manual_agrees_with_the_files() {
        let manual = include_str!("../../docs/personas.md");
        for Persona { name, mindset, strategy, input, .. } in &Persona::builtin()[..9] {
            let values = format!("{:?} | {:?} | {:?}", mindset.unwrap(), strategy.unwrap(), input.unwrap());
            assert!(manual.contains(&format!("| {name} | {} |", values.to_lowercase())), "{name}");
        }
        let example = manual.split("```").find_map(|block| block.strip_prefix("yaml")).unwrap();
        assert_eq!(Persona::parse(example).unwrap().role.as_deref(), Some("staff"));
    }
}
