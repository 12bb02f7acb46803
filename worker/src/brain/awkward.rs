//! Values of each input class. They are awkward, never attacks.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use throng_shared::input::InputClass::{self, *};
use throng_shared::screen::Field;
use throng_shared::trail::Upload;

use super::meaning::Meaning;
use super::valid::{Asked, padded};

/// One grey pixel.
const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==";

pub const UPLOAD_CLASSES: &[InputClass] = &[Plain, Empty, WrongType, NonLatin, VeryLong];

/// The classes that suit a field, the most telling first. A mixture tries several in one go.
pub fn classes(meaning: Meaning, field: &Field) -> &'static [InputClass] {
    match (meaning, field.kind.as_str()) {
        (_, "range") => &[Lowest, Highest],
        (_, "color" | "time") => &[Empty],
        (_, "number") => &[Negative, Zero, Huge, Empty, Reversed, Fraction, Highest, Lowest],
        (Meaning::Number | Meaning::Year, _) => &[
            Negative,
            WrongType,
            Zero,
            Huge,
            Empty,
            Reversed,
            Fraction,
            Highest,
            LookAlikeDigits,
            Separators,
            Lowest,
            Blank,
        ],
        (Meaning::Date, "text") => &[FarPast, FarFuture, ImpossibleDate, Reversed, Empty, WrongType, LookAlikeDigits],
        (Meaning::Date, _) => &[FarPast, FarFuture, Reversed, Empty],
        (Meaning::CardExpiry, _) => &[ImpossibleDate, Empty, WrongType],
        (Meaning::Card | Meaning::CardCheck | Meaning::Phone | Meaning::Postcode | Meaning::Time, _) => {
            &[Empty, WrongType, LookAlikeDigits, Zero, Huge]
        }
        (Meaning::Email, _) => &[Empty, WrongType, Duplicate, Quotes, Long, NonLatin, Percent],
        (Meaning::Password, _) => &[Empty, VeryLong, NonLatin, Zero],
        (Meaning::Url | Meaning::Domain, _) => &[WrongType, Empty, NonLatin, Percent, VeryLong, Duplicate, Quotes],
        (Meaning::Search, _) => &[
            Punctuation,
            Scripts,
            Markup,
            VeryLong,
            Blank,
            Empty,
            NonLatin,
            Quotes,
            Percent,
            Brackets,
            Emoji,
            Accented,
            Separators,
            Long,
            Huge,
            RightToLeft,
            Negative,
        ],
        _ => &[
            Punctuation,
            Scripts,
            Empty,
            Duplicate,
            VeryLong,
            Markup,
            Blank,
            NonLatin,
            Quotes,
            Accented,
            Percent,
            Long,
            Emoji,
            Brackets,
            Separators,
            Negative,
            RightToLeft,
            LookAlikeDigits,
            Huge,
        ],
    }
}

/// The classes that a mixture is made of, each with its value.
pub fn ingredients(class: InputClass, marker: &str) -> Vec<(String, InputClass)> {
    let classes: &[InputClass] = match class {
        Punctuation => &[Quotes, Percent, Brackets, Separators],
        Scripts => &[Accented, Emoji],
        _ => &[],
    };
    classes.iter().filter_map(|class| Some((marked(*class, marker)?, *class))).collect()
}

/// The value of a class that is the same in every field, but for its marker.
fn marked(class: InputClass, marker: &str) -> Option<String> {
    Some(match class {
        Accented => format!("{marker} Zoë Müller & Søn"),
        Emoji => format!("🙂 {marker} 👩‍👩‍👧"),
        Scripts => format!("{marker} Zoë 測試 Щи مرحبا🙂"),
        Quotes => format!("'tis {marker} \"O'Neil"),
        Brackets => format!("{marker} (a [b {{c *+?"),
        Separators => format!("{marker},a;b|c/d\\e#f:"),
        Percent => format!("{marker} 100% %s %"),
        Punctuation => format!("'{marker} \"O'N (*[{{ 9% %s,;|/\\#:&?"),
        Markup => format!("<zq-mark>{marker}</zq-mark>"),
        _ => return None,
    })
}

/// The parts of a text by which it is known to have been typed: markers, and the values that cannot hold one.
pub fn traces(text: &str) -> impl Iterator<Item = &str> {
    let unmarked = throng_shared::pattern!(r"Проверка \S{4}|مرحبا \S{4}|9{21}[0-9]{4}|[０-９]{4}|(?-u:\B)-1[0-9]{4}");
    throng_shared::marker::find(text).chain(unmarked.find_iter(text).map(|found| found.as_str()))
}

/// A `Duplicate` is a plain value that the errand sends twice. The form supplies the ends of a `Reversed` range.
pub fn value(class: InputClass, asked: &Asked<'_>) -> String {
    let (marker, longest) = (&asked.marker, asked.longest());
    let is_number = matches!(asked.meaning, Meaning::Number | Meaning::Year);
    // A value without a marker must still be new, or it would be a duplicate by accident.
    let serial = |zero: char| {
        format!("{:04}", asked.number % 10_000)
            .chars()
            .filter_map(|digit| char::from_u32(zero as u32 + digit as u32 - '0' as u32))
            .collect::<String>()
    };
    let is_name = asked.meaning.is_free() || asked.meaning == Meaning::Handle;
    let text = match class {
        Negative if is_name => return format!("-1{}", serial('0')),
        Huge if is_name => return "9".repeat(21) + &serial('0'),
        LookAlikeDigits if is_name => return serial('０'),
        Plain | Duplicate | Reversed => return asked.candidates().swap_remove(0),
        Empty => return String::new(),
        Blank => return "   ".to_owned(),
        WrongType => return "abc".to_owned(),
        Zero => return "0".to_owned(),
        Negative => return "-1".to_owned(),
        Fraction => return "0.005".to_owned(),
        Huge => return "9".repeat(25),
        Lowest => return asked.lowest().unwrap_or(1.0).to_string(),
        Highest => {
            return asked
                .highest()
                .unwrap_or(if asked.field.kind == "range" { 100.0 } else { 2_147_483_648.0 })
                .to_string();
        }
        LookAlikeDigits => return "１２٣²".to_owned(),
        Separators if is_number => return "1,000.5".to_owned(),
        FarPast => return asked.date(1, 1, 1, 0),
        FarFuture => return asked.date(9999, 12, 31, 0),
        ImpossibleDate if asked.meaning == Meaning::CardExpiry => return "13/00".to_owned(),
        ImpossibleDate => return asked.date(asked.today.year() + 1, 2, 31, 0),
        Long => padded(marker, longest.min(if asked.meaning == Meaning::Prose { 400 } else { 60 })),
        VeryLong => padded(marker, longest.min(if asked.meaning == Meaning::Prose { 5000 } else { 1200 })),
        NonLatin => format!("測試 Проверка {}", serial('а')),
        RightToLeft => format!("مرحبا {}", serial('א')),
        _ => marked(class, marker).unwrap_or_default(),
    };
    // Whatever is odd about an address goes before the reserved domain, or after it.
    let word = || text.replace([' ', '"'], "").replacen('\'', "", 1);
    match asked.meaning {
        Meaning::Email => format!("{}@example.com", word()),
        Meaning::Url => format!("https://example.com/{}", word()),
        Meaning::Domain => format!("{}.example.com", word()),
        Meaning::Path => format!("/{}/", word()),
        Meaning::Handle if matches!(class, Long | VeryLong) => word(),
        _ => text,
    }
}

pub fn file(class: InputClass, field: &Field, marker: &str) -> Upload {
    let wanted = ["csv", "json", "txt", "pdf"].into_iter().find(|extension| field.accept.contains(extension));
    let extension = wanted.filter(|_| !field.accept.contains("image")).unwrap_or("png");
    let content = match extension {
        "png" => PNG.to_owned(),
        "json" => BASE64_STANDARD.encode(r#"[{"name":"Maple","count":2}]"#),
        "pdf" => BASE64_STANDARD.encode("%PDF-1.1\n%%EOF\n"),
        _ => BASE64_STANDARD.encode("name,count\nMaple,2\n"),
    };
    let (name, base64) = match class {
        Empty => (format!("{marker}.{extension}"), String::new()),
        WrongType => (marker.to_owned(), BASE64_STANDARD.encode("just some words\n")),
        NonLatin => (format!("測試 100% (1).{extension}"), content),
        VeryLong => (format!("{}.{extension}", padded(marker, 200)), content),
        _ => (format!("{marker}.{extension}"), content),
    };
    Upload { name, base64 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::brain::valid::tests::asked;

    #[test]
    fn no_value_can_reach_a_real_mailbox_host_or_phone() {
        let field = Field::default();
        for label in ["Email", "Website", "Domain", "Phone"] {
            let asked = asked(label, &field, "");
            let awkward = classes(asked.meaning, &field).iter().map(|class| value(*class, &asked));
            for text in awkward.chain(asked.candidates()) {
                let digits: String = text.chars().filter(char::is_ascii_digit).collect();
                let is_reserved = text.contains("example.com") || digits.contains("20255501");
                let is_no_address = !text.contains(['@', '.']) && !(7..=15).contains(&digits.len());
                assert!(is_reserved || is_no_address, "{label}: {text}");
            }
        }
    }
}
