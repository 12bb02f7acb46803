//! Signatures: what makes two findings one bug.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::finding::Kind;
use crate::key::Key;
use crate::{marker, pattern, route};

/// Raised when the parts of any kind change, since bug ids change with them.
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Signature {
    pub version: u32,
    pub kind: Kind,
    /// Each part's name and value, which together say why sightings were grouped.
    pub parts: Vec<(String, String)>,
}

/// The same for one bug in every run and on every host.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct BugId(String);

impl Signature {
    pub fn new(kind: Kind) -> Self {
        Self { version: VERSION, kind, parts: Vec::new() }
    }

    /// Adds a part, unless its value is empty.
    #[must_use]
    pub fn part(mut self, name: &str, value: impl Into<String>) -> Self {
        let value = value.into();
        if !value.is_empty() {
            self.parts.push((name.to_owned(), value));
        }
        self
    }

    pub fn id(&self) -> BugId {
        let start = Key(self.version.into()).and(&self.kind.to_string());
        let key = self.parts.iter().fold(start, |key, (name, value)| key.and(name).and(value));
        BugId(key.to_string()[..10].to_owned())
    }
}

impl BugId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for BugId {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        match pattern!(r"^[0-9a-fA-F]{10}$").is_match(&id) {
            true => Ok(Self(id.to_lowercase())),
            false => Err(format!("{id:?} is not a bug id, which is ten hexadecimal digits")),
        }
    }
}

impl fmt::Display for BugId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

const INPUT: &str = "<input>";

/// A message without what varies between sightings: typed text, URLs, quoted data, ids and numbers.
/// A quoted name stays, since `reading 'price'` and `reading 'title'` are two bugs.
pub fn normalise(message: &str, typed: &[&str]) -> String {
    let mut text = message.to_owned();
    let mut values: Vec<&str> = typed.iter().map(|value| value.trim()).filter(|value| !value.is_empty()).collect();
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    for value in &values {
        text = crate::text::replace_word(&text, value, INPUT);
    }
    let text = pattern!(r#"https?://[^\s'")]+"#).replace_all(&text, |url: &regex::Captures<'_>| route::family(&url[0]));
    let text = pattern!(r"(regular expression): /.*").replace_all(&text, "$1");
    let text = pattern!(r#"(^|[\s(:=,\[])('.*?'|".*?"|`.*?`|“.*?”)(?-u:\B)"#).replace_all(
        &text,
        |found: &regex::Captures<'_>| {
            let quoted = found[2].trim_matches(['\'', '"', '`', '“', '”']);
            let is_name = pattern!(r"^[A-Za-z_$][A-Za-z0-9_$.]{1,39}$").is_match(quoted)
                && !values.iter().any(|value| value.split_whitespace().any(|word| word.eq_ignore_ascii_case(quoted)));
            if is_name && !marker::is_in(quoted) { found[0].to_owned() } else { format!("{}{INPUT}", &found[1]) }
        },
    );
    let text = marker::replace(&text, |_| Some(INPUT.to_owned()));
    let text = pattern!(r"-?(?-u:\b)[0-9a-fA-F-]*[0-9][0-9a-fA-F.,:+-]*(?-u:\b)|[0-9]+").replace_all(&text, INPUT);
    let text = pattern!(r"<input>(\s*<input>)*").replace_all(&text, "…");
    // An empty value leaves nothing to mask, so a mask at the end is dropped to match it.
    crate::text::clip(text.split_whitespace().collect::<Vec<_>>().join(" ").trim_end_matches(['…', ' ', ':', '.']), 200)
}

/// A script's file name without its origin, query and bundle hash.
pub fn script_name(url: &str) -> String {
    let path = route::local_part(url).split(['?', '#']).next().unwrap_or_default();
    let file = path.rsplit('/').next().unwrap_or_default();
    let Some((stem, extension)) = file.rsplit_once('.').filter(|(_, extension)| !extension.starts_with("htm")) else {
        return route::family(url);
    };
    let stem = pattern!(r"([.-]|^)([0-9a-f]{6,}|[A-Za-z0-9_-]{8})(\.chunk|\.min|\.bundle)?$").replace(
        stem,
        |hash: &regex::Captures<'_>| {
            let is_word = hash[2].bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
            if is_word { hash[0].to_owned() } else { String::new() }
        },
    );
    format!("{stem}.{extension}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typed_text_numbers_and_origins_are_masked() {
        let one = normalise("No coupon 'tis O'Neil for order 17 at http://a:1/api/orders/17", &["'tis O'Neil"]);
        let two = normalise("No coupon -1 for order 9f3c21 at http://b:2/api/orders/4", &["-1"]);
        assert_eq!(one, two);
        assert_eq!(normalise("Unknown size: ", &[""]), normalise("Unknown size: abc", &["abc"]));
    }

    #[test]
    fn a_cited_property_stays() {
        let message = |name| normalise(&format!("Cannot read properties of null (reading '{name}')"), &["a"]);
        assert_ne!(message("price"), message("title"));
    }

    #[test]
    fn bundle_hashes_leave_a_script_name() {
        assert_eq!(script_name("http://a/assets/index-B7x_k2Qa.js?v=1"), "index.js");
        assert_eq!(script_name("http://b/static/main.3f2a91bc77.chunk.js"), "main.js");
        assert_eq!(script_name("http://b/js/cart-checkout.js"), "cart-checkout.js");
        assert_eq!(script_name("http://b/orders/12"), "/orders/:id");
    }
}
