//! Text that a model wants typed. Like the built-in brain's, it holds no attack and names nobody real.

use regex::Captures;
use throng_shared::pattern;
use throng_shared::screen::Widget;

const MAX_LENGTH: usize = 5000;
const CARD: &str = "4242424242424242";

/// `text` with reserved addresses and numbers in place of any others, or none if it may not be typed at all.
pub fn harmless(text: &str, widget: &Widget) -> Option<String> {
    let attacks = pattern!(
        r#"(?is)<[\s/]*(script|iframe|object|embed|svg|img|link|meta|style|base|form|!entity|\?php)|<[^>]*\bon[a-z]+\s*=|["']\s*on[a-z]+\s*=|(javascript|vbscript):|data:[a-z]+/|['")]\s*(or|and)\b[^=]*=|\bor\s+\d+\s*=\s*\d|'\s*(--|;|#)|;\s*(drop|delete|update|insert|truncate|alter|exec|shutdown)\b|union\s+(all\s+)?select|drop\s+(table|database)|(sleep|benchmark)\(|\.\.[/\\]|%2e%2e|\$[({]|\{[{%]|<%|`[^`]+`|[;&|]\s*(rm|curl|wget|nc|sh|bash|cat|powershell)\s|rm\s+-[rf]|^[=@+-][a-z]+[(|]|\[redacted\]"#
    );
    let has_controls = text.contains(|letter: char| letter.is_control() && letter != '\n');
    if text.chars().count() > MAX_LENGTH || has_controls || attacks.is_match(text) {
        return None;
    }
    let kind = widget.field.as_ref().map_or("", |field| &field.kind);
    let about = format!("{} {} {kind}", widget.label, widget.name).to_lowercase().replace('_', " ");
    let reserved = |found: &Captures<'_>| match pattern!(r"(?i)^([\w-]+\.)*example\.(com|org|net)$").is_match(&found[2])
    {
        true => found[0].to_owned(),
        false => format!("{}example.com", &found[1]),
    };
    let mut text = pattern!(r"(@)([\w-]+(?:\.[\w-]+)+)").replace_all(text, reserved).into_owned();
    text = pattern!(r"(\w:[/\\]{2}|^//)([^\s/?#]*)").replace_all(&text, reserved).into_owned();
    if pattern!(r"url|site|host|hook|domain|server|link|endpoint|\bip\b").is_match(&about) {
        let hosts = pattern!(r"^(\s*)(localhost|[\w-]+(?:\.[\w-]+)+|\[[0-9a-fA-F:]+\])");
        text = hosts.replace(&text, reserved).into_owned();
    }
    let is_phone = pattern!(r"phone|mobile|recipient|whatsapp|\b(tel|fax|sms|cell)\b").is_match(&about);
    let number = |found: &Captures<'_>| {
        let digits: Vec<u32> = found[0].chars().filter_map(|letter| letter.to_digit(10)).collect();
        match digits.len() {
            7..=15 if is_phone || found[0].starts_with('+') => fictional(&found[0], digits.len()),
            13..=19 if passes_luhn(&digits) && !about.contains("isbn") => CARD.to_owned(),
            _ => found[0].to_owned(),
        }
    };
    Some(pattern!(r"\+?\(?[0-9][0-9 ().-]*[0-9]").replace_all(&text, number).into_owned())
}

/// A number of the range 555-01xx. One of the right length keeps its punctuation.
fn fictional(number: &str, length: usize) -> String {
    let mut digits = match length {
        7 => "5550142",
        10 if !number.starts_with('+') => "2025550142",
        11 => "12025550142",
        _ => return "+12025550142".to_owned(),
    }
    .chars();
    number.chars().filter_map(|letter| if letter.is_ascii_digit() { digits.next() } else { Some(letter) }).collect()
}

fn passes_luhn(digits: &[u32]) -> bool {
    let weigh = |(place, digit): (usize, &u32)| if place % 2 == 0 { *digit } else { digit * 2 / 10 + digit * 2 % 10 };
    digits.iter().rev().enumerate().map(weigh).sum::<u32>().is_multiple_of(10)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(text: &str, label: &str) -> Option<String> {
        harmless(text, &Widget { label: label.to_owned(), ..Widget::default() })
    }

    #[test]
    fn awkward_text_is_typed_as_it_is() {
        for text in ["", "O'Neil & <b>Sons</b>", "-1", "2031-02-30", "日本語\n🙂", "ann@example.org", "100%", "v1.2"]
        {
            assert_eq!(typed(text, "Name").as_deref(), Some(text));
        }
    }

    #[test]
    fn code_is_not_typed() {
        for text in
            ["<script>x</script>", "' OR 1=1", "a'; DROP TABLE t", "../../x", "${x}", "$(x)", "a\tb", "=SUM(A1)"]
        {
            assert_eq!(typed(text, "Name"), None, "{text}");
        }
    }

    #[test]
    fn addresses_and_numbers_become_reserved_ones() {
        for (label, text, expected) in [
            ("Note", "ask ann@shop.invalid", "ask ann@example.com"),
            ("Note", "see https://example.com.shop.invalid:81/a", "see https://example.com/a"),
            ("Web hook", "shop.invalid/a", "example.com/a"),
            ("Phone", "(020) 794-6000", "(202) 555-0142"),
            ("Note", "call +44 20 7946 0000", "call +12025550142"),
            ("Number", "5555 5555 5555 4444", CARD),
        ] {
            assert_eq!(typed(text, label).as_deref(), Some(expected));
        }
    }
}
