//! Values that a field should accept. Addresses, numbers and cards come from ranges that are reserved for tests.

use jiff::ToSpan;
use jiff::civil::Date;
use regex_syntax::hir::{Class, Hir, HirKind};
use throng_shared::pattern;
use throng_shared::screen::Field;

use super::meaning::Meaning;

pub const PASSWORD: &str = "Quiet-Maple-47!x";
const FILLER: &str = "the quick brown fox jumps over the lazy dog and then walks home along the river ";

/// What is known when a value is chosen.
pub struct Asked<'a> {
    pub field: &'a Field,
    pub meaning: Meaning,
    /// The field's names, as words.
    pub words: String,
    /// What the app has said against earlier values.
    pub complaint: &'a str,
    /// A marker that has not been used.
    pub marker: String,
    pub number: u32,
    pub today: Date,
    /// Text seen in the app that might be wanted here.
    pub known: Option<String>,
}

/// `start`, lengthened with words to `length` characters.
pub fn padded(start: &str, length: usize) -> String {
    let text: String =
        start.chars().chain([' ']).chain(FILLER.chars().cycle()).take(length.max(start.chars().count())).collect();
    if text.ends_with(' ') { format!("{}s", text.trim_end()) } else { text }
}

impl Asked<'_> {
    fn instructions(&self) -> String {
        format!("{} . {} . {}", self.complaint, self.field.placeholder, self.field.hint)
    }

    /// The number that the instructions give in the first group of `rule`.
    fn stated(&self, rule: &regex::Regex) -> Option<f64> {
        rule.captures(&self.instructions())?.iter().skip(1).flatten().next()?.as_str().replace(',', "").parse().ok()
    }

    pub fn lowest(&self) -> Option<f64> {
        let stated = || {
            self.stated(pattern!(r"(?i)(?:at least|minimum(?: of| is)?|between|or equal to|no less than) \W?([0-9][0-9,]*)|([0-9]+) or more"))
        };
        self.field.min.parse().ok().or_else(stated)
    }

    pub fn highest(&self) -> Option<f64> {
        let stated = || {
            self.stated(pattern!(r"(?i)(?:at most|maximum(?: of| is)?|max\.?|up to|no (?:more|longer) than|between \S+ and) \W?([0-9][0-9,]*)|([0-9]+) (?:characters )?or (?:fewer|less)"))
        };
        self.field.max.parse().ok().or_else(stated)
    }

    pub fn longest(&self) -> usize {
        self.field
            .max_length
            .map(|length| length as usize)
            .or(self.highest().map(|length| length as usize))
            .unwrap_or(usize::MAX)
    }

    /// A date as this field seems to write them. `variant` counts on to other common formats.
    pub fn date(&self, year: i16, month: i8, day: i8, variant: usize) -> String {
        let instructions = format!("{} {}", self.instructions(), self.words).to_uppercase();
        let stated = pattern!(r"Y{2,4}[./-]MM?[./-]DD?|(MM?[./-]DD?|DD?[./-]MM?)[./-]Y{2,4}")
            .find(&instructions)
            .map(|found| found.as_str());
        let shown = match &self.field.value {
            value if pattern!(r"^[0-9]{1,2}/").is_match(value) => Some("MM/DD/YYYY"),
            value if pattern!(r"^[0-9]{1,2}\.").is_match(value) => Some("DD.MM.YYYY"),
            _ => None,
        };
        let format = match self.field.kind.as_str() {
            "date" => "YYYY-MM-DD",
            "datetime-local" => "YYYY-MM-DDT10:30",
            "month" => "YYYY-MM",
            "week" => "YYYY-W10",
            _ => stated
                .into_iter()
                .chain(shown)
                .chain(["YYYY-MM-DD", "MM/DD/YYYY", "DD.MM.YYYY"])
                .cycle()
                .nth(variant)
                .unwrap_or_default(),
        };
        let part = |letters: &regex::Captures<'_>| match &letters[0][..1] {
            "Y" => format!("{year:04}"),
            "M" => format!("{month:02}"),
            _ => format!("{day:02}"),
        };
        pattern!("Y+|M+|D+").replace_all(format, part).into_owned()
    }

    fn dates(&self) -> Vec<String> {
        let is_end = pattern!(r" (to|end|until|return|out) ").is_match(&self.words);
        let soon = self.today + (if is_end { 21 } else { 7 }).days();
        let (recent, long_ago) = (self.today - 7.days(), self.today - 30.years());
        let limit = |text: &str| text.parse::<Date>().ok();
        let within = |date: Date| {
            date.max(limit(&self.field.min).unwrap_or(Date::MIN)).min(limit(&self.field.max).unwrap_or(Date::MAX))
        };
        let is_past = pattern!(r"(?i)birth|born|dob|bday|(not|n't) be in the future|in the past|years old")
            .is_match(&format!("{} {}", self.words, self.complaint))
            && !pattern!(r"(?i)(not|n't) be in the past").is_match(self.complaint);
        let days =
            if is_past { [(long_ago, 0), (long_ago, 1), (soon, 0)] } else { [(soon, 0), (soon, 1), (recent, 0)] };
        days.map(|(date, variant)| (within(date), variant))
            .map(|(date, variant)| self.date(date.year(), date.month(), date.day(), variant))
            .into()
    }

    fn numbers(&self) -> Vec<String> {
        let (low, high) = (self.lowest().unwrap_or(f64::MIN), self.highest().unwrap_or(f64::MAX));
        let usual =
            if pattern!(r" (max|to|age|limit) ").is_match(&self.words) { 40.0 } else { f64::from(2 + self.number % 3) };
        [usual, 1.0, 25.0, 100.0].map(|number: f64| number.max(low).min(high).to_string()).into()
    }

    /// What the instructions spell out: an example, a mask such as `AA-9999`, a prefix or a count of digits.
    fn instructed(&self) -> Vec<String> {
        let text = self.instructions();
        let first =
            |rule: &regex::Regex| rule.captures(&text).map(|parts| parts[1].trim_end_matches(['.', ',']).to_owned());
        let example = first(pattern!(
            r#"(?i)(?:e\.g\.?|example|such as|like|format)[:,]? +['"“‘]?([^\s'"”’)]*[0-9/#_-][^\s'"”’)]*)"#
        ));
        let fill_mask = |mask: String| {
            if pattern!(r"^[A9#XN -]+$").is_match(&mask) {
                mask.replace(['#', '9', 'N'], "4").replace('X', "B")
            } else {
                mask
            }
        };
        let digits = self
            .stated(pattern!(r"(?i)([0-9]{1,2})[ -]digits?"))
            .map(|count| "4215".chars().cycle().take(count as usize).collect());
        let prefixed = first(pattern!(r#"(?i)(?:start|begin)s? with ['"“‘]?([A-Z]{2,}[-_]?|[/#@])"#))
            .map(|prefix| format!("{prefix}{}", 1000 + self.number % 9000));
        let shown = Some(self.field.placeholder.clone()).filter(|shown| pattern!(r"^[A-Z0-9-]{3,}$").is_match(shown));
        [example.map(fill_mask), digits, prefixed, shown.map(fill_mask), matching(&self.field.pattern)]
            .into_iter()
            .flatten()
            .collect()
    }

    /// The likeliest first.
    pub fn candidates(&self) -> Vec<String> {
        let (marker, number) = (&self.marker, self.number);
        let texts = |texts: &[&str]| texts.iter().map(|text| (*text).to_owned()).collect::<Vec<_>>();
        let shortest = self
            .field
            .min_length
            .map(|length| length as usize)
            .or(self.lowest().map(|length| length as usize))
            .unwrap_or(0)
            .min(2000);
        let line = 100 + number % 100;
        let year = self.today.year() + 3;
        let wants_number = pattern!(r"(?i)(an?|whole|valid) (number|integer)|numeric").is_match(self.complaint)
            && !pattern!(r"(?i)characters|letter|contain|include").is_match(self.complaint);
        let own = match self.meaning {
            // A list of suggestions opens only for text that something in it contains.
            Meaning::Text if self.field.suggests && !self.complaint.is_empty() => texts(&["a", "e", "an", "1"]),
            Meaning::Text if wants_number => self.numbers(),
            Meaning::Email => vec![format!("{marker}@example.com")],
            Meaning::Phone => vec![
                format!("2025550{line}"),
                format!("202-555-0{line}"),
                format!("+12025550{line}"),
                format!("(202) 555-0{line}"),
            ],
            Meaning::Password => texts(&[PASSWORD]),
            Meaning::Url => vec![format!("https://example.com/{marker}"), format!("/{marker}/")],
            Meaning::Path => vec![format!("/{marker}/"), marker.clone()],
            Meaning::Domain => vec![format!("{marker}.example.com")],
            Meaning::Number => self.numbers(),
            Meaning::Year => vec![year.to_string(), (year - 30).to_string()],
            Meaning::Date => self.dates(),
            Meaning::Time => texts(&["10:30", "10:30:00", "10:30 AM"]),
            Meaning::Colour => texts(&["#336699"]),
            Meaning::Card => texts(&["4242424242424242", "4242 4242 4242 4242"]),
            Meaning::CardCheck => texts(&["123"]),
            Meaning::CardExpiry => vec![format!("12/{}", year % 100), format!("12/{year}"), self.date(year, 12, 1, 0)],
            Meaning::Postcode => texts(&["12345", "SW1A 1AA", "1234"]),
            Meaning::Handle => vec![padded(marker, shortest).replace(' ', "")],
            Meaning::Code | Meaning::Search => self.known.iter().cloned().chain([marker.clone()]).collect(),
            Meaning::Prose => vec![padded(marker, shortest.max(24))],
            Meaning::Text => [padded(marker, shortest), padded(marker, shortest.max(12))]
                .into_iter()
                .chain(self.known.clone())
                .chain([number.to_string()])
                .collect(),
        };
        // What the app itself shows as an address or a number may be somebody's.
        let instructed = match self.meaning {
            Meaning::Email | Meaning::Phone | Meaning::Password | Meaning::Card | Meaning::Domain | Meaning::Date => {
                Vec::new()
            }
            _ => self
                .instructed()
                .into_iter()
                .filter(|value| !value.contains(['@', ':']))
                .map(|value| unique(&value, marker))
                .collect(),
        };
        let is_vague = matches!(self.meaning, Meaning::Text | Meaning::Handle | Meaning::Code | Meaning::Url)
            || !self.complaint.is_empty();
        let mut all: Vec<String> = if is_vague { [instructed, own] } else { [own, instructed] }.concat();
        if let Some(rule) = Some(&self.field.pattern)
            .filter(|rule| !rule.is_empty())
            .and_then(|rule| regex::Regex::new(&format!("^(?:{rule})$")).ok())
        {
            all.sort_by_key(|value| !rule.is_match(value));
        }
        all.dedup();
        all
    }
}

/// An example path is probably taken already.
fn unique(example: &str, marker: &str) -> String {
    if example.starts_with('/') && example.len() > 2 { format!("/{marker}/") } else { example.to_owned() }
}

/// A short text that a field's `pattern` attribute matches.
fn matching(rule: &str) -> Option<String> {
    fn write(part: &Hir, depth: u32) -> String {
        match part.kind() {
            HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
            HirKind::Class(Class::Unicode(class)) => {
                let holds =
                    |letter: &char| class.ranges().iter().any(|range| (range.start()..=range.end()).contains(letter));
                "bB4-".chars().find(holds).or(class.ranges().first().map(|range| range.start())).into_iter().collect()
            }
            HirKind::Repetition(repeated) if depth < 3 => write(&repeated.sub, depth + 1)
                .repeat(repeated.min.max(repeated.max.unwrap_or(3).min(3)).min(40) as usize),
            HirKind::Capture(group) => write(&group.sub, depth),
            HirKind::Concat(parts) => parts.iter().map(|part| write(part, depth)).collect(),
            HirKind::Alternation(parts) => write(&parts[0], depth),
            _ => String::new(),
        }
    }
    Some(write(&regex_syntax::parse(rule).ok()?, 0)).filter(|text| !text.is_empty())
}

#[cfg(test)]
pub mod tests {
    use throng_shared::screen::Widget;

    use super::*;

    pub fn asked<'a>(label: &str, field: &'a Field, complaint: &'a str) -> Asked<'a> {
        let widget = Widget { label: label.to_owned(), ..Widget::default() };
        let (meaning, words) = (Meaning::of(&widget, field), crate::brain::meaning::words(&widget, field));
        Asked {
            field,
            meaning,
            words,
            complaint,
            marker: "zqbcdfg".to_owned(),
            number: 7,
            today: Date::constant(2027, 1, 4),
            known: None,
        }
    }

    #[test]
    fn patterns_instructions_and_complaints_shape_the_first_guess() {
        let first = |label, field: Field, complaint| asked(label, &field, complaint).candidates().remove(0);
        assert_eq!(first("Plate", Field { pattern: r"[A-Z]{2}-\d{4}".to_owned(), ..Field::default() }, ""), "BB-4444");
        assert_eq!(
            first("Due date", Field { hint: "Format: DD.MM.YYYY".to_owned(), ..Field::default() }, ""),
            "11.01.2027"
        );
        assert_eq!(first("PIN", Field::default(), "Must be 6 digits"), "421542");
        assert_eq!(first("Quantity", Field::default(), "Order at least 12"), "12");
        assert_eq!(first("Title", Field::default(), "Use at least 20 characters").len(), 20);
    }

    #[test]
    fn an_address_that_the_app_shows_is_never_used() {
        let field = Field { hint: "e.g. ceo-1@real.com".to_owned(), ..Field::default() };
        assert_eq!(asked("Email", &field, "").candidates(), ["zqbcdfg@example.com"]);
    }
}
