//! A scenario's sentences as terms to steer by and values to enter.

use throng_shared::character::Scenario;
use throng_shared::pattern;

/// Words that an app and its user may choose between for one thing. The first stands for its group.
const SYNONYMS: [&str; 13] = [
    "add create new file register write post submit compose raise report make start",
    "search find look locate",
    "edit change update rename modify set put assign",
    "checkout buy purchase pay",
    "cart basket bag",
    "contact message support ask",
    "account profile setting preference",
    "delete remove",
    "ticket issue bug defect",
    "user people member staff",
    "list view browse all show",
    "export download",
    "catalogue catalog shop product store",
];
const FILLERS: &str = "a an the and or then of to in on at by for from with into against as is are be it its this that \
    her his their she he they them i my me you your we our so when if can has have up out there which what named called titled";

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub stem: String,
    pub weight: f32,
    /// The record that the description names before it, and that has to be found first.
    pub follows: Option<String>,
}

/// Something to type, to choose, or to know a record by.
#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    pub text: String,
    /// The stems beside it, which may name its field. The nearest comes first.
    pub context: Vec<String>,
    /// Whether it reads like the name of something that exists.
    pub is_record: bool,
}

#[derive(Debug, Default)]
pub struct Wording {
    /// In the order of the description.
    pub terms: Vec<Term>,
    pub values: Vec<Value>,
    /// Whether a field's name in the markup may stand for the words that a sighted person sees beside it.
    pub is_sighted: bool,
    /// The description's stems outside quotes, with a space around each.
    phrase: String,
}

fn stem(word: &str) -> String {
    let endings = [("ies", "y"), ("ing", ""), ("ss", "ss"), ("ed", ""), ("es", ""), ("s", ""), ("e", "")];
    let cut = |(ending, with): (&str, &str)| {
        Some(format!("{}{with}", word.strip_suffix(ending).filter(|rest| rest.len() > 2)?))
    };
    endings.into_iter().find_map(cut).unwrap_or_else(|| word.to_owned())
}

/// The stems of a label, a name or an address.
pub fn stems(text: &str) -> Vec<String> {
    let text = pattern!(r"([a-z])([A-Z])").replace_all(text, "$1 $2").to_lowercase();
    let text = pattern!(r"(check|wish)[ -](out|list)").replace_all(&text, "$1$2");
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty() && !FILLERS.split(' ').any(|filler| filler == *word)).map(stem).collect()
}

fn group(word: &str) -> Option<usize> {
    static GROUPS: std::sync::LazyLock<Vec<Vec<String>>> = std::sync::LazyLock::new(|| SYNONYMS.map(stems).into());
    GROUPS.iter().position(|group| group.iter().any(|member| member == word))
}

impl Term {
    pub fn plain(stem: String) -> Self {
        Self { stem, weight: 1.0, follows: None }
    }

    /// How well the best of these stems stands for it, from 0 to 1.
    pub fn fit(&self, stems: &[String]) -> f32 {
        let own = group(&self.stem);
        let fit = |other: &String| match () {
            () if *other == self.stem => 1.0,
            () if own.is_some() && own == group(other) => 0.7,
            () if self.stem.len() > 4 && other.contains(&self.stem) => 0.6,
            () => 0.0,
        };
        stems.iter().map(fit).fold(0.0, f32::max)
    }

    /// Whether it says what to do, and not to what.
    pub fn is_verb(&self) -> bool {
        matches!(group(&self.stem), Some(0..=2 | 7 | 10))
    }
}

impl Value {
    pub fn is_in(&self, text: &str) -> bool {
        throng_shared::text::replace_word(&text.to_lowercase(), &self.text.to_lowercase(), "\0").contains('\0')
    }
}

impl Wording {
    pub fn of(scenario: &Scenario, is_sighted: bool) -> Self {
        let literal = pattern!(
            r#""([^"]+)"|“([^”]+)”|(?:^|\s)['‘](.+?)['’](?:$|[\s.,;])|(\S+@\S+\w)|(?:^|\s)([0-9]+(?:[./-][0-9]+)*)\b"#
        );
        let (text, mut values) = (&scenario.description, Vec::new());
        for found in literal.captures_iter(text) {
            let (whole, value) = (found.get(0), found.iter().skip(1).flatten().next());
            let Some((whole, value)) = whole.zip(value) else { continue };
            let clause = |letter: char| ",;.\"“”".contains(letter);
            let before = stems(text[..whole.start()].rsplit(clause).next().unwrap_or_default());
            let rest = text[whole.end()..].split(clause).next().unwrap_or_default();
            // In `"Kiln" as the title` the field comes after the value.
            let after = if pattern!(r"^\s*(as|in|into|for) ").is_match(rest) { stems(rest) } else { Vec::new() };
            let lead = text[..whole.start()].to_lowercase();
            let is_named = pattern!(r"\b(the|my|his|her|of|on|for|from|that|open|find|edit|rename|delete|remove)\s*$")
                .is_match(&lead);
            let is_classed = pattern!(r"\b(the|my) \w+\s*$").is_match(&lead)
                && !pattern!(r"(with|and|,|add|enter|type|write|post|send) the \w+\s*$").is_match(&lead);
            let is_record = (is_named || is_classed)
                && !rest.trim_start().starts_with("as ")
                && value.as_str().contains(char::is_alphabetic);
            let reach = if is_named {
                0
            } else if is_classed {
                1
            } else {
                2
            };
            let context = before.into_iter().rev().take(reach).chain(after.into_iter().take(2)).collect();
            values.push(Value { text: value.as_str().to_owned(), context, is_record });
        }
        let plain = stems(&literal.replace_all(text, " "));
        let lesser = stems(&literal.replace_all(&format!("{} {}", scenario.name, scenario.success), " "));
        let mut terms = Vec::<Term>::new();
        for (stem, weight) in plain.iter().map(|stem| (stem, 1.0)).chain(lesser.iter().map(|stem| (stem, 0.25))) {
            if terms.iter().all(|term| term.stem != *stem) {
                let is_before =
                    |value: &&Value| text.split_once(&value.text).is_some_and(|(lead, _)| !stems(lead).contains(stem));
                let follows =
                    values.iter().filter(|value| value.is_record).find(is_before).map(|value| value.text.clone());
                terms.push(Term { stem: stem.clone(), weight, follows });
            }
        }
        Self { terms, values, is_sighted, phrase: format!(" {} ", plain.join(" ")) }
    }

    /// Whether the description has this verb or one like it.
    pub fn asks_to(&self, verb: &str) -> bool {
        self.terms.iter().any(|term| term.weight == 1.0 && term.fit(&stems(verb)) > 0.0)
    }

    /// Whether the description asks to look at something, and to change nothing.
    pub fn only_looks(&self) -> bool {
        let looks =
            self.asks_to("search") || ["filter", "show", "see", "read", "view"].iter().any(|verb| self.names(verb));
        looks && !["add", "edit", "delete", "checkout", "contact"].iter().any(|verb| self.asks_to(verb))
    }

    /// Whether the description has all of `label`, in quotes or not.
    pub fn names(&self, label: &str) -> bool {
        let words = stems(label);
        !words.is_empty() && self.phrase.contains(&format!(" {} ", words.join(" ")))
            || self.values.iter().any(|value| value.text.eq_ignore_ascii_case(label.trim()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_with_the_words_that_name_their_fields() {
        let description = "Don't wait: book 3 seats with the name 'Ann O'Hara', and “Aisle” as the wish".to_owned();
        let wording = Wording::of(&Scenario { description, ..Scenario::default() }, true);
        let values: Vec<_> = wording.values.iter().map(|value| (&*value.text, &*value.context[0])).collect();
        assert_eq!(values, [("3", "book"), ("Ann O'Hara", "nam"), ("Aisle", "wish")]);
        assert!(wording.names("Seat") && wording.names("aisle") && !wording.names("Book seats now"));
    }
}
