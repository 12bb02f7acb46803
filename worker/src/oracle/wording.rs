//! What V8 and SpiderMonkey say of one slip, in words that both would give, so that it is one bug in both.

use std::sync::LazyLock;

use regex::Regex;
use throng_shared::pattern;

/// A line each: the common wording, a tab, and a pattern for the engines' own. The first that matches counts.
static RULES: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    let rules = include_str!("wording.tsv").lines().filter_map(|line| line.split_once('\t'));
    rules
        .map(|(common, own)| (common, Regex::new(&format!("(?:{own})$")).expect("a test reads each pattern")))
        .collect()
});

/// An error's name and message.
pub fn of_error<'a>(name: &'a str, message: &str) -> (&'a str, String) {
    let is_from_a_web_api = pattern!(
        "^(Abort|Constraint|Data|DataClone|HierarchyRequest|IndexSize|InvalidAccess|InvalidCharacter|InvalidState|\
         NotAllowed|NotReadable|NotSupported|QuotaExceeded|ReadOnly|Security|TransactionInactive)Error$"
    );
    match name {
        // Browsers agree on no more than the name, and the app's own errors seldom have one of these.
        _ if is_from_a_web_api.is_match(name) => (name, String::new()),
        "InternalError" => ("RangeError", in_text(message)),
        "Error" | "Uncaught" if !message.contains("Error: ") => (name, message.to_owned()),
        _ => (name, in_text(message)),
    }
}

/// A text that may end in an engine's message.
pub fn in_text(text: &str) -> String {
    let reworded = RULES.iter().find(|(_, own)| own.is_match(text)).map(|(common, own)| own.replace(text, *common));
    reworded.as_deref().unwrap_or(text).replace("InternalError: ", "RangeError: ")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The samples are what Chromium 156 and Firefox 153 said of the same code.
    #[test]
    fn both_engines_messages_come_to_the_same() {
        let common = |printed: &'static str| printed.split_once(": ").map(|(name, message)| of_error(name, message));
        for (v8, gecko) in include_str!("wording.samples.tsv").lines().map(|line| line.split_once('\t').unwrap()) {
            assert_eq!(common(v8).unwrap(), common(gecko).unwrap());
        }
    }

    #[test]
    fn an_apps_own_words_and_the_cited_name_stay() {
        assert_eq!(RULES.len(), include_str!("wording.tsv").lines().count());
        assert_eq!(of_error("Error", "invalid date").1, "invalid date");
        assert_eq!(
            in_text(r#"Cart failed: TypeError: can't access property "price", line is undefined"#),
            "Cart failed: TypeError: cannot use property 'price'"
        );
    }
}
