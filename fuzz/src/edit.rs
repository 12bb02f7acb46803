//! One change to a text. Most keep to its words, numbers, strings and lines, so that the result gets past the syntax.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use regex::Regex;

/// Repeats stop at this size.
const MAX_BYTES: usize = 200_000;

#[rustfmt::skip]
const TEXTS: &[&str] = &[
    "", " ", "\t", "\n", "\r", "\r\n", "\n  ", "\n- ", "\0", "\u{1b}[2J", "\u{7f}", "\u{85}", "\u{a0}", "\u{feff}", "\u{2028}",
    "\u{202e}", "\u{ffff}", "é", "İ", "ß", "ǅ", "日本", "🙂", "٣", "…", "“", "\"", "'", "`", "\\", "\\u0000", "\\ud800", "#", " #x",
    ":", ": ", ",", ".", "..", "../", "/", "//", "://", "?", "=", "&", "@", "%", "%zz", "%s", "*", "**", "-", "_", "|", ">", "!",
    "!!binary ", "&a ", "*a", "<<: *a", "---\n", "...\n", "? ", "[", "]", "{", "}", "[]", "{}", "(", ")", "<", "</script>", "<b>",
    "]]>", "<!--", "&amp;", "&#0;", "${", "${A}", "$${", "{{", "~", "null", "true", "NaN", "zqbcdfg", "[redacted]", "[::1]",
];
#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "0", "1", "2", "-1", "007", "0.5", "1e99", "255", "65535", "65536", "2147483647", "-2147483648", "4294967295", "4294967296",
    "9223372036854775807", "-9223372036854775808", "18446744073709551615", "99999999999999999999999",
];

#[derive(Clone, Copy, Debug)]
enum Unit {
    Character,
    Word,
    Number,
    Quoted,
    Line,
    Rest,
}

#[derive(Clone, Debug)]
enum Change {
    Remove,
    Replace(Index),
    Precede(Index),
    /// By a unit of the same kind in one of the samples.
    Borrow(Index, Index),
    Repeat(usize),
}

#[derive(Clone, Debug)]
pub struct Edit(Unit, Index, Change);

pub fn edit() -> impl Strategy<Value = Edit> {
    use Unit::*;
    let unit = select(&[Character, Character, Word, Word, Number, Number, Quoted, Quoted, Line, Line, Line, Rest][..]);
    let change = prop_oneof![
        2 => Just(Change::Remove),
        5 => any::<Index>().prop_map(Change::Replace),
        3 => any::<Index>().prop_map(Change::Precede),
        3 => any::<(Index, Index)>().prop_map(|(sample, unit)| Change::Borrow(sample, unit)),
        1 => select(&[2, 2, 3, 3, 40, 40, 300, 20_000][..]).prop_map(Change::Repeat),
    ];
    (unit, any::<Index>(), change).prop_map(|(unit, place, change)| Edit(unit, place, change))
}

impl Unit {
    /// The first such unit from a place in the text on, or else from its start.
    fn find(self, text: &str, place: Index) -> Option<std::ops::Range<usize>> {
        static PATTERNS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
            ["(?s).", "[A-Za-z_-]+", "[0-9]+", r#"([:,\[=] ?)"(?:[^"\\\n]|\\.)*""#, "(?m)^.*\n?", "(?s).+"]
                .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
        });
        let (pattern, start) = (&PATTERNS[self as usize], text.floor_char_boundary(place.index(text.len() + 1)));
        let found = pattern.find_at(text, start).or_else(|| pattern.find(text))?;
        Some(match self {
            Self::Quoted => found.start() + found.as_str().find('"')? + 1..found.end() - 1,
            _ => found.range(),
        })
    }

    fn awkward(self, choice: Index) -> String {
        match self {
            Self::Number => (*choice.get(NUMBERS)).to_owned(),
            Self::Quoted => {
                let json = serde_json::Value::from(*choice.get(TEXTS)).to_string();
                json[1..json.len() - 1].to_owned()
            }
            _ => (*choice.get(TEXTS)).to_owned(),
        }
    }
}

impl Edit {
    pub fn apply(&self, mut text: String, samples: &[String]) -> String {
        let Self(unit, place, change) = self;
        let Some(range) = unit.find(&text, *place) else { return text };
        let old = &text[range.clone()];
        let new = match change {
            Change::Remove => String::new(),
            Change::Replace(choice) => unit.awkward(*choice),
            Change::Precede(choice) => unit.awkward(*choice) + old,
            Change::Borrow(sample, place) => {
                let sample = sample.get(samples);
                sample[unit.find(sample, *place).unwrap_or_default()].to_owned()
            }
            Change::Repeat(times) => old.repeat((*times).min(MAX_BYTES / old.len().max(1)).max(1)),
        };
        text.replace_range(range, &new);
        text
    }
}
