//! What is wrong with a YAML file, worded so that it gives none of the file's values away.

use std::fmt;

use serde::de::{self, Expected, Unexpected};

/// A mistake in a file that a user wrote.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}{message}", prefix("line ", .line), prefix("", .key))]
pub struct YamlError {
    line: Option<usize>,
    key: Option<&'static str>,
    message: String,
}

fn prefix(label: &str, part: &Option<impl fmt::Display>) -> String {
    part.as_ref().map(|part| format!("{label}{part}: ")).unwrap_or_default()
}

impl YamlError {
    /// A mistake on `line`, which counts from 1.
    pub fn new(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), key: None, message: message.into() }
    }

    pub fn line(&self) -> Option<usize> {
        self.line
    }

    pub(super) fn or_line(self, line: usize) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    /// Names the key whose value is at fault, unless the mistake lies deeper and already has its place.
    pub(super) fn or_key(self, key: Option<&'static str>) -> Self {
        if self.line.is_some() { self } else { Self { key, ..self } }
    }

    /// `found` is none of `known`. It is repeated only if it is `quotable` and looks like a word.
    pub(super) fn unknown(what: &str, found: &str, quotable: bool, known: &[&str]) -> Self {
        let closest = known
            .iter()
            .map(|name| (strsim::jaro_winkler(&fold(found), &fold(name)), name))
            .filter(|(likeness, _)| *likeness >= 0.8)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let is_word = crate::pattern!(r"^\pL[\pL_ -]{0,30}\.?$").is_match(found);
        let named = if is_word && quotable { format!(" `{found}`") } else { String::new() };
        let guess = closest.map(|(_, name)| format!("did you mean `{name}`? The")).unwrap_or_else(|| "the".to_owned());
        de::Error::custom(format!("unknown {what}{named}; {guess} {what}s here are {}", known.join(", ")))
    }
}

/// A key or a choice without the differences that do not count.
pub(super) fn fold(name: &str) -> String {
    name.chars().filter(|letter| !matches!(letter, '-' | '_' | ' ')).flat_map(char::to_lowercase).collect()
}

impl de::Error for YamlError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self { line: None, key: None, message: message.to_string() }
    }

    fn invalid_type(found: Unexpected, wanted: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Seq => "a list",
            Unexpected::Map => "keys",
            Unexpected::Unit => "nothing",
            _ => "a single value",
        };
        Self::custom(format!("expected {wanted}, but found {found}"))
    }

    fn invalid_value(_: Unexpected, wanted: &dyn Expected) -> Self {
        Self::custom(format!("expected {wanted}"))
    }

    fn unknown_variant(found: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("value", found, false, known)
    }

    fn unknown_field(found: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("key", found, false, known)
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format!("`{key}` is missing or has no value; add it"))
    }
}
