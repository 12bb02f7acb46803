//! Expands `${VAR}` in single values and checks them. Any value may be a secret, so no message repeats one.

use std::{env, io};

use url::Url;

use super::file::Text;
use super::{Glob, Secret};
use crate::yaml::YamlError;

pub type Checked<T> = Result<T, YamlError>;

/// What a `throng.yaml` may refer to outside itself.
pub struct Sources<'a> {
    /// Looks up an environment variable.
    pub variable: &'a dyn Fn(&str) -> Result<String, env::VarError>,
    /// Reads a file by the path that the configuration gives.
    pub file: &'a dyn Fn(&str) -> io::Result<String>,
}

/// Replaces each `${NAME}` by what `variable` gives for it, which is not searched again, and `$${` by `${`.
pub fn substitute(text: &Text, variable: impl Fn(&str) -> Result<String, String>) -> Checked<String> {
    let (mut expanded, mut rest) = (String::new(), text.value.as_str());
    while let Some((before, after)) = rest.split_once("${") {
        if let Some(before) = before.strip_suffix('$') {
            expanded.extend([before, "${"]);
            rest = after;
            continue;
        }
        let is_name = |name| crate::pattern!("^[A-Za-z_][A-Za-z0-9_]*$").is_match(name);
        let (name, after) = after.split_once('}').filter(|(name, _)| is_name(*name)).ok_or_else(|| {
            text.error("`${` must be followed by a variable's name and `}`; write `$${` for the characters themselves")
        })?;
        expanded.extend([before, &variable(name).map_err(|message| text.error(message))?]);
        rest = after;
    }
    Ok(expanded + rest)
}

/// `text` without surrounding space, which must leave something.
pub fn filled(key: &str, place: &Text, text: &str) -> Checked<String> {
    match text.trim() {
        "" => Err(place.error(format!("`{key}` is empty; give it a value or remove it"))),
        text => Ok(text.to_owned()),
    }
}

impl Sources<'_> {
    fn expand(&self, text: &Text) -> Checked<String> {
        substitute(text, |name| match (self.variable)(name) {
            // CI systems pass a secret that is missing as an empty variable.
            Ok(value) if value.is_empty() && text.value == format!("${{{name}}}") => {
                Err(format!("the environment variable {name} is empty; give it a value"))
            }
            Ok(value) => Ok(value),
            Err(env::VarError::NotPresent) => Err(format!("the environment variable {name} is not set; export it")),
            Err(env::VarError::NotUnicode(_)) => {
                Err(format!("the environment variable {name} is not UTF-8; set it again"))
            }
        })
    }

    pub(super) fn secret(&self, text: &Text) -> Checked<Secret> {
        self.expand(text).map(Secret)
    }

    pub(super) fn text(&self, key: &str, text: &Text) -> Checked<String> {
        filled(key, text, &self.expand(text)?)
    }

    pub(super) fn glob(&self, key: &str, text: &Text) -> Checked<Glob> {
        self.text(key, text).map(Glob)
    }

    pub(super) fn globs(&self, key: &str, texts: &[Text]) -> Checked<Vec<Glob>> {
        texts.iter().map(|text| self.glob(key, text)).collect()
    }

    /// A web address, absolute or relative to the target.
    pub(super) fn url(&self, key: &str, text: &Text) -> Checked<String> {
        let url = self.text(key, text)?;
        let stand_in = Url::parse("http://target.invalid/").expect("a constant URL is valid");
        match stand_in.join(&url).ok().filter(is_web) {
            None => Err(text.error(format!("`{key}` is not a web address; write it as /path or https://host/path"))),
            Some(joined) if has_credentials(&joined) => {
                Err(text.error(format!("`{key}` holds credentials; move them to `login` or `headers`")))
            }
            Some(_) => Ok(url),
        }
    }

    /// Such a URL, or an Android app's deep link.
    pub(super) fn link(&self, key: &str, text: &Text) -> Checked<String> {
        let link = self.text(key, text)?;
        let is_deep =
            Url::parse(&link).is_ok_and(|url| !url.is_special() && link.contains("://") && !has_credentials(&url));
        if is_deep { Ok(link) } else { self.url(key, text) }
    }

    /// An origin as `scheme://host[:port]`.
    pub(super) fn origin(&self, key: &str, text: &Text) -> Checked<String> {
        Url::parse(&self.text(key, text)?)
            .ok()
            .filter(|url| is_web(url) && !has_credentials(url))
            .map(|url| url.origin().ascii_serialization())
            .filter(|origin| !origin.contains('*'))
            .ok_or_else(|| text.error(format!("`{key}` takes origins such as https://id.example.com, with no `*`")))
    }

    /// A TOTP seed in upper case, without spaces or padding.
    pub(super) fn totp(&self, text: &Text) -> Checked<Secret> {
        let compact = self.expand(text)?.replace(|letter: char| letter.is_whitespace() || letter == '-', "");
        let seed = compact.trim_end_matches('=').to_ascii_uppercase();
        if !crate::pattern!("^[A-Z2-7]{16,}$").is_match(&seed) {
            let form = "16 or more of A-Z and 2-7";
            return Err(text.error(format!("`totp` is not a Base32 seed ({form}); give the set-up key, not a code")));
        }
        Ok(Secret(seed))
    }

    /// The one of `choices` that `text` spells in any letter case.
    pub(super) fn choice(&self, key: &str, text: &Text, choices: &[&str]) -> Checked<String> {
        let given = self.text(key, text)?;
        let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(&given));
        choice
            .map(ToString::to_string)
            .ok_or_else(|| text.error(format!("`{key}` must be one of {}", choices.join(", "))))
    }
}

fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

fn has_credentials(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}
