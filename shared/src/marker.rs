//! Markers: a nonsense word in typed text, by which Throng knows its own data wherever the app shows it.
//!
//! A marker is `zq` and five consonants, so it passes letters-only checks and occurs in no language.

use std::borrow::Cow;

use crate::pattern;

const CONSONANTS: &[u8] = b"bcdfghjklmnpqrstvwxz";
pub const LENGTH: usize = 7;

fn marker() -> &'static regex::Regex {
    pattern!(r"(?i-u)zq[bcdfghjklmnpqrstvwxz]{5}")
}

/// The marker that `number` stands for.
pub fn mint(mut number: u64) -> String {
    let mut marker = String::from("zq");
    while marker.len() < LENGTH {
        marker.push(CONSONANTS[(number % CONSONANTS.len() as u64) as usize] as char);
        number /= CONSONANTS.len() as u64;
    }
    marker
}

pub fn find(text: &str) -> impl Iterator<Item = &str> {
    marker().find_iter(text).map(|found| found.as_str())
}

pub fn is_in(text: &str) -> bool {
    marker().is_match(text)
}

/// Replaces each marker for which `rename` has an answer.
pub fn replace(text: &str, mut rename: impl FnMut(&str) -> Option<String>) -> Cow<'_, str> {
    marker().replace_all(text, |found: &regex::Captures<'_>| {
        rename(&found[0].to_lowercase()).unwrap_or_else(|| found[0].to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn minted_markers_are_found_and_words_are_not() {
        let text = format!("a la izquierda de {}", mint(123_456_789));
        assert_eq!(find(&text).collect::<Vec<_>>(), [mint(123_456_789)]);
    }
}
